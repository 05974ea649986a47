"""The forms in which people keep distances, each brought to a square with NaN for blank cells."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from scipy import sparse

from lowdim._frames.cells import as_array
from lowdim._frames.dask_arrays import is_dask_array
from lowdim._frames.names import (
    as_names,
    column_names,
    is_anndata,
    is_numbered,
    match,
    row_index,
)
from lowdim._frames.rows import Checked, Data, check_rows, frame_columns, is_distance_matrix

Names = list[str] | None


@dataclass(frozen=True)
class Square:
    """Cells whose rows and columns are the same items, in one order."""

    values: Checked
    names: Names = None


def as_square(X: Data) -> Square:
    """From a square, a triangle, condensed distances, a list of pairs or a DistanceMatrix."""
    if isinstance(X, Square):
        return X
    if is_dask_array(X):
        raise TypeError("Precomputed distances cannot be a Dask array; pass X.compute().")
    require_dense(X)
    if is_distance_matrix(X):
        return Square(as_square(X.data).values, as_names(X.ids))
    if isinstance(X, Mapping) or getattr(getattr(X, "index", None), "nlevels", 1) == 2:
        return _from_keyed(X)
    if column_names(X) is not None and not is_anndata(X):
        return _from_frame(X)
    if isinstance(X, list | tuple) and all(isinstance(row, Sequence | np.ndarray) for row in X):
        if X and all(len(row) == 3 for row in X) and isinstance(X[0][0], str):
            return from_pairs(*zip(*X, strict=True))
        if len({len(row) for row in X}) > 1:
            return from_cells(_padded(X), None, None)
    if isinstance(X, Sequence | np.ndarray) or hasattr(X, "__array__"):
        X = np.asanyarray(X)
        if X.ndim == 1:
            return Square(_unfolded(X))
    values = check_rows(X, allow_nan=True)
    return from_pairs(*values.T) if _are_pairs(values) else from_cells(values, None, None)


def from_cells(values: Checked, rows: Names, columns: Names) -> Square:
    """From cells whose rows, columns or both may have names."""
    for names in (rows, columns):
        if names is not None and len(set(names)) < len(names):
            twice = next(name for at, name in enumerate(names) if name in names[:at])
            raise ValueError(f"Two items are named {twice!r}; make the names unique.")
    if rows is not None and columns is not None:
        return _matched(values, rows, columns)
    names = rows or columns
    values = _completed(values)
    if names is not None and len(names) != len(values):
        raise ValueError(
            f"The distances are among {len(values)} items, but {len(names)} are named; give "
            "each item a row and a name."
        )
    return Square(values, names)


def from_pairs(first: Iterable[Any], second: Iterable[Any], distances: Data) -> Square:
    """Items come in the order of their first mention, or of their numbers."""
    pairs = list(zip(as_names(first), as_names(second), strict=True))
    names = list(dict.fromkeys(name for pair in pairs for name in pair))
    if all(name.isdecimal() for name in names):
        names.sort(key=int)
    position = {name: at for at, name in enumerate(names)}
    rows, columns = np.array([[position[a], position[b]] for a, b in pairs]).reshape(-1, 2).T
    given = check_rows(np.reshape(distances, (-1, 1)), allow_nan=True)[:, 0]
    values = np.full((len(names),) * 2, np.nan)
    values[rows, columns] = given
    if len(clashes := np.flatnonzero((values[rows, columns] != given) & ~np.isnan(given))):
        at = clashes[0]
        raise ValueError(
            f"The pair {pairs[at][0]!r} and {pairs[at][1]!r} is listed with {given[at]:g} and "
            f"with {values[rows[at], columns[at]]:g}; keep one."
        )
    return Square(values, names)


def require_dense(distances: Data) -> None:
    if sparse.issparse(distances):
        raise TypeError(
            "Precomputed distances cannot be sparse, as an absent entry might be zero or unknown; "
            "pass a dense table with NaN for unknown pairs."
        )


def bands(n_items: int) -> list[slice]:
    """Large tables are transposed in bands, which is faster and lets Ctrl-C through."""
    return [slice(first, min(first + 128, n_items)) for first in range(0, n_items, 128)]


def _from_keyed(X: Data) -> Square:
    """A dict or a pandas Series whose keys are pairs, or a dict of rows that are dicts."""
    if getattr(X, "ndim", 1) == 2:
        return _from_frame(X.reset_index())
    entries = list(X.items())
    if all(isinstance(row, Mapping) for _, row in entries):
        entries = [((a, b), value) for a, row in entries for b, value in row.items()]
    if not entries or not all(isinstance(key, tuple) and len(key) == 2 for key, _ in entries):
        raise TypeError("A dict of distances must have pairs of items as its keys.")
    return from_pairs(*zip(*((*key, value) for key, value in entries), strict=True))


def _from_frame(X: Data) -> Square:
    labels = column_names(X) or []
    index = list(range(len(X)) if row_index(X) is None else X.index)
    ends = [as_array(cells) for _, cells in islice(frame_columns(X), 3)]
    is_text = [any(isinstance(cell, str) for cell in column[:10]) for column in ends]
    if len(labels) == 3 and (
        is_text == [True, True, False] or (not any(is_text) and _are_pairs(np.transpose(ends)))
    ):
        return from_pairs(*ends)
    rows = None if is_numbered(index) else as_names(index)
    # As read_csv gives it without index_col.
    if rows is None and ends and (is_text[0] or set(as_names(ends[0])) == {*as_names(labels[1:])}):
        rows, labels = as_names(ends[0]), labels[1:]
        X = X.select(labels) if row_index(X) is None else X.iloc[:, 1:]
    columns = None if is_numbered(labels) else as_names(labels)
    numbers = as_names(range(len(index)))
    if {*(rows or numbers)} == {*(columns or numbers)} and (rows or columns):
        rows, columns = rows or numbers, columns or numbers
    return from_cells(check_rows(X, allow_nan=True), rows, columns)


def _are_pairs(values: Checked) -> bool:
    """Three columns of numbers, of which two are ids: whole, and no pair of them repeats."""
    if values.shape[1] != 3 or len(values) <= 3:
        return False
    ids = np.asarray(values[:, :2], np.float64)
    return bool((ids == ids.round()).all()) and len(np.unique(ids, axis=0)) == len(ids)


def _padded(rows: Sequence[Sequence[float]]) -> Checked:
    """Rows that grow are a lower triangle, and rows that shrink an upper one."""
    lengths = [len(row) for row in rows]
    if set(np.diff(lengths)) not in ({1}, {-1}) or min(lengths) > 1:
        raise ValueError(
            f"The rows hold {', '.join(map(str, lengths[:8]))} distances, which is neither a "
            "square nor a triangle; give an unknown pair as NaN."
        )
    values = np.full((len(rows), max(lengths)), np.nan)
    for cells, row in zip(values, rows, strict=True):
        start = 0 if lengths[0] < lengths[1] else len(cells) - len(row)
        cells[start : start + len(row)] = row
    return check_rows(values, allow_nan=True)


def _completed(values: Checked) -> Checked:
    """A triangle without its diagonal lacks a row, a column or both, which this puts back."""
    n_rows, n_columns = values.shape
    if abs(n_rows - n_columns) <= 1 and (np.isnan(values[0, -1]) or np.isnan(values[-1, 0])):
        for is_lower, cells in ((True, values), (False, values.T)):
            blank = np.isnan(cells)
            # The triangle as a lower one, without an empty first row or last column.
            core = cells[int(blank[0].all()) :, : cells.shape[1] - int(blank[:, -1].all())]
            size = len(core)
            if core.shape != (size, size) or not np.isnan(core[~np.tri(size, dtype=bool)]).all():
                continue
            edge = core.diagonal()
            is_diagonal = (edge == edge[:1]).all() or np.median(edge) == 0
            if core.shape == values.shape and is_diagonal:
                break
            whole = np.pad(core, ((1, 0), (0, 1)), constant_values=np.nan)
            return whole if is_lower else np.ascontiguousarray(whole.T)
    if n_rows != n_columns:
        raise ValueError(
            "Precomputed distances must be square, a triangle, condensed or a list of pairs, got "
            f"{n_rows} rows and {n_columns} columns"
            + (" with blank cells (NaN)." if np.isnan(values).any() else ".")
        )
    return values


def _matched(values: Checked, rows: list[str], columns: list[str]) -> Square:
    """Columns in the order of the rows. A triangle may lack its empty row and its empty column."""
    if rows == columns:
        return Square(values, rows)
    for names in ([*columns[:1], *rows], [*rows, *columns[-1:]], rows, columns):
        ends = (names, names[1:], names[:-1])
        if len(set(names)) == len(names) and rows in ends and columns in ends:
            whole = np.full((len(names),) * 2, np.nan, values.dtype)
            top, left = names.index(rows[0]), names.index(columns[0])
            whole[top : top + len(rows), left : left + len(columns)] = values
            if not ((whole > 0) & (whole.T > 0) & ~np.eye(len(whole), dtype=bool)).any():
                return Square(whole, names)
    places = match(rows, columns, "The header of the distances", "item", "their side")
    match(columns, rows, "The side of the distances", "item", "their header")
    return Square(_completed(values if places is None else values.take(places, axis=1)), rows)


def _unfolded(condensed: Data) -> Checked:
    n_items = (1 + math.isqrt(1 + 8 * len(condensed))) // 2
    if n_items * (n_items - 1) != 2 * len(condensed):
        raise ValueError(
            f"Condensed distances have p(p-1)/2 entries for p items, and no p gives "
            f"{len(condensed)}; pass the result of scipy's pdist, or a square table."
        )
    condensed = check_rows(condensed[None], allow_nan=True)[0]
    table = np.zeros((n_items, n_items), condensed.dtype)
    ends = np.cumsum(np.arange(n_items - 1, 1, -1))
    for item, part in enumerate(np.split(condensed, ends)):
        table[item, item + 1 :] = part
    for band in bands(n_items):
        table[band, : band.stop] += table[: band.stop, band].T
    return table
