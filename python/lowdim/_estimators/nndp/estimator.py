"""The NNDP estimator."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from lowdim import _core, metrics
from lowdim._estimators.nndp.options import check_weights, core_options, require_like_earlier
from lowdim._estimators.nndp.state import NndpState
from lowdim._frames.names import in_order, row_index, row_names
from lowdim._frames.rows import Data, as_rows, check_rows
from lowdim._io.model_file import FilePath
from lowdim._runtime.context import running
from lowdim._validation.metric import warn_of_blank_rows
from lowdim._validation.parameters import check_choice, check_integer

_SCORED_ROWS = 5000


def _needs_metric(method: str, *allowed: str) -> Callable[[Any], bool]:
    def check(model: "NNDP") -> bool:
        if model.metric in ("precomputed", "geodesic") and model.metric not in allowed:
            raise AttributeError(f"{method} is not available with metric={model.metric!r}.")
        if method == "partial_fit" and model.keep == "neighbors":
            raise AttributeError("partial_fit is not available with keep='neighbors'.")
        return True

    return check


class NNDP(NndpState):
    """A network trained to keep the distances between rows (Garrido, Gómez and Roca 1999).

    It is metric multidimensional scaling that can also place new rows and map back. The map is in
    the units of the input, centred, and turned to its principal axes.

    Parameters
    ----------
    n_components : int, default=2
        Coordinates of the map, at most 1,024.
    keep : {"distances", "neighbors"}, default="distances"
        "neighbors" trains the network to give the places of a `NeighborMap`, in that map's units.
        It then has six layers of 96 units, and takes `max_iter` steps of its own solver.
    network : {"fast", "paper"}, default="fast"
        "fast" has a linear path that starts as PCA, beside tanh layers. "paper" is as published,
        with sigmoids in every layer.
    hidden_layer_sizes : "auto" or sequence of int, default="auto"
        The encoder's hidden layers, which the decoder mirrors: (64, 64) for "fast" and (32,) for
        "paper", or twice `n_components` if that is wider.
    alpha : "decay" or float in [0, 1], default="decay"
        The share of the reconstruction error in the loss; 1 is nonlinear PCA. With "decay" it falls
        to 0 early in training; the fast network's PCA start stands in for that phase.
    metric : str, default="euclidean"
        The distances to keep: "euclidean", "manhattan", "correlation", "hamming", "jaccard" or
        "braycurtis", as in SciPy. "cosine" is the distance between rows scaled to length 1.
        "precomputed" takes a table of distances in any usual form, with NaN for unknown pairs.
        "geodesic" runs along the graph of nearest neighbours.
    weighting : {None, "sammon"}, default=None
        "sammon" divides each pair's squared error by its distance, which favours small distances.
    solver : {"auto", "lbfgs", "adam"}, default="auto"
        "lbfgs" uses all pairs in each iteration, and "adam" those within a batch of rows. "auto"
        changes to "adam" above 400 distinct rows.
    batch_size : "auto" or int, default="auto"
        Rows in a step of "adam".
    max_iter : "auto" or int, default="auto"
        The most updates of the weights. Running out warns.
    tol : "auto" or float, default="auto"
        Training ends when the loss falls by less than this share of itself in an iteration. With 0
        it runs to `max_iter`.
    n_init : "auto" or int, default="auto"
        Starts to choose from. "auto" tries several where they are cheap.
    warm_start : bool, default=False
        Let `fit` go on from the last fit.
    n_neighbors : int, default=12
        The neighbours of each row in the graph of ``metric="geodesic"``.
    cache_size : float, default=256
        Megabytes of distances that "lbfgs" keeps. The rest are computed again in each iteration.
    callback : callable or None, default=None
        Called as ``callback(iteration, loss)`` after each iteration. If it returns True, training
        ends and the fit is finished from there.
    random_state : int, RandomState or None, default=None
        With an int, the result is the same for any `n_jobs`.
    n_jobs : int or None, default=None
        Threads. None is all that the process may use.
    verbose : "auto" or bool, default="auto"
        A progress bar. "auto" shows it on a terminal or in a notebook once a fit has run a while.

    Attributes
    ----------
    embedding_ : ndarray of shape (n_rows, n_components)
        The map of the rows last fitted. The file of a learnt map keeps at most 2,000 of its places.
    distance_error_ : float
        Its `lowdim.metrics.distance_error`, estimated from a sample above 2,048 rows.
    scale_ : float
        The factor from the network's neck to the units of the input (eq. 9).
    loss_curve_ : ndarray of shape (n_iter_,)
        The loss at each iteration, over that of a map that puts all rows on one point.
    n_iter_ : int
    solver_ : str
    plan_ : dict
        What ran: the ``space`` that the network reads, the ``objective``, whether its ``distances``
        were exact, the ``neighbors`` and ``landmarks`` of geodesic ones, the ``solver`` and its
        ``starts``.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns have names.

    Examples
    --------
    >>> import lowdim
    >>> from sklearn.datasets import load_iris
    >>> X = load_iris().data
    >>> model = lowdim.NNDP(random_state=0).fit(X[::2])
    >>> model.distance_error_ < 0.04
    True
    >>> model.transform(X[1::2]).shape
    (75, 2)
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        keep: str = "distances",
        network: str = "fast",
        hidden_layer_sizes: str | Sequence[int] = "auto",
        alpha: str | float = "decay",
        metric: str = "euclidean",
        weighting: str | None = None,
        solver: str = "auto",
        batch_size: str | int = "auto",
        max_iter: str | int = "auto",
        tol: str | float = "auto",
        n_init: str | int = "auto",
        warm_start: bool = False,
        n_neighbors: int = 12,
        cache_size: float = 256,
        callback: Callable[[int, float], bool | None] | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool | str = "auto",
    ) -> None:
        self.n_components = n_components
        self.keep = keep
        self.network = network
        self.hidden_layer_sizes = hidden_layer_sizes
        self.alpha = alpha
        self.metric = metric
        self.weighting = weighting
        self.solver = solver
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.tol = tol
        self.n_init = n_init
        self.warm_start = warm_start
        self.n_neighbors = n_neighbors
        self.cache_size = cache_size
        self.callback = callback
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self, X: Data, y: None = None, sample_weight: Data = None, *, target_map: Data = None
    ) -> Self:
        """Train on the rows of `X`.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_rows, n_features)
            The rows, or with ``metric="precomputed"`` their distances.
        y : ignored
        sample_weight : array-like of shape (n_rows,) or None
            A weight counts as that many copies of the row.
        target_map : array-like of shape (n_rows, n_components), optional
            A map of `X` for the network to learn, in place of what `keep` says.

        Returns
        -------
        self
        """
        return self._train(
            X, sample_weight, resume=self.warm_start, one_pass=False, target=target_map
        )

    @available_if(_needs_metric("partial_fit"))
    def partial_fit(self, X: Data, y: None = None, sample_weight: Data = None) -> Self:
        """Train on one chunk of a stream of rows. The parameters are those of `fit`.

        The first call is a whole fit, and fixes the scaling of the inputs and the centre, axes and
        scale of the map. Each later call makes one pass over its rows. Distances are learnt
        within a chunk, so each must be a random part of the data; one that lies to one side of the
        map, as in sorted data, is refused.

        Returns
        -------
        self
        """
        return self._train(X, sample_weight, resume=True, one_pass=self.__sklearn_is_fitted__())

    @available_if(_needs_metric("inverse_transform", "geodesic"))
    def inverse_transform(self, X: Data) -> NDArray[np.float64]:
        """Rebuild rows from their places on the map.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_components)

        Returns
        -------
        ndarray of shape (n_rows, n_features)
            Rows as the metric reads them: of length 1 for "cosine", centred too for "correlation",
            and between 0 and 1 for "jaccard".
        """
        self._require_fitted()
        if self._metric == "precomputed":
            raise ValueError("The model was fitted on distances, so it has no rows to rebuild.")
        with running(self.n_jobs, self.verbose) as context:
            return np.asarray(self._handle.inverse_transform(as_rows(check_rows(X)), context))

    @available_if(_needs_metric("novelty", "geodesic"))
    def novelty(self, X: Data) -> NDArray[np.float64]:
        """How far each row lies from the row that is rebuilt from its place.

        Rows of a kind that the fit did not see score high. Judge the scores against those of the
        training rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows,)
            Euclidean distances, between rows as `inverse_transform` gives them.
        """
        self._require_fitted()
        if self._metric == "precomputed":
            raise ValueError("The model was fitted on distances, so it has no rows to rebuild.")
        rows = as_rows(self._check_rows(X, reset=False))
        with running(self.n_jobs, self.verbose) as context:
            return np.asarray(self._handle.novelty(rows, context))

    def to_onnx(self, path: FilePath, *, dtype: Any = "auto") -> None:
        """Write `transform` as an ONNX model, with its scaling. This needs the extra ``onnx``.

        The input ``X`` has any number of rows, and the output is called ``embedding``. The metric
        must be "euclidean", "cosine" or "geodesic".

        Parameters
        ----------
        path : str or path-like
        dtype : {"auto", "float32", "float64"}, default="auto"
            Of the input and the output. "auto" is float32, unless rounding the rows to that would
            move their places, as with a column of Unix times.
        """
        self._require_fitted()
        if self._metric not in ("euclidean", "cosine", "geodesic"):
            raise ValueError(
                f"A model with metric={self._metric!r} cannot be written as ONNX; only one on "
                "Euclidean or cosine rows can. Use save."
            )
        name = "auto" if isinstance(dtype, str) and dtype == "auto" else np.dtype(dtype).name
        check_choice("dtype", name, ["auto", "float32", "float64"])
        from lowdim._estimators.nndp.to_onnx import write_onnx

        write_onnx(self, path, name)

    def score(self, X: Data, y: None = None) -> float:
        """Minus the distance error of the map of `X`, so that higher is better.

        For a network that has learnt a map, it is the trustworthiness of 15 neighbours.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            Of more than 5,000 rows, a fixed sample is judged. With ``metric="precomputed"``, the
            distances from new items to the fitted ones, which are the distances judged. With
            ``metric="geodesic"``, the paths run through the rows of `X`.
        y : ignored

        Returns
        -------
        float
        """
        self._require_fitted()
        if self._metric == "precomputed":
            return -self._place_items(X)[1]
        if self._has_learnt_map():
            rows = self._check_rows(X, reset=False, min_rows=3)
            count, places = min(15, (rows.shape[0] - 1) // 2), self._transform(X)
            options: dict[str, Any] = {
                "sample_size": _SCORED_ROWS,
                "random_state": 0,
                "n_jobs": self.n_jobs,
            }
            return metrics.trustworthiness(
                rows, places, n_neighbors=count, metric=self._metric, **options
            )
        if self._metric == "geodesic":
            check_integer("n_neighbors", self.n_neighbors, 1)
            places, rows = self._transform(X), as_rows(self._check_rows(X, reset=False))
            with running(self.n_jobs, self.verbose) as context:
                return -_core.geodesic_error(rows, places, self.n_neighbors, context)
        return -metrics.distance_error(
            self._check_rows(X, reset=False),
            self._transform(X),
            metric=self._metric,
            sample_size=_SCORED_ROWS,
            random_state=0,
            n_jobs=self.n_jobs,
        )

    def _train(
        self, X: Data, sample_weight: Data, *, resume: bool, one_pass: bool, target: Data = None
    ) -> Self:
        options = core_options(self)
        start: Any = self._handle if resume and self.__sklearn_is_fitted__() else None
        if start is not None and self.metric != self._metric:
            raise ValueError(
                f"The model was fitted with metric={self._metric!r}, so it cannot be trained "
                f"further with metric={self.metric!r}; fit it anew without warm_start."
            )
        learns_map = target is not None or self.keep == "neighbors"
        if start is not None and (learns_map or self._has_learnt_map()):
            raise ValueError(
                "A network that learns a map cannot be trained further; fit it anew, without "
                "warm_start."
            )
        with self._fitting(), running(self.n_jobs, self.verbose) as context:
            precomputed = self.metric == "precomputed"
            if precomputed:
                table = self._read_table(X, reset=start is None)
                if sample_weight is None:  # The core leaves out items of weight 0 first.
                    table.require_connected()
                X, index = table.values, table.names
            else:
                index, names = row_index(X), row_names(X)
                X = self._check_rows(X, reset=start is None, min_rows=2)
                warn_of_blank_rows(X, self.metric, names=names)
            weights = check_weights(in_order(sample_weight, index, "sample_weight"), X.shape[0])
            rows = as_rows(X)
            if target is not None:
                places = check_rows(in_order(target, index, "target_map"), name="target_map")
                parts = _core.fit_nndp_to_map(rows, places, weights, options, context)
            elif learns_map:
                parts = _core.fit_nndp_neighbors(rows, weights, options, context)
            elif precomputed:
                parts = _core.fit_nndp_table(rows, weights, options, context, start)
            elif one_pass:
                require_like_earlier(start.transform(rows, context), len(self.embedding_))
                parts = _core.update_nndp(start, rows, weights, options, context)
            else:
                parts = _core.fit_nndp(rows, weights, options, context, start)
            self._keep(parts, self.metric, self.network)
            self._index = index
        if parts["n_parts"] > 1:
            warnings.warn(
                f"The graph of n_neighbors={self.n_neighbors} falls into {parts['n_parts']} parts. "
                "They are laid side by side, so distances between them mean nothing; raise "
                "n_neighbors to join them.",
                stacklevel=3,
            )
        if not parts["converged"]:
            warnings.warn(
                f"NNDP ran out of iterations at max_iter={self.n_iter_}, before the loss had "
                "settled; raise max_iter or tol.",
                ConvergenceWarning,
                stacklevel=3,
            )
        return self

    def _transform(self, X: Data) -> NDArray[Any]:
        if self._metric == "precomputed":
            return self._place_items(X)[0]
        rows = as_rows(self._check_rows(X, reset=False))
        with running(self.n_jobs, self.verbose) as context:
            return np.asarray(self._handle.transform(rows, context))

    def _place_items(self, X: Data) -> tuple[NDArray[np.float64], float]:
        distances = self._check_distances(X)
        with running(self.n_jobs, self.verbose) as context:
            places, error = self._handle.place(as_rows(distances), context)
        return places, error

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.metric == "precomputed":
            tags.input_tags.pairwise = tags.input_tags.positive_only = True
            tags.input_tags.allow_nan = True
            tags.input_tags.sparse = False
        return tags
