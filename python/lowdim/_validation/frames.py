"""Tables of numbers, categories and text, from any of the libraries that users hold them in."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lowdim._validation.rows import Checked, Data, check_rows, column_names, is_anndata


@dataclass(frozen=True)
class Categories:
    """A column of text, each cell as its place among the `levels`, or -1 where it is missing."""

    levels: list[str]
    codes: NDArray[np.intp]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "Categories":
        return Categories(self.levels, self.codes[rows])

    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    def cells(self) -> NDArray[Any]:
        return np.array([*self.levels, None], dtype=object)[self.codes]

    def is_free_text(self) -> bool:
        """Whether most cells stand alone, as names and sentences do."""
        counts = self.counts()
        return bool(2 * np.count_nonzero(counts) > counts.sum())

    def has_few_levels(self) -> bool:
        """Whether it is a category to colour and compare by, and not text to read."""
        return int(np.count_nonzero(self.counts())) <= 20 or not self.is_free_text()


Column = NDArray[Any] | Categories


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


def read_frame(X: Data, wanted: Sequence[str] | None = None, *, name: str = "X") -> Frame:
    """From a DataFrame, an Arrow table, a dict of columns, an AnnData or any rows of numbers.

    Of a table with names, only the `wanted` columns are read, and in that order. A column of
    vectors stands for the columns ``name1``, ``name2`` and so on.
    """
    if isinstance(X, Frame):
        return X
    if not has_names(X):
        if isinstance(X, list | np.ndarray) and np.asarray(X).dtype.kind in "OUS":
            cells = np.asarray(X, dtype=object)
            if cells.ndim == 2:
                return frame_of([(default_name(at), as_column(c)) for at, c in enumerate(cells.T)])
        numbers = check_rows(X, name=name, allow_nan=True)
        return Frame([default_name(at) for at in range(numbers.shape[1])], numbers)
    if is_anndata(X):
        frame = Frame(list(map(str, X.var_names)), check_rows(X, name=name, allow_nan=True))
        if wanted is None:
            return frame
        return Frame(list(wanted), frame.numbers[:, _positions(frame.names, wanted, name)])
    columns = list(_named_columns(X))
    if wanted is not None:
        columns = [columns[at] for at in _positions([label for label, _ in columns], wanted, name)]
    return frame_of([(label, as_column(cells)) for label, cells in columns])


def has_names(X: Data) -> bool:
    is_dict = isinstance(X, Mapping) and not sparse.issparse(X)
    return is_dict or is_anndata(X) or column_names(X) is not None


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


def is_categorical(cells: Data) -> bool:
    """Whether the column declares its levels, as those of pandas and Arrow can."""
    return (
        isinstance(cells, Categories)
        or hasattr(getattr(cells, "array", cells), "categories")
        or hasattr(getattr(cells, "type", None), "index_type")
    )


def as_column(cells: Data) -> Column:
    """Numbers, or else categories: in their declared order if they have one."""
    if isinstance(cells, Categories):
        return cells
    declared: Any = getattr(cells, "array", cells)
    if hasattr(declared, "categories"):
        return Categories(list(map(as_text, declared.categories)), declared.codes.astype(np.intp))
    if hasattr(getattr(cells, "type", None), "index_type"):
        cells = cells.combine_chunks() if hasattr(cells, "chunks") else cells
        levels = list(map(as_text, cells.dictionary.to_pylist()))
        return Categories(levels, np.asarray(cells.indices.cast("int64").fill_null(-1), np.intp))
    values = np.asarray(cells)
    if values.dtype.kind in "iuf":
        return values
    # NumPy would turn a NaN among text into text.
    items = list(cells) if isinstance(cells, list | tuple) else values.tolist()
    if values.dtype.kind == "M":
        items = [None if day == "NaT" else day for day in np.datetime_as_string(values, "auto")]
    if values.dtype.kind == "O" and all(_is_number(item) or is_missing(item) for item in items):
        return np.array([np.nan if is_missing(item) else item for item in items], np.float64)
    return _factorized([None if is_missing(item) else as_text(item) for item in items])


def as_categories(column: Column) -> Categories:
    """Numbers too become levels, in rising order."""
    if isinstance(column, Categories):
        return column
    levels, codes = np.unique(column, return_inverse=True)
    known = np.count_nonzero(~np.isnan(levels))
    return Categories(list(map(as_text, levels[:known])), np.where(codes < known, codes, -1))


def as_vectors(cells: Data) -> NDArray[Any] | None:
    """A row for each cell, if they hold equally many numbers. An empty cell gives NaN."""
    if isinstance(cells, Categories) or getattr(getattr(cells, "dtype", None), "kind", "O") != "O":
        return None
    items = cells if isinstance(cells, list | tuple) else np.asarray(cells)
    first = next((item for item in items if not is_missing(item)), None)
    if not isinstance(first, list | tuple | np.ndarray):
        return None
    given = [at for at, item in enumerate(items) if not is_missing(item) and np.size(item)]
    if len({np.shape(items[at]) for at in given}) != 1:
        return None
    block = np.array([items[at] for at in given]).reshape(len(given), -1)
    if block.dtype.kind not in "iuf":
        return None
    vectors = np.full((len(items), block.shape[1]), np.nan, np.result_type(block, np.float32))
    vectors[given] = block
    return vectors


def as_text(cell: object) -> str:
    """Whole numbers lose the ".0" that a missing cell in their column gave them."""
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return str(cell).removesuffix(".0") if isinstance(cell, Real) else str(cell)


def default_name(position: int) -> str:
    """The name of a column that has none."""
    return f"column{position + 1}"


def _named_columns(X: Data) -> Iterator[tuple[str, Data]]:
    for at, label in enumerate(X if isinstance(X, Mapping) else column_names(X) or []):
        cells = X.iloc[:, at] if hasattr(X, "iloc") else X[label]
        if (vectors := as_vectors(cells)) is None:
            yield str(label), cells
        else:
            yield from ((f"{label}{number}", part) for number, part in enumerate(vectors.T, 1))


def _positions(names: list[str], wanted: Sequence[str], table: str) -> list[int]:
    if names == list(wanted):
        return list(range(len(names)))
    position = {name: at for at, name in enumerate(names)}
    if absent := [name for name in wanted if name not in position]:
        raise ValueError(f"{table} has no column {absent[0]!r}, which the model needs.")
    return [position[name] for name in wanted]


def _factorized(texts: list[str | None]) -> Categories:
    distinct = {text for text in texts if text is not None}
    # "day 2" comes before "day 10".
    levels = sorted(distinct, key=lambda t: (re.sub(r"\d+", lambda d: d[0].zfill(20), t), t))
    position: dict[str | None, int] = {level: at for at, level in enumerate(levels)}
    return Categories(levels, np.array([position.get(text, -1) for text in texts], np.intp))


def _is_number(cell: object) -> bool:
    return isinstance(cell, Real) and not isinstance(cell, bool)


def is_missing(cell: object) -> bool:
    if isinstance(cell, float | np.floating):
        return bool(cell != cell)
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")
