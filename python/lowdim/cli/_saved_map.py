"""A map that a command wrote, read back to be drawn again."""

import re
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from lowdim._explore.scanpy import DEFAULT_KEY
from lowdim._tables.formats.h5ad import read_h5ad
from lowdim._tables.ids import is_id_name
from lowdim._tables.labels import with_labels
from lowdim._tables.numbers import read_categories
from lowdim._tables.options import Options
from lowdim._tables.source import read_table
from lowdim._tables.table import Table, is_text
from lowdim._tables.values import numbers_of
from lowdim._wording import counted, listed
from lowdim.cli._pictures import drawing
from lowdim.plot._page.contents import Contents


def read_saved_map(arguments: Namespace, options: Options) -> Contents:
    """Beside the coordinates, it has the file's other columns and those of --labels."""
    path, key, named = Path(arguments.input), arguments.key, arguments.names
    is_h5ad = path.suffix.lower() == ".h5ad"
    table = read_table(path, replace(options, use=(key or DEFAULT_KEY) if is_h5ad else key))
    axes = table.positions(options.columns, "columns") or _coordinates(table, path)
    Y = numbers_of(table, axes)
    Y = Y.toarray() if sparse.issparse(Y) else np.asarray(Y)
    if not (kept := np.isfinite(Y).all(axis=1)).any():
        raise ValueError(f"No row of {path} has coordinates.")
    names = listed([table.names[at] for at in axes])
    options.note("used", f"{counted(int(kept.sum()), 'row')}: {names}")

    if is_h5ad:  # The genes can colour and explain the map too.
        table = read_h5ad(path, options, needs_matrix=False)
    else:
        table = replace(table, columns=[_as_written(column) for column in table.columns])
    named_id = table.id if options.id is None else table.names[table.position(options.id, "id")]
    # The commands write the id first.
    is_unique = (
        table.matrix is None and 0 not in axes and len(pc.unique(table.cells(0))) == len(table)
    )
    table = replace(table, id=named_id or (table.names[0] if is_unique else None))
    if options.labels is not None:
        table = with_labels(table, options)
    color = options.color or table.label
    color = color and table.names[table.position(color, "color")]
    excluded = {table.names[at] for at in table.positions(options.exclude, "exclude")}
    # Without --id it may be any text, such as addresses, which a page must not hold unasked.
    id_name = table.id if named_id or (is_unique and is_id_name(table, 0)) else None
    more = [*table.positions(options.keep, "keep"), *range(table.matrix_width * is_h5ad)]
    shown = [*filter(None, (id_name, color)), *(table.names[at] for at in more)]
    shown = [name for name in shown if name not in excluded]
    own = f"{(key or DEFAULT_KEY).removeprefix('X_')}_cluster_name" if is_h5ad else "cluster_name"
    at = table.find(own) if named is None else table.position(named, "names")
    layers = [] if at is None or table.names[at] in excluded else [read_categories(table, at)[kept]]
    return replace(
        drawing(Y[kept], table, kept, (table.id, color), shown, arguments), layers=layers
    )


def _coordinates(table: Table, path: Path) -> list[int]:
    if table.matrix is not None:
        return list(range(table.matrix_width))
    # If the input had such a column too, the map's own comes later, with an underscore.
    matches = (re.fullmatch(r"component(\d+)_*", name) for name in table.names)
    found = {int(match[1]): at for at, match in enumerate(matches) if match}
    if not found:
        raise ValueError(
            f"{path} has no column component1; name the coordinates with --columns, "
            f"among {listed(table.names)}."
        )
    return [found[number] for number in sorted(found)]


def _as_written(column: pa.Array) -> pa.Array:
    """Without the apostrophe that guards a formula in a text file."""
    if not is_text(column):
        return column
    return pc.replace_substring_regex(column, r"^'(\s*[=+\-@])", r"\1")
