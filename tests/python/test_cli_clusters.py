"""From a raw file to named clusters, and from a saved model to those of new rows."""

import errno
import io
import re
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import _lowdim_command
import lowdim
from lowdim._features import texts
from test_cli_safety import holds_addresses

KINDS = np.repeat([0, 1, 2], [90, 70, 50])
GENERATOR = np.random.default_rng(0)
X = GENERATOR.normal(size=(210, 3)) + 12 * np.eye(3)[KINDS]
WINES = pd.DataFrame(X, columns=["acid", "body", "sugar"]).assign(
    wine_id=np.arange(210)[::-1] * 7,
    grape=np.array(["gamay", "syrah", "muscat"])[KINDS],
    grower=[f"g{at}@example.org" for at in range(210)],
)
TOPICS = [
    "bake boil flour oven pan salt sauce",
    "anchor harbour keel mast reef sail tide",
    "cello chord drum fugue opera piano tune",
]
POSTS = [" ".join(GENERATOR.choice(TOPICS[kind].split(), 6)) for kind in KINDS]


@pytest.fixture(autouse=True)
def folder_with_a_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    WINES.to_csv("wines.csv", index=False)


def frame(result):
    return pd.read_csv(io.StringIO(result.out))


def test_cluster_and_embed_give_the_estimators_clusters(run):
    flags = "wines.csv --id wine_id --label grape --scale none"
    expected = lowdim.NeighborClustering(random_state=0).fit(X)
    for command in (f"cluster {flags}", f"embed {flags} --clusters --method neighbor-map"):
        out = frame(run(f"{command} --save-model m.npz -o -"))
        assert_array_equal(out["cluster"], KINDS)
        assert_allclose(out["cluster_probability"], expected.probabilities_)
        names = out["cluster_name"].unique()
        assert [name.split(",")[0] for name in names] == ["high acid", "high body", "high sugar"]

        WINES[::-9].drop(columns="grape").assign(acid=lambda t: t["acid"] + 0.1).to_csv(
            "new.csv", index=False
        )
        new = frame(run("transform m.npz new.csv"))
        assert list(new["cluster_name"]) == list(names[KINDS[::-9]])
        assert list(new["predicted_grape"]) == list(WINES["grape"][::-9])
        assert_allclose(new["grape_confidence"], 1)
        assert ("component1" in new) == command.startswith("embed")
    alone = frame(run(f"embed {flags} --method neighbor-map"))
    assert_array_equal(out["component1"], alone["component1"])
    with np.load("m.npz") as file:
        assert sum(file[name].shape == X.shape for name in file) == 1
    assert frame(run(f"cluster {flags} --n-clusters 5"))["cluster"].nunique() == 5


def test_transform_writes_how_novel_each_row_is(run):
    run("embed wines.csv --method neighbor-map --save-model m.npz")
    WINES[:2].assign(acid=[X[0, 0], 900]).to_csv("new.csv", index=False)
    result = run("transform m.npz new.csv")
    assert list(frame(result)["novelty"] > 1) == [False, True]
    assert "novelty: 1 row above 1" in result.err


def test_a_messy_table_needs_no_flags(run, monkeypatch):
    table = WINES.astype({"acid": object}).assign(weight="12 kg", rare=np.r_[1.5, [np.nan] * 209])
    table.loc[[3, 100], "acid"], table.loc[5, "body"], table.loc[:150, "weight"] = "?", np.nan, "9"
    table.to_csv("wines.csv", index=False)
    summary = run("explore wines.csv --table out.parquet --save-model m.npz").err
    page = Path("wines-map.html").read_text("utf-8")
    for choice in (
        "wine_id names the rows",
        "2 of acid",
        "weight, for many",
        "rare, for mostly empty",
        "each level of grape",
        "median",
    ):
        assert choice in summary and choice in page
    assert not holds_addresses("wines-map.html")
    out = pd.read_parquet("out.parquet")
    # Row 3 has lost the one number that tells its kind.
    assert adjusted_rand_score(np.delete(KINDS, 3), out["cluster"].drop(3)) == 1
    assert {*out["cluster_name"][0].split(", ")} >= {"high acid"}
    assert_array_equal(frame(run("transform m.npz wines.csv"))["cluster"], out["cluster"])
    drawn = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: drawn.append(figure.axes[0]))
    run("plot out.parquet -o again.png")
    assert {text.get_text().replace("\n", " ") for text in drawn[0].texts} == {*out["cluster_name"]}


def test_own_names_and_a_page_that_is_not_ours(run):
    Path("names.csv").write_text("cluster,name\n2,=sweet\n0,tart\n")
    out = frame(run("explore wines.csv --cluster-names names.csv --table -"))
    assert list(out["cluster_name"][[0, 209]]) == ["tart", "'=sweet"]
    Path("names.csv").write_text("cluster,name\n7,none\n")
    assert "cluster 7" in run("explore wines.csv --cluster-names names.csv", 1).err
    Path("wines-map.html").write_text("mine")
    assert "name the page with -o" in run("explore wines.csv", 1).err


def test_only_a_page_of_the_same_input_is_replaced(run):
    for name in ("jan/sales.csv", "feb/sales.csv", "sales.2024.csv.gz", "jan/sales.csv"):
        Path(name).parent.mkdir(exist_ok=True)
        WINES.to_csv(name)
        run(f"explore {name}")
    pages = {path.name for path in Path().glob("*.html")}
    assert pages == {"sales-map.html", "sales-map-2.html", "sales.2024-map.html"}


def test_the_summary_leads_with_what_was_found_and_has_one_verdict(run):
    lines = run("explore wines.csv --label grape").err.splitlines()
    assert lines[0].startswith("clusters: 3") and "90 rows; grape: gamay 100%" in lines[1]
    assert not any(line.startswith(("plan", "warning", "groups")) for line in lines)
    assert "\nplan: " in run("explore wines.csv --verbose").err


def test_texts_that_the_page_lacks_name_no_cluster(run):
    vectors = np.repeat(GENERATOR.normal(size=(3, 32)), [90, 70, 50], 0) + GENERATOR.normal(
        0, 0.2, (210, 32)
    )
    pd.DataFrame({"v": list(vectors), "notes": POSTS}).to_parquet("t.parquet")
    result = run("explore t.parquet --table - --save-model m.npz")
    assert "--text notes" in result.err
    assert not {*re.findall(r"\w+", " ".join(frame(result)["cluster_name"]))} & {
        *" ".join(TOPICS).split()
    }
    assert b"harbour" not in Path("m.npz").read_bytes()


def test_replaced_clusters_name_scanpys_stale_results(run):
    cells = anndata.AnnData(X, uns={"tree": {"groupby": ["lowdim_cluster"]}, "other": {"a": 1}})
    cells.write_h5ad("t.h5ad")
    assert "uns" not in run("explore t.h5ad --table t.h5ad").err
    assert "again: uns['tree']." in run("explore t.h5ad --table t.h5ad --n-clusters 2").err


def test_a_full_disk_names_the_file(run, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fail)
    assert (
        "Cannot write page.html: no space"
        in run("explore wines.csv -o page.html --table t.csv", 1).err
    )


def test_ctrl_c_during_the_imports_is_one_line(monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("builtins.__import__", interrupt)
        status = _lowdim_command.main()
    assert status == 130 and capsys.readouterr().err == "error: interrupted.\n"


def test_one_cloud_is_called_so(run):
    np.savetxt(
        "cloud.csv", GENERATOR.normal(size=(400, 4)), delimiter=",", header="a,b,c,d", comments=""
    )
    result = run("explore cloud.csv --table -")
    assert result.err.count("gap was found") == 1 and "warning" not in result.err
    assert "clusters: one" in result.err and frame(result)["cluster"].max() == 0
    assert "regions of one group" in Path("cloud-map.html").read_text("utf-8")


def test_embeddings_take_the_cosine_and_their_texts_name_them(run):
    vectors = GENERATOR.normal(size=(3, 64))[KINDS] + GENERATOR.normal(0, 0.3, (210, 64))
    vectors *= GENERATOR.lognormal(0, 2, (210, 1))
    pd.DataFrame(
        {"post": POSTS, "tokens": GENERATOR.poisson(9, 210), "v": list(vectors)}
    ).to_parquet("t.parquet")
    result = run("explore t.parquet --text post --table -")
    out = frame(result)
    assert "metric: cosine" in result.err and adjusted_rand_score(KINDS, out["cluster"]) == 1
    assert {*re.findall(r"\w+", out["cluster_name"][0])} <= {*TOPICS[0].split()}


@pytest.mark.parametrize("has_components", [False, True])
def test_counts_are_mapped_by_components_and_named_by_genes(run, has_components):
    rates = np.full((3, 90), 0.5) + 6 * (np.arange(90) // 5 == np.arange(3)[:, None])
    counts = GENERATOR.poisson(rates[KINDS] * GENERATOR.uniform(1, 6, (210, 1)))
    cells = anndata.AnnData(
        sparse.csr_matrix(counts), WINES[["grower"]].assign(cluster="theirs").rename(str)
    )
    cells.var_names = [f"G{at}" for at in range(90)]
    cells.obsm.update({"X_pca": X} if has_components else {})
    cells.write_h5ad("t.h5ad")
    assert "principal components" in run("explore t.h5ad --table t.h5ad --save-model m.npz").err
    obs = anndata.read_h5ad("t.h5ad").obs
    assert list(obs["lowdim_cluster"]) == list(map(str, KINDS)) and {*obs["cluster"]} == {"theirs"}
    assert {*obs["lowdim_cluster_name"].iloc[0].split(", ")} <= {f"G{at}" for at in range(5)}
    assert not holds_addresses("t-map.html")
    assert_array_equal(frame(run("transform m.npz t.h5ad"))["cluster"], KINDS)


@pytest.mark.parametrize(
    "encoder", ["TF-IDF", pytest.param("all-MiniLM-L6-v2", marks=pytest.mark.slow)]
)
def test_raw_texts(run, monkeypatch, request, encoder):
    if encoder != "TF-IDF":
        request.getfixturevalue("sentence_model")
    monkeypatch.setattr(texts, "has_extra", lambda: encoder != "TF-IDF")
    pd.DataFrame({"post": [*POSTS, ""], "grower": [*WINES["grower"], "x"]}).to_csv(
        "t.csv", index=False
    )
    result = run("explore t.csv --text post --table - --save-model m.npz")
    out = frame(result)
    assert encoder in result.err and not holds_addresses("t-map.html")
    assert adjusted_rand_score(KINDS, out["cluster"][:-1]) == 1 and np.isnan(out["cluster"][210])
    assert {*re.findall(r"\w+", out["cluster_name"][209])} <= {*TOPICS[2].split()}
    new = "a violin concerto" if encoder != "TF-IDF" else "piano and cello"
    Path("new.csv").write_text(f"post\n{new}\n")
    assert list(frame(run("transform m.npz new.csv"))["cluster"]) == [2]
    assert list(lowdim.load("m.npz").transform({"post": [new]})["cluster"]) == [2]


def test_a_lone_column_of_texts_is_not_cut_at_its_commas_or_spaces(run):
    posts = [f"{post}, {at}" for at, post in enumerate(POSTS)]
    Path("t.txt").write_text("\n".join(["post", *posts]))
    assert (
        list(frame(run("explore t.txt --text post --text-model tf-idf --table -"))["post"]) == posts
    )
