"""NeighborMap against t-SNE and the NumPy reference, and on what users give it."""

import functools

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial import procrustes
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.cluster import HDBSCAN
from sklearn.datasets import load_digits, make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_mutual_info_score, roc_auc_score, silhouette_score
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph
from sklearn.utils.estimator_checks import parametrize_with_checks

import lowdim
from lowdim import reference
from lowdim._frames import dask_arrays
from lowdim.reference._neighbor_map import affinities, divergence

DIGITS, CLASSES = load_digits(return_X_y=True)
X, y = DIGITS[:700], CLASSES[:700]
NeighborMap = functools.partial(lowdim.NeighborMap, random_state=0)


@functools.cache
def usual():
    return NeighborMap().fit(X)


def accuracy(Y, labels=y):
    """Of the vote of each row's 10 nearest others on the map."""
    return KNeighborsClassifier(10).fit(Y, labels).score(None, labels)


def recall(rows, Y):
    near = (lowdim.nearest_neighbors(points, 15)[1] for points in (rows, Y))
    return np.mean([len(np.intersect1d(a, b)) for a, b in zip(*near, strict=True)]) / 15


def layout_kept(rows, Y):
    return spearmanr(pdist(rows), pdist(Y))[0]


@parametrize_with_checks([lowdim.NeighborMap(max_iter=20), lowdim.NeighborIndex(3)])
@pytest.mark.filterwarnings("ignore:.*like one cloud")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_digits_keep_their_classes_neighbours_and_layout():
    Y = usual().embedding_
    assert accuracy(Y) > 0.96
    assert recall(X, Y) > 0.68
    assert layout_kept(X, Y) > layout_kept(X, PCA(2).fit_transform(X)) - 0.1
    assert usual().neighbor_recall_ == pytest.approx(recall(X, Y))
    assert usual().kl_divergence_ == pytest.approx(divergence(affinities(X), Y)[0], abs=0.01)


@pytest.mark.filterwarnings("ignore:.*like one cloud")
def test_the_first_steps_are_those_of_the_reference():
    rows = np.random.default_rng(0).normal(size=(301, 5)) * [5, 3, 1, 1, 1]
    options = {"init": rows[:, :2], "max_iter": 4, "distance_weight": 1}
    expected = reference.NeighborMap(**options).fit_transform(rows)
    found = NeighborMap(**options).fit_transform(rows)
    assert np.linalg.norm(found - expected) < 0.05 * np.linalg.norm(expected)


@pytest.mark.slow
def test_the_whole_descent_ends_where_the_reference_does():
    rows, start = X[:400], usual().embedding_[:400]
    expected = reference.NeighborMap(init=start).fit(rows)
    maps = [NeighborMap(init=start, random_state=seed).fit_transform(rows) for seed in range(5)]
    exact = [divergence(affinities(rows), Y)[0] for Y in maps]
    assert np.mean(exact) == pytest.approx(expected.kl_divergence_, rel=0.02)
    assert max(procrustes(Y, expected.embedding_)[2] for Y in maps) < 0.02


@pytest.mark.slow
def test_the_coarse_level_serves_as_in_the_reference():
    expected, found = reference.NeighborMap().fit(X), usual()
    assert found.kl_divergence_ == pytest.approx(expected.kl_divergence_, rel=0.04)
    assert silhouette_score(found.embedding_, y) > silhouette_score(expected.embedding_, y) - 0.04


@pytest.mark.slow
def test_many_rows_keep_their_neighbours_and_whole_clusters():
    """Twelve curved sheets of three dimensions, which overlap in any linear view."""
    rng = np.random.default_rng(0)
    labels = np.arange(20_000) % 12
    inner = rng.normal(size=(20_000, 3))
    bends, centres = rng.normal(size=(12, 3, 60)), rng.normal(size=(12, 60))
    rows = np.sin(0.5 * np.einsum("ij,ijk->ik", inner, bends[labels])) + 0.4 * centres[labels]
    rows += 0.05 * rng.normal(size=rows.shape)
    model = NeighborMap().fit(rows)
    assert not model.plan_["exact"] and model.plan_["levels"] == 2 and model.n_iter_ <= 200
    Y = model.embedding_
    near = lowdim.NeighborIndex(16, exact=True).fit(rows).kneighbors(rows[:500])[1][:, 1:]
    on_map = lowdim.nearest_neighbors(Y, 15)[1][:500]
    kept = np.mean([len(np.intersect1d(a, b)) for a, b in zip(near, on_map, strict=True)]) / 15
    assert kept > 0.5 and model.neighbor_recall_ == pytest.approx(kept, abs=0.03)
    assert accuracy(Y, labels) > 0.995
    assert silhouette_score(Y[:2000], labels[:2000]) > 0.5
    assert model.plan_["structure"]


@pytest.mark.slow
def test_five_components_suit_a_search_for_dense_clusters():
    found = HDBSCAN(min_cluster_size=10, copy=True).fit_predict(
        NeighborMap(5).fit_transform(DIGITS)
    )
    assert adjusted_mutual_info_score(CLASSES, found) > 0.85


@pytest.mark.slow
def test_without_its_two_controls_it_is_t_sne():
    openTSNE = pytest.importorskip("openTSNE")
    P = affinities(DIGITS)
    given = openTSNE.affinity.PrecomputedAffinities(sparse.csr_matrix(P))
    peer = np.array(openTSNE.TSNE(random_state=0).fit(DIGITS, affinities=given))
    ours = NeighborMap(separation=1, distance_weight=0).fit_transform(DIGITS)
    assert divergence(P, ours)[0] < 1.02 * divergence(P, peer)[0]


def test_each_control_does_what_it_says():
    close, apart = (NeighborMap(separation=s).fit_transform(X) for s in (1, 3))
    assert silhouette_score(apart, y) > silhouette_score(close, y) + 0.03
    assert recall(X, close) > recall(X, apart)
    free, held = (NeighborMap(distance_weight=w).fit_transform(X) for w in (0, 2))
    assert layout_kept(X, held) > layout_kept(X, free) + 0.05


@pytest.mark.parametrize("n_components", [1, 3, 4, 5, 17, 64])
def test_other_numbers_of_components(n_components):
    Y = NeighborMap(n_components).fit_transform(X)
    assert Y.shape == (700, n_components)
    assert accuracy(Y) > 0.94


@pytest.mark.parametrize("metric", ["manhattan", "cosine", "correlation", "jaccard", "braycurtis"])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_metrics(metric, form):
    rows = form(np.where(X > 7, X, 0))
    model = NeighborMap(metric=metric, max_iter=150).fit(rows)
    assert accuracy(model.embedding_) > 0.9
    assert_array_equal(model.transform(rows[:50]), model.embedding_[:50])


def test_a_table_with_copies_and_unknown_pairs():
    rows = np.r_[X[:400], X[:3]]
    table = cdist(rows, rows)
    table[5, 20:60] = table[20:60, 5] = np.nan
    model = NeighborMap(metric="precomputed").fit(table)
    assert accuracy(model.embedding_[:400], y[:400]) > 0.95
    assert_array_equal(model.embedding_[400:], model.embedding_[:3])
    assert_array_equal(model.transform(table), model.embedding_)
    vote = KNeighborsClassifier(10).fit(model.embedding_[:400], y[:400])
    assert vote.score(model.transform(cdist(X[400:], rows)), y[400:]) > 0.8
    assert not hasattr(model, "inverse_transform")


def test_new_rows_go_to_their_class_whatever_their_batch():
    model, new = usual(), DIGITS[700:1100]
    Y = model.transform(new)
    raw = KNeighborsClassifier(10).fit(X, y).score(new, CLASSES[700:1100])
    assert (
        KNeighborsClassifier(10).fit(model.embedding_, y).score(Y, CLASSES[700:1100]) > raw - 0.02
    )
    assert_array_equal(model.transform(new[7:8]), Y[7:8])
    assert_array_equal(model.transform(X), model.embedding_)
    assert_allclose(model.transform(X + 1e-6), model.embedding_, atol=1e-6)
    assert 0.5 < model.score(new) < model.score(X)


def test_novelty_finds_an_unseen_class():
    model = NeighborMap(max_iter=50).fit(X[y != 4])
    scores = model.novelty(DIGITS[700:])
    assert roc_auc_score(CLASSES[700:] == 4, scores) > 0.95
    assert np.median(scores[CLASSES[700:] != 4]) < 1 < np.median(scores[CLASSES[700:] == 4])


def test_places_map_back():
    model, new = usual(), DIGITS[700:]
    assert_array_equal(model.inverse_transform(model.embedding_), X)
    error = np.mean((model.inverse_transform(model.transform(new)) - new) ** 2)
    assert error < 0.55 * new.var(axis=0).mean()


def test_a_refit_on_grown_data_stays_recognisable(tmp_path):
    earlier = usual().embedding_ @ [[0, 1], [1, 0]]
    earlier[::9] = np.nan
    model = NeighborMap(init=pd.DataFrame(earlier)).fit(DIGITS[:1200])
    known = ~np.isnan(earlier[:, 0])
    before, after = (Y / Y.std() for Y in (earlier[known], model.embedding_[:700][known]))
    assert np.mean((before - after) ** 2) < 0.06  # Without turning either.
    assert accuracy(model.embedding_, CLASSES[:1200]) > 0.96
    model.save(tmp_path / "model.npz")
    again = lowdim.load(tmp_path / "model.npz").fit(DIGITS[:1200])
    assert_array_equal(again.embedding_, model.embedding_)


@pytest.mark.filterwarnings("ignore:.*like one cloud")
def test_labels_part_classes_that_overlap():
    rows, labels = make_blobs(600, 10, centers=3, cluster_std=9, random_state=0)
    plain = accuracy(NeighborMap().fit_transform(rows, labels), labels)
    assert accuracy(NeighborMap(label_weight=1).fit_transform(rows, labels), labels) > 0.99 > plain
    known = np.arange(600) % 2 == 0
    spellings = (
        np.where(known, labels, -1),
        [f"c{c}" if k else None for c, k in zip(labels, known, strict=True)],
    )
    maps = [NeighborMap(label_weight=0.8).fit_transform(rows, partial) for partial in spellings]
    assert_array_equal(*maps)
    assert accuracy(maps[0], labels) > plain + 0.05


def test_outliers_do_not_set_the_axes():
    far = 1e6 * np.random.default_rng(0).normal(size=(30, 64))
    Y = NeighborMap().fit_transform(np.r_[X, far])
    assert (np.ptp(Y[:700], axis=0) > 0.7 * np.ptp(Y, axis=0)).all()
    assert layout_kept(X, Y[:700]) > layout_kept(X, usual().embedding_) - 0.05


def test_copies_share_a_place_and_change_nothing():
    rows = np.r_[X, np.repeat(X[:5], 200, axis=0)]
    model = NeighborMap().fit(rows)
    assert_array_equal(model.embedding_[:700], usual().embedding_)
    assert_array_equal(model.embedding_[700::200], model.embedding_[:5])
    assert_array_equal(model.transform(rows), model.embedding_)


def test_separate_clusters_keep_their_arrangement():
    grid = 30.0 * np.array(list(np.ndindex(4, 3)))
    rows, labels = make_blobs(900, centers=np.c_[grid, np.zeros((12, 8))], random_state=0)
    Y = NeighborMap().fit_transform(rows)
    assert procrustes(grid, [Y[labels == at].mean(axis=0) for at in range(12)])[2] < 0.02


@pytest.mark.parametrize("n_rows", [4, 5, 6])
def test_a_handful_of_rows_comes_to_rest_alike_from_any_seed(n_rows):
    rows, labels = make_blobs(n_rows, 5, centers=2, random_state=1)
    maps = [NeighborMap(random_state=seed).fit_transform(rows) for seed in range(8)]
    assert np.ptp([silhouette_score(Y, labels) for Y in maps]) < 0.02


@pytest.mark.parametrize("n_rows", [4, 5, 6, 9, 16, 17, 33, 70])
def test_few_rows(n_rows):
    rows, labels = make_blobs(n_rows, 5, centers=2, random_state=1)
    Y = NeighborMap().fit_transform(rows)
    assert silhouette_score(Y, labels) > 0.7
    assert pdist(Y).min() > 1e-5 * pdist(Y).max()


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_units_do_not_matter(scale):
    assert accuracy(NeighborMap(max_iter=150).fit_transform(scale * X)) > 0.96


def test_a_map_of_noise_says_so():
    with pytest.warns(UserWarning, match="keeps only .*% of each row's nearest neighbours"):
        NeighborMap().fit(np.random.default_rng(0).normal(size=(1500, 200)))


def test_a_dask_array_is_fitted_on_a_sample(monkeypatch):
    monkeypatch.setattr(dask_arrays, "MIN_SAMPLE_ROWS", 600)
    monkeypatch.setattr(dask_arrays, "MAX_SAMPLE_ROWS", 600)
    model, blocks = NeighborMap(), da.from_array(DIGITS, chunks=(500, -1))
    lazy = model.fit_transform(blocks)
    assert isinstance(lazy, da.Array) and len(model.embedding_) == 600
    assert accuracy(lazy.compute(), CLASSES) > 0.94
    with pytest.raises(ValueError, match="fitted on a sample"):
        NeighborMap(label_weight=1).fit(blocks, CLASSES)


@pytest.mark.parametrize(
    ("parameters", "arguments", "words"),
    [
        ({"n_components": 65}, {}, "1 to 64 components"),
        ({"n_neighbors": 700}, {}, "needs at least 701 distinct rows"),
        ({"separation": 0}, {}, "separation must be"),
        ({"label_weight": 0.5}, {}, "needs labels"),
        ({"label_weight": 0.5}, {"y": y[:9]}, "a label for each of 700 rows"),
        ({"label_weight": 0.5}, {"y": y / 3}, "fractions"),
        ({"init": "pca"}, {}, "init must be 'auto' or an earlier map"),
        ({"init": np.ones((701, 2))}, {}, "at most the 700 rows"),
        ({"init": np.full((7, 2), np.nan)}, {}, "no row without NaN"),
        ({}, {"neighbors": kneighbors_graph(X[:9], 3)}, r"shape \(9, 9\), but X has 700"),
    ],
)
def test_bad_input_names_its_cause(parameters, arguments, words):
    with pytest.raises(ValueError, match=words):
        NeighborMap(**parameters).fit(X, **arguments)


@pytest.mark.slow
def test_a_map_of_three_levels_keeps_its_groups_whole():
    rng = np.random.default_rng(0)
    groups = rng.integers(6, size=140_000)
    X = 12 * rng.normal(size=(6, 6))[groups] + rng.normal(size=(140_000, 6))
    model = NeighborMap(random_state=0).fit(X.astype(np.float32))
    assert model.plan_["levels"] == 3
    assert model.plan_["search_recall"] > 0.9
    Y = model.embedding_
    centres = np.array([Y[groups == group].mean(axis=0) for group in range(6)])
    assert np.mean(np.linalg.norm(Y[:, None] - centres, axis=2).argmin(axis=1) == groups) > 0.95
    assert model.neighbor_recall_ > 0.25
