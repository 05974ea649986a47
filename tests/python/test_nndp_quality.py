"""NNDP's maps are right, on the paper's figures, on real data and on hard inputs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from lowdim import NNDP, reference
from lowdim.datasets import chained_rings, twisted_band
from lowdim.metrics import distance_error, trustworthiness

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error")]


def bowl(n_rows):
    flat = np.random.default_rng(0).uniform(-1, 1, (n_rows, 2)) * [2, 1]
    return np.c_[flat, (flat**2).sum(axis=1) / 2]


def embed(X, **parameters):
    return NNDP(n_init=1, random_state=0, **parameters).fit_transform(X)


def test_pca_of_the_band_has_the_published_error():
    X = twisted_band()
    assert distance_error(X, PCA(2).fit_transform(X)) == pytest.approx(0.2434, abs=5e-5)


@pytest.mark.parametrize(("network", "n_seeds"), [("paper", 20), ("fast", 6)])
@pytest.mark.parametrize(("figure", "bound"), [(twisted_band, 0.160), (chained_rings, 0.188)])
def test_every_seed_beats_the_paper(figure, bound, network, n_seeds):
    X = figure()
    for seed in range(n_seeds):
        Y = NNDP(network=network, random_state=seed).fit_transform(X)
        assert distance_error(X, Y, rescale=False) <= bound


def test_the_reference_beats_the_paper():
    assert reference.NNDP(random_state=0).fit(twisted_band()).distance_error_ <= 0.1722


def test_nlpca_rebuilds_the_band_but_loses_its_distances():
    X = twisted_band()
    model = NNDP(network="paper", alpha=1, random_state=0).fit(X)
    assert np.linalg.norm(model.inverse_transform(model.embedding_) - X) < 0.05 * np.linalg.norm(
        X - 0.5
    )
    assert model.distance_error_ > 0.17


def test_digits_are_within_half_a_percent_of_mds():
    X = load_digits().data
    assert distance_error(X, embed(X)) < 1.005 * 0.3276  # scikit-learn's MDS from a classical start


OTHER_KINDS = {
    "unscaled measurements": lambda rng: load_breast_cancer().data,
    "binary": lambda rng: 1.0 * (rng.random((600, 40)) < rng.random(40) / 2),
    "one-hot": lambda rng: np.hstack([np.eye(k)[rng.integers(k, size=600)] for k in (3, 5, 20)]),
    "heavy tails": lambda rng: rng.standard_t(2, size=(600, 8)),
    "wide curves": lambda rng: rng.normal(size=(600, 300)).cumsum(axis=1),
    "more columns than rows": lambda rng: rng.normal(size=(80, 1000)) * rng.lognormal(size=1000),
}


@pytest.mark.parametrize("kind", OTHER_KINDS)
def test_the_defaults_come_near_free_points_on_other_data(kind):
    X = OTHER_KINDS[kind](np.random.default_rng(0))
    free = distance_error(X, embed(pdist(X), metric="precomputed"))
    assert NNDP(random_state=0).fit(X).distance_error_ < 1.02 * free + 5e-4


@pytest.mark.parametrize("n_components", [2, 10])
def test_unseen_digits_are_placed_and_rebuilt_better_than_by_pca(n_components):
    X, unseen = np.split(load_digits().data, [1400])
    errors = []
    for model in (NNDP(n_components, random_state=0).fit(X), PCA(n_components).fit(X)):
        places = model.transform(unseen)
        errors.append(
            [
                distance_error(unseen, places),
                np.linalg.norm(model.inverse_transform(places) - unseen),
            ]
        )
    assert (np.divide(*errors) < 0.97).all()


def test_more_rows_than_are_kept_at_hand_may_be_sorted():
    X = bowl(300_000).astype(np.float32)
    X = X[np.argsort(X[:, 0])]
    Y = embed(X, hidden_layer_sizes=(16,))
    assert distance_error(X[::300], Y[::300]) < 1.1 * distance_error(X[::300], embed(X[::300]))


@pytest.mark.parametrize("n_rows", [150, 600])
@pytest.mark.parametrize(
    "change",
    [
        lambda X: X * 1e-9,
        lambda X: X * 1e9,
        lambda X: X + 1e8,
        lambda X: np.c_[X * 1e-9, np.full(len(X), 1e9 + 0.1)],
        lambda X: np.r_[X, X[[0] * 30]],
        lambda X: np.r_[X, [[0, 30, 0]]],
        lambda X: np.r_[X, [[1e12, 0, 1e12]]],
    ],
    ids=["tiny", "huge", "offset", "constant column", "copies", "stray row", "far outlier"],
)
def test_hard_inputs_keep_the_quality_of_the_clean_one(change, n_rows):
    clean = bowl(n_rows)
    X = change(clean)
    Y = embed(X)
    assert distance_error(clean, Y[:n_rows]) < 1.1 * distance_error(clean, embed(clean))
    assert distance_error(X, Y, rescale=False) < 0.1
    assert len(np.unique(Y, axis=0)) == len(np.unique(X, axis=0))


@pytest.mark.parametrize(
    ("parameters", "n_columns"),
    [({"network": "paper"}, 3), ({"weighting": "sammon"}, 3), ({}, 200), ({}, 2500)],
)
def test_all_hard_kinds_at_once_on_the_other_paths(parameters, n_columns):
    clean = bowl(450) @ np.linalg.qr(np.random.default_rng(1).normal(size=(n_columns, 3)))[0].T
    X = 1e-9 * np.r_[clean, clean[[0] * 30], np.full((1, n_columns), 1e9)]
    Y = embed(np.c_[X, np.full(len(X), 1e9)], **parameters)
    assert distance_error(clean, Y[:450]) < 1.1 * distance_error(clean, embed(clean, **parameters))
    assert distance_error(X, Y, rescale=False) < 1e-3


@given(st.integers(-300, 300), st.sampled_from(["fast", "paper"]))
def test_the_map_scales_with_the_input(power, network):
    X, unit = bowl(30), 10.0**power
    plain, scaled = (
        NNDP(network=network, hidden_layer_sizes=8, n_init=1, random_state=0).fit(X * u)
        for u in (1, unit)
    )
    assert scaled.n_iter_ == plain.n_iter_
    np.testing.assert_allclose(scaled.embedding_ / unit, plain.embedding_, atol=1e-4)
    np.testing.assert_allclose(
        scaled.inverse_transform(scaled.embedding_) / unit,
        plain.inverse_transform(plain.embedding_),
        atol=1e-4,
    )


def test_far_rows_are_placed_at_their_distance():
    model = NNDP(n_init=1, random_state=0).fit(bowl(50))
    place = model.transform([[0, 0, 1e200]])
    assert np.linalg.norm(place / 1e200) == pytest.approx(1)
    assert np.linalg.norm(model.inverse_transform(place) / 1e200) == pytest.approx(1)


@pytest.mark.parametrize("n_components", [1, 2, 7])
def test_a_line_is_kept_exactly(n_components):
    X = np.random.default_rng(0).uniform(0, 10, (400, 1)) * [1, 2, 3, 4, 5]
    assert distance_error(X, embed(X, n_components=n_components), rescale=False) < 0.005


@pytest.mark.parametrize("n_rows", [2, 300, 20_000])
def test_equal_rows_are_refused_and_one_other_is_enough(n_rows):
    X = np.full((n_rows, 4), 2.5)
    with pytest.raises(ValueError, match="All rows are equal"):
        embed(X)
    X[1] += 1
    Y = embed(X, hidden_layer_sizes=8)
    assert np.linalg.norm(Y[0] - Y[1]) == pytest.approx(2, rel=0.01)


def test_sammon_weighting_favours_small_distances():
    X = load_digits().data[:300]
    given = pdist(X)
    plain, sammon = ((pdist(embed(X, weighting=w)) - given) ** 2 for w in (None, "sammon"))
    assert (sammon / given).sum() < (plain / given).sum()
    assert sammon.sum() > plain.sum()


def test_heavy_rows_are_mapped_better():
    X = load_digits().data[:600]
    heavy = NNDP(random_state=0).fit_transform(
        X, sample_weight=np.where(np.arange(600) < 30, 200, 1)
    )
    assert distance_error(X[:30], heavy[:30]) < 0.95 * distance_error(X[:30], embed(X)[:30])


def test_cosine_ignores_the_lengths_of_rows():
    X = bowl(100) + 1
    lengths = 2.0 ** (np.arange(100) % 9)[:, None]
    Y = embed(X * lengths, metric="cosine")
    np.testing.assert_array_equal(Y, embed(X, metric="cosine"))
    assert distance_error(normalize(X), Y, rescale=False) < 0.05


@pytest.mark.parametrize("n_columns", [200, 3000])
def test_sparse_rows_are_mapped_as_dense_ones(n_columns):
    rng = np.random.default_rng(0)
    topics = rng.random((4, n_columns)) < 0.1
    X = topics[np.arange(450) % 4] * (rng.random((450, n_columns)) < 0.7) * 1.0
    model = NNDP(random_state=0).fit(sparse.csr_array(X))
    np.testing.assert_allclose(model.transform(X), model.embedding_, atol=1e-3)
    assert NNDP(random_state=0).fit(X).distance_error_ == pytest.approx(model.distance_error_, 2e-3)
    assert model.distance_error_ < 0.95 * distance_error(X, PCA(2).fit_transform(X))


def test_sparse_rows_too_many_to_make_dense():
    """As a dense array, these would take 400 GB."""
    rng = np.random.default_rng(0)
    topics = np.arange(1_000_000) % 3
    columns = np.c_[topics, rng.integers(3, 50_000, len(topics))].ravel()
    values = np.tile([5.0, 1.0], len(topics))
    X = sparse.csr_array((values, columns, np.arange(0, len(values) + 1, 2)))
    Y = embed(X, hidden_layer_sizes=8)
    centres = [Y[topic::3].mean(axis=0) for topic in range(3)]
    np.testing.assert_allclose(pdist(centres), np.sqrt(52), rtol=0.05)


@pytest.mark.parametrize("n_far", [36, 150])
def test_far_rows_leave_the_map_of_the_others_as_good(n_far):
    X = load_digits().data
    far = 1e6 * np.random.default_rng(0).normal(size=(n_far, 64))
    plain, mixed = (NNDP(random_state=0).fit_transform(rows) for rows in (X, np.r_[X, far]))
    found = trustworthiness(X, mixed[: len(X)])
    assert found > trustworthiness(X, plain) - 0.01
    assert np.linalg.norm(mixed[len(X) :], axis=1).min() > 1e6
