"""Indices hold on huge arrays, and what is past a limit is refused."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import lowdim
from every_estimator import sheet, stopping_early, unfitted

pytestmark = stopping_early

N_COLUMNS = 1024
TAIL = np.tile(sheet(64), N_COLUMNS // 4).astype(np.float32)


@pytest.fixture(scope="module")
def huge():
    """Zeros, which take no memory as they are never written, and `TAIL` past element 2³¹."""
    X = np.zeros((2**31 // N_COLUMNS + len(TAIL), N_COLUMNS), np.float32)
    X[-len(TAIL) :] = TAIL
    return X


@pytest.mark.slow
def test_a_network_places_rows_past_two_billion_elements(huge):
    model = unfitted("nndp").fit(TAIL)
    assert_allclose(model.transform(huge)[-len(TAIL) :], model.embedding_, atol=1e-4)


@pytest.mark.slow
def test_neighbours_of_rows_past_two_billion_elements(huge):
    distances, indices = lowdim.nearest_neighbors(TAIL[:2], 1, queries=huge)
    assert_array_equal(indices[-len(TAIL) :][:2, 0], [0, 1])
    assert_array_equal(distances[-len(TAIL) :][:2], 0)


@pytest.mark.slow
def test_a_bad_cell_past_two_billion_elements_is_named(huge):
    huge[-1, 5] = np.nan
    try:
        with pytest.raises(ValueError, match=f"row {len(huge) - 1}, column 5"):
            lowdim.NNDP().fit(huge)
    finally:
        huge[-1] = TAIL[-1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X: lowdim.NNDP().fit(sparse.csr_array((3, 2**31))), "the limit for each"),
        (lambda X: lowdim.NNDP().fit(sparse.eye_array(3, 2**21 + 1)), "at most 2,?097,?152 col"),
        (lambda X: lowdim.NNDP(1025).fit(X), "n_components .* 1,024"),
        (lambda X: lowdim.NNDP(hidden_layer_sizes=(2**14,) * 2).fit(X), "hidden_layer_sizes"),
        (lambda X: lowdim.NNDP(hidden_layer_sizes=(2,) * 65).fit(X), "at most 64"),
        (lambda X: lowdim.NNDP(n_jobs=4097).fit(X), "n_jobs .* 4,096"),
        (lambda X: lowdim.nearest_neighbors(X, 10_001), "n_neighbors .* 10,000"),
        (lambda X: lowdim.AffineLLE(n_neighbors=1001).fit(X), "n_neighbors .* 1,000"),
        (lambda X: lowdim.AffineLLE(whiten=True).fit(np.tile(X, 1025)), "at most 4,?096 columns"),
        (lambda X: lowdim.Isomap(1001).fit(X), "n_components .* 1,000"),
    ],
)
def test_past_a_limit(call, message):
    with pytest.raises(ValueError, match=message):
        call(sheet(50))
