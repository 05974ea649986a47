"""Six scores of a map of labelled rows. docs/benchmarks.md says what they mean."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist
from scipy.stats import mode, spearmanr
from sklearn.metrics import silhouette_score

import lowdim

SAMPLE = 1500


def _others(points: NDArray[Any], rows: NDArray[Any], count: int) -> NDArray[Any]:
    """The nearest `count` other points to each of `rows`."""
    found = lowdim.nearest_neighbors(points, count + 1, queries=points[rows])[1]
    return np.array([near[near != row][:count] for row, near in zip(rows, found, strict=True)])


def scores(X: NDArray[Any], labels: NDArray[Any], Y: NDArray[Any]) -> dict[str, float]:
    rows = np.random.default_rng(0).permutation(len(X))[:SAMPLE]
    classes = np.unique(labels, return_inverse=True)[1]
    wide = int(np.clip(len(X) // 100, 30, 9999))
    in_data, on_map = _others(X, rows, wide), _others(Y, rows, wide)

    def shared(count: int) -> float:
        pairs = zip(in_data[:, :count], on_map[:, :count], strict=True)
        return float(np.mean([np.isin(a, b).mean() for a, b in pairs]))

    votes = mode(classes[on_map[:, :10]], axis=1).mode
    most = 150_000_000 // len(Y)  # Each of these rows is compared with all.
    beyond = max(100, int(0.03 * len(Y))) - 1
    reach = [
        np.partition(((Y - Y[row]) ** 2) @ np.ones(Y.shape[1]), beyond)[beyond]
        for row in rows[:most]
    ]
    gaps = ((Y[in_data[:most, :15]] - Y[rows[:most], None]) ** 2).sum(axis=2)
    return {
        "Near": shared(15),
        "Middle": shared(wide),
        "Accuracy": float(np.mean(votes == classes[rows])),
        "Silhouette": float(silhouette_score(Y[rows], classes[rows])),
        "Far": float(spearmanr(pdist(X[rows]), pdist(Y[rows])).statistic),
        "Torn": float(np.mean(gaps > np.c_[reach])),
    }
