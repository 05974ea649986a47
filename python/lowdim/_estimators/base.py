"""What all estimators share: input checks, all-or-nothing fits, Dask arrays and saving."""

import copy
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lowdim._frames.dask_arrays import LazyOutput, is_dask_array, map_rows, sample_rows
from lowdim._frames.distances import DistanceTable, distances_to, read_distances
from lowdim._frames.names import (
    as_names,
    column_names,
    is_anndata,
    is_numbered,
    match,
    row_index,
)
from lowdim._frames.rows import NARROW, Checked, Data, check_rows
from lowdim._io.fields import Field, Record
from lowdim._io.model_file import FilePath, write_sections
from lowdim._io.stored import Stored
from lowdim._runtime.context import thread_count
from lowdim._validation.parameters import draw_seed


def _precision_of(state: Mapping[str, Any]) -> dict[str, Any]:
    """The entry of ``plan_`` that says that the kept rows are narrow, if they are."""
    name = getattr(getattr(state.get("_points"), "dtype", None), "name", None)
    return {"precision": name} if name in NARROW else {}


class Estimator(LazyOutput, ClassNamePrefixFeaturesOutMixin, TransformerMixin, Stored):
    """Base of lowdim's estimators. `Stored` says how they declare their fitted state."""

    embedding_: NDArray[Any]
    #: What the fit chose to run. Every estimator stores it, beside its own `_fields`.
    plan_: dict[str, str | int | float | bool | None]
    n_jobs: int | None
    verbose: bool | str
    n_features_in_: int
    #: What metric="cosine" means here: "chord" is sqrt(2 - 2 cos), and "cosine" 1 - cos.
    _cosine: ClassVar[str] = "chord"
    #: Whether rows of 8 or 16 bits are kept so, as by the estimators that only search them.
    _reads_narrow: ClassVar[bool] = False
    #: The names of the fitted rows, by which labels and colours are matched. It is not stored.
    _index: Any = None

    def _transform(self, X: Data) -> NDArray[Any]:
        """Place rows that are in memory."""
        raise NotImplementedError

    def transform(self, X: Data) -> NDArray[Any]:
        """Place rows on the fitted map.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_rows, n_features)
            The rows. The place of each does not depend on the others.

        Returns
        -------
        ndarray of shape (n_rows, n_components)
            For a Dask array, a lazy Dask array.
        """
        self._require_fitted()
        if is_dask_array(X):
            return self._transform_lazily(X)
        return self._indexed(self._transform(X), X.obs_names if is_anndata(X) else None)

    def fit_transform(self, X: Data, y: None = None, **fit_params: Any) -> NDArray[Any]:
        """Fit, and return the map of `X`.

        Parameters
        ----------
        X : {array-like, sparse matrix, Dask array} of shape (n_rows, n_features)
        y : ignored
        **fit_params
            Passed to `fit`.

        Returns
        -------
        ndarray of shape (n_rows, n_components)
            For a Dask array, a lazy Dask array.
        """
        self.fit(X, y, **fit_params)
        if is_dask_array(X):
            return self._transform_lazily(X)
        return self._indexed(self.embedding_.copy(), self._row_names(X))

    def save(self, path: FilePath) -> None:
        """Write the fitted model to one .npz file, which `lowdim.load` opens.

        The file is replaced in one step, so a failure leaves the old one. A callback or a
        RandomState among the parameters is saved as None.

        Parameters
        ----------
        path : str or path-like
            Used as given: no suffix is added.
        """
        self._require_fitted()
        write_sections(path, {"model": self._to_section()})

    @classmethod
    def _stored_fields(cls) -> Mapping[str, Field]:
        return {**cls._fields, "plan_": Record()}

    def _upgrade_fitted(self, fitted: dict[str, Any], version: int) -> None:
        if version < 2:
            fitted["plan_"] = {}  # A subclass adds what its old state tells.

    def _restore(self, fitted: dict[str, Any], version: int) -> None:
        precision, plan = _precision_of(fitted), fitted.get("plan_")
        if precision and not (isinstance(plan, dict) and precision.items() <= plan.items()):
            raise ValueError(f"_points holds {precision['precision']}, unlike the fitted rows.")
        super()._restore(fitted, version)
        self.plan_ = self.plan_ | precision

    def _indexed(self, places: Any, index: Any) -> Any:
        """With pandas output, under an index that scikit-learn would not find."""
        config = getattr(self, "_sklearn_output_config", {})
        is_pandas = config.get("transform", get_config()["transform_output"]) == "pandas"
        if index is None or not is_pandas or not isinstance(places, np.ndarray):
            return places
        import pandas

        return pandas.DataFrame(places, index)

    def _row_names(self, X: Data) -> Any:
        """The index of a fit's map, where it is not that of `X`."""
        if is_anndata(X):
            return X.obs_names
        if getattr(self, "metric", None) != "precomputed":
            return None
        names = getattr(self, "feature_names_in_", np.arange(len(self.embedding_)))
        return None if row_index(X) is not None and as_names(X.index) == as_names(names) else names

    def _transform_lazily(self, X: Data) -> Data:
        # A copy, which a later fit leaves alone. Dask already runs a task on each core.
        model = copy.copy(self)
        model.n_jobs, model.verbose = self.n_jobs or 1, False
        return map_rows(model._transform, X)

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """Open the new state after the block, or put the old one back if the block fails.

        The block must replace attributes, and not change them in place.
        """
        before = self.__dict__.copy()
        try:
            self.__dict__.setdefault("plan_", {})
            yield
            self._handle = self._open()
            self.plan_ = self.plan_ | _precision_of(vars(self))
        except BaseException:
            self.__dict__ = before
            raise

    def _check_rows(
        self, X: Data, *, reset: bool, min_rows: int = 1, allow_nan: bool = False
    ) -> Checked:
        """Check `X`, and record its columns (`reset`) or compare them with the recorded ones.

        A fit gets a sample of a Dask array's rows.
        """
        if reset and is_dask_array(X):
            random_state = getattr(self, "random_state", None)
            X = sample_rows(X, draw_seed(0 if random_state is None else random_state), allow_nan)
        checked = check_rows(X, min_rows=min_rows, allow_nan=allow_nan, narrow=self._reads_narrow)
        names = None if type(X) is np.ndarray else column_names(X)
        if names is not None and len(names) != checked.shape[1]:
            names = None  # Some of its columns hold vectors.
        if not reset:
            return self._in_fitted_order(checked, names)
        self._record_input(checked, names, row_index(X))
        return checked

    def _record_input(self, rows: Checked, names: list[Any] | None, index: Any) -> None:
        self.n_features_in_, self._index = rows.shape[1], index
        self.__dict__.pop("feature_names_in_", None)
        if names is not None and not (is_numbered(names) and not isinstance(names[0], str)):
            self.feature_names_in_ = np.array(list(map(str, names)), dtype=object)

    def _in_fitted_order(self, rows: Checked, names: list[Any] | None) -> Checked:
        fitted, kind = getattr(self, "feature_names_in_", None), type(self).__name__
        if fitted is None and names is not None:
            if not is_numbered(names) and {*as_names(names)} == {*map(str, range(len(names)))}:
                raise ValueError(
                    f"The columns of X are numbered out of order, and {kind} was fitted without "
                    "feature names; sort them, or pass an array."
                )
        elif fitted is not None and names is None:
            warnings.warn(
                f"X does not have valid feature names, but {kind} was fitted with feature names",
                stacklevel=4,
            )
        elif (places := match(fitted, names, "By its feature names, X")) is not None:
            return check_rows(rows[:, places], allow_nan=True)
        if rows.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {rows.shape[1]} features, but {kind} is expecting {self.n_features_in_} "
                "features as input."
            )
        return rows

    def _read_table(self, X: Data, *, reset: bool = True) -> DistanceTable:
        """Read the distances to fit, and record their items (`reset`) or require the same."""
        table = read_distances(X, n_threads=thread_count(self.n_jobs))
        if reset:
            self._record_input(table.values, table.names, table.names)
            return table
        self._check_distances(table.values)
        names = getattr(self, "feature_names_in_", None)
        if table.names and names is not None and table.names != as_names(names):
            raise ValueError("The distances must name the fitted items, in the same order.")
        return table

    def _check_distances(self, X: Data, allow_nan: bool = True) -> Checked:
        """The distances from new items to the fitted ones, matched by name where both have one."""
        values = distances_to(X, getattr(self, "feature_names_in_", None), allow_nan)
        if values.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {values.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input: a distance to each fitted item."
            )
        return values

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        self._require_unchanged()

    @property
    def _fitted_distance(self) -> str:
        """The core's name for the distance that a fit keeps, by which its map is judged."""
        metric = getattr(self, "metric", "euclidean")
        return (
            "euclidean" if metric == "geodesic" else self._cosine if metric == "cosine" else metric
        )

    @property
    def _n_features_out(self) -> int:
        return int(self.embedding_.shape[1])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
