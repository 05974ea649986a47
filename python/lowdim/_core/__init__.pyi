# One file for each file of cpp/bindings.
# ruff: noqa: F403
from lowdim._core.base import *
from lowdim._core.clustering import *
from lowdim._core.metrics import *
from lowdim._core.neighbor_map import *
from lowdim._core.neighbors import *
from lowdim._core.nndp import *
from lowdim._core.ordination import *
from lowdim._core.spectral import *
