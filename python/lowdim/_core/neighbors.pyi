import numpy as np
from numpy.typing import NDArray

from lowdim._core.base import Context, Rows

def nearest_neighbors(
    points: Rows, queries: Rows | None, n_neighbors: int, context: Context, /
) -> tuple[NDArray[np.float64], NDArray[np.int32]]: ...
def intrinsic_dimension(points: Rows, n_neighbors: int, context: Context, /) -> float: ...
