"""NNDP on distances along a manifold."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import shortest_path
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.neighbors import kneighbors_graph

from lowdim import NNDP
from lowdim.datasets import swiss_roll
from lowdim.metrics import distance_error

pytestmark = pytest.mark.filterwarnings("error")


def fit(X, **parameters):
    return NNDP(metric="geodesic", random_state=0, **parameters).fit(X)


def worst_r2(Y, T):
    return r2_score(T, LinearRegression().fit(Y, T).predict(Y), multioutput="raw_values").min()


def helix(n_rows, turns=1):
    """Rows, and their length along the curve."""
    angle = np.linspace(0, 2 * np.pi * turns, n_rows)
    return np.c_[np.cos(angle), np.sin(angle), angle / 10], angle[:, None] * np.hypot(1, 0.1)


@pytest.mark.parametrize("network", ["fast", "paper"])
def test_the_roll_is_unrolled_in_its_units_and_maps_back(network):
    model = fit(swiss_roll(2000, random_state=0)[0], network=network)
    unseen, T = swiss_roll(1000, random_state=1)
    places = pickle.loads(pickle.dumps(model)).transform(unseen)
    assert worst_r2(places, T) > 0.99
    assert distance_error(T, places, rescale=False) < 0.05
    misses = np.linalg.norm(model.inverse_transform(places) - unseen, axis=1)
    assert misses.mean() < (0.2 if network == "fast" else 1)  # The layers are 6.3 apart.


def test_the_error_and_the_score_are_those_of_shortest_paths():
    X = np.random.default_rng(0).normal(size=(200, 4))
    paths = shortest_path(kneighbors_graph(X, 7, mode="distance"), directed=False)
    model = fit(X, n_neighbors=7)
    expected = distance_error(paths, model.embedding_, metric="precomputed", rescale=False)
    assert model.distance_error_ == pytest.approx(expected, rel=1e-5)
    assert model.score(X) == pytest.approx(-expected, rel=1e-5)


def test_a_map_far_longer_than_the_rows_are_wide_maps_back():
    X, T = helix(1000, turns=8)
    model = fit(X, n_components=1, n_neighbors=4)
    assert distance_error(T, model.embedding_, rescale=False) < 0.01
    assert np.abs(model.inverse_transform(model.embedding_) - X).max() < 0.5


@pytest.mark.parametrize(
    "change",
    [
        lambda X: np.r_[X, X[[50] * 30]],
        lambda X: np.r_[X, [[1e12, 0, 0]]],
        lambda X: X * 1e-200,
        lambda X: X * 1e200,
        lambda X: X + 1e8,
        lambda X: sparse.csr_array(np.c_[X, np.zeros((len(X), 3000))]),
    ],
    ids=["copies", "far outlier", "tiny", "huge", "offset", "wide sparse"],
)
def test_hard_inputs_are_unrolled(change):
    X, T = helix(150)
    Y = fit(change(X), n_components=1, n_neighbors=4).embedding_
    assert distance_error(T, Y[:150]) < 0.01


@pytest.mark.parametrize("n_components", [1, 2])
def test_parts_of_a_split_graph_are_unrolled_and_laid_apart(n_components):
    X, T = helix(100)
    with pytest.warns(UserWarning, match="falls into 3 parts"):
        model = fit(np.r_[X, X + 5, X - 5], n_components=n_components, n_neighbors=4)
    parts = np.split(model.embedding_, 3)
    for at, part in enumerate(parts):
        assert distance_error(T, part, rescale=False) < 0.02
        assert np.linalg.norm(part[:, None] - parts[at - 1], axis=-1).min() > 1
    assert model.distance_error_ < 0.02


def test_threads_change_no_bit_and_faults_are_named():
    X = helix(500)[0]
    one, three = (fit(X, hidden_layer_sizes=8, n_jobs=n) for n in (1, 3))
    np.testing.assert_array_equal(one.embedding_, three.embedding_)
    assert not hasattr(one, "partial_fit")
    with pytest.raises(ValueError, match="n_neighbors=12 needs at least 13 distinct rows, got 9"):
        fit(np.tile(X[:9], (5, 1)))
