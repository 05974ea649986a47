"""From a table's cells to the distances among its items, for `distances` and `similarities`."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lowdim._frames.distance_forms import Square, from_cells, from_pairs
from lowdim._frames.distances import DistanceTable, read_distances, without_zero_triangle
from lowdim._frames.names import as_names, folded, match
from lowdim._frames.rows import Checked, check_rows
from lowdim._tables.choose import choose_columns
from lowdim._tables.numbers import read_numbers
from lowdim._tables.options import Options
from lowdim._tables.table import Table, counting
from lowdim._tables.values import numbers_of
from lowdim._wording import counted, option


@dataclass(frozen=True)
class Items:
    distances: DistanceTable
    #: A row for each item, with its id and whatever else the input says of it.
    table: Table | None
    #: What the columns of a file of new items will be called.
    column_names: list[str] | None
    top_similarity: float | None


def read_items(table: Table, roles: list[int], options: Options) -> Items:
    """`roles` are the id and label columns."""
    if options.scale not in (None, "none") or options.missing:
        raise ValueError(
            f"{option('scale')} and {option('missing')} do not apply to "
            f"{option('distances', True)}; leave them out."
        )
    if (ends := _pair_columns(table, options)) is not None:
        first, second = (table.cells(at).to_pylist() for at in ends[:2])
        square = from_pairs(first, second, numbers_of(table, ends[2:]))
        options.note(
            "used", f"{counted(len(table), 'pair')} of {counted(len(square.values), 'item')}"
        )
        name = options.id or "id"
        items: Table | None = Table(
            [name], [pa.array(square.names)], counting(len(square.values)), id=name
        )
        column_names = square.names
    else:
        square, items, column_names = _from_square(table, roles, options)

    top = None
    if options.similarities:
        square, top = _from_similarities(square, options)
    elif np.isnan(square.values.diagonal()).all() and ends is None:
        options.note(
            "note",
            "the diagonal is blank; large values count as far, unless you pass "
            f"{option('similarities', True)}",
        )
    distances = read_distances(square, for_similarities=f"pass {option('similarities', True)}")
    n_items = len(distances.values)
    n_unknown = int(np.isnan(distances.values).sum()) // 2
    of_all = f"{n_unknown:,} of {counted(n_items * (n_items - 1) // 2, 'distance')}"
    options.note("missing", f"{of_all}, which carry no weight" if n_unknown else "no distances")
    return Items(distances, items, column_names, top)


def looks_like_distances(values: Checked) -> bool:
    """Square and symmetric where both halves are filled, with zeros or blanks on the diagonal."""
    if not (isinstance(values, np.ndarray) and len(values) == values.shape[1] > 2):
        return False
    own, other = values[:20], values.T[:20]
    is_hollow = not np.nan_to_num(values.diagonal()).any() and np.nan_to_num(own).any()
    return bool(is_hollow and (np.isclose(own, other, rtol=0.01) | np.isnan(own + other)).all())


def _pair_columns(table: Table, options: Options) -> list[int] | None:
    """If the table is a list of pairs, the columns of the two items and of their distance."""
    excluded = table.positions(options.exclude, "exclude")
    named = table.positions(options.columns, "columns") or range(len(table.names))
    chosen = [at for at in named if at not in excluded]
    if not 3 <= len(chosen) <= max(3, len(table) - 2):
        return None
    first, second = (read_numbers(table, at) for at in chosen[:2])
    if not len(second.bad_rows):
        are_ids = np.isfinite(second.values).all() and not (second.values % 1).any()
        return (
            chosen
            if are_ids and len(chosen) == 3 < len(table) and not len(first.bad_rows)
            else None
        )
    numeric = [at for at in chosen[2:] if read_numbers(table, at).n_good]
    if len(numeric) > 1:
        example = ",".join(table.names[at] for at in (*chosen[:2], numeric[0]))
        raise ValueError(
            f"The input looks like a list of pairs, with several columns of numbers; name the two "
            f"items and their distance, as in {option('columns', example)}."
        )
    return [*chosen[:2], *numeric] if numeric and 2 * len(second.bad_rows) > len(table) else None


def _from_square(
    table: Table, roles: list[int], options: Options
) -> tuple[Square, Table | None, list[str] | None]:
    if table.id is not None:
        roles = list(dict.fromkeys([*roles, table.names.index(table.id)]))
    choice = choose_columns(table, roles, options)
    if choice.categorical or not choice.used:
        raise ValueError(
            f"{option('distances', True)} needs columns of numbers; check the file and "
            f"{option('columns')}."
        )
    values = check_rows(numbers_of(table, choice.used), allow_nan=True)
    options.note("used", f"{counted(len(table), 'row')}, {counted(len(choice.used), 'column')}")
    header = [table.names[at] for at in choice.used] if table.has_header else None
    carried = {table.names[at]: table.cells(at) for at in choice.carried}
    cells = {name: as_names(column.to_pylist()) for name, column in carried.items()}
    distinct = [name for name in cells if len(set(cells[name])) == len(table)]
    side = max(distinct, key=lambda name: len({*cells[name]} & {*(header or ())}), default=table.id)
    rows = None if side is None else cells[side]
    if rows is None and len(table) == values.shape[1] - 1 and not np.isnan(values).any():
        raise ValueError(
            f"{option('distances', True)} needs as many columns of numbers as rows, got "
            f"{values.shape[1]} and "
            f"{len(table)}; if a column names the rows, pass it as {option('id')}."
        )
    if is_respelt := rows is not None and header is not None and _is_respelt(rows, header):
        options.note("matched", "columns to rows in order, as they are numbered or shortened")
    square = from_cells(values, rows, None if is_respelt else header)
    column_names = header if is_respelt else square.names
    if side is None or rows is None or square.names is None:
        is_whole = carried and len(square.values) == len(table)
        same = Table([*carried], [*carried.values()], table.row_numbers) if is_whole else None
        return square, same, column_names
    if (places := match(square.names, rows, "The side", "item", may_lack=True)) is not None:
        carried = {name: c.take(pa.array(places, mask=places < 0)) for name, c in carried.items()}
        carried[side] = pa.array(square.names)
    items = Table([*carried], [*carried.values()], counting(len(square.values)), id=side)
    return square, items, column_names


def _is_respelt(rows: list[str], header: list[str]) -> bool:
    """Whether the header has the rows' items in their order, but shortened or numbered."""

    def is_within(short: str, long: str) -> bool:
        rest = iter(folded(long))
        return all(letter in rest for letter in folded(short) if letter.isalnum())

    others = [(row, name) for row, name in zip(rows, header, strict=False) if row != name]
    if len(rows) != len(header) or not others or {row for row, _ in others} & set(header):
        return False
    stem = re.sub(r"\d+$", "", header[0])
    counts = ([f"{stem}{at + first}" for at in range(len(header))] for first in (0, 1))
    if header in counts and not all(re.fullmatch(rf"{re.escape(stem)}\d+", row) for row in rows):
        return True
    # R puts an X before a name that begins with a digit.
    return all(is_within(re.sub(r"^X(?=\d)", "", name), row) for row, name in others)


def _from_similarities(square: Square, options: Options) -> tuple[Square, float]:
    """The similarity of an item to itself, less each similarity."""
    values: NDArray[np.float64] = without_zero_triangle(square.values).astype(np.float64)
    top = largest = float(np.fmax.reduce(values, axis=None))
    if not (values.diagonal() == largest).any():
        # Without a diagonal, shares and percentages still tell what the most would be.
        top = 1.0 if 0 < largest <= 1 else 100.0 if 10 < largest <= 100 else largest
    options.note("distances", f"{top:g} minus each similarity")
    values = top - values
    np.fill_diagonal(values, 0)
    return Square(values, square.names), top
