"""A map added to an .h5ad, beside everything else in it."""

import shutil
from argparse import Namespace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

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


def write_h5ad(path: Path, source: Path, key: str, Y: NDArray[Any]) -> None:
    """A copy of `source`, with the map in obsm."""
    import h5py
    from anndata.io import write_elem

    shutil.copyfile(source, path)
    with h5py.File(path, "r+") as file:
        if isinstance(file.get("obsm"), h5py.Group):
            _tell(key, file["obsm"])
            write_elem(file["obsm"], key, Y)
            return
    # The oldest layout keeps all of obsm in one array, to which nothing can be added.
    data = open_h5ad(source, backed=None)
    _tell(key, data.obsm)
    data.obsm[key] = Y
    data.write_h5ad(path)


def _tell(key: str, entries: Any) -> None:
    if key in entries:
        say("replaced", f"the earlier obsm[{key!r}]; --key gives the map another name")
