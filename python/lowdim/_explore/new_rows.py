"""New rows on an explored map: labelled one by one, or added with groups of their own."""

import copy
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.stats import binom
from sklearn.base import clone

from lowdim._estimators.added_rows import stacked
from lowdim._estimators.neighbor_graph import NeighborGraph
from lowdim._explore.findings import Findings
from lowdim._explore.images import with_thumbnails
from lowdim._explore.kept_vectors import require_own_vectors
from lowdim._explore.new_groups import MOST_CHANCE, new_groups, with_clusters_apart
from lowdim._explore.overview import axis_columns
from lowdim._explore.pipeline import Assigned, TablePipeline, assign, can_grow
from lowdim._explore.reading import held_like, read_more
from lowdim._explore.sheet import Sheet, spread
from lowdim._explore.steps import ignoring_blank_rows
from lowdim._frames.rows import Data

MOST_SEARCHED_FOR_A_HINT = 2000
#: The topics of the reader that may differ from batch to batch.
_OF_A_BATCH = ("missing", "unreadable", "matched")


def label_rows(found: Findings, new: Data, reading: dict[str, Any]) -> Any:
    """A frame of the kind of `new`, with what the model says of each row."""
    check_encoder(found)
    if hasattr(new, "map_partitions"):
        return _label_lazily(found, new, reading)
    given = read_more(new, reading, found.pipeline)
    assigned = assign(found.pipeline, given.data.X)
    if hint := new_group_hint(found.pipeline, assigned):
        warnings.warn(f"{hint}; `update` gives such a group a cluster of its own.", stacklevel=3)
    return given.sheet.frame(spread(_columns(assigned), given.mapped, len(given.sheet)))


def new_group_hint(pipeline: TablePipeline, assigned: Assigned) -> str:
    """Empty, unless the batch looks as if it holds a new group."""
    if not can_grow(pipeline):
        return ""
    with ignoring_blank_rows():
        is_new = new_groups(pipeline, assigned, MOST_SEARCHED_FOR_A_HINT)[0] >= 0
    # By TF-IDF, texts in new words are not near each other, but only far from all fitted ones.
    is_far, labels = assigned.columns["cluster"] < 0, pipeline.clusters_.labels_
    usual = max(0.01, np.mean(labels < 0))
    is_new |= is_far & (binom.sf(is_far.sum() - 1, len(is_far), usual) < MOST_CHANCE)
    return f"{is_new.sum():,} of the new rows look like a group that the map lacks" * bool(
        is_new.any()
    )


def add_rows(old: Findings, new: Data, reading: dict[str, Any]) -> Findings:
    """The old rows keep their places, clusters and names."""
    check_encoder(old)
    given = read_more(new, reading, old.pipeline, old.held)
    old = old if old.columns.text is None else _knowing_words(old, given.data.X)
    assigned = assign(old.pipeline, given.data.X)
    X, columns, n_old = assigned.vectors, assigned.columns, len(old.held)
    with ignoring_blank_rows():
        graph = NeighborGraph(stacked(old.vectors, X), **old.settings)
        clusterer = clone(old.clusterer).set_params(n_clusters=None).fit(None, neighbors=graph)
        near_groups, shares = new_groups(old.pipeline, assigned)
        groups = with_clusters_apart(near_groups, clusterer.labels_)
        grown = old.map._grown(X, groups)
    labels = np.where(groups < 0, columns["cluster"], len(old.names) + groups).astype(np.int32)
    shares = np.where(near_groups < 0, clusterer.probabilities_[n_old:], shares)
    shares = np.where(groups < 0, columns["cluster_probability"], shares)
    found = replace(
        old,
        map=grown,
        clusterer=clusterer,
        graph=graph,
        sheet=old.sheet.joined(given.sheet),
        mapped=np.concatenate([old.mapped, len(old.sheet) + given.mapped]),
        held=old.held.joined(with_thumbnails(held_like(old.held, given.data), given.thumbnails)),
        labels=np.concatenate([old.labels, labels]),
        probabilities=np.concatenate([old.probabilities, shares]),
        batches=np.append(old.batches, np.full(len(labels), old.batches.max() + 1, np.int32)),
        novelty=np.concatenate([old.novelty, columns["novelty"]]),
        verdict="",
        notes=[note for note in old.notes if note[0] != "added"]
        + [("added", f"{topic}: {text}") for topic, text in given.notes if topic in _OF_A_BATCH],
    )
    numbers = range(len(old.names), len(old.names) + groups.max() + 1)
    return found.named(numbers) if numbers else found


def _knowing_words(found: Findings, texts: list[str]) -> Findings:
    """TF-IDF gains columns for the new words, in which the old rows are 0."""
    encoder = found.features._with_words_of(texts, len(found.held))
    if encoder is found.features:
        return found
    model, clusterer = copy.copy(found.map), copy.copy(found.clusterer)
    for step in (model, clusterer):
        with step._fitting():
            step.n_features_in_ = encoder._n_features_out
    return replace(found, features=encoder, map=model, clusterer=clusterer)


def check_encoder(found: Findings) -> None:
    if found.is_unchecked and found.texts is not None:
        require_own_vectors(found.features, found.texts[:1].cells()[0], found.vectors[:1])


def _columns(assigned: Assigned) -> dict[str, Any]:
    return axis_columns(assigned.places) | assigned.columns


def _label_lazily(found: Findings, frame: Any, reading: dict[str, Any]) -> Any:
    """Each worker gets the model once, and none of the fitted rows' columns."""
    import dask

    pipeline = copy.deepcopy(found.pipeline)
    for step in (*pipeline.named_steps.values(), pipeline.clusters_):
        if hasattr(step, "n_jobs"):  # Dask already runs a task on each core.
            step.n_jobs, step.verbose = step.n_jobs or 1, False
    without_encoder = TablePipeline._of(pipeline[0], None, pipeline[-1], pipeline.clusters_)
    without_encoder._annotations = pipeline._annotations
    example = _columns(assign(without_encoder, found.vectors[:1]))
    # A row without a place has no cluster, in whichever partition it lies.
    kinds = {
        n: {"i": "Int32", "O": "string"}.get(c.dtype.kind, "float64") for n, c in example.items()
    }
    meta = _label_partition(frame._meta, pipeline, reading, kinds)
    return frame.map_partitions(
        _label_partition, dask.delayed(pipeline, traverse=False), reading, kinds, meta=meta
    )


def _label_partition(
    frame: Any, pipeline: TablePipeline, reading: dict[str, Any], kinds: dict[str, str]
) -> Any:
    text, columns = pipeline[0].text, {name: pa.nulls(len(frame)) for name in kinds}
    is_blank = text in frame.columns and not frame[text].fillna("").astype(str).str.strip().any()
    if len(frame) and not is_blank:
        given = read_more(frame, reading, pipeline)
        columns = spread(_columns(assign(pipeline, given.data.X)), given.mapped, len(frame))
    return Sheet(frame).frame(columns).astype(kinds)
