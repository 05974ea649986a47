"""Pictures of a map and of its quality. All but `interactive` take and return matplotlib axes."""

from importlib.util import find_spec

if find_spec("matplotlib") is None:
    raise ImportError("lowdim.plot needs matplotlib; install lowdim with its extra [plot].")

from lowdim.plot._diagnostics import dimension, loss_curve
from lowdim.plot._embedding import embedding
from lowdim.plot._interactive import interactive
from lowdim.plot._shepard import shepard

__all__ = ["dimension", "embedding", "interactive", "loss_curve", "shepard"]
