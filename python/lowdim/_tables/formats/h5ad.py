"""AnnData's files."""

import warnings
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from lowdim._frames.cells import is_missing
from lowdim._frames.names import column_names, is_numbered
from lowdim._frames.rows import check_rows, matrix_of
from lowdim._tables.formats.arrays import matrix_table, unique_names
from lowdim._tables.formats.arrow import arrow_column
from lowdim._tables.formats.counts import only_genes
from lowdim._tables.options import Options
from lowdim._tables.table import Table, counting, free_name, is_text
from lowdim._wording import listed, option

#: The columns of `var` that hold the genes' symbols, where accessions name them.
SYMBOLS = ("feature_name", "gene_symbols", "gene_symbol", "gene_name", "gene_names", "symbol")


def read_h5ad(path: Path, options: Options, needs_matrix: bool = True) -> Table:
    with closing((data := open_h5ad(path, backed="r")).file):
        return anndata_table(data, options, needs_matrix)


def gene_table(data: Any) -> Table:
    """The genes of `raw`, or else of X, under their symbols, and the columns of obs."""
    source = data if data.raw is None else data.raw
    table = anndata_table(data, Options(use=None if source is data else "raw"), needs_matrix=False)
    known = {str(name).lower(): name for name in source.var.columns}
    column = next((known[name] for name in SYMBOLS if name in known), None)
    if column is None or table.matrix is None:
        return table
    pairs = zip(source.var[column], table.names, strict=False)
    symbols = [name if is_missing(symbol) or not symbol else str(symbol) for symbol, name in pairs]
    others = table.names[table.matrix_width :]
    return replace(table, names=unique_names([*others, *symbols])[len(others) :] + others)


def anndata_table(data: Any, options: Options, needs_matrix: bool = True) -> Table:
    """`use` is X, raw, or a key of obsm or of the layers. The columns of obs are set aside."""
    path = data.filename or "The AnnData"
    has_matrix = "X" in data.file if data.isbacked else data.X is not None
    use = options.use
    # Asking for the key None would be asking for X.
    others = [key for key in (*data.obsm, *data.layers) if key is not None]
    choices = ["X"] * has_matrix + others + ["raw"] * (data.raw is not None)
    obs = {str(name): arrow_column(cells) for name, cells in data.obs.items()}
    id_name = free_name(str(data.obs_names.name or "obs_names"), obs)
    obs = {id_name: pa.array(list(data.obs_names))} | obs
    if (use or "X") in choices:
        if use is None and "X_pca" in data.obsm and needs_matrix:
            options.note(
                "note", f"X is read; {option('use', 'X_pca')} takes its principal components"
            )
        table = _matrix(data, use or "X", path)
        if use not in data.obsm:
            kinds = (data.raw if use == "raw" else data).var.get("feature_types", ())
            table = only_genes(table, list(kinds), options) if needs_matrix else table
        table = table.annotated(obs)
    elif use is None and not needs_matrix:
        table = Table([*obs], [*obs.values()], counting(data.n_obs), aside=frozenset(obs))
    elif not choices:
        raise ValueError(f"{path} holds no matrix: it has no X, layer or entry of obsm.")
    else:
        raise ValueError(
            f"{path} has no {use or 'X'!r}; it has {listed(choices)}. Pass {option('use')}."
        )
    names = table.names[table.matrix_width :]
    text = {name for name, cells in zip(names, table.columns, strict=True) if is_text(cells)}
    return replace(table, id=names[0], text=frozenset(text))


def _matrix(data: Any, use: str, path: Path | str) -> Table:
    source = data.raw if use == "raw" else data
    stored = data.obsm[use] if use in data.obsm else data.layers.get(use)
    if (names := column_names(stored)) is not None:
        stored = check_rows(stored, name=f"obsm[{use!r}]", allow_nan=True)
    matrix = matrix_of(source.X if stored is None else stored)
    table = matrix_table(
        sparse.csr_array(matrix) if sparse.issparse(matrix) else np.asarray(matrix), path
    )
    if use not in data.obsm:
        names = list(source.var_names)
    elif names is None or is_numbered(names):
        names = [f"{use}{at + 1}" for at in range(table.matrix_width)]
    return replace(table, names=unique_names(list(map(str, names))), has_header=True)


def open_h5ad(path: Path, backed: Any) -> Any:
    import anndata

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Of old layouts and of names that repeat.
            return anndata.read_h5ad(path, backed=backed)
    except Exception as error:  # HDF5's and AnnData's readers each have several kinds.
        raise ValueError(f"{path} cannot be read as AnnData: {error}") from None
