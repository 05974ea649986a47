"""`lowdim explore`, `audit` and `update`: flags to keywords, and the result to files."""

import hashlib
import itertools
import os
import re
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

import lowdim
from lowdim._explore.audit import Audit, audit_file, audit_notes, audit_of, page_audit
from lowdim._explore.held import Held
from lowdim._explore.overview import cluster_table, row_columns
from lowdim._explore.page import findings_contents
from lowdim._explore.stored import of_pipeline
from lowdim._frames.frames import Frame, frame_of
from lowdim._tables.table import Table
from lowdim.cli._input import reading_keywords, source_of
from lowdim.cli._methods import given_parameters
from lowdim.cli._models import open_model
from lowdim.cli._pictures import draw_map
from lowdim.cli._report import leading_with, say
from lowdim.cli._summary import say_plan
from lowdim.cli._write import TABLES, Rows, drafts, print_rows, write_rows, write_table

_OUR_PAGE = b'<meta name="generator" content="lowdim">'
#: What ends a file's name: its format, and perhaps a compression.
_SUFFIXES = re.compile(r"(?<=.)(\.(?=\d*[a-z])[a-z0-9]{1,8})?(\.(gz|bz2|xz|zst|lz4))?$", re.I)


def explore(arguments: Namespace) -> None:
    mark = _name_page(arguments)
    with drafts(arguments) as files, leading_with() as first:
        explored = _explored(arguments)
        first += explored.notes
        findings = page_audit(explored._found)
        first += audit_notes(findings) if findings else []
        rows = _write(explored, files, arguments, mark, findings)
    print_rows(arguments, files, rows)


def audit(arguments: Namespace) -> None:
    if arguments.output is None and Path(arguments.plot or "").suffix.lower() in TABLES:
        arguments.output, arguments.plot = arguments.plot, None
    mark = _name_page(arguments, "audit")
    with drafts(arguments) as files, leading_with() as first:
        explored = _explored(arguments)
        found, findings = explored._found, audit_of(explored._found)
        first += [*audit_notes(findings), *(f"{topic}: {text}" for topic, text in found.notes)]
        _write(
            explored, {n: p for n, p in files.items() if n != "output"}, arguments, mark, findings
        )
        if "output" in files:
            write_table(files["output"], audit_file(found, findings))
    if arguments.output == "-":
        write_table(None, audit_file(found, findings))


def _explored(arguments: Namespace) -> lowdim.Exploration:
    source, encoder = source_of(arguments), arguments.text_model
    keywords = reading_keywords(arguments) | given_parameters(arguments)
    if arguments.arrows:  # They are drawn from the columns that the exploration holds.
        keywords["keep"] = ",".join(filter(None, [arguments.keep, arguments.arrows]))
    if arguments.text_prompt:
        encoder = lowdim.TextEncoder(encoder, prompt=arguments.text_prompt)
    return lowdim.explore(
        source,
        images=arguments.images,
        split=arguments.split,
        encoder=encoder,
        vectors=arguments.vectors,
        cluster_names=arguments.cluster_names,
        title=arguments.title,
        verbose=arguments.verbose or "auto",
        **keywords,
    )


def update(arguments: Namespace) -> None:
    source, mark = source_of(arguments), _name_page(arguments)
    with drafts(arguments) as files, leading_with() as first:
        pipeline, old = open_model(arguments)
        old = old or lowdim.Exploration(of_pipeline(pipeline))
        explored = old.update(source, images=arguments.images, **reading_keywords(arguments))
        of_the_fit = {f"{topic}: {text}" for topic, text in old._found.notes if topic != "added"}
        first += [note for note in explored.notes if note not in of_the_fit]
        rows = _write(explored, files, arguments, mark, page_audit(explored._found))
        if "save_model" not in files:
            say("model", "is as it was; --save-model keeps this update for the next")
    print_rows(arguments, files, rows)


def _write(
    explored: lowdim.Exploration,
    files: dict[str, Path],
    arguments: Namespace,
    mark: str,
    findings: Audit | None,
) -> Rows:
    found = explored._found
    say_plan(found.map, arguments)
    if "save_model" in files:
        explored.save(files["save_model"])
        say("model", "holds rows of the input, as the page does; share it as you would the data")
    contents = replace(findings_contents(found, findings), opens_audit=arguments.command == "audit")
    if arguments.arrows:
        contents = replace(contents, arrows=_arrows(found.held, arguments.arrows))
    draw_map(files["plot"], contents, arguments, mark)
    rows = Rows(found.sheet, found.mapped, row_columns(found), found.columns.use)
    if "output" in files:
        write_rows(files["output"], rows, arguments)
    if "cluster_table" in files:
        write_table(files["cluster_table"], pa.table(cluster_table(found)))
    return rows


def _arrows(held: Held, selection: str) -> Frame:
    names = Table(held.names, [], np.arange(len(held)))
    chosen = [held.names[at] for at in names.positions(selection, "arrows")]
    return frame_of([(name, held.column(name)) for name in chosen])


def _name_page(arguments: Namespace, kind: str = "map") -> str:
    """Name and title it by the input, and give the mark by which a page is known as the input's."""
    path = Path(arguments.input or arguments.sample).resolve()
    name = path.name if path.is_dir() else _SUFFIXES.sub("", path.name, count=1)
    place = os.path.relpath(path) if path.anchor == Path.cwd().anchor else path
    mark = hashlib.sha256(os.fsencode(place)).hexdigest()[:16]
    arguments.title = name if arguments.title is None else arguments.title
    if arguments.plot is None:
        pages = (Path(f"{name}-{kind}{f'-{n}' * (n > 1)}.html") for n in itertools.count(1))
        arguments.plot = str(next(page for page in pages if _may_replace(page, mark)))
    return mark


def _may_replace(page: Path, mark: str) -> bool:
    """Unasked, only a page of the same input is replaced."""
    if not page.is_file():
        return True
    with page.open("rb") as file:
        head = file.read(1000)
    if _OUR_PAGE not in head:
        raise ValueError(f"{page} exists, and is not lowdim's; name the page with -o.")
    return mark.encode() in head
