"""JSON: an array of objects, an object a line, or columns as pandas writes them."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lowdim._tables.formats.arrow import arrow_column
from lowdim._tables.formats.text import read_bytes
from lowdim._tables.options import Options
from lowdim._tables.table import Table, counting

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")


def read_json(path: Path, options: Options) -> Table:
    """The keys of inner objects become columns such as ``meta.title``."""
    try:
        records = list(_values(read_bytes(path, options.encoding).decode()))
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"{path} cannot be read as JSON or JSON Lines: {error}.") from None
    if len(records) == 1 and ".json" in map(str.lower, path.suffixes):
        records = _records_in(records[0])
    records = [
        r if isinstance(r, dict) else {"text" if isinstance(r, str) else "value": r}
        for r in records
    ]
    columns = dict(_columns(records, ""))
    return Table(list(columns), list(map(arrow_column, columns.values())), counting(len(records)))


def _values(text: str) -> Iterator[Any]:
    decoder, start, end = json.JSONDecoder(), re.compile(r"\S"), 0
    while found := start.search(text, end):
        value, end = decoder.raw_decode(text, found.start())
        yield value


def _records_in(document: Any) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    parts = list(document.values())
    inner = [p for p in parts if p and isinstance(p, list) and isinstance(p[0], dict)]
    if len(inner) == 1:
        return inner[0]
    if parts and all(isinstance(p, dict) and p.keys() == parts[0].keys() for p in parts):
        if len(parts) > len(parts[0]):  # There are more rows than columns.
            return [{"index": key, **part} for key, part in document.items()]
        document = {"index": list(parts[0])} | {
            n: [p[k] for k in parts[0]] for n, p in document.items()
        }
    if not all(isinstance(p, list) and len(p) == len(parts[0]) for p in document.values()):
        return [document]
    return [dict(zip(document, row, strict=True)) for row in zip(*document.values(), strict=True)]


def _columns(records: list[dict[str, Any]], prefix: str) -> Iterator[tuple[str, list[Any]]]:
    for key in dict.fromkeys(key for record in records for key in record):
        cells = [record.get(key) for record in records]
        if {*map(type, cells)} - {type(None)} == {dict}:
            yield from _columns([cell or {} for cell in cells], f"{prefix}{key}.")
        else:
            yield prefix + key, cells
