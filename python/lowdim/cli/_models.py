"""The models that the commands save and open."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

import lowdim
from lowdim._explore.annotations import Annotations
from lowdim._explore.pipeline import TablePipeline, holds_rows, voters_of
from lowdim._explore.reading import held_columns
from lowdim._features.columns import Columns
from lowdim._features.encoder import Encoder
from lowdim._features.texts import TextEncoder
from lowdim._tables.prepare import Prepared
from lowdim.cli._fit import Clusters
from lowdim.cli._report import say


def save_model(path: Path, data: Prepared, model: Any, clusters: Clusters | None) -> None:
    pipeline = TablePipeline._of(data.columns, None, model, clusters and clusters.model)
    label, classes = data.columns.label, None
    if label is not None and voters_of(pipeline) is not None:
        classes = held_columns(data.table, data.kept, None, [label], label=label).classes()
    label = None if classes is None else label
    if label or clusters:
        names = clusters.names if clusters else []
        pipeline._annotations = Annotations(label).keep(int(data.kept.sum()), None, names, classes)
    pipeline.save(path)
    if any(map(holds_rows, (model, pipeline.clusters_))):
        also = f", with their {label}" if label else ""
        say("model", f"holds rows of the input{also}; share it as you would the data")


def open_model(arguments: Namespace) -> tuple[TablePipeline, lowdim.Exploration | None]:
    """The steps, and the exploration if it is one. A bare estimator takes columns as they are."""
    pipeline = lowdim.load(arguments.model, encoder=arguments.text_model)
    explored = pipeline if isinstance(pipeline, lowdim.Exploration) else None
    if explored is not None:
        pipeline = explored.pipeline
    elif not isinstance(pipeline, Pipeline):
        columns = Columns().fit(np.zeros((1, pipeline.n_features_in_)))
        if hasattr(pipeline, "feature_names_in_"):
            columns.feature_names_in_ = pipeline.feature_names_in_
        pipeline = TablePipeline._of(columns, None, pipeline)
    elif isinstance(pipeline[0], TextEncoder):
        pipeline.steps.insert(0, ("columns", Columns(text="text").fit(np.zeros((1, 1)))))
    elif not isinstance(pipeline[0], Columns):
        pipeline.steps[0] = "columns", Columns.around(pipeline[0])
    for step in (*pipeline.named_steps.values(), pipeline.clusters_):
        if hasattr(step, "n_jobs"):
            step.n_jobs, step.verbose = (
                getattr(arguments, "n_jobs", None),
                arguments.verbose or "auto",
            )
        if isinstance(step, Encoder):
            say(
                "text" if isinstance(step, TextEncoder) else "images",
                f"encoded by {step._describe()}",
            )
    return pipeline, explored
