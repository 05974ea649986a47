"""The contenders of the neighbour cases. Each makes its own input, in its own process."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

import lowdim
from fashion import fashion_mnist
from measure import Job

K = 12


def rows(name: str, n_rows: int, n_cols: int) -> NDArray[Any]:
    if name == "fashion":
        return fashion_mnist(n_rows)[0]
    if name == "roll":
        return lowdim.datasets.swiss_roll(n_rows, random_state=0)[0]
    rng = np.random.default_rng(0)
    return (rng.uniform if name == "cube" else rng.normal)(size=(n_rows, n_cols))


def search(library: str, name: str, n_rows: int, n_cols: int, threads: int, step: int = 1) -> Job:
    """Build an index and find each row's neighbours. The peers list the row itself first.

    scikit-learn looks up every `step`-th row alone.
    """
    X = rows(name, n_rows, n_cols)
    if library == "faiss":
        import faiss

        X = X.astype(np.float32)
    elif library == "pykdtree":
        from pykdtree.kdtree import KDTree

    def run() -> Any:
        if library == "lowdim":
            return lowdim.nearest_neighbors(X, K, n_jobs=threads)[1]
        if library == "scikit-learn":
            index = NearestNeighbors(n_neighbors=K + 1, n_jobs=threads).fit(X)
            return index.kneighbors(X[::step])[1][:, 1:]
        if library == "faiss":
            return faiss.knn(X, X, K + 1)[1][:, 1:]
        if library == "pykdtree":
            return KDTree(X).query(X, K + 1)[1][:, 1:]
        return cKDTree(X).query(X, K + 1, workers=threads)[1][:, 1:]

    def judge(indices: Any) -> dict[str, float]:
        hits = []
        for at in range(0, len(indices), len(indices) // 50):
            distances = cdist(X[None, at * step], X)[0]
            hits.append(distances[indices[at]] <= np.partition(distances, K)[K] * (1 + 1e-12))
        return {"Recall": float(np.mean(hits))}

    return Job(run, judge)
