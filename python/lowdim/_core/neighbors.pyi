from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim._core.base import Context, Rows

class NeighborIndex:
    def __init__(self, points: Rows, options: dict[str, Any], context: Context, /) -> None: ...
    @property
    def is_exact(self) -> bool: ...
    @property
    def recall(self) -> float: ...
    @property
    def method_name(self) -> str: ...
    def search(
        self, queries: Rows | None, n_neighbors: int, context: Context, /
    ) -> tuple[NDArray[np.float64], NDArray[np.int32]]: ...

def intrinsic_dimension(points: Rows, n_neighbors: int, context: Context, /) -> float: ...
