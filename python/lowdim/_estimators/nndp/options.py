"""From NNDP's parameters to the core's options."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim import _core
from lowdim._estimators.nndp.state import METRICS, NETWORKS, core_metric
from lowdim._frames.rows import Data
from lowdim._validation.parameters import check_choice, check_integer, check_real, draw_seed

_MAX_LAYERS = 64
_MAX_STARTS = 10_000


def core_options(model: Any) -> _core.NndpOptions:
    """The checked parameters of an NNDP, which must outlive them."""
    check_integer("n_components", model.n_components, 1, _core.NNDP_MAX_COMPONENTS)
    check_choice("keep", model.keep, ["distances", "neighbors"])
    check_choice("network", model.network, NETWORKS)
    check_real("alpha", model.alpha, 0, 1, also=["decay"])
    check_choice("metric", model.metric, METRICS)
    check_choice("weighting", model.weighting, [None, *_core.NNDP_LOSSES[1:]])
    check_choice("solver", model.solver, ["auto", "lbfgs", "adam"])
    check_integer("batch_size", model.batch_size, 2, also=["auto"])
    check_integer("max_iter", model.max_iter, 1, also=["auto"])
    check_real("tol", model.tol, 0, also=["auto"])
    check_integer("n_init", model.n_init, 1, _MAX_STARTS, also=["auto"])
    check_choice("warm_start", model.warm_start, [True, False])
    check_integer("n_neighbors", model.n_neighbors, 1)
    check_real("cache_size", model.cache_size, 0)
    if not (model.callback is None or callable(model.callback)):
        raise ValueError(f"callback must be callable or None, got {model.callback!r}.")
    automatic = {
        name: None if isinstance(value := getattr(model, name), str) else value
        for name in ("alpha", "batch_size", "max_iter", "tol", "n_init")
    }
    return _core.NndpOptions(
        n_components=model.n_components,
        network=model.network,
        hidden_layer_sizes=_layer_sizes(model.hidden_layer_sizes),
        loss=model.weighting,
        metric=core_metric(model.metric),
        solver=model.solver,
        cache_size=model.cache_size,
        geodesic_neighbors=model.n_neighbors if model.metric == "geodesic" else 0,
        callback=model.callback,
        seed=draw_seed(model.random_state),
        **automatic,
    )


def check_weights(sample_weight: Data, n_rows: int) -> NDArray[np.float64]:
    """One weight a row, or none at all. The core checks their values."""
    if sample_weight is None:
        return np.empty(0)
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, and needs one entry for each of the "
            f"{n_rows} rows that are fitted."
        )
    return weights


def _layer_sizes(sizes: Any) -> list[int] | None:
    if isinstance(sizes, str) and sizes == "auto":
        return None
    listed = list(sizes) if isinstance(sizes, list | tuple | range | np.ndarray) else [sizes]
    if len(listed) > _MAX_LAYERS:
        raise ValueError(f"hidden_layer_sizes has {len(listed)} layers; use at most {_MAX_LAYERS}.")
    for size in listed:
        check_integer("Each of hidden_layer_sizes", size, 1, _core.NNDP_MAX_WEIGHTS)
    return [int(size) for size in listed]


def require_like_earlier(places: NDArray[np.float64], n_earlier: int) -> None:
    """Refuse a chunk whose places are off the map's centre by more than chance and their spread."""
    places = places / (np.abs(places).max() or 1)
    shift, spread = np.sum(places.mean(axis=0) ** 2), np.sum(places.var(axis=0))
    if len(places) >= 10 and shift > (0.25 + 15 / len(places) + 15 / n_earlier) * spread:
        raise ValueError(
            "These rows lie to one side of the earlier ones. partial_fit learns distances within "
            "a chunk, so it would spoil the map; shuffle the data first, or fit a sample of it all."
        )
