from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim._core.base import Context, Rows

METRICS: list[str]

class MetricOptions:
    def __init__(self, **options: Any) -> None: ...

def is_clean_table(table: Rows, context: Context, /) -> bool: ...
def distance_error(
    input: Rows, map: Rows, options: MetricOptions, context: Context, /
) -> float: ...
def row_errors(
    input: Rows, map: Rows, options: MetricOptions, context: Context, /
) -> NDArray[np.float64]: ...
def trustworthiness(
    input: Rows, map: Rows, n_neighbors: int, options: MetricOptions, context: Context, /
) -> float: ...
def continuity(
    input: Rows, map: Rows, n_neighbors: int, options: MetricOptions, context: Context, /
) -> float: ...
