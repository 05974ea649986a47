"""The fits of `embed` and `cluster`, with what the summary says of them."""

import time
from argparse import Namespace
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim import NeighborClustering, NeighborGraph, NeighborMap
from lowdim._explore.clusters import cluster_columns, count_line, name_clusters, verdict
from lowdim._explore.held import Held
from lowdim._explore.reading import held_of
from lowdim._tables.prepare import Prepared, naming_columns
from lowdim._wording import listed
from lowdim.cli._methods import CLUSTER_PARAMETERS
from lowdim.cli._report import say
from lowdim.cli._summary import say_plan, summarize

#: The flags that the clusterer shares with a map.
SHARED_PARAMETERS = ("n_neighbors", "metric", "random_state", "n_jobs")


@dataclass(frozen=True)
class Clusters:
    model: NeighborClustering
    names: list[str]
    #: With the columns that name them.
    held: Held

    def columns(self) -> dict[str, Any]:
        return cluster_columns(self.model.labels_, self.names, self.model.probabilities_)


def make_clusterer(parameters: dict[str, Any]) -> NeighborClustering:
    known = (*CLUSTER_PARAMETERS, *SHARED_PARAMETERS)
    given: dict[str, Any] = {"random_state": 0} | {
        n: v for n, v in parameters.items() if n in known
    }
    if given.get("metric") == "geodesic":
        del given["metric"]
    return NeighborClustering(**given)


def shared_graph(data: Prepared, clusterer: NeighborClustering) -> NeighborGraph:
    """One search, for both the map and the clusters."""
    settings = {name: getattr(clusterer, name) for name in ("metric", "random_state", "n_jobs")}
    return NeighborGraph(data.distances or data.X, clusterer.n_neighbors, **settings)


def fit_map(
    method: str, model: Any, data: Prepared, graph: NeighborGraph | None, arguments: Namespace
) -> NDArray[Any]:
    """`graph` is that of the clusters, if there are to be any. Then those alone judge of groups."""
    start, X = time.perf_counter(), data.distances or data.X
    if graph is not None and isinstance(model, NeighborMap):
        model._fit(X, neighbors=graph)
        Y = model.embedding_
    else:
        Y = np.asarray(model.fit_transform(X))
    say("fitted", f"{method} in {time.perf_counter() - start:.2f} s")
    say_plan(model, arguments)
    summarize(method, model, data.X, Y, of_groups=graph is None)
    return Y


def find_clusters(
    model: NeighborClustering, data: Prepared, graph: NeighborGraph | None
) -> Clusters:
    labels = model.fit(data.distances or data.X, neighbors=graph).labels_
    held = held_of(data, naming_columns(data))
    names = name_clusters(held, labels)
    say("clusters", count_line(labels, verdict(model)))
    if len(names) > 1:
        say("names", listed([f"[{name}]" for name in names], 4))
    return Clusters(model, names, held)
