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
from pyarrow import parquet

from lowdim._io.atomic import replacing
from lowdim.cli._numbers import is_plain_number
from lowdim.cli._prepare import Prepared
from lowdim.cli._read import PARQUET_SUFFIXES
from lowdim.cli._report import listed, say

DELIMITERS = {".csv": ",", ".tsv": "\t"}
#: The flags that name a file to write, and the suffixes that each allows.
SUFFIXES = {
    "output": (*DELIMITERS, *PARQUET_SUFFIXES, ".npy"),
    "plot": (".png", ".svg", ".pdf", ".jpg", ".jpeg"),
    "save_model": None,
}


@contextmanager
def drafts(arguments: Namespace) -> Iterator[dict[str, Path]]:
    """A draft for each file asked for. All are checked now, and put in place after the block."""
    flags = vars(arguments)
    taken = {Path(flags[name]).resolve(): name for name in ("input", "model") if flags.get(name)}
    wanted = {name: Path(flags[name]) for name in SUFFIXES if flags.get(name) not in (None, "-")}
    for name, path in wanted.items():
        flag, allowed = "--" + name.replace("_", "-"), SUFFIXES[name]
        if allowed and path.suffix.lower() not in allowed:
            raise ValueError(f"{flag} {path} must end in one of {listed(allowed)}.")
        if (other := taken.setdefault(path.resolve(), name)) != name:
            raise ValueError(f"{flag} {path} would overwrite the {other}; choose another name.")
    with ExitStack() as stack:
        yield {name: stack.enter_context(replacing(path)) for name, path in wanted.items()}
    if wanted:
        say("wrote", ", ".join(map(str, wanted.values())))


def write_coordinates(path: Path | None, Y: NDArray[Any], data: Prepared) -> None:
    """One row for each row of the input; a dropped one has no coordinates. None is stdout."""
    if not data.kept.all():
        placed, Y = Y, np.full((len(data.kept), Y.shape[1]), np.nan, Y.dtype)
        Y[data.kept] = placed
    suffix = path.suffix.lower() if path else ".csv"
    if path and suffix == ".npy":
        with path.open("wb") as file:
            np.save(file, Y)
        return
    columns = dict(data.carried)
    for at, values in enumerate(Y.T):
        name = f"component{at + 1}"
        while name in columns:
            name += "_"
        columns[name] = pa.array(values, mask=~data.kept)
    if path is None:
        _write_text(sys.stdout, pa.table(columns), ",")
    elif suffix in PARQUET_SUFFIXES:
        parquet.write_table(pa.table(columns), path)
    else:
        with path.open("w", encoding="utf-8", newline="") as text_file:
            _write_text(text_file, pa.table(columns), DELIMITERS[suffix])


def _write_text(file: TextIO, table: pa.Table, delimiter: str) -> None:
    writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    writer.writerow(map(_as_text, table.column_names))
    for batch in table.to_batches(max_chunksize=1 << 16):
        columns = (
            column.to_pylist()
            if pa.types.is_floating(column.type)
            else map(_as_text, column.to_pylist())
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
