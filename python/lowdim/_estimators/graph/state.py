"""The fitted attributes that all graph methods have, and the core's atlas that they describe."""

from typing import Any

import numpy as np
from scipy import sparse

from lowdim import _core
from lowdim._io.fields import Array, Field, Value
from lowdim._validation.parameters import LARGEST_INTEGER
from lowdim._validation.rows import Checked, as_rows

_FLOATS = ("float32", "float64")

ATLAS_FIELDS: dict[str, Field] = {
    "embedding_": Array("float64", ("rows", "components")),
    "component_labels_": Array("int32", ("rows",), below="charts"),
    "eigenvalues_": Array("float64", ("components",)),
    "intrinsic_dimension_": Value(float),
    "whitened_": Value(bool),
    # The points are the fitted rows, dense or in compressed sparse rows, or else centroids.
    "_points": Array(_FLOATS, ("points", "features"), optional=True),
    "_point_values": Array(_FLOATS, ("entries",), optional=True),
    "_point_columns": Array("int32", ("entries",), below="features", optional=True),
    "_point_offsets": Array("int64", ("offsets",), optional=True),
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


def atlas_attributes(result: dict[str, Any], X: Checked, is_cosine: bool) -> dict[str, Any]:
    """The values of `ATLAS_FIELDS` for the core's `result` on `X`."""
    are_centroids = result["centroids"].size > 0
    is_sparse = sparse.issparse(X) and not are_centroids
    points = result["centroids"] if are_centroids else None if is_sparse else np.array(X)
    used = [(centre, axes) for centre, axes in result["whitenings"] if axes.size]
    nothing = np.empty((0, X.shape[1]))
    return {
        "embedding_": result["places"],
        "component_labels_": result["component_labels"],
        "eigenvalues_": result["eigenvalues"],
        "intrinsic_dimension_": result["intrinsic_dimension"],
        "whitened_": result["whitened"],
        "_points": points,
        "_point_values": X.data.copy() if is_sparse else None,
        "_point_columns": X.indices.astype(np.int32) if is_sparse else None,
        "_point_offsets": X.indptr.astype(np.int64) if is_sparse else None,
        "_are_centroids": are_centroids,
        "_is_cosine": is_cosine,
        "_anchors": result["anchors"],
        "_anchor_places": result["anchor_places"],
        "_chart_sizes": np.array(result["chart_sizes"], np.int32),
        "_ranks": np.array([axes.shape[1] for _, axes in result["whitenings"]], np.int32),
        "_centres": np.vstack([nothing, *(centre for centre, _ in used)]),
        "_axes": np.vstack([nothing, *(axes.T for _, axes in used)]),
        **{f"_{name}": result[name] for name in ("n_neighbors", "dimension", "reach", "reg")},
    }


def stored_points(model: Any) -> Checked:
    """The fitted rows, or the centroids."""
    if model._points is not None:
        return model._points
    parts = (model._point_values, model._point_columns, model._point_offsets)
    if any(part is None for part in parts) or len(parts[2]) < 2:
        raise ValueError("it holds no points.")
    if (np.diff(parts[2]) < 0).any() or parts[2][0] != 0 or parts[2][-1] > len(parts[0]):
        raise ValueError("the offsets of its sparse points do not rise from 0 to their number.")
    return sparse.csr_array(parts, shape=(len(parts[2]) - 1, model.n_features_in_))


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
        as_rows(stored_points(model), unit_length=model._is_cosine and not model._are_centroids),
        model._anchors,
        model._anchor_places,
        model._chart_sizes.tolist(),
        whitenings,
        *settings,
        model._reg,
    )
