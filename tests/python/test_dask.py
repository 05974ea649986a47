import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import lowdim
from every_estimator import NAMES, fitted, inputs, sheet, stopping_early, unfitted
from lowdim._frames import dask_arrays

pytestmark = stopping_early


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(dask_arrays, "MIN_SAMPLE_ROWS", 1000)
    monkeypatch.setattr(dask_arrays, "MAX_SAMPLE_ROWS", 1000)


def sorted_sheet():
    X = sheet(20_000)
    return X[np.argsort(X[:, 0])]


@pytest.mark.slow
def test_on_a_cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    X = sorted_sheet()
    blocks = da.from_array(X, chunks=(2500, 2))
    with LocalCluster(host="127.0.0.1", processes=True, **options) as cluster, Client(cluster):
        # Whitening would magnify the sheet's slight bend, and so change its coordinates.
        for model in (lowdim.NNDP(random_state=0), lowdim.AffineLLE(whiten=False)):
            lazy = model.fit_transform(blocks)
            assert isinstance(lazy, da.Array)
            assert len(model.embedding_) == 1000
            Y = lazy.compute()
            assert_allclose(Y, model.transform(X), atol=1e-5)
            # A fit on the first blocks alone would not explain the sheet's two coordinates.
            affine = np.c_[Y, np.ones(len(Y))]
            residuals = np.linalg.lstsq(affine, X[:, :2], rcond=None)[1]
            assert (residuals / len(X) < 0.01 * X[:, :2].var(axis=0)).all()


@pytest.mark.parametrize("name", NAMES)
def test_transform_is_lazy_and_equal(name):
    def refuse(*arguments, **options):
        raise AssertionError("computed too early")

    new = inputs(name)[1]
    with dask.config.set(scheduler=refuse):
        lazy = fitted(name).transform(da.from_array(new, chunks=((25, 0, 15), 3)))
    expected = fitted(name).transform(new)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    assert_allclose(lazy.compute(), expected, atol=1e-6)


def test_a_later_fit_leaves_a_lazy_result_alone():
    X, new = inputs("affine-lle")
    model = unfitted("affine-lle").fit(X)
    lazy, expected = model.transform(da.from_array(new)), model.transform(new)
    model.fit(2 * X)
    assert_array_equal(lazy.compute(), expected)


def test_the_sample_is_uniform_whatever_the_blocks():
    X = np.arange(20_000.0)[:, None]
    uneven = da.from_array(X, chunks=((100, 0, 15_000, 4_900), 1))
    sample = dask_arrays.sample_rows(uneven, seed=0, allow_nan=False)
    assert len(np.unique(sample)) == 1000
    assert_allclose(np.histogram(sample, bins=4, range=(0, len(X)))[0], 250, atol=55)  # 4 sigma
    even = da.from_array(X, chunks=1000)
    assert_array_equal(dask_arrays.sample_rows(even, seed=0, allow_nan=False), sample)


def test_blocks_of_unknown_length_are_computed_once():
    calls = []

    def count(block):
        calls.append(len(block))
        return block

    X = da.from_array(np.arange(40_000.0)[:, None], chunks=((100, 15_000, *[4150] * 6), 1))
    X = X.map_blocks(count, meta=np.empty((0, 1)))
    sample = dask_arrays.sample_rows(X[X[:, 0] < 20_000], seed=0, allow_nan=False)[:, 0]
    assert len(calls) == 8
    assert len(sample) == 1000 and (np.diff(sample) > 0).all()
    assert_allclose(np.histogram(sample, bins=4, range=(0, 20_000))[0], 250, atol=55)


def test_a_sampled_fit_repeats_without_a_seed():
    blocks = da.from_array(sheet(3000), chunks=(1000, -1))
    assert_array_equal(*(lowdim.Isomap().fit(blocks).embedding_ for _ in range(2)))


def test_pandas_output_leaves_a_dask_result_lazy():
    X = inputs("isomap")[0]
    model = unfitted("isomap").set_output(transform="pandas")
    assert isinstance(model.fit_transform(da.from_array(X)), da.Array)
    lazy = model.transform(da.from_array(X))
    assert isinstance(lazy, da.Array)
    assert_array_equal(lazy.compute(), model.transform(X).to_numpy())


def test_sparse_blocks():
    X = inputs("affine-lle")[0]
    blocks = da.from_array(X, chunks=(50, -1)).map_blocks(sparse.csr_matrix)
    Y = unfitted("affine-lle").fit_transform(blocks).compute()
    assert_allclose(Y, fitted("affine-lle").embedding_, atol=1e-6)


def test_faults_are_named():
    X = sorted_sheet()
    X[7003, 2] = np.nan
    blocks = da.from_array(X, chunks=(5000, -1))
    with pytest.raises(ValueError, match=r"X\[5000:10000\] contains NaN at row 2003, column 2"):
        lowdim.NNDP().fit(blocks)
    with pytest.raises(ValueError, match="3 features"):
        fitted("nndp").transform(blocks[:, :3])
    with pytest.raises(TypeError, match="Precomputed distances cannot be a Dask array"):
        lowdim.NNDP(metric="precomputed").fit(da.zeros((5, 5)))
    with pytest.raises(TypeError, match="X is a Dask Array"):
        lowdim.nearest_neighbors(blocks, 3)
