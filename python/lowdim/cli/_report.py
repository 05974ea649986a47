"""The lines on standard error."""

import re
import sys
from collections.abc import Sequence

MOST_LISTED = 8
ADVICE = [
    (r"\b(or|use) NonMetricMDS\b", r"\1 --method nonmetric-mds"),
    (r"\b(or|use) NeighborMap\b", r"\1 --method neighbor-map"),
    (r"\b(or|use) PCoA\b", r"\1 --method pcoa"),
    (r"\b(correction|metric)='(\w+)'", r"--\1 \2"),
    (r"\b(raise|lower) (n|max)_(\w+)", r"\1 --\2-\3"),
    (r" \(NaN\)", ""),
]


def say(topic: str, text: str) -> None:
    """One line, whatever `text` holds."""
    print(f"{topic}: {' '.join(text.splitlines())}", file=sys.stderr)


def in_flags(message: str) -> str:
    """The library's advice, as a user of the command would follow it."""
    for pattern, flags in ADVICE:
        message = re.sub(pattern, flags, message)
    return message


def show_warning(message: Warning | str, *details: object, **more_details: object) -> None:
    """Stands in for `warnings.showwarning`, without the place in the source."""
    say("warning", in_flags(str(message)))


def counted(count: int, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[object]) -> str:
    """The first few items, and how many follow."""
    shown = ", ".join(map(str, items[:MOST_LISTED]))
    return shown if len(items) <= MOST_LISTED else f"{shown} and {len(items) - MOST_LISTED:,} more"
