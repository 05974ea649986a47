"""The graph methods' parameters, checked and in the form that the core takes."""

from typing import Any

import numpy as np

from lowdim._validation.parameters import check_choice, check_integer, check_real, draw_seed

MAX_NEIGHBORS = 1000
LLE_METHODS = ["affine", "standard", "modified", "hessian", "ltsa"]
_WHITEN = {"auto": "auto", True: "always", False: "never"}


def size_options(model: Any, *, allow_mle: bool = False) -> dict[str, Any]:
    """`n_components` and `n_neighbors`."""
    check_integer("n_components", model.n_components, 1, MAX_NEIGHBORS, also=["mle"] * allow_mle)
    check_integer("n_neighbors", model.n_neighbors, 1, MAX_NEIGHBORS)
    return {
        "n_components": _count(model.n_components),
        "n_neighbors": int(model.n_neighbors),
    }


def space_options(model: Any) -> dict[str, Any]:
    """`whiten` and `metric`."""
    check_choice("whiten", model.whiten, list(_WHITEN))
    check_choice("metric", model.metric, ["euclidean", "cosine"])
    return {"whiten": _WHITEN[model.whiten], "is_cosine": model.metric == "cosine"}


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
