import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lowdim
from lowdim import datasets


@pytest.mark.parametrize("make", [datasets.swiss_roll, datasets.corner_planes])
def test_true_coordinates_keep_short_distances(make):
    X, T = make(5000, random_state=0)
    distances, nearest = lowdim.nearest_neighbors(T, 1)
    ratios = np.linalg.norm(X - X[nearest[:, 0]], axis=1) / distances[:, 0]
    assert_allclose(ratios, 1, atol=0.08)
    assert np.median(ratios) == pytest.approx(1, abs=1e-4)


def test_the_punctured_sphere_is_round_and_open():
    X, _ = datasets.punctured_sphere(2000, random_state=0)
    assert_allclose(np.linalg.norm(X - [0, 0, 1], axis=1), 1)
    assert X[:, 2].max() < 1.86


def test_noise_is_added_to_the_same_sample():
    (X, T), (noisy, same) = (datasets.swiss_roll(noise=s, random_state=3) for s in (0, 0.5))
    assert_array_equal(same, T)
    assert (noisy - X).std() == pytest.approx(0.5, rel=0.05)
