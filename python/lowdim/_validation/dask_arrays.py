"""Dask arrays: a sample of all blocks to fit on, and lazy maps over the blocks."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lowdim._validation.rows import Checked, Data, check_rows

MAX_SAMPLE_ROWS = 100_000
MIN_SAMPLE_ROWS = 10_000
SAMPLE_VALUES = 1 << 25


def is_dask_array(X: Data) -> bool:
    """Tell without importing Dask."""
    return isinstance(X, getattr(sys.modules.get("dask.array"), "Array", ()))


def sample_rows(X: Data, seed: int, allow_nan: bool) -> Checked:
    """Rows drawn uniformly without replacement, in their order. Each block is read once.

    The draw depends on the seed and the shape alone, and not on how `X` is cut into blocks.
    """
    import dask

    X = _in_whole_rows(X)
    if np.isnan(X.shape[0]):
        X = X.copy().compute_chunk_sizes()
    n_rows, n_columns = X.shape
    size = np.clip(SAMPLE_VALUES // max(n_columns, 1), MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS)
    drawn = np.sort(np.random.default_rng(seed).choice(n_rows, min(size, n_rows), replace=False))
    starts = np.cumsum([0, *X.chunks[0]])
    drawn_by_block = np.split(drawn, np.searchsorted(drawn, starts[1:-1]))
    take = dask.delayed(_take_rows)
    tasks = [
        take(block, int(start), rows - start, allow_nan)
        for block, start, rows in zip(X.to_delayed()[:, 0], starts, drawn_by_block, strict=False)
        if len(rows)
    ]
    parts = dask.compute(*tasks)
    if not parts:
        return np.empty(X.shape)
    return sparse.vstack(parts) if sparse.issparse(parts[0]) else np.concatenate(parts)


def map_rows(function: Callable[[Data], NDArray[Any]], X: Data) -> Data:
    """The lazy result of a function that maps each row by itself."""
    import dask

    X = _in_whole_rows(X)
    # A trial row gives the result's width and type, and a wrong number of columns fails here.
    empty = function(np.ones((1, X.shape[1]), X.dtype))[:0]
    # As a task of its own, the model travels to each worker once.
    shared = dask.delayed(function, traverse=False)
    return X.map_blocks(_map_block, shared, empty, chunks=(X.chunks[0], empty.shape[1]), meta=empty)


def _in_whole_rows(X: Data) -> Data:
    if X.ndim != 2:
        raise ValueError(f"X must have 2 dimensions, got a Dask array of shape {X.shape}.")
    return X if X.numblocks[1] == 1 else X.rechunk({1: -1})


def _take_rows(block: Data, start: int, rows: NDArray[np.int64], allow_nan: bool) -> Checked:
    name = f"X[{start}:{start + block.shape[0]}]"
    return check_rows(block, name=name, allow_nan=allow_nan)[rows]


def _map_block(
    block: Data, function: Callable[[Data], NDArray[Any]], empty: NDArray[Any]
) -> NDArray[Any]:
    return function(block) if block.shape[0] else empty
