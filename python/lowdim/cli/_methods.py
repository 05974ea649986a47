"""From a method's name and flags to its estimator."""

from argparse import Namespace
from typing import Any

import lowdim
from lowdim import _core
from lowdim._explore.findings import FEWEST_FOR_NEIGHBORS
from lowdim._frames.rows import Checked, as_rows
from lowdim._runtime.context import running
from lowdim._validation.metric import ROW_METRICS
from lowdim._validation.parameters import check_integer

#: The estimator behind each name, and the parameters that the name fixes.
METHODS: dict[str, tuple[str, dict[str, str]]] = {
    "neighbor-map": ("NeighborMap", {}),
    "nndp": ("NNDP", {}),
    "nndp-neighbors": ("NNDP", {"keep": "neighbors"}),
    "affine-lle": ("AffineLLE", {}),
    "paper-lle": ("AffineLLE", {"method": "paper"}),
    "standard-lle": ("AffineLLE", {"method": "standard"}),
    "modified-lle": ("AffineLLE", {"method": "modified"}),
    "hessian-lle": ("AffineLLE", {"method": "hessian"}),
    "ltsa": ("AffineLLE", {"method": "ltsa"}),
    "isomap": ("Isomap", {}),
    "laplacian-eigenmaps": ("LaplacianEigenmaps", {}),
    "diffusion-map": ("DiffusionMap", {}),
    "lpp": ("LocalityPreservingProjection", {}),
    "pcoa": ("PCoA", {}),
    "nonmetric-mds": ("NonMetricMDS", {}),
}

MOST_NEIGHBOR_MAP_COMPONENTS = 64

#: The parameters that have a flag, with its help.
PARAMETERS = {
    "n_components": "the number of coordinates (default: 2); embed with an LLE method takes mle",
    "random_state": "the seed (default: 0)",
    "n_jobs": "the number of threads (default: every core)",
    "n_neighbors": "the size of each row's neighbourhood",
    "metric": ", ".join(ROW_METRICS) + "; nndp also takes geodesic",
    "max_iter": "the limit on iterations",
    "tol": "the tolerance at which they end",
    "separation": "neighbor-map: the gaps between clusters; 1 is t-SNE, and 4 is like UMAP",
    "distance_weight": "neighbor-map: how much the overall layout counts",
    "network": "nndp: fast or paper",
    "hidden_layer_sizes": "nndp: such as 128,64",
    "weighting": "nndp: sammon, to favour small distances",
    "solver": "nndp: the optimiser",
    "n_init": "nndp and nonmetric-mds: the number of starts",
    "correction": "pcoa: lingoes or cailliez, against negative eigenvalues",
    "whiten": "all but nndp: auto, true or false",
    "n_landmarks": "the LLE methods, isomap and pcoa: auto, a number, or none for every row",
    "restore_lengths": "affine-lle: auto, true or false",
    "homogenize": "the LLE methods: true, to choose neighbours by the homogenised distance",
    "reg": "the LLE methods: the regulariser",
    "eigen_solver": "the LLE methods: the eigensolver",
    "bandwidth": "laplacian-eigenmaps, diffusion-map and lpp: the width of the kernel",
    "skip_harmonics": "laplacian-eigenmaps and diffusion-map: true, to unroll a long strip",
    "alpha": "diffusion-map: the density normalisation; nndp: the weight of the rebuilding error",
    "diffusion_time": "diffusion-map: the number of steps",
}
CLUSTER_PARAMETERS = {
    "n_clusters": "the number of clusters (default: as many as the rows have)",
    "min_cluster_size": "the fewest rows in a cluster",
}


def given_parameters(arguments: Namespace) -> dict[str, Any]:
    """The parameters whose flags were given."""
    known = PARAMETERS | CLUSTER_PARAMETERS
    parameters = {name: value for name, value in vars(arguments).items() if name in known}
    if arguments.distances and "metric" in parameters:
        raise ValueError("--distances goes without --metric, as they are already measured.")
    return parameters | ({"metric": "precomputed"} if arguments.distances else {})


def choose_method(X: Checked, parameters: dict[str, Any]) -> tuple[str, str]:
    """The method that `--method auto` stands for, and the reason."""
    able = able_methods(parameters)
    # A flag that NeighborMap lacks says which kind of method is meant.
    method, reason = _best_method(X, parameters) if able[0] == "neighbor-map" else ("", "")
    return (method, reason) if method in able else (able[0], "it takes the given flags")


def able_methods(parameters: dict[str, Any]) -> list[str]:
    """Those that take all the parameters, in the order of `METHODS`."""
    count, metric = parameters.get("n_components", 2), parameters.get("metric")
    check_integer("n_components", count, 1, also=["mle"])
    able = [
        method
        for method, (name, _) in METHODS.items()
        if parameters.keys() - {"random_state"} <= getattr(lowdim, name)().get_params().keys()
        and (metric != "geodesic" or name == "NNDP")
        and (count != "mle" or name == "AffineLLE")
        and (name != "NeighborMap" or count <= MOST_NEIGHBOR_MAP_COMPONENTS)
    ]
    if not able:
        flags = ", ".join("--" + name.replace("_", "-") for name in parameters)
        raise ValueError(f"No method takes all of {flags}; choose one with --method.")
    return able


def _best_method(X: Checked, parameters: dict[str, Any]) -> tuple[str, str]:
    metric, count = parameters.get("metric", "euclidean"), parameters.get("n_components", 2)
    if metric == "precomputed":
        return "nndp", "the input is a table of distances"
    if X.shape[0] < FEWEST_FOR_NEIGHBORS:
        return "nndp", "a map of so few rows can keep their distances"
    if metric not in ("euclidean", "cosine"):
        return "neighbor-map", f"--metric {metric} gives no coordinates in which to find a manifold"
    with running(parameters.get("n_jobs")) as context:
        is_thin = _core.is_thin_sheet(as_rows(X, unit_length=metric == "cosine"), count, context)
    manifold = f"thin manifold of {count} dimension{'s' * (count != 1)}"
    if is_thin:
        return "affine-lle", f"the rows lie on a {manifold}"
    return "neighbor-map", f"the rows lie on no {manifold}"


def make_estimator(method: str, parameters: dict[str, Any], *, strict: bool = True) -> Any:
    """Unless `strict`, parameters that the method lacks are left out."""
    if method == "pca":
        from sklearn.decomposition import PCA

        estimator = PCA(n_components=2)
    elif method in METHODS:
        class_name, fixed = METHODS[method]
        estimator = getattr(lowdim, class_name)(**fixed)
    else:
        raise ValueError(f"There is no method {method!r}; use pca, {', '.join(METHODS)}.")
    known = estimator.get_params()
    for name, value in {"random_state": 0, **parameters}.items():
        if name in known:
            estimator.set_params(**{name: value})
        elif strict and name != "random_state":
            raise ValueError(f"--{name.replace('_', '-')} does not apply to --method {method}.")
    return estimator
