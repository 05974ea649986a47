"""What the other cases ran on."""

import os
import platform
import re
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import lowdim
from cases import Settings, case
from report import table

PACKAGES = ["numpy", "scipy", "scikit-learn", "torch", "s_gd2", "tapkee", "faiss-cpu", "pykdtree"]


def _version(package: str) -> str:
    try:
        return f"{package} {metadata.version(package)}"
    except metadata.PackageNotFoundError:
        return f"{package} not installed"


@case("machine", "Machine and versions")
def machine(settings: Settings) -> Iterator[str]:
    info = lowdim.build_info()
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    processor = f"{names[0] if names else platform.machine()}, {os.cpu_count()} cores"
    rows: list[list[object]] = [
        ["Machine", f"{processor}, {gigabytes:.0f} GB, {platform.system()}"],
        ["Threads for each contender", settings.threads],
        ["lowdim", f"{info['version']}, {info['simd']} kernels, {info['compiler']}"],
        ["Python", platform.python_version()],
        ["Libraries", ", ".join(map(_version, PACKAGES))],
    ]
    for line in settings.run_program("gemm", "memory", "--threads", settings.threads):
        rows.append([f"Limit: {line['work']}", f"{line['rate']} {line['unit']}"])
    yield table(["", ""], rows)
