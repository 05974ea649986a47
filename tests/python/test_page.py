"""The interactive page, in a real browser."""

from itertools import combinations

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.ui import Select

import lowdim
from browser import started
from lowdim import plot
from lowdim.cli import main
from lowdim.plot._page import document

pytestmark = pytest.mark.slow

ODD = [
    "</script>",
    "<b>",
    "=1+1",
    "<img src=x onerror=alert(1)>",
    'a "b", &amp; c',
    "<!--",
    "$x Łódź",
]
#: A grid of 10 by 6, whose left half is told apart by its depth, its kind and the word "alpine".
Y = np.array([[x, y] for x in range(10) for y in range(6)], float)
IS_LEFT = Y[:, 0] < 5
AROUND_LEFT = (4.5, -0.3), (4.5, 5.3), (-0.3, 5.3), (-0.3, -0.3), (4, -0.3)
NOISE = np.random.default_rng(0).normal(size=(2, 60))
TABLE = pd.DataFrame(
    {
        "<i>kind</i>": np.where(Y[:, 0] < 4, "<b>", np.where(Y[:, 1] < 3, "</script>", "=1+1")),
        "depth": np.r_[np.nan, (1e9 + NOISE[0] + 9 * IS_LEFT)[1:]],
        "noise": NOISE[1],
        "note": [
            f"{'Alpine' if left else 'marsh'} plant no{at}" for at, left in enumerate(IS_LEFT)
        ],
    },
    pd.Index([*ODD, *(f"p{at}" for at in range(7, 60))], name="plot"),
)


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    with started(tmp_path_factory.mktemp("downloads")) as browser:
        yield browser


@pytest.fixture
def browser(session):
    yield session
    assert session.errors() == []


@pytest.fixture
def page(browser, tmp_path):
    plot.interactive(Y, TABLE, color="<i>kind</i>", title="</title><b>").save(tmp_path / "map.html")
    browser.open(tmp_path / "map.html")
    return browser


def test_hover_zoom_search_and_recolour(page):
    assert page.of_map("map.data[0].type") == "scatter"
    assert page.text("h1") == page.chrome.title == "</title><b>"
    assert page.texts("#legend button") == ["</script>", "<b>", "=1+1"]
    tip = dict(page.hover(0, 3))
    assert (tip["plot"], tip["<i>kind</i>"], tip["note"]) == (ODD[3], "<b>", "Alpine plant no3")
    assert float(tip["noise"]) == pytest.approx(NOISE[1, 3], abs=1e-5)

    page.search("</SCR")
    expected = TABLE.index[(TABLE.index == "</script>") | (TABLE["<i>kind</i>"] == "</script>")]
    assert [row[0] for row in page.table("rows")[1:]] == list(expected)
    page.color_by("noise")
    assert page.of_map("map.data.flatMap((t) => t.selectedpoints ?? []).length") == len(expected)
    highest = page.of_map("[map.data.at(-1).x.at(-1), map.data.at(-1).y.at(-1)]")
    assert NOISE[1, (highest == Y).all(axis=1)] > 0.9 * NOISE[1].max()
    assert page.texts("b, i, img") == []

    width = np.ptp(page.of_map("map.layout.xaxis.range"))
    origin = ScrollOrigin.from_element(page.find(".nsewdrag"))
    ActionChains(page.chrome).scroll_from_origin(origin, 0, -300).perform()
    page.wait(lambda: np.ptp(page.of_map("map.layout.xaxis.range")) < 0.95 * width)


def test_a_lasso_explains_and_downloads_its_rows(page):
    page.lasso(*AROUND_LEFT)
    assert page.text("#count") == "30 of 60 rows"
    expected = lowdim.explain(TABLE.drop(columns="note"), IS_LEFT)[True]
    expected = [found for found in expected if abs(found.effect) >= 0.3]
    shown = page.table("effects")[1:]
    assert [row[0] for row in shown] == [found.column for found in expected]
    effects = [float(row[1].replace("−", "-")) for row in shown]
    assert_allclose(effects, [found.effect for found in expected], atol=0.006)
    assert page.table("words")[1:] == [["alpine", "+∞", "100%", "0%"]]

    chosen = pd.read_csv(page.download(), index_col="plot", float_precision="round_trip")
    pd.testing.assert_frame_equal(
        chosen[TABLE.columns].replace("'=1+1", "=1+1"),
        TABLE[IS_LEFT].rename({"=1+1": "'=1+1"}),
        check_exact=True,
    )
    assert "=1+1" not in set(chosen["<i>kind</i>"])
    assert_allclose(chosen[["component 1", "component 2"]], Y[IS_LEFT])
    page.find("#clear").click()
    page.wait(lambda: page.text("#count") == "60 rows")


def test_a_class_that_the_legend_hides_is_not_chosen(page):
    page.find("#legend button").click()
    page.wait(lambda: page.text("#count") == "42 of 60 rows")
    page.lasso(*AROUND_LEFT)
    assert page.text("#count") == "27 of 60 rows"


def test_search_takes_words_in_any_order_and_finds_columns(page):
    page.search("plant ALPINE")
    assert page.text("#count") == "30 of 60 rows"
    page.find("#clear").click()
    page.find("#search").send_keys("dep")
    page.wait(lambda: page.texts("#found button") == ["Colour by depth"])
    page.find("#found button").click()
    page.wait(lambda: page.text("#key summary") == "depth")


def test_filters_and_the_dark_mode(page):
    Select(page.find("#filter")).select_by_visible_text("noise")
    page.find("#filters input").send_keys("0.5\n")
    page.wait(lambda: page.text("#count") == f"{(NOISE[1] >= 0.5).sum()} of 60 rows")
    Select(page.find("#filter")).select_by_visible_text("<i>kind</i>")
    Select(page.find("#filters select")).select_by_visible_text("<b>")
    count = ((NOISE[1] >= 0.5) & (Y[:, 0] < 4)).sum()
    page.wait(lambda: page.text("#count") == f"{count} of 60 rows")
    assert page.of_map("map.data.map((trace) => trace.x.length)") == [count]
    page.find("#dark").click()
    assert page.find("body").value_of_css_property("background-color") == "rgba(16, 19, 24, 1)"


def test_names_never_overlap_give_way_on_zooming_and_choose_their_rows(browser, tmp_path):
    fine = np.repeat(np.arange(144), 20)
    places = np.c_[fine // 36 % 2 * 40 + fine % 6, fine // 72 * 40 + fine // 6 % 6].astype(float)
    places += np.random.default_rng(0).normal(0, 0.1, places.shape)
    names = [[f"<b>{at // 36}" for at in fine], [f"a finer name {at}" for at in fine]]
    graph = lowdim.NeighborGraph(places, 5)
    plot.interactive(places, names=names, neighbors=graph).save(tmp_path / "map.html")
    browser.open(tmp_path / "map.html")
    assert browser.of_map("[map.data[0].type, map.layout.xaxis.visible]") == ["scattergl", False]
    assert sorted(browser.shown_names()) == [f"<b>{at}" for at in range(4)]
    assert browser.of_map("new Set(map.data.map((trace) => trace.marker.color)).size") > 100
    browser.click_text("<b>2")
    browser.wait(lambda: browser.text("#count") == "720 of 2,880 rows")
    assert browser.text("#heading") == "<b>2" and browser.table("rows")[1][0] == "1440"

    browser.of_map(
        "Plotly.relayout(map, {'xaxis.range': [-0.5, 5.5], 'yaxis.range': [-0.5, 5.5]}) && 1"
    )
    browser.wait(lambda: len(browser.shown_names()) > 10)
    assert {*browser.shown_names()} <= {*names[1][:720]}
    for a, b in combinations(browser.shown_names().values(), 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]

    browser.chrome.execute_script("document.getElementById('names').style.display = 'none'")
    row = int(dict(browser.hover(*places[0]))["row"])
    ActionChains(browser.chrome).click().perform()
    browser.wait(lambda: browser.text("#count") == "6 of 2,880 rows")
    assert [int(line[0]) for line in browser.table("rows")[1:]] == [row, *graph.indices[row]]


def test_long_whole_numbers_keep_their_digits(browser, tmp_path):
    table = pd.DataFrame({"account": [1234567890123456789, 1234567890123456788]})
    plot.interactive([[0, 0], [1, 2]], table).save(tmp_path / "map.html")
    browser.open(tmp_path / "map.html")
    assert dict(browser.hover(1, 2))["account"] == "1234567890123456788"


def test_in_a_notebook_a_sample_of_cells_says_so(browser, tmp_path):
    counts = np.random.default_rng(0).poisson(0.3, (60, 600)).astype(np.float32)
    counts[:, 599] = 5 * IS_LEFT
    cells = anndata.AnnData(sparse.csr_matrix(counts), TABLE[["noise"]])
    with pytest.warns(UserWarning) as caught:
        page = plot.interactive(Y, cells, max_rows=50)
    (tmp_path / "notebook.html").write_text(
        '<meta charset="utf-8"><link rel="icon" href="data:,">' + page._repr_html_(), "utf-8"
    )
    browser.open(tmp_path / "notebook.html", in_frame=True)
    assert browser.text("#count") == "50 rows"
    assert browser.text("#notes") == " ".join(str(warning.message) for warning in caught)
    assert "random 50 of the 60 rows. Of 601 columns" in browser.text("#notes")
    assert "599" in browser.texts("#color option")


def test_the_command_draws_new_rows_over_the_fitted_ones(browser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = TABLE.assign(x=Y[:, 0], y=Y[:, 1], secret=1.5)
    table.to_csv("old.csv")
    table[:9].to_csv("new.csv")
    fit = "embed old.csv --id plot --columns x,y --exclude secret --method pcoa --save-model m.npz"
    assert main([*fit.split(), "--color", "x", "--plot", "old.html"]) == 0
    browser.open(tmp_path / "old.html")
    assert browser.texts("#color option") == ["nothing", "x", "y"]
    assert browser.text(".xtitle") == "PCo 1 (50.0%)"
    assert main(["transform", "m.npz", "new.csv", "--plot", "new.html"]) == 0
    browser.open(tmp_path / "new.html")
    assert browser.of_map("map.data.map((trace) => trace.x.length)") == [60, 9]


def test_a_page_keeps_to_its_size_and_says_what_it_lacks(monkeypatch):
    monkeypatch.setattr(document, "MOST_BYTES", len(plot.interactive(Y).html.encode()) + 40_000)
    generator = np.random.default_rng(0)
    table = {"essay": [generator.bytes(2000).hex() for _ in Y]}
    table |= {f"noise{at}": generator.normal(size=60) for at in range(100)} | {"x": Y[:, 0]}
    with pytest.warns(UserWarning) as caught:
        page = plot.interactive(Y, table)
    assert ["is cut to" in str(w.message) for w in caught] == [True, False, False]
    assert len(page.html.encode()) < document.MOST_BYTES + 3000 and '"name": "x"' in page.html


def test_faults_are_named():
    with pytest.raises(ValueError, match="data has 5 rows, and the map 60"):
        plot.interactive(Y, TABLE[:5])
    with pytest.raises(ValueError, match="color: data has no column 'size'"):
        plot.interactive(Y, TABLE, color="size")
