"""The cells of an input, before any column is chosen."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from lowdim._frames.names import Names
from lowdim._tables.options import Selection
from lowdim._wording import listed, option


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
    #: Whether digits may be grouped, as in 1,234.5. Only a known decimal mark makes that safe.
    grouped_digits: bool = False
    #: The columns that name and colour the rows, if the input itself says so.
    id: str | None = None
    label: str | None = None
    #: The columns that shape the map, or leave the file, only if an option names them.
    aside: frozenset[str] = frozenset()
    #: Of those, the ones that stay out of every output, as those that a spreadsheet hides do.
    hidden: frozenset[str] = frozenset()
    #: The columns that the file declares as text, whatever digits they hold.
    text: frozenset[str] = frozenset()
    #: For each column that is a part of a vector, and so shares a unit, the name of that vector.
    vectors: Mapping[str, str] = field(default_factory=dict)
    #: The columns whose numbers the file has lost, each with the cause and the way out.
    lost: Mapping[str, str] = field(default_factory=dict)
    #: If the input has empty rows among these, the place of each of these among all.
    slots: NDArray[np.int64] | None = None
    #: The columns that `read_numbers` and `read_categories` have read.
    read: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if not len(self.row_numbers) or not self.names:
            raise ValueError("The input has no rows of data.")
        if twins := [repr(name) for name, count in Counter(self.names).items() if count > 1]:
            raise ValueError(f"Two columns are named {listed(twins, 50)}; rename one of them.")

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def matrix_width(self) -> int:
        return 0 if self.matrix is None else int(self.matrix.shape[1])

    def cells(self, at: int | str) -> pa.Array:
        """The column at a position or of a name, with the type that it has in the input."""
        if (at := self.places[at] if isinstance(at, str) else at) >= self.matrix_width:
            return self.columns[at - self.matrix_width]
        values = self.matrix[:, [at]]
        values = (values.toarray() if sparse.issparse(values) else values)[:, 0].astype(np.float64)
        is_whole = (np.abs(values) < 2**53).all() and (values % 1 == 0).all()
        return pa.array(values.astype(np.int64) if is_whole else values)

    def annotated(self, columns: Mapping[str, pa.Array]) -> "Table":
        """With more columns, which are set aside."""
        names = list(self.names)
        for name in columns:
            names.append(free_name(name, names))
        aside = self.aside | set(names[len(self.names) :])
        return replace(self, names=names, columns=[*self.columns, *columns.values()], aside=aside)

    def set_aside(self, names: Iterable[str]) -> "Table":
        """The same cells, which need not be read again."""
        table = replace(self, aside=self.aside.union(names))
        table.read.update(self.read)
        return table

    @cached_property
    def places(self) -> dict[str, int]:
        """By each column's exact name."""
        return {name: at for at, name in enumerate(self.names)}

    @cached_property
    def _names(self) -> Names:
        return Names(self.names)

    def find(self, name: str | None) -> int | None:
        """Where a column is, or None."""
        return None if name is None else next(iter(self._names.places(name)), None)

    def position(self, name: str, keyword: str) -> int:
        """Where the column is that `keyword` names."""
        if (at := self.find(name)) is None:
            raise ValueError(
                f"{option(keyword)}: there is no column {name!r} among {listed(self.names)}."
            )
        return at

    def positions(self, selection: Selection, keyword: str) -> list[int]:
        """Where the columns of a list are. A vector's name stands for all its parts."""
        spans = {item: self.span(item) for item in self.items(selection)}
        if absent := [repr(item) for item, span in spans.items() if not span]:
            raise ValueError(
                f"{option(keyword)}: there is no column {listed(absent, 50)} among "
                f"{listed(self.names)}."
            )
        return list(dict.fromkeys(at for span in spans.values() for at in span))

    def items(self, selection: Selection) -> list[str]:
        if not isinstance(selection, str):
            return list(map(str, selection or ()))
        return [selection] if self.span(selection) else list(map(str.strip, selection.split(",")))

    def span(self, item: str) -> list[int]:
        """Of a name, a vector, or a range such as ``c:f``. Empty if there is none."""
        if (at := self.find(item)) is not None:
            return [at]
        ends = [at for end in item.split(":", 1) if (at := self.find(end)) is not None]
        if len(ends) == 2:
            return list(range(min(ends), max(ends) + 1))
        owners = (self.vectors.get(name, "").casefold() for name in self.names)
        return [at for at, owner in enumerate(owners) if owner and owner == item.casefold()]


def free_name(name: str, taken: Any) -> str:
    """A name that is taken gets an underscore."""
    return free_name(name + "_", taken) if name in taken else name


def is_text(column: pa.Array) -> bool:
    return column.type in (pa.string(), pa.large_string())


def counting(n_rows: int) -> NDArray[np.int64]:
    """The row numbers of a file that has no rows but its data."""
    return np.arange(1, n_rows + 1)
