"""From a file of any format, or a built-in sample, to a table."""

from collections.abc import Collection
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from lowdim import datasets
from lowdim._frames.distance_forms import as_square
from lowdim._tables.formats.arrays import matrix_table, open_npy, read_npz
from lowdim._tables.formats.arrow import ARROW_SUFFIXES, read_arrow
from lowdim._tables.formats.counts import read_counts
from lowdim._tables.formats.distance_grid import read_distance_grid
from lowdim._tables.formats.grid import Grid, read_grid
from lowdim._tables.formats.h5ad import read_h5ad
from lowdim._tables.formats.records import JSON_SUFFIXES, read_json
from lowdim._tables.formats.text import COMPRESSIONS, TextFile
from lowdim._tables.formats.workbook import Worksheet
from lowdim._tables.options import Options
from lowdim._tables.table import Table, counting
from lowdim._tables.vectors import with_vectors
from lowdim._wording import option

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
TYPED_SUFFIXES = (*ARROW_SUFFIXES, *JSON_SUFFIXES)
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".webp")
#: The formats that are refused, each with its name and the way to convert it.
OTHER_FORMATS = {
    ".fcs": ("FCS", "export the events as CSV, or write an .h5ad with the package readfcs"),
    ".biom": ("biom", "write a TSV with `biom convert --to-tsv`, and pass {transpose}"),
    ".h5": ("HDF5", "write an .h5ad, as after scanpy.read_10x_h5, or a .npy file"),
    ".rds": ("RDS", "write a CSV or Parquet file from R"),
    **{end: (end, "save it as .xlsx or CSV") for end in (".xls", ".xlsb", ".ods")},
    **dict.fromkeys(IMAGE_SUFFIXES, ("single image", "give its folder to explore")),
    **{end: (end, "unpack it") for end in (".zip", ".tar")},
}


def read_table(
    path: Path, options: Options, expected: Collection[str] = (), expand_vectors: bool = True
) -> Table:
    """The suffix tells the format; a file with an unknown one is read as text.

    `expected` are the names of the columns that a model needs.
    """
    check_options(suffix := checked_suffix(path), options)
    if suffix == ".npy":
        array = open_npy(path)
        is_condensed = options.distances and array.ndim == 1
        return matrix_table(as_square(array).values if is_condensed else array, path)
    if suffix == ".npz":
        return read_npz(path, options.use)
    if suffix == ".h5ad":
        return read_h5ad(path, options)
    if suffix in ARROW_SUFFIXES:
        table = read_arrow(path)
    elif suffix == ".mtx" or path.is_dir():
        return read_counts(path, options)
    elif suffix in JSON_SUFFIXES:
        table = read_json(path, options)
    elif options.distances:
        return read_distance_grid(open_grid(path, options, "triangle"), options)
    else:
        table = read_grid(open_grid(path, options, "table"), options, expected, suffix == ".vec")
    return with_vectors(table) if expand_vectors else table


def check_options(suffix: str, options: Options) -> None:
    if options.use is not None and suffix not in (".h5ad", ".npz"):
        raise ValueError(
            f"{option('use')} chooses a matrix of an .h5ad or .npz file; leave it out."
        )
    if options.sheet is not None and suffix not in WORKBOOK_SUFFIXES:
        raise ValueError(f"{option('sheet')} chooses a sheet of an .xlsx file; leave it out.")


def checked_suffix(path: Path) -> str:
    """That of the file's format, under any compression."""
    if not path.exists():
        raise FileNotFoundError(f"There is no file {path}.")
    if path.is_dir() and not any(path.glob("*.mtx*")):
        files = islice(path.rglob("*"), 1000)
        if any(file.suffix.lower() in IMAGE_SUFFIXES for file in files):
            raise ValueError(f"{path} holds images, which only explore and audit read.")
    suffix = path.suffix.lower()
    is_compressed = suffix in COMPRESSIONS
    inner = Path(path.stem).suffix.lower() if is_compressed else suffix
    if inner in OTHER_FORMATS:
        kind, advice = OTHER_FORMATS[inner]
        advice = advice.format(transpose=option("transpose", True))
        raise ValueError(f"lowdim does not read {kind} files, such as {path}; {advice}.")
    if is_compressed and inner in (*ARROW_SUFFIXES, *WORKBOOK_SUFFIXES, ".npy", ".npz", ".h5ad"):
        raise ValueError(f"Only text files can be read compressed; unpack {path}.")
    return inner


def open_grid(path: Path, options: Options, kind: str) -> Grid:
    """`kind` is as for `TextFile`."""
    is_workbook = path.suffix.lower() in WORKBOOK_SUFFIXES
    return Worksheet(path, options) if is_workbook else TextFile(path, options, kind)


def sample_table(name: str) -> Table:
    if name == "swiss-roll":
        rows, flat = datasets.swiss_roll(2000, random_state=0)
        names, label, labels = ["x", "y", "z"], "position", flat[:, 0]
    else:
        from sklearn import datasets as sklearn_datasets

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
