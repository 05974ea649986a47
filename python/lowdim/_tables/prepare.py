"""From an input to the rows that an estimator sees, for a new fit or for a saved model."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lowdim._features.columns import BALANCED, Columns
from lowdim._features.table_encoder import SCALES
from lowdim._frames.cells import Categories
from lowdim._frames.distances import DistanceTable
from lowdim._frames.frames import Frame
from lowdim._frames.names import is_anndata, match
from lowdim._frames.rows import Checked
from lowdim._tables.choose import Choice, choose_columns
from lowdim._tables.distances import looks_like_distances, read_items
from lowdim._tables.formats.h5ad import anndata_table
from lowdim._tables.labels import with_labels
from lowdim._tables.numbers import read_all_numbers, read_categories, read_numbers
from lowdim._tables.options import Options
from lowdim._tables.source import read_table
from lowdim._tables.table import Table, counting, is_text
from lowdim._tables.transpose import transposed
from lowdim._tables.values import are_few_bad, numbers_of, take_columns, without_bad_cells
from lowdim._validation.parameters import check_choice
from lowdim._wording import counted, listed, option

#: A file, a table or an AnnData.
Source = Path | Table | Any

SCALINGS = {
    "standard": "each column to mean 0 and variance 1",
    "robust": "each column to median 0 and an interquartile range of 1",
    "rank": "each column to its ranks, with variance 1",
    "range": "each column to the range from 0 to 1",
    BALANCED: "each column to a like spread, with long tails and far values drawn in",
    "none": "none",
}
#: So many columns without a header are parts of one thing, as pixels are.
FEWEST_NAMELESS = 50
#: These read counts or presence, which centring would destroy.
COUNT_METRICS = ("braycurtis", "jaccard", "hamming")


@dataclass(frozen=True)
class Prepared:
    #: Filled and scaled, without the dropped rows.
    X: Checked
    #: Which of the table's rows are in `X`.
    kept: NDArray[np.bool_]
    #: The columns that are copied to the output, with every row of the table.
    carried: dict[str, pa.Array]
    columns: Columns
    #: The column that colours the rows, if one does.
    color_name: str | None
    #: All that the input says of its rows.
    table: Table
    #: The columns that a page may hold: those that shape the map, and those that options name.
    shown: list[str]
    #: `X` with its items' names, if it holds distances.
    distances: DistanceTable | None = None


def open_input(source: Source, options: Options, expected: Sequence[str] = ()) -> Table:
    """The table, turned and joined as the options say."""
    expected = () if options.transpose else expected
    if is_anndata(source):
        table = anndata_table(source, options)
    else:
        table = source if isinstance(source, Table) else read_table(source, options, expected)
    if options.transpose:
        table = transposed(table, options)
    if options.labels is not None and not options.distances:
        table = with_labels(table, options)
    return table


def prepare_for_fit(source: Source, options: Options) -> Prepared:
    """Read the input, then choose, fill and scale its columns as the options say."""
    table = open_input(source, options)
    return (_prepare_distances if options.distances else prepare_table)(table, options)


def prepare_table(
    table: Table, options: Options, explores: bool = False, has_own_units: bool = False
) -> Prepared:
    """The columns of an array share a unit, unless each `has_own_units`."""
    check_choice("scale", options.scale, [None, *SCALES])
    if explores and isinstance(cells := table.matrix, np.ndarray) and cells.itemsize <= 2:
        # Single precision holds these exactly, and one copy serves the map and the page.
        table = replace(table, matrix=cells.astype(np.float32))
        table.matrix.flags.writeable = False
    columns = Columns(missing=options.missing or "error", use=options.use, forgives=explores)
    choice = choose_columns(table, assign_roles(table, columns, options), options)
    if len(choice.used) == len(table) and not choice.categorical:
        _doubt_distances(numbers_of(table, choice.used), columns.missing)
    frame, kept = take_columns(table, choice, options, columns.missing)
    in_vector = np.array([frame.names[at] in table.vectors for at in frame.numeric], bool)
    is_array = table.matrix is not None and not has_own_units
    shares_unit = is_array or (in_vector.all() and in_vector.any())
    is_counts = options.metric in COUNT_METRICS
    usual = BALANCED if explores and not in_vector.any() else "standard"
    columns.scale = options.scale or ("none" if shares_unit or is_counts else usual)
    columns.fit(frame)
    scaling = SCALINGS[columns.scale]
    if options.scale is None and columns.scale != "none" and in_vector.any():
        _keep_vectors(columns, in_vector)
        scaling = "none of the vectors; each other column to the spread of one of their parts"
    options.note("scaling", scaling)
    if table.has_header or len(frame.names) < len(table.names) or frame.categories:
        columns.feature_names_in_ = np.array(frame.names, dtype=object)
    if light := [frame.names[at] for at in columns.lightened()]:
        options.note(
            "weights",
            f"less for {listed(light)}, which repeat other columns or show no sign of groups; "
            f"{option('scale', 'standard')} weighs all alike",
        )
    return _remembering(_finish(table, choice, columns, columns.transform(frame), kept, options))


def prepare_texts(table: Table, options: Options, columns: Columns) -> Prepared:
    """`X` is a list of the cells of `columns.text` that are not empty."""
    at = table.position(columns.text or "", "text")
    texts = read_categories(table, at)
    if not (kept := texts.codes >= 0).all():
        options.note(
            "missing", f"texts in {counted(int((~kept).sum()), 'row')}, which get no place"
        )
    if not kept.any():
        raise ValueError(f"{option('text')}: column {columns.text!r} is empty.")
    options.note("used", f"{counted(int(kept.sum()), 'row')}, 1 column: {table.names[at]}")
    choice = Choice([at], set(), [*assign_roles(table, columns, options), at])
    columns.fit(np.zeros((1, 1))).feature_names_in_ = np.array([columns.text], object)
    return _finish(table, choice, columns, texts.cells()[kept].tolist(), kept, options)


def prepare_images(table: Table, options: Options, columns: Columns) -> Prepared:
    """All rows, with an `X` that is still to come from their images."""
    others = [at for at in range(table.matrix_width, len(table.names)) if is_text(table.cells(at))]
    hidden = {*table.positions(options.exclude, "exclude"), *map(table.find, table.hidden)}
    carried = [*assign_roles(table, columns, options), *(at for at in others if at not in hidden)]
    columns.fit(np.zeros((1, 1))).feature_names_in_ = np.array([columns.images], object)
    X, kept = np.empty((len(table), 0)), np.ones(len(table), bool)
    return _finish(table, Choice([], set(), carried), columns, X, kept, options)


def prepare_for_model(
    source: Source, options: Options, columns: Columns, is_distances: bool
) -> Prepared:
    """Read the input, and treat it as `columns` treated the training rows."""
    has_matrices = isinstance(source, Path) and source.suffix.lower() in (".h5ad", ".npz")
    if options.use is None and (has_matrices or is_anndata(source)):
        options.use = columns.use
    table = open_input(source, options, list(getattr(columns, "feature_names_in_", ())))
    if columns.text is not None:
        if len(table.names) == 1 and not table.has_header:
            table = replace(table, names=[columns.text])
        if table.find(columns.text) is None:
            raise ValueError(
                f"The input lacks the column of texts that the model needs: {columns.text}. It has "
                f"{listed(table.names)}."
            )
        return prepare_texts(table, options, columns)
    roles = assign_roles(table, columns, options)
    hidden = {*roles, *map(table.find, [*columns.exclude, *table.aside])}
    hidden |= {*table.positions(options.exclude, "exclude")}
    used = _matching_positions(table, columns, options, hidden)
    categorical = {at for at, count in zip(used, columns._n_levels, strict=True) if count}
    others = sorted(
        {*range(table.matrix_width, len(table.names))} - ({*used} - categorical) - hidden
    )
    text = [
        at
        for at, numbers in zip(others, read_all_numbers(table, others), strict=True)
        if table.names[at] in table.text or len(numbers.bad_rows)
    ]
    missing = options.missing or columns.missing
    if missing in ("mean", "median") and missing != columns.missing:
        raise ValueError(
            f"The model holds no {missing}s; fit with {option('missing', missing)}, or use "
            f"{option('missing', 'drop')}."
        )
    if columns.forgives:
        typed = [at for at in used if at not in categorical and at >= table.matrix_width]
        table = without_bad_cells(table, [at for at in typed if are_few_bad(table, at)], options)
    choice = Choice(used, categorical, [*roles, *text])
    frame, kept = take_columns(table, choice, options, "keep" if is_distances else missing)
    options.note("scaling", SCALINGS[columns.scale])
    return _finish(table, choice, columns, columns.transform(frame), kept, options)


def prepare_groups(source: Source, options: Options) -> tuple[Frame, Categories]:
    """The chosen columns as they are, with their gaps and text, and the groups of `label`."""
    table, columns = open_input(source, options), Columns()
    roles = assign_roles(table, columns, options)
    if columns.label is None:
        raise ValueError(
            f"Name the column of groups with {option('label')}, among {listed(table.names)}."
        )
    choice = choose_columns(table, roles, options, with_text=True)
    groups = read_categories(table, table.names.index(columns.label))
    return take_columns(table, choice, options, "keep")[0], groups


def assign_roles(table: Table, columns: Columns, options: Options) -> list[int]:
    """Set the id and label of `columns` as the table spells them, and return their positions.

    An option comes first, then a model's own choice if the table has that column, then the table's.
    """
    positions = []
    for role in ("id", "label"):
        if (given := getattr(options, role)) is not None:
            table.position(given, role)
        found = map(table.find, (given, getattr(columns, role), getattr(table, role)))
        at = next((at for at in found if at is not None), None)
        setattr(columns, role, None if at is None else table.names[at])
        positions += [] if at is None else [at]
    return positions


def naming_columns(data: Prepared) -> list[str]:
    """The mapped columns that have names of their own, or else the label."""
    table, columns = data.table, data.columns
    used = getattr(columns, "feature_names_in_", table.names[: table.matrix_width])
    has_meaning = data.distances is None and (table.has_header or len(used) < FEWEST_NAMELESS)
    shown = {*data.shown}
    names = [name for name in used if has_meaning and name in shown and name not in table.vectors]
    return names or ([] if columns.label is None else [columns.label])


def _remembering(data: Prepared) -> Prepared:
    """Note in the model which columns the output leaves out."""
    table, taken = data.table, {*data.carried, *data.shown, *data.table.vectors}
    data.columns.exclude = tuple(n for n in table.names[table.matrix_width :] if n not in taken)
    return data


def _doubt_distances(values: Checked, missing: str) -> None:
    if looks_like_distances(values):
        asked = option("distances", True)
        doubt = f"The input looks like a table of distances; if it is, use embed with {asked}."
        if missing == "error" and np.isnan(values).any():
            raise ValueError(
                f"{doubt} If not, choose {option('missing', 'drop')}, mean or median for its gaps."
            )
        warnings.warn(doubt, stacklevel=1)


def _prepare_distances(table: Table, options: Options) -> Prepared:
    roles = [at for name in (options.id, options.label) if (at := table.find(name)) is not None]
    items = read_items(table, roles, options)
    values, numbers = items.distances.values, counting(len(items.distances.values))
    columns = Columns(use=options.use, top_similarity=items.top_similarity).fit(values[:1])
    columns.exclude = tuple(table.names[at] for at in table.positions(options.exclude, "exclude"))
    if items.column_names is not None:
        columns.feature_names_in_ = np.array(items.column_names, dtype=object)
    described = items.table or Table(["row"], [pa.array(numbers)], numbers)
    carried = list(range(len(described.names))) if items.table else []
    if options.labels is not None:
        described = with_labels(described, options)
    choice = Choice([], set(), carried + assign_roles(described, columns, options))
    prepared = _finish(described, choice, columns, values, numbers > 0, options)
    return replace(prepared, distances=items.distances)


def _keep_vectors(columns: Columns, in_vector: NDArray[np.bool_]) -> None:
    """Undo the scaling of a vector's parts, and let each other column weigh as one of them."""
    spread = np.sqrt(np.mean(columns.unit_[in_vector] ** 2))
    columns.offset_ = np.where(in_vector, 0, columns.offset_)
    columns.unit_ = np.where(in_vector, 1, columns.unit_ / spread)


def _matching_positions(
    table: Table, columns: Columns, options: Options, hidden: set[int | None]
) -> list[int]:
    """By name where both sides have names, and otherwise in order."""
    names = getattr(columns, "feature_names_in_", None)
    if names is not None and (table.has_header or {*names} <= {*table.names}):
        places = match(names, table.names, "The input")
        if places is not None or len(names) == len(table.names):
            return list(range(len(names)) if places is None else places.tolist())
    chosen = [
        at
        for at in range(len(table.names))
        if at not in hidden
        and (at < table.matrix_width or columns._n_levels.any() or read_numbers(table, at).n_good)
    ]
    if len(chosen) != columns.n_features_in_:
        raise ValueError(
            f"The model needs {counted(columns.n_features_in_, 'column')} of numbers, but the "
            f"input has {len(chosen)}, and there are no names to match them by."
        )
    options.note("matched", "columns in order, as there are no names to match them by")
    return chosen


def _finish(
    table: Table,
    choice: Choice,
    columns: Columns,
    X: Checked,
    kept: NDArray[np.bool_],
    options: Options,
) -> Prepared:
    copied = table.positions(options.keep, "keep")
    if (color_name := options.color or columns.label) is not None:
        copied.append(table.position(color_name, "color"))
        color_name = table.names[copied[-1]]
    carried = {table.names[at]: table.cells(at) for at in (*choice.carried, *copied)}
    used = [table.names[at] for at in choice.used if table.names[at] not in table.vectors]
    shown = [*filter(None, (columns.id, columns.label)), *(table.names[a] for a in copied), *used]
    return Prepared(X, kept, carried, columns, color_name, table, list(dict.fromkeys(shown)))
