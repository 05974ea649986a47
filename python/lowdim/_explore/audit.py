"""The audit of an exploration: as a frame, as lines of a summary, and as the lists of a page."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from lowdim._audit.copies import (
    Pairs,
    blurred,
    close_pairs,
    equal_rows,
    firsts_of,
    mistyped_pairs,
    slight_distances,
)
from lowdim._audit.labels import doubtful_labels
from lowdim._estimators.neighbor_graph import NeighborGraph
from lowdim._explore.findings import Findings
from lowdim._explore.sheet import POSITION, Sheet
from lowdim._explore.steps import ignoring_blank_rows
from lowdim._features.images import ImageEncoder
from lowdim._frames.cells import Categories, as_categories
from lowdim._validation.metric import blank_rows
from lowdim._wording import counted, listed, option

LABEL, OUTLIER = "label", "outlier"
KINDS = ("copy", "near copy", LABEL, OUTLIER)
MOST_ON_A_PAGE = 500


@dataclass(frozen=True)
class Audit:
    """Arrays have an entry for each finding: by kind, and within that from the surest."""

    #: Places among `KINDS`.
    kinds: NDArray[np.intp]
    points: NDArray[np.intp]
    scores: NDArray[np.float64]
    #: The point to compare with: a copy, or the nearest (of the suggested class).
    others: NDArray[np.intp]
    #: The group of copies, and the suggested class. Each is -1 in findings of other kinds.
    groups: NDArray[np.intp]
    suggested: NDArray[np.intp]
    #: Whether the labels in its group differ, and whether it is a held-out copy of a training row.
    disagrees: NDArray[np.bool_]
    leaks: NDArray[np.bool_]
    classes: Categories | None
    has_splits: bool

    def lists(self) -> dict[str, NDArray[np.bool_]]:
        """The findings under each heading that applies."""
        copies, near, labels, outliers = (self.kinds == at for at in range(len(KINDS)))
        lists = {"copies": copies, "near copies": near}
        lists |= {"held-out rows with a copy in training": self.leaks} if self.has_splits else {}
        if self.classes is not None:
            lists |= {"copies whose labels disagree": self.disagrees, "doubtful labels": labels}
        return lists | {"outliers": outliers}


def audit_of(found: Findings, split: str | None = None) -> Audit:
    with ignoring_blank_rows():
        graph = found.graph or NeighborGraph(found.vectors, **found.settings)
    classes, is_trained = found.held.classes(), _training_rows(found, split or found.held.split)
    classes = classes if classes is not None and np.count_nonzero(classes.counts()) > 1 else None
    parts = [_copies(found, graph, classes, is_trained), _outliers(found, graph)]
    parts += [] if classes is None else [_labels(found, graph, classes.codes)]
    absent = {"groups": -1, "suggested": -1, "disagrees": False, "leaks": False}
    columns = {
        name: np.concatenate([np.broadcast_to((absent | p)[name], len(p["points"])) for p in parts])
        for name in ("kinds", "points", "scores", "others", *absent)
    }
    order = np.lexsort((columns["points"], columns["groups"], -columns["scores"], columns["kinds"]))
    columns = {name: cells[order] for name, cells in columns.items()}
    return Audit(**columns, classes=classes, has_splits=is_trained is not None)


def page_audit(found: Findings, is_wanted: bool | None = None) -> Audit | None:
    """Beside the encoding of images it takes no time, so there it need not be asked for."""
    is_wanted = isinstance(found.features, ImageEncoder) if is_wanted is None else is_wanted
    return audit_of(found) if is_wanted else None


def audit_table(found: Findings, findings: Audit) -> tuple[Sheet, dict[str, Any]]:
    """The index of each finding's row, and the findings' columns."""
    sheet, classes, is_copy = found.sheet, findings.classes, findings.groups >= 0
    rows, others = found.mapped[findings.points], sheet.labels(found.mapped[findings.others])
    columns = {
        "finding": pa.array(np.array(KINDS)[findings.kinds], pa.string()),
        "score": pa.array(findings.scores),
        "other_row": pa.array([str(at) if isinstance(at, tuple) else at for at in others]),
        "group": pa.array(findings.groups, mask=~is_copy),
    }
    if classes is not None:
        # As the input spells them, from a row of each class.
        firsts = dict(zip(*np.unique(classes.codes, return_index=True), strict=True))
        cells, at = sheet.column(found.held.label), [firsts.get(c, 0) for c in findings.suggested]
        cells = pa.array(classes.cells()) if cells is None else cells.take(found.mapped)
        columns["label"] = cells.take(findings.points)
        columns["suggested_label"] = cells.take(pa.array(at, "int64", mask=findings.suggested < 0))
        columns["labels_disagree"] = pa.array(findings.disagrees)
    if findings.has_splits:
        columns["in_training"] = pa.array(findings.leaks)
    if sheet.library != "pandas":
        return replace(sheet, cells=pa.table({"row": rows})), columns
    if sheet.index is None:
        return Sheet(sheet.cells.iloc[rows, :0]), columns
    return replace(sheet, cells=sheet.cells.select([sheet.index]).take(rows)), columns


def audit_file(found: Findings, findings: Audit) -> pa.Table:
    """For an input that is no frame: its id or its rows' positions, and then the findings."""
    sheet, columns = audit_table(found, findings)
    name = "row" if sheet.index in (POSITION, *columns) else str(sheet.index)
    return pa.table({name: sheet.cells[0], **columns})


def audit_notes(findings: Audit) -> list[str]:
    notes = []
    for name, is_listed in findings.lists().items():
        groups = np.unique(findings.groups[is_listed & (findings.groups >= 0)])
        within = f" in {counted(len(groups), 'group')}" * bool(len(groups))
        count = counted(int(is_listed.sum()), "row") if is_listed.any() else "none"
        notes.append(f"{name}: {count}{within}")
    if findings.classes is None:
        notes.append(f"labels: not checked; {option('label')} names a column of classes")
    return notes


def audit_lists(findings: Audit) -> list[dict[str, Any]]:
    """As audit.js shows them. Two rows that name each other are shown once."""
    lists = []
    for name, is_listed in findings.lists().items():
        shown: dict[Any, dict[str, Any]] = {}
        for at in np.flatnonzero(is_listed)[:MOST_ON_A_PAGE]:
            row, other = int(findings.points[at]), int(findings.others[at])
            key = frozenset((row, other)) if findings.groups[at] >= 0 else row
            shown[key] = {"row": row, "other": other, "remark": _remark(findings, at)}
        count = int(is_listed.sum())
        if count:
            entry = {"name": name, "count": count, "isCut": count > MOST_ON_A_PAGE}
            lists.append(entry | {"findings": [*shown.values()]})
    return lists


def _remark(findings: Audit, at: int) -> str:
    kind, classes = KINDS[findings.kinds[at]], findings.classes
    if kind == OUTLIER:
        return "An outlier, and its nearest row"
    if kind == LABEL and classes is not None:
        return f"Perhaps {classes.levels[findings.suggested[at]]}, like the row on the right"
    more = ", of a training row" * bool(findings.leaks[at])
    return f"A {kind}{more}" + "; the labels disagree" * bool(findings.disagrees[at])


def _training_rows(found: Findings, split: str | None) -> NDArray[np.int8] | None:
    """1 for a training row, 0 for one of another split, and -1 for one of none."""
    if split is None:
        return None
    if split in getattr(found.columns, "feature_names_in_", ()):
        raise ValueError(
            f"Column {split!r} shaped the map, which parts the copies in different splits; explore "
            f"again with {option('split', split)}."
        )
    if split in found.held.names:
        splits = as_categories(found.held.column(split))
    elif (cells := found.sheet.column(split)) is not None:
        splits = as_categories(cells.take(found.mapped).to_pylist())
    else:
        raise ValueError(
            f"{option('split')}: there is no column {split!r} among "
            f"{listed([*found.sheet.columns()])}."
        )
    # Unless one is named so, the largest split is for training.
    is_named = [bool(re.search("(?i)train", level)) for level in splits.levels]
    is_trained = is_named if any(is_named) else np.arange(len(is_named)) == splits.counts().argmax()
    return np.append(is_trained, -1).astype(np.int8)[splits.codes]


def _graph_of(X: Any, found: Findings, metric: str) -> NeighborGraph:
    settings: dict[str, Any] = {**found.settings, "n_neighbors": "auto", "metric": metric}
    with ignoring_blank_rows():
        return NeighborGraph(X, **settings)


def _near_pairs(found: Findings, graph: NeighborGraph, alike: NDArray[np.intp]) -> Pairs:
    """`alike` is the first row with each row's vector."""
    is_angle = graph.metric in ("cosine", "correlation")  # These are half the squared distance.
    distances = np.sqrt(np.maximum(graph.distances, 0)) if is_angle else graph.distances
    a, b, likeness = close_pairs(distances, graph.indices)
    # Texts without a known word have one vector, whatever they say.
    rows = np.setdiff1d(np.arange(len(alike)), blank_rows(found.vectors, graph.metric))
    is_told = np.isin(a, rows)
    parts = [(a[is_told], b[is_told], likeness[is_told]), (rows, alike[rows], np.ones(len(rows)))]
    if found.columns.text is not None and found.texts is not None:
        parts.append(mistyped_pairs([text or "" for text in found.texts.cells()], graph.indices))
    elif (small := found.held.thumbnails) and np.ptp(patches := blurred(small.pixels), 0).any():
        of_patches = _graph_of(patches, found, "euclidean")
        slight = slight_distances(patches, small.pixels.shape[3])
        parts.append(close_pairs(of_patches.distances, of_patches.indices, slight))
    a, b, likeness = map(np.concatenate, zip(*parts, strict=True))
    return a, b, likeness


def _copies(
    found: Findings, graph: NeighborGraph, classes: Categories | None, is_trained: Any
) -> dict[str, Any]:
    """Every row of a group is listed, as a copy if it has an equal and else as a near copy."""
    same = alike = equal_rows(found.vectors)
    if found.columns.text is not None and found.texts is not None:
        same = firsts_of(found.texts.codes.tolist())
    elif found.held.thumbnails is not None:
        same = firsts_of(zip(alike.tolist(), found.held.thumbnails.digests.tolist(), strict=True))
    a, b, likeness = _near_pairs(found, graph, alike)
    is_near, rows = same[a] != same[b], np.arange(len(same))
    twins = rows[same != rows]
    # Each pair both ways. Equal rows come before all others.
    a, b = np.r_[twins, a[is_near]], np.r_[same[twins], b[is_near]]
    likeness = np.r_[np.ones(len(twins)), np.minimum(likeness[is_near], 0.999)]
    a, b, likeness = np.r_[a, b], np.r_[b, a], np.r_[likeness, likeness]
    order = np.lexsort((b, -likeness, a))
    points, best = np.unique(a[order], return_index=True)
    others, scores = b[order][best], likeness[order][best]
    ties = sparse.coo_array((np.ones(len(a)), (a, b)), (len(rows), len(rows)))
    groups = np.unique(connected_components(ties)[1][points], return_inverse=True)[1]

    def first_where(is_wanted: NDArray[np.bool_]) -> NDArray[np.intp]:
        """For each listed point, the first such one of its group, or -1."""
        firsts = np.full(len(points), -1)
        firsts[groups[is_wanted][::-1]] = points[is_wanted][::-1]
        return firsts[groups]

    columns: dict[str, Any] = {"kinds": (scores < 1).astype(np.intp), "groups": groups}
    if classes is not None:
        codes = classes.codes[points]
        first = first_where(codes >= 0)
        rival = first_where((codes >= 0) & (codes != classes.codes[first]))
        columns["disagrees"] = rival >= 0
    if is_trained is not None:
        trained = first_where(is_trained[points] == 1)
        columns["leaks"] = (is_trained[points] == 0) & (trained >= 0)
        others = np.where(columns["leaks"] & (is_trained[others] != 1), trained, others)
    return columns | {"points": points, "scores": scores, "others": others}


def _labels(found: Findings, graph: NeighborGraph, codes: NDArray[np.intp]) -> dict[str, Any]:
    labelled, X, indices = np.flatnonzero(codes >= 0), found.vectors, graph.indices
    if len(labelled) < len(codes):
        indices = _graph_of(X := X[labelled], found, graph.metric).indices
    rows, suggested, scores = doubtful_labels(X, codes := codes[labelled], indices)
    is_near = found.labels[labelled[rows]] >= 0  # No row can speak for an outlier.
    rows, suggested, scores = rows[is_near], suggested[is_near], scores[is_near]
    is_such, firsts = codes[indices[rows]] == suggested[:, None], np.zeros(codes.max() + 1, np.intp)
    firsts[codes[::-1]] = np.arange(len(codes))[::-1]
    others = np.where(is_such.any(axis=1), indices[rows, is_such.argmax(axis=1)], firsts[suggested])
    columns = {"points": labelled[rows], "others": labelled[others], "suggested": suggested}
    return columns | {"kinds": KINDS.index(LABEL), "scores": scores}


def _outliers(found: Findings, graph: NeighborGraph) -> dict[str, Any]:
    """The clusterer's, with scores above a half, and then the rows that would be novel."""
    novelty = found.map._novelty((graph.distances, graph.indices))
    is_apart = found.labels < 0
    points = np.flatnonzero(is_apart | (novelty > 1))
    scores = (is_apart[points] + 1 - 1 / (1 + novelty[points])) / 2
    others = graph.indices[points, 0].astype(np.intp)
    return {"kinds": KINDS.index(OUTLIER), "points": points, "scores": scores, "others": others}
