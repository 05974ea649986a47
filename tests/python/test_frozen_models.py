"""Files that earlier releases wrote give the places that they gave then."""

import io
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_equal
from sklearn.base import clone
from sklearn.pipeline import Pipeline

import lowdim
from freeze_models import FROZEN, MODELS, dense_result
from lowdim._io.fields import Value
from lowdim._io.model_file import reading_sections
from lowdim._io.state import FORMAT_VERSION

FILES = sorted(
    path.relative_to(MODELS).as_posix() for path in MODELS.glob("*/*") if len(path.suffixes) == 1
)

#: As `lowdim explore` saved them, with what `lowdim transform` then gave.
EXPLORED = MODELS.with_name("explored") / "version-3"

# A Pipeline's pickle records scikit-learn's version.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def opened(file):
    path = MODELS / file
    return lowdim.load(path) if path.suffix == ".npz" else pickle.loads(path.read_bytes())


@pytest.mark.parametrize("name", ["table", "few-rows", "texts"])
def test_a_model_of_the_released_explore_gives_the_same_places_and_names(run, name, tmp_path):
    model, expected = EXPLORED / f"{name}.npz", pd.read_csv(EXPLORED / f"{name}.expected.csv")
    new = tmp_path / "new.csv"
    expected.loc[:, : "post" if name == "texts" else "sugar"].to_csv(new, index=False)
    placed = pd.read_csv(io.StringIO(run(f"transform '{model}' '{new}'").out))
    ours = expected.loc[:, "component1":]
    pd.testing.assert_frame_equal(placed[ours.columns], ours, atol=1e-5)
    assert_allclose(lowdim.load(model).transform(pd.read_csv(new)), ours.iloc[:, :2], atol=1e-5)
    if name != "few-rows":
        rows = run(f"update '{model}' '{new}' -o '{tmp_path}/map.html' --table -").out
        assert list(pd.read_csv(io.StringIO(rows))["cluster_name"][150:]) == list(
            ours["cluster_name"]
        )


def test_every_kind_of_model_is_frozen_in_todays_format():
    wanted = {f"version-{FORMAT_VERSION}/{n}.{kind}" for n in FROZEN for kind in ("npz", "pickle")}
    assert wanted <= {*FILES}


def test_no_file_of_format_version_1_is_lost():
    assert sum(file.startswith("version-1/") for file in FILES) == 30


@pytest.mark.parametrize("file", FILES)
def test_a_frozen_model_places_rows_as_it_did(file):
    with np.load((MODELS / file).with_suffix(".expected.npz")) as expected:
        assert_allclose(dense_result(opened(file), expected["X"]), expected["Y"], atol=1e-5)


@pytest.mark.parametrize("file", FILES)
def test_a_frozen_model_is_whole(file, tmp_path):
    """It has every parameter and attribute of today, so it can be saved and fitted again."""
    model = opened(file)
    model = model.pipeline if isinstance(model, lowdim.Exploration) else model
    model = model[-1] if isinstance(model, Pipeline) else model
    model.save(tmp_path / "model.npz")
    again = lowdim.load(tmp_path / "model.npz")
    assert_equal(again.__getstate__(), model.__getstate__())
    assert clone(model).get_params().keys() == type(model)().get_params().keys()


class Grown(lowdim.Isomap):
    """An estimator of a later release: with a new parameter and a new attribute."""

    __module__ = "lowdim.later"
    _fields = lowdim.Isomap._fields | {"n_rows_": Value(int)}

    def __init__(self, n_components=2, *, effort="high", search="fast", **others):
        super().__init__(n_components, **others)
        self.effort, self.search = effort, search

    def _upgrade_fitted(self, fitted, version):
        super()._upgrade_fitted(fitted, version)
        fitted["n_rows_"] = len(fitted["embedding_"])


def test_old_files_and_pickles_go_through_a_classs_upgrade(monkeypatch):
    with reading_sections(MODELS / "version-1/isomap.npz") as sections:
        from_file = Grown._from_section(sections["model"])
    monkeypatch.setattr(lowdim, "Isomap", Grown)
    for model in (from_file, opened("version-1/isomap.pickle")):
        assert (model.effort, model.search, model.n_rows_) == ("high", "fast", 80)
        assert isinstance(model.plan_, dict)


@pytest.mark.slow
def test_an_old_pickle_opens_before_lowdim_is_imported():
    code = "import pickle, sys; print(type(pickle.load(sys.stdin.buffer)).__name__)"
    data = (MODELS / "version-1/isomap.pickle").read_bytes()
    assert subprocess.check_output([sys.executable, "-c", code], input=data).strip() == b"Isomap"
