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
