"""Each SIMD level that this processor has gives the same maps, to rounding."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lowdim
from every_estimator import NAMES, fitted, inputs, sheet, stopping_early

pytestmark = stopping_early

SCRIPT = """
import sys, numpy, test_simd_levels
numpy.savez(sys.argv[1], **test_simd_levels.results())
"""


def results():
    """Something from every kernel. Widths are odd, so that the last lanes of a vector count."""
    wide = np.random.default_rng(0).normal(size=(500, 67))
    distances, indices = lowdim.nearest_neighbors(wide, 5)
    found = {
        "level": lowdim.build_info()["simd"],
        "distances": distances,
        "indices": indices,
        "tree distances": lowdim.nearest_neighbors(sheet(501), 5)[0],
        "row errors": lowdim.metrics.row_errors(wide, wide[:, :3]),
    }
    # Training carries rounding far, so a network is judged by its first loss. The geodesic one has
    # been trained on the unrolled rows by then; Isomap has the same paths.
    # NeighborMap's descent carries it as far, so it takes one step, from a given start.
    first = lowdim.NeighborMap(max_iter=1, init=sheet(501)[:, :2], random_state=0).fit(sheet(501))
    found["divergence"] = first.kl_divergence_
    # The network that keeps neighbours learns such a descent's end, so here it is given its map.
    taught = lowdim.NNDP(max_iter=1, random_state=0).fit(wide, target_map=wide[:, :2])
    found["map loss"] = taught.loss_curve_[0]
    descended = {"nndp-geodesic", "nndp-neighbors", "neighbor-map", "neighbor-map-precomputed"}
    for name in sorted(set(NAMES) - descended):
        model = fitted(name)
        is_network = isinstance(model, lowdim.NNDP)
        found[name] = model.loss_curve_[0] if is_network else model.transform(inputs(name)[1])
    return found


def run_at(level, *arguments):
    paths = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    environment = {**os.environ, "LOWDIM_SIMD": level, "PYTHONPATH": paths}
    command = [sys.executable, "-c", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("level", lowdim.build_info()["simd_available"])
@pytest.mark.slow
def test_levels_agree(level, tmp_path):
    process = run_at(level, SCRIPT, tmp_path / "results.npz")
    assert process.returncode == 0, process.stderr
    with np.load(tmp_path / "results.npz") as found:
        assert found["level"] == level
        for name, expected in results().items():
            if name != "level":
                tolerance = 1e-4 * np.abs(expected).max()
                assert_allclose(found[name], expected, atol=tolerance, rtol=0, err_msg=name)


@pytest.mark.slow
def test_an_unknown_level_is_refused():
    process = run_at("sse9", "import lowdim; lowdim.build_info()")
    assert "ValueError: LOWDIM_SIMD=sse9 is not a level" in process.stderr
