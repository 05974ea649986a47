"""The levels of a category, each of which `TableEncoder` turns into a column."""

import unicodedata
import warnings

import numpy as np
from numpy.typing import NDArray

from lowdim._frames.cells import Categories
from lowdim._frames.frames import Frame
from lowdim._frames.names import folded
from lowdim._wording import listed


def require_categories(frame: Frame) -> None:
    """Refuse the columns that are mostly numbers, whose order a category would lose."""
    faults = []
    for at, column in frame.categories.items():
        if not column.is_declared:
            values, counts = column.numbers(), column.counts()
            words = np.isinf(values) & (counts > 0)
            has_codes = any(column.levels[word].strip().isdecimal() for word in words.nonzero()[0])
            if counts[np.isfinite(values)].sum() >= counts[words].sum() > 0 and not has_codes:
                faults.append(f"{frame.names[at]!r} ({column.levels[words.argmax()][:40]!r})")
    if faults:
        raise ValueError(
            f"Some columns hold text among numbers: {listed(faults, 50)}. Correct or empty those "
            "cells, or list the columns in categorical."
        )


def levels_of(name: str, column: Categories) -> list[str]:
    """Those that occur."""
    present = np.flatnonzero(column.counts())
    levels = list(dict.fromkeys(_spelling(column.levels[at]) for at in present))
    if not column.has_few_levels():
        warnings.warn(
            f"Column {name!r} has {len(levels):,} levels in {len(column):,} rows, as ids and free "
            "text do, so it tells little about which rows are alike; leave it out, or "
            "pass texts through TextEncoder.",
            stacklevel=4,
        )
    first: dict[str, str] = {}
    if twins := [level for level in levels if first.setdefault(folded(level), level) != level]:
        pairs = listed([f"{first[folded(level)]!r} and {level!r}" for level in twins])
        warnings.warn(
            f"Column {name!r} has levels that differ only in case, yet count apart: {pairs}.",
            stacklevel=4,
        )
    return levels


def recoded(name: str, column: Categories, levels: list[str]) -> NDArray[np.intp]:
    """Each cell's place among the fitted `levels`, or -1."""
    position = {_spelling(level): at for at, level in enumerate(levels)}
    position |= {level: at for at, level in enumerate(levels)}
    places = [position.get(level, position.get(_spelling(level), -1)) for level in column.levels]
    counts = np.where(np.array(places) < 0, column.counts(), 0)
    if counts.any():
        warnings.warn(
            f"Column {name!r} has a level that the fit did not see, such as "
            f"{column.levels[counts.argmax()]!r}, in {counts.sum():,} of {len(column):,} rows. It "
            "counts as equally unlike all the others.",
            stacklevel=4,
        )
    return np.array([*places, -1])[column.codes]


def _spelling(level: str) -> str:
    """Programs differ in how they write accents and booleans, and in spaces after commas."""
    level = unicodedata.normalize("NFC", level).strip()
    return level.title() if level.lower() in ("true", "false") else level
