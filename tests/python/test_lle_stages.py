"""Each step of AffineLLE against the NumPy reference."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lowdim
from lowdim import _core, reference
from lowdim._runtime.context import running
from sheets import grid, lifted, r_squared, roll, sheared

Steps = reference.AffineLLE


def core_weights(X, distances, indices, method, n_components):
    options = {
        "method": method,
        "n_components": n_components,
        "neighbors": (distances, indices.astype(np.int32)),
    }
    with running(2) as context:
        return _core.lle_weights(_core.Rows(X), options, context)


@pytest.mark.parametrize("n_columns", [3, 7, 40])
def test_neighbours_and_weights(n_columns):
    X = np.random.default_rng(0).normal(size=(300, n_columns))
    distances, indices = Steps.neighbors(X, 12)
    found = lowdim.nearest_neighbors(X, 12)
    assert_allclose(found[0], distances, rtol=1e-12)
    assert_array_equal(found[1], indices)
    for d in (1, 2, 3):
        weights = core_weights(X, distances, indices, "affine", d)
        assert_allclose(weights, Steps.affine_weights(X, indices, X, d), atol=1e-10)
    weights = core_weights(X, distances, indices, "standard", 2)
    assert_allclose(weights, Steps.standard_weights(X, indices, 1e-3), atol=1e-10)


def test_affine_weights_rebuild_a_flat_sheet_exactly():
    X = lifted(np.random.default_rng(0).uniform(size=(200, 2)), 20)
    distances, indices = Steps.neighbors(X, 5)
    weights = core_weights(X, distances, indices, "affine", 2)
    assert_allclose(np.einsum("pk,pkn->pn", weights, X[indices]), X, atol=1e-12)


@pytest.mark.parametrize("method", ["affine", "standard"])
@pytest.mark.parametrize("whiten", [True, False])
def test_eigenpairs_and_new_rows(method, whiten):
    X, new = roll(700)[0], roll(100, seed=1)[0]
    ours = lowdim.AffineLLE(method=method, whiten=whiten).fit(X)
    theirs = reference.AffineLLE(method=method, whiten=whiten).fit(X)
    assert ours.intrinsic_dimension_ == pytest.approx(theirs.intrinsic_dimension_, rel=1e-9)
    assert_allclose(ours.eigenvalues_, theirs.eigenvalues_, rtol=1e-4)
    assert_allclose(ours.embedding_, theirs.embedding_, atol=1e-5)
    assert_allclose(ours.transform(new), theirs.transform(new), atol=1e-4)


PAPERS_INPUTS = {
    "roll": lambda: roll(700)[0],
    "sheared": lambda: sheared(roll(700)[0], 1),
    "lifted": lambda: lifted(roll(700)[0], 20),
    "wide": lambda: np.random.default_rng(0).normal(size=(400, 30)),
    "stray": lambda: np.vstack([roll(700)[0], [[0, 80, 0]]]),
}


@pytest.mark.filterwarnings("ignore:The map keeps only", "ignore:Axis . of the map")
@pytest.mark.parametrize("name", PAPERS_INPUTS)
def test_the_papers_method_is_the_references(name):
    X = PAPERS_INPUTS[name]()
    ours, theirs = lowdim.AffineLLE(method="paper").fit(X), Steps(method="paper").fit(X)
    assert not ours.whitened_
    assert_allclose(ours.eigenvalues_, theirs.eigenvalues_, rtol=1e-4)
    assert_allclose(ours.embedding_, theirs.embedding_, atol=1e-4)


def test_the_papers_weights_need_no_ridge_among_many_columns():
    X = np.random.default_rng(0).normal(size=(50, 30))
    indices = Steps.neighbors(X, 12)[1]
    errors = np.einsum("pk,pkn->pn", Steps.paper_weights(X, indices, 1.0), X[indices]) - X
    steps = X[indices] - X[indices[:, :1]]
    assert_allclose(np.einsum("pkn,pn->pk", steps, errors), 0, atol=1e-9)


@pytest.mark.filterwarnings("ignore:The map keeps only")
def test_the_papers_method_takes_every_noisy_row_and_joins_scan_lines():
    X, _ = lowdim.datasets.swiss_roll(5000, noise=0.5, random_state=0)
    assert lowdim.AffineLLE().fit(X).n_landmarks_ is not None
    assert lowdim.AffineLLE(method="paper").fit(X).n_landmarks_ is None
    model = lowdim.AffineLLE(method="paper").fit(grid(100, 7, bend=0.1)[0])
    assert not model.component_labels_.any()


def test_eigenpairs_off_a_sheet():
    X = np.random.default_rng(0).normal(size=(400, 5)) * [5, 4, 3, 2, 1]
    ours, theirs = lowdim.AffineLLE().fit(X), reference.AffineLLE(whiten=False).fit(X)
    assert not ours.whitened_
    assert_allclose(ours.eigenvalues_, theirs.eigenvalues_, rtol=1e-6)
    assert_allclose(ours.embedding_, theirs.embedding_, atol=1e-5)


def test_the_reference_is_invariant_and_leaves_scan_lines():
    X, T = roll(700)
    model = reference.AffineLLE("mle")
    assert_allclose(model.fit_transform(sheared(X, 10)), model.fit_transform(X), atol=1e-5)
    assert model.n_components_ == 2
    X, T = grid(100, 7, bend=0.1)
    assert r_squared(reference.AffineLLE(whiten=False).fit_transform(X), T) > 0.99
