"""Nonlinear dimensionality reduction for large data."""

from lowdim import _moved, datasets, metrics  # noqa: F401
from lowdim._estimators.clustering import NeighborClustering
from lowdim._estimators.graph.affine_lle import AffineLLE
from lowdim._estimators.graph.diffusion import DiffusionMap, LaplacianEigenmaps
from lowdim._estimators.graph.isomap import Isomap
from lowdim._estimators.graph.locally_linear import LocallyLinearEmbedding
from lowdim._estimators.graph.projection import LocalityPreservingProjection
from lowdim._estimators.neighbor_graph import NeighborGraph
from lowdim._estimators.neighbor_index import NeighborIndex
from lowdim._estimators.neighbor_map import NeighborMap
from lowdim._estimators.nndp.estimator import NNDP
from lowdim._estimators.ordination.nonmetric import NonMetricMDS
from lowdim._estimators.ordination.pcoa import PCoA
from lowdim._explore.exploration import Exploration, explore
from lowdim._features.table_encoder import TableEncoder
from lowdim._features.texts import TextEncoder
from lowdim._groups.explain import explain
from lowdim._groups.naming import name_groups
from lowdim._load import load, save
from lowdim._neighbors import intrinsic_dimension, nearest_neighbors
from lowdim._read import read
from lowdim._runtime.build_info import __version__, build_info

__all__ = [
    "NNDP",
    "AffineLLE",
    "DiffusionMap",
    "Exploration",
    "Isomap",
    "LaplacianEigenmaps",
    "LocalityPreservingProjection",
    "LocallyLinearEmbedding",
    "NeighborClustering",
    "NeighborGraph",
    "NeighborIndex",
    "NeighborMap",
    "NonMetricMDS",
    "PCoA",
    "TableEncoder",
    "TextEncoder",
    "__version__",
    "build_info",
    "datasets",
    "explain",
    "explore",
    "intrinsic_dimension",
    "load",
    "metrics",
    "name_groups",
    "nearest_neighbors",
    "read",
    "save",
]
