"""The values of the chosen columns, or one message with all that is wrong in them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from lowdim._frames.frames import Frame, frame_of
from lowdim._frames.rows import Checked
from lowdim._tables.choose import Choice
from lowdim._tables.numbers import (
    describe_bad_cell,
    read_all_numbers,
    read_categories,
    read_dates,
    read_numbers,
    resembles_number,
)
from lowdim._tables.options import Options
from lowdim._tables.table import Table, is_text
from lowdim._wording import counted, listed, option

BLOCK_CELLS = 1 << 22
MOST_FAULTS = 50
MOST_UNREADABLE = 0.05
_SUMMARY = r"(?i)\W*((grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|median)\b.{0,12}"


def take_columns(
    table: Table, choice: Choice, options: Options, missing: str
) -> tuple[Frame, NDArray[np.bool_]]:
    """The rows that stay, and which they are. `missing` is the flag, or "keep"."""
    if not choice.used:
        raise ValueError(
            f"No column of numbers is left among {listed(table.names)}; check the file, "
            f"{option('delimiter')} and {option('decimal')}, or pass {option('columns')} or "
            f"{option('categories', 'encode')}. explore maps texts with {option('text')}."
        )
    names = [table.names[at] for at in choice.used]
    levels = {
        place: read_categories(table, at, with_gaps=True)
        for place, at in enumerate(choice.used)
        if at in choice.categorical
    }
    values, faults = _numbers(table, [at for at in choice.used if at not in choice.categorical])
    frame = Frame(names, values, levels)
    if not faults and table.matrix is None:
        _refuse(_totals(table, values))
    has_gap, first_gaps = _gaps(table, frame)
    rows = table.row_numbers[has_gap].tolist()
    where = f"row {rows[0]}" if len(rows) == 1 else f"{counted(len(rows), 'row')} ({listed(rows)})"
    if rows and missing == "error":
        (name, row), *others = first_gaps.items()
        also = f", as are cells of {listed([repr(n) for n, _ in others], MOST_FAULTS)}" * bool(
            others
        )
        faults.append(
            f"Row {row}, column {name!r} is missing{also}; there are gaps in {where}. Choose "
            f"{option('missing', 'drop')}, mean or median."
        )
    _refuse(faults)

    options.note(
        "used", f"{counted(len(table), 'row')}, {counted(len(names), 'column')}: {listed(names)}"
    )
    if levels:
        options.note(
            "categories", f"a column for each level of {listed([names[a] for a in levels])}"
        )
    if skipped := [table.names[at] for at in sorted({*range(len(table.names))} - {*choice.used})]:
        options.note("skipped", f"{counted(len(skipped), 'column')}: {listed(skipped)}")
    if not rows:
        options.note("missing", "no cells")
    elif missing == "drop":
        if has_gap.all():
            raise ValueError(
                f"Every row has a missing cell; use {option('missing', 'mean')} or median."
            )
        options.note("missing", f"cells in {where}, which get no coordinates")
        return frame[~has_gap], ~has_gap
    elif missing == "keep":
        options.note("missing", f"cells in {where}, which carry no weight")
    else:
        also = "; a missing category has no level" * bool(levels)
        options.note("missing", f"cells in {where}, filled with the column's {missing}{also}")
    return frame, np.ones(len(frame), bool)


def numbers_of(table: Table, chosen: Sequence[int]) -> Checked:
    """The columns side by side, with NaN for missing cells. A bad cell is an error."""
    values, faults = _numbers(table, chosen)
    _refuse(faults)
    return values


def without_bad_cells(table: Table, chosen: Sequence[int], options: Options) -> Table:
    """In the `chosen` columns, the cells that are no numbers become missing ones."""
    columns = list(table.columns)
    for at, numbers in zip(chosen, read_all_numbers(table, chosen), strict=True):
        values = np.where(np.isfinite(numbers.values), numbers.values, np.nan)
        columns[at - table.matrix_width] = pa.array(values, from_pandas=True)
    counts = [f"{len(read_numbers(table, at).bad_rows):,} of {table.names[at]}" for at in chosen]
    if counts:
        options.note("unreadable", f"cells count as missing: {listed(counts, MOST_FAULTS)}")
    return replace(table, columns=columns) if counts else table


def are_few_bad(table: Table, at: int) -> bool:
    """Whether a column of numbers has bad cells, but so few that the others can be believed."""
    return 0 < len(read_numbers(table, at).bad_rows) <= max(1, MOST_UNREADABLE * len(table))


def _refuse(faults: list[str]) -> None:
    if faults:
        more = [f"And {len(faults) - MOST_FAULTS:,} more."] * (len(faults) > MOST_FAULTS)
        raise ValueError(" ".join(faults[:MOST_FAULTS] + more))


def _numbers(table: Table, chosen: Sequence[int]) -> tuple[Checked, list[str]]:
    """A bad cell is 0, so that it is not reported as missing too."""
    if chosen and max(chosen) < table.matrix_width:
        # All of a memory-mapped array stays on disk.
        is_whole = list(chosen) == list(range(table.matrix_width))
        values = table.matrix if is_whole else table.matrix[:, chosen]
        return values if values.dtype.kind == "f" else values.astype(np.float64), []
    columns, faults, advice = [], [], set()
    for at, numbers in zip(chosen, read_all_numbers(table, chosen), strict=True):
        name, values = table.names[at], numbers.values
        if name in table.lost:
            faults.append(
                f"Column {name!r} {table.lost[name]}, or leave it out with {option('exclude')}."
            )
            values = np.zeros(len(table))
        elif len(numbers.bad_rows) and (dates := read_dates(table, at)) is not None:
            values = dates
        elif len(numbers.bad_rows):
            faults.append(f"{describe_bad_cell(table, at)}.")
            advice.add(_way_out(table, at))
            values = np.where(np.isin(np.arange(len(table)), numbers.bad_rows), 0, values)
        columns.append((name, values))
    return frame_of(columns, len(table)).numbers, faults + sorted(advice)


def _way_out(table: Table, at: int) -> str:
    cell = str(table.cells(at)[read_numbers(table, at).bad_rows[0]]).strip()
    if resembles_number(cell) and re.search(r"\d[.,'\s\u2019]\d", cell) and cell[-1].isdigit():
        return f"State the decimal mark with {option('decimal')}, which allows 1,234.5 too."
    ways = f"{option('id')}, {option('label')} or {option('exclude')}"
    return f"Correct or empty such cells, or leave their columns out with {ways}."


def _gaps(table: Table, frame: Frame) -> tuple[NDArray[np.bool_], dict[str, int]]:
    """Which rows have a missing cell, and the number of each column's first. Refuses infinity."""
    has_gap, numeric = np.zeros(len(frame), bool), np.array(frame.numeric, np.intp)
    firsts, infinite = np.full((2, len(frame.names)), len(frame))
    for rows, columns, values in _not_finite(frame.numbers):
        has_gap[rows] = True
        np.minimum.at(firsts, numeric[columns], rows)
        np.minimum.at(infinite, numeric[columns[np.isinf(values)]], rows[np.isinf(values)])
    for at, column in frame.categories.items():
        has_gap |= column.codes < 0
        firsts[at] = np.append(column.codes, -1).argmin()

    def numbered(rows: NDArray[Any]) -> dict[str, int]:
        order = np.argsort(rows, kind="stable")[: np.count_nonzero(rows < len(frame))]
        return {frame.names[at]: table.row_numbers[rows[at]] for at in order}

    # Only an array can still hold infinity, as the cells of a table have been checked.
    _refuse([f"Row {row}, column {c!r} is infinite." for c, row in numbered(infinite).items()])
    return has_gap, numbered(firsts)


def _not_finite(values: Checked) -> Iterator[tuple[Any, Any, Any]]:
    """The rows, columns and values of such cells, a block at a time."""
    if sparse.issparse(values):
        places = np.flatnonzero(~np.isfinite(values.data))
        rows = np.searchsorted(values.indptr, places, "right") - 1
        yield rows, values.indices[places], values.data[places]
        return
    for top in range(0, len(values), step := 1 + BLOCK_CELLS // max(1, values.shape[1])):
        if not (is_finite := np.isfinite(block := values[top : top + step])).all():
            rows, columns = np.nonzero(~is_finite)
            yield top + rows, columns, block[rows, columns]


def _totals(table: Table, values: NDArray[Any]) -> list[str]:
    """A spreadsheet's row of sums or means would be mapped as an item, and sums set the scale."""
    for row in range(max(3, len(values) - 4), len(values)):
        texts = (str(cells[row]) for cells in table.columns if is_text(cells))
        is_named = any(re.fullmatch(_SUMMARY, text) for text in texts)
        if not is_named and (row < max(5, len(values) - 1) or np.count_nonzero(values[row]) < 2):
            continue
        given = np.nan_to_num(values[row]) != 0
        with np.errstate(all="ignore"):
            sums = np.nansum(values[:row], axis=0, dtype=np.float64)
            means = sums / np.count_nonzero(~np.isnan(values[:row]), axis=0)
            is_sum, is_mean = (np.isclose(values[row], c, 1e-3, 0)[given] for c in (sums, means))
        is_mean = np.isclose(values[row], means, 0.02, 0)[given] if is_named else is_mean
        if (is_sum | is_mean).any() if is_named else is_sum.any() and (is_sum | is_mean).all():
            number = table.row_numbers[row]
            return [f"Row {number} holds the totals or means of the rows above it; delete it."]
    return []
