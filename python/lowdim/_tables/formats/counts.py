"""Matrix Market, alone or in the folder that 10x Genomics' Cell Ranger writes."""

import io
import re
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import scipy.io
from scipy import sparse

from lowdim._tables.formats.arrays import matrix_table, unique_names
from lowdim._tables.formats.text import read_bytes
from lowdim._tables.options import Options
from lowdim._tables.table import Table
from lowdim._wording import listed, option

GENES = "Gene Expression"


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
        with warnings.catch_warnings(action="ignore"):  # Of the kind of sparse matrix to come.
            matrix = scipy.io.mmread(io.BytesIO(data))
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{path} cannot be read as Matrix Market: {error}") from None
    cells, genes = (
        _list_beside(path, names, options) for names in ("barcodes", "features|genes|peaks")
    )
    if (len(genes), len(cells)) != matrix.shape:
        if (cells or genes) and "matrix.mtx" in path.name:
            raise ValueError(
                f"{path} has {matrix.shape[0]:,} genes by {matrix.shape[1]:,} cells, but the files "
                f"beside it list {len(genes):,} features and {len(cells):,} barcodes."
            )
        if cells or genes:
            options.note("note", "the barcodes and features beside the matrix do not fit its shape")
        return matrix_table(sparse.csr_array(matrix) if sparse.issparse(matrix) else matrix, path)
    is_peaks = all(len(gene) > 2 and gene[1].isdecimal() and gene[2].isdecimal() for gene in genes)
    names = unique_names(["{}:{}-{}".format(*g) if is_peaks else g[:2][-1] for g in genes])
    table = replace(matrix_table(sparse.csr_array(matrix.T), path), names=names, has_header=True)
    table = only_genes(table, ["".join(gene[2:3]) for gene in genes], options)
    table = table.annotated({"barcode": pa.array([cell[0] for cell in cells])})
    return replace(table, id=table.names[-1])


def only_genes(table: Table, kinds: list[str], options: Options) -> Table:
    """With the other kinds of features set aside, such as antibodies and the samples' tags."""
    others = {name: kind for name, kind in zip(table.names, kinds, strict=False) if kind != GENES}
    if not others or GENES not in kinds:
        return table
    found = listed([f"{count:,} of {kind}" for kind, count in Counter(others.values()).items()])
    options.note(
        "features", f"only genes are mapped, and not {found}; {option('columns')} takes any"
    )
    return replace(table, aside=frozenset(others), hidden=frozenset(others))


def _list_beside(path: Path, names: str, options: Options) -> list[list[str]]:
    """The one whose name, up to that word, begins as the matrix's does for longest."""
    found = (
        re.fullmatch(rf"(.*)(?:{names})\.(?:tsv|bed)(\.\w+)?", f.name)
        for f in path.parent.iterdir()
    )
    files = sorted(
        (-len(name[1]), name[0]) for name in found if name and path.name.startswith(name[1])
    )
    text = read_bytes(path.with_name(files[0][1]), options.encoding).decode() if files else ""
    return [line.split("\t") for line in text.splitlines() if line]
