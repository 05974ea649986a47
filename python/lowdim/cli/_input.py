"""From the flags to the reader, and its notes to the summary."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path

from lowdim._tables.options import Options
from lowdim._tables.source import sample_table
from lowdim._tables.table import Table
from lowdim.cli._report import say


@contextmanager
def reading(arguments: Namespace) -> Iterator[tuple[Path | Table, Options]]:
    """What to read, and how. The notes are shown if the block succeeds."""
    flags = {name: value for name, value in vars(arguments).items() if value is not None}
    if ("input" in flags) == ("sample" in flags):
        raise ValueError("Give either an INPUT file or --sample, such as --sample digits.")
    options = Options(**{f.name: flags[f.name] for f in fields(Options) if f.name in flags})
    yield Path(flags["input"]) if "input" in flags else sample_table(flags["sample"]), options
    for note in options.notes:
        say(*note)
