"""Markdown tables of measurements, and their sections in the benchmark page."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from measure import Result

TARGETS_HEADER = ["", "Measured", "Target", ""]


def cell(value: Any, digits: int = 3) -> str:
    """A figure to `digits` significant digits, or a dash if it was not measured."""
    if value is None:
        return "–"
    if isinstance(value, str):
        return value
    if isinstance(value, int) or abs(value) >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    return f"{value:#.{digits}g}"


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [header, ["---"] * len(header), *([cell(value) for value in row] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def results(contenders: Mapping[str, Result]) -> str:
    """One row a contender: time, peak memory and each figure of quality."""
    figures = list(dict.fromkeys(name for result in contenders.values() for name in result.quality))
    rows = [
        [name, result.failure or result.seconds, result.peak_mb]
        + [cell(result[figure], 4) for figure in figures]
        for name, result in contenders.items()
    ]
    return table(["", "Seconds", "Peak MB", *figures], rows)


def ratio(numerator: float | None, denominator: float | None) -> float | None:
    return None if numerator is None or not denominator else numerator / denominator


def at_least(what: str, value: float | None, target: float) -> list[str]:
    """A row for `targets`."""
    return _verdict(what, value, f"≥ {target:g}", value is not None and value >= target)


def at_most(what: str, value: float | None, target: float) -> list[str]:
    """A row for `targets`."""
    return _verdict(what, value, f"≤ {target:g}", value is not None and value <= target)


def _verdict(what: str, value: float | None, target: str, met: bool) -> list[str]:
    verdict = "not measured" if value is None else "met" if met else "**not met**"
    return [what, cell(value, 4 if value is not None and value < 1.1 else 3), target, verdict]


def targets(*rows: Sequence[str]) -> str:
    """A table that a run prints, and that `write_section` keeps out of the page."""
    return table(TARGETS_HEADER, rows)


def write_section(page: Path, name: str, title: str, body: str) -> None:
    """Replace what lies between the markers of `name`, or add a section at the page's end."""
    begin, end = f"<!-- begin {name} -->", f"<!-- end {name} -->"
    header = table(TARGETS_HEADER, []).strip()
    body = "\n\n".join(part for part in body.split("\n\n") if not part.startswith(header))
    section = f"{begin}\n{body.strip()}\n{end}"
    text = page.read_text(encoding="utf-8") if page.exists() else "# Benchmarks\n"
    pattern = f"{re.escape(begin)}.*?{re.escape(end)}"
    text, count = re.subn(pattern, lambda _: section, text, flags=re.DOTALL)
    page.write_text(text if count else f"{text}\n## {title}\n\n{section}\n", encoding="utf-8")
