"""The input's own rows, and frames that go back in the kind that was given."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lowdim._runtime.extras import needing
from lowdim._tables.formats.arrow import arrow_column
from lowdim._tables.table import free_name, is_text

#: Stands for the id of rows that have none.
POSITION = "__position__"


@dataclass(frozen=True)
class Sheet:
    #: A pandas frame or an Arrow table.
    cells: Any
    #: That of the frames that go back: "pandas", "polars" or "pyarrow".
    library: str = "pandas"
    #: The column of an Arrow table that becomes the index in pandas.
    index: str | None = None
    #: If the input has empty rows that are left out, the place of each of these among all.
    slots: NDArray[np.int64] | None = None

    @classmethod
    def of_columns(cls, columns: dict[str, Any], id: str | None, positions: Any) -> "Sheet":
        """For input that is no frame."""
        return cls(
            pa.table(columns if id else columns | {POSITION: positions}), index=id or POSITION
        )

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, rows: NDArray[np.intp]) -> "Sheet":
        return replace(self, cells=self.cells.take(rows), slots=None)

    def columns(self) -> dict[str, Any]:
        """As Arrow's."""
        if isinstance(self.cells, pa.Table):
            return {name: self.cells[name] for name in self.cells.column_names if name != POSITION}
        return {str(name): arrow_column(cells) for name, cells in self.cells.items()}

    def column(self, name: str | None) -> Any:
        """As Arrow's, or None if there is none of that name."""
        names = self.cells.column_names if isinstance(self.cells, pa.Table) else self.cells.columns
        found = [self.cells[own] for own in names if str(own) == name]
        return arrow_column(found[0]) if found else None

    def labels(self, rows: NDArray[np.intp]) -> list[Any]:
        """What finds these rows in a frame: their index in pandas, and else their positions."""
        if self.index is not None:
            return list(self.cells[self.index].take(rows).to_pylist())
        return list((self.cells.index[rows] if self.library == "pandas" else rows).tolist())

    def joined(self, new: "Sheet") -> "Sheet":
        """With the rows and columns of `new`. Rows that are only counted are counted on."""
        if self.library == "pandas" and not all(isinstance(s.cells, pa.Table) for s in (self, new)):
            import pandas

            first, second = self._as_pandas(), new._as_pandas()
            if first.index.name in second.columns:
                second = second.set_index(first.index.name)
            elif second.index.name in first.columns:
                second = second.reset_index()
            if all(
                i.name is None and i.equals(pandas.RangeIndex(len(i)))
                for i in (first.index, second.index)
            ):
                second = second.set_axis(second.index + len(first))
            return Sheet(pandas.concat([first, second]))
        more = new.columns()
        if self.index == POSITION:
            more[POSITION] = pa.array(np.arange(len(new)) + np.max(self.cells[POSITION]) + 1)
        old = {name: self.cells[name] for name in self.cells.column_names}
        gaps = pa.nulls(len(self)), pa.nulls(len(new))
        both = {
            name: _joined(old.get(name, gaps[0]), more.get(name, gaps[1])) for name in old | more
        }
        return replace(self, cells=pa.table(both), slots=None)

    def frame(self, ours: dict[str, pa.Array]) -> Any:
        """With `ours`, to which a column of the same name yields by taking an underscore."""
        cells = self._as_pandas() if self.library == "pandas" else self.cells
        names = list(cells.columns) if self.library == "pandas" else cells.column_names
        names = [free_name(name, {*names, *ours}) if name in ours else name for name in names]
        if self.library != "pandas":
            return self.like(pa.table([*cells.columns, *ours.values()], [*names, *ours]))
        import pandas

        more = pa.table(ours).to_pandas().set_axis(cells.index)
        return pandas.concat([cells.set_axis(names, axis=1), more], axis=1)

    def like(self, columns: pa.Table | dict[str, Any]) -> Any:
        """As a frame of the input's kind."""
        if self.library == "pyarrow":
            return pa.table(columns)
        with needing("explore"):
            if self.library == "polars":
                import polars

                return polars.from_arrow(pa.table(columns))
            import pandas

            return pandas.DataFrame(columns)

    def _as_pandas(self) -> Any:
        if not isinstance(self.cells, pa.Table):
            return self.cells
        with needing("explore"):
            frame = self.cells.to_pandas()
        if self.index is None:
            return frame
        return frame.set_index(self.index).rename_axis(
            None if self.index == POSITION else self.index
        )


def spread(columns: dict[str, Any], places: NDArray[Any], n_rows: int) -> dict[str, pa.Array]:
    """Columns of `n_rows` rows, which are missing but at the `places`."""
    source = np.full(n_rows, -1)
    source[places] = np.arange(len(places))
    rows = pa.array(source, mask=source < 0)
    return {
        name: (cells if hasattr(cells, "num_chunks") else pa.array(cells)).take(rows)
        for name, cells in columns.items()
    }


def with_whole_numbers(cells: Any) -> Any:
    """As integers, if every cell is one and would be written the same again."""
    if not (pa.types.is_floating(cells.type) or is_text(cells)):
        return cells
    try:
        whole = cells.cast(pa.int64())
        return whole if whole.cast(cells.type).equals(cells) else cells
    except pa.ArrowInvalid:
        return cells


def _joined(old: Any, new: Any) -> pa.ChunkedArray:
    """As text, if their types have none in common."""
    parts = [pa.table({"cells": cells}) for cells in (old, new)]
    try:
        return pa.concat_tables(parts, promote_options="permissive")["cells"]
    except pa.ArrowException:
        return pa.chunked_array([arrow_column([*old.to_pylist(), *new.to_pylist()])])
