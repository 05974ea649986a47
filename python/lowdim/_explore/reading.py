"""From whatever a caller passes to the rows to map, the columns to hold and the sheet to return."""

import copy
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from lowdim._explore.held import Held
from lowdim._explore.images import explore_images, more_images
from lowdim._explore.sheet import Sheet, spread, with_whole_numbers
from lowdim._features.columns import Columns
from lowdim._features.images import ImageEncoder
from lowdim._features.pictures import Thumbnails
from lowdim._frames.cells import Column, is_missing
from lowdim._frames.frames import Frame, frame_of
from lowdim._frames.names import as_names, in_order, is_anndata, row_index
from lowdim._frames.rows import Data
from lowdim._tables.automatic import Chosen, explore_input, explore_more
from lowdim._tables.formats.arrow import arrow_column
from lowdim._tables.images import as_image_cells, as_rows, find_images, is_shape
from lowdim._tables.memory import table_of
from lowdim._tables.numbers import read_categories, read_column, read_dates, read_ids
from lowdim._tables.options import Options, Selection
from lowdim._tables.prepare import Prepared, Source, prepare_for_model
from lowdim._tables.source import check_options, read_table
from lowdim._tables.table import Table, is_text
from lowdim._tables.values import numbers_of
from lowdim._wording import listed, option

#: The options of reading that `explore` takes.
KEYWORDS = [
    *(f.name for f in fields(Options) if f.init and f.name not in ("distances", "similarities")),
    "images",
]
#: Those that name a column, or give its cells.
_ROLES = ("id", "label", "color", "text", "images", "split")


@dataclass(frozen=True)
class Input:
    data: Prepared
    sheet: Sheet
    #: The rows of the sheet that are in ``data.X``.
    mapped: NDArray[np.intp]
    notes: list[tuple[str, str]]
    thumbnails: Thumbnails | None = None
    #: The column that tells training rows from others.
    split: str | None = None


def read_first(
    data: Data, keywords: dict[str, Any], encoder: ImageEncoder, vectors: Any
) -> tuple[Input, Chosen, ImageEncoder | None]:
    """With the `encoder` if that has made the rows to map, as only it tells which have an image."""
    source, sheet, options, roles = _source(data, keywords, None)
    source, images = find_images(source, options, roles["images"])
    if split := roles["split"] or (images and images.split):
        options.keep, options.exclude = _with(options.keep, split), _with(options.exclude, split)
    if images is None:
        chosen, thumbnails, step = explore_input(source, options), None, None
    else:
        chosen, thumbnails, step = explore_images(source, images, options, encoder, vectors)
    table = chosen.data.table
    split = table.names[table.position(split, "split")] if split else None
    given = replace(_input(chosen.data, sheet, options), thumbnails=thumbnails, split=split)
    return given, chosen, step


def read_more(
    data: Data, keywords: dict[str, Any], pipeline: Any, like: Held | None = None
) -> Input:
    """Rows for a model, and if they are to join others, with the genes and thumbnails of those."""
    columns = copy.copy(pipeline[0])  # The reader gives it this input's id and label.
    source, sheet, options, roles = _source(data, keywords, columns)
    if columns.images is not None:
        size = like and like.thumbnails and like.thumbnails.pixels.shape[1:3]
        found = more_images(source, roles["images"], options, columns, pipeline[1], size or None)
        return replace(_input(found[0], sheet, options), thumbnails=found[1])
    if like is not None:
        return _input(explore_more(source, options, columns), sheet, options)
    return _input(prepare_for_model(source, options, columns, False), sheet, options)


def read_names(path: str | os.PathLike[str]) -> dict[int | str, str]:
    """From a table with a cluster's number and its name in each row."""
    table = read_table(Path(path), Options())
    key = table.find("cluster") or 0
    found = (table.find("cluster_name"), table.find("name"), 1)
    if (named := next(at for at in found if at is not None)) >= len(table.names):
        raise ValueError(
            f"{option('cluster_names')}: {path} needs a cluster and its name in each row."
        )
    keys, names = (
        read_ids(table, table.names[at], np.ones(len(table), bool)) for at in (key, named)
    )
    return {
        int(key) if key.isdecimal() else key: name
        for key, name in zip(as_names(keys), names, strict=True)
        if name and key not in ("", "-1")
    }


def held_of(data: Prepared, naming: Sequence[str] = (), are_genes: bool = False) -> Held:
    """Of the columns that a page may hold."""
    columns = data.columns
    used = getattr(columns, "feature_names_in_", ())
    coded = {name for name, count in zip(used, columns._n_levels, strict=False) if count}
    held = held_columns(data.table, data.kept, columns.id, data.shown, coded, columns.label)
    return replace(held, color=data.color_name, naming=tuple(naming), are_genes=are_genes)


def held_like(old: Held, data: Prepared) -> Held:
    """Those of the columns of `old` that `data` has, under the same names."""
    table = data.table
    places = {name: at for name in old.names if (at := table.find(name)) is not None}
    mapped = [name for name in data.shown if name not in (data.columns.id, data.columns.label)]
    if len(mapped) == len(old.naming) and not places.keys() & {*old.naming}:
        # The model has matched them in order, as one side has no names.
        places |= dict(zip(old.naming, (table.places[n] for n in mapped), strict=True))
    coded = {old.typed.names[at] for at in old.typed.categories}
    typed = [
        (name, _column(table, at, name in coded, name == old.label)[0])
        for name in old.typed.names
        if (at := places.get(name)) is not None
    ]
    shared = [name for name in old.matrix.names if name in places]
    id_name = data.columns.id if old.id else None
    ids = _ids(table, data.kept, id_name)
    frames = frame_of(typed, len(table)), _matrix(table, [places[name] for name in shared])
    return Held(id_name, ids, frames[0][data.kept], replace(frames[1], names=shared)[data.kept])


def held_columns(
    table: Table,
    kept: NDArray[np.bool_],
    id: str | None,
    shown: Sequence[str],
    coded: set[str] | frozenset[str] = frozenset(),
    label: str | None = None,
) -> Held:
    """The `shown` columns of the `kept` rows. The `coded` ones are categories."""
    id, wanted = id if id in shown else None, {*shown} - {id}
    places = [at for at, name in enumerate(table.names) if name in wanted]
    typed = {
        (name := table.names[at]): _column(table, at, name in coded, name == label)
        for at in places
        if at >= table.matrix_width
    }
    frames = [
        frame_of([(name, column) for name, (column, _) in typed.items()], len(table)),
        _matrix(table, [at for at in places if at < table.matrix_width]),
    ]
    first, second = frames if kept.all() else (frame[kept] for frame in frames)
    dates = tuple(name for name, (_, is_date) in typed.items() if is_date)
    return Held(id, _ids(table, kept, id), first, second, dates, label=label)


def sheet_of(data: Prepared, columns: dict[str, Any]) -> tuple[Sheet, NDArray[np.intp]]:
    """With the rows that are mapped. Without ids it has the input's empty rows, to line up."""
    id, slots, rows = data.columns.id, data.table.slots, np.flatnonzero(data.kept)
    if slots is None or id is not None:
        sheet = Sheet.of_columns(columns, id, np.arange(len(data.table)))
        return replace(sheet, slots=slots), rows
    count = slots[-1] + 1
    return Sheet.of_columns(spread(columns, slots, count), None, np.arange(count)), slots[rows]


def _source(
    data: Data, keywords: dict[str, Any], fitted: Columns | None
) -> tuple[Source, Sheet | None, Options, dict[str, Any]]:
    """What the readers take, the sheet if `data` is a frame, and `images` and `split`."""
    if unknown := [name for name in keywords if name not in (*KEYWORDS, "split")]:
        raise TypeError(
            f"There is no keyword {unknown[0]!r}; those for reading are {listed(KEYWORDS, 30)}."
        )
    keywords = {name: value for name, value in keywords.items() if value is not None}
    if is_shape(shape := keywords.get("images")) and not isinstance(shape, str):
        keywords["images"] = "x".join(map(str, keywords["images"]))
    roles = [role for role in _ROLES if role in keywords]
    keywords |= {role: str(keywords[role]) for role in roles if np.isscalar(keywords[role])}
    beside = {role: keywords[role] for role in roles if not isinstance(keywords[role], str)}
    if isinstance(data, str) and " " in data and not os.path.exists(data):
        raise FileNotFoundError(f"There is no file {data[:200]}. Texts go in a list.")
    if isinstance(data, str | os.PathLike | Table) or is_anndata(data):
        if beside:
            raise TypeError(f"{option(min(beside))} must be the name of a column of this input.")
        source = Path(data) if isinstance(data, str | os.PathLike) else data
        return source, None, *_options(keywords)

    data, is_own = _as_frame(data, keywords, fitted)
    table = table_of(data)
    for role, cells in beside.items():
        if role == "images" and np.iterable(cells) and isinstance(cells, list | tuple):
            cells = cells if (found := as_image_cells(cells)) is None else pa.chunked_array([found])
        if np.ndim(cells) != 1 or len(cells) != len(table):
            raise ValueError(f"{option(role)} must name a column, or have a cell for each row.")
        name = str(getattr(cells, "name", None) or role)
        cells = in_order(cells, row_index(data), option(role), "the input")
        if name not in table.names or not table.cells(name).equals(arrow_column(cells)):
            table = table.annotated({name: arrow_column(cells)})
            name = table.names[-1]
        keywords[role] = name
    options, others = _options(keywords)
    check_options("", options)
    if is_own or not isinstance(frame := nw.from_native(data, pass_through=True), nw.DataFrame):
        return table, None, options, others
    if row_index(data) is not None:
        return table, Sheet(data.copy()), options, others
    library = "polars" if frame.implementation.is_polars() else "pyarrow"
    return table, Sheet(frame.to_arrow(), library), options, others


def _options(keywords: dict[str, Any]) -> tuple[Options, dict[str, Any]]:
    others = {name: keywords.pop(name, None) for name in ("images", "split")}
    return Options(**keywords), others


def _with(selection: Selection, name: str) -> Selection:
    return f"{selection},{name}" if isinstance(selection, str) else [*(selection or ()), name]


def _as_frame(data: Data, keywords: dict[str, Any], fitted: Columns | None) -> tuple[Data, bool]:
    """A frame or a matrix, and whether that frame is only made here. One column is the text."""
    if hasattr(data, "collect") or hasattr(data, "compute"):
        raise TypeError(
            f"This {type(data).__name__} is lazy; compute or collect it, or a sample of it. "
            "`transform` then takes a whole Dask frame."
        )
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        data = {name: [row.get(name) for row in data] for name in names}
    if isinstance(data, Mapping) and not sparse.issparse(data):
        return pa.table({str(name): arrow_column(cells) for name, cells in data.items()}), True
    if getattr(data, "ndim", 0) > 2 and (stack := as_rows(np.asarray(data)))[1]:
        data, keywords["images"] = stack
    is_series = hasattr(data, "to_frame") and len(data.shape) == 1
    if not (is_series or isinstance(data, list | tuple | np.ndarray | pa.Array | pa.ChunkedArray)):
        return data, False
    if not len(data):
        raise ValueError("The input has no rows of data.")
    if "text" not in keywords and (cells := as_image_cells(data)) is not None:
        keywords["images"] = name = str(getattr(data, "name", None) or "image")
        return (data.to_frame(name), False) if is_series else (pa.table({name: cells}), True)
    first = next((cell for cell in data if not is_missing(cell)), "")
    is_texts = isinstance(first, str | pa.StringScalar)
    name = getattr(fitted, "text", None) or str(getattr(data, "name", None) or "text")
    if is_texts and fitted is None:
        keywords.setdefault("text", name)
    if is_series:
        return data.to_frame(name), False
    if is_texts or np.ndim(first) == 0:
        return pa.table({name if is_texts else "value": arrow_column(data)}), True
    return data, False


def _input(data: Prepared, sheet: Sheet | None, options: Options) -> Input:
    if sheet is not None and not options.transpose:
        return Input(data, sheet, np.flatnonzero(data.kept), options.notes)
    table = data.table
    left_out = {*table.hidden, *table.vectors}
    left_out |= {
        table.names[at] for item in table.items(options.exclude) for at in table.span(item)
    }
    names = [name for name in table.names[table.matrix_width :] if name not in left_out]
    columns = {
        name: _typed(table, name, name == data.columns.id)
        if name in table.places
        else data.carried[name]
        for name in [*filter(None, [data.columns.id]), *names, *data.carried]
    }
    return Input(data, *sheet_of(data, columns), options.notes)


def _typed(table: Table, name: str, is_id: bool) -> pa.Array:
    """Text that spells numbers becomes numbers."""
    if not is_text(cells := table.cells(name)) or name in table.text:
        return cells
    column = None if is_id else read_column(table, table.places[name])
    is_numeric = isinstance(column, np.ndarray) and not np.isnan(column).all()
    return with_whole_numbers(pa.array(column, from_pandas=True) if is_numeric else cells)


def _ids(table: Table, kept: NDArray[np.bool_], id: str | None) -> NDArray[Any]:
    if id is not None:
        return np.array(read_ids(table, id, kept), object)
    return (np.arange(len(table)) if table.slots is None else table.slots)[kept]


def _column(table: Table, at: int, is_coded: bool, is_label: bool) -> tuple[Column, bool]:
    """And whether it holds dates."""
    kind = table.cells(at).type
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return read_dates(table, at), True
    column = read_column(table, at)
    may_be_dates = not isinstance(column, np.ndarray) and is_text(table.cells(at)) and not is_label
    if may_be_dates and (dates := read_dates(table, at)) is not None:
        return dates, True
    if is_coded or (is_label and not isinstance(column, np.ndarray)):
        return read_categories(table, at, with_gaps=True), False
    return column, False


def _matrix(table: Table, places: list[int]) -> Frame:
    """A copy, unless the matrix is on disk."""
    if not places:
        return frame_of([], len(table))
    if places != list(range(table.matrix_width)):
        return Frame([table.names[at] for at in places], numbers_of(table, places))
    values = table.matrix
    is_fixed = isinstance(values, np.ndarray) and not values.flags.writeable
    kind = np.result_type(values.dtype, np.float32)
    return Frame(table.names[: len(places)], values.astype(kind, copy=not is_fixed))
