from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim._core.base import Context, Rows

class NeighborMap:
    def __init__(
        self,
        rows: Rows | None,
        added: Rows | None,
        metric: str,
        n_neighbors: int,
        seed: int,
        places: NDArray[np.float64],
        distinct: NDArray[np.int32],
        spacings: NDArray[np.float64],
        novelty_unit: float,
        /,
    ) -> None: ...
    def stored_index(self) -> bytes: ...
    def with_index(self, stored: bytes, context: Context, /) -> NeighborMap: ...
    def parts(self) -> dict[str, Any]: ...
    def grown(
        self, added: Rows, groups: list[int] | None, context: Context, /
    ) -> tuple[NeighborMap, NDArray[np.float64]]: ...
    def nearest(
        self, rows: Rows, context: Context, /
    ) -> tuple[NDArray[np.float64], NDArray[np.int32]]: ...
    def places(
        self, near: tuple[NDArray[np.float64], NDArray[np.int32]], context: Context, /
    ) -> NDArray[np.float64]: ...
    def novelty(
        self, near: tuple[NDArray[np.float64], NDArray[np.int32]], context: Context, /
    ) -> NDArray[np.float64]: ...
    def score(self, rows: Rows, context: Context, /) -> float: ...
    def inverse_transform(self, places: Rows, context: Context, /) -> NDArray[np.float64]: ...

class NeighborMapFit:
    def __init__(self, rows: Rows | None, options: dict[str, Any], context: Context, /) -> None: ...
    @property
    def map(self) -> NeighborMap: ...
    def results(self) -> dict[str, Any]: ...
