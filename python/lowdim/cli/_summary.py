"""What the summary says of a fit: its plan, its figures, and in plain words how far to trust it."""

import math
from argparse import Namespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim import NonMetricMDS, PCoA, _core
from lowdim._explore.findings import FEWEST_FOR_NEIGHBORS
from lowdim._frames.rows import Checked
from lowdim._runtime.quality import measure
from lowdim._wording import listed
from lowdim.cli._methods import able_methods
from lowdim.cli._report import say

#: Quality is measured on so many rows, with so many neighbours.
QUALITY_ROWS = 2000
QUALITY_NEIGHBORS = 10
#: Up to the first a map is good, and beyond the second poor. For stress they are Clarke's (1993).
TRUSTWORTHINESS = 0.97, 0.9
DISTANCE_ERROR = 0.1, 0.25
STRESS = 0.1, 0.2


def quality(model: Any, X: Checked, Y: NDArray[Any]) -> tuple[float, float]:
    """Distance error and trustworthiness, in the fitted metric. NaN where ranks are not defined."""
    options: dict[str, Any] = {
        "metric": getattr(model, "_fitted_distance", "euclidean"),
        "sample_size": QUALITY_ROWS if len(Y) > QUALITY_ROWS else None,
        "n_jobs": getattr(model, "n_jobs", None),
    }
    is_geodesic = getattr(model, "metric", None) == "geodesic"
    error = model.distance_error_ if is_geodesic else measure(_core.distance_error, X, Y, **options)
    n_neighbors = min(QUALITY_NEIGHBORS, (len(Y) - 1) // 2)
    if n_neighbors < 1 or (options["metric"] == "precomputed" and np.isnan(X).any()):
        return error, math.nan
    return error, measure(_core.trustworthiness, X, Y, n_neighbors, rescale=False, **options)


def say_plan(model: Any, arguments: Namespace) -> None:
    if arguments.verbose:
        say("plan", ", ".join(f"{name}={_shown(value)}" for name, value in model.plan_.items()))


def summarize(method: str, model: Any, X: Checked, Y: NDArray[Any], of_groups: bool) -> None:
    error, trust = quality(model, X, Y)
    figures = {"distance error": error, "trustworthiness": trust}
    say("quality", ", ".join(f"{k} {v:.4f}" for k, v in figures.items() if not math.isnan(v)))
    if isinstance(model, PCoA):
        say("axes", _of_axes(model))
    if of_groups and model.plan_.get("structure") is False:
        say("groups", "no gap was found among the rows, so those on the map may not be in the data")
    is_order = isinstance(model, NonMetricMDS)
    verdicts = {"neighbours": _of_neighbors(trust, method, Y)} if not math.isnan(trust) else {}
    verdicts["distances"] = _of_order(model) if is_order else _of_distances(error, model)
    for topic, verdict in verdicts.items():
        say(topic, verdict)


def _shown(value: object) -> str:
    """As a flag would spell it."""
    return f"{value:.4g}" if isinstance(value, float) else str(value).lower()


def _of_neighbors(trust: float, method: str, Y: NDArray[Any]) -> str:
    if trust >= TRUSTWORTHINESS[0]:
        return "can be trusted: rows that lie close on the map are alike"
    words = (
        "can be trusted in part: some rows that lie close on the map are not alike"
        if trust >= TRUSTWORTHINESS[1]
        else "cannot be trusted: rows that lie close on the map are often not alike"
    )
    is_able = "neighbor-map" in able_methods({"n_components": Y.shape[1]})
    if "neighbor" not in method and is_able and len(Y) >= FEWEST_FOR_NEIGHBORS:
        return f"{words}; --method neighbor-map keeps neighbours better"
    return words


def _of_distances(error: float, model: Any) -> str:
    size = f"they are off by about {error:.0%}" if error >= 0.01 else "they are off by under 1%"
    if error <= DISTANCE_ERROR[0]:
        return f"can be trusted: {size}"
    words = (
        f"can be trusted roughly: {size}"
        if error <= DISTANCE_ERROR[1]
        else f"cannot be trusted: {size}, so the sizes of groups and gaps mean little"
    )
    if getattr(model, "keep", None) == "distances":
        return f"{words}; a larger --n-components keeps more"
    return f"{words}; --method nndp keeps straight distances better"


def _of_order(model: NonMetricMDS) -> str:
    if model.degenerate_:
        return "cannot be trusted: the map is degenerate, so its stress of nearly 0 means nothing"
    stress, n_starts = model.stress_, len(model.start_stresses_)
    verdicts = "can be trusted", "can be trusted roughly", "cannot be trusted"
    words = (
        f"their order {verdicts[sum(stress > limit for limit in STRESS)]}: the stress is "
        f"{stress:.4f}, and {model.n_agreeing_} of {n_starts} starts found this map"
    )
    if stress > STRESS[1]:
        words += "; a larger --n-components lowers it"
    return words + ("; a larger --n-init may find a better one" if model.n_agreeing_ == 1 else "")


def _of_axes(model: PCoA) -> str:
    words = f"explain {listed([f'{share:.1%}' for share in model.explained_variance_ratio_])}"
    if model.additive_constant_:
        return f"{words}, after a correction by {model.additive_constant_:.4g}"
    if model.negative_eigenvalue_:
        share = -model.negative_eigenvalue_ / model.eigenvalues_[0]
        return f"{words}; the most negative eigenvalue is {share:.1%} of the first"
    return words
