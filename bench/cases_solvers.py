"""The automatic eigensolver against the two that a user can force."""

import math
import signal
import time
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


def _fit(method: str, X: Any, solver: str, patience: float) -> tuple[float, str]:
    """The time of a whole fit, which is infinite if it takes too long or does not converge."""
    model = METHODS[method](n_neighbors=12, eigen_solver=solver)
    start = time.perf_counter()
    try:
        signal.setitimer(signal.ITIMER_REAL, patience)
        model.fit(X)
        signal.setitimer(signal.ITIMER_REAL, 0)
    except (KeyboardInterrupt, ConvergenceWarning):
        signal.setitimer(signal.ITIMER_REAL, 0)
        return math.inf, solver
    return time.perf_counter() - start, str(model.plan_["solver"])


def racing(fits: list[tuple[str, int]], n_columns: int) -> Job:
    """Each solver's best of two rounds. A forced one is stopped once it has clearly lost."""
    warnings.simplefilter("ignore", UserWarning)
    warnings.simplefilter("error", ConvergenceWarning)
    signal.signal(signal.SIGALRM, signal.default_int_handler)

    def race(method: str, n_rows: int) -> tuple[float, str, float]:
        X = np.random.default_rng(0).normal(size=(n_rows, n_columns))
        seconds, solver = min(_fit(method, X, "auto", 0) for _ in range(2))
        forced = 2 * ["direct", "iterative"]
        best = min(_fit(method, X, each, 1.5 * seconds + 0.1)[0] for each in forced)
        return seconds, solver, seconds / best if best < math.inf else math.nan

    return Job(lambda: None, lambda _: {"races": [race(*fit) for fit in fits]})


@case("solver-choice", "The choice of the eigensolver")
def choice(settings: Settings) -> Iterator[str]:
    sizes = [settings.size(4000, 500), settings.size(10_000, 0)]
    fits = [(method, n_rows) for method in METHODS for n_rows in sizes if n_rows]
    rows: list[list[Any]] = []
    ratios = []
    for n_columns in (2, 3, 5, 10, 200)[: settings.size(5, 1)]:
        races = measure(racing, fits, n_columns)["races"]
        rows.append([str(n_columns), *("{:.2f} s, {}, {:.2f}×".format(*race) for race in races)])
        ratios += [race[2] for race in races]
    yield (
        'Whole fits to Gaussian noise with `eigen_solver="auto"`: the time, the solver that '
        "finished, and the time over that of the quicker forced one."
    )
    yield table(["Columns", *(f"{method}, {n_rows:,} rows" for method, n_rows in fits)], rows)
    yield targets(at_most("Time over the quicker forced solver's", max(ratios), 1.5))
