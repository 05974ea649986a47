"""Nonlinear dimensionality reduction for large data."""

from lowdim._build_info import __version__, build_info

__all__ = [
    "__version__",
    "build_info",
]
