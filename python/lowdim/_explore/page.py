"""What the page of an exploration shows."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim._estimators.neighbor_graph import NeighborGraph
from lowdim._explore.audit import Audit, audit_lists
from lowdim._explore.clusters import layers_of
from lowdim._explore.findings import Findings
from lowdim._explore.held import Held
from lowdim._explore.overview import changes, findings_notes, label_facts
from lowdim._explore.steps import ignoring_blank_rows
from lowdim._frames.cells import Categories, Column
from lowdim.plot._map import read_map
from lowdim.plot._page.contents import Contents, Overview

#: A page of more rows has no room for their neighbours.
MOST_ROWS_WITH_NEIGHBORS = 900_000


def contents_of(places: NDArray[Any], held: Held, model: Any = None) -> Contents:
    """Of any map. The fitted `model` names its axes."""
    return Contents(
        places,
        read_map(model if hasattr(model, "embedding_") else places)[1],
        [held.typed, held.matrix],
        (held.id or "row", held.ids),
        None if held.color is None else (held.color, held.column(held.color)),
        dates=held.dates,
        are_genes=held.are_genes,
        thumbnails=held.thumbnails.pixels if held.thumbnails else None,
    )


def with_clusters(
    contents: Contents, held: Held, labels: Any, names: list[str], levels: Any
) -> Contents:
    """One cluster gives way to its regions."""
    layers, main = layers_of(held, labels, names, levels)
    if np.count_nonzero(layers[main].counts()) > 1 or len(layers) == 1:
        return replace(contents, layers=layers, main_layer=main)
    return replace(contents, layers=layers[1:], main_layer=0, layer_name="region")


def findings_contents(found: Findings, audit: Audit | None = None) -> Contents:
    contents = contents_of(found.map.embedding_, found.held)
    contents = with_clusters(
        contents, found.held, found.labels, found.names, found.clusterer.levels_
    )
    of_map: list[tuple[str, Column]] = []
    if found.batches.any():
        names = ["first rows", *(f"update {at + 1}" for at in range(found.batches.max()))]
        of_map += [
            ("batch", Categories(names, found.batches.astype(np.intp))),
            ("novelty", found.novelty),
        ]
    if found.map.row_recall_ is not None:
        of_map.append(("neighbours kept", found.map.row_recall_))
    graph = found.graph
    if graph is None and len(found.held) < MOST_ROWS_WITH_NEIGHBORS:
        with ignoring_blank_rows():
            graph = NeighborGraph(found.vectors, **found.settings)
    notes = [note for note in findings_notes(found) if note[0] in ("update", "clusters", "map")]
    return replace(
        contents,
        of_map=of_map,
        neighbors=None if graph is None else graph.indices,
        choices=[f"{topic}: {text}" for topic, text in notes + found.notes],
        overview=_overview(found) if contents.layer_name == "cluster" else Overview(),
        positions=found.mapped,
        audit=None if audit is None else audit_lists(audit),
    )


def _overview(found: Findings) -> Overview:
    facts, columns = label_facts(found), {}
    if facts is not None:
        columns[facts.heading] = facts.texts
    if found.batches.any():
        columns["change"] = ["" if word == "steady" else word for word in changes(found)[1]]
    return Overview(columns, found.typical, found.held.label)
