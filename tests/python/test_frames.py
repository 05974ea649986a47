"""Frames of every library give the same numbers, and two inputs are matched by their names."""

import datetime
import pickle
import sys
import tracemalloc
from decimal import Decimal

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_iris

import lowdim
from lowdim import PCoA, TableEncoder, explain, metrics, plot
from lowdim._frames.labels import label_codes
from lowdim._frames.names import match

X = np.random.default_rng(0).normal(size=(40, 3))
FRAME = pd.DataFrame(X, [f"r{at}" for at in range(40)], list("abc"))
STEPS = np.arange(40)
LIBRARIES = [dict, pd.DataFrame, pl.DataFrame, pa.table]


@given(
    st.lists(st.sampled_from("abAcd"), min_size=1), st.lists(st.sampled_from("abAcd"), min_size=1)
)
def test_a_match_gives_each_name_its_own_column_or_refuses(wanted, given):
    try:
        places = match(wanted, given, "X")
    except ValueError:
        assert len({*given}) < len(given) or len({*wanted}) < len(wanted) or {*wanted} - {*given}
    else:
        places = range(len(given)) if places is None else places
        assert [given[at].lower() for at in places] == [name.lower() for name in wanted]
        assert len({*places}) == len(wanted)


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(
    "cell",
    [
        lambda at: Decimal(at) / 4,
        lambda at: datetime.date(2020, 1, 1) + datetime.timedelta(at),
        lambda at: datetime.datetime(2020, 1, 1, 0, at, tzinfo=datetime.UTC),
        lambda at: datetime.timedelta(hours=at),
        lambda at: f"{at}.5",
    ],
)
def test_decimals_dates_durations_and_spelt_numbers_are_numbers(library, cell):
    table = library({"v": [*map(cell, range(39)), None]})
    assert_allclose(TableEncoder("range").fit_transform(table).ravel(), np.r_[0:39, 19] / 38)
    expected = explain({"v": np.r_[0:39, np.nan]}, STEPS < 20)[True][0]
    assert explain(table, STEPS < 20)[True][0][:2] == ("v", pytest.approx(expected.effect))


@pytest.mark.parametrize("convert", [lambda t: t, pl.from_pandas, pa.table])
@pytest.mark.parametrize("when", [pd.date_range("2020", periods=40), pd.to_timedelta(STEPS, "D")])
def test_an_estimator_names_all_the_columns_that_it_cannot_take(convert, when):
    table = FRAME.reset_index(drop=True).assign(on=STEPS < 9, when=when, word="w")
    with pytest.raises(ValueError, match=r"not numeric: 'when', 'word'\..*TableEncoder"):
        PCoA().fit(convert(table))
    expected = PCoA().fit_transform(np.c_[X, STEPS < 9])
    assert_allclose(PCoA().fit_transform(convert(table.iloc[:, :4])), expected)


def test_text_among_numbers_is_refused_and_codes_stay_whole():
    table = {"age": [20, 21, 80, "?"], "kids": ["1", "2", "3+", "1"], "c": [2**60, 2**60 + 1] * 2}
    with pytest.raises(ValueError, match=r"'age' \('\?'\), 'kids' \('3\+'\)"):
        TableEncoder().fit(table)
    encoder = TableEncoder(categorical=list(table)).fit(table)
    assert encoder.categories_["c"] == [str(2**60), str(2**60 + 1)]
    assert encoder.transform(table).sum() == 12


@pytest.mark.parametrize("n_levels", [300, 3000])
def test_no_level_vanishes(n_levels):
    rows = TableEncoder().fit_transform({"c": [f"c{at}" for at in range(n_levels)] * 3})
    assert sparse.issparse(rows) == (n_levels > 1000)
    assert_array_equal(rows.sum(axis=0), np.full(n_levels, 3))


def test_declared_levels_and_spellings():
    order = ["lo", "mid", "hi"]
    table = pl.DataFrame({"c": pl.Series(order[::-1], dtype=pl.Enum(order))})
    assert TableEncoder().fit(table).categories_ == {"c": order}
    codes = pd.Series([3, 1], dtype=pd.ArrowDtype(pa.dictionary(pa.int32(), pa.int64())))
    assert TableEncoder().fit(codes.to_frame("c")).categories_ == {"c": ["1", "3"]}
    assert TableEncoder().fit_transform({"c": ["\u00e9", "e\u0301"]}).tolist() == [[1], [1]]
    with pytest.warns(UserWarning, match="only in case.*'PARIS' and 'Paris'"):
        TableEncoder().fit({"c": ["Paris", "PARIS"]})


@pytest.mark.parametrize("scale", ["standard", "robust", "rank", "range"])
def test_rounding_is_not_scaled_up(scale):
    table = {"a": [0.3, 0.1 + 0.2] * 4}
    assert np.ptp(TableEncoder(scale).fit_transform(table)) < 1e-12
    assert explain(table, [0, 1] * 4)[0] == []


def peak_bytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.slow
def test_memory_follows_the_stored_values():
    rows = sparse.random(5000, 5000, 0.001, "csr", random_state=np.random.default_rng(0))
    assert peak_bytes(lambda: TableEncoder("none").fit_transform(rows)) < 2e7
    codes = np.arange(16_000)
    table = {"customer": [f"c{at}" for at in codes // 4]}
    assert peak_bytes(lambda: explain(table, codes // 8)) < 2.5e8


def test_explain_leaves_out_missing_cells_and_thin_columns():
    found = explain({"c": [None, None, "x", "y", "x", "y", "x", "y"]}, list("aaaabbbb"))["a"]
    assert [difference.effect for difference in found] == [0, 0]
    table = {"thin": np.r_[9, [np.nan] * 19, X[:20, 0]], "real": X[:, 1] + (STEPS < 20)}
    assert [difference.column for difference in explain(table, STEPS < 20)[True]] == ["real"]
    assert explain(table, STEPS < 20, direction="higher")[False] == []


def test_explain_follows_the_index():
    groups = pd.Series(X[:, 0] > 0, FRAME.index)
    assert explain(FRAME, groups[::-1]) == explain(FRAME, groups)
    with pytest.raises(ValueError, match="groups lacks rows that X needs: r0"):
        explain(FRAME, groups.rename({"r0": "q"}))
    table = pd.DataFrame({"v": [0, 0, 1, 5, 5, 6]})[::-1]
    with pytest.warns(UserWarning, match="matched by those numbers"):
        assert explain(table, pd.Series(list("aaabbb")))["b"][0].effect > 8


def test_plots_and_metrics_follow_the_index():
    def drawn(Y, color, arrows):
        ax = plot.embedding(Y, color, arrows=arrows, ax=Figure().add_subplot())
        return ax.collections[0].get_facecolors().tolist(), [text.xy for text in ax.texts]

    model = PCoA().fit(FRAME)
    Y = pd.DataFrame(model.embedding_, FRAME.index)
    for given_map in (Y, model):
        np.testing.assert_equal(
            drawn(given_map, FRAME["a"][::-1], FRAME[::-1]), drawn(Y, X[:, 0], FRAME)
        )
    with pytest.raises(ValueError, match="different orders"):
        drawn(model.embedding_, FRAME["a"], FRAME[::-1])
    with pytest.warns(UserWarning, match="'word' get no arrows"):
        drawn(Y, None, FRAME.assign(word="w"))
    assert metrics.distance_error(FRAME, Y[::-1]) == metrics.distance_error(X, model.embedding_)
    assert plot.interactive(Y, FRAME[::-1]).html == plot.interactive(Y, FRAME).html


@pytest.mark.parametrize("names", [list("abc"), [400, 500, 600]])
@pytest.mark.parametrize("make", [PCoA, TableEncoder])
def test_transform_finds_columns_by_name(make, names):
    table = pd.DataFrame(X, columns=names)
    model = make().fit(table)
    assert_array_equal(model.transform(table.iloc[:, ::-1]), model.transform(table))
    with pytest.raises(ValueError, match=f"lacks columns that the model needs: {names[0]}"):
        model.transform(table.set_axis(["z", *names[1:]], axis=1))


@pytest.mark.filterwarnings("ignore:Variable names are not unique")
def test_names_that_repeat_must_keep_their_order():
    table = pd.DataFrame(X, columns=list("aab"))
    assert_array_equal(TableEncoder("none").fit(table).transform(table.assign(z=0)), X)
    cells = anndata.AnnData(X, FRAME[[]], pd.DataFrame(index=list("aba")))[:, [0, 2, 1]].copy()
    model = PCoA().set_output(transform="pandas").fit(cells)
    cells.obsm["map"] = model.transform(cells)
    with pytest.raises(ValueError, match="Several columns are named a"):
        model.transform(cells[:, ::-1])


def test_masked_arrays_and_a_series_of_vectors():
    for rows in (np.ma.array(X), pd.Series(list(X)), pl.DataFrame({"v": X})):
        assert_array_equal(PCoA().fit_transform(rows), PCoA().fit_transform(X))
    masked = np.ma.array(X, mask=np.eye(40, 3))
    with pytest.raises(ValueError, match="NaN at row 0"):
        PCoA().fit(masked)
    assert TableEncoder("none").fit_transform(masked)[0, 0] == np.median(X[1:, 0])


def test_unknown_labels_in_any_container():
    labels = ["x", -1, "y", "x"]
    masked = np.ma.masked_array([5, 6, 7, 5], [0, 1, 0, 0])
    for y in (labels, np.array(labels), masked, pd.Series(labels, list("abcd"))[::-1]):
        assert label_codes(y, 4, list("abcd")).tolist() == [0, -1, 1, 0]


@pytest.mark.parametrize("metric", ["cosine", "correlation", "jaccard", "braycurtis"])
def test_unsorted_sparse_rows_may_be_read_only(metric):
    rows = sparse.csr_matrix(([1.0, 2, 3, 5], [1, 0, 1, 0], [0, 2, 4]))
    rows.data.flags.writeable = rows.indices.flags.writeable = False
    assert lowdim.nearest_neighbors(rows, 1, metric=metric)[1].tolist() == [[1], [0]]


@pytest.mark.parametrize("name", ["PCoA", "NNDP", "NeighborMap", "NeighborIndex"])
@pytest.mark.filterwarnings("ignore")
def test_bray_curtis_warns_of_negative_values(name):
    with pytest.warns(UserWarning, match="some values are negative"):
        getattr(lowdim, name)(metric="braycurtis").fit(X + 1)


def test_a_model_notices_that_its_memory_map_was_written_again(tmp_path):
    np.save(path := tmp_path / "rows.npy", X)
    model = lowdim.NeighborMap().fit(np.load(path, mmap_mode="r"))
    twin, expected = pickle.loads(pickle.dumps(model)), model.transform(X + 0.1)
    # Windows lets nobody shorten a mapped file, but its bytes can still change.
    with path.open("r+b" if sys.platform == "win32" else "wb") as file:
        np.save(file, X[:2])
    for use in (
        lambda: model.transform(X),
        lambda: model.save(tmp_path / "m"),
        lambda: pickle.dumps(model),
    ):
        with pytest.raises(ValueError, match="has changed since the fit"):
            use()
    assert_array_equal(twin.transform(X + 0.1), expected)


def test_partial_fit_refuses_sorted_chunks():
    rows = load_iris().data
    model = lowdim.NNDP(random_state=0).partial_fit(rows[:50])
    before = model.transform(rows)
    with pytest.raises(ValueError, match="shuffle the data"):
        model.partial_fit(rows[50:100])
    assert_array_equal(model.transform(rows), before)
