import numpy as np
import pandas as pd
import pytest
from matplotlib import colormaps, pyplot
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

from every_estimator import fitted, sheet, stopping_early
from lowdim import intrinsic_dimension, plot

pytestmark = stopping_early

X = sheet(60)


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
    assert legend_names(ax)[0] == "None"
    assert legend_names(ax)[20:] == ["11 others"]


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
