"""Time lowdim, its NumPy reference and its peers, and write the tables of docs/benchmarks.md.

Each case rewrites its own section, and leaves the rest of the page as it is.
"""

import argparse
import fnmatch
import importlib
import os
import time
from pathlib import Path

from cases import CASES, Settings
from cases_machine import machine_line
from report import write_section

ROOT = Path(__file__).resolve().parent.parent


def main() -> None:
    for module in sorted((ROOT / "bench").glob("cases_*.py")):
        importlib.import_module(module.stem)
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"cases: {', '.join(CASES)}")
    parser.add_argument("names", nargs="*", default=["*"], help="cases or patterns (default: all)")
    parser.add_argument("--threads", type=int, default=2, help="for every contender (default: 2)")
    parser.add_argument(
        "--quick", action="store_true", help="small sizes; print, and write nothing"
    )
    parser.add_argument("--page", type=Path, default=ROOT / "docs" / "benchmarks.md")
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "lowdim_bench")
    parser.add_argument("--data", type=Path, default=ROOT / "build-data", help="holds banking.npz")
    options = parser.parse_args()
    chosen = []
    for pattern in options.names:
        chosen += fnmatch.filter(CASES, pattern) or parser.error(f"no case matches {pattern!r}")

    # Each contender's process inherits these, and lowdim follows the first.
    for variable in (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "NUMBA_NUM_THREADS",
    ):
        os.environ[variable] = str(options.threads)
    settings = Settings(options.threads, options.quick, options.program, options.data)
    for name in dict.fromkeys(chosen):
        title, function = CASES[name]
        print(f"{name}: {title}", flush=True)
        start = time.perf_counter()
        body = "\n\n".join(part.strip() for part in function(settings))
        print(f"\n{body}\n\n{name} took {time.perf_counter() - start:.0f} s\n", flush=True)
        if not options.quick:
            write_section(options.page, name, title, f"{body}\n\n{machine_line()}")


if __name__ == "__main__":
    main()
