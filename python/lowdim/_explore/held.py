"""The columns that a page and a model hold: those that shape the map, and those asked for."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lowdim._estimators.added_rows import stacked
from lowdim._features.counts import CountComponents
from lowdim._features.pictures import Thumbnails, blank
from lowdim._frames.cells import Categories, Column, as_categories
from lowdim._frames.frames import Frame, frame_of

SAMPLED_ROWS = 2000


@dataclass(frozen=True)
class Held:
    """With a row for each point of the map."""

    #: The name of the id, or None if `ids` are the rows' positions in the input.
    id: str | None
    ids: NDArray[Any]
    #: The columns that have a type each, and those of a matrix.
    typed: Frame
    matrix: Frame
    #: The columns of `typed` that count seconds since 1970.
    dates: tuple[str, ...] = ()
    #: The columns that colour the map, hold the label, and name the clusters.
    color: str | None = None
    label: str | None = None
    naming: tuple[str, ...] = ()
    #: Whether only more of a column is telling, and whole numbers are counts.
    are_genes: bool = False
    #: The column that tells training rows from others.
    split: str | None = None
    thumbnails: Thumbnails | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Any) -> "Held":
        parts: dict[str, Any] = {"ids": self.ids, "typed": self.typed, "matrix": self.matrix}
        parts |= {"thumbnails": self.thumbnails} if self.thumbnails else {}
        return replace(self, **{name: part[rows] for name, part in parts.items()})

    @property
    def names(self) -> list[str]:
        return [*filter(None, [self.id]), *self.typed.names, *self.matrix.names]

    def column(self, name: str) -> Column:
        if name == self.id:
            return as_categories(self.ids)
        frame = self.typed if name in self.typed.names else self.matrix
        return frame.column(frame.names.index(name))

    def classes(self) -> Categories | None:
        """The label, unless it is a measure or free text."""
        if self.label is None:
            return None
        column = self.column(self.label)
        if not isinstance(column, Categories) and (column % 1 > 0).any():
            return None
        classes = as_categories(column)
        return classes if classes.has_few_levels() and (classes.codes >= 0).any() else None

    @cached_property
    def naming_classes(self) -> Categories | None:
        """The label, if only that can name the clusters."""
        return self.classes() if self.naming == (self.label,) else None

    @cached_property
    def described(self) -> Frame:
        """The columns that name the clusters."""
        typed, matrix = (f.without(*{*f.names} - {*self.naming}) for f in (self.typed, self.matrix))
        if typed.names and matrix.names:
            return frame_of([(name, self.column(name)) for name in (*typed.names, *matrix.names)])
        frame = matrix if matrix.names else typed
        head = frame.numbers[:SAMPLED_ROWS]
        head = head.data if sparse.issparse(head) else head
        if self.are_genes and head.size and head.min() >= 0 and not (head % 1).any():
            counts = (
                frame.numbers if sparse.issparse(frame.numbers) else np.nan_to_num(frame.numbers)
            )
            return replace(
                frame, numbers=CountComponents().measure_total(counts).normalized(counts)
            )
        return frame

    def joined(self, new: "Held") -> "Held":
        """With the rows of `new`, where a column that it lacks is missing. A matrix loses it."""
        gaps = np.full(len(new), np.nan)
        typed = [
            (name, _joined(self.column(name), new.column(name) if name in new.names else gaps))
            for name in self.typed.names
        ]
        matrix = self.matrix.without(*(lost := {*self.matrix.names} - {*new.matrix.names}))
        ids = new.ids if new.id else new.ids + (len(self) if self.id else self.ids.max() + 1)
        ids = np.concatenate([self.ids, ids.astype(str).astype(object) if self.id else ids])
        return replace(
            self,
            ids=ids,
            naming=tuple(name for name in self.naming if name not in lost),
            color=None if self.color in lost else self.color,
            label=None if self.label in lost else self.label,
            typed=frame_of(typed, len(ids)),
            thumbnails=self.thumbnails
            and self.thumbnails.joined(new.thumbnails or blank(len(new))),
            matrix=Frame(matrix.names, stacked(matrix.numbers, new.matrix.numbers)),
        )


def _joined(old: Column, new: Column) -> Column:
    if not isinstance(old, Categories) and not isinstance(new, Categories):
        return np.concatenate([old, new])
    first, second = as_categories(old), as_categories(new)
    places = {level: at for at, level in enumerate(dict.fromkeys([*first.levels, *second.levels]))}
    codes = np.array([*map(places.__getitem__, second.levels), -1])[second.codes]
    return Categories(list(places), np.concatenate([first.codes, codes]))
