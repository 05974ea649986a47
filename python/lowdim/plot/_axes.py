"""Axes to draw on, and users' text on them."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.text import Text


def axes_or_new(ax: Axes | None, projection: str | None = None) -> Any:
    """`ax`, or the axes of a new figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.figure(layout="constrained").add_subplot(projection=projection)


def write_literally(text: Text, content: object) -> None:
    """Set text in which dollar signs and backslashes are not markup."""
    text.set(text=str(content), parse_math=False, usetex=False)
