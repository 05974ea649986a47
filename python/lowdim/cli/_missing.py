"""What --missing does, and what the summary says of it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lowdim._validation.frames import Frame
from lowdim._validation.rows import Checked
from lowdim.cli._report import counted, listed, say
from lowdim.cli._table import Table

BLOCK_CELLS = 1 << 22


def handle_missing(table: Table, frame: Frame, missing: str) -> tuple[Frame, NDArray[np.bool_]]:
    """The rows that stay, and which they are. `missing` is the flag, or "unknown" for distances."""
    has_gap = _rows_with(lambda values: ~np.isfinite(values), frame.numbers)
    # Only an array can still hold infinity, as the cells of a table have been checked.
    if has_gap.any() and (is_infinite := _rows_with(np.isinf, frame.numbers)).any():
        row = int(is_infinite.argmax())
        name = _first_column(np.isinf, frame, row)
        raise ValueError(f"Row {table.row_numbers[row]}, column {name!r} is infinite; correct it.")
    for column in frame.categories.values():
        has_gap |= column.codes < 0
    everything = np.ones(len(frame), bool)
    if not has_gap.any():
        say("missing", "no cells")
        return frame, everything
    numbers = table.row_numbers[has_gap]
    rows = f"{counted(len(numbers), 'row')} ({listed(numbers.tolist())})"
    rows = f"row {numbers[0]}" if len(numbers) == 1 else rows
    if missing == "unknown":
        say("missing", f"distances in {rows}, which carry no weight")
    elif missing == "error":
        name = _first_column(np.isnan, frame, int(has_gap.argmax()))
        raise ValueError(
            f"Row {numbers[0]}, column {name!r} is missing; there are gaps in {rows}. "
            "Choose --missing drop, mean or median."
        )
    elif missing == "drop":
        if has_gap.all():
            raise ValueError("Every row has a missing cell; use --missing mean or median.")
        say("missing", f"cells in {rows}, which get no coordinates")
        return frame[~has_gap], ~has_gap
    else:
        also = "; a missing category has no level" if frame.categories else ""
        say("missing", f"cells in {rows}, filled with the column's {missing}{also}")
    return frame, everything


def _rows_with(test: Callable[[Any], Any], values: Checked) -> NDArray[np.bool_]:
    if sparse.issparse(values):
        found = np.zeros(values.shape[0], bool)
        found[np.searchsorted(values.indptr, np.flatnonzero(test(values.data)), "right") - 1] = True
        return found
    blocks = np.array_split(values, 1 + values.size // BLOCK_CELLS)
    return np.concatenate([test(block).any(axis=1) for block in blocks])


def _first_column(test: Callable[[Any], Any], frame: Frame, row: int) -> str:
    """The first whose number passes `test` in a row, or else whose category is missing there."""
    numbers = frame.numbers[[row]]
    passes = test(numbers.toarray() if sparse.issparse(numbers) else numbers)[0]
    if passes.any():
        return frame.names[frame.numeric[passes.argmax()]]
    return next(frame.names[at] for at, column in frame.categories.items() if column.codes[row] < 0)
