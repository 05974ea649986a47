"""Locality preserving projections."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from lowdim import _core
from lowdim._estimators.graph.base import GraphMethod
from lowdim._estimators.graph.options import bandwidth_options, metric_options, size_options
from lowdim._frames.rows import Checked, Data
from lowdim._io.fields import Array, Field, Value
from lowdim._runtime.context import running
from lowdim._validation.parameters import check_integer


class LocalityPreservingProjection(GraphMethod):
    """The linear map that keeps neighbours closest (He and Niyogi, 2003).

    It is Laplacian eigenmaps among linear maps, so each axis is a weighted sum of the columns.

    Parameters
    ----------
    n_components : int, default=2
    n_neighbors, bandwidth
        As in `LaplacianEigenmaps`.
    max_features : int, optional
        The most columns in one axis, so that each axis names a few. They are chosen one at a time,
        and the axes are then only nearly uncorrelated.
    metric : {"euclidean", "cosine"}, default="euclidean"
        "cosine" scales each row to length 1 first.
    random_state : int, RandomState or None
        Chooses the sample of a Dask array. Other fits always repeat.
    n_jobs : int, optional
        Threads; by default the cores that the process may use.
    verbose : "auto" or bool, default="auto"
        Whether to show a progress bar; "auto" does on a terminal, after two seconds.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The loadings: the map is ``(X - mean_) @ components_.T``. To compare columns in different
        units, multiply by their standard deviations.
    mean_ : ndarray of shape (n_features,)
        With rows weighted by their degrees.
    embedding_ : ndarray of shape (n_rows, n_components)
        Each axis has mean 0 and variance 1 under the same weights.
    eigenvalues_ : ndarray of shape (n_components,)
        Of XᵀL X a = λ XᵀD X a, rising.
    bandwidth_ : float
    n_neighbors_, neighbor_recall_, plan_
        As in `AffineLLE`.

    Examples
    --------
    >>> import lowdim
    >>> X, _ = lowdim.datasets.corner_planes(1000, random_state=0)
    >>> lowdim.LocalityPreservingProjection().fit(X).components_.shape
    (2, 3)
    """

    _method = _core.fit_projection
    _fields: ClassVar[dict[str, Field]] = {
        "embedding_": Array("float64", ("rows", "components")),
        "components_": Array("float64", ("components", "features")),
        "mean_": Array("float64", ("features",)),
        "eigenvalues_": Array("float64", ("components",)),
        "bandwidth_": Value(float),
        "n_neighbors_": Value(int),
        "neighbor_recall_": Value(float),
        "_is_cosine": Value(bool),
    }

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_neighbors: int | str = "auto",
        bandwidth: float | str = "auto",
        max_features: int | None = None,
        metric: str = "euclidean",
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool | str = "auto",
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.bandwidth = bandwidth
        self.max_features = max_features
        self.metric = metric
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _options(self) -> dict[str, Any]:
        check_integer("max_features", self.max_features, 1, also=[None])
        options = size_options(self) | bandwidth_options(self) | metric_options(self, True)
        return options | {"max_features": self.max_features}

    def _keep(self, result: dict[str, Any], rows: Checked) -> None:
        self.embedding_ = result["places"]
        self.components_ = np.ascontiguousarray(result["axes"].T)
        self.mean_ = result["centre"]
        self.eigenvalues_ = result["eigenvalues"]
        self.bandwidth_ = result["bandwidth"]
        self.n_neighbors_ = result["n_neighbors"]
        self.neighbor_recall_ = result["neighbor_recall"]

    def _check_fields(self) -> None:
        super()._check_fields()
        if self.components_.size == 0:
            raise ValueError("components_ is empty.")

    def _transform(self, X: Data) -> NDArray[np.float64]:
        rows = self._new_rows(X)
        with running(self.n_jobs, self.verbose) as context:
            return _core.project(rows, self.mean_, self.components_.T, context)
