"""AnnData's files: a matrix in, and the map out beside everything else."""

import shutil
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from lowdim._validation.rows import matrix_of
from lowdim.cli._report import listed, say
from lowdim.cli._table import Table, counting

DEFAULT_KEY = "X_lowdim"


def read_h5ad(path: Path, use: str | None) -> Table:
    """`use` is X, raw, or a key of obsm or of the layers. The columns of obs are set aside."""
    from anndata.utils import make_index_unique

    data = _open(path, backed="r")
    try:
        # Asking for the key None would be asking for X.
        others = [key for key in (*data.obsm, *data.layers) if key is not None]
        choices = ["X"] * ("X" in data.file) + others + ["raw"] * (data.raw is not None)
        if (use or "X") not in choices:
            raise ValueError(f"--use: {path} has no {use or 'X'!r}; it has {listed(choices)}.")
        if use is None and "X_pca" in data.obsm:
            say("note", "X is read; --use X_pca takes the principal components in this file")
        source = data.raw if use == "raw" else data
        matrix = data.obsm[use] if use in data.obsm else data.layers[use] if use in others else None
        matrix = matrix_of(source.X if matrix is None else matrix)
        matrix = sparse.csr_array(matrix) if sparse.issparse(matrix) else np.asarray(matrix)
        if use in data.obsm:
            names = [f"{use}{at + 1}" for at in range(matrix.shape[1])]
        else:
            names = list(make_index_unique(source.var_names.astype(str)))
        obs = {data.obs_names.name or "obs_names": pa.array(list(data.obs_names))}
        obs |= {str(name): pa.array(cells, from_pandas=True) for name, cells in data.obs.items()}
    finally:
        data.file.close()
    table = Table(names, [], counting(matrix.shape[0]), matrix=matrix).annotated(obs)
    text = {n for n, c in zip(table.names[len(names) :], obs.values(), strict=True) if _is_text(c)}
    return replace(table, id=table.names[len(names)], text=frozenset(text))


def write_h5ad(path: Path, source: Path, key: str, Y: NDArray[Any]) -> None:
    """A copy of `source`, with the map in obsm."""
    import h5py
    from anndata.io import write_elem

    shutil.copyfile(source, path)
    with h5py.File(path, "r+") as file:
        if isinstance(file.get("obsm"), h5py.Group):
            write_elem(file["obsm"], key, Y)
            return
    # The oldest layout keeps all of obsm in one array, to which nothing can be added.
    data = _open(source, backed=None)
    data.obsm[key] = Y
    data.write_h5ad(path)


def _is_text(column: pa.Array) -> bool:
    return column.type in (pa.string(), pa.large_string())


def _open(path: Path, backed: Any) -> Any:
    import anndata

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Of old layouts and of names that repeat.
            return anndata.read_h5ad(path, backed=backed)
    except Exception as error:  # HDF5's and AnnData's readers each have several kinds.
        raise ValueError(f"{path} cannot be read as AnnData: {error}") from None
