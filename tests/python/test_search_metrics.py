"""The exact search in each metric against SciPy, for dense and sparse rows."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from lowdim import nearest_neighbors

METRICS = ["euclidean", "manhattan", "cosine", "correlation", "hamming", "jaccard", "braycurtis"]
every_metric = pytest.mark.parametrize("metric", METRICS)


def scipy_table(A, B, metric):
    if metric == "jaccard":
        A, B = A != 0, B != 0
    return cdist(A, B, metric.replace("manhattan", "cityblock"))


def assert_nearest(found, X, queries, metric):
    """The listed rows are at the stated distances, and no other row is nearer."""
    table = scipy_table(X if queries is None else queries, X, metric)
    if queries is None:
        np.fill_diagonal(table, np.inf)
    distances, indices = found
    assert_allclose(distances, np.sort(table)[:, : indices.shape[1]], rtol=1e-10, atol=1e-12)
    assert_allclose(distances, np.take_along_axis(table, indices, 1), rtol=1e-10, atol=1e-12)
    assert (np.diff(np.sort(indices)) > 0).all()


def counts(n_rows, n_cols, density, seed=0):
    """No row is empty or constant."""
    rng = np.random.default_rng(seed)
    X = rng.integers(1, 6, (n_rows, n_cols)) * (rng.random((n_rows, n_cols)) < density)
    X[np.arange(n_rows), rng.integers(n_cols, size=n_rows)] = 7
    return X.astype(float)


@every_metric
@pytest.mark.parametrize(("n_cols", "density"), [(5, 0.6), (37, 0.5), (130, 0.2), (900, 0.005)])
@pytest.mark.parametrize("form", [np.array, np.float32, sparse.csr_array])
@pytest.mark.slow
def test_equals_scipy(metric, n_cols, density, form):
    X, queries = np.split(counts(480, n_cols, density), [420])
    assert_nearest(nearest_neighbors(form(X), 9, metric=metric), X, None, metric)
    for asked in (queries, sparse.csr_array(queries)):
        found = nearest_neighbors(form(X), 9, queries=asked, metric=metric)
        assert_nearest(found, X, queries, metric)


@given(
    st.sampled_from(METRICS),
    st.integers(2, 120),
    st.integers(2, 600),
    st.sampled_from([0.002, 0.02, 0.7]),
    st.integers(1, 150),
)
def test_any_sparse_rows_with_signs(metric, n_rows, n_cols, density, k):
    X = counts(n_rows, n_cols, density, seed=k)
    X *= np.random.default_rng(k).choice([-0.73, 1, 1, 1.9], X.shape)
    found = nearest_neighbors(sparse.csr_array(X), min(k, n_rows - 1), metric=metric)
    assert_nearest(found, X, None, metric)


@pytest.mark.parametrize("metric", ["manhattan", "hamming", "jaccard", "braycurtis"])
@pytest.mark.parametrize("n_cols", [12, 700])
def test_ties_go_to_the_lower_index_on_any_threads(metric, n_cols):
    X = counts(500, n_cols, 3 / n_cols)
    table = scipy_table(X, X, metric)
    np.fill_diagonal(table, np.inf)
    expected = np.argsort(table.round(12), kind="stable")[:, :10]
    for n_jobs in (1, 3):
        found = nearest_neighbors(sparse.csr_array(X), 10, metric=metric, n_jobs=n_jobs)
        assert_array_equal(found[1], expected)


@pytest.mark.parametrize("metric", ["cosine", "correlation", "jaccard", "braycurtis"])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_empty_rows_are_counted_and_are_near_only_each_other(metric, form):
    X = counts(60, 20, 0.7)
    X[[3, 40]] = 0
    with pytest.warns(UserWarning, match="2 of the 60 rows .* row 3"):
        distances, indices = nearest_neighbors(form(X), 2, metric=metric)
    assert indices[[3, 40], 0].tolist() == [40, 3]
    assert_allclose(distances[[3, 40]], [[0, 1], [0, 1]])
    assert not np.isin(np.delete(indices, [3, 40], 0), [3, 40]).any()


def test_columns_without_values_cost_nothing():
    """A search that read them would take days."""
    narrow = sparse.csr_array(counts(1000, 2000, 0.005))
    wide = sparse.csr_array((narrow.data, narrow.indices * 10**6, narrow.indptr), (1000, 2 * 10**9))
    tracemalloc.start()
    for metric in ("euclidean", "cosine", "jaccard", "manhattan"):
        expected = nearest_neighbors(narrow, 10, metric=metric)
        assert_array_equal(nearest_neighbors(wide, 10, metric=metric), expected)
    assert tracemalloc.get_traced_memory()[1] < 50e6
    tracemalloc.stop()


def test_a_table_of_distances_is_searched_as_it_stands():
    X, queries = np.split(counts(260, 10, 0.8), [200])
    table, asked = cdist(X, X, "cityblock"), cdist(queries, X, "cityblock")
    expected = nearest_neighbors(X, 5, metric="manhattan")
    assert_array_equal(nearest_neighbors(table, 5, metric="precomputed"), expected)
    expected = nearest_neighbors(X, 5, queries=queries, metric="cityblock")
    assert_array_equal(nearest_neighbors(table, 5, queries=asked, metric="precomputed"), expected)


def test_an_unknown_metric_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"metric must be 'euclidean', .* got 'l2'"):
        nearest_neighbors(np.eye(4), 1, metric="l2")
