"""Which cells are numbers, and their values or categories."""

import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lowdim._validation.frames import Categories, Column, as_categories, as_column
from lowdim.cli._table import Table

MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none")

_PLAIN = r"[+\-−]?(?:[0-9]+{0}?[0-9]*|{0}[0-9]+)(?:[eE][+\-]?[0-9]+)?"
_GROUPED = r"[+\-−]?[1-9][0-9]{{0,2}}(?:{1}[0-9]{{3}})+(?:{0}[0-9]*)?"
_SPACERS = " '\u00a0\u202f\u2019"
#: A number in any dress: with either mark, grouped, in brackets, or with a sign such as $ or %.
_DRESSED = (
    rf"['(+\-−<>~$€£¥ ]*[.,]?[0-9]+(?:[.,{_SPACERS}][0-9]{{3}})*(?:[.,][0-9]*)?"
    r"(?:[eE][+\-]?[0-9]+)?[)%$€£¥\- ]*"
)

is_plain_number = re.compile(_PLAIN.format("[.,]")).fullmatch
resembles_number = re.compile(_DRESSED).fullmatch


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers."""

    #: NaN where a cell is missing or bad.
    values: NDArray[Any]
    #: The rows whose cell is neither a finite number nor missing.
    bad_rows: NDArray[np.intp]
    #: How many of those still resemble a number.
    n_near_misses: int = 0

    @property
    def n_good(self) -> int:
        return int(np.isfinite(self.values).sum())


def read_numbers(table: Table, position: int) -> Numbers:
    """The column at `position`, whatever its type. No cell of a category is a number."""
    column = table.cells(position)
    kind = column.type
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        return _from_floats(_as_floats(column))
    if not (pa.types.is_string(kind) or pa.types.is_large_string(kind)):
        return Numbers(np.full(len(column), np.nan), np.arange(len(column)))
    if table.decimal == "." and not table.grouped_digits:
        # The quick ways first, which fail if some cell needs a closer look.
        with suppress(pa.ArrowInvalid):
            return _from_floats(_as_floats(column))
        with suppress(pa.ArrowInvalid):
            is_gap = pc.is_in(column, pa.array(["", "NA"], kind))
            return _from_floats(_as_floats(pc.if_else(is_gap, None, column)))
    return _from_text(column, table.decimal, table.grouped_digits)


def read_all_numbers(table: Table, positions: Sequence[int]) -> dict[int, Numbers]:
    """On all threads, as Arrow lets go of the interpreter."""
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return dict(zip(positions, pool.map(partial(read_numbers, table), positions), strict=True))


def read_categories(table: Table, position: int) -> Categories:
    """The cells as typed, or a declared category with its levels."""
    cells = table.cells(position)
    if cells.type in (pa.string(), pa.large_string()):
        cells = pc.if_else(pc.equal(pc.utf8_trim_whitespace(cells), ""), None, cells)
    elif not pa.types.is_dictionary(cells.type):
        cells = cells.to_pylist()
    return as_categories(as_column(cells))


def read_column(table: Table, position: int) -> Column:
    """Numbers, unless some cell is none or they are codes such as 007."""
    numbers, cells = read_numbers(table, position), table.cells(position)
    if len(numbers.bad_rows) or table.names[position] in table.text:
        return read_categories(table, position)
    is_typed = cells.type in (pa.string(), pa.large_string())
    if is_typed and pc.any(pc.match_substring_regex(cells, r"^\s*0\d|^\s*\d{16,}\s*$")).as_py():
        return read_categories(table, position)
    return numbers.values


def find_decimal_mark(cells: Iterable[str], delimiter: str) -> str:
    """The mark that most of the cells use. Refuses to guess what 1,234 means."""
    votes = {".": 0, ",": 0}
    doubtful = {}
    for cell in filter(is_plain_number, cells):
        for mark in votes:
            if re.fullmatch(rf"[+\-−]?[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}", cell):
                doubtful[mark] = cell
            elif mark in cell:
                votes[mark] += 1
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    # A point is a decimal point, except where semicolons hint at a European spreadsheet.
    if cell := doubtful.get(",", doubtful.get(".", "") if delimiter == ";" else ""):
        raise ValueError(
            f"The mark in {cell!r} may be a decimal mark or may group thousands; "
            "say which the decimal mark is with --decimal ',' or --decimal '.'."
        )
    return "."


def _as_floats(column: Any) -> NDArray[Any]:
    if column.type != pa.float32():
        column = pc.cast(column, pa.float64(), safe=False)
    return np.asarray(column.to_numpy(zero_copy_only=False))


def _from_floats(values: NDArray[Any]) -> Numbers:
    infinite = np.flatnonzero(np.isinf(values))
    return Numbers(values, infinite, len(infinite))


def _from_text(column: Any, decimal: str, grouped_digits: bool) -> Numbers:
    def matches(pattern: str) -> NDArray[np.bool_]:
        return np.asarray(pc.match_substring_regex(cells, f"^(?:{pattern})$"))

    cells = pc.utf8_trim_whitespace(column.fill_null(""))
    group_marks = f"[{_SPACERS}{',' if decimal == '.' else '.'}]"
    is_number = matches(_PLAIN.format(f"[{decimal}]"))
    digits = cells
    if grouped_digits:
        is_number = is_number | matches(_GROUPED.format(f"[{decimal}]", group_marks))
        digits = pc.replace_substring_regex(digits, group_marks, "")
    digits = pc.replace_substring(pc.replace_substring(digits, decimal, "."), "−", "-")
    values = _as_floats(pc.if_else(is_number, digits, None))
    is_missing = np.asarray(pc.is_in(pc.utf8_lower(cells), pa.array(MISSING, cells.type)))
    is_bad = ~np.isfinite(values) & ~is_missing
    n_near_misses = int((is_bad & matches(_DRESSED)).sum()) if is_bad.any() else 0
    return Numbers(values, np.flatnonzero(is_bad), n_near_misses)
