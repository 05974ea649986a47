"""What the command knows of the fitted rows, and passes on to new ones."""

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


class Annotations(Stored):
    """The names of the clusters, and each fitted row's class in the column `label`."""

    _fields: ClassVar[Mapping[str, Field]] = {
        "cluster_names_": Array("object", ("clusters",)),
        "classes_": Array("object", ("classes",)),
        "labelled_": Array("int64", ("labelled",), below="features"),
        "codes_": Array("int64", ("labelled",), below="classes"),
    }

    def __init__(self, label: str | None = None) -> None:
        self.label = label

    def keep(self, cluster_names: Sequence[str], classes: Categories) -> Self:
        self.cluster_names_ = np.array(cluster_names, object)
        self.classes_ = np.array(classes.levels, object)
        self.labelled_ = np.flatnonzero(classes.codes >= 0).astype(np.int64)
        self.codes_ = classes.codes[self.labelled_].astype(np.int64)
        self.n_features_in_, self._handle = len(classes), None
        return self

    def vote(self, model: Any, X: Checked) -> tuple[NDArray[Any], NDArray[np.float64]]:
        """The class that most of each row's nearest labelled rows have, and its share of them.

        `model` holds the fitted rows. The nearer a row, the more its vote counts.
        """
        if (fitted := kept_rows(model)).shape[0] != self.n_features_in_:
            raise ValueError("The model is damaged: its labels are not as many as its rows.")
        count = min(N_VOTERS, len(self.labelled_))
        index = NeighborIndex(count, metric=model.metric, random_state=0, n_jobs=model.n_jobs)
        votes = self.codes_[index.fit(fitted[self.labelled_]).kneighbors(X, return_distance=False)]
        weights = 1 / np.arange(2, count + 2)
        shares = np.transpose([(votes == votes[:, [at]]) @ weights for at in range(count)])
        winners = votes[np.arange(len(votes)), shares.argmax(axis=1)]
        return self.classes_[winners], np.minimum(shares.max(axis=1) / weights.sum(), 1)
