"""The choices that `explore` makes for an input, where no option makes them."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from lowdim._features.columns import Columns
from lowdim._features.counts import CountComponents
from lowdim._frames.names import is_anndata
from lowdim._frames.rows import Checked
from lowdim._groups.effects import is_prose
from lowdim._tables.formats.h5ad import gene_table, open_h5ad
from lowdim._tables.ids import is_id_name
from lowdim._tables.labels import with_labels
from lowdim._tables.numbers import read_all_numbers, read_categories, read_numbers
from lowdim._tables.options import Options
from lowdim._tables.prepare import (
    Prepared,
    Source,
    naming_columns,
    open_input,
    prepare_for_model,
    prepare_table,
    prepare_texts,
)
from lowdim._tables.source import check_options, checked_suffix
from lowdim._tables.table import Table, is_text
from lowdim._tables.values import are_few_bad, without_bad_cells
from lowdim._wording import listed, option

#: Fewer columns are measures that a reader knows by name, and neither counts nor an embedding.
FEWEST_WIDE = 50
SAMPLED_ROWS = 2000


@dataclass(frozen=True)
class Chosen:
    #: Its `X` holds the texts, if those are to be mapped.
    data: Prepared
    #: What turns `X` into principal components, if anything does.
    counts: CountComponents | None
    metric: str
    #: The columns that name the clusters. They are among ``data.shown``.
    naming: list[str]
    are_genes: bool = False


def explore_input(given: Source, options: Options) -> Chosen:
    with _opened(given, options) as source:
        if not is_anndata(source):
            return _explore(source, options)
        if options.use is None and options.text is None and "X_pca" in source.obsm:
            options.use = "X_pca"
            others = [key for key in source.obsm if key.startswith("X_pca") and key != "X_pca"]
            such = f", such as {listed(others)}" * bool(others)
            options.note(
                "matrix", f"X_pca, the principal components; {option('use')} chooses another{such}"
            )
        found = _explore(source, options)
        if options.text is not None:
            return found
        data = _with_genes(found.data, source, options)
        if data is found.data:
            return replace(found, are_genes=options.use not in source.obsm)
        genes = data.table.names[: data.table.matrix_width]
        return replace(found, data=data, naming=genes, are_genes=True)


def explore_more(given: Source, options: Options, columns: Columns) -> Prepared:
    """Further rows for a fitted `columns`, with the genes that `explore_input` would give."""
    with _opened(given, options) as source:
        data = prepare_for_model(source, options, columns, is_distances=False)
        return _with_genes(data, source, options) if is_anndata(source) else data


@contextmanager
def _opened(source: Source, options: Options) -> Iterator[Any]:
    """An .h5ad file as an AnnData, and any other source as it is."""
    if isinstance(source, Path) and checked_suffix(source) == ".h5ad":
        check_options(".h5ad", options)
        with closing((data := open_h5ad(source, backed="r")).file):
            yield data
    else:
        yield source


def _explore(source: Source, options: Options) -> Chosen:
    is_h5ad = is_anndata(source)
    table = _with_id(open_input(source, options), options)
    roles = {*map(table.find, (options.id, table.id, options.label, table.label))}
    roles |= {*table.positions(options.exclude, "exclude")}
    free = [at for at, n in enumerate(table.names) if at not in roles and n not in table.aside]
    typed = [at for at in free if at >= table.matrix_width and table.names[at] not in table.vectors]
    text = _text_column(table, options, roles)
    vectors = list(dict.fromkeys(table.vectors.get(table.names[at], "") for at in free))
    is_embedded = any(vectors) or any(at < table.matrix_width for at in free)
    has_numbers = any(
        numbers.n_good and not numbers.are_words and not is_id_name(table, at)
        for at, numbers in zip(typed, read_all_numbers(table, typed), strict=True)
    )
    if text and not is_embedded and not options.columns and (options.text or not has_numbers):
        options.note("text", f"{text} shapes the map; {option('text')} chooses another column")
        data = prepare_texts(table, options, Columns(text=text))
        return Chosen(data, None, options.metric or "cosine", [text])

    if options.text:
        options.keep = [*table.items(options.keep), options.text]
    if any(vectors) and not options.columns:
        options.columns = [name for name in vectors if name]
        options.note(
            "vectors",
            f"{listed(options.columns)} alone shapes the map; {option('columns')} adds others",
        )
    table = _without_unreadable(table, options, typed)
    options.categories, options.missing = (
        options.categories or "encode",
        options.missing or "median",
    )
    kind = _kind_of_rows(table, options, free, is_h5ad)
    options.scale = options.scale or ("none" if kind != "measures" else None)
    data = prepare_table(table, options)
    data.columns.forgives = True
    counts = CountComponents(kind == "counts") if kind.endswith("counts") else None
    metric = options.metric or ("cosine" if kind == "embedding" else "euclidean")
    if kind == "embedding" and options.metric is None:
        options.note(
            "metric",
            f"cosine, as the rows look like embeddings; {option('metric')} chooses another",
        )
    if kind == "embedding":  # Its parts mean nothing to a reader.
        used = {*getattr(data.columns, "feature_names_in_", table.names[: table.matrix_width])}
        named = {
            data.color_name,
            *(table.names[at] for at in table.positions(options.keep, "keep")),
        }
        hidden = used - named
        data = replace(data, shown=[name for name in data.shown if name not in hidden])
    naming = naming_columns(data)
    if text in data.shown and (options.text or is_embedded or kind == "embedding"):
        options.note("names", f"from the words of {text}")
        naming = [text]
    elif text and (is_embedded or kind == "embedding"):
        asked = option("text", text)
        options.note("names", f"{asked} puts those texts on the page, and names clusters by them")
    return Chosen(data, counts, metric, naming, are_genes=counts is not None)


def _with_id(table: Table, options: Options) -> Table:
    """The first column that is named as an id, and has another whole number or text in each row."""
    taken = {
        *table.positions(options.exclude, "exclude"),
        *map(table.find, (options.label, options.text, *table.aside)),
    }
    for at in range(table.matrix_width, len(table.names)) if not (options.id or table.id) else ():
        if at in taken or not is_id_name(table, at, surely=True):
            continue
        is_whole = not (read_numbers(table, at).values % 1 > 0).any()
        if is_whole and len(read_categories(table, at).levels) == len(table):
            options.note("id", f"{table.names[at]} names the rows; {option('id')} chooses another")
            return replace(table, id=table.names[at])
    return table


def _text_column(table: Table, options: Options, roles: set[int | None]) -> str | None:
    """That of `text`, or else the column of sentences that has the most to read."""
    if options.text is not None:
        return table.names[table.position(options.text, "text")]
    sizes = {}
    for at in range(table.matrix_width, len(table.names)):
        if at not in roles and table.names[at] not in table.hidden and is_text(table.cells(at)):
            cells = table.cells(at)[:SAMPLED_ROWS]
            some = Table(["some"], [cells], table.row_numbers[:SAMPLED_ROWS])
            if is_prose(column := read_categories(some, 0)):
                sizes[table.names[at]] = sum(map(len, column.levels))
    return max(sizes, key=sizes.__getitem__, default=None)


def _without_unreadable(table: Table, options: Options, typed: list[int]) -> Table:
    """A few bad cells become missing ones. Columns with many, or mostly empty, are left out."""
    if options.columns:
        named = table.positions(options.columns, "columns")
        typed = [at for at in typed if at in named]
    codes = table.positions(options.categorical, "categorical")
    few: list[int] = []
    many: list[int] = []
    empty = []
    for at in (at for at in typed if at not in codes and table.names[at] not in table.lost):
        numbers = read_numbers(table, at)
        if 2 * (numbers.n_good + len(numbers.bad_rows)) < len(table):
            empty.append(at)
        elif len(numbers.bad_rows) and not numbers.are_words and table.names[at] not in table.text:
            (few if are_few_bad(table, at) else many).append(at)
    if not options.columns:
        for columns, cause in (
            (many, "many cells that are no plain numbers"),
            (empty, "mostly empty cells"),
        ):
            if names := [table.names[at] for at in columns]:
                options.note("skipped", f"{listed(names, 50)}, for {cause}")
                table = replace(table, aside=table.aside | {*names})
    return without_bad_cells(table, few, options)


def _kind_of_rows(table: Table, options: Options, free: list[int], is_h5ad: bool) -> str:
    """One of "counts", "normalised counts", "embedding", and for anything else "measures"."""
    chosen = table.positions(options.columns, "columns") or free
    in_matrix = [at for at in chosen if at < table.matrix_width]
    rows = slice(None, None, 1 + len(table) // SAMPLED_ROWS)
    if in_matrix:
        some: Checked = table.matrix[rows][:, in_matrix]
    else:
        columns = [
            read_numbers(table, at) for at in chosen if not is_id_name(table, at, surely=True)
        ]
        some = np.transpose([c.values[rows] for c in columns if c.n_good and not c.are_words])
    is_vector = all(table.names[at] in table.vectors for at in chosen)
    if options.scale not in (None, "none") or not some.size:
        return "measures"
    values = np.nan_to_num(some.data if sparse.issparse(some) else some).astype(np.float64)
    is_wide = some.shape[1] >= FEWEST_WIDE and options.metric in (None, "euclidean", "cosine")
    # Most counts are far below the largest, as the values of pixels and ratings are not.
    is_skewed = (
        np.count_nonzero(values > values.max() / 2) < 0.05 * np.prod(some.shape)
        and values.max() > 1
    )
    if is_wide and values.min() >= 0 and not (values % 1).any() and (is_skewed or is_h5ad):
        return "counts"
    if is_h5ad:
        return "normalised counts" if is_wide and options.use in (None, "X", "raw") else "measures"
    if sparse.issparse(some):
        return "embedding" if is_wide else "measures"
    lengths, spreads = row_norms(values), values.std(axis=0)
    is_even = is_wide and values.min() < 0 and spreads.max() < 5 * np.median(spreads)
    is_unit = some.shape[1] >= 16 and np.ptp(lengths) < 0.02 * lengths.max()
    is_embedding = is_unit or (is_vector and some.shape[1] >= 16) or (is_even and bool(in_matrix))
    return "embedding" if is_embedding else "measures"


def _with_genes(data: Prepared, source: Any, options: Options) -> Prepared:
    """The genes name and explain the map of an AnnData, whichever of its matrices shapes it."""
    if data.columns.text is not None or (table := gene_table(source)).matrix is None:
        return data
    if options.labels is not None:
        table = with_labels(table, replace(options))
    if (color := data.color_name) is not None and color not in table.names:
        table = table.annotated({color: data.table.cells(color)})
    shown = [name for name in data.shown if name in table.aside]
    return replace(data, table=table, shown=shown + table.names[: table.matrix_width])
