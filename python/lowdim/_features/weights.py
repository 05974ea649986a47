"""How much each column of a mixed table should count in its distances.

Groups show in a column in one of two ways: it depends on other columns, or its own values lie in
separate heaps. A column that does neither only blurs the groups or, if it has a few levels, cuts
them into slices, so it counts little. Columns that say the same count as one.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from lowdim._groups.effects import quantiles

#: The weight of a column that shows no sign of groups: of a measure, and of one with a few values.
LEAST_OF_MEASURE, LEAST_OF_LEVELS = 0.25, 0.1
#: The dependence on other columns, as a sum of squared correlations, that gives the full weight.
FULL_OF_MEASURE, FULL_OF_LEVELS = 0.1, 1.0
#: Two columns whose ranks correlate more say the same.
SAME = 0.995
#: Chance explains a dependence or a valley of fewer standard errors.
SURE = 3.5
#: A few rows cannot show a dependence, so no squared weight of a measure is below this over n.
FEWEST_ROWS = 10
MOST_LEVELS = 20
#: Among more columns no few can do harm, and the work would grow with their square.
MOST_COLUMNS = 200


def column_weights(
    numbers: NDArray[np.float64], codes: list[NDArray[np.intp]], n_levels: list[int]
) -> NDArray[np.float64]:
    """For each column of scaled `numbers`, and then for each level of each category's `codes`."""
    owners = np.repeat(np.arange(numbers.shape[1] + len(codes)), [1] * numbers.shape[1] + n_levels)
    if not 1 < numbers.shape[1] + len(codes) <= MOST_COLUMNS:
        return np.ones(len(owners))
    is_few = np.array([len(np.unique(v)) <= 7 for v in numbers.T] + [True] * len(codes))
    bins = [_binned(values) for values in numbers.T] + [_commonest(c) for c in codes]
    copies, are_same = _copies(numbers, codes, n_levels, owners)
    shared, errors = _dependence(bins, numbers * ~is_few[: numbers.shape[1]])
    evidence = _evidence(np.where(are_same, 0, shared), np.where(are_same, 0, errors))
    evidence[: numbers.shape[1]] += list(map(_valley, numbers.T))
    if evidence.max() < FULL_OF_MEASURE / 2:  # Such faint signs would lift a pair by chance.
        evidence = 1.0 * (are_same.sum(axis=1) > 1)  # Copies are then the only sign that there is.
    least = max(LEAST_OF_MEASURE**2, min(1, FEWEST_ROWS / len(numbers)))
    signs = np.minimum(evidence / np.where(is_few, FULL_OF_LEVELS, FULL_OF_MEASURE), 1)
    squares = np.maximum(signs, ~is_few * least)
    squares = (
        np.maximum(squares / squares.max(), LEAST_OF_LEVELS**2) if squares.any() else 1 + signs
    )
    return np.sqrt(squares[owners] / copies)


def _binned(values: NDArray[np.float64]) -> NDArray[np.intp]:
    """By rank, in as many bins as the rows can fill. The missing cells have the last."""
    count = int(np.clip(np.sqrt(len(values) / 20), 2, 8))
    edges = np.unique(values[~np.isnan(values)])
    if len(edges) > count:
        edges = np.unique(quantiles(values[None], list(np.arange(1, count) / count)))
        edges = np.r_[edges, np.inf]
    return np.searchsorted(edges, values)


def _commonest(codes: NDArray[np.intp]) -> NDArray[np.intp]:
    """The rarer levels share one bin."""
    ranks = np.argsort(np.argsort(-np.bincount(codes + 1), kind="stable"))
    return np.minimum(ranks, MOST_LEVELS)[codes + 1]


def _dependence(
    bins: list[NDArray[np.intp]], numbers: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each pair of columns, Pearson's φ² less its bias, and its standard error by chance.

    For two numbers it is r² where that is surer, as it is for a few rows.
    """
    n, sizes = len(bins[0]), [int(codes.max()) + 1 for codes in bins]
    starts = np.cumsum([0, *sizes[:-1]])
    flags = np.zeros((n, sum(sizes)), np.float32)
    flags[np.arange(n)[:, None], np.transpose(bins) + starts] = 1
    counts = flags.sum(axis=0, dtype=np.float64)
    is_filled = counts >= max(4, np.sqrt(n) / 2)
    products = np.outer(counts, counts)
    cells = (flags.T @ flags - products / n) ** 2 / np.maximum(products, 1)
    cells *= np.outer(is_filled, is_filled)
    shared = np.add.reduceat(np.add.reduceat(cells, starts, 0), starts, 1)
    freedom = np.add.reduceat(is_filled * (1 - counts / n), starts)
    freedom = np.outer(freedom, freedom)
    shared, errors = shared - freedom / n, np.sqrt(2 * np.maximum(freedom, 4)) / n
    linear = _correlations(np.nan_to_num(numbers).clip(-4, 4)) ** 2 - 1 / n
    block, error = (slice(numbers.shape[1]),) * 2, np.sqrt(3) / n
    is_surer = linear - SURE * error > (shared - SURE * errors)[block]
    shared[block][is_surer], errors[block][is_surer] = linear[is_surer], error
    return shared, errors


def _evidence(shared: NDArray[np.float64], errors: NDArray[np.float64]) -> NDArray[np.float64]:
    """Beyond chance: from a few strong partners, or from many weak ones."""
    few = np.maximum(shared - SURE * errors, 0).sum(axis=1)
    return np.maximum(few, shared.sum(axis=1) - SURE * np.linalg.norm(errors, axis=1))


def _valley(values: NDArray[np.float64]) -> float:
    """1 if a histogram has two peaks with a deep valley between, and else 0.

    Equal values are spread over the column's usual step, which is no valley. Neither are the
    uneven steps between a few values that repeat, such as prices or codes.
    """
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) < 3:
        return 0.0
    step = np.quantile(np.diff(distinct), 0.25, method="lower")
    if len(distinct) < min(50, counts.sum() / 3) and np.mean(np.diff(distinct) < 1.01 * step) < 0.6:
        return 0.0
    n_strays = min(4 + counts.sum() // 200, counts.sum() // 4)
    inner = np.repeat(distinct, counts)[[n_strays, -1 - n_strays]]
    for n_bins in (6, 12, 24, 48):
        edges = np.linspace(inner[0] - step / 2, inner[1] + step / 2, n_bins + 1)
        corners = np.c_[distinct - step / 2, distinct + step / 2].ravel()
        below = np.c_[np.cumsum(counts) - counts, np.cumsum(counts)].ravel()
        heights = np.diff(np.interp(edges, np.sort(corners), below))
        peaks = np.minimum(*(np.maximum.accumulate(heights[::way])[::way] for way in (1, -1)))
        if ((peaks - heights > SURE * np.sqrt(peaks + heights)) & (heights < peaks / 2)).any():
            return 1.0
    return 0.0


def _copies(
    numbers: NDArray[np.float64],
    codes: list[NDArray[np.intp]],
    n_levels: list[int],
    owners: NDArray[np.intp],
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """In how many columns each number or level stands, and the pairs of columns that share one."""
    levels = (c[:, None] == np.arange(min(n, 50)) for c, n in zip(codes, n_levels, strict=True))
    places = np.flatnonzero(np.arange(len(owners)) - np.searchsorted(owners, owners) < 50)
    ranks = np.hstack([rankdata(np.nan_to_num(numbers), axis=0), *levels], dtype=np.float32)
    # A few rows that are odd in two columns do not make those the same.
    is_common = (ranks != np.median(ranks, axis=0)).mean(axis=0) > max(0.02, 4 / len(ranks))
    is_same = (np.abs(_correlations(ranks)) > SAME) & is_common | np.eye(len(places), dtype=bool)
    starts = np.unique(owners[places], return_index=True)[1]
    in_column = np.logical_or.reduceat(is_same, starts, 1)
    copies = np.ones(len(owners))
    copies[places] = in_column.sum(axis=1)
    return copies, np.logical_or.reduceat(in_column, starts, 0)


def _correlations(X: NDArray[Any]) -> NDArray[Any]:
    """0 for a constant column."""
    X = X - X.mean(axis=0)
    X /= np.maximum(np.linalg.norm(X, axis=0), 1e-30)
    return np.asarray(X.T @ X)
