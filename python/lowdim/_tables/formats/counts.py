"""Matrix Market, alone or in the folder that 10x Genomics' Cell Ranger writes."""

import io
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import scipy.io
from scipy import sparse

from lowdim._tables.formats.arrays import matrix_table, unique_names
from lowdim._tables.formats.text import read_bytes
from lowdim._tables.options import Options
from lowdim._tables.table import Table


def read_counts(path: Path, options: Options) -> Table:
    """With its barcodes beside it, the file's columns are the cells, and become the rows."""
    if path.is_dir():
        if len(found := sorted(path.glob("*matrix.mtx*"))) != 1:
            raise ValueError(
                f"{path} is a folder with {len(found)} files named matrix.mtx; give a 10x folder "
                "with one, or a file."
            )
        path = found[0]
    data = read_bytes(path, options.encoding)
    try:
        matrix = scipy.io.mmread(io.BytesIO(data))
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{path} cannot be read as Matrix Market: {error}") from None
    prefix, is_tenx, _ = path.name.rpartition("matrix.mtx")

    def lines(*names: str) -> list[list[str]]:
        starts = tuple(f"{prefix}{name}.tsv" for name in names)
        files = sorted(file for file in path.parent.iterdir() if file.name.startswith(starts))
        text = read_bytes(files[0], options.encoding).decode() if files and is_tenx else ""
        return [line.split("\t") for line in text.splitlines() if line]

    cells, genes = lines("barcodes"), lines("features", "genes")
    if not cells and not genes:
        return matrix_table(sparse.csr_array(matrix) if sparse.issparse(matrix) else matrix, path)
    if (len(genes), len(cells)) != matrix.shape:
        raise ValueError(
            f"{path} has {matrix.shape[0]:,} genes by {matrix.shape[1]:,} cells, but the files "
            f"beside it list {len(genes):,} features and {len(cells):,} barcodes."
        )
    names = unique_names([gene[:2][-1] for gene in genes])
    table = replace(matrix_table(sparse.csr_array(matrix.T), path), names=names, has_header=True)
    table = table.annotated({"barcode": pa.array([cell[0] for cell in cells])})
    return replace(table, id=table.names[-1])
