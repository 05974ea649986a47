"""The pictures of --plot. matplotlib is slow to import, so that waits until one is drawn."""

import math
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim import PCoA
from lowdim._frames.cells import Categories
from lowdim._frames.frames import Frame, frame_of
from lowdim._tables.numbers import read_column, read_ids
from lowdim._tables.prepare import Prepared
from lowdim._tables.table import Table
from lowdim._tables.values import numbers_of
from lowdim._wording import listed
from lowdim.cli._clusters import Clusters
from lowdim.cli._report import say

DOTS_PER_INCH = 150
MOST_NAMED_ROWS = 60
MOST_BACKGROUND_ROWS = 50_000


@dataclass(frozen=True)
class Drawing:
    """A map, and what is known of its rows."""

    Y: NDArray[Any]
    table: Table
    #: Which of the table's rows are on the map.
    kept: NDArray[np.bool_]
    #: The names of the columns that name and colour the rows.
    id: str | None
    color: str | None
    #: The columns that a page holds.
    shown: list[str]
    #: The estimator, which names the axes.
    model: Any = None
    #: Whether the rows are new, and go over the estimator's own.
    is_new: bool = False
    #: Named groups from coarse to fine, and which of them are the clusters.
    layers: Sequence[Categories] = ()
    main_layer: int = 0
    layer_name: str = "cluster"
    #: The rows' NeighborGraph, and the lines of the summary, for a page.
    graph: Any = None
    choices: Sequence[str] = ()

    def ids(self) -> list[str] | None:
        return None if self.id is None else read_ids(self.table, self.id, self.kept)


def drawing_of(
    Y: NDArray[Any],
    data: Prepared,
    model: Any,
    arguments: Namespace,
    clusters: Clusters | None = None,
) -> Drawing:
    """Clusters give the colours, unless a flag names a column for that."""
    drawing = Drawing(Y, data.table, data.kept, data.columns.id, data.color_name, data.shown, model)
    if clusters is None:
        return drawing
    color = data.color_name if arguments.color or arguments.label else None
    if len(clusters.names) > 1 or len(clusters.layers) == 1:
        return replace(drawing, color=color, layers=clusters.layers, main_layer=clusters.main)
    return replace(drawing, color=color, layers=clusters.layers[1:], layer_name="region")


def check_style(arguments: Namespace) -> None:
    """Refuse now what drawing would refuse after the fit."""
    from lowdim.plot._colors import row_colors
    from lowdim.plot._page.document import plotly_script

    is_page = arguments.plot.lower().endswith(".html")
    if is_page and arguments.arrows:
        raise ValueError("--arrows are drawn in pictures, and not on a page; use .png or .pdf.")
    if arguments.point_size is not None and not 0 < arguments.point_size < math.inf:
        raise ValueError(f"--point-size must be above 0, got {arguments.point_size:g}.")
    if is_page:
        plotly_script()
    row_colors(None, np.empty((0, 2)), cmap=arguments.cmap)


def draw_map(path: Path, drawing: Drawing, arguments: Namespace) -> None:
    """As a page or a picture, by the suffix."""
    if path.suffix.lower() == ".html":
        _write_page(path, drawing, arguments)
    else:
        draw_maps(path, {arguments.title or "": drawing}, arguments)


def draw_maps(path: Path, drawings: dict[str, Drawing], arguments: Namespace) -> None:
    """A panel for each map, under its name, and one legend."""
    from matplotlib.figure import Figure

    n_across = math.ceil(math.sqrt(len(drawings)))
    n_down = math.ceil(len(drawings) / n_across)
    size = (7.5, 6) if len(drawings) == 1 else (4 * n_across + 1, 3.8 * n_down)
    size = (10, 8) if any(drawing.layers for drawing in drawings.values()) else size
    figure = Figure(figsize=size, layout="constrained")
    for number, (title, drawing) in enumerate(drawings.items(), 1):
        is_flat = drawing.Y.shape[1] != 3 or arguments.arrows or drawing.layers
        projection = None if is_flat else "3d"
        ax = figure.add_subplot(n_down, n_across, number, projection=projection)
        _draw_panel(ax, drawing, arguments, title=title, legend=number == n_across)
        if len(drawings) == 1 and drawing.Y.shape[1] == 2 and len(drawing.Y) <= MOST_NAMED_ROWS:
            _name_rows(ax, drawing)
    figure.savefig(path, dpi=DOTS_PER_INCH)


def draw_dimension(path: Path, X: NDArray[Any], n_jobs: int | None) -> None:
    """The estimated dimension against the number of neighbours."""
    from matplotlib.figure import Figure

    from lowdim import plot

    figure = Figure(layout="constrained")
    plot.dimension(X, n_jobs=n_jobs, ax=figure.add_subplot())
    figure.savefig(path, dpi=DOTS_PER_INCH)


def _draw_panel(ax: Any, drawing: Drawing, arguments: Namespace, **options: Any) -> None:
    from lowdim import plot

    table, kept = drawing.table, drawing.kept
    if drawing.is_new:
        fitted = drawing.model.embedding_[:, : 3 if ax.name == "3d" else 2]
        fitted = fitted if fitted.shape[1] > 1 else np.c_[fitted, np.arange(len(fitted))]
        fitted = fitted[:: 1 + len(fitted) // MOST_BACKGROUND_ROWS]
        area = np.clip(15_000 / len(fitted), 1, 30)
        ax.scatter(*fitted.T, color="0.85", s=area, linewidths=0, rasterized=True, zorder=-1)
    plot.embedding(
        drawing.Y,
        drawing.color and read_column(table, table.names.index(drawing.color))[kept],
        names=drawing.layers[drawing.main_layer] if drawing.layers else None,
        color_name=drawing.color,
        color_kind=arguments.color_kind,
        cmap=arguments.cmap,
        size=arguments.point_size,
        arrows=_arrows(table, arguments)[kept] if arguments.arrows else None,
        ax=ax,
        **options,
    )
    ax.axis("on" if not drawing.layers or isinstance(drawing.model, PCoA) else "off")
    for axis, name in zip((ax.xaxis, ax.yaxis), _axis_names(drawing), strict=False):
        axis.set_label_text(name)


def _axis_names(drawing: Drawing) -> list[str]:
    from lowdim.plot._map import read_map

    return read_map(drawing.model if hasattr(drawing.model, "embedding_") else drawing.Y)[1]


def _arrows(table: Table, arguments: Namespace) -> Frame:
    chosen = table.positions(arguments.arrows, "arrows")
    return Frame([table.names[at] for at in chosen], numbers_of(table, chosen))


def _name_rows(ax: Any, drawing: Drawing) -> None:
    """A small map, as of cities, shows its ids."""
    if (ids := drawing.ids()) is None:
        return
    style = {"textcoords": "offset points", "fontsize": 8, "parse_math": False, "usetex": False}
    ax.margins(0.12)
    for name, point in zip(ids, drawing.Y, strict=True):
        ax.annotate(name, point, xytext=(4, 3), **style)


def _write_page(path: Path, drawing: Drawing, arguments: Namespace) -> None:
    from lowdim.plot._page.document import Contents, Style, make_page

    drawing = drawing if drawing.id in drawing.shown else replace(drawing, id=None)
    table, kept = drawing.table, drawing.kept
    say("page", f"holds the map and {listed(drawing.shown, 30) or 'no column'}; --keep adds others")
    shown = {*drawing.shown} - {drawing.id, drawing.color}
    places = [at for at, name in enumerate(table.names) if name in shown]
    typed = [(table.names[at], read_column(table, at)) for at in places if at >= table.matrix_width]
    frames = [frame_of(typed, len(table))]
    if places := [at for at in places if at < table.matrix_width]:
        frames.append(Frame([table.names[at] for at in places], numbers_of(table, places)))
    contents = Contents(
        drawing.Y,
        _axis_names(drawing),
        frames if kept.all() else [frame[kept] for frame in frames],
        (drawing.id or "row", drawing.ids() or table.row_numbers[kept]),
        background=drawing.model.embedding_ if drawing.is_new else None,
        layers=drawing.layers,
        main_layer=drawing.main_layer,
        layer_name=drawing.layer_name,
        neighbors=None if drawing.graph is None else drawing.graph.indices,
        row_recall=None if drawing.is_new else getattr(drawing.model, "row_recall_", None),
        choices=drawing.choices,
    )
    if drawing.color is not None:
        color = read_column(table, table.names.index(drawing.color))[kept]
        contents = replace(contents, color=(drawing.color, color))
    style = Style(arguments.title, arguments.point_size, arguments.cmap, arguments.color_kind)
    path.write_bytes(make_page(contents, style).html.encode())
