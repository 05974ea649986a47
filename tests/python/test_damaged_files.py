"""A damaged model file gives a ValueError, or else a model that is safe to use."""

import functools
import json
import re
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

import lowdim
from every_estimator import every_estimator, fitted, inputs, sheet, stopping_early

pytestmark = stopping_early


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged") / "model.npz"


INDEXES = {
    "index-tree": (np.array, "euclidean"),
    "index-cells": (lambda X: np.tile(X, 4).astype(np.float32), "cosine"),
    "index-sparse": (lambda X: sparse.csr_array(np.pad(X, [(0, 0), (0, 900)])), "manhattan"),
}


def index_of(name):
    form, metric = INDEXES[name]
    return lowdim.NeighborIndex(metric=metric, exact=False, random_state=0).fit(form(sheet(600)))


@functools.cache
def saved(name):
    """The file's bytes, its header as text, and its arrays."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.npz")
        (index_of(name) if name in INDEXES else fitted(name)).save(path)
        with np.load(path) as file:
            arrays = dict(file)
        return path.read_bytes(), arrays.pop("header").item(), arrays


def load_changed(name, path, change):
    """Load the file after `change(header, arrays)`."""
    _, text, arrays = saved(name)
    header, arrays = json.loads(text), dict(arrays)
    change(header, arrays)
    np.savez(path, header=json.dumps(header).encode(), **arrays)
    return lowdim.load(path)


@given(st.floats(0, 1, exclude_max=True))
def test_truncated(path, share):
    content = saved("affine-lle")[0]
    path.write_bytes(content[: int(share * len(content))])
    with pytest.raises(ValueError, match=r"model\.npz is damaged"):
        lowdim.load(path)


@settings(max_examples=200)
@given(st.randoms(use_true_random=False))
def test_a_flipped_bit_never_changes_the_map(path, random):
    content, new = bytearray(saved("nndp")[0]), inputs("nndp")[1]
    content[random.randrange(len(content))] ^= 1 << random.randrange(8)
    path.write_bytes(content)
    try:
        model = lowdim.load(path)
    except ValueError as error:
        assert "damaged" in str(error)
    else:
        assert_array_equal(model.transform(new), fitted("nndp").transform(new))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda h, a: h.update(format_version=99), "format version 99.*upgrade lowdim"),
        (lambda h, a: h.update(format_version="1"), "format version is '1'"),
        (lambda h, a: h["model"].update({"class": "Pipeline"}), "no estimator named 'Pipeline'"),
        (lambda h, a: h["model"]["parameters"].update(colour=1), "colour"),
        (lambda h, a: h["model"]["fitted"].update(transform=1), "transform is not an attribute"),
        (lambda h, a: h["model"]["fitted"].update(plan_=1), "plan_ is .*not a dict"),
        (lambda h, a: h["model"]["fitted"].update(plan_={"a": []}), "plan_ holds 'a'"),
        (lambda h, a: a.pop("model.embedding_"), "embedding_ is missing"),
        (lambda h, a: a.update({"model.embedding_": np.zeros(3)}), "embedding_ has shape"),
        (lambda h, a: a.update({"model.embedding_": a["model.embedding_"] * np.nan}), "NaN"),
        (lambda h, a: a.update({"model.embedding_": np.array([print])}), "pickle"),
    ],
)
def test_the_fault_is_named(path, change, message):
    with pytest.raises(ValueError, match=message):
        load_changed("affine-lle", path, change)


def test_other_files(path):
    np.savez(path, X=np.zeros(3))
    with pytest.raises(ValueError, match="not a lowdim model: 'header' is missing"):
        lowdim.load(path)
    with pytest.raises(FileNotFoundError):
        lowdim.load(path.with_name("absent.npz"))


ARRAY_FAULTS = [
    lambda a: a[:-1],
    lambda a: a[:0],
    lambda a: a[..., :0],
    lambda a: a[..., :-1],
    lambda a: np.concatenate([a, a]),
    lambda a: a[::-1],
    lambda a: a.T,
    lambda a: a[None],
    lambda a: a.astype(np.int8),
    lambda a: a.astype(a.dtype.newbyteorder()),
    lambda a: np.zeros_like(a),
    lambda a: np.full_like(a, -1),
    lambda a: np.full_like(a, 2**31 - 1),
]
ODD_VALUES = [None, True, -1, 0, 1, 3, 2**31 - 1, 2**70, 0.0, -1.5, 1e308, "", "cosine", [], [0]]


def inconsistencies(name):
    """Each odd value in each place; each fault in each array; each length changed throughout."""
    _, text, arrays = saved(name)
    for part in ("parameters", "fitted"):
        for key in json.loads(text)["model"][part]:
            for value in ODD_VALUES:
                yield lambda h, a, p=part, k=key, v=value: h["model"][p].update({k: v})
    for key in arrays:
        for fault in ARRAY_FAULTS:
            yield lambda h, a, k=key, f=fault: a.update({k: f(a[k])})
    for length in {length for array in arrays.values() for length in array.shape}:
        for shorter in (0, 1, 2):

            def cut(array, length=length, shorter=shorter):
                return array[tuple(slice(shorter if n == length else None) for n in array.shape)]

            yield lambda h, a, cut=cut: a.update({key: cut(array) for key, array in a.items()})


@every_estimator
@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@settings(max_examples=40)
@given(data=st.data())
def test_an_inconsistent_file_is_refused_or_usable(name, path, data):
    change = data.draw(st.sampled_from(list(inconsistencies(name))))
    new = inputs(name)[1]
    try:
        model = load_changed(name, path, change)
    except ValueError as error:
        assert "is damaged" in str(error)
        return
    # These two are checked when they are used, like those of a new estimator.
    model.n_jobs, model.verbose = None, False
    try:
        Y = model.transform(new)
        rebuilt = model.inverse_transform(Y) if can_rebuild(fitted(name), model) else new
    except ValueError as error:
        # A sound file can hold a map from which the new rows are out of reach.
        assert re.search("too (far|large)|overflow|beyond float64", str(error))
    else:
        assert len(Y) == len(new) and rebuilt.shape == new.shape


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", INDEXES)
def test_an_inconsistent_index_is_refused_or_usable(name, path):
    new = INDEXES[name][0](sheet(5, seed=1))
    n_usable = 0
    for change in inconsistencies(name):
        try:
            index = load_changed(name, path, change)
        except ValueError as error:
            assert "is damaged" in str(error)
            continue
        index.n_jobs, index.verbose = None, False
        queries = sparse.csr_array(new, copy=True)
        queries.resize(5, index.n_features_in_)  # Sparse rows may end in any number of zeros.
        distances, indices = index.kneighbors(queries, 1)
        assert np.isfinite(distances).all()
        assert indices.min() >= 0 and indices.max() < index.n_samples_fit_
        n_usable += 1
    assert n_usable > 0


def test_a_scale_that_overflows_gives_no_infinite_places(path):
    model = load_changed("nndp", path, lambda h, a: h["model"]["fitted"].update(scale_=1e308))
    with pytest.raises(ValueError, match="beyond float64"):
        model.transform(inputs("nndp")[1])


@pytest.mark.parametrize("name", ["neighbor-map", "neighbor-map-precomputed"])
def test_places_whose_gaps_overflow_are_refused(name, path):
    key = "model.embedding_"
    with pytest.raises(ValueError, match=r"damaged.*places are out of range"):
        load_changed(name, path, lambda h, a: a.update({key: a[key] * 1e200}))


def can_rebuild(*models):
    return all(hasattr(model, "inverse_transform") for model in models)


@every_estimator
def test_a_file_from_a_machine_of_the_other_byte_order_gives_the_same_map(name, path):
    def swap(header, arrays):
        arrays.update({key: a.astype(a.dtype.newbyteorder()) for key, a in arrays.items()})

    new = inputs(name)[1]
    assert_array_equal(load_changed(name, path, swap).transform(new), fitted(name).transform(new))


@every_estimator
@pytest.mark.parametrize("fault", [lambda a: a[None], lambda a: a.astype(np.int8)])
def test_each_array_of_a_wrong_shape_or_type_is_named(name, path, fault):
    for key in saved(name)[2]:
        with pytest.raises(ValueError, match=f"damaged.*: {key.removeprefix('model.')} "):
            load_changed(name, path, lambda h, a, key=key: a.update({key: fault(a[key])}))
