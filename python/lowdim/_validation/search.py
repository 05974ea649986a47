"""The options of a neighbour search, and the warning about its recall."""

import warnings
from typing import Any

from lowdim._validation.metric import METRICS
from lowdim._validation.parameters import check_choice, check_integer

MAX_NEIGHBORS = 10_000
#: The search aims above 0.95, and its measure of the recall is good to about 0.01.
LOW_RECALL = 0.93


def search_options(n_neighbors: int, metric: str, exact: bool | str) -> dict[str, Any]:
    """Checked, and as the core's index takes them."""
    check_integer("n_neighbors", n_neighbors, 1, MAX_NEIGHBORS)
    check_choice("metric", metric, METRICS)
    check_choice("exact", exact, ["auto", True, False])
    exactness = "auto" if isinstance(exact, str) else "always" if exact else "never"
    return {"n_neighbors": int(n_neighbors), "metric": metric, "exact": exactness}


def warn_of_low_recall(recall: float, stacklevel: int = 3) -> None:
    if recall < LOW_RECALL:
        warnings.warn(
            f"The approximate search finds only {recall:.0%} of the true neighbours of these "
            "rows; pass exact=True.",
            stacklevel=stacklevel + 1,
        )
