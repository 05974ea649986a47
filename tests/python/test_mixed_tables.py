"""What `explore` makes of a table: its kind, its columns, and distances that keep its groups."""

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

import lowdim
from lowdim._tables.automatic import explore_input
from lowdim._tables.memory import table_of
from lowdim._tables.options import Options

N = 600
GROUPS = np.arange(N) % 3
REVIEWS = [
    f"The {thing} came {at} days after it was due"
    for at in range(200)
    for thing in ("box", "bill", "van")
]


def days(rng, n):
    return pd.Timestamp("2021") + pd.to_timedelta(rng.integers(0, 1000, n), "D")


NUISANCES = {
    "sex": lambda rng, n: rng.choice(["F", "M"], n),
    "region": lambda rng, n: rng.choice(["north", "east", "south", "west"], n),
    "member": lambda rng, n: (rng.random(n) < 0.2).astype(int),
    "rating": lambda rng, n: rng.normal(3, 1, n).round().clip(1, 5),
    "year": lambda rng, n: rng.integers(2015, 2025, n),
    "joined": days,
    "day": lambda rng, n: days(rng, n).strftime("%Y%m%d").astype(int),
    "contact": lambda rng, n: rng.integers(2 * 10**9, 10**10, n),
    "spent": lambda rng, n: rng.lognormal(5, 1.5, n).round(2),
    "pressure": lambda rng, n: rng.normal(101_325, 300, n),
}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def chosen(table, **keywords):
    options = Options(**keywords)
    return explore_input(table_of(table), options), [f"{a}: {b}" for a, b in options.notes]


def clusters(table):
    found, _ = chosen(table)
    assert found.counts is None and found.metric == "euclidean"
    return lowdim.NeighborClustering(random_state=0).fit_predict(found.data.X)


def grouped(rng, width=3):
    return pd.DataFrame(8 * np.eye(width)[GROUPS] + rng.normal(size=(N, width))).add_prefix("x")


@given(
    seed=st.integers(0, 10_000),
    n_rows=st.sampled_from([200, 600, 2000]),
    n_groups=st.integers(2, 5),
    nuisances=st.lists(st.sampled_from(list(NUISANCES)), min_size=1, unique=True),
    n_wrong=st.integers(0, 2),
)
def test_plain_groups_survive_any_nuisances(seed, n_rows, n_groups, nuisances, n_wrong):
    rng = np.random.default_rng(seed)
    groups, width = rng.integers(n_groups, size=n_rows), n_groups + rng.integers(3)
    turn = np.linalg.qr(rng.normal(size=(width, width)))[0]
    rows = (9 * np.eye(width)[groups] + rng.normal(size=(n_rows, width))) @ turn
    table = pd.DataFrame(rows * 10.0 ** rng.integers(-2, 3, width)).add_prefix("x")
    table.iloc[:n_wrong, 0] = 999_999
    table = table.assign(**{name: NUISANCES[name](rng, n_rows) for name in nuisances})
    assert adjusted_rand_score(groups, clusters(table)) >= 0.9


def test_groups_in_one_column_survive_a_wrong_cell_which_still_stands_out(rng):
    ages = np.array([25, 45, 70])[GROUPS] + 2 * rng.normal(size=N)
    table = pd.DataFrame({"age": np.r_[9999, ages[1:]], "height": rng.normal(170, 8, N)})
    assert adjusted_rand_score(GROUPS, clusters(table)) > 0.98
    assert chosen(table)[0].data.X[0, 0] > 10


def test_groups_of_money_are_found_on_its_own_scale(rng):
    for amounts in (
        10.0**GROUPS * rng.lognormal(0, 0.2, N),
        5 + 30 * GROUPS**2 + rng.normal(size=N),
    ):
        table = pd.DataFrame({"amount": amounts, "height": rng.normal(size=N)})
        assert adjusted_rand_score(GROUPS, clusters(table)) > 0.98


def test_no_single_column_makes_a_table_an_embedding_or_counts(rng):
    small = 0.01 * grouped(rng, 18)
    survey = pd.DataFrame(2 + GROUPS[:, None] + 0.7 * rng.normal(size=(N, 60))).round().clip(1, 5)
    for table in (
        small.assign(year=NUISANCES["year"](rng, N)),
        small + 100,
        survey.assign(age=rng.integers(18, 80, N)),
    ):
        assert adjusted_rand_score(GROUPS, clusters(table)) > 0.98


def test_no_single_column_hides_an_embedding_either(rng):
    vectors = (rows := grouped(rng, 32)).div(np.linalg.norm(rows, axis=1), axis=0)
    found, _ = chosen(vectors.assign(**{name: NUISANCES[name](rng, N) for name in ("year", "sex")}))
    assert found.metric == "cosine"
    assert_allclose(found.data.X, vectors)


def test_a_number_with_two_values_is_a_category(rng):
    table, flags = grouped(rng), (rng.random(N) < 0.1) & (GROUPS == 0)
    numbers, words = (chosen(table.assign(old=of))[0].data.X for of in (7 * flags, flags))
    assert_allclose(pdist(numbers), pdist(words), rtol=1e-6)


def test_columns_that_say_the_same_count_once(rng):
    table = grouped(rng).assign(sex=(sex := NUISANCES["sex"](rng, N)))
    twice = table.assign(inches=table["x0"] / 2.54, title=np.where(sex == "F", "Ms", "Mr"))
    (once, _), (again, notes) = chosen(table), chosen(twice)
    assert_allclose(pdist(again.data.X), pdist(once.data.X), rtol=1e-6)
    assert any(note.startswith("weights: less for sex, title") for note in notes)


def test_the_scale_is_kept_for_new_rows_and_can_be_undone(rng):
    table = grouped(rng).assign(**{name: NUISANCES[name](rng, N) for name in ("spent", "region")})
    table.loc[0, "x1"] = 500
    data = chosen(table)[0].data
    columns = type(data.columns)._from_section(data.columns._to_section() | {"format_version": 4})
    assert_allclose(columns.transform(table[:5]), data.X[:5])
    back = columns.inverse_transform(data.X)
    assert_allclose(back[:, :4].astype(float), table.iloc[:, :4], atol=1e-9)
    assert back[:, 4].tolist() == table["region"].tolist()


def test_long_numbers_and_codes_are_ids_and_the_summary_says_how_to_show_one(rng):
    private = {"contact": NUISANCES["contact"](rng, N), "zip": rng.choice([10115, 80331], N)}
    table = grouped(rng).assign(shop=[f"Shop {at}" for at in range(N)], **private)
    found, notes = chosen(table)
    assert found.data.shown == ["x0", "x1", "x2"]
    assert "id: none; id='shop' would name the rows on the page" in notes


def test_sentences_shape_the_map_unless_several_numbers_stand_beside_them(rng):
    replies = [
        f"Thank you for writing, and we will be back within {at} hours. " * 3 for at in range(N)
    ]
    varied = [f"{review}, says {''.join(rng.choice(list('abcde'), 3))}" for review in REVIEWS]
    table = pd.DataFrame({"reply": replies, "review": varied, "stars": rng.integers(1, 6, N)})
    found, notes = chosen(table)
    assert (found.data.columns.text, found.data.color_name) == ("review", "stars")
    assert "text='reply' or columns='stars'" in notes[0]
    found, notes = chosen(table.join(grouped(rng)))
    assert found.data.columns.text is None and any("text='review'" in note for note in notes)


def test_an_array_is_scaled_only_if_its_columns_cannot_share_a_unit(rng):
    rows = grouped(rng).to_numpy()
    assert_allclose(chosen(rows)[0].data.X, rows)
    assert adjusted_rand_score(GROUPS, clusters(np.c_[rows, rng.normal(900, 300, N)])) == 1


def test_uneven_steps_between_a_few_values_are_no_sign_of_groups(rng):
    table = grouped(rng).assign(tier=rng.choice([5, 9, 19, 25, 49, 99, 149, 499, 999], N))
    assert "weights: less for tier" in " ".join(chosen(table)[1])


def test_intervals_are_levels(rng):
    bands = pd.cut(GROUPS, [-1, 0.5, 3])
    for cells in (bands, bands.astype("interval")):
        levels = chosen(grouped(rng).assign(band=cells))[0].data.columns.categories_
        assert levels == {"band": ["(-1.0, 0.5]", "(0.5, 3.0]"]}


def test_a_gene_colours_the_components_and_a_layer_gets_its_own(rng):
    counts = rng.poisson(rng.gamma(0.5, 4, (3, 80))[GROUPS]).astype(float)
    symbols = pd.DataFrame({"feature_name": [f"G{at}" for at in range(80)]}).rename("E{}".format)
    cells = anndata.AnnData(counts, var=symbols, layers={"log": np.log1p(counts)})
    assert explore_input(cells, Options(use="log")).counts is not None
    cells.obsm["X_pca"] = grouped(rng).to_numpy()
    data = explore_input(cells, Options(color="G3", keep="G4")).data
    assert data.color_name == "G3" and data.carried["G4"].to_pylist() == counts[:, 4].tolist()


def test_a_comment_that_few_rows_have_does_not_displace_a_survey():
    survey = pd.DataFrame({f"q{at}": np.array(["no", "some", "all"])[GROUPS] for at in range(4)})
    survey["comment"] = np.where(np.arange(N) % 5, None, REVIEWS)
    assert chosen(survey)[0].data.columns.text is None


def test_no_pair_of_independent_columns_is_lifted_by_chance():
    for seed in range(20):
        flags = pd.DataFrame(1 * (np.random.default_rng(seed).random((2000, 20)) < 0.1))
        assert chosen(flags)[0].data.columns.lightened() == []
