"""NNDP as a scikit-learn estimator: its contract, its controls and its errors."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from lowdim import NNDP
from lowdim.metrics import distance_error

SMALL = {"hidden_layer_sizes": (8,), "n_init": 1, "random_state": 0}


def cloud(n_rows, seed=0):
    return np.random.default_rng(seed).normal(size=(n_rows, 5)) * [3, 2, 1, 1, 0.5]


@parametrize_with_checks(
    [
        NNDP(n_init=2),
        NNDP(network="paper", n_init=1),
        NNDP(metric="precomputed"),
        NNDP(keep="neighbors", hidden_layer_sizes=(8,), max_iter=30),
    ]
)
@pytest.mark.slow
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_pipeline_search_and_named_output():
    X = pd.DataFrame(cloud(90), columns=list("abcde"), index=np.arange(90) + 100)
    pipeline = make_pipeline(StandardScaler(), NNDP(**SMALL)).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"nndp__n_components": [1, 4, 2]}, cv=2).fit(X)
    assert search.best_params_ == {"nndp__n_components": 4}
    places = search.transform(X)
    assert list(places.columns) == ["nndp0", "nndp1", "nndp2", "nndp3"]
    assert places.index.equals(X.index)


def test_fitted_attributes_describe_the_map():
    X = cloud(500)
    model = NNDP(3, random_state=0).fit(X)
    Y = model.embedding_
    assert model.solver_ == "adam"
    assert len(model.loss_curve_) == model.n_iter_
    assert model.loss_curve_[-20:].mean() == pytest.approx(model.distance_error_**2, rel=0.1)
    assert model.distance_error_ == pytest.approx(distance_error(X, Y, rescale=False), rel=1e-9)
    assert model.score(X) == pytest.approx(-model.distance_error_, rel=1e-9)
    np.testing.assert_array_equal(model.transform(X), Y)
    np.testing.assert_array_equal(model.transform(X[77:78]), Y[77:78])
    np.testing.assert_allclose(Y.mean(axis=0), 0, atol=1e-9)
    np.testing.assert_allclose(np.cov(Y.T), np.diag(np.sort(Y.var(0, ddof=1))[::-1]), atol=1e-9)
    refit = NNDP(3, random_state=1).fit_transform(X)
    assert np.linalg.norm(refit[:, :2] - Y[:, :2]) < 0.1 * np.linalg.norm(Y)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"solver": "lbfgs"},
        {"network": "paper", "batch_size": 700},
        {"n_init": 3, "weighting": "sammon", "alpha": 0.5},
    ],
)
def test_threads_change_no_bit(parameters):
    X = np.tile(cloud(750), 15)
    model = NNDP(max_iter=24, **SMALL | parameters)
    one, three = (clone(model).set_params(n_jobs=n).fit(X).partial_fit(X) for n in (1, 3))
    np.testing.assert_array_equal(one.embedding_, three.embedding_)
    np.testing.assert_array_equal(
        one.inverse_transform(X[:, :2]), three.inverse_transform(X[:, :2])
    )


def test_concurrent_transforms_agree():
    X = cloud(3000)
    model = NNDP(**SMALL).fit(X)
    with ThreadPoolExecutor(4) as pool:
        for places in pool.map(model.transform, [X] * 8):
            np.testing.assert_array_equal(places, model.embedding_)


@pytest.mark.parametrize("solver", ["lbfgs", "adam"])
def test_callback_and_max_iter_end_the_training(solver, recwarn):
    seen = []

    def watch(iteration, loss):
        seen.append((iteration, loss))
        return iteration == 7

    model = NNDP(solver=solver, callback=watch, n_init=2, random_state=0).fit(cloud(60))
    assert seen == list(enumerate(model.loss_curve_, 1))
    assert model.n_iter_ == 7
    assert not recwarn
    with pytest.warns(ConvergenceWarning, match="max_iter=9"):
        assert NNDP(solver=solver, max_iter=9, **SMALL).fit(cloud(60)).n_iter_ == 9


def test_a_failed_fit_leaves_what_was_there():
    model = NNDP(callback=lambda *_: 1 / 0, **SMALL)
    with pytest.raises(ZeroDivisionError):
        model.fit(cloud(50))
    with pytest.raises(NotFittedError):
        model.transform(cloud(50))
    before = model.set_params(callback=None).fit_transform(cloud(50))
    with pytest.raises(ZeroDivisionError):
        model.set_params(callback=lambda *_: 1 / 0).partial_fit(cloud(50, seed=1))
    np.testing.assert_array_equal(model.transform(cloud(50)), before)


def test_warm_start_goes_on_from_the_last_fit():
    X = cloud(100)
    model = NNDP(warm_start=True, **SMALL).fit(X)
    first = model.loss_curve_
    assert model.fit(X).loss_curve_[0] <= first[-1] < 0.9 * first[0]
    with pytest.raises(ValueError, match="n_components"):
        model.set_params(n_components=3).fit(X)


def test_partial_fit_learns_from_a_stream_and_survives_pickling():
    unseen = cloud(1000, seed=99)
    model = NNDP(random_state=0).partial_fit(cloud(20))
    first = model.score(unseen)
    for seed in range(1, 61):
        model.partial_fit(cloud(1000, seed))
    whole = NNDP(random_state=0).fit(cloud(5000))
    assert -model.score(unseen) < min(-0.95 * first, -1.03 * whole.score(unseen))
    errors = [
        np.linalg.norm(m.inverse_transform(m.transform(unseen)) - unseen) for m in (model, whole)
    ]
    assert errors[0] < 1.05 * errors[1]
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(
        copy.partial_fit(unseen).embedding_, model.partial_fit(unseen).embedding_
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_components", 0),
        ("n_components", 5000),
        ("network", "slow"),
        ("hidden_layer_sizes", (8, 0)),
        ("hidden_layer_sizes", "wide"),
        ("hidden_layer_sizes", (10**5, 10**5)),
        ("alpha", 1.5),
        ("metric", "l1"),
        ("weighting", True),
        ("solver", "sgd"),
        ("batch_size", 1),
        ("max_iter", 0),
        ("tol", -1),
        ("n_init", 2.5),
        ("cache_size", np.nan),
        ("callback", 3),
        ("random_state", "x"),
    ],
)
def test_bad_parameters_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        NNDP(**{name: value}).fit(cloud(20))


@pytest.mark.parametrize("weights", [[1, -1, 1], [1, np.nan, 1], [1, np.inf, 1], [0, 0, 1], [1, 1]])
def test_bad_weights_are_named(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        NNDP().fit(cloud(3), sample_weight=weights)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("_encoder", np.zeros(3, "f4")),
        ("_hidden_layer_sizes", np.array([-8])),
        ("_unit", 0.0),
        ("_offset", None),
        ("_basis", np.zeros((5, 4), "f4")),
        ("_moments", np.zeros((2, 1), "f4")),
        ("_metric", "precomputed"),
    ],
)
def test_inconsistent_state_is_refused(name, value):
    state = NNDP(**SMALL).fit(cloud(20)).__getstate__()
    state["fitted"][name] = value
    with pytest.raises(ValueError, match="damaged"):
        NNDP().__setstate__(state)
