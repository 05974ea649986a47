"""NeighborClustering against known groups, against clouds without any, and against NumPy."""

import functools
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score as agreement
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import kneighbors_graph
from sklearn.utils.estimator_checks import parametrize_with_checks

import lowdim
from lowdim.reference import _clustering as reference

Clustering = functools.partial(lowdim.NeighborClustering, random_state=0)
DIGITS, CLASSES = datasets.load_digits(return_X_y=True)
CLOUDS = {
    "normal-2": lambda rng, n: rng.normal(size=(n, 2)),
    "normal-10": lambda rng, n: rng.normal(size=(n, 10)),
    "normal-50": lambda rng, n: rng.normal(size=(n, 50)),
    "ellipsoid": lambda rng, n: rng.normal(size=(n, 20)) / np.arange(1, 21),
    "square": lambda rng, n: rng.random((n, 2)),
    "cube": lambda rng, n: rng.random((n, 3)),
    "skewed": lambda rng, n: rng.lognormal(size=(n, 5)),
    "arms": lambda rng, n: rng.lognormal(size=(n, 20)),
    "long and noisy": lambda rng, n: rng.normal(size=(n, 30)) * np.r_[10, np.ones(29)],
    "roll": lambda rng, n: datasets.make_swiss_roll(n, random_state=rng.integers(100))[0],
}


@functools.cache
def digits():
    return Clustering().fit(DIGITS)


def blobs(sizes, n_columns, gap):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(0).normal(size=(len(labels), n_columns))
    X[:, 0] += gap * labels
    return X, labels


@parametrize_with_checks(
    [Clustering(), Clustering(metric="precomputed")],
    expected_failed_checks=lambda model: (
        {"check_clustering": "It passes rows as a table."} if model.metric == "precomputed" else {}
    ),
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_digits_are_found():
    assert agreement(digits().labels_, CLASSES) > 0.87
    assert max(agreement(level, CLASSES) for level in digits().levels_) > 0.89


@pytest.mark.parametrize("n_rows", [500, 3000, pytest.param(20_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", CLOUDS)
def test_one_cloud_is_one_cluster(name, n_rows):
    model = Clustering().fit(CLOUDS[name](np.random.default_rng(n_rows), n_rows))
    assert model.n_clusters_ == 1 and np.mean(model.labels_ == 0) > 0.995
    assert model.plan_["pieces"] > 4 and model.levels_[-1].max() > 10


@pytest.mark.parametrize("n_columns", [2, 10, 50])
def test_blobs_of_any_size_come_out_exactly_and_by_size(n_columns):
    X, labels = blobs([4000, 1000, 200, 40], n_columns, 14)
    assert_array_equal(Clustering().fit_predict(X), labels)


@pytest.mark.parametrize(
    ("X", "labels"),
    [
        blobs([1000] * 3, 2, 5),
        blobs([1000] * 3, 10, 5),
        datasets.make_moons(2000, noise=0.1, random_state=0),
        datasets.make_circles(2000, noise=0.05, factor=0.5, random_state=0),
    ],
)
def test_groups_that_touch_or_bend_stay_whole_and_apart(X, labels):
    assert agreement(Clustering().fit_predict(X), labels) > 0.95


@pytest.mark.parametrize(
    "X", [DIGITS[CLASSES < 5], blobs([400, 300], 3, 5)[0], blobs([700], 4, 0)[0]]
)
def test_the_numpy_reference_agrees(X):
    X = X + np.random.default_rng(0).normal(scale=1e-3, size=X.shape)
    ours = Clustering().fit(X)
    W, radii, dimension = reference.walk_weights(cdist(X, X), 30)
    # Modularity has many maxima. Ours is as high, and from the same leaves the rest is the same.
    gains = (W - np.outer(W.sum(axis=1), W.sum(axis=1)) / W.sum()) / W.sum()
    pieces = next(level for level in ours.levels_ if level.max() + 1 == ours.plan_["pieces"])
    theirs = reference.modular_pieces(W, np.random.default_rng(0))
    assert (
        max(gains[level[:, None] == level].sum() for level in ours.levels_)
        > gains[theirs[:, None] == theirs].sum() - 0.002
    )
    leaves = ours.levels_[-1]
    branches = [
        reference.joined(W, [reference.Branch(leaves == at) for at in set(leaves[pieces == piece])])
        for piece in set(pieces)
    ]
    labels = np.argmax(reference.chosen(W, radii, dimension, reference.joined(W, branches)), axis=0)
    assert agreement(labels, ours.labels_) == 1
    staying = W * (labels[:, None] == labels) / W.sum(axis=1, keepdims=True)
    assert_allclose(ours.probabilities_, staying @ staying.sum(axis=1), atol=1e-3)


def test_the_numpy_reference_finds_the_same_blobs():
    X = blobs([400, 300], 3, 6)[0]
    plain = reference.NeighborClustering().fit(X)
    inside = plain.probabilities_ > 0.6  # A row midway may fall to either side.
    assert inside.mean() > 0.99
    assert_array_equal(plain.labels_[inside], Clustering().fit_predict(X)[inside])


def test_many_small_groups_that_touch_are_not_merged():
    X, labels = datasets.make_blobs(10_000, 10, centers=200, cluster_std=1.5, random_state=0)
    assert agreement(Clustering().fit_predict(X), labels) > 0.96  # Modularity alone has 0.93.


def test_levels_are_nested_and_numbered_by_size():
    model = digits()
    assert any((level == model.labels_).all() for level in model.levels_)
    for coarse, fine in pairwise(model.levels_):
        assert coarse.max() < fine.max()
        assert len(set(zip(coarse, fine, strict=True))) == fine.max() + 1
        assert (np.diff(np.bincount(fine)) <= 0).all()


@pytest.mark.parametrize("count", [1, 2, 10, 37, 400, 1797])
def test_n_clusters_gives_exactly_so_many(count):
    model = Clustering(count).fit(DIGITS)
    assert_array_equal(np.unique(model.labels_), np.arange(count))
    assert model.stability_.shape == (count,)
    assert count != 10 or agreement(model.labels_, CLASSES) > 0.8


def test_fewer_clusters_than_islands():
    X, labels = blobs([100, 80, 60, 40], 2, 30)
    found = Clustering(2).fit_predict(X)
    assert found.max() == 1 and len(set(zip(found, labels, strict=True))) == 4


def test_no_cluster_of_any_level_is_below_min_cluster_size():
    model = Clustering(min_cluster_size=100).fit(DIGITS)
    assert np.bincount(digits().labels_).min() < 100
    assert min(np.bincount(level).min() for level in model.levels_) >= 100
    assert agreement(model.labels_, CLASSES) > 0.8


def test_low_probabilities_mark_the_errors():
    labels = digits().labels_
    usual = np.array([np.bincount(CLASSES[labels == k]).argmax() for k in range(labels.max() + 1)])
    assert roc_auc_score(usual[labels] == CLASSES, digits().probabilities_) > 0.85
    assert_allclose(digits().stability_[3], digits().probabilities_[labels == 3].mean())


def test_only_gross_outliers_are_left_out():
    X, labels = blobs([600, 300, 12], 3, 40)
    far = np.array([[0, 90, 0], [0, 0, -300], [0, 0, -300.1], [1e6, 0, 0]])
    model = Clustering().fit(np.r_[X, far])
    assert_array_equal(model.labels_, np.r_[labels, [-1] * 4])
    assert (model.levels_[:, -4:] == -1).all() and not model.probabilities_[-4:].any()
    assert model.predict([[0, -70, 0], [0, 3, 0]]).tolist() == [-1, 0]
    assert digits().labels_.min() == 0


def test_new_rows_get_the_cluster_of_a_joint_fit():
    # Half the rows show fewer gaps, so both fits are given the same number of clusters.
    model, new = Clustering(digits().n_clusters_).fit(DIGITS[::2]), DIGITS[1::2]
    found, joint = model.predict(new), digits().labels_[1::2]
    assert sum(np.bincount(joint[found == k]).max() for k in set(found)) > 0.9 * len(new)
    assert_array_equal(model.predict(new[7:8]), found[7:8])
    assert_array_equal(model.predict(DIGITS[::2]), model.labels_)
    assert_array_equal(model.transform(new).argmax(axis=1), found)
    assert_allclose(model.transform(new).sum(axis=1), 1)


def test_copies_within_a_cluster_stay_in_it():
    order = np.r_[np.arange(len(DIGITS)), [5] * 500]
    labels = Clustering().fit_predict(DIGITS[order])
    assert agreement(labels, digits().labels_[order]) == 1 and labels[5] == 0


@pytest.mark.parametrize("metric", ["cosine", "manhattan"])
def test_dense_rows_sparse_rows_tables_and_graphs_agree(metric):
    X = DIGITS[:700] * np.random.default_rng(0).uniform(0.99, 1, (700, 64))
    own = Clustering(metric=metric).fit(X)
    assert agreement(own.labels_, CLASSES[:700]) > 0.75
    assert_array_equal(Clustering(metric=metric).fit_predict(sparse.csr_array(X)), own.labels_)
    graph = lowdim.NeighborGraph(X, metric=metric, random_state=0)
    for given in (Clustering().fit(X, neighbors=graph), Clustering().fit(graph)):
        assert_array_equal(given.levels_, own.levels_)
        assert_array_equal(given.predict(DIGITS[700:]), own.predict(DIGITS[700:]))
    if metric == "manhattan":
        table = Clustering(metric="precomputed").fit(cdist(X, X, "cityblock"))
        assert_array_equal(table.labels_, own.labels_)
        assert_array_equal(
            table.predict(cdist(DIGITS[700:], X, "cityblock")), own.predict(DIGITS[700:])
        )


@pytest.mark.parametrize("form", ["distance", "connectivity", "similarity"])
def test_a_sparse_graph_needs_no_rows(form):
    def clusters(X):
        graph = kneighbors_graph(
            X, 20, mode="connectivity" if form == "connectivity" else "distance"
        )
        if form == "similarity":
            graph.data = np.exp(-((graph.data / graph.data.mean()) ** 2))
            graph = graph.maximum(graph.T)
        return Clustering().fit(None, neighbors=graph)

    assert clusters(np.random.default_rng(0).random((2000, 3))).n_clusters_ == 1
    assert agreement(clusters(DIGITS).labels_, CLASSES) > 0.8
    with pytest.raises(ValueError, match="graph alone"):
        clusters(DIGITS).predict(DIGITS)


def test_a_given_graph_is_believed_against_the_rows():
    shifted = DIGITS + 60 * (np.arange(len(DIGITS)) % 2)[:, None] * np.eye(64)[0]
    assert agreement(Clustering().fit_predict(shifted), CLASSES) < 0.7
    labels = Clustering().fit_predict(shifted, neighbors=lowdim.NeighborGraph(DIGITS))
    assert_array_equal(labels, digits().labels_)


def test_a_dask_array_is_labelled_lazily():
    array = pytest.importorskip("dask.array")
    labels = Clustering().fit_predict(array.from_array(DIGITS, (500, 64)))
    assert agreement(labels.compute(), CLASSES) > 0.85


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"n_clusters": 0}, "n_clusters must be"),
        ({"n_clusters": 101}, "n_clusters=101 is more than the 100 distinct rows"),
        ({"min_cluster_size": 1}, "min_cluster_size must be"),
        ({"min_cluster_size": 101}, "min_cluster_size=101"),
        ({"n_neighbors": 100}, "needs at least 101 distinct rows"),
        ({"metric": "chord"}, "metric must be"),
    ],
)
def test_bad_parameters_are_named(parameters, words):
    with pytest.raises(ValueError, match=words):
        Clustering(**parameters).fit(DIGITS[:100])
