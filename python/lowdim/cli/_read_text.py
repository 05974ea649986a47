"""CSV and its relatives, with every cell kept as typed."""

import csv
from argparse import Namespace
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from lowdim.cli._layout import Row, find_delimiter, find_layout, split_rows
from lowdim.cli._numbers import find_decimal_mark
from lowdim.cli._report import counted, say
from lowdim.cli._table import Table

HEAD_LINES = 200
BATCH_CELLS = 1 << 18


def read_text(path: Path, arguments: Namespace) -> Table:
    """Read with the flags for text files."""
    try:
        with path.open(encoding=arguments.encoding, newline="") as file:
            return _read_lines(file, arguments)
    except UnicodeError:
        raise ValueError(
            f"{path} is not {arguments.encoding.removesuffix('-sig')} text; name its encoding "
            "with --encoding, such as cp1252 or utf-16."
        ) from None
    except LookupError:
        raise ValueError(f"--encoding: {arguments.encoding!r} is not a text encoding.") from None


def _read_lines(lines: Iterable[str], arguments: Namespace) -> Table:
    n_skipped = arguments.skip_rows or 0
    if n_skipped < 0:
        raise ValueError(f"--skip-rows must be 0 or more, got {n_skipped}.")
    lines = islice(lines, n_skipped, None)
    # Blank lines stand in for the skipped ones, so that rows keep their numbers.
    head = list(islice(lines, HEAD_LINES))
    if not any(map(str.strip, head)):
        raise ValueError("The input has no rows of data.")
    head = ["\n"] * n_skipped + head
    delimiter = _delimiter(arguments.delimiter) or find_delimiter(head)
    try:
        head_rows = list(split_rows(head, delimiter, strict=False))
    except csv.Error as error:
        raise ValueError(f"The first rows cannot be read ({error}); check --delimiter.") from None
    layout = find_layout(head_rows, arguments.header, [arguments.id, arguments.label])
    if n_title_rows := sum(any(row) for row in head_rows[: layout.top]):
        say("skipped", f"{counted(n_title_rows, 'row')} above the table")
    start = layout.top + layout.has_header
    cells = (cell.strip() for row in head_rows[start:] for cell in row)
    decimal = arguments.decimal or find_decimal_mark(cells, delimiter)

    rows = islice(split_rows(chain(head, lines), delimiter), start, None)
    flat, row_numbers = _gather(rows, start + 1, len(layout.names))
    first_cells = np.arange(0, len(flat), len(layout.names))
    return Table(
        layout.names,
        [flat.take(first_cells + at) for at in range(len(layout.names))],
        np.array(row_numbers),
        layout.has_header,
        decimal,
        grouped_digits=arguments.decimal is not None,
    )


def _delimiter(flag: str | None) -> str | None:
    delimiter = "\t" if flag in ("tab", r"\t") else flag
    if delimiter is not None and len(delimiter) != 1:
        raise ValueError(f"--delimiter must be one character or tab, got {flag!r}.")
    return delimiter


def _gather(rows: Iterable[Row], first_number: int, width: int) -> tuple[pa.Array, list[int]]:
    """The cells of the rows that are not blank, in one compact array, and those rows' numbers."""
    batches: list[pa.Array] = []
    cells: list[str] = []
    row_numbers = []
    number = first_number - 1
    try:
        for number, row in enumerate(rows, first_number):
            if not any(map(str.strip, row)):
                continue
            if len(row) < width or any(map(str.strip, row[width:])):
                raise ValueError(
                    f"Row {number} has {counted(len(row), 'cell')}, but the table has {width} "
                    f"columns; correct or delete it. It begins with {row[0][:40]!r}."
                )
            cells += row[:width]
            row_numbers.append(number)
            if len(cells) >= BATCH_CELLS:
                batches.append(pa.array(cells, pa.large_string()))
                cells = []
    except csv.Error as error:
        raise ValueError(f"Row {number + 1} has a misplaced quotation mark ({error}).") from None
    return pa.concat_arrays([*batches, pa.array(cells, pa.large_string())]), row_numbers
