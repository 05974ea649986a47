"""One HTML file with a map, its columns and Plotly."""

import html
import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim._io.atomic import replacing
from lowdim._io.model_file import FilePath
from lowdim._validation.cells import Column
from lowdim._validation.frames import Frame, frame_of
from lowdim.plot._page.columns import pack_column, pack_columns, packed, size_of

MAX_ROWS = 200_000
MOST_BYTES = 19_500_000
MOST_BACKGROUND_ROWS = 50_000
SCRIPTS = ("columns.js", "effects.js", "map.js", "page.js")


class Page:
    """An interactive map. It shows itself in a notebook, and `html` is its text."""

    def __init__(self, text: str) -> None:
        self.html = text

    def save(self, path: FilePath) -> None:
        """Write the page as one file, which needs nothing else."""
        with replacing(path) as draft:
            draft.write_bytes(self.html.encode())

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 680px; border: 0"
        return f'<iframe title="Map" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


@dataclass(frozen=True)
class Contents:
    """What a page shows. All but `background` have a row for each point."""

    points: NDArray[Any]
    axis_names: list[str]
    frames: Sequence[Frame] = ()
    #: The name of each, and its cells. Without ids, rows are numbered from 0.
    ids: tuple[str, Sequence[str]] | None = None
    color: tuple[str, Column] | None = None
    #: Points that are drawn in grey, and cannot be chosen.
    background: NDArray[Any] | None = None


@dataclass(frozen=True)
class Style:
    """As the arguments of `lowdim.plot.embedding`."""

    title: str | None = None
    size: float | None = None
    cmap: Any = None
    color_kind: str = "auto"


def plotly_script() -> str:
    try:
        from plotly.offline import get_plotlyjs
    except ImportError:
        raise ImportError("A page needs plotly; install lowdim with its extra [plot].") from None
    return str(get_plotlyjs())


def make_page(contents: Contents, style: Style, max_rows: int = MAX_ROWS) -> Page:
    assets = files(__package__)
    parts = {
        "plotly": plotly_script(),
        "style": assets.joinpath("page.css").read_text("utf-8"),
        "script": "\n".join(assets.joinpath(name).read_text("utf-8") for name in SCRIPTS),
    }
    room = MOST_BYTES - sum(len(part.encode()) for part in parts.values())
    data = _page_data(contents, style, max_rows, room)
    for note in data["notes"]:
        warnings.warn(note, stacklevel=3)
    # As "<" cannot occur in it, no text can end the element that holds the data.
    parts["data"] = json.dumps(data, allow_nan=False).replace("<", "\\u003c")
    return Page(Template(assets.joinpath("page.html").read_text("utf-8")).substitute(parts))


def _page_data(contents: Contents, style: Style, max_rows: int, room: int) -> dict[str, Any]:
    n_rows = len(contents.points)
    rows = _some_rows(n_rows, max_rows)
    notes = []
    if len(rows) < n_rows:
        notes.append(f"The page shows a random {len(rows):,} of the {n_rows:,} rows.")
    points, names = _flat(contents.points)[rows], [*contents.axis_names, "row"][:2]
    id_name, ids = contents.ids or ("row", range(n_rows))
    data: dict[str, Any] = {
        "title": style.title or "",
        "size": style.size and float(style.size) ** 0.5,
        "isFlat": contents.points.shape[1] > 1,
        "ids": {"name": id_name, "kind": "text", "cells": packed([str(ids[row]) for row in rows])},
        "axes": [pack_column(name, axis, None) for name, axis in zip(names, points.T, strict=True)],
        "columns": [],
        "isColored": contents.color is not None,
    }
    if contents.background is not None:
        grey = _flat(contents.background)[
            _some_rows(len(contents.background), MOST_BACKGROUND_ROWS)
        ]
        data["background"] = [packed(np.array(axis, np.float32)) for axis in grey.T]
    if contents.color is not None:
        name, color = contents.color
        data["columns"].append(pack_column(name, color[rows], style.color_kind, style.cmap))

    shown = [id_name, *(column["name"] for column in data["columns"])]
    frames = [(f if len(rows) == n_rows else f[rows]).without(*shown) for f in contents.frames]
    further = list(zip(contents.axis_names[2:], contents.points[rows, 2:].T, strict=True))
    columns, more_notes = pack_columns(
        [*frames, frame_of(further, len(rows))], points, room - size_of(data), style.cmap
    )
    data["columns"] += columns
    return data | {"notes": notes + more_notes}


def _some_rows(n_rows: int, most: int) -> NDArray[np.intp]:
    if n_rows <= most:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, most, replace=False))


def _flat(points: NDArray[Any]) -> NDArray[Any]:
    """The first two coordinates. A single one is drawn against the row number."""
    return points[:, :2] if points.shape[1] > 1 else np.c_[points, np.arange(len(points))]
