import pickle
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from lowdim import PCoA, TableEncoder

INCOME = np.random.default_rng(0).lognormal(size=30)
TABLE = pd.DataFrame(
    {
        "income": INCOME,
        "owns": ["flat", "house", None] * 10,
        "children": pd.array([0, 2, None, 1, 1] * 6, "Int64"),
        "member": [True, False] * 15,
    }
)


@parametrize_with_checks([TableEncoder(), TableEncoder("rank", "error")])
def test_scikit_learn_contract(estimator, check):
    warnings.simplefilter("ignore")
    check(estimator)


@pytest.mark.parametrize(
    ("scale", "expected"),
    [
        ("standard", StandardScaler().fit_transform(INCOME[:, None])[:, 0]),
        ("robust", RobustScaler().fit_transform(INCOME[:, None])[:, 0]),
        ("range", MinMaxScaler().fit_transform(INCOME[:, None])[:, 0]),
        ("rank", ((stats.rankdata(INCOME) - 1) / 29 - 0.5) * np.sqrt(12)),
    ],
)
def test_scales_and_the_way_back(scale, expected):
    encoder = pickle.loads(pickle.dumps(TableEncoder(scale).fit(TABLE)))
    rows = encoder.transform(TABLE)
    assert_allclose(rows[:, 0], expected, atol=1e-6)
    back = encoder.inverse_transform(rows[:2])
    assert_allclose(back[:, 0].astype(float), INCOME[:2])
    assert back[:, [1, 3]].tolist() == [["flat", "True"], ["house", "False"]]


@pytest.mark.parametrize("form", [lambda t: t, pa.Table.from_pandas, lambda t: t.to_dict("list")])
def test_levels_and_gaps(form):
    encoder = TableEncoder("none").fit(form(TABLE))
    names = ["income", "owns=flat", "owns=house", "children", "member=False", "member=True"]
    assert list(encoder.get_feature_names_out()) == names
    expected = [[1, 0, 0, 0, 1], [0, 1, 2, 1, 0], [0, 0, 1, 0, 1]]
    assert_array_equal(encoder.transform(form(TABLE.iloc[:3, ::-1]))[:, 1:], expected)


def test_an_unseen_level_is_unlike_all_and_warns():
    pipeline = make_pipeline(TableEncoder(categorical=["children"]), PCoA()).fit(TABLE)
    assert pipeline[0].categories_["children"] == ["0", "1", "2"]
    with pytest.warns(UserWarning, match="did not see, such as 'boat'"):
        assert_allclose(pipeline.transform(TABLE.fillna({"owns": "boat"})), pipeline[1].embedding_)
    with pytest.raises(ValueError, match="lacks columns that the model needs: member"):
        pipeline.transform(TABLE.drop(columns="member"))
    with pytest.raises(ValueError, match=r"have missing cells.*: 'owns', 'children'"):
        TableEncoder(missing="error").fit(TABLE)
