"""The list of benchmark cases, which the modules ``cases_*.py`` fill, and their settings."""

import csv
import os
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Settings:
    threads: int
    #: Whether to run at small sizes, to try the code and not to measure it.
    quick: bool
    #: The C++ benchmark, lowdim_bench.
    program: Path
    #: A folder of data sets that no package ships, such as banking.npz.
    data: Path

    def size(self, full: int, small: int) -> int:
        return small if self.quick else full

    def run_program(self, *arguments: Any, simd: str = "") -> list[dict[str, str]]:
        """The lines that the C++ benchmark prints, or none if it has not been built."""
        if not self.program.exists():
            return []
        output = subprocess.check_output(
            [self.program, *map(str, arguments)], env={**os.environ, "LOWDIM_SIMD": simd}, text=True
        )
        return list(csv.DictReader(output.splitlines(), delimiter="\t"))


#: Measures, and returns the paragraphs and tables of its section.
Case = Callable[[Settings], Iterable[str]]
CASES: dict[str, tuple[str, Case]] = {}


def case(name: str, title: str) -> Callable[[Case], Case]:
    """Make a case available on the command line, and name its section in the page."""

    def register(function: Case) -> Case:
        CASES[name] = title, function
        return function

    return register
