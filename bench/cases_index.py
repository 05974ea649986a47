"""NeighborIndex against PyNNDescent, hnswlib, usearch, faiss and scikit-learn."""

from collections.abc import Iterator
from typing import Any

from cases import Settings, case
from index_contenders import K, all_neighbors, one_query
from measure import Result, measure
from report import at_least, at_most, ratio, results, targets

Peers = dict[str, dict[str, Any]]


def graph(links: int, building: int, searching: int) -> dict[str, int]:
    return {"links": links, "building": building, "searching": searching}


def race(
    settings: Settings, name: str, n_rows: int, metric: str, peers: Peers
) -> dict[str, Result]:
    ours: Peers = {"lowdim": {}}
    return {
        library: measure(all_neighbors, library, name, n_rows, metric, settings.threads, chosen)
        for library, chosen in (ours | peers).items()
    }


def verdict(runs: dict[str, Result], target: float, *more: list[str]) -> Iterator[str]:
    ours, *peers = runs.values()
    fastest = min((peer.seconds for peer in peers if peer.seconds), default=None)
    yield results(runs)
    yield targets(
        at_least("Recall", ours["Recall"], 0.95),
        at_least("Speed over the fastest peer", ratio(fastest, ours.seconds), target),
        *more,
    )


@case("index-fashion", "Approximate neighbours: Fashion-MNIST")
def fashion(settings: Settings) -> Iterator[str]:
    n_rows = settings.size(70_000, 5000)
    peers: Peers = {
        "PyNNDescent": {"n_trees": 3, "n_iters": 2, "max_candidates": 24},
        "hnswlib": graph(8, 32, 40),
        "usearch": graph(8, 32, 40),
        "faiss HNSW": graph(10, 24, 40),
        "faiss IVF": {"cells": 512, "probes": 8},
    }
    yield (
        f"The {K} neighbours of each of {n_rows:,} × 784 rows in float32, index included. lowdim "
        "has its defaults, and each peer is set by hand for a recall near 0.95; see "
        "`bench/cases_index.py`. The recall is that of 1,000 rows."
    )
    yield from verdict(race(settings, "fashion", n_rows, "euclidean", peers), 3)


@case("index-sentences", "Approximate neighbours: sentence vectors")
def sentences(settings: Settings) -> Iterator[str]:
    peers: Peers = {
        "PyNNDescent": {"n_trees": 4, "n_iters": 4, "max_candidates": 20},
        "rinnd": {"n_trees": 4, "n_iters": 4, "max_candidates": 20},
    }
    yield (
        f"The {K} neighbours of each of 60,000 sentence vectors, by the cosine, index included. "
        "All three approximate, and the peers are set by hand for a recall near 0.95."
    )
    n_rows = settings.size(70_000, 5000)
    runs = race(settings, "sentence_vectors", n_rows, "cosine", peers)
    yield results(runs)
    yield targets(
        at_least("Recall", runs["lowdim"]["Recall"], 0.95),
        at_least(
            "Speed over PyNNDescent", ratio(runs["PyNNDescent"].seconds, runs["lowdim"].seconds), 3
        ),
    )


@case("index-million", "Approximate neighbours: a million rows")
def million(settings: Settings) -> Iterator[str]:
    n_rows = settings.size(1_000_000, 50_000)
    peers: Peers = {
        "PyNNDescent": {"n_trees": 2, "n_iters": 2, "max_candidates": 20},
        "hnswlib": graph(10, 32, 40),
        "faiss IVF": {"cells": 4096, "probes": 14},
    }
    runs = race(settings, "shifted_fashion", n_rows, "euclidean", peers)
    tenth = race(settings, "shifted_fashion", n_rows // 10, "euclidean", {})["lowdim"]
    yield f"Fashion-MNIST shifted by a pixel or two, on principal components: {n_rows:,} × 50."
    ours = runs["lowdim"]
    yield from verdict(
        runs,
        2,
        at_most("MB beyond the result", (ours.added_mb or 0) - 12e-6 * n_rows * K, 1500),
        at_most("Time over that of a tenth", ratio(ours.seconds, tenth.seconds), 15),
    )
    yield results({"lowdim, the first tenth": tenth})


@case("index-metrics", "Exact neighbours: sparse rows and other metrics")
def metrics(settings: Settings) -> Iterator[str]:
    peers: Peers = {"lowdim": {"exact": True}, "scikit-learn": {}}
    yield f"{K} neighbours by the cosine, in TF-IDF of the 60,000 descriptions."
    yield from verdict(race(settings, "tf_idf", settings.size(70_000, 2000), "cosine", peers), 3)
    n_rows = settings.size(20_000, 1000)
    for metric in ("manhattan", "braycurtis"):
        yield f"`{metric}`, in {n_rows:,} × 200 counts."
        yield from verdict(race(settings, "counts", n_rows, metric, peers), 5)


@case("index-query", "One query of a fitted index")
def query(settings: Settings) -> Iterator[str]:
    n_rows = settings.size(70_000, 5000)
    libraries = ["lowdim", "PyNNDescent", "scikit-learn"]
    runs = {name: measure(one_query, name, n_rows, settings.threads) for name in libraries}
    ours, *peers = (run["µs a query"] or 0 for run in runs.values())
    yield f"A hundred Fashion-MNIST images, one at a time, among {n_rows - 100:,} others."
    yield results(runs)
    yield targets(at_most("Time over the faster peer's", ratio(ours, min(peers)), 0.1))
