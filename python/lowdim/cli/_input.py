"""From the flags to the reader, and its notes to the summary."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from lowdim._tables.options import Options
from lowdim._tables.source import sample_table
from lowdim._tables.table import Table
from lowdim.cli._report import say


def source_of(arguments: Namespace) -> Path | Table:
    if (arguments.input is None) == (arguments.sample is None):
        raise ValueError("Give either an INPUT file or --sample, such as --sample digits.")
    return sample_table(arguments.sample) if arguments.input is None else Path(arguments.input)


def reading_keywords(arguments: Namespace) -> dict[str, Any]:
    """Those that differ from the reader's defaults."""
    given = ((field, getattr(arguments, field.name, None)) for field in fields(Options))
    return {field.name: value for field, value in given if value not in (None, field.default)}


@contextmanager
def reading(arguments: Namespace) -> Iterator[tuple[Path | Table, Options]]:
    """What to read, and how. The notes are shown if the block succeeds."""
    yield source_of(arguments), (options := Options(**reading_keywords(arguments)))
    for note in options.notes:
        say(*note)
