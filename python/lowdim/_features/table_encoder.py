"""From a table of numbers, categories and missing cells to rows whose distances make sense."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder, QuantileTransformer, RobustScaler, StandardScaler
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lowdim._features.levels import levels_of, recoded, require_categories
from lowdim._frames.cells import as_categories, is_constant
from lowdim._frames.frames import Frame, default_name, frame_of, has_names, read_frame
from lowdim._frames.rows import Checked, Data, check_rows
from lowdim._io.fields import Array, Field
from lowdim._io.stored import Stored
from lowdim._validation.parameters import check_choice
from lowdim._wording import listed

SCALES = ["standard", "robust", "rank", "range", "none"]
#: With more columns of levels, which are nearly all zeros, the rows are a sparse matrix.
MOST_DENSE_LEVELS = 1000
MOST_QUANTILES = 1000
_EMPTY = "are empty; leave them out"


class TableEncoder(TransformerMixin, Stored):
    """Turn a table of numbers, categories and missing cells into rows that can be mapped.

    Numbers are filled and scaled. So are decimals, numbers held as text, and dates and durations,
    which count in seconds. A column of text, categories or booleans becomes one column of 0 and 1
    for each level, so that two rows which differ in it are as far apart as two typical rows are in
    a standardised number. A column that is mostly numbers, but not all, is refused.

    Parameters
    ----------
    scale : {"standard", "robust", "rank", "range", "none"}, default="standard"
        To mean 0 and variance 1; to median 0 and an interquartile range of 1; to ranks with mean 0
        and variance 1, which tames long tails; to [0, 1]; or not at all.
    missing : {"median", "mean", "error"}, default="median"
        A missing number becomes that value of its training column. A missing category, like a
        level that the fit did not see, is 0 in all of its columns.
    categorical : sequence of str, default=()
        Columns of numbers that are codes, and so are to count as categories.

    Attributes
    ----------
    categories_ : dict
        The levels of each category.
    offset_, unit_ : ndarray of shape (n_numeric_columns,)
        A number, or its rank, becomes ``(number - offset_) / unit_``.
    fill_ : ndarray of shape (n_numeric_columns,) or None
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the columns have names, by which `transform` then finds them.

    Examples
    --------
    >>> import lowdim
    >>> table = {"age": [20, None, 40], "owns": ["flat", "house", "flat"]}
    >>> encoder = lowdim.TableEncoder(scale="range").fit(table)
    >>> encoder.get_feature_names_out().tolist()
    ['age', 'owns=flat', 'owns=house']
    >>> encoder.transform(table).tolist()
    [[0.0, 1.0, 0.0], [0.5, 0.0, 1.0], [1.0, 1.0, 0.0]]
    """

    _fields: ClassVar[Mapping[str, Field]] = {
        "offset_": Array("float64", ("numbers",)),
        "unit_": Array("float64", ("numbers",)),
        "fill_": Array("float64", ("numbers",), optional=True),
        "_quantiles": Array("float64", ("quantiles", "numbers"), optional=True),
        # How many levels each column has, which for numbers is 0, and all levels in that order.
        "_n_levels": Array("int64", ("features",)),
        "_levels": Array("object", ("levels",)),
    }
    _SCALES: ClassVar[list[str]] = SCALES
    _MISSING: ClassVar[list[str]] = ["median", "mean", "error"]

    def __init__(
        self, scale: str = "standard", missing: str = "median", *, categorical: Sequence[str] = ()
    ) -> None:
        self.scale = scale
        self.missing = missing
        self.categorical = categorical

    def fit(self, X: Data, y: None = None) -> Self:
        """Measure the columns, leaving out missing cells.

        Parameters
        ----------
        X : {DataFrame, Arrow table, dict of columns, array-like} of shape (n_rows, n_features)
        y : ignored

        Returns
        -------
        self
        """
        check_choice("scale", self.scale, self._SCALES)
        check_choice("missing", self.missing, self._MISSING)
        frame = read_frame(X, categorical=self.categorical)
        if not len(frame) or not frame.names:
            raise ValueError(f"X has {len(frame)} rows and {len(frame.names)} columns.")
        if absent := [name for name in self.categorical if name not in frame.names]:
            raise ValueError(f"categorical must list columns of X, which has no {listed(absent)}.")
        codes = [frame.names.index(name) for name in self.categorical]
        frame = _with_categories(frame, {*frame.categories, *codes})
        require_categories(frame)
        self._require_usable(frame)
        _refuse(frame, [at for at, c in frame.categories.items() if c.codes.max() < 0], _EMPTY)
        levels = {at: levels_of(frame.names[at], c) for at, c in frame.categories.items()}
        self._measure(frame)
        self._n_levels = np.array([len(levels.get(at, ())) for at in range(len(frame.names))])
        self._levels = np.array([name for at in sorted(levels) for name in levels[at]], object)
        self.n_features_in_ = len(frame.names)
        self.__dict__.pop("feature_names_in_", None)
        if has_names(X):
            self.feature_names_in_ = np.array(frame.names, dtype=object)
        self._handle = self._open()
        return self

    def transform(self, X: Data) -> NDArray[Any]:
        """Encode rows. An array or sparse matrix that needs no change is returned as it is.

        Parameters
        ----------
        X : {DataFrame, Arrow table, dict of columns, array-like} of shape (n_rows, n_features)
            Named columns may come in any order, and among others.

        Returns
        -------
        ndarray of shape (n_rows, n_features_out)
            A sparse matrix if the categories have more than 1,000 levels in all.
        """
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", None)
        categorical = np.flatnonzero(self._n_levels).tolist()
        coded = {*map(default_name, categorical)} if not has_names(X) else self.categories_
        frame = read_frame(X, None if names is None else list(names), categorical=coded)
        if len(frame.names) != self.n_features_in_:
            raise ValueError(
                f"X has {len(frame.names)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        strays = sorted(frame.categories.keys() - categorical)
        _refuse(frame, strays, "held numbers, but now hold text; correct or empty those cells")
        frame = _with_categories(frame, set(categorical))
        self._require_usable(frame)
        numbers = self._scaled(frame.numbers)
        if not categorical:
            return numbers
        hot = self._one_hot().transform(np.transpose(self._codes(frame)))
        order = np.argsort(np.argsort(self._is_level(), kind="stable"))
        if len(self._levels) > MOST_DENSE_LEVELS or sparse.issparse(numbers):
            return sparse.hstack([sparse.csr_array(numbers), hot], "csr", np.float64)[:, order]
        return np.hstack([numbers, hot.toarray()]).take(order, axis=1)

    def inverse_transform(self, X: Data) -> NDArray[Any]:
        """Rows in the table's own units, with the likeliest level of each category.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features_out)

        Returns
        -------
        ndarray of shape (n_rows, n_features)
            Of objects, if there are categories.
        """
        check_is_fitted(self)
        X, is_level = _dense(check_rows(X, allow_nan=True)), self._is_level()
        if X.shape[1] != len(is_level):
            raise ValueError(f"X has {X.shape[1]} columns, but the encoder gives {len(is_level)}.")
        numbers = self._unbent(X[:, ~is_level] * self.unit_ + self.offset_)
        if not is_level.any():
            return numbers
        rows = np.empty((len(X), self.n_features_in_), object)
        rows[:, self._n_levels == 0] = numbers
        counts = self._n_levels[self._n_levels > 0]
        codes = self._one_hot("error").inverse_transform(X[:, is_level] + 1)
        rows[:, self._n_levels > 0] = self._levels[codes + np.cumsum(counts) - counts]
        return rows

    def get_feature_names_out(self, input_features: Data = None) -> NDArray[Any]:
        """The names of the encoded columns, such as ``age`` and ``owns=flat``."""
        check_is_fitted(self)
        names = self._names() if input_features is None else list(input_features)
        if len(names) != self.n_features_in_:
            raise ValueError(f"input_features should have length equal to {self.n_features_in_}.")
        levels = np.split(self._levels, np.cumsum(self._n_levels)[:-1])
        pairs = zip(names, levels, strict=True)
        return np.array([n for c, of in pairs for n in [f"{c}={v}" for v in of] or [c]], object)

    @property
    def categories_(self) -> dict[str, list[str]]:
        levels = np.split(self._levels, np.cumsum(self._n_levels)[:-1])
        return {
            name: of.tolist() for name, of in zip(self._names(), levels, strict=True) if of.size
        }

    def _names(self) -> list[str]:
        unnamed = (f"x{at}" for at in range(self.n_features_in_))
        return list(getattr(self, "feature_names_in_", unnamed))

    def _codes(self, frame: Frame) -> list[NDArray[np.intp]]:
        """For each category, each cell's place among the fitted levels."""
        pairs = zip(sorted(frame.categories), self.categories_.items(), strict=True)
        return [recoded(name, frame.categories[at], levels) for at, (name, levels) in pairs]

    def _is_level(self) -> NDArray[np.bool_]:
        """For each encoded column."""
        return np.repeat(self._n_levels > 0, np.maximum(self._n_levels, 1))

    def _one_hot(self, handle_unknown: str = "ignore") -> OneHotEncoder:
        codes = [np.arange(count) for count in self._n_levels if count]
        encoder = OneHotEncoder(categories=codes, handle_unknown=handle_unknown)
        return encoder.set_output(transform="default").fit(np.zeros((1, len(codes)), np.intp))

    def _require_usable(self, frame: Frame) -> None:
        infinite = _columns_with(np.isinf, frame)
        _refuse(frame, infinite, "contain infinity; correct or empty such cells")
        if self.missing == "error":
            gaps = [at for at, column in frame.categories.items() if (column.codes < 0).any()]
            advice = "have missing cells (NaN); use missing='median' or 'mean', or drop their rows"
            _refuse(frame, sorted(gaps + _columns_with(np.isnan, frame)), advice)

    def _measure(self, frame: Frame) -> None:
        X, fills = frame.numbers, self.missing in ("mean", "median")
        offset, unit, fill, quantiles = np.zeros(X.shape[1]), np.ones(X.shape[1]), None, None
        if sparse.issparse(X) and self.scale == "none":
            if fills:
                fill = SimpleImputer(strategy=self.missing).fit(X.astype(float)).statistics_
                _refuse(frame, np.array(frame.numeric)[np.isnan(fill)].tolist(), _EMPTY)
        elif X.shape[1] and (self.scale != "none" or fills):
            X = _dense(X)
            low, high = (end.reduce(X).astype(np.float64) for end in (np.fmin, np.fmax))
            _refuse(frame, np.array(frame.numeric)[np.isnan(low)].tolist(), _EMPTY)
            # Within [0, 1], squares cannot overflow and a constant column has no variance at all.
            is_flat = is_constant(low, high, X.dtype)
            span = np.where(is_flat, np.where(high > low, np.abs(high), 1.0), high - low)
            if (is_flat & (high > low)).any():
                X, low = np.where(is_flat, high, X), np.where(is_flat, high, low)
            if self.scale in ("standard", "robust") or self.missing == "mean":
                moments = StandardScaler().fit((X - low) / span)
                mean = low + span * moments.mean_
            if self.scale == "standard":
                offset, unit = mean, span * moments.scale_
            elif self.scale == "robust":
                offset = RobustScaler(with_scaling=False).fit(X).center_.astype(np.float64)
                quartiles = np.nanquantile(X, [0.25, 0.75], axis=0).astype(np.float64)
                # Where most cells are equal, only the variance tells the column's unit.
                is_narrow = is_constant(quartiles[0], quartiles[1], frame.numbers.dtype)
                unit = np.where(is_narrow, span * moments.scale_, quartiles[1] - quartiles[0])
            elif self.scale == "rank":
                quantiles = _ranker(X).quantiles_.astype(np.float64)
                offset, unit = offset + 0.5, unit / math.sqrt(12)
            elif self.scale == "range":
                offset, unit = low, span
            if fills:
                fill = mean if self.missing == "mean" else _medians(X)
        self.offset_, self.unit_, self.fill_, self._quantiles = offset, unit, fill, quantiles

    def _scaled(self, X: Checked) -> Checked:
        if self.fill_ is not None and sparse.issparse(X) and np.isnan(X.data).any():
            X = X.copy()
            X.data = np.where(np.isnan(X.data), self.fill_[X.indices], X.data)
        elif self.fill_ is not None and not sparse.issparse(X) and np.isnan(X).any():
            X = np.where(np.isnan(X), self.fill_, X)
        if self.scale == "none":
            return X
        return (self._bent(_dense(X)) - self.offset_) / self.unit_

    def _bent(self, X: NDArray[Any]) -> NDArray[Any]:
        """The part of the scaling that is not linear."""
        return X if self._handle is None else self._handle.transform(X.astype(float))

    def _unbent(self, X: NDArray[Any]) -> NDArray[Any]:
        return X if self._handle is None else self._handle.inverse_transform(X.clip(0, 1))

    def _open(self) -> QuantileTransformer | None:
        """The quantiles of the quantiles are themselves."""
        return None if self._quantiles is None else _ranker(self._quantiles)

    def _check_fields(self) -> None:
        if not (self.unit_ > 0).all():
            raise ValueError("unit_ holds a value that is not positive.")
        counts = self._n_levels
        if counts.min() < 0 or counts.sum() != len(self._levels):
            raise ValueError("_n_levels does not count its _levels.")
        if np.count_nonzero(counts == 0) != len(self.unit_):
            raise ValueError("unit_ does not have a value for each column of numbers.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.missing != "error"
        tags.input_tags.string = tags.input_tags.sparse = True
        return tags


def _dense(X: Checked) -> NDArray[Any]:
    return X.toarray() if sparse.issparse(X) else X


def _medians(X: NDArray[Any]) -> NDArray[np.float64]:
    """A few columns at a time, each in one piece of memory."""
    blocks = (X[:, at : at + 32].T.copy() for at in range(0, X.shape[1], 32))
    found = [(np.nanmedian if np.isnan(b).any() else np.median)(b, axis=1) for b in blocks]
    return np.concatenate(found, dtype=np.float64)


def _ranker(X: NDArray[Any]) -> QuantileTransformer:
    ranker = QuantileTransformer(n_quantiles=min(len(X), MOST_QUANTILES), subsample=None)
    return ranker.set_output(transform="default").fit(X)


def _with_categories(frame: Frame, positions: set[int]) -> Frame:
    if frame.categories.keys() == positions:
        return frame
    columns = [frame.column(at) for at in range(len(frame.names))]
    columns = [as_categories(c) if at in positions else c for at, c in enumerate(columns)]
    return frame_of(list(zip(frame.names, columns, strict=True)))


def _columns_with(test: np.ufunc, frame: Frame) -> list[int]:
    """Those in which some number passes `test`."""
    X = frame.numbers
    found = np.unique(X.indices[test(X.data)]) if sparse.issparse(X) else test(X).any(axis=0)
    return list(np.array(frame.numeric, np.intp)[found])


def _refuse(frame: Frame, columns: list[int], fault: str) -> None:
    if columns:
        names = listed([repr(frame.names[at]) for at in columns], 50)
        raise ValueError(f"These columns {fault}: {names}.")
