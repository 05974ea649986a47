"""Supervised LLE, the homogenised distance, LPP and walks without harmonics."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.linalg import eigh
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph
from sklearn.utils.estimator_checks import check_estimator

import lowdim
from lowdim import AffineLLE, LocalityPreservingProjection, reference
from sheets import r_squared, roll, with_signs_of

pytestmark = pytest.mark.filterwarnings("ignore:The map keeps only")
X = np.random.default_rng(0).normal(size=(300, 5)) * [5, 4, 3, 2, 1]
DISTANCES = cdist(X, X) + np.diag(np.full(300, np.inf))


def dense_lle(distances):
    """Standard LLE on the 12 nearest under `distances`."""
    near = np.argsort(distances, axis=1)[:, :12]
    A = np.eye(len(X))
    np.put_along_axis(A, near, -reference.AffineLLE.standard_weights(X, near, 1e-3), axis=1)
    return reference.AffineLLE.embed(A.T @ A, 2)[1]


def test_supervised_lle_against_dense_matrices():
    labels = np.digitize(X[:, 2], [-1, 1])
    diameter = 2 * np.linalg.norm(X - X.mean(axis=0), axis=1).max()
    expected = dense_lle(DISTANCES + 0.03 * diameter * (labels[:, None] != labels))
    Y = AffineLLE(method="standard", label_weight=0.03).fit_transform(X, labels)
    assert_allclose(Y, expected, atol=1e-4)
    assert np.abs(Y - dense_lle(DISTANCES)).max() > 0.1


def test_the_homogenised_distance_against_dense_matrices():
    ordered = np.sort(DISTANCES, axis=1)
    means = ordered[:, :12].mean(axis=1)
    among = np.where(ordered[:, [47]] >= DISTANCES, DISTANCES, np.inf)
    Y = AffineLLE(method="standard", homogenize=True).fit_transform(X)
    assert_allclose(Y, dense_lle(among / np.sqrt(np.outer(means, means))), atol=1e-4)


@pytest.mark.parametrize("known", [1, 0.3])
def test_labels_help_unseen_digits(known):
    train, test, labels, truth = train_test_split(*load_digits(return_X_y=True), random_state=0)
    is_known = np.random.default_rng(0).uniform(size=len(labels)) < known
    scores = []
    for weight in (0, 0.5):
        model = AffineLLE(label_weight=weight).fit(train, np.where(is_known, labels, -1))
        judge = KNeighborsClassifier(10).fit(model.embedding_, labels)
        scores.append(judge.score(model.transform(test), truth))
    assert scores[1] > max(0.96, scores[0] + 0.03)


def test_labels_that_say_nothing_change_nothing():
    plain = AffineLLE().fit_transform(X)
    assert_array_equal(AffineLLE().fit_transform(X, X[:, 0] > 0), plain)
    assert_array_equal(AffineLLE(label_weight=1).fit_transform(X, [None] * 300), plain)
    assert_allclose(AffineLLE(label_weight=1).fit_transform(X, ["a"] * 300), plain, atol=1e-6)


def test_classes_of_one_row_are_placed():
    assert np.isfinite(AffineLLE(label_weight=1).fit_transform(X, np.arange(300))).all()


def test_lpp_against_dense_matrices():
    lengths = kneighbors_graph(X, 12, mode="distance").toarray()
    lengths = np.maximum(lengths, lengths.T)
    W = (lengths > 0) * np.exp(-((lengths / 9) ** 2))
    degrees = W.sum(axis=1)
    Z = X - degrees @ X / degrees.sum()
    values, axes = eigh(Z.T @ (np.diag(degrees) - W) @ Z, Z.T @ (degrees[:, None] * Z))
    axes = axes[:, :3] * np.sqrt(degrees.sum())
    model = LocalityPreservingProjection(3, bandwidth=9).fit(X)
    assert_allclose(model.eigenvalues_, values[:3], rtol=1e-9)
    assert_allclose(with_signs_of(model.components_.T, axes), axes, atol=1e-9)
    assert_allclose(model.embedding_, (X - model.mean_) @ model.components_.T, atol=1e-12)
    assert_array_equal(model.transform(X), model.embedding_)


def test_lpp_finds_the_column_that_parts_clusters_where_pca_does_not():
    rng = np.random.default_rng(0)
    rows = np.c_[
        rng.normal(scale=3, size=600), 2 * rng.integers(2, size=600) + rng.normal(0, 0.02, 600)
    ]
    loadings = LocalityPreservingProjection(1).fit(rows).components_[0] * rows.std(axis=0)
    assert abs(loadings[1]) > 5 * abs(loadings[0])


def test_lpp_passes_over_columns_that_add_nothing():
    plain = LocalityPreservingProjection().fit_transform(X)
    model = LocalityPreservingProjection().fit(np.c_[X + 1e6, np.full(300, 0.1), 1e-9 * X[:, 0]])
    assert_allclose(model.embedding_, plain, atol=1e-6)
    assert_array_equal(model.components_[:, 5], 0)
    assert_allclose(
        LocalityPreservingProjection().fit_transform(sparse.csr_array(X)), plain, atol=1e-9
    )


def test_lpp_warns_of_more_columns_than_the_rows_can_fix():
    with pytest.warns(UserWarning, match="use PCA first"):
        LocalityPreservingProjection().fit(np.random.default_rng(0).normal(size=(60, 100)))
    with pytest.raises(ValueError, match="at most 4096 columns"):
        LocalityPreservingProjection().fit(sparse.eye_array(50, 5000))


@pytest.mark.filterwarnings("ignore:.*(collapsed|PCA first)")
def test_lpp_passes_scikit_learns_checks():
    results = check_estimator(LocalityPreservingProjection(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("kind", [lowdim.LaplacianEigenmaps, lowdim.DiffusionMap])
@pytest.mark.parametrize("length", [3.5, 12])
def test_skipping_harmonics_unrolls_a_long_strip(kind, length):
    T = np.random.default_rng(0).uniform(size=(3000, 2)) * [length, 1]
    turn = 3 * T[:, 0] / length
    rows = np.c_[np.sin(turn) * length / 3, np.cos(turn) * length / 3, T[:, 1]]
    assert r_squared(kind().fit_transform(rows), T) < 0.1
    assert r_squared(kind(skip_harmonics=True).fit_transform(rows), T) > 0.9


def test_skipping_harmonics_unrolls_the_roll_and_leaves_a_square_alone():
    rows, T = roll(3000)
    assert r_squared(lowdim.DiffusionMap(skip_harmonics=True).fit_transform(rows), T) > 0.9
    square = np.random.default_rng(0).uniform(size=(800, 2))
    model = lowdim.DiffusionMap()
    plain = model.fit_transform(square)
    assert_allclose(model.set_params(skip_harmonics=True).fit_transform(square), plain, atol=1e-12)


@pytest.mark.filterwarnings("ignore:The map keeps only")
@pytest.mark.parametrize("seed", range(3))
def test_sparse_axes_name_the_useful_columns(seed):
    rng = np.random.default_rng(seed)
    hidden = rng.normal(size=(1500, 2))
    rows = rng.normal(size=(1500, 40))
    useful = [{3, 11, 25}, {7, 18, 33}]
    for columns, values in zip(useful, hidden.T * [[2], [1.2]], strict=True):
        rows[:, list(columns)] += values[:, None]
    rows[:, 0] = 5  # A constant is never chosen.
    model = lowdim.LocalityPreservingProjection(max_features=3).fit(rows)
    assert [set(np.flatnonzero(axis)) for axis in model.components_] == useful

    whole = lowdim.LocalityPreservingProjection().fit_transform(rows)
    assert_allclose(model.set_params(max_features=40).fit_transform(rows), whole, atol=1e-6)
