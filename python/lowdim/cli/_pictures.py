"""The pictures and pages of --plot."""

import math
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from lowdim import plot
from lowdim._explore.page import contents_of, with_clusters
from lowdim._explore.reading import held_columns
from lowdim._frames.frames import Frame
from lowdim._io.atomic import writing
from lowdim._tables.prepare import Prepared
from lowdim._tables.table import Table
from lowdim._tables.values import numbers_of
from lowdim._wording import listed
from lowdim.cli._fit import Clusters
from lowdim.cli._report import say
from lowdim.plot._colors import row_colors
from lowdim.plot._map import has_axes
from lowdim.plot._page.contents import Contents
from lowdim.plot._page.document import Style, make_page, plotly_script

DOTS_PER_INCH = 150
MOST_NAMED_ROWS = 60
SECONDS_A_YEAR = 31_556_952
MOST_BACKGROUND_ROWS = 50_000


def is_page(arguments: Namespace) -> bool:
    return str(arguments.plot).lower().endswith(".html")


def drawing(
    Y: NDArray[Any],
    table: Table,
    kept: NDArray[np.bool_],
    roles: tuple[str | None, str | None],
    shown: list[str],
    arguments: Namespace,
    model: Any = None,
) -> Contents:
    """`roles` are the id and the colour. A page holds the `shown` columns."""
    id, color = roles
    held = held_columns(table, kept, id, shown if is_page(arguments) else [*filter(None, roles)])
    contents = contents_of(Y, replace(held, color=color if color in held.names else None), model)
    if not (chosen := table.positions(arguments.arrows, "arrows")):
        return contents
    arrows = Frame([table.names[at] for at in chosen], numbers_of(table, chosen))
    return replace(contents, arrows=arrows[kept])


def drawing_of(Y: NDArray[Any], data: Prepared, model: Any, arguments: Namespace) -> Contents:
    roles = data.columns.id, data.color_name
    return drawing(Y, data.table, data.kept, roles, data.shown, arguments, model)


def clustered(contents: Contents, clusters: Clusters, arguments: Namespace) -> Contents:
    """The clusters give the colours, unless a flag names a column for that."""
    model, color = clusters.model, contents.color if arguments.color or arguments.label else None
    contents = replace(contents, color=color)
    return with_clusters(contents, clusters.held, model.labels_, clusters.names, model.levels_)


def check_style(arguments: Namespace) -> None:
    """Refuse now what drawing would refuse after the fit."""
    if is_page(arguments) and arguments.arrows:
        raise ValueError("--arrows are drawn in pictures, and not on a page; use .png or .pdf.")
    if arguments.point_size is not None and not 0 < arguments.point_size < math.inf:
        raise ValueError(f"--point-size must be above 0, got {arguments.point_size:g}.")
    if is_page(arguments):
        plotly_script()
    row_colors(None, np.empty((0, 2)), cmap=arguments.cmap)


def draw_map(path: Path, contents: Contents, arguments: Namespace, mark: str = "") -> None:
    """As a page or a picture, by the suffix."""
    if not is_page(arguments):
        draw_maps(path, {arguments.title or "": contents}, arguments)
        return
    style = Style(arguments.title, arguments.point_size, arguments.cmap, arguments.color_kind)
    page = make_page(contents, style, mark=mark)
    say("page", f"holds the map and {listed(page._columns, 30) or 'no column'}; --keep adds others")
    with writing(path):
        path.write_bytes(page.html.encode())


def draw_maps(path: Path, drawings: dict[str, Contents], arguments: Namespace) -> None:
    """A panel for each map, under its name, and one legend."""
    n_across = math.ceil(math.sqrt(len(drawings)))
    n_down = math.ceil(len(drawings) / n_across)
    size = (7.5, 6) if len(drawings) == 1 else (4 * n_across + 1, 3.8 * n_down)
    size = (10, 8) if any(contents.layers for contents in drawings.values()) else size
    figure = Figure(figsize=size, layout="constrained")
    for number, (title, contents) in enumerate(drawings.items(), 1):
        n_rows, n_axes = contents.points.shape
        is_flat = n_axes != 3 or arguments.arrows or contents.layers
        ax = figure.add_subplot(n_down, n_across, number, projection=None if is_flat else "3d")
        _draw_panel(ax, contents, arguments, title=title, legend=number == n_across)
        if len(drawings) == 1 and n_axes == 2 and n_rows <= MOST_NAMED_ROWS:
            _name_rows(ax, contents)
    with writing(path):
        figure.savefig(path, dpi=DOTS_PER_INCH)


def draw_dimension(path: Path, X: NDArray[Any], n_jobs: int | None) -> None:
    """The estimated dimension against the number of neighbours."""
    figure = Figure(layout="constrained")
    plot.dimension(X, n_jobs=n_jobs, ax=figure.add_subplot())
    figure.savefig(path, dpi=DOTS_PER_INCH)


def _draw_panel(ax: Any, contents: Contents, arguments: Namespace, **options: Any) -> None:
    if contents.background is not None:
        fitted = contents.background[:, : 3 if ax.name == "3d" else 2]
        fitted = fitted if fitted.shape[1] > 1 else np.c_[fitted, np.arange(len(fitted))]
        fitted = fitted[:: 1 + len(fitted) // MOST_BACKGROUND_ROWS]
        area = np.clip(15_000 / len(fitted), 1, 30)
        ax.scatter(*fitted.T, color="0.85", s=area, linewidths=0, rasterized=True, zorder=-1)
    color_name, color = contents.color or (None, None)
    if color_name in contents.dates:
        color = 1970 + np.asarray(color) / SECONDS_A_YEAR
    plot.embedding(
        contents.points,
        color,
        names=contents.layers[contents.main_layer] if contents.layers else None,
        color_name=color_name,
        color_kind=arguments.color_kind,
        cmap=arguments.cmap,
        size=arguments.point_size,
        arrows=contents.arrows,
        ax=ax,
        **options,
    )
    ax.axis("on" if not contents.layers or has_axes(contents.axis_names) else "off")
    for axis, name in zip((ax.xaxis, ax.yaxis), contents.axis_names, strict=False):
        axis.set_label_text(name)


def _name_rows(ax: Any, contents: Contents) -> None:
    """A small map, as of cities, shows its ids."""
    if contents.ids is None or contents.ids[1].dtype != object:
        return
    style = {"textcoords": "offset points", "fontsize": 8, "parse_math": False, "usetex": False}
    ax.margins(0.12)
    for name, point in zip(contents.ids[1], contents.points, strict=True):
        ax.annotate(name, point, xytext=(4, 3), **style)
