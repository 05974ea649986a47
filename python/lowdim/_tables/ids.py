"""The columns of whole numbers that name the rows, and so must not shape the map."""

import re

import numpy as np

from lowdim._frames.frames import default_name
from lowdim._tables.numbers import read_numbers
from lowdim._tables.table import Table

_ID = r"(?i:(.*[\W_])?(id|idx)[\W_]*|unnamed.*|__index_level_.*|sample|subject|patient|participant)"
#: These also end the names of measures, as in "UV index".
_MAYBE_ID = r"(?i:(.*[\W_])?(index|key|no|nr|row|barcodes?)[\W_]*)"


def is_id_name(table: Table, at: int, surely: bool = False) -> bool:
    """Also if it is the first of a header, and blank."""
    name = table.names[at]
    pattern = f"{_ID}|.*[a-z]I[Dd]" if surely else f"{_ID}|.*[a-z]I[Dd]|{_MAYBE_ID}"
    return bool(re.fullmatch(pattern, name)) or (table.has_header and name == default_name(0))


def is_id(table: Table, at: int) -> bool:
    """Whether it counts the rows, is named as an id, or holds codes such as 007."""
    values = read_numbers(table, at).values
    if len(known := values[~np.isnan(values)]) < 3 or (known != known.round()).any():
        return False
    if is_id_name(table, at, surely=len(np.unique(known)) < len(known)):
        return True
    is_count = (np.diff(values) == 1).all() and (values[0] in (0, 1) or len(values) >= 10)
    return is_count or any(re.match(r"0\d", str(c)) for c in table.cells(at)[:100].to_pylist())


def may_be_id(table: Table, at: int) -> bool:
    """Whole numbers that always rise or that are a shuffled count, as depths and ranks also are."""
    values = read_numbers(table, at).values
    if len(values) < 10 or (values != values.round()).any():
        return False
    return bool((np.diff(values) > 0).all() or (np.diff(np.sort(values)) == 1).all())
