"""The cells of an input, before any column is chosen."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from lowdim.cli._report import listed


@dataclass(frozen=True)
class Table:
    """Named columns of one length: first those of `matrix`, then `columns`."""

    names: list[str]
    columns: list[pa.Array]
    #: Each row's number from 1. In a text file, the one that a spreadsheet shows.
    row_numbers: NDArray[np.int64]
    has_header: bool = True
    #: An array or sparse matrix of numbers that share a unit, such as pixels or counts.
    matrix: Any = None
    decimal: str = "."
    #: Whether digits may be grouped, as in 1,234.5. Only a stated decimal mark makes that safe.
    grouped_digits: bool = False
    #: The columns that name and colour the rows, if the input itself says so.
    id: str | None = None
    label: str | None = None
    #: The columns that describe the rows, and shape the map only if a flag names them.
    aside: frozenset[str] = frozenset()
    #: The columns that the file declares as text, whatever digits they hold.
    text: frozenset[str] = frozenset()
    #: The columns that are parts of a vector, and so share a unit.
    vectors: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        if not len(self.row_numbers) or not self.names:
            raise ValueError("The input has no rows of data.")
        seen = set()
        for name in self.names:
            if name in seen:
                raise ValueError(f"Two columns are named {name!r}; rename one of them.")
            seen.add(name)

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def matrix_width(self) -> int:
        return 0 if self.matrix is None else int(self.matrix.shape[1])

    def cells(self, at: int) -> pa.Array:
        """The column at a position, with the type that it has in the input."""
        if at >= self.matrix_width:
            return self.columns[at - self.matrix_width]
        values = self.matrix[:, [at]]
        values = (values.toarray() if sparse.issparse(values) else values)[:, 0].astype(np.float64)
        is_whole = (np.abs(values) < 2**53).all() and (values % 1 == 0).all()
        return pa.array(values.astype(np.int64) if is_whole else values)

    def annotated(self, columns: dict[str, pa.Array]) -> "Table":
        """With more columns, which are set aside. A name that is taken gets an underscore."""
        names, taken = list(self.names), set(self.names)
        for name in columns:
            while name in taken:
                name += "_"
            names.append(name)
            taken.add(name)
        aside = self.aside | set(names[len(self.names) :])
        return replace(self, names=names, columns=[*self.columns, *columns.values()], aside=aside)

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


def counting(n_rows: int) -> NDArray[np.int64]:
    """The row numbers of a file that has no rows but its data."""
    return np.arange(1, n_rows + 1)
