"""The files that a command writes."""

import csv
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import feather, parquet

from lowdim._io.atomic import replacing
from lowdim._tables.formats.arrow import FEATHER_SUFFIXES, PARQUET_SUFFIXES
from lowdim._tables.numbers import as_cells, is_plain_number
from lowdim._tables.prepare import Prepared
from lowdim._tables.table import free_name
from lowdim._wording import listed
from lowdim.cli._h5ad import checked_key, write_h5ad
from lowdim.cli._pictures import check_style
from lowdim.cli._report import say

DELIMITERS = {".csv": ",", ".tsv": "\t"}
TABLES = (*DELIMITERS, *PARQUET_SUFFIXES, *FEATHER_SUFFIXES)
PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
#: The flags that name a file to write, and the suffixes that each allows.
SUFFIXES = {
    "output": (*TABLES, ".npy", ".h5ad"),
    "plot": PICTURES,
    "save_model": None,
}


@contextmanager
def drafts(arguments: Namespace) -> Iterator[dict[str, Path]]:
    """A draft for each file asked for. All are checked now, and put in place after the block."""
    flags = vars(arguments)
    sources = ("input", "model", "labels", "cluster_names")
    taken = {_identity(Path(flags[name])): name for name in sources if flags.get(name)}
    wanted = {name: Path(flags[name]) for name in SUFFIXES if flags.get(name) not in (None, "-")}
    for name, path in wanted.items():
        flag, allowed = "--" + name.replace("_", "-"), SUFFIXES[name]
        if arguments.command == "explore":
            flag = {"plot": "-o", "output": "--table"}.get(name, flag)
        if name == "plot" and arguments.command in ("explore", "embed", "transform", "plot"):
            allowed = (*PICTURES, ".html")
        if name == "output" and arguments.command == "explain":
            allowed = TABLES
        if allowed and path.suffix.lower() not in allowed:
            raise ValueError(f"{flag} {path} must end in one of {listed(allowed)}.")
        other = taken.setdefault(_identity(path), name)
        if name == "output" and path.suffix.lower() == ".h5ad":
            # The file only gains a map, so it may be the input itself.
            if not (flags["input"] or "").lower().endswith(".h5ad") or flags["transpose"]:
                raise ValueError(f"{flag} {path} needs an .h5ad INPUT to add the map to.")
            checked_key(arguments, arguments.use)
        elif (
            path.exists()
            and _identity(path.resolve().parent) in taken
            and path.suffix.lower() in TABLES
        ):
            raise ValueError(f"{flag} {path} would overwrite a file of the input's folder.")
        elif other != name:
            raise ValueError(f"{flag} {path} would overwrite the {other}; choose another name.")
    if "plot" in wanted:
        check_style(arguments)
    with ExitStack() as stack:
        yield {name: stack.enter_context(replacing(path)) for name, path in wanted.items()}
    if wanted:
        say("wrote", ", ".join(map(str, wanted.values())))


def _identity(path: Path) -> object:
    """Equal for two names of one file. On macOS and Windows, they may differ in case."""
    if path.exists() and (status := path.stat()).st_ino:  # Some network drives give 0.
        return status.st_dev, status.st_ino
    return str(path.resolve()).casefold()


def write_rows(
    path: Path | None, Y: Any, more: dict[str, Any], data: Prepared, arguments: Namespace
) -> None:
    """The coordinates, if there are any, and `more` columns. None is standard output.

    They are missing for a dropped row, and for an empty one of an output without ids.
    """
    suffix, slots = path.suffix.lower() if path else ".csv", data.table.slots
    if slots is None or (data.columns.id is not None and suffix != ".npy"):
        slots = np.arange(len(data.table))

    def spread(places: NDArray[Any]) -> pa.Array:
        source = np.full(slots[-1] + 1, -1)
        source[places] = np.arange(len(places))
        return pa.array(source, mask=source < 0)

    placed = spread(slots[data.kept])
    more = {name: pa.array(values).take(placed) for name, values in more.items()}
    axes = [] if Y is None else [pa.array(values).take(placed) for values in Y.T]
    Y = np.column_stack([axis.to_numpy(zero_copy_only=False) for axis in axes]) if axes else None
    if path and suffix == ".npy":
        with path.open("wb") as file:
            np.save(file, np.asarray(more["cluster"].fill_null(-1)) if Y is None else Y)
    elif path and suffix == ".h5ad":
        write_h5ad(path, Path(arguments.input), checked_key(arguments, data.columns.use), Y, more)
    else:
        rows = spread(slots)
        columns = {name: cells.take(rows) for name, cells in data.carried.items()}
        for name, cells in ({f"component{at}": a for at, a in enumerate(axes, 1)} | more).items():
            columns[free_name(name, columns)] = cells
        write_table(path, pa.table(columns))


def print_rows(
    arguments: Namespace, files: dict[str, Path], Y: Any, more: dict[str, Any], data: Prepared
) -> None:
    """Called once the files are in place, as the reader of a pipe may leave early."""
    if not files or arguments.output == "-":
        write_rows(None, Y, more, data, arguments)


def write_table(path: Path | None, table: pa.Table) -> None:
    """In the format of the suffix. None is standard output, as CSV."""
    if path is None:
        _write_text(sys.stdout, table, ",")
    elif (suffix := path.suffix.lower()) in PARQUET_SUFFIXES:
        parquet.write_table(table, path)
    elif suffix in FEATHER_SUFFIXES:
        feather.write_feather(table, path)
    else:
        with path.open("w", encoding="utf-8", newline="") as text_file:
            _write_text(text_file, table, DELIMITERS[suffix])


def _write_text(file: TextIO, table: pa.Table, delimiter: str) -> None:
    writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    writer.writerow(map(_as_text, table.column_names))
    for batch in table.to_batches(max_chunksize=1 << 16):
        columns = (
            column.to_pylist()
            if pa.types.is_floating(column.type)
            else map(_as_text, as_cells(column))
            for column in batch.columns
        )
        writer.writerows(zip(*columns, strict=True))


def _as_text(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    if not isinstance(cell, str):
        return cell
    cell = cell.replace("\r\n", "\n").replace("\r", "\n")  # A bare return would end the row.
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@")) and not is_plain_number(cell)
    return "'" + cell if is_formula and len(cell) > 1 else cell
