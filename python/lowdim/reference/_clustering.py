"""NeighborClustering in plain NumPy, with dense matrices, for a thousand rows or so."""

from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lowdim.reference._neighbor_map import affinities

Array = NDArray[Any]


def members(labels: Array) -> Array:
    """One column of ones and zeros for each group."""
    return np.asarray(labels[:, None] == np.unique(labels), float)


def moved(W: Array, labels: Array, rng: np.random.Generator) -> Array:
    """Move single nodes for as long as that raises the modularity."""
    degrees = W.sum(axis=1)
    gains = W - np.outer(degrees, degrees) / degrees.sum()
    np.fill_diagonal(gains, 0)
    has_moved = True
    while has_moved:
        has_moved = False
        for node in rng.permutation(len(W)):
            by_group = np.bincount(labels, gains[node], len(W))
            if by_group.max() > by_group[labels[node]] + 1e-12:
                labels[node], has_moved = by_group.argmax(), True
    return labels


def modular_pieces(W: Array, rng: np.random.Generator) -> Array:
    """Move nodes, then whole groups (Blondel et al. 2008), and then nodes again.

    The core uses the Leiden algorithm, which ends with about the same modularity.
    """
    groups = members(moved(W, np.arange(len(W)), rng))
    if groups.shape[1] == len(W):
        return np.arange(len(W))
    return moved(W, modular_pieces(groups.T @ W @ groups, rng)[groups.argmax(axis=1)], rng)


def leak_exponent(W: Array, a: Array, b: Array) -> float:
    """The power of the steps, from 2 to 4, with which a walk within two groups forgets its side."""
    within = W[np.ix_(a | b, a | b)]
    degrees = within.sum(axis=1)
    side = a[a | b] - np.average(a[a | b], weights=degrees)
    decays, walked = [], side
    for _ in range(2):
        walked = within @ walked / np.maximum(degrees, 1e-300)
        correlation = (degrees @ walked**2) / (degrees @ side**2)
        # That of the signs of two normal variables is 2 asin(r) / pi.
        decays.append(-np.log(np.sin(np.pi / 2 * correlation)))
    return float(np.log2(decays[1] / decays[0]))


def joined_across_flat_borders(W: Array, labels: Array, distances: Array) -> Array:
    """Join pieces wherever their border is no thinner than chance would make it."""
    walk = W / W.sum(axis=1, keepdims=True)
    inverses = -np.log(np.maximum(distances[:, :-1] / distances[:, -1:], 1e-3)).mean(axis=1)
    density = walk @ walk @ (-np.log(distances[:, -1]) / inverses.mean())
    scale = max(0.6, 17 / np.mean(1 / (walk**2).sum(axis=1)))
    while True:
        groups = members(labels).T > 0
        between = groups @ W @ groups.T
        openness = 1 - between.diagonal() / between.sum(axis=1)
        np.fill_diagonal(between, 0)
        borders = []
        for i, j in combinations(range(len(groups)), 2):
            a, b, weight = groups[i], groups[j], between[i, j]
            if weight == 0 or weight < 0.4 * between[[i, j]].max(axis=1).min():
                continue
            opening = openness[[i, j]].mean()
            usual = 0.075 + 0.33 * (inverses[a].mean() + inverses[b].mean())
            usual += 0.38 * opening + 0.25 * opening**2 + 0.1 / np.sqrt(1 + weight)
            excess = leak_exponent(W, a, b) - (1 + 0.1 * np.log(scale) + scale**0.25 * usual)
            saddle = np.minimum.outer(density[a], density[b])[W[np.ix_(a, b)] > 0].max()
            borders.append((saddle, excess, a.argmax(), b.argmax()))

        def dips(saddle: float, i: int, j: int) -> bool:
            peak = min(density[labels == labels[row]].max() for row in (i, j))
            return bool(peak - saddle > 0.7 * np.sqrt(max(scale, 1)))

        for saddle, excess, i, j in sorted(borders, reverse=True):
            if excess <= 0 and not dips(saddle, i, j):
                labels[labels == labels[j]] = labels[i]
        if len(np.unique(labels)) == len(groups):
            break
    # A region stays parted only if one of its groups stands clear on all its borders.
    regions, luck = labels.copy(), 0.14 / max(scale, 1)
    for _, _, i, j in borders:
        regions[regions == regions[j]] = regions[i]
    faint = [
        (i, j) for saddle, excess, i, j in borders if excess <= luck and not dips(saddle, i, j)
    ]
    clear = regions[~np.isin(labels, labels[np.array(faint, int)])]
    return np.where(np.isin(regions, clear), labels, regions)


class NeighborClustering:
    """The clusters of `lowdim.NeighborClustering`, for distinct rows without outliers."""

    def __init__(self, n_neighbors: int = 30, random_state: int = 0) -> None:
        self.n_neighbors = n_neighbors
        self.random_state = random_state

    def fit(self, X: Array) -> Self:
        """Set `labels_`, from 0 for the largest cluster, and `probabilities_`."""
        table = np.linalg.norm(X[:, None] - X, axis=2)
        distances = np.sort(table, axis=1)[:, 1 : self.n_neighbors + 1]
        W = 2 * len(X) * affinities(X, self.n_neighbors)
        pieces = modular_pieces(W, np.random.default_rng(self.random_state))
        groups = members(joined_across_flat_borders(W, pieces, distances))
        self.labels_ = groups[:, np.argsort(-groups.sum(axis=0), kind="stable")].argmax(axis=1)
        staying = W * (self.labels_[:, None] == self.labels_) / W.sum(axis=1, keepdims=True)
        self.probabilities_ = staying @ staying.sum(axis=1)
        return self
