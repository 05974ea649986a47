"""The model that a command saves, and what it says of new rows."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_clusterer
from sklearn.pipeline import Pipeline

import lowdim
from lowdim._estimators.kept_rows import KEPT_ROWS
from lowdim._explore.annotations import Annotations
from lowdim._features.columns import Columns
from lowdim._frames.cells import Categories
from lowdim._load import TablePipeline
from lowdim._tables.numbers import read_categories, read_column, read_numbers
from lowdim._tables.prepare import Prepared
from lowdim._wording import counted
from lowdim.cli._clusters import Clusters, cluster_columns
from lowdim.cli._report import say


def save_model(
    path: Path, data: Prepared, model: Any, clusters: Clusters | None = None, features: Any = None
) -> None:
    steps = {"columns": data.columns, "features": features, "model": model}
    pipeline = TablePipeline([(name, step) for name, step in steps.items() if step is not None])
    if clusters is not None and clusters.model is not model:
        pipeline.clusters_ = clusters.model
    label, classes = None, Categories([], np.full(int(data.kept.sum()), -1))
    if _voters(pipeline) is not None and data.columns.label is not None:
        at = data.table.names.index(data.columns.label)
        found = read_categories(data.table, at, with_gaps=True)
        has_fractions = (read_numbers(data.table, at).values % 1 > 0).any()
        is_measure = has_fractions and isinstance(read_column(data.table, at), np.ndarray)
        if found.has_few_levels() and not is_measure and (found.codes[data.kept] >= 0).any():
            label, classes = data.columns.label, found[data.kept]
    if label or clusters:
        pipeline._annotations = Annotations(label).keep(clusters.names if clusters else [], classes)
    pipeline.save(path)
    if any(map(_holds_rows, (model, clusters and clusters.model))):
        also = f", with their {label}" if label else ""
        say("model", f"holds rows of the input{also}; share it as you would the data")


def open_model(path: str, n_jobs: int | None) -> TablePipeline:
    """A model saved from Python takes its columns as they are."""
    pipeline = lowdim.load(path)
    if not isinstance(pipeline, Pipeline):
        columns = Columns().fit(np.zeros((1, pipeline.n_features_in_)))
        if hasattr(pipeline, "feature_names_in_"):
            columns.feature_names_in_ = pipeline.feature_names_in_
        pipeline = TablePipeline([("columns", columns), ("model", pipeline)])
    elif not isinstance(pipeline[0], Columns):
        pipeline.steps[0] = "columns", Columns.around(pipeline[0])
    for step in (*pipeline, pipeline.clusters_):
        if hasattr(step, "n_jobs"):
            step.n_jobs = n_jobs
    return pipeline


def place_rows(pipeline: TablePipeline, X: Any) -> tuple[NDArray[Any] | None, dict[str, Any]]:
    """Their coordinates, if the model has a map, and the further columns of the output."""
    model, known, more = pipeline[-1], pipeline._annotations, {}
    X = pipeline[1].transform(X) if len(pipeline) > 2 else X
    clusterer = model if is_clusterer(model) else pipeline.clusters_
    with warnings.catch_warnings():
        # The columns have just been matched by name.
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        Y = None if clusterer is model else model.set_output(transform="default").transform(X)
        if isinstance(model, lowdim.NeighborMap):
            more["novelty"] = model.novelty(X)
            count = counted(int((more["novelty"] > 1).sum()), "row")
            say("novelty", f"{count} above 1, and so unlike the fitted ones; about 1% is usual")
        if clusterer is not None:
            labels = clusterer.predict(X)
            more |= (
                {"cluster": labels}
                if known is None
                else cluster_columns(labels, known.cluster_names_)
            )
    if known is not None and known.label is not None:
        classes, shares = known.vote(_voters(pipeline), X)
        more |= {f"predicted_{known.label}": classes, f"{known.label}_confidence": shares}
    return Y, more


def _holds_rows(model: Any) -> bool:
    return any(getattr(model, name, None) is not None for name in KEPT_ROWS)


def _voters(pipeline: TablePipeline) -> Any:
    """The estimator that holds all the fitted rows, if one does."""
    kinds = lowdim.NeighborMap | lowdim.NeighborClustering
    found = (
        m for m in (pipeline[-1], pipeline.clusters_) if isinstance(m, kinds) and _holds_rows(m)
    )
    return next(found, None)
