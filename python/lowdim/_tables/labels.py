"""The columns of `labels`, joined to a table."""

import warnings
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from lowdim._frames.frames import default_name
from lowdim._frames.names import as_names, folded, match
from lowdim._tables.formats.arrays import open_npy
from lowdim._tables.formats.grid import body_of
from lowdim._tables.formats.layout import HEAD_ROWS, aligned
from lowdim._tables.ids import is_id, is_id_name
from lowdim._tables.numbers import read_numbers
from lowdim._tables.options import Options
from lowdim._tables.source import TYPED_SUFFIXES, checked_suffix, open_grid, read_table
from lowdim._tables.table import Table, counting
from lowdim._wording import counted, listed, option


def with_labels(table: Table, options: Options) -> Table:
    """By name if both files name their rows, and else in order."""
    path, keys = Path(options.labels or ""), _keys(table, options)
    other = _read_labels(path, options, table, keys)
    columns = {n: other.cells(n) for n in other.names if n not in other.hidden}
    own, key = _key_pair(table, keys, other)
    if key is None:
        rows, how = _in_order(table, other, path), "in order"
    else:
        ids, how = _names(table, own), f"by {own}"
        found = match(
            ids,
            _names(other, key),
            f"{option('labels')}: {path}",
            "row",
            "the input",
            may_lack=True,
        )
        rows = _in_order(table, other, path) if found is None else found
        if absent := [name for name, at in zip(ids, rows, strict=True) if at < 0]:
            warnings.warn(f"{path} has no row for {listed(absent)}.", stacklevel=1)
        columns.pop(key, None)
    columns = {name: c.take(pa.array(rows, mask=rows < 0)) for name, c in columns.items()}
    options.note("labels", f"{listed(list(columns))} from {path}, matched {how}")
    # A column that the table already has, as a map has of its input, is not wanted twice.
    twins = [name for name in columns if name in table.names]
    same = [name for name in twins if _names(table, name) == as_names(columns[name].to_pylist())]
    joined = table.annotated({name: c for name, c in columns.items() if name not in same})
    return replace(joined, label=joined.names[-1]) if len(columns) == 1 and not same else joined


def _names(table: Table, column: str) -> list[str]:
    return as_names(table.cells(column).to_pylist())


def _keys(table: Table, options: Options) -> dict[str, set[str]]:
    """The id, or else the columns that may be one, with their cells."""
    for name in (options.id, table.id):
        if (at := table.find(name)) is not None:
            return {table.names[at]: {*map(folded, _names(table, table.names[at]))}}
    names = [
        name
        for at, name in enumerate(table.names[table.matrix_width :], table.matrix_width)
        if name not in table.vectors
        and (read_numbers(table, at).are_words or name in table.text or is_id(table, at))
    ]
    return {name: {*map(folded, _names(table, name))} for name in names}


def _key_pair(table: Table, keys: dict[str, set[str]], other: Table) -> tuple[str, str | None]:
    """The column of each file that names the rows, if both have one."""
    twins = {
        table.names[at]: name
        for name in other.names
        if table.has_header and other.has_header and (at := table.find(name)) is not None
    }
    scores = {}
    for at, name in enumerate(other.names if len(other.names) > 1 else []):
        cells = {*map(folded, _names(other, name))} if name not in other.vectors else set()
        is_unique = len({*_names(other, name)}) == len(other) if cells else False
        for own, ids in keys.items():
            is_twin, is_distinct = twins.get(own) == name, 2 * len(ids) > len(table)
            share = len(ids & cells) / max(1, min(len(ids), len(cells)))
            is_namer = other.has_header and is_id_name(other, at) and len(keys) == 1
            is_namer &= is_id_name(table, table.names.index(own)) or own == table.id
            if (is_twin and (is_unique or is_distinct)) or (
                is_distinct and 2 * len(cells) > len(other) and (share > 0.5 or is_namer)
            ):
                scores[own, name] = is_unique, is_twin, len(ids & cells)
    if scores:
        return max(scores, key=scores.__getitem__)
    # Order is no ground where it makes a column that both files have disagree.
    for own, name in twins.items() if len(table) == len(other) else ():
        ours, theirs = _names(table, own), _names(other, name)
        if ours != theirs and (own in keys or sorted(ours) == sorted(theirs)):
            if len({*theirs}) == len(theirs) and len(other.names) > 1:
                return own, name
            raise ValueError(
                f"{option('labels')}: both files have a column {name!r}, and it differs row by "
                "row; name "
                f"with {option('id')} a column of ids that both have, or rename that column."
            )
    return "", None


def _in_order(table: Table, other: Table, path: Path) -> np.ndarray:
    """Empty rows count, if that gives both files as many."""
    ours, theirs = (np.arange(len(t)) if t.slots is None else t.slots for t in (table, other))
    if ours[-1] == theirs[-1]:
        rows = np.full(ours[-1] + 1, -1)
        rows[theirs] = np.arange(len(theirs))
        return np.asarray(rows[ours])
    if len(other) != len(table):
        raise ValueError(
            f"{option('labels')}: {path} has {counted(len(other), 'row')}, and the input "
            f"{len(table):,}; "
            f"give one for each row, or name with {option('id')} a column of ids that both files "
            "have."
        )
    return np.arange(len(table))


def _read_labels(path: Path, options: Options, table: Table, keys: dict[str, set[str]]) -> Table:
    plain = Options(encoding=options.encoding)
    if (suffix := checked_suffix(path)) == ".npy":
        if (array := open_npy(path)).size != len(array):
            raise ValueError(
                f"{option('labels')}: {path} has shape {array.shape}; it needs one label a row."
            )
        return Table(["label"], [pa.array(array.ravel().tolist())], counting(len(array)), False)
    if suffix in TYPED_SUFFIXES:
        return read_table(path, plain, expand_vectors=False)
    grid = open_grid(path, plain, "labels")
    head = [(at, row) for at, row in enumerate(islice(grid.rows(), HEAD_ROWS)) if any(row)]
    if not head:
        raise ValueError(f"{option('labels')}: {path} is empty.")
    (top, first), width = head[0], len(head[-1][1])
    names = [name.strip() or default_name(at) for at, name in enumerate(aligned(first, width))]
    unnamed = [f"label{at + 1}" for at in range(width - 1)] + ["label"]
    try:
        headed = body_of(grid, top + 1, names, True) if len(head) > 1 else None
        whole = body_of(grid, top, unnamed, False) if len(first) == width else None
    except ValueError as error:
        if "Two columns" not in str(error):
            raise ValueError(f"{option('labels')}: {path}: {error}") from None
        return body_of(grid, top, unnamed, False)
    if headed is None or whole is None:
        return headed or body_of(grid, top, unnamed, False)
    # The first row is a header unless it holds an id, or else unless the count needs it.
    _, key = _key_pair(table, keys, whole)
    if key is not None:
        return (
            whole if any(folded(_names(whole, key)[0]) in ids for ids in keys.values()) else headed
        )
    n_rows = {len(table), len(table) if table.slots is None else table.slots[-1] + 1}
    is_header = table.has_header and any(table.find(name) is not None for name in first)
    n_whole = len(whole) if whole.slots is None or width > 1 else whole.slots[-1] + 1
    return whole if n_whole in n_rows and not is_header else headed
