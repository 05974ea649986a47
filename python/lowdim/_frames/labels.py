"""Class labels, of which some may be unknown."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim._frames.cells import is_missing
from lowdim._frames.names import in_order


def label_codes(y: Any, n_rows: int, rows: Any = None) -> NDArray[np.int32]:
    """A number for each row's class, or -1 where its label is None, NaN, masked, empty or -1.

    `rows` is the index of the labelled table, if it has one.
    """
    if y is None:
        raise ValueError("label_weight needs labels: this requires y to be passed, but y is None.")
    y = in_order(y, rows, "y")
    labels = np.array(y, dtype=object)
    labels[np.ma.getmask(y) if np.ma.isMA(y) else False] = None
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(f"y must hold a label for each of {n_rows:,} rows, got {labels.shape}.")
    classes: dict[Any, int] = {}
    codes = [
        -1 if _is_unknown(label) else classes.setdefault(label, len(classes))
        for label in labels.ravel()
    ]
    if any(isinstance(label, float | np.floating) and label % 1 for label in classes):
        raise ValueError("y must hold classes, but it has fractions; put such numbers in bins.")
    return np.array(codes, np.int32)


def _is_unknown(label: Any) -> bool:
    # Among text, NumPy turns -1 and NaN into text too.
    return is_missing(label) or label in ("", -1, "-1", "nan")
