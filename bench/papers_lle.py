"""The experiments of Mehta et al. (2017): rivals on the roll, shear, and a classifier's errors."""

import time
import warnings
from collections.abc import Callable, Iterator, Mapping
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
    "AffineLLE with LTSA": lambda k: lowdim.AffineLLE(n_neighbors=k, method="ltsa"),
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


def _ranking(what: str, scores: Mapping[str, float], digits: int, sign: int) -> str:
    """A list item that names the methods ahead of AffineLLE, at the precision of the tables."""
    rounded = {method: round(score, digits) for method, score in scores.items()}
    ours = rounded.pop("AffineLLE")
    order = sorted(rounded, key=lambda method: -sign * rounded[method])
    ahead = [f"{m} ({rounded[m]:.{digits}f})" for m in order if sign * (rounded[m] - ours) > 0]
    level = [method for method in order if rounded[method] == ours]
    verdict = f"is behind {'; '.join(ahead)}" if ahead else "is first"
    tie = f", level with {'; '.join(level)}" if level and not ahead else ""
    return f"- {what}: AffineLLE ({ours:.{digits}f}) {verdict}{tie}."


def _small_roll() -> Iterator[str]:
    methods = {"MDS": lambda k: MDS(2, init="classical_mds", n_init=1)} | METHODS
    rolls = [datasets.swiss_roll(800, random_state=seed) for seed in SEEDS]
    panels = Panels(3, 4)
    (X, T), rows, medians, worst = rolls[0], [], {}, {}
    panels.scatter("Swiss roll", X, _colours(T))
    panels.scatter("True coordinates", T, _colours(T))
    for method, make in methods.items():
        maps, times = [], []
        for X, _ in rolls:
            start = time.perf_counter()
            maps.append(_embed(make(8), X))
            times.append(time.perf_counter() - start)
        scores = [_r2(Y, truth) for Y, (_, truth) in zip(maps, rolls, strict=True)]
        medians[method], worst[method] = float(np.median(scores)), min(scores)
        figures = (f"{score:.3f}" for score in (medians[method], worst[method]))
        rows.append([method, *figures, 1000 * np.median(times)])
        panels.scatter(f"{method}, R² = {scores[0]:.2f}", maps[0], _colours(T))
    yield panels.save("roll-methods", "Every method on a roll of 800 rows")
    yield table(["", "Median R²", "Worst R²", "Milliseconds"], rows)
    yield "\n".join([_ranking("Median R²", medians, 3, 1), _ranking("Worst R²", worst, 3, 1)])


def _median_r2(sheet: str, shear: float) -> dict[str, float]:
    return {
        method: float(np.median([_r2(*_map(method, sheet, shear, seed)) for seed in SEEDS]))
        for method in METHODS | VARIANTS
    }


def _r2_table(columns: Mapping[str, Mapping[str, float]]) -> Iterator[str]:
    rows = [[m, *(f"{column[m]:.3f}" for column in columns.values())] for m in METHODS | VARIANTS]
    yield table(["Median R²", *columns], rows)
    yield "\n".join(_ranking(title, column, 3, 1) for title, column in columns.items())


def _draw_row(panels: Panels, sheet: str, shear: float, methods: list[str]) -> None:
    X, T = SHEETS[sheet](0)
    panels.scatter(f"{sheet}, shear {shear}" if shear else sheet, _sheared(X, shear), _colours(T))
    for method in methods:
        Y, _ = _map(method, sheet, shear, 0)
        panels.scatter(f"{method}, R² = {_r2(Y, T):.2f}", Y, _colours(T))


def _shear() -> Iterator[str]:
    panels = Panels(2, 4)
    for shear in (0, DRAWN_SHEAR):
        _draw_row(panels, "Swiss roll", shear, ["LLE", "LTSA", "AffineLLE"])
    yield panels.save("shear", "The roll before and after shear")
    yield from _r2_table({f"Shear {shear}": _median_r2("Swiss roll", shear) for shear in SHEARS})


def _other_sheets() -> Iterator[str]:
    sheets = list(SHEETS)[1:]
    panels = Panels(2, 4)
    for sheet in sheets:
        _draw_row(panels, sheet, 0, ["LLE", "LTSA", "AffineLLE"])
    yield panels.save("corner-and-sphere", "Corner planes and the punctured sphere")
    yield from _r2_table({sheet: _median_r2(sheet, 0) for sheet in sheets})


def _discriminant() -> Iterator[str]:
    for title, shear in (("Clean", 0), (f"Shear {DRAWN_SHEAR}", DRAWN_SHEAR)):
        errors = {
            method: [
                np.mean([_percent_wrong(*_map(method, sheet, shear, seed)) for seed in SEEDS])
                for sheet in SHEETS
            ]
            for method in ["True coordinates", *METHODS, *VARIANTS]
        }
        for row in errors.values():
            row.append(np.mean(row))
        names = [*SHEETS, "Average"]
        rows = [[method, *(f"{error:.1f}" for error in row)] for method, row in errors.items()]
        yield table([f"{title}, % wrong", *names], rows)
        del errors["True coordinates"]
        yield "\n".join(
            _ranking(name, {method: float(row[at]) for method, row in errors.items()}, 1, -1)
            for at, name in enumerate(names)
        )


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
        "shear": list(_shear()),
        "other_sheets": list(_other_sheets()),
        "discriminant": list(_discriminant()),
        "additions": list(_additions()),
    }
