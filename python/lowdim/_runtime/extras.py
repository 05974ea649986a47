"""The optional packages, and the extra that brings each."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """A package that is missing in the block is reported with lowdim's `extra`."""
    try:
        yield
    except ImportError as error:
        if error.name is None:
            raise
        extra = "h5ad" if error.name in ("anndata", "h5py") else extra
        raise ImportError(f"{error}. This needs lowdim's extra [{extra}].") from None
