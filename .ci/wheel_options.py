"""What cibuildwheel makes of pyproject.toml, for each wheel of a release. This needs no network."""

import re
import tomllib
from dataclasses import replace
from pathlib import Path

from cibuildwheel.options import CommandLineArguments, Options
from cibuildwheel.platforms import ALL_PLATFORM_MODULES
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
PYTHONS = ["cp311", "cp312", "cp313", "cp314", "cp315"]
TARGETS = [
    ("linux", "x86_64", "manylinux_x86_64"),
    ("linux", "aarch64", "manylinux_aarch64"),
    ("macos", "arm64", "macosx_arm64"),
    ("windows", "AMD64", "win_amd64"),
]
#: The packages that have no wheel for a Python.
MISSING = {"cp315": {"h5py", "onnxruntime"}}


def packages(lines: list[str]) -> set[str]:
    """Their names, with those that lowdim's own extras bring."""
    names = set()
    for needed in map(Requirement, lines):
        names.add(needed.name)
        for extra in needed.extras if needed.name == "lowdim" else ():
            names |= packages(PROJECT["optional-dependencies"][extra])
    return names


for system, machine, tag in TARGETS:
    arguments = replace(CommandLineArguments.defaults(), package_dir=ROOT, archs=machine)
    options = Options(system, arguments, env={})
    chosen = ALL_PLATFORM_MODULES[system].get_python_configurations(
        options.globals.build_selector, options.globals.architectures
    )
    assert [each.identifier for each in chosen] == [f"{python}-{tag}" for python in PYTHONS], chosen
    for python in PYTHONS:
        wheel = options.build_options(name := f"{python}-{tag}")
        installed = packages([f"lowdim{wheel.test_extras}", *wheel.test_requires])
        assert not installed & MISSING.get(python, set()), (name, installed)
        assert ("pytest" in installed) == wheel.test_command.startswith("pytest"), name
        assert {"pandas", "pyarrow", "plotly"} <= installed, name  # For `explore`.
        for path in re.findall(r"\{project\}/(\S+)", wheel.test_command):
            assert (ROOT / path).exists(), (name, path)
        oldest = wheel.environment.as_dictionary({}).get("MACOSX_DEPLOYMENT_TARGET")
        assert oldest == ("11.0" if system == "macos" else None), name
