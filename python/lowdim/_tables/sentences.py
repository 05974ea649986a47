"""The columns that hold sentences."""

from collections import Counter

import numpy as np

from lowdim._frames.cells import Categories
from lowdim._groups.effects import is_prose
from lowdim._groups.words import count_words, plain, words_of
from lowdim._tables.numbers import read_categories
from lowdim._tables.options import Options
from lowdim._tables.table import Table, is_text

SAMPLED_ROWS = 2000


def text_columns(table: Table, options: Options, taken: set[int | None]) -> list[str]:
    """That of `text`, or else the columns of sentences, from the one with the most words in use.

    A stock reply is long, but has few.
    """
    if options.text is not None:
        return [table.names[table.position(options.text, "text")]]
    sizes = {}
    for at in range(table.matrix_width, len(table.names)):
        name = table.names[at]
        if at in taken or name in table.hidden or not is_text(table.cells(at)):
            continue
        if is_prose(column := _some_cells(table, name)):
            words = Counter(w for cell in column.levels for w in {*words_of(plain(cell)[:2000])})
            sizes[name] = sum(count > 1 for count in words.values()) * np.mean(column.codes >= 0)
    return sorted(sizes, key=sizes.__getitem__, reverse=True)


def says_much(table: Table, name: str) -> bool:
    """Whether most rows have a sentence there, and not a long name or nothing."""
    cells = _some_cells(table, name).cells()
    return bool(np.median([count_words(cell or "") for cell in cells]) >= 4)


def _some_cells(table: Table, name: str) -> Categories:
    rows = np.arange(0, len(table), 1 + len(table) // SAMPLED_ROWS)
    return read_categories(Table([name], [table.cells(name).take(rows)], rows), 0)
