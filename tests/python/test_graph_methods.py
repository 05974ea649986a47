"""The other graph methods against scikit-learn, or against dense NumPy where it has none."""

import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import eigh
from sklearn import manifold
from sklearn.neighbors import kneighbors_graph

import lowdim
from sheets import angle, even_roll, r_squared, roll, sheared, with_signs_of

X, T = even_roll(800)


def test_the_replacement_has_scikit_learns_signature():
    ours, theirs = lowdim.LocallyLinearEmbedding, manifold.LocallyLinearEmbedding
    assert ours().get_params() == theirs().get_params()
    assert list(inspect.signature(ours).parameters) == list(inspect.signature(theirs).parameters)


@pytest.mark.parametrize("method", ["standard", "modified", "ltsa"])
@pytest.mark.parametrize("extra_columns", [0, 2, 20])
def test_the_replacement_has_scikit_learns_results(method, extra_columns):
    rows = np.c_[X, np.random.default_rng(0).normal(scale=0.1, size=(800, extra_columns))]
    parameters = {"n_neighbors": 12, "method": method, "eigen_solver": "dense"}
    ours = lowdim.LocallyLinearEmbedding(**parameters).fit(rows[50:])
    theirs = manifold.LocallyLinearEmbedding(**parameters).fit(rows[50:])
    signs = np.sign((ours.embedding_ * theirs.embedding_).sum(axis=0))
    assert_allclose(signs * ours.embedding_, theirs.embedding_, atol=1e-6)
    assert_allclose(signs * ours.transform(rows[:50]), theirs.transform(rows[:50]), atol=1e-6)
    assert ours.reconstruction_error_ == pytest.approx(theirs.reconstruction_error_, rel=1e-4)
    assert_array_equal(ours.nbrs_.kneighbors(rows)[1], theirs.nbrs_.kneighbors(rows)[1])
    assert all(hasattr(ours, name) for name in vars(theirs) if name.endswith("_"))


def test_hessian_lle_follows_donoho_and_grimes():
    M = np.zeros((800, 800))
    for members in lowdim.nearest_neighbors(X, 12)[1]:
        u, v = np.linalg.svd(X[members] - X[members].mean(axis=0))[0][:, :2].T
        H = np.linalg.qr(np.c_[np.ones(12), u, v, u * u, u * v, v * v])[0][:, 3:]
        M[np.ix_(members, members)] += H @ H.T
    values, vectors = eigh(M, subset_by_index=[1, 2])
    model = lowdim.LocallyLinearEmbedding(n_neighbors=12, method="hessian").fit(X)
    assert_allclose(with_signs_of(model.embedding_, vectors), vectors, atol=1e-6)
    assert_allclose(model.eigenvalues_, values, rtol=1e-5)


@pytest.mark.parametrize("n_rows", [60, 600])
def test_exact_isomap_is_scikit_learns(n_rows):
    ours = lowdim.Isomap().fit(X[:n_rows])
    theirs = manifold.Isomap(n_neighbors=12).fit(X[:n_rows])
    assert ours.n_landmarks_ is None
    assert_allclose(with_signs_of(ours.embedding_, theirs.embedding_), theirs.embedding_, atol=1e-3)
    assert_allclose(ours.eigenvalues_, theirs.kernel_pca_.eigenvalues_, rtol=1e-5)


def test_landmark_isomap_keeps_the_rolls_lengths():
    rows, truth = roll(5000)
    model = lowdim.Isomap().fit(rows)
    assert model.n_landmarks_ == 100
    assert r_squared(model.embedding_, truth) > 0.99
    assert_allclose(model.embedding_.std(axis=0), truth.std(axis=0), rtol=0.1)


def heat_kernel(bandwidth):
    lengths = kneighbors_graph(X, 12, mode="distance").toarray()
    lengths = np.maximum(lengths, lengths.T)
    return (lengths > 0) * np.exp(-((lengths / bandwidth) ** 2))


def test_laplacian_eigenmaps_are_scikit_learns_on_the_same_kernel():
    model = lowdim.LaplacianEigenmaps().fit(X)
    radii = lowdim.nearest_neighbors(X, 12)[0][:, -1]
    assert model.bandwidth_ == np.quantile(radii, 0.9, method="lower")
    peer = manifold.SpectralEmbedding(affinity="precomputed", random_state=0)
    theirs = peer.fit_transform(heat_kernel(model.bandwidth_))
    for axis in range(2):
        assert angle(model.embedding_[:, [axis]], theirs[:, [axis]]) < 1e-5


@pytest.mark.parametrize(("alpha", "time"), [(0, 0), (0.5, 1), (1, 50)])
def test_diffusion_maps_against_dense_matrices(alpha, time):
    K = heat_kernel(3.0)
    K /= np.outer(K.sum(axis=1), K.sum(axis=1)) ** alpha
    values, modes = eigh(K, np.diag(K.sum(axis=1)), subset_by_index=[796, 798])
    expected = (modes * np.sqrt(K.sum()) * values**time)[:, ::-1]
    model = lowdim.DiffusionMap(3, bandwidth=3, alpha=alpha, diffusion_time=time).fit(X)
    assert_allclose(model.eigenvalues_, values[::-1], rtol=1e-9)
    assert_allclose(with_signs_of(model.embedding_, expected), expected, atol=1e-4)


def test_dividing_out_the_density_makes_an_uneven_circle_round():
    turn = np.linspace(0, 2 * np.pi, 3000, endpoint=False)
    turn += 0.6 * np.sin(turn)
    circle = np.c_[np.cos(turn), np.sin(turn)]
    scores = [
        r_squared(
            lowdim.DiffusionMap(n_neighbors=300, bandwidth=0.05, alpha=alpha).fit_transform(circle),
            circle,
        )
        for alpha in (0, 1)
    ]
    assert scores[0] < 0.95
    assert scores[1] > 0.999


@pytest.mark.parametrize("kind", [lowdim.Isomap, lowdim.LaplacianEigenmaps, lowdim.DiffusionMap])
@pytest.mark.filterwarnings("ignore:.*collapsed to a line")
def test_whitening_makes_each_invariant(kind):
    assert not kind().fit(X).whitened_
    model = kind(whiten=True)
    assert_allclose(model.fit_transform(sheared(X, 5)), model.fit_transform(X), atol=1e-4)


@pytest.mark.parametrize("kind", [lowdim.LaplacianEigenmaps, lowdim.DiffusionMap])
@pytest.mark.filterwarnings("ignore:.*collapsed to a line")
def test_walks_survive_copies_strays_and_islands(kind):
    plain = kind().fit_transform(X)
    untidy = np.vstack([X, np.tile(X[0], (30, 1)), [[0, 500, 0]]])
    assert_allclose(kind().fit_transform(untidy)[:800], plain, atol=1e-6)
    with pytest.warns(UserWarning, match="split into 2"):
        both = kind().fit_transform(np.vstack([X, X[:700] + 200]))
    assert_allclose(both[:800], plain, atol=1e-6)
