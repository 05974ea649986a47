"""Every form of one table of distances gives that table, in Python and on the command line."""

import io
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

from lowdim import NNDP
from lowdim._frames.distances import read_distances
from lowdim.cli import main
from lowdim.cli._arguments import parse_arguments
from lowdim.cli._commands import _read
from lowdim.cli._report import naming_flags

NAMES = ["Ayr", "Bath", "Cork", "Deal", "Ely", "Fife", "Goole"]
CODES = ["31", "7", "150", "12", "99", "64", "208"]
PLACES = np.random.default_rng(0).uniform(0, 900, (7, 2))
D = squareform(pdist(PLACES).round())
FRAME = pd.DataFrame(D, NAMES, NAMES)
LOWER, STRICT = np.tri(7, dtype=bool), np.tri(7, k=-1, dtype=bool)
PAIRS = [(NAMES[a], NAMES[b], D[a, b]) for a in range(7) for b in range(a + 1, 7)]


def lines(part, names=NAMES, delimiter="\t"):
    """A row for each item: its name, and the distances `part(i)`."""
    rows = [[name, *(f"{d:g}" for d in D[at, part(at)])] for at, name in enumerate(names)]
    return "".join(delimiter.join(row) + "\n" for row in rows)


PARTS = {
    "square": lambda at: slice(None),
    "lower": lambda at: slice(at + 1),
    "strictly lower": lambda at: slice(at),
    "upper": lambda at: slice(at, None),
    "strictly upper": lambda at: slice(at + 1, None),
}
UNNAMED = {
    "condensed": squareform(D),
    **{name: [list(D[at, part(at)]) for at in range(7)] for name, part in PARTS.items()},
    "padded": np.where(STRICT, D, np.nan),
    "without its empty row and column": np.where(STRICT, D, np.nan)[1:, :-1],
}
NAMED = {
    "frame": FRAME,
    "permuted": FRAME[NAMES[::-1]],
    "names in a column": FRAME.reset_index(),
    "arrow": pa.Table.from_pandas(FRAME.reset_index()),
    "upper": FRAME.where(STRICT.T),
    "as r prints it": FRAME.where(STRICT).iloc[1:, :-1],
    "pairs": PAIRS,
    "frame of pairs": pd.DataFrame(PAIRS),
    "stacked": FRAME.stack(),
    "dict": {(a, b): d for a, b, d in PAIRS},
    "like scikit-bio's": SimpleNamespace(ids=NAMES, data=D),
}
FILES = {
    **{f"phylip, {name}": "  7\n" + lines(part, delimiter="  ") for name, part in PARTS.items()},
    **{f"ragged, {name}": "\t" + "\t".join(NAMES) + "\n" + lines(p) for name, p in PARTS.items()},
    "no header": lines(PARTS["square"], delimiter=","),
    "blank diagonal": FRAME.mask(D == 0).to_csv(),
    "names last": FRAME.assign(name=NAMES).to_csv(index=False),
    "a space in a cell": FRAME.to_csv().replace("\nAyr,", "\n Ayr ,"),
    "dashes": FRAME.where(STRICT).to_csv(na_rep="-"),
    "permuted": FRAME[NAMES[::-1]].to_csv(),
    "padded upper": FRAME.where(LOWER.T).to_csv(),
    "as r prints it": FRAME.where(STRICT).iloc[1:, :-1].to_csv(),
    "as r writes it": FRAME.to_csv(sep=" ", index_label=False, quoting=2),
    "european, with a title": "Road distances\n\n" + FRAME.to_csv(sep=";", decimal=","),
    "pairs": pd.DataFrame(PAIRS, columns=["from", "to", "km"]).to_csv(index=False),
    "pairs both ways": FRAME.stack().to_csv(header=False, sep="\t"),
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("distances") / "table.txt"


def read(path, text, *flags):
    path.write_text(text, encoding="utf-8")
    with naming_flags():
        return _read(parse_arguments(["embed", str(path), *(flags or ["--distances"])]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", [*UNNAMED.values(), *NAMED.values()], ids=[*UNNAMED, *NAMED])
def test_forms_in_python(form):
    table = read_distances(form)
    assert_array_equal(table.values, D)
    assert table.names == (NAMES if any(form is named for named in NAMED.values()) else None)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", FILES.values(), ids=FILES)
def test_forms_in_files(path, text):
    data = read(path, text)
    assert_array_equal(data.X, D)
    assert data.carried[data.columns.id].to_pylist() == NAMES


def test_numeric_ids(path):
    text = pd.DataFrame(D, CODES, CODES).to_csv()
    for table in (read(path, text).distances, read_distances(pd.read_csv(path, index_col=0))):
        assert_array_equal(table.values, D)
        assert table.names == CODES


@pytest.mark.parametrize("filled", [LOWER, LOWER.T])
def test_a_triangle_of_zeros_is_empty(filled):
    with pytest.warns(UserWarning, match="only zeros, which are taken as empty"):
        assert_array_equal(read_distances(D * filled).values, D)


def test_slight_asymmetry_is_averaged_and_named():
    table = FRAME.copy()
    table.loc["Bath", "Cork"] += 2
    with pytest.warns(UserWarning, match="between 'Bath' and 'Cork'.*means"):
        assert read_distances(table).values[2, 1] == D[1, 2] + 1


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (FRAME * (1 + STRICT), "must be symmetric, but the distance between '"),
        (FRAME.rename(columns={"Cork": "Kork"})[::-1], "needs: Cork. Its other names are Kork"),
        (FRAME.replace(D[0, 4], -1), "between 'Ayr' and 'Ely' is -1"),
        (2000 - FRAME, "'Ayr' to itself is 2000. These look like similarities; pass --simil"),
    ],
)
def test_faults_name_items_and_flags(path, table, message):
    with pytest.raises(ValueError, match=message):
        read(path, table.to_csv())


def test_similarities(path, capsys):
    text = (1 - FRAME / 2000).mask(D == 0).to_csv()
    assert_allclose(read(path, text, "--similarities").X, D / 2000)
    read(path, text)
    assert "the diagonal is blank; large values count as far" in capsys.readouterr().err
    with pytest.raises(ValueError, match=r"looks like a table of distances.*--distances"):
        read(path, text, "--id", "column1")


def test_empty_samples_are_named():
    table = FRAME / 2000
    table.loc[["Bath", "Ely"]] = table[["Bath", "Ely"]] = 1.0
    table.loc[["Bath", "Ely"], ["Bath", "Ely"]] = np.nan
    with pytest.warns(UserWarning, match="among 'Bath' and 'Ely'.*empty samples"):
        NNDP(metric="precomputed").fit(table)


@pytest.mark.parametrize("method", ["nndp", "pcoa"])
def test_a_file_becomes_the_map_of_its_places(path, capsys, method):
    path.write_text(FILES["phylip, strictly lower"])
    assert main(["embed", str(path), "--distances", "--method", method]) == 0
    out = pd.read_csv(io.StringIO(capsys.readouterr().out), index_col=0)
    assert list(out.index) == NAMES
    assert_allclose(pdist(out), pdist(PLACES), atol=1.5)


@pytest.mark.filterwarnings("error")
def test_distances_near_the_largest_number_do_not_switch_the_checks_off():
    with pytest.raises(ValueError, match="zero diagonal"):
        read_distances(np.full((4, 4), 1e308))


SCRAPS = ["", "\n", ",", "\t", " ", '"', "0", "7", "-1", "1e999", "nan", "Ayr", "²", "\0", "-", ";"]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore", "error::RuntimeWarning")
@settings(max_examples=200)
@given(
    text=st.sampled_from(list(FILES.values())),
    edits=st.lists(
        st.tuples(
            st.integers(0, 400), st.sampled_from([0, 1, 4, 40, 400]), st.sampled_from(SCRAPS)
        ),
        min_size=1,
        max_size=4,
    ),
    flag=st.sampled_from(["--distances", "--similarities"]),
)
def test_a_damaged_file_gives_a_sound_table_or_our_own_error(path, text, edits, flag):
    for start, length, scrap in edits:
        text = text[:start] + scrap + text[start + length :]
    try:
        data = read(path, text, flag)
    except ValueError as error:
        assert type(error) is ValueError and str(error).endswith("."), error
    else:
        assert_array_equal(data.X, data.X.T)
        assert not (data.X < -1e-3).any() and not data.X.diagonal().any()
        assert all(len(column) == len(data.X) for column in data.carried.values())
