"""A network outside lowdim, and its judgement of rows that it has not seen."""

import numpy as np
import onnx
import onnxruntime
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import normalize

from every_estimator import fitted, inputs, sheet, stopping_early, unfitted
from lowdim import NNDP

pytestmark = stopping_early

WIDE = np.random.default_rng(0).normal(size=(150, 700))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("name", "X", "parameters"),
    [
        ("nndp", sheet(150), {"hidden_layer_sizes": (8, 5), "n_components": 3}),
        ("nndp", 1e5 + sheet(150), {}),
        ("nndp", 1e20 * sheet(150), {"hidden_layer_sizes": ()}),
        ("nndp", WIDE, {}),
        ("nndp-cosine", WIDE, {}),
        ("nndp-paper", sheet(150), {}),
        ("nndp", WIDE, {"keep": "neighbors", "max_iter": 50}),
        ("nndp-geodesic", sheet(150), {}),
    ],
)
def test_onnxruntime_gives_the_same_places(name, X, parameters, dtype, tmp_path):
    model, path = unfitted(name, **parameters).fit(X), tmp_path / "model.onnx"
    model.to_onnx(path, dtype=dtype)
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    radius = np.sqrt((model.embedding_**2).sum(axis=1).mean())
    far = X.mean(axis=0) + 1000 * (X[:5] - X.mean(axis=0))
    for rows, rtol in ((X, 0), (X[:1], 0), (far, 1e-4), (0 * X[:1], 1e-4)):
        (places,) = session.run(["embedding"], {"X": rows.astype(dtype)})
        assert_allclose(places, model.transform(rows.astype(dtype)), rtol, atol=1e-4 * radius)


def test_other_metrics_are_refused_by_name(tmp_path):
    for model in (fitted("nndp-precomputed"), unfitted("nndp", metric="manhattan").fit(sheet(50))):
        with pytest.raises(ValueError, match=f"metric='{model.metric}' cannot be written as ONNX"):
            model.to_onnx(tmp_path / "model.onnx")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(("name", "view"), [("nndp", np.asarray), ("nndp-cosine", normalize)])
def test_novelty_is_the_rebuilding_error(name, view):
    model, new = fitted(name), inputs(name, n_new=2500)[1]
    expected = np.linalg.norm(view(new) - model.inverse_transform(model.transform(new)), axis=1)
    assert_allclose(model.novelty(new), expected, atol=1e-6)
    assert_allclose(model.novelty(sparse.csr_array(new)), expected, atol=1e-6)


def test_novelty_finds_a_class_that_the_fit_did_not_see():
    X, digit = load_digits(return_X_y=True)
    model = NNDP(random_state=0).fit(X[::2][digit[::2] != 0])
    assert roc_auc_score(digit[1::2] == 0, model.novelty(X[1::2])) > 0.8


def test_a_large_offset_is_exported_in_double_precision(tmp_path):
    X, path = 10 * sheet(150) + [1.7e9, 0, 0, 0], tmp_path / "model.onnx"
    model = unfitted("nndp").fit(X)
    model.to_onnx(path)
    (places,) = onnxruntime.InferenceSession(path).run(["embedding"], {"X": X})
    assert_allclose(places, model.transform(X), atol=1e-4 * model.embedding_.std())
    with pytest.warns(UserWarning, match="large offset"):
        model.to_onnx(path, dtype="float32")
