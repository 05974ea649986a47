"""Neighbours found elsewhere, from scikit-learn's sparse graph to the core's lists."""

from typing import Any

import numpy as np
from scipy import sparse

from lowdim._validation.rows import Data, check_rows


def neighbor_lists(graph: Data, n_rows: int, n_neighbors: int) -> tuple[Any, Any]:
    """The nearest `n_neighbors` among each row's stored entries, leaving out the diagonal."""
    if not sparse.issparse(graph):
        raise TypeError(
            "neighbors must be a sparse matrix of distances, such as kneighbors_graph gives, "
            f"got {type(graph).__name__}."
        )
    if graph.shape != (n_rows, n_rows):
        raise ValueError(f"neighbors has shape {graph.shape}, but X has {n_rows} rows.")
    graph = check_rows(graph, name="neighbors").tocoo()
    others = graph.row != graph.col
    rows, columns, distances = graph.row[others], graph.col[others], graph.data[others]
    counts = np.bincount(rows, minlength=n_rows)
    if counts.min() < n_neighbors:
        raise ValueError(
            f"Row {counts.argmin()} of neighbors lists {counts.min()} other rows, fewer than "
            f"n_neighbors={n_neighbors}; lower n_neighbors, or find more."
        )
    order = np.lexsort((distances, rows))
    nearest = order[(np.cumsum(counts) - counts)[:, None] + np.arange(n_neighbors)]
    return distances[nearest].astype(np.float64), columns[nearest].astype(np.int32)
