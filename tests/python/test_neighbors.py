"""Exact neighbours against brute force, and the dimension against known shapes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_digits
from sklearn.neighbors import kneighbors_graph

import lowdim
from lowdim import intrinsic_dimension, nearest_neighbors

#: A tree, tiles without loss, and tiles behind a sketch.
WIDTHS = [1, 2, 3, 8, 9, 64, 100]


def brute_force(X, k, queries=None):
    table = cdist(X if queries is None else queries, X)
    if queries is None:
        np.fill_diagonal(table, np.inf)
    indices = np.argsort(table, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(table, indices, axis=1), indices


def assert_same(found, expected):
    assert_array_equal(found[1], expected[1])
    assert_allclose(found[0], expected[0], rtol=1e-13)


def clusters(n_rows, n_cols, seed=0):
    """Groups near a subspace, where a search has something to skip."""
    rng = np.random.default_rng(seed)
    centres = 5 * rng.normal(size=(6, 5))
    latent = centres[rng.integers(6, size=n_rows)] + rng.normal(size=(n_rows, 5))
    return latent @ rng.normal(size=(5, n_cols)) + 0.1 * rng.normal(size=(n_rows, n_cols))


@pytest.mark.parametrize("n_cols", WIDTHS)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_equals_brute_force(n_cols, dtype):
    X, queries = np.split(clusters(1300, n_cols).astype(dtype), [1000])
    assert_same(nearest_neighbors(X, 12), brute_force(X, 12))
    assert_same(nearest_neighbors(X, 5, queries=queries), brute_force(X, 5, queries))


@pytest.mark.parametrize("n_cols", [20, 300])
def test_rows_without_structure(n_cols):
    X = np.random.default_rng(0).normal(size=(1200, n_cols))
    assert_same(nearest_neighbors(X, 7), brute_force(X, 7))


@pytest.mark.parametrize("n_cols", WIDTHS)
def test_ties_go_to_the_lower_index_and_copies_count(n_cols):
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(500, n_cols)).astype(float)[rng.integers(500, size=900)]
    assert_same(nearest_neighbors(X, 15), brute_force(X, 15))
    assert_same(nearest_neighbors(X, 15, queries=X[:50]), brute_force(X, 15, X[:50]))


@pytest.mark.parametrize("n_cols", [3, 100])
def test_all_rows_equal(n_cols):
    X = np.full((500, n_cols), 0.1)
    assert_same(nearest_neighbors(X, 4), brute_force(X, 4))


@pytest.mark.parametrize("n_cols", [3, 20, 100])
def test_offsets_and_far_rows_lose_no_neighbour(n_cols):
    X = clusters(900, n_cols) + 1e9
    X[:400] -= 3e9
    X[7] = 1e15
    found, expected = nearest_neighbors(X, 6), brute_force(X, 6)
    expected[1][7] = found[1][7]  # From that far, the others tie to within rounding.
    assert_same(found, expected)
    queries = np.array([X[0] + 1e3, X[500] + 1e-3, X[7] * 0.9])
    assert_same(nearest_neighbors(X, 1, queries=queries), brute_force(X, 1, queries))


@pytest.mark.parametrize("n_cols", [3, 100])
@pytest.mark.parametrize("scale", [2.0**-900, 2.0**900])
def test_magnitudes_whose_squares_do_not_fit(n_cols, scale):
    X = clusters(300, n_cols)
    distances, indices = nearest_neighbors(X * scale, 5)
    assert_same((distances / scale, indices), brute_force(X, 5))


@pytest.mark.parametrize("n_cols", [4, 64])
@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_sparse_rows(n_cols, form):
    X, queries = np.split(load_digits().data[:700, -n_cols:], [600])
    assert_same(nearest_neighbors(form(X), 8), brute_force(X, 8))
    expected = brute_force(X, 8, queries)
    assert_same(nearest_neighbors(form(X), 8, queries=queries), expected)
    assert_same(nearest_neighbors(X, 8, queries=form(queries.astype(np.float32))), expected)


@pytest.mark.parametrize("n_cols", [3, 20, 300])
def test_threads_and_batches_change_no_bit(n_cols):
    X = clusters(3000, n_cols)
    for queries in (None, X[::3] + 0.01):
        one, three = (nearest_neighbors(X, 10, queries=queries, n_jobs=n) for n in (1, 3))
        assert_array_equal(one, three)
    assert_array_equal(nearest_neighbors(X, 10, queries=queries[:1]), np.array(one)[:, :1])


@given(st.integers(2, 500), st.integers(1, 80), st.integers(1, 500), st.sampled_from("CF"))
def test_any_shape(n_rows, n_cols, k, order):
    X = np.array(np.round(clusters(n_rows, n_cols, seed=k)), order=order)
    X.flags.writeable = False
    assert_same(nearest_neighbors(X, min(k, n_rows - 1)), brute_force(X, min(k, n_rows - 1)))
    k = min(k, n_rows)
    assert_same(nearest_neighbors(X, k, queries=X[::-2]), brute_force(X, k, X[::-2]))


@pytest.mark.parametrize(
    ("X", "k", "queries", "words"),
    [
        (np.eye(5), 5, None, "n_neighbors=5 needs at least 6 rows, got 5"),
        (np.eye(5), 6, np.eye(5), "n_neighbors=6 must be from 1 to the number of rows, 5"),
        (np.eye(5), 0, None, "n_neighbors"),
        (np.eye(5), 10_001, None, "n_neighbors"),
        (np.eye(5), 1, np.eye(4), "queries have 4 columns, but the points have 5"),
        ([[0.0], [np.nan]], 1, None, "X contains NaN at row 1"),
        ([[0.0], [1.0]], 1, [[np.inf]], "queries contains infinity at row 0"),
        ([[-1.5e308], [1.5e308]], 1, None, "overflow"),
        ([[0.0], [1.0]], 1, [[1e200]], "overflow"),
        (np.arange(5.0), 1, None, "2D"),
    ],
)
def test_a_bad_search_names_its_cause(X, k, queries, words):
    with pytest.raises(ValueError, match=words):
        nearest_neighbors(X, k, queries=queries)


def shape(name, dimension, rng, n_rows=5000):
    if name == "cube":
        return rng.uniform(size=(n_rows, dimension))
    X = rng.normal(size=(n_rows, dimension + 1))
    return X / np.linalg.norm(X, axis=1, keepdims=True)


@pytest.mark.parametrize("name", ["sphere", "cube"])
@pytest.mark.parametrize("dimension", [1, 2, 3, 4, 5])
def test_dimension_of_known_shapes_with_and_without_copies(name, dimension):
    rng = np.random.default_rng(dimension)
    X = shape(name, dimension, rng)
    estimate = intrinsic_dimension(X)
    assert estimate == pytest.approx(dimension, rel=0.1)
    copies = np.repeat(X, rng.choice([1, 2, 10], size=len(X), p=[0.6, 0.3, 0.1]), axis=0)
    assert intrinsic_dimension(copies) == estimate
    jitter = 1e-12 * rng.normal(size=copies.shape)
    assert intrinsic_dimension(copies + jitter) == pytest.approx(dimension, rel=0.1)


def test_dimension_is_the_published_formula_wherever_the_rows_lie():
    rng = np.random.default_rng(0)
    X = shape("sphere", 3, rng, 800)
    distances, _ = brute_force(X, 10)
    expected = 1 / np.log(distances[:, -1:] / distances[:, :-1]).mean()
    lifted = 1e6 * X @ np.linalg.qr(rng.normal(size=(40, 4)))[0].T + 1e7
    for rows in (X, lifted, sparse.csr_array(X)):
        assert intrinsic_dimension(rows, n_neighbors=10) == pytest.approx(expected, rel=1e-9)


def test_a_dimension_above_the_neighbours_warns():
    with pytest.warns(UserWarning, match="more dimensions than n_neighbors=6"):
        intrinsic_dimension(np.random.default_rng(0).normal(size=(500, 30)))


@pytest.mark.parametrize(
    ("X", "k", "words"),
    [
        (np.ones((20, 3)), 6, "All 20 rows are equal"),
        (np.tile(np.eye(5), (4, 1)), 6, "at least 7 distinct rows, got 5"),
        (np.eye(20), 6, "equally far"),
        (np.eye(20), 1, "n_neighbors"),
    ],
)
def test_an_impossible_dimension_names_its_cause(X, k, words):
    with pytest.raises(ValueError, match=words):
        intrinsic_dimension(X, n_neighbors=k)


def test_shortest_paths_equal_scipys():
    """Isomap's map is the classical scaling of the paths, so it shows an error in any of them."""
    X, _ = lowdim.datasets.swiss_roll(400, random_state=0)
    squares = shortest_path(kneighbors_graph(X, 8, mode="distance"), directed=False) ** 2
    squares -= squares.mean(axis=0)
    values, vectors = np.linalg.eigh(-0.5 * (squares - squares.mean(axis=1, keepdims=True)))
    expected = pdist(vectors[:, -2:] * np.sqrt(values[-2:]))
    found = pdist(lowdim.Isomap(n_neighbors=8).fit_transform(X))
    assert_allclose(found, expected, atol=1e-5 * expected.max())
