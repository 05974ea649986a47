"""Effect sizes of columns, levels and words, between each group and the other rows."""

from collections.abc import Iterator, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from lowdim._frames.cells import Categories, is_constant
from lowdim._frames.frames import Frame
from lowdim._frames.rows import Checked
from lowdim._groups.words import count_words, plain, words_of

BLOCK_VALUES = 1 << 21
#: A mean of fewer known cells says nothing of a larger group.
FEWEST_KNOWN = 3


@dataclass(frozen=True)
class Measure:
    """Columns of numbers, or a column of 0 and 1 for each level or word of the column `of`."""

    kind: str
    of: str
    terms: list[str]
    values: Checked
    #: The rows that count, if not all do.
    known: NDArray[np.bool_] | None = None

    def name(self, at: int) -> str:
        return self.of + {"number": "", "level": "=", "word": ": "}[self.kind] + self.terms[at]


def measures(frame: Frame) -> Iterator[Measure]:
    """The columns of numbers, then the levels or words of each other column."""
    if frame.numeric:
        yield Measure("number", "", [frame.names[at] for at in frame.numeric], frame.numbers)
    for at, column in frame.categories.items():
        if is_text(column):
            texts = Categories(list(map(plain, column.levels)), column.codes)
            yield from filter(None, [word_measure(frame.names[at], texts)])
        elif column.levels:
            has_level = indicators(column.codes, len(column.levels))
            yield Measure("level", frame.names[at], column.levels, has_level, column.codes >= 0)


def word_measure(name: str, texts: Categories, unwanted: Set[str] = frozenset()) -> Measure | None:
    """None if no word occurs twice. One that occurs once, as an id does, describes no group."""
    reader = CountVectorizer(analyzer=lambda text: {*words_of(text)} - unwanted)
    if not any(map(reader.analyzer, texts.levels)):
        return None
    has_level = indicators(texts.codes, len(texts.levels))
    has_word = sparse.csr_array(has_level @ reader.fit_transform(texts.levels))
    if not len(common := np.flatnonzero(has_word.sum(axis=0) > 1)):
        return None
    words = reader.get_feature_names_out()[common].tolist()
    return Measure("word", name, words, has_word[:, common], texts.codes >= 0)


def is_text(column: Categories) -> bool:
    """Whether it is read word by word, and not as levels."""
    return not column.has_few_levels() or is_prose(column)


def is_prose(column: Categories) -> bool:
    """Whether its cells are sentences, which may repeat, and not names or levels."""
    some = column.levels[:: 1 + len(column.levels) // 100]
    n_words = sum(map(count_words, some)) / max(1, len(some))
    is_varied = len(column.levels) > 50 or column.is_free_text()
    return n_words >= 3 and (is_varied or (n_words >= 6 and len(column.levels) > 12))


def quantiles(values: NDArray[Any], shares: list[float]) -> NDArray[np.float64]:
    """Of each row's known cells, and always one of them. Much quicker than NumPy's with NaN."""
    ordered, counts = np.sort(values, axis=1), np.count_nonzero(~np.isnan(values), axis=1)
    places = np.round(np.outer(shares, np.maximum(counts - 1, 0))).astype(int)
    return np.asarray(ordered[np.arange(len(values)), places])


def indicators(codes: NDArray[np.intp], n_levels: int) -> Any:
    """A sparse row for each code, with a 1 in its column. That of -1 is empty."""
    rows = np.flatnonzero(codes >= 0)
    return sparse.csr_array((np.ones(len(rows)), (rows, codes[rows])), (len(codes), n_levels))


def effect_sizes(measure: Measure, groups: Categories) -> Iterator[NDArray[np.float64]]:
    """For each group in turn: Cohen's d of each column, and the means inside and outside.

    NaN is no answer. Memory does not grow with groups times columns.
    """
    values, n_groups = measure.values, len(groups.levels)
    codes = groups.codes % (n_groups + 1)
    members = indicators(np.where(measure.known is None or measure.known, codes, -1), n_groups + 1)
    has_gaps = sparse.issparse(values) and np.isnan(values.data).any()
    summed = _sparse_sums if sparse.issparse(values) and not has_gaps else _dense_sums
    origin, all_counts, all_sums, squares = summed(values, members.T.tocsr())
    if not np.isfinite(squares).all():
        name = measure.name(int(np.isfinite(squares).argmin()))
        raise ValueError(f"Column {name!r} is infinite or too large; correct or empty such cells.")
    count, total = all_counts.sum(axis=0), all_sums.sum(axis=0)
    sizes = np.bincount(codes, minlength=n_groups)[:, None]
    for first in range(0, n_groups, step := 1 + BLOCK_VALUES // values.shape[1]):
        some = slice(first, min(first + step, n_groups))
        counts, sums = all_counts[some], all_sums[some]
        sums = sums.toarray() if sparse.issparse(sums) else sums
        with np.errstate(divide="ignore", invalid="ignore"):
            inside, outside = sums / counts, (total - sums) / (count - counts)
            spread, gap = squares - total**2 / count, inside - outside
            within = spread - gap**2 * (counts * (count - counts) / count)
            within[within < 1e-12 * spread] = 0
            effects = gap / np.sqrt(within / np.maximum(count - 2, 1))
            is_flat = is_constant(origin, origin + np.sqrt(spread / count), values.dtype)
        is_thin = (counts < np.minimum(sizes[some] / 2, FEWEST_KNOWN)) | (
            count - counts < np.minimum((len(codes) - sizes[some]) / 2, FEWEST_KNOWN)
        )
        effects[is_thin | is_flat | ~(spread > 1e-14 * squares)] = np.nan
        yield from np.stack([effects, origin + inside, origin + outside], axis=1)


def _sparse_sums(values: Checked, members: Any) -> tuple[Any, Any, Any, Any]:
    values = sparse.csr_array(values, dtype=np.float64)
    return 0, np.diff(members.indptr)[:, None], members @ values, values.power(2).sum(axis=0)


def _dense_sums(values: Checked, members: Any) -> tuple[Any, Any, Any, Any]:
    """Of the differences from each column's first value, in which an offset loses no digits."""
    members, width = members.tocsc(), values.shape[1]
    counts, sums = np.zeros((2, members.shape[0], width))
    origin, squares = np.full(width, np.nan), np.zeros(width)
    for first in range(0, values.shape[0], step := 1 + BLOCK_VALUES // width):
        block, some = values[first : first + step], members[:, first : first + step]
        block = block.toarray() if sparse.issparse(block) else block
        known = ~np.isnan(block)
        origin = np.where(np.isnan(origin), block[known.argmax(axis=0), np.arange(width)], origin)
        with np.errstate(invalid="ignore", over="ignore"):
            block = np.where(known, block - origin, 0)
            squares += np.einsum("ij,ij->j", block, block)
        counts += np.diff(some.tocsr().indptr)[:, None] if known.all() else some @ known
        sums += some @ block
    return origin, counts, sums, squares
