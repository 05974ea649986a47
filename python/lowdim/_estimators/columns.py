"""The command line's choice, filling and scaling of columns, as a step that a model file keeps."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import validate_data

from lowdim._io.fields import Array, Field
from lowdim._io.stored import Stored
from lowdim._validation.rows import Data, check_rows


class Columns(OneToOneFeatureMixin, TransformerMixin, Stored):
    """Takes a DataFrame's columns by name, or an array's in order, then fills and scales them.

    Parameters
    ----------
    scale : {"standard", "range", "none"}
        To mean 0 and variance 1, to [0, 1], or as they are.
    missing : {"error", "drop", "mean", "median"}
        The last two fill the missing cells with that value of the training column.
    id, label : str or None
        The columns that the command line copies to its output.
    """

    _fields: ClassVar[Mapping[str, Field]] = {
        "offset_": Array("float64", ("features",)),
        "unit_": Array("float64", ("features",)),
        "fill_": Array("float64", ("features",), optional=True),
    }

    def __init__(
        self,
        scale: str = "none",
        missing: str = "error",
        id: str | None = None,
        label: str | None = None,
    ) -> None:
        self.scale = scale
        self.missing = missing
        self.id = id
        self.label = label

    def fit(self, X: Data, y: None = None) -> Self:
        """Measure the columns, leaving out missing cells."""
        validate_data(self, X, skip_check_array=True)
        self.offset_, self.unit_ = np.zeros(self.n_features_in_), np.ones(self.n_features_in_)
        self.fill_: NDArray[np.float64] | None = None
        if self.scale != "none" or self.missing in ("mean", "median"):
            self._measure(check_rows(X, allow_nan=True))
        self._handle = None
        return self

    def _measure(self, X: NDArray[Any]) -> None:
        low, high = (end(X, axis=0).astype(np.float64) for end in (np.nanmin, np.nanmax))
        # Within [0, 1], squares cannot overflow and a constant column has no variance at all.
        span = np.where(high > low, high - low, 1.0)
        unit_range = (X - low) / span
        mean = low + span * np.nanmean(unit_range, axis=0)
        if self.scale == "standard":
            self.offset_ = mean
            self.unit_ = np.where(high > low, span * np.nanstd(unit_range, axis=0), 1.0)
        elif self.scale == "range":
            self.offset_, self.unit_ = low, span
        if self.missing == "mean":
            self.fill_ = mean
        elif self.missing == "median":
            self.fill_ = np.nanmedian(X, axis=0).astype(np.float64)

    def transform(self, X: Data) -> NDArray[Any]:
        """The rows as the estimator saw them. An array that needs no change is not copied."""
        names = getattr(self, "feature_names_in_", None)
        if names is not None and hasattr(X, "columns"):
            if absent := [name for name in names if name not in X.columns]:
                raise ValueError(f"X has no column {absent[0]!r}, which the model needs.")
            X = X[list(names)]
        X = check_rows(X, allow_nan=True)
        if X.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {X.shape[1]} columns, but the model needs {self.n_features_in_}."
            )
        if self.fill_ is not None:
            X = np.where(np.isnan(X), self.fill_, X)
        return X if self.scale == "none" else (X - self.offset_) / self.unit_

    def inverse_transform(self, X: Data) -> NDArray[Any]:
        """Rows in the table's own units."""
        return X * self.unit_ + self.offset_

    def _check_fields(self) -> None:
        if not (self.unit_ > 0).all():
            raise ValueError("unit_ holds a value that is not positive.")
