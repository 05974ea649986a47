"""A NeighborMap says where it misleads, and believes a graph that it is given."""

import functools
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, load_iris, make_blobs
from sklearn.neighbors import kneighbors_graph

import lowdim

X, y = (values[:800] for values in load_digits(return_X_y=True))
NeighborMap = functools.partial(lowdim.NeighborMap, random_state=0)
R = np.random.default_rng


def row_recall(rows, Y):
    near = (lowdim.nearest_neighbors(points, 15)[1] for points in (rows, Y))
    return np.array([len(np.intersect1d(a, b)) for a, b in zip(*near, strict=True)]) / 15


def share_alike(Y, labels):
    return np.mean(labels[lowdim.nearest_neighbors(Y, 15)[1]] == labels[:, None])


def test_each_row_has_its_recall():
    model = NeighborMap(max_iter=50).fit(np.r_[X, X[:3]])
    assert_allclose(model.row_recall_[:800], row_recall(X, model.embedding_[:800]))
    assert_array_equal(model.row_recall_[800:], model.row_recall_[:3])


@pytest.mark.parametrize("count", [1, 10])
@pytest.mark.parametrize("n_components", [2, 5])
def test_gross_outliers_lie_apart_and_rows_near_them_are_novel(count, n_components):
    rows = R(0).normal(size=(1000, 20)) + np.repeat(np.eye(20)[:4] * 15, 250, 0)
    rows[:count] = R(1).normal(size=(count, 20)) * 1e4
    model = NeighborMap(n_components).fit(rows)
    Y = model.embedding_
    assert model.plan_["outliers"] == count
    assert cdist(Y[:count], Y[count:]).min() > 0.08 * np.ptp(Y[count:], axis=0).max()
    assert model.novelty(rows[:1] + 200) > 10


@pytest.mark.filterwarnings("ignore:.*like one cloud")
@pytest.mark.parametrize("width", [2, 10, 100])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_one_ordinary_row_in_a_hundred_is_novel(width, metric):
    rows = R(width).normal(size=(5000, width))
    model = NeighborMap(metric=metric, max_iter=1).fit(rows[:2000])
    assert 0.004 < np.mean(model.novelty(rows[2000:]) > 1) < 0.02


@pytest.mark.parametrize(
    "rows",
    [
        R(0).integers(0, 2, (3000, 10)),
        R(0).integers(0, 2, (1500, 16)),
        R(0).normal(size=(1500, 2)) @ [[3, 1], [0, 1]],
        R(0).random((1000, 2)),
        R(0).normal(size=(200, 500)),
        R(0).normal(size=(50, 500)),
        lowdim.datasets.swiss_roll(1000, random_state=0)[0],
    ],
    ids=["10 coins", "16 coins", "gaussian", "square", "noise", "few rows", "roll"],
)
def test_one_cloud_is_called_one(rows):
    with pytest.warns(UserWarning, match="No gap was found.* levels_"):
        assert not NeighborMap(max_iter=30).fit(rows).plan_["structure"]
    assert lowdim.NeighborClustering(random_state=0).fit(rows).n_clusters_ == 1


@pytest.mark.parametrize(
    "rows",
    [
        make_blobs(4000, 50, centers=4, random_state=0)[0],
        make_blobs(1500, 50, centers=300, random_state=0)[0],
        R(0).normal(size=(2000, 100)) + np.eye(100)[0] * 8 * (np.arange(2000) % 2)[:, None],
        load_iris().data,
        X,
    ],
    ids=["4 blobs", "300 blobs", "2 blobs", "iris", "digits"],
)
def test_groups_get_no_warning_however_few_neighbours_are_kept(rows):
    with warnings.catch_warnings(action="error"):
        assert NeighborMap(max_iter=10).fit(rows).plan_["structure"]


@pytest.mark.parametrize("metric", ["jaccard", "cosine"])
def test_rows_that_share_no_column_join_no_group(metric):
    groups = [R(seed).random((40, 20)) < 0.4 for seed in range(3)]
    rows = sparse.block_diag([*groups, np.eye(30)], format="csr", dtype=float)
    with pytest.warns(UserWarning, match="30 of the 150 rows share no column"):
        Y = NeighborMap(metric=metric).fit_transform(rows)
    gaps = cdist(Y[120:], Y[:120])
    assert np.bincount(gaps.argmin(axis=1) // 40).max() < 20
    assert gaps.min() > 0.08 * np.ptp(Y[:120], axis=0).max()


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "precomputed"])
def test_a_neighbor_graph_gives_the_map_of_the_rows(metric):
    rows = np.r_[X[:300], X[:4]]
    rows = cdist(rows, rows) if metric == "precomputed" else rows
    graph = lowdim.NeighborGraph(rows, metric=metric, random_state=0)
    own = NeighborMap(metric=metric, max_iter=20).fit(rows)
    for given in (
        NeighborMap(metric=metric, max_iter=20).fit(rows, neighbors=graph),
        NeighborMap(max_iter=20).fit(graph),
    ):
        assert_array_equal(given.embedding_, own.embedding_)
        assert_array_equal(given.novelty(1.1 * rows[:9]), own.novelty(1.1 * rows[:9]))


@pytest.mark.parametrize("form", ["graph", "distances", "similarities", "ones"])
@pytest.mark.parametrize("has_rows", [True, False])
def test_a_given_graph_keeps_what_it_corrected(form, has_rows):
    batch = R(0).integers(3, size=len(X))
    graph = lowdim.NeighborGraph(X, 15)
    if form != "graph":
        graph = graph.to_sparse()
        values = {"distances": graph.data, "similarities": np.exp(-graph.data / 5)}
        graph.data = values.get(form, np.ones(graph.nnz))
    shifted = X + 6 * R(1).normal(size=(3, 64))[batch]
    Y = NeighborMap().fit_transform(shifted if has_rows else None, neighbors=graph)
    assert share_alike(Y, batch) < 0.36
    assert share_alike(Y, y) > 0.94


def test_the_recall_says_what_it_was_measured_against(tmp_path):
    graph = kneighbors_graph(X, 2)
    model = NeighborMap().fit(X, neighbors=graph)
    assert model.plan_["recall_against"] == "rows"
    assert model.neighbor_recall_ == pytest.approx(row_recall(X, model.embedding_).mean())
    alone = NeighborMap().fit(None, neighbors=graph)
    assert alone.plan_["recall_against"] == "graph"
    alone.save(tmp_path / "model.npz")
    with pytest.raises(ValueError, match="graph alone"):
        lowdim.load(tmp_path / "model.npz").transform(X)


def test_a_row_that_a_graph_lacks_is_searched_for():
    ragged = kneighbors_graph(X, 9).tolil()
    ragged[:20] = 0
    assert share_alike(NeighborMap().fit_transform(X, neighbors=ragged), y) > 0.93
