"""Nonlinear dimensionality reduction for large data."""

from lowdim import datasets, metrics
from lowdim._affine_lle import AffineLLE
from lowdim._build_info import __version__, build_info
from lowdim._diffusion import DiffusionMap, LaplacianEigenmaps
from lowdim._isomap import Isomap
from lowdim._load import load
from lowdim._locally_linear import LocallyLinearEmbedding
from lowdim._neighbors import intrinsic_dimension, nearest_neighbors
from lowdim._nndp import NNDP

__all__ = [
    "NNDP",
    "AffineLLE",
    "DiffusionMap",
    "Isomap",
    "LaplacianEigenmaps",
    "LocallyLinearEmbedding",
    "__version__",
    "build_info",
    "datasets",
    "intrinsic_dimension",
    "load",
    "metrics",
    "nearest_neighbors",
]
