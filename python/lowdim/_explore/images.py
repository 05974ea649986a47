"""The rows of an input with images: their vectors, their thumbnails, and those that have none."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lowdim._audit.copies import shared_start
from lowdim._explore.held import Held
from lowdim._explore.kept_vectors import given_vectors, keeping
from lowdim._features.columns import Columns
from lowdim._features.images import DEFAULT, N_PIXELS, PIXELS, ImageEncoder, has_extra, read_images
from lowdim._features.pictures import Thumbnails, as_pixels, decode, thumbnail_side
from lowdim._frames.cells import Categories
from lowdim._tables.automatic import Chosen, explore_input
from lowdim._tables.ids import with_id
from lowdim._tables.images import Images, find_images
from lowdim._tables.options import Options
from lowdim._tables.prepare import (
    Prepared,
    Source,
    open_input,
    prepare_for_model,
    prepare_images,
    prepare_table,
)
from lowdim._tables.table import Table
from lowdim._wording import counted, listed, option

#: Images with no longer side are small. In an array, or if grey, they are compared by their pixels.
SMALL = 64
SAMPLED_IMAGES = 24


def explore_images(
    source: Source, images: Images, options: Options, encoder: ImageEncoder, vectors: Any
) -> tuple[Chosen, Thumbnails, ImageEncoder | None]:
    """The images shape the map, unless the input has vectors or the options name other columns.

    The `encoder` comes back fitted if it has made the rows to map.
    """
    table = with_id(open_input(source, options), options)
    options.labels, options.transpose = None, False  # Both are carried out.
    if images.paths is not None:
        options.keep = [*table.items(options.keep), images.paths]
    is_asked = encoder.encoder is not None or vectors is not None
    if images.cells is None and not (is_asked or max(images.shape) > SMALL):
        return *_of_pixels(table, images, options), None
    has_others = table.matrix is not None or table.vectors or options.columns or options.text
    if images.cells is not None and has_others and (options.text or not is_asked):
        if images.paths is not None and images.paths != options.text:
            table = table.set_aside([images.paths])
        chosen = explore_input(table, options)
        chosen.data.columns.images = images.name
        options.note("images", "on the page, but they do not shape the map")
        size = _size(_some_pictures(images.cells(), len(table)), len(table))
        return chosen, _beside(chosen.data, images, size, options, encoder), None

    some = _some_pictures(_cells(table, images), len(table))
    given = None
    if not (vectors is None or isinstance(vectors, str | os.PathLike)):
        given = given_vectors(vectors, len(table))
    why = _choose(encoder, some, given)
    data = prepare_images(table, options, Columns(images=images.name))
    size, path = _size(some, len(table)), None if given is not None else vectors
    data, thumbnails = _encoded(data, images, size, options, encoder.fit(), path, given)
    if given is None:
        options.note("images", f"encoded on this machine by {encoder._describe()}{why}")
    metric = options.metric or ("euclidean" if encoder.is_pixels_ else "cosine")
    naming = [*filter(None, [data.columns.label])]
    return Chosen(data, None, metric, naming), thumbnails, encoder


def more_images(
    source: Source,
    asked: str | None,
    options: Options,
    columns: Columns,
    encoder: Any,
    size: tuple[int, int] | None = None,
) -> tuple[Prepared, Thumbnails | None]:
    """Further rows for a model of images. They get thumbnails if a `size` is given."""
    source, images = find_images(source, options, asked, columns.images)
    if isinstance(encoder, ImageEncoder):
        if images is None:
            raise ValueError(
                f"The model maps images, and the input has none; see {option('images')}."
            )
        data = prepare_images(open_input(source, options), options, columns)
        return _encoded(data, images, size or (1, 1), options, encoder)
    data = prepare_for_model(source, options, columns, is_distances=False)
    if size is None or images is None:
        return data, None
    if images.cells is None:
        return data, _of_rows(data.X, images, size)
    return data, _beside(data, images, size, options, ImageEncoder())


def with_thumbnails(held: Held, thumbnails: Thumbnails | None) -> Held:
    """Absolute paths tell of the user's machine, so only what follows their shared folder stays."""
    if thumbnails is None:
        return held
    categories = {
        at: Categories(_relative(column.levels), column.codes, column.is_declared)
        for at, column in held.typed.categories.items()
    }
    ids = np.array(_relative(held.ids.tolist()), object) if held.id else held.ids
    typed = replace(held.typed, categories=categories)
    return replace(held, ids=ids, typed=typed, thumbnails=thumbnails)


def _relative(cells: list[str]) -> list[str]:
    """Paths from several roots keep only their files' names."""
    is_path = [cell.startswith(("/", "~/", "\\\\")) or cell[1:3] in (":\\", ":/") for cell in cells]
    paths = [PureWindowsPath(c).parts for c, is_one in zip(cells, is_path, strict=True) if is_one]
    shared = shared_start([parts[:-1] for parts in paths])
    short = ("/".join(parts[shared if shared > 2 else -1 :]) for parts in paths)
    return [next(short) if is_one else cell for cell, is_one in zip(cells, is_path, strict=True)]


def _choose(encoder: ImageEncoder, some: list[Any], given: Any) -> str:
    """Give it a default if it needs one, and say what else the user could take."""
    if encoder.encoder is not None or given is not None:
        is_pixels = encoder.encoder is None and given.shape[1] == N_PIXELS
        encoder.encoder = PIXELS if is_pixels else encoder.encoder
        return ""
    are_photographs = any(max(p.size) > SMALL or np.ptp(p, axis=2).any() for p in some)
    encoder.encoder = DEFAULT.name if are_photographs and has_extra() else PIXELS
    if are_photographs and not has_extra():
        return "; lowdim's extra [images] brings a network, which knows what a photograph shows"
    return ""


def _of_pixels(table: Table, images: Images, options: Options) -> tuple[Chosen, Thumbnails]:
    """The rows' numbers shape the map as they are. The page shows them as pictures alone."""
    options.scale, options.missing = options.scale or "none", options.missing or "median"
    data = prepare_table(table, options, explores=True)
    data.columns.images, (height, width) = images.name, images.shape[:2]
    step = -(-max(height, width) // thumbnail_side(len(table)))
    thumbnails = _of_rows(data.X, images, (-(-height // step), -(-width // step)))
    kept = (table.names[at] for at in table.positions(options.keep, "keep"))
    asked = {*kept, data.color_name, data.columns.id, data.columns.label}
    data = replace(data, shown=[name for name in data.shown if name in asked])
    options.note("images", f"the rows are {height} by {width} pixels, and are compared by those")
    naming = [*filter(None, [data.columns.label])]
    return Chosen(data, None, options.metric or "euclidean", naming), thumbnails


def _stack(X: Any, images: Images) -> NDArray[np.uint8]:
    if X is None or X.shape[1] != np.prod(images.shape):
        raise ValueError(
            f"{option('images', images.name)} needs an array or columns of "
            f"{np.prod(images.shape):,} numbers a row, got {0 if X is None else X.shape[1]:,}."
        )
    return as_pixels(X.toarray() if sparse.issparse(X) else X).reshape(-1, *images.shape)


def _of_rows(X: Any, images: Images, size: tuple[int, int]) -> Thumbnails:
    stack = _stack(X, images)[..., :3]
    if stack.shape[1:3] != size:
        rows, columns = (np.arange(n) * stack.shape[at] // n for at, n in enumerate(size, 1))
        stack = stack[:, rows[:, None], columns]
    return Thumbnails(np.array(stack), np.zeros(len(stack), np.int64))


def _cells(table: Table, images: Images) -> Iterable[Any]:
    return _stack(table.matrix, images) if images.cells is None else images.cells()


def _some_pictures(cells: Iterable[Any], count: int) -> list[Any]:
    pictures = []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL")
        for cell in islice(cells, 0, None, 1 + count // SAMPLED_IMAGES):
            try:
                pictures.append(decode(cell)[0])
            except ValueError:  # It is listed when all are read.
                continue
    return pictures


def _size(some: list[Any], count: int) -> tuple[int, int]:
    """Of the thumbnails, which are no larger than the pictures."""
    side = min(thumbnail_side(count), max((max(p.size) for p in some), default=SMALL))
    return side, side


def _encoded(
    data: Prepared,
    images: Images,
    size: tuple[int, int],
    options: Options,
    encoder: ImageEncoder,
    path: Any = None,
    given: Any = None,
) -> tuple[Prepared, Thumbnails]:
    """`path` names a file of kept vectors, and `given` are the vectors of all rows."""
    table = data.table
    with keeping(path and Path(path), encoder._identity()) as known:
        n_known = len(known)
        found = read_images(_cells(table, images), len(table), size, encoder, known, given is None)
    kept = _note_faults(table, images, found.faults, options, "which get no place")
    X = found.vectors if given is None else given_vectors(given, len(table), kept)
    encoder._n_features_out = X.shape[1]
    options.note("used", counted(len(X), "image"))
    if given is not None:
        options.note("vectors", "given, so no image was encoded")
    elif path:
        count = counted(len(known) - n_known, "image")
        options.note("vectors", f"{count} encoded, and all are kept in {Path(path).name}")
    return replace(data, X=X, kept=kept), found.thumbnails


def _beside(
    data: Prepared, images: Images, size: tuple[int, int], options: Options, settings: ImageEncoder
) -> Thumbnails:
    """For rows that other columns place. One without an image has a blank thumbnail."""
    table = data.table
    found = read_images(_cells(table, images), len(table), size, settings, encodes=False)
    is_read = _note_faults(table, images, found.faults, options, "which get no picture")
    pixels = np.full((len(table), *found.thumbnails.pixels.shape[1:]), 255, np.uint8)
    pixels[is_read] = found.thumbnails.pixels
    return Thumbnails(pixels, np.zeros(len(table), np.int64))[data.kept]


def _note_faults(
    table: Table, images: Images, faults: dict[int, str], options: Options, outcome: str
) -> NDArray[np.bool_]:
    """List the images that could not be read, and mark the others."""
    is_read = np.ones(len(table), bool)
    if not faults:
        return is_read
    is_read[[*faults]], by_cause = False, defaultdict(list)
    paths = table.cells(images.paths).to_pylist() if images.paths else [None] * len(table)
    names = _relative([str(path or "") for path in paths])
    for row, cause in faults.items():
        by_cause[cause].append(names[row] or f"row {table.row_numbers[row]}")
    causes = "; ".join(f"{cause}: {listed(some, 50)}" for cause, some in by_cause.items())
    if not is_read.any():
        raise ValueError(f"None of the images can be read ({causes}).")
    options.note("unreadable", f"{counted(len(faults), 'image')}, {outcome} ({causes})")
    return is_read
