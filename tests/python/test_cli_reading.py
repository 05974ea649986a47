"""Files as people save them give the clean file's numbers, or a message that names the cause."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyarrow import parquet

from lowdim.cli._arguments import parse_arguments
from lowdim.cli._commands import _read
from lowdim.cli._report import naming_flags

VALUES = np.random.default_rng(0).normal([0, 3000, 5], [4, 500, 1], (12, 3)).round(2)
SITES = ["Zürich", "São Paulo", "New York"] * 4
LINES = ["site,height,mass,ph"] + [
    ",".join([site, *map(str, row)]) for site, row in zip(SITES, VALUES, strict=True)
]
CLEAN = "\n".join(LINES) + "\n"
BARE = "".join(line.partition(",")[2] + "\n" for line in LINES[1:])
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def read(path, *flags):
    with naming_flags():
        return _read(parse_arguments(["embed", str(path), "--scale", "none", *flags]))


@pytest.fixture
def read_text(tmp_path):
    def read_text(text, *flags, encoding="utf-8"):
        path = tmp_path / "input.csv"
        path.write_bytes(text.encode(encoding))
        return read(path, *flags)

    return read_text


def with_cell(row, column, cell):
    """The clean file with one cell replaced; rows count from 1, as in a spreadsheet."""
    rows = [line.split(",") for line in LINES]
    rows[row - 1][column] = cell
    return "\n".join(map(",".join, rows))


SAME_TABLE = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "excel's hint": "sep=;\n" + EUROPEAN,
    "quoted decimal commas": '"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "spaces after commas": CLEAN.replace(",", ", "),
    "minus signs": CLEAN.replace("-", "−"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n  \n", 3),
    "title": "Plants of 2024, all sites\n" + CLEAN,
    "padded title": "Plants,,,\nRows,12,,\n,,,\n" + CLEAN,
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "trailing delimiter below the header": LINES[0] + "\n" + ",\n".join(LINES[1:]) + ",",
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_spellings_of_one_table(read_text, text):
    data = read_text(text)
    assert_array_equal(data.X, VALUES)
    assert list(data.columns.feature_names_in_) == ["height", "mass", "ph"]
    assert data.carried["site"].to_pylist() == SITES


@pytest.mark.parametrize(
    "text",
    [
        BARE,
        "Plants\n\n" + BARE,
        BARE.replace(",", ";").replace(".", ","),
        "# height mass ph\n" + BARE.replace(",", "   "),
        CLEAN.partition("\n")[2],
        CLEAN.removeprefix("site,"),
    ],
    ids=["no header", "title", "decimal commas", "numpy", "text first", "r's row names"],
)
def test_no_row_is_lost_to_a_missing_header(read_text, text):
    assert_array_equal(read_text(text).X, VALUES)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_need_the_flag(read_text, encoding):
    with pytest.raises(ValueError, match=r"not utf-8 text.*--encoding"):
        read_text(CLEAN, encoding=encoding)
    data = read_text(CLEAN, "--encoding", encoding, encoding=encoding)
    assert data.carried["site"].to_pylist() == SITES


@pytest.mark.parametrize("header", ["0,1,2", "400,412,431", "day,2020,2021"])
def test_numbers_as_column_names_need_the_flag(read_text, header):
    with pytest.raises(ValueError, match=r"Row 1 .*--header or --no-header"):
        read_text(header + "\n" + BARE)
    assert_array_equal(read_text(header + "\n" + BARE, "--header").X, VALUES)


def test_a_mark_before_three_digits_needs_the_flag(read_text):
    text = "a;b\n1,234;5\n2,500;7\n"
    with pytest.raises(ValueError, match="--decimal"):
        read_text(text)
    assert_array_equal(read_text(text, "--decimal", ",").X, [[1.234, 5], [2.5, 7]])
    assert_array_equal(read_text(text, "--decimal", ".").X, [[1234, 5], [2500, 7]])


@pytest.mark.parametrize("cell", ["abc", "#DIV/0!", "inf", "1e999", "<0.5", "5%", '"1,5"', "1.2.3"])
@pytest.mark.parametrize("row", [2, 13])
def test_a_bad_cell_is_named(read_text, row, cell):
    with pytest.raises(ValueError, match=f"Row {row + 2}, column 'mass'"):
        read_text("Plants\n\n" + with_cell(row, 2, cell))


def test_a_column_of_dressed_numbers_is_not_taken_for_text(read_text):
    with pytest.raises(ValueError, match="Row 2, column 'ph'"):
        read_text(CLEAN.replace("\n", "-\n").replace("ph-", "ph"))


def test_dates_are_text(read_text):
    assert_array_equal(read_text(CLEAN.replace("Zürich", "01.03.2024")).X, VALUES)


def test_a_few_numbers_among_text_warn(read_text):
    with pytest.warns(UserWarning, match="'site' holds 1 number among text"):
        assert_array_equal(read_text(with_cell(5, 0, "12")).X, VALUES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        (LINES[0], "no rows"),
        (CLEAN + "Source: a survey\n", "Row 14 has 1 cell"),
        (with_cell(4, 3, "1,2"), "Row 4 has 5 cells"),
        (with_cell(9, 3, '"4'), "Row 9 has a misplaced quotation mark"),
        (with_cell(1, 2, "height"), "Two columns are named 'height'"),
        (CLEAN + "Total," + ",".join(map(str, VALUES.sum(axis=0))), "Row 14 holds the totals"),
        (with_cell(3, 1, "NA"), "Row 3, column 'height' is missing.*--missing"),
    ],
)
def test_faults_are_named(read_text, text, message):
    with pytest.raises(ValueError, match=message):
        read_text(text)


def test_skip_rows_keeps_the_row_numbers(read_text):
    preamble = "1,2,3,4\n" * 300
    assert_array_equal(read_text(preamble + CLEAN, "--skip-rows", "300").X, VALUES)
    with pytest.raises(ValueError, match="Row 305, column 'ph'"):
        read_text(preamble + with_cell(5, 3, "x"), "--skip-rows", "300")


@pytest.mark.parametrize(("way", "middle"), [("mean", np.mean), ("median", np.median)])
def test_missing_cells_are_filled(read_text, capsys, way, middle):
    expected = VALUES.copy()
    expected[1, 0] = middle(np.delete(VALUES[:, 0], 1))
    assert_allclose(read_text(with_cell(3, 1, ""), "--missing", way).X, expected)
    assert "missing: cells in row 3" in capsys.readouterr().err


def test_scalings(read_text):
    standard = (VALUES - VALUES.mean(axis=0)) / VALUES.std(axis=0)
    assert_allclose(read_text(CLEAN, "--scale", "standard").X, standard, atol=1e-12)
    in_range = (VALUES - VALUES.min(axis=0)) / np.ptp(VALUES, axis=0)
    assert_allclose(read_text(CLEAN, "--scale", "range").X, in_range)
    constant = read_text("a,b\n0.1,1.5\n0.1,2\n0.1,4\n", "--scale", "standard").X[:, 0]
    assert_array_equal(constant, 0)


def test_column_flags(read_text):
    assert_array_equal(read_text(CLEAN, "--columns", "ph, height").X, VALUES[:, [2, 0]])
    assert_array_equal(read_text(CLEAN, "--columns", "mass:ph").X, VALUES[:, 1:])
    assert_array_equal(read_text(CLEAN, "--exclude", "mass").X, VALUES[:, [0, 2]])
    with pytest.raises(ValueError, match="--columns: there is no column 'size' among site, height"):
        read_text(CLEAN, "--columns", "size")


def test_case_counts_only_between_columns(read_text):
    data = read_text(CLEAN, "--columns", "MASS:pH", "--label", "Site")
    assert_array_equal(data.X, VALUES[:, 1:])
    assert data.carried[data.color_name].to_pylist() == SITES
    twins = CLEAN.replace("height", "PH")
    assert_array_equal(read_text(twins, "--columns", "ph,PH").X, VALUES[:, [2, 0]])
    with pytest.raises(ValueError, match="there is no column 'pH'"):
        read_text(twins, "--columns", "pH")


def test_distances_without_their_flag_warn(read_text):
    with pytest.warns(UserWarning, match="looks like a table of distances.*--distances"):
        read_text("town,A,B,C\nA,0,3,4\nB,3,0,5\nC,4,5,0\n")


@pytest.mark.parametrize(
    ("name", "cells"),
    [("", range(12)), ("patient_id", [5, 9, 2] * 4), ("code", ["007", "012", "003"] * 4)],
)
def test_a_column_like_an_id_is_skipped(read_text, capsys, name, cells):
    text = "\n".join(f"{cell},{line}" for cell, line in zip([name, *cells], LINES, strict=True))
    data = read_text(text)
    assert_array_equal(data.X, VALUES)
    assert f"ids: skipped {name or 'column1'}; --columns" in capsys.readouterr().err
    assert read_text(text, "--columns", f"{name or 'column1'},ph").X.shape == (12, 2)
    assert data.carried[name or "column1"].to_pylist() == list(map(str, cells))


def test_parquet_with_vectors_and_categories(tmp_path):
    path = tmp_path / "input.parquet"
    columns = {"site": pd.Categorical(SITES), "v": list(VALUES[:, :2]), "ph": VALUES[:, 2]}
    parquet.write_table(pa.table(columns), path)
    data = read(path)
    assert_array_equal(data.X, VALUES)
    assert data.carried["site"].to_pylist() == SITES


def test_an_array_stays_on_disk_and_is_not_scaled(tmp_path):
    path = tmp_path / "input.npy"
    np.save(path, VALUES.astype(np.float32))
    X = _read(parse_arguments(["embed", str(path)])).X
    assert_array_equal(X, VALUES.astype(np.float32))
    assert not X.flags.writeable


def test_a_bad_cell_of_an_array_is_named(tmp_path):
    np.save(tmp_path / "input.npy", np.where(VALUES[4, 1] == VALUES, np.inf, VALUES))
    with pytest.raises(ValueError, match="Row 5, column 'column2' is infinite"):
        read(tmp_path / "input.npy")


@pytest.mark.parametrize("name", ["input.npy", "input.parquet", "input.xlsx"])
def test_a_file_that_belies_its_suffix(tmp_path, name):
    (tmp_path / name).write_text(CLEAN)
    with pytest.raises(ValueError, match=name):
        read(tmp_path / name)
