"""The interactive page, in a real browser."""

from itertools import combinations

import anndata
import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from numpy.testing import assert_allclose
from scipy import sparse
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.ui import Select

import lowdim
from browser import started
from kinds import kinds_of, wines
from lowdim import plot
from lowdim.cli import main
from lowdim.plot._page import document
from test_images import KINDS, PIXELS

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


@pytest.fixture(scope="module")
def updated():
    kinds, more = kinds_of(120, 90, 60), kinds_of(10, 10, 10, 30)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(330) % 91, "D")
    table = pd.concat([wines(kinds), wines(more, 1)], ignore_index=True).drop(columns="grape")
    table = table.assign(day=days, **{"<b>sold": np.where(np.arange(330) < 30, "yes", "<i>no")})
    found = lowdim.explore(table[:270], label="<b>sold", columns="acid:tannin", keep="day")
    return found.rename({1: ODD[3]}).update(table[270:])


@pytest.fixture
def explored(browser, updated, tmp_path):
    updated.page().save(tmp_path / "map.html")
    browser.open(tmp_path / "map.html")
    return browser


def test_the_list_of_clusters_chooses_one_with_its_typical_rows_first(explored, updated):
    header, *lines = explored.table("clusters")
    assert header == ["#", "cluster", "rows", "<b>sold yes", "change"]
    names = list(updated.clusters["name"])
    assert lines[:3] == [
        ["3", names[3], "30", "0%", "new"],
        ["0", names[0], "130", "23%", ""],
        ["1", ODD[3], "100", "0%", ""],
    ]
    assert explored.texts("#legend small") == ["300", "30"]
    assert {"batch", "novelty"} <= {*explored.texts("#color option")}
    explored.find("#clusters tr:nth-child(3) td button").click()
    explored.wait(lambda: explored.text("#count") == "130 of 330 rows")
    header, *lines = explored.table("rows")
    assert [int(line[0]) for line in lines[:3]] == updated.clusters["typical_rows"][0]
    assert "yes 23%" in explored.text("#facts") and explored.texts("b, i, img") == []

    own = updated.rows[updated.rows["cluster"] == 0]
    for is_rising in (True, False):
        explored.find(f"#rows th:nth-child({header.index('body') + 1}) button").click()
        order = [int(line[0]) for line in explored.table("rows")[1:]]
        assert order == list(own.sort_values("body", ascending=is_rising).index)
    titles = explored.chrome.execute_script(
        "return [...timeline.firstChild.children].map((e) => e.title)"
    )
    weeks = own["day"].dt.to_period("W").value_counts().sort_index()
    assert titles == [f"{week.start_time.date()}: {count} rows" for week, count in weeks.items()]
    chosen = pd.read_csv(explored.download(), index_col="row", parse_dates=["day"]).sort_index()
    assert list(chosen["day"]) == list(own["day"])


@pytest.mark.parametrize("is_explored", [True, False])
def test_dates_are_a_scale_and_a_range(browser, updated, tmp_path, is_explored):
    rows = updated.rows
    page = (
        updated.page() if is_explored else plot.interactive(rows[["acid", "body"]], rows[["day"]])
    )
    page.save(tmp_path / "map.html")
    browser.open(tmp_path / "map.html")
    browser.color_by("day")
    assert browser.text("#legend") == "2024-01-012024-03-31"
    Select(browser.find("#filter")).select_by_visible_text("day")
    code = "arguments[0].value = '2024-01-10'; arguments[0].parentNode.onchange()"
    browser.chrome.execute_script(code, browser.find("#filters input:last-child"))
    count = (rows["day"] <= "2024-01-10").sum()
    browser.wait(lambda: browser.text("#count") == f"{count} of 330 rows")


def test_names_lie_beside_the_points_start_a_lasso_and_can_be_hidden(explored, updated):
    box = explored.find(".nsewdrag").rect
    (left, right), (bottom, top) = explored.of_map(
        "[map.layout.xaxis.range, map.layout.yaxis.range]"
    )
    x = box["x"] + box["width"] * (updated.rows["component1"] - left) / (right - left)
    y = box["y"] + box["height"] * (top - updated.rows["component2"]) / (top - bottom)
    names = explored.shown_names()
    assert len(names) == 4
    assert not any((x.between(a, c) & y.between(b, d)).any() for a, b, c, d in names.values())

    explored.find("#lasso").click()
    actions = ActionChains(explored.chrome, 100).click_and_hold(
        explored.find("#names button:not([hidden])")
    )
    for across, down in (0, 0), (1, 0), (1, 1), (0, 1), (0, 0):
        place = (
            box["x"] + 2 + across * (box["width"] - 4),
            box["y"] + 2 + down * (box["height"] - 4),
        )
        actions.w3c_actions.pointer_action.move_to_location(*map(round, place))
    actions.release().perform()
    explored.wait(lambda: explored.text("#count") == "330 of 330 rows")
    explored.find("#naming").click()
    assert not explored.find("#names").is_displayed()


def test_a_button_saves_the_picture(explored):
    explored.find("#picture").click()
    path = explored.downloads / "map.png"
    explored.wait(lambda: path.exists() and path.stat().st_size)
    pixels = np.round(255 * imread(path)[..., :3]).reshape(-1, 3)
    assert (np.abs(pixels - [255, 127, 14]).max(axis=1) < 45).sum() > 30 * 40


def test_on_a_phone_the_panel_lies_under_the_map(browser, updated, tmp_path):
    updated.page().save(tmp_path / "map.html")
    screen = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": True}
    browser.chrome.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    try:
        browser.open(tmp_path / "map.html")
        browser.find("#clusters td button").click()
        browser.wait(lambda: browser.text("#count") == "30 of 330 rows")
        map_box, numbers = browser.find("#map").rect, browser.find("#effects td:last-child").rect
        assert map_box["width"] == 390 and map_box["height"] > 300
        assert numbers["x"] + numbers["width"] <= 390 and numbers["y"] < 800
    finally:
        browser.chrome.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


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


def test_pictures_show_on_hover_in_the_panel_on_a_zoomed_map_and_among_the_findings(
    browser, tmp_path
):
    names = [*ODD, *map(str, range(len(ODD), 151))]
    found = lowdim.explore(np.r_[PIXELS, PIXELS[3:4]], id=names, label=np.r_[KINDS, 1])
    found.page(audit=True).save(tmp_path / "map.html")
    browser.open(tmp_path / "map.html")
    assert browser.texts("#kinds option")[0] == "copies: 2"
    assert browser.texts("#findings button") == ["A copy; the labels disagree"]
    assert f"id {ODD[3]}" in browser.texts("#findings p")
    assert len(browser.texts("#findings canvas")) == 2
    browser.click_text("Clusters")
    browser.wait(lambda: not browser.find("#audit").is_displayed())

    place = found.rows[["component1", "component2"]].to_numpy()[20]
    row = names.index(browser.hover(*place)[0][1])
    code = "return [...arguments[0].getContext('2d').getImageData(0, 0, 128, 128).data]"
    shown = np.reshape(
        browser.chrome.execute_script(code, browser.find("#tip canvas")), (128, 128, 4)
    )
    assert np.abs(shown[8::16, 8::16, 0] - PIXELS[row % 150]).mean() < 20
    ActionChains(browser.chrome).click().perform()
    browser.wait(lambda: len(browser.texts("#gallery canvas")) > 5)
    assert not browser.find("#spread").is_displayed()
    zoom = {f"{a}axis.range": [at - 1, at + 1] for a, at in zip("xy", place.tolist(), strict=True)}
    browser.of_map(f"void Plotly.relayout(map, {zoom})")
    browser.wait(browser.find("#spread").is_displayed)
