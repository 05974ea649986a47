"""Counts, lists and the caller's options, as messages give them."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar

MOST_LISTED = 8


def _as_keyword(name: str, value: object) -> str:
    return f"`{name}`" if value is None else f"{name}={value!r}"


#: How the caller writes an option. The command sets it to its own way.
SPELLING: ContextVar[Callable[[str, object], str]] = ContextVar("spelling", default=_as_keyword)


def option(name: str, value: object = None) -> str:
    """A keyword, alone or with a value, as the caller would write it: in Python, or as a flag."""
    return SPELLING.get()(name, value)


def counted(count: int, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[object], most: int = MOST_LISTED) -> str:
    """The first few items, and how many follow."""
    shown = ", ".join(map(str, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"
