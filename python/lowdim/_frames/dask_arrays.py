"""Dask arrays: a sample of all blocks to fit on, and lazy maps over the blocks."""

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lowdim._frames.rows import Checked, Data, check_rows

MAX_SAMPLE_ROWS = 100_000
MIN_SAMPLE_ROWS = 10_000
SAMPLE_VALUES = 1 << 25

#: A random number for each of some rows, and those rows.
Lots = tuple[NDArray[np.float64], Checked]


def is_dask_array(X: Data) -> bool:
    """Tell without importing Dask."""
    return isinstance(X, getattr(sys.modules.get("dask.array"), "Array", ()))


class LazyOutput:
    """Keeps `set_output` from gathering a lazy result into a DataFrame. It goes before
    scikit-learn's mixins, so that it sees the methods as they have wrapped them."""

    def __init_subclass__(cls, **options: Any) -> None:
        own = {
            name: vars(cls)[name] for name in ("transform", "fit_transform") if name in vars(cls)
        }
        super().__init_subclass__(**options)
        for name, plain in own.items():
            if (wrapped := vars(cls)[name]) is not plain:
                setattr(cls, name, _plain_for_dask(plain, wrapped))


def _plain_for_dask(plain: Callable[..., Any], wrapped: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(plain)
    def method(self: Any, X: Data, *arguments: Any, **options: Any) -> Any:
        return (plain if is_dask_array(X) else wrapped)(self, X, *arguments, **options)

    return method


def sample_rows(X: Data, seed: int, allow_nan: bool) -> Checked:
    """Rows drawn uniformly without replacement, in their order. Each block is read once.

    If the number of rows is known, the draw does not depend on how `X` is cut into blocks.
    """
    import dask

    X = _in_whole_rows(X)
    n_rows, n_columns = X.shape
    size = int(np.clip(SAMPLE_VALUES // max(n_columns, 1), MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS))
    if np.isnan(n_rows):
        return _sample_uncounted(X, size, seed, allow_nan)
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
    return _stacked(parts)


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


def _stacked(parts: Sequence[Checked]) -> Checked:
    return (
        sparse.vstack(parts, format="csr") if sparse.issparse(parts[0]) else np.concatenate(parts)
    )


def _sample_uncounted(X: Data, size: int, seed: int, allow_nan: bool) -> Checked:
    """Each row draws a lot, and the lowest lots of ever more blocks are kept."""
    import dask

    draw, merge = dask.delayed(_draw_lots), dask.delayed(_lowest_lots)
    tasks = [
        merge([draw(block, number, seed, allow_nan)], size)
        for number, block in enumerate(X.to_delayed()[:, 0])
    ]
    while len(tasks) > 1:
        tasks = [merge(tasks[first : first + 4], size) for first in range(0, len(tasks), 4)]
    return tasks[0].compute()[1]


def _draw_lots(block: Data, number: int, seed: int, allow_nan: bool) -> Lots:
    if n_rows := block.shape[0]:
        block = check_rows(block, name=f"Block {number} of X", allow_nan=allow_nan)
    return np.random.default_rng([seed, number]).random(n_rows), block


def _lowest_lots(parts: list[Lots], size: int) -> Lots:
    lots = np.concatenate([lots for lots, _ in parts])
    kept = np.sort(np.argsort(lots)[:size])
    return lots[kept], _stacked([rows for _, rows in parts])[kept]


def _map_block(
    block: Data, function: Callable[[Data], NDArray[Any]], empty: NDArray[Any]
) -> NDArray[Any]:
    return function(block) if block.shape[0] else empty
