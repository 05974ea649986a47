"""The choices that `explore` makes for an input, where no option makes them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lowdim._features.columns import Columns
from lowdim._features.counts import CountComponents
from lowdim._frames.names import is_anndata
from lowdim._tables.formats.h5ad import gene_table, open_h5ad
from lowdim._tables.ids import holds_dates, is_id, possible_id, with_id
from lowdim._tables.kinds import kind_of_rows
from lowdim._tables.labels import with_labels
from lowdim._tables.numbers import read_all_numbers, read_numbers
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
from lowdim._tables.sentences import leads, text_columns
from lowdim._tables.source import check_options, checked_suffix
from lowdim._tables.table import Table
from lowdim._tables.values import are_few_bad, without_bad_cells
from lowdim._wording import listed, option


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
            return _explore(open_input(source, options), options)
        if options.use is None and options.text is None and "X_pca" in source.obsm:
            options.use = "X_pca"
            others = [key for key in source.obsm if key.startswith("X_pca") and key != "X_pca"]
            such = f", such as {listed(others)}" * bool(others)
            options.note(
                "matrix", f"X_pca, the principal components; {option('use')} chooses another{such}"
            )
        table = _with_named_genes(open_input(source, options), source, options)
        found = _explore(table, options, source)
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


def _explore(table: Table, options: Options, cells: Any = None) -> Chosen:
    """`cells` is the AnnData that the table is from, if it is from one."""
    table = with_id(table, options)
    roles = {*map(table.find, (options.id, table.id, options.label, table.label))}
    roles |= {*table.positions(options.exclude, "exclude")}
    free = [at for at, n in enumerate(table.names) if at not in roles and n not in table.aside]
    typed = [at for at in free if at >= table.matrix_width and table.names[at] not in table.vectors]
    measures = [
        at
        for at, numbers in zip(typed, read_all_numbers(table, typed), strict=True)
        if numbers.n_good and not (numbers.are_words or table.names[at] in table.text)
        if not (is_id(table, at) or holds_dates(table, at))
    ]
    texts = text_columns(table, options, {*roles, *measures})
    is_embedded = len(typed) < len(free)
    may_lead = texts and not (is_embedded or options.columns)
    if may_lead and (options.text or leads(table, texts[0], len(measures), len(typed) - 1)):
        return _of_texts(table, options, texts, [table.names[at] for at in measures])

    if options.text:
        options.keep = [*table.items(options.keep), options.text]
    vectors = dict.fromkeys(filter(None, (table.vectors.get(table.names[at]) for at in free)))
    if vectors and not options.columns:
        options.columns = list(vectors)
        options.note(
            "vectors",
            f"{listed(options.columns)} alone shapes the map; {option('columns')} adds others",
        )
    named = table.positions(options.columns, "columns")
    chosen = named or [at for at in free if at < table.matrix_width] or measures
    kind, parts = kind_of_rows(table, options, chosen, cells)
    if not (kind.endswith("measures") or named):
        others = {table.names[at] for at in {*free} - {*parts}}
        table, typed = table.set_aside(others), sorted({*typed} & {*parts})
    found = _of_numbers(_without_unreadable(table, options, typed), options, kind, parts)

    for text in texts[:1]:
        are_vectors = is_embedded or kind == "embedding"
        if text in found.data.shown and (options.text or are_vectors):
            options.note("names", f"from the words of {text}")
            return replace(found, naming=[text])
        if are_vectors:
            asked = option("text" if is_embedded else "keep", text)
            options.note(
                "names", f"{asked} puts those texts on the page, and names clusters by them"
            )
        elif not named:
            options.note("text", f"{text} is not mapped; {option('text', text)} maps it instead")
    return found


def _of_numbers(table: Table, options: Options, kind: str, parts: list[int]) -> Chosen:
    """`kind` and `parts` are as `kind_of_rows` gives them."""
    options.categories = options.categories or "encode"
    options.missing = options.missing or "median"
    options.scale = options.scale or (None if kind.endswith("measures") else "none")
    data = prepare_table(table, options, explores=True, has_own_units=kind == "unlike measures")
    _offer_id(data, options)
    if kind != "embedding":
        counts = CountComponents(kind == "counts") if kind.endswith("counts") else None
        return Chosen(
            data, counts, options.metric or "euclidean", naming_columns(data), bool(counts)
        )
    if options.metric is None:
        options.note(
            "metric",
            f"cosine, as the rows look like embeddings; {option('metric')} chooses another",
        )
    # Its parts mean nothing to a reader.
    asked = {data.color_name, *(table.names[at] for at in table.positions(options.keep, "keep"))}
    hidden = {table.names[at] for at in parts} - asked
    data = replace(data, shown=[name for name in data.shown if name not in hidden])
    return Chosen(data, None, options.metric or "cosine", naming_columns(data))


def _of_texts(table: Table, options: Options, texts: list[str], numbers: list[str]) -> Chosen:
    """The first of the `texts` shapes the map. Numbers that it displaces still go on the page."""
    others = [option("text", name) for name in texts[1:4]]
    if numbers and not options.text:
        options.keep = [*table.items(options.keep), *numbers]
        options.color = options.color or (None if options.label or table.label else numbers[0])
        others.append(option("columns", ",".join(numbers)))
    instead = f"; {' or '.join(others)} maps that instead" * bool(others)
    options.note("text", f"{texts[0]} shapes the map{instead}")
    data = prepare_texts(table, options, Columns(text=texts[0]))
    _offer_id(data, options)
    return Chosen(data, None, options.metric or "cosine", texts[:1])


def _offer_id(data: Prepared, options: Options) -> None:
    """An id may be private, so one that was only guessed at stays off the page."""
    table = data.table
    taken = {*data.shown, *table.hidden, *table.items(options.exclude)}
    if data.columns.id is None and (name := possible_id(table, taken)):
        options.note("id", f"none; {option('id', name)} would name the rows on the page")


def _without_unreadable(table: Table, options: Options, typed: list[int]) -> Table:
    """A few bad cells become missing ones. Columns with many, or mostly empty, are left out."""
    if options.columns:
        typed = sorted({*typed} & {*table.positions(options.columns, "columns")})
    codes = table.positions(options.categorical, "categorical")
    few, skipped = [], defaultdict(list)
    for at in (at for at in typed if at not in codes and table.names[at] not in table.lost):
        numbers, name = read_numbers(table, at), table.names[at]
        if 2 * (numbers.n_good + len(numbers.bad_rows)) < len(table):
            skipped["mostly empty cells"].append(name)
        elif numbers.are_words or name in table.text:
            continue
        elif are_few_bad(table, at):
            few.append(at)
        elif len(numbers.bad_rows):
            skipped["many cells that are no plain numbers"].append(name)
        elif holds_dates(table, at):
            skipped["dates written as numbers"].append(name)
    for cause, names in () if options.columns else skipped.items():
        options.note("skipped", f"{listed(names, 50)}, for {cause}")
        table = table.set_aside(names)
    return without_bad_cells(table, few, options)


def _with_named_genes(table: Table, source: Any, options: Options) -> Table:
    """With the genes that are to colour the page or be kept, if they are not among its columns."""
    names = [n for n in (options.color, *table.items(options.keep)) if n and not table.span(n)]
    genes = gene_table(source) if names else table
    places = (at for name in names if (at := genes.find(name)) is not None)
    return table.annotated({genes.names[at]: genes.cells(at) for at in places}) if names else table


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
