"""What a model knows of its fitted rows beyond their places, and passes on to new ones."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from lowdim._estimators.kept_rows import kept_rows
from lowdim._estimators.neighbor_index import NeighborIndex
from lowdim._frames.cells import Categories
from lowdim._frames.rows import Checked
from lowdim._io.fields import Array, Field
from lowdim._io.stored import Stored

N_VOTERS = 15
#: The neighbours of the one search are distinct rows. They vote if so many labelled rows are those.
LEAST_SEARCHED = 0.9


class Annotations(Stored):
    """Each fitted row's cluster and class in the column `label`, and the clusters' names."""

    _fields: ClassVar[Mapping[str, Field]] = {
        "cluster_names_": Array("object", ("clusters",)),
        # They stand in for the clusterer's own, from which merges and updates depart.
        "labels_": Array("int32", ("features",), optional=True),
        "classes_": Array("object", ("classes",)),
        "labelled_": Array("int64", ("labelled",), below="features"),
        "codes_": Array("int64", ("labelled",), below="classes"),
    }

    def __init__(self, label: str | None = None) -> None:
        self.label = label

    def keep(
        self, n_rows: int, labels: Any, cluster_names: Sequence[str], classes: Categories | None
    ) -> Self:
        classes = Categories([], np.full(n_rows, -1)) if classes is None else classes
        self.labels_, self.cluster_names_ = labels, np.array(cluster_names, object)
        self.classes_ = np.array(classes.levels, object)
        self.labelled_ = np.flatnonzero(classes.codes >= 0).astype(np.int64)
        self.codes_ = classes.codes[self.labelled_].astype(np.int64)
        self.n_features_in_, self._handle = n_rows, None
        return self

    def classes(self) -> Categories:
        codes = np.full(self.n_features_in_, -1)
        codes[self.labelled_] = self.codes_
        return Categories(self.classes_.tolist(), codes)

    def vote(
        self, model: Any, X: Checked, nearest: NDArray[Any]
    ) -> tuple[NDArray[Any], NDArray[np.float64]]:
        """The class that most of each row's nearest labelled rows have, and its share of them.

        `model` holds the fitted rows, of which `nearest` lists the nearest. The nearer a row, the
        more its vote counts.
        """
        if (fitted := kept_rows(model)).shape[0] != self.n_features_in_:
            raise ValueError("The model is damaged: its labels are not as many as its rows.")
        codes = self.classes().codes
        if np.count_nonzero(codes[model._distinct] >= 0) >= LEAST_SEARCHED * len(codes):
            votes = codes[nearest[:, :N_VOTERS]]
        else:
            count = min(N_VOTERS, len(self.labelled_))
            index = NeighborIndex(count, metric=model.metric, random_state=0, n_jobs=model.n_jobs)
            index.fit(fitted[self.labelled_])
            votes = self.codes_[index.kneighbors(X, return_distance=False)]
        weights = (votes >= 0) / np.arange(2, votes.shape[1] + 2)
        shares = np.transpose([((votes == own[:, None]) * weights).sum(axis=1) for own in votes.T])
        winners = votes[np.arange(len(votes)), shares.argmax(axis=1)]
        totals = np.maximum(weights.sum(axis=1), np.finfo(float).tiny)
        return np.array([*self.classes_, None], object)[winners], np.minimum(
            shares.max(axis=1) / totals, 1
        )

    def _upgrade_fitted(self, fitted: dict[str, Any], version: int) -> None:
        fitted["labels_"] = None

    def _check_fields(self) -> None:
        labels = self.labels_
        if labels is not None and not -1 <= labels.min() <= labels.max() < len(self.cluster_names_):
            raise ValueError("its rows are in clusters that have no name.")
