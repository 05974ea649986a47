"""The groups that anyone can see: small ones, copies, discrete columns and unrelated rows."""

import functools

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris, load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score as agreement

import lowdim

pytestmark = pytest.mark.filterwarnings("ignore:.*No gap was found")
Clustering = functools.partial(lowdim.NeighborClustering, random_state=0)
Map = functools.partial(lowdim.NeighborMap, max_iter=10, random_state=0)
R = np.random.default_rng


def around(centres, sizes, noise=1.0):
    labels = np.repeat(np.arange(len(centres)), sizes)
    return np.asarray(centres)[labels] + noise * R(1).normal(
        size=(len(labels), len(centres[0]))
    ), labels


@pytest.mark.parametrize("gap", [20, 1000])
@pytest.mark.parametrize("n_columns", [2, 10])
@pytest.mark.parametrize(("count", "size"), [(2, 6), (3, 4), (3, 10), (3, 25), (5, 6), (5, 30)])
def test_small_groups_far_apart_are_clusters(count, size, n_columns, gap):
    X, labels = around(gap * np.arange(count)[:, None] * np.ones(n_columns), size)
    model = Clustering().fit(X)
    assert agreement(model.labels_, labels) == 1
    assert_array_equal(model.predict(X + 0.1), model.labels_)


@pytest.mark.parametrize("gap", [15, 1000])
def test_a_hundred_groups_of_twenty(gap):
    X, labels = around(gap * np.array(list(np.ndindex(10, 10))), 20)
    assert agreement(Clustering().fit_predict(X), labels) == 1


def test_small_real_tables():
    assert Clustering().fit(load_iris().data[::2]).n_clusters_ == 2
    X, labels = load_wine(return_X_y=True)
    assert agreement(Clustering().fit_predict((X - X.mean(axis=0)) / X.std(axis=0)), labels) > 0.8


@pytest.mark.parametrize(("distance", "width"), [(10, 1), (30, 2)])
def test_a_rare_type_beside_thousands(distance, width):
    X, labels = around(15 * np.eye(40)[:3], 900)
    rare = X[:900].mean(axis=0) + distance * np.eye(40)[9] + width * R(2).normal(size=(15, 40))
    found = Clustering().fit_predict(np.r_[X, rare])
    assert agreement(found, np.r_[labels, [3] * 15]) == 1


def test_the_approximate_search_keeps_rare_groups_whole():
    X, labels = around(6 * R(0).normal(size=(30, 20)), [3000] * 10 + [20] * 20)
    graph = lowdim.NeighborGraph(X, exact=False, random_state=0)
    assert graph.recall < 1
    assert (labels[graph.indices[-400:, :15]] == labels[-400:, None]).all()
    assert agreement(Clustering().fit_predict(graph), labels) == 1


@pytest.mark.parametrize("place", [3.2, 20])
def test_many_copies_beside_a_cloud_are_a_cluster(place):
    X = np.r_[R(0).normal(size=(1000, 5)), np.full((800, 5), place)]
    model = Clustering().fit(X)
    assert_array_equal(model.labels_, np.arange(1800) // 1000)
    assert model.predict(X[-1:] + 0.1) == 1 and (model.probabilities_[1000:] > 0.99).all()
    assert Map().fit(X).plan_["outliers"] == 0


@pytest.mark.parametrize("copies", [6, 500])
@pytest.mark.parametrize("rows", [[[1, 1], [2, 2]], np.eye(3), 10 * np.eye(4)])
def test_piles_of_equal_rows_are_clusters(rows, copies):
    found = Clustering().fit_predict(np.repeat(rows, copies, axis=0))
    assert_array_equal(found, np.arange(len(found)) // copies)


@pytest.mark.parametrize(("copies", "noise"), [(40, 0), (40, 1e-6), (10, 1e-3), (3, 1e-3)])
def test_repeated_measurements_are_no_clusters(copies, noise):
    things, labels = around(12 * np.eye(3), 150)
    X = around(things, copies, noise)[0]
    assert agreement(Clustering().fit_predict(X), np.repeat(labels, copies)) > 0.999
    assert noise > 1e-6 or Clustering().fit(X[: 150 * copies]).n_clusters_ == 1


@pytest.mark.parametrize("n_rows", [300, 3000, pytest.param(15_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", ["rating", "rare flag", "sparse flags", "counts"])
def test_a_step_is_no_gap(name, n_rows):
    rng = R(n_rows)
    cloud = rng.normal(size=(n_rows, 3))
    X = {
        "rating": np.c_[cloud, rng.normal(3, 1, n_rows).round().clip(1, 5)],
        "rare flag": np.c_[cloud, 3.3 * (rng.random(n_rows) < 0.1)],
        "sparse flags": rng.random((n_rows, 20)) < 0.1,
        "counts": rng.poisson(3, (n_rows, 2)),
    }[name]
    assert Clustering().fit(X.astype(float)).n_clusters_ == 1


@pytest.mark.parametrize("scale", [1, 5])
def test_groups_stay_whole_beside_random_flags(scale):
    X, labels = around(8 * np.eye(4)[:3], 500)
    X = np.c_[X / 3, scale * R(2).integers(0, 2, (1500, 2))]
    assert agreement(Clustering().fit_predict(X), labels) > 0.99


@pytest.mark.parametrize("n_rows", [300, 20_000])
def test_camps_of_ratings_are_found_and_equal_rows_share_a_label(n_rows):
    X, labels = around([[1.4] * 3, [4.6] * 3], n_rows // 2, 0.6)
    X = X.round().clip(1, 5)
    model = Clustering().fit(X)
    assert model.n_clusters_ == 2 and agreement(model.labels_, labels) > 0.98
    n_distinct = len(np.unique(X, axis=0))
    assert len(np.unique(np.c_[X, model.levels_.T], axis=0)) == n_distinct
    assert_array_equal(np.unique(Clustering(n_distinct).fit_predict(X)), np.arange(n_distinct))


def test_types_of_yes_and_no_are_found():
    labels = np.arange(2000) % 4
    X = R(0).random((2000, 16)) < np.where(np.arange(16) // 4 == labels[:, None], 0.9, 0.08)
    assert agreement(Clustering().fit_predict(X), labels) > 0.94


@pytest.mark.filterwarnings("ignore:.*(all zero|share no column)")
@pytest.mark.parametrize("metric", ["cosine", "jaccard", "braycurtis"])
def test_rows_that_share_nothing_get_no_cluster_and_bridge_none(metric):
    topics = [R(seed).random((150, 30)) < 0.25 for seed in range(3)]
    X = sparse.block_diag([*topics, np.eye(100), np.zeros((8, 1))], format="csr", dtype=float)
    model = Clustering(metric=metric).fit(X)
    assert agreement(model.labels_, np.minimum(np.arange(558) // 150, 3)) == 1
    assert (model.labels_[450:] == -1).all() and not model.probabilities_[450:].any()
    new = sparse.vstack([X[-1:], sparse.csr_array(np.eye(191)[-1:])])  # No word; an unknown one.
    assert model.predict(new).tolist() == [-1, -1] and not model.transform(new).any()
    drawn = Map(metric=metric).fit(X)
    assert drawn.plan_["outliers"] == model.plan_["outliers"] == 108
    assert (drawn.novelty(new) > 4).all()


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_random_directions_beside_tight_groups_get_no_cluster(metric):
    X, labels = around(R(0).normal(size=(3, 64)), 200, 0.2)
    others = R(2).normal(size=(100, 64))
    model = Clustering(metric=metric).fit(np.r_[X, others[:50]])
    assert_array_equal(model.labels_, np.r_[labels, [-1] * 50])
    assert (model.predict(others[50:]) == -1).all() and not model.transform(others[50:]).any()


def test_small_islands_do_not_use_up_n_clusters():
    X, labels = around([[0, 0], [5, 0], [10, 0], [0, 40], [10, -40]], [700, 700, 700, 6, 6])
    assert Clustering().fit(X).n_clusters_ == 5
    found = Clustering(3).fit_predict(X)
    assert len(set(found[[0, 700, 1400]])) == 3 and agreement(found, labels) > 0.9


def test_a_graph_of_distances_keeps_its_table_and_predicts():
    X = make_blobs(300, 5, centers=3, random_state=0)[0]
    table = cdist(X, X)
    graph = lowdim.NeighborGraph(table, metric="precomputed")
    before, first = Map().fit_transform(graph), table[:5].copy()
    table[:] = cdist(X[::-1], X[::-1])
    assert_array_equal(Map().fit_transform(graph), before)
    model = Clustering().fit(graph)
    assert_array_equal(model.predict(first), model.labels_[:5])


@pytest.mark.parametrize("estimator", [Clustering, Map])
def test_a_metric_that_differs_from_the_graph_is_refused(estimator):
    X = R(0).normal(size=(100, 3))
    with pytest.raises(ValueError, match="metric='cosine' differs from the 'euclidean'"):
        estimator(metric="cosine").fit(X, neighbors=lowdim.NeighborGraph(X))


def test_the_recall_is_right_where_distances_tie():
    X = (R(0).random((30_000, 64)) < 0.5).astype(np.float32)
    graph = lowdim.NeighborGraph(X, 12, exact=False, random_state=0)
    true = np.sort(cdist(X[:300], X, "sqeuclidean"), axis=1)[:, 1:13].astype(int)
    found = (graph.distances[:300] ** 2).round().astype(int)
    counts = [[np.bincount(row, minlength=65) for row in lists] for lists in (true, found)]
    assert graph.recall == pytest.approx(np.minimum(*counts).sum() / true.size, abs=0.05)
