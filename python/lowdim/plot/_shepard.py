"""The Shepard diagram."""

import math

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.isotonic import isotonic_regression
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms

from lowdim import NonMetricMDS
from lowdim._frames.distances import read_distances
from lowdim._frames.names import match
from lowdim._frames.rows import Checked, Data, check_rows
from lowdim._validation.metric import METRICS
from lowdim._validation.parameters import check_choice, check_integer
from lowdim.plot._axes import axes_or_new
from lowdim.plot._map import beside_map, map_rows, read_map

MAX_MARKERS = 5_000

Pairs = tuple[NDArray[np.intp], NDArray[np.intp]]


def shepard(
    X: Data,
    Y: Data,
    *,
    metric: str | None = None,
    n_pairs: int = 100_000,
    monotone: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw distances on the map against those in the data.

    A map that keeps distances follows the diagonal, and one that keeps their order the red line.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_rows, n_features)
        The data, or with ``metric="precomputed"`` its distances in any usual form.
    Y : array-like of shape (n_rows, n_components), or the estimator that was fitted on `X`
        The map.
    metric : str, optional
        As for `lowdim.metrics.distance_error`. By default the estimator's, or "euclidean".
    n_pairs : int, default=100_000
        If there are more pairs, about this many are drawn at random.
    monotone : bool, default=True
        Whether to draw the monotone fit, with the stress-1 of the pairs shown.
    ax : matplotlib.axes.Axes, optional
        By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    if metric is None:
        metric = Y.metric if getattr(Y, "metric", None) in METRICS else "euclidean"
    check_choice("metric", metric, METRICS)
    check_integer("n_pairs", n_pairs, 1)
    points = check_rows(read_map(Y)[0], name="Y", min_rows=2)
    if metric == "precomputed":
        table = read_distances(X)
        places = match(table.names, map_rows(Y), "Y", "row", "X")
        X, points = table.values, points if places is None else points[places]
    else:
        X = check_rows(beside_map(Y, X=X)[0])
    if X.shape[0] != len(points):
        raise ValueError(f"X of shape {X.shape} does not describe the {len(points)} rows of Y.")
    pairs, before = _sampled_distances(X, metric, n_pairs)
    if metric == "cosine" and getattr(Y, "_cosine", "") == "cosine":
        before = before**2 / 2
    known = ~np.isnan(before)
    before, after = before[known], _pair_distances(points, pairs)[known]

    axes = axes_or_new(ax)
    if len(before) <= MAX_MARKERS:
        axes.scatter(before, after, s=8, linewidths=0, alpha=0.6)
    else:
        cells = axes.hexbin(before, after, gridsize=70, bins="log", mincnt=1, linewidths=0.1)
        axes.figure.colorbar(cells, ax=axes, label="pairs")
    if not isinstance(Y, NonMetricMDS):
        axes.axline((0, 0), slope=1, color="0.3", linewidth=1, linestyle="--")
    if monotone and after.any():
        order = np.lexsort((after, before))
        fit = isotonic_regression(after[order])
        stress = np.linalg.norm(after[order] - fit) / np.linalg.norm(after)
        label = f"monotone fit, stress {stress:.3f}"
        axes.plot(before[order], fit, drawstyle="steps-post", color="C3", label=label)
        axes.legend(loc="upper left", frameon=False)
    axes.set(xlabel="distance in the data", ylabel="distance on the map", xlim=0, ylim=0)
    return axes


def _sampled_distances(X: Checked, metric: str, n_pairs: int) -> tuple[Pairs, NDArray[np.float64]]:
    n_rows, generator = X.shape[0], np.random.default_rng(0)
    if metric not in ("precomputed", "euclidean", "cosine"):
        # SciPy measures the others, among some of the rows.
        rows = np.sort(generator.permutation(n_rows)[: (1 + math.isqrt(1 + 8 * n_pairs)) // 2])
        values = X[rows].toarray() if sparse.issparse(X) else X[rows]
        first, second = np.triu_indices(len(rows), 1)
        name = "cityblock" if metric == "manhattan" else metric
        return (rows[first], rows[second]), pdist(
            values != 0 if name == "jaccard" else values, name
        )
    if n_rows * (n_rows - 1) // 2 <= n_pairs:
        first, second = np.triu_indices(n_rows, 1)
    else:
        first = generator.integers(n_rows, size=n_pairs)
        second = (first + generator.integers(1, n_rows, size=n_pairs)) % n_rows
    pairs = first, second
    return pairs, X[pairs] if metric == "precomputed" else _pair_distances(
        X, pairs, metric == "cosine"
    )


def _pair_distances(X: Checked, pairs: Pairs, unit_length: bool = False) -> NDArray[np.float64]:
    distances = []
    for part in np.array_split(np.transpose(pairs), 1 + len(pairs[0]) // 1000):
        ends = [X[rows].astype(np.float64) for rows in part.T]
        first, second = map(normalize, ends) if unit_length else ends
        distances.append(row_norms(first - second))
    return np.concatenate(distances)
