"""Files as people and programs really save them are read as the clean ones are."""

import datetime
import io
import json
import uuid
from pathlib import Path

import anndata
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal
from pyarrow import parquet
from scipy import sparse

import lowdim
from lowdim._tables.automatic import explore_input
from lowdim._tables.options import Options

TABLE = pd.DataFrame({"name": list("pqrs"), "a": [1.5, 7.0, 2.0, 4.0], "b": [3, 1, 8, 2]})
SENTENCES = [
    "My parcel came late, wet and torn.",
    '"Never again, says my neighbour',
    "It cost 1,200 euros; that is\ttoo much",
    'The box said "fragile"',
    "Nobody answers the phone",
]


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text, name="t.csv", **options):
    Path(name).write_bytes(text.encode())
    return lowdim.read(name, **{"scale": "none"} | options)


def column(*cells):
    return pd.DataFrame({"x": cells, "y": np.arange(len(cells)) ** 2 + 5}).to_csv(index=False)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1,290.38", "($294.51)", "$-", "-$3"], [1290.38, -294.51, 0, -3]),
        (["1.290,38 €", "12,50 €", "-7 €"], [1290.38, 12.5, -7]),
        (["₹1,23,456.50", "₹12", "₹1,000"], [123456.5, 12, 1000]),
        (["$1,290", "$12", "$3,000"], [1290, 12, 3000]),
        (["3.5%", "17 %", "0"], [0.035, 0.17, 0]),
        (["3,5%", "17%", "-1,25%"], [0.035, 0.17, -0.0125]),
        (["1,194.31", "12.5", "1,200"], [1194.31, 12.5, 1200]),
        (["1 194,31", "12,5", "7"], [1194.31, 12.5, 7]),
        (["1,200,000", "12", "7"], [1200000, 12, 7]),
        (["(1,194.31)", "12.5", "7"], [-1194.31, 12.5, 7]),
    ],
)
def test_money_percentages_and_thousands(cells, values):
    assert_allclose(read(column(*cells)).rows[:, 0], values)


@pytest.mark.parametrize(
    "cells",
    [["$5", "€6", "$7"], ["5%", "6%", "7"], ["1,200", "3,500", "7"], ["1.200 €", "3,500 €"]],
)
def test_an_ambiguous_column_is_refused(cells):
    with pytest.raises(ValueError, match=r"column 'x'|decimal mark"):
        read(column(*cells))


def test_a_row_of_units_is_no_item():
    data = read(TABLE.to_csv(index=False).replace("\n", "\n,cm,kg\n", 1), id="name")
    assert (data.names, data.ids) == (["a", "b"], list("pqrs"))
    assert "header: skipped row 2 as units or labels: cm, kg" in data.notes
    with pytest.raises(ValueError, match="Row 2, column 'a'"):
        read(TABLE.to_csv(index=False).replace("p,1.5,3", "p,n.d.,n.d."))


@pytest.mark.parametrize(
    ("top", "names"),
    [
        ("Who,Age?,Rooms?\n,Response,Response\n", ["Age?", "Rooms?"]),
        ("Who,Q1,Q2\nName,Age?,Rooms?\n{who},{q1},{q2}\n", ["Q1", "Q2"]),
        ("Who,Spring,Spring\n,pH,N\n", ["Spring pH", "Spring N"]),
    ],
)
def test_two_rows_of_names_are_joined(top, names):
    data = read(top + TABLE.to_csv(index=False, header=False), id="Who")
    assert data.names == names
    assert_array_equal(data.rows, TABLE[["a", "b"]])


@pytest.mark.parametrize(
    "text",
    [
        *(TABLE.to_json(orient=way) for way in ("records", "columns", "index", "table")),
        TABLE.to_json(orient="records", lines=True),
        json.dumps(TABLE.to_dict("list"), indent=2),
    ],
)
def test_json_in_its_usual_shapes(text):
    data = read(text, "t.json", id="name")
    assert data.ids == list("pqrs")
    assert_array_equal(data.rows, TABLE[["a", "b"]])


def test_json_keeps_long_ids_and_dates_and_takes_what_python_writes():
    day = "2024-05-31T10:00:00+02:00"
    rows = [
        {"id": 2**63 + at, "x": x, "meta": {"day": day}, "odd": odd, "post": "cut \ud83d"}
        for at, (x, odd) in enumerate([(1.5, 1), (float("nan"), "one"), (2.5, [1])])
    ]
    text = "\n".join(map(json.dumps, rows))
    data = read(text, "t.jsonl", id="id", exclude="odd", missing="mean")
    assert data.ids == [str(2**63 + at) for at in range(3)] and data.rows.ravel().tolist() == [
        1.5,
        2,
        2.5,
    ]
    assert {*data.other_columns["meta.day"]} == {day}
    with pytest.raises(ValueError, match="line 4"):
        read(text + '\n{"id": }', "t.jsonl")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.txt", "\n".join(SENTENCES)),
        ("t.txt", "\r\n".join(["answer", *SENTENCES])),
        ("t.csv", pd.DataFrame({"text": SENTENCES}).to_csv(index=False)),
        (
            "t.csv",
            pd.DataFrame({"key": list("vwxyz"), "text": SENTENCES, "": ""}).to_csv(index=False),
        ),
        ("t.json", json.dumps(SENTENCES)),
    ],
)
def test_sentences_are_read_whole_with_or_without_a_header(name, text):
    Path(name).write_bytes(text.encode())
    assert explore_input(Path(name), Options()).data.X == SENTENCES


def test_arrows_rarer_types(run):
    ids = [uuid.UUID(int=at + 9) for at in range(4)]
    inner = pa.array(TABLE[["a", "b"]].to_dict("records"))
    if hasattr(pa, "uuid"):
        keys = pa.array([key.bytes for key in ids], pa.uuid())
        parquet.write_table(pa.table({"key": keys, "size": inner}), "t.parquet")
        data = lowdim.read("t.parquet", id="key")
        assert (data.ids, data.names) == (list(map(str, ids)), ["size.a", "size.b"])
    pl.from_pandas(TABLE).with_columns(raw=pl.lit(b"\xff\x00")).write_ipc("t.arrow")
    run("embed t.arrow --id name -o out.parquet")
    assert list(pd.read_parquet("out.parquet")["raw"]) == [b"\xff\x00"] * 4


def test_a_workbooks_durations_count_in_seconds():
    book = openpyxl.Workbook()
    for row in (["a", "spent"], *([at * at, datetime.timedelta(hours=23 + at)] for at in range(3))):
        book.active.append(row)
    book.save("t.xlsx")
    assert lowdim.read("t.xlsx", scale="none").rows[:, 1].tolist() == [82800, 86400, 90000]


class TestCellRanger:
    COUNTS = np.arange(12).reshape(4, 3)
    KINDS = ("Gene Expression", "Multiplexing Capture", "Gene Expression")

    def write(self, matrix="matrix.mtx", prefix="", **lists):
        content = io.BytesIO()
        scipy.io.mmwrite(content, sparse.coo_array(self.COUNTS.T))
        Path(matrix).write_bytes(content.getvalue())
        for name, lines in ({"barcodes_tsv": list("wxyz")} | lists).items():
            Path(prefix + name.replace("_", ".")).write_text("\n".join(lines))
        return lowdim.read(matrix)

    @pytest.mark.parametrize("files", [(), ("UniqueAndMult-EM.mtx",), ("GSM1_counts.mtx", "GSM1_")])
    def test_only_genes_are_mapped_whatever_the_matrix_is_called(self, files):
        genes = [f"E{at}\tG{at}\t{kind}" for at, kind in enumerate(self.KINDS)]
        data = self.write(*files, features_tsv=genes)
        assert (data.names, data.ids) == (["G0", "G2"], list("wxyz"))
        assert_array_equal(data.rows.toarray(), self.COUNTS[:, ::2])
        assert "1 of Multiplexing Capture" in data.notes[0]

    def test_so_too_in_an_anndata(self):
        kinds = pd.DataFrame({"feature_types": self.KINDS}, ["G0", "G1", "G2"])
        anndata.AnnData(self.COUNTS, var=kinds).write_h5ad("t.h5ad")
        assert lowdim.read("t.h5ad").names == ["G0", "G2"]

    def test_peaks(self):
        data = self.write(peaks_bed=[f"chr1\t{at}00\t{at}50" for at in (1, 2, 3)])
        assert data.names[0] == "chr1:100-150" and data.rows.shape == (4, 3)


def test_intervals_are_levels_and_no_vectors():
    bands = pd.cut([0.7, 1.7, 0.8, 1.9], [0.5, 1.5, np.inf]).astype(str)
    data = read(TABLE.assign(band=bands).to_csv(index=False), categories="encode")
    assert data.names == ["a", "b", "band=(0.5, 1.5]", "band=(1.5, inf]"]


def test_images_are_left_to_explore():
    Path("pets/cats").mkdir(parents=True)
    Path("pets/cats/one.png").write_bytes(b"\x89PNG")
    for path in ("pets", "pets/cats/one.png"):
        with pytest.raises(ValueError, match=r"image.*explore"):
            lowdim.read(path)
