"""Rows that are equal, or far closer than their surroundings make likely."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lowdim._frames.rows import Checked

#: A row's surroundings reach to this neighbour, so a larger group of near copies is a cluster.
N_NEIGHBORS = 15
#: The pairs that chance may bring as close in a whole data set, and the largest share of the reach.
CHANCE_PAIRS, MOST_SHARE = 0.1, 0.5
#: A text may differ in one of so many characters, up to two, and then in one more of so many.
SHORT_RUN, LONG_RUN = 8, 60
#: Along each side of a blurred picture.
N_PATCHES = 9
#: Blurred pictures differ slightly by this share of their contrast, and of the reach.
SLIGHT_CONTRAST, SLIGHT_SHARE = 0.12, 0.35

Rows = NDArray[np.intp]
#: The two rows of each pair, and how alike they are, from 0 to 1.
Pairs = tuple[Rows, Rows, NDArray[np.float64]]


def firsts_of(keys: Iterable[Hashable]) -> Rows:
    """For each key, the place of the first equal one."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(key, at) for at, key in enumerate(keys)], np.intp)


def equal_rows(X: Checked) -> Rows:
    """For each row, the first equal one."""
    if sparse.issparse(X):
        parts = (np.split(cells, X.indptr[1:-1]) for cells in (X.indices, X.data))
        return firsts_of((a.tobytes(), b.tobytes()) for a, b in zip(*parts, strict=True))
    # Only rows that share a checksum are compared.
    sums = np.einsum("ij,j->i", X, np.random.default_rng(0).normal(size=X.shape[1]))
    _, which, counts = np.unique(sums, return_inverse=True, return_counts=True)
    firsts, some = np.arange(len(X)), np.flatnonzero(counts[which] > 1)
    firsts[some] = some[firsts_of((X[at] + 0).tobytes() for at in some)]
    return firsts


def close_pairs(
    distances: NDArray[np.float64], indices: NDArray[np.int32], slight: Any = 0
) -> Pairs:
    """From each row's neighbours. A distance that is `slight` needs to be less unlikely.

    In d dimensions, a neighbour lies within the share r of the reach with the chance r ** d. The
    dimension around a row is that of Levina and Bickel (2004), from the outer half of the lists.
    """
    distances, indices = distances[:, :N_NEIGHBORS], indices[:, :N_NEIGHBORS]
    (n_rows, count), reach = distances.shape, distances[:, -1]
    if count < 4 or not reach.any():
        return np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0)
    inner = np.maximum(distances[:, count // 2 - 1], 1e-3 * reach)
    with np.errstate(invalid="ignore"):
        slopes = np.nan_to_num(np.log(reach / inner)) / np.sum(1 / np.arange(count // 2, count))
    slopes = (slopes + slopes[indices].sum(axis=1)) / (count + 1)  # Each is 1 / d.
    limits = np.minimum((CHANCE_PAIRS / (n_rows * count)) ** slopes, MOST_SHARE)
    # Two outliers are no copies just because all else is far from them.
    reach = np.minimum(reach, 2 * np.median(reach[indices], axis=1))
    limits = np.maximum(limits * reach, np.minimum(slight, SLIGHT_SHARE * reach))
    rows, places = np.nonzero(distances < limits[:, None])
    return rows, indices[rows, places].astype(np.intp), 1 - distances[rows, places] / reach[rows]


def blurred(pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Thumbnails as rows of a few mean colours, which saving or scaling hardly changes."""
    starts = [np.unique(np.arange(N_PATCHES) * side // N_PATCHES) for side in pixels.shape[1:3]]
    area, sums = pixels[0, ..., 0].size / len(starts[0]) / len(starts[1]), []
    for top in range(0, len(pixels), 1024):
        some = np.add.reduceat(pixels[top : top + 1024], starts[0], 1, np.float32)
        sums.append(np.add.reduceat(some, starts[1], 2).reshape(len(some), -1))
    return np.concatenate(sums) / np.float32(area)


def slight_distances(patches: NDArray[np.float32], n_channels: int) -> NDArray[np.float32]:
    """For each blurred picture."""
    spreads = patches.reshape(len(patches), -1, n_channels).var(axis=1).mean(axis=1)
    return np.asarray(SLIGHT_CONTRAST * np.sqrt(spreads * patches.shape[1]))


def mistyped_pairs(texts: Sequence[str], indices: NDArray[np.int32]) -> Pairs:
    """Texts that differ by a few characters, none of them a digit.

    A typo can move a short text's vector far. But it leaves the start or the end as it was, so
    texts are also compared with the next in alphabetical order, forwards and backwards
    (Hernández and Stolfo 1995).
    """
    texts = [" ".join(text.casefold().split()) for text in texts]
    rows = np.arange(len(texts))
    tried = [(rows, near) for near in indices[:, :N_NEIGHBORS].T]
    for keys in (texts, [text[::-1] for text in texts]):
        order = np.array(sorted(rows.tolist(), key=keys.__getitem__))
        tried += [(order[:-step], order[step:]) for step in (1, 2, 3)]
    lengths = np.array(list(map(len, texts)))
    letters = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), np.uint32)
    bins = np.where(letters - 48 < 10, letters - 48, 10 + letters % 53)
    counts = np.bincount(np.repeat(63 * rows, lengths) + bins, minlength=63 * len(texts))
    counts = counts.reshape(-1, 63).astype(np.int32)
    allowed = np.minimum(lengths // SHORT_RUN, 2 + lengths // LONG_RUN)

    def candidates() -> Iterator[tuple[int, int]]:
        """An edit changes at most two counts of letters."""
        for a, b in tried:
            gaps, most = np.abs(counts[a] - counts[b]), np.minimum(allowed[a], allowed[b])
            may_be = (gaps.sum(axis=1) <= 2 * most) & ~gaps[:, :10].any(axis=1)
            yield from map(tuple, np.sort(np.c_[a, b][may_be]).tolist())

    pairs = np.array(sorted({*candidates()}), np.intp).reshape(-1, 2)
    edits = np.array([_edits(texts[a], texts[b]) for a, b in pairs.tolist()])
    is_near = edits <= allowed[pairs].min(axis=1)
    likeness = 1 - edits / np.maximum(lengths[pairs].max(axis=1), 1)
    return pairs[is_near, 0], pairs[is_near, 1], likeness[is_near]


def shared_start(sequences: Sequence[Sequence[Hashable]]) -> int:
    """How many items all begin with."""
    ends = (at for at, items in enumerate(zip(*sequences, strict=False)) if len({*items}) > 1)
    return next(ends, min(map(len, sequences), default=0))


def _edits(a: str, b: str) -> int:
    """The characters that differ. A changed number is another fact, and so changes all."""
    start = shared_start([a, b])
    end = shared_start([a[start:][::-1], b[start:][::-1]])
    x, y = a[start : len(a) - end], b[start : len(b) - end]
    if [*filter(str.isdigit, x)] != [*filter(str.isdigit, y)]:
        return len(a) + len(b)
    if len(x) == 2 and x == y[::-1]:
        return 1
    steps = SequenceMatcher(None, x, y, autojunk=False).get_opcodes()
    return sum(max(j - i, n - m) for step, i, j, m, n in steps if step != "equal")
