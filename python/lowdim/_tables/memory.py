"""From a frame, an array or a sparse matrix in memory to a table."""

from dataclasses import replace

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from lowdim._frames.cells import as_text
from lowdim._frames.names import row_index
from lowdim._frames.rows import Data, matrix_of
from lowdim._tables.formats.arrays import matrix_table
from lowdim._tables.formats.arrow import arrow_column
from lowdim._tables.table import Table, counting, free_name
from lowdim._tables.vectors import with_vectors


def table_of(data: Data) -> Table:
    """Text is read as in a CSV file, so it may spell numbers. A pandas index names the rows."""
    if (index := row_index(data)) is not None:
        names, cells = list(map(str, data.columns)), [column for _, column in data.items()]
    elif isinstance(frame := nw.from_native(data, pass_through=True), nw.DataFrame):
        stored = frame.to_arrow()
        names, cells = stored.column_names, stored.columns
    elif sparse.issparse(data):
        return matrix_table(sparse.csr_array(data), "The input")
    else:
        return matrix_table(np.asarray(matrix_of(data, "The input")), "The input")
    table = with_vectors(Table(names, list(map(arrow_column, cells)), counting(len(data))))
    if index is None or (index.name is None and np.array_equal(index, np.arange(len(index)))):
        return table
    name = free_name(str(index.name or "index"), table.names)
    ids = index if index.nlevels == 1 else [", ".join(map(as_text, key)) for key in index]
    return replace(table.annotated({name: arrow_column(ids)}), id=name)
