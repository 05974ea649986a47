"""Where the names and the distances lie in a text file or a worksheet.

The rows become a table of one of two layouts: items by items, or a list of pairs.
"""

import re
import warnings
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa

from lowdim._frames.frames import default_name
from lowdim._tables.formats.grid import Grid, with_decimal_mark
from lowdim._tables.formats.layout import HEAD_ROWS, Row, is_text
from lowdim._tables.formats.phylip import Numbered, phylip_items
from lowdim._tables.numbers import is_plain_number
from lowdim._tables.options import Options
from lowdim._tables.table import Table
from lowdim._wording import counted, option

#: What people put on a diagonal, or in the half that they leave out.
_DASHES = {"-", "–", "—", "--", "---", "*", "."}


def read_distance_grid(grid: Grid, options: Options) -> Table:
    """The table's `id` is the column that names its rows, if it has one."""
    rows = [(n, _tidied(row)) for n, row in enumerate(grid.rows(), 1)]
    if not (rows := [(number, row) for number, row in rows if any(row)]):
        raise ValueError("The input has no rows of data.")
    if all(is_text(row[-1]) and not is_text(row[0]) for _, row in rows[1:]) and len(rows) > 2:
        rows = [(number, [row[-1], *row[:-1]]) for number, row in rows]  # The names come last.
    header: Row | None = None
    if (items := phylip_items(grid.lines())) is not None:
        rows, has_names = items if options.similarities else _without_unknown(items, options), True
    else:
        rows, header = _split_header(rows, options)
        has_names = _has_names(rows, header, options)
    rows = _padded(rows, has_names, header)
    width = len(rows[0][1])
    names = [""] * (width - len(header or ())) + (header or [])
    names = [name or default_name(at) for at, name in enumerate(names)]
    columns = [
        pa.array(cells, pa.string()) for cells in zip(*(row for _, row in rows), strict=True)
    ]
    table = Table(names, columns, np.array([number for number, _ in rows]), header is not None)
    table = with_decimal_mark(table, [row for _, row in rows[:HEAD_ROWS]], grid, options)
    return replace(table, id=names[0]) if has_names else table


def _without_unknown(items: Numbered, options: Options) -> Numbered:
    """PHYLIP's programs write -1 where they cannot tell a distance."""
    is_unknown = re.compile(r"-1(\.0*)?").fullmatch
    known = [(n, [row[0], *("NA" if is_unknown(c) else c for c in row[1:])]) for n, row in items]
    if known != items:
        options.note("note", "a distance of -1 is unknown, as in PHYLIP's programs")
    return known


def _tidied(row: Row) -> Row:
    return ["" if cell in _DASHES else cell for cell in map(str.strip, row)]


def _trimmed(row: Row) -> Row:
    end = len(row)
    while end and not row[end - 1]:
        end -= 1
    return row[:end]


def _split_header(rows: Numbered, options: Options) -> tuple[Numbered, Row | None]:
    """The rows of distances and the header, without what stands above them."""
    head = [_trimmed(row) for _, row in rows[:HEAD_ROWS]]

    def n_words(row: Row) -> int:
        return sum(map(is_text, row[1:]))

    top = next((at for at, row in enumerate(head) if any(map(is_plain_number, row))), 0)
    # A list of pairs has a word in each row, and so may a table with labels.
    usual = n_words(head[-1])
    wordiest = max(range(min(top + 2, len(head))), key=lambda at: n_words(head[at]))
    is_wide = 2 * len(head[wordiest]) > max(map(len, head))
    if options.header is not False and n_words(head[wordiest]) > usual and is_wide:
        top, has_header = wordiest, True
    elif options.header is None:
        has_header = _are_ids(head[top], [row for _, row in rows[top + 1 :]], rows[top][0])
    else:
        has_header = options.header
    if not has_header and top and len(head[top]) == 2 and is_text(head[top][0]):
        top -= 1  # The first item of a triangle has a name and no distances.
    if top:
        options.note("skipped", f"{counted(top, 'row')} above the table")
    if top + has_header >= len(rows):
        raise ValueError("The input has no rows of data.")
    return rows[top + has_header :], head[top] if has_header else None


def _are_ids(first: Row, rows: list[Row], number: int) -> bool:
    """Whether a first row without words holds the items' ids."""
    if not rows or len(set(first)) < len(first) or len(first) < 3:
        return False
    side = {row[0] for row in rows}
    if is_plain_number(first[0]):
        # No cell stands above the rows' ids, or the rows have none.
        diagonal = {"".join(row[at : at + 1]) for at, row in enumerate(rows)}
        return len(first) == len(rows) and (set(first) == side or len(diagonal) == 1)
    if 2 * len(side & set(first[1:])) <= len(side):
        return False
    # A symmetric table with a blank diagonal has the same first row and column too.
    is_hollow = not any(cell for at, row in enumerate(rows, 1) for cell in row[at : at + 1])
    is_mirrored = first[1:] == [row[0] for row in rows] and all(rows[0][2:])
    if first[0] or not (is_hollow and is_mirrored):
        return True
    if not all(cell.isdecimal() for cell in first[1:]):
        return False
    if all(int(b) - int(a) == 1 for a, b in pairwise(first[1:])):
        return True
    warnings.warn(
        f"Row {number} is read as distances; if it holds the items' ids, pass "
        f"{option('header', True)}.",
        stacklevel=1,
    )
    return False


def _has_names(rows: Numbered, header: Row | None, options: Options) -> bool:
    """Whether the first column names the rows."""
    side = [row[0] for _, row in rows]
    if 2 * sum(map(is_text, side)) > len(side):
        return True
    if header is not None:
        is_listed = 2 * len(set(side) & set(header)) > len(side) == len(set(side))
        return is_listed or options.id in (header[0], default_name(0))
    width = max(len(_trimmed(row)) for _, row in rows)
    return options.id == default_name(0) or (width == len(rows) + 1 and all(side))


def _padded(rows: Numbered, has_names: bool, header: Row | None) -> Numbered:
    """Rows that shrink are an upper triangle, and so end in one column. Others start in one."""
    lengths = [len(_trimmed(row)) for _, row in rows]
    width = max(lengths)
    if header is not None:
        # R and others put no cell above the rows' names.
        side = {row[0] for _, row in rows}
        is_corner = not header[0] or (header[0] not in side and len(header) >= width)
        width = max(width, len(header) + (has_names and not is_corner))
    is_upper = len(rows) > 1 and all(a - b == 1 for a, b in pairwise(lengths))
    padded = []
    for (number, row), length in zip(rows, lengths, strict=True):
        blanks = [""] * (width - length)
        start = int(has_names) if is_upper else length
        padded.append((number, [*row[:start], *blanks, *row[start:length]]))
    return padded
