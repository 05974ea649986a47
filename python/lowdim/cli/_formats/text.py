"""CSV and its relatives, with every cell kept as typed.

Arrow parses the table. The standard library parses what Arrow has no words or options for: the
ragged rows above it, cells of several lines, columns aligned by spaces, and faults.
"""

import csv
import io
import lzma
import statistics
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import csv as arrow_csv

from lowdim.cli._formats.layout import HEAD_ROWS, Row
from lowdim.cli._numbers import is_plain_number

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4", ".xz": "xz"}
#: A delimiter, and whether quotes enclose cells, which in word vectors they do not. In the order
#: of preference, should two fit equally well.
DIALECTS = [*((delimiter, True) for delimiter in "\t;|, "), ("\t", False), (" ", False)]


class TextFile:
    """`kind` is "table", "triangle" if rows may be ragged, or "labels" if none need be a number."""

    def __init__(self, path: Path, arguments: Namespace, kind: str = "table") -> None:
        self._path, self._encoding = path, arguments.encoding
        self._n_skipped = arguments.skip_rows or 0
        self._data = _read_bytes(path)
        if self._encoding != "utf-8-sig":
            try:
                self._data = self._data.decode(self._encoding).encode()
            except LookupError:
                raise ValueError(
                    f"--encoding: {self._encoding!r} is not a text encoding."
                ) from None
            except UnicodeError:
                raise self._wrong_encoding() from None
        stated = "\t" if arguments.delimiter in ("tab", r"\t") else arguments.delimiter
        if stated is not None and len(stated) != 1:
            raise ValueError(f"--delimiter must be one character or tab, got {stated!r}.")
        csv.field_size_limit(min(sys.maxsize, 2**31 - 1))
        fits = {
            dialect: _fit(list(islice(self._split(*dialect), self._n_skipped + HEAD_ROWS)), kind)
            for dialect in DIALECTS
            if stated in (None, dialect[0])
            and dialect[0].encode() in self._data[: 1 << 22]
            and (dialect[1] or b'"' in self._data)
            and (dialect[0] != " " or kind != "labels" or stated)
        }
        usable = [dialect for dialect, fit in fits.items() if fit]
        best = max(usable, key=fits.__getitem__, default=(stated or ",", True))
        self.delimiter, self._is_quoted = best
        if kind == "labels" and not usable and not stated:
            self.delimiter = "\x1f"  # One column, whatever commas its labels hold.

    def rows(self, strict: bool = False) -> Iterator[Row]:
        """Skipped rows come as empty ones, so that the others keep their numbers."""
        return self._split(self.delimiter, self._is_quoted, strict)

    def regular_columns(self, start: int, width: int) -> list[Any] | None:
        """The columns from row `start` on, if each line has `width` cells or none."""
        head = list(islice(self.rows(), start + HEAD_ROWS))
        as_typed = self._split(self.delimiter, self._is_quoted, skip_spaces=False)
        if head != list(islice(as_typed, len(head))) or _n_lines(head) > len(head):
            return None
        names = list(map(str, range(width)))
        # A stray quote further down shows as rows that run over several lines.
        for is_quoted in (True, False):
            if (self.delimiter, is_quoted) not in DIALECTS or is_quoted > self._is_quoted:
                continue
            with suppress(pa.ArrowInvalid):
                table = arrow_csv.read_csv(
                    pa.BufferReader(self._data),
                    arrow_csv.ReadOptions(skip_rows=start, column_names=names, block_size=1 << 23),
                    arrow_csv.ParseOptions(
                        delimiter=self.delimiter,
                        quote_char=is_quoted and '"',
                        ignore_empty_lines=False,
                    ),
                    arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
                )
                if b'"' not in self._data or start + len(table) == self._count_lines():
                    return list(table.columns)
        return None

    def _count_lines(self) -> int:
        ends = self._data.count(b"\n") or self._data.count(b"\r")
        return ends + (not self._data.endswith((b"\n", b"\r")))

    def _split(
        self, delimiter: str, is_quoted: bool, strict: bool = False, skip_spaces: bool = True
    ) -> Iterator[Row]:
        lines = io.TextIOWrapper(io.BytesIO(self._data), "utf-8-sig", newline="")
        quoting: Any = csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
        options = {"quoting": quoting, "skipinitialspace": skip_spaces, "strict": strict}
        number = self._n_skipped
        try:
            yield from ([] for _ in islice(lines, number))
            for row in csv.reader(lines, delimiter=delimiter, **options):
                number += 1
                yield row
        except UnicodeError:
            raise self._wrong_encoding() from None
        except csv.Error as error:
            raise ValueError(
                f"Row {number + 1} has a misplaced quotation mark ({error})."
            ) from None

    def _wrong_encoding(self) -> ValueError:
        return ValueError(
            f"{self._path} is not {self._encoding.removesuffix('-sig')} text; name its encoding "
            "with --encoding, such as cp1252 or utf-16."
        )


def _read_bytes(path: Path) -> bytes:
    data, compression = path.read_bytes(), COMPRESSIONS.get(path.suffix.lower())
    try:
        if compression == "xz":
            return lzma.decompress(data)
        return pa.input_stream(pa.py_buffer(data), compression).read() if compression else data
    except (OSError, lzma.LZMAError) as error:
        raise ValueError(f"{path} is not a whole {compression} file: {error}") from None


def _n_lines(rows: list[Row]) -> int:
    return len(rows) + sum("".join(row).count("\n") for row in rows)


def _fit(rows: list[Row], kind: str) -> tuple[int, ...]:
    """Higher if a dialect leaves fewer lines of another width, or else cuts out more numbers.

    Empty if it makes no table at all.
    """
    rows = [row for row in rows if any(map(str.strip, row))]
    if kind == "labels":
        return (1,) if len({len(row) for row in rows[1:]}) == 1 and len(rows[1]) > 1 else ()
    counts = [sum(bool(is_plain_number(cell.strip())) for cell in row[:50]) for row in rows]
    widths = [len(row) for row, count in zip(rows, counts, strict=True) if count]
    # Spaces also follow other delimiters, which then end the cells.
    is_miscut = 2 * sum(any(c[1:].endswith((",", ";", "|")) for c in r[:50]) for r in rows)
    if max(widths, default=0) < 2 or (is_miscut > len(rows) and sum(counts) <= len(rows)):
        return ()
    if kind == "triangle":
        return 0, sum(counts)
    if (width := statistics.mode(reversed(widths))) == 1:
        return ()
    first = next(at for at, row in enumerate(rows) if counts[at] and len(row) == width)
    # Whatever is above the header is a title. R gives the header one cell less.
    header = [row for row in rows[:first][-1:] if len(row) < max(2, width - 1)]
    return -_n_lines(header + [row for row in rows[first:] if len(row) != width]), sum(counts)
