"""Groups get short names that tell them apart, and the plots show them."""

from itertools import combinations

import anndata
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from scipy import sparse
from scipy.spatial.distance import cdist

from lowdim import name_groups, plot

GROUPS = np.repeat(np.arange(4), 50)
NOISE = np.random.default_rng(0).normal(size=(200, 3))


def test_columns_come_with_their_direction_and_levels_by_name():
    table = pd.DataFrame(
        NOISE + [5, -4, 0] * (GROUPS == 0)[:, None], columns=["alcohol", "hue", "ash"]
    )
    table["soil"], table["oaked"] = np.where(GROUPS == 1, "clay", "sand"), GROUPS != 2
    table["vector"] = list(NOISE + 99 * GROUPS[:, None])
    names = name_groups(table, np.where(GROUPS == 3, -1, GROUPS))
    assert names == {-1: "outliers", 0: "high alcohol, low hue", 1: "soil: clay", 2: "not oaked"}


def test_marker_genes_are_those_that_a_group_has_more_of():
    rates = np.ones((4, 60))
    rates[range(4), range(4)], rates[0, 10:20] = 12, 0
    counts = sparse.csr_matrix(np.random.default_rng(0).poisson(rates[GROUPS]).astype(float))
    obs = pd.DataFrame({"type": GROUPS}, list(map(str, range(200))))
    cells = anndata.AnnData(counts, obs, pd.DataFrame(index=[f"G{at}" for at in range(60)]))
    assert name_groups(cells, "type") == {at: f"G{at}" for at in range(4)}


def test_a_childs_name_says_what_parts_it_from_its_siblings():
    topics = ["my card was stolen", "the card expired", "a transfer is pending", "Transfer failed"]
    texts = [f"{topics[group]} today, no{at}" for at, group in enumerate(GROUPS)]
    coarse, fine = name_groups(texts, [GROUPS // 2, GROUPS], n_terms=1)
    assert coarse == {0: "card", 1: "transfer"}
    assert fine == {0: "stolen", 1: "expired", 2: "pending", 3: "failed"}
    with pytest.raises(ValueError, match="must be nested"):
        name_groups(texts, [GROUPS % 2, GROUPS // 2])


def test_names_differ_even_where_the_groups_do_not():
    table = {"a": np.where(GROUPS < 2, 1.0, 0.0), "b": np.ones(200)}
    assert len({*name_groups(table, GROUPS).values()}) == 4
    assert name_groups(table, 0 * GROUPS) == {0: "all rows"}


def test_a_plot_has_a_colour_for_each_class_and_names_that_do_not_overlap():
    classes = np.repeat(np.arange(77), 10)
    centres = np.random.default_rng(0).uniform(size=(77, 2))
    figure = Figure(figsize=(5, 4))
    names = {at: f"$name of {at}$" for at in range(77)}
    ax = plot.embedding(centres[classes], classes, names=names, ax=figure.add_subplot())
    FigureCanvasAgg(figure).draw()
    boxes = [text.get_window_extent() for text in ax.texts if text.get_visible()]
    assert len(boxes) > 20 and not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert {text.get_text() for text in ax.texts} == {*names.values()} and not ax.axison

    markers = ax.collections[0]
    colors = markers.get_facecolors()[cdist(centres, markers.get_offsets()).argmin(axis=1), :3]
    assert len(np.unique(colors, axis=0)) == 77 and colors.mean(axis=1).max() < 0.8
    nearest = cdist(centres, centres).argsort(axis=1)[:, 1]
    assert np.linalg.norm(colors - colors[nearest], axis=1).min() > 0.15


def names_of(table, groups=GROUPS):
    names = list(name_groups(table, groups).values())
    assert len({*names}) == len(names) and max(map(len, names)) <= 40
    return names


def test_ordered_groups_are_low_middle_and_high_or_have_a_range():
    ages = {"age": np.array([25, 45, 70, 70])[GROUPS] + NOISE[:, 0], "height": NOISE[:, 1]}
    assert names_of(ages, GROUPS.clip(0, 2)) == ["low age", "middle age", "high age"]
    ages["age"] = 20 + 15 * GROUPS + NOISE[:, 0]
    low, second, _, high = names_of(ages)
    start, end = map(float, second.removeprefix("age ").split(" to "))
    assert (low, high) == ("low age", "high age") and 31 < start < 34 and 36 < end < 39


def test_a_wide_survey_is_not_read_as_genes():
    groups = GROUPS.clip(0, 2)
    answers = (groups[:, None] + np.random.default_rng(0).normal(0, 0.7, (200, 60))).clip(0, 4)
    assert all("q" in n for n in names_of(pd.DataFrame(answers.round()).add_prefix("q"), groups))


def test_columns_that_say_the_same_count_once_and_twins_are_told_apart():
    extras = np.where(GROUPS < 2, "No line", "Yes")
    table = dict.fromkeys(("backup", "television", "security", "films"), extras)
    table["term"] = np.where(GROUPS % 2, "Yearly", "Monthly")
    for group, name in enumerate(names_of(table)):
        assert f"term: {table['term'][50 * group]}" in name and name.count(extras[50 * group]) == 1
    lengths = {"cm": 9 * GROUPS + NOISE[:, 0], "inches": (9 * GROUPS + NOISE[:, 0]) / 2.54}
    assert not any("," in name for name in names_of(lengths))


def test_a_name_is_true_of_the_rows_that_gave_no_answer_too():
    seat = np.where(GROUPS == 0, None, np.array(["", "Good", "Fair", "Bad"], object)[GROUPS])
    seat[:3] = "Poor"
    assert names_of({"seat": seat}) == ["seat missing", "seat: Good", "seat: Fair", "seat: Bad"]


def test_long_questions_are_cut_and_a_number_with_two_values_is_a_level():
    question = "How happy were you with the way that we dealt with your call?"
    for name in names_of({question: 5 * (GROUPS // 2) + NOISE[:, 0], "senior": GROUPS % 2}):
        assert "How" in name and "senior: " in name


@pytest.mark.parametrize(
    ("frame", "topics"),
    [
        ("我觉得{}真的不太好{}", ["酒店", "手机", "火车站", "餐厅"]),
        ("ฉันชอบ {} มาก {}", ["กระเป๋า", "บัตรเครดิต", "รถไฟฟ้า", "โรงแรม"]),
        ("मेरी {} नहीं आई {}", ["बिजली", "पानी", "रेलगाड़ी", "किताब"]),
        ("<td class=x>{}</td> https://shop.example/{}", ["parcel", "invoice", "login", "fee"]),
    ],
)
def test_words_are_whole_in_any_script(frame, topics):
    texts = [frame.format(topics[group], at) for at, group in enumerate(GROUPS)]
    assert all(topic in name for topic, name in zip(topics, names_of(texts), strict=True))


def test_function_words_stay_out_of_names_in_their_own_language():
    topics = ["Ich weiß nicht, und der Drucker ist auch hin", "They lost the war with us"]
    names = names_of([f"{topics[at % 2]} {at}" for at in range(40)], np.arange(40) % 2)
    assert "drucker" in names[0] and not {"ich", "und", "der"} & {
        *names[0].replace(",", "").split()
    }


def test_dates_are_early_or_late_and_a_stock_answer_is_its_own_name():
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(100 * GROUPS + np.arange(200) % 50, "D")
    early, second, _, late = names_of(pd.DataFrame({"sold": days}))
    assert (early, late) == ("early sold", "late sold") and second.startswith("sold 2024-04-")
    answers = [f"The parcel is late, day {at}" if at % 2 else "No comment." for at in range(200)]
    assert names_of(answers, np.arange(200) % 2)[0] == "no comment"


def test_one_value_is_named_only_if_the_rows_have_it():
    stars = np.where(GROUPS == 0, np.resize([1, 2, 2, 2], 200), np.resize([4, 5], 200))
    assert names_of({"stars": stars}, GROUPS.clip(0, 1)) == ["low stars", "high stars"]
