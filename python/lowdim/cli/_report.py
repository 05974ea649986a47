"""The lines on standard error."""

import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from lowdim._wording import SPELLING
from lowdim.cli._methods import CLUSTER_PARAMETERS, PARAMETERS

ADVICE = [
    (r"\b(or|use) NonMetricMDS\b", r"\1 --method nonmetric-mds"),
    (r"\b(or|use) NeighborMap\b", r"\1 --method neighbor-map"),
    (r"\b(or|use) PCoA\b", r"\1 --method pcoa"),
    (r"\b(correction|metric)='(\w+)'", r"--\1 \2"),
    (r"\b(raise|lower) (n|max)_(\w+)", r"\1 --\2-\3"),
    (r" \(NaN\)", ""),
]
#: An estimator's message on a parameter begins with its name.
_PARAMETER = re.compile(
    rf"^({'|'.join(PARAMETERS | CLUSTER_PARAMETERS)}) (?=must )|^({'|'.join(CLUSTER_PARAMETERS)})="
)
_WAITING: ContextVar[list[str] | None] = ContextVar("waiting", default=None)


def say(topic: str, text: str) -> None:
    """One line, whatever `text` holds."""
    if (waiting := _WAITING.get()) is None:
        _print(f"{topic}: {text}")
    else:
        waiting.append(f"{topic}: {text}")


@contextmanager
def leading_with() -> Iterator[list[str]]:
    """A list for the lines that come first. What is said in the block follows them."""
    first: list[str] = []
    token = _WAITING.set(waiting := list[str]())
    try:
        yield first
    except BaseException:
        first, waiting = [], [line for line in waiting if line.startswith("warning")]
        raise
    finally:
        _WAITING.reset(token)
        for line in (*first, *waiting):
            _print(line)


def _print(line: str) -> None:
    print(" ".join(line.splitlines()), file=sys.stderr)


@contextmanager
def naming_flags() -> Iterator[None]:
    """In the block, the library's messages name flags where they would name keywords."""
    token = SPELLING.set(_as_flag)
    try:
        yield
    finally:
        SPELLING.reset(token)


def _as_flag(name: str, value: object) -> str:
    """The library's keyword, and its value, as they are typed in a shell."""
    flag = name.replace("_", "-")
    if value is None or isinstance(value, bool):
        return f"--no-{flag}" if value is False else f"--{flag}"
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return f"--{flag} {shlex.quote(text)}"


def in_flags(message: str) -> str:
    """The library's advice, as a user of the command would follow it."""
    for pattern, flags in ADVICE:
        message = re.sub(pattern, flags, message)
    return _PARAMETER.sub(lambda m: f"{_as_flag(m[1] or m[2], None)} ", message)


def show_warning(message: Warning | str, *details: object, **more_details: object) -> None:
    """Stands in for `warnings.showwarning`, without the place in the source."""
    say("warning", in_flags(str(message)))
