"""Figures for the pages under docs/, as small PNG files."""

import io
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

DOCS = Path(__file__).resolve().parent.parent / "docs"


class Panels:
    """A grid of plots without axes, filled row by row."""

    def __init__(self, n_rows: int, n_columns: int, inches: float = 2.2) -> None:
        self.figure = Figure((n_columns * inches, n_rows * inches), layout="constrained")
        self._cells = iter(self.figure.add_gridspec(n_rows, n_columns))

    def add(self, title: str, projection: str | None = None) -> Any:
        axes = self.figure.add_subplot(next(self._cells), projection=projection)
        axes.set_title(title, fontsize=9)
        axes.set_axis_off()
        return axes

    def scatter(
        self, title: str, points: NDArray[Any], colours: Any, size: float = 4, azimuth: float = -80
    ) -> Any:
        """Points in two or three dimensions. The latter are drawn to scale, from `azimuth`."""
        if points.shape[1] == 2:
            axes = self.add(title)
        else:
            axes = self.add(title, "3d")
            axes.set_box_aspect(points.max(axis=0) - points.min(axis=0), zoom=1.25)
            axes.view_init(15, azimuth)
        shading = {"depthshade": False} if points.shape[1] == 3 else {}
        axes.scatter(*points.T, c=colours, s=size, linewidths=0, clip_on=False, **shading)
        return axes

    def save(self, name: str, description: str) -> str:
        """Write docs/images/`name`.png with a palette, and return the Markdown that shows it."""
        pixels = io.BytesIO()
        self.figure.savefig(pixels, dpi=100)
        (DOCS / "images").mkdir(exist_ok=True)
        image = Image.open(pixels).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE)
        image.save(DOCS / "images" / f"{name}.png", optimize=True)
        return f"![{description}](images/{name}.png)"
