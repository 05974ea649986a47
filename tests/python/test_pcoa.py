"""PCoA against whole eigendecompositions in NumPy."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from communities import counts
from lowdim import PCoA

pytestmark = pytest.mark.filterwarnings("error")
#: One that is decomposed whole, and one of several ragged tiles that is iterated on.
both_solvers = pytest.mark.parametrize("n_items", [40, 451])


def centred(squares):
    return -0.5 * (squares - squares.mean(0) - squares.mean(1)[:, None] + squares.mean())


def assert_is_classical_scaling(model, D, atol=1e-7):
    values, vectors = np.linalg.eigh(centred(D**2))
    top = slice(None, -model.n_components - 1, -1)
    Y = vectors[:, top] * np.sqrt(values[top])
    Y *= np.sign(Y.max(axis=0) + Y.min(axis=0))
    assert_allclose(model.embedding_, Y, atol=atol * np.abs(Y).max())
    assert_allclose(model.eigenvalues_, values[top], rtol=atol)
    assert_allclose(model.explained_variance_ratio_, values[top] / values.sum(), rtol=atol)
    return values


@parametrize_with_checks([PCoA(), PCoA(metric="precomputed")])
def test_scikit_learn_contract(estimator, check):
    warnings.simplefilter("ignore")  # Its tiny samples are degenerate.
    check(estimator)


@both_solvers
@pytest.mark.parametrize(
    "metric",
    ["euclidean", "cityblock", "cosine", "correlation", "hamming", "jaccard", "braycurtis"],
)
def test_axes_shares_and_the_negative_eigenvalue(metric, n_items):
    X = counts(n_items)
    D = squareform(pdist(X > 0 if metric == "jaccard" else X, metric))
    for name, given in ((metric, X), (metric, sparse.csr_array(X)), ("precomputed", D)):
        model = PCoA(3, metric=name).fit(given)
        values = assert_is_classical_scaling(model, D)
        assert model.negative_eigenvalue_ == pytest.approx(values[0], abs=1e-3 * values[-1])
        assert_allclose(model.transform(given), model.embedding_, atol=1e-7 * D.max())


def test_a_flat_spectrum_needs_restarts_and_warns_if_they_run_out():
    X = np.random.default_rng(0).normal(size=(400, 2000))
    model = PCoA().fit(X)
    assert model.n_iter_ > 10
    assert_is_classical_scaling(model, squareform(pdist(X)), atol=1e-6)
    with pytest.warns(ConvergenceWarning, match="max_iter=3"):
        PCoA(max_iter=3).fit(X)


def test_a_table_in_single_precision():
    D = squareform(pdist(counts(451), "braycurtis")).astype(np.float32)
    assert_is_classical_scaling(PCoA(metric="precomputed").fit(D), D.astype(float))


@both_solvers
@pytest.mark.parametrize("correction", ["lingoes", "cailliez"])
def test_corrections(correction, n_items):
    D, identity = squareform(pdist(counts(n_items), "braycurtis")), np.eye(n_items)
    lowest = np.linalg.eigvalsh(centred(D**2))[0]
    if correction == "lingoes":
        constant, corrected = -lowest, np.sqrt(D**2 - 2 * lowest * (1 - identity))
    else:
        blocks = [[0 * D, 2 * centred(D**2)], [-identity, -4 * centred(D)]]
        constant = np.linalg.eigvals(np.block(blocks)).real.max()
        corrected = D + constant * (1 - identity)
    model = PCoA(metric="precomputed", correction=correction).fit(D)
    assert_allclose([model.additive_constant_, model.negative_eigenvalue_], [constant, lowest])
    assert assert_is_classical_scaling(model, corrected)[0] > -1e-10
    assert_allclose(model.transform(D), model.embedding_, atol=1e-7)


def test_new_euclidean_rows_go_where_pca_puts_them():
    X, new = counts(300), counts(20, seed=1)
    expected = np.abs(PCA(2, svd_solver="full").fit(X).transform(new))
    assert_allclose(np.abs(PCoA().fit(X).transform(new)), expected, atol=1e-5)
    model = PCoA(metric="precomputed", correction="cailliez").fit(pdist(X))
    assert model.additive_constant_ == model.negative_eigenvalue_ == 0
    assert_allclose(np.abs(model.transform(cdist(new, X))), expected, atol=1e-5)


def test_landmarks_come_close_and_say_so():
    X = counts(1500)
    exact, rough = (PCoA(metric="braycurtis", n_landmarks=n).fit(X) for n in (None, 500))
    assert (exact.plan_["exact"], rough.plan_["exact"], rough.plan_["landmarks"]) == (1, 0, 500)
    assert_allclose(np.abs(rough.embedding_), np.abs(exact.embedding_), atol=0.02)
    assert_allclose(rough.explained_variance_ratio_, exact.explained_variance_ratio_, rtol=0.01)
    assert_allclose(rough.transform(X), rough.embedding_, atol=1e-12)


@pytest.mark.slow
def test_rows_beyond_the_cache_are_measured_again():
    X = counts(9000, 5)
    assert_allclose(np.abs(PCoA().fit_transform(X)), np.abs(PCA(2).fit_transform(X)), atol=1e-6)


def test_doubtful_axes_warn():
    with pytest.warns(UserWarning, match="Only 1 of the n_components=2"):
        assert not PCoA().fit_transform(np.arange(300.0)[:, None])[:, 1].any()
    with pytest.warns(UserWarning, match="negative eigenvalue.*outweighs axis 2"):
        PCoA(metric="precomputed").fit(pdist(np.arange(30.0)[:, None]) ** 3)


def test_empty_samples_are_named():
    table = pd.DataFrame(counts(12), [f"s{at}" for at in range(12)])
    table.loc[["s3", "s7"]] = 0
    with pytest.warns(UserWarning, match="all zero, namely 's3' and 's7'"):
        PCoA(metric="braycurtis").fit(table)
    D = pd.DataFrame(squareform(pdist(table, "braycurtis")), table.index, table.index)
    refusal = pytest.raises(ValueError, match="between 's3' and 's7' is unknown")
    with pytest.warns(UserWarning, match="among 's3' and 's7'.*empty samples"), refusal:
        PCoA(metric="precomputed").fit(D)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("n_columns", [5, 60])
def test_landmarks_give_the_shares_of_all_rows(seed, n_columns):
    skewed = np.random.default_rng(0).lognormal(0, 2, (6000, n_columns))
    spiked = np.random.default_rng(0).normal(size=(6000, n_columns))
    spiked[:3, 4] += 1000
    for X in (skewed, spiked):
        variances = np.linalg.svd(X - X.mean(axis=0), compute_uv=False) ** 2
        shares = PCoA(n_landmarks=500, random_state=seed).fit(X).explained_variance_ratio_
        assert_allclose(shares, variances[:2] / variances.sum(), atol=0.002)
