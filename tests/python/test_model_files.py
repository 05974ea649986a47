import copy
import json
import os
import pickle
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal, assert_equal
from sklearn.exceptions import NotFittedError

import lowdim
from every_estimator import every_estimator, fitted, inputs, stopping_early, unfitted
from lowdim._io.atomic import replacing

pytestmark = stopping_early


def reloaded(model, folder):
    model.save(folder / "model.npz")
    return lowdim.load(folder / "model.npz")


def public_attributes(model):
    return {name: value for name, value in vars(model).items() if not name.startswith("_")}


@every_estimator
def test_files_and_pickles_keep_everything(name, tmp_path):
    model, new = fitted(name), inputs(name)[1]
    Y = model.transform(new)
    for twin in (reloaded(model, tmp_path), pickle.loads(pickle.dumps(model)), copy.copy(model)):
        assert type(twin) is type(model)
        assert_equal(public_attributes(twin), public_attributes(model))
        assert_array_equal(twin.transform(new), Y)
        if hasattr(model, "inverse_transform"):
            assert_array_equal(twin.inverse_transform(Y), model.inverse_transform(Y))


def test_a_file_is_plain_arrays_and_json(tmp_path):
    fitted("nndp").save(tmp_path / "any name")
    with np.load(tmp_path / "any name", allow_pickle=False) as file:
        header = json.loads(file["header"].item())
        assert_array_equal(file["model.embedding_"], fitted("nndp").embedding_)
    assert header["format_version"] == 4
    assert header["model"]["class"] == "NNDP"


def test_column_names_and_output_type_are_kept(tmp_path):
    X = pd.DataFrame(inputs("nndp")[0], columns=["a", "größe", "$x$", ""])
    X.index += 100
    model = unfitted("affine-lle").set_output(transform="pandas").fit(X)
    for twin in (reloaded(model, tmp_path), pickle.loads(pickle.dumps(model))):
        pd.testing.assert_frame_equal(twin.transform(X), model.transform(X), check_exact=True)
        with pytest.raises(ValueError, match="feature names"):
            twin.transform(X.rename(columns={"a": "b"}))


def keep_going(iteration, loss):
    return False


def test_only_a_pickle_keeps_callbacks_and_generators(tmp_path):
    generator = np.random.RandomState(0)
    model = unfitted("nndp", callback=keep_going, random_state=generator, max_iter=np.int64(5))
    model.fit(inputs("nndp")[0])
    twin = reloaded(model, tmp_path)
    assert (twin.callback, twin.random_state, twin.max_iter) == (None, None, 5)
    assert pickle.loads(pickle.dumps(model)).callback is keep_going


def test_a_level_of_verbosity_and_a_range_of_layers_are_saved(tmp_path):
    model = unfitted("nndp", verbose=2, hidden_layer_sizes=range(8, 10)).fit(inputs("nndp")[0])
    twin = reloaded(model, tmp_path)
    assert (twin.verbose, twin.hidden_layer_sizes) == (2, (8, 9))


def test_an_unfitted_model_can_be_pickled_but_not_saved(tmp_path):
    model = lowdim.NNDP(n_components="unchecked")
    assert pickle.loads(pickle.dumps(model)).n_components == "unchecked"
    with pytest.raises(NotFittedError):
        model.save(tmp_path / "model.npz")


def test_a_subclass_is_not_saved_as_something_else(tmp_path):
    class Mine(lowdim.AffineLLE):
        pass

    with pytest.raises(TypeError, match="pickle it"):
        Mine().fit(inputs("affine-lle")[0]).save(tmp_path / "model.npz")


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def write_half(file, **arrays):
        file.write(b"PK")
        raise OSError("No space left on device")

    path = tmp_path / "model.npz"
    path.write_text("old")
    monkeypatch.setattr(np, "savez", write_half)
    with pytest.raises(OSError, match="No space"):
        fitted("nndp").save(path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("hold", [open, lambda path: np.load(path, mmap_mode="r")])
def test_a_file_in_use_is_replaced_or_refused_at_once(hold, tmp_path):
    np.save(path := tmp_path / "rows.npy", np.arange(3))
    held = [hold(path)]
    if sys.platform == "win32":
        with pytest.raises(PermissionError, match="a program has it open"), replacing(path):
            pytest.fail("The work has begun.")
        assert np.load(path).tolist() == [0, 1, 2]
        held.clear()
    fitted("nndp").save(path)
    assert isinstance(lowdim.load(path), lowdim.NNDP)
    assert list(tmp_path.iterdir()) == [path]


def test_a_result_is_kept_if_its_file_is_opened_meanwhile(tmp_path, monkeypatch):
    def refuse(draft, target):
        if target == path:  # As Windows does.
            raise PermissionError
        os.replace(draft, target)
        return target

    (path := tmp_path.resolve() / "out.csv").write_text("old")
    if sys.platform != "win32":
        monkeypatch.setattr(Path, "replace", refuse)
    with ExitStack() as stack, pytest.raises(PermissionError) as caught, replacing(path) as draft:
        draft.write_text("new")
        stack.enter_context(path.open())
    (kept,) = {*path.parent.iterdir()} - {path}
    assert f"The result is {kept}." in str(caught.value)
    assert (path.read_text(), kept.read_text(), kept.suffix) == ("old", "new", ".csv")


def test_saving_keeps_links(tmp_path):
    target, link = tmp_path / "model.npz", tmp_path / "latest.npz"
    target.touch()
    with suppress(OSError):
        link.symlink_to(target)
    if sys.platform == "win32" and not link.is_symlink():
        pytest.skip("Windows makes links only with a privilege, and Wine makes none.")
    fitted("nndp").save(link)
    assert link.is_symlink()
    assert isinstance(lowdim.load(target), lowdim.NNDP)


@pytest.mark.skipif(sys.platform == "win32", reason="A file has its folder's permissions there.")
def test_saving_keeps_permissions(tmp_path):
    (target := tmp_path / "model.npz").touch(0o600)
    fitted("nndp").save(target)
    assert target.stat().st_mode & 0o777 == 0o600


def test_pickles_are_checked_too():
    state = fitted("nndp").__getstate__()
    with pytest.raises(ValueError, match=r"format version 99.*upgrade"):
        lowdim.NNDP().__setstate__({**state, "format_version": 99})
    state["fitted"]["embedding_"] = np.zeros(3)
    with pytest.raises(ValueError, match="damaged: embedding_ has shape"):
        lowdim.NNDP().__setstate__(state)
