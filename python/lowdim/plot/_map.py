"""The places to draw, and the names of their axes."""

from typing import Any

from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from lowdim import PCoA
from lowdim._validation.rows import Data, check_rows, column_names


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
