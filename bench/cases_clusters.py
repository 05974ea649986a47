"""NeighborClustering against HDBSCAN, PLSCAN, Leiden and EVoC."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse
from scipy.stats import spearmanr
from sklearn.cluster import HDBSCAN
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score
from sklearn.metrics.cluster import contingency_matrix

import lowdim
from cases import Settings, case
from cluster_sets import CLOUDS, agreement, codes, labelled_sets, suites
from measure import Job, measure
from real_data import labelled
from report import at_least, at_most, ratio, results, table, targets


def leiden_graph(weights: Any) -> Any:
    import igraph

    upper = sparse.triu(weights).tocoo()
    edges = np.c_[upper.row, upper.col]
    return igraph.Graph(weights.shape[0], edges, edge_attrs={"weight": upper.data})


def leiden(graph: Any) -> Any:
    return np.array(graph.community_leiden("modularity", "weight", n_iterations=2).membership)


def clusters_by(library: str, X: Any, threads: int, seed: int = 0) -> Any:
    """Each with its defaults. Leiden runs on UMAP's graph, as in scanpy."""
    if library == "lowdim":
        return lowdim.NeighborClustering(random_state=seed, n_jobs=threads).fit_predict(X)
    if library == "EVoC":
        import evoc

        return evoc.EVoC(random_state=seed).fit_predict(X.astype(np.float32))
    if library == "Leiden":
        import umap

        distances, indices = lowdim.NeighborIndex(15, random_state=0).fit(X).kneighbors(X)
        known = {"knn_indices": indices, "knn_dists": distances.astype(np.float32)}
        weights = umap.umap_.fuzzy_simplicial_set(X, 15, 0, "euclidean", **known)[0]
        return leiden(leiden_graph(weights))
    narrow = PCA(30, random_state=0).fit_transform(X) if X.shape[1] > 30 else X
    if library == "HDBSCAN":
        return HDBSCAN(10, copy=True).fit_predict(narrow)
    from fast_plscan import PLSCAN

    return PLSCAN().fit_predict(narrow)


@case("clusters", "Clusters")
def quality(settings: Settings) -> Iterator[str]:
    peers = ("HDBSCAN", "PLSCAN", "Leiden", "EVoC")
    rows = []
    for title, problems in suites(settings.data, settings.quick).items():
        ours, given = [], []
        theirs: list[float | None] = []
        for (X, labellings, metric), seed in product(problems, range(3)):
            graph = lowdim.NeighborGraph(X, metric=metric, random_state=seed)
            model = lowdim.NeighborClustering(random_state=seed).fit(graph)
            ours.append(agreement(X, labellings, model.labels_))
            labels = model.set_params(n_clusters=int(labellings[0].max())).fit_predict(graph)
            given.append(agreement(X, labellings[:1], labels)["ARI"])
        for name in peers:
            if name == "EVoC" and title in ("Shapes", "Tables"):
                theirs.append(None)  # It is made for embeddings, and refuses narrow rows.
                continue
            found = [
                agreement(X, labellings, clusters_by(name, X, settings.threads))["ARI"]
                for X, labellings, _ in problems
            ]
            theirs.append(float(np.mean(found)))
        means = [np.mean([scores[key] for scores in ours]) for key in ("AMI", "ARI")]
        rows.append([f"{title} ({len(problems)})", *means, *theirs, np.mean(given)])
    yield (
        "The mean adjusted Rand index (ARI) with the known classes: 1 is perfect, and 0 is chance. "
        "The first column is the adjusted mutual information. Each method has its defaults, and "
        "lowdim's figures are means of three seeds. HDBSCAN has a least size of 10; it and PLSCAN "
        "get 30 principal components of wider sets. A row that a method leaves out first gets the "
        "cluster of its 5 nearest. The shapes are half the suite of Gagolewski (2022), the tables "
        "are among those of Jeon et al. (2022), and the short texts are those of Rakib et al. "
        "(2020). The vectors are digits, cells, Debian's packages, Banking77 and 15,000 images."
    )
    yield table(["Sets", "lowdim, AMI", "lowdim", *peers, "lowdim, with their number"], rows)


@case("clusters-trust", "Clusters: confidence, new rows and single clouds")
def trust(settings: Settings) -> Iterator[str]:
    rows: list[list[Any]] = []
    for name, X, y in labelled_sets(settings.data, settings.quick):
        model = lowdim.NeighborClustering(random_state=0).fit(X)
        kept = model.labels_ >= 0
        counts = contingency_matrix(model.labels_[kept], y[kept])
        is_right = counts.argmax(axis=1)[model.labels_[kept]] == y[kept]
        is_new = np.random.default_rng(0).random(len(X)) < 0.1
        part = lowdim.NeighborClustering(random_state=0).fit(X[~is_new])
        # Each cluster of the smaller fit stands for the joint one that most of its old rows are in.
        matches = np.zeros((part.n_clusters_ + 1, model.n_clusters_ + 1))
        np.add.at(matches, (part.labels_ + 1, model.labels_[~is_new] + 1), 1)
        predicted = matches.argmax(axis=1)[part.predict(X[is_new]) + 1] - 1
        rows.append(
            [
                name,
                roc_auc_score(is_right, model.probabilities_[kept]),
                spearmanr(model.stability_, counts.max(axis=1) / counts.sum(axis=1))[0],
                float(np.mean(predicted == model.labels_[is_new])),
            ]
        )
    yield (
        "A row is right if it has the commonest class of its cluster. The first figure is the "
        "chance that a right row has a higher value in `probabilities_` than a wrong one. The "
        "second is the rank correlation of `stability_` with a cluster's share of right rows. For "
        "the third, a tenth of the rows are held out of a fit, and `predict` is compared with a "
        "fit of all rows."
    )
    yield table(["", "Probabilities", "Stability", "New rows that agree"], rows)
    yield targets(at_least("New rows that agree, least", min(row[3] for row in rows), 0.9))

    sizes = [500, 2000, 10_000, 100_000][: settings.size(4, 2)]
    rng = np.random.default_rng(2024)
    fits = {
        name: [lowdim.NeighborClustering(random_state=0).fit(make(rng, n)) for n in sizes]
        for name, make in CLOUDS.items()
    }
    yield "The clusters found in one cloud, with Leiden's number of pieces in brackets."
    yield table(
        ["", *(f"{n:,} rows" for n in sizes)],
        [
            [name, *(f"{fit.n_clusters_} ({fit.plan_['pieces']})" for fit in each)]
            for name, each in fits.items()
        ],
    )


def from_rows(library: str, name: str, n_rows: int, threads: int) -> Job:
    X, labels = labelled(name, n_rows)
    clusters_by(library, X[:3000], threads)
    return Job(
        lambda: clusters_by(library, X, threads), lambda found: agreement(X, [codes(labels)], found)
    )


def from_graph(library: str, n_rows: int, threads: int) -> Job:
    """igraph gets lowdim's weights, ready in its own form."""
    X = labelled("fashion", n_rows)[0]
    graph = lowdim.NeighborGraph(X, random_state=0)
    gaps = graph.distances**2 - graph.distances[:, :1] ** 2
    log_rate = -np.log(gaps.mean(axis=1, keepdims=True))
    for stride in 4 / 2 ** np.arange(16):  # Bisection, for a perplexity of 0.7 of the neighbours.
        shares = np.exp(-np.exp(log_rate) * gaps)
        shares /= shares.sum(axis=1, keepdims=True)
        entropy = -(shares * np.log(shares + 1e-300)).sum(axis=1, keepdims=True)
        log_rate += stride * np.sign(entropy - np.log(0.7 * graph.n_neighbors))
    weights = graph.to_sparse()
    weights.data = shares.ravel()
    ready = leiden_graph(weights + weights.T)

    model = lowdim.NeighborClustering(random_state=0, n_jobs=threads)
    return Job(
        lambda: model.fit(graph).levels_ if library == "lowdim" else [leiden(ready)],
        lambda levels: {
            "Modularity": max(ready.modularity((each + 1).tolist(), "weight") for each in levels)
        },
    )


@case("clusters-speed", "Clusters: speed")
def speed(settings: Settings) -> Iterator[str]:
    n_rows, threads = settings.size(70_000, 5000), settings.threads
    rows = {
        name: measure(from_rows, name, "fashion", n_rows, threads) for name in ("lowdim", "EVoC")
    }
    yield f"From the {n_rows:,} images of Fashion-MNIST. Both searches are approximate."
    yield results(rows)
    graphs = {name: measure(from_graph, name, n_rows, threads) for name in ("lowdim", "igraph")}
    yield (
        "From their graph of 30 neighbours. lowdim's time is that of a whole fit, with its "
        "weights, its choice of clusters and all levels. igraph's is that of two iterations of "
        "Leiden, which uses one thread. The modularity is that of the best level."
    )
    yield results(graphs)
    yield targets(
        at_least("EVoC / lowdim", ratio(rows["EVoC"].seconds, rows["lowdim"].seconds), 3),
        at_least("igraph / lowdim", ratio(graphs["igraph"].seconds, graphs["lowdim"].seconds), 3),
    )


@case("clusters-million", "Clusters: a million rows")
def million(settings: Settings) -> Iterator[str]:
    most = settings.size(1_000_000, 50_000)
    runs = [
        measure(from_rows, "lowdim", "shifted", n, settings.threads) for n in (most // 10, most)
    ]
    yield (
        "Shifted copies of the images, on 50 principal components. Each shift makes groups of its "
        "own, so the clusters agree less with the classes."
    )
    yield results({f"{most // 10:,} rows": runs[0], f"{most:,} rows": runs[1]})
    yield targets(at_most("Ten times the rows", ratio(runs[1].seconds, runs[0].seconds), 12))
