"""Neighbours found elsewhere, from scikit-learn's sparse graph to the core's lists."""

from typing import Any

import numpy as np
from scipy import sparse

from lowdim import _core
from lowdim._validation.rows import Checked, Data, as_rows, check_rows


def neighbor_lists(
    graph: Data,
    X: Checked,
    metric: str,
    n_neighbors: int,
    context: _core.Context,
    *,
    at_most: bool = False,
    unit_length: bool = False,
) -> tuple[Any, Any]:
    """The distances to the nearest among each row's stored entries, and their indices.

    A graph's values may be squares, similarities or ones, so its edges are measured anew in `X`.
    With `at_most`, the lists are no longer than the usual row's, and a row that has too few fills
    its list with itself.
    """
    if not sparse.issparse(graph):
        raise TypeError(
            "neighbors must be a sparse matrix, such as kneighbors_graph gives, "
            f"got {type(graph).__name__}."
        )
    n_rows = X.shape[0]
    if graph.shape != (n_rows, n_rows):
        raise ValueError(
            f"neighbors has shape {graph.shape}, but X has {n_rows} rows. A graph fits only the "
            "rows that it was made from, so leave it out of a cross-validation."
        )
    graph = check_rows(graph, name="neighbors").copy()
    graph.sum_duplicates()
    if (graph.data < 0).any():
        raise ValueError("neighbors holds a negative value, so it is no graph of neighbours.")
    rows = np.repeat(np.arange(n_rows), np.diff(graph.indptr))
    counts = np.bincount(rows[rows != graph.indices], minlength=n_rows)
    if at_most and np.median(counts) >= 1:
        n_neighbors = min(n_neighbors, int(np.median(counts)))
    elif counts.min() < n_neighbors:
        raise ValueError(
            f"Row {counts.argmin()} of neighbors lists {counts.min()} other rows, fewer than "
            f"n_neighbors={n_neighbors}; lower n_neighbors, or find more."
        )
    return _core.nearest_along_edges(
        as_rows(X, unit_length=unit_length),
        metric,
        graph.indptr.astype(np.int64),
        graph.indices.astype(np.int32),
        n_neighbors,
        context,
    )
