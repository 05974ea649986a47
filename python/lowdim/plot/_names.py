"""The names of groups, and the places on a map at which they stand."""

import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from matplotlib.text import Annotation, Text
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from lowdim._frames.cells import Categories, as_categories, as_text
from lowdim._frames.rows import Data
from lowdim.plot._axes import write_literally

SAMPLED_ROWS = 200
MOST_NAMES = 200
#: The places that a name tries in turn, in its own widths and heights from its group's centre.
NUDGES = [(0, 0), (0, 0.6), (0, -0.6), (0.35, 0), (-0.35, 0)]


def read_names(names: Data, color: Data, n_rows: int) -> list[Categories]:
    """Layers from coarse to fine, each with a name for every row."""
    if isinstance(names, Mapping):
        if color is None:
            raise ValueError("names is a dict from the labels of color, so pass color too.")
        groups, spelt = as_categories(color), {as_text(key): str(n) for key, n in names.items()}
        if strays := spelt.keys() - {*groups.levels} if not spelt.keys() & {*groups.levels} else ():
            raise ValueError(f"names has keys such as {min(strays)!r}, which color does not have.")
        return [Categories([spelt.get(label, "") for label in groups.levels], groups.codes, False)]
    is_nested = isinstance(names, list | tuple | np.ndarray) and np.ndim(names[:1]) == 2
    layers = [as_categories(layer) for layer in (names if is_nested else [names])]
    if any(len(layer) != n_rows for layer in layers):
        raise ValueError(f"names needs one entry for each of {n_rows:,} rows.")
    return [Categories(layer.levels, layer.codes, is_declared=False) for layer in layers]


def centres_of(groups: Categories, points: NDArray[Any]) -> NDArray[np.float64]:
    """For each level, the centre of its densest half: its mean may lie in a gap between pieces."""
    found = np.zeros((len(groups.levels), 2))
    order = np.argsort(groups.codes, kind="stable")
    starts = np.searchsorted(groups.codes[order], range(len(groups.levels)))
    for level, rows in enumerate(np.split(order, starts)[1:]):
        if len(some := points[rows[:: 1 + len(rows) // SAMPLED_ROWS], :2].astype(np.float64)):
            distances = cdist(some, some)
            reach = np.sort(distances, axis=1)[:, len(some) // 2]
            core = reach.argmin()
            found[level] = some[distances[core] <= reach[core]].mean(axis=0)
    return found


def draw_names(ax: Axes, points: NDArray[Any], groups: Categories) -> None:
    """The larger groups first. A name that would cover another is left out."""
    counts, centres = groups.counts(), centres_of(groups, points)
    largest = np.argsort(-counts, kind="stable")[: min(MOST_NAMES, np.count_nonzero(counts))]
    base, texts = np.clip(32 / len(largest) ** 0.4, 6, 10), []
    for level in (level for level in largest if groups.levels[level]):
        size = base * (0.9 + 0.3 * np.sqrt(counts[level] / counts.max()))
        text = ax.annotate(".", centres[level], (0, 0), textcoords="offset pixels")
        text.set(
            ha="center", va="center", fontsize=size, color="0.1", linespacing=0.95, in_layout=False
        )
        text.set_path_effects([withStroke(linewidth=size / 3.5, foreground="white", alpha=0.9)])
        write_literally(text, "\n".join(textwrap.wrap(groups.levels[level][:80], 18)))
        texts.append(text)
    ax.add_artist(_Spacing(texts))


class _Spacing(Artist):
    """Parts the names each time that the axes are drawn, as only then their size is known."""

    def __init__(self, texts: list[Annotation]) -> None:
        super().__init__()
        self.texts = texts
        self.set(zorder=Text.zorder - 1, in_layout=False)

    def draw(self, renderer: Any) -> None:
        taken: list[Any] = []
        for text in self.texts:
            text.set(visible=True, position=(0, 0))
            box = text.get_window_extent(renderer).padded(1)
            offsets = ((x * box.width, y * box.height) for x, y in NUDGES)
            free = next((o for o in offsets if not box.translated(*o).count_overlaps(taken)), None)
            text.set(visible=free is not None, position=free or (0, 0))
            taken += [] if free is None else [box.translated(*free)]
