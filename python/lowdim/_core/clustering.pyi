from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim._core.base import Context, Rows

class NeighborClustering:
    def __init__(
        self,
        rows: Rows | None,
        metric: str,
        n_neighbors: int,
        seed: int,
        labels: NDArray[np.int32],
        distinct: NDArray[np.int32],
        reaches: NDArray[np.float64],
        masses: NDArray[np.float64],
        /,
    ) -> None: ...
    def stored_index(self) -> bytes: ...
    def with_index(self, stored: bytes, context: Context, /) -> NeighborClustering: ...
    def transform(self, rows: Rows, context: Context, /) -> NDArray[np.float64]: ...
    def nearest(
        self, rows: Rows, context: Context, /
    ) -> tuple[NDArray[np.float64], NDArray[np.int32]]: ...
    def vote(
        self,
        near: tuple[NDArray[np.float64], NDArray[np.int32]],
        labels: NDArray[np.int32],
        context: Context,
        /,
    ) -> tuple[NDArray[np.int32], NDArray[np.float64]]: ...

class ClusteringFit:
    def __init__(self, rows: Rows | None, options: dict[str, Any], context: Context, /) -> None: ...
    @property
    def clusters(self) -> NeighborClustering: ...
    def results(self) -> dict[str, Any]: ...
