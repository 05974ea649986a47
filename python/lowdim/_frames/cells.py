"""One column, from any library: as numbers, as categories or as vectors."""

import datetime
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

#: The spellings of a missing cell, in lower case.
MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none")
#: A number, given its decimal mark.
NUMBER = r"[+\-−]?(?:[0-9]+{0}?[0-9]*|{0}[0-9]+)(?:[eE][+\-]?[0-9]+)?"
#: Digits that are a code: 007, or more than a float can hold.
CODE = r"^\s*0\d|^\s*\d{16,}\s*$"


@dataclass(frozen=True)
class Categories:
    """A column of text, each cell as its place among the `levels`, or -1 where it is missing."""

    levels: list[str]
    codes: NDArray[np.intp]
    #: Whether the input says that it is a category, whatever its levels look like.
    is_declared: bool = True

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "Categories":
        return Categories(self.levels, self.codes[rows], self.is_declared)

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

    def numbers(self) -> NDArray[np.float64]:
        """The number that each level spells: NaN for a missing cell, and infinity for a word."""
        is_number = re.compile(NUMBER.format("[.]")).fullmatch
        values = np.full(len(self.levels), np.inf)
        for at, level in enumerate(map(str.strip, self.levels)):
            if is_number(level) and not re.search(CODE, level):
                values[at] = float(level.replace("−", "-"))
            elif level.lower() in MISSING:
                values[at] = np.nan
        return values


Column = NDArray[Any] | Categories


def as_column(cells: Any, *, as_typed: bool = False) -> Column:
    """Numbers, or else categories: in their declared order if they have one.

    Dates and durations are numbers of seconds. `as_typed` keeps them as text, and so too whole
    numbers that a float would alter.
    """
    if isinstance(cells, Categories):
        return cells
    series = _as_series(cells)
    if series is not None and series.dtype in (nw.Categorical, nw.Enum):
        levels = None
        if isinstance(kind := series.dtype, nw.Enum):
            levels = list(map(as_text, kind.categories))
        # polars shares the levels of all its plain categories, and pandas hides those of Arrow's.
        elif not series.implementation.is_polars():
            with suppress(AttributeError):
                levels = list(map(as_text, series.cat.get_categories().to_list()))
        return _factorized(series.to_list(), levels)
    values = as_array(cells)
    is_long = values.dtype.kind in "iuf" and as_typed and (np.abs(values) >= 2**53).any()
    if values.dtype.kind in "iuf" and not is_long:
        return values
    if values.dtype.kind in "Mm" and not as_typed:
        if values.dtype.kind == "M":
            values = values.astype("M8[us]") - np.datetime64(0, "us")
        return np.asarray(values / np.timedelta64(1, "s"))
    if values.dtype.kind == "M":
        days = np.datetime_as_string(values, "auto").tolist()
        return _factorized([None if day == "NaT" else day for day in days])
    items = values.tolist() if series is None else series.to_list()
    numbers = _as_numbers(items, as_typed)
    return _factorized(items, is_declared=False) if numbers is None else numbers


def as_array(cells: Any) -> NDArray[Any]:
    """With None for masked cells. NumPy alone would turn a NaN among text into text."""
    if (series := _as_series(cells)) is not None:
        return np.asarray(series.to_numpy())
    if np.ma.is_masked(cells):
        return np.where(cells.mask, np.array(None), cells.data.astype(object))
    if isinstance(cells, list | tuple) and not all(map(_is_number, cells)):
        return np.fromiter(cells, object, len(cells))
    return np.asarray(cells)


def as_categories(cells: Any) -> Categories:
    """Numbers too become levels, in rising order."""
    if isinstance(column := as_column(cells, as_typed=True), Categories):
        return Categories(column.levels, column.codes)
    levels, codes = np.unique(column, return_inverse=True)
    known = np.count_nonzero(~np.isnan(levels))
    return Categories(list(map(as_text, levels[:known])), np.where(codes < known, codes, -1))


def as_vectors(cells: Any) -> NDArray[Any] | None:
    """A row for each cell, if they hold equally many numbers. An empty cell gives NaN."""
    if isinstance(cells, Categories) or (items := as_array(cells)).dtype.kind != "O":
        return None if isinstance(cells, Categories) or items.ndim != 2 else items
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


def is_missing(cell: object) -> bool:
    if isinstance(cell, float | np.floating | Decimal | np.datetime64 | np.timedelta64):
        return bool(cell != cell)
    return cell is None or type(cell).__name__ in ("NAType", "NaTType", "MaskedConstant")


def is_constant(low: NDArray[Any], high: NDArray[Any], dtype: Any) -> NDArray[np.bool_]:
    """Whether columns with these extremes differ only by the rounding of their type."""
    return np.asarray(high / 2 - low / 2 <= 2 * np.finfo(dtype).eps * np.abs(high))


def _as_series(cells: Any) -> Any:
    """narwhals' view of a column of pandas, polars or Arrow, or None."""
    library = type(cells).__module__.partition(".")[0]
    if library == "pyarrow" and "pandas.period" in str(cells.type):
        cells = cells.to_pandas()
    elif library == "pyarrow":
        cells = sys.modules[library].chunked_array(getattr(cells, "chunks", [cells]), cells.type)
    elif library == "pandas" and cells.ndim == 1:
        cells = sys.modules[library].Series(cells, copy=False)
    series = nw.from_native(cells, series_only=True, pass_through=True)
    return series if isinstance(series, nw.Series) else None


def _as_numbers(items: list[Any], as_typed: bool) -> NDArray[np.float64] | None:
    numbers = np.full(len(items), np.nan)
    for at, item in enumerate(items):
        if is_missing(item):
            continue
        if _is_number(item) and not (as_typed and abs(item) >= 2**53 and item % 1 == 0):
            numbers[at] = item
        elif as_typed or (seconds := _as_seconds(item)) is None:
            return None
        else:
            numbers[at] = seconds
    return numbers


def _as_seconds(cell: Any) -> float | None:
    """Since 1970, or since midnight. A period of pandas counts from its start."""
    cell = getattr(cell, "start_time", cell)
    if isinstance(cell, np.datetime64 | np.timedelta64):
        cell = cell.astype(f"{cell.dtype.kind}8[us]").item()
    if isinstance(cell, datetime.time):
        cell = datetime.datetime.combine(datetime.date(1970, 1, 1), cell)
    if isinstance(cell, datetime.datetime):
        return cell.replace(tzinfo=cell.tzinfo or datetime.UTC).timestamp()
    if isinstance(cell, datetime.date):
        cell -= datetime.date(1970, 1, 1)
    return cell.total_seconds() if isinstance(cell, datetime.timedelta) else None


def _factorized(
    items: list[Any], levels: list[str] | None = None, is_declared: bool = True
) -> Categories:
    plain = (str, bool, int)
    texts = [str(c) if type(c) in plain else None if is_missing(c) else as_text(c) for c in items]
    if levels is None:
        distinct = {text for text in texts if text is not None}
        # "day 2" comes before "day 10".
        levels = sorted(distinct, key=lambda t: (re.sub(r"\d+", lambda d: d[0].zfill(20), t), t))
    position: dict[str | None, int] = {level: at for at, level in enumerate(levels)}
    return Categories(levels, np.array([position.get(t, -1) for t in texts], np.intp), is_declared)


def _is_number(cell: object) -> bool:
    return isinstance(cell, Real | Decimal) and not isinstance(cell, bool | np.timedelta64)
