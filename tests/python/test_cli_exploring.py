"""What the command offers once there is a map: pictures again, explanations, and a verdict."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import lowdim
from communities import counts
from every_estimator import sheet

TABLE = pd.DataFrame(sheet(30), columns=list("abcd")).assign(code=["007", "07", "7"] * 10)
TABLE.insert(0, "id", ["=1+1", *(f"r{at}" for at in range(1, 30))])
EMBED = "embed in.csv --id id --columns a:d --method pcoa"


@pytest.fixture(autouse=True)
def folder_with_a_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("in.csv", index=False)


@pytest.fixture
def drawn(monkeypatch):
    """The first axes of each figure that is saved."""
    axes, save = [], Figure.savefig

    def keep(figure, path, **options):
        axes.append(figure.axes[0])
        save(figure, path, dpi=20)

    monkeypatch.setattr(Figure, "savefig", keep)
    return axes


def marks(ax, layer=0):
    markers = ax.collections[layer]
    return np.c_[markers.get_offsets(), markers.get_facecolors()]


def test_color_and_keep_leave_the_map_as_it_is(run, drawn):
    plain = pd.read_csv(io.StringIO(run(EMBED).out))
    run(f"{EMBED} --color b --keep c,code --plot map.png -o map.csv --title '$x$' --arrows a:b")
    out = pd.read_csv("map.csv", dtype={"code": str})
    assert_array_equal(out[plain.columns], plain)
    assert out["code"].equals(TABLE["code"]) and np.allclose(out["c"], TABLE["c"])
    assert (drawn[0].get_title(), drawn[0].figure.axes[1].get_ylabel()) == ("$x$", "b")
    assert {"a", "b"} < {text.get_text() for text in drawn[0].texts}
    assert re.fullmatch(r"PCo 1 \(\d+\.\d%\)", drawn[0].get_xlabel())


@pytest.mark.parametrize("name", ["map.csv", "map.parquet", "map.npy"])
def test_a_saved_map_is_drawn_again_with_other_columns(run, drawn, name):
    run(f"{EMBED} --label code --plot first.png -o {name}")
    assert [text.get_text() for text in drawn[0].get_legend().get_texts()] == ["007", "07", "7"]
    TABLE[:: 1 if name == "map.npy" else -1].to_csv("about.csv", index=False)
    assert "matched" in run(f"plot {name} --labels about.csv --color code -o again.png").err
    assert_allclose(marks(drawn[1]), marks(drawn[0]))
    run(f"plot {name} --labels about.csv --color a --cmap gray --point-size 3 --plot map.html")
    assert '"name": "a"' in Path("map.html").read_text("utf-8")


def test_new_rows_are_drawn_over_the_fitted_map(run, drawn):
    run(f"{EMBED} --save-model m.npz -o map.npy")
    TABLE[:4].to_csv("new.csv", index=False)
    run("transform m.npz new.csv --plot new.png")
    assert_allclose(drawn[0].collections[0].get_offsets(), np.load("map.npy"))
    assert len(marks(drawn[0], 1)) == 4


def test_explain_prints_and_writes_what_the_function_finds(run):
    table = TABLE.assign(side=np.where(TABLE["a"] > 1, "east", "west"), owns=list("xxy") * 10)
    table.loc[2, "b"] = np.nan
    table.to_csv("in.csv", index=False)
    expected = lowdim.explain(table.drop(columns=["id", "code"]), "side", n_columns=5)
    command = "explain in.csv --id id --exclude code --label side --top 5"
    assert run(command).out == f"{expected}\n"
    run(f"{command} -o why.csv")
    pd.testing.assert_frame_equal(pd.read_csv("why.csv"), expected.to_frame())


def test_the_summary_says_how_far_to_trust_the_map(run):
    summary = run(f"{EMBED} --scale none").err
    assert "neighbours: can be trusted:" in summary and "distances: can be trusted:" in summary
    np.save("noise.npy", np.random.default_rng(0).normal(size=(200, 30)))
    summary = run("embed noise.npy --method pcoa").err
    assert re.search("neighbours: cannot be trusted.*--method neighbor-map", summary)
    assert re.search("distances: cannot be trusted.*--method nndp", summary)


def test_an_ordination_reports_its_stress_and_names_empty_samples(run):
    table = pd.DataFrame(counts(30), TABLE["id"]).add_prefix("species")
    table.to_csv("in.csv")
    command = "embed in.csv --id id --method nonmetric-mds --metric braycurtis"
    assert re.search(r"the stress is 0\.\d+, and \d+ of 128 starts", run(command).err)
    table.loc[["r3", "r8"]] = 0
    table.to_csv("in.csv")
    summary = run(command).err
    assert "distances: cannot be trusted: the map is degenerate" in summary
    assert summary.count("all zero") == 1 and "namely r3, r8. --metric braycurtis" in summary


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("plot in.csv -o map.png", "name the coordinates with --columns"),
        ("embed in.csv --plot map.png --cmap nothing", "'nothing' is not a valid"),
        ("embed in.csv --plot map.html --arrows a", "not on a page"),
        ("compare in.csv --plot all.html", "must end in"),
        ("explain in.csv", "groups with --label"),
    ],
)
def test_an_error_before_any_work_is_one_line(run, command, message):
    (line,) = run(command, 1).err.splitlines()
    assert message in line
