"""What --transpose and --labels do to a table, before any column is chosen."""

import warnings
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from scipy import sparse

from lowdim._validation.distance_forms import as_names
from lowdim._validation.frames import default_name
from lowdim.cli._choose import holds_numbers, is_id_name, numbers_of
from lowdim.cli._formats.arrays import open_npy
from lowdim.cli._formats.arrow import read_arrow
from lowdim.cli._formats.grid import gather
from lowdim.cli._numbers import read_all_numbers
from lowdim.cli._read import ARROW_SUFFIXES, checked_suffix, open_grid
from lowdim.cli._report import counted, listed, say
from lowdim.cli._table import Table, counting


def transposed(table: Table, arguments: Namespace) -> Table:
    """The columns of numbers become rows, named by the header.

    --id, or else the first text column, names the new columns. A first column of numbers does so
    only if it has no name, or one like an id's.
    """
    given = None if arguments.id is None else table.find(arguments.id)
    known = read_all_numbers(table, range(table.matrix_width, len(table.names)))
    text = [
        at
        for at in known
        if table.names[at] in table.aside or not holds_numbers(table, at, known[at])
    ]
    if given is None and table.id is not None:
        given = table.find(table.id)
    if given is None and table.has_header and 0 in known and _is_corner(table.names[0]):
        given = 0
    side = next(iter(text), None) if given is None else given
    chosen = [at for at in range(len(table.names)) if at not in text and at != side]
    if not chosen:
        raise ValueError(f"No column of numbers is left among {listed(table.names)}.")
    if dropped := [table.names[at] for at in text if at != side]:
        say("skipped", f"{counted(len(dropped), 'column')} before transposing: {listed(dropped)}")
    values = numbers_of(table, chosen, known).T
    names = [default_name(at) for at in range(len(table))]
    if side is not None:
        names = as_names(table.cells(side).to_pylist())
    turned = Table(names, [], counting(len(chosen)), side is not None, matrix=values)
    if table.matrix is None:  # The default scaling is still that of a table.
        turned = replace(turned, matrix=None, columns=list(map(pa.array, values.T)))
    elif sparse.issparse(values):
        turned = replace(turned, matrix=values.tocsr())
    if not table.has_header:
        return turned
    turned = turned.annotated({arguments.id or "id": pa.array([table.names[at] for at in chosen])})
    return replace(turned, id=turned.names[-1])


def with_labels(table: Table, arguments: Namespace) -> Table:
    """With the columns of the file --labels: by id if one column has the ids, or else in order."""
    path = Path(arguments.labels)
    id_name = arguments.id if arguments.id and table.find(arguments.id) is not None else table.id
    ids = (
        []
        if id_name is None
        else as_names(table.cells(table.position(id_name, "--id")).to_pylist())
    )
    columns = _label_columns(path, arguments, ids, len(table))
    cells = {name: as_names(column.to_pylist()) for name, column in columns.items()} if ids else {}
    overlaps = {name: len(set(ids) & set(keys)) for name, keys in cells.items()}
    key = max(overlaps, key=overlaps.__getitem__, default=None)
    n_rows = len(next(iter(columns.values())))
    if key is not None and len(columns) > 1 and 2 * overlaps[key] > min(len(set(ids)), n_rows):
        position = {name: at for at, name in enumerate(cells[key])}
        if len(position) < n_rows:
            raise ValueError(f"--labels: an id repeats in column {key!r} of {path}; keep one row.")
        if absent := [name for name in ids if name not in position]:
            warnings.warn(f"{path} has no row for {listed(absent)}.", stacklevel=1)
        rows = pa.array([position.get(name) for name in ids], pa.int64())
        columns = {name: column.take(rows) for name, column in columns.items() if name != key}
        say("labels", f"{listed(list(columns))} from {path}, matched by {id_name}")
    elif n_rows != len(table):
        raise ValueError(
            f"--labels: {path} has {counted(n_rows, 'row')}, and the input {len(table):,}; give "
            "one for each row, or name with --id a column of ids that both files have."
        )
    else:
        say("labels", f"{listed(list(columns))} from {path}, matched in order")
    # A column that the table already has, as a map has of its input, is not wanted twice.
    same = [n for n, c in columns.items() if n in table.names and _equal(c, table, n)]
    joined = table.annotated({name: c for name, c in columns.items() if name not in same})
    return replace(joined, label=joined.names[-1]) if len(columns) == 1 and not same else joined


def _is_corner(name: str) -> bool:
    return name == default_name(0) or is_id_name(name)


def _equal(column: Any, table: Table, name: str) -> bool:
    return as_names(column.to_pylist()) == as_names(
        table.cells(table.names.index(name)).to_pylist()
    )


def _label_columns(path: Path, arguments: Namespace, ids: list[str], n_rows: int) -> dict[str, Any]:
    suffix = checked_suffix(path)
    if suffix == ".npy":
        if (array := open_npy(path)).size != len(array):
            raise ValueError(f"--labels: {path} has shape {array.shape}; it needs one label a row.")
        return {"label": pa.array(array.ravel().tolist())}
    if suffix in ARROW_SUFFIXES:
        table = read_arrow(path)
        return dict(zip(table.names, table.columns, strict=True))
    plain = Namespace(encoding=arguments.encoding, skip_rows=0, delimiter=None, sheet=None)
    rows = list(open_grid(path, plain, "labels").rows(strict=True))
    width = max(map(len, rows), default=0)
    if not width:
        raise ValueError(f"--labels: {path} is empty.")
    columns, _ = gather(enumerate(rows, 1), width)
    known = set(ids)
    has_ids = width > 1 and any(known.intersection(column[1:].to_pylist()) for column in columns)
    first = [column[0].as_py().strip() for column in columns]
    if known.isdisjoint(first) if has_ids else len(columns[0]) != n_rows:
        names = [name or default_name(at) for at, name in enumerate(first)]
        return {name: column[1:] for name, column in zip(names, columns, strict=True)}
    names = [f"label{at + 1}" for at in range(width - 1)] + ["label"]
    return dict(zip(names, columns, strict=True))
