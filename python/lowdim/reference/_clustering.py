"""NeighborClustering in plain NumPy, with dense matrices, for a thousand rows or so."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lowdim.reference._neighbor_map import conditional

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


def walk_weights(table: Array, n_neighbors: int) -> tuple[Array, Array, float]:
    """The symmetric weights, each row's smoothed radius, and the dimension around the rows."""
    lengths = np.sort(table, axis=1)[:, 1 : n_neighbors + 1]
    spread = min(n_neighbors, max(6, round(1.5 * len(table) ** 0.5)))
    radii = lengths[:, spread - 1]
    P = conditional(table**2, n_neighbors, 0.7 * spread)
    P *= np.minimum(1, radii / np.maximum(table, 1e-300)) ** 3
    W = P + P.T
    dimension = 1 / np.log(lengths[:, -1:] / lengths[:, :-1]).mean()
    return W, np.exp(W @ np.log(radii) / W.sum(axis=1)), float(dimension)


@dataclass
class Branch:
    rows: Array
    sides: tuple["Branch", ...] = ()
    weight: float = 0  # Between its sides.

    @property
    def width(self) -> float:
        return max([self.weight, *(side.width for side in self.sides)])


def joined(W: Array, branches: list[Branch]) -> Branch:
    """Join the pair with the most weight between them for their volumes, until one is left."""
    while len(branches) > 1:
        inside = np.array([branch.rows for branch in branches], float)
        between, volumes = inside @ W @ inside.T, inside @ W.sum(axis=1)
        closeness = between / np.outer(volumes, volumes) - np.diag(np.full(len(inside), np.inf))
        i, j = divmod(int(closeness.argmax()), len(inside))
        both = Branch(
            branches[i].rows | branches[j].rows, (branches[i], branches[j]), between[i, j]
        )
        branches = [branch for at, branch in enumerate(branches) if at not in (i, j)] + [both]
    return branches[0]


def against_majorant(W: Array, volumes: Array) -> tuple[Array, Array]:
    """The weight from the first rows to the rest, and its share of the least concave majorant."""
    widths = np.r_[0, np.cumsum(np.triu(W).sum(axis=1) - np.tril(W).sum(axis=1))]
    along, sums, at = np.r_[0, np.cumsum(volumes)], np.cumsum(widths), np.arange(len(W))
    half = np.minimum(np.minimum(at, at[::-1]) // 8, len(W) // 100)
    means = np.r_[0, (sums[at + half + 1] - sums[at - half]) / (2 * half + 1)]
    corners = [0]
    while (last := corners[-1]) < len(W):
        slopes = (means[last + 1 :] - means[last]) / (along[last + 1 :] - along[last])
        corners.append(last + 1 + int(slopes.argmax()))
    majorant = np.maximum(np.interp(along, along[corners], means[corners]), widths)
    widths = np.maximum(widths[1:-1], 1e-9)
    return widths, widths / majorant[1:-1]


def neck(W: Array, radii: Array, dimension: float, without_tails: bool) -> tuple[float, float]:
    """The depth of the deepest neck, and of the deepest gap. Chance makes them at most 1."""
    volumes = W.sum(axis=1)
    fiedler = np.linalg.eigh(W / np.sqrt(np.outer(volumes, volumes)))[1][:, -2]
    order = np.argsort(fiedler / np.sqrt(volumes))
    W, volumes, densities = W[np.ix_(order, order)], volumes[order], 1 / radii[order]
    widths, shares = against_majorant(W, volumes)
    dense, dense_shares = against_majorant(W * np.sqrt(np.outer(densities, densities)), volumes)
    is_plane, gap = dimension < 2.5, gap_share(dimension)
    judged = dense_shares if is_plane else shares
    chance = (2.2 if is_plane else 1.6) * np.sqrt(np.mean(volumes**2)) / volumes.mean()
    depths = (
        np.sqrt(widths) * (judged**-0.5 - 1) / chance * (judged <= (2 * gap if is_plane else 1))
    )
    before = np.cumsum([volumes, volumes * densities], axis=1)
    end = np.where(2 * before[0] < before[0, -1], before, before[:, -1:] - before)[:, :-1]
    is_tail = (shares >= gap) & (end[0] < 0.2 * volumes.sum()) & (end[1] / end[0] < dense / widths)
    return depths[~(is_tail & without_tails)].max(initial=0), depths[shares < gap].max(initial=0)


def gap_share(dimension: float) -> float:
    return 1 / 16 if dimension < 1.2 else 1 / 4


def chosen(W: Array, radii: Array, dimension: float, root: Branch) -> list[Array]:
    """The rows of each cluster."""
    shares = W.sum(axis=1) / W.sum()

    def strength(branch: Branch) -> float:
        a, b = (shares[side.rows].sum() for side in branch.sides)
        return float(np.log((branch.weight + 1) / (a * b * W.sum())))

    def has_gap(branch: Branch) -> bool:
        if not branch.sides:
            return False
        width = min(side.width for side in branch.sides)
        is_thin = branch.weight < gap_share(dimension) * width
        is_deep = width**0.5 - branch.weight**0.5 > 0.8 * 1.6
        return branch.weight == 0 or (is_thin and is_deep) or any(map(has_gap, branch.sides))

    def worths(branch: Branch, parent: Branch) -> tuple[float, float]:
        """Of the branch as one cluster, and of the best clusters below it."""
        if not branch.sides:
            return 0, 0
        share = shares[branch.rows].sum()
        death = strength(parent) if parent.weight > 0 else -np.log(share * W.sum())
        whole = -np.inf if has_gap(branch) else share * (1 - share**2) * (strength(branch) - death)
        return whole, sum(max(worths(side, branch)) for side in branch.sides)

    def divides(branch: Branch, parent: Branch) -> bool:
        if not branch.sides or has_gap(branch):
            return bool(branch.sides)
        own, around = W[np.ix_(branch.rows, branch.rows)], radii[branch.rows]
        if shares[branch.rows].sum() > 0.8:
            graphs = [own, own**3 * own.sum() / (own**3).sum()][: 2 if dimension < 2.5 else 1]
            return all(neck(graph, around, dimension, True)[0] > 1 for graph in graphs)
        whole, parts = worths(branch, parent)
        depth, gap_depth = neck(own, around, dimension, False)
        return gap_depth > 0.8 or (parts > whole and (dimension >= 5 or depth > 0.8))

    def below(branch: Branch, parent: Branch) -> list[Array]:
        if not divides(branch, parent):
            return [branch.rows]
        return [rows for side in branch.sides for rows in below(side, branch)]

    return below(root, root)


class NeighborClustering:
    """The clusters of `lowdim.NeighborClustering`, for rows that need no special care.

    There must be no outliers, copies, discrete columns or groups smaller than a list.
    """

    def __init__(self, n_neighbors: int = 30, random_state: int = 0) -> None:
        self.n_neighbors = n_neighbors
        self.random_state = random_state

    def fit(self, X: Array) -> Self:
        """Set `labels_`, from 0 for the largest cluster, and `probabilities_`."""
        table = np.linalg.norm(X[:, None] - X, axis=2)
        W, radii, dimension = walk_weights(table, self.n_neighbors)
        rng = np.random.default_rng(self.random_state)
        pieces = []
        for piece in members(modular_pieces(W, rng)).T > 0:
            labels = np.full(len(X), -1)
            labels[piece] = modular_pieces(W[np.ix_(piece, piece)], rng)
            pieces.append(joined(W, [Branch(labels == leaf) for leaf in np.unique(labels[piece])]))
        groups = np.array(chosen(W, radii, dimension, joined(W, pieces)), float).T
        self.labels_ = groups[:, np.argsort(-groups.sum(axis=0), kind="stable")].argmax(axis=1)
        staying = W * (self.labels_[:, None] == self.labels_) / W.sum(axis=1, keepdims=True)
        self.probabilities_ = staying @ staying.sum(axis=1)
        return self
