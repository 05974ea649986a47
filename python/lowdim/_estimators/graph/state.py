"""The fitted attributes that all graph methods have, and the core's atlas that they describe."""

from typing import Any

import numpy as np
from scipy import sparse

from lowdim import _core
from lowdim._estimators.kept_rows import KEPT_ROWS, kept_attributes, kept_rows
from lowdim._frames.rows import Checked, as_rows
from lowdim._io.fields import Array, Field, Value
from lowdim._validation.parameters import LARGEST_INTEGER

ATLAS_FIELDS: dict[str, Field] = {
    "embedding_": Array("float64", ("rows", "components")),
    "component_labels_": Array("int32", ("rows",), below="charts"),
    "eigenvalues_": Array("float64", ("components",)),
    "intrinsic_dimension_": Value(float),
    "whitened_": Value(bool),
    "n_neighbors_": Value(int),
    "neighbor_recall_": Value(float, optional=True),
    # The points are the fitted rows, or else centroids. Of a table, only the shape is kept.
    **KEPT_ROWS,
    "_metric": Value(str),
    "_spacings": Array("float64", ("spacings",)),
    "_are_centroids": Value(bool),
    "_is_cosine": Value(bool),
    "_anchors": Array("int32", ("anchors",)),
    "_anchor_places": Array("float64", ("anchors", "components")),
    "_chart_sizes": Array("int32", ("charts",)),
    # The whitening that picks a row's chart, then each chart's own. One of rank 0 does nothing.
    "_ranks": Array("int32", ("whitenings",)),
    "_centres": Array("float64", ("centres", "features")),
    "_axes": Array("float64", ("axes", "features")),
    "_n_neighbors": Value(int),
    "_dimension": Value(int),
    "_reach": Value(int),
    "_reg": Value(float),
}


def atlas_attributes(result: dict[str, Any], X: Checked) -> dict[str, Any]:
    """The values of `ATLAS_FIELDS` for the core's `result` on `X`."""
    are_centroids = result["centroids"].size > 0
    points = result["centroids"] if are_centroids else X
    if result["metric"] == "precomputed":
        points = sparse.csr_array(X.shape)
    used = [(centre, axes) for centre, axes in result["whitenings"] if axes.size]
    nothing = np.empty((0, X.shape[1]))
    return {
        "embedding_": result["places"],
        "component_labels_": result["component_labels"],
        "eigenvalues_": result["eigenvalues"],
        "intrinsic_dimension_": result["intrinsic_dimension"],
        "whitened_": result["whitened"],
        "n_neighbors_": result["n_neighbors"],
        "neighbor_recall_": result["neighbor_recall"],
        **kept_attributes(points),
        "_metric": result["metric"],
        "_spacings": result["spacings"],
        "_are_centroids": are_centroids,
        "_anchors": result["anchors"],
        "_anchor_places": result["anchor_places"],
        "_chart_sizes": np.array(result["chart_sizes"], np.int32),
        "_ranks": np.array([axes.shape[1] for _, axes in result["whitenings"]], np.int32),
        "_centres": np.vstack([nothing, *(centre for centre, _ in used)]),
        "_axes": np.vstack([nothing, *(axes.T for _, axes in used)]),
        **{f"_{name}": result[name] for name in ("n_neighbors", "dimension", "reach", "reg")},
    }


def open_atlas(model: Any) -> _core.Atlas:
    """The core's atlas, which checks what is not checked here."""
    ranks = model._ranks
    settings = (model._n_neighbors, model._dimension, model._reach)
    if (
        len(ranks) == 0
        or ranks.min() < 0
        or ranks.sum(dtype=np.int64) != len(model._axes)
        or np.count_nonzero(ranks) != len(model._centres)
    ):
        raise ValueError("its whitenings do not have their stated ranks.")
    if not all(0 <= setting <= LARGEST_INTEGER for setting in settings):
        raise ValueError("its settings for placing rows are out of range.")
    centres = iter(model._centres)
    whitenings = [
        (next(centres) if len(axes) else np.empty(0), axes.T)
        for axes in np.split(model._axes, np.cumsum(ranks)[:-1])
    ]
    return _core.Atlas(
        as_rows(kept_rows(model), unit_length=model._is_cosine and not model._are_centroids),
        model._anchors,
        model._anchor_places,
        model._chart_sizes.tolist(),
        whitenings,
        *settings,
        model._reg,
        model._metric,
        model._spacings,
    )
