"""The experiments of Mehta et al. (2017): rivals on the roll, shear, and a classifier's errors."""

import warnings
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
from matplotlib import colormaps
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.manifold import MDS
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale

import lowdim
from lowdim import datasets
from manifolds import manifold
from pictures import Panels
from report import table

Array = NDArray[Any]
SEEDS = range(5)
SHEARS = (0, 1, 3, 10)
DRAWN_SHEAR = 3

SHEETS: dict[str, Callable[[int], tuple[Array, Array]]] = {
    "Swiss roll": lambda seed: datasets.swiss_roll(2000, random_state=seed),
    "Corner planes": lambda seed: datasets.corner_planes(1000, random_state=seed),
    "Punctured sphere": lambda seed: datasets.punctured_sphere(1000, random_state=seed),
}


def _classical(method: str) -> Callable[[int], Any]:
    return lambda k: lowdim.LocallyLinearEmbedding(n_neighbors=k, method=method)


#: From the number of neighbours to an estimator.
METHODS: dict[str, Callable[[int], Any]] = {
    "PCA": lambda k: PCA(2),
    "Isomap": lambda k: lowdim.Isomap(n_neighbors=k),
    "LLE": _classical("standard"),
    "Hessian LLE": _classical("hessian"),
    "Laplacian eigenmaps": lambda k: lowdim.LaplacianEigenmaps(n_neighbors=k),
    "Diffusion map": lambda k: lowdim.DiffusionMap(n_neighbors=k),
    "LTSA": _classical("ltsa"),
    "Modified LLE": _classical("modified"),
    "AffineLLE": lambda k: lowdim.AffineLLE(n_neighbors=k),
}
VARIANTS: dict[str, Callable[[int], Any]] = {
    "AffineLLE, not whitened": lambda k: lowdim.AffineLLE(n_neighbors=k, whiten=False),
    "Isomap, whitened": lambda k: lowdim.Isomap(n_neighbors=k, whiten=True),
}

_BARE = {"whiten": True, "n_landmarks": None, "restore_lengths": False}
#: From the published method to the default one. Each step keeps those before it.
ADDITIONS: dict[str, dict[str, Any]] = {
    "As published": {"method": "paper"},
    "With whitening": {"method": "paper", "whiten": True},
    "With tangent weights, alignment, and no jumps or folds": _BARE,
    "With the choice of whitening": _BARE | {"whiten": "auto"},
    "With centroids": {"restore_lengths": False},
    "With path lengths: the default": {},
}


def _sheared(X: Array, shear: float) -> Array:
    return X @ np.array([[1, 0, shear / 2], [shear, 1, 0], [0, 0, 1]])


def _embed(model: Any, X: Array) -> Array:
    with warnings.catch_warnings():
        warnings.simplefilter(
            "ignore"
        )  # Of split graphs and collapsed maps, which the scores show.
        return np.asarray(model.fit_transform(X))


@cache
def _map(method: str, sheet: str, shear: float, seed: int) -> tuple[Array, Array]:
    """The map with 12 neighbours, and the true coordinates."""
    X, T = SHEETS[sheet](seed)
    if method == "True coordinates":
        return T, T
    return _embed((METHODS | VARIANTS)[method](12), _sheared(X, shear)), T


def _r2(Y: Array, T: Array) -> float:
    fitted = LinearRegression().fit(scale(Y), T).predict(scale(Y))
    return float(r2_score(T, fitted, multioutput="raw_values").min())


def _percent_wrong(Y: Array, T: Array) -> float:
    quadrants = (np.median(T, axis=0) < T) @ [1, 2]
    scores = cross_val_score(LinearDiscriminantAnalysis(), scale(Y), quadrants, cv=10)
    return float(100 * (1 - scores.mean()))


def _colours(T: Array) -> Array:
    return np.asarray(colormaps["turbo"]((T[:, 0] - T[:, 0].min()) / np.ptp(T[:, 0])))


def _small_roll() -> Iterator[str]:
    methods = {"MDS": lambda k: MDS(2, init="classical_mds", n_init=1)} | METHODS
    rolls = [datasets.swiss_roll(800, random_state=seed) for seed in SEEDS]
    panels = Panels(3, 4)
    (X, T), rows = rolls[0], []
    panels.scatter("Swiss roll", X, _colours(T))
    panels.scatter("True coordinates", T, _colours(T))
    for method, make in methods.items():
        maps = [_embed(make(8), X) for X, _ in rolls]
        scores = [_r2(Y, truth) for Y, (_, truth) in zip(maps, rolls, strict=True)]
        rows.append([method, f"{np.median(scores):.3f}", f"{min(scores):.3f}"])
        panels.scatter(f"{method}, R² = {scores[0]:.2f}", maps[0], _colours(T))
    yield panels.save("roll-methods", "Every method on a roll of 800 rows")
    yield table(["", "Median R²", "Worst R²"], rows)


def _draw_row(panels: Panels, sheet: str, shear: float, methods: list[str]) -> None:
    X, T = SHEETS[sheet](0)
    panels.scatter(f"{sheet}, shear {shear}" if shear else sheet, _sheared(X, shear), _colours(T))
    for method in methods:
        Y, _ = _map(method, sheet, shear, 0)
        panels.scatter(f"{method}, R² = {_r2(Y, T):.2f}", Y, _colours(T))


def _sheets() -> Iterator[str]:
    panels = Panels(2, 4)
    for shear in (0, DRAWN_SHEAR):
        _draw_row(panels, "Swiss roll", shear, ["LLE", "LTSA", "AffineLLE"])
    yield panels.save("shear", "The roll before and after shear")
    panels = Panels(2, 4)
    for sheet in list(SHEETS)[1:]:
        _draw_row(panels, sheet, 0, ["LLE", "LTSA", "AffineLLE"])
    yield panels.save("corner-and-sphere", "Corner planes and the punctured sphere")
    columns = {"Roll": ("Swiss roll", 0), "Sheared roll": ("Swiss roll", DRAWN_SHEAR)}
    columns |= {sheet: (sheet, 0) for sheet in list(SHEETS)[1:]}

    def median(method: str, sheet: str, shear: float) -> str:
        return f"{np.median([_r2(*_map(method, sheet, shear, seed)) for seed in SEEDS]):.3f}"

    rows = [[m, *(median(m, *column) for column in columns.values())] for m in METHODS | VARIANTS]
    yield table(["Median R²", *columns], rows)


def _discriminant() -> Iterator[str]:
    def error(method: str, shear: float) -> str:
        maps = [_map(method, sheet, shear, seed) for sheet in SHEETS for seed in SEEDS]
        return f"{np.mean([_percent_wrong(*each) for each in maps]):.1f}"

    methods = ["True coordinates", *METHODS, *VARIANTS]
    rows = [[method, error(method, 0), error(method, DRAWN_SHEAR)] for method in methods]
    yield table(["% wrong", "As they are", "Sheared"], rows)


def _additions() -> Iterator[str]:
    rolls = [SHEETS["Swiss roll"](seed) for seed in SEEDS]
    samples = {
        "Roll": rolls,
        "Sheared roll": [(_sheared(X, DRAWN_SHEAR), T) for X, T in rolls],
        "Noisy roll": [datasets.swiss_roll(5000, noise=0.5, random_state=seed) for seed in SEEDS],
        "Noisy saddle": [manifold("saddle, noisy", 1000, seed) for seed in SEEDS],
        "Twisted ribbon": [manifold("ramp", 1000, seed) for seed in SEEDS],
        "Noisy pictures": [manifold("spot, noisy", 1000, seed) for seed in SEEDS],
    }
    rows = []
    for name, parameters in ADDITIONS.items():
        model = lowdim.AffineLLE(**parameters)
        scores = [[_r2(_embed(model, X), T) for X, T in each] for each in samples.values()]
        rows.append([name, *(f"{np.mean(each):.2f}" for each in scores)])
    yield table(["Mean R²", *samples], rows)


def results() -> dict[str, list[str]]:
    maps = [[_map("AffineLLE", "Swiss roll", s, seed)[0] for s in SHEARS] for seed in SEEDS]
    change = np.ptp(maps, axis=1).max()
    return {
        "n_samples": [str(len(SEEDS))],
        "small_roll": list(_small_roll()),
        "change": [f"{change:.1e}"],
        "sheets": list(_sheets()),
        "discriminant": list(_discriminant()),
        "additions": list(_additions()),
    }
