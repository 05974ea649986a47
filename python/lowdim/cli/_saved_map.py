"""A map that a command wrote, read back to be drawn again."""

import re
from argparse import Namespace
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from lowdim.cli._choose import numbers_of
from lowdim.cli._formats.h5ad import DEFAULT_KEY
from lowdim.cli._pictures import Drawing
from lowdim.cli._read import read_table
from lowdim.cli._report import counted, listed, say
from lowdim.cli._reshape import with_labels
from lowdim.cli._table import Table


def read_saved_map(arguments: Namespace) -> Drawing:
    """Beside the coordinates, it has the file's other columns and those of --labels."""
    is_h5ad = arguments.input.lower().endswith(".h5ad")
    use = (arguments.key or DEFAULT_KEY) if is_h5ad else arguments.key
    table = read_table(Namespace(**vars(arguments) | {"use": use}))
    axes = _coordinates(table, arguments)
    Y = numbers_of(table, axes, {})
    Y = Y.toarray() if sparse.issparse(Y) else np.asarray(Y)
    kept = np.isfinite(Y).all(axis=1)
    if not kept.any():
        raise ValueError(f"No row of {arguments.input} has coordinates.")
    say("used", f"{counted(int(kept.sum()), 'row')}: {listed([table.names[at] for at in axes])}")

    if is_h5ad:  # The genes can colour and explain the map too.
        table = read_table(Namespace(**vars(arguments) | {"use": arguments.use or "X"}))
    else:
        columns = [_as_written(column) for column in table.columns]
        table = replace(table, columns=columns, vectors=frozenset(table.names[at] for at in axes))
    if arguments.id is not None:
        table = replace(table, id=table.names[table.position(arguments.id, "--id")])
    elif table.id is None and table.matrix is None and 0 not in axes:
        # The commands write the id first.
        is_unique = len(pc.unique(table.cells(0))) == len(table)
        table = replace(table, id=table.names[0]) if is_unique else table
    if arguments.labels is not None:
        table = with_labels(table, arguments)
    color = arguments.color or table.label
    color = color and table.names[table.position(color, "--color")]
    return Drawing(Y[kept], table, kept, table.id, color)


def _coordinates(table: Table, arguments: Namespace) -> list[int]:
    if arguments.columns:
        return table.positions(arguments.columns, "--columns")
    if table.matrix is not None:
        return list(range(table.matrix_width))
    # If the input had such a column too, the map's own comes later, with an underscore.
    matches = (re.fullmatch(r"component(\d+)_*", name) for name in table.names)
    found = {int(match[1]): at for at, match in enumerate(matches) if match}
    if not found:
        raise ValueError(
            f"{arguments.input} has no column component1; name the coordinates with --columns, "
            f"among {listed(table.names)}."
        )
    return [found[number] for number in sorted(found)]


def _as_written(column: pa.Array) -> pa.Array:
    """Without the apostrophe that guards a formula in a text file."""
    if column.type not in (pa.string(), pa.large_string()):
        return column
    return pc.replace_substring_regex(column, r"^'(\s*[=+\-@])", r"\1")
