"""The names of the metrics, and the rows that a metric cannot measure."""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lowdim import _core
from lowdim._frames.distances import named
from lowdim._frames.rows import Checked

#: The distances between rows, by SciPy's names.
ROW_METRICS = [name for name in _core.METRICS if name not in ("chord", "precomputed")]
METRICS = [*ROW_METRICS, "precomputed"]


def with_cosine_as_chord(metric: str) -> str:
    """The core's name for a metric, where "cosine" stands for sqrt(2 - 2 cos)."""
    return "chord" if metric == "cosine" else metric


def blank_rows(X: Checked, metric: str) -> NDArray[np.intp]:
    """Those whose distances the metric leaves undefined."""
    if metric not in ("cosine", "correlation", "braycurtis", "jaccard"):
        return np.empty(0, np.intp)
    if sparse.issparse(X):
        low, high = (np.ravel(extreme(axis=1).toarray()) for extreme in (X.min, X.max))
    else:
        # A few columns rule out most rows.
        few = X[:, :: X.shape[1] // 8 + 1]
        level = np.flatnonzero((few == few[:, :1]).all(axis=1))
        low, high = np.zeros(len(X)), np.ones(len(X))
        for part in np.array_split(level, len(level) // 4096 + 1):
            low[part], high[part] = X[part].min(axis=1), X[part].max(axis=1)
    return np.flatnonzero((low == high) & ((metric == "correlation") | (low == 0)))


def describe_blank_rows(blank: NDArray[np.intp], n_rows: int, metric: str, which: str) -> str:
    return (
        f"{len(blank):,} of the {n_rows:,} rows are "
        f"{'constant' if metric == 'correlation' else 'all zero'}, {which}. metric={metric!r} "
        "cannot tell what they are near, so they count as copies of each other; drop them."
    )


def warn_of_blank_rows(
    X: Checked, metric: str, stacklevel: int = 3, names: Sequence[str] | None = None
) -> None:
    """And of values that the metric is not meant for."""
    if metric == "braycurtis" and X.min() < 0:
        warnings.warn(
            "Bray-Curtis compares counts or shares, but some values are negative; do not centre "
            "or standardise the columns.",
            stacklevel=stacklevel + 1,
        )
    if len(blank := blank_rows(X, metric)):
        which = f"namely {named(names, blank)}" if names else f"the first being row {blank[0]}"
        warnings.warn(
            describe_blank_rows(blank, X.shape[0], metric, which), stacklevel=stacklevel + 1
        )
