from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim._core.base import Context, Rows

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
        metric: str,
        spacings: NDArray[np.float64],
        /,
    ) -> None: ...
    def transform(self, rows: Rows, context: Context, /) -> NDArray[np.float64]: ...
    def inverse_transform(self, places: Rows, context: Context, /) -> NDArray[np.float64]: ...
    def score(self, rows: Rows, context: Context, /) -> float: ...
    def novelty(self, rows: Rows, context: Context, /) -> NDArray[np.float64]: ...

def fit_lle(rows: Rows, options: dict[str, Any], context: Context, /) -> dict[str, Any]: ...
def lle_weights(
    rows: Rows, options: dict[str, Any], context: Context, /
) -> NDArray[np.float64]: ...
def fit_isomap(rows: Rows, options: dict[str, Any], context: Context, /) -> dict[str, Any]: ...
def fit_diffusion(rows: Rows, options: dict[str, Any], context: Context, /) -> dict[str, Any]: ...
def fit_projection(rows: Rows, options: dict[str, Any], context: Context, /) -> dict[str, Any]: ...
def project(
    rows: Rows, centre: NDArray[np.float64], axes: NDArray[np.float64], context: Context, /
) -> NDArray[np.float64]: ...
def nearest_along_edges(
    rows: Rows,
    metric: str,
    offsets: NDArray[np.int64],
    targets: NDArray[np.int32],
    n_neighbors: int,
    context: Context,
    /,
) -> tuple[NDArray[np.float64], NDArray[np.int32]]: ...
def is_thin_sheet(rows: Rows, n_components: int, context: Context, /) -> bool: ...
