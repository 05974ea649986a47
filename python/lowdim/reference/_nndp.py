"""NNDP as Garrido, Gómez and Roca (1999) give it. Equation numbers are theirs."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


class NNDP:
    """The paper's network in NumPy alone, trained by Adam on all pairs. For reading and testing.

    Parameters
    ----------
    n_components : int
        Units in the neck.
    hidden_layer_sizes : sequence of int
        The layers between the input and the neck, which are mirrored after it.
    alpha : "decay" or float
        The share of the reconstruction error in eq. 5.
    max_iter : int
        Steps from each start.
    n_init : int
        Starts, of which the best is kept.
    random_state : int or None
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        hidden_layer_sizes: Sequence[int] = (32,),
        alpha: str | float = "decay",
        max_iter: int = 500,
        n_init: int = 16,
        random_state: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.hidden_layer_sizes = hidden_layer_sizes
        self.alpha = alpha
        self.max_iter = max_iter
        self.n_init = n_init
        self.random_state = random_state

    def fit(self, X: ArrayLike) -> Self:
        """Train on the rows of `X`, and set ``embedding_``, ``scale_`` and ``distance_error_``."""
        X = np.asarray(X, dtype=float)
        self.offset_ = X.mean(axis=0)
        self.unit_ = np.abs(X - self.offset_).max() / 0.4
        inputs = self._scaled(X)
        distances = self.distances(inputs)
        rng = np.random.default_rng(self.random_state)
        runs = [self._train(inputs, distances, rng) for _ in range(self.n_init)]
        self.weights_ = min(runs, key=lambda run: run[0])[1]

        necks = self._necks(X)
        given, found = self.unit_ * distances, self.distances(necks)
        self.scale_ = np.sum(given * found) / np.sum(found**2)  # Eq. 9.
        self.embedding_ = self.scale_ * necks  # Eq. 8.
        residuals = given - self.scale_ * found
        self.distance_error_ = np.linalg.norm(residuals) / np.linalg.norm(given)  # Eq. 10.
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Place rows on the fitted map."""
        return np.asarray(self.scale_ * self._necks(np.asarray(X, dtype=float)))

    def fit_transform(self, X: ArrayLike) -> Array:
        """Fit, and return the map of `X`."""
        return np.asarray(self.fit(X).embedding_)

    @staticmethod
    def distances(points: Array) -> Array:
        """Eq. 1 and 2, for all pairs."""
        points = points - points.mean(axis=0)
        lengths = np.sum(points**2, axis=1)
        squares = points @ (-2 * points).T
        squares += lengths
        squares += lengths[:, None]
        np.fill_diagonal(squares, 0)
        return np.asarray(np.sqrt(np.maximum(squares, 0, out=squares), out=squares))

    def loss(
        self, weights: Array, inputs: Array, distances: Array, alpha: float
    ) -> tuple[float, Array]:
        """Eq. 5 and its gradient, for inputs in [0, 1] and the distances between them."""
        n, m = inputs.shape[1], self.n_components
        layers = self._layers(weights, n)
        values = _forward(layers, inputs)
        neck = len(layers) // 2

        errors = values[-1] - inputs  # Eq. 6.
        found = self.distances(values[neck] / np.sqrt(m / n))
        residuals = found - distances  # Eq. 7, times sqrt(n).
        loss = alpha * np.sum(errors**2) + (1 - alpha) * np.vdot(residuals, residuals) / n

        # Each pair pulls its two points along the line between them, unless they coincide.
        pulls = np.divide(residuals, found, out=found, where=found > 0)
        neck_delta = 4 / m * (pulls.sum(axis=1)[:, None] * values[neck] - pulls @ values[neck])
        delta = 2 * alpha * errors
        gradients = []
        for at in range(len(layers), 0, -1):
            if at == neck:
                delta += (1 - alpha) * neck_delta
            delta *= values[at] * (1 - values[at])
            gradients.append(np.vstack([values[at - 1].T @ delta, delta.sum(axis=0)]).ravel())
            delta = delta @ layers[at - 1][:-1].T
        return float(loss), np.concatenate(gradients[::-1])

    def _train(
        self, inputs: Array, distances: Array, rng: np.random.Generator
    ) -> tuple[float, Array]:
        matrices = [rng.normal(0, 4 / np.sqrt(a), (a, b)) for a, b in self._shapes(inputs.shape[1])]
        weights = np.concatenate([np.vstack([w, -0.5 * w.sum(axis=0)]).ravel() for w in matrices])
        mean, square = np.zeros_like(weights), np.zeros_like(weights)
        for step in range(1, self.max_iter + 1):
            progress = step / self.max_iter
            alpha = 0.9 * max(0, 1 - 4 * progress) if isinstance(self.alpha, str) else self.alpha
            loss, gradient = self.loss(weights, inputs, distances, alpha)
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            rate = 0.05 * min(10 * progress, 1, 2 - 2 * progress)
            weights -= rate * mean / (np.sqrt(square) + 1e-12)
        return loss, weights

    def _scaled(self, X: Array) -> Array:
        """Eq. 4, which puts the training rows within [0.1, 0.9]."""
        return np.asarray((X - self.offset_) / self.unit_ + 0.5)

    def _necks(self, X: Array) -> Array:
        layers = self._layers(self.weights_, X.shape[1])
        return _forward(layers[: len(layers) // 2], self._scaled(X))[-1]

    def _shapes(self, n_features: int) -> list[tuple[int, int]]:
        half = [n_features, *self.hidden_layer_sizes]
        return list(pairwise([*half, self.n_components, *half[::-1]]))

    def _layers(self, weights: Array, n_features: int) -> list[Array]:
        """Views of the flat weights: a matrix for each layer, with the biases as its last row."""
        shapes = self._shapes(n_features)
        parts = np.split(weights, np.cumsum([(a + 1) * b for a, b in shapes])[:-1])
        return [part.reshape(a + 1, b) for part, (a, b) in zip(parts, shapes, strict=True)]


def _forward(layers: list[Array], inputs: Array) -> list[Array]:
    """The inputs, and the sigmoids of each layer."""
    values = [inputs]
    for layer in layers:
        values.append(0.5 + 0.5 * np.tanh((values[-1] @ layer[:-1] + layer[-1]) / 2))
    return values
