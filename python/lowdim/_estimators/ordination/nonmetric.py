"""The NonMetricMDS estimator."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags

from lowdim import _core
from lowdim._estimators.kept_rows import KEPT_ROWS, kept_attributes
from lowdim._estimators.ordination.base import Ordination
from lowdim._frames.distances import DistanceTable
from lowdim._frames.rows import Data, as_rows
from lowdim._io.fields import Array, Value
from lowdim._runtime.context import running
from lowdim._validation.parameters import check_integer, check_real, draw_seed

_MAX_STARTS = 10_000
#: Real data is seldom ordered this well, so the map is looked at for the reason.
_SUSPICIOUS_STRESS = 0.01
#: One stray pair may coincide; a group that has collapsed holds more of the pairs than this.
_COLLAPSED_SHARE = 0.05


class NonMetricMDS(Ordination):
    """A map whose distances follow the order of the dissimilarities (Kruskal 1964).

    It lowers stress-1 with weak ties, so equal dissimilarities may get unequal distances. The map
    is centred and turned to its principal axes, and its distances are on average as large as the
    dissimilarities. It takes up to 50,000 items.

    Parameters
    ----------
    n_components : int, default=2
        Coordinates of the map, at most 1,000.
    metric : str, default="euclidean"
        "euclidean", "manhattan", "cosine", "correlation", "hamming", "jaccard" or "braycurtis",
        with SciPy's values. "precomputed" takes a table of dissimilarities in any usual form, with
        NaN for unknown pairs.
    n_init : "auto" or int, default="auto"
        Starts to choose from. The first is PCoA's map, and the others are random. "auto" takes 128
        for a few dozen items, down to 4 for thousands.
    max_iter : int, default=1000
        The most iterations of a start. It warns if the best one runs out.
    tol : float, default=1e-6
        A start ends when its squared stress falls by less than this share in an iteration.
    random_state : int, RandomState or None, default=None
        With an int, the result is the same for any `n_jobs`.
    n_jobs : int or None, default=None
        Threads. None is all that the process may use.
    verbose : "auto" or bool, default="auto"
        A progress bar. "auto" shows it on a terminal or in a notebook once a fit has run a while.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_rows, n_components)
    stress_ : float
        Stress-1, from 0 to 1. Above 1,024 items it is measured on ``plan_["levels"]`` levels of
        dissimilarity, and so is a little too high.
    start_stresses_ : ndarray of shape (n_starts,)
        Where each start ended.
    n_agreeing_ : int
        The starts that reached this map, to 2% of its radius after a rotation. At 1 it was found
        only once, and more starts may find a better one.
    degenerate_ : bool
        Whether the stress is near 0 only because the map has collapsed or is not fixed. It warns.
    n_iter_ : int
        Of the best start.
    plan_ : dict
        What ran: the ``starts``, and whether the descent was ``exact`` or used ``levels``.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns, or the items of a table, have names.

    Examples
    --------
    >>> import lowdim
    >>> from sklearn.datasets import load_wine
    >>> X = load_wine().data
    >>> model = lowdim.NonMetricMDS(metric="braycurtis", random_state=0).fit(X / X.max(axis=0))
    >>> round(model.stress_, 2)
    0.15
    """

    _fields = {  # noqa: RUF012
        "embedding_": Array("float64", ("rows", "components")),
        "stress_": Value(float),
        "start_stresses_": Array("float64", ("starts",)),
        "n_agreeing_": Value(int),
        "degenerate_": Value(bool),
        "n_iter_": Value(int),
        "_metric": Value(str),
        # As `NonMetricModel` of lowdim/ordination.hpp describes it.
        "_curve": Array("float64", ("knots", 3)),
        **KEPT_ROWS,
    }

    def __init__(
        self,
        n_components: int = 2,
        *,
        metric: str = "euclidean",
        n_init: str | int = "auto",
        max_iter: int = 1000,
        tol: float = 1e-6,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool | str = "auto",
    ) -> None:
        self.n_components = n_components
        self.metric = metric
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Data, y: None = None) -> Self:
        """Find the map of least stress.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_rows, n_features)
            The rows, or with ``metric="precomputed"`` their dissimilarities.
        y : ignored

        Returns
        -------
        self
        """
        check_integer("n_init", self.n_init, 1, _MAX_STARTS, also=["auto"])
        check_real("tol", self.tol, 0)
        options = self._shared_options() | {
            "n_init": None if self.n_init == "auto" else self.n_init,
            "tol": self.tol,
            "seed": draw_seed(self.random_state),
        }
        with self._fitting(), running(self.n_jobs, self.verbose) as context:
            rows = self._read_items(X)
            parts = _core.fit_nonmetric(as_rows(rows), options, context)
            self.__dict__.update(kept_attributes(None if self.metric == "precomputed" else rows))
            self.embedding_, self.plan_ = parts["embedding"], parts["plan"]
            self._curve: NDArray[np.float64] = parts["curve"]
            self.stress_: float = parts["stress"]
            self.start_stresses_: NDArray[np.float64] = parts["start_stresses"]
            self.n_agreeing_: int = parts["n_agreeing"]
            self.n_iter_: int = parts["n_iter"]
            cause = self._degeneracy(parts) if self.stress_ < _SUSPICIOUS_STRESS else None
            self.degenerate_ = cause is not None
        if cause:
            warnings.warn(
                f"The stress is nearly 0 because the map is degenerate: {cause}, or use PCoA.",
                stacklevel=2,
            )
        elif not parts["converged"]:
            warnings.warn(
                f"NonMetricMDS ran out of iterations at max_iter={self.max_iter}, before the "
                "stress had settled; raise max_iter or tol.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def score(self, X: Data, y: None = None) -> float:
        """Minus the stress of `X` against the fitted items, so that higher is better.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            As for `transform`.
        y : ignored

        Returns
        -------
        float
        """
        self._require_fitted()
        return -self._place(X)[1]

    def _degeneracy(self, parts: dict[str, Any]) -> str | None:
        if parts["collapsed_share"] > _COLLAPSED_SHARE:
            return (
                f"{parts['collapsed_share']:.0%} of the pairs share a point, as happens when an "
                "item or a group is farther from the rest than any two of those are from each "
                "other. Map each group alone"
            )
        # Kruskal and Wish (1978) ask for twice as many pairs as coordinates.
        if parts["n_pairs"] <= 2 * self.embedding_.size:
            return (
                f"the order of {parts['n_pairs']:,} dissimilarities cannot fix "
                f"{self.embedding_.size:,} coordinates. Add items, lower n_components"
            )
        if len(self._curve) == 1:
            return "all dissimilarities are equal, so any map has their order. Check the data"
        return None

    def _check_table(self, table: DistanceTable) -> None:
        table.require_connected()

    def _transform(self, X: Data) -> NDArray[Any]:
        return self._place(X)[0]

    def _place(self, X: Data) -> tuple[NDArray[np.float64], float]:
        with running(self.n_jobs, self.verbose) as context:
            places, stress = self._handle.place(*self._fitted_and_new(X, allow_nan=True), context)
        return places, stress

    def _open(self) -> _core.NonMetricModel:
        return _core.NonMetricModel(self._metric, self.embedding_, self._curve)

    def _check_fields(self) -> None:
        self._check_items(len(self.embedding_))
        curve = self._curve
        if not len(curve) or curve.min() < 0 or (np.diff(curve[:, 0]) < 0).any():
            raise ValueError("_curve does not rise from 0.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.metric == "precomputed"
        return tags
