"""What PCoA and non-metric MDS share: rows or a table in, and new items placed by distances."""

from typing import Any

import numpy as np
from sklearn.utils import Tags

from lowdim import _core
from lowdim._estimators.base import Estimator
from lowdim._estimators.kept_rows import kept_rows
from lowdim._frames.distances import DistanceTable
from lowdim._frames.names import row_names
from lowdim._frames.rows import Checked, Data, as_rows
from lowdim._validation.metric import METRICS, warn_of_blank_rows
from lowdim._validation.parameters import check_choice, check_integer

MAX_COMPONENTS = 1000


class Ordination(Estimator):
    """Stores `_metric`, and unless that is "precomputed" the rows that new ones are measured to."""

    n_components: int
    metric: str
    max_iter: int
    _metric: str
    _cosine = "cosine"

    def _check_table(self, table: DistanceTable) -> None:
        """Refuse the unknown pairs that the method cannot do without."""
        raise NotImplementedError

    def _shared_options(self) -> dict[str, Any]:
        check_integer("n_components", self.n_components, 1, MAX_COMPONENTS)
        check_choice("metric", self.metric, METRICS)
        check_integer("max_iter", self.max_iter, 1)
        return {"n_components": self.n_components, "metric": self.metric, "max_iter": self.max_iter}

    def _read_items(self, X: Data) -> Checked:
        self._metric = self.metric
        if self.metric == "precomputed":
            self._check_table(table := self._read_table(X))
            return table.values
        rows = self._check_rows(X, reset=True, min_rows=2)
        warn_of_blank_rows(rows, self.metric, names=row_names(X))
        return rows

    def _fitted_and_new(self, X: Data, allow_nan: bool) -> tuple[_core.Rows, _core.Rows]:
        """The first is not read if the distances are precomputed."""
        if self._metric == "precomputed":
            distances = as_rows(self._check_distances(X, allow_nan))
            return distances, distances
        return as_rows(kept_rows(self)), as_rows(self._check_rows(X, reset=False))

    def _check_items(self, n_items: int) -> None:
        """Require of a loaded model that new rows can be measured to so many items."""
        check_choice("its metric", self._metric, METRICS)
        is_table = self._metric == "precomputed"
        if n_items != (self.n_features_in_ if is_table else kept_rows(self).shape[0]):
            raise ValueError(f"it does not hold the {n_items} items that it measures to.")
        if not np.size(self.embedding_) or not n_items:
            raise ValueError(f"embedding_ has shape {self.embedding_.shape}.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.metric == "precomputed":
            tags.input_tags.pairwise = tags.input_tags.positive_only = True
            tags.input_tags.sparse = False
        return tags
