"""A fit, with what the summary says of it."""

import time
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim import NeighborGraph, NeighborMap
from lowdim._tables.prepare import Prepared
from lowdim._validation.metric import blank_rows, describe_blank_rows
from lowdim._wording import listed
from lowdim.cli._report import say, show_warning
from lowdim.cli._summary import summarize


def fit_map(
    method: str, model: Any, data: Prepared, graph: NeighborGraph | None, advises: bool = True
) -> NDArray[Any]:
    """`graph` is that of the clusters, if there are to be any."""
    if graph is None:
        name_blank_rows(data, getattr(model, "metric", "euclidean"))
    shared = {"neighbors": graph} if graph is not None and isinstance(model, NeighborMap) else {}
    start = time.perf_counter()
    Y = model.fit_transform(data.distances or data.X, **shared)
    say("fitted", f"{method} in {time.perf_counter() - start:.2f} s")
    summarize(method, model, data.X, Y, advises)
    return np.asarray(Y)


def shared_graph(data: Prepared, clusterer: Any) -> NeighborGraph:
    """One search, for both the map and the clusters."""
    name_blank_rows(data, clusterer.metric)
    settings = {name: getattr(clusterer, name) for name in ("metric", "random_state", "n_jobs")}
    return NeighborGraph(data.distances or data.X, clusterer.n_neighbors, **settings)


def name_blank_rows(data: Prepared, metric: str) -> None:
    """As the input names them, in place of the estimator's warning, which can only count."""

    def names(rows: NDArray[np.intp]) -> str:
        rows = np.flatnonzero(data.kept)[rows]
        if data.columns.id is None:
            return f"rows {listed(data.table.row_numbers[rows].tolist())}"
        return listed(data.carried[data.columns.id].take(rows).to_pylist())

    if len(blank := blank_rows(data.X, metric)):
        show_warning(describe_blank_rows(blank, data.X.shape[0], metric, f"namely {names(blank)}"))
        warnings.filterwarnings("ignore", r"[\d,]+ of the [\d,]+ rows are (all zero|constant)")
