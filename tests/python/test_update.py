"""New rows on an explored map, and the new groups among them."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits

import lowdim
from kinds import TOPICS, CountingEncoder, cells, kinds_of, posts, wines

OLD, NEW = kinds_of(200, 150, 100), kinds_of(40, 30, 20, 35)
AXES = ["component1", "component2"]

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def found():
    return lowdim.explore(wines(OLD), label="grape")


@pytest.mark.parametrize(
    ("make", "keywords", "terms"),
    [
        (wines, {"label": "grape"}, ["tannin"]),
        (lambda *a: pl.from_pandas(wines(*a)), {"label": "grape"}, ["tannin"]),
        (posts, {"encoder": "tf-idf"}, TOPICS[3].split()),
        (posts, {"encoder": CountingEncoder()}, TOPICS[3].split()),
        (cells, {}, [f"M{at}" for at in range(15, 20)]),
    ],
    ids=["pandas", "polars", "tf-idf", "function", "cells"],
)
@pytest.mark.parametrize("is_saved", [False, True])
def test_a_new_group_gets_an_island_a_number_and_a_name(make, keywords, terms, is_saved):
    old = lowdim.explore(make(OLD), **keywords).rename({1: "mine"})
    if is_saved:
        old.save("m.npz")
        old = lowdim.load("m.npz", encoder=keywords.get("encoder"))
    with pytest.warns(UserWarning, match="3. of the new rows look like a group"):
        old.transform(make(NEW, 1))
    updated = old.update(make(NEW, 1))
    rows, clusters = updated.rows, updated.clusters
    for name in (*AXES, "cluster", "cluster_name", "cluster_probability"):
        assert_array_equal(np.asarray(rows[name])[:450], np.asarray(old.rows[name]))
    assert_array_equal(np.asarray(rows["cluster"])[450:], NEW)
    assert list(rows["batch"]) == [0] * 450 + [1] * 125
    assert list(clusters["change"]) == ["steady"] * 3 + ["new"]
    assert list(clusters["added"]) == [40, 30, 20, 35]
    assert any(term in clusters["name"][3] for term in terms)
    places, is_new = np.transpose([rows[name] for name in AXES]), np.asarray(rows["cluster"]) == 3
    assert cdist(places[is_new], places[~is_new]).min() > places[is_new].std(axis=0).max()

    updated.save("m.npz")
    later = lowdim.load("m.npz", encoder=keywords.get("encoder"))
    assert list(later.transform(make(kinds_of(1, 1, 1, 1), 2))["cluster"]) == [0, 1, 2, 3]
    assert list(later.update(make(NEW, 3)).clusters["change"]) == ["steady"] * 4
    assert '"name": "batch"' in later.page().html


def test_only_the_new_rows_are_encoded():
    old = lowdim.explore(posts(OLD), encoder=(encoder := CountingEncoder()))
    encoder.texts.clear()
    old.update(posts(NEW, 1))
    assert sorted(encoder.texts) == sorted({*posts(NEW, 1)})


def test_a_cluster_that_grows_is_not_new(found):
    clusters = found.update(wines(kinds_of(40, 2, 250), 1)).clusters
    assert list(clusters["change"]) == ["shrank", "shrank", "grew"]


def test_a_pile_of_copies_is_a_group_and_old_rows_again_are_none(found):
    pile = wines(np.array([3])).loc[[0] * 40]
    clusters = found.update(pd.concat([pile, wines(OLD)[::3]])).clusters
    assert list(clusters["added"]) == [67, 50, 33, 40] and clusters["change"][3] == "new"


def test_two_old_rows_were_no_group():
    old = lowdim.explore(wines(kinds_of(200, 150, 100, 2)), label="grape")
    rows = old.update(wines(NEW, 1)).rows
    assert list(rows["cluster"][452:]) == list(NEW) and 3 not in list(rows["cluster"][:452])


def test_an_index_is_kept_and_a_count_goes_on(found):
    new = wines(NEW, 1)
    assert found.update(new).rows.index.equals(pd.RangeIndex(575))
    assert list(found.update(new.rename("n{}".format)).rows.index[449:451]) == [449, "n0"]


@pytest.mark.parametrize("is_array_first", [True, False])
def test_columns_that_are_matched_in_order_name_a_new_group(is_array_first):
    old, new = wines(OLD).iloc[:, :4], wines(NEW, 1).iloc[:, :4]
    old, new = (old.to_numpy(), new) if is_array_first else (old, new.to_numpy())
    lowdim.explore(old).update(new).save("m.npz")
    assert ("column4" if is_array_first else "tannin") in lowdim.load("m.npz").clusters["name"][3]


def test_ten_batches_of_digits_with_two_unseen_ones():
    X, y = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(np.flatnonzero((y != 4) & (y != 6)))
    found, batches = lowdim.explore(X[order[:700]]), np.array_split(order[700:], 10)
    unseen = {2: np.flatnonzero(y == 4)[:50], 7: np.flatnonzero(y == 6)[:50]}
    for at, usual in enumerate(batches):
        held = unseen.get(at, usual[:0])
        before, found = found, found.update(X[np.r_[usual, held]])
        assert_frame_equal(found.rows[: len(before.rows)][before.rows.columns], before.rows)
        is_new = ~found.rows["cluster"][len(before.rows) :].isin([-1, *before.clusters["cluster"]])
        assert is_new[: len(usual)].mean() <= (0.03 if len(held) else 0)
        assert not len(held) or is_new[len(usual) :].mean() > 0.8


def test_the_command(run):
    wines(OLD).to_csv("old.csv", index=False)
    wines(NEW, 1).to_csv("new.csv", index=False)
    run("explore old.csv --label grape --save-model m.npz")
    assert "lowdim update gives" in run("transform m.npz new.csv").err
    expected = lowdim.load("m.npz").update("new.csv")
    result = run("update m.npz new.csv --table - --cluster-table c.csv --save-model m.npz")
    assert result.err.startswith("update: 1 new cluster among 125 added rows\n")
    rows = pd.read_csv(io.StringIO(result.out), float_precision="round_trip")
    assert_frame_equal(
        rows[[*AXES, "cluster"]], expected.rows[[*AXES, "cluster"]], check_dtype=False
    )
    assert list(pd.read_csv("c.csv")["change"]) == ["steady"] * 3 + ["new"]
    assert len(lowdim.load("m.npz").rows) == 575
    run("embed old.csv --method pcoa --save-model other.npz")
    assert "Only a NeighborMap with clusters" in run("update other.npz new.csv", 1).err
