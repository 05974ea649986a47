"""Which columns shape the map, and which only travel with it."""

import re
import warnings
from argparse import Namespace
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lowdim._validation.frames import Categories, Frame, frame_of
from lowdim._validation.rows import Checked
from lowdim.cli._numbers import (
    MISSING,
    Numbers,
    read_all_numbers,
    read_categories,
    resembles_number,
)
from lowdim.cli._report import counted, listed, say
from lowdim.cli._table import Table

_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|idx|index|key|no|nr|row)[\W_]*|unnamed.*|__index_level_.*"
    r"|sample|subject|patient|participant)|.*[a-z]I[Dd]"
)
#: With more levels, --categories encode takes a column for names or free text.
MOST_LEVELS = 50


@dataclass(frozen=True)
class Choice:
    #: The chosen columns.
    frame: Frame
    #: The columns that are copied to the output: the id, the label and any text.
    carried: dict[str, pa.Array]


def choose_columns(
    table: Table, roles: list[int], arguments: Namespace, with_text: bool = False
) -> Choice:
    """Those of --columns, or else all that hold numbers or any. `roles` are the id and label."""
    left_out = set(roles)
    if arguments.exclude:
        left_out.update(table.positions(arguments.exclude, "--exclude"))
    codes = table.positions(arguments.categorical, "--categorical") if arguments.categorical else []
    if arguments.columns:
        candidates = table.positions(arguments.columns, "--columns")
    else:
        candidates = [at for at, name in enumerate(table.names) if name not in table.aside]
    candidates = [at for at in dict.fromkeys([*candidates, *codes]) if at not in left_out]
    typed = [at for at in candidates if at >= table.matrix_width and at not in codes]
    known = read_all_numbers(table, typed)
    if arguments.columns:
        words = [at for at in typed if _n_numeric(known[at]) < _n_words(known[at])]
        return take_columns(table, roles, candidates, known, {*codes, *words})

    text = [at for at in typed if not holds_numbers(table, at, known[at])]
    if arguments.distances:  # A triangle has an empty column.
        text = [at for at in text if len(known[at].bad_rows)]
    numeric = [at for at in typed if at not in text and table.names[at] not in table.vectors]
    ids = [
        at
        for at in numeric
        if not arguments.distances and _looks_like_id(table, at, known[at].values)
    ]
    for at in ids:
        warnings.warn(
            f"Column {table.names[at]!r} looks like an id, yet it shapes the map; "
            "name it with --id or --exclude.",
            stacklevel=1,
        )
    words = [at for at in text if len(known[at].bad_rows) or table.names[at] in table.text]
    categories = [] if arguments.distances else [at for at in words if _is_category(table, at)]
    encoded = categories if arguments.categories == "encode" else []
    if with_text:
        encoded = [at for at in words if not pa.types.is_nested(table.cells(at).type)]
    skipped = set(text) - set(encoded)
    if categories and not encoded and len(skipped) < len(candidates):
        names = listed([table.names[at] for at in categories])
        say("categories", f"skipped {names}; --categories encode brings them into the map")
    chosen = [at for at in candidates if at not in skipped]
    return take_columns(table, [*roles, *sorted(words + ids)], chosen, known, {*codes, *encoded})


def take_columns(
    table: Table,
    carried: list[int],
    chosen: list[int],
    known: dict[int, Numbers],
    categorical: Collection[int],
) -> Choice:
    """The `chosen` columns. All but the `categorical` must hold numbers; some are `known`."""
    if not chosen:
        raise ValueError(
            f"No column of numbers is left among {listed(table.names)}; check the file, "
            "--delimiter and --decimal, or pass --categories encode."
        )
    names = [table.names[at] for at in chosen]
    categories = {
        place: _without_gaps(read_categories(table, at))
        for place, at in enumerate(chosen)
        if at in categorical
    }
    values = numbers_of(table, [at for at in chosen if at not in categorical], known)
    if table.matrix is None:
        _refuse_totals(table, values)
    say("used", f"{counted(len(table), 'row')}, {counted(len(names), 'column')}: {listed(names)}")
    if categories:
        say("categories", f"a column for each level of {listed([names[at] for at in categories])}")
    if skipped := sorted(set(range(len(table.names))) - set(chosen)):
        skipped_names = [table.names[at] for at in skipped]
        say("skipped", f"{counted(len(skipped), 'column')}: {listed(skipped_names)}")
    return Choice(
        Frame(names, values, categories), {table.names[c]: table.cells(c) for c in carried}
    )


def numbers_of(table: Table, chosen: list[int], known: dict[int, Numbers]) -> Checked:
    """The columns side by side, with NaN for missing cells. A bad cell is an error."""
    if chosen and max(chosen) < table.matrix_width:
        # All of a memory-mapped array stays on disk.
        is_whole = chosen == list(range(table.matrix_width))
        values = table.matrix if is_whole else table.matrix[:, chosen]
        return values if values.dtype.kind == "f" else values.astype(np.float64)
    known = known | read_all_numbers(table, [at for at in chosen if at not in known])
    for at in chosen:
        if len(known[at].bad_rows):
            raise ValueError(
                _describe_bad_cell(table, at, known[at]) + _way_out(table, at, known[at])
            )
    return frame_of([("", known[at].values) for at in chosen], len(table)).numbers


def is_id_name(name: str) -> bool:
    return _ID_NAME.fullmatch(name) is not None


def _n_numeric(numbers: Numbers) -> int:
    return numbers.n_good + numbers.n_near_misses


def _n_words(numbers: Numbers) -> int:
    return len(numbers.bad_rows) - numbers.n_near_misses


def _without_gaps(column: Categories) -> Categories:
    """NA and its like are missing cells. None is a level, as in "none, mild, severe"."""
    gaps = [
        at
        for at, level in enumerate(column.levels)
        if level.strip().lower() in set(MISSING) - {"none"}
    ]
    return Categories(column.levels, np.where(np.isin(column.codes, gaps), -1, column.codes))


def _is_category(table: Table, at: int) -> bool:
    if pa.types.is_nested(table.cells(at).type):
        return False
    cells = table.cells(at)
    n_levels = len(pc.unique(cells))
    return 1 < n_levels <= min(MOST_LEVELS, len(cells) / 2)


def holds_numbers(table: Table, at: int, numbers: Numbers) -> bool:
    """True also if it was meant to and has bad cells, which are then reported as errors."""
    if table.names[at] in table.text:
        return False
    n_numeric, n_text = _n_numeric(numbers), _n_words(numbers)
    if 0 < n_numeric < n_text:
        warnings.warn(
            f"Column {table.names[at]!r} holds {counted(n_numeric, 'number')} among text, so it "
            f"is skipped. {_describe_bad_cell(table, at, numbers)}.",
            stacklevel=1,
        )
    return n_numeric >= max(n_text, 1)


def _first_bad_cell(table: Table, at: int, numbers: Numbers) -> str:
    return str(table.cells(at)[numbers.bad_rows[0]].as_py())[:40]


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
    if len(values) < 3 or not np.isfinite(values).all() or (values != values.round()).any():
        return False
    if is_id_name(table.names[at]):
        return True
    steps = np.diff(np.sort(values))
    first_cells = table.cells(at)[:100].to_pylist()
    has_leading_zeros = any(re.match(r"0\d", str(cell)) for cell in first_cells)
    is_rising = len(values) >= 10 and (np.diff(values) > 0).all()
    return bool(has_leading_zeros or is_rising or (steps == 1).all())


def _refuse_totals(table: Table, values: NDArray[Any]) -> None:
    """A spreadsheet's row of sums would be a far outlier, and would set the scale."""
    if len(values) > 5 and np.count_nonzero(values[-1]) > 1:
        with np.errstate(over="ignore"):
            are_totals = all(
                np.isclose(column[-1], np.nansum(column[:-1]), rtol=1e-3, atol=0)
                for column in values.T
            )
        if are_totals:
            raise ValueError(
                f"Row {table.row_numbers[-1]} holds the totals of the rows above it; delete it."
            )
