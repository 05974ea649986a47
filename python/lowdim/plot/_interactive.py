"""The map as a page to explore."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim._frames.cells import Categories, Column, as_column, as_text, is_missing
from lowdim._frames.frames import frame_of, read_frame
from lowdim._frames.names import is_anndata, row_names
from lowdim._frames.rows import Data
from lowdim._validation.parameters import check_integer, check_real
from lowdim.plot._map import beside_map, read_map
from lowdim.plot._names import read_names
from lowdim.plot._page.contents import Contents
from lowdim.plot._page.document import MAX_ROWS, Page, Style, make_page

_is_date = re.compile(r"\d{4}-\d\d-\d\d([T ].*)?").fullmatch


def interactive(
    Y: Data,
    data: Data = None,
    *,
    color: Data = None,
    names: Data = None,
    neighbors: Any = None,
    ids: Data = None,
    color_kind: str = "auto",
    cmap: Any = None,
    size: float | None = None,
    title: str | None = None,
    max_rows: int = MAX_ROWS,
) -> Page:
    """Make a page on which a map can be zoomed, searched, recoloured and lassoed.

    It works offline, and stays under 40 MB. Whoever gets the page can read all of `data`.

    Parameters
    ----------
    Y : array-like of shape (n_rows, n_components), or a fitted estimator
        The map. Its first two coordinates are drawn, and any others become columns, as
        a NeighborMap's ``row_recall_`` does.
    data : {DataFrame, Arrow table, dict of columns, AnnData, array-like, sparse matrix}, optional
        The columns to show, search, colour by and compare chosen rows in. Of an AnnData, ``obs``
        and the genes. If they are too many, a warning and the page say which are kept.
    color : str or array-like of shape (n_rows,), optional
        The first colouring, or the name of its column.
    names : dict, str or array-like of shape (n_rows,) or (n_levels, n_rows), optional
        Names to write on the groups: one for each label of `color`, as from `lowdim.name_groups`,
        or one for each row, or their column. Finer levels replace coarser ones on zooming.
    neighbors : NeighborGraph, optional
        A click on a row then shows its nearest rows in the data.
    ids : str or array-like of shape (n_rows,), optional
        What names the rows. By default the index of `data` or `Y`, or the row number.
    color_kind, cmap, size, title
        As for `embedding`.
    max_rows : int, default=1_000_000
        Of more rows, the page shows so many at random, and says so.

    Returns
    -------
    page
        It shows itself in a notebook. ``save(path)`` writes it, and ``html`` is its text.

    Examples
    --------
    >>> import lowdim.plot
    >>> table = {"fruit": ["fig", "plum", "lime"], "grams": [50, 66, 67]}
    >>> page = lowdim.plot.interactive([[0, 0], [1, 2], [2, 1]], table, ids="fruit", color="grams")
    >>> page.save("fruit.html")
    """
    check_real("size", size, 0, above_low=True, also=[None])
    check_integer("max_rows", max_rows, 1)
    points, axis_names = read_map(Y)
    data, color, ids, names = beside_map(Y, data=data, color=color, ids=ids, names=names)
    data = data.to_frame() if hasattr(data, "to_frame") else data
    sources = [] if data is None else [data]
    if is_anndata(data):
        sources = [data.obs] * bool(data.obs.shape[1]) + [data] * (data.X is not None)
    frames = [read_frame(source, as_typed=True, name="data") for source in sources]
    if any(len(frame) != len(points) for frame in frames):
        raise ValueError(f"data has {len(frames[0]):,} rows, and the map {len(points):,}.")

    def named(given: Data, parameter: str) -> tuple[str, Data]:
        if not isinstance(given, str):
            if np.ndim(given) != 1 or len(given) != len(points):
                raise ValueError(f"{parameter} needs one entry for each of {len(points):,} rows.")
            return str(getattr(given, "name", None) or parameter.removesuffix("s")), given
        for source, frame in zip(sources, frames, strict=True):
            if given in frame.names:
                # As a float, a long number would lose digits.
                is_raw = parameter == "ids" and not is_anndata(source)
                return given, source[given] if is_raw else frame.column(frame.names.index(given))
        raise ValueError(f"{parameter}: data has no column {given!r}.")

    indexed = next((table for table in (data, Y) if row_names(table) is not None), None)
    if ids is None and indexed is not None:
        ids = indexed.obs_names if is_anndata(indexed) else indexed.index.to_flat_index()
    id_column = color_column = None
    if ids is not None:
        name, cells = named(ids, "ids")
        texts = ["" if is_missing(cell) else as_text(cell) for cell in np.asarray(cells, object)]
        id_column = name, np.array(texts, object)
    if color is not None:
        name, color = named(color, "color")
        color_column = name, as_column(color, as_typed=True)
    names = named(names, "names")[1] if isinstance(names, str) else names
    layers = [] if names is None else read_names(names, color, len(points))
    if isinstance(names, Mapping):
        color_column = None  # The named groups are the colours.
    if neighbors is not None and len(neighbors.indices) != len(points):
        raise ValueError(
            f"neighbors has {len(neighbors.indices):,} rows, and the map {len(points):,}."
        )
    dates: set[str] = set()

    def typed(name: str, column: Column) -> tuple[str, Column]:
        seconds = _as_seconds(column)
        dates.update([] if seconds is None else [name])
        return name, column if seconds is None else seconds

    recall = getattr(Y, "row_recall_", None)
    contents = Contents(
        points,
        axis_names,
        [
            frame_of([typed(name, frame.column(at)) for at, name in enumerate(frame.names)])
            if any(_as_seconds(column) is not None for column in frame.categories.values())
            else frame
            for frame in frames
        ],
        id_column,
        color_column if color_column is None or color_kind == "classes" else typed(*color_column),
        dates,
        is_anndata(data),
        layers=layers,
        neighbors=getattr(neighbors, "indices", None),
        of_map=[] if recall is None else [("neighbours kept", recall)],
    )
    return make_page(contents, Style(title, size, cmap, color_kind), max_rows)


def _as_seconds(column: Column) -> NDArray[np.float64] | None:
    """Since 1970, if its levels are all dates such as 2024-05-31, with or without a time."""
    if not isinstance(column, Categories) or not all(map(_is_date, column.levels or [""])):
        return None
    try:
        moments = as_column([datetime.fromisoformat(level) for level in column.levels])
    except ValueError:
        return None
    return np.append(np.asarray(moments), np.nan)[column.codes]
