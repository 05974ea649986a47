"""The rows that `partial_fit` adds. They are kept apart, so that the fitted ones are not copied."""

from collections.abc import Mapping
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import sparse

from lowdim._estimators.kept_rows import KEPT_ROWS, kept_attributes, kept_rows
from lowdim._frames.rows import Checked
from lowdim._io.fields import Array, Field

#: Those of `KEPT_ROWS`, under names and with numbers of rows of their own.
ADDED_ROWS: dict[str, Field] = {
    f"_added{name}": replace(field, shape=(f"added {field.shape[0]}", *field.shape[1:]))
    for name, field in KEPT_ROWS.items()
    if isinstance(field, Array)
}


def added_attributes(X: Checked | None) -> dict[str, Any]:
    """The values of `ADDED_ROWS`."""
    kept = kept_attributes(X)
    return {f"_added{name}": kept[name] for name in KEPT_ROWS}


def added_rows(attributes: Mapping[str, Any], n_features: int) -> Checked | None:
    """The rows that `added_attributes` was given."""
    kept = {name: attributes[f"_added{name}"] for name in KEPT_ROWS}
    if all(value is None for value in kept.values()):
        return None
    return kept_rows(SimpleNamespace(n_features_in_=n_features, **kept))


def stacked(first: Checked | None, second: Checked) -> Checked:
    """A copy of both, which is sparse if the first is."""
    if first is None:
        return second.copy()
    if sparse.issparse(first):
        return sparse.vstack([first, sparse.csr_array(second)], format="csr")
    return np.vstack([first, second.toarray() if sparse.issparse(second) else second])
