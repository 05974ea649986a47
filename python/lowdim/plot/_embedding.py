"""The map itself."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from lowdim._frames.rows import Data
from lowdim._validation.parameters import check_integer, check_real
from lowdim.plot._arrows import draw_arrows
from lowdim.plot._axes import axes_or_new, write_literally
from lowdim.plot._colors import Classes, Values, row_colors
from lowdim.plot._map import beside_map, flat, has_axes, read_map
from lowdim.plot._names import draw_names, read_names

#: Beyond this, markers hide each other and are slow to draw.
MAX_MARKERS = 50_000
PIXELS = 400


def embedding(
    Y: Data,
    color: Data = None,
    *,
    names: Data = None,
    color_name: str | None = None,
    color_kind: str = "auto",
    cmap: Any = None,
    size: float | None = None,
    title: str | None = None,
    arrows: Data = None,
    n_arrows: int = 10,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a map in two or three dimensions, with the same scale on every axis.

    Above 50,000 rows a 2-D map is an image of all the rows, stronger where they are dense, and a
    3-D map shows a random 50,000.

    Parameters
    ----------
    Y : array-like of shape (n_rows, n_components), or a fitted estimator
        The map. Three columns are drawn in 3-D unless `ax` is flat; of more, the first two are
        drawn; a single one is drawn against the row number. A PCoA's axes show their shares.
    color : array-like of shape (n_rows,), optional
        Labels, of which the legend has the 20 commonest, or values such as each row's error, which
        get a colour bar. Whole numbers with at most 20 values count as labels.
    names : dict or array-like of shape (n_rows,), optional
        Names to write on the groups: one for each label of `color`, as from `lowdim.name_groups`,
        or one for each row. The plot is then flat, and has axes only if they mean something.
    color_name : str, optional
        The title of the legend or bar. By default, the name of `color` if it has one.
    color_kind : {"auto", "classes", "scale"}, default="auto"
        Whether numbers are labels or values. A scale leaves a few far values beyond its ends.
    cmap : str or matplotlib.colors.Colormap, optional
    size : float, optional
        The area of a marker, in points squared. By default it falls with the number of rows.
    title : str, optional
    arrows : {DataFrame, dict of columns, array-like} of shape (n_rows, n_variables), optional
        Each column of numbers gets an arrow along which it rises fastest, as long as its
        correlation with the map. The plot is then flat.
    n_arrows : int, default=10
        Only so many are drawn, the longest.
    legend : bool, default=True
        Whether to draw the legend or bar.
    ax : matplotlib.axes.Axes, optional
        By default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import lowdim.plot
    >>> ax = lowdim.plot.embedding([[0, 0], [1, 2], [2, 1]], color=["a", "b", "a"])
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['a', 'b']
    """
    check_real("size", size, 0, above_low=True, also=[None])
    check_integer("n_arrows", n_arrows, 0)
    points, axis_names = read_map(Y)
    color, arrows, names = beside_map(Y, color=color, arrows=arrows, names=names)
    n_rows, n_components = points.shape
    groups = None if names is None else read_names(names, color, n_rows)[-1]
    # Named groups that also give the colours need no legend.
    is_keyed = groups is not None and (color is None or isinstance(names, Mapping))
    kind = "classes" if is_keyed else color_kind
    colors = row_colors(groups if is_keyed and color is None else color, flat(points), kind, cmap)
    axes = axes_or_new(
        ax, "3d" if n_components == 3 and arrows is None and groups is None else None
    )
    is_3d = axes.name == "3d"
    if is_3d and n_components < 3:
        raise ValueError(f"3-D axes need 3 components, but Y has {n_components}; use flat axes.")
    if arrows is not None and (is_3d or n_components == 1):
        raise ValueError("arrows need flat axes, and a map of at least 2 components.")
    if groups is not None and is_3d:
        raise ValueError("names need flat axes.")
    if n_components == 1:
        points, axis_names = flat(points), [*axis_names, "row"]

    # In random order, so that the class which comes last does not cover the others.
    order = np.random.default_rng(0).permutation(n_rows)
    if is_3d or n_rows <= MAX_MARKERS:
        _draw_markers(axes, points[:, : 3 if is_3d else 2], colors, order[:MAX_MARKERS], size)
    else:
        _draw_image(axes, points[:, :2], colors, order, square_pixels=n_components > 1)
    if arrows is not None:
        draw_arrows(axes, points[:, :2], arrows, n_arrows)
    if title is not None:
        write_literally(axes.set_title("."), title)
    if is_3d:
        axes.set_aspect("equal")
        axes.locator_params(nbins=4)
    else:
        axes.set_aspect("equal" if n_components > 1 else "auto", adjustable="datalim")
    for letter, name in zip("xyz" if is_3d else "xy", axis_names, strict=False):
        write_literally(getattr(axes, f"{letter}axis").label, name)
    if groups is not None:
        draw_names(axes, points, groups)
        axes.axis("on" if has_axes(axis_names) else "off")
    if legend and not is_keyed:
        colors.explain(axes, color_name or getattr(color, "name", None))
    return axes


def _draw_markers(
    ax: Any,
    points: NDArray[Any],
    colors: Classes | Values,
    rows: NDArray[np.intp],
    size: float | None,
) -> None:
    area = size or np.clip(15_000 / len(rows), 1, 30)
    ax.scatter(
        *points[rows].T, c=colors.of(rows), s=area, linewidths=0, rasterized=len(rows) > 5_000
    )


def _draw_image(
    ax: Axes,
    points: NDArray[Any],
    colors: Classes | Values,
    order: NDArray[np.intp],
    square_pixels: bool,
) -> None:
    """A pixel has the colour of one of its rows, and an opacity that grows with their number."""
    low = points.min(axis=0).astype(np.float64)
    span = points.max(axis=0) - low
    step = (np.full(2, span.max()) if square_pixels else span) / PIXELS
    step[step == 0] = 1
    column, line = ((points[order] - low) / step).astype(np.intp).T
    width, height = column.max() + 1, line.max() + 1
    pixel_of_row = line * width + column
    counts = np.bincount(pixel_of_row, minlength=width * height)
    top_row = np.zeros(len(counts), np.intp)
    top_row[pixel_of_row] = order
    image = colors.of(top_row)
    density = np.log1p(counts) / np.log1p(np.quantile(counts[counts > 0], 0.99))
    image[:, 3] = np.where(counts > 0, 0.3 + 0.7 * np.minimum(density, 1), 0)
    extent = (low[0], low[0] + width * step[0], low[1], low[1] + height * step[1])
    artist = ax.imshow(image.reshape(height, width, 4), origin="lower", extent=extent)
    # Leave the limits free, and a margin around the rows, as for markers.
    artist.sticky_edges.x.clear()
    artist.sticky_edges.y.clear()
    ax.autoscale()
