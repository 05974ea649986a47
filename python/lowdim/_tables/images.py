"""The images of an input: the files of a folder, a column of paths or bytes, or rows of pixels."""

import io
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import parquet

from lowdim._frames.cells import is_missing
from lowdim._tables.formats.arrays import matrix_table, open_npy
from lowdim._tables.formats.arrow import PARQUET_SUFFIXES, arrow_column, read_arrow
from lowdim._tables.options import Options
from lowdim._tables.source import IMAGE_SUFFIXES, check_options, read_table
from lowdim._tables.table import Table, counting, is_text
from lowdim._tables.vectors import with_vectors
from lowdim._wording import option

#: Folders with these names, above those of the labels, are splits.
_SPLIT = re.compile(r"(?i)(.*[\W_])?(train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval)([\W_].*)?")
_SHAPE = re.compile(r"[1-9]\d*[x,×][1-9]\d*([x,×][134])?")
#: Of an array with a shorter side, the rows are not taken for images.
SHORTEST_SIDE = 6


@dataclass(frozen=True)
class Images:
    #: Their column, or their shape as in "28x28x1".
    name: str
    #: Each row's path or bytes, anew at each call. None if the rows' numbers are the pixels.
    cells: Callable[[], Iterator[Any]] | None = None
    #: The column that holds their paths, if one does.
    paths: str | None = None
    #: The column that tells the splits, if the input itself says so.
    split: str | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        """The height, width and channels of rows of pixels."""
        return (*map(int, re.findall(r"\d+", self.name)), 1)[:3]


def is_shape(asked: Any) -> bool:
    if isinstance(asked, tuple | list) and all(isinstance(n, int | np.integer) for n in asked):
        asked = "x".join(map(str, asked))
    return isinstance(asked, str) and bool(_SHAPE.fullmatch(asked))


def as_rows(array: NDArray[Any]) -> tuple[NDArray[Any], str | None]:
    """A stack of images as rows of pixels, with their shape. Any other array stays as it is."""
    stack = array[..., None] if array.ndim == 3 else array
    if stack.ndim == 4 and stack.shape[1] in (1, 3, 4):  # Channels first, as in PyTorch.
        stack = np.moveaxis(stack, 1, 3)
    if stack.ndim != 4 or stack.shape[3] not in (1, 3, 4) or min(stack.shape[1:3]) < SHORTEST_SIDE:
        return array, None
    return stack.reshape(len(stack), -1), "x".join(map(str, stack.shape[1:]))


def as_image_cells(cells: Any) -> pa.Array | None:
    """A list of images, as paths or bytes, if its first tells that it is one."""
    first = next((cell for cell in cells if not is_missing(cell)), None)
    if hasattr(first, "getbands"):  # One of Pillow's.
        return pa.array([None if is_missing(c) else _as_png(c) for c in cells], pa.large_binary())
    is_named = isinstance(first, str) and first.lower().endswith(IMAGE_SUFFIXES)
    is_path = isinstance(first, os.PathLike) or (is_named and os.path.isfile(str(first)))
    return arrow_column(cells) if is_path or isinstance(first, bytes) else None


def _as_png(picture: Any) -> bytes:
    file, kept = io.BytesIO(), picture.mode in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")
    (picture if kept else picture.convert("RGB")).save(
        file, "PNG", compress_level=1, exif=picture.getexif()
    )
    return file.getvalue()


def find_images(
    source: Any, options: Options, asked: str | None, usual: str | None = None
) -> tuple[Any, Images | None]:
    """The source, as a table if it had to be opened, and the images that it has or is `asked` for.

    A column of bytes leaves the table. `usual` is a model's, which the source may lack.
    """
    must_have, asked = asked is not None, asked or usual
    folder = source.parent if isinstance(source, Path) else Path()
    if isinstance(source, Path) and source.is_dir() and not any(source.glob("*.mtx*")):
        check_options("", options)
        return _of_folder(source) or (source, None)
    if isinstance(source, Path) and source.is_file():
        suffix = source.suffix.lower()
        if suffix == ".npy" and (found := as_rows(open_npy(source)))[1]:
            return matrix_table(found[0], source), Images(found[1])
        if suffix in PARQUET_SUFFIXES and (streamed := _of_parquet(source, asked)):
            check_options(suffix, options)
            return streamed
    if is_shape(asked):
        return source, Images(str(asked))
    if asked is not None and isinstance(source, Path) and source.suffix.lower() != ".h5ad":
        source = read_table(source, options, [asked])
    if not isinstance(source, Table):
        if must_have:
            raise TypeError(f"{option('images')} needs a table, and not an AnnData.")
        return source, None
    return _of_column(source, asked, must_have, folder)


def _of_folder(folder: Path) -> tuple[Table, Images] | None:
    """Its subfolders are the labels, under those of the splits if it has such."""
    paths, seen = [], set()
    for top, folders, files in os.walk(folder, followlinks=True):
        is_new = (real := os.path.realpath(top)) not in seen
        seen.add(real)
        folders[:] = sorted(name for name in folders if is_new and not _is_hidden(name))
        within = Path(top).relative_to(folder).parts
        names = (n for n in sorted(files) if n.lower().endswith(IMAGE_SUFFIXES) and is_new)
        paths += [(*within, name) for name in names if not _is_hidden(name)]
    if not paths:
        return None
    # A file's name need not be Unicode.
    parts = [[os.fsencode(part).decode(errors="replace") for part in path] for path in paths]
    columns: dict[str, list[Any]] = {"path": ["/".join(path) for path in parts]}
    tops = {path[0] for path in parts if len(path) > 1}
    if has_splits := len(tops) > 1 and all(map(_SPLIT.fullmatch, tops)):
        columns["split"] = [path[0] if len(path) > 1 else None for path in parts]
    if any(labels := ["/".join(path[has_splits:-1]) or None for path in parts]):
        columns["label"] = labels
    roles: dict[str, Any] = {"id": "path", "label": "label" if any(labels) else None}
    cells = [pa.array(column, pa.string()) for column in columns.values()]
    table = Table([*columns], cells, counting(len(paths)), text=frozenset(columns), **roles)
    files = [os.path.join(folder, *path) for path in paths]
    return table, Images("path", lambda: iter(files), "path", "split" if has_splits else None)


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _of_parquet(path: Path, asked: str | None) -> tuple[Table, Images] | None:
    """A column of bytes stays on disk, and is read a few rows at a time."""
    try:
        schema = parquet.read_schema(whole := str(path.resolve()))
    except pa.ArrowException:  # The reader of tables says why.
        return None
    leaves = [leaf for field in schema for leaf in field.flatten()]
    if (name := _bytes_column({leaf.name: leaf.type for leaf in leaves}, asked)) is None:
        return None
    others = [leaf.name for leaf in leaves if leaf.name != name]
    if others:
        table = with_vectors(read_arrow(path, others))
    else:
        numbers = counting(parquet.read_metadata(whole).num_rows)
        table = Table(["row"], [pa.array(numbers - 1)], numbers)

    def cells() -> Iterator[bytes | None]:
        with parquet.ParquetFile(whole, buffer_size=1 << 20, pre_buffer=False) as file:
            for batch in file.iter_batches(16, columns=[name], use_threads=False):
                yield from pa.table(batch).flatten()[name].to_pylist()

    return table, _of_bytes(table, name, cells, path.parent)


def _of_column(
    table: Table, asked: str | None, must_have: bool, folder: Path
) -> tuple[Table, Images | None]:
    names, columns = table.names[: table.matrix_width], list[pa.Array]()
    for name, cells in zip(table.names[table.matrix_width :], table.columns, strict=True):
        is_image = pa.types.is_struct(cells.type) and cells.type.get_field_index("bytes") >= 0
        names += [f"{name}.{field.name}" for field in cells.type] if is_image else [name]
        columns += cells.flatten() if is_image else [cells]
    typed = dict(zip(names[table.matrix_width :], columns, strict=True))
    if found := _bytes_column({name: cells.type for name, cells in typed.items()}, asked):
        stored = typed.pop(found)
        typed = typed or {"row": pa.array(np.arange(len(table)))}
        names = [*names[: table.matrix_width], *typed]
        table = replace(table, names=names, columns=[*typed.values()])
        return table, _of_bytes(table, found, lambda: (cell.as_py() for cell in stored), folder)
    if asked is None or not (must_have or table.find(asked) is not None):
        return table, None
    name = table.names[table.position(asked, "images")]
    if not (is_text(cells := table.cells(name)) or pa.types.is_dictionary(cells.type)):
        raise ValueError(f"{option('images')}: column {name!r} holds neither paths nor bytes.")
    files = _located(cells.to_pylist(), folder)
    return table, Images(name, lambda: iter(files), name)


def _bytes_column(kinds: dict[str, pa.DataType], asked: str | None) -> str | None:
    """The one that is asked for, or else the first in the form of Hugging Face's data sets."""
    for name, kind in kinds.items():
        stem = name.removesuffix(".bytes")
        is_pair = stem != name and f"{stem}.path" in kinds
        if kind in (pa.binary(), pa.large_binary()) or (is_pair and kind == pa.null()):
            is_image = is_pair and re.search("(?i)im(a)?g|photo|picture", stem)
            if asked in (name, stem) or (asked is None and is_image):
                return name
    return None


def _of_bytes(table: Table, name: str, cells: Callable[[], Iterator[Any]], folder: Path) -> Images:
    """A row without bytes may have a path beside them."""
    stem = name.removesuffix(".bytes")
    if (paths := f"{stem}.path") not in table.names or not is_text(table.cells(paths)):
        return Images(stem, cells)
    files = _located(table.cells(paths).to_pylist(), folder)
    return Images(stem, lambda: (a or b for a, b in zip(cells(), files, strict=True)), paths)


def _located(paths: Sequence[Any], folder: Path) -> list[str | None]:
    """From the table's own folder, unless its first paths lead from the working one."""
    names = [os.path.expanduser(str(path)) if path else None for path in paths]
    head = [name for name in names[:100] if name]
    # A table that was written on Windows has backslashes.
    start, mark = max(
        product((folder, Path()), "\\/"),
        key=lambda way: sum(os.path.isfile(way[0] / name.replace("\\", way[1])) for name in head),
    )
    return [name and os.path.join(start, name.replace("\\", mark)) for name in names]
