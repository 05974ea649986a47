"""Writing a file so that it is either whole or as it was."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A draft of the same name, which takes the place of `path` if the block succeeds.

    A path that cannot be written fails on entry.
    """
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {target.parent}.")
    if target.exists() and not target.is_file():
        raise OSError(f"Cannot write {path}: it exists, and is not a file.")
    if not os.access(target.parent, os.W_OK) or (
        target.exists() and not os.access(target, os.W_OK)
    ):
        raise PermissionError(f"Cannot write {path}: it or its folder is read-only.")
    for old in target.parent.glob(".lowdim-*/"):
        # Whoever writes a draft holds its folder's lock, which ends with the process.
        with suppress(OSError), ExitStack() as stack:
            if (old / Path(path).name).is_file() and _lock(old, stack):
                shutil.rmtree(old)
    with ExitStack() as stack:
        folder = Path(
            stack.enter_context(tempfile.TemporaryDirectory("", ".lowdim-", target.parent))
        )
        with suppress(OSError):
            _lock(folder, stack)
        draft = folder / Path(path).name
        draft.touch()
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def _lock(folder: Path, stack: ExitStack) -> bool:
    """Whether the system locks folders. Raises OSError if another process holds this one."""
    if sys.platform == "win32":
        return False
    import fcntl

    stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    return True
