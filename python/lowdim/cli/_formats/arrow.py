"""Parquet and Feather, whose columns have declared types."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import feather, parquet

from lowdim._validation.frames import as_vectors
from lowdim.cli._table import Table, counting

PARQUET_SUFFIXES = (".parquet", ".pq")
FEATHER_SUFFIXES = (".feather", ".arrow", ".ipc")


def read_arrow(path: Path) -> Table:
    """A column of vectors counts as that many columns, and a pandas index names the rows."""
    is_parquet = path.suffix.lower() in PARQUET_SUFFIXES
    try:
        # As a whole path, since Arrow takes a name with a colon for an address.
        stored = (parquet if is_parquet else feather).read_table(str(path.resolve()))
    except pa.ArrowException as error:
        kind = "Parquet" if is_parquet else "Feather"
        raise ValueError(f"{path} cannot be read as {kind}: {error}") from None
    names, columns, text, parts = [], [], set(), set()
    for name, chunks in zip(stored.column_names, stored.columns, strict=True):
        column = _plain(chunks)
        vectors = _vectors(name, column) if pa.types.is_nested(column.type) else None
        if vectors is None:
            names.append(name)
            columns.append(column)
            if column.type in (pa.string(), pa.large_string()):
                text.add(name)
        else:
            names += [f"{name}{at + 1}" for at in range(vectors.shape[1])]
            columns += map(pa.array, np.ascontiguousarray(vectors.T))
            parts.update(names[-vectors.shape[1] :])
    table = Table(names, columns, counting(stored.num_rows))
    # A plain range is described in the metadata, and is no column.
    metadata = stored.schema.pandas_metadata or {}
    levels = metadata.get("index_columns", [])
    index = [name for name in levels if name in names]
    # Parquet gives categories of numbers back as numbers.
    text |= {
        c["field_name"] for c in metadata.get("columns", []) if c["pandas_type"] == "categorical"
    }
    table = replace(table, id=next(iter(index), None), aside=frozenset(index))
    return replace(table, text=frozenset(text), vectors=frozenset(parts))


def _plain(chunks: pa.ChunkedArray) -> pa.Array:
    """In one piece, and of a type that Arrow's functions take."""
    if str(chunks.type) == "string_view":
        return pa.array(chunks.to_pylist(), pa.large_string())
    column = chunks.combine_chunks()
    return column.storage if isinstance(column, pa.ExtensionArray) else column


def _vectors(name: str, column: pa.Array) -> Any:
    vectors = as_vectors(column.to_numpy(zero_copy_only=False))
    if vectors is None and pa.types.is_floating(getattr(column.type, "value_type", pa.null())):
        warnings.warn(
            f"Column {name!r} holds lists of unequal lengths, so it is skipped.", stacklevel=1
        )
    return vectors
