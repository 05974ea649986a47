"""The automatic eigensolver against the two that a user can force."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

import lowdim
from cases import Settings, case
from measure import Job, measure
from report import at_most, table, targets

METHODS: dict[str, Callable[..., Any]] = {
    "LLE": partial(lowdim.AffineLLE, method="standard", whiten=False, n_landmarks=None),
    "Laplacian": lowdim.LaplacianEigenmaps,
}


def solving(method: str, n_rows: int, n_columns: int, solver: str) -> Job:
    """A whole fit to Gaussian noise. One that does not converge fails the run."""
    warnings.simplefilter("ignore", UserWarning)
    warnings.simplefilter("error", ConvergenceWarning)
    X = np.random.default_rng(0).normal(size=(n_rows, n_columns))
    model = METHODS[method](n_neighbors=12, eigen_solver=solver)
    return Job(lambda: model.fit(X), lambda model: {"solver": model.plan_["solver"]})


def _race(method: str, n_rows: int, n_columns: int) -> tuple[str, float]:
    """A forced solver is stopped once it has clearly lost."""
    chosen = measure(solving, method, n_rows, n_columns, "auto")
    assert chosen.seconds, chosen.failure
    patience = 7 + 1.5 * chosen.seconds
    forced = [
        measure(solving, method, n_rows, n_columns, solver, timeout=patience)
        for solver in ("direct", "iterative")
    ]
    best = min(run.seconds for run in forced if run.seconds)
    return f"{chosen.seconds:.2f} s, {chosen['solver']}", chosen.seconds / best


@case("solver-choice", "The choice of the eigensolver")
def choice(settings: Settings) -> Iterator[str]:
    sizes = [settings.size(4000, 500), settings.size(12_000, 0)]
    fits = [(method, n_rows) for method in METHODS for n_rows in sizes if n_rows]
    rows: list[list[Any]] = []
    ratios = []
    for n_columns in (2, 3, 5, 10, 200)[: settings.size(5, 1)]:
        races = [_race(method, n_rows, n_columns) for method, n_rows in fits]
        rows.append([str(n_columns), *(f"{text}, {ratio:.2f}×" for text, ratio in races)])
        ratios += [ratio for _, ratio in races]
    yield (
        'Whole fits to Gaussian noise with `eigen_solver="auto"`: the time, the solver that '
        "finished, and the time over that of the quicker forced one."
    )
    yield table(["Columns", *(f"{method}, {n_rows:,} rows" for method, n_rows in fits)], rows)
    yield targets(at_most("Time over the quicker forced solver's", max(ratios), 1.5))
