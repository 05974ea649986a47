"""NeighborMap with exact sums over all pairs, for a few thousand distinct rows."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

LEAST_RADIUS = 1.5


def squared_distances(X: Floats) -> Floats:
    norms = (X * X).sum(axis=1)
    return np.maximum(norms[:, None] + norms - 2 * X @ X.T, 0)


def conditional(squares: Floats, n_neighbors: int, perplexity: float) -> Floats:
    """Each row's weights on its neighbours, which fall with the squared distances and sum to 1."""
    squares = squares.copy()
    np.fill_diagonal(squares, np.inf)
    near = np.argsort(squares, axis=1, kind="stable")[:, :n_neighbors]
    gaps = np.take_along_axis(squares, near, axis=1)
    gaps = (gaps - gaps[:, :1]) / gaps.mean()
    log_rate = np.zeros((len(squares), 1))
    for stride in 16 / 2 ** np.arange(30):  # Bisection.
        weights = np.exp(-np.exp(log_rate) * gaps)
        weights /= weights.sum(axis=1, keepdims=True)
        entropy = -(weights * np.log(weights + 1e-300)).sum(axis=1, keepdims=True)
        log_rate += stride * np.sign(entropy - np.log(perplexity))
    P = np.zeros_like(squares)
    np.put_along_axis(P, near, weights, axis=1)
    return P


def affinities(X: Floats, n_neighbors: int = 30) -> Floats:
    """P of van der Maaten and Hinton (2008) on each row's neighbours, with 0.7 of their number as
    the perplexity."""
    P = conditional(squared_distances(X - X.mean(axis=0)), n_neighbors, 0.7 * n_neighbors)
    return (P + P.T) / (2 * len(X))


def divergence(P: Floats, Y: Floats, exaggeration: float = 1) -> tuple[float, Floats]:
    """KL(P | Q), and the gradient in which the attraction counts `exaggeration` times."""
    kernel = 1 / (1 + squared_distances(Y))
    np.fill_diagonal(kernel, 0)
    Q = kernel / kernel.sum()
    forces = 4 * (exaggeration * P - Q) * kernel
    value = (P[P > 0] * np.log(P[P > 0] / Q[P > 0])).sum()
    return float(value), _sums(forces, Y)


def unit_sized(Y: Floats) -> Floats:
    """Centred, with a root-mean-square radius of 1."""
    Y = Y - Y.mean(axis=0)
    return Y / np.sqrt((Y * Y).sum() / len(Y))


def descend(
    P: Floats,
    guide: Floats,
    exaggerations: Floats,
    *,
    radius: float,
    pull: float,
    tolerance: float = np.inf,
    rate: float = 2.2,
    momentum: float = 0.93,
    n_fading: int = 0,
) -> Floats:
    """One step for each of `exaggerations`, from `guide` at `radius`, and with a pull to it."""
    n = len(P)
    Y, velocity, gains = radius * guide, np.zeros_like(guide), np.ones_like(guide)
    balance = np.inf
    for step, wanted in enumerate(exaggerations):
        kernel = 1 / (1 + squared_distances(Y))
        np.fill_diagonal(kernel, 0)
        attraction = n * _sums(P * kernel, Y)
        repulsion = n * _sums(kernel**2, Y) / kernel.sum()
        # The attraction may not shrink the map below its least radius.
        square = (Y * Y).sum() / n
        exaggeration = min(wanted, max(1, balance * square / LEAST_RADIUS**2))
        balance = (repulsion * Y).sum() / (attraction * Y).sum()
        # The pull is to the part of the guide that the map lacks, and lets go of rows far from it.
        lacking = guide - (guide * Y).sum() / (Y * Y).sum() * Y
        lacking /= 1 + (lacking * lacking).sum(axis=1, keepdims=True) / tolerance**2
        held = pull / max(1, np.sqrt(square)) * lacking
        fading = min(1, (len(exaggerations) - step) / (n_fading + 1))
        push = rate * fading * ((held + repulsion) / exaggeration - attraction)
        gains = np.where(push * velocity > 0, gains + 0.2, 0.8 * gains + 0.01)
        velocity = np.clip(momentum * velocity + gains * push, -1, 1)
        Y = Y - Y.mean(axis=0) + velocity
    return Y


def _sums(weights: Floats, Y: Floats) -> Floats:
    """For each row i, the sum over j of weights[i, j] (Y[i] - Y[j])."""
    return weights.sum(axis=1)[:, None] * Y - weights @ Y


def _easing(early: float, late: float, n_early: int, n_easing: int, n_steps: int) -> Floats:
    eased = np.clip((np.arange(n_steps) - n_early + 1) / (n_easing + 1), 0, 1)
    return np.asarray(early * (late / early) ** eased)


class NeighborMap:
    """The method of `lowdim.NeighborMap` for up to three components, with one coarse level.

    Its layout is the principal axes, and its coarse graph has formed around every fourth row.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_neighbors: int = 30,
        separation: float = 1.04,
        distance_weight: float = 0.25,
        init: ArrayLike | None = None,
        max_iter: int = 200,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.separation = separation
        self.distance_weight = distance_weight
        self.init = init
        self.max_iter = max_iter

    def fit(self, X: ArrayLike) -> Self:
        rows = np.asarray(X, float)
        P = affinities(rows, self.n_neighbors)
        if self.init is None:
            guide, firmness = self._coarse_map(rows, P)
            pull, tolerance = 26 * self.distance_weight * firmness, 0.2
            radius = max(LEAST_RADIUS, 0.06 * np.sqrt(len(P)))
        else:
            guide = _drawn_in(np.array(self.init, float), reach=4)
            pull, tolerance, radius = 24 * self.distance_weight, np.inf, 15.0
        steps, late = self.max_iter, self.separation
        exaggerations = _easing(max(3, late), late, 0, int(0.35 * steps), steps)
        Y = descend(
            P,
            guide,
            exaggerations,
            radius=radius,
            pull=pull,
            tolerance=tolerance,
            n_fading=int(0.3 * steps),
        )
        self.embedding_, self.kl_divergence_ = Y, divergence(P, Y)[0]
        return self

    def fit_transform(self, X: ArrayLike) -> Floats:
        return self.fit(X).embedding_

    def _coarse_map(self, X: Floats, P: Floats) -> tuple[Floats, float]:
        """The map of a coarse graph, spread over all rows, and how firmly to keep it."""
        # Each row joins the seed to which it is most tied, directly or through another row.
        seeds = np.arange(0, len(P), 4)
        parents = (P[:, seeds] + P @ P[:, seeds]).argmax(axis=1)
        parents[seeds] = np.arange(len(seeds))
        members = np.eye(len(seeds))[parents]
        coarse = members.T @ P @ members
        np.fill_diagonal(coarse, 0)
        coarse[coarse < np.sort(coarse, axis=1)[:, -20:][:, :1]] = 0
        coarse /= np.maximum(coarse.sum(axis=1, keepdims=True), 1e-300)

        U, lengths, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
        layout = _drawn_in((U * lengths)[seeds, : self.n_components], reach=1)
        late = max(3.5, self.separation)
        fewness = np.sqrt(min(1 + 4000 / len(P), 8))
        weight = fewness * self.distance_weight
        Y = descend(
            (coarse + coarse.T) / (2 * coarse.sum()),
            layout,
            _easing(max(12, late), late, 48, 72, 160),
            radius=1,
            pull=0.4 * weight,
            rate=1.3,
            momentum=0.85,
        )
        firmness = max(1 - LEAST_RADIUS / np.sqrt((Y * Y).sum() / len(Y)), 0.1)

        # A smooth field bends the map towards the layout, and averaging spreads it over the rows.
        Y = unit_sized(Y)
        field = np.exp(-squared_distances(Y) / (2 * (0.3 / fewness) ** 2))
        share = 1 - np.exp(-2.4 * fewness * weight)
        Y = (Y + share * field @ (layout - Y) / field.sum(axis=1, keepdims=True))[parents]
        for _ in range(3):
            Y = P @ Y / P.sum(axis=1, keepdims=True)
        return unit_sized(Y), firmness / fewness


def _drawn_in(A: Floats, reach: float) -> Floats:
    """What lies beyond `reach` times the radius of the inner four fifths is drawn in."""
    A = A - np.median(A, axis=0)
    radii = np.linalg.norm(A, axis=1, keepdims=True)
    ratios = np.maximum(radii / (reach * np.quantile(radii, 0.8)), 1)
    return unit_sized(A * (1 + 0.5 * np.tanh(2 * (ratios - 1))) / ratios)
