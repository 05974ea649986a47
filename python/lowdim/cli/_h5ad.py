"""A map added to an .h5ad, beside everything else in it."""

import shutil
from argparse import Namespace
from pathlib import Path
from typing import Any

import pyarrow as pa
from numpy.typing import NDArray

from lowdim._frames.cells import as_categories
from lowdim._tables.formats.h5ad import open_h5ad
from lowdim.cli._report import say

DEFAULT_KEY = "X_lowdim"


def checked_key(arguments: Namespace, use: str | None) -> str:
    """In HDF5 a name is a path, and writing to one deletes what is there."""
    key = DEFAULT_KEY if arguments.key is None else arguments.key
    if "/" in key or "\0" in key or not key.strip(". "):
        raise ValueError(f"--key must be a plain name in obsm, without a slash, got {key!r}.")
    if key == use:
        raise ValueError(f"The map would replace {key!r}, which it is made of; pass another --key.")
    return str(key)


def write_h5ad(
    path: Path, source: Path, key: str, Y: NDArray[Any] | None, more: dict[str, Any]
) -> None:
    """A copy of `source`, with any map in obsm, and `more` columns in obs under the map's name."""
    import h5py
    from anndata.io import write_elem

    maps = {} if Y is None else {key: Y}
    prefix = key.removeprefix("X_")
    columns = {
        f"{prefix}_{name.replace('/', '_')}": _for_obs(cells) for name, cells in more.items()
    }
    shutil.copyfile(source, path)
    with h5py.File(path, "r+") as file:
        if isinstance(file.get("obsm"), h5py.Group):
            _tell({"obsm": (maps, file["obsm"]), "obs": (columns, file["obs"])})
            for group, entries in (("obsm", maps), ("obs", columns)):
                for name, values in entries.items():
                    write_elem(file[group], name, values)
            if columns:
                order = dict.fromkeys([*file["obs"].attrs["column-order"], *columns])
                file["obs"].attrs["column-order"] = list(order)
            return
    # The oldest layout keeps all of obsm in one array, to which nothing can be added.
    data = open_h5ad(source, backed=None)
    _tell({"obsm": (maps, data.obsm), "obs": (columns, data.obs)})
    data.obsm.update(maps)
    data.obs = data.obs.assign(**columns)
    data.write_h5ad(path)


def _for_obs(cells: Any) -> Any:
    """Fractions as they are, and anything else as the categories of text that scanpy expects."""
    import pandas

    if pa.types.is_floating(cells.type):
        return cells.to_numpy(zero_copy_only=False)
    column = as_categories(cells.to_pylist())
    return pandas.Categorical.from_codes(column.codes, pandas.Index(column.levels, dtype=object))


def _tell(groups: dict[str, tuple[Any, Any]]) -> None:
    taken = [f"{group}[{k!r}]" for group, (new, old) in groups.items() for k in new if k in old]
    if taken:
        say("replaced", f"the earlier {', '.join(taken)}; --key gives another name")
