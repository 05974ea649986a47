"""Hold a change that should alter no result to the fits of the code before it.

    python bench/recorded_fits.py record FILE          # before the change
    python bench/recorded_fits.py check FILE [PATTERN]  # after it

Only the public API is used. The names of the cases that take seconds start with "large/", and
`--skip-large` leaves them out.
"""

import argparse
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.neighbors import kneighbors_graph

import lowdim

Results = dict[str, Any]
Cases = Iterator[tuple[str, Callable[[], Results]]]

ATTRIBUTES = [
    *("eigenvalues_", "component_labels_", "intrinsic_dimension_", "whitened_", "n_landmarks_"),
    *("bandwidth_", "reconstruction_error_", "distance_error_", "scale_", "n_iter_"),
]


def roll(n: int, noise: float = 0.0, columns: int = 3) -> Any:
    X = lowdim.datasets.swiss_roll(n, noise=noise, random_state=0)[0]
    return X if columns == 3 else X @ normal(3, columns)


def normal(*shape: int) -> Any:
    return np.random.default_rng(1).normal(size=shape)


def scattered(n: int, columns: int) -> Any:
    return sparse.csr_array(np.where(normal(n, columns) > 1.6, np.abs(normal(columns, n).T), 0))


def table(n: int, unknown: float = 0.0) -> Any:
    distances = cdist(roll(n), roll(n))
    hidden = np.triu(np.random.default_rng(2).random((n, n)) < unknown, 1)
    return np.where(hidden | hidden.T, np.nan, distances)


INPUTS: dict[str, Callable[[], Any]] = {
    "roll": lambda: roll(800),
    "float32": lambda: roll(800).astype(np.float32),
    "noisy": lambda: roll(2500, 0.3),
    "wide": lambda: roll(700, columns=100) + 0.01 * normal(700, 100),
    "digits": lambda: load_digits().data[:600],
    "sparse": lambda: scattered(400, 150),
    "islands": lambda: np.r_[roll(600), roll(400) + 200, normal(40, 3) - 300],
    "copies": lambda: np.r_[roll(600), roll(600)[:50], np.repeat(roll(600)[:1], 30, axis=0)],
    "near-copies": lambda: np.r_[roll(600), roll(600)[:200] + 1e-7 * normal(200, 3)],
    "strays": lambda: np.r_[roll(800), 100 * normal(4, 3)],
    "lines": lambda: np.array([(u / 12, v, u / 40 - v / 5) for u in range(120) for v in range(8)]),
    "grid": lambda: np.array([(u, v, 0.0) for u in range(20) for v in range(20)]),
    "dome": lambda: lowdim.datasets.punctured_sphere(900, random_state=0)[0],
    "corner": lambda: lowdim.datasets.corner_planes(900, angle=90, random_state=0)[0],
}


def fitted(model: Any, make: Callable[[], Any], **arguments: Any) -> Results:
    """All that a fit and its methods give. Of many rows, evenly spaced ones are kept."""
    X = make()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        Y = model.fit_transform(X, **arguments)
    new = 0.9 * X[:40] + 0.1 * X[40:80]
    results = {"map": Y, "warnings": len(caught), "transform": model.transform(new)}
    results |= {name: getattr(model, name, None) for name in ATTRIBUTES}
    results["score"] = model.score(new)
    if hasattr(model, "inverse_transform"):
        results["inverse"] = model.inverse_transform(0.9 * Y[:10] + 0.1 * Y[10:20])
    if hasattr(model, "component_labels_"):
        results["novelty"] = model.novelty(new)
    arrays = {name: np.atleast_1d(value) for name, value in results.items() if value is not None}
    return {name: array[:: 1 + len(array) // 3000] for name, array in arrays.items()}


def case(name: str, model: Any, make: Callable[[], Any], **arguments: Any) -> Any:
    return name, partial(fitted, model, make, **arguments)


def graph_cases() -> Cases:
    methods: dict[str, Any] = {
        "lle": lowdim.AffineLLE,
        "classical": partial(lowdim.LocallyLinearEmbedding, n_neighbors=12),
        "isomap": lowdim.Isomap,
        "laplacian": lowdim.LaplacianEigenmaps,
        "diffusion": lowdim.DiffusionMap,
    }
    given = kneighbors_graph(roll(800), 14, mode="distance")
    for name, method in methods.items():
        for kind, make in INPUTS.items():
            yield case(f"graph/{name}/{kind}", method(), make)
        yield case(f"graph/{name}/given", method(), INPUTS["roll"], neighbors=given)
        if name != "classical":
            yield case(f"graph/{name}/cosine", method(metric="cosine"), INPUTS["digits"])
            yield case(f"graph/{name}/whitened", method(whiten=True), INPUTS["roll"])
    for variant in ["standard", "modified", "hessian", "ltsa"]:
        for name in ["lle", "classical"]:
            yield case(f"graph/{name}/{variant}", methods[name](method=variant), INPUTS["strays"])
    choices: list[dict[str, Any]] = [
        *({"n_components": count} for count in (1, 3, "mle")),
        *({"n_landmarks": count} for count in (300, None)),
        {"eigen_solver": "iterative"},
        {"whiten": False},
    ]
    for options in choices:
        yield case(f"graph/lle/{options}", lowdim.AffineLLE(**options), INPUTS["roll"])
    yield case("graph/lle/island-landmarks", lowdim.AffineLLE(n_landmarks=400), INPUTS["islands"])
    for n in [99, 103, 1999, 2000, 4001]:
        yield case(f"graph/lle/{n}", lowdim.AffineLLE(), partial(roll, n, 0.3))
    for n in [2000, 2001]:
        yield case(f"graph/isomap/{n}", lowdim.Isomap(), partial(roll, n))
    for n in [6700, 6720]:
        yield case(f"large/graph/lle/{n}", lowdim.AffineLLE(n_neighbors=100), partial(roll, n))
    for n in [150_000, 150_001, 200_001]:
        yield case(f"large/graph/lle/{n}", lowdim.AffineLLE(), partial(roll, n))
    yield case("large/graph/lle/every-row", lowdim.AffineLLE(n_landmarks=None), partial(roll, n))
    yield case("large/graph/lle/noisy", lowdim.AffineLLE(), partial(roll, 30_000, 0.4))
    yield case("large/graph/laplacian", lowdim.LaplacianEigenmaps(), partial(roll, 50_000))


def streamed() -> Results:
    model = lowdim.NNDP(random_state=0, max_iter=100)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for chunk in np.split(roll(1800), 3):
            model.partial_fit(chunk)
        first = model.embedding_
        model.set_params(warm_start=True).fit(roll(300))
    return {"streamed": first, "resumed": model.embedding_}


def nndp_cases() -> Cases:
    nndp = partial(lowdim.NNDP, random_state=0)
    short = partial(nndp, max_iter=60)
    for n in [14, 16, 400, 401, 2048, 2049]:
        yield case(f"nndp/{n}", nndp(), partial(np.resize, roll(n), (max(n, 80), 3)))
    for kind in ["float32", "wide", "digits", "sparse", "copies"]:
        yield case(f"nndp/{kind}", short(), INPUTS[kind])
    for columns in [64, 65, 129, 2049]:
        yield case(f"nndp/{columns}-columns", short(), partial(scattered, 450, columns))
    choices: list[dict[str, Any]] = [
        *({"network": "paper"}, {"weighting": "sammon"}, {"alpha": 0.5}, {"n_components": 3}),
        *({"metric": "cosine"}, {"metric": "geodesic"}, {"cache_size": 0}, {"n_init": 2}),
    ]
    for solver in ["lbfgs", "adam"]:
        for options in choices:
            yield case(f"nndp/{solver}/{options}", short(solver=solver, **options), INPUTS["roll"])
        weights = np.arange(800) % 3
        model = short(solver=solver)
        yield case(f"nndp/{solver}/weights", model, INPUTS["roll"], sample_weight=weights)
    yield case("nndp/paper", nndp(network="paper"), partial(roll, 80))
    yield case("nndp/geodesic-islands", short(metric="geodesic"), INPUTS["islands"])
    yield case("nndp/geodesic-copies", short(metric="geodesic"), INPUTS["copies"])
    yield "nndp/partial_fit", streamed
    for n in [100, 300, 401, 1001]:
        for unknown in [0.0, 0.3]:
            model = nndp(metric="precomputed")
            yield case(f"nndp/table/{n}/{unknown}", model, partial(table, n, unknown))
    model = nndp(metric="precomputed", weighting="sammon")
    yield case("nndp/table/sammon", model, partial(table, 100), sample_weight=1 + weights[:100])
    for n in [5000, 20_001]:
        yield case(f"large/nndp/{n}", nndp(), partial(roll, n, columns=80))
    yield case("large/nndp/geodesic", nndp(metric="geodesic"), partial(roll, 20_001))


def measured(make: Callable[[], Any], **options: Any) -> Results:
    X = make()
    Y = roll(X.shape[0])[:, :2]
    names = ["distance_error", "row_errors", "trustworthiness", "continuity"]
    return {name: getattr(lowdim.metrics, name)(X, Y, **options) for name in names}


def searched(make: Callable[[], Any]) -> Results:
    X = make()
    distances, indices = lowdim.nearest_neighbors(X, 7)
    queried = lowdim.nearest_neighbors(X, 7, queries=2 * X[:50])[0]
    dimension = lowdim.intrinsic_dimension(X, n_neighbors=30)
    return {"distances": distances, "indices": indices, "queried": queried, "dimension": dimension}


def measure_cases() -> Cases:
    for kind in ["roll", "float32", "wide", "sparse", "copies"]:
        yield f"metrics/{kind}", partial(measured, INPUTS[kind])
        yield f"metrics/{kind}/cosine", partial(measured, INPUTS[kind], metric="cosine")
        yield f"neighbors/{kind}", partial(searched, INPUTS[kind])
    yield "metrics/table", partial(measured, partial(table, 300), metric="precomputed")
    yield "metrics/sample", partial(measured, INPUTS["noisy"], sample_size=500, random_state=0)


def difference(old: Any, new: Any) -> float:
    """The largest difference, relative to the largest recorded value."""
    old, new = np.asarray(old, float), np.asarray(new, float)
    if old.shape != new.shape or not np.isfinite(new).all():
        return np.inf
    return float(np.abs(old - new).max() / max(np.abs(old).max(), 1e-12))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("action", choices=["record", "check"])
    parser.add_argument("file")
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for names")
    parser.add_argument("--skip-large", action="store_true")
    parser.add_argument("--tolerance", type=float, default=1e-9)
    arguments = parser.parse_args()
    cases = {
        name: run
        for name, run in (*graph_cases(), *nndp_cases(), *measure_cases())
        if re.search(arguments.pattern, name)
        and not (arguments.skip_large and name.startswith("large/"))
    }
    found = {f"{name}:{key}": value for name, run in cases.items() for key, value in run().items()}
    if arguments.action == "record":
        np.savez(arguments.file, **found)
        return 0
    with np.load(arguments.file) as recorded:
        keys = [key for key in recorded if key.rsplit(":", 1)[0] in cases]
        gaps = {key: difference(recorded[key], found.get(key, np.nan)) for key in keys}
    changed = [key for key, gap in gaps.items() if gap > arguments.tolerance]
    for key in changed:
        print(f"{key} differs by {gaps[key]:.2g}")
    print(f"{len(changed)} of {len(gaps)} results of {len(cases)} cases changed.")
    return 1 if changed or not gaps else 0


if __name__ == "__main__":
    sys.exit(main())
