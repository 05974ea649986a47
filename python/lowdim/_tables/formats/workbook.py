"""A sheet of an Excel workbook, as the rows of text that it shows."""

import datetime
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from lowdim._frames.cells import as_text
from lowdim._tables.formats.layout import HEAD_ROWS, Row, is_text, wrong_width
from lowdim._tables.numbers import find_decimal_mark, resembles_number
from lowdim._tables.options import Options
from lowdim._tables.table import Table
from lowdim._wording import counted, listed, option


class Worksheet:
    """That of `sheet`, or else the first visible one that holds numbers."""

    delimiter = ""

    def __init__(self, path: Path, options: Options) -> None:
        sheet = _chosen_sheet(path, options)
        cells = _filled_cells(sheet)
        formulas = [place for place, cell in cells.items() if cell.data_type == "f"]
        stored = _open(path, data_only=True)[sheet.title] if formulas else sheet
        cells |= {place: stored.cell(*place) for place in formulas}
        hidden = {number for number, row in sheet.row_dimensions.items() if row.hidden}
        if shy := sorted(hidden & {row for row, _ in cells}):
            options.note("skipped", f"{counted(len(shy), 'hidden row')}: {listed(shy)}")
        texts = (c.value.strip() for c in cells.values() if isinstance(c.value, str))
        # Numeric cells have no decimal mark, and are given that of the text cells.
        self.decimal = options.decimal or find_decimal_mark(texts, "") or "."
        # The table may start in any column.
        left, right = (end((column for _, column in cells), default=1) for end in (min, max))
        self._rows = [[""] * (right + 1 - left) for _ in range(max(cells, default=(0, 0))[0])]
        for (row, column), cell in cells.items():
            self._rows[row - 1][column - left] = _as_shown(cell, self.decimal)
        _unmerge(self._rows, sheet.merged_cells.ranges, left)
        for at, row_cells in enumerate(self._rows):
            if at < options.skip_rows or at + 1 in hidden:
                self._rows[at] = [""] * len(row_cells)
        shy_columns = (c for c in sheet.column_dimensions.values() if c.hidden)
        self._hidden = {at - left for c in shy_columns for at in range(c.min, c.max + 1)}
        # Programs that cannot calculate store no result, or 0 for all.
        results = defaultdict(list)
        for row, column in formulas:
            cell = cells[row, column]
            results[column - left].append("" if cell.data_type != "n" else cell.value)
        is_blind = not any(any(values) for values in results.values())
        self._uncalculated = {a for a, v in results.items() if None in v or (is_blind and 0 in v)}

    def rows(self) -> Iterator[Row]:
        return iter(self._rows)

    def lines(self) -> Iterator[str]:
        return map(" ".join, self._rows)

    def columns(self, start: int, width: int) -> list[Any]:
        """From row `start` on, with the empty rows."""
        for number, row in enumerate(self._rows[start:], start + 1):
            if any(map(str.strip, row[width:])):
                raise wrong_width(number, len(row), width, row[0])
        return [
            pa.array([row[at] for row in self._rows[start:]], pa.string()) for at in range(width)
        ]

    def marked(self, table: Table) -> Table:
        """With its hidden columns set aside, and its formulas without results noted."""
        cause = "holds formulas that were never calculated; open and save the file in a spreadsheet"
        hidden = frozenset(name for at, name in enumerate(table.names) if at in self._hidden)
        lost = {name: cause for at, name in enumerate(table.names) if at in self._uncalculated}
        return replace(table, aside=hidden, hidden=hidden, lost=lost)


def _open(path: Path, data_only: bool) -> Any:
    import openpyxl

    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of styles and extensions that it leaves out.
        try:
            return openpyxl.load_workbook(file, data_only=data_only, keep_links=False)
        except Exception as error:  # The zip and XML readers each have several kinds.
            raise ValueError(f"{path} cannot be read as a workbook: {error}") from None


def _chosen_sheet(path: Path, options: Options) -> Any:
    def holds_numbers(sheet: Any) -> bool:
        head = (cell for cell in _filled_cells(sheet).values() if cell.row <= HEAD_ROWS)
        return (
            len({c.row for c in head if c.data_type == "f" or resembles_number(str(c.value))}) > 1
        )

    book = _open(path, data_only=False)
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if not sheets:
        raise ValueError(
            f"{path} shows no sheet; if it is Strict Open XML, save it as plain .xlsx."
        )
    if options.sheet is not None:
        sheets = [sheet for sheet in book.worksheets if sheet.title == options.sheet]
    if not sheets:
        raise ValueError(
            f"{option('sheet')}: {path} has only the sheets {listed(book.sheetnames)}."
        )
    sheet = next(filter(holds_numbers, sheets), sheets[0])
    if len(book.sheetnames) > 1:
        options.note(
            "sheet",
            f"{sheet.title}, of {listed(book.sheetnames)}; {option('sheet')} chooses another",
        )
    return sheet


def _filled_cells(sheet: Any) -> dict[tuple[int, int], Any]:
    """`iter_rows` would make every cell up to the last formatted one, maybe a million down."""
    return {place: cell for place, cell in sheet._cells.items() if cell.value not in (None, "")}


def _as_shown(cell: Any, decimal: str) -> str:
    from openpyxl.utils.escape import unescape

    if isinstance(value := cell.value, str):
        return str(unescape(value))
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds()
    if type(value) is int and cell.has_style and re.fullmatch("0+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else as_text(value).replace(".", decimal)


def _unmerge(rows: list[Row], ranges: Any, left: int) -> None:
    """Fill merged cells, but not a title's. Headings over several columns join the names below."""
    across: dict[int, list[int]] = defaultdict(list)
    for area in ranges:
        top, columns = area.min_row - 1, range(area.min_col - left, area.max_col - left + 1)
        if top < len(rows) and 0 <= columns[0] < len(rows[top]) and (cell := rows[top][columns[0]]):
            if len(columns) > 1 and sum(map(bool, rows[top])) == 1 and columns[0] == 0:
                continue
            for row in rows[top : area.max_row]:
                row[columns[0] : columns[-1] + 1] = [cell] * len(row[columns[0] : columns[-1] + 1])
            if len(columns) > 1:
                across[area.max_row - 1] += columns
    for at, merged in sorted(across.items()):
        above = (cell for row in rows[:at] for cell in row[1:])
        if at + 1 >= len(rows) or sum(bool(resembles_number(cell)) for cell in above) > 2:
            break  # These are within the data.
        upper, lower = rows[at : at + 2]
        rest = [c for c in range(len(upper)) if c not in merged and (upper[c] or lower[c])]
        is_names = all(is_text(lower[c]) for c in merged if c < len(lower))
        if is_names and len({lower[c] for c in merged}) == len(merged):
            lower[:] = (low or up for up, low in zip(upper, lower, strict=True))
            upper[:] = [""] * len(upper)  # The names below need no heading.
        elif is_names or (rest and all(lower[c] in ("", upper[c]) for c in rest)):
            lower[:] = (
                " ".join(dict.fromkeys(filter(None, p))) for p in zip(upper, lower, strict=True)
            )
            upper[:] = [""] * len(upper)
