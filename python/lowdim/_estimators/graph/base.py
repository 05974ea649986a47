"""What the estimators that embed a neighbour graph share."""

import warnings
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from lowdim import _core
from lowdim._estimators.base import Estimator
from lowdim._estimators.graph.given_neighbors import neighbor_lists
from lowdim._estimators.graph.state import atlas_attributes, open_atlas
from lowdim._runtime.context import running
from lowdim._validation.dask_arrays import is_dask_array
from lowdim._validation.rows import Checked, Data, as_rows, check_rows


class GraphEmbedding(Estimator):
    """A subclass names its `_method` in the core, its `_options`, and its own `_attributes`."""

    _method: ClassVar[Callable[[_core.Rows, dict[str, Any], _core.Context], dict[str, Any]]]
    #: Further options for rows that are a sample of many more.
    _sample_options: ClassVar[dict[str, Any]] = {}
    _is_cosine: bool

    def _options(self) -> dict[str, Any]:
        """The checked parameters."""
        raise NotImplementedError

    def _attributes(self, result: dict[str, Any]) -> dict[str, Any]:
        """The fitted attributes that are not in `ATLAS_FIELDS`, or that differ from the core's."""
        raise NotImplementedError

    def fit(self, X: Data, y: None = None, *, neighbors: Data | None = None) -> Self:
        """Compute the map of `X`.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_rows, n_features)
            The rows. Of a Dask array, a sample from all blocks is used.
        y : ignored
        neighbors : sparse matrix of shape (n_rows, n_rows), optional
            Distances to neighbours found elsewhere, as from scikit-learn's
            ``kneighbors_graph(mode="distance")``. The nearest `n_neighbors` stored in each row are
            used, apart from the diagonal. Automatic whitening and centroids are then off.

        Returns
        -------
        self
        """
        options = self._options()
        is_cosine = options.pop("is_cosine", False)
        with self._fitting(), running(self.n_jobs, self.verbose) as context:
            rows = self._check_rows(X, reset=True, min_rows=2)
            if is_dask_array(X) and rows.shape[0] != X.shape[0]:
                options |= self._sample_options
            if neighbors is not None:
                options["neighbors"] = neighbor_lists(
                    neighbors, rows.shape[0], options["n_neighbors"]
                )
            result = type(self)._method(as_rows(rows, unit_length=is_cosine), options, context)
            self.__dict__ |= atlas_attributes(result, rows, is_cosine) | self._attributes(result)
            self.plan_ = result["plan"]
        if not result["converged"]:
            warnings.warn(
                f"The eigensolver did not converge: its residual is {result['residual']:.2g}, "
                f"above tol={options['tol']:g}. Raise max_iter, or try eigen_solver='direct'.",
                ConvergenceWarning,
                stacklevel=2,
            )
        for doubt in result["warnings"]:
            warnings.warn(doubt, stacklevel=2)
        return self

    def inverse_transform(self, X: Data) -> NDArray[np.float64]:
        """Rebuild rows from their places, as affine combinations of the fitted rows nearby.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_components)

        Returns
        -------
        ndarray of shape (n_rows, n_features)
            With ``metric="cosine"``, rows as they are when scaled to length 1.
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
        rows = self._view(self._check_rows(X, reset=False))
        with running(self.n_jobs, self.verbose) as context:
            return np.asarray(self._handle.novelty(rows, context))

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
        rows = self._view(self._check_rows(X, reset=False, min_rows=2))
        with running(self.n_jobs, self.verbose) as context:
            return float(self._handle.score(rows, context))

    def _upgrade_fitted(self, fitted: dict[str, Any], version: int) -> None:
        super()._upgrade_fitted(fitted, version)
        if version < 2:
            fitted["plan_"] = {
                "space": "whitened" if fitted.get("whitened_") is True else "input",
                "neighbors": fitted.get("_n_neighbors"),
                "landmarks": fitted.get("n_landmarks_") or 0,
            }

    def _transform(self, X: Data) -> NDArray[np.float64]:
        rows = self._view(self._check_rows(X, reset=False))
        with running(self.n_jobs, self.verbose) as context:
            return np.asarray(self._handle.transform(rows, context))

    def _view(self, rows: Checked) -> _core.Rows:
        return as_rows(rows, unit_length=self._is_cosine)

    def _open(self) -> _core.Atlas:
        return open_atlas(self)
