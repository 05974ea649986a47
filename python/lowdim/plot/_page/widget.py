"""A page in a notebook, whose selection Python shares."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

import anywidget
import traitlets

from lowdim.plot._page.document import Page


class MapWidget(anywidget.AnyWidget):
    """The page runs as it is, in a frame. `selection` lists the positions of the chosen rows."""

    _esm = files(__package__).joinpath("widget.js").read_text("utf-8")
    _html = traitlets.Unicode().tag(sync=True)
    selection = traitlets.Any([]).tag(sync=True)

    def __init__(self, page: Page, positions_of: Callable[[Any], Any]) -> None:
        self._positions_of = positions_of
        super().__init__(_html=page.html, selection=[])

    @traitlets.validate("selection")
    def _as_positions(self, proposal: Any) -> list[int]:
        rows = proposal["value"]
        return [] if rows is None else list(self._positions_of(rows).tolist())

    def __repr__(self) -> str:
        return f"<MapWidget with {len(self.selection):,} rows chosen>"
