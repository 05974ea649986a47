"""Counts and lists as messages give them."""

from collections.abc import Sequence

MOST_LISTED = 8


def counted(count: int, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[object], most: int = MOST_LISTED) -> str:
    """The first few items, and how many follow."""
    shown = ", ".join(map(str, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"
