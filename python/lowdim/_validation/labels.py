"""Class labels, of which some may be unknown."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def label_codes(y: Any, n_rows: int) -> NDArray[np.int32]:
    """A number for each row's class, or -1 where its label is None, NaN, empty or -1."""
    if y is None:
        raise ValueError("label_weight needs labels: this requires y to be passed, but y is None.")
    labels = np.asarray(y, dtype=object)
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
    # pandas' NA compares as NA, whose text is not "True".
    return label is None or str(label == label) != "True" or label in ("", -1)
