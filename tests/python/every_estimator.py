"""One quick setting for each path through each estimator, for the tests that hold for all."""

import functools

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import lowdim

_QUICK = {"max_iter": 20, "n_init": 1, "hidden_layer_sizes": (8,)}
_ESTIMATORS = {
    "nndp": lambda: lowdim.NNDP(**_QUICK),
    "nndp-batches": lambda: lowdim.NNDP(solver="adam", **_QUICK),
    "nndp-paper": lambda: lowdim.NNDP(network="paper", **_QUICK),
    "nndp-cosine": lambda: lowdim.NNDP(metric="cosine", **_QUICK),
    "nndp-neighbors": lambda: lowdim.NNDP(keep="neighbors", **_QUICK),
    "nndp-geodesic": lambda: lowdim.NNDP(metric="geodesic", **_QUICK),
    "nndp-precomputed": lambda: lowdim.NNDP(metric="precomputed", **_QUICK),
    "neighbor-map": lambda: lowdim.NeighborMap(max_iter=40),
    "neighbor-map-precomputed": lambda: lowdim.NeighborMap(metric="precomputed", max_iter=40),
    "clusters": lambda: lowdim.NeighborClustering(3),
    "clusters-precomputed": lambda: lowdim.NeighborClustering(3, metric="precomputed"),
    "pcoa": lambda: lowdim.PCoA(metric="manhattan"),
    "pcoa-landmarks": lambda: lowdim.PCoA(n_landmarks=40),
    "pcoa-precomputed": lambda: lowdim.PCoA(metric="precomputed", correction="lingoes"),
    "nonmetric": lambda: lowdim.NonMetricMDS(n_init=2, max_iter=20),
    "nonmetric-precomputed": lambda: lowdim.NonMetricMDS(
        metric="precomputed", n_init=2, max_iter=20
    ),
    "affine-lle": lambda: lowdim.AffineLLE(),
    "affine-lle-landmarks": lambda: lowdim.AffineLLE(n_landmarks=60),
    "ltsa": lambda: lowdim.AffineLLE(method="ltsa"),
    "locally-linear": lambda: lowdim.LocallyLinearEmbedding(n_neighbors=10),
    "isomap": lambda: lowdim.Isomap(),
    "isomap-landmarks": lambda: lowdim.Isomap(n_landmarks=30),
    "isomap-manhattan": lambda: lowdim.Isomap(metric="manhattan"),
    "isomap-precomputed": lambda: lowdim.Isomap(metric="precomputed"),
    "affine-lle-restored": lambda: lowdim.AffineLLE(restore_lengths=True),
    "lpp": lambda: lowdim.LocalityPreservingProjection(),
    "laplacian": lambda: lowdim.LaplacianEigenmaps(),
    "diffusion": lambda: lowdim.DiffusionMap(),
}
NAMES = list(_ESTIMATORS)

every_estimator = pytest.mark.parametrize("name", NAMES)
#: The quick settings stop early, and say so.
stopping_early = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def sheet(n_rows, seed=0):
    """Rows on a gently bent sheet in 4 dimensions."""
    u, v = np.random.default_rng(seed).uniform(size=(2, n_rows))
    return np.c_[2 * u, v, 0.3 * np.sin(2 * u), 1 + 0.2 * u * v]


def unfitted(name, **parameters):
    model = _ESTIMATORS[name]()
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    return model.set_params(**parameters)


def inputs(name, n_rows=150, n_new=40):
    """Rows to fit and rows to place, in the form that the estimator takes."""
    X, new = sheet(n_rows), sheet(n_new, seed=1)
    return (cdist(X, X), cdist(new, X)) if name.endswith("precomputed") else (X, new)


def outcome(model):
    """The map of a fit, or its clusters at every level."""
    return model.levels_ if hasattr(model, "levels_") else model.embedding_


@functools.cache
def fitted(name):
    """Shared between tests, which must leave it as it is."""
    return unfitted(name).fit(inputs(name)[0])
