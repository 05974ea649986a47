"""From counts, as of genes in cells, to principal components: a step of `lowdim explore`."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.sparsefuncs import mean_variance_axis

from lowdim._frames.rows import Checked, Data, check_rows
from lowdim._io.fields import Array, Field, Value
from lowdim._io.stored import Stored

N_COLUMNS = 2000
N_COMPONENTS = 50
SAMPLED_ROWS = 20_000


class CountComponents(TransformerMixin, Stored):
    """The principal components of the columns that vary most.

    If `are_raw`, each row is first scaled to the median total, and a count x becomes log(1 + x).
    """

    _fields: ClassVar[Mapping[str, Field]] = {
        "total_": Value(float),
        "columns_": Array("int64", ("chosen",), below="features"),
        "mean_": Array("float64", ("chosen",)),
        "axes_": Array("float64", ("chosen", "components")),
    }

    def __init__(self, are_raw: bool = True) -> None:
        self.are_raw = are_raw

    def fit(self, X: Data, y: None = None) -> Self:
        X = check_rows(X, min_rows=2)
        self.n_features_in_ = X.shape[1]
        self.measure_total(X)
        rows = np.sort(np.random.default_rng(0).permutation(X.shape[0])[:SAMPLED_ROWS])
        some = self.normalized(X[rows])
        spread = mean_variance_axis(some, 0)[1] if sparse.issparse(some) else some.var(axis=0)
        self.columns_ = np.sort(np.argsort(-spread, kind="stable")[:N_COLUMNS])
        some = some[:, self.columns_]
        some = (some.toarray() if sparse.issparse(some) else some).astype(np.float32)
        self.mean_ = some.mean(axis=0, dtype=np.float64)
        some -= self.mean_
        axes = randomized_svd(some, min(N_COMPONENTS, *some.shape), random_state=0)[2]
        self.axes_, self._handle = np.ascontiguousarray(axes.T, np.float64), None
        return self

    def measure_total(self, X: Checked) -> Self:
        totals = np.ravel(X.sum(axis=1, dtype=np.float64))
        self.total_ = float(np.median(totals[totals > 0])) if (totals > 0).any() else 1.0
        return self

    def normalized(self, X: Checked) -> Checked:
        if not self.are_raw:
            return X
        shares = normalize(X, "l1") * self.total_
        return shares.log1p() if sparse.issparse(shares) else np.log1p(shares)

    def transform(self, X: Data) -> NDArray[Any]:
        rows = self.normalized(check_rows(X))[:, self.columns_]
        return np.asarray(rows @ self.axes_ - self.mean_ @ self.axes_, np.float32)

    @property
    def _n_features_out(self) -> int:
        return int(self.axes_.shape[1])
