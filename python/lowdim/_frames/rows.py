"""From what users pass as data to the rows that the core reads."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Number
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from lowdim import _core
from lowdim._frames.cells import Categories, as_array, as_column, as_vectors
from lowdim._frames.names import column_names, is_anndata, row_index
from lowdim._wording import listed

#: Anything array-like, a DataFrame, a SciPy sparse matrix or an AnnData.
Data: TypeAlias = Any
#: A finite C-ordered array or CSR matrix of float32 or float64, or an array of `NARROW`.
Checked: TypeAlias = Any

#: The search reads arrays of these as they are.
NARROW = ("float16", "int8", "uint8")
_BLOCK_VALUES = 1 << 22
_FOR_TEXTS = "Texts become vectors through lowdim.TextEncoder, or lowdim.explore."


def check_rows(
    X: Data, *, name: str = "X", min_rows: int = 1, allow_nan: bool = False, narrow: bool = False
) -> Checked:
    """`X` in a form that the core reads, which is `X` itself where possible.

    With `narrow`, an array of `NARROW` is not widened.
    """
    columns = None
    if not (is_ready(X) and len(X) >= min_rows):
        _require_in_memory(X, name)
        columns = column_names(X)
        X = _as_numbers(matrix_of(X, name), name)
        is_kept = narrow and isinstance(X, np.ndarray) and X.dtype.name in NARROW
        X = check_array(
            X,
            accept_sparse="csr",
            dtype=np.dtype(X.dtype.name) if is_kept else [np.float64, np.float32],
            order="C",
            ensure_all_finite=False,
            ensure_min_samples=min_rows,
            input_name=name,
        )
        if sparse.issparse(X):
            # On a new wrapper, since the check may replace its arrays.
            sparse.csr_array((X.data, X.indices, X.indptr), shape=X.shape).check_format()
            if not X.has_canonical_format:  # Many of SciPy's functions would sort it in place.
                X = X.copy()
                X.sum_duplicates()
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
        rows = _core.Rows(X.view(np.uint16) if X.dtype == np.float16 else X)
    return rows.unit_length() if unit_length else rows


def frame_columns(X: Data) -> Iterator[tuple[Any, Data]]:
    """The names and the columns of a data frame, each of its own library's type."""
    if row_index(X) is not None:  # The names of pandas may repeat, which narwhals refuses.
        return iter(X.items())
    return ((column.name, column.to_native()) for column in nw.from_native(X).iter_columns())


def is_distance_matrix(X: Data) -> bool:
    """Whether it is one of scikit-bio's, or is like them."""
    is_own_type = isinstance(X, np.ndarray) or row_index(X) is not None or column_names(X)
    return not is_own_type and hasattr(X, "ids") and hasattr(X, "data")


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
            f"{name} is a Dask {type(X).__name__}. Only the fit and transform of a map take Dask "
            "data, and only as an array (an AnnData's .X, or see to_dask_array); elsewhere, pass "
            "computed blocks."
        )


def _as_numbers(X: Data, name: str) -> Data:
    """Masked cells as NaN, vectors in cells as rows, and a frame only if it holds numbers."""
    if isinstance(X, np.ma.MaskedArray):
        return np.ma.filled(X.astype(np.result_type(X, np.float32)), np.nan)
    if column_names(X) is None:
        is_column = hasattr(X, "to_frame") or (isinstance(X, np.ndarray) and X.ndim == 1)
        if (is_column or isinstance(X, list | tuple)) and isinstance(next(iter(X), None), str):
            raise ValueError(f"{name} holds texts. {_FOR_TEXTS}")
        return X if not is_column or (vectors := as_vectors(X)) is None else vectors
    if row_index(X) is not None and all(dtype.kind in "biuf" for dtype in X.dtypes):
        return X
    columns = [(label, _column_as_numbers(cells)) for label, cells in frame_columns(X)]
    refused = [repr(label) for label, values in columns if values is None]
    if refused:
        raise ValueError(
            f"{name} has columns that are not numeric: {listed(refused, 50)}. Drop them, or pass "
            f"the table through TableEncoder, which takes categories and dates. {_FOR_TEXTS}"
        )
    return np.column_stack([values for _, values in columns] or [np.empty((len(X), 0))])


def _column_as_numbers(cells: Data) -> Any:
    """None for words, and for dates, whose seconds would outweigh every other column."""
    if (vectors := as_vectors(cells)) is not None:
        return vectors
    if (values := as_array(cells)).dtype.kind == "b":
        return values
    if not isinstance(
        column := as_column(cells, as_typed=values.dtype.kind not in "iuf"), Categories
    ):
        return column
    is_boolean = {*column.levels} <= {"False", "True"}
    numbers = np.isin(column.levels, "True") if is_boolean else column.numbers()
    return None if np.isinf(numbers).any() else np.append(numbers, np.nan)[column.codes]


def _require_finite(X: Checked, name: str, columns: Sequence[Any] | None, allow_nan: bool) -> None:
    is_sparse = sparse.issparse(X)
    values = X.data if is_sparse else X.reshape(-1)
    for start in range(0, len(values), _BLOCK_VALUES):
        block = values[start : start + _BLOCK_VALUES]
        # NumPy takes float16 apart one value at a time.
        if block.dtype == np.float16 and (block.view(np.uint16) & 0x7FFF).max() < 0x7C00:
            continue
        good = ~np.isinf(block) if allow_nan else np.isfinite(block)
        if good.all():
            continue
        at = start + int(good.argmin())
        if is_sparse:
            row, column = int(np.searchsorted(X.indptr, at, side="right")) - 1, int(X.indices[at])
        else:
            row, column = divmod(at, X.shape[1])
        kind = "NaN" if np.isnan(values[at]) else "infinity"
        label = column if columns is None or len(columns) != X.shape[1] else columns[column]
        raise ValueError(
            f"{name} contains {kind} at row {row}, column {label!r}; drop or fill such cells."
        )
