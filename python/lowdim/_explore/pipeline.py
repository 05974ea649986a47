"""The fitted steps from a table to a map, their model file, and what they say of new rows."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_clusterer
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from lowdim._estimators.base import Estimator
from lowdim._estimators.clustering import NeighborClustering
from lowdim._estimators.kept_rows import KEPT_ROWS
from lowdim._estimators.neighbor_map import NeighborMap
from lowdim._explore.annotations import Annotations
from lowdim._explore.clusters import cluster_columns
from lowdim._features.columns import Columns
from lowdim._features.counts import CountComponents
from lowdim._features.encoder import Encoder
from lowdim._features.images import ImageEncoder
from lowdim._features.table_encoder import TableEncoder
from lowdim._features.texts import TextEncoder
from lowdim._frames.rows import Checked, Data
from lowdim._io.model_file import FilePath, Section, write_sections
from lowdim._wording import option

#: By the names that model files give them.
_FEATURES: dict[str, Any] = {
    "CountComponents": CountComponents,
    "ImageEncoder": ImageEncoder,
    **dict.fromkeys(("TextEncoder", "SentenceVectors", "WordWeights"), TextEncoder),
}


@dataclass(frozen=True)
class Assigned:
    """What a model says of new rows."""

    vectors: Checked
    #: Their places, if the model has a map.
    places: NDArray[Any] | None
    #: Those of novelty, the cluster and the label that the model can give.
    columns: dict[str, NDArray[Any]]
    #: The distances and numbers of their nearest fitted rows, if the model holds those.
    near: tuple[NDArray[np.float64], NDArray[np.int32]] | None


class TablePipeline(Pipeline):
    """An encoder of tables, and the estimator that takes its rows."""

    #: The NeighborClustering beside a map, if clusters were found.
    clusters_: Any = None
    _annotations: Annotations | None = None

    @classmethod
    def _of(cls, columns: Any, features: Any, model: Any, clusterer: Any = None) -> "TablePipeline":
        steps = {"columns": columns, "features": features, "model": model}
        pipeline = cls([(name, step) for name, step in steps.items() if step is not None])
        pipeline.clusters_ = None if clusterer is model else clusterer
        return pipeline

    @available_if(lambda self: hasattr(self[-1], "novelty"))
    def novelty(self, X: Data) -> Any:
        """The estimator's, for a table."""
        return self[-1].novelty(self[:-1].transform(X))

    def save(self, path: FilePath) -> None:
        """As `lowdim.save`."""
        write_sections(path, sections_of(self))


def holds_rows(model: Any) -> bool:
    return any(getattr(model, name, None) is not None for name in KEPT_ROWS)


def voters_of(pipeline: TablePipeline) -> Any:
    """The estimator that holds all the fitted rows, if one does."""
    kinds, models = NeighborMap | NeighborClustering, (pipeline.clusters_, pipeline[-1])
    return next((model for model in models if isinstance(model, kinds) and holds_rows(model)), None)


def can_grow(pipeline: TablePipeline) -> bool:
    """Whether it has a map and named clusters to which rows can be added."""
    has_clusters = pipeline._annotations is not None and holds_rows(pipeline.clusters_)
    return has_clusters and isinstance(pipeline[-1], NeighborMap) and holds_rows(pipeline[-1])


def give_encoder(pipeline: Any, encoder: Any) -> None:
    """A model file holds neither the folder of a sentence model nor a function."""
    if encoder is None:
        return
    step = getattr(pipeline, "named_steps", {}).get("features")
    if not isinstance(step, Encoder):
        raise ValueError(f"{option('encoder')} is for a model of texts or images; this is none.")
    step.set_params(encoder=encoder)


def assign(pipeline: TablePipeline, X: Any) -> Assigned:
    """`X` is as `read_more` gives it. One search serves the map, the clusters and the label."""
    model, known, columns = pipeline[-1], pipeline._annotations, {}
    if len(pipeline) > 2 and not isinstance(pipeline[1], ImageEncoder):
        X = pipeline[1].transform(X)
    clusterer = model if is_clusterer(model) else pipeline.clusters_
    searcher = model if isinstance(model, NeighborMap) else clusterer
    with warnings.catch_warnings():
        # The columns have just been matched by name.
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        places: NDArray[Any] | None
        near: Any = None if searcher is None else searcher._nearest(X)
        if isinstance(model, NeighborMap):
            places, columns["novelty"] = model._places(near), model._novelty(near)
        else:
            places = (
                None if model is clusterer else model.set_output(transform="default").transform(X)
            )
    if clusterer is not None:
        labels, shares = clusterer._vote(near, None if known is None else known.labels_)
        named = known is not None and cluster_columns(labels, known.cluster_names_.tolist(), shares)
        columns |= named or {"cluster": labels, "cluster_probability": shares}
    if known is not None and known.label is not None and near is not None:
        classes, shares = known.vote(voters_of(pipeline), X, near[1])
        if clusterer is not None:
            classes[labels < 0], shares[labels < 0] = None, 0
        columns |= {f"predicted_{known.label}": classes, f"{known.label}_confidence": shares}
    return Assigned(X, places, columns, near)


def sections_of(model: Any) -> dict[str, Section]:
    """Of a fitted estimator, or of a Pipeline that ends in one."""
    *first, last = [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]
    keys = ["features"] if first and isinstance(first[0], TextEncoder) else ["columns", "features"]
    kinds: dict[str, Any] = {
        "model": Estimator,
        "columns": TableEncoder,
        "features": (CountComponents, Encoder),
    }
    parts = {"model": last, **dict(zip(keys, first, strict=False))}
    if len(first) > len(keys) or not all(isinstance(parts[key], kinds[key]) for key in parts):
        raise TypeError(
            "A model file holds one of lowdim's estimators, after at most one TableEncoder or "
            f"TextEncoder, and not {[type(step).__name__ for step in (*first, last)]}; pickle it "
            "instead."
        )
    last._require_fitted()
    if isinstance(model, TablePipeline):
        parts |= {"clusters": model.clusters_, "annotations": model._annotations}
    return {key: part._to_section() for key, part in parts.items() if part is not None}


def from_sections(sections: Mapping[str, Section]) -> Any:
    """The estimator, or with a step before it the pipeline."""
    model = _estimator(sections["model"])
    if not sections.keys() & {"columns", "features"}:
        return model
    columns, features, widths = None, None, [1]
    if section := sections.get("columns"):
        columns = (TableEncoder if section["class"] == "TableEncoder" else Columns)._from_section(
            section
        )
        widths = [len(columns.get_feature_names_out())]
    if section := sections.get("features"):
        features = _FEATURES[section["class"]]._from_section(section)
        widths.append(features._n_features_out)
    clusterer = _estimator(sections["clusters"]) if "clusters" in sections else None
    pipeline = TablePipeline._of(columns, features, model, clusterer)
    if widths != [step.n_features_in_ for name, step in pipeline.steps if name != "columns"]:
        raise ValueError("its columns are not as many as its estimator's.")
    if section := sections.get("annotations"):
        pipeline._annotations = Annotations._from_section(section)
    return pipeline


def _estimator(section: Section) -> Any:
    classes = Estimator.__subclasses__()
    for candidate in classes:
        if candidate.__name__ == section["class"] and candidate._is_public():
            return candidate._from_section(section)
        classes.extend(candidate.__subclasses__())
    raise ValueError(f"this release has no estimator named {section['class']!r}.")
