"""The places to draw, and the names of their axes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from lowdim import PCoA
from lowdim._frames.names import column_names, in_order, row_index
from lowdim._frames.rows import Data, check_rows


def read_map(Y: Data) -> tuple[NDArray[Any], list[str]]:
    """From coordinates, or from a fitted estimator."""
    model = Y if hasattr(Y, "fit") else None
    if model is not None:
        check_is_fitted(model)
        Y = model.embedding_
    points = check_rows(Y, name="Y")
    names = column_names(Y) or [f"component {at + 1}" for at in range(points.shape[1])]
    if isinstance(model, PCoA):
        shares = enumerate(model.explained_variance_ratio_, 1)
        names = [f"PCo {number} ({share:.1%})" for number, share in shares]
    return points, list(map(str, names))


def flat(points: NDArray[Any]) -> NDArray[Any]:
    """The first two coordinates. A single one is drawn against the row number."""
    return points[:, :2] if points.shape[1] > 1 else np.c_[points, np.arange(len(points))]


def has_axes(names: list[str]) -> bool:
    """Whether the axes mean something, as those of a PCoA or of named columns do."""
    return names[:2] != ["component 1", "component 2"]


def map_rows(Y: Data) -> Any:
    """The names of the map's rows, or None."""
    return getattr(Y, "_index", None) if hasattr(Y, "fit") else row_index(Y)


def beside_map(Y: Data, **inputs: Data) -> list[Data]:
    """The inputs with their rows in the order of the map's, where both have names.

    If the map has none, they are in the order of `data`, or else must agree among themselves.
    """
    rows, owner = map_rows(Y), "the map"
    if rows is None:
        owner = next((name for name, given in inputs.items() if row_index(given) is not None), "")
        rows = row_index(inputs.get(owner))
    ordered = {name: in_order(given, rows, name, owner) for name, given in inputs.items()}
    moved = [name for name in inputs if ordered[name] is not inputs[name]]
    if moved and owner not in ("the map", "data", "X"):
        raise ValueError(
            f"{owner} and {moved[0]} have their rows in different orders, and Y does not name its "
            "own; give Y an index, or sort them alike."
        )
    return list(ordered.values())
