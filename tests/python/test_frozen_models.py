"""Files that earlier releases wrote give the places that they gave then. Nothing is refitted."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lowdim
from every_estimator import NAMES
from freeze_models import MODELS


@pytest.mark.parametrize("name", [*NAMES, "command-line"])
def test_files_of_format_version_1_still_open(name):
    model = lowdim.load(MODELS / "version-1" / f"{name}.npz")
    with np.load(MODELS / "version-1" / f"{name}.expected.npz") as expected:
        assert_allclose(model.transform(expected["X"]), expected["Y"], atol=1e-5)
