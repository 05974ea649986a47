"""The page's thumbnails, side by side on a few sheets of JPEG, which hold nothing but pixels."""

import base64
import io
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lowdim._runtime.context import thread_count

SHEET_SIDE = 1024
#: Each is tried in turn: JPEG's quality, and the factor by which the sheets shrink.
_SAVINGS = ((80, 1), (55, 1), (55, 2), (40, 4))
FEWEST_PIXELS = 7


def pack_thumbnails(pixels: NDArray[np.uint8], room: int) -> dict[str, Any] | None:
    """In at most `room` bytes, or None if nothing could be made out in those."""
    count, height, width, channels = pixels.shape
    # JPEG codes blocks of 8 by 8, so in cells of whole blocks no picture bleeds into the next.
    high, wide = -(-height // 8) * 8, -(-width // 8) * 8
    across, down = SHEET_SIDE // wide, SHEET_SIDE // high

    def sheet(top: int, quality: int, factor: int) -> str:
        some = pixels[top : top + across * down]
        cells = np.pad(some, [(0, 0), (0, high - height), (0, wide - width), (0, 0)], "edge")
        cells = np.pad(cells, [(0, -len(some) % across), (0, 0), (0, 0), (0, 0)])
        grid = cells.reshape(-1, across, high, wide, channels).swapaxes(1, 2)
        whole, file = grid.reshape(-1, across * wide, channels), io.BytesIO()
        picture = Image.fromarray(whole if channels > 1 else whole[..., 0]).reduce(factor)
        picture.save(file, "JPEG", quality=quality, subsampling=2 * (high % 16 == wide % 16 == 0))
        return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()

    tops = range(0, count, across * down)
    for quality, factor in _SAVINGS:
        if factor > 1 and max(height, width) < factor * FEWEST_PIXELS:
            break
        if len(tops) > 4 and len(sheet(0, quality, factor)) * len(tops) > 1.1 * room:
            continue
        with ThreadPoolExecutor(thread_count(None)) as pool:
            sheets = list(pool.map(sheet, tops, [quality] * len(tops), [factor] * len(tops)))
        if sum(map(len, sheets)) <= room:
            size, cell = np.divide([[width, height], [wide, high]], factor).tolist()
            return {"sheets": sheets, "size": size, "cell": cell, "across": across, "down": down}
    return None
