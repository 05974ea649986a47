"""The names of the metrics, and the rows that a metric cannot measure."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from lowdim import _core
from lowdim._validation.distances import named
from lowdim._validation.rows import Checked

#: The distances between rows, by SciPy's names.
ROW_METRICS = [name for name in _core.METRICS if name not in ("chord", "precomputed")]
METRICS = [*ROW_METRICS, "precomputed"]


def with_cosine_as_chord(metric: str) -> str:
    """The core's name for a metric, where "cosine" stands for sqrt(2 - 2 cos)."""
    return "chord" if metric == "cosine" else metric


def warn_of_blank_rows(
    X: Checked, metric: str, stacklevel: int = 3, names: Sequence[str] | None = None
) -> None:
    """Count the rows whose distances the metric leaves undefined."""
    if metric not in ("cosine", "correlation", "braycurtis", "jaccard"):
        return
    if sparse.issparse(X):
        low, high = (np.ravel(extreme(axis=1).toarray()) for extreme in (X.min, X.max))
    else:
        low, high = X.min(axis=1), X.max(axis=1)
    constant = metric == "correlation"
    blank = np.flatnonzero((low == high) & (constant | (low == 0)))
    if len(blank):
        which = (
            f"the first being row {blank[0]}" if names is None else "namely " + named(names, blank)
        )
        warnings.warn(
            f"{len(blank):,} of the {X.shape[0]:,} rows are "
            f"{'constant' if constant else 'all zero'}, {which}. "
            f"metric={metric!r} cannot tell what they are near, so they count as copies of each "
            "other; drop them.",
            stacklevel=stacklevel + 1,
        )
