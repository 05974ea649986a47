"""`lowdim.explore`, for each kind of input, and what can be done with its result."""

import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

import lowdim
from kinds import TOPICS, CountingEncoder, cells, kinds_of, posts, wines
from test_cli_safety import holds_addresses

KINDS = kinds_of(90, 70, 50)
WINES = wines(KINDS).set_axis(pd.Index(np.arange(210)[::-1] * 3, name="cask"))
NEW = wines(kinds_of(2, 2, 2), seed=1).set_axis(list("abcdef"))
POSTS = posts(KINDS)
OURS = ["component1", "component2", "cluster", "cluster_name", "cluster_probability"]

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def found():
    return lowdim.explore(WINES, label="grape")


def test_rows_and_clusters(found):
    assert_frame_equal(found.rows[WINES.columns], WINES)
    assert list(found.rows.columns[-5:]) == OURS
    assert_array_equal(found.rows["cluster"], KINDS)
    clusters = found.clusters
    assert list(clusters["size"]) == [90, 70, 50]
    assert list(clusters["commonest_grape"]) == ["gamay", "syrah", "muscat"]
    assert list(clusters["name"]) == list(found.rows["cluster_name"].unique())
    for kind, typical in enumerate(clusters["typical_rows"]):
        own = found.vectors[kind == KINDS]
        nearest = np.argsort(np.linalg.norm(own - own.mean(axis=0), axis=1))[:3]
        assert typical == list(WINES.index[kind == KINDS][nearest])
    assert found.notes[0].startswith("clusters: 3") and "--" not in "".join(found.notes)


@pytest.mark.parametrize(
    ("label", "column", "expected"),
    [
        (np.where(np.arange(210) < 45, "Yes", "No"), "label_rate", [0.5, 0, 0]),
        ((KINDS > 0).astype(int), "label_rate", [0, 1, 1]),
        (KINDS + 0.5, "label_mean", [0.5, 1.5, 2.5]),
    ],
)
def test_a_label_has_its_rate_or_mean(label, column, expected):
    clusters = lowdim.explore(WINES.iloc[:, :4].to_numpy(), label=label).clusters
    assert_allclose(clusters[column], expected)


@pytest.mark.parametrize("flags", ["--label grape", "--n-clusters 5 --columns acid,body --id cask"])
def test_the_command_and_every_kind_of_frame_give_the_same(run, flags):
    table = WINES.reset_index().astype({"cask": str}).assign(cask=lambda t: "c" + t["cask"])
    table.to_csv("in.csv", index=False)
    run(f"explore in.csv {flags} --table rows.parquet --cluster-table clusters.parquet")
    pairs = re.findall(r"--(\S+) (\S+)", flags)
    keywords = {name.replace("-", "_"): int(v) if v.isdigit() else v for name, v in pairs}
    rows, clusters = pd.read_parquet("rows.parquet"), pd.read_parquet("clusters.parquet")
    assert_frame_equal(rows[table.columns], table)
    for data in ("in.csv", table, pl.from_pandas(table), pa.Table.from_pandas(table)):
        found = lowdim.explore(data, **keywords)
        kind = pd.DataFrame if isinstance(data, str) else type(data)
        assert type(found.rows) is type(found.clusters) is type(found.transform(data)) is kind
        for name in OURS:
            assert_array_equal(np.asarray(found.rows[name]), rows[name])
        assert_array_equal(np.asarray(found.clusters["name"]), clusters["name"])
    assert lowdim.explore("in.csv", id="cask").rows.index.equals(pd.Index(table["cask"]))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, np.ndarray.tolist])
def test_a_matrix(form):
    X = WINES.iloc[:, :4].to_numpy()
    found = lowdim.explore(form(X))
    assert list(found.rows.columns) == OURS and found.rows.index.equals(pd.RangeIndex(210))
    assert_array_equal(found.rows["cluster"], KINDS)
    assert_array_equal(found.transform(form(X[::50]))["cluster"], KINDS[::50])
    found.save("m.npz")
    with np.load("m.npz") as file:
        assert sum(file[name].shape == X.shape for name in file) <= 1


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pl.Series])
def test_texts(form):
    found = lowdim.explore(form([*POSTS, ""]), encoder="tf-idf")
    clusters = np.asarray(found.rows["cluster"], float)
    assert_array_equal(clusters, [*KINDS, np.nan])
    assert found.vectors.shape[0] == 211 and not found.vectors[[210]].nnz
    assert {*found.clusters["typical_texts"][2][0].split()} <= {*TOPICS[2].split()}
    new = found.transform(form(["piano and cello", "zebra safari"]))
    assert list(new["cluster"]) == [2, -1] and new["cluster_probability"][1] == 0


def test_a_row_that_is_related_to_nothing_has_no_label():
    found = lowdim.explore(POSTS, label=KINDS, encoder="tf-idf")
    new = found.transform(["a reef and a sail", "zebra safari"])
    assert new["predicted_label"][0] == "1" and pd.isna(new["predicted_label"][1])
    assert list(new["label_confidence"]) == [pytest.approx(1), 0] and new["novelty"][1] > 1


def test_new_rows_are_searched_once_and_one_by_one(found, monkeypatch):
    searches, nearest = [], lowdim.NeighborMap._nearest
    monkeypatch.setattr(
        lowdim.NeighborMap, "_nearest", lambda *a: searches.append(1) or nearest(*a)
    )
    monkeypatch.delattr(lowdim.NeighborClustering, "_ask")
    new = found.transform(NEW.drop(columns="grape").iloc[:, ::-1])
    assert len(searches) == 1 and new.index.equals(NEW.index)
    assert list(new["predicted_grape"]) == list(NEW["grape"]) and (new["novelty"] < 2).all()
    assert_array_equal(new[["component1", "component2"]], found.pipeline.transform(NEW))
    assert_frame_equal(found.transform(NEW[3:4])[OURS], new[3:4][OURS])


def test_transform_changes_nothing():
    found = lowdim.explore(WINES, id="grower", label="grape")
    found.transform(NEW.drop(columns=["grower", "grape"]))
    assert (found.pipeline[0].id, found.pipeline[0].label) == ("grower", "grape")


def test_a_label_beside_the_frame_is_not_taken_for_its_namesake():
    found = lowdim.explore(WINES, label=WINES["grape"].str.upper())
    assert list(found.clusters["commonest_grape_"]) == ["GAMAY", "SYRAH", "MUSCAT"]


def test_a_column_of_the_input_yields_to_ours():
    rows = lowdim.explore(WINES.assign(cluster="theirs")).rows
    assert list(rows["cluster"]) == list(KINDS) and {*rows["cluster_"]} == {"theirs"}


def test_kept_vectors_spare_the_encoder(run):
    first = lowdim.explore(POSTS, encoder=(encoder := CountingEncoder()))
    assert sorted(encoder.texts) == sorted({*POSTS})
    again = lowdim.explore(POSTS, encoder=(encoder := CountingEncoder()), vectors=first.vectors)
    assert not encoder.texts and again.rows.equals(first.rows)
    assert list(again.transform(["oven pan"])["cluster"]) == [0]
    wrong = lowdim.explore(POSTS, encoder=CountingEncoder(), vectors=first.vectors[:, ::-1])
    with pytest.raises(ValueError, match="does not give the vectors of the fitted texts"):
        wrong.transform(["oven pan"])

    lowdim.explore(POSTS[:200], encoder=CountingEncoder(), vectors="kept.npz")
    grown = lowdim.explore(POSTS, encoder=(encoder := CountingEncoder()), vectors="kept.npz")
    assert encoder.texts == POSTS[200:] and grown.rows.equals(first.rows)
    with pytest.raises(ValueError, match="come from another encoder"):
        lowdim.explore(POSTS, encoder=lambda texts: encoder.encode(texts), vectors="kept.npz")
    Path("mine.npz").write_text("mine")
    with pytest.raises(ValueError, match="not a file of kept vectors"):
        lowdim.explore(POSTS, encoder=encoder, vectors="mine.npz")
    assert sorted(path.name for path in Path().iterdir()) == ["kept.npz", "mine.npz"]


def test_a_namer_gets_terms_and_typical_rows():
    found = lowdim.explore(
        POSTS, encoder="tf-idf", namer=lambda terms, rows: f"{terms[0]}|{rows[0]}"
    )
    for (name, typical), topic in zip(
        found.clusters[["name", "typical_texts"]].values, TOPICS, strict=False
    ):
        assert name.split("|")[0].split()[0] in topic and name.split("|")[1] == typical[0]
    found = lowdim.explore(
        WINES, label="grape", namer=lambda _, rows: max(rows[0], key=rows[0].get)
    )
    assert list(found.clusters["name"]) == ["acid", "body", "sugar"]


def test_names_and_merges_survive(found):
    changed = found.rename({2: "sweet", found.clusters["name"][1]: "full"}).merge([1, 0])
    assert found.clusters["name"][2] != "sweet" and len(found.clusters) == 3
    changed.save("m.npz")
    for again in (changed, lowdim.load("m.npz"), pickle.loads(pickle.dumps(changed))):
        expected = [[0, "full", 160], [2, "sweet", 50]]
        assert again.clusters[["cluster", "name", "size"]].to_numpy().tolist() == expected
        assert list(again.transform(NEW)["cluster_name"]) == ["full"] * 4 + ["sweet"] * 2
        assert list(again.update(NEW).rows["cluster"][-6:]) == [0] * 4 + [2] * 2

    assert "sugar" in found.merge([0, 1]).clusters["name"][0]


def test_a_file_holds_the_result_and_only_the_pages_columns():
    days = pd.date_range("2024-01-01", periods=210)
    table = WINES.assign(day=days, acid=WINES["acid"].mask(np.arange(210) == 100))
    found = lowdim.explore(table, label="grape", columns="acid:tannin", keep="day", title="Casks")
    lowdim.save(found, "m.npz")
    again = lowdim.load("m.npz")
    expected = found.rows.drop(columns="grower")
    assert_frame_equal(again.rows[expected.columns], expected, check_dtype=False)
    assert_frame_equal(again.clusters, found.clusters)
    assert_frame_equal(again.transform(NEW), found.transform(NEW))
    assert again.notes == found.notes and again.page().html == found.page().html
    again.page().save("page.html")
    assert b"example.org" not in Path("m.npz").read_bytes() and not holds_addresses("page.html")


def test_a_pipeline_of_texts_goes_in_a_model_file(run):
    steps = lowdim.TextEncoder("tf-idf"), lowdim.NeighborMap(metric="cosine", random_state=0)
    lowdim.save(pipeline := make_pipeline(*steps).fit(POSTS), "m.npz")
    assert_array_equal(lowdim.load("m.npz").transform(POSTS[:3]), pipeline.transform(POSTS[:3]))
    pd.DataFrame({"text": POSTS[:3], "n": 1}).to_csv("new.csv", index=False)
    run("transform m.npz new.csv -o out.npy")
    assert_array_equal(np.load("out.npy"), pipeline.transform(POSTS[:3]))


@pytest.mark.parametrize("form", [list, np.array, pd.Series, lambda t: pd.DataFrame({"title": t})])
def test_an_estimator_says_how_texts_are_mapped(form):
    with pytest.raises((ValueError, TypeError), match=r"lowdim\.TextEncoder"):
        lowdim.NeighborMap().fit(form(POSTS))


def test_a_file_of_a_subset_holds_no_other_rows_texts():
    lowdim.explore(POSTS, encoder=CountingEncoder()).subset(0).save("m.npz")
    assert b"anchor" not in Path("m.npz").read_bytes()
    with pytest.raises(ValueError, match="pass it again"):
        lowdim.load("m.npz").transform(["oven"])
    assert len(lowdim.load("m.npz", encoder=CountingEncoder()).transform(["oven"])) == 1


@pytest.mark.parametrize(
    ("member", "change"),
    [
        ("findings.mapped_", lambda rows: rows + 1),
        ("annotations.labels_", lambda labels: labels + 1),
        ("typed.codes_", lambda codes: codes + 9),
        ("typed._points", lambda numbers: numbers[1:]),
    ],
)
def test_a_damaged_file_is_refused(found, member, change):
    found.save("m.npz")
    with np.load("m.npz") as file:
        arrays = dict(file)
    header = json.loads(arrays["header"].item())
    old = arrays[header.get("shared", {}).pop(member, member)]
    np.savez(
        "m.npz", **arrays | {member: change(old), "header": np.array(json.dumps(header).encode())}
    )
    with pytest.raises(ValueError, match="is damaged"):
        lowdim.load("m.npz")


def test_a_subset_by_cluster_mask_positions_or_index(found):
    is_own = KINDS == 1
    mask = found.rows["cluster"] == 1
    forms = (
        1,
        found.clusters["name"][1],
        is_own,
        mask,
        mask[::-1],
        np.flatnonzero(is_own).tolist(),
        WINES.index[is_own],
    )
    for rows in forms:
        assert_frame_equal(found.subset(rows).rows[WINES.columns], WINES[is_own])
    two = found.subset(KINDS < 2)
    assert_array_equal(two.rows["cluster"], KINDS[:160])
    assert "with a gap between them" in two.notes[0]


def test_a_subset_without_a_gap_has_finer_groups_and_says_so():
    generator = np.random.default_rng(0)
    strip = np.c_[generator.uniform(0, 8, 600), generator.normal(0, 0.5, 600)]
    found = lowdim.explore(np.r_[strip, generator.normal(40, 1, (200, 2))])
    closer = found.subset(0)
    assert len(closer.clusters) > 1 and "no gap was found" in closer.notes[0]
    assert closer.clusters["name"].is_unique
    assert (
        pd.Series(strip[:, 0]).groupby(closer.rows["cluster"]).std().max()
        < 0.75 * strip[:, 0].std()
    )


def test_cells_are_named_by_the_symbols_of_raw_and_written_for_scanpy():
    adata = cells(KINDS)
    adata.raw = adata
    adata = adata[:, ::2].copy()
    adata.obsm["X_pca"] = WINES.iloc[:, :4].to_numpy()
    found = lowdim.explore(adata)
    assert found.rows.index.equals(adata.obs_names)
    markers = [[int(gene[1:]) for gene in name.split(", ")] for name in found.clusters["name"]]
    assert [{gene // 5 for gene in genes} for genes in markers] == [{0}, {1}, {2}]
    assert any(gene % 2 for genes in markers for gene in genes)

    found.annotate(turned := adata[::-1].copy())
    assert_array_equal(turned.obsm["X_lowdim"][::-1], found.rows[["component1", "component2"]])
    assert list(turned.obs["lowdim_cluster"][::-1]) == list(map(str, KINDS))
    turned.uns["markers"] = {"params": {"groupby": "lowdim_cluster"}}
    with pytest.warns(UserWarning, match=r"uns\['markers'\]"):
        found.subset(KINDS > 0).annotate(turned)
    assert list(turned.obs["lowdim_cluster"].isna()[::-1]) == list(KINDS == 0)
    with pytest.raises(ValueError, match="lacks rows"):
        found.annotate(adata[:50].copy())


@pytest.mark.parametrize("repeats", [1, 200])
@pytest.mark.parametrize("sizes", [(6, 6), (2, 1), (1, 1)])
def test_a_few_distinct_rows(sizes, repeats):
    few = wines(kinds_of(*sizes)).iloc[:, :2]
    found = lowdim.explore(pd.concat([few] * repeats, ignore_index=True))
    places = found.rows[["component1", "component2"]]
    assert len(places.drop_duplicates()) == len(few) and found.page().html
    assert_allclose(found.transform(few)[places.columns], places[: len(few)])
    assert len(found.update(few + 0.01).rows) == len(few) * (repeats + 1)
    if repeats == 1 and len(few) == 12:
        assert adjusted_rand_score(kinds_of(*sizes), found.rows["cluster"]) == 1


def test_a_dask_frame_stays_lazy_on_two_workers(found):
    dd = pytest.importorskip("dask.dataframe")
    from distributed import Client

    table = wines(kinds_of(40, 40, 40), seed=2)
    texts = pd.DataFrame({"text": ["", "", "", *POSTS[::8]]})
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        frame = dd.from_pandas(table, npartitions=4)
        lazy = found.transform(frame[frame["body"] < 6])
        assert isinstance(lazy, dd.DataFrame) and lazy.npartitions == 4
        expected = found.transform(table[table["body"] < 6])
        assert_frame_equal(lazy.compute(), expected.astype(lazy.dtypes))
        labelled = lowdim.explore(POSTS, encoder="tf-idf").transform(
            dd.from_pandas(texts, npartitions=10)
        )
        assert list(labelled["cluster"].compute().fillna(9)) == [9, 9, 9, *KINDS[::8]]
    assert found.transform(frame.map_partitions(lambda _: 1 / 0, meta=frame._meta)).npartitions


@pytest.mark.parametrize(
    ("keywords", "in_python", "flags", "in_command"),
    [
        ({"text": "x--y"}, "`text`: there is no column 'x--y'", "--text x--y", "--text: there is"),
        ({"encoder": "tf-idf"}, "`encoder` needs", "--text-model tf-idf", "--encoder needs"),
        ({"n_clusters": 0}, "^n_clusters must", "--n-clusters 0", "--n-clusters must"),
        ({"metric": "near"}, "^metric must", "--metric near", "--metric must"),
    ],
)
def test_an_error_is_in_the_callers_terms(run, keywords, in_python, flags, in_command):
    WINES.to_csv("in.csv")
    with pytest.raises(ValueError, match=in_python):
        lowdim.explore("in.csv", **keywords)
    assert in_command in run(f"explore in.csv {flags}", 1).err


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda found: found.subset(7), "there is no cluster 7 among 0, 1, 2"),
        (lambda found: found.subset([True, False]), "a mask of 210 rows"),
        (lambda found: found.subset([0, 210]), "from 0 to 209"),
        (lambda found: found.subset([]), "at least 2 rows"),
        (lambda found: found.rename({0: ""}), "a name must be text"),
        (lambda found: found.merge([1, 1]), "two or more"),
        (lambda found: found.transform(NEW.drop(columns="acid")), "lacks columns.*acid"),
        (lambda _: lowdim.explore(WINES, lable="grape"), "no keyword 'lable'"),
        (lambda _: lowdim.explore(WINES, label=[1, 2]), "a cell for each row"),
        (lambda _: lowdim.explore(pl.LazyFrame({"a": [1]})), "is lazy"),
        (lambda _: lowdim.explore([]), "no rows"),
    ],
)
def test_bad_input_is_named(found, call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(found)


@pytest.mark.slow
def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['pyarrow'] = None; from lowdim import *; explore([[1], [2]])"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "needs lowdim's extra [explore]" in result.stderr
