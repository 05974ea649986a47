"""The core's loss and gradient against the NumPy reference and finite differences."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from lowdim import NNDP, _core, reference
from lowdim._estimators.nndp.options import core_options
from lowdim._runtime.context import running


def barely_trained(X, **parameters):
    model = NNDP(n_init=1, callback=lambda *_: True, random_state=0, **parameters).fit(X)
    return model, np.r_[model._encoder, model._decoder]


def core_loss(model, X, weights, alpha, sample_weight=()):
    with running(None) as context:
        options = core_options(model)
        loss = _core.NndpLoss(
            model._handle, _core.Rows(X), np.array(sample_weight, float), options, context
        )
        loss.evaluate(weights / 2, alpha, context)  # The second call reads the cache.
        return loss.evaluate(weights, alpha, context)


def rows(n_rows, n_columns=6):
    X = np.random.default_rng(0).normal(size=(n_rows, n_columns))
    X[-1] = X[0]
    return X


@pytest.mark.parametrize("alpha", [0, 0.9, 1])
@pytest.mark.parametrize(
    ("n_rows", "n_components"), [(3, 2), (17, 1), (257, 3), (600, 2), (270, 5)]
)
def test_loss_and_gradient_equal_the_reference(n_rows, n_components, alpha):
    X = rows(n_rows)
    shape = {"n_components": n_components, "hidden_layer_sizes": (9, 7)}
    model, weights = barely_trained(X, network="paper", **shape)
    weights *= 0.8  # Away from a minimum, where the loss would be all rounding.
    inputs = (X - model._offset) / model._unit + 0.5
    assert 0.0999 < inputs.min() < inputs.max() < 0.9001
    twin = reference.NNDP(**shape)
    loss, gradient = twin.loss(weights.astype(float), inputs, twin.distances(inputs), alpha)
    found, found_gradient = core_loss(model, X, weights, alpha)
    assert found == pytest.approx(loss, rel=2e-5)
    assert np.linalg.norm(found_gradient - gradient) < 2e-4 * np.linalg.norm(gradient)


def test_the_reference_gradient_equals_finite_differences():
    rng = np.random.default_rng(0)
    inputs, weights = rng.random((12, 3)), rng.normal(size=53)
    twin = reference.NNDP(hidden_layer_sizes=(4,))

    def loss(at):
        return twin.loss(at, inputs, twin.distances(inputs), 0.4)

    slopes = [
        (loss(weights + step)[0] - loss(weights - step)[0]) / 2e-5 for step in 1e-5 * np.eye(53)
    ]
    np.testing.assert_allclose(loss(weights)[1], slopes, atol=1e-6)


@pytest.mark.parametrize("weighting", [None, "sammon"])
@pytest.mark.parametrize("network", ["fast", "paper"])
def test_the_gradient_equals_finite_differences(network, weighting):
    X = rows(40)
    model, weights = barely_trained(
        X, network=network, weighting=weighting, hidden_layer_sizes=(4, 3)
    )
    counts = 1 + np.arange(40) % 3
    slopes = [
        (
            core_loss(model, X, weights + step, 0.9, counts)[0]
            - core_loss(model, X, weights - step, 0.9, counts)[0]
        )
        / 4e-3
        for step in 2e-3 * np.eye(len(weights), dtype=np.float32)
    ]
    gradient = core_loss(model, X, weights, 0.9, counts)[1]
    assert np.linalg.norm(gradient - slopes) < 3e-3 * np.linalg.norm(gradient)


@pytest.mark.parametrize("weighting", [None, "sammon"])
def test_wide_rows_keep_their_exact_distances(weighting):
    X = rows(300, 150)[:-1]
    model, weights = barely_trained(X, weighting=weighting)
    given, found = pdist(X) / model._unit, pdist(model.embedding_) / model.scale_
    expected = 2 * np.sum((given - found) ** 2 / (given if weighting else 1)) / 64
    assert core_loss(model, X, weights, 0)[0] == pytest.approx(expected, rel=1e-4)


def test_the_size_of_the_cache_changes_nothing():
    X = rows(700)
    model, weights = barely_trained(X)
    loss, gradient = core_loss(model, X, weights, 0)
    for megabytes in (0, 0.8):
        again = core_loss(model.set_params(cache_size=megabytes), X, weights, 0)
        assert again[0] == loss
        np.testing.assert_array_equal(again[1], gradient)


def test_the_reference_places_rows_as_the_core_does():
    X = rows(50)[:-1]
    model, weights = barely_trained(X, network="paper")
    twin = reference.NNDP(max_iter=1, n_init=1).fit(X)
    twin.weights_, twin.scale_ = weights.astype(float), model.scale_
    np.testing.assert_allclose(
        pdist(twin.transform(X / 2)), pdist(model.transform(X / 2)), atol=1e-4
    )
