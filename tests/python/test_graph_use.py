"""What the graph methods offer around their maps: new rows, other inputs, and scikit-learn."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neighbors import KNeighborsClassifier, KNeighborsTransformer, kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.utils.estimator_checks import check_estimator

import lowdim
from lowdim import AffineLLE, _core
from lowdim._runtime.context import running
from sheets import lifted, r_squared, roll

KINDS = [
    AffineLLE,
    lowdim.LocallyLinearEmbedding,
    lowdim.Isomap,
    lowdim.LaplacianEigenmaps,
    lowdim.DiffusionMap,
]
every_kind = pytest.mark.parametrize("kind", KINDS)
#: For inputs that are no sheets, and for the walks, which draw the long roll as a line.
poor_maps = pytest.mark.filterwarnings("ignore:.*(split|collapsed|keeps only)")
X, T = roll(1200)
NEW, NEW_TRUTH = roll(300, seed=1)
DIGITS, LABELS = load_digits(return_X_y=True)


@every_kind
@poor_maps
def test_scikit_learns_checks(kind):
    # Some of the checks fit on 10 rows.
    results = check_estimator(kind(n_neighbors=5), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@every_kind
@poor_maps
def test_fitted_rows_keep_their_places_and_no_row_depends_on_its_batch(kind):
    model = kind(n_neighbors=12).fit(X)
    assert_array_equal(model.transform(X), model.embedding_)
    assert_allclose(model.transform(X + 1e-9), model.embedding_, atol=1e-2 * model.embedding_.std())
    assert_array_equal(model.inverse_transform(model.embedding_), X)
    Y = model.transform(NEW)
    assert_array_equal(np.vstack([model.transform(row[None]) for row in NEW[:20]]), Y[:20])
    assert_array_equal(model.transform(np.tile(NEW, (70, 1)))[-300:], Y)
    assert_array_equal(pickle.loads(pickle.dumps(model)).transform(NEW), Y)


@pytest.mark.parametrize("model", [AffineLLE(), AffineLLE(n_landmarks=3000), lowdim.Isomap()])
def test_new_rows_go_to_the_map_and_back(model):
    Y = model.fit(roll(6000)[0]).transform(NEW)
    assert r_squared(Y, NEW_TRUTH) > 0.99
    assert np.median(np.linalg.norm(model.inverse_transform(Y) - NEW, axis=1)) < 0.1
    assert -0.03 < model.score(NEW) < 0


@poor_maps
def test_unseen_digits_land_among_their_own():
    train, test, labels, truth = train_test_split(DIGITS, LABELS, random_state=0)
    pipeline = make_pipeline(AffineLLE(), KNeighborsClassifier()).fit(train, labels)
    assert pipeline.score(test, truth) > 0.8


def test_the_score_picks_the_right_dimension_in_a_search():
    pipeline = make_pipeline(StandardScaler(), AffineLLE()).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {"affinelle__n_components": [1, 2]}, cv=3).fit(X)
    assert search.best_params_ == {"affinelle__n_components": 2}
    assert list(search.transform(NEW).columns) == ["affinelle0", "affinelle1"]


@pytest.mark.parametrize("parameters", [{}, {"whiten": False}, {"n_landmarks": 1500}])
def test_novelty_singles_out_rows_off_the_sheet(parameters):
    def embedded(rows):
        return np.c_[rows, np.zeros(len(rows))]

    model = AffineLLE(**parameters).fit(embedded(roll(10_000)[0]))
    assert np.quantile(model.novelty(embedded(NEW)), 0.97) < 1
    assert model.novelty(embedded(NEW + [0, 40, 0])).min() > 2
    assert model.novelty(embedded(NEW) + [0, 0, 0, 6]).min() > 2  # Whitening drops this column.
    assert model.novelty([[0, 10, 0, 0]])[0] > 2


@every_kind
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@poor_maps
def test_sparse_rows_give_the_dense_map(kind, dtype):
    rows = DIGITS[:400].astype(dtype)
    dense, packed = kind(n_neighbors=12).fit(rows), kind(n_neighbors=12).fit(sparse.csc_array(rows))
    assert_allclose(packed.embedding_, dense.embedding_, atol=1e-9)
    new = DIGITS[400:450]
    assert_allclose(packed.transform(sparse.csr_array(new)), dense.transform(new), atol=1e-9)


@pytest.mark.parametrize("parameters", [{}, {"n_landmarks": 500}])
def test_cosine_ignores_the_length_of_each_row(parameters):
    rows = lifted(np.c_[X, np.full(len(X), 60)], 6)
    lengths = np.random.default_rng(0).lognormal(size=(len(rows), 1))
    model = AffineLLE(metric="cosine", **parameters).fit(rows * lengths)
    assert_allclose(
        model.embedding_, AffineLLE(**parameters).fit_transform(normalize(rows)), atol=1e-5
    )
    assert_allclose(model.transform(7 * rows), model.embedding_, atol=1e-6)
    assert model.score(rows) > -0.05


@pytest.mark.parametrize(
    "model", [AffineLLE(method="standard", whiten=False), lowdim.Isomap(), lowdim.DiffusionMap()]
)
@poor_maps
def test_neighbours_found_elsewhere(model):
    own = model.fit_transform(X)
    with_self = KNeighborsTransformer(n_neighbors=20).fit_transform(X)
    for graph in (kneighbors_graph(X, 12, mode="distance"), with_self):
        assert_allclose(model.fit_transform(X, neighbors=graph), own, atol=1e-5)


@poor_maps
def test_given_neighbours_replace_the_search():
    rows = np.r_[np.arange(len(X)), np.zeros(30, int)]
    graph = kneighbors_graph(X[rows], 12, mode="distance")
    model, squashed = AffineLLE(whiten=False), X[rows] * [1, 10, 1]
    assert r_squared(model.fit_transform(squashed), T[rows]) < 0.5
    assert r_squared(model.fit_transform(squashed, neighbors=graph), T[rows]) > 0.9


@pytest.mark.parametrize(
    ("graph", "error", "words"),
    [
        (np.zeros((1200, 1200)), TypeError, "sparse matrix"),
        (kneighbors_graph(X[:100], 12), ValueError, "shape"),
        (kneighbors_graph(X, 5), ValueError, "lists 5 other rows"),
        (-kneighbors_graph(X, 12), ValueError, "negative"),
        (kneighbors_graph(X, 12) * np.nan, ValueError, "NaN"),
    ],
)
def test_bad_neighbours(graph, error, words):
    with pytest.raises(error, match=words):
        AffineLLE(n_neighbors=12).fit(X, neighbors=graph)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (AffineLLE(0), "n_components must be"),
        (AffineLLE(4), "n_components=4.*n_features=3"),
        (AffineLLE(n_neighbors=2), "n_neighbors of at least 3"),
        (AffineLLE(n_neighbors=1001), "n_neighbors must be"),
        (AffineLLE(method="hessian", n_neighbors=5), "n_neighbors of at least 6"),
        (AffineLLE(method="lle"), "method must be"),
        (AffineLLE(whiten="yes"), "whiten must be"),
        (AffineLLE(n_landmarks=10), "n_landmarks=10 must be above"),
        (AffineLLE(reg=-1), "reg must be"),
        (AffineLLE(metric="manhattan"), "'manhattan': AffineLLE needs coordinates"),
        (AffineLLE(label_weight=2), "label_weight must be"),
        (AffineLLE(label_weight=0.5), "needs labels"),
        (AffineLLE(method="ltsa", restore_lengths=True), "restore_lengths=True is for"),
        (lowdim.LocalityPreservingProjection(metric="precomputed"), "needs coordinates"),
        (lowdim.Isomap(metric="manhattan", whiten=True), "whiten=True needs coordinates"),
        (AffineLLE(eigen_solver="arpack"), "eigen_solver must be"),
        (lowdim.Isomap("mle"), "n_components must be"),
        (lowdim.Isomap(n_landmarks=2), "n_landmarks=2 must be above"),
        (lowdim.LaplacianEigenmaps(bandwidth=0), "bandwidth must be"),
        (lowdim.DiffusionMap(alpha=2), "alpha must be"),
        (lowdim.DiffusionMap(diffusion_time=-1), "diffusion_time must be"),
    ],
)
def test_bad_parameters(model, words):
    with pytest.raises(ValueError, match=words):
        model.fit(X)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (AffineLLE(), {"space": "whitened", "objective": "aligned weights", "solver": "direct"}),
        (AffineLLE(method="ltsa", n_landmarks=600), {"objective": "ltsa", "landmarks": 600}),
        (AffineLLE(3, whiten=False, eigen_solver="iterative"), {"solver": "iterative"}),
        (lowdim.Isomap(n_neighbors=9), {"space": "input", "neighbors": 9, "search": "exact"}),
        (lowdim.DiffusionMap(4), {"objective": "random walk", "landmarks": 0}),
    ],
)
@pytest.mark.slow
def test_the_plan_tells_what_ran(model, expected):
    assert model.fit(X).plan_.items() >= expected.items()


@pytest.mark.parametrize("options", [{"n_neighbours": 5}, {"method": "lle"}])
def test_the_core_refuses_an_option_that_it_does_not_know(options):
    with running(1) as context, pytest.raises((TypeError, ValueError), match=next(iter(options))):
        _core.fit_lle(_core.Rows(X), options, context)
