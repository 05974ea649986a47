"""The synthetic data of Garrido, Gómez and Roca (1999) and of Mehta et al. (2017).

The sampled sets return ``(X, T)``: the rows in three dimensions, and their true coordinates on
the sheet.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from lowdim._validation.parameters import check_integer, check_real

__all__ = ["chained_rings", "corner_planes", "punctured_sphere", "swiss_roll", "twisted_band"]

_Points = NDArray[np.float64]


def twisted_band() -> _Points:
    """17 segments of 5 points that make half a turn.

    Returns
    -------
    X : ndarray of shape (85, 3)
    """
    segment = np.repeat(np.arange(17), 5)
    across = np.tile(np.linspace(-0.4, 0.4, 5), 17)
    angle = np.pi * segment / 16
    return np.column_stack(
        [0.5 + across * np.cos(angle), 0.1 + 0.05 * segment, 0.5 + across * np.sin(angle)]
    )


def chained_rings() -> _Points:
    """Two ellipses of 41 points at right angles, each through the other's centre.

    Returns
    -------
    X : ndarray of shape (82, 3)
    """
    angle = 2 * np.pi * np.arange(41) / 41
    radius = 0.8 / 3
    along, across, level = radius * np.cos(angle), 0.5 + 0.4 * np.sin(angle), np.full(41, 0.5)
    first = np.column_stack([0.1 + radius + along, across, level])
    second = np.column_stack([0.9 - radius + along, level, across])
    return np.vstack([first, second])


def swiss_roll(
    n_samples: int = 2000, *, noise: float = 0.0, random_state: Any = None
) -> tuple[_Points, _Points]:
    """A sheet rolled one and a half times.

    Parameters
    ----------
    n_samples : int, default=2000
        The number of rows.
    noise : float, default=0.0
        The standard deviation of Gaussian noise added to each column.
    random_state : int, RandomState or None
        The seed.

    Returns
    -------
    X : ndarray of shape (n_samples, 3)
    T : ndarray of shape (n_samples, 2)
        The length along the spiral, and the height.

    Examples
    --------
    >>> import lowdim
    >>> X, T = lowdim.datasets.swiss_roll(500, random_state=0)
    >>> X.shape, T.shape
    ((500, 3), (500, 2))
    """
    random = _generator(n_samples, noise, random_state)
    turn = random.uniform(1.5 * np.pi, 4.5 * np.pi, n_samples)
    height = random.uniform(0, 21, n_samples)
    length = (turn * np.sqrt(1 + turn**2) + np.arcsinh(turn)) / 2
    X = np.column_stack([turn * np.cos(turn), height, turn * np.sin(turn)])
    return _with_noise(X, noise, random), np.column_stack([length, height])


def corner_planes(
    n_samples: int = 1000, *, angle: float = 45.0, noise: float = 0.0, random_state: Any = None
) -> tuple[_Points, _Points]:
    """The square [-1, 1]², with one half lifted by `angle` degrees.

    The other parameters and the result are as in `swiss_roll`.
    """
    check_real("angle", angle, 0, 180)
    random = _generator(n_samples, noise, random_state)
    T = random.uniform(-1, 1, (n_samples, 2))
    lift = np.where(T[:, 0] > 0, np.radians(angle), 0)
    X = np.column_stack([T[:, 0] * np.cos(lift), T[:, 1], T[:, 0] * np.sin(lift)])
    return _with_noise(X, noise, random), T


def punctured_sphere(
    n_samples: int = 1000, *, noise: float = 0.0, random_state: Any = None
) -> tuple[_Points, _Points]:
    """The square [-5, 5]², projected stereographically on a sphere that stays open at the top.

    The parameters and the result are as in `swiss_roll`.
    """
    random = _generator(n_samples, noise, random_state)
    T = random.uniform(-5, 5, (n_samples, 2))
    shrink = 4 / (4 + (T**2).sum(axis=1, keepdims=True))
    return _with_noise(np.hstack([shrink * T, 2 * (1 - shrink)]), noise, random), T


def _generator(n_samples: int, noise: float, random_state: Any) -> np.random.RandomState:
    check_integer("n_samples", n_samples, 1)
    check_real("noise", noise, 0)
    return check_random_state(random_state)


def _with_noise(X: _Points, noise: float, random: np.random.RandomState) -> _Points:
    return X + random.normal(scale=noise, size=X.shape) if noise else X
