"""Sheets, curves and solids with known coordinates, on which the graph methods are judged."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from lowdim import datasets

Array = NDArray[Any]
Generator = np.random.Generator
Sample = tuple[Array, Array]


def _spiral(turns: float, height: float, n: int, rng: Generator) -> Sample:
    """Sampled evenly by area, with layers 2 pi apart."""
    squares = rng.uniform(25, (5 + 2 * np.pi * turns) ** 2, n)
    angle, across = np.sqrt(squares), rng.uniform(0, height, n)
    return np.c_[angle * np.cos(angle), across, angle * np.sin(angle)], np.c_[squares, across]


def _roll(n: int, rng: Generator) -> Sample:
    return datasets.swiss_roll(n, random_state=int(rng.integers(1 << 30)))


def _roll_with_hole(n: int, rng: Generator) -> Sample:
    X, T = _roll(2 * n, rng)
    kept = np.flatnonzero((np.abs(T - T.mean(axis=0)) > 0.6 * T.std(axis=0)).any(axis=1))[:n]
    return X[kept], T[kept]


def _bend(n: int, rng: Generator) -> Sample:
    """A shallow one, with Gaussian tails."""
    T = rng.normal(size=(n, 2)) * [2, 1]
    return np.c_[8 * np.sin(T[:, 0] / 8), T[:, 1], 8 * np.cos(T[:, 0] / 8)], T


def _uneven_arch(n: int, rng: Generator) -> Sample:
    T = np.c_[5 * rng.beta(0.8, 2.5, n), rng.uniform(0, 2, n)]
    return np.c_[np.cos(T[:, 0]), np.sin(T[:, 0]), T[:, 1]], T


def _height(height: Callable[[Array, Array], Array], n: int, rng: Generator) -> Sample:
    T = rng.uniform(-1, 1, (n, 2))
    return np.c_[T, height(*T.T)], T


def _cap(n: int, rng: Generator) -> Sample:
    """A sphere down to 20 degrees below its equator, and its equidistant projection."""
    polar, turn = np.arccos(rng.uniform(-0.34, 1, n)), rng.uniform(0, 2 * np.pi, n)
    heading = np.c_[np.cos(turn), np.sin(turn)]
    return np.c_[np.sin(polar)[:, None] * heading, np.cos(polar)], polar[:, None] * heading


def _ramp(n: int, rng: Generator) -> Sample:
    """A twisted ribbon."""
    T = rng.uniform([0, -1], [6, 1], (n, 2))
    return np.c_[T[:, 1] * np.cos(T[:, 0]), T[:, 1] * np.sin(T[:, 0]), 1.5 * T[:, 0]], T


def _spring(n: int, rng: Generator) -> Sample:
    t = rng.uniform(0, 6 * np.pi, n)
    return np.c_[np.cos(t), np.sin(t), 0.15 * t], t[:, None]


def _knot(n: int, rng: Generator) -> Sample:
    t = rng.uniform(0, 2 * np.pi, n)
    X = np.c_[np.sin(t) + 2 * np.sin(2 * t), np.cos(t) - 2 * np.cos(2 * t), np.sin(3 * t)]
    return X, np.c_[np.cos(t), np.sin(t)]


def _spot(n: int, rng: Generator) -> Sample:
    """Pictures of a blurred spot that moves."""
    T = rng.uniform(4, 12, (n, 2))
    across, down = (np.exp(-((np.arange(16) - T[:, [axis]]) ** 2) / 8) for axis in (0, 1))
    return (across[:, :, None] * down[:, None, :]).reshape(n, -1), T


def _ringing(n: int, rng: Generator) -> Sample:
    """Damped oscillations, by frequency and decay."""
    T = rng.uniform([8, 1], [16, 4], (n, 2))
    time = np.linspace(0, 1, 100)
    return np.exp(-T[:, [1]] * time) * np.sin(T[:, [0]] * time), T


def _sensors(dimension: int, n: int, rng: Generator) -> Sample:
    """What 40 sensors receive of a source that moves among them."""
    T = rng.uniform(size=(n, dimension))
    sensors = rng.uniform(-0.2, 1.2, (40, dimension))
    return 1 / (1 + 10 * ((T[:, None] - sensors) ** 2).sum(axis=2)), T


def _cone(n: int, rng: Generator) -> Sample:
    """Slit open, and unrolled to a fan."""
    slant, turn = np.sqrt(rng.uniform(1, 9, n)), rng.uniform(0, 5.4, n)
    X = slant[:, None] * np.c_[0.4 * np.cos(turn), 0.4 * np.sin(turn), np.full(n, 0.84**0.5)]
    return X, slant[:, None] * np.c_[np.cos(0.4 * turn), np.sin(0.4 * turn)]


def _bar(n: int, rng: Generator) -> Sample:
    """Pictures of a blurred bar that turns and moves sideways."""
    T = rng.uniform([0, -3], [1.5, 3], (n, 2))
    across, down = (grid.ravel() for grid in np.mgrid[-7:8, -7:8])
    off = across * np.cos(T[:, [0]]) + down * np.sin(T[:, [0]]) - T[:, [1]]
    return np.exp(-(off**2) / 8), T


def _two_lines(n: int, rng: Generator) -> Sample:
    """Spectra whose two lines shift by themselves."""
    T = rng.uniform([0.15, 0.6], [0.4, 0.85], (n, 2))
    return np.exp(-(((np.linspace(0, 1, 120) - T[:, :, None]) / 0.06) ** 2)).sum(axis=1), T


def _network(n: int, rng: Generator) -> Sample:
    """Three inputs after two random layers."""
    T = rng.uniform(-1, 1, (n, 3))
    return np.tanh(np.tanh(T @ rng.normal(size=(3, 30))) @ rng.normal(0, 0.25, (30, 30))), T


def _mixed_units(n: int, rng: Generator) -> Sample:
    """A wavy sheet whose columns are sheared, and in units far apart."""
    T = rng.uniform([0, 0], [5, 2], (n, 2))
    X = np.c_[T[:, 0] + 0.6 * np.sin(2 * T[:, 0]), T[:, 1], np.sin(1.5 * T[:, 0])]
    return X @ [[1, 0, 0], [4, 30, 0], [0, 20, 1]], T


def _rectangle(n: int, rng: Generator) -> Sample:
    T = rng.uniform(0, [2, 1], (n, 2))
    return T, T


def _s_curve(n: int, rng: Generator) -> Sample:
    T = rng.uniform([-1.5 * np.pi, 0], [1.5 * np.pi, 2], (n, 2))
    return np.c_[np.sin(T[:, 0]), T[:, 1], np.sign(T[:, 0]) * (np.cos(T[:, 0]) - 1)], T


def _solid(n: int, rng: Generator) -> Sample:
    """Five inputs, seen through 50 random waves."""
    T = rng.uniform(-1, 1, (n, 5))
    return np.sin(T @ rng.normal(0, 0.67, (5, 50)) + rng.uniform(0, 2 * np.pi, 50)), T


def _pleat(layers: int, gap: float, n: int, rng: Generator) -> Sample:
    """A curved sheet that is folded back and forth, with about `gap` between its layers."""
    T = rng.uniform(size=(n, 2))
    angle, radius = 1.2 * np.cos(layers * np.pi * T[:, 0]), 1 + layers * gap * T[:, 0]
    return np.c_[radius * np.sin(angle), 2 * T[:, 1], radius * np.cos(angle)], T


def _tight_roll(turns: int, height: float, n: int, rng: Generator) -> Sample:
    """Sampled evenly by angle, and so most thinly on its outer layers."""
    angle, across = rng.uniform([5, 0], [5 + 2 * np.pi * turns, height], (n, 2)).T
    return np.c_[angle * np.cos(angle), across, angle * np.sin(angle)], np.c_[angle**2, across]


def _in_clumps(low: list[float], high: list[float], spread: float, n: int, rng: Generator) -> Array:
    """Twelve Gaussian clumps, and a tenth of the rows spread evenly."""
    T = rng.uniform(low, high, (12, 2))[rng.integers(12, size=n)] + rng.normal(0, spread, (n, 2))
    T[: n // 10] = rng.uniform(low, high, (n // 10, 2))
    return T


def _clumped_s(n: int, rng: Generator) -> Sample:
    T = _in_clumps([-4.2, 0], [4.2, 2], 0.25, n, rng)
    return np.c_[np.sin(T[:, 0]), T[:, 1], np.sign(T[:, 0]) * (np.cos(T[:, 0]) - 1)], T


def _clumped_wave(n: int, rng: Generator) -> Sample:
    T = _in_clumps([0, 0], [3, 3], 0.25, n, rng)
    return np.c_[T, 0.15 * np.sin(3 * T[:, 0])], T


def _scan_lines(n: int, rng: Generator) -> Sample:
    """An arch that is sampled along eight lines."""
    T = np.c_[rng.uniform(0, 2, n), rng.integers(8, size=n) / 4]
    return np.c_[T[:, 0], np.sin(T[:, 1]), np.cos(T[:, 1])], T


def _drawn(make: Callable[..., Sample], shear: float, n: int, rng: Generator) -> Sample:
    X, T = make(n, random_state=int(rng.integers(1 << 30)))
    return X @ [[1, 0, shear / 2], [shear, 1, 0], [0, 0, 1]], T


def _beside_noise(
    make: Callable[[int, Generator], Sample], spreads: Array, n: int, rng: Generator
) -> Sample:
    X, T = make(n, rng)
    return np.c_[X, rng.normal(size=(n, len(spreads))) * spreads], T


#: Each with the standard deviation of its noisy version.
_MAKERS: dict[str, tuple[Callable[[int, Generator], Sample], float]] = {
    "roll": (_roll, 0.4),
    "roll with a hole": (_roll_with_hole, 0.2),
    "spiral": (partial(_spiral, 2, 15), 0.3),
    "bend": (_bend, 0.05),
    "uneven arch": (_uneven_arch, 0.04),
    "saddle": (partial(_height, lambda u, v: u * u - v * v), 0.04),
    "ripples": (partial(_height, lambda u, v: 0.2 * np.sin(5 * u) * np.cos(2 * v)), 0.03),
    "cap": (_cap, 0.04),
    "ramp": (_ramp, 0.05),
    "spring": (_spring, 0.05),
    "knot": (_knot, 0.1),
    "spot": (_spot, 0.05),
    "ringing": (_ringing, 0.02),
    "sensors": (partial(_sensors, 2), 0.03),
    "sensors in 3-D": (partial(_sensors, 3), 0.02),
    "cone": (_cone, 0.05),
    "bar": (_bar, 0.05),
    "two lines": (_two_lines, 0.03),
    "network": (_network, 0.03),
    "mixed units": (_mixed_units, 0.03),
}
NAMES = [name + suffix for name in _MAKERS for suffix in ("", ", noisy")]

#: Sheets beside columns of noise, up to about the level at which Isomap fails. Uneven columns have
#: from 0.2 to 1.8 times the standard deviation that is named.
_NOISE_COLUMNS = {
    f"{name}, {count} {kind} columns of {level}": partial(_beside_noise, make, level * spreads)
    for name, make, levels in [
        ("rectangle", _rectangle, {10: (0.1, 0.24), 50: (0.07, 0.19), 200: (0.05, 0.14)}),
        ("S", _s_curve, {10: (0.1, 0.33), 50: (0.07, 0.2), 200: (0.05, 0.12)}),
    ]
    for count, (low, high) in levels.items()
    for level, kind, spreads in [
        (low, "even", np.ones(count)),
        (low, "uneven", np.linspace(0.2, 1.8, count)),
        (high, "even", np.ones(count)),
    ]
}
NOISE_COLUMN_NAMES = list(_NOISE_COLUMNS)

#: Sheets whose map is easily wrong while it keeps most neighbours.
_TRAPS: dict[str, tuple[Callable[[int, Generator], Sample], float]] = {
    **{
        f"{layers} layers {gap} apart": (partial(_pleat, layers, gap), gap / 20)
        for layers in (2, 3, 5)
        for gap in (0.01, 0.03, 0.1)
    },
    **{
        f"{turns} turns {height} high": (partial(_tight_roll, turns, height), 0.2)
        for turns in (3, 4, 6, 8)
        for height in (10, 21, 100)
    },
    "scan lines": (_scan_lines, 0.001),
    "clumped S": (_clumped_s, 0.1),
    "clumped wave": (_clumped_wave, 0.06),
    "shallow bowl": (partial(_height, lambda u, v: 0.1 * (u * u + v * v)), 0.003),
    "bump": (partial(_height, lambda u, v: 0.1 * np.exp(-8 * (u * u + v * v))), 0.003),
    "crease": (partial(_drawn, datasets.corner_planes, 0), 0.003),
    "sheared roll": (partial(_drawn, datasets.swiss_roll, 3), 0.1),
    "sheared sphere": (partial(_drawn, datasets.punctured_sphere, 3), 0.003),
}
TRAP_NAMES = [name + suffix for name in _TRAPS for suffix in ("", ", noisy")]
SOLID = "five dimensions"
_MAKERS |= _TRAPS
_MAKERS |= {name: (make, 0) for name, make in (_NOISE_COLUMNS | {SOLID: _solid}).items()}


def manifold(name: str, n_rows: int, seed: int) -> Sample:
    """Rows, and their true coordinates."""
    make, noise = _MAKERS[name.removesuffix(", noisy")]
    rng = np.random.default_rng(seed)
    X, truth = make(n_rows, rng)
    return X + rng.normal(scale=noise * name.endswith("noisy"), size=X.shape), truth


def recovered(name: str, Y: Array, truth: Array) -> float:
    """R² of the true coordinate that the map tells worst.

    It is told by an affine function or, as a knot has no flat chart, by the 10 nearest on the map.
    """
    Y = (Y - Y.mean(axis=0)) / np.maximum(Y.std(axis=0), 1e-300)
    if name.startswith("knot"):
        told = truth[KDTree(Y).query(Y, range(2, 12))[1]].mean(axis=1)
    else:
        told = truth.mean(axis=0) + Y @ np.linalg.lstsq(Y, truth - truth.mean(axis=0))[0]
    return max(0.0, float((1 - ((truth - told) ** 2).mean(axis=0) / truth.var(axis=0)).min()))
