"""How well a map keeps the distances and the neighbours of its input.

All take memory linear in the number of rows, and time quadratic in it unless they sample.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim import _core
from lowdim._frames.rows import Data
from lowdim._runtime.quality import measure
from lowdim._validation.metric import METRICS, with_cosine_as_chord
from lowdim._validation.parameters import check_choice, check_integer, draw_seed

__all__ = ["continuity", "distance_error", "row_errors", "trustworthiness"]


def distance_error(
    X: Data,
    Y: Data,
    *,
    metric: str = "euclidean",
    rescale: bool = True,
    sample_size: int | None = None,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> float:
    """The relative error of a map's distances, which is 0 for a perfect map.

    With distances D in `X` and d in `Y`, it is ``sqrt(sum((D - d)**2) / sum(D**2))`` over all
    pairs: eq. 10 of Garrido, Gómez and Roca (1999).

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_rows, n_features)
        The input, or with ``metric="precomputed"`` its distances, as `lowdim.NNDP` takes them.
    Y : array-like of shape (n_rows, n_components)
        The map.
    metric : str
        The distance in `X`: one of `lowdim.NeighborIndex`'s, except that "cosine" is the distance
        between rows scaled to length 1.
    rescale : bool
        Judge the map at its best overall scale (their eq. 9), so that its units do not matter.
    sample_size : int or None
        Estimate from the pairs among this many random rows. None is exact.
    random_state : int, RandomState or None
        Draws the sample.
    n_jobs : int or None
        Threads. None is all that the process may use.

    Returns
    -------
    float

    Examples
    --------
    >>> from lowdim.metrics import distance_error
    >>> round(distance_error([[0, 0], [3, 0], [3, 4]], [[0], [3], [5]]), 3)
    0.268
    """
    settings = metric, rescale, sample_size, random_state, n_jobs
    return float(_measure(_core.distance_error, X, Y, *settings))


def row_errors(
    X: Data,
    Y: Data,
    *,
    metric: str = "euclidean",
    rescale: bool = True,
    sample_size: int | None = None,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> NDArray[np.float64]:
    """The distance error of each row, over the pairs that it is part of.

    The parameters are those of `distance_error`. With `sample_size`, every row is compared with
    that many random rows, in linear time. A row with no positive known distance has error 0.

    Returns
    -------
    ndarray of shape (n_rows,)

    Examples
    --------
    >>> from lowdim.metrics import row_errors
    >>> row_errors([[0, 0], [3, 0], [3, 4]], [[0], [3], [5]], rescale=False).round(2).tolist()
    [0.0, 0.4, 0.31]
    """
    settings = metric, rescale, sample_size, random_state, n_jobs
    return np.asarray(_measure(_core.row_errors, X, Y, *settings))


def trustworthiness(
    X: Data,
    Y: Data,
    *,
    n_neighbors: int = 5,
    metric: str = "euclidean",
    sample_size: int | None = None,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> float:
    """How far each row's neighbours in the map are its neighbours in the input.

    It is 1 at best and about 0.5 for a random map, and equals scikit-learn's where no distances
    tie. `n_neighbors` must be less than half the rows. With `sample_size`, it is estimated from the
    neighbours, among all rows, of that many rows. See `distance_error` for the other parameters.

    Returns
    -------
    float

    Examples
    --------
    >>> from lowdim.metrics import trustworthiness
    >>> trustworthiness([[0, 0], [1, 0], [3, 1], [7, 1]], [[0], [1], [3], [7]], n_neighbors=1)
    1.0
    """
    check_integer("n_neighbors", n_neighbors, 1)
    settings = metric, False, sample_size, random_state, n_jobs
    return float(_measure(_core.trustworthiness, X, Y, *settings, n_neighbors))


def continuity(
    X: Data,
    Y: Data,
    *,
    n_neighbors: int = 5,
    metric: str = "euclidean",
    sample_size: int | None = None,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> float:
    """How far each row's neighbours in the input stay its neighbours in the map.

    This is `trustworthiness` with the two spaces swapped, and takes the same parameters.

    Returns
    -------
    float
    """
    check_integer("n_neighbors", n_neighbors, 1)
    settings = metric, False, sample_size, random_state, n_jobs
    return float(_measure(_core.continuity, X, Y, *settings, n_neighbors))


def _measure(
    function: Callable[..., Any],
    X: Data,
    Y: Data,
    metric: str,
    rescale: bool,
    sample_size: int | None,
    random_state: Any,
    n_jobs: int | None,
    *arguments: int,
) -> Any:
    check_choice("metric", metric, METRICS)
    check_choice("rescale", rescale, [True, False])
    check_integer("sample_size", sample_size, 2, also=[None])
    options: dict[str, Any] = {"rescale": rescale, "sample_size": sample_size}
    seed = draw_seed(random_state) if sample_size else 0
    core_metric = with_cosine_as_chord(metric)
    return measure(
        function, X, Y, *arguments, metric=core_metric, seed=seed, n_jobs=n_jobs, **options
    )
