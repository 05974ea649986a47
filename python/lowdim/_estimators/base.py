"""What all estimators share: input checks, all-or-nothing fits, Dask arrays and saving."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from lowdim._io.fields import Field, Record
from lowdim._io.model_file import FilePath, write_sections
from lowdim._io.stored import Stored
from lowdim._runtime.context import thread_count
from lowdim._validation.dask_arrays import LazyOutput, is_dask_array, map_rows, sample_rows
from lowdim._validation.distance_forms import as_names
from lowdim._validation.distances import DistanceTable, distances_to, read_distances
from lowdim._validation.parameters import draw_seed
from lowdim._validation.rows import Checked, Data, check_rows, is_anndata


class Estimator(LazyOutput, ClassNamePrefixFeaturesOutMixin, TransformerMixin, Stored):
    """Base of lowdim's estimators. `Stored` says how they declare their fitted state."""

    embedding_: NDArray[Any]
    #: What the fit chose to run. Every estimator stores it, beside its own `_fields`.
    plan_: dict[str, str | int | float | bool | None]
    n_jobs: int | None
    verbose: bool | str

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
        return self._transform_lazily(X) if is_dask_array(X) else self._transform(X)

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
        config = getattr(self, "_sklearn_output_config", {})
        is_pandas = config.get("transform", get_config()["transform_output"]) == "pandas"
        if is_pandas and (index := self._row_names(X)) is not None:
            import pandas

            return pandas.DataFrame(self.embedding_.copy(), index)
        return self.embedding_.copy()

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

    def _row_names(self, X: Data) -> Any:
        """The index of a fit's map, where it is not that of `X`."""
        if is_anndata(X):
            return X.obs_names
        if getattr(self, "metric", None) != "precomputed":
            return None
        names = getattr(self, "feature_names_in_", np.arange(len(self.embedding_)))
        return None if hasattr(X, "iloc") and as_names(X.index) == as_names(names) else names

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
        checked = check_rows(X, min_rows=min_rows, allow_nan=allow_nan)
        is_unnamed = type(X) is np.ndarray and not hasattr(self, "feature_names_in_")
        if not reset and is_unnamed and checked.shape[1] == self.n_features_in_:
            return checked  # The comparison takes a third of the time of placing one row.
        named = X if hasattr(X, "columns") else checked
        if is_anndata(X) and X.var_names.is_unique:
            named = X.var.iloc[:, :0].T  # No rows, under the names of the genes.
        validate_data(self, named, reset=reset, skip_check_array=True)
        return checked

    def _read_table(self, X: Data, *, reset: bool = True) -> DistanceTable:
        """Read the distances to fit, and record their items (`reset`) or require the same."""
        table = read_distances(X, n_threads=thread_count(self.n_jobs))
        if not reset:
            self._check_distances(table.values)
            names = getattr(self, "feature_names_in_", None)
            if table.names and names is not None and table.names != as_names(names):
                raise ValueError("The distances must name the fitted items, in the same order.")
            return table
        validate_data(self, table.values, skip_check_array=True)
        if table.names is not None:
            self.feature_names_in_ = np.array(table.names, dtype=object)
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

    @property
    def _n_features_out(self) -> int:
        return int(self.embedding_.shape[1])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
