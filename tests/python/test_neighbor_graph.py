"""One search for many fits, and the one check of graphs from elsewhere."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.neighbors import kneighbors_graph

import lowdim
from lowdim import NeighborGraph

pytestmark = pytest.mark.filterwarnings("ignore:The map keeps only")
X = lowdim.datasets.swiss_roll(900, random_state=0)[0]
RNG = np.random.default_rng(0)
WIDE = np.abs(RNG.normal(size=(300, 20)))
METHODS = {
    "lle": lowdim.AffineLLE(whiten=False),
    "classical": lowdim.LocallyLinearEmbedding(n_neighbors=10),
    "isomap": lowdim.Isomap(),
    "laplacian": lowdim.LaplacianEigenmaps(),
    "diffusion": lowdim.DiffusionMap(),
    "projection": lowdim.LocalityPreservingProjection(),
}
TAKERS = [
    lowdim.AffineLLE,
    lowdim.Isomap,
    lowdim.LocalityPreservingProjection,
    lowdim.NeighborMap,
    lowdim.NeighborClustering,
]


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "precomputed"])
def test_the_lists_are_those_of_brute_force(metric):
    table = cdist(WIDE, WIDE, "cityblock" if metric in ("manhattan", "precomputed") else metric)
    graph = NeighborGraph(table if metric == "precomputed" else WIDE, 7, metric=metric)
    assert_array_equal(graph.indices, np.argsort(table, axis=1)[:, 1:8])
    assert_allclose(graph.distances, np.sort(table, axis=1)[:, 1:8], atol=1e-12)
    assert_array_equal(
        graph.to_sparse()[np.arange(300), graph.indices[:, 3]].A1, graph.distances[:, 3]
    )
    assert graph.recall == 1
    assert_array_equal(pickle.loads(pickle.dumps(graph)).indices, graph.indices)


@pytest.mark.parametrize("is_table", [False, True])
def test_copies_count_once(is_table):
    order = np.r_[0, 0, 0, np.arange(300), 5]
    rows = WIDE[order]
    options = {"metric": "precomputed"} if is_table else {}
    graph = NeighborGraph(cdist(rows, rows) if is_table else rows, 5, **options)
    assert_array_equal(order[graph.indices], NeighborGraph(WIDE, 5).indices[order])


def test_an_approximate_graph_knows_its_recall():
    rows = load_digits().data
    graph, exact = (NeighborGraph(rows, 10, exact=e, random_state=0) for e in (False, True))
    found = np.mean(graph.distances <= exact.distances[:, -1:])
    assert found > 0.94 and abs(graph.recall - found) < 0.03


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("kind", ["roll", "noisy", "grid", "copies"])
def test_a_graph_gives_the_map_of_the_rows(name, kind):
    rows = {
        "roll": X,
        "noisy": X + RNG.normal(scale=0.2, size=X.shape),
        "grid": np.array([(u, v, 0.0) for u in range(30) for v in range(12)]),
        "copies": np.r_[X, X[:50], 100 * RNG.normal(size=(3, 3))],
    }[kind]
    model, graph = METHODS[name], NeighborGraph(rows)
    own = model.fit_transform(rows)
    assert_array_equal(model.fit_transform(rows, neighbors=graph), own)
    assert_array_equal(model.fit_transform(graph), own)
    assert model.plan_["search"] == "given"


@pytest.mark.parametrize("metric", ["cosine", "manhattan"])
def test_a_graph_in_another_metric_gives_the_map_of_the_rows(metric):
    rows = sparse.csr_array(WIDE)
    model = lowdim.Isomap(metric=metric)
    given = model.fit_transform(rows, neighbors=NeighborGraph(rows, metric=metric))
    assert_allclose(given, model.fit_transform(rows), atol=1e-9)


@pytest.mark.parametrize("form", ["graph", "distances", "similarities"])
def test_the_graph_chooses_the_neighbours_and_not_the_rows(form):
    """The longest edges in the rows are those between the batches, which must stay."""
    batch = np.arange(len(X)) % 2
    graph = NeighborGraph(X, 40)
    if form != "graph":
        graph = graph.to_sparse()
        graph.data = np.exp(-graph.data) if form == "similarities" else graph.data
    model = lowdim.Isomap().fit(np.c_[X, 8 * batch], neighbors=graph)
    assert model.component_labels_.max() == 0


@pytest.mark.parametrize("kind", TAKERS)
@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (kneighbors_graph(RNG.permutation(X), 12), "stale"),
        (NeighborGraph(RNG.permutation(X)), "stale"),
        (NeighborGraph(X[:100]), r"shape \(100, 100\), but X has 900"),
        (kneighbors_graph(X, 12)[:, :100], "not square"),
        (kneighbors_graph(X, 5), "lists 5 other rows"),
        (NeighborGraph(X, 5), "lists 5 other rows"),
        (-kneighbors_graph(X, 12), "negative"),
        (0 * kneighbors_graph(X, 12), "list no other row"),
        (sparse.eye(900), "list no other row"),
    ],
)
def test_every_estimator_refuses_the_same_graphs(kind, graph, words):
    with pytest.raises(ValueError, match=words):
        kind(n_neighbors=12).fit(X, neighbors=graph)


def test_rows_that_change_after_the_search_make_the_graph_stale():
    rows = X.copy()
    graph = NeighborGraph(rows)
    RNG.shuffle(rows)
    with pytest.raises(ValueError, match="stale"):
        lowdim.Isomap().fit(rows, neighbors=graph)


def test_a_graph_method_needs_rows():
    with pytest.raises(ValueError, match="Isomap needs X"):
        lowdim.Isomap().fit(None, neighbors=kneighbors_graph(X, 12))
