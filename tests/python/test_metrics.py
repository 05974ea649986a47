import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn import manifold
from sklearn.preprocessing import normalize

from lowdim.metrics import continuity, distance_error, row_errors, trustworthiness


def by_definition(given, Y, rescale=True):
    """The error of all pairs and of each row, from condensed distances."""
    given, found = squareform(given, checks=False), squareform(pdist(Y))
    found[np.isnan(given)] = 0
    given = np.nan_to_num(given)
    squares = (given - found * ((given * found).sum() / (found**2).sum() if rescale else 1)) ** 2
    return np.sqrt(squares.sum() / (given**2).sum()), np.sqrt(squares.sum(1) / (given**2).sum(1))


@pytest.fixture
def mapped():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(450, 7))
    return X, X[:, :2] + 0.3 * rng.normal(size=(450, 2))


@pytest.mark.parametrize("rescale", [True, False])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "precomputed"])
def test_errors_follow_their_definition(mapped, metric, rescale):
    X, Y = mapped
    given = pdist(normalize(X) if metric == "cosine" else X)
    if metric == "precomputed":
        given[::3] = np.nan
        X = given
    whole, rows = by_definition(given, Y, rescale)
    assert distance_error(X, Y, metric=metric, rescale=rescale) == pytest.approx(whole, rel=1e-10)
    np.testing.assert_allclose(row_errors(X, Y, metric=metric, rescale=rescale), rows, rtol=1e-10)


@pytest.mark.parametrize("k", [1, 5, 60])
def test_ranks_agree_with_scikit_learn(mapped, k):
    X, Y = mapped
    expected = manifold.trustworthiness(X, Y, n_neighbors=k)
    assert trustworthiness(X, Y, n_neighbors=k) == pytest.approx(expected, abs=1e-12)
    assert trustworthiness(pdist(X), Y, n_neighbors=k, metric="precomputed") == pytest.approx(
        expected, abs=1e-12
    )
    assert continuity(X, Y, n_neighbors=k) == pytest.approx(
        manifold.trustworthiness(Y, X, n_neighbors=k), abs=1e-12
    )
    assert trustworthiness(X, Y, n_neighbors=k, metric="cosine") == pytest.approx(
        manifold.trustworthiness(X, Y, n_neighbors=k, metric="cosine"), abs=1e-12
    )


def test_a_map_equal_to_its_input_is_perfect_despite_ties():
    X = np.random.default_rng(0).integers(4, size=(300, 3))
    assert trustworthiness(X, X) == continuity(X, X) == 1
    assert distance_error(X, X) < 1e-7


@pytest.mark.parametrize("n_columns", [40, 3000])
def test_sparse_rows_give_the_dense_result(n_columns):
    X = sparse.random(220, n_columns, density=0.2, format="csr", random_state=0)
    X = sparse.vstack([X, X[:5] * (1 + 1e-9)]).tocsr()
    Y = X[:, :30] @ np.random.default_rng(0).normal(size=(30, 2))
    assert distance_error(X, Y) == pytest.approx(by_definition(pdist(X.toarray()), Y)[0], rel=1e-10)


@given(st.integers(-300, 300), st.integers(-300, 300))
def test_units_do_not_matter(x_power, y_power):
    X = np.random.default_rng(0).normal(size=(40, 4))
    for metric in (distance_error, trustworthiness):
        scaled = metric(X * 10.0**x_power, X[:, :2] * 10.0**y_power)
        assert scaled == pytest.approx(metric(X, X[:, :2]), rel=1e-9)


def test_offsets_and_far_clusters_lose_no_neighbours(mapped):
    X, Y = mapped
    X = X + 1e8 * (np.arange(len(X)) % 2)[:, None]
    expected = manifold.trustworthiness(squareform(pdist(X)), Y, metric="precomputed")
    assert trustworthiness(X, Y) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("metric", [distance_error, row_errors, trustworthiness, continuity])
def test_samples_estimate_and_threads_change_nothing(mapped, metric):
    exact = metric(*mapped, n_jobs=1)
    np.testing.assert_array_equal(metric(*mapped, n_jobs=3), exact)
    estimate = metric(*mapped, sample_size=250, random_state=0)
    assert 0 < np.abs(estimate - exact).mean() < 0.02


def test_bad_input_is_named(mapped):
    X, Y = mapped
    for call, words in [
        (lambda: distance_error(X, Y[1:]), "450 rows and Y has 449"),
        (lambda: distance_error(0 * X, Y), "All rows are equal"),
        (lambda: distance_error(X, np.nan * Y), "Y contains NaN"),
        (lambda: distance_error(X, Y, metric="taxi"), "metric must be"),
        (lambda: distance_error(X, Y, metric="precomputed"), "square"),
        (lambda: trustworthiness(X, Y, n_neighbors=225), "n_neighbors=225"),
        (lambda: continuity(np.r_[np.nan, pdist(X)[1:]], Y, metric="precomputed"), "unknown"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()
