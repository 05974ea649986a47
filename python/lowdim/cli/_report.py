"""The lines on standard error."""

import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from lowdim._wording import SPELLING

ADVICE = [
    (r"\b(or|use) NonMetricMDS\b", r"\1 --method nonmetric-mds"),
    (r"\b(or|use) NeighborMap\b", r"\1 --method neighbor-map"),
    (r"\b(or|use) PCoA\b", r"\1 --method pcoa"),
    (r"\b(correction|metric)='(\w+)'", r"--\1 \2"),
    (r"\b(raise|lower) (n|max)_(\w+)", r"\1 --\2-\3"),
    (r" \(NaN\)", ""),
]
#: Where a flag is not named as its keyword is.
FLAGS = {"encoder": "text-model"}
_RECORD: ContextVar[list[str] | None] = ContextVar("record", default=None)


def say(topic: str, text: str) -> None:
    """One line, whatever `text` holds."""
    print(line := f"{topic}: {' '.join(text.splitlines())}", file=sys.stderr)
    # A warning may quote a cell of a column that a page must not hold.
    if (lines := _RECORD.get()) is not None and topic not in ("warning", "plan"):
        lines.append(line)


@contextmanager
def recording() -> Iterator[list[str]]:
    """The lines that are said in the block, for a page to repeat."""
    lines: list[str] = []
    token = _RECORD.set(lines)
    try:
        yield lines
    finally:
        _RECORD.reset(token)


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
    flag = FLAGS.get(name, name.replace("_", "-"))
    if value is None or isinstance(value, bool):
        return f"--no-{flag}" if value is False else f"--{flag}"
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return f"--{flag} {shlex.quote(text)}"


def in_flags(message: str) -> str:
    """The library's advice, as a user of the command would follow it."""
    for pattern, flags in ADVICE:
        message = re.sub(pattern, flags, message)
    return message


def show_warning(message: Warning | str, *details: object, **more_details: object) -> None:
    """Stands in for `warnings.showwarning`, without the place in the source."""
    say("warning", in_flags(str(message)))
