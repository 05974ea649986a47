"""A scale for each column of numbers that neither a long tail nor a few wrong cells can spoil.

A long-tailed column is taken in logarithms. Any column then stays linear up to fences far outside
its bulk, and grows as a logarithm beyond them, so an outlier still stands out, but sets no unit.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim._frames.cells import is_constant
from lowdim._groups.effects import quantiles

#: In widths of the bulk, from its 10th to its 90th percentile. For a normal column, 6.4 σ.
FENCE = 2.0
#: A column with fewer values has steps of its own, which logarithms would only make uneven.
FEWEST_VALUES = 20


def measure_tails(X: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[Any], NDArray[Any]]:
    """The `tails` that `tamed` needs, and the offset and unit of its result."""
    columns = np.array(X.T, np.float64, order="C")
    low, middle, high = quantiles(columns, [0.1, 0.5, 0.9])
    knees = np.zeros(len(columns))
    for at in np.flatnonzero((low >= 0) & (high / 2 - middle / 2 > middle - low)):
        knees[at] = _knee(columns[at])
    columns = np.ascontiguousarray(_bent(columns.T, knees).T)
    least, low, middle, high, most = np.nan_to_num(quantiles(columns, [0, 0.1, 0.5, 0.9, 1]))
    gaps = np.abs(columns - middle[:, None])
    step = quantiles(np.where(gaps > 0, gaps, np.nan), [0.5])[0]
    step = np.where(is_constant(least, most, X.dtype), np.maximum(np.abs(most), 1), step)
    width = np.maximum(high - low, step)
    # In widths, where squares cannot overflow.
    near = (columns.clip((low - width)[:, None], (high + width)[:, None]).T - middle) / width
    spread = width * np.ma.masked_invalid(near).std(axis=0).filled(0)
    # Two values, however rare one is, are as far apart as two levels of a category.
    unit = np.maximum(spread, step / np.sqrt(2))
    return np.array([knees, low - FENCE * width, high + FENCE * width, FENCE * width]), middle, unit


def tamed(X: NDArray[Any], tails: NDArray[np.float64]) -> NDArray[np.float64]:
    knees, low, high, width = tails
    X = _bent(X, knees)
    rows, at = np.nonzero((low > X) | (high < X))
    beyond = X[rows, at] - (fences := X[rows, at].clip(low[at], high[at]))
    X[rows, at] = fences + np.sign(beyond) * width[at] * np.log1p(np.abs(beyond) / width[at])
    return X


def untamed(X: NDArray[Any], tails: NDArray[np.float64]) -> NDArray[np.float64]:
    knees, low, high, width = tails
    beyond = X - (fences := X.clip(low, high))
    X = fences + np.sign(beyond) * width * np.expm1(np.abs(beyond) / width)
    X[:, knees > 0] = np.sinh(X[:, knees > 0]) * knees[knees > 0]
    return X


def _bent(X: NDArray[Any], knees: NDArray[np.float64]) -> NDArray[np.float64]:
    """A copy, with logarithms above each knee that is not 0."""
    X = X.astype(np.float64)
    X[:, knees > 0] = np.arcsinh(X[:, knees > 0] / knees[knees > 0])
    return X


def _knee(values: NDArray[np.float64]) -> float:
    """Where logarithms begin for a skewed column, or 0 if a plain histogram explains it better.

    That is so where the skew comes from a small group of large values, and not from a tail.
    """
    values = np.sort(values[values > 0])
    values = values[: len(values) - len(values) // 50]
    if np.count_nonzero(np.diff(values)) < FEWEST_VALUES:
        return 0.0
    knee, low, high = (float(values[at]) for at in (len(values) // 10, 0, -1))

    def likelihood(edges: NDArray[np.float64]) -> float:
        counts = np.diff(np.r_[0, np.searchsorted(values, edges[1:-1]), len(values)])
        return float(counts @ np.log(np.maximum(counts, 1) / np.diff(edges))) / len(values)

    bent = knee * np.sinh(np.linspace(np.arcsinh(low / knee), np.arcsinh(high / knee), 9))
    return knee if likelihood(bent) > likelihood(np.linspace(low, high, 9)) - 0.05 else 0.0
