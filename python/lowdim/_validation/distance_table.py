"""From precomputed distances as users hold them to the tables that the core reads."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from lowdim._validation.dask_arrays import is_dask_array
from lowdim._validation.rows import Checked, Data, check_rows


def as_square(distances: Data) -> Data:
    """Condensed distances unfolded, and a labelled table with its columns in its rows' order."""
    if is_dask_array(distances):
        raise TypeError("Precomputed distances cannot be a Dask array; pass X.compute().")
    _require_dense(distances)
    if _is_labelled(distances):
        return in_column_order(distances, distances.index)
    if hasattr(distances, "columns"):
        return distances
    distances = np.asarray(distances)
    if distances.ndim != 1:
        return distances
    n_items = (1 + math.isqrt(1 + 8 * len(distances))) // 2
    if n_items * (n_items - 1) != 2 * len(distances):
        raise ValueError(
            f"Condensed distances have p(p-1)/2 entries for p items, and no p gives "
            f"{len(distances)}; pass the result of scipy's pdist, or a square table."
        )
    return _unfolded(check_rows(distances[None], allow_nan=True)[0], n_items)


def in_column_order(distances: Data, labels: Any) -> Data:
    """A pandas table with the columns `labels`, if it has them in another order."""
    _require_dense(distances)
    if not hasattr(distances, "iloc"):
        return distances
    # As text, since a CSV file gives numeric labels as numbers down its side and text on top.
    positions = {str(label): at for at, label in enumerate(distances.columns)}
    wanted = [str(label) for label in labels]
    if wanted == [str(label) for label in distances.columns]:
        return distances
    if len(wanted) != distances.shape[1]:
        return distances  # Refused later, by its shape.
    if unmatched := positions.keys() ^ set(wanted):
        raise ValueError(
            f"The distances must have one column for each item, but {min(unmatched)!r} is not "
            "both an item and a column; correct the labels, or pass an array."
        )
    if len(positions) < len(wanted):
        raise ValueError("Labels repeat, so columns cannot be matched to items; make them unique.")
    return distances.iloc[:, [positions[label] for label in wanted]]


def mirrored(table: Checked) -> Checked:
    """The table with each distance that it gives only one way given both ways."""
    if table.shape[0] != table.shape[1] or not np.isnan(table.min()):
        return table
    filled = np.empty_like(table)
    for band in _bands(len(table)):
        filled[band] = np.where(np.isnan(table[band]), table[:, band].T, table[band])
    return filled


def _unfolded(condensed: Checked, n_items: int) -> Checked:
    table = np.zeros((n_items, n_items), condensed.dtype)
    ends = np.cumsum(np.arange(n_items - 1, 1, -1))
    for item, part in enumerate(np.split(condensed, ends)):
        table[item, item + 1 :] = part
    for band in _bands(n_items):
        table[band, : band.stop] += table[: band.stop, band].T
    return table


def _bands(n_items: int) -> list[slice]:
    """Large tables are transposed in bands, which is faster and lets Ctrl-C through."""
    return [slice(first, first + 128) for first in range(0, n_items, 128)]


def _is_labelled(distances: Data) -> bool:
    """Whether both rows and columns have labels other than pandas' default numbers."""
    if not (hasattr(distances, "iloc") and distances.ndim == 2):
        return False
    index, columns = list(distances.index), list(distances.columns)
    numbers = list(range(len(index)))
    return set(index) == set(columns) or numbers not in (index, columns)


def _require_dense(distances: Data) -> None:
    if sparse.issparse(distances):
        raise TypeError(
            "Precomputed distances cannot be sparse, as an absent entry might be zero or unknown; "
            "pass a dense table with NaN for unknown pairs."
        )
