"""Which cells are numbers, and their values or categories."""

import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import permutations
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lowdim._frames.cells import (
    CODE,
    MISSING,
    NUMBER,
    Categories,
    Column,
    as_categories,
    as_column,
    as_text,
)
from lowdim._tables.table import Table, is_text
from lowdim._wording import option

_SPACERS = " '\u00a0\u202f\u2019"
#: Given the decimal mark and the marks between groups. India has groups of two.
_GROUPED = r"[+\-−]?[1-9][0-9]{{0,2}}(?:(?:,[0-9]{{2}})*{1}[0-9]{{3}})+(?:{0}[0-9]*)?"
_SIGN = r"(?:US|[ACRS]|NZ|HK)?[$€£¥₹₩₽₺₪₫฿₱₦]|%"
#: A number in any dress: with either mark, grouped, in brackets, or with a sign such as $ or %.
_DRESSED = (
    rf"(?:['(+\-−<>~ \xa0]|{_SIGN})*[.,]?[0-9]+(?:(?:,[0-9]{{2}})*[.,{_SPACERS}][0-9]{{3}})*"
    rf"(?:[.,][0-9]*)?(?:[eE][+\-]?[0-9]+)?(?:[)\- \xa0]|{_SIGN})*"
)
#: The currencies whose countries group digits by commas.
_POINTED = ("$", "US$", "£", "¥", "₹")

is_plain_number = re.compile(NUMBER.format("[.,]")).fullmatch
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

    @cached_property
    def n_good(self) -> int:
        return int(np.isfinite(self.values).sum())

    @property
    def n_numeric(self) -> int:
        return self.n_good + self.n_near_misses

    @property
    def are_words(self) -> bool:
        """Whether most of the cells that are not missing are."""
        return len(self.bad_rows) - self.n_near_misses > self.n_numeric


def read_numbers(table: Table, position: int) -> Numbers:
    """The column at `position`, whatever its type. No cell of a category is a number."""
    if position not in table.read:
        table.read[position] = _read(table.cells(position), table.decimal, table.grouped_digits)
    return cast(Numbers, table.read[position])


def read_all_numbers(table: Table, positions: Sequence[int]) -> list[Numbers]:
    """Long columns on all threads, as Arrow lets go of the interpreter."""
    if len(table) < 10_000 or table.read.keys() >= {*positions}:
        return [read_numbers(table, position) for position in positions]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(partial(read_numbers, table), positions))


def read_dates(table: Table, position: int) -> Any:
    """In seconds, if the column holds dates or durations, or text such as 2024-05-31. Else None."""
    if is_text(cells := table.cells(position)):
        cells = pc.if_else(_are_missing(cells), None, cells)
        for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
            with suppress(pa.ArrowInvalid):
                cells[:100].cast(kind)  # Arrow is slow to fail on a long column.
                return as_column(cells.cast(kind))
    return as_column(cells) if pa.types.is_temporal(cells.type) else None


def read_categories(table: Table, position: int, with_gaps: bool = False) -> Categories:
    """The cells as typed, or a declared category with its levels.

    `with_gaps`, NA and its like are missing. None is a level, as in "none, mild, severe".
    """
    if (key := (position, with_gaps)) not in table.read:
        kind = (cells := table.cells(position)).type
        if is_text(cells) or pa.types.is_boolean(kind) or pa.types.is_integer(kind):
            levels = distinct = pc.unique(cells)
            if is_text(cells):
                spellings = [gap for gap in MISSING if gap != "none"] if with_gaps else [""]
                levels = pc.if_else(_are_missing(distinct, spellings), None, distinct)
            found = as_categories(as_cells(levels))
            table.read[key] = found[np.asarray(pc.index_in(cells, distinct))]
        else:
            is_declared = pa.types.is_dictionary(kind)
            table.read[key] = as_categories(cells if is_declared else as_cells(cells))
    return cast(Categories, table.read[key])


def read_column(table: Table, position: int) -> Column:
    """Numbers, unless some cell is none or they are codes such as 007."""
    numbers, cells = read_numbers(table, position), table.cells(position)
    if (key := ("is code", position)) not in table.read:
        table.read[key] = is_text(cells) and pc.any(pc.match_substring_regex(cells, CODE)).as_py()
    is_code = table.read[key]
    is_long = pa.types.is_integer(cells.type) and (np.abs(numbers.values) >= 2**53).any()
    if len(numbers.bad_rows) or table.names[position] in table.text or is_code or is_long:
        return read_categories(table, position)
    return numbers.values


def read_ids(table: Table, name: str, kept: NDArray[np.bool_]) -> list[str]:
    cells = as_cells(table.cells(name).filter(pa.array(kept)))
    return ["" if cell is None else as_text(cell) for cell in cells]


def as_cells(column: Any) -> list[Any]:
    """As Python's values. Without pandas, those cannot hold nanoseconds."""
    is_fine = getattr(column.type, "unit", "") == "ns"
    if is_fine and pa.types.is_timestamp(column.type):
        with suppress(pa.ArrowInvalid):
            return list(column.cast(pa.timestamp("us", column.type.tz)).to_pylist())
    return list((column.cast(pa.string()) if is_fine else column).to_pylist())


def describe_bad_cell(table: Table, at: int) -> str:
    rows = read_numbers(table, at).bad_rows
    return (
        f"Row {table.row_numbers[rows[0]]}, column {table.names[at]!r}: "
        f"{str(table.cells(at)[rows[0]])[:40]!r} is not a finite number"
        + (f" (one of {len(rows):,} such cells)" if len(rows) > 1 else "")
    )


def find_decimal_mark(cells: Iterable[str], delimiter: str) -> str | None:
    """The mark that most of the cells use, if any does. Refuses to guess what 1,234 means."""
    votes = {".": 0, ",": 0}
    doubtful = {}
    for cell in filter(resembles_number, cells):
        if "." in cell and "," in cell:
            votes[max(votes, key=cell.rfind)] += 1
        for mark in votes if is_plain_number(cell) else ():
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
            f"say which the decimal mark is with {option('decimal', ',')} or "
            f"{option('decimal', '.')}."
        )
    return None


def _read(column: Any, decimal: str, grouped_digits: bool) -> Numbers:
    kind = column.type
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        return _from_floats(_as_floats(column))
    if not is_text(column):
        return Numbers(np.full(len(column), np.nan), np.flatnonzero(column.is_valid()))
    if decimal == ".":
        # The quick way first, which fails if some cell needs a closer look.
        with suppress(pa.ArrowInvalid):
            is_gap = pc.is_in(column, pa.array(["", "NA"], kind))
            has_gap = pc.any(is_gap).as_py()
            return _from_floats(_as_floats(pc.if_else(is_gap, None, column) if has_gap else column))
    return _from_text(column, decimal, grouped_digits)


def _are_missing(cells: Any, spellings: Sequence[str] = MISSING) -> Any:
    return pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(cells)), pa.array(spellings, cells.type))


def _as_floats(column: Any) -> NDArray[Any]:
    if column.type != pa.float32():
        column = pc.cast(column, pa.float64(), safe=False)
    return np.asarray(column.to_numpy(zero_copy_only=False))


def _from_floats(values: NDArray[Any]) -> Numbers:
    infinite = np.flatnonzero(np.isinf(values))
    return Numbers(values, infinite, len(infinite))


def _from_text(column: Any, decimal: str, grouped_digits: bool) -> Numbers:
    """By the other decimal mark only if some cell proves it, as 1.234,5 and 2,5% do."""
    distinct = pc.unique(column := column.fill_null(""))
    cells, codes = pc.utf8_trim_whitespace(distinct), np.asarray(pc.index_in(column, distinct))
    values, is_near = np.full(len(cells), np.nan), _match(cells, rf"{_DRESSED}|(?:{_SIGN})\s*-")
    if is_near.any():
        bare, sign, is_signed = _undressed(cells.filter(pa.array(is_near)))
        other = "," if decimal == "." else "."
        ours, theirs = (_parsed(bare, mark, grouped=True) for mark in (decimal, other))
        is_telling = is_signed | ~_match(bare, NUMBER.format("[.,]"))
        only_ours, only_theirs = (
            np.isnan(b) > np.isnan(a) for a, b in permutations((ours, theirs))
        )
        if (only_theirs & is_telling).any() and only_theirs.sum() > only_ours.sum():
            ours = theirs
        elif not (grouped_digits or only_ours.any() or (decimal == "." and sign in _POINTED)):
            ours = _parsed(bare, decimal, grouped=False)
        if sign == "%":  # Beside 5%, a bare 5 could be either.
            are_most = 2 * is_signed.sum() > len(bare)
            is_usual = (is_signed == are_most) | (ours == 0)
            ours = np.where(is_usual, ours / (100 if are_most else 1), np.nan)
        values[is_near] = ours
    is_bad = ~np.isfinite(values) & ~np.asarray(_are_missing(cells))
    return Numbers(
        values[codes], np.flatnonzero(is_bad[codes]), int((is_bad & is_near)[codes].sum())
    )


def _undressed(cells: Any) -> tuple[Any, str, NDArray[np.bool_]]:
    """Without the sign that they share, if any, which is also returned with the cells that had it.

    As in accounts, brackets are a minus and a dash is zero.
    """
    found = pc.struct_field(pc.extract_regex(cells, f"(?P<sign>{_SIGN})"), 0)
    signs = pc.unique(found.drop_null()).to_pylist()
    if len(signs) == 1:
        cells = pc.replace_substring_regex(cells, rf"[ \xa0]*(?:{_SIGN})[ \xa0]*", "")
        cells = pc.replace_substring_regex(cells, "^-$", "0")
    amount = ".*" if len(signs) == 1 else ".*[.,].*"
    cells = pc.replace_substring_regex(cells, rf"^\(({amount})\)$", r"-\1")
    return cells, signs[0] if len(signs) == 1 else "", np.asarray(found.is_valid())


def _parsed(cells: Any, decimal: str, grouped: bool) -> NDArray[np.float64]:
    marks = f"[{_SPACERS}{',' if decimal == '.' else '.'}]"
    forms = [NUMBER.format(f"[{decimal}]"), *[_GROUPED.format(f"[{decimal}]", marks)] * grouped]
    digits = pc.replace_substring_regex(cells, marks, "")
    digits = pc.replace_substring(pc.replace_substring(digits, decimal, "."), "−", "-")
    is_number = _match(cells, "|".join(forms)) & _match(digits, NUMBER.format("[.]"))
    return _as_floats(pc.if_else(is_number, digits, None))


def _match(cells: Any, pattern: str) -> NDArray[np.bool_]:
    return np.asarray(pc.match_substring_regex(cells, f"^(?:{pattern})$"))
