"""A file that a model reads through a memory map, and that must therefore stay as it was."""

import os
from contextlib import suppress
from typing import Any

import numpy as np


class MappedFile:
    def __init__(self, path: str) -> None:
        self._path, self._status = path, os.stat(path)

    def require_unchanged(self) -> None:
        """A file that is deleted or replaced stays readable; one that is written again does not."""
        old = self._status
        with suppress(FileNotFoundError):
            new = os.stat(self._path)
            is_same = (new.st_size, new.st_mtime_ns) == (old.st_size, old.st_mtime_ns)
            if os.path.samestat(new, old) and not is_same:
                raise ValueError(
                    f"The model reads its rows from {self._path}, which has changed since the fit; "
                    "fit again. A model that is saved and loaded holds its own rows."
                )


def mapped_file(array: Any) -> MappedFile | None:
    """That of a NumPy memory map or of a view of one, if neither can write to it."""
    while isinstance(array, np.ndarray) and not array.flags.writeable:
        if isinstance(array, np.memmap) and array.mode == "r" and array.filename:
            with suppress(FileNotFoundError):
                return MappedFile(array.filename)
        array = array.base
    return None
