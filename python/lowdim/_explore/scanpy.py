"""A map and its clusters, where scanpy expects them in an AnnData."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from lowdim._explore.findings import Findings
from lowdim._explore.overview import is_axis
from lowdim._explore.sheet import spread
from lowdim._frames.cells import as_categories
from lowdim._frames.names import as_names, match
from lowdim._wording import listed, option

DEFAULT_KEY = "X_lowdim"


def checked_key(key: str | None, use: str | None) -> str:
    """In HDF5 a name is a path, and writing to one deletes what is there."""
    key = DEFAULT_KEY if key is None else key
    if "/" in key or "\0" in key or not key.strip(". "):
        raise ValueError(
            f"{option('key')} must be a plain name in obsm, without a slash, got {key!r}."
        )
    if key == use:
        raise ValueError(
            f"The map would replace {key!r}, which it is made of; pass another {option('key')}."
        )
    return key


def annotate(adata: Any, found: Findings, columns: dict[str, pa.Array], key: str) -> str:
    """Write `columns`, which have a row for each of the sheet's. Says what of scanpy's is stale."""
    key, rows = checked_key(key, found.columns.use), np.arange(len(found.sheet))
    names, cells = as_names(found.sheet.labels(rows)), as_names(adata.obs_names)
    if found.held.id is None and len(rows) == len(cells):
        names = cells
    # The further name keeps cells that are only numbered from being matched in order.
    others = [""] * (names != cells)
    places = match(names, cells + others, "The AnnData", "row", "the exploration")
    if places is None and len(rows) != len(cells):
        raise ValueError(f"The AnnData has {len(cells):,} cells, and {len(rows):,} were explored.")
    obsm, obs = entries(key, spread(columns, rows if places is None else places, len(cells)))
    stale = stale_results([name for name in obs if name in adata.obs], adata.uns)
    adata.obsm.update(obsm)
    for name, values in obs.items():
        adata.obs[name] = values
    return stale


def entries(key: str, columns: Mapping[str, pa.Array]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those of obsm and of obs. The columns of obs are named after the map."""
    axes = [name for name in columns if is_axis(name)]
    places = [columns[name].to_numpy(zero_copy_only=False) for name in axes]
    obs = {
        f"{key.removeprefix('X_')}_{name.replace('/', '_')}": _for_obs(cells)
        for name, cells in columns.items()
        if name not in axes
    }
    return {key: np.column_stack(places)} if places else {}, obs


def stale_results(columns: Collection[str], uns: Mapping[str, Any]) -> str:
    """A sentence on scanpy's results that rest on `columns` as they were, or an empty one."""
    stale = [
        f"uns[{key!r}]"
        for key, entry in uns.items()
        if any(key in (f"{c}_colors", f"{c}_sizes") or c in _grouped_by(entry) for c in columns)
    ]
    return (
        f"These rest on the earlier clusters; delete or compute them again: {listed(stale)}."
        * bool(stale)
    )


def _grouped_by(entry: Any) -> list[str]:
    """The columns that markers, a dendrogram or PAGA were computed for."""
    if not isinstance(entry, Mapping):
        return []
    parts = [entry, *([entry["params"]] if isinstance(entry.get("params"), Mapping) else [])]
    return [
        str(n) for p in parts for key in ("groupby", "groups") for n in np.ravel(p.get(key, []))
    ]


def _for_obs(cells: Any) -> Any:
    """Fractions as they are, and anything else as the categories of text that scanpy expects."""
    import pandas

    if pa.types.is_floating(cells.type):
        return cells.to_numpy(zero_copy_only=False)
    column = as_categories(cells.to_pylist())
    return pandas.Categorical.from_codes(column.codes, pandas.Index(column.levels, dtype=object))
