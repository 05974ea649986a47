"""NumPy's and SciPy's files."""

import zipfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from lowdim._frames.frames import default_name
from lowdim._tables.table import Table, counting
from lowdim._wording import listed, option


def open_npy(path: Path) -> NDArray[Any]:
    """Left on disk."""
    try:
        return np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except Exception as error:  # NumPy's header parser has several kinds.
        raise ValueError(f"{path} is not a whole .npy file of numbers: {error}") from None


def read_npz(path: Path, use: str | None) -> Table:
    """A sparse matrix, or one matrix among named arrays. Those of one value a row describe it."""
    try:
        if not zipfile.is_zipfile(path):
            raise ValueError("it is not a complete archive.")
        with np.load(path, allow_pickle=False) as file:
            is_sparse = {"format", "shape", "data"} <= {*file}
            arrays = {"": sparse.csr_array(sparse.load_npz(path))} if is_sparse else dict(file)
    except Exception as error:  # The zip and .npy readers each have several kinds.
        raise ValueError(f"{path} cannot be read as .npz: {error}") from None
    matrices = [name for name, array in arrays.items() if array.ndim == 2]
    if use is None and len(matrices) == 1:
        use = matrices[0]
    if use not in matrices:
        raise ValueError(
            f"Choose a matrix of {path} with {option('use')}; "
            f"it has {listed(matrices or ['none'])}."
        )
    table = matrix_table(arrays[use], path)
    others = {name: a for name, a in arrays.items() if a.shape == (len(table),)}
    return table.annotated({name: pa.array(array.tolist()) for name, array in others.items()})


def matrix_table(matrix: Any, path: Path | str) -> Table:
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise ValueError(
            f"{path} holds {matrix.dtype} of shape {matrix.shape}; it needs rows and columns of "
            "numbers."
        )
    names = [default_name(at) for at in range(matrix.shape[1])]
    return Table(names, [], counting(matrix.shape[0]), has_header=False, matrix=matrix)


def unique_names(names: list[str]) -> list[str]:
    """As AnnData numbers the genes that repeat: A, A-1, A-2."""
    taken, repeats = set(names), Counter[str]()
    for at, name in enumerate(names := list(names)):
        while repeats[name] and f"{name}-{repeats[name]}" in taken:
            repeats[name] += 1
        names[at] = f"{name}-{repeats[name]}" if repeats[name] else name
        repeats[name] += 1
    return names
