"""Saving and opening a model, alone or behind the encoder of its table."""

from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from lowdim._estimators.base import Estimator
from lowdim._explore.annotations import Annotations
from lowdim._features.columns import Columns
from lowdim._features.counts import CountComponents
from lowdim._features.table_encoder import TableEncoder
from lowdim._features.texts import TextEncoder
from lowdim._frames.rows import Data
from lowdim._io.model_file import FilePath, reading_sections, write_sections

_FEATURES: dict[str, Any] = {"CountComponents": CountComponents} | dict.fromkeys(
    ("TextEncoder", "SentenceVectors", "WordWeights"), TextEncoder
)


class TablePipeline(Pipeline):
    """An encoder of tables, and the estimator that takes its rows."""

    #: The NeighborClustering beside a map, if the command found clusters.
    clusters_: Any = None
    _annotations: Annotations | None = None

    @available_if(lambda self: hasattr(self[-1], "novelty"))
    def novelty(self, X: Data) -> Any:
        """The estimator's, for a table."""
        return self[-1].novelty(self[:-1].transform(X))

    def save(self, path: FilePath) -> None:
        """As `lowdim.save`."""
        save(self, path)


def save(model: Any, path: FilePath) -> None:
    """Write a fitted estimator, or a Pipeline of a `TableEncoder` and one, as a model file.

    Parameters
    ----------
    model : estimator or Pipeline
    path : str or path-like
        Used as given: no suffix is added.
    """
    *first, last = [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]
    kinds: list[Any] = [Estimator, TableEncoder, tuple(_FEATURES.values())]
    if len(first) > 2 or not all(map(isinstance, [last, *first], kinds)):
        raise TypeError(
            "A model file holds one of lowdim's estimators, after at most one TableEncoder, and "
            f"not {[type(step).__name__ for step in (*first, last)]}; pickle it instead."
        )
    last._require_fitted()
    parts = {"model": last, **dict(zip(("columns", "features"), first, strict=False))}
    if isinstance(model, TablePipeline):
        parts |= {"clusters": model.clusters_, "annotations": model._annotations}
    write_sections(
        path, {key: part._to_section() for key, part in parts.items() if part is not None}
    )


def load(path: FilePath) -> Any:
    """Open a model file, from ``save`` or from ``lowdim embed --save-model``.

    Nothing in the file is executed, and its arrays are checked before the core reads them.

    Parameters
    ----------
    path : str or path-like

    Returns
    -------
    estimator or Pipeline
        The fitted estimator. From a pipeline or the command line, a Pipeline of two steps: the
        first chooses, fills and scales columns, and the last is the estimator. It also has
        ``save``, and the estimator's ``novelty``.

    Raises
    ------
    ValueError
        If the file is truncated, inconsistent, or in the format of a later release.
    """
    with reading_sections(path) as sections:
        model = _estimator_class(sections["model"]["class"])._from_section(sections["model"])
        if "columns" not in sections:
            return model
        kind = TableEncoder if sections["columns"]["class"] == "TableEncoder" else Columns
        steps: dict[str, Any] = {"columns": kind._from_section(sections["columns"])}
        widths = [len(steps["columns"].get_feature_names_out())]
        if section := sections.get("features"):
            steps["features"] = _FEATURES[section["class"]]._from_section(section)
            widths.append(steps["features"]._n_features_out)
        steps["model"] = model
        if widths != [step.n_features_in_ for step in list(steps.values())[1:]]:
            raise ValueError("its columns are not as many as its estimator's.")
        pipeline = TablePipeline(list(steps.items()))
        if section := sections.get("clusters"):
            pipeline.clusters_ = _estimator_class(section["class"])._from_section(section)
        if section := sections.get("annotations"):
            pipeline._annotations = Annotations._from_section(section)
        return pipeline


def _estimator_class(name: str) -> type[Estimator]:
    classes = Estimator.__subclasses__()
    for candidate in classes:
        if candidate.__name__ == name and candidate._is_public():
            return candidate
        classes.extend(candidate.__subclasses__())
    raise ValueError(f"this release has no estimator named {name!r}.")
