"""A NeighborMap that stays put as its data grows."""

import functools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial import cKDTree
from sklearn.datasets import load_digits, make_blobs

import lowdim

ORDER = np.random.default_rng(0).permutation(1797)
X, y = (values[ORDER] for values in load_digits(return_X_y=True))
NeighborMap = functools.partial(lowdim.NeighborMap, random_state=0)


def purity(Y, labels):
    """For each row, the share of its 10 nearest on the map that have its label."""
    return (labels[cKDTree(Y).query(Y, 11)[1][:, 1:]] == labels[:, None]).mean(axis=1)


@pytest.mark.slow
def test_seven_refits_leave_the_rows_where_they_were():
    first = Y = NeighborMap().fit_transform(X[:1000])
    for count in range(1, 8):
        Y = NeighborMap(init=Y, random_state=count).fit_transform(X[: 1000 + 30 * count])
    radius = np.sqrt(first.var(axis=0).sum())
    assert np.mean(np.linalg.norm(Y[:1000] - first, axis=1) > radius / 4) <= 0.02


def test_a_refit_finds_room_for_a_new_class():
    old = X[:900][y[:900] != 4]
    labels = np.r_[y[:900][y[:900] != 4], np.full((y == 4).sum(), 4)]
    Y = NeighborMap(init=NeighborMap().fit_transform(old)).fit_transform(np.r_[old, X[y == 4]])
    assert purity(Y, labels)[len(old) :].mean() > 0.95


@pytest.mark.parametrize("n_components", [1, 2, 5])
def test_a_new_class_gets_its_own_place_and_known_rows_go_to_theirs(n_components):
    is_old = (y != 4) & (np.arange(len(y)) < 1400)
    model = NeighborMap(n_components, max_iter=100).fit(X[is_old])
    before, placed = model.embedding_, model.transform(X[~is_old])
    Y = model.partial_fit(X[~is_old]).embedding_
    labels = np.r_[y[is_old], y[~is_old]]
    assert_array_equal(Y[: len(before)], before)
    is_new = labels == 4
    gaps = cKDTree(before).query(Y[is_new])[0]
    assert np.mean(gaps > 0.03 * np.ptp(before, axis=0).max()) > 0.9
    assert purity(Y, labels)[is_new].mean() > 0.95
    known = y[~is_old] != 4
    assert np.mean(np.linalg.norm(Y[len(before) :] - placed, axis=1)[known] < 1) > 0.97
    assert_array_equal(model.transform(X[~is_old]), Y[len(before) :])
    assert model.row_recall_.shape == (len(Y),) and model.row_recall_[is_new].mean() > 0.3


def test_many_rows_of_one_known_class_are_no_new_class():
    rare = np.flatnonzero(y == 0)[25:]
    model = NeighborMap(max_iter=100).fit(np.delete(X, rare, axis=0))
    placed = model.transform(X[rare])
    moved = np.linalg.norm(model.partial_fit(X[rare]).embedding_[-len(rare) :] - placed, axis=1)
    assert np.mean(moved > 1) < 0.1


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_grown_map_is_saved_whole(form, tmp_path):
    model = NeighborMap(metric="cosine", max_iter=30).partial_fit(form(X[:300]))
    for rows in (X[300:301], np.r_[X[301:350], X[:2], X[301:303]], sparse.csr_array(X[350:400])):
        model.partial_fit(rows)
    assert_array_equal(model.embedding_[350:354], model.embedding_[[0, 1, 301, 302]])
    assert_array_equal(model.inverse_transform(model.embedding_[-50:]), X[350:400])
    model.save(tmp_path / "model.npz")
    others = lowdim.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))
    model.partial_fit(X[400:500])
    for other in others:
        assert_array_equal(other.partial_fit(X[400:500]).embedding_, model.embedding_)


def test_the_added_rows_may_come_to_outnumber_the_fitted_ones():
    rows, labels = make_blobs(6000, 5, centers=4, random_state=0)
    model = NeighborMap(max_iter=50).fit(rows[:500])
    first = model.embedding_
    for part in np.split(rows[500:], [2000, 4500]):
        model.partial_fit(part)
    assert_array_equal(model.embedding_[:500], first)
    assert_array_equal(model.transform(rows), model.embedding_)
    assert purity(model.embedding_, labels).mean() > 0.99


def test_a_failed_call_changes_nothing():
    model = NeighborMap(max_iter=10).fit(X[:200])
    with pytest.raises(ValueError, match="features"):
        model.partial_fit(X[:5, :9])
    assert len(model.embedding_) == len(model.row_recall_) == 200
