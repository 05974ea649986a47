"""The fitted rows, for the estimators that search among them again."""

from typing import Any

import numpy as np
from scipy import sparse

from lowdim._frames.rows import NARROW, Checked
from lowdim._io.fields import Array, Field
from lowdim._io.mapped import mapped_file

_FLOATS = ("float32", "float64")

#: Dense, or in compressed sparse rows.
KEPT_ROWS: dict[str, Field] = {
    "_points": Array((*_FLOATS, *NARROW), ("points", "features"), optional=True),
    "_point_values": Array(_FLOATS, ("entries",), optional=True),
    "_point_columns": Array("int32", ("entries",), below="features", optional=True),
    "_point_offsets": Array("int64", ("offsets",), optional=True),
}


def kept_attributes(X: Checked | None) -> dict[str, Any]:
    """The values of `KEPT_ROWS`: copies, unless `X` is read-only down to its memory or file."""
    is_sparse, mapped = sparse.issparse(X), mapped_file(X)
    is_frozen = isinstance(X, np.ndarray) and X.flags.owndata and not X.flags.writeable
    return {
        "_points": None if is_sparse or X is None else X if mapped or is_frozen else np.array(X),
        "_mapped": mapped,
        "_point_values": X.data.copy() if X is not None and is_sparse else None,
        "_point_columns": X.indices.astype(np.int32) if X is not None and is_sparse else None,
        "_point_offsets": X.indptr.astype(np.int64) if X is not None and is_sparse else None,
    }


def kept_rows(model: Any) -> Checked:
    """The rows that `kept_attributes` was given."""
    if model._points is not None:
        return model._points
    parts = (model._point_values, model._point_columns, model._point_offsets)
    if any(part is None for part in parts) or len(parts[2]) < 2:
        raise ValueError("it holds no points.")
    if (np.diff(parts[2]) < 0).any() or parts[2][0] != 0 or parts[2][-1] > len(parts[0]):
        raise ValueError("the offsets of its sparse points do not rise from 0 to their number.")
    return sparse.csr_array(parts, shape=(len(parts[2]) - 1, model.n_features_in_))
