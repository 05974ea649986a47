"""Files that earlier releases wrote give the places that they gave then."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lowdim
from freeze_models import MODELS

FILES = sorted(
    path.relative_to(MODELS).as_posix() for path in MODELS.glob("*/*") if len(path.suffixes) == 1
)

# A Pipeline's pickle records scikit-learn's version.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def opened(file):
    path = MODELS / file
    return lowdim.load(path) if path.suffix == ".npz" else pickle.loads(path.read_bytes())


def test_no_file_of_format_version_1_is_lost():
    assert sum(file.startswith("version-1/") for file in FILES) == 30


@pytest.mark.parametrize("file", FILES)
def test_a_frozen_model_places_rows_as_it_did(file):
    with np.load((MODELS / file).with_suffix(".expected.npz")) as expected:
        assert_allclose(opened(file).transform(expected["X"]), expected["Y"], atol=1e-5)


@pytest.mark.slow
def test_an_old_pickle_opens_before_lowdim_is_imported():
    code = "import pickle, sys; print(type(pickle.load(sys.stdin.buffer)).__name__)"
    data = (MODELS / "version-1/isomap.pickle").read_bytes()
    assert subprocess.check_output([sys.executable, "-c", code], input=data).strip() == b"Isomap"
