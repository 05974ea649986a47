"""The cells of an input, before any column is chosen."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim.cli._report import listed


@dataclass(frozen=True)
class Table:
    """Named columns of one length."""

    names: list[str]
    #: A list of Arrow arrays, or the transpose of a NumPy array.
    columns: Any
    #: Each row's number from 1. In a text file, the one that a spreadsheet shows.
    row_numbers: NDArray[np.int64]
    has_header: bool
    decimal: str = "."
    #: Whether digits may be grouped, as in 1,234.5. Only a stated decimal mark makes that safe.
    grouped_digits: bool = False
    #: The column that colours a built-in sample.
    label: str | None = None

    def __post_init__(self) -> None:
        if not len(self.row_numbers) or not self.names:
            raise ValueError("The input has no rows of data.")
        seen = set()
        for name in self.names:
            if name in seen:
                raise ValueError(f"Two columns are named {name!r}; rename one of them.")
            seen.add(name)

    @property
    def is_array(self) -> bool:
        return isinstance(self.columns, np.ndarray)

    @cached_property
    def _by_folded_name(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for at, name in enumerate(self.names):
            found.setdefault(name.casefold(), []).append(at)
        return found

    def find(self, name: str) -> int | None:
        """Where a column is, or None. Case counts only where it tells two columns apart."""
        alike = self._by_folded_name.get(name.casefold(), [])
        return next((at for at in alike if len(alike) == 1 or self.names[at] == name), None)

    def position(self, name: str, flag: str) -> int:
        """Where the column is that `flag` names."""
        if (at := self.find(name)) is None:
            raise ValueError(f"{flag}: there is no column {name!r} among {listed(self.names)}.")
        return at

    def positions(self, selection: str, flag: str) -> list[int]:
        """Where the columns of a list are, such as ``a,b,c:f``."""
        found: list[int] = []
        for item in selection.split(",") if self.find(selection) is None else [selection]:
            ends = item.split(":", 1) if self.find(item.strip()) is None else [item]
            span = [self.position(end.strip(), flag) for end in ends]
            found.extend(range(min(span), max(span) + 1))
        return list(dict.fromkeys(found))


def default_name(position: int) -> str:
    """The name of a column that has none."""
    return f"column{position + 1}"
