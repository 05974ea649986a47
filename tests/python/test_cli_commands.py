import csv
import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist

import lowdim
from every_estimator import sheet
from lowdim.cli import main
from lowdim.cli._methods import METHODS, PARAMETERS, make_estimator

X = sheet(120) * [1, 100, 1, 1]
STANDARD = (X - X.mean(axis=0)) / X.std(axis=0)
TABLE = pd.DataFrame(X, columns=list("abcd")).assign(
    id=[f"{at:03d}" for at in range(120)], kind=["x", "y"] * 60
)
EMBED = "embed in.csv --id id --label kind --method affine-lle"
COORDINATES = ["component1", "component2"]


@pytest.fixture(autouse=True)
def folder_with_a_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("in.csv", index=False)


def frame(text):
    return pd.read_csv(io.StringIO(text), dtype={"id": str})


def is_png(name):
    return Path(name).read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("out.csv", lambda name: pd.read_csv(name, dtype={"id": str})),
        ("out.TSV", lambda name: pd.read_csv(name, dtype={"id": str}, sep="\t")),
        ("out.parquet", pd.read_parquet),
    ],
)
def test_embed_gives_the_apis_map_with_ids_and_labels(run, name, read):
    summary = run(f"{EMBED} -o {name}").err
    out = read(name)
    assert out[["id", "kind"]].values.tolist() == TABLE[["id", "kind"]].values.tolist()
    assert_allclose(out[COORDINATES], lowdim.AffineLLE().fit_transform(STANDARD), atol=1e-6)
    for line in ("4 columns: a, b, c, d", "2 columns: id, kind", "variance 1", "trustworthiness"):
        assert line in summary


def test_arrays_in_and_out(run):
    np.save("in.npy", X)
    run("embed in.npy -o out.npy --n-components 3 --random-state 4 --hidden-layer-sizes 8,4")
    model = lowdim.NNDP(3, hidden_layer_sizes=(8, 4), random_state=4)
    assert_array_equal(np.load("out.npy"), model.fit_transform(X))


@pytest.mark.parametrize("method", METHODS)
def test_transform_repeats_the_preparation(run, method):
    run(f"embed in.csv --id id --method {method} --exclude d --save-model m.npz")
    new = TABLE.iloc[::-3, ::-1].assign(extra=1.5)
    new.to_csv("new.csv", index=False, sep=";", decimal=",")
    out = frame(run("transform m.npz new.csv").out)
    assert list(out["id"]) == list(new["id"])
    pipeline = lowdim.load("m.npz")
    assert_allclose(out[COORDINATES], pipeline[-1].transform(STANDARD[::-3, :3]), atol=1e-5)
    assert_allclose(out[COORDINATES], pipeline.transform(new), atol=1e-5)


def test_every_parameter_flag_has_a_method():
    known = {name for method in METHODS for name in make_estimator(method, {}).get_params()}
    assert set(PARAMETERS) <= known


def test_transform_with_a_model_saved_from_python(run):
    model = lowdim.AffineLLE().set_output(transform="pandas").fit(TABLE[["b", "a", "c"]])
    model.save("m.npz")
    result = run("transform m.npz in.csv --id id")
    assert_allclose(frame(result.out)[COORDINATES], model.embedding_, atol=1e-6)
    assert "warning" not in result.err
    TABLE.drop(columns="c").to_csv("new.csv")
    assert "lacks columns that the model needs: c" in run("transform m.npz new.csv", 1).err


def test_transform_matches_names_in_another_case(run):
    run(f"{EMBED} --save-model m.npz")
    TABLE.rename(columns=str.upper).to_csv("new.csv", index=False)
    out = run("transform m.npz new.csv").out.partition("\n")
    assert out[0] == "ID,KIND,component1,component2"
    assert out[2] == run("transform m.npz in.csv").out.partition("\n")[2]
    lowdim.Isomap().fit(TABLE[["a", "b"]].rename(columns={"b": "A"})).save("m.npz")
    assert "lacks columns" in run("transform m.npz in.csv", 1).err


def test_a_dropped_row_keeps_its_place(run):
    TABLE.assign(b=TABLE["b"].mask(TABLE.index == 5)).to_csv("in.csv", index=False)
    out = frame(run(f"{EMBED} --missing drop").out)
    assert list(out["id"]) == list(TABLE["id"])
    assert list(out["id"][out["component1"].isna()]) == ["005"]


def test_new_gaps_are_filled_from_the_training_rows(run):
    run(f"{EMBED} --missing median --save-model m.npz")
    TABLE[:1].assign(b=np.nan).to_csv("new.csv", index=False)
    expected = lowdim.load("m.npz").transform(TABLE[:1].assign(b=TABLE["b"].median()))
    assert_allclose(frame(run("transform m.npz new.csv").out)[COORDINATES], expected, atol=1e-9)


def test_text_cannot_become_a_formula(run):
    texts = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "a\r=1", "-1", "a=b"]
    table = TABLE.assign(kind=texts * 15).rename(columns={"kind": "=kind"})
    table.to_csv("in.csv", index=False, quoting=csv.QUOTE_ALL)
    out = frame(run("embed in.csv --id id --label =kind --method isomap").out)
    expected = ["'=1+1", "'+A1", "'-2+3", "'@SUM(A1)", "'\t=1", "a\n=1", "-1", "a=b"]
    assert list(out["'=kind"][:8]) == expected


def test_a_triangle_of_distances_and_new_items(run):
    places, names = sheet(16)[:, :2], [f"${at}^$" for at in range(16)]
    distances = pd.DataFrame(cdist(places, places), names, names).rename_axis("id")
    distances.where(np.tri(16, k=-1, dtype=bool) | np.eye(16, dtype=bool)).iloc[:15, :15].to_csv(
        "d.csv"
    )
    run("embed d.csv --distances --id id -o out.csv --save-model m.npz --plot map.png")
    distances.iloc[15:, 14::-1].to_csv("new.csv")
    out = pd.concat([pd.read_csv("out.csv"), frame(run("transform m.npz new.csv").out)])
    assert list(out["id"]) == names
    assert_allclose(pdist(out[COORDINATES]), pdist(places), atol=0.01)


def test_dimension(run):
    printed = run("dimension in.csv --id id --n-neighbors 8 --plot k.png").out
    assert printed == f"{lowdim.intrinsic_dimension(STANDARD, n_neighbors=8):.2f}\n"
    assert is_png("k.png")


def test_compare(run):
    lines = run("compare in.csv --id id --label kind --plot all.png").out.splitlines()
    errors = {line.split()[0]: float(line.split()[2]) for line in lines[1:]}
    assert len(errors) == 7
    assert min(errors, key=errors.get) == "nndp"
    assert is_png("all.png")
    printed = run("compare in.csv --id id --methods pca,ltsa --n-neighbors 500").out
    assert "failed: n_neighbors=500" in printed


@pytest.mark.parametrize("sample", ["digits", "iris", "wine", "swiss-roll"])
def test_samples(run, sample):
    assert 1 < float(run(f"dimension --sample {sample}").out) < 15


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("embed", "either an INPUT file or --sample"),
        ("embed absent.csv", "no file absent.csv"),
        ("embed in.csv -o no/out.csv", "no folder"),
        ("embed in.csv --save-model .", "is not a file"),
        ("embed in.csv -o out.xlsx", "must end in"),
        ("embed in.csv -o ./in.csv", "would overwrite the input"),
        ("embed in.csv --encoding klingon", "not a text encoding"),
        ("embed in.csv --method isomap --network paper", "--network does not apply"),
        ("compare in.csv --methods tsne", "no method 'tsne'"),
        ("compare in.csv --n-components mle", "must be an integer"),
        ("transform in.csv in.csv", "not a lowdim model"),
    ],
)
def test_an_error_before_the_fit_is_one_line(run, command, message):
    (line,) = run(command, 1).err.splitlines()
    assert line.startswith("error: ")
    assert message in line


def test_a_failed_run_leaves_existing_files(run):
    Path("out.csv").write_text("old")
    assert "n_neighbors=500" in run(f"{EMBED} --n-neighbors 500 -o out.csv --plot map.png", 1).err
    assert Path("out.csv").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "out.csv"]


@pytest.mark.slow
def test_a_wrong_flag_as_a_process():
    command = [sys.executable, "-m", "lowdim", "embed", "--colour", "red"]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 2
    assert process.stderr == "error: unrecognized arguments: --colour; see lowdim --help.\n"


@pytest.mark.parametrize(
    ("rows", "flags", "words"),
    [
        (
            lowdim.datasets.swiss_roll(800, random_state=0)[0],
            [],
            "affine-lle, because the rows lie on a thin",
        ),
        (
            np.random.default_rng(0).normal(size=(200, 9)),
            [],
            "neighbor-map, because the rows lie on no",
        ),
        (X, ["--metric", "manhattan"], "neighbor-map, because --metric manhattan"),
        (cdist(X[:20], X[:20]), ["--distances"], "nndp, because the input is a table"),
    ],
)
def test_the_automatic_method_says_which_and_why(rows, flags, words, capsys):
    np.save("rows.npy", rows)
    assert main(["embed", "rows.npy", "--method", "auto", "-o", "auto.npy", *flags]) == 0
    assert words in capsys.readouterr().err
    assert (
        main(["embed", "rows.npy", "--method", words.split(",")[0], "-o", "named.npy", *flags]) == 0
    )
    assert_array_equal(np.load("auto.npy"), np.load("named.npy"))
