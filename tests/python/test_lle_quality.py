"""AffineLLE's maps: right, unchanged by affine maps, and no worse for more or noisier data."""

import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import datasets, manifold

from lowdim import AffineLLE
from lowdim.datasets import corner_planes, punctured_sphere
from sheets import accuracy, angle, grid, lifted, r_squared, roll, sheared

pytestmark = pytest.mark.slow

METHODS = ["affine", "standard", "modified", "hessian", "ltsa"]


@pytest.mark.parametrize(("n_rows", "k"), [(2000, 12), (1000, 12), (800, 8)])
def test_every_sample_of_the_roll_unrolls(n_rows, k):
    samples = (roll(n_rows, seed) for seed in range(10))
    scores = [r_squared(AffineLLE(n_neighbors=k).fit_transform(X), T) for X, T in samples]
    assert np.median(scores) > 0.99
    assert min(scores) > 0.95


@pytest.mark.parametrize("method", ["affine", "modified", "hessian", "ltsa"])
def test_a_dense_roll(method):
    X, T = roll(10_000)
    model = AffineLLE(method=method).fit(X)
    assert model.n_landmarks_ is None
    assert r_squared(model.embedding_, T) > 0.99
    assert_allclose(model.embedding_.mean(axis=0), 0, atol=1e-9)
    assert_allclose(np.cov(model.embedding_.T, bias=True), np.eye(2), atol=1e-6)


def test_single_weights_on_many_rows():
    X, T = roll(160_000)
    assert r_squared(AffineLLE(n_landmarks=None).fit_transform(X), T) > 0.99


@pytest.mark.parametrize("n_rows", [400, 3000])
@pytest.mark.parametrize("height", [lambda r: r, lambda r: np.exp(-8 * r)], ids=["bowl", "bump"])
def test_a_dome_is_seen_from_above(height, n_rows):
    """Whitening makes it tall, and its height then costs as little as its two coordinates."""
    for seed in range(4):
        T = np.random.default_rng(seed).uniform(-1, 1, (n_rows, 2))
        X = np.c_[T, 0.1 * height((T**2).sum(axis=1))]
        Y = AffineLLE().fit_transform(X)
        assert r_squared(Y, T) > 0.9
        assert_allclose(np.cov(Y.T, bias=True), np.eye(2), atol=1e-6)
        assert_allclose(AffineLLE().fit_transform(sheared(X, 5)), Y, atol=1e-5)


def test_a_tight_roll_gets_more_centroids():
    rng = np.random.default_rng(0)
    T = np.c_[np.sqrt(rng.uniform(20**2, 50**2, 200_000)), rng.uniform(0, 1, 200_000)]
    model = AffineLLE().fit(np.c_[T[:, 0] * np.cos(T[:, 0]), T[:, 1], T[:, 0] * np.sin(T[:, 0])])
    T[:, 0] **= 2
    assert model.n_landmarks_ > 10_000
    assert r_squared(model.embedding_, T) > 0.99


@pytest.mark.parametrize("n_rows", [1000, 25_000])
def test_corner_planes(n_rows):
    """Whitening turns the shallow fold into a sharp crease."""
    X, T = corner_planes(n_rows, random_state=0)
    assert r_squared(AffineLLE().fit_transform(X), T) > 0.98


def test_punctured_sphere():
    """PCA scores 0.78."""
    X, T = punctured_sphere(1000, random_state=0)
    assert r_squared(AffineLLE().fit_transform(X), T) > 0.92


@functools.cache
def plain_map(method, seed):
    return AffineLLE(method=method).fit_transform(roll(2000, seed)[0])


@given(
    method=st.sampled_from(METHODS),
    seed=st.integers(0, 2),
    shear=st.floats(-10, 10),
    scales=st.tuples(*[st.sampled_from([0.01, -1.0, 1.0, 100.0])] * 3),
    n_columns=st.sampled_from([3, 4, 40, 200]),
    offset=st.floats(-100, 100),
)
def test_affine_maps_change_nothing(method, seed, shear, scales, n_columns, offset):
    X = lifted(sheared(roll(2000, seed)[0] * scales, shear), n_columns, seed) + offset
    assert_allclose(AffineLLE(method=method).fit_transform(X), plain_map(method, seed), atol=1e-5)


@pytest.mark.filterwarnings("ignore:.*collapsed")
def test_without_whitening_shear_ruins_the_map():
    X, T = roll(2000)
    assert r_squared(AffineLLE(whiten=False).fit_transform(X), T) > 0.95
    assert r_squared(AffineLLE(whiten=False).fit_transform(sheared(X, 10)), T) < 0.5


@pytest.mark.parametrize(
    "X",
    [
        grid(30, 30)[0],
        grid(30, 20, bend=0.3)[0],
        grid(150, 9)[0],
        np.c_[np.random.default_rng(0).uniform(size=(500, 2)), np.zeros(500)],
        roll(8000, noise=0.3)[0],
    ],
    ids=["tied eigenvalues", "tied distances", "scan lines", "flat", "landmarks"],
)
def test_invariance_where_choices_tie(X):
    moved = lifted(sheared(X, 3) * [1, 20, 1], 10) + 5
    assert_allclose(AffineLLE().fit_transform(moved), AffineLLE().fit_transform(X), atol=1e-5)


@pytest.mark.parametrize(("noise", "least"), [(0.01, 0.99), (0.05, 0.99), (0.2, 0.98), (0.5, 0.95)])
def test_centroids_see_through_noise(noise, least):
    X, T = roll(40_000, noise=noise)
    model = AffineLLE().fit(sheared(X, 3))
    assert model.whitened_
    assert r_squared(model.embedding_, T) > least
    assert_allclose(model.embedding_.std(axis=0), 1, atol=0.02)


def test_too_many_rows_get_centroids():
    X, T = roll(250_000)
    model = AffineLLE().fit(X.astype(np.float32))
    assert model.n_landmarks_ <= 10_000
    assert r_squared(model.embedding_, T) > 0.99


@pytest.mark.parametrize("method", ["affine", "modified", "hessian", "ltsa"])
def test_a_given_number_of_centroids(method):
    X, T = roll(8000, noise=0.1)
    model = AffineLLE(method=method, n_landmarks=800).fit(X)
    assert 780 <= model.n_landmarks_ <= 800
    assert r_squared(model.embedding_, T) > 0.97
    assert_allclose(model.transform(X), model.embedding_, atol=1e-12)


@pytest.mark.parametrize("n_columns", [50, 300])
def test_only_the_directions_above_the_noise_are_whitened(n_columns):
    X, T = roll(3000)
    X = lifted(sheared(X, 3), n_columns)
    model = AffineLLE().fit(X + np.random.default_rng(0).normal(scale=0.02, size=X.shape))
    assert model.whitened_
    assert r_squared(model.embedding_, T) > 0.95


@pytest.mark.filterwarnings("ignore:.*(split|collapsed)")
@pytest.mark.parametrize("load", [datasets.load_digits, datasets.load_iris])
def test_real_data_is_not_whitened(load):
    X, labels = load(return_X_y=True)
    model = AffineLLE().fit(X)
    assert not model.whitened_
    assert_allclose(model.embedding_, AffineLLE(whiten=False).fit_transform(X))
    assert accuracy(model.embedding_, labels) > 0.85


def test_digits_against_scikit_learn():
    X, labels = datasets.load_digits(return_X_y=True)
    theirs = manifold.LocallyLinearEmbedding(n_neighbors=12, random_state=0).fit_transform(X)
    assert accuracy(AffineLLE().fit_transform(X), labels) >= accuracy(theirs, labels)


def test_standard_weights_span_scikit_learns_subspace():
    X = roll(2000)[0]
    theirs = manifold.LocallyLinearEmbedding(n_neighbors=12, eigen_solver="dense").fit_transform(X)
    assert angle(AffineLLE(method="standard", whiten=False).fit_transform(X), theirs) < 1e-5


@pytest.mark.parametrize("method", ["affine", "standard", "ltsa"])
def test_the_two_eigensolvers_agree(method):
    X = datasets.load_digits().data[:600]
    fits = [
        AffineLLE(method=method, n_neighbors=30, eigen_solver=solver).fit(X)
        for solver in ("direct", "iterative")
    ]
    assert_allclose(fits[0].eigenvalues_, fits[1].eigenvalues_, rtol=1e-6)
    assert_allclose(fits[0].embedding_, fits[1].embedding_, atol=1e-4)


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_the_dimension_is_found_after_shear(dimension):
    rng = np.random.default_rng(0)
    T = rng.uniform(size=(2000, dimension))
    X = np.c_[T, np.sin(2 * T[:, 0])] @ rng.normal(size=(dimension + 1, 8)) * np.logspace(0, 3, 8)
    model = AffineLLE("mle").fit(X)
    assert model.n_components_ == dimension
    assert model.intrinsic_dimension_ == pytest.approx(dimension, rel=0.1)
    assert r_squared(model.embedding_, T) > 0.9
