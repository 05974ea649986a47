"""Runs one contender in a fresh process, and takes its time, memory and quality."""

import multiprocessing
import re
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

#: A run is repeated while the runs so far have taken less than this, up to `MOST_REPEATS` times.
REPEAT_SECONDS = 2.0
MOST_REPEATS = 5


@dataclass(frozen=True)
class Job:
    """What a contender returns once it has made its input. Only `run` is timed."""

    run: Callable[[], Any]
    #: From the result of `run` to named figures of quality.
    judge: Callable[[Any], Mapping[str, Any]] = lambda result: {}


@dataclass(frozen=True)
class Result:
    """A figure that was not measured is None, and `failure` says why."""

    seconds: float | None = None
    #: The peak resident memory of the whole process in the first run, and its rise in that run.
    peak_mb: float | None = None
    added_mb: float | None = None
    quality: Mapping[str, Any] = field(default_factory=dict)
    failure: str | None = None

    def __getitem__(self, name: str) -> Any:
        return self.quality.get(name)


def measure(contender: Callable[..., Job], *arguments: Any, timeout: float = 600) -> Result:
    """Measure ``contender(*arguments)``, a function at the top level of a module."""
    processes = multiprocessing.get_context("spawn")
    reader, writer = processes.Pipe(duplex=False)
    process = processes.Process(target=_serve, args=(writer, contender, arguments))
    process.start()
    writer.close()
    try:
        result = reader.recv() if reader.poll(timeout) else Result(failure=f"over {timeout:g} s")
    except EOFError:
        result = Result(failure="crashed")
    finally:
        process.kill()
        process.join()
    print(f"  {contender.__name__}{arguments}: {result}", flush=True)
    return result


def quality(job: Job) -> Mapping[str, Any]:
    """The figures of a job whose time and memory do not matter, from this process."""
    return job.judge(job.run())


def _serve(writer: Connection, contender: Callable[..., Job], arguments: tuple[Any, ...]) -> None:
    try:
        writer.send(_run(contender(*arguments)))
    except ModuleNotFoundError as error:
        writer.send(Result(failure=f"{error.name} is not installed"))
    except Exception as error:
        traceback.print_exc()
        writer.send(Result(failure=f"raised {type(error).__name__}"))


def _run(job: Job) -> Result:
    Path("/proc/self/clear_refs").write_text("5")  # The peak starts again from here.
    before = megabytes("VmRSS")
    times: list[float] = []
    while len(times) < MOST_REPEATS and sum(times) < REPEAT_SECONDS:
        start = time.perf_counter()
        output = job.run()
        times.append(time.perf_counter() - start)
        if len(times) == 1:
            peak = megabytes("VmHWM")
    return Result(min(times), peak, peak - before, dict(job.judge(output)))


def megabytes(name: str) -> float:
    (kibibytes,) = re.findall(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e6
