"""Every entry point, on arrays of any layout, type, shape and magnitude."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist

import lowdim
from every_estimator import NAMES, every_estimator, fitted, inputs, outcome, sheet, unfitted
from lowdim import metrics

# Odd data may rightly warn of a split graph or a collapsed map, but NumPy must not overflow.
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore", "error::RuntimeWarning")]


def unaligned(X):
    view = np.ndarray(X.shape, X.dtype, np.zeros(X.nbytes + 1, np.uint8), offset=1)
    view[...] = X
    return view


def read_only(X):
    return np.broadcast_to(X.copy(), X.shape)


LAYOUTS = [
    np.copy,
    np.asfortranarray,
    read_only,
    unaligned,
    lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    lambda X: X[::-1].copy()[::-1],
    lambda X: X.astype(X.dtype.newbyteorder()),
    pd.DataFrame,
]
DTYPES = [np.float64, np.float32, np.float16, np.longdouble, np.int64, np.uint8]

FUNCTIONS = {
    "nearest_neighbors": lambda X: lowdim.nearest_neighbors(X, 3),
    "queries": lambda X: lowdim.nearest_neighbors(X, 3, queries=X),
    "intrinsic_dimension": lowdim.intrinsic_dimension,
    "distance_error": lambda X: metrics.distance_error(X, sheet(len(X))),
    "row_errors": lambda X: metrics.row_errors(sheet(len(X)), X),
    "trustworthiness": lambda X: metrics.trustworthiness(X, sheet(len(X))),
    "continuity": lambda X: metrics.continuity(sheet(len(X)), X),
}


def call(name, X):
    """All that a function or an estimator returns for `X`."""
    if name in FUNCTIONS:
        result = FUNCTIONS[name](X)
        return list(result) if isinstance(result, tuple) else [result]
    model = unfitted(name)
    results = [model.fit_transform(X), model.transform(X)]
    if hasattr(model, "inverse_transform"):
        results.append(model.inverse_transform(results[1]))
    if hasattr(model, "score"):
        results.append(model.score(X))
    model._to_section()  # Any fit can be saved.
    return results


every_entry_point = pytest.mark.parametrize("name", [*NAMES, *FUNCTIONS])


@every_entry_point
@settings(max_examples=10)
@given(layout=st.sampled_from(LAYOUTS), dtype=st.sampled_from(DTYPES))
def test_only_the_values_count_and_they_are_left_alone(name, layout, dtype):
    values = (100 * inputs(name, 70)[0]).astype(dtype)
    X = layout(values)
    expected = call(name, values if dtype is np.float32 else values.astype(np.float64))
    assert_equal(call(name, X), expected)
    assert_array_equal(X, values)


@st.composite
def odd_rows(draw):
    """Few or no rows, many ties and copies, and columns of any magnitude."""
    shape = draw(st.tuples(st.sampled_from([0, 1, 2, 3, 5, 13, 14, 30, 70]), st.integers(0, 6)))
    dtype = draw(st.sampled_from([np.float32, np.float64]))
    largest = np.finfo(dtype).maxexp - 4
    exponents = st.sampled_from([0, 0, 0, 30, -30, 100, -100, largest, -largest - 10])
    X = np.random.default_rng(draw(st.integers(0, 9))).uniform(-2, 2, shape)
    X = draw(st.sampled_from([X, X.round(), X[:, :1] + 0 * X, np.r_[X[:-1] * 1e-12, X[-1:]]]))
    scales = draw(exponents | arrays(int, shape[1], elements=exponents))
    return np.ldexp(X, scales).astype(dtype)


def is_ordinary(X):
    """Enough distinct rows and columns, in one sane unit: nothing that may be refused."""
    if X.shape[1] < 3 or len(np.unique(X, axis=0)) < 30:
        return False
    sizes = np.abs(X.astype(np.float64))
    usual = np.quantile(sizes, 0.5, axis=0, method="lower").min()
    if not (usual > 1e-10 and sizes.max() < 1e10 and sizes.max() < 100 * usual):
        return False
    return np.linalg.matrix_rank(X - X[0]) >= 3


@every_entry_point
@settings(max_examples=40)
@given(X=odd_rows())
@example(X=np.random.default_rng(0).uniform(-2, 2, (70, 4)).round() * 2.0**30)
@example(X=np.random.default_rng(0).uniform(-2, 2, (30, 6)).astype(np.float32) / 2**30)
def test_the_result_is_finite_or_the_error_is_ours(name, X):
    may_refuse = not is_ordinary(X)
    if name.endswith("precomputed"):
        X = cdist(X / 64, X / 64, "chebyshev")
    try:
        results = call(name, X)
    except ValueError as error:
        # A refusal from deep inside would speak of values that the user never passed.
        assert "NaN" not in str(error) and "infinity" not in str(error)
        assert may_refuse, error
    else:
        assert all(np.isfinite(result).all() for result in results)


@every_estimator
@pytest.mark.parametrize("exponent", [-900, -100, 100, 900])
def test_the_unit_does_not_matter(name, exponent):
    """Powers of two scale exactly, so the map keeps its shape, unless the unit is refused."""
    X, new = inputs(name)
    try:
        Y = unfitted(name).fit(np.ldexp(X, exponent)).transform(np.ldexp(new, exponent))
    except ValueError as error:
        assert abs(exponent) > 100 and "scale" in str(error)
        return
    shapes = [pdist(Z / np.abs(Z).max()) for Z in (Y, fitted(name).transform(new))]
    assert_allclose(*shapes, atol=1e-4)


@every_estimator
@pytest.mark.parametrize("far", [0, 1e-300, 1e6, 1e30, 1e300])
def test_far_rows_are_placed_and_only_those_that_overflow_refused(name, far):
    model = fitted(name)
    calls = [(model.transform, inputs(name)[1])]
    if hasattr(model, "inverse_transform"):
        calls.append((model.inverse_transform, model.embedding_))
    for function, rows in calls:
        try:
            result = function(far * rows)
        except ValueError as error:
            assert far > 1e6 and re.search("too (far|large)|overflow", str(error))
        else:
            assert len(result) == len(rows) and np.isfinite(result).all()


@pytest.mark.parametrize("name", [name for name in NAMES if not name.endswith("precomputed")])
def test_untidy_sparse_rows_are_read_and_left_alone(name):
    """Columns in falling order, each stored twice."""
    new = inputs(name)[1]
    data = np.tile(new[:, ::-1] / 2, 2).ravel()
    indices = np.tile([3, 2, 1, 0], 2 * len(new))
    X = sparse.csr_array((data.copy(), indices.copy(), np.arange(0, len(data) + 1, 8)))
    assert_allclose(fitted(name).transform(X), fitted(name).transform(new), atol=1e-5)
    assert_equal((X.data, X.indices), (data, indices))


@pytest.mark.parametrize("part", ["indices", "indptr"])
def test_a_corrupt_sparse_matrix_is_refused(part):
    X = sparse.csr_array(sheet(50))
    getattr(X, part)[7] = 10**6
    with pytest.raises(ValueError):
        lowdim.nearest_neighbors(X, 3)


@every_estimator
@settings(max_examples=30)
@given(data=st.data())
def test_any_parameter_value_fits_or_is_refused_by_name(name, data):
    model = unfitted(name)
    parameter = data.draw(st.sampled_from(sorted(model.get_params())))
    odd = [None, True, -1, 0, 1, 2**63, 0.5, np.nan, np.inf, "odd", (), (0,), np.ones(2)]
    model.set_params(**{parameter: data.draw(st.sampled_from(odd))})
    try:
        model.fit(inputs(name, 70)[0])
    except ValueError as error:
        assert parameter in str(error)
    else:
        assert np.isfinite(outcome(model)).all()
