"""AffineLLE measures its map, mends a poor one, and warns where it cannot."""

import itertools
import re
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets

import lowdim
from lowdim import AffineLLE
from sheets import accuracy, even_roll, lifted, r_squared, roll, sheared


def bowl(n_rows, seed=0):
    """A sphere down to below its equator, and its equidistant projection."""
    rng = np.random.default_rng(seed)
    polar, turn = np.arccos(rng.uniform(-0.4, 1, n_rows)), rng.uniform(0, 2 * np.pi, n_rows)
    heading = np.c_[np.cos(turn), np.sin(turn)]
    return np.c_[np.sin(polar)[:, None] * heading, np.cos(polar)], polar[:, None] * heading


def twisted_ribbon(n_rows, seed=0):
    T = np.random.default_rng(seed).uniform([0, -1], [6, 1], (n_rows, 2))
    return np.c_[T[:, 1] * np.cos(T[:, 0]), T[:, 1] * np.sin(T[:, 0]), 1.5 * T[:, 0]], T


def pleat(n_rows, layers, gap, seed=0):
    """A curved sheet that is folded back and forth, with about `gap` between its layers."""
    T = np.random.default_rng(seed).uniform(size=(n_rows, 2))
    angle, radius = 1.2 * np.cos(layers * np.pi * T[:, 0]), 1 + layers * gap * T[:, 0]
    return np.c_[radius * np.sin(angle), 2 * T[:, 1], radius * np.cos(angle)], T


def test_the_recall_is_that_of_the_map_with_its_steps_made_even():
    X = np.random.default_rng(0).normal(size=(600, 3)) * [5, 2, 1]
    model = lowdim.Isomap().fit(X)
    distances, near = lowdim.nearest_neighbors(X, 12)
    Y = model.embedding_
    steps = ((Y[near] - Y[:, None]) / distances[:, -1:, None]).reshape(-1, 2)
    beside = lowdim.nearest_neighbors(Y @ np.linalg.cholesky(np.linalg.inv(steps.T @ steps)), 12)[1]
    expected = (near[:, :, None] == beside[:, None]).any(axis=2).mean()
    assert model.neighbor_recall_ == pytest.approx(expected, abs=1e-9)


def test_noise_does_not_hide_a_good_map_from_the_measure():
    X, T = even_roll(8000)
    X = lifted(X, 8) + np.random.default_rng(0).normal(scale=0.3, size=(8000, 8))
    with warnings.catch_warnings(action="error"):
        model = lowdim.Isomap().fit(X)
    assert r_squared(model.embedding_, T) > 0.98
    assert model.neighbor_recall_ > 0.75


@pytest.mark.parametrize("n_rows", [1000, 1999, 2000, 2001])
@pytest.mark.parametrize("seed", range(3))
def test_no_size_of_a_noisy_roll_fails(n_rows, seed):
    X, T = roll(2001, seed, noise=0.3)
    assert r_squared(AffineLLE().fit_transform(X[:n_rows]), T[:n_rows]) > 0.97


def test_only_a_curve_gets_more_neighbours_and_a_given_number_is_obeyed():
    t = np.random.default_rng(0).uniform(size=(1000, 1))
    curve = np.c_[np.cos(5 * t), np.sin(5 * t)]
    model = AffineLLE(1).fit(curve)
    assert model.n_neighbors_ == model.plan_["neighbors"] == 24
    assert AffineLLE(1, n_neighbors=12).fit(curve).n_neighbors_ == 12
    assert AffineLLE().fit(roll(1000, noise=0.3)[0]).n_neighbors_ == 12


@pytest.mark.parametrize(("n_rows", "noise"), [(300, 0), (1900, 0.5)])
def test_a_sparse_or_noisy_roll_unrolls(n_rows, noise):
    X, T = roll(n_rows, noise=noise)
    assert r_squared(AffineLLE().fit_transform(X), T) > 0.95


@pytest.mark.parametrize("method", ["standard", "modified", "hessian", "ltsa"])
def test_the_named_methods_are_left_as_they_are(method):
    X = bowl(500)[0] + np.random.default_rng(0).normal(scale=0.03, size=(500, 3))
    with warnings.catch_warnings(action="ignore"):
        model = AffineLLE(method=method).fit(X)
        assert_array_equal(
            model.embedding_, AffineLLE(method=method, n_neighbors=12).fit_transform(X)
        )
    assert "lengths_restored" not in model.plan_


@pytest.mark.parametrize("n_rows", [500, pytest.param(20_000, marks=pytest.mark.slow)])
def test_a_line_and_a_helix_are_straightened(n_rows):
    t = np.random.default_rng(0).uniform(size=(n_rows, 1))
    for X in (t, np.c_[np.cos(20 * t), np.sin(20 * t), 3 * t]):
        Y = AffineLLE(1).fit_transform(X)
        assert r_squared(Y, t) > 0.9999
        assert abs(np.sign(np.diff(Y[t[:, 0].argsort(), 0])).mean()) > 0.999


@pytest.mark.slow
def test_many_unevenly_spaced_rows_of_a_line_keep_their_places():
    t = np.random.default_rng(0).beta(0.5, 3, (30_000, 1))
    assert r_squared(AffineLLE(1).fit_transform(t * [1, 2, 3]), t) > 0.9999


def test_a_chance_gap_does_not_open_a_loop():
    turn = np.linspace(0, 2 * np.pi, 1500, endpoint=False)[14:]
    loop = np.c_[np.cos(turn), np.sin(turn)]
    X = np.c_[(2 + np.cos(8 * turn))[:, None] * loop, np.sin(8 * turn)]
    assert r_squared(AffineLLE().fit_transform(X), loop) > 0.95


def test_restoring_lengths_mends_a_squeezed_map():
    X, T = bowl(1000)
    model = AffineLLE().fit(X)
    with warnings.catch_warnings(action="ignore"):
        plain = AffineLLE(restore_lengths=False).fit(X)
    assert model.plan_["lengths_restored"]
    assert not plain.plan_["lengths_restored"]
    assert model.neighbor_recall_ > plain.neighbor_recall_ + 0.05
    assert r_squared(model.embedding_, T) > 0.95
    assert_allclose(np.cov(model.embedding_.T, bias=True), np.eye(2), atol=1e-9)
    assert_array_equal(model.transform(X), model.embedding_)


@pytest.mark.parametrize("data", [bowl(800), roll(1500, noise=0.4), twisted_ribbon(800)])
def test_a_restored_map_is_invariant(data):
    model = AffineLLE(whiten=True, restore_lengths=True)
    Y = model.fit_transform(data[0])
    assert model.plan_["lengths_restored"]
    moved = lifted(sheared(data[0], 7) * [1, 30, -1], 9) + 4
    assert_allclose(model.fit_transform(moved), Y, atol=1e-5)


def test_whitening_gives_way_where_it_distorts():
    X, T = twisted_ribbon(1000)
    model = AffineLLE().fit(X)
    assert not model.whitened_
    whitened = r_squared(AffineLLE(whiten=True).fit_transform(X), T)
    assert r_squared(model.embedding_, T) > max(0.95, whitened + 0.02)


def test_shear_that_presses_a_sphere_flat_does_not_fold_its_map():
    X, T = lowdim.datasets.punctured_sphere(1000, random_state=0)
    Y = AffineLLE(n_neighbors=12).fit_transform(sheared(X, 3))
    assert_allclose(Y, AffineLLE(n_neighbors=12).fit_transform(X), atol=1e-5)
    assert r_squared(Y, T) > 0.9


def test_a_sheet_is_found_under_noise_in_many_columns():
    rng = np.random.default_rng(0)
    T = rng.uniform(4, 12, (800, 2))
    across, down = (np.exp(-((np.arange(16) - T[:, [axis]]) ** 2) / 8) for axis in (0, 1))
    X = (across[:, :, None] * down[:, None]).reshape(800, -1)
    with warnings.catch_warnings(action="error"):
        model = AffineLLE().fit(X + rng.normal(scale=0.05, size=X.shape))
    assert model.intrinsic_dimension_ > 10
    assert r_squared(model.embedding_, T) > 0.98


@pytest.mark.parametrize("kind", [AffineLLE, lowdim.DiffusionMap])
@pytest.mark.filterwarnings("ignore:The map keeps only")
def test_many_far_outliers_leave_the_others_alone(kind):
    X = roll(5000)[0]
    Y = kind().fit_transform(np.vstack([X, np.random.default_rng(0).normal(size=(50, 3)) * 1000]))
    assert r_squared(Y[:5000], kind().fit_transform(X)) > 0.999


@pytest.mark.parametrize(
    "kind", [AffineLLE, lowdim.LocallyLinearEmbedding, lowdim.Isomap, lowdim.DiffusionMap]
)
def test_a_value_that_dwarfs_the_others_is_refused(kind):
    X = roll(1000)[0]
    X[0, 0] = 1e200
    with pytest.raises(ValueError, match=r"dwarfs|overflow|rank"):
        kind().fit(X)


@pytest.mark.filterwarnings("ignore:.*is split")
def test_clusters_in_many_dimensions_are_sent_to_neighbor_map():
    X = datasets.make_blobs(900, 30, centers=6, cluster_std=5, random_state=0)[0]
    with pytest.warns(UserWarning, match="NeighborMap"):
        model = AffineLLE().fit(X)
    assert model.neighbor_recall_ < 0.5


@pytest.mark.filterwarnings("ignore:The map keeps only")
def test_digits_are_no_sheet_and_keep_their_plain_map():
    X, labels = datasets.load_digits(return_X_y=True)
    model = AffineLLE().fit(X)
    assert_array_equal(
        model.embedding_, AffineLLE(n_neighbors=12, restore_lengths=False).fit_transform(X)
    )
    assert accuracy(model.embedding_, labels) > 0.89


def test_a_roll_that_is_too_tight_for_its_rows_warns():
    rng = np.random.default_rng(0)
    turn = np.sqrt(rng.uniform(25, 105**2, 3000))
    with pytest.warns(UserWarning, match="The map keeps only"):
        AffineLLE().fit(np.c_[turn * np.cos(turn), rng.uniform(0, 100, 3000), turn * np.sin(turn)])


def test_rolls_with_short_cuts_are_unrolled_or_warn():
    n_unrolled = 0
    for (turns, n_rows), seed in itertools.product(
        [(3, 600), (4, 1000), (6, 3000), (3, 2000)], range(4)
    ):
        rng = np.random.default_rng(seed)
        turn, height = rng.uniform([5, 0], [5 + 2 * np.pi * turns, 21], (n_rows, 2)).T
        with warnings.catch_warnings(record=True, action="always") as doubts:
            Y = AffineLLE().fit_transform(np.c_[turn * np.cos(turn), height, turn * np.sin(turn)])
        is_unrolled = r_squared(Y, np.c_[turn**2, height]) > 0.9
        assert is_unrolled or any(re.search("folds over|ribbon", str(d.message)) for d in doubts)
        n_unrolled += is_unrolled
    assert n_unrolled >= 6


def test_most_rolls_of_four_turns_unroll_after_shear_and_the_rest_warn():
    n_unrolled = 0
    for seed in range(6):
        turn, height = np.random.default_rng(seed).uniform([5, 0], [5 + 8 * np.pi, 21], (2000, 2)).T
        X = sheared(np.c_[turn * np.cos(turn), height, turn * np.sin(turn)], 3)
        with warnings.catch_warnings(record=True, action="always") as doubts:
            is_unrolled = r_squared(AffineLLE().fit_transform(X), np.c_[turn**2, height]) > 0.9
        assert is_unrolled or doubts
        n_unrolled += is_unrolled
    assert n_unrolled >= 5


def test_the_height_of_a_low_roll_is_not_dropped_as_noise():
    turn, height = np.random.default_rng(0).uniform([5, 0], [5 + 12 * np.pi, 10], (700, 2)).T
    with pytest.warns(UserWarning, match="folds over|ribbon"):
        AffineLLE().fit(np.c_[turn * np.cos(turn), height, turn * np.sin(turn)])


@pytest.mark.parametrize("n_rows", [1000, 4000])
@pytest.mark.parametrize(("layers", "gap"), [(2, 0.01), (3, 0.03), (5, 0.01)])
def test_layers_that_the_map_merges_warn(n_rows, layers, gap):
    X = pleat(n_rows, layers, gap)[0]
    X += np.random.default_rng(1).normal(scale=gap / 20, size=X.shape)
    for rows in (X, lifted(sheared(X, 3), 10)):
        with pytest.warns(UserWarning, match="distinct layers"):
            assert AffineLLE().fit(rows).neighbor_recall_ > 0.9


def test_layers_that_only_whitening_shows_warn_for_the_unwhitened_map():
    with pytest.warns(UserWarning, match="folds over"):
        assert not AffineLLE().fit(pleat(1000, 3, 0.1)[0]).whitened_


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["normal", "uniform", "laplace", "rounded", "repeated"])
def test_noise_is_not_taken_for_layers(kind):
    rng = np.random.default_rng(0)
    T = rng.uniform([-1.2, 0], [1.2, 2], (1500, 2))
    X = np.c_[np.sin(T[:, 0]), T[:, 1], np.cos(T[:, 0])]
    if kind == "rounded":
        X = np.round(X / 0.02) * 0.02
    elif kind == "repeated":
        again = np.r_[0:1000, 0:500]
        X, T = (X + rng.normal(0, 0.02, X.shape))[again] + rng.normal(0, 1e-3, X.shape), T[again]
    else:
        X += 0.02 * getattr(rng, kind)(size=X.shape)
    assert r_squared(AffineLLE().fit_transform(X), T) > 0.9


def test_an_s_that_is_sampled_in_clumps_is_not_twisted_silently():
    for seed in range(16):
        rng = np.random.default_rng(seed)
        box = [-4.2, 0], [4.2, 2]
        T = rng.uniform(*box, (12, 2))[rng.integers(12, size=1000)] + rng.normal(0, 0.25, (1000, 2))
        T[:100] = rng.uniform(*box, (100, 2))
        X = np.c_[np.sin(T[:, 0]), T[:, 1], np.sign(T[:, 0]) * (np.cos(T[:, 0]) - 1)]
        with warnings.catch_warnings(record=True, action="always") as doubts:
            Y = AffineLLE().fit_transform(X + rng.normal(scale=0.1, size=X.shape))
        assert doubts or r_squared(Y, T) > 0.5, seed
