"""Parquet and Feather, whose columns have types."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute, feather, parquet

from lowdim._frames.cells import as_text, is_missing
from lowdim._tables.table import Table, counting, free_name, is_text

PARQUET_SUFFIXES = (".parquet", ".pq")
FEATHER_SUFFIXES = (".feather", ".arrow", ".ipc")
ARROW_SUFFIXES = (*PARQUET_SUFFIXES, *FEATHER_SUFFIXES)
#: NumPy's unit for the periods of pandas, by their first letters.
_PERIODS = {"Y": "Y", "A": "Y", "Q": "3M", "M": "M", "W": "W", "D": "D", "h": "h", "min": "m"}


def read_arrow(path: Path, fields: list[str] | None = None) -> Table:
    """A pandas index names the rows. Of a Parquet file, only the `fields` may be read."""
    # As a whole path, since Arrow takes a name with a colon for an address.
    is_parquet, whole = path.suffix.lower() in PARQUET_SUFFIXES, str(path.resolve())
    try:
        if is_parquet:
            stored = (
                parquet.ParquetFile(whole).read(fields) if fields else parquet.read_table(whole)
            )
        elif pa.memory_map(whole).read(4) == b"\xff" * 4:
            stored = pa.ipc.open_stream(whole).read_all()
        else:
            stored = feather.read_table(whole)
    except pa.ArrowException as error:
        kind = "Parquet" if is_parquet else "Feather"
        raise ValueError(f"{path} cannot be read as {kind}: {error}") from None
    metadata = stored.schema.pandas_metadata or {}
    kinds = {column["field_name"]: column for column in metadata.get("columns", [])}
    while any(map(pa.types.is_struct, stored.schema.types)):
        stored = stored.flatten()
    names = stored.column_names
    columns = [_plain(stored[at], kinds.get(name, {})) for at, name in enumerate(names)]
    index = []
    for level in metadata.get("index_columns", []):
        if isinstance(level, str):
            index += [level] * (level in names)
            continue
        # A range is only described in the metadata, which may outlive a filter of the rows.
        ids = range(level["start"], level["stop"], level["step"])
        if len(ids) == stored.num_rows and (level["name"] is not None or ids != range(len(ids))):
            index.append(free_name(str(level["name"] or "index"), names))
            names, columns = [*names, index[-1]], [*columns, pa.array(ids)]
    # Parquet gives categories of numbers back as numbers.
    text = {name for name, kind in kinds.items() if kind["pandas_type"] == "categorical"}
    text |= {name for name, column in zip(names, columns, strict=True) if is_text(column)}
    roles: dict[str, Any] = {"id": next(iter(index), None), "aside": frozenset(index)}
    return Table(names, columns, counting(stored.num_rows), text=frozenset(text), **roles)


def arrow_column(cells: Any) -> pa.Array:
    """Cells of several types become text."""
    kind = {"numpy_type": str(getattr(cells, "dtype", ""))}
    if hasattr(cells, "sparse"):
        cells = cells.sparse.to_dense()
    if "interval" in repr(getattr(cells, "dtype", "")) and hasattr(cells, "isna"):
        cells = cells.astype("category").map(str, na_action="ignore")
    try:
        column = cells if isinstance(cells, pa.ChunkedArray) else pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError):  # The last, of half an emoji.
        texts = [None if is_missing(c) else as_text(c).encode(errors="ignore") for c in cells]
        column = pa.array(texts, pa.string())
    return _plain(pa.chunked_array(getattr(column, "chunks", [column]), column.type), kind)


def _plain(chunks: pa.ChunkedArray, pandas_kind: dict[str, Any]) -> pa.Array:
    """In one piece, and of a type that Arrow's functions and writers take."""
    if "string_view" in str(chunks.type):
        column = pa.array(chunks.to_pylist())
        if not pa.types.is_dictionary(chunks.type):
            return column
        levels = pa.array(chunks.unify_dictionaries().chunk(0).dictionary.to_pylist(), column.type)
        return pa.DictionaryArray.from_arrays(compute.index_in(column, levels), levels)
    column = chunks.combine_chunks()
    if str(column.type) == "binary_view":
        return pa.array(column.to_pylist(), pa.large_binary())
    if getattr(column.type, "extension_name", "") == "arrow.uuid":
        return pa.array([cell and str(cell) for cell in column.to_pylist()], pa.string())
    column = column.storage if isinstance(column, pa.ExtensionArray) else column
    if period := re.match(r"period\[\d*(min|.)", pandas_kind.get("numpy_type", "")):
        starts = np.array(column.fill_null(0)).astype(f"M8[{_PERIODS.get(period[1], 's')}]")
        starts = starts.astype("M8[s]") - np.timedelta64(10 * (period[1] == "W"), "D")
        return pa.array(starts, mask=np.asarray(column.is_null()))
    return column
