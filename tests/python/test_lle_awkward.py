"""Inputs of the kinds that break manifold learners give the right map, or say what is wrong."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import manifold
from sklearn.exceptions import ConvergenceWarning

import lowdim
from lowdim import AffineLLE
from sheets import even_roll, grid, lifted, r_squared, roll

pytestmark = pytest.mark.slow

X, T = even_roll()
CONTROL = AffineLLE().fit_transform(X)

UNROLLERS = {
    **{name: (AffineLLE, {"method": name}) for name in ("affine", "modified", "hessian", "ltsa")},
    "standard": (AffineLLE, {"method": "standard"}),
    "isomap": (lowdim.Isomap, {"n_landmarks": 100}),
    "classical": (lowdim.LocallyLinearEmbedding, {"n_neighbors": 12}),
    "classical ltsa": (lowdim.LocallyLinearEmbedding, {"n_neighbors": 12, "method": "ltsa"}),
}


@pytest.fixture(params=UNROLLERS)
def model(request):
    kind, parameters = UNROLLERS[request.param]
    return kind(**parameters)


@pytest.mark.parametrize(
    "changed",
    [
        X * [1, 100, 1],
        X * [1e-9, 1, 1e9],
        X * 1e-200,
        X * 1e200,
        np.c_[X, X[:, 0], X.sum(axis=1)],
        np.c_[X, np.zeros(1000), np.full(1000, 1e8 / 3)],
    ],
    ids=["units", "far units", "tiny", "huge", "redundant columns", "constant columns"],
)
def test_columns_that_add_nothing_change_nothing(changed):
    assert_allclose(AffineLLE().fit_transform(changed), CONTROL, atol=1e-5)


def test_large_offsets_and_single_precision(model):
    control = r_squared(model.fit_transform(X), T)
    assert control > 0.85
    for rows in (lifted(X, 20) + 1e8, (lifted(X, 20) + 100).astype(np.float32)):
        assert r_squared(model.fit_transform(rows), T) == pytest.approx(control, abs=0.01)


@pytest.mark.parametrize("jitter", [0, 1e-9, 1e-4])
@pytest.mark.parametrize("extra", [np.zeros(30, int), np.tile(np.arange(1000), 4)])
def test_copies_and_near_copies(model, extra, jitter):
    control = r_squared(model.fit_transform(X), T)
    rows = np.r_[np.arange(1000), extra]
    noise = np.random.default_rng(0).normal(scale=jitter, size=(len(rows), 3))
    Y = model.fit_transform(X[rows] + noise)
    assert r_squared(Y, T[rows]) > control - 0.03
    assert_allclose(Y, Y[rows], atol=100 * jitter * Y.std())
    assert model.intrinsic_dimension_ == pytest.approx(2, abs=0.2)


@pytest.mark.parametrize("distance", [10, 30])
def test_a_row_that_is_nobodys_neighbour(model, distance):
    control = r_squared(model.fit_transform(X), T)
    edge = T[:, 1].argmax()
    Y = model.fit_transform(np.vstack([X, X[edge] + [0, distance, 0]]))
    assert r_squared(Y[:-1], T) > control - 0.03
    if distance == 10:
        assert r_squared(Y, np.vstack([T, T[edge] + [0, distance]])) > control - 0.03


@pytest.mark.parametrize("distance", [1e3, 1e12])
def test_far_outliers_leave_the_others_alone(distance):
    outliers = distance * np.random.default_rng(0).normal(size=(3, 3))
    model = AffineLLE().fit(np.vstack([X, outliers]))
    assert_allclose(model.embedding_[:1000], CONTROL, atol=1e-5)


def test_islands_are_unrolled_and_laid_apart(model):
    other, truth = even_roll(800, seed=1)
    other = other + [200, 0, 0]
    with pytest.warns(UserWarning, match="split into 2 components"):
        Y = model.fit_transform(np.vstack([other, X]))
    assert_array_equal(model.component_labels_, np.repeat([1, 0], [800, 1000]))
    assert r_squared(Y[800:], T) > 0.85
    assert r_squared(Y[:800], truth) > 0.85
    assert Y[800:, 0].max() < Y[:800, 0].min()
    assert_allclose(model.transform(other[:50]), Y[:50], atol=1e-12)
    assert_allclose(model.inverse_transform(Y[:50]), other[:50], atol=1e-9)


def test_noisy_islands_each_get_centroids():
    (a, a_truth), (b, b_truth) = roll(12_000, 0, noise=0.2), roll(8000, 1, noise=0.2)
    with pytest.warns(UserWarning, match="split into 2 components"):
        model = AffineLLE().fit(np.vstack([a, b + [0, 0, 150]]))
    assert_array_equal(model.component_labels_, np.repeat([0, 1], [12_000, 8000]))
    assert r_squared(model.embedding_[:12_000], a_truth) > 0.97
    assert r_squared(model.embedding_[12_000:], b_truth) > 0.97


def test_many_islands_do_not_overlap():
    rng = np.random.default_rng(0)
    rows = (100 * rng.normal(size=(7, 1, 6)) + rng.normal(size=(7, 40, 6))).reshape(-1, 6)
    with pytest.warns(UserWarning, match="split into 7 components"):
        Y = AffineLLE().fit_transform(rows).reshape(7, 40, 2)
    low, high = Y.min(axis=1), Y.max(axis=1)
    assert_array_equal(((low[:, None] <= high) & (high[:, None] >= low)).all(axis=2), np.eye(7))


@pytest.mark.parametrize("method", ["affine", "standard", "ltsa"])
def test_dense_clumps_that_look_only_at_themselves(method):
    """Each clump is a closed class of the directed graph, which is still connected."""
    rng = np.random.default_rng(0)
    clumps = [centre + rng.uniform(-0.02, 0.02, (25, 2)) for centre in ([0.5, 0.5], [1.5, 0.3])]
    flat = np.vstack([rng.uniform([0, 0], [2, 1], (500, 2)), *clumps])
    rows = np.c_[np.sin(flat[:, 0]), np.cos(flat[:, 0]), flat[:, 1]]
    assert r_squared(AffineLLE(method=method).fit_transform(rows), flat) > 0.95


@pytest.mark.parametrize("bend", [0, 0.2])
def test_scan_lines(model, bend):
    rows, truth = grid(150, 11, bend)
    if bend and isinstance(model, AffineLLE):
        model.set_params(whiten=False)
    assert r_squared(model.fit_transform(rows), truth) > 0.95


@pytest.mark.parametrize("method", ["affine", "hessian", "ltsa"])
def test_scan_lines_do_not_hinge_where_whitening_bends_them_sharply(method):
    """The sheet turns by 40 degrees at one line. A hinge there loses an axis: R² 0."""
    rows, truth = grid(150, 11, bend=0.2)
    assert r_squared(AffineLLE(method=method).fit_transform(rows), truth) > 0.9


def test_rows_between_scan_lines_are_placed_between_them():
    model = AffineLLE().fit(grid(200, 11)[0])
    rows, truth = grid(7, 48)
    assert r_squared(model.transform(rows), truth) > 0.9999


def test_a_grid_whose_distances_tie(model):
    rows, truth = grid(30, 25, bend=0.3)
    assert r_squared(model.fit_transform(rows), truth) > 0.95


def test_a_straight_line(model):
    along = np.random.default_rng(0).uniform(0, 10, (400, 1))
    with pytest.raises(ValueError, match="rank of the centred data, which is 1"):
        model.fit(along * [1, 2, 3, 4, 5])
    Y = model.set_params(n_components=1).fit_transform(along * [1, 2, 3, 4, 5])
    if getattr(model, "method", None) == "standard":  # Its ridge bends the line.
        peer = manifold.LocallyLinearEmbedding(n_neighbors=12, n_components=1, eigen_solver="dense")
        along = peer.fit_transform(along * [1, 2, 3, 4, 5])
    assert r_squared(Y, along) > 0.999


def test_equal_rows(model):
    with pytest.raises(ValueError, match="All 300 rows are equal"):
        model.fit(np.full((300, 4), 2.5))


def test_too_few_distinct_rows(model):
    with pytest.raises(ValueError, match="n_neighbors=12 needs at least 13 distinct rows, got 9"):
        model.fit(np.tile(X[:9], (5, 1)))


def test_whitening_that_would_make_rows_equidistant():
    with pytest.raises(ValueError, match=r"equidistant.*rank, 39"):
        AffineLLE(whiten=True).fit(np.random.default_rng(0).normal(size=(40, 100)))


def test_a_dimension_that_the_neighbours_cannot_support():
    with pytest.raises(ValueError, match=r"estimated dimension.*n_neighbors=12 can support"):
        AffineLLE("mle").fit(np.random.default_rng(0).normal(size=(500, 40)))


def test_a_spike_warns():
    with pytest.warns(UserWarning, match=r"collapsed to a spike.*drop outliers"):
        lowdim.Isomap().fit(np.vstack([X, [[3e5, 0, 0]]]))


def test_a_closed_surface_warns():
    rows = np.random.default_rng(0).normal(size=(1500, 3))
    with pytest.warns(UserWarning, match=r"folds over itself.*n_components"):
        AffineLLE().fit(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def test_a_line_warns():
    with pytest.warns(UserWarning, match=r"collapsed to a line.*n_components"):
        lowdim.LaplacianEigenmaps().fit(roll(5000)[0] * [1, 0.3, 1])


def test_running_out_of_steps_warns():
    rows = np.random.default_rng(0).normal(size=(1000, 10))
    with pytest.warns(ConvergenceWarning, match=r"residual is \d"):
        lowdim.LaplacianEigenmaps(max_iter=2).fit(rows)
