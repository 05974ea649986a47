"""A map that keeps both the neighbours and the layout."""

import warnings
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import Tags, check_array
from sklearn.utils.metaestimators import available_if

from lowdim import _core
from lowdim._estimators.added_rows import ADDED_ROWS, added_attributes, added_rows, stacked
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
from lowdim._frames.dask_arrays import is_dask_array
from lowdim._frames.labels import label_codes
from lowdim._frames.rows import Checked, Data, as_rows, check_rows
from lowdim._io.fields import Array, Value
from lowdim._runtime.context import running
from lowdim._validation.metric import METRICS, warn_of_blank_rows
from lowdim._validation.parameters import (
    LARGEST_INTEGER,
    check_choice,
    check_integer,
    check_real,
    draw_seed,
)
from lowdim._validation.search import MAX_NEIGHBORS

#: Stands for the metric of a map that was made from a graph alone, and so holds no rows.
_NO_ROWS = "graph"
#: So few rows seldom show a gap, so its absence says nothing.
_LEAST_JUDGED = 40


class NeighborMap(StoresIndex, Estimator):
    """A map of clustered or high-dimensional data that keeps neighbours and the overall layout.

    It joins the forces of t-SNE (van der Maaten and Hinton 2008) to a pull towards the map of
    `NNDP`. Nearness on the map is meaningful, and so is the arrangement of clusters, roughly. Their
    sizes and the widths of the gaps are not. Copies of a row count once, and share its place.

    Parameters
    ----------
    n_components : int, default=2
        From 1 to 64. Above 3 the map is made for clustering, as in topic modelling.
    n_neighbors : int or "auto", default="auto"
        Those that attract a row; the perplexity is 0.7 of it. "auto" is 30, or less for few rows.
        From 100,000 rows to a million it falls to 15.
    metric : str, default="euclidean"
        "euclidean", "manhattan" (or "cityblock"), "cosine", "correlation", "hamming", "jaccard",
        "braycurtis" or "precomputed".
    separation : float or "auto", default="auto"
        Raising it widens the gaps between clusters, and loses the order within them. 1 is t-SNE,
        and 4 looks like UMAP (Böhm, Berens and Kobak 2022). "auto" is 1.04, or 4 above three
        components.
    distance_weight : float, default=0.25
        How much the layout counts. At 0 it is only the start; from about 3 up, clusters break.
    label_weight : float, default=0
        From 0 to 1: how much a labelled row is drawn to its own class. From about 0.5 up, classes
        part whether or not the data parts them, so judge such a map by held-out rows.
    init : "auto" or array-like of shape (n_placed, n_components), default="auto"
        An earlier map to start from and to stay like, in place of NNDP's. It holds the first rows
        of `X`; further rows, and those with NaN, start among their neighbours.
    max_iter : int or "auto", default="auto"
        The steps on all rows, all of which are taken. "auto" is 200, or 100 above three
        components.
    random_state : int, RandomState or None, default=None
    n_jobs : int, optional
        Threads; by default the cores that the process may use. The map does not depend on it.
    verbose : bool or "auto", default="auto"
        Whether to show progress; "auto" does in a terminal or a notebook, after two seconds.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_rows, n_components)
    neighbor_recall_ : float
        The share of each row's 15 nearest that are among its 15 nearest on the map.
        ``plan_["recall_against"]`` tells whether they are nearest in the "rows" or in the "graph".
    row_recall_ : ndarray of shape (n_rows,)
        The same share for each row, of its first neighbours in the graph. Where it is low, the
        row's surroundings on the map are not its own. It is None in a model of format 2.
    kl_divergence_ : float
        The loss of t-SNE.
    n_neighbors_ : int
    n_iter_ : int
    plan_ : dict
        What ran, and whether the neighbours were exact. ``outliers`` and ``unrelated`` count the
        rows that were set apart, and ``structure`` is False if `NeighborClustering` finds one
        cluster.

    Examples
    --------
    >>> import lowdim
    >>> from sklearn.datasets import load_digits
    >>> X = load_digits().data
    >>> model = lowdim.NeighborMap(random_state=0).fit(X[:1500])
    >>> model.transform(X[1500:]).shape
    (297, 2)
    """

    _fields = KEPT_ROWS | {
        **ADDED_ROWS,
        **STORED_INDEX,
        "embedding_": Array("float64", ("rows", "components")),
        "neighbor_recall_": Value(float),
        "row_recall_": Array("float64", ("rows",), optional=True),
        "kl_divergence_": Value(float),
        "n_neighbors_": Value(int),
        "n_iter_": Value(int),
        "_metric": Value(str),
        "_seed": Value(int),
        "_distinct": Array("int32", ("distinct",), below="rows"),
        "_spacings": Array("float64", ("distinct",)),
        "_novelty_unit": Value(float),
    }
    _reads_narrow = True
    _cosine = "cosine"
    embedding_: NDArray[np.float64]
    row_recall_: NDArray[np.float64] | None
    n_neighbors_: int
    _seed: int
    _distinct: NDArray[np.int32]
    _spacings: NDArray[np.float64]
    _novelty_unit: float

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_neighbors: int | str = "auto",
        metric: str = "euclidean",
        separation: float | str = "auto",
        distance_weight: float = 0.25,
        label_weight: float = 0,
        init: Any = "auto",
        max_iter: int | str = "auto",
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool | str = "auto",
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.separation = separation
        self.distance_weight = distance_weight
        self.label_weight = label_weight
        self.init = init
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Data, y: Any = None, neighbors: Data | None = None) -> Self:
        """Compute the map of `X`.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_rows, n_features)
            The rows, or a table of distances. Of a Dask array, a sample from all blocks is used.
            With `neighbors` it may be None, and the map then places no further rows.
        y : array-like of shape (n_rows,), optional
            The classes, for `label_weight`. None, NaN, "" and -1 are unknown.
        neighbors : NeighborGraph or sparse matrix of shape (n_rows, n_rows), optional
            Takes the place of the search. A graph found elsewhere, such as scanpy's, is believed:
            all its edges count, with its own distances or similarities.

        Returns
        -------
        self
        """
        self._fit(X, y, neighbors)._warn_of_doubts()
        return self

    def _fit(self, X: Data, y: Any = None, neighbors: Data | None = None) -> Self:
        options = self._options()
        X, neighbors = split_input(X, neighbors)
        with self._fitting(), running(self.n_jobs, self.verbose) as context:
            if neighbors is not None:
                options["neighbors"] = core_graph(neighbors, context)
            rows = self._keep_input(X, neighbors)
            n_rows = self.n_features_in_ if rows is None else rows.shape[0]
            options |= self._options_by_row(y, neighbors, n_rows, X)
            if rows is not None:
                options["metric"] = self._metric
            viewed = None if rows is None else as_rows(rows)
            fit = _core.NeighborMapFit(viewed, options, context)
            result = fit.results()
            self.__dict__.update(_attributes_of(fit.map), _seed=options["seed"])
            self.neighbor_recall_ = result["neighbor_recall"]
            self.row_recall_ = result["row_recall"]
            self.kl_divergence_ = result["divergence"]
            self.n_iter_ = result["n_iter"]
            self.plan_ = result["plan"]
        if self._metric not in ("precomputed", _NO_ROWS):
            # The same map, with the index that the fit has built.
            self._handle = _viewing(fit.map, (viewed, neighbors), None)
        return self

    @available_if(lambda self: self.metric != "precomputed")
    def partial_fit(self, X: Data, y: Any = None) -> Self:
        """Add rows to the map, and move none that is on it. The first call is a `fit`.

        Rows of a known kind go where `transform` puts them. A group that is unlike the earlier
        rows gets a place of its own beside them. `embedding_` and `row_recall_` grow by the rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
        y : array-like of shape (n_rows,), optional
            Read by the first call only.

        Returns
        -------
        self
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y)
        self.__dict__ = self._grown(X).__dict__
        return self

    def _grown(self, X: Data, groups: NDArray[np.integer] | None = None) -> Self:
        """Another map, with the rows `X` too. `groups` may number their islands; -1 is none."""
        self._require_rows()
        new = self._check_rows(X, reset=False)
        warn_of_blank_rows(new, self._metric, stacklevel=4)
        added = stacked(added_rows(vars(self), self.n_features_in_), new)
        viewed = as_rows(added)
        with running(self.n_jobs, self.verbose) as context:
            given = None if groups is None else groups.tolist()
            grown, recall = self._handle.grown(viewed, given, context)
        model = object.__new__(type(self))
        model.__dict__ = vars(self) | _attributes_of(grown) | {"_index": None}
        if self.row_recall_ is not None:
            model.row_recall_ = np.concatenate([self.row_recall_, recall])
        # Each call indexes all the added rows again. Once calls of this size have spent as much on
        # that as one index of all rows costs, that index is made.
        n_rows = len(model.embedding_)
        if added.shape[0] < max(4000, min(n_rows / 4, (6 * n_rows * new.shape[0]) ** 0.5)):
            handle = _viewing(grown, vars(self._handle)["viewed"][0], viewed)
            model.__dict__.update(added_attributes(added), _handle=handle)
            return model
        with model._fitting():
            model.__dict__ |= kept_attributes(stacked(kept_rows(self), added))
            model.__dict__ |= added_attributes(None)
        return model

    def novelty(self, X: Data) -> NDArray[np.float64]:
        """How far each row lies from the fitted ones, which its place does not show.

        This is its distance to the nearest fitted row, over the spacing of the rows around it. It
        is scaled so that about 1% of rows like the fitted ones score above 1.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        return self._novelty(self._nearest(X))

    def score(self, X: Data, y: Any = None) -> float:
        """The share of each row's 15 nearest fitted rows that are nearest to its place as well.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
        y : ignored

        Returns
        -------
        float
        """
        return float(self._ask("score", X))

    @available_if(lambda self: self.metric != "precomputed")
    def inverse_transform(self, X: Data) -> NDArray[np.float64]:
        """Rebuild rows from places, as weighted means of the fitted rows that lie around them.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_components)

        Returns
        -------
        ndarray of shape (n_rows, n_features)
        """
        self._require_rows()
        with running(self.n_jobs, self.verbose) as context:
            return np.asarray(self._handle.inverse_transform(as_rows(check_rows(X)), context))

    def _transform(self, X: Data) -> NDArray[np.float64]:
        return self._places(self._nearest(X))

    def _nearest(self, X: Data) -> Lists:
        """The distances to each row's nearest rows of the map, and their numbers."""
        return cast(Lists, self._ask("nearest", X))

    def _places(self, near: Lists) -> NDArray[np.float64]:
        with running(self.n_jobs, self.verbose) as context:
            return np.asarray(self._handle.places(near, context))

    def _novelty(self, near: Lists) -> NDArray[np.float64]:
        with running(self.n_jobs, self.verbose) as context:
            return np.asarray(self._handle.novelty(near, context))

    def _ask(self, method: str, X: Data) -> Any:
        self._require_rows()
        is_table = self._metric == "precomputed"
        rows = self._check_distances(X) if is_table else self._check_rows(X, reset=False)
        with running(self.n_jobs, self.verbose) as context:
            return getattr(self._handle, method)(as_rows(rows), context)

    def _require_rows(self) -> None:
        self._require_fitted()
        if self._metric == _NO_ROWS:
            raise ValueError(
                "This map was made from a graph alone, so it holds no rows to compare with; fit it "
                "on X as well."
            )

    def _keep_input(self, X: Data, neighbors: Data) -> Checked | None:
        """Record the rows or the table of a fit and their metric, and return them for the core."""
        self.__dict__.update(kept_attributes(None) | added_attributes(None))
        is_own_table = X is None and isinstance(neighbors, NeighborGraph)
        if X is None and sparse.issparse(neighbors):
            self._metric, self.n_features_in_, self._index = _NO_ROWS, neighbors.shape[0], None
            self.__dict__.pop("feature_names_in_", None)
            return None
        if self.metric == "precomputed" or is_own_table:
            table = self._read_table(neighbors._rows if is_own_table else X)
            table.require_connected()
            self._metric = "precomputed"
            return table.values
        checked = self._check_rows(X, reset=True, min_rows=2)
        rows, self._metric = shared_rows(neighbors, checked, self.metric)
        self.__dict__.update(kept_attributes(rows))
        warn_of_blank_rows(rows, self._metric, stacklevel=4)
        return kept_rows(self)

    def _warn_of_doubts(self) -> None:
        if unrelated := self.plan_["unrelated"]:
            warnings.warn(
                f"{unrelated:,} of the {len(self.embedding_):,} rows share no column with any "
                "other row, so their places mean nothing. They lie around the outside of the map.",
                stacklevel=3,
            )
        if self.plan_["structure"] or len(self.embedding_) < _LEAST_JUDGED:
            return
        lost = f"The map keeps only {self.neighbor_recall_:.0%} of each row's nearest neighbours. "
        warnings.warn(
            f"{lost if self.neighbor_recall_ < 0.6 else ''}No gap was found that parts the rows, "
            "so they look like one cloud, and islands on the map need not be groups. For groups "
            "that overlap, see the levels_ of NeighborClustering, or give it n_clusters.",
            stacklevel=3,
        )

    def _options(self) -> dict[str, Any]:
        check_integer("n_components", self.n_components, 1)
        check_integer("n_neighbors", self.n_neighbors, 2, MAX_NEIGHBORS, also=["auto"])
        check_choice("metric", self.metric, METRICS)
        check_real("separation", self.separation, 0.5, 100, also=["auto"])
        check_real("distance_weight", self.distance_weight, 0, 100)
        check_real("label_weight", self.label_weight, 0, 1)
        check_integer("max_iter", self.max_iter, 1, also=["auto"])
        names = ("n_components", "n_neighbors", "separation", "distance_weight", "label_weight")
        options = {name: getattr(self, name) for name in (*names, "max_iter", "metric")}
        chosen = {name: value for name, value in options.items() if value != "auto"}
        return chosen | {"seed": draw_seed(self.random_state)}

    def _options_by_row(self, y: Any, graph: Data | None, n_rows: int, X: Data) -> dict[str, Any]:
        has_init = not (isinstance(self.init, str) and self.init == "auto")
        is_sample = is_dask_array(X) and n_rows != X.shape[0]
        if is_sample and (has_init or self.label_weight or graph is not None):
            raise ValueError(
                "A large Dask array is fitted on a sample, which init, label_weight and neighbors "
                "cannot follow; fit on rows in memory, and transform the Dask array."
            )
        options: dict[str, Any] = {}
        if has_init:
            if np.ndim(self.init) != 2:
                raise ValueError(
                    "init must be 'auto' or an earlier map, such as a model's embedding_, got "
                    f"{self.init!r}."
                )
            options["init"] = check_array(self.init, dtype=float, ensure_all_finite="allow-nan")
        if self.label_weight:
            options["labels"] = label_codes(y, n_rows, self._index)
        return options

    def _upgrade_fitted(self, fitted: dict[str, Any], version: int) -> None:
        super()._upgrade_fitted(fitted, version)
        if version < 3:
            fitted |= added_attributes(None) | {"row_recall_": None, "_novelty_unit": 1.0}

    def _check_fields(self) -> None:
        if not (0 <= self._seed <= LARGEST_INTEGER and 0 < self.n_neighbors_ <= MAX_NEIGHBORS):
            raise ValueError("its settings for placing rows are out of range.")
        has_rows = self._metric not in ("precomputed", _NO_ROWS)
        if not has_rows and len(self.embedding_) != self.n_features_in_:
            raise ValueError("its places are not as many as its items.")

    def _open(self) -> _core.NeighborMap:
        has_rows = self._metric not in ("precomputed", _NO_ROWS)
        added = added_rows(vars(self), self.n_features_in_)
        viewed = (
            as_rows(kept_rows(self)) if has_rows else None,
            None if added is None else as_rows(added),
        )
        handle = _core.NeighborMap(
            *viewed,
            "euclidean" if self._metric == _NO_ROWS else self._metric,
            self.n_neighbors_,
            self._seed,
            self.embedding_,
            self._distinct,
            self._spacings,
            self._novelty_unit,
        )
        return _viewing(self._with_stored_index(handle), *viewed)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.allow_nan = self.metric == "precomputed"
        tags.input_tags.sparse = self.metric != "precomputed"
        tags.target_tags.required = bool(self.label_weight)
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags


def _attributes_of(handle: _core.NeighborMap) -> dict[str, Any]:
    parts = handle.parts()
    return {
        "embedding_": parts["places"],
        "n_neighbors_": parts["n_neighbors"],
        **{f"_{name}": parts[name] for name in ("distinct", "spacings", "novelty_unit")},
    }


def _viewing(handle: _core.NeighborMap, fitted: object, added: object) -> _core.NeighborMap:
    """`handle`, which from now on keeps alive the rows that it reads."""
    vars(handle)["viewed"] = fitted, added
    return handle
