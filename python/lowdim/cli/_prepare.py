"""From an input to the rows that an estimator sees, for a new fit or for a saved model."""

import warnings
from argparse import Namespace
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lowdim._estimators.columns import Columns
from lowdim._validation.distances import DistanceTable
from lowdim._validation.frames import Categories, Frame
from lowdim._validation.rows import Checked
from lowdim.cli._choose import Choice, choose_columns, take_columns
from lowdim.cli._distances import looks_like_distances, read_items
from lowdim.cli._formats.grid import report_empty_rows
from lowdim.cli._missing import handle_missing
from lowdim.cli._numbers import read_categories, read_numbers
from lowdim.cli._read import read_table
from lowdim.cli._report import counted, listed, say
from lowdim.cli._reshape import transposed, with_labels
from lowdim.cli._table import Table, counting

SCALINGS = {
    "standard": "each column to mean 0 and variance 1",
    "robust": "each column to median 0 and an interquartile range of 1",
    "rank": "each column to its ranks, with variance 1",
    "range": "each column to the range from 0 to 1",
    "none": "none",
}
#: These read counts or presence, which centring would destroy.
COUNT_METRICS = ("braycurtis", "jaccard", "hamming")


@dataclass(frozen=True)
class Prepared:
    #: Filled and scaled, without the dropped rows.
    X: Checked
    #: Which of the input's rows are in `X`.
    kept: NDArray[np.bool_]
    #: The columns that are copied to the output, with every row of the input.
    carried: dict[str, pa.Array]
    columns: Columns
    #: The column that colours the rows, if one does.
    color_name: str | None
    #: All that the input says of its rows.
    table: Table
    #: `X` with its items' names, if it holds distances.
    distances: DistanceTable | None = None


def open_input(arguments: Namespace, expected: list[str] | None = None) -> Table:
    """The table, turned and joined as the flags say."""
    table = read_table(arguments, () if arguments.transpose else expected or ())
    if arguments.transpose:
        table = transposed(table, arguments)
    if arguments.labels is not None and not arguments.distances:
        table = with_labels(table, arguments)
    if not arguments.distances:
        report_empty_rows(table, has_id=bool(arguments.id or table.id))
    return table


def prepare_for_fit(arguments: Namespace) -> Prepared:
    """Read the input, then choose, fill and scale its columns as the flags say."""
    table = open_input(arguments)
    if arguments.distances:
        return _prepare_distances(table, arguments)
    columns = Columns(missing=arguments.missing or "error", use=arguments.use)
    choice = choose_columns(table, assign_roles(table, columns, arguments), arguments)
    if looks_like_distances(choice.frame.numbers):
        doubt = "The input looks like a table of distances; if it is, use embed with --distances."
        if columns.missing == "error" and np.isnan(choice.frame.numbers).any():
            raise ValueError(f"{doubt} If not, choose --missing drop, mean or median for its gaps.")
        warnings.warn(doubt, stacklevel=1)
    frame, kept = handle_missing(table, choice.frame, columns.missing)
    in_vector = np.array([frame.names[at] in table.vectors for at in frame.numeric], bool)
    shares_unit = table.matrix is not None or (in_vector.all() and in_vector.any())
    is_counts = getattr(arguments, "metric", None) in COUNT_METRICS
    columns.scale = arguments.scale or ("none" if shares_unit or is_counts else "standard")
    columns.fit(frame)
    if arguments.scale is None and columns.scale != "none" and in_vector.any():
        _keep_vectors(columns, in_vector)
        say("scaling", "none of the vectors; each other column to the spread of one of their parts")
    else:
        say("scaling", SCALINGS[columns.scale])
    if table.has_header or len(frame.names) < len(table.names) or frame.categories:
        columns.feature_names_in_ = np.array(frame.names, dtype=object)
    return _finish(table, choice, columns, columns.transform(frame), kept, arguments)


def prepare_for_model(arguments: Namespace, columns: Columns, is_distances: bool) -> Prepared:
    """Read the input, and treat it as `columns` treated the training rows."""
    if arguments.use is None and (arguments.input or "").lower().endswith((".h5ad", ".npz")):
        arguments.use = columns.use
    table = open_input(arguments, list(getattr(columns, "feature_names_in_", ())))
    roles = assign_roles(table, columns, arguments)
    chosen = _matching_positions(table, columns, roles)
    others = sorted(set(range(table.matrix_width, len(table.names))) - {*chosen, *roles})
    categorical = [at for at, count in zip(chosen, columns._n_levels, strict=True) if count]
    text = [at for at in sorted(others + categorical) if _is_text(table, at)]
    choice = take_columns(table, [*roles, *text], chosen, {}, categorical)

    missing = arguments.missing or columns.missing
    if missing in ("mean", "median") and missing != columns.missing:
        raise ValueError(
            f"The model holds no {missing}s; fit with --missing {missing}, or use --missing drop."
        )
    frame, kept = handle_missing(table, choice.frame, "unknown" if is_distances else missing)
    say("scaling", SCALINGS[columns.scale])
    return _finish(table, choice, columns, columns.transform(frame), kept, arguments)


def prepare_groups(arguments: Namespace) -> tuple[Frame, Categories]:
    """The chosen columns as they are, with their gaps and text, and the groups of --label."""
    table, columns = open_input(arguments), Columns()
    roles = assign_roles(table, columns, arguments)
    if columns.label is None:
        raise ValueError(f"Name the column of groups with --label, among {listed(table.names)}.")
    groups = read_categories(table, table.names.index(columns.label))
    return choose_columns(table, roles, arguments, with_text=True).frame, groups


def assign_roles(table: Table, columns: Columns, arguments: Namespace) -> list[int]:
    """Set the id and label of `columns` as the table spells them, and return their positions.

    A flag comes first, then a model's own choice if the table has that column, then the table's.
    """
    positions = []
    for role in ("id", "label"):
        if (given := getattr(arguments, role)) is not None:
            at: int | None = table.position(given, f"--{role}")
        else:
            names = (getattr(columns, role), getattr(table, role))
            found = (table.find(name) for name in names if name)
            at = next((at for at in found if at is not None), None)
        setattr(columns, role, None if at is None else table.names[at])
        positions += [] if at is None else [at]
    return positions


def _prepare_distances(table: Table, arguments: Namespace) -> Prepared:
    named = [name for name in (arguments.id, arguments.label) if name is not None]
    items = read_items(
        table, [at for name in named if (at := table.find(name)) is not None], arguments
    )
    values = items.distances.values
    columns = Columns(use=arguments.use, top_similarity=items.top_similarity).fit(values[:1])
    if items.column_names is not None:
        columns.feature_names_in_ = np.array(items.column_names, dtype=object)
    described = items.table or Table(
        ["row"], [pa.array(counting(len(values)))], counting(len(values))
    )
    carried = dict(zip(described.names, described.columns, strict=True)) if items.table else {}
    if arguments.labels is not None:
        described = with_labels(described, arguments)
    roles = assign_roles(described, columns, arguments)
    carried |= {described.names[at]: described.cells(at) for at in roles}
    choice = Choice(Frame([], values[:, :0]), carried)
    prepared = _finish(described, choice, columns, values, np.ones(len(values), bool), arguments)
    return replace(prepared, distances=items.distances)


def _keep_vectors(columns: Columns, in_vector: NDArray[np.bool_]) -> None:
    """Undo the scaling of a vector's parts, and let each other column weigh as one of them."""
    spread = np.sqrt(np.mean(columns.unit_[in_vector] ** 2))
    columns.offset_ = np.where(in_vector, 0, columns.offset_)
    columns.unit_ = np.where(in_vector, 1, columns.unit_ / spread)


def _is_text(table: Table, at: int) -> bool:
    name = table.names[at]
    return name not in table.aside and (
        name in table.text or len(read_numbers(table, at).bad_rows) > 0
    )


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
        for at, name in enumerate(table.names)
        if at not in roles
        and name not in table.aside
        and (at < table.matrix_width or columns._n_levels.any() or read_numbers(table, at).n_good)
    ]
    if len(chosen) != columns.n_features_in_:
        raise ValueError(
            f"The model needs {counted(columns.n_features_in_, 'column')} of numbers, but the "
            f"input has {len(chosen)}, and there are no names to match them by."
        )
    say("matched", "columns in order, as there are no names to match them by")
    return chosen


def _finish(
    table: Table,
    choice: Choice,
    columns: Columns,
    X: Checked,
    kept: NDArray[np.bool_],
    arguments: Namespace,
) -> Prepared:
    copied = table.positions(arguments.keep, "--keep") if arguments.keep else []
    if arguments.arrows:
        table.positions(arguments.arrows, "--arrows")  # A wrong name fails before the fit.
    if (color_name := arguments.color or columns.label) is not None:
        copied.append(table.position(color_name, "--color"))
        color_name = table.names[copied[-1]]
    carried = choice.carried | {table.names[at]: table.cells(at) for at in copied}
    return Prepared(X, kept, carried, columns, color_name, table)
