"""An index that is fitted once and asked often."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import Tags

from lowdim import _core
from lowdim._estimators.base import Estimator
from lowdim._estimators.kept_rows import KEPT_ROWS, kept_attributes, kept_rows
from lowdim._estimators.stored_index import STORED_INDEX, StoresIndex
from lowdim._frames.dask_arrays import is_dask_array
from lowdim._frames.rows import Data, as_rows
from lowdim._io.fields import Record
from lowdim._runtime.context import running
from lowdim._validation.metric import METRICS, warn_of_blank_rows
from lowdim._validation.parameters import check_choice, check_integer, draw_seed
from lowdim._validation.search import MAX_NEIGHBORS, search_options, warn_of_low_recall


class NeighborIndex(StoresIndex, Estimator):
    """The nearest fitted rows to any row, found exactly or to a measured recall.

    For its metrics it can replace scikit-learn's ``KNeighborsTransformer``. The distances are
    always exact, and no result depends on `n_jobs` or on the other queries.

    Parameters
    ----------
    n_neighbors : int, default=15
        How many to find, at most 10,000. An approximate search is tuned for this many.
    metric : str, default="euclidean"
        "euclidean", "manhattan" (or "cityblock"), "cosine", "correlation", "hamming", "jaccard"
        or "braycurtis", with SciPy's values, or "precomputed".
    exact : bool or "auto", default="auto"
        "auto" is exact wherever that costs about the same, and above 100,000 rows never compares
        all pairs. False also approximates dense rows of more than 8 columns from about 500 up.
    mode : {"distance", "connectivity"}, default="distance"
        Whether the graph of `transform` holds distances or ones.
    random_state : int, RandomState or None, default=None
        For the cells of an approximate search.
    n_jobs : int, optional
        Threads; by default the cores that the process may use.
    verbose : bool or "auto", default="auto"
        Whether to show progress; "auto" does in a terminal or a notebook, after two seconds.

    Attributes
    ----------
    recall_ : float
        The share of their true neighbours that the search finds for a sample of the fitted rows;
        1 if it is exact.
    n_samples_fit_ : int
    plan_ : dict
        ``search`` names the method, and ``exact`` tells whether it is exact.

    Examples
    --------
    >>> import lowdim
    >>> index = lowdim.NeighborIndex(1).fit([[0.0], [1.0], [3.0]])
    >>> distances, indices = index.kneighbors([[2.5]])
    >>> distances.item(), indices.item()
    (0.5, 2)
    """

    _fields = KEPT_ROWS | STORED_INDEX | {"_options": Record()}
    _reads_narrow = True
    _options: dict[str, Any]

    def __init__(
        self,
        n_neighbors: int = 15,
        *,
        metric: str = "euclidean",
        exact: bool | str = "auto",
        mode: str = "distance",
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool | str = "auto",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.exact = exact
        self.mode = mode
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Data, y: None = None) -> Self:
        """Index a copy of the rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            For ``metric="precomputed"``, a square table of distances.
        y : ignored

        Returns
        -------
        self
        """
        options = search_options(self.n_neighbors, self.metric, self.exact)
        check_choice("mode", self.mode, ["distance", "connectivity"])
        if is_dask_array(X):
            raise TypeError("An index holds all its rows; pass X.compute(), not a Dask array.")
        with self._fitting():
            is_table = self.metric == "precomputed"
            rows = self._read_table(X).values if is_table else self._check_rows(X, reset=True)
            warn_of_blank_rows(rows, self.metric)
            self.__dict__.update(kept_attributes(rows))
            self._options = options | {"seed": draw_seed(self.random_state)}
        warn_of_low_recall(self.recall_)
        return self

    def kneighbors(
        self, X: Data | None = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """Find the nearest fitted rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features), optional
            By default each fitted row is a query, and is not its own neighbour. Its copies are.
        n_neighbors : int, optional
            By default the estimator's.
        return_distance : bool, default=True

        Returns
        -------
        distances : ndarray of shape (n_queries, n_neighbors)
            Nearest first. Only with `return_distance`.
        indices : ndarray of shape (n_queries, n_neighbors)
            The fitted rows, as int32. Ties go to the lower index.
        """
        count = self.n_neighbors if n_neighbors is None else n_neighbors
        check_integer("n_neighbors", count, 1, MAX_NEIGHBORS)
        found = self._search(X, count)
        return found if return_distance else found[1]

    def kneighbors_graph(
        self, X: Data | None = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> Any:
        """Give the result of `kneighbors` as a graph.

        Parameters
        ----------
        X, n_neighbors
            As for `kneighbors`.
        mode : {"connectivity", "distance"}, default="connectivity"
            Whether the graph holds ones or distances.

        Returns
        -------
        sparse matrix of shape (n_queries, n_samples_fit_)
        """
        check_choice("mode", mode, ["distance", "connectivity"])
        distances, indices = self.kneighbors(X, n_neighbors)
        return self._graph(distances, indices, mode)

    def transform(self, X: Data) -> Any:
        """Give the graph from rows to their nearest fitted rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features)

        Returns
        -------
        sparse matrix of shape (n_queries, n_samples_fit_)
            Each row has `n_neighbors` entries, nearest first. With ``mode="distance"`` it has one
            more, as in scikit-learn, since a fitted row finds itself.
        """
        return self._graph(*self._search(X, self._entries_a_row()))

    def fit_transform(self, X: Data, y: None = None) -> Any:  # type: ignore[override]
        """Fit, and give the graph of `transform`, in which each row's first entry is itself.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
        y : ignored

        Returns
        -------
        sparse matrix of shape (n_rows, n_rows)
        """
        own = np.arange(self.fit(X).n_samples_fit_, dtype=np.int32)[:, None]
        if self._entries_a_row() == 1:
            return self._graph(0.0 * own, own)
        distances, indices = self._search(None, self._entries_a_row() - 1)
        return self._graph(np.hstack([0 * own, distances]), np.hstack([own, indices]))

    def _entries_a_row(self) -> int:
        return self.n_neighbors + (self.mode == "distance")

    def _search(self, X: Data | None, count: int) -> tuple[NDArray[Any], NDArray[np.int32]]:
        self._require_fitted()
        if X is None:
            queries = None
        elif self._options["metric"] == "precomputed":
            queries = as_rows(self._check_distances(X))
        else:
            queries = as_rows(self._check_rows(X, reset=False))
        with running(self.n_jobs, self.verbose) as context:
            return self._handle.search(queries, count, context)

    def _graph(self, distances: NDArray[Any], indices: NDArray[np.int32], mode: str = "") -> Any:
        values = distances if (mode or self.mode) == "distance" else np.ones_like(distances)
        offsets = np.arange(0, indices.size + 1, indices.shape[1])
        shape = (len(indices), self.n_samples_fit_)
        return sparse.csr_matrix((values.ravel(), indices.ravel(), offsets), shape=shape)

    def _check_fields(self) -> None:
        if self._options.keys() != {"n_neighbors", "metric", "exact", "seed"}:
            raise ValueError("its options are not those of an index.")
        check_integer("n_neighbors", self._options["n_neighbors"], 1, MAX_NEIGHBORS)
        check_integer("seed", self._options["seed"], 0)
        check_choice("metric", self._options["metric"], METRICS)
        check_choice("exact", self._options["exact"], ["auto", "always", "never"])

    def _open(self) -> _core.NeighborIndex:
        points = kept_rows(self)
        options = self._options | {"stored": self._take_stored_index()}
        with running(self.n_jobs, self.verbose) as context:
            index = _core.NeighborIndex(as_rows(points), options, context)
        self.n_samples_fit_ = int(points.shape[0])
        self.recall_ = index.recall
        self.plan_ = {"search": index.method_name, "exact": index.is_exact}
        return index

    @property
    def _n_features_out(self) -> int:
        return self.n_samples_fit_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.allow_nan = self.metric == "precomputed"
        tags.input_tags.sparse = self.metric != "precomputed"
        return tags
