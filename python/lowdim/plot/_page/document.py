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

from lowdim._frames.cells import Categories
from lowdim._frames.frames import Frame, frame_of
from lowdim._groups.effects import is_prose
from lowdim._groups.words import function_words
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
from lowdim.plot._page.contents import Contents, Overview
from lowdim.plot._page.thumbnails import pack_thumbnails

MAX_ROWS = 1_000_000
MOST_BYTES = 39_500_000
MOST_BACKGROUND_ROWS = 50_000
SCRIPTS = (
    "columns",
    "effects",
    "map",
    "names",
    "filters",
    "hover",
    "tables",
    "thumbnails",
    "audit",
    "panel",
    "picture",
    "page",
)
MOST_NEIGHBORS = 15
#: Of the room that the map leaves.
THUMBNAIL_SHARE = 0.8


class Page:
    """An interactive map. It shows itself in a notebook, and `html` is its text."""

    def __init__(self, text: str, columns: list[str]) -> None:
        self.html = text
        #: Those of the input that it holds.
        self._columns = columns

    def save(self, path: FilePath) -> None:
        """Write the page as one file, which needs nothing else."""
        with replacing(path) as draft:
            draft.write_bytes(self.html.encode())

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 680px; border: 0"
        return f'<iframe title="Map" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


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
    return "\n".join(
        files(__package__).joinpath(f"{name}.js").read_text("utf-8") for name in SCRIPTS
    )


def make_page(contents: Contents, style: Style, max_rows: int = MAX_ROWS, mark: str = "") -> Page:
    """`mark` stands in its head, to tell which input it is of."""
    assets = files(__package__)
    parts = {
        "mark": mark,
        "plotly": plotly_script(),
        "style": assets.joinpath("page.css").read_text("utf-8"),
        "script": own_script(),
    }
    room = MOST_BYTES - sum(len(part.encode()) for part in parts.values())
    data = _page_data(contents, style, max_rows, room)
    for note in data["notes"]:
        warnings.warn(note, stacklevel=3)
    if contents.layer_name == "region":
        data["notes"].append("No gap was found, so the names mark regions of one group.")
    # As "<" cannot occur in it, no text can end the element that holds the data.
    parts["data"] = json.dumps(data, allow_nan=False).replace("<", "\\u003c")
    held = [data["ids"]] * (data["ids"]["kind"] == "text") + data["columns"]
    text = Template(assets.joinpath("page.html").read_text("utf-8")).substitute(parts)
    names = [column["name"] for column in held if not column.get("isOfMap")]
    return Page(text, ["a small picture of each image"] * ("thumbnails" in data) + names)


def _page_data(contents: Contents, style: Style, max_rows: int, room: int) -> dict[str, Any]:
    n_rows = len(contents.points)
    rows = _some_rows(n_rows, max_rows)
    notes = []
    if len(rows) < n_rows:
        notes.append(f"The page shows a random {len(rows):,} of the {n_rows:,} rows.")
    points, names = flat(contents.points)[rows], [*contents.axis_names, "row"][:2]
    id_name, ids = contents.ids or ("row", np.arange(n_rows))
    # Single precision is finer than any screen, unless the map lies far from its origin.
    is_near = np.abs(points).max() < 100 * np.ptp(points, axis=0).max() < 1e30
    places = points.astype(np.float32) if is_near and n_rows > 20_000 else points
    data: dict[str, Any] = {
        "title": style.title or "",
        "size": style.size and float(style.size) ** 0.5,
        "isFlat": contents.points.shape[1] > 1,
        "hasAxes": has_axes(names),
        "opensAudit": contents.opens_audit and len(rows) == n_rows,
        "areGenes": contents.are_genes,
        "ids": pack_ids(id_name, ids[rows]),
        "axes": [
            pack_column(n, axis, points, None) for n, axis in zip(names, places.T, strict=True)
        ],
        "positions": pack_ids("", rows if contents.positions is None else contents.positions[rows]),
        "columns": [],
        "firstColor": 0 if contents.color or contents.layers else "",
        "choices": list(contents.choices),
        "functionWords": sorted(function_words(_some_texts(contents.frames))),
    }
    if contents.background is not None:
        some = _some_rows(len(contents.background), MOST_BACKGROUND_ROWS)
        data["background"] = [
            packed(np.array(a, np.float32)) for a in flat(contents.background)[some].T
        ]
    if contents.color is not None:
        name, color = contents.color
        kind = "scale" if name in contents.dates else style.color_kind
        data["columns"].append(pack_column(name, color[rows], points, kind, style.cmap))
    shown = [id_name, *(column["name"] for column in data["columns"])]
    if contents.layers:
        main = contents.main_layer % len(contents.layers)
        data["firstColor"] = 0 if contents.color else main
        layers = [layer[rows] for layer in contents.layers]
        data["columns"] += pack_layers(layers, main, contents.layer_name, points, style.cmap)
        data["overview"] = _overview(contents.overview, rows)
    for name, column in contents.of_map:
        is_scale = not isinstance(column, Categories)
        column = column[rows].astype(np.float32) if isinstance(column, np.ndarray) else column[rows]
        pack = pack_column(name, column, points, "scale" if is_scale else "classes")
        data["columns"].append(pack | {"isOfMap": True})
    if contents.audit is not None and len(rows) == n_rows:
        data["audit"] = packed(contents.audit)
    elif contents.audit is not None:
        notes.append("A page of only some rows lists no findings.")
    if (pixels := contents.thumbnails) is not None:
        pixels = pixels if len(rows) == n_rows else pixels[rows]
        if sheets := pack_thumbnails(pixels, int(THUMBNAIL_SHARE * (room - size_of(data)))):
            data["thumbnails"] = sheets
        else:
            notes.append("There is no room for the images.")
    if contents.neighbors is not None:
        count = min(MOST_NEIGHBORS, (room - size_of(data)) // (12 * len(rows)))
        if count >= 3 and len(rows) == n_rows:
            data["neighbors"] = packed(contents.neighbors[:, :count].astype(np.int32))
        else:
            notes.append("There is no room for the rows' neighbours.")

    frames = [(f if len(rows) == n_rows else f[rows]).without(*shown) for f in contents.frames]
    further = list(zip(contents.axis_names[2:], contents.points[rows, 2:].T, strict=True))
    columns, more_notes = pack_columns(
        [*frames, frame_of(further, len(rows))],
        points,
        room - size_of(data),
        style.cmap,
        contents.dates,
    )
    data["columns"] += columns
    for column in (c for c in data["columns"] if not c.get("isOfMap")):
        column |= {"isDate": True} if column["name"] in contents.dates else {}
        column |= {"isLabel": True} if column["name"] == contents.overview.label else {}
    return data | {"notes": notes + more_notes}


def _overview(overview: Overview, rows: NDArray[np.intp]) -> dict[str, Any]:
    """With the typical points as those among the page's `rows`."""
    places = np.full(max([rows[-1], *(some.max(initial=0) for some in overview.typical)]) + 1, -1)
    places[rows] = np.arange(len(rows))
    typical = [[at for at in places[some].tolist() if at >= 0] for some in overview.typical]
    return {"columns": list(overview.columns.items()), "typical": packed(typical)}


def _some_texts(frames: Sequence[Frame]) -> list[str]:
    """Enough to tell their languages."""
    columns = [column for frame in frames for column in frame.categories.values()]
    return [text for c in columns if is_prose(c) for text in c.levels[:: 1 + len(c.levels) // 1000]]


def _some_rows(n_rows: int, most: int) -> NDArray[np.intp]:
    if n_rows <= most:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, most, replace=False))
