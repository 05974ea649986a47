"""Counts of species along gradients, as an ecologist's table holds them."""

import numpy as np
from scipy.spatial.distance import cdist


def counts(n_sites, n_species=60, depth=1.0, seed=0):
    generator = np.random.default_rng(seed)
    optima = generator.uniform(size=(n_species, 3)) * [3, 2, 1]
    peaks = depth * generator.lognormal(2, 1, n_species)
    sites = generator.uniform(size=(n_sites, 3)) * [3, 2, 1]
    X = generator.poisson(peaks * np.exp(-2 * cdist(sites, optima, "sqeuclidean")))
    X[~X.any(axis=1), 0] = 1
    return X.astype(float)
