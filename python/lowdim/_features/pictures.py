"""From a file or its bytes to an upright RGB picture, and from that to a thumbnail."""

import hashlib
import io
import math
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from PIL.Image import Image

FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF")
MOST_PIXELS = 80_000_000
#: Encoders get no larger picture.
LONGEST_SIDE = 640
#: Thumbnails shrink as their number grows, so that all have at most so many pixels.
THUMBNAIL_PIXELS = 60_000_000
LARGEST_THUMBNAIL = 96
#: White is the first of these that no pixel exceeds, as 16-bit files often hold 12 bits.
_WHITES = (1, 16, 255, 4095, 65535)

Pixels = NDArray[np.uint8]


@dataclass(frozen=True)
class Thumbnails:
    #: By row, height, width and channel, of which there are 1 or 3.
    pixels: Pixels
    #: Equal for pictures with equal pixels. 0 if they were not decoded from files.
    digests: NDArray[np.int64]

    def __getitem__(self, rows: Any) -> "Thumbnails":
        return Thumbnails(self.pixels[rows], self.digests[rows])

    def joined(self, new: "Thumbnails") -> "Thumbnails":
        shape = np.broadcast_shapes(self.pixels.shape[1:], new.pixels.shape[1:])
        parts = [np.broadcast_to(t.pixels, (len(t.pixels), *shape)) for t in (self, new)]
        return Thumbnails(np.concatenate(parts), np.concatenate([self.digests, new.digests]))


def blank(count: int) -> Thumbnails:
    """To be joined with others, whose size they take."""
    return Thumbnails(np.full((count, 1, 1, 1), 255, np.uint8), np.zeros(count, np.int64))


def decode(cell: Any) -> "tuple[Image, int]":
    """A path, bytes or `Pixels` as a picture, with its digest. A ValueError says why not."""
    from PIL import Image, ImageOps

    if isinstance(cell, np.ndarray):
        picture = Image.fromarray(cell[..., 0] if cell.shape[2] == 1 else cell)
    elif not cell:
        raise ValueError("empty")
    elif not isinstance(cell, bytes) and not os.path.isfile(cell):
        raise ValueError("no such file")
    else:
        try:
            source = io.BytesIO(cell) if isinstance(cell, bytes) else cell
            with Image.open(source, formats=FORMATS) as file:
                if math.prod(file.size) > MOST_PIXELS:
                    raise Image.DecompressionBombError
                file.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))
                picture = ImageOps.exif_transpose(file)
        except Image.DecompressionBombError:
            raise ValueError(f"over {MOST_PIXELS:,} pixels") from None
        except PermissionError:
            raise ValueError("no permission") from None
        except Exception:  # Each decoder has several kinds, and their messages hold the path.
            raise ValueError("damaged, or no image") from None
    if picture.mode.startswith(("I", "F")):
        picture = Image.fromarray(as_pixels(np.asarray(picture)))
    if picture.has_transparency_data:
        clear, picture = picture.convert("RGBA"), Image.new("RGB", picture.size, "white")
        picture.paste(clear, mask=clear)
    picture = picture if picture.mode == "RGB" else picture.convert("RGB")
    digest = hashlib.sha256(repr(picture.size).encode())
    digest.update(picture.tobytes())
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return picture, int.from_bytes(digest.digest()[:8], signed=True)


def as_pixels(values: NDArray[Any]) -> Pixels:
    """From 0 to 255. Values of both signs span that range."""
    if values.dtype == np.uint8 and values.max() > _WHITES[1]:
        return values
    step = 1 + (1 << 20) * len(values) // values.size
    blocks = [slice(top, top + step) for top in range(0, len(values), step)]
    if not np.isfinite(ends := [float(values.min()), float(values.max())]).all():
        values = np.nan_to_num(values, nan=0, posinf=0, neginf=0)
        ends = [float(values.min()), float(values.max())]
    low, high = min(ends[0], 0), ends[1]
    high = next((white for white in _WHITES if high <= white and not low), high)
    scale, pixels = np.float32(255 / ((high - low) or 1)), np.empty(values.shape, np.uint8)
    for block in blocks:
        pixels[block] = (values[block].astype(np.float32) - low) * scale + 0.5
    return pixels


def thumbnail_side(n_rows: int) -> int:
    return max(1, min(LARGEST_THUMBNAIL, math.isqrt(THUMBNAIL_PIXELS // n_rows)))


def thumbnail(picture: "Image", height: int, width: int) -> Pixels:
    """The whole picture, on white."""
    from PIL import Image

    scale = min(width / picture.width, height / picture.height)
    across, down = (max(1, round(side * scale)) for side in picture.size)
    small = picture.resize((across, down), Image.Resampling.BICUBIC, reducing_gap=2)
    pixels = np.full((height, width, 3), 255, np.uint8)
    pixels[(height - down) // 2 :, (width - across) // 2 :][:down, :across] = np.asarray(small)
    return pixels
