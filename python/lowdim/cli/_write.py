"""The files that a command writes."""

import csv
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import feather, parquet

from lowdim._explore.overview import axis_columns, is_axis
from lowdim._explore.reading import sheet_of
from lowdim._explore.scanpy import checked_key
from lowdim._explore.sheet import Sheet, spread
from lowdim._io.atomic import replacing, writing
from lowdim._tables.formats.arrow import FEATHER_SUFFIXES, PARQUET_SUFFIXES
from lowdim._tables.numbers import as_cells, is_plain_number
from lowdim._tables.prepare import Prepared
from lowdim._tables.table import free_name
from lowdim._wording import listed
from lowdim.cli._arguments import EXPLORING
from lowdim.cli._h5ad import write_h5ad
from lowdim.cli._report import say

DELIMITERS = {".csv": ",", ".tsv": "\t"}
TABLES = (*DELIMITERS, *PARQUET_SUFFIXES, *FEATHER_SUFFIXES)
PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
#: The flags that name a file to write, and the suffixes that each allows.
SUFFIXES = {
    "output": (*TABLES, ".npy", ".h5ad"),
    "plot": PICTURES,
    "cluster_table": TABLES,
    "save_model": None,
}


@dataclass(frozen=True)
class Rows:
    """The input's columns that are copied, and ours for the `mapped` rows among them."""

    sheet: Sheet
    mapped: NDArray[np.intp]
    columns: dict[str, Any]
    #: The matrix of an .h5ad that was read.
    use: str | None

    @classmethod
    def of(cls, data: Prepared, Y: Any, more: dict[str, Any]) -> "Rows":
        return cls(*sheet_of(data, data.carried), axis_columns(Y) | more, data.columns.use)


@contextmanager
def drafts(arguments: Namespace) -> Iterator[dict[str, Path]]:
    """A draft for each file asked for. All are checked now, and put in place after the block."""
    flags = vars(arguments)
    sources = ("input", "model", "labels", "cluster_names", "vectors")
    taken = {_identity(Path(flags[name])): name for name in sources if flags.get(name)}
    wanted = {name: Path(flags[name]) for name in SUFFIXES if flags.get(name) not in (None, "-")}
    if flags.get("cluster_table") == "-":
        raise ValueError(f"--cluster-table must name a file that ends in one of {listed(TABLES)}.")
    for name, path in wanted.items():
        flag, allowed = "--" + name.replace("_", "-"), SUFFIXES[name]
        if arguments.command in EXPLORING:
            flag = {"plot": "-o", "output": "--table"}.get(name, flag)
        if name == "plot" and arguments.command not in ("dimension", "compare"):
            allowed = (*PICTURES, ".html")
        if name == "output" and arguments.command in ("audit", "explain", "update"):
            allowed = TABLES
        if allowed and path.suffix.lower() not in allowed:
            raise ValueError(f"{flag} {path} must end in one of {listed(allowed)}.")
        other = taken.setdefault(_identity(path), name)
        if name == "output" and path.suffix.lower() == ".h5ad":
            # The file only gains a map, so it may be the input itself.
            if not (flags["input"] or "").lower().endswith(".h5ad") or flags["transpose"]:
                raise ValueError(f"{flag} {path} needs an .h5ad INPUT to add the map to.")
            checked_key(arguments.key, arguments.use)
        elif (
            path.exists()
            and _identity(path.resolve().parent) in taken
            and path.suffix.lower() in TABLES
        ):
            raise ValueError(f"{flag} {path} would overwrite a file of the input's folder.")
        elif other != name and (arguments.command, name, other) != (
            "update",
            "save_model",
            "model",
        ):
            raise ValueError(f"{flag} {path} would overwrite the {other}; choose another name.")
    if "plot" in wanted:
        from lowdim.cli._pictures import check_style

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


def write_rows(path: Path | None, rows: Rows, arguments: Namespace) -> None:
    """None is standard output. Our columns are missing for a row that has no place."""
    suffix, sheet, mapped = path.suffix.lower() if path else ".csv", rows.sheet, rows.mapped
    if suffix == ".npy" and sheet.slots is not None:  # It has no ids, so it must line up.
        ours = spread(rows.columns, sheet.slots[mapped], sheet.slots[-1] + 1)
    else:
        ours = spread(rows.columns, mapped, len(sheet))
    if path and suffix == ".npy":
        axes = [
            cells.to_numpy(zero_copy_only=False) for name, cells in ours.items() if is_axis(name)
        ]
        with writing(path), path.open("wb") as file:
            np.save(
                file, np.column_stack(axes) if axes else np.asarray(ours["cluster"].fill_null(-1))
            )
    elif path and suffix == ".h5ad":
        with writing(path):
            write_h5ad(path, Path(arguments.input), checked_key(arguments.key, rows.use), ours)
    else:
        columns = sheet.columns()
        for name, cells in ours.items():
            columns[free_name(name, columns)] = cells
        write_table(path, pa.table(columns))


def print_rows(arguments: Namespace, files: dict[str, Path], rows: Rows) -> None:
    """Called once the files are in place, as the reader of a pipe may leave early."""
    if not files or arguments.output == "-":
        write_rows(None, rows, arguments)


def write_table(path: Path | None, table: pa.Table) -> None:
    """In the format of the suffix. None is standard output, as CSV."""
    if path is None:
        _write_text(sys.stdout, table, ",")
        return
    with writing(path):
        if (suffix := path.suffix.lower()) in PARQUET_SUFFIXES:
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
    if isinstance(cell, list):
        cell = " | ".join(map(str, cell))
    if not isinstance(cell, str):
        return cell
    cell = cell.replace("\r\n", "\n").replace("\r", "\n")  # A bare return would end the row.
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@")) and not is_plain_number(cell)
    return "'" + cell if is_formula and len(cell) > 1 else cell
