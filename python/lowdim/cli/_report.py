"""The lines on standard error."""

import sys
from collections.abc import Sequence

MOST_LISTED = 8


def say(topic: str, text: str) -> None:
    """One line, whatever `text` holds."""
    print(f"{topic}: {' '.join(text.splitlines())}", file=sys.stderr)


def show_warning(message: Warning | str, *details: object, **more_details: object) -> None:
    """Stands in for `warnings.showwarning`, without the place in the source."""
    say("warning", str(message))


def counted(count: int, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[object]) -> str:
    """The first few items, and how many follow."""
    shown = ", ".join(map(str, items[:MOST_LISTED]))
    return shown if len(items) <= MOST_LISTED else f"{shown} and {len(items) - MOST_LISTED:,} more"
