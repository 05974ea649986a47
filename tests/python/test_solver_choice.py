"""The automatic eigensolver takes the way that suits the graph and the memory."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lowdim

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]

UNDER_A_CAP = """
import resource, numpy, psutil, lowdim
X = numpy.random.default_rng(0).uniform(size=(19000, 4))
model = lowdim.LaplacianEigenmaps(n_jobs=1).fit(X[:500])
cap = psutil.Process().memory_info().vms + 60 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, resource.RLIM_INFINITY))
print(model.fit(X).plan_["solver"])
"""


def test_a_cloud_is_iterated_on():
    X = np.random.default_rng(0).normal(size=(8000, 200))
    assert lowdim.LaplacianEigenmaps().fit(X).plan_["solver"] == "iterative"


@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
def test_an_iteration_that_stalls_gives_way_to_factors():
    X = np.random.default_rng(0).normal(size=(10_000, 5))
    assert lowdim.LocallyLinearEmbedding().fit(X).plan_["solver"] == "direct"


def test_many_eigenvectors_extend_a_few():
    X, _ = lowdim.datasets.swiss_roll(1200, random_state=0)
    few, many = (lowdim.LaplacianEigenmaps(count).fit(X) for count in (60, 200))
    assert_allclose(many.eigenvalues_[:60], few.eigenvalues_, rtol=1e-6)
    assert_allclose(np.abs(many.embedding_[:, :60]), np.abs(few.embedding_), atol=1e-3)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on the address space")
def test_factors_that_a_cap_forbids_are_not_tried():
    assert subprocess.check_output([sys.executable, "-c", UNDER_A_CAP]).strip() == b"iterative"
