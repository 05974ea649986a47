"""The contenders of the NNDP cases. Each makes its own input, in its own process."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.feature_extraction.image import extract_patches_2d
from sklearn.manifold import MDS
from sklearn.preprocessing import scale

import lowdim
from fashion import fashion_mnist
from lowdim import _core, reference
from lowdim._estimators.nndp.options import core_options
from lowdim._runtime.context import running
from lowdim.metrics import distance_error
from measure import Job

ONE_ROW_CALLS = 1000

#: Sets of other kinds than those of the targets.
OTHER_SETS = {
    "Iris": lambda: datasets.load_iris().data,
    "Wine, standardised": lambda: scale(datasets.load_wine().data),
    "Diabetes": lambda: datasets.load_diabetes().data,
    "Breast cancer, standardised": lambda: scale(datasets.load_breast_cancer().data),
    "S-curve": lambda: datasets.make_s_curve(1000, random_state=0)[0],
    "Ten clusters": lambda: datasets.make_blobs(1000, 30, centers=10, random_state=0)[0],
    "Log-normal": lambda: np.random.default_rng(0).lognormal(size=(1000, 10)),
    "Photo patches": lambda: (
        1.0
        * extract_patches_2d(
            datasets.load_sample_image("china.jpg"), (8, 8), max_patches=1000, random_state=0
        ).reshape(1000, -1)
    ),
    "Random walks": lambda: np.random.default_rng(0).normal(size=(1000, 500)).cumsum(axis=1),
}


def load(name: str, n_rows: int | None = None) -> NDArray[Any]:
    if name == "fashion":
        return fashion_mnist(n_rows or 70_000)[0]
    return (datasets.load_digits().data if name == "digits" else OTHER_SETS[name]())[:n_rows]


def _estimator(method: str, n_components: int = 2) -> Any:
    if method == "mds":
        return MDS(n_components, init="classical_mds", n_init=1, random_state=0)
    return {"nndp": lowdim.NNDP, "pca": PCA}[method](n_components, random_state=0)


def embed(method: str, name: str, n_rows: int | None = None) -> Job:
    X = load(name, n_rows)
    return Job(lambda: _estimator(method).fit_transform(X), lambda Y: {"ε": distance_error(X, Y)})


def embed_by_s_gd2(name: str, n_rows: int | None = None) -> Job:
    import s_gd2

    X = load(name, n_rows)
    return Job(
        lambda: s_gd2.mds_direct(len(X), pdist(X), random_seed=0),
        lambda Y: {"ε": distance_error(X, Y)},
    )


def place_unseen(method: str, n_rows: int, n_steps: int = 0, batch: int = 0) -> Job:
    """Fit on six sevenths of Fashion-MNIST's first rows, and place the rest."""
    X, unseen = np.split(load("fashion", n_rows), [n_rows * 6 // 7])
    if method == "torch":
        from torch_twin import fit_and_place

        fit_and_place(X[:1000], unseen[:10], 2, batch)  # PyTorch imports more at its first step.
        return Job(
            lambda: fit_and_place(X, unseen, n_steps, batch),
            lambda Y: {"ε, unseen": distance_error(unseen, Y), "Steps": n_steps},
        )
    model = _estimator(method)

    def run() -> Any:
        model.fit_transform(X)
        return model.transform(unseen)

    return Job(
        run,
        lambda Y: {
            "ε, unseen": distance_error(unseen, Y),
            "Steps": getattr(model, "n_iter_", None),
        },
    )


def rebuild(method: str, name: str, n_rows: int | None, n_components: int) -> Job:
    """Fit on four rows in five, and rebuild the others from their places."""
    X = load(name, n_rows)
    unseen, X = X[::5], np.delete(X, np.s_[::5], axis=0)
    model = _estimator(method, n_components).fit(X)
    spread = np.linalg.norm(unseen - X.mean(axis=0))
    return Job(
        lambda: model.inverse_transform(model.transform(unseen)),
        lambda rebuilt: {"error": float(np.linalg.norm(rebuilt - unseen) / spread)},
    )


def write_clusters(path: Path, n_rows: int) -> None:
    """Twenty Gaussian clusters in 50 columns of falling variance, as float32."""
    rng = np.random.default_rng(0)
    spread = (np.arange(1, 51) ** -0.5).astype(np.float32)
    centres = 2 * rng.standard_normal((20, 50), dtype=np.float32)
    X = np.lib.format.open_memmap(path, "w+", np.float32, (n_rows, 50))
    for block in np.array_split(X, n_rows // 100_000 + 1):
        noise = rng.standard_normal(block.shape, dtype=np.float32)
        block[:] = (noise + centres[rng.integers(20, size=len(block))]) * spread
    X.flush()


def embed_memory_map(path: Path, n_rows: int) -> Job:
    X = np.load(path, mmap_mode="r")[:n_rows]
    X.max()  # The file's pages are resident from here on, so the rise in memory is lowdim's.
    sample = np.s_[:: max(1, n_rows // 5000)]

    def judge(Y: NDArray[Any]) -> dict[str, float]:
        return {
            "ε": distance_error(X[sample], Y[sample]),
            "PCA's ε": distance_error(X[sample], PCA(2).fit_transform(X[sample])),
            "Output MB": Y.nbytes / 1e6,
        }

    return Job(lambda: _estimator("nndp").fit_transform(X), judge)


def embed_large(kind: str, n_rows: int, n_cols: int, parameters: dict[str, Any]) -> Job:
    rng = np.random.default_rng(0)
    if kind == "sparse":  # Fifty words a row, of which a few are common.
        words = (n_cols ** rng.random(50 * n_rows)).astype(np.int32)
        starts = np.arange(0, len(words) + 1, 50)
        X = sparse.csr_array((np.ones(len(words)), words, starts), shape=(n_rows, n_cols))
        X.sum_duplicates()
    elif kind == "roll":
        X = lowdim.datasets.swiss_roll(n_rows, random_state=0)[0]
    else:
        X = rng.standard_normal((n_rows, n_cols), dtype=np.float32)
        X /= np.arange(1, n_cols + 1) ** 0.5
    if kind == "table":
        X = pdist(X)
    model = lowdim.NNDP(random_state=0, **parameters)
    return Job(lambda: model.fit(X), lambda _: {"ε": model.distance_error_})


def place_one_row(method: str, name: str) -> Job:
    X = load(name, 3000)
    model = _estimator(method).fit(X)
    batch = model.transform(X[:ONE_ROW_CALLS])
    return Job(
        lambda: [model.transform(X[row : row + 1]) for row in range(ONE_ROW_CALLS)],
        lambda rows: {"difference": float(np.abs(np.vstack(rows) - batch).max() / batch.std())},
    )


def loss_and_gradient(method: str, n_rows: int) -> Job:
    """Eq. 5 for the paper's network, with the input distances known beforehand on both sides."""
    X = np.random.default_rng(0).normal(size=(n_rows, 50))
    model: Any = lowdim.NNDP(network="paper", max_iter=10, callback=lambda *_: True, random_state=0)
    model.fit(X)
    weights = np.r_[model._encoder, model._decoder]
    if method == "reference":
        inputs = (X - model._offset) / model._unit + 0.5
        twin = reference.NNDP(hidden_layer_sizes=tuple(model._hidden_layer_sizes))
        distances = twin.distances(inputs)
        return Job(lambda: twin.loss(weights.astype(float), inputs, distances, 0.5), _loss_figures)
    with running(None) as context:
        loss = _core.NndpLoss(
            model._handle, _core.Rows(X), np.empty(0), core_options(model), context
        )
        loss.evaluate(weights, 0.5, context)

    def run() -> Any:
        with running(None) as context:
            return loss.evaluate(weights, 0.5, context)

    return Job(run, _loss_figures)


def _loss_figures(result: Any) -> dict[str, float]:
    return {"Loss": float(result[0]), "Gradient's norm": float(np.linalg.norm(result[1]))}
