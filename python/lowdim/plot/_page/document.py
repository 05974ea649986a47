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

from lowdim._frames.cells import Categories, Column
from lowdim._frames.frames import Frame, frame_of
from lowdim._groups.words import ENGLISH
from lowdim._io.atomic import replacing
from lowdim._io.model_file import FilePath
from lowdim.plot._map import flat, has_axes
from lowdim.plot._page.columns import (
    pack_column,
    pack_columns,
    pack_ids,
    pack_layers,
    packed,
    size_of,
)

MAX_ROWS = 1_000_000
MOST_BYTES = 39_500_000
MOST_BACKGROUND_ROWS = 50_000
SCRIPTS = ("columns.js", "effects.js", "map.js", "names.js", "filters.js", "panel.js", "page.js")
MOST_NEIGHBORS = 15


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
    ids: tuple[str, Sequence[str] | NDArray[Any]] | None = None
    color: tuple[str, Column] | None = None
    #: Points that are drawn in grey, and cannot be chosen.
    background: NDArray[Any] | None = None
    #: Named groups, from coarse to fine. Without `color`, that at `main_layer` gives the colours.
    layers: Sequence[Categories] = ()
    main_layer: int = -1
    #: "region" if no gaps part the groups.
    layer_name: str = "cluster"
    #: Each row's nearest rows in the data, and the share of them that the map keeps.
    neighbors: NDArray[Any] | None = None
    row_recall: NDArray[Any] | None = None
    #: How the map was made.
    choices: Sequence[str] = ()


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


def own_script() -> str:
    return "\n".join(files(__package__).joinpath(name).read_text("utf-8") for name in SCRIPTS)


def make_page(contents: Contents, style: Style, max_rows: int = MAX_ROWS) -> Page:
    assets = files(__package__)
    parts = {
        "plotly": plotly_script(),
        "style": assets.joinpath("page.css").read_text("utf-8"),
        "script": own_script(),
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
    points, names = flat(contents.points)[rows], [*contents.axis_names, "row"][:2]
    id_name, ids = contents.ids or ("row", np.arange(n_rows))
    id_column = ids[rows] if isinstance(ids, np.ndarray) else [ids[row] for row in rows]
    # Single precision is finer than any screen, unless the map lies far from its origin.
    is_near = np.abs(points).max() < 100 * np.ptp(points, axis=0).max() < 1e30
    places = points.astype(np.float32) if is_near and n_rows > 20_000 else points
    data: dict[str, Any] = {
        "title": style.title or "",
        "size": style.size and float(style.size) ** 0.5,
        "isFlat": contents.points.shape[1] > 1,
        "hasAxes": has_axes(names),
        "ids": pack_ids(id_name, id_column),
        "axes": [
            pack_column(n, axis, points, None) for n, axis in zip(names, places.T, strict=True)
        ],
        "columns": [],
        "firstColor": 0 if contents.color or contents.layers else "",
        "choices": list(contents.choices),
        "functionWords": sorted(ENGLISH),
    }
    if contents.background is not None:
        some = _some_rows(len(contents.background), MOST_BACKGROUND_ROWS)
        data["background"] = [
            packed(np.array(a, np.float32)) for a in flat(contents.background)[some].T
        ]
    if contents.color is not None:
        name, color = contents.color
        data["columns"].append(pack_column(name, color[rows], points, style.color_kind, style.cmap))
    shown = [id_name, *(column["name"] for column in data["columns"])]
    if contents.layer_name == "region":
        notes.append("No gap parts the rows into clusters, so the names mark regions of one group.")
    if contents.layers:
        main = contents.main_layer % len(contents.layers)
        data["firstColor"] = 0 if contents.color else main
        data["columns"] += pack_layers(
            [layer[rows] for layer in contents.layers],
            main,
            contents.layer_name,
            points,
            style.cmap,
        )
    if contents.row_recall is not None:
        recall = pack_column(
            "neighbours kept", contents.row_recall[rows].astype(np.float32), points, "scale"
        )
        data["columns"].append(recall | {"isOfMap": True})
    if contents.neighbors is not None:
        count = min(MOST_NEIGHBORS, (room - size_of(data)) // (12 * len(rows)))
        if count >= 3 and len(rows) == n_rows:
            data["neighbors"] = packed(contents.neighbors[:, :count].astype(np.int32))
        else:
            notes.append("There is no room for the rows' neighbours.")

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
