"""The contenders of the index's cases. Each makes its own input, in its own process."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestNeighbors

import lowdim
import real_data
from fashion import fashion_mnist
from measure import Job

K = 30


def index_rows(name: str, n_rows: int) -> Any:
    if name == "fashion":
        return fashion_mnist(n_rows)[0].astype(np.float32)
    if name == "counts":
        rng = np.random.default_rng(0)
        return rng.poisson(rng.gamma(0.5, 8, (50, 200))[rng.integers(50, size=n_rows)]).astype(
            float
        )
    return getattr(real_data, name)()[:n_rows]


def finder(library: str, metric: str, threads: int, **settings: Any) -> Callable[[Any], Any]:
    """From rows to the indices of their neighbours, among which a peer lists the row itself.

    Rows for the cosine have length 1, so that a peer may use whichever of its metrics is quickest.
    """
    if library == "lowdim":
        index = lowdim.NeighborIndex(K, metric=metric, random_state=0, n_jobs=threads, **settings)
        return lambda X: index.fit(X).kneighbors(return_distance=False)
    if library == "scikit-learn":
        brute = NearestNeighbors(n_neighbors=K, metric=metric, algorithm="brute", n_jobs=threads)
        return lambda X: brute.fit(X).kneighbors(return_distance=False)
    if library == "PyNNDescent":
        from pynndescent import NNDescent

        return lambda X: NNDescent(X, n_neighbors=K + 1, n_jobs=threads, **settings).neighbor_graph[
            0
        ]
    if library == "rinnd":
        import rinnd

        return lambda X: rinnd.RINND(
            X, n_neighbors=K, graph_only=True, n_jobs=threads, **settings
        ).neighbor_graph[0]
    peers: dict[str, Callable[..., Any]]
    peers = {"hnswlib": _hnswlib, "usearch": _usearch, "faiss IVF": _ivf, "faiss HNSW": _hnsw}
    return lambda X: peers[library](X, threads, **settings)


def _hnswlib(X: Any, threads: int, links: int, building: int, searching: int) -> Any:
    import hnswlib

    index = hnswlib.Index("l2", X.shape[1])
    index.init_index(len(X), M=links, ef_construction=building)
    index.add_items(X, num_threads=threads)
    index.set_ef(searching)
    return index.knn_query(X, K + 1, num_threads=threads)[0]


def _usearch(X: Any, threads: int, links: int, building: int, searching: int) -> Any:
    from usearch.index import Index

    effort: dict[str, Any]
    effort = {"connectivity": links, "expansion_add": building, "expansion_search": searching}
    index = Index(ndim=X.shape[1], metric="l2sq", dtype="f32", **effort)
    index.add(np.arange(len(X)), X, threads=threads)
    return index.search(X, K + 1, threads=threads).keys


def _hnsw(X: Any, threads: int, links: int, building: int, searching: int) -> Any:
    import faiss

    index = faiss.IndexHNSWFlat(X.shape[1], links)
    index.hnsw.efConstruction, index.hnsw.efSearch = building, searching
    index.add(X)
    return index.search(X, K + 1)[1]


def _ivf(X: Any, threads: int, cells: int, probes: int) -> Any:
    import faiss

    index: Any = faiss.index_factory(X.shape[1], f"IVF{min(cells, len(X) // 40)},Flat")
    index.cp.niter, index.cp.max_points_per_centroid, index.nprobe = 5, 40, probes
    index.train(X)
    index.add(X)
    return index.search(X, K + 1)[1]


def recall(X: Any, indices: Any, metric: str) -> float:
    """On 1,000 rows. A row as near as the last true neighbour counts as one."""
    hits = []
    for rows in np.split(np.random.default_rng(0).permutation(X.shape[0])[:1000], 10):
        table = pairwise_distances(X[rows], X, metric=metric)
        table[np.arange(len(rows)), rows] = np.inf
        last = np.partition(table, K - 1)[:, K - 1 : K]
        found = np.take_along_axis(table, indices[rows].astype(int), axis=1)
        hits += np.minimum((found <= last * (1 + 1e-6) + 1e-7).sum(axis=1), K).tolist()
    return float(np.mean(hits) / K)


def all_neighbors(
    library: str, name: str, n_rows: int, metric: str, threads: int, settings: dict[str, Any]
) -> Job:
    X = index_rows(name, n_rows)
    find = finder(library, metric, threads, **settings)
    if not sparse.issparse(X):
        find(X[:5000] if library == "PyNNDescent" else X[:1000])  # Imports and compiles.
    return Job(lambda: find(X), lambda indices: {"Recall": recall(X, indices, metric)})


def one_query(library: str, n_rows: int, threads: int) -> Job:
    """A hundred held-out images, one at a time."""
    X, queries = np.split(index_rows("fashion", n_rows), [n_rows - 100])
    if library == "PyNNDescent":
        from pynndescent import NNDescent

        descent = NNDescent(X, n_jobs=threads)
        ask = lambda row: descent.query(row, K)[0]  # noqa: E731
    else:
        kind = lowdim.NeighborIndex if library == "lowdim" else NearestNeighbors
        index = kind(n_neighbors=K, n_jobs=threads).fit(X)
        ask = lambda row: index.kneighbors(row)[1]  # noqa: E731
    ask(queries[:1])
    truth = lowdim.nearest_neighbors(X, K, queries=queries)[1]

    def run() -> tuple[float, list[Any]]:
        start = time.perf_counter()
        found = [ask(row[None]) for row in queries]
        return (time.perf_counter() - start) * 1e4, found

    def judge(result: tuple[float, list[Any]]) -> dict[str, float]:
        hits = [np.isin(a, b).mean() for a, b in zip(truth, result[1], strict=True)]
        return {"µs a query": result[0], "Recall": float(np.mean(hits))}

    return Job(run, judge)
