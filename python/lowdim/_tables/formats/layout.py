"""Where the table lies in a text file or a worksheet: its header and its first row of data.

Everything is judged from the first rows, by which of their cells are numbers.
"""

import re
import statistics
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any

from lowdim._frames.cells import MISSING
from lowdim._frames.frames import default_name
from lowdim._groups.words import count_words
from lowdim._tables.numbers import is_plain_number, resembles_number
from lowdim._tables.options import Options
from lowdim._tables.vectors import is_vector
from lowdim._wording import counted, option

Row = list[str]

HEAD_ROWS = 200
#: Of a wide table fewer rows are judged, though at least ten.
HEAD_CELLS = 100_000


@dataclass(frozen=True)
class Layout:
    names: list[str]
    #: The index of the header, or else of the first row of data, and the index of that row.
    top: int
    start: int
    #: What was done with a second row of the header.
    note: str = ""


def find_layout(rows: list[Row], header: bool | None, options: Options) -> Layout:
    """`header` is what is known of it."""
    named = [options.id, options.label, options.text]
    rows = [[cell.strip() for cell in row] for row in rows]
    # A delimiter at the end of every row makes no column.
    end = max(at for row in rows for at, cell in enumerate(row, 1) if cell)
    rows = [row[:end] for row in rows]
    counts = [sum(map(_is_numeric, row)) for row in rows]
    widths = [len(row) for row, count in zip(rows, counts, strict=True) if count]
    width = statistics.mode(reversed(widths or [len(row) for row in rows if any(row)]))
    if (
        4 * len(widths) < len(full := [row for row in rows if len(row) == width and all(row)])
        or not widths
    ):
        return _of_words(rows, next(iter(full), None), header, named)
    usual_count = statistics.median(count for count in counts if count)
    body = [at for at, count in enumerate(counts) if 2 * count > usual_count]
    width = statistics.mode(len(rows[at]) for at in reversed(body))
    numeric = _numeric_positions([rows[at] for at in body], width)

    def n_texts(row: Row) -> int:
        return sum(is_text(row[at]) for at in numeric if at < len(row))

    def is_all_missing(row: Row) -> bool:
        return bool(numeric) and all(row[at] and row[at].lower() in MISSING for at in numeric)

    first = next(at for at in body if len(rows[at]) >= width - 1)
    top = None if header is False else _text_header(rows[:first], width, numeric)
    if top is None:
        # A row with gaps is still data, and not a title.
        top = next(at for at, row in enumerate(rows) if counts[at] and len(row) >= width - 1)
        while top and len(rows[top - 1]) == width and is_all_missing(rows[top - 1]):
            top -= 1
        if header is None:
            others = [rows[at] for at in body if at > top]
            if any(name in rows[top] for name in named if name):
                header = True
            elif n_texts(rows[top]) or _counts_along(rows[top], others, numeric):
                raise _doubtful_header(top, rows[top])
    else:
        header = True

    table = [row for row in islice(rows, top, None) if any(row)]
    names = table[0] if header else []
    while width > 1 and not any(any(row[width - 1 : width]) for row in table):
        width -= 1
    names = aligned(names, width) if header else [""] * width
    if any(names[width:]):
        raise ValueError(
            f"The header in row {top + 1} has {len(names)} names, but the rows have {width} "
            f"cells; check it, or pass {option('delimiter')} or {option('skip_rows')}."
        )
    layout = Layout([*names, *[""] * width][:width], top, top + bool(header))
    return _named(
        _with_second_row(layout, rows, numeric) if header and not options.transpose else layout
    )


def are_sentences(cells: list[str], usual: Callable[..., Any] = statistics.median) -> bool:
    """Whether the usual cell has three words or more, and more letters than digits."""
    sizes = [
        count_words(c) * (2 * len(re.findall(r"[\d.]", c)) < len(c) - c.count(" ")) for c in cells
    ]
    return bool(sizes) and usual(sizes) >= 3


def is_text(cell: str) -> bool:
    return cell.lower() not in MISSING and not _is_numeric(cell)


def wrong_width(number: int, n_cells: int, width: int, start: str) -> ValueError:
    return ValueError(
        f"Row {number} has {counted(n_cells, 'cell')}, but the table has {width} columns; correct "
        f"or delete it. It begins with {start[:40]!r}."
    )


def _is_numeric(cell: str) -> bool:
    return bool(resembles_number(cell)) or is_vector(cell)


def _of_words(
    rows: list[Row], first: Row | None, header: bool | None, named: Collection[str | None]
) -> Layout:
    """Where few rows hold numbers, the first full one is the header, unless it is like data."""
    first = first or next(row for row in rows if any(row))
    top = rows.index(first)
    if header is None and not {*named} & {*first}:
        recurs = any(a == b for row in rows[top + 1 :] for a, b in zip(first, row, strict=False))
        if len(first) == 1 and are_sentences([row[0] for row in rows[top + 1 :] if any(row)]):
            header = not (recurs or count_words(first[0]) > 2 or first[0].endswith((".", "!")))
        elif recurs or len(first) == 1 or max(map(len, first)) > 60:
            raise _doubtful_header(top, first)
    if header is False:
        return _named(Layout([""] * len(first), top, top))
    return _named(Layout(first, top, top + 1))


def _named(layout: Layout) -> Layout:
    return replace(layout, names=[n or default_name(at) for at, n in enumerate(layout.names)])


def _with_second_row(layout: Layout, rows: list[Row], numeric: list[int]) -> Layout:
    """Two rows of names are joined where one does not name each column. Else one holds units."""
    names, top, start = layout.names, layout.top, layout.start
    while start < min(top + 3, len(rows) - 1) and _is_no_item(
        rows[start], rows[start + 1 :], numeric
    ):
        start += 1
    above, below = (
        [*row, *[""] * len(names)][: len(names)] for row in (rows[top - 1], [*rows, []][top + 1])
    )
    given = [name for name in names if name]
    repeat = len({*given}) < len(given)
    if start > top + 1:
        if not repeat and all(name for name, cell in zip(names, below, strict=True) if cell):
            cells = ", ".join(filter(None, below))[:40]
            which = f"row {start}" if start == top + 2 else f"rows {top + 2} and {start}"
            return Layout(names, top, start, f"skipped {which} as units or labels: {cells}")
        above, names, top = names, below, top + 1
    elif not (repeat and top and sum(map(bool, above)) > 1):
        return layout
    spread = [next(filter(None, above[at::-1]), "") for at in range(len(above))]
    joined = [
        upper if upper and spread.count(upper) == 1 else f"{upper} {lower}".strip()
        for upper, lower in zip(spread, names, strict=True)
    ]
    return Layout(joined, top - 1, start, f"rows {top} and {top + 1} are joined into names")


def _is_no_item(row: Row, later: list[Row], numeric: list[int]) -> bool:
    """Whether it has words over numbers, and is no row of data with a bad cell or several alike."""
    words = {row[at] for at in numeric if at < len(row) and is_text(row[at])}
    has_others = any(row[at] for at in {*range(len(row))} - {*numeric})
    if len(words) < 1 + has_others or any(map(_is_numeric, row)):
        return False
    return not any(c and c == d for other in later for c, d in zip(row, other, strict=False))


def _doubtful_header(top: int, row: Row) -> ValueError:
    return ValueError(
        f"Row {top + 1} ({', '.join(row[:4])[:60]}, ...) may hold column names or data; say which "
        f"with {option('header', True)} or {option('header', False)}, or pass "
        f"{option('skip_rows')}."
    )


def _numeric_positions(rows: list[Row], width: int) -> list[int]:
    def is_numeric(at: int) -> bool:
        cells = [row[at] for row in rows if at < len(row) and row[at].lower() not in MISSING]
        return bool(cells) and 2 * sum(map(is_text, cells)) <= len(cells)

    return [at for at in range(width) if is_numeric(at)]


def aligned(names: Row, width: int) -> Row:
    """R writes no name above its row names, and NumPy a # before the header."""
    if names[:1] == ["#"] and len(names) == width + 1:
        return names[1:]
    return ["", *names] if len(names) == width - 1 else names


def _text_header(above: list[Row], width: int, numeric: list[int]) -> int | None:
    """Among the rows above the data, the one with words over most of the numeric columns."""
    best, most_words = None, 0
    for at, row in enumerate(above):
        if not any(row):
            most_words = 0  # What follows a gap is nearer to the data, so it is preferred.
        if len(row) < width - 1:
            continue
        words = sum(map(is_text, row))
        shifts = [row, aligned(row, width)]
        # pandas and R leave only the cell above the rows' names blank.
        shifts += [["corner", *row[1:]]] if len(row) > 1 and not row[0] and all(row[1:]) else []
        over_numbers = max(sum(is_text(s[c]) for c in numeric if c < len(s)) for s in shifts)
        if 2 * over_numbers > len(numeric) and words > most_words:
            best, most_words = at, words
    return best


def _counts_along(first: Row, others: list[Row], numeric: list[int]) -> bool:
    """Whether `first` alone rises or falls steadily, as years, wavelengths and 0, 1, 2 do."""

    def values(row: Row) -> list[float]:
        cells = (row[at] for at in numeric if at < len(row))
        return [float(c.replace(",", ".").replace("−", "-")) for c in cells if is_plain_number(c)]

    def is_steady(numbers: list[float]) -> bool:
        steps = [b - a for a, b in pairwise(numbers)]
        if not steps or not (min(steps) > 0 or max(steps) < 0):
            return False
        is_even = len(set(steps)) == 1 and (len(steps) > 1 or numbers == [0, 1])
        return is_even or len(numbers) >= 6

    def is_whole(numbers: list[float]) -> bool:
        return all(number.is_integer() for number in numbers)

    top, rest = values(first), [values(row) for row in others]
    if len(set(top)) == len(top) > 1 and is_whole(top) and rest and not any(map(is_whole, rest)):
        return True
    return is_steady(top) and 2 * sum(map(is_steady, rest)) < len(rest)
