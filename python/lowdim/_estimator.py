"""What all estimators share: input checks, all-or-nothing fits, and their fitted state."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar

from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from lowdim._fields import Field
from lowdim._input import Checked, Data, check_rows


class Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Base of lowdim's estimators.

    The whole fitted state is the attributes declared in `_fields`, with scikit-learn's
    ``n_features_in_`` and ``feature_names_in_``. `_handle` is the core's view of that state; it
    is never stored, and `_open` makes it again.
    """

    _fields: ClassVar[Mapping[str, Field]]
    _handle: Any
    embedding_: NDArray[Any]

    def _open(self) -> Any:
        """The core's object for the fitted attributes."""
        raise NotImplementedError

    def _check_fields(self) -> None:
        """Raise ValueError if loaded attributes disagree in a way that `_fields` cannot state."""

    def _transform(self, X: Data) -> NDArray[Any]:
        """Place rows that are in memory."""
        raise NotImplementedError

    def transform(self, X: Data) -> NDArray[Any]:
        """Place rows on the fitted map.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows. The place of each does not depend on the others.

        Returns
        -------
        ndarray of shape (n_rows, n_components)
        """
        self._require_fitted()
        return self._transform(X)

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """Open the new state after the block, or put the old one back if the block fails.

        The block must replace attributes, and not change them in place.
        """
        before = self.__dict__.copy()
        try:
            yield
            self._handle = self._open()
        except BaseException:
            self.__dict__ = before
            raise

    def _check_rows(
        self, X: Data, *, reset: bool, min_rows: int = 1, allow_nan: bool = False
    ) -> Checked:
        """Check `X`, and record its columns (`reset`) or compare them with the recorded ones."""
        checked = check_rows(X, min_rows=min_rows, allow_nan=allow_nan)
        named = X if hasattr(X, "columns") else checked
        validate_data(self, named, reset=reset, skip_check_array=True)
        return checked

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)

    @property
    def _n_features_out(self) -> int:
        return int(self.embedding_.shape[1])

    def __sklearn_is_fitted__(self) -> bool:
        return "_handle" in self.__dict__

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_handle"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "embedding_" in state:
            self._handle = self._open()
