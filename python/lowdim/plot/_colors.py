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

from lowdim._frames.cells import Categories, as_categories, as_column
from lowdim._frames.rows import Data
from lowdim._validation.parameters import check_choice
from lowdim.plot._axes import write_literally
from lowdim.plot._names import centres_of
from lowdim.plot._palette import contrasting_palette

#: So many whole numbers count as classes, and so many classes have a line in the legend.
MAX_CLASSES = 20
LONGEST_NAME = 30
GREY = to_rgba("0.75")


@dataclass(frozen=True)
class Classes:
    """A colour for each class. Rows without one are grey."""

    names: list[str]
    palette: NDArray[np.float64]
    codes: NDArray[np.intp]
    #: Whether the last class is that of the rows without one.
    has_missing: bool = False

    def of(self, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        return self.palette[self.codes[rows]]

    def explain(self, ax: Axes, title: object) -> None:
        if not self.names:
            return
        counts = np.bincount(self.codes, minlength=len(self.names))
        is_missing = np.arange(len(counts)) == len(counts) - self.has_missing
        shown = np.sort(np.argsort(-np.where(is_missing, 0, counts), kind="stable")[:MAX_CLASSES])
        lines = [(self.names[at], self.palette[at]) for at in shown if not is_missing[at]]
        if n_others := len(counts) - self.has_missing - len(lines):
            lines.append((f"{n_others:,} others", "none"))
        lines += [(self.names[-1], self.palette[-1])] * self.has_missing
        # The names are set afterwards, as matplotlib drops those that begin with "_".
        legend = ax.legend(
            [Line2D([], [], marker="o", linestyle="", color=color) for _, color in lines],
            ["."] * len(lines),
            loc="center left",
            bbox_to_anchor=(1.15 if ax.name == "3d" else 1, 0.5),
            frameon=False,
            fontsize="small",
            labelspacing=0.3,
        )
        for text, (name, _) in zip(legend.get_texts(), lines, strict=True):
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


def row_colors(
    color: Data, points: NDArray[Any], kind: str = "auto", cmap: Any = None
) -> Classes | Values:
    """Unless `kind` says, text, categories and a few whole numbers are classes."""
    check_choice("color_kind", kind, ["auto", "classes", "scale"])
    n_rows = len(points)
    colormap = None if cmap is None else colormaps.get_cmap(cmap)
    if color is None:
        return Classes([], to_rgba_array("C0"), np.zeros(n_rows, np.intp))
    if not isinstance(color, Categories) and np.shape(color) != (n_rows,):
        raise ValueError(f"color needs one entry for each of {n_rows} rows, got {np.shape(color)}.")
    cells = as_column(color)
    if isinstance(cells, Categories):
        if kind != "scale":
            return _classes(cells, points, colormap)
        if not {*cells.levels} <= {"False", "True"}:
            raise ValueError(
                "A colour scale needs numbers, but the colours are text or categories."
            )
        cells = np.where(cells.codes < 0, np.nan, cells.cells() == "True")
    known = cells[np.isfinite(cells)].astype(np.float64)
    is_few = kind == "auto" and not (known % 1).any() and len(np.unique(known)) <= MAX_CLASSES
    if kind == "classes" or is_few or not len(known):
        return _classes(as_categories(color), points, colormap)
    # The scale ends at the last value that lies within one span of the middle nine tenths.
    low, high = np.quantile(known, [0.05, 0.95], method="nearest")
    usual = known[np.abs(known - np.clip(known, low, high)) <= high - low] if high > low else known
    colormap = (colormap or colormaps["viridis"]).with_extremes(bad=GREY)
    return Values(
        cells.astype(np.float64), ScalarMappable(Normalize(usual.min(), usual.max()), colormap)
    )


def _classes(column: Categories, points: NDArray[Any], colormap: Colormap | None) -> Classes:
    """Of up to 20 declared levels, each keeps its colour in a plot that has none of its rows."""
    n_levels, present = len(column.levels), np.flatnonzero(column.counts())
    if colormap is not None:
        is_list = n_levels <= colormap.N <= MAX_CLASSES
        palette = colormap(present if is_list else np.linspace(0, 1, n_levels)[present])
    elif n_levels <= (MAX_CLASSES if column.is_declared else 10):
        # The ten strong colours of tab20 first, then their pale twins.
        palette = colormaps["tab20"](np.r_[0:20:2, 1:20:2][present])
    elif len(present) <= 10:
        palette = colormaps["tab10"](np.arange(len(present)))
    else:
        palette = contrasting_palette(centres_of(column, points)[present])
    slots = np.full(n_levels + 1, len(present))
    slots[present] = np.arange(len(present))
    has_missing = bool((column.codes < 0).any())
    names = [column.levels[at] for at in present] + ["missing"] * has_missing
    return Classes(
        names, np.vstack([palette, GREY])[: len(names)], slots[column.codes], has_missing
    )
