"""The columns that hold sentences."""

from collections import Counter

import numpy as np

from lowdim._frames.cells import Categories
from lowdim._groups.effects import is_prose
from lowdim._groups.words import count_words, plain, words_of
from lowdim._tables.numbers import read_categories
from lowdim._tables.options import Options
from lowdim._tables.table import Table, is_text

#: Sentences shape the map, unless so many columns of numbers stand beside them.
SEVERAL = 3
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


def leads(table: Table, name: str, n_measures: int, n_others: int) -> bool:
    """Whether these sentences shape the map, and not the other columns, of which some are numbers.

    A long name does not displace a number, nor does a comment that few rows have a whole survey.
    """
    usual = np.median([count_words(cell or "") for cell in _some_cells(table, name).cells()])
    if n_measures:
        return bool(n_measures < SEVERAL and usual >= 4)
    return bool(usual or n_others < SEVERAL)


def _some_cells(table: Table, name: str) -> Categories:
    rows = np.arange(0, len(table), 1 + len(table) // SAMPLED_ROWS)
    return read_categories(Table([name], [table.cells(name).take(rows)], rows), 0)
