"""From INPUT or --sample to a table."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import parquet
from sklearn import datasets as sklearn_datasets

from lowdim import datasets
from lowdim.cli._read_text import read_text
from lowdim.cli._table import Table, default_name

PARQUET_SUFFIXES = (".parquet", ".pq")
OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".npz", ".h5", ".h5ad", ".json", ".gz", ".zip")


def read_table(arguments: Namespace) -> Table:
    """The suffix tells the format; a file with an unknown one is read as text."""
    if (arguments.input is None) == (arguments.sample is None):
        raise ValueError("Give either an INPUT file or --sample, such as --sample digits.")
    if arguments.sample:
        return _sample(arguments.sample)
    path = Path(arguments.input)
    suffix = path.suffix.lower()
    if not path.exists():
        raise FileNotFoundError(f"There is no file {path}.")
    if suffix in OTHER_FORMATS:
        raise ValueError(
            f"lowdim does not read {suffix} files; save {path} as CSV, Parquet or .npy."
        )
    if suffix == ".npy":
        return _read_array(path)
    return _read_parquet(path) if suffix in PARQUET_SUFFIXES else read_text(path, arguments)


def _read_array(path: Path) -> Table:
    try:
        array = np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except Exception as error:  # NumPy's header parser has several kinds.
        raise ValueError(f"{path} is not a whole .npy file of numbers: {error}") from None
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise ValueError(
            f"{path} holds {array.dtype} of shape {array.shape}; it needs rows and columns of "
            "numbers."
        )
    names = [default_name(at) for at in range(array.shape[1])]
    return Table(names, array.T, _row_numbers(len(array)), has_header=False)


def _read_parquet(path: Path) -> Table:
    try:
        stored = parquet.read_table(path)
    except pa.ArrowException as error:
        raise ValueError(f"{path} cannot be read as Parquet: {error}") from None
    names, columns = [], []
    for name, chunks in zip(stored.column_names, stored.columns, strict=True):
        column = chunks.combine_chunks()
        if pa.types.is_dictionary(column.type):
            column = column.dictionary_decode()
        if length := _vector_length(column):
            names += [f"{name}{at + 1}" for at in range(length)]
            columns += [pc.list_element(column, at) for at in range(length)]
        else:
            names.append(name)
            columns.append(column)
    return Table(names, columns, _row_numbers(stored.num_rows), has_header=True)


def _vector_length(column: Any) -> int:
    """The length of a column's lists if they are vectors, as of a text embedding, or else 0."""
    if not pa.types.is_floating(getattr(column.type, "value_type", pa.null())):
        return 0
    lengths = pc.unique(pc.list_value_length(column).drop_null())
    return int(lengths[0].as_py()) if len(lengths) == 1 else 0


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
        columns = np.c_[rows, labels].T
    else:
        columns = [*map(pa.array, rows.T), pa.array(labels)]
    return Table([*names, label], columns, _row_numbers(len(rows)), has_header=True, label=label)


def _row_numbers(n_rows: int) -> NDArray[np.int64]:
    return np.arange(1, n_rows + 1)
