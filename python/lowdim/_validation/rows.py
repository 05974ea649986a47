"""From what users pass as data to the rows that the core reads."""

import sys
from collections.abc import Mapping, Sequence
from numbers import Number
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from lowdim import _core

#: Anything array-like, a DataFrame, a SciPy sparse matrix or an AnnData.
Data: TypeAlias = Any
#: A finite C-ordered array or CSR matrix of float32 or float64.
Checked: TypeAlias = Any

_BLOCK_VALUES = 1 << 22


def check_rows(X: Data, *, name: str = "X", min_rows: int = 1, allow_nan: bool = False) -> Checked:
    """`X` in a form that the core reads, which is `X` itself where possible."""
    columns = column_names(X)
    if not (is_ready(X) and len(X) >= min_rows):
        _require_in_memory(X, name)
        X = matrix_of(X, name)
        _require_numeric_columns(X, name)
        X = check_array(
            X,
            accept_sparse="csr",
            dtype=[np.float64, np.float32],
            order="C",
            ensure_all_finite=False,
            ensure_min_samples=min_rows,
            input_name=name,
        )
        if sparse.issparse(X):
            # On a new wrapper, since the check may replace its arrays.
            sparse.csr_array((X.data, X.indices, X.indptr), shape=X.shape).check_format()
        else:
            X = np.require(X, requirements="A")
    _require_finite(X, name, columns, allow_nan)
    return X


def as_rows(X: Checked, *, unit_length: bool = False) -> _core.Rows:
    """The core's view of checked data."""
    if sparse.issparse(X):
        rows = _core.Rows(
            np.ascontiguousarray(X.data),
            np.ascontiguousarray(X.indptr, dtype=np.int64),
            np.ascontiguousarray(X.indices, dtype=np.int32),
            X.shape[1],
        )
    else:
        rows = _core.Rows(X)
    return rows.unit_length() if unit_length else rows


def column_names(X: Data) -> list[Any] | None:
    """Those of a pandas or polars DataFrame, or of an Arrow table."""
    names = X.column_names if hasattr(type(X), "column_names") else getattr(X, "columns", None)
    return None if names is None else list(names)


def row_names(X: Data) -> list[str] | None:
    """Those of an AnnData, or the index of a pandas DataFrame unless it only counts the rows."""
    index = X.obs_names if is_anndata(X) else X.index if hasattr(X, "iloc") else None
    if index is None or (index.dtype.kind == "i" and (index == np.arange(len(index))).all()):
        return None
    return list(map(str, index))


def is_distance_matrix(X: Data) -> bool:
    """Whether it is one of scikit-bio's, or is like them."""
    return hasattr(X, "ids") and hasattr(X, "data") and column_names(X) is None


def is_anndata(X: Data) -> bool:
    """Tell without importing anndata."""
    return isinstance(X, getattr(sys.modules.get("anndata"), "AnnData", ()))


def matrix_of(X: Data, name: str = "X") -> Data:
    """An AnnData's matrix, in memory, and anything else that holds rows as it is.

    Other objects are refused here, as NumPy would take them apart item by item, for minutes.
    """
    if is_distance_matrix(X):
        raise TypeError(
            f"{name} is a table of distances ({type(X).__name__}); use metric='precomputed'."
        )
    if is_anndata(X):
        if (X := X.X) is None:
            raise ValueError(f"The AnnData {name} has no .X; pass a layer, or a matrix of .obsm.")
        _require_in_memory(X, name)
    if hasattr(type(X), "to_memory"):  # A sparse matrix in an .h5ad file.
        X = X.to_memory()
    if hasattr(X, "__array__") or hasattr(X, "__array_interface__") or sparse.issparse(X):
        return X
    if isinstance(X, memoryview):
        return np.asarray(X)
    if hasattr(X, "__len__") and hasattr(X, "__getitem__") and not isinstance(X, str | Mapping):
        first = next(iter(X), ())
        if isinstance(first, Sequence | Number) or hasattr(first, "__array__"):
            return X
    raise TypeError(
        f"{name} is a {type(X).__name__}, which lowdim cannot read as rows of numbers; pass an "
        "array, a list of rows, a DataFrame, a sparse matrix or an AnnData."
    )


def is_ready(X: Data) -> bool:
    """Whether the core can view it as it is."""
    return (
        type(X) is np.ndarray
        and X.ndim == 2
        and X.size > 0
        and X.dtype in (np.float32, np.float64)
        and X.flags.c_contiguous
        and X.flags.aligned
    )


def _require_in_memory(X: Data, name: str) -> None:
    """Converting a Dask collection would gather all of it."""
    if type(X).__module__.startswith(("dask.", "dask_expr.")):
        raise TypeError(
            f"{name} is a Dask {type(X).__name__}. Only fit, transform and fit_transform take Dask "
            "data, and as an array (see to_dask_array); elsewhere, pass computed blocks."
        )


def _require_numeric_columns(X: Data, name: str) -> None:
    """Name the column of a pandas DataFrame that does not hold numbers."""
    if not hasattr(X, "select_dtypes"):
        return
    for column, values in X.select_dtypes(exclude=["number", "bool"]).items():
        try:
            values.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"Column {column!r} of {name} is not numeric ({error}); drop or encode it."
            ) from None


def _require_finite(X: Checked, name: str, columns: Sequence[Any] | None, allow_nan: bool) -> None:
    is_sparse = sparse.issparse(X)
    values = X.data if is_sparse else X.reshape(-1)
    for start in range(0, len(values), _BLOCK_VALUES):
        block = values[start : start + _BLOCK_VALUES]
        good = ~np.isinf(block) if allow_nan else np.isfinite(block)
        if good.all():
            continue
        at = start + int(good.argmin())
        if is_sparse:
            row, column = int(np.searchsorted(X.indptr, at, side="right")) - 1, int(X.indices[at])
        else:
            row, column = divmod(at, X.shape[1])
        kind = "NaN" if np.isnan(values[at]) else "infinity"
        label = column if columns is None else columns[column]
        raise ValueError(
            f"{name} contains {kind} at row {row}, column {label!r}; drop or fill such cells."
        )
