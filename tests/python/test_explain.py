import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats

from lowdim import explain

GROUPS = np.repeat([5, 2, 9], [10, 30, 50])
X = np.random.default_rng(0).poisson(1, (90, 6)) + 4.0 * (GROUPS[:, None] == [9, 0, 5, 0, 2, 0])
NAMES = list("abcdef")


def cohens_d(values, inside):
    a, b = (side[~np.isnan(side)] for side in (values[inside], values[~inside]))
    return stats.ttest_ind(a, b).statistic * np.sqrt(1 / len(a) + 1 / len(b))


def annotated(values):
    obs = pd.DataFrame({"kind": GROUPS}, list(map(str, range(90))))
    return anndata.AnnData(sparse.csr_matrix(values), obs, pd.DataFrame(index=NAMES))


@pytest.mark.parametrize("has_gaps", [False, True])
@pytest.mark.parametrize(
    "call",
    [
        lambda X: explain(X, GROUPS),
        lambda X: explain(X * [1e-6, 1, 1e6, 1, 1, 1] + [0, 1e12, 0, 0, 0, 0], list(GROUPS)),
        lambda X: explain(sparse.csc_array(X, dtype=np.float32), pd.Categorical(GROUPS)),
        lambda X: explain(pd.DataFrame(X, columns=NAMES).assign(kind=GROUPS), "kind"),
        lambda X: explain(annotated(X), "kind"),
    ],
)
def test_effects_are_cohens_d_by_falling_size(call, has_gaps):
    values = np.where(has_gaps & (np.eye(90, 6) > 0), np.nan, X)
    found = call(values)
    assert list(found) == [2, 5, 9]
    for group, differences in found.items():
        effects = np.array([cohens_d(column, group == GROUPS) for column in values.T])
        order = np.argsort(-np.abs(effects))
        assert_allclose([d.effect for d in differences], effects[order], atol=1e-9)
        assert differences[0].column in (NAMES[order[0]], f"column{order[0] + 1}")


def test_levels_words_constants_and_rows_without_a_group():
    table = pd.DataFrame({"size": X[:, 2], "same": 0.1, "id": [f"r{at}" for at in range(90)]})
    table["owns"] = np.where(np.arange(90) < 12, "flat", "house")
    table["text"] = np.where(GROUPS == 5, "The otter ", "The heron ") + table["id"]
    found = explain(table, np.where(GROUPS == 5, "few", None), n_columns=None)
    assert list(found) == ["few"]
    rows = found.to_frame().set_index("column")
    assert list(rows.index) == ["text: heron", "text: otter", "owns=flat", "owns=house", "size"]
    assert list(rows["effect"][:2]) == [-np.inf, np.inf]
    assert_allclose(rows.loc["owns=flat", ["inside", "outside"]].tolist(), [1, 2 / 80])
    assert_allclose(rows.loc["size", "inside"], X[:10, 2].mean())
    assert str(found).splitlines()[3].split()[::2] == ["owns=flat", "1"]


@pytest.mark.parametrize(
    ("values", "groups", "message"),
    [
        (X, GROUPS[1:], "each of 90 rows, got 89"),
        (X, 0 * GROUPS, "at least 2 values"),
        (X, "kind", "no column 'kind'"),
        ({"a": [1, np.inf, 2]}, [0, 0, 1], "'a' is infinite"),
    ],
)
def test_faults_are_named(values, groups, message):
    with pytest.raises(ValueError, match=message):
        explain(values, groups)
