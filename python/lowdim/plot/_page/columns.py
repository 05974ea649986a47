"""The page's columns, compressed, as many as its size allows."""

import base64
import json
import zlib
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

import numpy as np
from matplotlib.colors import to_hex
from numpy.typing import NDArray
from scipy import sparse

from lowdim._frames.cells import Categories, Column
from lowdim._frames.frames import Frame
from lowdim._groups.effects import Measure, effect_sizes, is_prose
from lowdim._runtime.context import thread_count
from lowdim.plot._colors import Classes, row_colors
from lowdim.plot._names import centres_of

#: A browser holds each number of these in memory, and reads them all for a lasso.
MOST_NUMERIC_COLUMNS = 500
MOST_NUMBERS = 20_000_000
#: More columns than this are a matrix, whose small counts are no classes.
MOST_NAMED_COLUMNS = 50
#: A colour scale is drawn in so many steps.
N_SHADES = 32

Packed = dict[str, Any]
_Entry = tuple[tuple[int, int], str, NDArray[Any], str]


def packed(values: NDArray[Any] | list[Any]) -> Packed:
    """An array's bytes or a list's JSON, deflated, as columns.js unpacks it."""
    if isinstance(values, list):
        kind, content = "json", json.dumps(values, separators=(",", ":")).encode()
        deflater = zlib.compressobj(6)
    else:
        kind, content = values.dtype.name, values.astype(values.dtype.newbyteorder("<")).tobytes()
        # Numbers gain next to nothing from more effort, and short ones that seldom repeat nothing
        # from a search for repeats.
        is_varied = values.itemsize == 4 and len(np.unique(values.flat[:2000])) > 1600
        deflater = zlib.compressobj(2, strategy=zlib.Z_RLE) if is_varied else zlib.compressobj(2)
    content = deflater.compress(content) + deflater.flush()
    return {"type": kind, "bytes": base64.b64encode(content).decode()}


def size_of(column: Packed) -> int:
    return len(json.dumps(column))


def pack_ids(name: str, ids: NDArray[Any]) -> Packed:
    """Row numbers go as their steps, which take no room."""
    if ids.dtype == object:
        return {"name": name, "kind": "text", "cells": packed(ids.tolist())}
    return {
        "name": name,
        "kind": "count",
        "cells": packed(np.diff(ids, prepend=0).astype(np.int32)),
    }


def pack_column(
    name: str, column: Column, points: NDArray[Any], kind: str | None = "auto", cmap: Any = None
) -> Packed:
    """With how it colours the map of `points`, unless `kind` is None."""
    if isinstance(column, Categories) and kind != "classes" and _is_text(column):
        cells = {"kind": "text", "cells": packed(column.cells().tolist())}
    elif isinstance(column, Categories):
        cells = {"kind": "category", "cells": _codes(column.codes), "levels": packed(column.levels)}
    else:
        cells = {"kind": "number", "cells": packed(_narrowed(column))}
    return {"name": name, **cells, "colors": kind and _coloring(column, points, kind, cmap)}


def pack_layers(
    layers: Sequence[Categories], main: int, title: str, points: NDArray[Any], cmap: Any
) -> list[Packed]:
    """Each as a column, with the place, size and parent of each of its groups."""
    packs = []
    for depth, layer in enumerate(layers):
        name = title if depth == main else f"{title}, of {np.count_nonzero(layer.counts()):,}"
        parents = np.full(len(layer.levels) + 1, -1)
        parents[layer.codes] = layers[depth - 1].codes if depth else -1
        groups = np.c_[centres_of(layer, points), layer.counts(), parents[:-1]].tolist()
        pack = pack_column(name, layer, points, "classes", cmap)
        packs.append(pack | {"groups": groups, "isOfMap": True, "isMain": depth == main})
    return packs


def pack_columns(
    frames: Sequence[Frame], points: NDArray[Any], room: int, cmap: Any, dates: Collection[str]
) -> tuple[list[Packed], list[str]]:
    """The columns that fit into `room` bytes, and notes on the others. Text comes first."""
    columns, notes, absent = [], [], []
    texts = [(f.names[at], column) for f in frames for at, column in f.categories.items()]
    for name, column in sorted(texts, key=lambda text: _is_text(text[1])):
        kind = None if _is_text(column) else "auto"
        pack, length = pack_column(name, column, points, kind, cmap), 0
        while size_of(pack) > 0.8 * room and kind is None and not 0 < length < 40:
            longest = length or max(map(len, column.levels))
            length = max(1, int(longest * min(0.7, 0.8 * room / size_of(pack))))
            cut = [cell[:length] + "…" * (len(cell) > length) for cell in column.levels]
            pack = pack | {"cells": packed(Categories(cut, column.codes).cells().tolist())}
        if size_of(pack) > room:
            absent.append(name)
            continue
        notes += [f"Column {name!r} is cut to {length:,} characters."] if length else []
        room -= size_of(pack)
        columns.append(pack)
    notes += [f"There is no room for {', '.join(map(repr, absent))}."] if absent else []

    n_numeric = sum(len(frame.numeric) for frame in frames)
    most = min(MOST_NUMERIC_COLUMNS, MOST_NUMBERS // len(points))
    kept: list[tuple[tuple[int, int], Packed]] = []
    is_tight = n_numeric > most or 11 * n_numeric * len(points) > room
    is_rounded = False

    def pack_numbers(entry: _Entry) -> tuple[tuple[int, int], Packed, bool]:
        place, name, values, kind = entry
        rounds = is_tight and _may_round(values)
        kind = "scale" if name in dates else kind
        values = values.astype(np.float32) if rounds else values
        return place, pack_column(name, values, points, kind, cmap), rounds

    entries = _numeric_columns(frames, points if is_tight else None, most)
    # zlib lets go of the interpreter. Columns go a few at a time, as the room may end at any.
    with ThreadPoolExecutor(n_threads := thread_count(None)) as pool:
        batches = iter(lambda: list(islice(entries, 2 * n_threads)), [])
        for place, pack, rounds in (
            found for some in batches for found in pool.map(pack_numbers, some)
        ):
            if (room := room - size_of(pack)) < 0:
                break
            kept.append((place, pack))
            is_rounded |= rounds
    notes += ["To save room, fractions are rounded to seven digits."] * is_rounded
    if len(kept) < n_numeric:
        notes.append(
            f"Of {n_numeric:,} columns of numbers, the page holds the {len(kept):,} that vary most "
            "across the map."
        )
    return columns + [pack for _, pack in sorted(kept, key=lambda entry: entry[0])], notes


def _may_round(values: NDArray[Any]) -> bool:
    """Single precision halves the size, and is harmless for fractions without an offset."""
    if values.dtype != np.float64 or not (values % 1 > 0).any():
        return False
    return bool(1e-30 < np.nanmax(np.abs(values)) < min(1e6, 1000 * np.nanstd(values)))


def _numeric_columns(
    frames: Sequence[Frame], points: NDArray[Any] | None, most: int
) -> Iterator[_Entry]:
    """Each one's place, name, values and kind of colour. With `points`, the most telling first."""
    places = [(number, at) for number, f in enumerate(frames) for at in range(len(f.numeric))]
    if points is not None and places:
        scores = np.concatenate([_variation(f, points) for f in frames if f.numeric])
        places = [places[at] for at in np.argsort(-scores, kind="stable")]
    matrices = [f.numbers.tocsc() if sparse.issparse(f.numbers) else f.numbers for f in frames]
    names = [[frame.names[at] for at in frame.numeric] for frame in frames]
    for number, at in places[:most]:
        values = matrices[number][:, [at]]
        values = (values.toarray() if sparse.issparse(values) else values)[:, 0]
        kind = "scale" if len(names[number]) > MOST_NAMED_COLUMNS else "auto"
        yield (number, at), names[number][at], values, kind


def _variation(frame: Frame, points: NDArray[Any]) -> NDArray[np.float64]:
    """How far each column sets some region of the map apart, on a grid of 6 by 6 quantiles."""
    x, y = (6 * np.argsort(np.argsort(axis)) // len(points) for axis in points.T)
    names = [frame.names[at] for at in frame.numeric]
    regions = Categories([""] * 36, 6 * x + y)
    found = effect_sizes(Measure("number", "", names, frame.numbers), regions)
    effects = np.abs([of_region[0] for of_region in found])
    shares = np.bincount(6 * x + y, minlength=36)[:, None] / len(points)
    return np.nansum(shares * np.minimum(effects, 10) ** 2, axis=0)


def _narrowed(values: NDArray[Any]) -> NDArray[Any]:
    """In the smallest type that holds them."""
    with np.errstate(over="ignore", invalid="ignore"):
        forms = (values.astype(kind) for kind in (np.uint8, np.int16, np.float32))
        same = (form for form in forms if np.array_equal(form, values, equal_nan=True))
        return next(same, values.astype(float))


def _is_text(column: Categories) -> bool:
    return not column.has_few_levels() or (is_prose(column) and len(column.levels) > 500)


def _codes(codes: NDArray[np.intp]) -> Packed:
    return packed(codes.astype(np.min_scalar_type(-1 - max(0, int(codes.max())))))


def _coloring(column: Column, points: NDArray[Any], kind: str, cmap: Any) -> Packed:
    colors = row_colors(column, points, kind, cmap)
    if isinstance(colors, Classes):
        pack: Packed = {"names": colors.names, "palette": list(map(to_hex, colors.palette))}
        is_same = isinstance(column, Categories) and np.array_equal(colors.codes, column.codes)
        return pack if is_same else pack | {"codes": _codes(colors.codes)}
    palette = colors.scale.get_cmap()((np.arange(N_SHADES) + 0.5) / N_SHADES)
    return {
        "range": list(map(float, colors.scale.get_clim())),
        "palette": list(map(to_hex, palette)),
    }
