"""Writing a file so that it is either whole or as it was."""

import errno
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_IN_USE = "a program has it open, such as a spreadsheet, or Python through a memory map"


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A draft of the same name, which takes the place of `path` if the block succeeds.

    A path that cannot be written fails on entry. If it can no longer be replaced at the end, the
    draft is kept beside it.
    """
    target, name = Path(path).resolve(), Path(path).name
    _check_target(target, path)
    for old in target.parent.glob(".lowdim-*/"):
        with suppress(OSError):
            if (old / name).is_file():
                with _lock(old):
                    pass  # So its writer was killed.
                shutil.rmtree(old)
    mark = secrets.token_hex(4)
    folder = target.with_name(f".lowdim-{mark}")
    try:
        # On Windows a file would take a private folder's permissions with it.
        folder.mkdir(0o777 if sys.platform == "win32" else 0o700)
    except PermissionError:
        raise PermissionError(f"Cannot write {path}: its folder is read-only.") from None
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        with suppress(OSError):  # Not every file system has locks.
            stack.enter_context(_lock(folder))
        draft = folder / name
        draft.touch()
        with writing(draft):
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        try:
            draft.replace(target)
        except PermissionError:
            kept = draft.replace(target.with_stem(f"{target.stem}-{mark}"))
            cause = _IN_USE if sys.platform == "win32" else "permission is denied"
            raise PermissionError(f"Cannot write {path}: {cause}. The result is {kept}.") from None


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """If the block runs out of room, its error names the file."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT):
            raise
        raise OSError(f"Cannot write {path.name}: {os.strerror(error.errno).lower()}.") from error


def _check_target(target: Path, path: str | os.PathLike[str]) -> None:
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {target.parent}.")
    if not target.exists():
        return
    if not target.is_file():
        raise OSError(f"Cannot write {path}: it exists, and is not a file.")
    if not os.access(target, os.W_OK):
        raise PermissionError(f"Cannot write {path}: it is read-only.")
    if sys.platform == "win32":
        try:
            target.rename(target)  # Windows replaces only a file that it would move.
        except PermissionError:
            raise PermissionError(
                f"Cannot write {path}: {_IN_USE}. Close it, or choose another name."
            ) from None


@contextmanager
def _lock(folder: Path) -> Iterator[None]:
    """Held by whoever writes a draft, until that process ends. Raises OSError if it is taken."""
    with ExitStack() as stack:
        if sys.platform == "win32":
            (file := folder / folder.name).unlink(missing_ok=True)  # This fails while it is open.
            stack.enter_context(file.open("xb"))
        else:
            import fcntl

            stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
