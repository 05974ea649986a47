"""Which columns shape the map, and which only travel with it."""

import re
import warnings
from argparse import Namespace
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lowdim.cli._numbers import Numbers, read_numbers, resembles_number
from lowdim.cli._report import counted, listed, say
from lowdim.cli._table import Table

_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|idx|index|key|no|nr|row)[\W_]*|unnamed.*|__index_level_.*"
    r"|sample|subject|patient|participant)|.*[a-z]I[Dd]"
)


@dataclass(frozen=True)
class Choice:
    """The numbers of the chosen columns, with NaN for missing cells."""

    names: list[str]
    values: NDArray[Any]
    #: The columns that are copied to the output: the id, the label and any text.
    carried: dict[str, pa.Array]


def choose_columns(table: Table, roles: list[int], arguments: Namespace) -> Choice:
    """The columns of --columns, or else all that hold numbers. `roles` are the id and label."""
    left_out = set(roles)
    if arguments.exclude:
        left_out.update(table.positions(arguments.exclude, "--exclude"))
    if arguments.columns:
        chosen = table.positions(arguments.columns, "--columns")
        return take_columns(table, roles, [at for at in chosen if at not in left_out])
    candidates = [at for at in range(len(table.names)) if at not in left_out]
    if table.is_array:
        return take_columns(table, roles, candidates)
    numbers = {at: read_numbers(table, at) for at in candidates}
    chosen = [at for at in candidates if _holds_numbers(table, at, numbers[at])]
    checked = [] if arguments.distances else chosen
    ids = [at for at in checked if _looks_like_id(table, at, numbers[at].values)]
    for at in ids:
        warnings.warn(
            f"Column {table.names[at]!r} looks like an id, yet it shapes the map; "
            "name it with --id or --exclude.",
            stacklevel=1,
        )
    text = [at for at in candidates if len(numbers[at].bad_rows)]
    return take_columns(table, [*roles, *sorted(text + ids)], chosen, numbers)


def take_columns(
    table: Table, carried: list[int], chosen: list[int], known: dict[int, Numbers] | None = None
) -> Choice:
    """The `chosen` columns, each of which must hold numbers. `known` are those already read."""
    if not chosen:
        raise ValueError(
            f"No column of numbers is left among {listed(table.names)}; check the file, "
            "--delimiter and --decimal."
        )
    if table.is_array:
        # All of a memory-mapped array stays on disk.
        is_whole = chosen == list(range(len(table.names)))
        values = table.columns.T if is_whole else table.columns[chosen].T
    else:
        columns = [known[at] if known else read_numbers(table, at) for at in chosen]
        for at, numbers in zip(chosen, columns, strict=True):
            if len(numbers.bad_rows):
                raise ValueError(
                    _describe_bad_cell(table, at, numbers) + _way_out(table, at, numbers)
                )
        values = np.column_stack([numbers.values for numbers in columns])
        _refuse_totals(table, values)
    names = [table.names[at] for at in chosen]
    say("used", f"{counted(len(values), 'row')}, {counted(len(names), 'column')}: {listed(names)}")
    if skipped := sorted(set(range(len(table.names))) - set(chosen)):
        skipped_names = [table.names[at] for at in skipped]
        say("skipped", f"{counted(len(skipped), 'column')}: {listed(skipped_names)}")
    return Choice(names, values, {table.names[at]: _cells(table, at) for at in carried})


def _cells(table: Table, at: int) -> pa.Array:
    column = table.columns[at]
    if not table.is_array:
        return column
    is_whole = (np.abs(column) < 2**53).all() and (column % 1 == 0).all()
    return pa.array(column.astype(np.int64 if is_whole else np.float64))


def _holds_numbers(table: Table, at: int, numbers: Numbers) -> bool:
    """True also if it was meant to and has bad cells, which are then reported as errors."""
    n_numeric = numbers.n_good + numbers.n_near_misses
    n_text = len(numbers.bad_rows) - numbers.n_near_misses
    if 0 < n_numeric < n_text:
        warnings.warn(
            f"Column {table.names[at]!r} holds {counted(n_numeric, 'number')} among text, so it "
            f"is skipped. {_describe_bad_cell(table, at, numbers)}.",
            stacklevel=1,
        )
    return n_numeric >= max(n_text, 1)


def _first_bad_cell(table: Table, at: int, numbers: Numbers) -> str:
    return str(table.columns[at][numbers.bad_rows[0]].as_py())[:40]


def _describe_bad_cell(table: Table, at: int, numbers: Numbers) -> str:
    count = len(numbers.bad_rows)
    return (
        f"Row {table.row_numbers[numbers.bad_rows[0]]}, column {table.names[at]!r}: "
        f"{_first_bad_cell(table, at, numbers)!r} is not a finite number"
        + (f" (one of {count:,} such cells)" if count > 1 else "")
    )


def _way_out(table: Table, at: int, numbers: Numbers) -> str:
    cell = _first_bad_cell(table, at, numbers).strip()
    if resembles_number(cell) and re.search(r"\d[.,'\s\u2019]\d", cell) and cell[-1].isdigit():
        return "; correct it, or state the decimal mark with --decimal, which allows 1,234.5 too."
    return "; correct or empty it, or leave the column out with --id, --label or --exclude."


def _looks_like_id(table: Table, at: int, values: NDArray[Any]) -> bool:
    if len(values) < 3 or not np.isfinite(values).all() or (values % 1).any():
        return False
    if _ID_NAME.fullmatch(table.names[at]):
        return True
    steps = np.diff(np.sort(values))
    first_cells = table.columns[at][:100].to_pylist()
    has_leading_zeros = any(re.match(r"0\d", str(cell)) for cell in first_cells)
    is_rising = len(values) >= 10 and (np.diff(values) > 0).all()
    return bool(has_leading_zeros or is_rising or (steps == 1).all())


def _refuse_totals(table: Table, values: NDArray[Any]) -> None:
    """A spreadsheet's row of sums would be a far outlier, and would set the scale."""
    if len(values) > 5 and np.count_nonzero(values[-1]) > 1:
        with np.errstate(over="ignore"):
            sums = np.nansum(values[:-1], axis=0)
        if np.allclose(values[-1], sums, rtol=1e-3, atol=0):
            raise ValueError(
                f"Row {table.row_numbers[-1]} holds the totals of the rows above it; delete it."
            )
