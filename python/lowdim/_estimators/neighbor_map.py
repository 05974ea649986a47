"""A map that keeps both the neighbours and the layout."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import Tags, check_array
from sklearn.utils.metaestimators import available_if

from lowdim import _core
from lowdim._estimators.base import Estimator
from lowdim._estimators.kept_rows import KEPT_ROWS, kept_attributes, kept_rows
from lowdim._io.fields import Array, Value
from lowdim._runtime.context import running
from lowdim._validation.dask_arrays import is_dask_array
from lowdim._validation.labels import label_codes
from lowdim._validation.metric import METRICS, warn_of_blank_rows
from lowdim._validation.parameters import (
    LARGEST_INTEGER,
    check_choice,
    check_integer,
    check_real,
    draw_seed,
)
from lowdim._validation.rows import Data, as_rows, check_rows
from lowdim._validation.search import MAX_NEIGHBORS

#: Maps of real data keep about 0.25 to 0.6 of the neighbours, and those of noise less than this.
POOR_RECALL = 0.1


class NeighborMap(Estimator):
    """A map of clustered or high-dimensional data that keeps neighbours and the overall layout.

    It joins the forces of t-SNE (van der Maaten and Hinton 2008) to a pull towards the map of
    `NNDP`. Nearness on the map is meaningful, and so is the arrangement of clusters, roughly. Their
    sizes and the widths of the gaps are not. Copies of a row count once, and share its place.

    Parameters
    ----------
    n_components : int, default=2
        From 1 to 3.
    n_neighbors : int or "auto", default="auto"
        Those that attract a row; the perplexity is 0.7 of it. "auto" is 30, or less for few rows.
    metric : str, default="euclidean"
        "euclidean", "manhattan" (or "cityblock"), "cosine", "correlation", "hamming", "jaccard",
        "braycurtis" or "precomputed".
    separation : float, default=1.3
        Raising it widens the gaps between clusters, and loses the order within them. 1 is t-SNE,
        and 4 looks like UMAP (Böhm, Berens and Kobak 2022).
    distance_weight : float, default=0.25
        How much the layout counts. At 0 it is only the start; from about 3 up, clusters break.
    label_weight : float, default=0
        From 0 to 1: how much a labelled row is drawn to its own class. From about 0.5 up, classes
        part whether or not the data parts them, so judge such a map by held-out rows.
    init : "auto" or array-like of shape (n_placed, n_components), default="auto"
        An earlier map to start from and to stay like, in place of NNDP's. It holds the first rows
        of `X`; further rows, and those with NaN, start among their neighbours.
    max_iter : int or "auto", default="auto"
        The steps of the descent, all of which are taken.
    random_state : int, RandomState or None, default=None
    n_jobs : int, optional
        Threads; by default the cores that the process may use. The map does not depend on it.
    verbose : bool or "auto", default="auto"
        Whether to show progress; "auto" does in a terminal or a notebook, after two seconds.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_rows, n_components)
    neighbor_recall_ : float
        The share of each row's 15 nearest that are among its 15 nearest on the map, for a sample.
    kl_divergence_ : float
        The loss of t-SNE.
    n_neighbors_ : int
    n_iter_ : int
    plan_ : dict
        What ran, and whether the neighbours were exact.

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
        "embedding_": Array("float64", ("rows", "components")),
        "neighbor_recall_": Value(float),
        "kl_divergence_": Value(float),
        "n_neighbors_": Value(int),
        "n_iter_": Value(int),
        "_metric": Value(str),
        "_seed": Value(int),
        "_distinct": Array("int32", ("distinct",), below="rows"),
        "_spacings": Array("float64", ("distinct",)),
    }

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_neighbors: int | str = "auto",
        metric: str = "euclidean",
        separation: float = 1.3,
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
        y : array-like of shape (n_rows,), optional
            The classes, for `label_weight`. None, NaN, "" and -1 are unknown.
        neighbors : sparse matrix of shape (n_rows, n_rows), optional
            A graph found elsewhere, such as scanpy's. Its edges are used, and their lengths are
            measured from `X`.

        Returns
        -------
        self
        """
        options = self._options()
        with self._fitting(), running(self.n_jobs, self.verbose) as context:
            if self.metric == "precomputed":
                table = self._read_table(X)
                table.require_connected()
                self.__dict__.update(kept_attributes(None))
                rows = table.values
            else:
                self.__dict__.update(kept_attributes(self._check_rows(X, reset=True, min_rows=2)))
                rows = kept_rows(self)
                warn_of_blank_rows(rows, self.metric)
            by_row = self._options_by_row(y, neighbors, rows.shape[0], X)
            fit = _core.NeighborMapFit(as_rows(rows), options | by_row, context)
            result = fit.results()
            self.embedding_ = result["places"]
            self.neighbor_recall_ = result["neighbor_recall"]
            self.kl_divergence_ = result["divergence"]
            self.n_neighbors_ = result["n_neighbors"]
            self.n_iter_ = result["n_iter"]
            self.plan_ = result["plan"]
            self._metric, self._seed = self.metric, options["seed"]
            self._distinct, self._spacings = result["distinct"], result["spacings"]
        if self.metric != "precomputed":
            self._handle = fit.map  # The same map, with the index that the fit has built.
        if self.neighbor_recall_ < POOR_RECALL:
            warnings.warn(
                f"The map keeps only {self.neighbor_recall_:.0%} of each row's nearest neighbours, "
                "so nearness on it says little. The rows may be mostly noise: scale or drop "
                "columns, or keep their leading principal components.",
                stacklevel=2,
            )
        return self

    def novelty(self, X: Data) -> NDArray[np.float64]:
        """How far each row lies from the fitted ones, which its place does not show.

        This is its distance to the nearest fitted row, over the mean distance of the rows around
        it to their own neighbours. Rows like the fitted ones score below about 1.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        return np.asarray(self._ask("novelty", X))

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
        self._require_fitted()
        with running(self.n_jobs, self.verbose) as context:
            return np.asarray(self._handle.inverse_transform(as_rows(check_rows(X)), context))

    def _transform(self, X: Data) -> NDArray[np.float64]:
        return np.asarray(self._ask("transform", X))

    def _ask(self, method: str, X: Data) -> Any:
        self._require_fitted()
        is_table = self._metric == "precomputed"
        rows = self._check_distances(X) if is_table else self._check_rows(X, reset=False)
        with running(self.n_jobs, self.verbose) as context:
            return getattr(self._handle, method)(as_rows(rows), context)

    def _options(self) -> dict[str, Any]:
        check_integer("n_components", self.n_components, 1)
        check_integer("n_neighbors", self.n_neighbors, 2, MAX_NEIGHBORS, also=["auto"])
        check_choice("metric", self.metric, METRICS)
        check_real("separation", self.separation, 0.5, 100)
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
            options["labels"] = label_codes(y, n_rows)
        if graph is not None:
            if not sparse.issparse(graph):
                raise TypeError(
                    "neighbors must be a sparse matrix, such as kneighbors_graph gives, got "
                    f"{type(graph).__name__}."
                )
            options["neighbors"] = as_rows(check_rows(graph, name="neighbors"))
        return options

    def _check_fields(self) -> None:
        if not (0 <= self._seed <= LARGEST_INTEGER and 0 < self.n_neighbors_ <= MAX_NEIGHBORS):
            raise ValueError("its settings for placing rows are out of range.")
        if self._metric == "precomputed" and len(self.embedding_) != self.n_features_in_:
            raise ValueError("its places are not as many as its items.")

    def _open(self) -> _core.NeighborMap:
        return _core.NeighborMap(
            None if self._metric == "precomputed" else as_rows(kept_rows(self)),
            self._metric,
            self.n_neighbors_,
            self._seed,
            self.embedding_,
            self._distinct,
            self._spacings,
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.allow_nan = self.metric == "precomputed"
        tags.input_tags.sparse = self.metric != "precomputed"
        tags.target_tags.required = bool(self.label_weight)
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags
