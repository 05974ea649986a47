"""Run both methods in an installed lowdim. The argument is the SIMD level to expect, or "any"."""

import platform
import sys
import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

import lowdim

level = lowdim.build_info()["simd"]
assert sys.argv[1] in ("any", level), level

flat = np.random.default_rng(0).uniform(size=(150, 2)) * [2, 1]
X = flat @ np.linalg.qr(np.random.default_rng(1).normal(size=(40, 2)))[0].T

# A short fit of a small network, since emulated arithmetic is hundreds of times slower.
warnings.simplefilter("ignore", ConvergenceWarning)
network = lowdim.NNDP(hidden_layer_sizes=(8,), max_iter=20, n_init=1, random_state=0)
assert lowdim.metrics.distance_error(flat, network.fit_transform(X)) < 0.02
affine = np.c_[lowdim.AffineLLE().fit_transform(X), np.ones(len(X))]
assert np.allclose(affine @ np.linalg.lstsq(affine, flat, rcond=None)[0], flat, atol=0.02)
print(f"Both methods ran on Python {platform.python_version()} at level {level}.")
