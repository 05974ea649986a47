"""A call of one of the core's measures of a map."""

from collections.abc import Callable
from typing import Any

from lowdim import _core
from lowdim._frames.distances import read_distances
from lowdim._frames.names import in_order, row_index
from lowdim._frames.rows import Data, as_rows, check_rows
from lowdim._runtime.context import running


def measure(
    function: Callable[..., Any],
    X: Data,
    Y: Data,
    *arguments: int,
    metric: str,
    n_jobs: int | None,
    sample_size: int | None,
    rescale: bool = True,
    seed: int = 0,
) -> Any:
    """`metric` is the core's name, by which "cosine" is 1 - cos, and "chord" sqrt(2 - 2 cos)."""
    table = read_distances(X) if metric == "precomputed" else None
    Y = in_order(Y, row_index(X) if table is None else table.names, "Y")
    X = check_rows(X, min_rows=2) if table is None else table.values
    Y = check_rows(Y, name="Y", min_rows=2)
    options = _core.MetricOptions(
        metric=metric, rescale=rescale, sample_size=sample_size, seed=seed
    )
    with running(n_jobs, "auto") as context:
        return function(as_rows(X), as_rows(Y), *arguments, options, context)
