"""Labels that a row's neighbours and a classifier of the other rows both speak against."""

import warnings

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from lowdim._frames.rows import Checked

N_VOTERS, N_COMPONENTS, N_FOLDS = 20, 64, 5
#: The classifier learns from at most so many rows, and is left out for more rows times classes.
MOST_TRAINED, MOST_CELLS = 10_000, 100_000_000
#: A label is doubted if its probability is below this share of what is usual in its class.
DOUBT = 0.25
#: The regression's C.
STRENGTH = 0.3


def doubtful_labels(
    X: Checked, codes: NDArray[np.intp], indices: NDArray[np.int32]
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]:
    """The doubted rows, the class to suggest for each, and the chance that its own is wrong.

    `indices` are each row's neighbours. As in confident learning (Northcutt, Jiang and Chuang
    2021), a class that is hard to predict is held to a lower bar.
    """
    voters, n_rows, n_classes = codes[indices[:, :N_VOTERS]], len(codes), codes.max() + 1
    weights = 1 / np.arange(2, voters.shape[1] + 2)
    cells = np.repeat(np.arange(n_rows), voters.shape[1]), voters.ravel()
    votes = np.tile(weights / weights.sum(), n_rows).astype(np.float32)
    chances = sparse.csr_array((votes, cells), (n_rows, n_classes))
    if n_rows * n_classes <= MOST_CELLS and n_rows >= 4 * N_FOLDS:
        is_sound = (voters == codes[:, None]).any(axis=1)
        chances = (_predicted(X, codes, is_sound) + chances) / 2
    own = np.ravel(chances[np.arange(n_rows), codes]).astype(float)
    best = np.ravel(chances.argmax(axis=1))  # A column, in older SciPy.
    usual = (np.bincount(codes, own) + 0.5) / (np.bincount(codes) + 1)
    rows = np.flatnonzero((best != codes) & (own < DOUBT * usual[codes]))
    return rows, best[rows], 1 - own[rows]


def _predicted(
    X: Checked, codes: NDArray[np.intp], is_sound: NDArray[np.bool_]
) -> NDArray[np.float32]:
    """Each row's classes, by a logistic regression on whitened components of other rows.

    It learns only from the rows that are `is_sound`, as some neighbour shares their label.
    """
    order = np.random.default_rng(0).permutation(len(codes))
    some = np.sort(order[:MOST_TRAINED])
    chances = np.zeros((len(codes), codes.max() + 1), np.float32)
    count = max(1, min(N_COMPONENTS, min(X.shape) - sparse.issparse(X), len(codes) // 10))
    solver = "arpack" if sparse.issparse(X) else "covariance_eigh" if X.shape[1] <= 1000 else "auto"
    axes = PCA(count, svd_solver=solver, random_state=0).fit(X[some].astype(np.float32))
    spreads = np.sqrt(axes.explained_variance_)
    Z = axes.transform(X).astype(np.float32) / np.maximum(spreads, 1e-3 * spreads[0] + 1e-30)
    n_folds = 2 if len(codes) >= 2 * MOST_TRAINED else N_FOLDS
    folds = np.arange(len(codes)) % n_folds
    for fold in range(n_folds):
        trained, judged = (
            order[(folds != fold) & is_sound[order]][:MOST_TRAINED],
            order[folds == fold],
        )
        if len(np.unique(codes[trained])) > 1:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                warnings.filterwarnings("ignore", "The number of unique classes")
                model = LogisticRegression(C=STRENGTH, max_iter=40).fit(Z[trained], codes[trained])
            chances[judged[:, None], model.classes_] = model.predict_proba(Z[judged])
    return chances
