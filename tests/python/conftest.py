import os
import shlex

import pytest
from hypothesis import HealthCheck, settings

from lowdim._features import images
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


def download(name, fetch):
    """Skips a test if the extra or the connection is missing. CI must have the connection."""
    try:
        fetch()
    except (ImportError, ValueError) as error:
        if os.environ.get("CI") and not isinstance(error, ImportError):
            raise
        pytest.skip(f"needs {name}: {error}")


@pytest.fixture(scope="session")
def sentence_model():
    download("the default sentence model", lambda: open_network(None))


@pytest.fixture(scope="session")
def image_network():
    download("the default network for images", images.ImageEncoder(images.DEFAULT.name).fit)


@pytest.fixture
def run(capsys):
    """Runs a command of lowdim, requires its exit status, and returns what it printed."""

    def run(command, status=0):
        assert main(shlex.split(command)) == status, capsys.readouterr().err
        return capsys.readouterr()

    return run
