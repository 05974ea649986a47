"""The pictures of --plot. matplotlib is slow to import, so that waits until one is drawn."""

import math
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from lowdim.cli._prepare import Prepared

DOTS_PER_INCH = 150
MOST_NAMED_ROWS = 60


def draw_maps(path: Path, maps: dict[str, NDArray[Any]], data: Prepared) -> None:
    """A panel for each map, under its name, and one legend."""
    from matplotlib.figure import Figure

    from lowdim import plot

    n_across = math.ceil(math.sqrt(len(maps)))
    n_down = math.ceil(len(maps) / n_across)
    size = (7.5, 6) if len(maps) == 1 else (4 * n_across + 1, 3.8 * n_down)
    figure = Figure(figsize=size, layout="constrained")
    for number, (title, Y) in enumerate(maps.items(), 1):
        projection = "3d" if Y.shape[1] == 3 else None
        ax = figure.add_subplot(n_down, n_across, number, projection=projection, title=title)
        has_legend = number == n_across
        plot.embedding(Y, data.labels, color_name=data.color_name, legend=has_legend, ax=ax)
        if len(maps) == 1 and Y.shape[1] == 2:
            _name_rows(ax, Y, data)
    figure.savefig(path, dpi=DOTS_PER_INCH)


def draw_dimension(path: Path, X: NDArray[Any], n_jobs: int | None) -> None:
    """The estimated dimension against the number of neighbours."""
    from matplotlib.figure import Figure

    from lowdim import plot

    figure = Figure(layout="constrained")
    plot.dimension(X, n_jobs=n_jobs, ax=figure.add_subplot())
    figure.savefig(path, dpi=DOTS_PER_INCH)


def _name_rows(ax: Any, Y: NDArray[Any], data: Prepared) -> None:
    """A small map, as of cities, shows its ids."""
    if data.columns.id is None or len(Y) > MOST_NAMED_ROWS:
        return
    ids = data.carried[data.columns.id].filter(data.kept).to_pylist()
    style = {"textcoords": "offset points", "fontsize": 8, "parse_math": False, "usetex": False}
    ax.margins(0.12)
    for name, point in zip(ids, Y, strict=True):
        ax.annotate(str(name), point, xytext=(4, 3), **style)
