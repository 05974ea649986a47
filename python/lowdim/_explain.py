"""The columns that set each group of rows apart."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from lowdim._validation.frames import (
    Categories,
    Frame,
    as_categories,
    as_column,
    is_categorical,
    is_missing,
    read_frame,
)
from lowdim._validation.parameters import check_integer
from lowdim._validation.rows import Checked, Data, is_anndata

_BLOCK_VALUES = 1 << 22


class Difference(NamedTuple):
    """How a column differs between a group and the other rows."""

    column: str
    #: Cohen's d: the difference of the two means, over their pooled standard deviation.
    effect: float
    inside: float
    outside: float


class Explanation(dict[Any, list[Difference]]):
    """For each group its differences, the largest first. It prints as a table."""

    def to_frame(self) -> Any:
        """A pandas DataFrame, with a row for each group and column."""
        import pandas

        rows = [(group, *found) for group, differences in self.items() for found in differences]
        return pandas.DataFrame(rows, columns=["group", *Difference._fields])

    def __repr__(self) -> str:
        def line(text: object) -> str:
            return " ".join(str(text).split())

        width = max((len(line(d.column)) for found in self.values() for d in found), default=0)
        width = max(width, *(len(line(group)) - 2 for group in self), 0)
        lines = []
        for group, differences in self.items():
            lines.append(f"{line(group):<{width + 2}} {'effect':>8} {'inside':>10} {'outside':>10}")
            lines += [
                f"  {line(name):<{width}} {effect:>+8.2f} {inside:>10.4g} {outside:>10.4g}"
                for name, effect, inside, outside in differences
            ]
        return "\n".join(lines)


def explain(X: Data, groups: Data, *, n_columns: int | None = 10) -> Explanation:
    """Rank the columns that set each group apart from all other rows.

    The effect size is Cohen's d, which does not depend on a column's unit. About 0.5 is visible,
    and above 2 the group hardly overlaps the rest. It describes, and is no test: groups that were
    read off a map of `X` are bound to differ in `X`.

    Parameters
    ----------
    X : {DataFrame, Arrow table, dict of columns, AnnData, array-like, sparse matrix}
        Missing cells are left out. A category counts as a column of 0 and 1 for each level, such
        as ``owns=flat``, and free text as one for each word, such as ``title: python``.
    groups : array-like of shape (n_rows,), or the name of a column
        A label for each row, such as its cluster or whether it was chosen. A row without one is
        outside every group. A name is that of a column of `X`, or of an AnnData's ``obs``.
    n_columns : int or None, default=10
        How many to list for each group. None is all that are not constant.

    Returns
    -------
    dict
        For each label, named tuples of the ``column``, its ``effect``, and its means ``inside``
        and ``outside`` the group, by falling size of the effect. The effect is infinite if the
        column varies on neither side. The dict prints as a table, and has ``to_frame()``.

    Examples
    --------
    >>> import lowdim
    >>> from sklearn.datasets import load_iris
    >>> flowers, kind = load_iris(as_frame=True, return_X_y=True)
    >>> lowdim.explain(flowers, kind == 0, n_columns=2)[True][0].column
    'petal length (cm)'
    """
    check_integer("n_columns", n_columns, 1, also=[None])
    frame = read_frame(X)
    if isinstance(groups, str):
        source = X.obs if is_anndata(X) else X
        if groups not in (source if is_anndata(X) else frame.names):
            raise ValueError(f"groups: there is no column {groups!r}.")
        frame, groups = frame if is_anndata(X) else frame.without(groups), source[groups]
    labels, codes = _read_groups(groups, len(frame))

    names: list[str] = []
    parts = []
    for part_names, values in _measures(frame):
        names += part_names
        parts.append(effect_sizes(values, codes, len(labels), part_names))
    if not names:
        raise ValueError("X has no column to compare the groups by.")
    effects, inside, outside = np.concatenate(parts, axis=2)
    explanation = Explanation()
    for at, label in enumerate(labels):
        order = np.argsort(-np.abs(effects[at]), kind="stable")[:n_columns]
        explanation[label] = [
            Difference(names[c], float(effects[at, c]), float(inside[at, c]), float(outside[at, c]))
            for c in order
            if not np.isnan(effects[at, c])
        ]
    return explanation


def effect_sizes(
    values: Checked, codes: NDArray[np.intp], n_groups: int, names: list[str]
) -> NDArray[np.float64]:
    """Cohen's d and the means inside and outside, each by group and column. NaN is no answer."""
    members = sparse.csr_array(
        (np.ones(len(codes)), (codes % (n_groups + 1), np.arange(len(codes)))),
        shape=(n_groups + 1, len(codes)),
    )
    sparse_gaps = sparse.issparse(values) and np.isnan(values.data).any()
    summed = _sparse_sums if sparse.issparse(values) and not sparse_gaps else _dense_sums
    origin, counts, sums, squares = summed(values, members)
    if not np.isfinite(squares).all():
        name = names[int(np.isfinite(squares).argmin())]
        raise ValueError(f"Column {name!r} is infinite or too large; correct or empty such cells.")
    count, total = counts.sum(axis=0), sums.sum(axis=0)
    counts, sums = counts[:-1], sums[:-1]
    with np.errstate(divide="ignore", invalid="ignore"):
        inside, outside = sums / counts, (total - sums) / (count - counts)
        spread = squares - total**2 / count
        within = spread - (inside - outside) ** 2 * counts * (count - counts) / count
        within[within < 1e-12 * spread] = 0
        effects = (inside - outside) / np.sqrt(within / np.maximum(count - 2, 1))
    effects[:, ~(spread > 1e-14 * squares)] = np.nan
    return np.array([effects, origin + inside, origin + outside])


def _sparse_sums(values: Checked, members: Any) -> tuple[Any, Any, Any, Any]:
    values = sparse.csr_array(values, dtype=np.float64)
    counts = np.repeat(np.diff(members.indptr)[:, None], values.shape[1], axis=1)
    return 0, counts, (members @ values).toarray(), values.multiply(values).sum(axis=0)


def _dense_sums(values: Checked, members: Any) -> tuple[Any, Any, Any, Any]:
    """Of the differences from each column's first value, in which an offset loses no digits."""
    members, width = members.tocsc(), values.shape[1]
    counts, sums = np.zeros((2, members.shape[0], width))
    origin, squares = np.full(width, np.nan), np.zeros(width)
    for first in range(0, values.shape[0], step := 1 + _BLOCK_VALUES // width):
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


def _read_groups(groups: Data, n_rows: int) -> tuple[list[Any], NDArray[np.intp]]:
    """The labels that occur, as they were given, and each row's place among them or -1."""
    if not is_categorical(groups) and np.ndim(groups) != 1:
        raise ValueError(f"groups needs one label a row, got shape {np.shape(groups)}.")
    column = as_categories(as_column(groups))
    if len(column) != n_rows:
        raise ValueError(f"groups needs a label for each of {n_rows} rows, got {len(column)}.")
    present, firsts, codes = np.unique(column.codes, return_index=True, return_inverse=True)
    if len(present) < 2:
        raise ValueError("groups must have at least 2 values, so that a group has others to face.")
    cells = column.cells() if isinstance(groups, Categories) else np.asarray(groups, object)
    labels = [cell for cell in cells[firsts] if not is_missing(cell)]
    return labels, codes - (len(present) - len(labels))


def _measures(frame: Frame) -> Iterator[tuple[list[str], Checked]]:
    """The columns of numbers, then the levels or words of each other column, with their names."""
    if frame.numeric:
        yield [frame.names[at] for at in frame.numeric], frame.numbers
    for at, column in frame.categories.items():
        name, rows = frame.names[at], np.flatnonzero(column.codes >= 0)
        shape = len(column), len(column.levels)
        has_level = sparse.csr_array((np.ones(len(rows)), (rows, column.codes[rows])), shape)
        if column.has_few_levels():
            if column.levels:
                yield [f"{name}={level}" for level in column.levels], has_level
            continue
        reader = CountVectorizer(binary=True)
        if any(map(reader.build_analyzer(), column.levels)):
            has_word = sparse.csr_array(has_level @ reader.fit_transform(column.levels))
            # A word that occurs once, as an id does, describes no group.
            if len(common := np.flatnonzero(has_word.sum(axis=0) > 1)):
                words = reader.get_feature_names_out()[common]
                yield [f"{name}: {word}" for word in words], has_word[:, common]
