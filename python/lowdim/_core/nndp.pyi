from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim._core.base import Context, Rows

NNDP_LOSSES: list[str]
NNDP_MAX_WEIGHTS: int
NNDP_MAX_COMPONENTS: int

class NndpOptions:
    def __init__(self, **options: Any) -> None: ...

class NndpModel:
    def __init__(self, **parts: Any) -> None: ...
    def transform(self, rows: Rows, context: Context, /) -> NDArray[np.float64]: ...
    def novelty(self, rows: Rows, context: Context, /) -> NDArray[np.float64]: ...
    def inverse_transform(self, places: Rows, context: Context, /) -> NDArray[np.float64]: ...

class NndpTableModel:
    def __init__(
        self, places: NDArray[np.float64], weights: NDArray[np.float64], sammon_floor: float, /
    ) -> None: ...
    def place(self, distances: Rows, context: Context, /) -> tuple[NDArray[np.float64], float]: ...

class NndpLoss:
    def __init__(
        self,
        model: NndpModel,
        rows: Rows,
        sample_weight: NDArray[np.float64],
        options: NndpOptions,
        context: Context,
        /,
    ) -> None: ...
    def evaluate(
        self, weights: NDArray[np.float32], alpha: float, context: Context, /
    ) -> tuple[float, NDArray[np.float32]]: ...

def fit_nndp(
    rows: Rows,
    sample_weight: NDArray[np.float64],
    options: NndpOptions,
    context: Context,
    start: NndpModel | None,
    /,
) -> dict[str, Any]: ...
def fit_nndp_neighbors(
    rows: Rows, sample_weight: NDArray[Any], options: NndpOptions, context: Context, /
) -> dict[str, Any]: ...
def fit_nndp_to_map(
    rows: Rows,
    map: NDArray[Any],
    sample_weight: NDArray[Any],
    options: NndpOptions,
    context: Context,
    /,
) -> dict[str, Any]: ...
def update_nndp(
    model: NndpModel,
    rows: Rows,
    sample_weight: NDArray[np.float64],
    options: NndpOptions,
    context: Context,
    /,
) -> dict[str, Any]: ...
def fit_nndp_table(
    table: Rows,
    sample_weight: NDArray[np.float64],
    options: NndpOptions,
    context: Context,
    start: NndpTableModel | None,
    /,
) -> dict[str, Any]: ...
def geodesic_error(
    rows: Rows, map: NDArray[np.float64], n_neighbors: int, context: Context, /
) -> float: ...
