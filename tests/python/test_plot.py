import numpy as np
import pandas as pd
import pytest
from matplotlib import colormaps, pyplot
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

from every_estimator import fitted, sheet, stopping_early
from lowdim import NonMetricMDS, PCoA, intrinsic_dimension, plot

pytestmark = stopping_early

X = sheet(60)
NAMES = [f"site {at}" for at in range(60)]


@pytest.fixture
def ax():
    yield pyplot.subplots()[1]
    pyplot.close("all")


def legend_names(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_each_row_has_the_colour_of_its_label(ax):
    assert plot.embedding(X[:, :2], np.where(X[:, 0] < 1, "near", "far"), ax=ax) is ax
    markers = ax.collections[0]
    assert sorted(markers.get_offsets().tolist()) == sorted(X[:, :2].tolist())
    assert legend_names(ax) == ["far", "near"]
    far, near = (handle.get_color() for handle in ax.get_legend().legend_handles)
    expected = np.where(markers.get_offsets()[:, :1] < 1, near, far)
    assert_array_equal(markers.get_facecolors(), expected)


def test_values_get_a_colour_bar(ax):
    plot.embedding(X[:, :2], pd.Series(X[:, 0], name="depth"), ax=ax)
    depth = ax.collections[0].get_offsets()[:, 0]
    expected = colormaps["viridis"]((depth - depth.min()) / np.ptp(depth))
    assert_allclose(ax.collections[0].get_facecolors(), expected)
    assert ax.figure.axes[1].get_ylabel() == "depth"


def test_users_text_stays_text(ax):
    labels = ["_control", r"$\notmath$", "$5 to $10"] * 20
    Y = pd.DataFrame(X[:, :2], columns=["$^$", "$_$"])
    plot.embedding(Y, labels, color_name="$^^$", ax=ax)
    assert set(legend_names(ax)) == set(labels)
    plot.embedding(Y, X[:, 0], color_name="$^^$", ax=ax)
    ax.figure.canvas.draw()  # Read as mathematics, these would fail to parse.


def test_many_or_missing_labels(ax):
    plot.embedding(X[:, :2], [None] * 30 + [f"row {at}" for at in range(30)], ax=ax)
    assert legend_names(ax)[20:] == ["10 others", "missing"]


def test_a_large_map_is_an_image_that_shows_a_lone_row(ax):
    Y = np.random.default_rng(0).uniform(size=(60_000, 2))
    Y[0] = [3, 2]
    plot.embedding(Y, ax=ax)
    opacity = ax.images[0].get_array()[..., 3]
    assert opacity[-1, -1] > 0
    assert np.count_nonzero(opacity[:, 150:]) == 1


def test_three_components_and_one(ax):
    assert plot.embedding(X[:, :3], X[:, 0]).name == "3d"
    assert plot.embedding(X[:, :1], ax=ax).get_ylabel() == "row"


@pytest.mark.parametrize(
    ("data", "metric", "expected"),
    [
        (X, "euclidean", pdist(X)),
        (sparse.csr_array(X), "cosine", np.sqrt(2 * pdist(X, "cosine"))),
        (X, "braycurtis", pdist(X, "braycurtis")),
        (pd.DataFrame(squareform(pdist(X)), NAMES, NAMES)[NAMES[::-1]], "precomputed", pdist(X)),
        (np.where(np.tri(60), squareform(pdist(X)), np.nan), "precomputed", pdist(X)),
        (pdist(X), "precomputed", pdist(X)),
        (squareform(pdist(X)), "precomputed", pdist(X)),
    ],
)
def test_shepard_diagram(ax, data, metric, expected):
    plot.shepard(data, X[:, :2], metric=metric, ax=ax)
    assert_allclose(ax.collections[0].get_offsets(), np.c_[expected, pdist(X[:, :2])], atol=1e-9)


def test_shepard_diagram_of_many_pairs(ax):
    plot.shepard(sheet(500), sheet(500)[:, :2], n_pairs=20_000, ax=ax)
    assert ax.collections[0].get_array().sum() == 20_000


def test_the_monotone_fit_has_the_models_stress(ax):
    model = NonMetricMDS(1, metric="manhattan", n_init=1).fit(X)
    (line,) = plot.shepard(X, model, ax=ax).lines
    assert_allclose(line.get_xdata(), np.sort(pdist(X, "cityblock")))
    assert (np.diff(line.get_ydata()) >= 0).all()
    assert legend_names(ax) == [f"monotone fit, stress {model.stress_:.3f}"]


def test_the_axes_of_a_pcoa_show_their_shares(ax):
    variances = np.linalg.eigvalsh(np.cov(X.T))
    plot.embedding(PCoA().fit(X), ax=ax)
    assert ax.get_ylabel() == f"PCo 2 ({variances[-2] / variances.sum():.1%})"


@pytest.mark.parametrize("is_sparse", [False, True])
def test_arrows_point_up_the_slope_and_are_as_long_as_the_correlation(ax, is_sparse):
    Y, noise = X[:, :2], np.random.default_rng(0).normal(size=60)
    table = pd.DataFrame({"$up$": Y @ [1, 2], "weak": noise - Y[:, 0], "flat": 0.0})
    if not is_sparse:
        table.iloc[3, 0], table["soil"] = np.nan, "clay"
    plot.embedding(Y, arrows=sparse.csr_array(table) if is_sparse else table, ax=ax)
    labels = [text for text in ax.texts if text.get_text()]
    assert is_sparse or [label.get_text() for label in labels] == ["$up$", "weak"]
    up, weak = (label.xy - Y.mean(axis=0) for label in labels)
    assert up[1] / up[0] == pytest.approx(2)
    plane = np.c_[Y, np.ones(60)] @ np.linalg.lstsq(np.c_[Y, np.ones(60)], table["weak"])[0]
    assert np.hypot(*weak) / np.hypot(*up) == pytest.approx(np.corrcoef(plane, table["weak"])[0, 1])


def test_declared_levels_keep_their_order_and_colours(ax):
    def colours(labels):
        legend = plot.embedding(X[: len(labels), :2], labels).get_legend()
        pairs = zip(legend.get_texts(), legend.legend_handles, strict=True)
        return [(text.get_text(), tuple(handle.get_color())) for text, handle in pairs]

    labels = pd.Series(pd.Categorical(["high", "low", "mid"] * 20, ["low", "mid", "high"]))
    whole = colours(labels)
    assert [name for name, _ in whole] == ["low", "mid", "high"]
    assert colours(labels[labels != "low"]) == whole[1:]


def test_outliers_lie_beyond_the_colour_bar(ax):
    plot.embedding(X[:, :2], np.r_[1e6, 1e9, X[2:, 0]], ax=ax)
    assert_allclose(ax.figure.axes[1].get_ylim(), [X[2:, 0].min(), X[2:, 0].max()])


def test_colour_map_size_title_and_kind(ax):
    grades = np.arange(60) % 3
    plot.embedding(X[:, :2], grades, color_kind="scale", cmap="gray", size=7, title="$^$", ax=ax)
    markers = ax.collections[0]
    assert_allclose(np.unique(markers.get_facecolors()[:, 0]), [0, 0.5, 1], atol=0.01)
    assert (markers.get_sizes().tolist(), ax.get_title(), ax.get_legend()) == ([7], "$^$", None)
    plot.embedding(X[:, :2], grades / 2, color_kind="classes", ax=ax)
    assert legend_names(ax) == ["0", "0.5", "1"]
    ax.figure.canvas.draw()


def test_loss_curve(ax):
    plot.loss_curve(fitted("nndp"), ax=ax)
    assert_array_equal(ax.lines[0].get_ydata(), fitted("nndp").loss_curve_)


def test_dimension(ax):
    plot.dimension(X, [5, 9], ax=ax)
    expected = [[k, intrinsic_dimension(X, n_neighbors=k)] for k in (5, 9)]
    assert_array_equal(ax.lines[0].get_xydata(), expected)


def test_faults_are_named(ax):
    with pytest.raises(ValueError, match="color needs one entry for each of 60 rows"):
        plot.embedding(X, [1, 2], ax=ax)
    with pytest.raises(ValueError, match="does not describe the 5 rows"):
        plot.shepard(X, X[:5], ax=ax)
    with pytest.raises(ValueError, match="AffineLLE has no loss curve"):
        plot.loss_curve(fitted("affine-lle"), ax=ax)
