"""Non-metric MDS against a stress that scikit-learn's isotonic regression measures."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import procrustes
from scipy.spatial.distance import cdist, pdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.isotonic import isotonic_regression
from sklearn.utils.estimator_checks import parametrize_with_checks

from communities import counts
from lowdim import NonMetricMDS

pytestmark = pytest.mark.filterwarnings("error")
#: One whose pairs are sorted, and one of several tiles whose pairs are put into levels.
both_regressions = pytest.mark.parametrize("n_items", [60, 300])


def fit(dissimilarities, **parameters):
    settings = {"metric": "precomputed", "random_state": 0, "n_init": 2} | parameters
    return NonMetricMDS(**settings).fit(dissimilarities)


def stress_and_gradient(given, Y):
    """Stress-1 with weak ties."""
    known = np.flatnonzero(~np.isnan(given))
    order = known[np.lexsort((pdist(Y)[known], given[known].round(12)))]
    first, second = (ends[order] for ends in np.triu_indices(len(Y), 1))
    d = pdist(Y)[order]
    residuals = d - isotonic_regression(d)
    square = residuals @ residuals / (d @ d)
    forces = 2 * ((residuals / d - square) / (d @ d))[:, None] * (Y[first] - Y[second])
    gradient = np.zeros_like(Y)
    np.add.at(gradient, first, forces)
    np.subtract.at(gradient, second, forces)
    return np.sqrt(square), gradient


def towns(count, seed=0):
    return np.random.default_rng(seed).uniform(size=(count, 2)) * [2, 1]


@parametrize_with_checks([NonMetricMDS(n_init=2), NonMetricMDS(n_init=2, metric="precomputed")])
def test_scikit_learn_contract(estimator, check):
    warnings.simplefilter("ignore")  # Its tiny samples are degenerate.
    check(estimator)


@both_regressions
@pytest.mark.parametrize("kind", ["counts", "presence", "ratings", "gaps"])
def test_the_map_is_a_minimum_of_the_stress_that_it_reports(kind, n_items):
    X = counts(n_items)
    given = pdist(X > 0, "jaccard") if kind == "presence" else pdist(X, "braycurtis")
    if kind == "ratings":
        given = np.ceil(7 * given)
    if kind == "gaps":
        given[np.random.default_rng(0).random(len(given)) < 0.4] = np.nan
    model = fit(given)
    Y = model.embedding_
    stress, gradient = stress_and_gradient(given, Y)
    assert model.stress_ == pytest.approx(stress, abs=1e-6)
    for step in (0.3, 1, 3):
        moved = Y - step * (Y**2).sum() * gradient
        assert stress_and_gradient(given, moved)[0] > stress - 1e-4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "excess"), [("counts", 3e-4), ("groups", 3e-4), ("a far item", 1e-3)]
)
def test_the_stress_on_levels_is_close_and_says_so(kind, excess):
    """A far item's distances are so long that the rank of a single pair tells."""
    X = np.random.default_rng(0).normal(size=(1100, 3))
    X[: 500 if kind == "groups" else 1, 0] += 6 if kind == "groups" else 9
    given = pdist(counts(1100, depth=0.3), "braycurtis") if kind == "counts" else pdist(X)
    model = fit(given, n_init=1)
    assert not model.plan_["exact"]
    assert model.stress_ == pytest.approx(
        stress_and_gradient(given, model.embedding_)[0], abs=excess
    )


@both_regressions
@pytest.mark.parametrize("warp", [np.sqrt, np.square, lambda d: np.exp(5 * d), lambda d: 9 + d])
def test_only_the_order_counts(warp, n_items):
    T = towns(n_items)
    model = fit(warp(pdist(T)))
    assert model.stress_ < 1e-3
    assert procrustes(T, model.embedding_)[2] < 1e-4


def test_the_map_lies_on_principal_axes_in_the_units_of_the_input():
    X = counts(80)
    Y = NonMetricMDS(3, metric="braycurtis", n_init=1).fit_transform(X)
    scatter = Y.T @ Y
    assert_allclose(Y.mean(axis=0), 0, atol=1e-12)
    assert_allclose(scatter, np.diag(np.sort(scatter.diagonal())[::-1]), atol=1e-9)
    assert_allclose(np.linalg.norm(pdist(Y)), np.linalg.norm(pdist(X, "braycurtis")))


def test_starts_find_what_the_first_misses_and_count_those_that_agree():
    gains = []
    for X in np.random.default_rng(0).normal(size=(5, 20, 6)):
        first, other = (fit(pdist(X), n_init="auto", random_state=seed) for seed in (0, 1))
        assert first.stress_ == pytest.approx(other.stress_, abs=5e-4)
        assert 1 <= first.n_agreeing_ <= (first.start_stresses_ < first.stress_ + 1e-3).sum() < 128
        assert first.stress_ == pytest.approx(first.start_stresses_.min(), rel=1e-3)
        gains.append(fit(pdist(X), n_init=1).stress_ - first.stress_)
    assert min(gains) >= 0 and max(gains) > 5e-4
    assert fit(pdist(counts(40, depth=9)), n_init=9).n_agreeing_ > 1


@both_regressions
@pytest.mark.parametrize("warp", [np.square, lambda d: np.minimum(d, 0.8)])
def test_new_items_follow_the_fitted_curve_and_its_ties(warp, n_items):
    T, new = towns(n_items), towns(20, seed=1)
    model = fit(warp(pdist(T)))
    given = warp(cdist(new, T))
    given[:, ::5] = np.nan
    assert procrustes(np.r_[T, new], np.r_[model.embedding_, model.transform(given)])[2] < 1e-3
    assert model.score(given) > -0.01
    assert_array_equal(model.transform(warp(cdist(T, T))), model.embedding_)


@both_regressions
def test_a_degenerate_map_warns_and_an_exact_one_does_not(n_items):
    X = np.random.default_rng(0).normal(size=(n_items, 8))
    for shifted in (slice(n_items // 2), 0):
        far = X.copy()
        far[shifted, 0] += 30
        with pytest.warns(UserWarning, match="degenerate: .* of the pairs share a point"):
            fit(pdist(far))
    T = towns(n_items) + [[0, 0], [9, 0]] * (n_items // 2)
    assert procrustes(T, fit(pdist(T), n_init=6).embedding_)[2] < 1e-4


def test_other_warnings_and_the_limit():
    with pytest.warns(UserWarning, match="order of 15 dissimilarities cannot fix 12"):
        fit(pdist(towns(6)))
    with pytest.warns(UserWarning, match="all dissimilarities are equal"):
        fit(1 - np.eye(20))
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        fit(pdist(counts(30)), max_iter=2)
    with pytest.raises(ValueError, match=r"at most 50,?000 items.*fit a sample"):
        NonMetricMDS().fit(towns(50_001))
