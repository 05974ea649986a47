"""PHYLIP's distances: a line with the count, then each item's name and distances, maybe wrapped."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import product, takewhile

from lowdim._tables.formats.layout import Row
from lowdim._tables.numbers import is_plain_number

Numbered = list[tuple[int, Row]]

#: For item i of n in each layout: how many distances follow its name, and which is its own.
_LAYOUTS: list[Callable[[int, int], tuple[int, int | None]]] = [
    lambda i, n: (n, i),
    lambda i, n: (i + 1, i),
    lambda i, n: (n - i, 0),
    lambda i, n: (i, None),
    lambda i, n: (n - i - 1, None),
]


def phylip_items(text: Iterable[str]) -> Numbered | None:
    """Each item's line number, name and distances; None if the text is in no such layout."""
    rest = ((number, line) for number, line in enumerate(text, 1) if line.strip())
    if not (count := next(rest, (0, ""))[1].strip()).isdecimal():
        return None
    if not 1 < (n_items := int(count)) <= len(lines := list(rest)):
        return None
    for is_fixed, layout in product((False, True), _LAYOUTS):
        shapes, unread = [layout(at, n_items) for at in range(n_items)], iter(lines)
        found = (_item(unread, size, is_fixed) for size, _ in shapes)
        items = [item for item in takewhile(bool, found) if item]
        if len({row[0] for _, row in items}) < n_items or next(unread, None):
            continue
        own = [
            row[1 + at] for (_, row), (_, at) in zip(items, shapes, strict=True) if at is not None
        ]
        if not own or 2 * max(Counter(own).values()) > n_items:
            return items
    return None


def _item(lines: Iterator[tuple[int, str]], size: int, is_fixed: bool) -> tuple[int, Row] | None:
    """A name fills ten characters if `is_fixed`, and else may hold spaces and end in a number."""
    number, line = next(lines, (0, ""))
    words = [line[:10].strip(), *line[10:].split()] if is_fixed else line.split()
    n_cells = len(list(takewhile(_is_distance, reversed(words[1:]))))
    cut = 1 if is_fixed else len(words) - min(size, n_cells)
    name, cells = " ".join(words[:cut]), words[cut:]
    while len(cells) < size and (more := next(lines, (0, ""))[1].split()):
        cells += more
    holds_distance = any(
        is_plain_number(word) and not word.isdecimal() for word in name.split()[1:]
    )
    holds_distance |= bool(re.fullmatch(r"\d+\.\d{3,}", name[10:]))
    is_sound = name and len(cells) == size and all(map(_is_distance, cells)) and not holds_distance
    return (number, [name, *cells]) if is_sound else None


def _is_distance(word: str) -> bool:
    return bool(is_plain_number(word)) or word.lower() in ("na", "nan")
