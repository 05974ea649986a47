"""NeighborMap with exact sums over all pairs, for a few thousand distinct rows."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def squared_distances(X: Floats) -> Floats:
    norms = (X * X).sum(axis=1)
    return np.maximum(norms[:, None] + norms - 2 * X @ X.T, 0)


def affinities(X: Floats, n_neighbors: int = 30) -> Floats:
    """P of van der Maaten and Hinton (2008) on each row's neighbours, with 0.7 of their number as
    the perplexity."""
    squares = squared_distances(X - X.mean(axis=0))
    np.fill_diagonal(squares, np.inf)
    near = np.argsort(squares, axis=1, kind="stable")[:, :n_neighbors]
    gaps = np.take_along_axis(squares, near, axis=1)
    gaps = (gaps - gaps[:, :1]) / gaps.mean()
    log_rate = np.zeros((len(X), 1))
    for stride in 16 / 2 ** np.arange(30):  # Bisection.
        weights = np.exp(-np.exp(log_rate) * gaps)
        weights /= weights.sum(axis=1, keepdims=True)
        entropy = -(weights * np.log(weights + 1e-300)).sum(axis=1, keepdims=True)
        log_rate += stride * np.sign(entropy - np.log(0.7 * n_neighbors))
    P = np.zeros_like(squares)
    np.put_along_axis(P, near, weights, axis=1)
    return (P + P.T) / (2 * len(X))


def divergence(P: Floats, Y: Floats, exaggeration: float = 1) -> tuple[float, Floats]:
    """KL(P | Q), and the gradient in which the attraction counts `exaggeration` times."""
    kernel = 1 / (1 + squared_distances(Y))
    np.fill_diagonal(kernel, 0)
    Q = kernel / kernel.sum()
    forces = 4 * (exaggeration * P - Q) * kernel
    value = (P[P > 0] * np.log(P[P > 0] / Q[P > 0])).sum()
    return float(value), forces.sum(axis=1)[:, None] * Y - forces @ Y


class NeighborMap:
    """The descent of `lowdim.NeighborMap`. Its layout is `init`, or else the principal axes."""

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_neighbors: int = 30,
        separation: float = 1.3,
        distance_weight: float = 0.25,
        init: ArrayLike | None = None,
        max_iter: int = 400,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.separation = separation
        self.distance_weight = distance_weight
        self.init = init
        self.max_iter = max_iter

    def fit(self, X: ArrayLike) -> Self:
        rows = np.asarray(X, float)
        n = len(rows)
        P, A = affinities(rows, self.n_neighbors), self._layout(rows)
        Y, velocity, gains = A.copy(), np.zeros_like(A), np.ones_like(A)
        for step in range(self.max_iter):
            # The attraction is 12 times too strong while the clusters form, and then eases.
            eased = np.clip((step - self.max_iter // 8 + 1) / (self.max_iter // 10 + 1), 0, 1)
            exaggeration = 12 * (self.separation / 12) ** eased
            # The pull is towards the part of the layout that the map lacks.
            radius = max(1, np.sqrt((Y * Y).sum() / n))
            lacking = A - (A * Y).sum() / (Y * Y).sum() * Y
            pull = 4 * self.distance_weight / (n * radius) * lacking
            push = n / (3 * exaggeration) * (pull - divergence(P, Y, exaggeration)[1])
            gains = np.where(push * velocity > 0, gains + 0.2, 0.8 * gains + 0.01)
            velocity = np.clip(0.85 * velocity + gains * push, -1, 1)
            Y = Y - Y.mean(axis=0) + velocity
        self.embedding_, self.kl_divergence_ = Y, divergence(P, Y)[0]
        return self

    def fit_transform(self, X: ArrayLike) -> Floats:
        return self.fit(X).embedding_

    def _layout(self, X: Floats) -> Floats:
        """Centred, with its outer fifth drawn in, and with a radius of 1."""
        if self.init is None:
            U, lengths, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
            A = (U * lengths)[:, : self.n_components]
        else:
            A = np.array(self.init, float)
        A -= np.median(A, axis=0)
        radii = np.linalg.norm(A, axis=1, keepdims=True)
        ratios = np.maximum(radii / np.quantile(radii, 0.8), 1)
        A *= (1 + 0.5 * np.tanh(2 * (ratios - 1))) / ratios
        A -= A.mean(axis=0)
        return A / np.sqrt((A * A).sum() / len(A))
