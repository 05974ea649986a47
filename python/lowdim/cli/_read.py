"""From INPUT or --sample to a table."""

from argparse import Namespace
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from sklearn import datasets as sklearn_datasets

from lowdim import datasets
from lowdim._validation.distance_forms import as_square
from lowdim.cli._formats.arrays import matrix_table, open_npy, read_npz
from lowdim.cli._formats.arrow import FEATHER_SUFFIXES, PARQUET_SUFFIXES, read_arrow
from lowdim.cli._formats.distance_grid import read_distance_grid
from lowdim.cli._formats.grid import Grid, read_grid
from lowdim.cli._formats.h5ad import read_h5ad
from lowdim.cli._formats.text import COMPRESSIONS, TextFile
from lowdim.cli._formats.workbook import Worksheet
from lowdim.cli._table import Table, counting

ARROW_SUFFIXES = (*PARQUET_SUFFIXES, *FEATHER_SUFFIXES)
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
OTHER_FORMATS = (".xls", ".ods", ".h5", ".json", ".zip", ".rds", ".mtx", ".biom", ".tar")


def read_table(arguments: Namespace, expected: Collection[str] = ()) -> Table:
    """The suffix tells the format; a file with an unknown one is read as text.

    `expected` are the names of the columns that a model needs.
    """
    if (arguments.input is None) == (arguments.sample is None):
        raise ValueError("Give either an INPUT file or --sample, such as --sample digits.")
    if arguments.sample:
        return _sample(arguments.sample)
    path = Path(arguments.input)
    suffix = checked_suffix(path)
    if arguments.use is not None and suffix not in (".h5ad", ".npz"):
        raise ValueError("--use chooses a matrix of an .h5ad or .npz file; leave it out.")
    if arguments.sheet is not None and suffix not in WORKBOOK_SUFFIXES:
        raise ValueError("--sheet chooses a sheet of an .xlsx file; leave it out.")
    if (arguments.skip_rows or 0) < 0:
        raise ValueError(f"--skip-rows must be 0 or more, got {arguments.skip_rows}.")
    if suffix == ".npy":
        array = open_npy(path)
        if arguments.distances and array.ndim == 1:
            array = as_square(array).values
        return matrix_table(array, path)
    if suffix == ".npz":
        return read_npz(path, arguments.use)
    if suffix == ".h5ad":
        return read_h5ad(path, arguments.use)
    if suffix in ARROW_SUFFIXES:
        return read_arrow(path)
    if arguments.distances:
        return read_distance_grid(open_grid(path, arguments, "triangle"), arguments)
    table = read_grid(open_grid(path, arguments, "table"), arguments, expected)
    if suffix == ".vec":
        return replace(table, id=table.names[0], vectors=frozenset(table.names[1:]))
    return table


def checked_suffix(path: Path) -> str:
    """That of the file's format, under any compression."""
    if not path.exists():
        raise FileNotFoundError(f"There is no file {path}.")
    suffix = path.suffix.lower()
    is_compressed = suffix in COMPRESSIONS
    inner = Path(path.stem).suffix.lower() if is_compressed else suffix
    if inner in OTHER_FORMATS:
        raise ValueError(
            f"lowdim does not read {inner} files; save {path} as CSV, .xlsx, Parquet or .npy."
        )
    if is_compressed and inner in (*ARROW_SUFFIXES, *WORKBOOK_SUFFIXES, ".npy", ".npz", ".h5ad"):
        raise ValueError(f"Only text files can be read compressed; unpack {path}.")
    return inner


def open_grid(path: Path, arguments: Namespace, kind: str) -> Grid:
    """`kind` is as for `TextFile`."""
    is_workbook = path.suffix.lower() in WORKBOOK_SUFFIXES
    return Worksheet(path, arguments) if is_workbook else TextFile(path, arguments, kind)


def _sample(name: str) -> Table:
    if name == "swiss-roll":
        rows, flat = datasets.swiss_roll(2000, random_state=0)
        names, label, labels = ["x", "y", "z"], "position", flat[:, 0]
    else:
        bunch = getattr(sklearn_datasets, f"load_{name}")()
        rows, names = bunch.data, list(bunch.feature_names)
        label, labels = "label", bunch.target_names[bunch.target]
    # Pixels and coordinates share a unit, so they count as arrays, which are not standardised.
    if name in ("digits", "swiss-roll"):
        return Table(
            [*names, label], [], counting(len(rows)), True, np.c_[rows, labels], label=label
        )
    columns = [*map(pa.array, rows.T), pa.array(labels)]
    return Table([*names, label], columns, counting(len(rows)), label=label)
