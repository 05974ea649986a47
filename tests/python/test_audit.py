"""Planted faults are found, and clean data gives few findings."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, make_blobs

import lowdim
from lowdim.cli import main
from test_images import PIXELS, saved, write

X, KINDS = make_blobs(600, 12, centers=3, random_state=0)


def of_kind(findings, kind):
    return findings[findings["finding"] == kind]


@pytest.fixture(scope="module")
def table():
    """Rows 600 to 602 copy 0 to 2, and 603 nearly copies 3. Row 604 is far, and 10 mislabelled."""
    rows = np.vstack([X, X[:3], X[3] + 0.02, X[4] + 40 * (-1) ** np.arange(12)])
    frame = pd.DataFrame(rows).add_prefix("m").rename(index="r{}".format)
    kinds = np.r_[KINDS, KINDS[:5]]
    kinds[[10, 601]] = (kinds[[10, 601]] + 1) % 3
    return frame.assign(
        kind=kinds, part=["train"] * 500 + ["test"] * 102 + ["train"] + ["test"] * 2
    )


@pytest.fixture(scope="module")
def found(table):
    return lowdim.explore(table, label="kind", split="part")


def test_each_planted_fault_is_listed_under_its_row(found, table):
    findings = found.audit()
    copies, near = of_kind(findings, "copy"), of_kind(findings, "near copy")
    pairs = {f"r{at}": f"r{600 + at}" for at in range(3)}
    assert dict(copies["other_row"]) == pairs | {b: a for a, b in pairs.items()}
    assert dict(near["other_row"]) == {"r3": "r603", "r603": "r3"}
    assert pd.concat([copies, near]).groupby("group").size().tolist() == [2] * 4
    assert {*findings.index[findings["labels_disagree"]]} == {"r1", "r601"}
    assert {*findings.index[findings["in_training"]]} == {"r600", "r601", "r603"}
    doubted = of_kind(findings, "label")
    assert dict(doubted["suggested_label"]) == {"r10": KINDS[10], "r601": KINDS[1]}
    assert (table["kind"][doubted["other_row"]].to_numpy() == doubted["suggested_label"]).all()
    assert of_kind(findings, "outlier").index[0] == "r604"
    assert len(of_kind(findings, "outlier")) < 15
    assert findings.groupby("finding")["score"].is_monotonic_decreasing.all()
    assert found.rows[table.columns].equals(table)


def test_a_saved_exploration_other_frames_and_the_command_find_the_same(
    found, table, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    findings = found.audit()
    found.save("m.npz")
    pd.testing.assert_frame_equal(lowdim.load("m.npz").audit().rename_axis(None), findings)
    other = lowdim.explore(pl.from_pandas(table), label="kind", split="part").audit()
    assert [f"r{at}" for at in other["row"]] == findings.index.tolist()
    table.to_parquet("t.parquet")
    assert main(["audit", "t.parquet", "--label", "kind", "--split", "part", "-o", "f.csv"]) == 0
    assert pd.read_csv("f.csv", index_col=0)["other_row"].to_dict() == dict(
        findings.groupby(level=0)["other_row"].last()
    )
    said = capsys.readouterr().err
    assert said.startswith("copies: 6 rows in 3 groups\nnear copies: 2 rows in 1 group\nheld-out")
    assert Path("t-audit.html").exists()


def test_a_split_that_shaped_the_map_or_is_absent_is_refused(table):
    found = lowdim.explore(table, label="kind")
    with pytest.raises(ValueError, match="explore again with split='part'"):
        found.audit(split="part")
    with pytest.raises(ValueError, match="no column 'fold'"):
        found.audit(split="fold")
    findings = lowdim.explore(table, exclude="part,kind").audit(split="part")
    assert findings["in_training"].sum() == 3


@pytest.mark.parametrize("n_columns", [1, 2, 5, 40])
def test_clean_rows_with_random_labels_give_next_to_nothing(n_columns):
    generator = np.random.default_rng(n_columns)
    rows, labels = generator.normal(size=(1500, n_columns)), generator.random(1500) < 0.1
    counts = lowdim.explore(rows, label=labels).audit()["finding"].value_counts()
    assert counts.drop("outlier", errors="ignore").sum() <= 6 and counts.get("outlier", 0) < 45


def test_changed_labels_come_first_even_if_many_rows_have_none():
    rows, kinds = load_digits(return_X_y=True)
    labels = np.where(np.arange(len(rows)) % 3 == 1, np.nan, kinds)
    unclear = of_kind(lowdim.explore(rows, label=labels).audit(), "label").index
    labels[changed := np.arange(0, 90, 3)] = (labels[:90:3] + 3) % 10
    doubted = of_kind(lowdim.explore(sparse.csr_array(rows), label=labels).audit(), "label")
    assert len(unclear) < 0.02 * len(rows)
    assert {*doubted.index[:30]} <= {*changed, *unclear}
    # These are one writer's digits, so some wrong labels are neighbours and bear each other out.
    assert (doubted["suggested_label"].reindex(changed) == kinds[changed]).mean() > 0.8


def test_a_typo_makes_a_near_copy_and_another_number_or_no_known_word_does_not():
    generator = np.random.default_rng(0)
    words = ["".join(generator.choice(list("abcdefghij"), 7)) for _ in range(60)]
    texts = [" ".join(generator.choice(words, 5, replace=False)) for _ in range(200)]
    texts += [texts[0], "x" + texts[1][1:], texts[2][:-1], texts[3].upper(), "the", "of it", ""]
    with pytest.warns(UserWarning, match="all zero"):
        findings = lowdim.explore(texts, encoder="tf-idf").audit()
    assert {*of_kind(findings, "copy").index} == {0, 200}
    assert {*of_kind(findings, "near copy").index} == {1, 2, 3, 201, 202, 203}
    numbered = [f"This is order number {at} of today" for at in range(100)]
    found = lowdim.explore(numbered, encoder=lambda some: generator.normal(size=(len(some), 16)))
    assert of_kind(found.audit(), "near copy").empty


def test_a_picture_saved_again_is_found_across_the_folders_of_splits(tmp_path):
    large = np.kron(PIXELS, np.ones((4, 4), np.uint8))
    files = {f"train/a/{at:03}.png": saved(picture) for at, picture in enumerate(large)}
    files |= {
        "test/a/same.tif": saved(large[0], "TIFF"),
        "test/b/again.jpg": saved(large[1], "JPEG"),
    }
    findings = lowdim.explore(write(tmp_path, files)).audit()
    leaks = findings[findings["in_training"]]
    assert leaks[["finding", "other_row", "labels_disagree"]].T.to_dict("list") == {
        "test/a/same.tif": ["copy", "train/a/000.png", False],
        "test/b/again.jpg": ["near copy", "train/a/001.png", True],
    }


@pytest.mark.parametrize("rows", [X[:2], X[:5], X[[0, 0, 1]], X[[0, 1, 2] * 9]])
def test_a_few_rows_can_be_audited(rows):
    found = lowdim.explore(rows, label=np.arange(len(rows)) % 2)
    n_equal = (np.equal(rows[:, None], rows).all(axis=2).sum(axis=1) > 1).sum()
    assert len(of_kind(found.audit(), "copy")) == n_equal
    assert '"audit"' in found.page(audit=True).html
