"""The PCoA estimator."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning

from lowdim import _core
from lowdim._estimators.kept_rows import KEPT_ROWS, kept_attributes
from lowdim._estimators.ordination.base import Ordination
from lowdim._frames.distances import DistanceTable
from lowdim._frames.rows import Data, as_rows
from lowdim._io.fields import Array, Field, Value
from lowdim._runtime.context import running
from lowdim._runtime.quality import measure
from lowdim._validation.parameters import check_choice, check_integer, draw_seed

_SCORED_ROWS = 5000
#: `PcoaModel` of lowdim/ordination.hpp, in its order.
_MODEL: dict[str, Field] = {
    "_metric": Value(str),
    "_unit": Value(float),
    "_shift": Value(float),
    "_square_shift": Value(float),
    "_mean": Array("float64", ("landmarks",)),
    "_axes": Array("float64", ("landmarks", "components")),
}


class PCoA(Ordination):
    """Principal coordinates analysis, or classical scaling (Gower 1966).

    Only the axes asked for are computed, and distances among rows are never held whole. The map is
    in the units of the distances, and each axis points towards its farthest item.

    Parameters
    ----------
    n_components : int, default=2
        Coordinates of the map, at most 1,000.
    metric : str, default="euclidean"
        "euclidean", "manhattan", "cosine", "correlation", "hamming", "jaccard" or "braycurtis",
        with SciPy's values. "precomputed" takes a table of distances in any usual form.
    correction : {None, "lingoes", "cailliez"}, default=None
        Add the least constant that leaves no negative eigenvalue: to the squared distances
        (Lingoes 1971), or to the distances (Cailliez 1983).
    n_landmarks : "auto", int or None, default="auto"
        Find the axes from this many random rows, and place the others by them. None is exact.
        "auto" is exact up to 20,000 rows, and always for a table or with a correction.
    max_iter : int, default=300
        The most passes over the distances for one set of eigenvalues. Running out warns.
    random_state : int, RandomState or None, default=None
        Draws the landmarks. None is a fixed seed, so fits repeat.
    n_jobs : int or None, default=None
        Threads. None is all that the process may use.
    verbose : "auto" or bool, default="auto"
        A progress bar. "auto" shows it on a terminal or in a notebook once a fit has run a while.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_rows, n_components)
    eigenvalues_ : ndarray of shape (n_components,)
        The sum of squares along each axis.
    explained_variance_ratio_ : ndarray of shape (n_components,)
        Each over the sum of all eigenvalues, negative ones included.
    negative_eigenvalue_ : float
        The most negative eigenvalue before any correction, or 0 if the distances are Euclidean.
        Without a correction it is found to 0.1% of the first eigenvalue.
    additive_constant_ : float
        The correction's c: Cailliez gives d + c, and Lingoes sqrt(d² + 2c).
    n_iter_ : int
    plan_ : dict
        What ran: whether it was ``exact``, the ``landmarks`` if not, and the ``solver``.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns, or the items of a table, have names.

    Examples
    --------
    >>> import lowdim
    >>> counts = [[9, 1, 0], [7, 3, 0], [1, 8, 2], [0, 6, 5], [0, 1, 9]]
    >>> model = lowdim.PCoA(metric="braycurtis").fit(counts)
    >>> model.explained_variance_ratio_.round(2).tolist()
    [0.74, 0.28]
    """

    _fields = {  # noqa: RUF012
        "embedding_": Array("float64", ("rows", "components")),
        "eigenvalues_": Array("float64", ("components",)),
        "explained_variance_ratio_": Array("float64", ("components",)),
        "negative_eigenvalue_": Value(float),
        "additive_constant_": Value(float),
        "n_iter_": Value(int),
        **_MODEL,
        **KEPT_ROWS,
    }

    def __init__(
        self,
        n_components: int = 2,
        *,
        metric: str = "euclidean",
        correction: str | None = None,
        n_landmarks: str | int | None = "auto",
        max_iter: int = 300,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool | str = "auto",
    ) -> None:
        self.n_components = n_components
        self.metric = metric
        self.correction = correction
        self.n_landmarks = n_landmarks
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Data, y: None = None) -> Self:
        """Find the axes.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_rows, n_features)
            The rows, or with ``metric="precomputed"`` their distances.
        y : ignored

        Returns
        -------
        self
        """
        check_choice("correction", self.correction, [None, "lingoes", "cailliez"])
        check_integer("n_landmarks", self.n_landmarks, 2, also=["auto", None])
        options = self._shared_options() | {
            "correction": self.correction,
            "n_landmarks": None if self.n_landmarks == "auto" else self.n_landmarks or 0,
            "seed": draw_seed(0 if self.random_state is None else self.random_state),
        }
        with self._fitting(), running(self.n_jobs, self.verbose) as context:
            rows = self._read_items(X)
            parts = _core.fit_pcoa(as_rows(rows), options, context)
            is_table = self.metric == "precomputed"
            self.__dict__.update(kept_attributes(None if is_table else rows[parts["landmarks"]]))
            self.__dict__.update({name: parts[name[1:]] for name in _MODEL if name != "_metric"})
            self.embedding_, self.plan_ = parts["embedding"], parts["plan"]
            self.eigenvalues_: NDArray[np.float64] = parts["eigenvalues"]
            self.explained_variance_ratio_ = self.eigenvalues_ / parts["trace"]
            self.negative_eigenvalue_: float = parts["negative_eigenvalue"]
            self.additive_constant_: float = parts["constant"]
            self.n_iter_: int = parts["n_iter"]
        self._warn(parts["converged"])
        return self

    def score(self, X: Data, y: None = None) -> float:
        """Minus the distance error of the map of `X`, so that higher is better.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            Of more than 5,000 rows, a fixed sample is judged. With ``metric="precomputed"``, the
            distances from new items to the fitted ones, which are the distances judged.
        y : ignored

        Returns
        -------
        float
        """
        self._require_fitted()
        places = self._transform(X)
        if self._metric != "precomputed":
            rows = self._check_rows(X, reset=False)
            options: Any = {
                "metric": self._metric,
                "n_jobs": self.n_jobs,
                "sample_size": _SCORED_ROWS,
            }
            return -float(measure(_core.distance_error, rows, places, **options))
        unit = vars(self)["_unit"]
        given = self._check_distances(X).astype(np.float64) / unit
        misses = cdist(places / unit, self.embedding_ / unit) - given
        return -float(np.linalg.norm(misses) / (np.linalg.norm(given) or 1))

    def _warn(self, converged: bool) -> None:
        if not converged:
            warnings.warn(
                f"PCoA's eigenvalues did not converge in max_iter={self.max_iter} passes, so the "
                "axes are inexact; raise max_iter.",
                ConvergenceWarning,
                stacklevel=3,
            )
        if (n_axes := np.count_nonzero(self.eigenvalues_)) < self.n_components:
            warnings.warn(
                f"Only {n_axes} of the n_components={self.n_components} eigenvalues are positive, "
                "so the other axes are 0.",
                stacklevel=3,
            )
        elif self.correction is None and -self.negative_eigenvalue_ > self.eigenvalues_[-1]:
            warnings.warn(
                f"A negative eigenvalue ({self.negative_eigenvalue_:.3g}) outweighs axis "
                f"{n_axes} ({self.eigenvalues_[-1]:.3g}): the distances are far from Euclidean, "
                "and that axis may mislead. Use correction='lingoes', or NonMetricMDS.",
                stacklevel=3,
            )

    def _check_table(self, table: DistanceTable) -> None:
        table.require_complete("PCoA", "leave one of them out, or use NonMetricMDS")

    def _transform(self, X: Data) -> NDArray[Any]:
        with running(self.n_jobs, self.verbose) as context:
            return np.asarray(
                self._handle.transform(*self._fitted_and_new(X, allow_nan=False), context)
            )

    def _open(self) -> _core.PcoaModel:
        return _core.PcoaModel(*(vars(self)[name] for name in _MODEL))

    def _check_fields(self) -> None:
        self._check_items(len(vars(self)["_mean"]))
        if not vars(self)["_unit"] > 0:
            raise ValueError("_unit is not positive.")
