"""The map as a page to explore."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from lowdim._frames.cells import as_column, as_text, is_missing
from lowdim._frames.frames import read_frame
from lowdim._frames.names import is_anndata, row_names
from lowdim._frames.rows import Data
from lowdim._validation.parameters import check_integer, check_real
from lowdim.plot._map import beside_map, read_map
from lowdim.plot._names import read_names
from lowdim.plot._page.document import MAX_ROWS, Contents, Page, Style, make_page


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
        id_column = name, ["" if is_missing(c) else as_text(c) for c in np.asarray(cells, object)]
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
    contents = Contents(points, axis_names, frames, id_column, color_column)
    lists, recall = getattr(neighbors, "indices", None), getattr(Y, "row_recall_", None)
    contents = replace(contents, layers=layers, neighbors=lists, row_recall=recall)
    return make_page(contents, Style(title, size, cmap, color_kind), max_rows)
