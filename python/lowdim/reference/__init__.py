"""Four methods in NumPy alone, short enough to read beside their papers."""

from lowdim.reference._affine_lle import AffineLLE
from lowdim.reference._clustering import NeighborClustering
from lowdim.reference._neighbor_map import NeighborMap
from lowdim.reference._nndp import NNDP

__all__ = ["NNDP", "AffineLLE", "NeighborClustering", "NeighborMap"]
