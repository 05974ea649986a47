"""The steps of `explore` in order: vectors, one search, the map, the clusters and their names."""

import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from lowdim._estimators.clustering import NeighborClustering
from lowdim._estimators.neighbor_graph import NeighborGraph
from lowdim._estimators.neighbor_map import NeighborMap
from lowdim._estimators.nndp.estimator import NNDP
from lowdim._explore.clusters import Namer, finer_count, verdict
from lowdim._explore.findings import FEWEST_FOR_NEIGHBORS, Findings
from lowdim._explore.images import with_thumbnails
from lowdim._explore.kept_vectors import encode_keeping
from lowdim._explore.reading import held_of, read_first, read_names
from lowdim._features.images import ImageEncoder
from lowdim._features.texts import TextEncoder
from lowdim._frames.rows import Checked, Data
from lowdim._tables.automatic import Chosen
from lowdim._tables.prepare import Prepared
from lowdim._validation.metric import ROW_METRICS, blank_rows, describe_blank_rows
from lowdim._validation.parameters import check_choice
from lowdim._wording import counted, listed, option

#: The notes on one fit, which do not hold for a part of its rows.
_OF_THE_FIT = ("map", "subset", "update", "missing")


def explore_data(
    data: Data,
    reading: dict[str, Any],
    parameters: dict[str, Any],
    encoder: Any,
    vectors: Any,
    namer: Namer | None,
    cluster_names: Any,
) -> Findings:
    """`parameters` are those of the map and of the clusterer."""
    check_choice("metric", reading["metric"], [None, *ROW_METRICS, "cityblock"])
    if not (namer is None or callable(namer)):
        raise TypeError(f"{option('namer')} must be a function, got {namer!r}.")
    model, clusterer = (_with(kind(), parameters) for kind in (NeighborMap, NeighborClustering))
    model._options(), clusterer._options()  # A wrong value fails before any text is encoded.
    if isinstance(cluster_names, str | os.PathLike):
        cluster_names = read_names(cluster_names)

    of_images = _with(ImageEncoder(encoder), parameters)
    given, chosen, features = read_first(data, reading, of_images, vectors)
    X, notes = chosen.data.X, list[tuple[str, str]]()
    if features is None:
        features, X, notes = _vectors(chosen, encoder, vectors, parameters)
    for step in (model, clusterer):
        step.set_params(metric=chosen.metric)
    held = held_of(chosen.data, chosen.naming, chosen.are_genes)
    held = with_thumbnails(replace(held, split=given.split), given.thumbnails)
    if reading.get("color") is None and reading["label"] is None:
        held = replace(held, color=None)  # The input's own label does not displace the clusters.
    with naming_blank_rows(replace(chosen.data, X=X), chosen.metric):
        found = Findings(
            chosen.data.columns,
            features,
            sheet=given.sheet,
            mapped=given.mapped,
            held=held,
            notes=given.notes + notes,
            is_unchecked=not (vectors is None or isinstance(vectors, str | os.PathLike)),
            namer=namer,
            **_fit(X, model, clusterer),
        )
    found = found.named(range(found.clusterer.n_clusters_))
    return found if cluster_names is None else found.renamed(cluster_names, "cluster_names")


def look_closer(whole: Findings, rows: Any, n_clusters: int | None) -> Findings:
    """Where no gap parts the rows, their groups are those of the next finer level."""
    chosen = whole.chosen_rows(rows)
    points = np.flatnonzero(np.isin(whole.mapped, chosen))
    if len(points) < 2:
        raise ValueError(f"A subset needs at least 2 rows with a place, got {len(points)}.")
    model, clusterer = clone(whole.map), clone(whole.clusterer).set_params(n_clusters=n_clusters)
    for step in (model, clusterer):  # Sizes that suit the whole may not suit a part.
        _with(step, {"n_neighbors": "auto", "min_cluster_size": "auto"})
    notes = [note for note in whole.notes if note[0] not in _OF_THE_FIT]
    with ignoring_blank_rows():
        found = replace(
            whole,
            sheet=whole.sheet[chosen],
            mapped=np.searchsorted(chosen, whole.mapped[points]),
            held=whole.held[points],
            notes=[("subset", f"{len(points):,} of {counted(len(whole.held), 'row')}"), *notes],
            **_fit(whole.vectors[points], model, clusterer, finer=n_clusters is None),
        )
    return found.named(range(found.clusterer.n_clusters_))


@contextmanager
def ignoring_blank_rows() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"[\d,]+ of the [\d,]+ rows are (all zero|constant)")
        yield


@contextmanager
def naming_blank_rows(data: Prepared, metric: str) -> Iterator[None]:
    """Warn of them once, as the input names them. Each estimator in the block could only count."""
    if len(blank := blank_rows(data.X, metric)):
        rows = np.flatnonzero(data.kept)[blank]
        names = f"rows {listed(data.table.row_numbers[rows].tolist())}"
        if data.columns.id is not None:
            names = listed(data.carried[data.columns.id].take(rows).to_pylist())
        message = describe_blank_rows(blank, data.X.shape[0], metric, f"namely {names}")
        warnings.warn(message, stacklevel=5)
    with ignoring_blank_rows():
        yield


def _with(estimator: Any, parameters: Mapping[str, Any]) -> Any:
    known = estimator.get_params()
    return estimator.set_params(**{n: value for n, value in parameters.items() if n in known})


def _vectors(
    chosen: Chosen, encoder: Any, vectors: Any, parameters: dict[str, Any]
) -> tuple[Any, Checked, list[tuple[str, str]]]:
    """The fitted step between the columns and the vectors, the vectors, and notes on both."""
    data, counts = chosen.data, chosen.counts
    if data.columns.text is not None:
        own = (
            encoder.get_params(deep=False)
            if isinstance(encoder, TextEncoder)
            else {"encoder": encoder}
        )
        step = _with(TextEncoder(**own), parameters)
        X, notes = encode_keeping(step, data.X, data.kept, vectors)
        return step, X, [("text", note) for note in step.notes_] + notes
    for keyword, value in (("encoder", encoder), ("vectors", vectors)):
        if value is not None:
            raise ValueError(
                f"{option(keyword)} needs a column of text or images that shape the map; see "
                f"{option('text')} and {option('images')}."
            )
    if counts is None:
        return None, data.X, []
    X = counts.fit_transform(data.X)
    scaled = "each row scaled to the median total, logarithms, then " * counts.are_raw
    kept = counted(len(counts.columns_), "column")
    return (
        counts,
        X,
        [("counts", f"{scaled}{X.shape[1]} principal components of the {kept} that vary most")],
    )


def _fit(
    X: Checked, model: NeighborMap, clusterer: NeighborClustering, finer: bool = False
) -> dict[str, Any]:
    """The fields of `Findings` that come from the vectors. The clusters have no names yet."""
    shared = {n: getattr(clusterer, n) for n in ("metric", "random_state", "n_jobs", "verbose")}
    graph = NeighborGraph(X, clusterer.n_neighbors, **shared)
    model._fit(None, neighbors=graph)
    if 2 < len(model._distinct) < FEWEST_FOR_NEIGHBORS:
        _keep_distances(model, graph, NNDP(**shared))
    clusterer.fit(None, neighbors=graph)
    if finer and clusterer.n_clusters_ == 1 and (count := finer_count(clusterer.levels_)):
        clusterer.set_params(n_clusters=count).fit(None, neighbors=graph)
    return {
        "map": model,
        "clusterer": clusterer,
        "graph": graph,
        "labels": clusterer.labels_,
        "probabilities": clusterer.probabilities_,
        "verdict": verdict(clusterer),
        "names": [],
        "is_given": np.zeros(0, bool),
        "batches": np.zeros(X.shape[0], np.int32),
        "novelty": np.full(X.shape[0], np.nan),
    }


def _keep_distances(model: NeighborMap, graph: NeighborGraph, network: NNDP) -> None:
    """Give a map of few distinct rows the places of `network`. It still places new rows."""
    places = network.fit_transform(graph._rows[model._distinct])
    firsts = model._nearest(graph._rows)[1][:, 0]
    with model._fitting():
        model.embedding_ = places[np.searchsorted(model._distinct, firsts)].astype(np.float64)
        model.row_recall_ = None
        model.plan_ = model.plan_ | {"distance_error": network.distance_error_}
