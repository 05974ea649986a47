from collections.abc import Callable
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

class Rows:
    @overload
    def __init__(self, values: NDArray[Any]) -> None: ...
    @overload
    def __init__(
        self,
        values: NDArray[Any],
        offsets: NDArray[np.int64],
        columns: NDArray[np.int32],
        cols: int,
    ) -> None: ...
    def unit_length(self) -> Rows: ...

class Context:
    def __init__(
        self, n_threads: int, on_progress: Callable[[str, int, int], None] | None
    ) -> None: ...
    def release_threads(self) -> None: ...

def build_info() -> dict[str, Any]: ...

class MetricOptions:
    def __init__(self, precomputed: bool, rescale: bool, sample_size: int, seed: int) -> None: ...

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

NNDP_MAX_WEIGHTS: int
NNDP_MAX_COMPONENTS: int

class NndpOptions:
    def __init__(self, **options: Any) -> None: ...

class NndpModel:
    def __init__(self, **parts: Any) -> None: ...
    def transform(self, rows: Rows, context: Context, /) -> NDArray[np.float64]: ...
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
def nearest_neighbors(
    points: Rows, queries: Rows | None, n_neighbors: int, context: Context, /
) -> tuple[NDArray[np.float64], NDArray[np.int32]]: ...
def intrinsic_dimension(points: Rows, n_neighbors: int, context: Context, /) -> float: ...

class Atlas:
    def __init__(
        self,
        points: Rows,
        anchors: NDArray[np.int32],
        places: NDArray[np.float64],
        chart_sizes: list[int],
        whitenings: list[tuple[NDArray[np.float64], NDArray[np.float64]]],
        n_neighbors: int,
        dimension: int,
        reach: int,
        reg: float,
        /,
    ) -> None: ...
    def transform(self, rows: Rows, context: Context, /) -> NDArray[np.float64]: ...
    def inverse_transform(self, places: Rows, context: Context, /) -> NDArray[np.float64]: ...
    def novelty(self, rows: Rows, context: Context, /) -> NDArray[np.float64]: ...

def fit_lle(rows: Rows, options: dict[str, Any], context: Context, /) -> dict[str, Any]: ...
def lle_weights(
    rows: Rows, options: dict[str, Any], context: Context, /
) -> NDArray[np.float64]: ...
def fit_isomap(rows: Rows, options: dict[str, Any], context: Context, /) -> dict[str, Any]: ...
def fit_diffusion(rows: Rows, options: dict[str, Any], context: Context, /) -> dict[str, Any]: ...
