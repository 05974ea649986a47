"""Nonlinear dimensionality reduction for large data."""

from lowdim import metrics
from lowdim._build_info import __version__, build_info
from lowdim._load import load
from lowdim._nndp import NNDP

__all__ = [
    "NNDP",
    "__version__",
    "build_info",
    "load",
    "metrics",
]
