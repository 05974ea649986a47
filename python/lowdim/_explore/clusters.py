"""What is said of clusters: their names, the levels around them, and their most typical rows."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms

from lowdim._explore.held import Held
from lowdim._frames.cells import Categories
from lowdim._frames.rows import Checked
from lowdim._groups.effects import indicators
from lowdim._groups.naming import name_levels
from lowdim._groups.terms import Room, Term
from lowdim._wording import counted, option

Labels = NDArray[np.int32]
#: From a cluster's terms and its typical rows to its name.
Namer = Callable[[list[str], list[Any]], str]

#: Finer levels have groups of a few rows, which no name describes.
MOST_NAMED = 1000
#: Each named level has at least so many times the groups of the one above.
STEP = 2.5
#: A level whose largest group has more of the rows only chips at one cloud.
MOST_IN_ONE = 0.7
BLOCK_VALUES = 1 << 22


def sizes_of(labels: Labels) -> NDArray[np.intp]:
    """By number. One that a merge has freed has no rows."""
    return np.bincount(labels + 1, minlength=1)[1:]


def cluster_columns(labels: Labels, names: Sequence[str], probabilities: Any) -> dict[str, Any]:
    return {
        "cluster": labels,
        "cluster_name": np.array([*names, "outliers"], object)[labels],
        "cluster_probability": probabilities,
    }


def name_clusters(held: Held, labels: Labels, n_terms: int = 3) -> list[str]:
    """Each against all other rows, as the names also stand alone in a table."""
    return _names(held, [labels], "cluster", n_terms)[0]


def layers_of(
    held: Held, labels: Labels, names: Sequence[str], levels: Labels
) -> tuple[list[Categories], int]:
    """Named groups from coarse to fine, and which of them are the clusters."""
    # Classes say nothing of the parts of a cluster.
    has_more = held.naming and (held.naming_classes is None or labels.max() < 1)
    coarser = _spaced(labels, levels[::-1], -1)[::-1] if has_more else []
    finer = _spaced(labels, levels, 1) if has_more else []
    above = _names(held, coarser, "group") if coarser else []
    below = _names(held, [labels, *finer], "cluster") if finer else [[]]
    # A cluster that is not divided has its own name below, which may be the user's.
    own = dict(zip(below[0], names, strict=False))
    named = [*above, names, *([own.get(name, name) for name in level] for level in below[1:])]
    pairs = zip(named, [*coarser, labels, *finer], strict=True)
    return [Categories(list(n), g.astype(np.intp), False) for n, g in pairs], len(coarser)


def finer_count(levels: Labels) -> int | None:
    """The number of groups of the coarsest level that really divides the rows."""
    sizes = (sizes_of(level) for level in levels)
    return next((len(s) for s in sizes if len(s) > 1 and s.max() <= MOST_IN_ONE * s.sum()), None)


def verdict(clusterer: Any) -> str:
    """What the clusterer measured, to follow the number of its clusters."""
    count, parted = clusterer.n_clusters_, clusterer.plan_.get("clusters_found", 1)
    if count == 1 and clusterer.n_clusters is None:
        finer = finer_count(clusterer.levels_)
        way = f"; {option('n_clusters', finer)} takes the finer groups of the next level" * bool(
            finer
        )
        return f"as no gap was found among the rows{way}"
    if count <= parted:
        return "with a gap between them" * (count > 1)
    return "though no gap was found between them" if parted == 1 else f"of which gaps part {parted}"


def count_line(labels: Labels, verdict: str) -> str:
    count, n_outliers = int(np.count_nonzero(sizes_of(labels))), int(np.count_nonzero(labels < 0))
    parts = ["one" if count == 1 else f"{count:,}", verdict]
    first, _, way = ", ".join(filter(None, parts)).partition("; ")
    return "; ".join(filter(None, [first, counted(n_outliers, "outlier") * bool(n_outliers), way]))


def typical_rows(X: Checked, labels: Labels, metric: str, most: int) -> list[NDArray[np.intp]]:
    """For each cluster, its distinct rows from the nearest to its mean outwards."""
    sizes, step = sizes_of(labels), 1 + BLOCK_VALUES * X.shape[0] // max(X.size, 1)
    blocks = [slice(top, top + step) for top in range(0, len(labels), step)]
    kind = np.result_type(X.dtype, np.float32)

    def read(rows: slice) -> Checked:
        block = X[rows].astype(kind, copy=False)
        return normalize(block) if metric == "cosine" else block

    members = indicators(labels.astype(np.intp), len(sizes))
    shares = (members @ sparse.diags_array(1 / np.maximum(sizes, 1))).astype(kind)
    means: Any = sum(shares[b].T @ read(b) for b in blocks)
    distances = np.zeros(len(labels))
    for rows in blocks if len(sizes) else ():
        block, own = read(rows), labels[rows]
        if sparse.issparse(block):  # Less the length of the mean, which its rows share.
            entries = block.tocoo()
            terms = entries.data * (entries.data - 2 * means.tocsr()[own[entries.row], entries.col])
            distances[rows] = np.bincount(entries.row, terms, len(own))
        else:
            distances[rows] = row_norms(block - means[own], squared=True)
    order = np.lexsort((distances, labels))
    order = order[np.r_[True, (np.diff(distances[order]) != 0) | (np.diff(labels[order]) != 0)]]
    starts = np.searchsorted(labels[order], np.arange(len(sizes)))
    return [rows[:most] for rows in np.split(order, starts)[1:]]


def _names(held: Held, levels: list[Labels], noun: str, n_terms: int = 3) -> list[list[str]]:
    """By number, and empty for a number that has no rows."""
    if (classes := held.naming_classes) is not None:
        return [_commonest(classes, level, noun, n_terms) for level in levels]
    numbers = [np.flatnonzero(sizes_of(level)) for level in levels]
    groups = [
        Categories(list(map(str, used)), np.where(level < 0, -1, np.searchsorted(used, level)))
        for level, used in zip(levels, numbers, strict=True)
    ]
    found = name_levels(held.described, groups, n_terms, held.are_genes, noun, dates=held.dates)
    by_number = [
        dict(zip(n.tolist(), of, strict=True)) for n, of in zip(numbers, found, strict=True)
    ]
    return [[of.get(at, "") for at in range(max(of, default=-1) + 1)] for of in by_number]


def _commonest(classes: Categories, labels: Labels, noun: str, n_terms: int) -> list[str]:
    """Each group by the classes that make up most of it."""
    names, sizes = [], sizes_of(labels)
    members = indicators(labels.astype(np.intp), len(sizes)).T
    for counts in (members @ indicators(classes.codes, len(classes.levels))).toarray():
        order = np.argsort(-counts, kind="stable")[:n_terms]
        is_needed = np.cumsum(counts[order]) - counts[order] < MOST_IN_ONE * counts.sum()
        terms = [Term(classes.levels[at]) for at in order[is_needed]]
        while len(terms) > 1 and not Room(n_terms).fits(terms):
            terms.pop()
        names.append(terms)
    repeats = Counter(spelled := [Room(n_terms).spelled(terms) for terms in names])
    for at, terms in enumerate(names):
        if not terms:
            spelled[at] = f"{noun} {at}" * bool(sizes[at])
        elif repeats[spelled[at]] > 1:
            spelled[at] = Room(n_terms).spelled(terms, f" ({noun} {at})")
    return spelled


def _spaced(labels: Labels, levels: Labels, way: int) -> list[Labels]:
    """The finer levels, or for a `way` of -1 the coarser, that differ enough to be named anew.

    After a merge or an update the clusters are none of the levels, so each is made to nest.
    """
    chosen = [labels]
    for level in levels:
        last = np.count_nonzero(sizes_of(chosen[-1]))
        least = STEP if last > 1 else 2 * STEP
        if (
            last
            and 1 < level.max() + 1 <= MOST_NAMED
            and ((level.max() + 1) / last) ** way >= least
        ):
            chosen.append((_within if way > 0 else _around)(chosen[-1], level))
    return chosen[1:]


def _shared_rows(groups: Labels, level: Labels) -> NDArray[np.intp]:
    """How many rows each group shares with each of the level's. The first of both are outliers."""
    shape = groups.max() + 2, level.max() + 2
    pairs = np.ravel_multi_index((groups + 1, level + 1), shape)
    return np.bincount(pairs, minlength=shape[0] * shape[1]).reshape(shape)


def _within(groups: Labels, level: Labels) -> Labels:
    """Each group, cut by the level. A sliver of another group's part joins the largest."""
    shared = _shared_rows(groups, level)
    is_own = shared.argmax(axis=0)[level + 1] == groups + 1
    parts = np.where(is_own & (level >= 0), level + 1, shared.argmax(axis=1)[groups + 1])
    return _numbered(np.where(groups < 0, -1, groups.astype(np.int64) * shared.shape[1] + parts))


def _around(groups: Labels, level: Labels) -> Labels:
    """Each group, whole, in the level's group that has most of it."""
    parents = _shared_rows(groups, level)[:, 1:].argmax(axis=1)
    return _numbered(np.where(groups < 0, -1, parents[groups + 1]))


def _numbered(keys: NDArray[Any]) -> Labels:
    return (np.unique(np.append(keys, -1), return_inverse=True)[1][:-1] - 1).astype(np.int32)
