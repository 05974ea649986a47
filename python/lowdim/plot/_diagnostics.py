"""Curves that tell whether a fit has settled, and how many dimensions the data has."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from sklearn.utils.validation import check_is_fitted

from lowdim import intrinsic_dimension
from lowdim._frames.rows import Data, check_rows
from lowdim.plot._axes import axes_or_new

USUAL_NEIGHBORS = (4, 6, 8, 12, 16, 24, 32, 48)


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
