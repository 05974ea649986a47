"""The columns that name the rows or hold codes, and so must not shape the map."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lowdim._frames.frames import default_name
from lowdim._tables.numbers import read_categories, read_dates, read_numbers
from lowdim._tables.options import Options
from lowdim._tables.table import Table, is_text
from lowdim._wording import option

_ID = r"(?i:(.*[\W_])?(id|idx)[\W_]*|unnamed.*|__index_level_.*|sample|subject|patient|participant)"
#: These also end the names of measures, as in "UV index".
_MAYBE_ID = r"(?i:(.*[\W_])?(index|key|no|nr|row|barcodes?)[\W_]*)"
#: Numbers under these names may repeat, and still measure nothing.
_CODE = (
    r"(?i:(.*[\W_])?((tele|cell)?phone|mobile|fax|ssn|zip|post(al)?[\W_]?code|zipcode|plz)"
    r"([\W_]?(code|number|no|nr))?|.*(card|account|customer|order|invoice)[\W_]?(number|no|nr))"
)
#: Whole numbers with so many digits, all as long and nearly all different, are ids.
FEWEST_DIGITS = 8


def with_id(table: Table, options: Options) -> Table:
    """The first column that is named as an id, and has another whole number or text in each row."""
    taken = {
        *table.positions(options.exclude, "exclude"),
        *map(table.find, (options.label, options.text, *table.aside)),
    }
    for at in range(table.matrix_width, len(table.names)) if not (options.id or table.id) else ():
        if at in taken or not is_id_name(table, at, surely=True):
            continue
        values = read_numbers(table, at).values
        is_whole = not (values > np.floor(values)).any()
        if is_whole and len(read_categories(table, at).levels) == len(table):
            options.note("id", f"{table.names[at]} names the rows; {option('id')} chooses another")
            return replace(table, id=table.names[at])
    return table


def possible_id(table: Table, taken: Collection[str]) -> str | None:
    """The first column of short texts or of ids that nearly all differ."""
    for at, name in enumerate(table.names[table.matrix_width :], table.matrix_width):
        if name in taken or name in table.vectors or re.fullmatch(_CODE, name):
            continue
        cells = table.cells(at)[:2000]
        if is_text(cells) and read_numbers(table, at).are_words and read_dates(table, at) is None:
            is_name = (pc.mean(pc.utf8_length(cells)).as_py() or 0) <= 40
        else:
            is_name = (is_text(cells) or pa.types.is_integer(cells.type)) and is_id(table, at)
        if is_name and len(pc.unique(cells)) > 0.9 * len(cells):
            return name
    return None


def holds_dates(table: Table, at: int) -> bool:
    """Such as 20240531 or 202405, whose months and years would stand apart as groups do."""
    values = read_numbers(table, at).values[:2000]
    if not len(known := values[np.isfinite(values)]) or not 19e4 < known[0] < 21e6:
        return False
    months, days = divmod(known, 100) if known[0] > 1e6 else (known, np.ones(1))
    is_month = (months > 19e4) & (months < 21e4) & np.isin(months % 100, range(1, 13))
    return bool(is_month.all() and np.isin(days, range(1, 32)).all() and len(known) >= 10)


def is_id_name(table: Table, at: int, surely: bool = False) -> bool:
    """Also if it is the first of a header, and blank."""
    name = table.names[at]
    pattern = f"{_ID}|.*[a-z]I[Dd]" if surely else f"{_ID}|.*[a-z]I[Dd]|{_MAYBE_ID}"
    return bool(re.fullmatch(pattern, name)) or (table.has_header and name == default_name(0))


def is_id(table: Table, at: int) -> bool:
    """Whether it counts the rows, is named as an id, or holds codes such as 007 or long numbers."""
    values = read_numbers(table, at).values
    if (values[:20] > np.floor(values[:20])).any():
        return False
    if len(known := values[np.isfinite(values)]) < 3 or (known != known.round()).any():
        return False
    distinct = np.unique(known)
    low, high = np.abs(distinct[[len(distinct) // 8, -1]])
    fewest, most = (len(f"{end:.0f}") for end in (low, high))
    is_long = FEWEST_DIGITS <= fewest <= 20 and (fewest == most or fewest > 12)
    is_code = high >= 1000 and re.fullmatch(_CODE, table.names[at])
    if is_code or is_id_name(table, at, surely=len(distinct) < len(known)):
        return True
    if is_long and len(distinct) >= max(10, 0.95 * len(known)):
        return True
    is_count = (np.diff(values) == 1).all() and (values[0] in (0, 1) or len(values) >= 10)
    cells = table.cells(at)[:100]
    return bool(
        is_count or (is_text(cells) and pc.any(pc.match_substring_regex(cells, r"^0\d")).as_py())
    )


def may_be_id(table: Table, at: int) -> bool:
    """Whole numbers that always rise or that are a shuffled count, as depths and ranks also are."""
    values = read_numbers(table, at).values
    if len(values) < 10 or (values != values.round()).any():
        return False
    return bool((np.diff(values) > 0).all() or (np.diff(np.sort(values)) == 1).all())
