"""The colour of each row, and the legend or colour bar that explains it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, Normalize, to_rgba, to_rgba_array
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from lowdim._validation.cells import Categories, as_categories, as_column
from lowdim._validation.parameters import check_choice
from lowdim._validation.rows import Data
from lowdim.plot._axes import write_literally

MAX_CLASSES = 20
LONGEST_NAME = 30
GREY = to_rgba("0.75")


@dataclass(frozen=True)
class Classes:
    """A colour for each of the largest classes; the other rows are grey."""

    names: list[str]
    palette: NDArray[np.float64]
    codes: NDArray[np.intp]

    def of(self, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        return self.palette[self.codes[rows]]

    def explain(self, ax: Axes, title: object) -> None:
        if not self.names:
            return
        markers = [Line2D([], [], marker="o", linestyle="", color=c) for c in self.palette]
        # The names are set afterwards, as matplotlib drops those that begin with "_".
        legend = ax.legend(
            markers[: len(self.names)],
            ["."] * len(self.names),
            loc="center left",
            bbox_to_anchor=(1.15 if ax.name == "3d" else 1, 0.5),
            frameon=False,
            fontsize="small",
            labelspacing=0.3,
        )
        for text, name in zip(legend.get_texts(), self.names, strict=True):
            write_literally(text, name if len(name) <= LONGEST_NAME else name[:LONGEST_NAME] + "…")
        if title is not None:
            legend.set_title(".")
            write_literally(legend.get_title(), title)


@dataclass(frozen=True)
class Values:
    """A colour scale over numbers; missing ones are grey."""

    values: NDArray[np.float64]
    scale: ScalarMappable

    def of(self, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        return np.asarray(self.scale.to_rgba(self.values[rows]))

    def explain(self, ax: Axes, title: object) -> None:
        low, high = self.scale.get_clim()
        beyond = int((self.values < low).any()) + 2 * int((self.values > high).any())
        extend = ("neither", "min", "max", "both")[beyond]
        bar = ax.figure.colorbar(
            self.scale, ax=ax, pad=0.12 if ax.name == "3d" else 0.03, extend=extend
        )
        write_literally(bar.ax.yaxis.label, "" if title is None else title)


def row_colors(color: Data, n_rows: int, kind: str = "auto", cmap: Any = None) -> Classes | Values:
    """Unless `kind` says, text, categories and a few whole numbers are classes."""
    check_choice("color_kind", kind, ["auto", "classes", "scale"])
    colormap = None if cmap is None else colormaps.get_cmap(cmap)
    if color is None:
        return Classes([], to_rgba_array("C0"), np.zeros(n_rows, np.intp))
    if not isinstance(color, Categories) and np.shape(color) != (n_rows,):
        raise ValueError(f"color needs one entry for each of {n_rows} rows, got {np.shape(color)}.")
    cells = as_column(color)
    if isinstance(cells, Categories):
        if kind != "scale":
            return _classes(cells, colormap)
        if not {*cells.levels} <= {"False", "True"}:
            raise ValueError(
                "A colour scale needs numbers, but the colours are text or categories."
            )
        cells = np.where(cells.codes < 0, np.nan, cells.cells() == "True")
    known = cells[np.isfinite(cells)].astype(np.float64)
    is_few = (known == np.round(known)).all() and len(np.unique(known)) <= MAX_CLASSES
    if kind == "classes" or (kind == "auto" and is_few) or not len(known):
        return _classes(as_categories(color), colormap)
    # The scale ends at the last value that lies within one span of the middle nine tenths.
    low, high = np.quantile(known, [0.05, 0.95], method="nearest")
    usual = known[np.abs(known - np.clip(known, low, high)) <= high - low] if high > low else known
    colormap = (colormap or colormaps["viridis"]).with_extremes(bad=GREY)
    return Values(
        cells.astype(np.float64), ScalarMappable(Normalize(usual.min(), usual.max()), colormap)
    )


def _classes(column: Categories, colormap: Colormap | None) -> Classes:
    """A level keeps its colour in a plot that has none of its rows."""
    counts = column.counts()
    shown = np.sort(np.argsort(-counts, kind="stable")[:MAX_CLASSES])
    if colormap is None:
        # The ten strong colours of tab20 first, then their pale twins.
        palette = colormaps["tab20"](np.r_[0:20:2, 1:20:2][: len(shown)])
    elif len(shown) <= colormap.N <= MAX_CLASSES:
        palette = colormap(np.arange(len(shown)))
    else:
        palette = colormap(np.linspace(0, 1, len(shown)))
    palette, shown = palette[counts[shown] > 0], shown[counts[shown] > 0]
    names = [column.levels[at] for at in shown]
    slots = np.full(len(counts) + 1, len(shown))
    slots[shown] = np.arange(len(shown))
    if n_others := np.count_nonzero(counts) - len(shown):
        names.append(f"{n_others:,} others")
        palette = np.vstack([palette, to_rgba("0.9")])
    if column.codes.min() < 0:
        slots[-1] = len(names)
        names.append("missing")
        palette = np.vstack([palette, GREY])
    return Classes(names, palette, slots[column.codes])
