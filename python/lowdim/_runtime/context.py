"""The threads and the progress bar of one call into the core."""

import functools
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import joblib

from lowdim import _core
from lowdim._validation.parameters import check_integer

MAX_THREADS = 4096
QUIET_SECONDS = 2.0


@functools.cache
def _usable_cores(process_id: int) -> int:
    """Cached, as it reads the container's limits from files; a forked child asks afresh."""
    return int(joblib.cpu_count())


def thread_count(n_jobs: int | None) -> int:
    """The threads that `n_jobs` stands for: -1 is every core, -2 all but one, and so on."""
    check_integer("n_jobs", n_jobs, -MAX_THREADS, MAX_THREADS, also=[None])
    if n_jobs == 0:
        raise ValueError("n_jobs=0 has no meaning; use None, -1 or a number of threads.")
    cores = _usable_cores(os.getpid())
    if n_jobs is None:
        # joblib and Dask set this in their workers, to share the cores among them.
        limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
        return min(int(limit), cores) if limit.isdecimal() and int(limit) > 0 else cores
    return int(n_jobs) if n_jobs > 0 else max(1, cores + 1 + int(n_jobs))


class _ProgressBar:
    """One bar that follows the stages, and appears after `delay` seconds."""

    def __init__(self, delay: float) -> None:
        self._due = time.monotonic() + delay
        self._bar: Any = None
        self._stage = ""

    def show(self, stage: str, done: int, total: int) -> None:
        if not stage or time.monotonic() < self._due:
            return
        if self._bar is None:
            from tqdm.auto import tqdm

            self._bar = tqdm(desc=stage, total=total or None, leave=False, unit="")
        elif stage != self._stage or done < self._bar.n:
            self._bar.total = total or None
            self._bar.set_description(stage, refresh=False)
            self._bar.reset()
        self._stage = stage
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def progress(verbose: bool | str) -> Iterator[Callable[[str, int, int], None] | None]:
    """What shows a stage with its steps done and due, if anything is to be shown."""
    check_integer("verbose", verbose, 0, also=["auto", True, False])
    if verbose == "auto":
        bar = _ProgressBar(QUIET_SECONDS) if _is_watched() else None
    else:
        bar = _ProgressBar(0) if verbose else None
    try:
        yield bar.show if bar else None
    finally:
        if bar:
            bar.close()


@contextmanager
def running(n_jobs: int | None, verbose: bool | str = False) -> Iterator[_core.Context]:
    """A context for the core, whose threads end with the block."""
    with progress(verbose) as show:
        context = _core.Context(thread_count(n_jobs), show)
        try:
            yield context
        finally:
            context.release_threads()
