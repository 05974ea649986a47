"""The groups among new rows that the fitted rows lack.

If new rows are like the old, a fixed share of any row's neighbours is new. A new group is a
connected patch with far more. So is an old group that has grown, but the old rows within that are
as surrounded by new ones as the new are. `bench/cases_update.py` varies each constant.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.stats import binom

from lowdim._estimators.kept_rows import kept_rows
from lowdim._estimators.neighbor_index import NeighborIndex
from lowdim._explore.pipeline import Assigned, TablePipeline
from lowdim._frames.rows import Checked

N_NEIGHBORS = 15
#: A row seeds a group if its share of new neighbours is so many standard deviations too high.
LEAST_DEVIATION = 2.0
#: The chance of so many new rows in one place, below which they are a group.
MOST_CHANCE = 1e-6
#: The excess of new neighbours around a group's old neighbours, over that around its own rows.
MOST_MIXING = 0.6
#: Fewer old rows were no group.
FEWEST_OLD = 5

Groups = NDArray[np.intp]


def new_groups(
    pipeline: TablePipeline, new: Assigned, most_rows: int | None = None
) -> tuple[Groups, NDArray[np.float64]]:
    """For each row its group, from 0 for the largest or else -1, and how sure that is.

    Of more distinct rows than the fitted ones, or than `most_rows`, a sample is searched.
    """
    model, X = pipeline[-1], new.vectors
    nothing, n_old = (np.full(X.shape[0], -1), np.zeros(X.shape[0])), len(model._distinct)
    assert new.near is not None
    distances, olds = new.near
    sample = _distinct_sample(X, distances[:, 0] > 0, min(n_old, most_rows or n_old))
    count = min(N_NEIGHBORS, distances.shape[1] - 1)
    if len(sample) < FEWEST_OLD or count < 2:
        return nothing
    settings = {"metric": model.metric, "random_state": 0, "n_jobs": model.n_jobs, "verbose": False}
    index = NeighborIndex(min(count + 1, len(sample)), **settings).fit(X[sample])

    def lists(rows: Checked, far: NDArray[np.float64], known: NDArray[np.int32]) -> Groups:
        """The nearest others: a sampled row by its place in the sample, an old row r as -1 - r."""
        near, found = index.kneighbors(rows)
        both = np.c_[far, np.where(near > 1e-6 * far[:, -1:], near, np.inf)]
        order = np.argsort(both, axis=1, kind="stable")[:, :count]
        return np.take_along_axis(np.c_[-1 - known, found], order, axis=1)

    of_sample = lists(X[sample], distances[sample], olds[sample])
    usual = len(sample) / (len(sample) + n_old)
    seeds, n_groups = np.full(len(sample), -1), 0
    for patch in _patches(of_sample, usual):
        around = of_sample[patch]
        touched, times = np.unique(-1 - around[around < 0], return_counts=True)
        if len(touched):
            rows = kept_rows(pipeline.clusters_)[touched]
            far, known = model._nearest(rows)
            theirs = (lists(rows, far[:, 1:], known[:, 1:]) >= 0).mean(axis=1) - usual
            own = (around >= 0).mean() - usual
            is_mixed = np.average(theirs, weights=times) > MOST_MIXING * own
            if is_mixed and np.count_nonzero(theirs >= own / 2) >= FEWEST_OLD:
                continue
        seeds[patch], n_groups = n_groups, n_groups + 1
    if not n_groups:
        return nothing
    of_all = lists(X, distances, olds)
    return _joining(
        np.where(of_all < 0, -1, seeds[np.maximum(of_all, 0)]),
        int(np.count_nonzero(seeds < 0)),
        n_old,
    )


def with_clusters_apart(groups: Groups, labels: NDArray[np.int32]) -> Groups:
    """Also the clusters of all rows that hold hardly an old one, as a pile of copies may be.

    `labels` are those of the old rows and then of the new.
    """
    old, new, groups = labels[: -len(groups)], labels[-len(groups) :], groups.copy()
    n_old, n_new = (np.bincount(part + 1, minlength=labels.max() + 2)[1:] for part in (old, new))
    chance = binom.sf(n_new - 1, n_new + n_old, len(new) / len(labels))
    for cluster in np.flatnonzero((n_old == 0) & (chance < MOST_CHANCE)):
        if np.mean(groups[new == cluster] < 0) > 0.5:
            groups[new == cluster] = groups.max() + 1
    return _by_size(groups)


def _distinct_sample(X: Checked, is_new: NDArray[np.bool_], most: int) -> NDArray[np.intp]:
    generator = np.random.default_rng(0)
    marks = np.asarray(X @ generator.normal(size=X.shape[1]).astype(np.float32))
    rows = np.flatnonzero(is_new & (marks != 0))
    rows = rows[np.unique(marks[rows], return_index=True)[1]]
    return np.sort(generator.permutation(np.sort(rows))[:most])


def _patches(lists: Groups, usual: float) -> list[NDArray[np.intp]]:
    """The connected sets of rows with too many new neighbours, which chance does not explain."""
    is_new, (n_rows, count) = lists >= 0, lists.shape
    others = np.maximum(lists, 0)
    shares = is_new.mean(axis=1)
    shares = (shares + (shares[others] * is_new).sum(axis=1)) / (1 + is_new.sum(axis=1))
    is_seed = shares > min(usual + LEAST_DEVIATION * np.sqrt(usual * (1 - usual) / count), 0.9)
    rows, places = np.nonzero(is_new & is_seed[:, None] & is_seed[others])
    ties = sparse.coo_array((np.ones(len(rows)), (rows, lists[rows, places])), (n_rows, n_rows))
    parts = connected_components(ties, directed=False)[1]
    sizes = np.bincount(parts)
    n_old = np.round(np.bincount(parts, 1 - is_new.mean(axis=1)))
    chance = binom.sf(sizes - 1, sizes + n_old, usual) * n_rows / count
    is_group = (chance < MOST_CHANCE) & (sizes >= FEWEST_OLD)
    return [np.flatnonzero(parts == part) for part in np.flatnonzero(is_group)]


def _joining(votes: Groups, n_usual: int, n_old: int) -> tuple[Groups, NDArray[np.float64]]:
    """By Bayes' rule, from the groups of each row's neighbours.

    A neighbour outside the groups counts only by the share of such rows that is new.
    """
    counts = np.transpose([(votes == group).sum(axis=1) for group in range(votes.max() + 1)])
    most, against = counts.max(axis=1), (votes < 0).sum(axis=1) * n_usual / (n_usual + n_old)
    groups = np.where(most - 0.5 > against, counts.argmax(axis=1), -1)
    return _by_size(groups), most / np.maximum(counts.sum(axis=1) + against, 1)


def _by_size(groups: Groups) -> Groups:
    """Numbered from 0 for the largest."""
    sizes = np.bincount(groups + 1, minlength=1)[1:]
    return np.append(np.argsort(np.argsort(-sizes, kind="stable")), -1)[groups]
