"""Why the graph is built as it is, and the core beside an earlier build."""

import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.cluster import KMeans

import lowdim
from cases import Settings, case
from cases_map import mapping
from index_contenders import K, all_neighbors
from measure import Job, Result, measure
from real_data import labelled
from report import at_least, ratio, results, table, targets


@case("index-builders", "Three ways to build a graph from cells")
def builders(settings: Settings) -> Iterator[str]:
    yield (
        "The pairs that are compared for each row, until 95% of the true neighbours have met. A "
        "query scans its nearest cells. In a join, each comparison serves both rows. Leaves (Rubel "
        "et al. 2026) hold each row in its nearest cells, and compare all their pairs once. All "
        "three get the same k-means cells of about 125 rows."
    )
    rows = []
    for name in ("fashion", "sentences", "shifted"):
        X = labelled(name, settings.size(60_000, 3000))[0]
        asked = np.arange(0, len(X), len(X) // 500)
        truth = lowdim.nearest_neighbors(X, K + 1, queries=X[asked])[1][:, 1:]
        cells = KMeans(len(X) // 125, init="random", n_init=1, max_iter=4, random_state=0)
        order = cells.fit_transform(X).argsort(axis=1)
        ranks, homes = order.argsort(axis=1), order[:, 0]
        forward, back = ranks[asked[:, None], homes[truth]], ranks[truth, homes[asked, None]]
        shared = np.maximum(ranks[asked, None], ranks[truth]).min(axis=2)
        counts = [
            int(np.quantile(r, 0.95)) + 1 for r in (forward, np.minimum(forward, back), shared)
        ]
        sizes = [np.bincount(homes)] * 2 + [np.bincount(order[:, : counts[2]].ravel()) / 2]
        pairs = [
            np.r_[size, np.zeros(order.shape[1])][order[asked, :count]].sum(axis=1).mean()
            for size, count in zip(sizes, counts, strict=True)
        ]
        rows.append([name, *pairs])
    yield table(["", "Queries", "Join", "Leaves"], rows)


def _beside_before(contender: Callable[..., Job], *arguments: Any) -> dict[str, Result]:
    """A contender's process inherits the path from which this one imports."""
    sys.path.insert(0, os.environ["LOWDIM_BEFORE_PATH"])
    before = measure(contender, *arguments)
    del sys.path[0]
    return {"before": before, "now": measure(contender, *arguments)}


@case("core-before", "The map and the index beside an earlier build")
def before(settings: Settings) -> Iterator[str]:
    if "LOWDIM_BEFORE_PATH" not in os.environ:
        yield "Not measured: LOWDIM_BEFORE_PATH names no folder that holds an earlier lowdim."
        return
    for name, source, metric, n_rows in (
        ("fashion", "fashion", "euclidean", 70_000),
        ("sentences", "sentence_vectors", "cosine", 70_000),
        ("shifted", "shifted_fashion", "euclidean", 1_000_000),
    ):
        count, threads = settings.size(n_rows, 2000), settings.threads
        n_seeds = 1 if count > 100_000 else 3
        for runs in (
            _beside_before(mapping, "lowdim", [name], count, threads, n_seeds),
            _beside_before(all_neighbors, "lowdim", source, count, metric, threads, {}),
        ):
            yield results({f"{name}, {when}": run for when, run in runs.items()})
            speed = ratio(runs["before"].seconds, runs["now"].seconds)
            yield targets(at_least("Speed over the earlier build", speed, 1.5))
