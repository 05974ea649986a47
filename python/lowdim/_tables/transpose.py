"""What `transpose` does to a table, before any column is chosen."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from scipy import sparse

from lowdim._frames.frames import default_name
from lowdim._frames.names import as_names
from lowdim._tables.choose import holds_numbers
from lowdim._tables.ids import is_id_name
from lowdim._tables.numbers import read_all_numbers, read_numbers
from lowdim._tables.options import Options
from lowdim._tables.table import Table, counting
from lowdim._tables.values import numbers_of
from lowdim._wording import counted, listed


def transposed(table: Table, options: Options) -> Table:
    """The columns of numbers become rows, named by the header.

    `id`, or else the first text column, names the new columns. A first column of numbers does so
    only if it has no name, or one like an id's. `exclude` may name the file's columns, and is left
    with its other names.
    """
    spans = {item: table.span(item) for item in table.items(options.exclude)}
    options.exclude = [item for item, span in spans.items() if not span]
    excluded = {at for span in spans.values() for at in span}
    typed = [at for at in range(table.matrix_width, len(table.names)) if at not in excluded]
    read_all_numbers(table, typed)
    text = [at for at in typed if table.names[at] in table.aside or not holds_numbers(table, at)]
    corner = [0] if table.has_header and 0 in typed and is_id_name(table, 0) else []
    sides = [table.find(options.id), table.find(table.id), *corner, *text]
    side = next((at for at in sides if at is not None), None)
    left_out = {*text, *excluded} - {side}
    if not (chosen := [at for at in range(len(table.names)) if at not in left_out and at != side]):
        raise ValueError(f"No column of numbers is left among {listed(table.names)}.")
    if dropped := [table.names[at] for at in sorted(left_out)]:
        options.note(
            "skipped", f"{counted(len(dropped), 'column')} before transposing: {listed(dropped)}"
        )
    names = [default_name(at) for at in range(len(table))]
    names = names if side is None else as_names(table.cells(side).to_pylist())
    turned = Table(names, [], counting(len(chosen)), side is not None)
    if table.matrix is None:
        turned = replace(turned, columns=_rows_as_columns(table, chosen))
    else:
        values = numbers_of(table, chosen).T
        turned = replace(turned, matrix=values.tocsr() if sparse.issparse(values) else values)
    if not table.has_header:
        return turned
    turned = turned.annotated({options.id or "id": pa.array([table.names[at] for at in chosen])})
    return replace(turned, id=turned.names[-1])


def _rows_as_columns(table: Table, chosen: list[int]) -> list[pa.Array]:
    """A row that is mostly text, such as the class of each sample, stays text."""
    bad_rows = np.concatenate([read_numbers(table, at).bad_rows for at in chosen])
    is_text = 2 * np.bincount(bad_rows, minlength=len(table)) > len(chosen)
    body = table
    if is_text.any():
        columns = [cells.filter(pa.array(~is_text)) for cells in table.columns]
        body = replace(table, columns=columns, row_numbers=table.row_numbers[~is_text])
    numbers = iter(numbers_of(body, chosen))
    return [
        pa.array([table.cells(at)[row].as_py() for at in chosen] if is_words else next(numbers))
        for row, is_words in enumerate(is_text)
    ]
