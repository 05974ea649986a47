"""A file as rows to map, read as the command reads it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim._frames.rows import Checked


@dataclass(frozen=True)
class Dataset:
    """What `lowdim.read` found."""

    rows: Checked
    names: list[str]
    ids: list[str] | None
    other_columns: dict[str, NDArray[Any]]
    notes: list[str]
    positions: NDArray[np.int64]


def read(path: str | os.PathLike[str], **options: Any) -> Dataset:
    """Read a file as ``lowdim embed`` does. This needs the extra ``cli``.

    Parameters
    ----------
    path : str or path-like
        Text, a workbook, JSON Lines, Parquet, Feather, NumPy's files, .h5ad, .mtx or a 10x folder.
    **options
        The command's flags for reading, with ``_`` for ``-``: `id`, `label`, `labels`, `columns`,
        `exclude`, `keep`, `categories`, `categorical`, `scale`, `missing`, `metric`, `transpose`,
        `distances`, `similarities`, `use`, `sheet`, `encoding`, `delimiter`, `decimal`, `header`
        and `skip_rows`. Several columns may be a list of names.

    Returns
    -------
    dataset
        ``rows`` are the numbers to map, filled, encoded and scaled, and ``names`` those of their
        columns. ``ids`` name the rows, or are None. ``other_columns`` is a dict of those that
        describe the rows, such as the label and any text. ``notes`` are the lines of the command's
        summary. ``positions`` give each row's place in the file's table, from 0; they skip the
        rows that are empty or dropped.

    Examples
    --------
    >>> import lowdim, pathlib
    >>> _ = pathlib.Path("trees.csv").write_text("tree;height;girth\\nash;20,5;3\\nelm;31;4\\n")
    >>> data = lowdim.read("trees.csv", id="tree", scale="none")
    >>> data.ids, data.names, data.rows.tolist()
    (['ash', 'elm'], ['height', 'girth'], [[20.5, 3.0], [31.0, 4.0]])
    """
    from lowdim._tables.numbers import read_column, read_ids
    from lowdim._tables.options import Options
    from lowdim._tables.prepare import prepare_for_fit

    if "text" in options:
        raise TypeError("read maps no texts; use lowdim.explore, or pass that column as keep.")
    given = Options(**options)
    data = prepare_for_fit(Path(path), given)
    table, kept, id_name = data.table, data.kept, data.columns.id
    excluded = [] if given.distances else table.positions(given.exclude, "exclude")
    others = {}
    for at, name in enumerate(table.names):
        if (
            name != id_name
            and at not in excluded
            and (name in data.carried or name in table.aside - table.hidden)
        ):
            column = read_column(table, at)[kept]
            others[name] = column if isinstance(column, np.ndarray) else column.cells()
    items = data.distances and data.distances.names
    unnamed = None if hasattr(data.columns, "feature_names_in_") or given.distances else table.names
    return Dataset(
        data.X,
        items or data.columns.get_feature_names_out(unnamed).tolist(),
        None if id_name is None else read_ids(table, id_name, kept),
        others,
        [f"{topic}: {text}" for topic, text in given.notes],
        (np.arange(len(table)) if table.slots is None else table.slots)[kept],
    )
