"""Pictures that tell whether a map can be trusted."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray
from scipy.spatial.distance import squareform
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms
from sklearn.utils.validation import check_is_fitted

from lowdim import intrinsic_dimension
from lowdim._validation.parameters import check_choice, check_integer
from lowdim._validation.rows import Checked, Data, check_rows
from lowdim.plot._axes import axes_or_new

MAX_MARKERS = 5_000
USUAL_NEIGHBORS = (4, 6, 8, 12, 16, 24, 32, 48)

Pairs = tuple[NDArray[np.intp], NDArray[np.intp]]


def shepard(
    X: Data, Y: Data, *, metric: str = "euclidean", n_pairs: int = 100_000, ax: Axes | None = None
) -> Axes:
    """Draw distances on the map against those in the data. A faithful map follows the diagonal.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_rows, n_features)
        The data, or with ``metric="precomputed"`` its distances, square or condensed.
    Y : array-like of shape (n_rows, n_components)
        The map.
    metric : {"euclidean", "cosine", "precomputed"}, default="euclidean"
        As for `lowdim.NNDP`.
    n_pairs : int, default=100_000
        If there are more pairs, this many are drawn at random.
    ax : matplotlib.axes.Axes, optional
        By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    check_choice("metric", metric, ["euclidean", "cosine", "precomputed"])
    check_integer("n_pairs", n_pairs, 1)
    is_table = metric == "precomputed"
    X = check_rows(squareform(X) if is_table and np.ndim(X) == 1 else X, allow_nan=is_table)
    Y = check_rows(Y, name="Y", min_rows=2)
    if X.shape[0] != Y.shape[0] or (is_table and X.shape[0] != X.shape[1]):
        raise ValueError(f"X of shape {X.shape} does not describe the {Y.shape[0]} rows of Y.")
    pairs = _draw_pairs(Y.shape[0], n_pairs)
    before = X[pairs] if is_table else _pair_distances(X, pairs, unit_length=metric == "cosine")
    known = ~np.isnan(before)
    before, after = before[known], _pair_distances(Y, pairs)[known]

    axes = axes_or_new(ax)
    if len(before) <= MAX_MARKERS:
        axes.scatter(before, after, s=8, linewidths=0, alpha=0.6)
    else:
        cells = axes.hexbin(before, after, gridsize=70, bins="log", mincnt=1, linewidths=0.1)
        axes.figure.colorbar(cells, ax=axes, label="pairs")
    axes.axline((0, 0), slope=1, color="0.3", linewidth=1, linestyle="--")
    axes.set(xlabel="distance in the data", ylabel="distance on the map", xlim=0, ylim=0)
    return axes


def loss_curve(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the loss of a network as it trained. A curve that still falls needs more `max_iter`.

    Parameters
    ----------
    model : lowdim.NNDP
        Fitted.
    ax : matplotlib.axes.Axes, optional
        By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    check_is_fitted(model)
    if not hasattr(model, "loss_curve_"):
        raise ValueError(
            f"{type(model).__name__} has no loss curve; only NNDP is trained in steps."
        )
    losses = np.asarray(model.loss_curve_)
    axes = axes_or_new(ax)
    axes.plot(np.arange(1, len(losses) + 1), losses, marker="." if len(losses) < 30 else None)
    if len(losses) and losses.max() > 10 * losses.min() > 0:
        axes.set_yscale("log")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="iteration", ylabel="loss")
    return axes


def dimension(
    X: Data,
    n_neighbors: Sequence[int] | None = None,
    *,
    n_jobs: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the estimated dimension against the number of neighbours. Trust it where it is level.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_rows, n_features)
    n_neighbors : sequence of int, optional
        By default, eight values from 4 to 48, as far as the rows allow.
    n_jobs : int, optional
        The number of threads.
    ax : matplotlib.axes.Axes, optional
        By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    X = check_rows(X, min_rows=USUAL_NEIGHBORS[0] + 1 if n_neighbors is None else 1)
    if n_neighbors is None:
        n_neighbors = [k for k in USUAL_NEIGHBORS if k < X.shape[0]]
    with warnings.catch_warnings():
        # It advises trying more neighbours, which is what this plot does.
        warnings.filterwarnings("ignore", "The estimate, .* is more dimensions")
        estimates = [intrinsic_dimension(X, n_neighbors=k, n_jobs=n_jobs) for k in n_neighbors]
    axes = axes_or_new(ax)
    axes.plot(n_neighbors, estimates, marker="o")
    axes.update_datalim([(max(n_neighbors), 1.1 * max(estimates))])
    axes.set(xlabel="neighbours (k)", ylabel="estimated dimension", ylim=0)
    axes.grid(axis="y", color="0.9")
    return axes


def _draw_pairs(n_rows: int, n_pairs: int) -> Pairs:
    if n_rows * (n_rows - 1) // 2 <= n_pairs:
        first, second = np.triu_indices(n_rows, 1)
        return first, second
    generator = np.random.default_rng(0)
    first = generator.integers(n_rows, size=n_pairs)
    return first, (first + generator.integers(1, n_rows, size=n_pairs)) % n_rows


def _pair_distances(X: Checked, pairs: Pairs, unit_length: bool = False) -> NDArray[np.float64]:
    distances = []
    for part in np.array_split(np.transpose(pairs), 1 + len(pairs[0]) // 1000):
        ends = [X[rows].astype(np.float64) for rows in part.T]
        first, second = map(normalize, ends) if unit_length else ends
        distances.append(row_norms(first - second))
    return np.concatenate(distances)
