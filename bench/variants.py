"""Runs a function on a core whose source has been changed, for ablations."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
COPY = ROOT / "build-variant"
#: A file below cpp/src, a text that it holds once, and what takes that text's place.
Change = tuple[str, str, str]


def on_variant(changes: Sequence[Change], function: Callable[..., Any], *arguments: Any) -> Any:
    """The result of `function`, which like the arguments must suit JSON, in a new process.

    The first call compiles a copy of the core with CMake and Ninja, and later ones what differs.
    """
    _copy_sources(changes)
    packages = Path(sysconfig.get_path("purelib"))
    options = ["-G", "Ninja", "-DLOWDIM_PYTHON=ON", "-DCMAKE_UNITY_BUILD=ON", "-DLOWDIM_TESTS=OFF"]
    options += [f"-DCMAKE_PREFIX_PATH={packages};{packages / 'pybind11'}", "-DLOWDIM_BENCH=OFF"]
    build = COPY / "build"
    for command in (["-S", COPY, "-B", build, *options], ["--build", build, "--target", "_core"]):
        subprocess.run(["cmake", *map(str, command)], check=True, stdout=subprocess.DEVNULL)
    for module in build.glob("_core.*"):
        shutil.copy(module, COPY / "python" / "lowdim")
    program = (
        f"import json, sys, {function.__module__} as module\n"
        f"print(json.dumps(module.{function.__name__}(*json.loads(sys.argv[1]))))"
    )
    path = os.pathsep.join([str(COPY / "python"), str(ROOT / "bench")])
    output = subprocess.check_output(
        [sys.executable, "-c", program, json.dumps(arguments)],
        env={**os.environ, "PYTHONPATH": path},
        text=True,
    )
    return json.loads(output.splitlines()[-1])


def _copy_sources(changes: Sequence[Change]) -> None:
    """Write only the files that differ, so that the others are not compiled again."""
    found = [path for name in ("cpp", "cmake", "python") for path in (ROOT / name).rglob("*")]
    wanted = {
        path.relative_to(ROOT): path.read_bytes()
        for path in [*found, ROOT / "CMakeLists.txt"]
        if path.is_file() and path.suffix not in (".pyc", ".so")
    }
    for name, old, new in changes:
        path = Path("cpp/src", name)
        if wanted[path].count(old.encode()) != 1:
            raise ValueError(f"{name} does not hold {old!r} exactly once.")
        wanted[path] = wanted[path].replace(old.encode(), new.encode())
    for path in (COPY / "cpp").rglob("*.?pp"):
        if path.relative_to(COPY) not in wanted:
            path.unlink()
    for path, content in wanted.items():
        if not (COPY / path).exists() or (COPY / path).read_bytes() != content:
            (COPY / path).parent.mkdir(parents=True, exist_ok=True)
            (COPY / path).write_bytes(content)
