"""Neighbours in one call, and the dimension that their distances imply."""

import warnings

import numpy as np
from numpy.typing import NDArray

from lowdim import _core
from lowdim._frames.distances import distances_to, read_distances
from lowdim._frames.names import column_names, match
from lowdim._frames.rows import Data, as_rows, check_rows
from lowdim._runtime.context import running
from lowdim._validation.metric import warn_of_blank_rows
from lowdim._validation.parameters import check_integer
from lowdim._validation.search import MAX_NEIGHBORS, search_options, warn_of_low_recall


def nearest_neighbors(
    X: Data,
    n_neighbors: int,
    *,
    queries: Data | None = None,
    metric: str = "euclidean",
    exact: bool | str = True,
    n_jobs: int | None = None,
) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
    """Find the neighbours of each row. For many searches among the same rows, see `NeighborIndex`.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_rows, n_features)
        The rows to search.
    n_neighbors : int
        How many to find for each query, at most 10,000.
    queries : {array-like, sparse matrix} of shape (n_queries, n_features), optional
        By default each row of `X` is a query, and is not its own neighbour. Its copies are.
    metric : str, default="euclidean"
        As for `NeighborIndex`.
    exact : bool or "auto", default=True
        Otherwise the search may be approximate, as for `NeighborIndex`. It repeats exactly.
    n_jobs : int, optional
        Threads; by default the cores that the process may use.

    Returns
    -------
    distances : ndarray of shape (n_queries, n_neighbors)
        Nearest first, computed in float64 from direct differences.
    indices : ndarray of shape (n_queries, n_neighbors)
        The rows of `X`, as int32. Ties go to the lower index.

    Examples
    --------
    >>> import lowdim
    >>> distances, indices = lowdim.nearest_neighbors([[0.0], [1.0], [3.0]], 1)
    >>> distances.ravel().tolist(), indices.ravel().tolist()
    ([1.0, 1.0, 2.0], [1, 0, 1])
    """
    options = search_options(n_neighbors, metric, exact)
    if metric == "precomputed":
        table = read_distances(X)
        points = table.values
        others = None if queries is None else distances_to(queries, table.names, True)
    else:
        points = check_rows(X, narrow=True)
        others = None if queries is None else check_rows(queries, name="queries", narrow=True)
        places = match(column_names(X), column_names(queries), "queries", needer="X")
        others = others if others is None or places is None else check_rows(others[:, places])
    warn_of_blank_rows(points, metric)
    with running(n_jobs) as context:
        index = _core.NeighborIndex(as_rows(points), options, context)
        warn_of_low_recall(index.recall)
        return index.search(None if others is None else as_rows(others), n_neighbors, context)


def intrinsic_dimension(X: Data, *, n_neighbors: int = 6, n_jobs: int | None = None) -> float:
    """Estimate the dimension of the manifold on which the rows lie.

    This is the maximum-likelihood estimate of Levina and Bickel (2004), with the inverses
    averaged over the rows. Copies and near copies count once. It runs low when the rows are few
    for their dimension, and warns when the estimate is above `n_neighbors`.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_rows, n_features)
        The rows.
    n_neighbors : int, default=6
        The scale at which to look. Raise it to see past noise; lower it to see less of the
        manifold's curvature and edges.
    n_jobs : int, optional
        Threads; by default the cores that the process may use.

    Returns
    -------
    float

    Examples
    --------
    >>> import lowdim
    >>> X, _ = lowdim.datasets.swiss_roll(2000, random_state=0)
    >>> round(lowdim.intrinsic_dimension(X))
    2
    """
    check_integer("n_neighbors", n_neighbors, 2, MAX_NEIGHBORS)
    points = as_rows(check_rows(X))
    with running(n_jobs) as context:
        dimension = _core.intrinsic_dimension(points, n_neighbors, context)
    if dimension > n_neighbors:
        warnings.warn(
            f"The estimate, {dimension:.1f}, is more dimensions than n_neighbors={n_neighbors} "
            f"rows can span; check it with n_neighbors={2 * round(dimension)}.",
            stacklevel=2,
        )
    return dimension
