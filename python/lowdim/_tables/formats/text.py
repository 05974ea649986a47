"""CSV and its relatives, with every cell kept as typed.

Arrow parses the table. The standard library reads only rows that may be ragged: the first ones,
by which the dialect and the layout are judged, and triangles of distances.
"""

import csv
import io
import lzma
import re
import statistics
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from lowdim._tables.formats.layout import HEAD_CELLS, HEAD_ROWS, Row, are_sentences, wrong_width
from lowdim._tables.numbers import is_plain_number
from lowdim._tables.options import Options
from lowdim._tables.vectors import is_vector
from lowdim._wording import option

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4", ".xz": "xz"}
#: In the order of preference, should two fit equally well.
DELIMITERS = "\t;|, "
#: The delimiter of a file with one column, whatever commas its cells hold.
ONE_COLUMN = "\x1f"
_QUOTED = rb'"(?:[^"]++|"")*+"'


def read_bytes(path: Path, encoding: str) -> bytes:
    """Unpacked, and as UTF-8."""
    data, compression = path.read_bytes(), COMPRESSIONS.get(path.suffix.lower())
    try:
        if compression == "xz":
            data = lzma.decompress(data)
        elif compression:
            data = pa.input_stream(pa.py_buffer(data), compression).read()
        return data.decode(encoding).removeprefix("\ufeff").encode()
    except (OSError, lzma.LZMAError) as error:
        raise ValueError(f"{path} is not a whole {compression} file: {error}") from None
    except LookupError:
        raise ValueError(f"{option('encoding')}: {encoding!r} is not a text encoding.") from None
    except UnicodeError:
        raise ValueError(
            f"{path} is not {encoding.removesuffix('-sig')} text; name its encoding with "
            f"{option('encoding')}, such as cp1252 or utf-16."
        ) from None


class TextFile:
    """`kind` is "table", "triangle" if rows may be ragged, or "labels" if none need be a number."""

    def __init__(self, path: Path, options: Options, kind: str) -> None:
        data, self._kind = read_bytes(path, options.encoding), kind
        if re.match(rb'\s*\[?\s*\{\s*"[^"]*"\s*:', data):
            raise ValueError(f"{path} looks like JSON or JSON Lines; give it the suffix .json.")
        # Skipped lines become empty ones, so that the others keep their numbers.
        n_skipped = min(options.skip_rows, len(data))
        self._data = (
            b"\n" * n_skipped + data[_after_lines(data, n_skipped) :] if n_skipped else data
        )
        csv.field_size_limit(2**31 - 1)
        fits = {}
        if kind == "table" and not options.delimiter and _is_one_column(self._data, options.text):
            self._use(ONE_COLUMN)
            # Outside a CSV file, a quotation that is not closed in its line is no cell.
            cells = (found[0] for found in re.finditer(_QUOTED, self._data))
            self._is_quoted &= ".txt" not in path.suffixes or not any(b"\n" in c for c in cells)
            return
        for delimiter in options.delimiter or DELIMITERS.rstrip(" " if kind == "labels" else ""):
            if delimiter.encode() in data[: 1 << 22]:
                self._use(delimiter)
                fits[delimiter] = _fit(
                    list(islice(self.rows(), n_skipped + HEAD_ROWS)), delimiter, kind
                )
        usable = (delimiter for delimiter, fit in fits.items() if fit)
        self._use(max(usable, key=fits.__getitem__, default=options.delimiter or ONE_COLUMN))

    def rows(self, skip_spaces: bool = True) -> Any:
        lines = io.TextIOWrapper(io.BytesIO(self._data), "utf-8", newline="")
        quoting: Any = csv.QUOTE_MINIMAL if self._is_quoted else csv.QUOTE_NONE
        return csv.reader(
            lines, delimiter=self.delimiter, quoting=quoting, skipinitialspace=skip_spaces
        )

    def lines(self) -> Iterator[str]:
        return (line.replace(self.delimiter, " ") for line in self._data.decode().splitlines())

    def columns(self, start: int, width: int) -> list[Any]:
        """From row `start` on, with the empty rows."""
        head = list(islice(rows := self.rows(), start))
        data, mark = self._data[_after_lines(self._data, rows.line_num) :], self.delimiter.encode()
        head += islice(rows, min(HEAD_ROWS, 10 + HEAD_CELLS // max(width, 1)))
        if head != list(islice(self.rows(False), len(head))) or (mark == b" " and b"  " in data):
            cell = b"(%b)?" % _QUOTED if self._is_quoted else b"()"
            data = re.sub(rb"(?<![^%b\r\n]) *+%b" % (re.escape(mark), cell), rb"\1", data)
        if self._is_quoted and (at := _misplaced_quote(data, self.delimiter)) is not None:
            row = start + len(re.sub(_QUOTED, b"", data[:at] + b".").splitlines())
            raise ValueError(f"Row {row} has a misplaced quotation mark.")
        with suppress(pa.ArrowInvalid):
            return list(self._parsed(data or b"\n", width).columns)
        # Some rows have another width, which does no harm if their further cells are empty.
        odd: list[Any] = []

        def skip(row: Any) -> str:
            odd.append(row)
            return "skip"

        table = self._parsed(data, width, skip)
        mended = []
        for row in odd:
            text, *surplus = row.text.rsplit(self.delimiter, max(0, row.actual_columns - width))
            is_empty = not row.text.replace(self.delimiter, "").strip()
            if not is_empty and (row.actual_columns < width or any(map(str.strip, surplus))):
                raise wrong_width(start + row.number, row.actual_columns, width, text)
            mended.append("\n" if is_empty else text + "\n")
        both = pa.concat_tables([table, self._parsed("".join(mended).encode(), width)])
        is_odd = np.isin(np.arange(len(both)), [row.number - 1 for row in odd])
        return list(both.take(np.argsort(np.argsort(is_odd, kind="stable"))).columns)

    def _parsed(self, data: bytes, width: int, on_odd_row: Any = None) -> pa.Table:
        names = list(map(str, range(width)))
        return arrow_csv.read_csv(
            pa.BufferReader(data),
            # Only one thread can tell the number of a row.
            arrow_csv.ReadOptions(
                use_threads=not on_odd_row, block_size=1 << 23, column_names=names
            ),
            arrow_csv.ParseOptions(
                delimiter=self.delimiter,
                quote_char=self._is_quoted and '"',
                newlines_in_values=self._is_quoted,
                ignore_empty_lines=False,
                invalid_row_handler=on_odd_row,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string())
            ),
        )

    def _use(self, delimiter: str) -> None:
        """In word vectors and their labels, a quotation mark may be a word."""
        self.delimiter, self._is_quoted = delimiter, b'"' in self._data
        if self._is_quoted and delimiter in ("\t", " ", ONE_COLUMN):
            is_list = (delimiter, self._kind) == (ONE_COLUMN, "labels")
            row = re.compile(b"" if is_list else rb"%b-?\d|\d%b" % ((delimiter.encode(),) * 2))
            cells = (found[0] for found in re.finditer(_QUOTED, self._data))
            self._is_quoted = _misplaced_quote(self._data, delimiter) is None and not any(
                b"\n" in cell and row.search(cell) for cell in cells
            )


def _is_one_column(data: bytes, header: str | None) -> bool:
    """Whether the lines are sentences, in which a space follows each comma and no cell is short."""
    head = data[: 1 << 20].strip()
    lines = re.sub(rb"(?<![^\r\n,;\t|])%b(?![^\r\n,;\t|])" % _QUOTED, b"a quoted cell", head)
    rows = [line for line in lines.decode(errors="ignore").splitlines()[:HEAD_ROWS] if line.strip()]
    if not rows or rows[0] == header:
        return bool(rows)
    is_cut = re.compile(r"[\t|]|[,;](?![ \d])|(?<!\d)[,;]\d|(?:^|[,;] *)[\d.-]+ *(?:[,;]|$)").search
    has_names = re.search("[,;\t|]", rows[0]) and not are_sentences(
        re.split("[,;\t|]", rows[0]), max
    )
    return (
        not has_names
        and 2 * sum(map(bool, map(is_cut, rows))) < len(rows)
        and are_sentences(rows[1:])
    )


def _after_lines(data: bytes, count: int) -> int:
    return max((end.end() for end in islice(re.finditer(rb"\r\n?|\n|\Z", data), count)), default=0)


def _misplaced_quote(data: bytes, delimiter: str) -> int | None:
    """Where a quoted cell opens that does not close at a delimiter. Arrow would read on."""
    inside = rb"[^%b\r\n]" % re.escape(delimiter.encode())
    sound = rb'(?:[^"]++|(?<!%b)%b(?!%b)|(?<=%b)")*+' % (inside, _QUOTED, inside, inside)
    end = next(re.finditer(sound, data)).end()
    return end if end < len(data) else None


def _fit(rows: list[Row], delimiter: str, kind: str) -> tuple[int, ...]:
    """Higher if a delimiter leaves fewer rows of another width, or else cuts out more numbers.

    Empty if it makes no table at all.
    """
    rows = [[*map(str.strip, row[:50]), *row[50:]] for row in rows if any(map(str.strip, row))]
    if kind == "labels":
        return (1,) if len({len(row) for row in rows[1:]}) == 1 and len(rows[1]) > 1 else ()
    vector = 50 * (delimiter != " " and kind == "table")
    counts = [
        sum(1 if is_plain_number(c) else vector * is_vector(c) for c in row[:50]) for row in rows
    ]
    body = [row for row, count in zip(rows, counts, strict=True) if count]
    body = body or (rows if delimiter != " " and kind == "table" else [])
    # Spaces also follow other delimiters, which then end the cells.
    is_miscut = 2 * sum(any(c[1:].endswith((",", ";", "|")) for c in r[:50]) for r in rows)
    if max(map(len, body), default=0) < 2 or (
        is_miscut > len(rows) and 0 < sum(counts) <= len(rows)
    ):
        return ()
    if kind == "triangle":
        return 0, sum(counts)
    width = statistics.mode(map(len, reversed(body)))
    first = rows.index(next(row for row in body if len(row) == width))
    # Whatever is above the header is a title. R gives the header one cell less.
    header = [row for row in rows[:first][-1:] if len(row) < max(2, width - 1)]
    odd = header + [row for row in rows[first:] if len(row) != width]
    is_prose = delimiter == " " and 2 * len(odd) > len(rows)
    return () if width == 1 or is_prose else (-len(odd), sum(counts))
