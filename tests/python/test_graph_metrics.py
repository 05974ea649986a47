"""The graph methods in other metrics, on tables of distances, and on graphs made elsewhere."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn import manifold
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsRegressor, kneighbors_graph
from sklearn.pipeline import make_pipeline

import lowdim
from sheets import even_roll, r_squared, roll, with_signs_of

pytestmark = pytest.mark.filterwarnings("ignore:The map keeps only")
every_kind = pytest.mark.parametrize(
    "kind", [lowdim.Isomap, lowdim.LaplacianEigenmaps, lowdim.DiffusionMap]
)
X, T = even_roll(800)
NEW, NEW_TRUTH = even_roll(200, seed=1)
RNG = np.random.default_rng(0)
COUNTS = RNG.gamma(1, size=(240, 40)) * (RNG.uniform(size=(240, 40)) < 0.6)


@every_kind
@pytest.mark.parametrize("metric", ["cityblock", "correlation", "hamming", "jaccard", "braycurtis"])
def test_a_metric_gives_the_map_of_scipys_table(kind, metric):
    rows = COUNTS.round() if metric == "hamming" else COUNTS
    seen = rows > 0 if metric == "jaccard" else rows
    table = kind(metric="precomputed").fit(pdist(seen[:200], metric))
    placed = table.transform(cdist(seen[200:], seen[:200], metric))
    for form in (np.asarray, sparse.csr_array):
        model = kind(metric=metric).fit(form(rows[:200]))
        assert_allclose(model.embedding_, table.embedding_, atol=1e-5)
        assert_allclose(model.transform(form(rows[200:])), placed, atol=1e-5)
        assert_array_equal(model.transform(form(rows[:200])), model.embedding_)


def test_manhattan_isomap_is_scikit_learns():
    rows = RNG.normal(size=(300, 4)) * [4, 3, 2, 2]
    theirs = manifold.Isomap(n_neighbors=12, metric="manhattan").fit_transform(rows)
    ours = lowdim.Isomap(metric="manhattan").fit_transform(rows)
    assert_allclose(with_signs_of(ours, theirs), theirs, atol=1e-4)


@every_kind
def test_a_euclidean_table_gives_the_map_of_its_rows(kind):
    rows = np.vstack([X, X[:20], X[:300] + [200, 0, 0]])
    with pytest.warns(UserWarning, match="split into 2"):
        table, plain = kind(metric="precomputed").fit(cdist(rows, rows)), kind().fit(rows)
    assert_allclose(table.embedding_, plain.embedding_, atol=1e-4)
    assert table.neighbor_recall_ == pytest.approx(plain.neighbor_recall_, abs=0.01)


def test_new_items_are_placed_from_their_distances(tmp_path):
    model = lowdim.Isomap(metric="precomputed").fit(cdist(X, X))
    assert r_squared(model.transform(cdist(NEW, X)), NEW_TRUTH) > 0.98
    assert model.novelty(cdist(NEW, X)).max() < 2 < model.novelty(cdist(NEW + 50, X)).min()
    model.save(tmp_path / "model.npz")
    assert (tmp_path / "model.npz").stat().st_size < 100 * len(X)  # The table is not kept.
    assert not hasattr(model, "inverse_transform")
    with pytest.raises(ValueError, match="negative"):
        model.transform(-cdist(NEW, X))
    with pytest.raises(ValueError, match="NaN"):
        model.transform(np.nan * cdist(NEW, X))


def test_a_table_is_split_both_ways_in_a_cross_validation_and_matched_by_name():
    pipeline = make_pipeline(lowdim.Isomap(metric="precomputed"), KNeighborsRegressor())
    assert cross_val_score(pipeline, cdist(X, X), T[:, 1], cv=10).mean() > 0.9
    names = [f"item {at}" for at in range(len(X))]
    table = pd.DataFrame(cdist(X, X), names, names)
    model = lowdim.Isomap(metric="precomputed").fit(table)
    assert_array_equal(model.transform(table.iloc[:5, ::-1]), model.embedding_[:5])


def test_unknown_pairs_are_refused():
    table = cdist(X[:50], X[:50])
    table[3, 4] = table[4, 3] = np.nan
    with pytest.raises(ValueError, match=r"Isomap needs every distance.*3 and 4"):
        lowdim.Isomap(metric="precomputed").fit(table)


def test_the_values_of_a_given_graph_do_not_matter():
    rows = np.c_[X / 200, np.ones(len(X))] * RNG.uniform(1, 3, (len(X), 1))
    model = lowdim.Isomap(metric="cosine")
    own = model.fit_transform(rows)
    graph = kneighbors_graph(rows, 15, mode="distance", metric="cosine")
    similarities = graph.maximum(graph.T)
    similarities.data = np.exp(-1e4 * similarities.data)
    for given in (graph, graph.power(2), graph > 0, similarities):
        assert_allclose(model.fit_transform(rows, neighbors=given), own, atol=1e-6)
        assert model.plan_["search"] == "given"


@pytest.mark.parametrize("kind", [lowdim.AffineLLE, lowdim.Isomap, lowdim.DiffusionMap])
def test_a_graph_of_few_neighbours_is_used_as_it_is(kind):
    graph = kneighbors_graph(X, 9).tolil()
    graph[7] = 0  # A row without any is searched for.
    model = kind().fit(X, neighbors=graph.tocsr())
    assert model.n_neighbors_ == 9
    expected = kind(n_neighbors=9).fit_transform(X, neighbors=kneighbors_graph(X, 9))
    assert_allclose(model.embedding_, expected, atol=1e-6)


def test_a_walk_converges_on_a_graph_whose_values_are_in_other_units():
    rows = RNG.normal(size=(700, 30))
    graph = 1e-3 * kneighbors_graph(rows, 9, mode="distance")
    given = lowdim.DiffusionMap(n_neighbors=9).fit(rows, neighbors=graph)
    assert_allclose(given.eigenvalues_, lowdim.DiffusionMap(n_neighbors=9).fit(rows).eigenvalues_)


@pytest.mark.parametrize("kind", [lowdim.AffineLLE, lowdim.Isomap])
def test_rows_without_a_direction_are_counted(kind):
    rows = np.vstack([COUNTS, np.zeros((3, 40))])
    with pytest.warns(UserWarning, match="3 of the 243 rows are all zero"):
        kind(metric="cosine").fit(rows)


@pytest.mark.slow
def test_many_wide_rows_are_searched_approximately_unless_they_are_whitened():
    rng = np.random.default_rng(0)
    rows = np.sin(rng.uniform(size=(14_000, 3)) @ rng.normal(scale=4, size=(3, 60)))
    rows += rng.normal(scale=0.01, size=rows.shape)
    model = lowdim.Isomap(3).fit(rows)
    assert model.plan_["search"] == "approximate"
    exact = lowdim.Isomap(3).fit_transform(rows, neighbors=kneighbors_graph(rows, 12))
    assert r_squared(model.embedding_, exact) > 0.999
    assert lowdim.Isomap(3, whiten=True).fit(rows).plan_["search"] == "exact"


@pytest.mark.slow
def test_paths_that_cannot_fit_in_memory_are_refused_at_once():
    with pytest.raises(ValueError, match=r"rows need 750 GB.*n_landmarks"):
        lowdim.Isomap(n_landmarks=None).fit(roll(250_000)[0])
