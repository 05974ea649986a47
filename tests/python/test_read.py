"""Files of every kind give the six points that were written to them, or name what is wrong."""

import gzip
import io
import json
import zipfile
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
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import lowdim

TREES = ["ash", "birch", "cedar", "dale", "elm", "fir"]
POINTS = np.array([[0, 0], [3, 0], [0, 4], [3, 4], [6, 0], [6, 8]], float)
VECTORS = np.c_[POINTS[:, 0], 0.6 * POINTS[:, 1], 0.8 * POINTS[:, 1], np.ones(6)].round(1)
TABLE = pd.DataFrame(VECTORS, pd.Index(TREES, name="tree"), list("abcd"))
COUNTS = np.c_[POINTS + [10, 20], np.full(6, 5)].astype(int)
SAMPLES = [f"s{at}" for at in range(1, 7)]


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text, name="t.csv", **options):
    Path(name).write_bytes(text.encode())
    return lowdim.read(name, **{"scale": "none"} | options)


def workbook(rows, merged=(), change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(list(row))
    for area in merged:
        book.active.merge_cells(area)
    change(book.active)
    book.save("t.xlsx")
    return "t.xlsx"


def named_rows(*before):
    return [[*cells, *row] for *cells, row in zip(*before, VECTORS.tolist(), strict=True)]


def test_what_read_gives():
    table = TABLE.assign(kind=list("xyxyxy"), secret="s")
    table.loc["birch", "a"] = np.nan
    data = read(table.to_csv(), id="tree", exclude=["secret"], missing="drop")
    assert_array_equal(data.rows, np.delete(VECTORS, 1, 0))
    assert (data.names, data.ids) == (list("abcd"), [TREES[0], *TREES[2:]])
    assert {name: list(cells) for name, cells in data.other_columns.items()} == {
        "kind": list("xxyxy")
    }
    assert data.positions.tolist() == [0, 2, 3, 4, 5]
    assert "missing: cells in row 3, which get no coordinates" in data.notes
    with pytest.raises(TypeError, match="colums"):
        lowdim.read("t.csv", colums="a")


def test_read_prints_nothing(capsys):
    read("Title\n" + TABLE.to_csv())
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    "spell",
    [
        lambda v: str(v.tolist()),
        lambda v: str(list(v)),
        lambda v: np.array2string(v, max_line_width=12),
        lambda v: repr(v.astype(np.float32)),
        lambda v: "|".join(map(str, v)),
        lambda v: " ".join(map(str, v)),
        lambda v: "{" + ",".join(map(str, v)) + "}",
    ],
)
def test_a_vector_printed_in_a_cell(spell, suffix):
    table = pd.DataFrame({"text": TREES, "n": [41, 7, 23, 88, 15, 60]})
    table["v"] = list(map(spell, VECTORS))
    for columns, options in ((["text", "v"], {}), (["text", "n", "v"], {"columns": "v"})):
        getattr(table[columns], f"to_{suffix}")(f"t.{suffix}", index=False)
        assert_allclose(lowdim.read(f"t.{suffix}", **options).rows, VECTORS)


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("[1.0 ... 4.0]", 'saved with "..."'),
        ("[1.0 2.0]", "unequal"),
        ("[1. x 3. 4.]", "no number"),
    ],
)
def test_a_damaged_vector_is_refused_by_name(last, message):
    text = "n,embedding\n5,[1. 2. 3. 4.]\n9,[1. 2. 3. 5.]\n7," + last
    with pytest.raises(ValueError, match=f"'embedding' holds vectors .*{message}"):
        read(text)
    assert read(text, exclude="embedding").names == ["n"]


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")])
def test_json_lines(separators):
    rows = [{"meta": {"text": t}, "v": v} for t, v in zip(TREES, VECTORS.tolist(), strict=True)]
    text = "\n".join(json.dumps(row, separators=separators) for row in rows)
    data = read(text, "t.jsonl", id="meta.text")
    assert (data.ids, data.rows.tolist()) == (TREES, VECTORS.tolist())
    quoted = "\n".join(json.dumps({"v": list(map(str, v))}) for v in VECTORS.tolist())
    assert read(quoted, "t.jsonl").rows.tolist() == VECTORS.tolist()
    with pytest.raises(ValueError, match="JSON Lines"):
        read(text, "t.txt")


@pytest.mark.parametrize("header", [None, True])
def test_an_index_beside_one_column_of_numbers(header):
    table = pd.DataFrame({"name": TREES, "soil": ["clay", "sand"] * 3, "height": VECTORS[:, 1]})
    data = read(table.to_csv(), id="name", categories="encode", header=header)
    assert (data.ids, data.names) == (TREES, ["soil=clay", "soil=sand", "height"])


def test_a_table_of_words_alone():
    data = read("soil,light\n" + "clay,sun\nsand,shade\n" * 3, categories="encode")
    assert data.rows.sum(axis=0).tolist() == [3] * 4


def test_transposing_with_a_column_to_drop_and_a_row_of_classes():
    genes = pd.DataFrame(COUNTS.T, pd.Index(list("fgh"), name="Geneid"), SAMPLES)
    text = genes.assign(Length=[1200, 850, 3100], Chr="x").to_csv()
    text = text.replace("\n", "\nGroup,ill,ill,ill,well,well,well,,\n", 1)
    data = read(text, transpose=True, exclude="Length,h", label="Group")
    assert_array_equal(data.rows, COUNTS[:, :2])
    assert (data.ids, list(data.other_columns["Group"])) == (SAMPLES, ["ill"] * 3 + ["well"] * 3)


@pytest.mark.parametrize("end", ["", ".gz"])
def test_a_10x_folder_and_matrix_market(end):
    matrix = io.BytesIO()
    scipy.io.mmwrite(matrix, sparse.coo_array(COUNTS.T))
    Path("counts").mkdir()
    for name, content in {
        "matrix.mtx": matrix.getvalue(),
        "barcodes.tsv": "\n".join(SAMPLES).encode(),
        "features.tsv": b"E1\tf\tGene\nE2\tg\tGene\nE3\tf\tGene\n",
    }.items():
        Path("counts", name + end).write_bytes(gzip.compress(content) if end else content)
    for path in ("counts", f"counts/matrix.mtx{end}"):
        data = lowdim.read(path)
        assert_array_equal(data.rows.toarray(), COUNTS)
        assert (data.ids, data.names) == (SAMPLES, ["f", "g", "f-1"])
    Path("t.mtx").write_bytes(matrix.getvalue())
    assert_array_equal(lowdim.read("t.mtx").rows.toarray(), COUNTS.T)


@pytest.mark.parametrize(
    ("suffix", "words"), [("fcs", "FCS"), ("biom", "biom convert"), ("xlsb", "xlsx")]
)
def test_other_formats_are_refused_by_name(suffix, words):
    with pytest.raises(ValueError, match=words):
        read("FCS3.0", f"t.{suffix}")


def test_every_faulty_column_is_named_at_once():
    table = TABLE.astype(object)
    table.loc["birch", "a"], table.loc["elm", "b"], table.loc["fir", ["c", "d"]] = (
        "?",
        "12 kg",
        None,
    )
    with pytest.raises(
        ValueError, match=r"Row 3, column 'a'.*Row 6, column 'b'.*'c' is missing.*'d'"
    ):
        read(table.to_csv())


@pytest.mark.parametrize("last", ["Total,18,1.6,12.8,6", "Total,18,,,", "Mean,3,1.6,2.13,1"])
def test_a_row_of_totals_or_means_is_refused(last):
    with pytest.raises(ValueError, match="Row 8 holds the totals"):
        read(TABLE.to_csv() + last, missing="mean")


def test_rows_with_further_empty_cells_and_quotes_far_down():
    lines = [f"w{at}\t{at % 7}.5\t2" for at in range(400)]
    lines[250], lines[300], lines[350] = '"w\t5.5\t2', lines[300] + "\t\t", 'w"\t0.5\t2'
    assert read("\n".join(lines), "t.tsv").rows[:, 0].tolist() == [
        at % 7 + 0.5 for at in range(400)
    ]
    with pytest.raises(ValueError, match="Row 251 has a misplaced quotation mark"):
        read("\n".join(lines[:350]).replace("\t", ","))


class TestLabels:
    ABOUT = pd.DataFrame({"tree": TREES, "habitat": ["wet"] * 3 + ["dry"] * 3})[::-1]

    def habitats(self, about, **options):
        about.to_csv("about.csv", index=False)
        data = read(TABLE.to_csv(), labels="about.csv", **options)
        return list(data.other_columns["habitat"])

    @pytest.mark.parametrize("options", [{}, {"id": "tree"}])
    @pytest.mark.parametrize(
        "about",
        [
            ABOUT,
            ABOUT.assign(tree=ABOUT["tree"].str.upper()),
            ABOUT.rename(columns={"tree": "Sample"}),
            pd.concat([ABOUT, pd.DataFrame({"tree": ["oak"], "habitat": ["bog"]})]),
            ABOUT[::-1][["habitat"]],
        ],
    )
    def test_are_matched_by_name_or_else_in_order(self, about, options):
        assert self.habitats(about, **options) == ["wet"] * 3 + ["dry"] * 3

    @pytest.mark.parametrize("options", [{}, {"id": "tree"}])
    @pytest.mark.parametrize(
        "about",
        [ABOUT.replace("elm", "elder"), ABOUT.assign(tree=SAMPLES), ABOUT.replace("elm", "ash")],
    )
    def test_that_disagree_are_refused(self, about, options):
        with pytest.raises(ValueError, match="`labels`"):
            self.habitats(about, **options)

    def test_of_some_rows(self):
        with pytest.warns(UserWarning, match="no row for fir"):
            assert self.habitats(self.ABOUT[1:]) == ["wet"] * 3 + ["dry", "dry", None]

    def test_may_be_quotation_marks(self):
        words = ["the", '"', "of", '"yes', "and", "to"]
        Path("words.tsv").write_text("\n".join(words))
        text = TABLE.to_csv(sep="\t", header=False, index=False)
        assert list(read(text, "t.tsv", labels="words.tsv").other_columns["label"]) == words


class TestWorkbooks:
    def test_merged_labels(self):
        rows = [["habitat", "tree", *"abcd"], *named_rows(["wet", "", "", "dry", "", ""], TREES)]
        data = lowdim.read(workbook([["Trees"], *rows], ["A1:F1", "A3:A5", "A6:A8"]), id="tree")
        assert list(data.other_columns["habitat"]) == ["wet"] * 3 + ["dry"] * 3
        assert data.names == list("abcd")

    def test_headings_over_several_columns(self):
        top = [["Site", "Spring", None, "Autumn", None], [None, "pH", "N", "pH", "N"]]
        path = workbook([*top, *named_rows(TREES)], ["A1:A2", "B1:C1", "D1:E1"])
        data = lowdim.read(path, id="Site", scale="none")
        assert data.names == ["Spring pH", "Spring N", "Autumn pH", "Autumn N"]
        assert_array_equal(data.rows, VECTORS)
        top = [["Gene", "Control", None, None, "Treated"], [None, 1, 2, 3, 1, 2, 3]]
        genes = [[gene, *row] for gene, row in zip("fgh", COUNTS.T.tolist(), strict=True)]
        path = workbook([*top, *genes], ["A1:A2", "B1:D1", "E1:G1"])
        data = lowdim.read(path, transpose=True, scale="none")
        assert data.ids[::5] == ["Control 1", "Treated 3"]
        assert_array_equal(data.rows, COUNTS)

    @pytest.mark.parametrize("decimal", [None, ","])
    def test_a_decimal_mark_concerns_only_text_cells(self, decimal):
        path = workbook([["density", "temp"], [1.125, "15,5"], [2, "16,5"], [0.126, "9"]])
        rows = lowdim.read(path, scale="none", decimal=decimal).rows
        assert rows.tolist() == [[1.125, 15.5], [2, 16.5], [0.126, 9]]

    @pytest.mark.parametrize("stored", ["", "0"])
    def test_formulas_without_results(self, stored):
        workbook([["a", "ratio"], *([at * at, f"=A{at}*10"] for at in range(2, 8))])
        with zipfile.ZipFile("t.xlsx") as old, zipfile.ZipFile("u.xlsx", "w") as new:
            for name in old.namelist():
                text = (
                    old.read(name).decode().replace("<v />", "<v></v>").replace("<v/>", "<v></v>")
                )
                new.writestr(name, text.replace("<v></v>", f"<v>{stored}</v>"))
        with pytest.raises(ValueError, match="'ratio' holds formulas that were never calculated"):
            lowdim.read("u.xlsx")

    def test_cells_as_shown_and_not_those_that_are_hidden(self):
        def change(sheet):
            sheet.column_dimensions["B"].hidden = sheet.row_dimensions[3].hidden = True
            for cell in sheet["A"]:
                cell.number_format = "00000"

        rows = [["id", "mail", "a", "b", "c_x000D_\nmg", "d"], *named_rows(range(1, 7), TREES)]
        data = lowdim.read(workbook(rows, change=change), id="id", scale="none")
        assert (data.ids[:2], data.other_columns) == (["00001", "00003"], {})
        assert data.names[2].split() == ["c", "mg"]
        assert_array_equal(data.rows, np.delete(VECTORS, 1, 0))

    def test_a_sheet_that_is_cut_short(self):
        with (
            zipfile.ZipFile(workbook(named_rows(TREES))) as old,
            zipfile.ZipFile("u.xlsx", "w") as new,
        ):
            for name in old.namelist():
                new.writestr(name, old.read(name)[: 700 if "sheet1" in name else None])
        with pytest.raises(ValueError, match="cannot be read as a workbook"):
            lowdim.read("u.xlsx")


class TestPhylip:
    D = squareform(pdist(POINTS)).round(4)

    @pytest.mark.parametrize("wrap", [2, 9])
    @pytest.mark.parametrize("part", [lambda at: slice(None), slice, lambda at: slice(at + 1)])
    @pytest.mark.parametrize(
        "names",
        [
            [f"Species_0{at}" for at in range(6)],
            [str(101 + at) for at in range(6)],
            [f"{t} {len(t)}" for t in TREES],
        ],
    )
    def test_names_of_ten_characters(self, names, part, wrap):
        text = "    6\n"
        for at, name in enumerate(names):
            cells = [f"{d:.4f}" for d in self.D[at, part(at)]]
            lines = (" ".join(cells[first : first + wrap]) for first in range(0, len(cells), wrap))
            text += name.ljust(10) + "\n ".join(lines) + "\n"
        data = read(text, "t.phy", distances=True)
        assert data.ids == names
        assert_array_equal(data.rows, self.D)

    def test_minus_one_is_unknown(self):
        rows = read("3\nA 0 -1.000 4\nB -1.000 0 5\nC 4 5 0\n", distances=True).rows
        assert_array_equal(rows, [[0, np.nan, 4], [np.nan, 0, 5], [4, 5, 0]])

    def test_other_names_above_the_distances_are_refused_unless_numbered_or_shortened(self):
        for header in ([f"V{at}" for at in range(1, 7)], [tree[:2] for tree in TREES]):
            assert read(pd.DataFrame(self.D, TREES, header).to_csv(), distances=True).ids == TREES
        with pytest.raises(ValueError, match=r"lacks items .*: fir\. Its other names are oak"):
            read(pd.DataFrame(self.D, TREES, [*TREES[:5], "oak"]).to_csv(), distances=True)


class TestArrow:
    def test_an_index_that_is_stored_as_a_range(self):
        TABLE.set_axis(pd.RangeIndex(101, 107, name="patient")).to_parquet("t.parquet")
        assert lowdim.read("t.parquet").ids == list(map(str, range(101, 107)))

    @pytest.mark.parametrize("form", [None, "period", "text"])
    def test_dates_count_on_request(self, form):
        days = pd.date_range("2020-01", periods=6, freq="MS")
        when = {None: days, "period": days.to_period("M"), "text": days.astype(str)}[form]
        TABLE.assign(when=when).to_parquet("t.parquet")
        data = lowdim.read("t.parquet")
        assert data.names == list("abcd") and data.other_columns["when"][1].startswith("2020-02-01")
        for options in [{"columns": "a,when"}] + [{"categories": "encode"}] * (form != "text"):
            rows = lowdim.read("t.parquet", scale="none", **options).rows
            assert rows[:, -1].tolist() == [day.timestamp() for day in days]

    def test_polars_and_streams(self, run):
        kinds = pl.Series(list("yxyxyx"), dtype=pl.Enum(["y", "x"]))
        table = pl.DataFrame({"v": VECTORS, "kind": kinds, "tags": [[tree] for tree in TREES]})
        table.write_ipc("t.feather")
        table.write_ipc_stream("t.arrow")
        for name in ("t.feather", "t.arrow"):
            run(f"embed {name} -o o.parquet")
            out = pa.parquet.read_table("o.parquet").to_pandas()
            assert list(out["kind"]) == list(kinds)
            assert_allclose(pdist(out.iloc[:, -2:]), pdist(POINTS), atol=0.01)


class TestAnnData:
    def test_a_frame_in_obsm_keeps_its_names(self, run):
        cells = anndata.AnnData(obs=pd.DataFrame({"obs_names": SAMPLES}, TREES))
        for name, table in (("a", TABLE), ("b", TABLE.iloc[:, ::-1])):
            cells.obsm["prot"] = table.rename_axis(None)
            cells.write_h5ad(f"{name}.h5ad")
        first = run("embed a.h5ad --use prot --method pcoa --save-model m.npz -o -").out
        first, second = (
            pd.read_csv(io.StringIO(t), index_col=0)
            for t in (first, run("transform m.npz b.h5ad").out)
        )
        assert list(first.index) == TREES
        assert_allclose(second, first, atol=1e-9)
        run("embed a.h5ad --use prot -o o.h5ad")
        run("plot o.h5ad -o map.png")

    def test_no_matrix(self):
        anndata.AnnData(obs=pd.DataFrame(index=TREES)).write_h5ad("t.h5ad")
        with pytest.raises(ValueError, match=r"^t\.h5ad holds no matrix"):
            lowdim.read("t.h5ad")
