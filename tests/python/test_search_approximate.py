"""The approximate search finds what it says that it finds, on rows chosen to mislead it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

import lowdim
from lowdim import NeighborIndex, nearest_neighbors
from test_search_metrics import METRICS, scipy_table

K = 10


def blobs(n_cols, n_rows=4000, seed=0):
    rng = np.random.default_rng(seed)
    latent = 3 * rng.normal(size=(20, 12))[rng.integers(20, size=n_rows)]
    latent += rng.normal(size=latent.shape)
    return latent @ rng.normal(size=(12, n_cols)) + 0.2 * rng.normal(size=(n_rows, n_cols))


def awkward(kind, n_cols):
    rng = np.random.default_rng(1)
    X = blobs(n_cols)
    if kind == "noise":
        X = rng.normal(size=X.shape)
    elif kind == "copies":
        X[:2500] = X[rng.choice(4, 2500)]
    elif kind == "clumps":
        X[:3000] = X[rng.choice(3, 3000)] + 1e-9 * rng.normal(size=(3000, n_cols))
    elif kind == "outliers":
        X[:40] = 1e12 * rng.normal(size=(40, n_cols))
    elif kind == "ties":
        X = (X > 0).astype(float)
    elif kind == "offset":
        X[:2000] += 1e9
    elif kind == "hidden":  # The neighbours differ in directions that hold little variance.
        X = 100 * X[rng.choice(8, len(X))] + rng.normal(size=X.shape)
    return X


def true_recall(found, exact):
    return np.mean(found <= exact[:, -1:] * (1 + 1e-9))


@pytest.mark.parametrize("n_cols", [20, pytest.param(260, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", ["blobs", "noise", "copies", "outliers", "ties", "hidden"])
def test_the_recall_is_reached_and_reported(kind, n_cols):
    X = awkward(kind, n_cols)
    index = NeighborIndex(K, exact=False, random_state=0).fit(X)
    distances, indices = index.kneighbors()
    recall = true_recall(distances, nearest_neighbors(X, K)[0])
    assert recall >= 0.95
    assert index.recall_ == pytest.approx(recall, abs=0.02)
    assert_allclose(distances, np.linalg.norm(X[indices] - X[:, None], axis=2), rtol=1e-12)
    assert (np.diff(np.sort(np.c_[np.arange(len(X)), indices])) > 0).all()


@pytest.mark.parametrize("kind", ["clumps", "offset"])
def test_detail_that_single_precision_loses_is_measured_in_full(kind):
    X = awkward(kind, 20)
    index = NeighborIndex(K, exact=False, random_state=0).fit(X)
    recall = true_recall(index.kneighbors()[0], nearest_neighbors(X, K)[0])
    assert recall >= 0.95
    assert index.recall_ == pytest.approx(recall, abs=0.02)


@pytest.mark.parametrize("n_cols", [40, 260])
@pytest.mark.parametrize("spread", [1e-1, 1e-3, 1e-7])
def test_the_neighbours_inside_a_tight_group_are_found(n_cols, spread):
    X = blobs(n_cols, 8000)
    X[:120] = X[0] + spread * np.random.default_rng(1).normal(size=(120, n_cols))
    index = NeighborIndex(K, exact=False, random_state=0).fit(X)
    exact = nearest_neighbors(X, K, queries=X[:120])[0]
    assert true_recall(index.kneighbors(X[:120])[0], exact) >= 0.93


@pytest.mark.parametrize("n_cols", [40, 260])
@pytest.mark.parametrize("kind", ["other groups", "noise", "between"])
def test_queries_unlike_the_rows_keep_the_recall(n_cols, kind):
    X = blobs(n_cols, 12_000)
    queries = {
        "other groups": blobs(n_cols, 200, seed=1),
        "noise": X.std() * np.random.default_rng(1).normal(size=(200, n_cols)),
        "between": (X[:200] + X[200:400]) / 2,
    }[kind]
    found = NeighborIndex(K, exact=False, random_state=0).fit(X).kneighbors(queries)[0]
    assert true_recall(found, nearest_neighbors(X, K, queries=queries)[0]) >= 0.9


@pytest.mark.parametrize("dtype", ["float16", "int8", "uint8"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_narrow_rows_are_kept_narrow_and_read_exactly(dtype, metric, tmp_path):
    X = (blobs(30, 800) + 60 * (dtype == "uint8")).clip(-120, 120).astype(dtype)
    X[0, :2] = 6e-8, 1e-5  # Below the least normal float16.
    for exact in (True, False):
        narrow, wide = (
            NeighborIndex(K, metric=metric, exact=exact, random_state=0).fit(rows)
            for rows in (X, X.astype(float))
        )
        assert_array_equal(narrow.kneighbors(X[:50]), wide.kneighbors(X[:50].astype(float)))
    narrow.save(tmp_path / "index.npz")
    assert lowdim.load(tmp_path / "index.npz").plan_["precision"] == dtype


@pytest.mark.parametrize("kind", [NeighborIndex, lowdim.NeighborMap, lowdim.NeighborClustering])
def test_a_loaded_model_searches_the_stored_index(kind, tmp_path):
    """An index that was built again would follow the seed."""
    X, queries = np.split(blobs(30, 13_200), [13_000])
    model = (kind(max_iter=1) if kind is lowdim.NeighborMap else kind(random_state=0)).fit(X)
    state = model.__getstate__()
    stored = state["fitted"]["_stored_index"]
    if kind is NeighborIndex:
        state["fitted"]["_options"] = {**state["fitted"]["_options"], "seed": 5}
    else:
        state["fitted"]["_seed"] = 5
    (other := kind()).__setstate__(state)
    other.save(tmp_path / "model.npz")
    loaded = lowdim.load(tmp_path / "model.npz")
    assert_array_equal(loaded.__getstate__()["fitted"]["_stored_index"], stored)
    assert abs(loaded.transform(queries) - model.transform(queries)).max() == 0
    state["fitted"]["_stored_index"] = stored[:-1]
    with pytest.raises(ValueError, match="stored index is damaged"):
        kind().__setstate__(state)


@pytest.mark.slow
def test_a_graph_of_noise_bounds_its_effort_and_says_what_it_found():
    X = np.random.default_rng(0).normal(size=(25_000, 40)).astype(np.float32)
    graph = lowdim.NeighborGraph(X, random_state=0)
    exact = nearest_neighbors(X, 31, queries=X[:500])[0]
    assert 0.4 < graph.recall < 0.9
    assert graph.recall == pytest.approx(true_recall(graph.distances[:500], exact), abs=0.03)


def test_rows_with_many_near_copies_are_searched_in_lists_that_hold_them_all():
    rng = np.random.default_rng(0)
    X = np.tile(rng.normal(size=(300, 60)), (44, 1)) + 1e-3 * rng.normal(size=(13_200, 60))
    graph = lowdim.NeighborGraph(X, K, random_state=0)
    exact = nearest_neighbors(X, K + 1, queries=X[:300])[0]
    assert np.mean(graph.distances[:300] <= 1.0001 * exact[:, -1:]) > 0.93


@pytest.mark.slow
def test_a_large_index_of_noise_stays_linear_and_says_what_it_found():
    X = np.random.default_rng(0).normal(size=(101_000, 100)).astype(np.float32)
    with pytest.warns(UserWarning, match="finds only"):
        index = NeighborIndex(K, random_state=0).fit(X)
    found = index.kneighbors(X[:300], K + 1)[0][:, 1:]
    exact = nearest_neighbors(X, K + 1, queries=X[:300])[0]
    assert index.recall_ == pytest.approx(true_recall(found, exact), abs=0.04)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation"])
@pytest.mark.parametrize("kind", ["blobs", "clumps", "offset", "outliers", "huge", "tiny"])
def test_the_distances_of_a_graph_have_five_digits(kind, metric):
    X = awkward(kind, 37)[::2] * {"huge": 1e100, "tiny": 1e-100}.get(kind, 1)
    graph = lowdim.NeighborGraph(X, K, metric=metric, exact=False, random_state=0)
    rows = X - X.mean(axis=1, keepdims=True) * (metric == "correlation")
    if metric != "euclidean":
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    lengths = np.linalg.norm(rows[graph.indices] - rows[:, None], axis=2)
    found = graph.distances if metric == "euclidean" else np.sqrt(2 * graph.distances)
    assert_allclose(found, lengths, rtol=1e-5, atol=0 if metric == "euclidean" else 1e-12)


def word_counts(n_rows):
    """Each text has six words of its topic, and three of those that all texts use."""
    rng = np.random.default_rng(0)
    topical = 20 + 40 * rng.integers(200, size=(n_rows, 1)) + rng.integers(40, size=(n_rows, 6))
    words = np.c_[topical, rng.integers(20, size=(n_rows, 3))]
    weights = rng.uniform(0.5, 1, words.shape) * np.where(words < 20, 0.4, 1)
    return sparse.csr_array((weights.ravel(), (np.repeat(np.arange(n_rows), 9), words.ravel())))


@pytest.mark.parametrize("metric", ["cosine", "euclidean", "manhattan", "braycurtis"])
def test_a_graph_of_texts_passes_over_common_words_and_keeps_its_recall(metric):
    X = word_counts(13_000)
    one, three = (
        lowdim.NeighborGraph(X, K, metric=metric, random_state=0, n_jobs=n) for n in (1, 3)
    )
    assert_array_equal(one.indices, three.indices)
    table = scipy_table(X[:40].toarray(), X[:1000].toarray(), metric)
    listed = np.where(one.indices[:40] < 1000)
    assert_allclose(one.distances[listed], table[listed[0], one.indices[listed]], atol=1e-12)
    exact = nearest_neighbors(X, K + 1, queries=X[:1000], metric=metric)[0]
    recall = true_recall(one.distances[:1000], exact)
    assert recall >= 0.92
    assert one.recall == pytest.approx(recall, abs=0.04)


@pytest.mark.parametrize("metric", METRICS)
def test_every_metric(metric):
    X, queries = np.split(np.maximum(0, blobs(60, 3300).round()), [3000])
    index = NeighborIndex(K, metric=metric, exact=False, random_state=0).fit(X)
    distances, indices = index.kneighbors(queries)
    table = scipy_table(queries, X, metric)
    assert not index.plan_["exact"]
    assert true_recall(distances, np.sort(table)[:, :K]) >= 0.94
    assert_allclose(distances, np.take_along_axis(table, indices, 1), atol=1e-12)


@pytest.mark.parametrize("n_cols", [20, 260])
def test_threads_and_other_queries_change_no_bit(n_cols):
    X, queries = np.split(blobs(n_cols, 3500), [3000])
    one, three = (NeighborIndex(exact=False, random_state=0, n_jobs=n).fit(X) for n in (1, 3))
    assert one.recall_ == three.recall_ < 1
    assert_array_equal(one.kneighbors(), three.kneighbors())
    together = np.array(three.kneighbors(queries))
    for rows in ([7], [499, 3], slice(None, None, -3)):
        assert_array_equal(one.kneighbors(queries[rows]), together[:, rows])


@pytest.mark.parametrize("count", [1, 60, 2000])
def test_another_number_of_neighbours_keeps_the_recall(count):
    X = blobs(20)
    index = NeighborIndex(K, exact=False, random_state=0).fit(X)
    exact = nearest_neighbors(X, count, queries=X[:300] + 0.1)[0]
    assert true_recall(index.kneighbors(X[:300] + 0.1, count)[0], exact) >= 0.94


@pytest.mark.slow
def test_auto_approximates_only_where_that_saves_time():
    many = blobs(40, 20_000)
    noise = np.random.default_rng(0).normal(size=(13_000, 60))
    assert not NeighborIndex().fit(many).plan_["exact"]
    for X in (many[:3000], many[:, :3], noise, many + 1e9 * (np.arange(20_000) % 2)[:, None]):
        index = NeighborIndex().fit(X)
        assert index.plan_["exact"]
        assert index.recall_ == 1


@pytest.mark.slow
@pytest.mark.parametrize(("dtype", "metric", "k"), [("f4", "cosine", 30), ("f8", "euclidean", 40)])
def test_neighbours_scattered_over_many_cells_are_found(dtype, metric, k):
    """Like sentence vectors, each row mixes a few of many topics."""
    rng = np.random.default_rng(0)
    topics = rng.normal(size=(400, 200))
    rows = (rng.uniform(0.5, 1, (25_300, 3, 1)) * topics[rng.integers(400, size=(25_300, 3))]).sum(
        1
    )
    X, queries = np.split(rows.astype(dtype), [25_000])
    index = NeighborIndex(k, metric=metric, exact=False, random_state=0, n_jobs=3).fit(X)
    assert index.plan_["search"] == "cells"
    own = index.kneighbors()
    assert_array_equal(index.kneighbors(queries[5:6]), np.array(index.kneighbors(queries))[:, 5:6])
    if k == 30:
        assert_array_equal(clone(index).set_params(n_jobs=2).fit(X).kneighbors(), own)
    exact = nearest_neighbors(X, k + 1, queries=np.r_[X[:500], queries], metric=metric)[0]
    assert true_recall(own[0][:500], exact[:500, 1:]) >= 0.94
    assert true_recall(index.kneighbors(queries)[0], exact[500:, :k]) >= 0.94
