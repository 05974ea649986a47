from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim._core.base import Context, Rows

class NeighborMap:
    def __init__(
        self,
        rows: Rows | None,
        metric: str,
        n_neighbors: int,
        seed: int,
        places: NDArray[np.float64],
        distinct: NDArray[np.int32],
        spacings: NDArray[np.float64],
        /,
    ) -> None: ...
    def transform(self, rows: Rows, context: Context, /) -> NDArray[np.float64]: ...
    def novelty(self, rows: Rows, context: Context, /) -> NDArray[np.float64]: ...
    def score(self, rows: Rows, context: Context, /) -> float: ...
    def inverse_transform(self, places: Rows, context: Context, /) -> NDArray[np.float64]: ...

class NeighborMapFit:
    def __init__(self, rows: Rows, options: dict[str, Any], context: Context, /) -> None: ...
    @property
    def map(self) -> NeighborMap: ...
    def results(self) -> dict[str, Any]: ...
