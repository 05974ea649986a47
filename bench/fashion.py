"""Fashion-MNIST (Xiao, Rasul and Vollgraf 2017), from Debian's package dataset-fashion-mnist."""

import gzip
import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FOLDER = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))


def fashion_mnist(n_rows: int = 70_000) -> tuple[NDArray[np.float64], NDArray[np.uint8]]:
    """The first images, as rows in [0, 1], and their labels. The 10,000 test images come last."""
    images = _read("images-idx3", 16, n_rows * 784).reshape(-1, 784)
    return images / 255, _read("labels-idx1", 8, n_rows)


def _read(kind: str, header: int, count: int) -> NDArray[np.uint8]:
    data = b""
    for part in ("train", "t10k"):
        with gzip.open(FOLDER / f"{part}-{kind}-ubyte.gz") as file:
            data += file.read(header + count - len(data))[header:]
    return np.frombuffer(data, np.uint8)
