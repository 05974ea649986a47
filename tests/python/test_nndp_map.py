"""A network that learns a map places unseen rows beside their like, and holds none of its own."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

import lowdim
from every_estimator import sheet
from lowdim import NNDP


@pytest.mark.slow
def test_unseen_digits_land_among_their_own():
    X, digit = load_digits(return_X_y=True)
    scores = []
    for keep in ("distances", "neighbors"):
        model = NNDP(keep=keep, random_state=0).fit(X[::2])
        voter = KNeighborsClassifier(10).fit(model.embedding_, digit[::2])
        scores.append(voter.score(model.transform(X[1::2]), digit[1::2]))
    assert scores[0] < 0.8 and scores[1] > 0.93
    assert model.score(X[1::2]) > 0.96
    assert np.abs(model.inverse_transform(model.embedding_) - X[::2]).mean() < 2.5


@pytest.mark.slow
def test_a_given_map_is_learnt_in_its_own_units_and_the_file_stays_small(tmp_path):
    X, flat = lowdim.datasets.swiss_roll(5000, random_state=0)
    flat = 30 * flat + [1e4, -50]
    table = pd.DataFrame(X[:4500], [f"r{at}" for at in range(4500)])
    model = NNDP(random_state=0).fit(table, target_map=pd.DataFrame(flat[:4500], table.index)[::-1])
    errors = np.linalg.norm(model.transform(X[4500:]) - flat[4500:], axis=1)
    assert np.median(errors) < 0.02 * np.linalg.norm(flat.std(axis=0))
    model.save(path := tmp_path / "model.npz")
    loaded = lowdim.load(path)
    assert path.stat().st_size < 500_000 and len(loaded.embedding_) <= 2000
    assert_allclose(loaded.transform(X[:4500]), model.embedding_)


@pytest.mark.parametrize(
    ("parameters", "target", "message"),
    [
        ({}, np.ones((40, 2)), "not all equal"),
        ({}, sheet(40)[:, :3], "n_components=2"),
        ({"keep": "neighbors", "network": "paper"}, None, "no network="),
        ({"keep": "neighbours"}, None, "keep must be"),
    ],
)
def test_faults_are_named(parameters, target, message):
    with pytest.raises(ValueError, match=message):
        NNDP(**parameters).fit(sheet(40), target_map=target)


def test_a_learnt_map_is_not_trained_further():
    assert not hasattr(NNDP(keep="neighbors"), "partial_fit")
    model = NNDP(max_iter=5).fit(sheet(40), target_map=sheet(40)[:, :2])
    with pytest.raises(ValueError, match="cannot be trained further"):
        model.partial_fit(sheet(40))
