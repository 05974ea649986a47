"""From the rows of a text file or a worksheet to a table."""

from collections.abc import Collection
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim._tables.formats.layout import HEAD_CELLS, HEAD_ROWS, Row, find_layout
from lowdim._tables.formats.text import TextFile
from lowdim._tables.formats.workbook import Worksheet
from lowdim._tables.numbers import find_decimal_mark, is_plain_number
from lowdim._tables.options import Options
from lowdim._tables.table import Table
from lowdim._wording import counted, listed

Grid = TextFile | Worksheet

#: The shortest of GloVe's vectors. Fewer numbers beside a word may be measures in any units.
SHORTEST_WORD_VECTOR = 25


def read_grid(grid: Grid, options: Options, expected: Collection[str], is_vec: bool) -> Table:
    """A row with all of the `expected` names is the header, even if they are numbers."""
    head, n_cells = [], 0
    for row in islice(grid.rows(), options.skip_rows + HEAD_ROWS):
        head.append(row)
        if (n_cells := n_cells + min(len(row), HEAD_CELLS // 10) * any(row)) > HEAD_CELLS:
            break
    if not any(cell.strip() for row in head for cell in row):
        raise ValueError("The input has no rows of data.")
    header = options.header
    if header is None and expected and any({*expected} <= {*map(str.strip, r)} for r in head):
        header = True
    layout = find_layout(head, header, options)
    start, width = layout.start, len(layout.names)
    table = body_of(grid, start, layout.names, start > layout.top)
    table = with_decimal_mark(table, head[start:], grid, options)
    if layout.note:
        options.note("header", layout.note)
    if table.hidden:
        options.note("skipped", f"hidden columns: {listed(sorted(table.hidden))}")
    if table.slots is not None:
        n_empty = counted(int(table.slots[-1]) + 1 - len(table), "empty row")
        options.note("skipped", f"{n_empty} inside the table, which an output without ids keeps")

    titles = [[cell for cell in row if cell] for row in head[: layout.top] if any(row)]
    is_counted = titles == [[str(len(table)), str(width - 1)]]
    if titles and not is_counted:
        options.note("skipped", f"{counted(len(titles), 'row')} above the table")
    n_words = sum(not is_plain_number(row[0]) for row in head[start:] if row)
    is_wordy = grid.delimiter == " " and not table.has_header and 2 * n_words > len(head) - start
    if is_vec or is_counted or (is_wordy and width > SHORTEST_WORD_VECTOR):
        return replace(table, id=table.names[0], vectors=dict.fromkeys(table.names[1:], "vector"))
    return replace(table, id=table.names[0]) if is_wordy else table


def body_of(grid: Grid, start: int, names: list[str], has_header: bool) -> Table:
    """The rows from `start` on that are not empty."""
    columns = grid.columns(start, len(names))
    is_empty = np.ones(len(columns[0]), bool)
    for column in columns:
        if is_empty.any():
            is_empty &= np.asarray(pc.equal(pc.utf8_trim_whitespace(column), ""))
    rows, slots = np.flatnonzero(~is_empty), None
    if is_empty.any():
        columns = [column.filter(pa.array(~is_empty)) for column in columns]
    if len(rows) and rows[-1] >= len(rows):
        # A line without any delimiter is no row to pandas, R or NumPy.
        cells = islice(grid.rows(), start, start + rows[-1] + 1)
        slots = np.cumsum([len(row) > 1 or len(names) == 1 for row in cells])[rows] - 1
        slots = slots if slots[-1] >= len(rows) else None
    table = Table(names, columns, start + 1 + rows, has_header, slots=slots)
    return grid.marked(table) if isinstance(grid, Worksheet) else table


def with_decimal_mark(table: Table, head: list[Row], grid: Grid, options: Options) -> Table:
    cells = (cell.strip() for row in head for cell in row[:200])
    if isinstance(grid, Worksheet):
        return replace(table, decimal=grid.decimal, grouped_digits=options.decimal is not None)
    decimal = options.decimal or find_decimal_mark(cells, grid.delimiter)
    return replace(table, decimal=decimal or ".", grouped_digits=decimal is not None)
