import os
import shlex

import pytest
from hypothesis import HealthCheck, settings

from lowdim.cli import main

os.environ["MPLBACKEND"] = "Agg"

settings.register_profile(
    "lowdim",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("lowdim")


@pytest.fixture
def run(capsys):
    """Runs a command of lowdim, requires its exit status, and returns what it printed."""

    def run(command, status=0):
        assert main(shlex.split(command)) == status, capsys.readouterr().err
        return capsys.readouterr()

    return run
