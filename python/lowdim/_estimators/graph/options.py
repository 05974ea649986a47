"""The graph methods' parameters, checked and in the form that the core takes."""

from typing import Any

import numpy as np

from lowdim._validation.metric import METRICS
from lowdim._validation.parameters import check_choice, check_integer, check_real, draw_seed

MAX_NEIGHBORS = 1000
CLASSICAL_METHODS = ["standard", "modified", "hessian", "ltsa"]
WHEN = {"auto": "auto", True: "always", False: "never"}


def size_options(model: Any, *, allow_mle: bool = False, allow_auto: bool = True) -> dict[str, Any]:
    """`n_components` and `n_neighbors`."""
    check_integer("n_components", model.n_components, 1, MAX_NEIGHBORS, also=["mle"] * allow_mle)
    check_integer("n_neighbors", model.n_neighbors, 1, MAX_NEIGHBORS, also=["auto"] * allow_auto)
    return {
        "n_components": _count(model.n_components),
        "n_neighbors": _count(model.n_neighbors),
    }


def space_options(model: Any, *, needs_coordinates: bool = False) -> dict[str, Any]:
    """`whiten` and `metric`."""
    check_choice("whiten", model.whiten, list(WHEN))
    return {"whiten": WHEN[model.whiten], **metric_options(model, needs_coordinates)}


def metric_options(model: Any, needs_coordinates: bool) -> dict[str, Any]:
    """`metric`, of which "cosine" is the Euclidean distance between rows of length 1."""
    check_choice("metric", model.metric, METRICS)
    has_coordinates = model.metric in ("euclidean", "cosine")
    if needs_coordinates and not has_coordinates:
        raise ValueError(
            f"metric must be 'euclidean' or 'cosine', got {model.metric!r}: "
            f"{type(model).__name__} needs coordinates. Isomap, LaplacianEigenmaps and "
            "DiffusionMap take the other metrics."
        )
    return {
        "metric": "euclidean" if has_coordinates else model.metric,
        "is_cosine": model.metric == "cosine",
    }


def bandwidth_options(model: Any) -> dict[str, Any]:
    """`bandwidth`, of which the core takes 0 for "auto"."""
    check_real("bandwidth", model.bandwidth, 0, above_low=True, also=["auto"])
    return {"bandwidth": 0.0 if model.bandwidth == "auto" else float(model.bandwidth)}


def landmark_options(model: Any) -> dict[str, Any]:
    """`n_landmarks` and `random_state`, for which None is a fixed seed."""
    check_integer("n_landmarks", model.n_landmarks, 2, also=["auto", None])
    seed = 0 if model.random_state is None else draw_seed(model.random_state)
    return {"n_landmarks": _count(model.n_landmarks or "none"), "seed": seed}


def eigen_options(model: Any) -> dict[str, Any]:
    """`eigen_solver`, `tol` and `max_iter`."""
    check_choice("eigen_solver", model.eigen_solver, ["auto", "direct", "iterative"])
    return {"eigen_solver": model.eigen_solver, **stopping_options(model)}


def stopping_options(model: Any) -> dict[str, Any]:
    """`tol`, of which 0 means as low as rounding allows, and `max_iter`."""
    check_real("tol", model.tol, 0)
    check_integer("max_iter", model.max_iter, 1)
    tol = float(np.clip(model.tol, 1e-11, 1))
    return {"tol": tol, "max_iter": int(model.max_iter)}


def _count(value: Any) -> int | str:
    return value if isinstance(value, str) else int(value)
