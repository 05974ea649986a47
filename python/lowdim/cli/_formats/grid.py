"""From the rows of a text file or a worksheet to a table."""

from argparse import Namespace
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lowdim.cli._formats.layout import HEAD_ROWS, Row, find_layout
from lowdim.cli._formats.text import TextFile
from lowdim.cli._formats.workbook import Worksheet
from lowdim.cli._numbers import find_decimal_mark, is_plain_number
from lowdim.cli._report import counted, listed, say
from lowdim.cli._table import Table

Grid = TextFile | Worksheet

BATCH_CELLS = 1 << 18
#: The shortest of GloVe's vectors. Fewer numbers beside a word may be measures in any units.
SHORTEST_WORD_VECTOR = 25


def read_grid(grid: Grid, arguments: Namespace, expected: Collection[str] = ()) -> Table:
    """A row with all of the `expected` names is the header, even if they are numbers."""
    head = list(islice(grid.rows(), (arguments.skip_rows or 0) + HEAD_ROWS))
    if not any(cell.strip() for row in head for cell in row):
        raise ValueError("The input has no rows of data.")
    header = arguments.header
    if header is None and expected and any({*expected} <= {*map(str.strip, r)} for r in head):
        header = True
    layout = find_layout(head, header, [arguments.id, arguments.label])
    titles = [row for row in head[: layout.top] if any(row)]
    start, width = layout.top + layout.has_header, len(layout.names)

    columns = grid.regular_columns(start, next((len(r) for r in head[start:] if any(r)), width))
    if columns and len(columns) >= width and all(_are_blank(c).all() for c in columns[width:]):
        columns, row_numbers = _without_blank_rows(columns[:width], start + 1)
    else:
        rows = enumerate(islice(grid.rows(strict=True), start, None), start + 1)
        columns, row_numbers = gather(rows, width)
    table = Table(layout.names, columns, row_numbers, layout.has_header)
    table = with_decimal_mark(table, head[start:], grid, arguments)

    is_counted = [[cell for cell in row if cell] for row in titles] == [
        [str(len(table)), str(width - 1)]
    ]
    if titles and not is_counted:
        say("skipped", f"{counted(len(titles), 'row')} above the table")
    n_words = sum(not is_plain_number(row[0]) for row in head[start:] if row)
    is_wordy = grid.delimiter == " " and not table.has_header and 2 * n_words > len(head) - start
    if is_counted or (is_wordy and width > SHORTEST_WORD_VECTOR):
        return replace(table, id=table.names[0], vectors=frozenset(table.names[1:]))
    if is_wordy:
        return replace(table, id=table.names[0])
    return table


def with_decimal_mark(table: Table, head: list[Row], grid: Grid, arguments: Namespace) -> Table:
    cells = (cell.strip() for row in head for cell in row[:200])
    decimal = arguments.decimal or find_decimal_mark(cells, grid.delimiter)
    return replace(table, decimal=decimal, grouped_digits=arguments.decimal is not None)


def gather(rows: Iterable[tuple[int, Row]], width: int) -> tuple[list[Any], NDArray[np.int64]]:
    """The columns of the numbered rows that are not blank, and those rows' numbers."""
    batches: list[pa.Array] = []
    cells: list[str] = []
    row_numbers = []
    for number, row in rows:
        if not any(map(str.strip, row)):
            continue
        if len(row) < width or any(map(str.strip, row[width:])):
            raise ValueError(
                f"Row {number} has {counted(len(row), 'cell')}, but the table has {width} "
                f"columns; correct or delete it. It begins with {row[0][:40]!r}."
            )
        cells += row[:width]
        row_numbers.append(number)
        if len(cells) >= BATCH_CELLS:
            batches.append(pa.array(cells, pa.large_string()))
            cells = []
    flat = pa.concat_arrays([*batches, pa.array(cells, pa.large_string())])
    firsts = np.arange(0, len(flat), width)
    return [flat.take(firsts + at) for at in range(width)], np.array(row_numbers)


def report_empty_rows(table: Table, has_id: bool) -> None:
    """Those between rows of data, which the output will lack."""
    numbers = table.row_numbers
    if numbers[-1] - numbers[0] < len(numbers):
        return
    empty = np.setdiff1d(np.arange(numbers[0], numbers[-1]), numbers).tolist()
    shift = "" if has_id else ", so the output does not line up with the input; --id names its rows"
    say("skipped", f"{counted(len(empty), 'empty row')} inside the table ({listed(empty)}){shift}")


def _are_blank(column: Any) -> NDArray[np.bool_]:
    return np.asarray(pc.equal(pc.utf8_trim_whitespace(column), ""))


def _without_blank_rows(columns: list[Any], first: int) -> tuple[list[Any], NDArray[np.int64]]:
    is_blank = np.ones(len(columns[0]), bool)
    for column in columns:
        is_blank &= _are_blank(column)
        if not is_blank.any():
            return columns, first + np.arange(len(column))
    return [column.filter(pa.array(~is_blank)) for column in columns], first + np.flatnonzero(
        ~is_blank
    )
