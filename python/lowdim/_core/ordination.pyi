from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim._core.base import Context, Rows

NONMETRIC_MAX_ITEMS: int

class PcoaModel:
    def __init__(
        self,
        metric: str,
        unit: float,
        shift: float,
        square_shift: float,
        mean: NDArray[np.float64],
        axes: NDArray[np.float64],
        /,
    ) -> None: ...
    def transform(
        self, landmarks: Rows, rows: Rows, context: Context, /
    ) -> NDArray[np.float64]: ...

class NonMetricModel:
    def __init__(
        self, metric: str, embedding: NDArray[np.float64], curve: NDArray[np.float64], /
    ) -> None: ...
    def place(
        self, fitted: Rows, rows: Rows, context: Context, /
    ) -> tuple[NDArray[np.float64], float]: ...

def fit_pcoa(rows: Rows, options: dict[str, Any], context: Context, /) -> dict[str, Any]: ...
def fit_nonmetric(rows: Rows, options: dict[str, Any], context: Context, /) -> dict[str, Any]: ...
