"""Nonlinear dimensionality reduction for large data."""

from lowdim._build_info import __version__, build_info
from lowdim._load import load

__all__ = [
    "__version__",
    "build_info",
    "load",
]
