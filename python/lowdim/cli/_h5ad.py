"""A map added to an .h5ad, beside everything else in it."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lowdim._explore.scanpy import entries, stale_results
from lowdim._tables.formats.h5ad import open_h5ad
from lowdim.cli._report import say


def write_h5ad(path: Path, source: Path, key: str, ours: dict[str, Any]) -> None:
    """A copy of `source`, with any map in obsm, and our other columns in obs under its name."""
    import h5py
    from anndata.io import read_elem, write_elem

    maps, columns = entries(key, ours)
    shutil.copyfile(source, path)
    with h5py.File(path, "r+") as file:
        if isinstance(file.get("obsm"), h5py.Group):
            _tell(
                {"obsm": (maps, file["obsm"]), "obs": (columns, file["obs"])},
                lambda: read_elem(file["uns"]) if "uns" in file else {},
            )
            for group, new in (("obsm", maps), ("obs", columns)):
                for name, values in new.items():
                    write_elem(file[group], name, values)
            if columns:
                order = dict.fromkeys([*file["obs"].attrs["column-order"], *columns])
                file["obs"].attrs["column-order"] = list(order)
            return
    # The oldest layout keeps all of obsm in one array, to which nothing can be added.
    data = open_h5ad(source, backed=None)
    _tell({"obsm": (maps, data.obsm), "obs": (columns, data.obs)}, lambda: data.uns)
    data.obsm.update(maps)
    data.obs = data.obs.assign(**columns)
    data.write_h5ad(path)


def _tell(groups: dict[str, tuple[Any, Any]], read_uns: Callable[[], Any]) -> None:
    taken = [f"{group}[{k!r}]" for group, (new, old) in groups.items() for k in new if k in old]
    if taken:
        new, old = groups["obs"]
        stale = stale_results([name for name in new if name in old], read_uns())
        say(
            "replaced", f"the earlier {', '.join(taken)}; --key gives another name. {stale}".strip()
        )
