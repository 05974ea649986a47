"""Tables of numbers, categories and text, from any of the libraries that users hold them in."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from lowdim._frames.cells import Categories, Column, as_categories, as_column, as_vectors
from lowdim._frames.names import column_names, is_anndata, match
from lowdim._frames.rows import Checked, Data, check_rows, frame_columns


@dataclass(frozen=True)
class Frame:
    """Named columns of one length."""

    names: list[str]
    #: The columns that are not in `categories`, in order, dense or sparse. NaN is missing.
    numbers: Checked
    #: By position in `names`.
    categories: dict[int, Categories] = field(default_factory=dict)

    def __len__(self) -> int:
        return int(self.numbers.shape[0])

    def __getitem__(self, rows: Any) -> "Frame":
        categories = {at: column[rows] for at, column in self.categories.items()}
        return Frame(self.names, self.numbers[rows], categories)

    @property
    def numeric(self) -> list[int]:
        """The position in `names` of each column of `numbers`."""
        return [at for at in range(len(self.names)) if at not in self.categories]

    def column(self, at: int) -> Column:
        if at in self.categories:
            return self.categories[at]
        values = self.numbers[:, [at - sum(other < at for other in self.categories)]]
        return (values.toarray() if sparse.issparse(values) else values)[:, 0]

    def without(self, *names: str) -> "Frame":
        """The other columns."""
        if not (dropped := {*names}.intersection(self.names)):
            return self
        kept = [at for at, name in enumerate(self.names) if name not in dropped]
        numeric = [place for place, at in enumerate(self.numeric) if self.names[at] not in dropped]
        categories = {
            new: self.categories[at] for new, at in enumerate(kept) if at in self.categories
        }
        return Frame([self.names[at] for at in kept], self.numbers[:, numeric], categories)


def read_frame(
    X: Data,
    wanted: Sequence[str] | None = None,
    *,
    categorical: Collection[str] = (),
    as_typed: bool = False,
    skip_vectors: bool = False,
    name: str = "X",
) -> Frame:
    """From a data frame or one of its columns, a dict of columns, an AnnData or rows of numbers.

    Of a table with names, only the `wanted` columns are read, and in that order. A column of
    vectors stands for the columns ``name1``, ``name2`` and so on, or with `skip_vectors` for
    none, if there are other columns. Text that spells only numbers is
    read as numbers, unless it is `categorical` or, as for `as_column`, wanted `as_typed`.
    """
    if isinstance(X, Frame):
        return X
    X = X.to_frame() if hasattr(X, "to_frame") else X
    if has_names(X) and not is_anndata(X):
        columns = list(_named_columns(X, skip_vectors)) or list(_named_columns(X, False))
    elif (
        isinstance(X, list | np.ndarray) and np.ndim(X) == 2 and np.asarray(X).dtype.kind in "OUSMm"
    ):
        cells = X if isinstance(X, np.ndarray) else np.asarray(X, dtype=object)
        columns, wanted = [(default_name(at), column) for at, column in enumerate(cells.T)], None
    else:
        numbers, genes = check_rows(X, name=name, allow_nan=True), column_names(X)
        if (places := match(wanted, genes, name)) is not None:
            numbers, genes = numbers[:, places], list(wanted or ())
        return Frame(list(map(str, genes or map(default_name, range(numbers.shape[1])))), numbers)
    if (places := match(wanted, [label for label, _ in columns], name)) is not None:
        columns = [(label, columns[at][1]) for label, at in zip(wanted or (), places, strict=True)]

    def read(label: str, cells: Data) -> Column:
        column = (
            as_categories(cells) if label in categorical else as_column(cells, as_typed=as_typed)
        )
        if as_typed or not isinstance(column, Categories) or column.is_declared:
            return column
        values = column.numbers()
        is_numeric = np.isfinite(values).any() and not np.isinf(values).any()
        return np.append(values, np.nan)[column.codes] if is_numeric else column

    return frame_of([(label, read(label, cells)) for label, cells in columns])


def has_names(X: Data) -> bool:
    is_dict = isinstance(X, Mapping) and not sparse.issparse(X)
    return is_dict or column_names(X) is not None


def frame_of(columns: Sequence[tuple[str, Column]], n_rows: int = 0) -> Frame:
    """`n_rows` counts only if there are no columns."""
    for name, column in columns:
        if len(column) != (n_rows := len(columns[0][1])):
            raise ValueError(f"Column {name!r} has {len(column)} rows, and the first {n_rows}.")
    numeric = [column for _, column in columns if not isinstance(column, Categories)]
    kind = np.float32 if all(column.dtype == np.float32 for column in numeric) else np.float64
    numbers = np.empty((n_rows, len(numeric)), kind)
    # A block of rows stays in the cache while its columns arrive.
    for start in range(0, n_rows if numeric else 0, 4096):
        rows = slice(start, start + 4096)
        numbers[rows] = np.array([column[rows] for column in numeric], kind).T
    categories = {at: c for at, (_, c) in enumerate(columns) if isinstance(c, Categories)}
    return Frame([name for name, _ in columns], numbers, categories)


def default_name(position: int) -> str:
    """The name of a column that has none."""
    return f"column{position + 1}"


def _named_columns(X: Data, skip_vectors: bool) -> Iterator[tuple[str, Any]]:
    for label, cells in X.items() if isinstance(X, Mapping) else frame_columns(X):
        if (vectors := as_vectors(cells)) is None:
            yield str(label), cells
        elif not skip_vectors:
            yield from ((f"{label}{number}", part) for number, part in enumerate(vectors.T, 1))
