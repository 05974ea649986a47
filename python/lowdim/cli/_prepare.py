"""From an input to the rows that an estimator sees, for a new fit or for a saved model."""

import warnings
from argparse import Namespace
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lowdim._estimators.columns import Columns
from lowdim.cli._choose import Choice, choose_columns, take_columns
from lowdim.cli._numbers import read_numbers
from lowdim.cli._read import read_table
from lowdim.cli._report import counted, listed, say
from lowdim.cli._table import Table

SCALINGS = {
    "standard": "each column to mean 0 and variance 1",
    "range": "each column to the range from 0 to 1",
    "none": "none",
}
BLOCK_CELLS = 1 << 22


@dataclass(frozen=True)
class Prepared:
    #: Filled and scaled, without the dropped rows.
    X: NDArray[Any]
    #: Which of the input's rows are in `X`.
    kept: NDArray[np.bool_]
    #: The columns that are copied to the output, with every row of the input.
    carried: dict[str, pa.Array]
    columns: Columns
    #: The label of each row of `X`, if there is one.
    labels: NDArray[Any] | None


def prepare_for_fit(arguments: Namespace) -> Prepared:
    """Read the input, then choose, fill and scale its columns as the flags say."""
    table = read_table(arguments)
    columns = Columns()
    roles = _assign_roles(table, columns, arguments)
    choice = choose_columns(table, roles, arguments)
    if arguments.distances:
        if arguments.scale not in (None, "none") or arguments.missing:
            raise ValueError("--scale and --missing do not apply to --distances; leave them out.")
        choice = _as_distances(choice)
    else:
        _warn_of_distances(choice.values)
        columns.scale = arguments.scale or ("none" if table.is_array else "standard")
        columns.missing = arguments.missing or "error"
    values, kept = _handle_missing(table, choice, columns.missing, arguments.distances)
    if columns.missing != "error" and (is_empty := np.isnan(values).all(axis=0)).any():
        raise ValueError(f"Column {choice.names[is_empty.argmax()]!r} is empty; leave it out.")
    columns.fit(values)
    if table.has_header or len(choice.names) < len(table.names):
        columns.feature_names_in_ = np.array(choice.names, dtype=object)
    return _finish(table, choice, columns, values, kept)


def prepare_for_model(arguments: Namespace, columns: Columns, is_distances: bool) -> Prepared:
    """Read the input, and treat it as `columns` treated the training rows."""
    table = read_table(arguments)
    roles = _assign_roles(table, columns, arguments)
    chosen = _matching_positions(table, columns, roles)
    others = sorted(set(range(len(table.names))) - {*chosen, *roles})
    choice = take_columns(table, [*roles, *(at for at in others if _is_text(table, at))], chosen)

    missing = arguments.missing or columns.missing
    if missing in ("mean", "median") and missing != columns.missing:
        raise ValueError(
            f"The model holds no {missing}s; fit with --missing {missing}, or use --missing drop."
        )
    values, kept = _handle_missing(table, choice, missing, is_distances)
    return _finish(table, choice, columns, values, kept)


def _assign_roles(table: Table, columns: Columns, arguments: Namespace) -> list[int]:
    """Set the id and label of `columns` as the table spells them, and return their positions.

    A flag comes first, then a model's own choice if the table has that column.
    """
    positions = []
    for role, default in (("id", None), ("label", table.label)):
        if (given := getattr(arguments, role)) is not None:
            at: int | None = table.position(given, f"--{role}")
        else:
            found = (table.find(name) for name in (getattr(columns, role), default) if name)
            at = next((at for at in found if at is not None), None)
        setattr(columns, role, None if at is None else table.names[at])
        positions += [] if at is None else [at]
    return positions


def _is_text(table: Table, at: int) -> bool:
    return not table.is_array and len(read_numbers(table, at).bad_rows) > 0


def _matching_positions(table: Table, columns: Columns, roles: list[int]) -> list[int]:
    """By name where both sides have names, and otherwise in order."""
    names = getattr(columns, "feature_names_in_", None)
    if names is not None:
        # One column must not stand for both "a" and "A".
        found = {at: name for name in names if (at := table.find(name)) is not None}
        matched = set(found.values())
        absent = [name for name in names if name not in matched]
        if not absent:
            return list(found)
        if table.has_header:
            raise ValueError(f"The input lacks columns that the model needs: {listed(absent)}.")
    chosen = [
        at
        for at in range(len(table.names))
        if at not in roles and (table.is_array or read_numbers(table, at).n_good)
    ]
    if len(chosen) != columns.n_features_in_:
        raise ValueError(
            f"The model needs {counted(columns.n_features_in_, 'column')} of numbers, but the "
            f"input has {len(chosen)}, and there are no names to match them by."
        )
    say("matched", "columns in order, as there are no names to match them by")
    return chosen


def _warn_of_distances(values: NDArray[Any]) -> None:
    is_hollow_square = len(values) == values.shape[1] > 2 and not values.diagonal().any()
    if is_hollow_square and values[0].any() and np.allclose(values[:20], values.T[:20]):
        warnings.warn(
            "The input looks like a table of distances; if it is, use embed with --distances.",
            stacklevel=1,
        )


def _as_distances(choice: Choice) -> Choice:
    """Columns in the order of the rows, and a triangle mirrored."""
    names, values = choice.names, choice.values
    if len(values) != len(names):
        raise ValueError(
            f"--distances needs as many columns of numbers as rows, got {len(names)} and "
            f"{len(values)}; if a column names the rows, pass it as --id."
        )
    for cells in choice.carried.values():
        row_names = [str(cell).strip() for cell in cells.to_pylist()]
        if sorted(row_names) == sorted(names):
            positions = {name: at for at, name in enumerate(names)}
            names, values = row_names, values[:, [positions[name] for name in row_names]]
            break
    if np.isnan(values).any():
        values = np.where(np.isnan(values), values.T, values)
        np.fill_diagonal(values, np.nan_to_num(values.diagonal()))
    return Choice(names, values, choice.carried)


def _handle_missing(
    table: Table, choice: Choice, missing: str, is_distances: bool
) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """The rows that stay, and which they are."""
    values = choice.values
    blocks = np.array_split(values, 1 + values.size // BLOCK_CELLS)
    has_gap = np.concatenate([np.isnan(block).any(axis=1) for block in blocks])
    # Only an array can still hold infinity, as the cells of a table have been checked.
    if (is_infinite := np.concatenate([np.isinf(block).any(axis=1) for block in blocks])).any():
        row = is_infinite.argmax()
        name = choice.names[np.isinf(values[row]).argmax()]
        raise ValueError(f"Row {table.row_numbers[row]}, column {name!r} is infinite; correct it.")
    everything = np.ones(len(values), bool)
    if not has_gap.any():
        say("missing", "no cells")
        return values, everything
    numbers = table.row_numbers[has_gap]
    rows = f"{counted(len(numbers), 'row')} ({listed(numbers.tolist())})"
    rows = f"row {numbers[0]}" if len(numbers) == 1 else rows
    if is_distances:
        say("missing", f"distances in {rows}, which carry no weight")
    elif missing == "error":
        name = choice.names[np.isnan(values[has_gap.argmax()]).argmax()]
        raise ValueError(
            f"Row {numbers[0]}, column {name!r} is missing; there are gaps in {rows}. "
            "Choose --missing drop, mean or median."
        )
    elif missing == "drop":
        if has_gap.all():
            raise ValueError("Every row has a missing cell; use --missing mean or median.")
        say("missing", f"cells in {rows}, which get no coordinates")
        return values[~has_gap], ~has_gap
    else:
        say("missing", f"cells in {rows}, filled with the column's {missing}")
    return values, everything


def _finish(
    table: Table, choice: Choice, columns: Columns, values: NDArray[Any], kept: NDArray[np.bool_]
) -> Prepared:
    say("scaling", SCALINGS[columns.scale])
    labels = None
    if columns.label is not None:
        numbers = read_numbers(table, table.names.index(columns.label))
        is_text = len(numbers.bad_rows) > 0
        cells = choice.carried[columns.label]
        labels = (np.array(cells.to_pylist(), dtype=object) if is_text else numbers.values)[kept]
    return Prepared(columns.transform(values), kept, choice.carried, columns, labels)
