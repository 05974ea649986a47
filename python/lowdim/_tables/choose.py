"""Which columns shape the map, and which only travel with it."""

import warnings
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from lowdim._tables.ids import is_id, may_be_id
from lowdim._tables.numbers import describe_bad_cell, read_all_numbers, read_dates, read_numbers
from lowdim._tables.options import Options
from lowdim._tables.table import Table
from lowdim._wording import counted, listed, option

#: With more levels, `categories` encode takes a column for names or free text.
MOST_LEVELS = 50


@dataclass(frozen=True)
class Choice:
    """Positions in a table."""

    used: list[int]
    #: Those of the `used` that count as categories.
    categorical: set[int]
    #: The columns that are copied to the output: the id, the label and any text.
    carried: list[int]


def choose_columns(
    table: Table, roles: list[int], options: Options, with_text: bool = False
) -> Choice:
    """Those of `columns`, or else all that hold numbers or any. `roles` are the id and label."""
    left_out = {*roles, *table.positions(options.exclude, "exclude")}
    codes = table.positions(options.categorical, "categorical")
    named = table.positions(options.columns, "columns")
    usual = (at for at, name in enumerate(table.names) if name not in table.aside)
    candidates = [at for at in dict.fromkeys([*(named or usual), *codes]) if at not in left_out]
    plain = [
        at
        for at in candidates
        if at >= table.matrix_width and at not in codes and table.names[at] not in table.lost
    ]
    read_all_numbers(table, plain)
    if named:
        words = [at for at in plain if read_numbers(table, at).are_words]
        return Choice(
            candidates, {*codes, *(a for a in words if read_dates(table, a) is None)}, roles
        )

    text = [at for at in plain if not holds_numbers(table, at)]
    words = [
        a for a in text if len(read_numbers(table, a).bad_rows) or table.names[a] in table.text
    ]
    if options.distances:  # A triangle has an empty column.
        return Choice([at for at in candidates if at not in words], set(), [*roles, *words])
    numeric = [at for at in sorted({*plain} - {*text}) if table.names[at] not in table.vectors]
    if ids := [at for at in numeric if is_id(table, at)]:
        options.note(
            "ids", f"skipped {_named(table, ids)}; {option('columns')} brings them into the map"
        )
    if doubts := [at for at in numeric if at not in ids and may_be_id(table, at)]:
        warnings.warn(
            f"These columns may be ids, yet they shape the map: {_named(table, doubts)}. If so, "
            f"name them with {option('id')} or {option('exclude')}.",
            stacklevel=1,
        )
    flat = [at for at in words if not pa.types.is_nested(table.cells(at).type)]
    dates = [at for at in flat if pa.types.is_temporal(table.cells(at).type)]
    levels = [at for at in flat if at not in dates and (with_text or _is_category(table, at))]
    encoded = levels + dates if options.categories == "encode" else []
    if not encoded and (levels or dates) and len(text) < len(candidates):
        skipped = _named(table, sorted(levels + dates))
        options.note(
            "categories",
            f"skipped {skipped}; {option('categories', 'encode')} brings them into the map",
        )
    unused = {*text, *ids} - {*encoded}
    used = [at for at in candidates if at not in unused]
    return Choice(used, {*codes, *levels} & {*used}, [*roles, *sorted(words + ids)])


def holds_numbers(table: Table, at: int) -> bool:
    """True also if it was meant to and has bad cells, which are then reported as errors."""
    numbers = read_numbers(table, at)
    if table.names[at] in table.text or not numbers.n_numeric:
        return False
    if numbers.are_words:
        warnings.warn(
            f"Column {table.names[at]!r} holds {counted(numbers.n_numeric, 'number')} among text, "
            f"so it counts as text. {describe_bad_cell(table, at)}.",
            stacklevel=1,
        )
    return not numbers.are_words


def _named(table: Table, positions: list[int]) -> str:
    return listed([table.names[at] for at in positions])


def _is_category(table: Table, at: int) -> bool:
    if len(levels := pc.unique(table.cells(at))) <= 2 * MOST_LEVELS:
        levels = [cell for cell in levels.to_pylist() if cell is not None and str(cell).strip()]
    return 1 < len(levels) <= min(MOST_LEVELS, len(table) / 2)
