"""The colour of each row, and the legend or colour bar that explains it."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba, to_rgba_array
from matplotlib.lines import Line2D
from numpy.typing import NDArray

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
        bar = ax.figure.colorbar(self.scale, ax=ax, pad=0.12 if ax.name == "3d" else 0.03)
        write_literally(bar.ax.yaxis.label, "" if title is None else title)


def row_colors(color: Data, n_rows: int) -> Classes | Values:
    """Text, categories and a few whole numbers are classes; other numbers are values."""
    if color is None:
        return Classes([], to_rgba_array("C0"), np.zeros(n_rows, np.intp))
    cells = np.asarray(color)
    if cells.shape != (n_rows,):
        raise ValueError(f"color needs one entry for each of {n_rows} rows, got {cells.shape}.")
    if cells.dtype.kind not in "iuf" or str(getattr(color, "dtype", "")) == "category":
        return _classes(cells)
    known = cells[np.isfinite(cells)]
    if (known == np.round(known)).all() and len(np.unique(known)) <= MAX_CLASSES:
        return _classes(cells)
    colormap = colormaps["viridis"].with_extremes(bad=GREY)
    scale = ScalarMappable(Normalize(known.min(), known.max()), colormap)
    return Values(cells.astype(np.float64), scale)


def _classes(cells: NDArray[Any]) -> Classes:
    if cells.dtype.kind == "O":
        cells = cells.astype(str)  # None and NaN cannot be sorted among text.
    classes, codes, counts = np.unique(cells, return_inverse=True, return_counts=True)
    shown = np.sort(np.argsort(-counts, kind="stable")[:MAX_CLASSES])
    if cells.dtype.kind == "U":
        shown = np.array(sorted(shown, key=lambda at: _with_padded_numbers(classes[at])))
    names = [
        str(c).removesuffix(".0") if cells.dtype.kind == "f" else str(c) for c in classes[shown]
    ]
    # The ten strong colours of tab20 first, then their pale twins.
    palette = colormaps["tab20"](np.r_[0:20:2, 1:20:2][: len(shown)])
    slots = np.full(len(classes), len(shown))
    slots[shown] = np.arange(len(shown))
    if len(classes) > len(shown):
        names.append(f"{len(classes) - len(shown):,} others")
    return Classes(names, np.vstack([palette, to_rgba("0.9")]), slots[codes])


def _with_padded_numbers(name: str) -> str:
    """A key by which "day 2" comes before "day 10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
