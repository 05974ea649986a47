"""Clusters of the neighbour graph."""

import copy
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClusterMixin
from sklearn.utils import Tags

from lowdim import _core
from lowdim._estimators.base import Estimator
from lowdim._estimators.kept_rows import KEPT_ROWS, kept_attributes, kept_rows
from lowdim._estimators.neighbor_graph import (
    Lists,
    NeighborGraph,
    core_graph,
    shared_rows,
    split_input,
)
from lowdim._estimators.stored_index import STORED_INDEX, StoresIndex
from lowdim._frames.dask_arrays import is_dask_array, map_rows
from lowdim._frames.rows import Checked, Data, as_rows
from lowdim._io.fields import Array, Value
from lowdim._runtime.context import running
from lowdim._validation.metric import METRICS, warn_of_blank_rows
from lowdim._validation.parameters import LARGEST_INTEGER, check_choice, check_integer, draw_seed
from lowdim._validation.search import MAX_NEIGHBORS


class NeighborClustering(ClusterMixin, StoresIndex, Estimator):
    """Clusters of the neighbour graph, and one cluster where there is only one.

    The Leiden algorithm (Traag, Waltman and van Eck 2019) cuts the graph into pieces, which are
    joined into a tree. The clusters are the branches that a gap sets apart, or that last longest.
    Equal rows share a label, and the step between two values of a rating or a count is no gap.

    Parameters
    ----------
    n_clusters : int, optional
        Exactly so many clusters, whether or not the data parts there.
    min_cluster_size : int or "auto", default="auto"
        In rows, with their copies; "auto" is 5, or less below 20 rows. A smaller group joins a
        cluster that it touches, and its rows are outliers if it is far from all.
        A large `n_clusters` overrides it.
    n_neighbors : int or "auto", default="auto"
        As for `NeighborGraph`. Fewer let smaller clusters stand apart.
    metric : str, default="euclidean"
        "euclidean", "manhattan" (or "cityblock"), "cosine", "correlation", "hamming", "jaccard",
        "braycurtis" or "precomputed".
    random_state : int, RandomState or None, default=None
    n_jobs : int, optional
        Threads; by default the cores that the process may use. The labels do not depend on it.
    verbose : bool or "auto", default="auto"
        Whether to show progress; "auto" does in a terminal or a notebook, after two seconds.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        From 0 for the largest cluster. A row that is far from all, or related to none, has -1.
    n_clusters_ : int
    probabilities_ : ndarray of shape (n_rows,)
        The chance that two random steps along the graph, from each row, stay in its cluster. It is
        low at a border, and 0 for an outlier.
    stability_ : ndarray of shape (n_clusters_,)
        The mean of `probabilities_` in each cluster; 1 if the cluster touches no other.
    levels_ : ndarray of shape (n_levels, n_rows)
        Labels from coarse to fine, of which each divides the one before it. `labels_` is one of
        them, and the finer ones also divide a continuum.
    n_neighbors_ : int
    plan_ : dict
        What ran, with the numbers of ``pieces``, ``clusters_found`` and ``outliers``.

    Examples
    --------
    >>> import lowdim
    >>> from sklearn.datasets import make_blobs
    >>> X, _ = make_blobs([900, 300, 60], 5, random_state=0)
    >>> model = lowdim.NeighborClustering(random_state=0).fit(X)
    >>> model.n_clusters_, int((model.labels_ == 2).sum())
    (3, 60)
    """

    _fields = KEPT_ROWS | {
        **STORED_INDEX,
        "labels_": Array("int32", ("rows",)),
        "n_clusters_": Value(int),
        "probabilities_": Array("float64", ("rows",)),
        "stability_": Array("float64", ("clusters",)),
        "levels_": Array("int32", ("levels", "rows")),
        "n_neighbors_": Value(int),
        "_metric": Value(str),
        "_seed": Value(int),
        "_distinct": Array("int32", ("distinct",), below="rows"),
        "_reaches": Array("float64", ("reaches",)),
        "_masses": Array("float64", ("masses",)),
    }
    _cosine = "cosine"
    _handle: _core.NeighborClustering
    _points: Checked | None
    _point_values: Checked | None

    _reads_narrow = True

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        min_cluster_size: int | str = "auto",
        n_neighbors: int | str = "auto",
        metric: str = "euclidean",
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool | str = "auto",
    ) -> None:
        self.n_clusters = n_clusters
        self.min_cluster_size = min_cluster_size
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Data, y: Any = None, neighbors: Data | None = None) -> Self:
        """Find the clusters of `X`.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_rows, n_features), or None
            The rows, or a table of distances. Of a Dask array, a sample from all blocks is used.
            With `neighbors` it may be None, but after a sparse graph alone there is no `predict`.
        y : ignored
        neighbors : NeighborGraph or sparse matrix of shape (n_rows, n_rows), optional
            Neighbours that are known already, such as scanpy's distances or connectivities. The
            clusters then rest on this graph alone.

        Returns
        -------
        self
        """
        options = self._options()
        X, neighbors = split_input(X, neighbors)
        with self._fitting(), running(self.n_jobs, self.verbose) as context:
            if neighbors is not None:
                options["neighbors"] = core_graph(neighbors, context)
            rows = self._keep_rows(X, neighbors, options)
            fit = _core.ClusteringFit(None if rows is None else as_rows(rows), options, context)
            result = fit.results()
            self.labels_, self.levels_ = result["labels"], result["levels"]
            self.probabilities_, self.stability_ = result["probabilities"], result["stability"]
            self.n_clusters_, self.n_neighbors_ = len(self.stability_), result["n_neighbors"]
            self.plan_ = result["plan"]
            self._metric, self._seed = options["metric"], options["seed"]
            self._distinct, self._masses = result["distinct"], result["masses"]
            self._reaches = result["reaches"]
        if self._has_rows:
            self._handle = fit.clusters  # The same clusters, with the index that the fit has built.
        return self

    def fit_predict(self, X: Data, y: Any = None, **fit_params: Any) -> NDArray[np.int32]:
        """Fit, and return the label of each row of `X`; for a Dask array, lazily."""
        self.fit(X, y, **fit_params)
        return self.predict(X) if is_dask_array(X) else self.labels_.copy()

    def predict(self, X: Data) -> NDArray[np.int32]:
        """Give each row the cluster that its nearest fitted rows vote for.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_rows, n_features)
            The label of each row does not depend on the others.

        Returns
        -------
        ndarray of shape (n_rows,)
            A fitted row gets its own label, and a gross outlier -1.
        """
        self._require_fitted()
        if not is_dask_array(X):
            return self._vote(self._nearest(X))[0]
        model = copy.copy(self)
        model.n_jobs, model.verbose = self.n_jobs or 1, False
        return map_rows(model._label_column, X)[:, 0]

    def transform(self, X: Data) -> NDArray[np.float64]:
        """Give the share of each row's vote that goes to each cluster.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows, n_clusters_)
            The largest share is the confidence of `predict`. An outlier's shares are all 0.
        """
        return super().transform(X)

    def fit_transform(self, X: Data, y: Any = None, **fit_params: Any) -> NDArray[np.float64]:
        """Fit, and return the `transform` of `X`."""
        rows = split_input(X, fit_params.get("neighbors"))[0]
        return self.fit(X, y, **fit_params).transform(rows)

    def _transform(self, X: Data) -> NDArray[np.float64]:
        return np.asarray(self._ask("transform", X))

    def _label_column(self, X: Data) -> NDArray[np.int32]:
        return self.predict(X)[:, None]

    def _nearest(self, X: Data) -> Lists:
        """The distances to each row's nearest fitted rows, and their numbers."""
        return cast(Lists, self._ask("nearest", X))

    def _vote(
        self, near: Lists, labels: NDArray[np.int32] | None = None
    ) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        """The label that each list votes for, and its share. `labels` stand in for `labels_`."""
        with running(self.n_jobs, self.verbose) as context:
            return self._handle.vote(near, self.labels_ if labels is None else labels, context)

    def _ask(self, method: str, X: Data) -> Any:
        is_table = self._metric == "precomputed"
        if not (is_table or self._has_rows):
            raise ValueError(
                "These clusters were found from a graph alone, so they have no rows to compare new "
                "ones with; pass X to fit as well."
            )
        rows = self._check_distances(X) if is_table else self._check_rows(X, reset=False)
        with running(self.n_jobs, self.verbose) as context:
            return getattr(self._handle, method)(as_rows(rows), context)

    def _options(self) -> dict[str, Any]:
        check_integer("n_clusters", self.n_clusters, 1, also=[None])
        check_integer("min_cluster_size", self.min_cluster_size, 2, also=["auto"])
        check_integer("n_neighbors", self.n_neighbors, 2, MAX_NEIGHBORS, also=["auto"])
        check_choice("metric", self.metric, METRICS)
        names = ("n_clusters", "min_cluster_size", "n_neighbors", "metric")
        chosen = {name: value for name in names if (value := getattr(self, name)) != "auto"}
        return chosen | {"seed": draw_seed(self.random_state)}

    def _keep_rows(self, X: Data, neighbors: Data, options: dict[str, Any]) -> Checked | None:
        """The rows or the table for the core, if any. Rows are kept, for `predict`."""
        self.__dict__.update(kept_attributes(None))
        if X is None and isinstance(neighbors, NeighborGraph):
            options["metric"] = "precomputed"  # Any other graph has brought its rows.
            return self._read_table(neighbors._rows).values
        if X is None and neighbors is not None:
            self._record_input(np.empty((0, options["neighbors"].n_rows)), None, None)
            return None
        if self.metric == "precomputed":
            return self._read_table(X).values
        rows = self._check_rows(X, reset=True, min_rows=2)
        rows, options["metric"] = shared_rows(neighbors, rows, self.metric)
        warn_of_blank_rows(rows, options["metric"], stacklevel=4)
        self.__dict__.update(kept_attributes(rows))
        return kept_rows(self)

    @property
    def _has_rows(self) -> bool:
        return self._points is not None or self._point_values is not None

    def _upgrade_fitted(self, fitted: dict[str, Any], version: int) -> None:
        super()._upgrade_fitted(fitted, version)
        if version < 4 and isinstance(radii := fitted.pop("_radii", None), np.ndarray):
            # Each distinct row had one vote, up to four times its radius as a length.
            is_square = fitted.get("_metric") in ("cosine", "correlation")
            fitted |= {"_reaches": radii * (16 if is_square else 4), "_masses": np.empty(0)}

    def _check_fields(self) -> None:
        if not (0 <= self._seed <= LARGEST_INTEGER and 0 < self.n_neighbors_ <= LARGEST_INTEGER):
            raise ValueError("its settings for labelling rows are out of range.")
        if not self.n_clusters_ == len(self.stability_) == self.labels_.max(initial=-1) + 1:
            raise ValueError("its labels do not match its number of clusters.")
        if self._has_rows and kept_rows(self).shape[0] != len(self.labels_):
            raise ValueError("its labels are not as many as its rows.")
        if self._metric == "precomputed" and len(self.labels_) != self.n_features_in_:
            raise ValueError("its labels are not as many as its items.")

    def _open(self) -> _core.NeighborClustering:
        rows = as_rows(kept_rows(self)) if self._has_rows else None
        parts = (
            self._metric,
            self.n_neighbors_,
            self._seed,
            self.labels_,
            self._distinct,
            self._reaches,
            self._masses,
        )
        handle: _core.NeighborClustering = self._with_stored_index(
            _core.NeighborClustering(rows, *parts)
        )
        return handle

    @property
    def _n_features_out(self) -> int:
        return self.n_clusters_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        is_table = self.metric == "precomputed"
        tags.input_tags.pairwise = tags.input_tags.positive_only = is_table
        tags.input_tags.allow_nan = is_table
        tags.input_tags.sparse = not is_table
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags
