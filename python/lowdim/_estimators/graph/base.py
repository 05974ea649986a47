"""What the estimators that embed a neighbour graph share."""

import warnings
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from lowdim import _core
from lowdim._estimators.base import Estimator
from lowdim._estimators.graph.state import atlas_attributes, open_atlas
from lowdim._estimators.neighbor_graph import core_graph, split_input
from lowdim._frames.dask_arrays import is_dask_array
from lowdim._frames.labels import label_codes
from lowdim._frames.rows import Checked, Data, as_rows, check_rows
from lowdim._runtime.context import running
from lowdim._validation.metric import warn_of_blank_rows


def _has_rows(model: Any) -> bool:
    if getattr(model, "metric", None) == "precomputed":
        raise AttributeError("A map of precomputed distances has no rows to go back to.")
    return True


class GraphMethod(Estimator):
    """A subclass names its `_method` in the core and its `_options`, and keeps the result."""

    _method: ClassVar[Callable[[_core.Rows, dict[str, Any], _core.Context], dict[str, Any]]]
    #: Further options for rows that are a sample of many more.
    _sample_options: ClassVar[dict[str, Any]] = {}
    _is_cosine: bool

    def _options(self) -> dict[str, Any]:
        """The checked parameters."""
        raise NotImplementedError

    def _keep(self, result: dict[str, Any], rows: Checked) -> None:
        """Set the fitted attributes from the core's `result` on `rows`."""
        raise NotImplementedError

    def fit(self, X: Data, y: Any = None, *, neighbors: Data | None = None) -> Self:
        """Compute the map of `X`.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_rows, n_features)
            The rows. Of a Dask array, a sample from all blocks is used. With
            ``metric="precomputed"``, a square or condensed table of distances.
        y : array-like of shape (n_rows,), optional
            Each row's class, for a `label_weight` above 0; None, NaN or -1 where it is unknown.
        neighbors : NeighborGraph or sparse matrix of shape (n_rows, n_rows), optional
            Neighbours that are known already, as from scikit-learn's ``kneighbors_graph`` or
            scanpy. Each row keeps the `n_neighbors` that the graph holds nearest, and their lengths
            are measured in `X`; "auto" keeps 12, or as many as there are. Automatic whitening and
            centroids are off.

        Returns
        -------
        self
        """
        options = self._options()
        X, neighbors = split_input(X, neighbors)
        if X is None and neighbors is not None:
            raise ValueError(
                f"{type(self).__name__} needs X beside neighbors, to measure the edges. "
                "NeighborMap and NeighborClustering work from a graph alone."
            )
        is_cosine = options.pop("is_cosine", False)
        with self._fitting(), running(self.n_jobs, self.verbose) as context:
            rows = self._read_rows(X)
            if is_dask_array(X) and rows.shape[0] != X.shape[0]:
                options |= self._sample_options
            if options.get("label_weight"):
                options["labels"] = label_codes(y, rows.shape[0], self._index)
            if neighbors is not None:
                options["neighbors"] = core_graph(neighbors, context)
            result = type(self)._method(as_rows(rows, unit_length=is_cosine), options, context)
            self._is_cosine, self.plan_ = is_cosine, result["plan"]
            self._keep(result, rows)
        if not result.get("converged", True):
            detail = ". Change n_components or n_landmarks."
            if "tol" in options:
                detail = (
                    f": its residual is {result['residual']:.2g}, above tol={options['tol']:g}. "
                    "Raise max_iter or n_neighbors."
                )
            warnings.warn(
                f"The eigensolver did not converge{detail}", ConvergenceWarning, stacklevel=2
            )
        for doubt in result["warnings"]:
            warnings.warn(doubt, stacklevel=2)
        return self

    def _read_rows(self, X: Data) -> Checked:
        metric = getattr(self, "metric", "euclidean")
        if metric == "precomputed":
            table = self._read_table(X)
            table.require_complete(type(self).__name__, "NNDP takes unknown pairs")
            return table.values
        rows = self._check_rows(X, reset=True, min_rows=2)
        warn_of_blank_rows(rows, metric)
        return rows

    def _new_rows(self, X: Data, min_rows: int = 1) -> _core.Rows:
        return as_rows(
            self._check_rows(X, reset=False, min_rows=min_rows), unit_length=self._is_cosine
        )


class GraphEmbedding(GraphMethod):
    """A graph method that places new rows among the fitted ones."""

    _metric: str

    def _attributes(self, result: dict[str, Any]) -> dict[str, Any]:
        """The fitted attributes that are not in `ATLAS_FIELDS`, or that differ from the core's."""
        raise NotImplementedError

    def _keep(self, result: dict[str, Any], rows: Checked) -> None:
        self.__dict__ |= atlas_attributes(result, rows) | self._attributes(result)

    @available_if(_has_rows)
    def inverse_transform(self, X: Data) -> NDArray[np.float64]:
        """Rebuild rows from their places, as affine combinations of the fitted rows nearby.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_components)

        Returns
        -------
        ndarray of shape (n_rows, n_features)
            With ``metric="cosine"``, rows as they are when scaled to length 1. A map of
            precomputed distances has none.
        """
        self._require_fitted()
        with running(self.n_jobs, self.verbose) as context:
            return np.asarray(self._handle.inverse_transform(as_rows(check_rows(X)), context))

    def novelty(self, X: Data) -> NDArray[np.float64]:
        """How far each row lies off the fitted manifold.

        This is its distance to the nearest fitted row or centroid, over that one's mean distance
        to its own neighbours. Rows like the fitted ones score below about 1. The place of a row
        that scores above 2 is an extrapolation.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        self._require_fitted()
        rows = self._new_rows(X)
        with running(self.n_jobs, self.verbose) as context:
            return np.asarray(self._handle.novelty(rows, context))

    @available_if(_has_rows)
    def score(self, X: Data, y: None = None) -> float:
        """Minus the error of taking rows to the map and back, over their spread about their mean.

        The best is 0, and -1 is no better than the mean. Fitted rows come back exactly, so score
        held-out ones, as cross-validation does.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            Of more than 8 million values, evenly spaced rows are judged.
        y : ignored

        Returns
        -------
        float
        """
        self._require_fitted()
        rows = self._new_rows(X, min_rows=2)
        with running(self.n_jobs, self.verbose) as context:
            return float(self._handle.score(rows, context))

    def _upgrade_fitted(self, fitted: dict[str, Any], version: int) -> None:
        super()._upgrade_fitted(fitted, version)
        if version < 2:
            fitted |= {
                "n_neighbors_": fitted.get("_n_neighbors"),
                "neighbor_recall_": None,
                "_metric": "euclidean",
                "_spacings": np.empty(0),
            }
            fitted["plan_"] = {
                "space": "whitened" if fitted.get("whitened_") is True else "input",
                "neighbors": fitted.get("_n_neighbors"),
                "landmarks": fitted.get("n_landmarks_") or 0,
            }

    def _transform(self, X: Data) -> NDArray[np.float64]:
        rows = self._new_rows(X)
        with running(self.n_jobs, self.verbose) as context:
            return np.asarray(self._handle.transform(rows, context))

    def _new_rows(self, X: Data, min_rows: int = 1) -> _core.Rows:
        if self._metric == "precomputed":
            return as_rows(check_rows(self._check_distances(X)))
        return super()._new_rows(X, min_rows)

    def _open(self) -> _core.Atlas:
        return open_atlas(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if getattr(self, "metric", None) == "precomputed":
            tags.input_tags.pairwise = tags.input_tags.positive_only = True
            tags.input_tags.sparse = False
        return tags
