import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.manifold import smacof
from sklearn.model_selection import GridSearchCV

from lowdim import NNDP
from lowdim.metrics import distance_error

pytestmark = pytest.mark.filterwarnings("error")


def fit(distances, **parameters):
    return NNDP(metric="precomputed", **{"random_state": 0} | parameters).fit(distances)


def towns(count, seed=0):
    return np.random.default_rng(seed).uniform(0, 1, (count, 2)) * [3, 1]


def roads(count):
    """Distances with detours, which no flat map keeps exactly."""
    straight = pdist(towns(count))
    return squareform(straight * np.random.default_rng(1).uniform(1, 1.5, len(straight)))


@pytest.mark.parametrize("count", [10, 40, 200])
@pytest.mark.parametrize("kind", ["roads", "globe"])
def test_every_seed_matches_smacof(kind, count):
    angles = pdist(np.random.default_rng(0).normal(size=(count, 3)), "cosine")
    D = roads(count) if kind == "roads" else squareform(np.arccos(1 - angles))
    centring = np.eye(count) - 1 / count
    values, vectors = np.linalg.eigh(-0.5 * centring @ D**2 @ centring)
    start = vectors[:, -2:] * np.sqrt(values[-2:])
    theirs = smacof(D, init=start, n_init=1, eps=1e-9, max_iter=1000)[0]
    bound = 1.0001 * distance_error(D, theirs, metric="precomputed")
    for seed in range(4):
        Y = fit(D, random_state=seed).embedding_
        assert distance_error(D, Y, metric="precomputed", rescale=False) <= bound


def test_large_tables_are_unfolded_and_mirrored():
    D, Y = roads(300), towns(300)
    forms = D, squareform(D), np.where(np.tri(300, k=-1), D, np.nan)
    assert len({distance_error(form, Y, metric="precomputed") for form in forms}) == 1


def test_all_forms_of_a_table_give_one_map():
    D = roads(12)
    expected = fit(D).embedding_
    names = [f"town {number}" for number in range(12)]
    labelled = pd.DataFrame(D, index=names, columns=names)
    one_triangle = np.where(np.tri(12, k=-1), D, np.nan)
    for form in (squareform(D), labelled, labelled[names[::-1]], one_triangle, D.tolist()):
        np.testing.assert_array_equal(fit(form).embedding_, expected)
    model = fit(labelled)
    np.testing.assert_allclose(model.transform(labelled[names[::-1]]), expected, atol=1e-12)
    with pytest.raises(ValueError, match="needs: town 0"):
        fit(labelled.rename(columns={"town 0": "village"}))


@pytest.mark.parametrize("unit", [1e-300, 1, 1e300])
def test_unknown_pairs_carry_no_weight(unit):
    T = towns(200)
    given = pdist(T)
    given[np.random.default_rng(0).random(len(given)) < 0.3] = np.nan
    assert distance_error(T, fit(given * unit).embedding_ / unit, rescale=False) < 1e-3


@pytest.mark.parametrize("weighting", [None, "sammon"])
def test_new_items_are_placed_from_some_of_their_distances(weighting):
    T, new = towns(60), 1.5 * towns(30, seed=1)
    model = fit(pdist(T), weighting=weighting)
    given = cdist(new, T)
    partial = np.where(np.random.default_rng(0).random(given.shape) < 0.7, np.nan, given)
    np.testing.assert_allclose(cdist(model.transform(partial), model.embedding_), given, atol=1e-3)
    assert model.score(partial) > -1e-4
    partial[3] = np.nan
    with pytest.raises(ValueError, match="Row 3 has no known distance"):
        model.transform(partial)


@pytest.mark.parametrize("far", [1e2, 1e4, 1e12])
def test_a_far_item_leaves_the_others_alone(far):
    T = np.r_[towns(40), [[far, far]]]
    Y = fit(pdist(T)).embedding_
    assert distance_error(T[:40], Y[:40], rescale=False) < 0.01
    assert distance_error(T, Y, rescale=False) < 1e-4


def test_weights_warm_start_and_search():
    D = roads(30)
    weights = np.r_[np.ones(25), np.zeros(5)]
    model = NNDP(metric="precomputed", warm_start=True, random_state=0).fit(
        D, sample_weight=weights
    )
    np.testing.assert_allclose(
        pdist(model.embedding_[:25]), pdist(fit(D[:25, :25]).embedding_), atol=0.01
    )
    last = model.loss_curve_[-1]
    assert model.fit(D, sample_weight=weights).loss_curve_[0] == pytest.approx(last, rel=1e-4)
    search = GridSearchCV(NNDP(metric="precomputed"), {"n_components": [1, 2]}, cv=2).fit(D)
    assert search.best_params_ == {"n_components": 2}


def test_faults_are_named_and_rounding_is_not():
    D = roads(10)
    fit(D + 1e-14 * np.random.default_rng(0).normal(size=D.shape))
    split = np.where(np.add.outer(np.arange(10), np.arange(10)) % 2, np.nan, D)
    for table, words in [
        (-D, "Negative"),
        (D * (1 + 0.01 * np.tri(10)), "symmetric"),
        (D + 0.01 * np.eye(10), "zero diagonal"),
        (np.exp(-D), "look like similarities"),
        (D[:, 1:], "square"),
        (np.ones(7), "Condensed"),
        (0 * D, "all rows are equal"),
        (split, "No chain of known distances"),
    ]:
        with pytest.raises(ValueError, match=words):
            fit(table)
    with pytest.raises(TypeError, match="sparse"):
        fit(sparse.csr_array(D))
    assert not hasattr(fit(D), "inverse_transform")
