"""The neighbour graph that estimators share, and the one reader of `neighbors=`."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lowdim import _core
from lowdim._frames.distances import read_distances
from lowdim._frames.rows import Checked, Data, as_rows, check_rows
from lowdim._runtime.context import running, thread_count
from lowdim._validation.metric import warn_of_blank_rows
from lowdim._validation.parameters import check_integer, draw_seed
from lowdim._validation.search import MAX_NEIGHBORS, search_options

#: For each row, the distances to its nearest rows, and their numbers.
Lists = tuple[NDArray[np.float64], NDArray[np.int32]]


class NeighborGraph:
    """Each row's nearest rows, found once for any number of fits.

    Pass it as ``neighbors`` to the `fit` of `NeighborMap`, `NeighborClustering` or a graph method.
    Equal rows count once: they share a list, and other lists name the first of them. The graph
    keeps a copy of the rows, which is searched again when a pickle of it is opened.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_rows, n_features)
        The rows, or with ``metric="precomputed"`` a table of distances.
    n_neighbors : int or "auto", default="auto"
        "auto" is as many as `NeighborMap` and `NeighborClustering` look for.
    metric, exact
        As for `NeighborIndex`, but the effort for a row is bounded. Where the rows are diffuse, the
        search settles for a lower `recall`, which does a map or a clustering no harm.
    random_state : int, RandomState or None, default=None
        For an approximate search.
    n_jobs : int, optional
        Threads; by default the cores that the process may use. The graph does not depend on it.
    verbose : bool or "auto", default="auto"
        Whether to show progress; "auto" does in a terminal or a notebook, after two seconds.

    Attributes
    ----------
    indices : ndarray of shape (n_rows, n_neighbors)
        Each row's neighbours, nearest first. A row is not its own neighbour.
    distances : ndarray of shape (n_rows, n_neighbors)
    recall : float
        The share of their true neighbours that the search found for a sample; 1 if it is exact.
    n_neighbors : int
    metric : str

    Examples
    --------
    >>> import lowdim
    >>> X, _ = lowdim.datasets.swiss_roll(1000, random_state=0)
    >>> graph = lowdim.NeighborGraph(X, 12)
    >>> graph.indices.shape, graph.recall
    ((1000, 12), 1.0)
    >>> lowdim.Isomap().fit_transform(X, neighbors=graph).shape
    (1000, 2)
    """

    def __init__(
        self,
        X: Data,
        n_neighbors: int | str = "auto",
        *,
        metric: str = "euclidean",
        exact: bool | str = "auto",
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool | str = "auto",
    ) -> None:
        check_integer("n_neighbors", n_neighbors, 1, MAX_NEIGHBORS, also=["auto"])
        options = search_options(1, metric, exact) | {"seed": draw_seed(random_state)}
        options["n_neighbors"] = None if isinstance(n_neighbors, str) else int(n_neighbors)
        if metric == "precomputed":
            rows = read_distances(X, n_threads=thread_count(n_jobs)).values.copy()
        else:
            rows = check_rows(X, min_rows=2, narrow=True).copy()
            warn_of_blank_rows(rows, metric)
        self._search(rows, options, n_jobs, verbose)

    def _search(
        self, rows: Checked, options: dict[str, Any], n_jobs: int | None, verbose: bool | str
    ) -> None:
        self._rows, self._options = rows, options
        self.metric: str = options["metric"]
        if not sparse.issparse(rows):
            rows.flags.writeable = False  # So estimators share these rows, and make no copy.
        with running(n_jobs, verbose) as context:
            self._handle = _core.NeighborGraph(as_rows(rows), options, context)
        self.n_neighbors, self.recall = self._handle.n_neighbors, self._handle.recall

    @cached_property
    def _lists(self) -> Lists:
        distances, indices = self._handle.lists()
        distances.flags.writeable = indices.flags.writeable = False
        return distances, indices

    @property
    def distances(self) -> NDArray[np.float64]:
        """The distance to each of `indices`."""
        return self._lists[0]

    @property
    def indices(self) -> NDArray[np.int32]:
        """Each row's neighbours, nearest first."""
        return self._lists[1]

    def to_sparse(self) -> Any:
        """Give the distances as a sparse matrix, in the form of scikit-learn and scanpy.

        Returns
        -------
        csr_matrix of shape (n_rows, n_rows)
            Each row has `n_neighbors` entries, nearest first.
        """
        distances, indices = self._handle.lists()
        offsets = np.arange(0, indices.size + 1, self.n_neighbors)
        return sparse.csr_matrix((distances.ravel(), indices.ravel(), offsets), (len(indices),) * 2)

    def __repr__(self) -> str:
        return (
            f"<NeighborGraph of {self._handle.n_rows:,} rows, n_neighbors={self.n_neighbors}, "
            f"metric={self.metric!r}>"
        )

    def __getstate__(self) -> tuple[Checked, dict[str, Any]]:
        return self._rows, self._options

    def __setstate__(self, state: tuple[Checked, dict[str, Any]]) -> None:
        self._search(*state, n_jobs=None, verbose=False)


def split_input(X: Data, neighbors: Data) -> tuple[Data, Data]:
    """The rows and the graph of a fit, either of which may be None.

    A `NeighborGraph` may stand for `X`, or come without it, and then brings its own rows.
    """
    if isinstance(X, NeighborGraph):
        if neighbors is not None:
            raise ValueError("X is a NeighborGraph already, so leave neighbors out.")
        X, neighbors = None, X
    if X is None and isinstance(neighbors, NeighborGraph) and neighbors.metric != "precomputed":
        X = neighbors._rows
    return X, neighbors


def shared_rows(neighbors: Data, rows: Checked, metric: str) -> tuple[Checked, str]:
    """The rows and the metric of a `NeighborGraph` of these very `rows`; else those given."""
    if isinstance(neighbors, NeighborGraph) and "precomputed" not in (metric, neighbors.metric):
        own = neighbors._rows
        is_alike = (own.shape, own.dtype, type(own)) == (rows.shape, rows.dtype, type(rows))
        if own is rows or (is_alike and not (own != rows).max()):
            if metric != "euclidean" and {metric, neighbors.metric} not in (
                {metric},
                {"manhattan", "cityblock"},
            ):
                raise ValueError(
                    f"metric={metric!r} differs from the {neighbors.metric!r} by which neighbors "
                    "was found in these rows; give both the same metric."
                )
            return own, neighbors.metric
    return rows, metric


def core_graph(neighbors: Data, context: _core.Context) -> _core.NeighborGraph:
    """What a user passed as `neighbors`, checked. The core then checks it against the rows."""
    if isinstance(neighbors, NeighborGraph):
        return neighbors._handle
    if not sparse.issparse(neighbors):
        raise TypeError(
            "neighbors must be a NeighborGraph or a sparse matrix, such as kneighbors_graph gives, "
            f"got {type(neighbors).__name__}."
        )
    if neighbors.shape[0] != neighbors.shape[-1]:
        raise ValueError(
            f"neighbors has shape {neighbors.shape}, which is not square. A graph fits only the "
            "rows that it was made from, so leave it out of a cross-validation."
        )
    matrix = neighbors.tocsr()
    end = matrix.indptr[-1]
    values = matrix.data[:end].astype(np.float64, casting="same_kind", copy=False)
    return _core.given_graph(matrix.indptr, matrix.indices[:end], values, context)
