"""A sheet of an Excel workbook, as rows of text."""

import datetime
import warnings
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lowdim._validation.frames import as_text
from lowdim.cli._formats.layout import HEAD_ROWS, Row
from lowdim.cli._numbers import resembles_number
from lowdim.cli._report import listed, say


class Worksheet:
    """That of --sheet, or else the first visible one that holds numbers."""

    delimiter = ""

    def __init__(self, path: Path, arguments: Namespace) -> None:
        import openpyxl

        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Of styles and extensions that it leaves out.
            try:
                book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            except Exception as error:  # The zip and XML readers each have several kinds.
                raise ValueError(f"{path} cannot be read as a workbook: {error}") from None
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            if arguments.sheet is not None:
                sheets = [sheet for sheet in book.worksheets if sheet.title == arguments.sheet]
            if not sheets:
                raise ValueError(f"--sheet: {path} has only the sheets {listed(book.sheetnames)}.")
            for sheet in sheets:
                sheet.reset_dimensions()  # Some programs state them wrongly.
            sheet = next((sheet for sheet in sheets if _holds_numbers(sheet)), sheets[0])
            rows = [list(map(_as_typed, row)) for row in sheet.iter_rows(values_only=True)]
        if len(book.sheetnames) > 1:
            say("sheet", f"{sheet.title}, of {listed(book.sheetnames)}; --sheet chooses another")
        n_skipped = arguments.skip_rows or 0
        rows[:n_skipped] = [[] for _ in rows[:n_skipped]]
        # The table may start in any column, and formatting may reach beyond it.
        used = [at for row in rows for at, cell in enumerate(row) if cell] or [0]
        left, right = min(used), max(used) + 1
        self._rows = [(row + [""] * (right - len(row)))[left:right] for row in rows]

    def rows(self, strict: bool = False) -> Iterator[Row]:
        return iter(self._rows)

    def regular_columns(self, start: int, width: int) -> None:
        """There is no quicker way than row by row."""


def _holds_numbers(sheet: Any) -> bool:
    rows = sheet.iter_rows(max_row=HEAD_ROWS, values_only=True)
    return sum(any(resembles_number(_as_typed(cell)) for cell in row) for row in rows) > 1


def _as_typed(cell: object) -> str:
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return "" if cell is None else as_text(cell)
