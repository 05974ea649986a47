import os
import shlex

import pytest
from hypothesis import HealthCheck, settings

from lowdim._features.sources import open_network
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


@pytest.fixture(scope="session")
def sentence_model():
    """For a test of the default sentence model, which is a download. CI must have it."""
    try:
        open_network(None)
    except (ImportError, ValueError) as error:
        if os.environ.get("CI") and not isinstance(error, ImportError):
            raise
        pytest.skip(f"needs the default sentence model: {error}")


@pytest.fixture
def run(capsys):
    """Runs a command of lowdim, requires its exit status, and returns what it printed."""

    def run(command, status=0):
        assert main(shlex.split(command)) == status, capsys.readouterr().err
        return capsys.readouterr()

    return run
