"""What was found, as the table of clusters and as the lines that lead a summary."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import false_discovery_control, hypergeom

from lowdim._explore.clusters import cluster_columns, count_line, sizes_of
from lowdim._explore.findings import Findings
from lowdim._frames.cells import Categories
from lowdim._groups.effects import indicators
from lowdim._wording import counted

N_TYPICAL = 3
MOST_LISTED_CLUSTERS = 12
#: The share of quiet batches in which some cluster is said to have grown or shrunk.
FALSE_ALARMS = 0.05
_AFFIRMATIVE = ("1", "true", "yes", "y", "positive")


@dataclass(frozen=True)
class LabelFacts:
    """What the label says of each cluster, by its number."""

    columns: dict[str, Any]
    heading: str
    texts: list[str]


def row_columns(found: Findings) -> dict[str, Any]:
    """Ours, with a row for each point."""
    columns = axis_columns(found.map.embedding_)
    columns |= cluster_columns(found.labels, found.names, found.probabilities)
    return columns | (
        {"batch": found.batches, "novelty": found.novelty} if found.batches.any() else {}
    )


def axis_columns(places: Any) -> dict[str, Any]:
    return {} if places is None else {f"component{at}": a for at, a in enumerate(places.T, 1)}


def is_axis(name: str) -> bool:
    return name.removeprefix("component").isdecimal()


def cluster_table(found: Findings) -> dict[str, list[Any]]:
    sizes, typical = sizes_of(found.labels), [rows[:N_TYPICAL] for rows in found.typical]
    columns: dict[str, Any] = {"cluster": range(len(sizes)), "name": found.names, "size": sizes}
    if found.batches.any():
        columns["added"], columns["change"] = changes(found)
    if (facts := label_facts(found)) is not None:
        columns |= facts.columns
    columns["typical_rows"] = [found.sheet.labels(found.mapped[rows]) for rows in typical]
    if found.texts is not None:
        columns["typical_texts"] = [found.texts[rows].cells().tolist() for rows in typical]
    return {name: [cells[at] for at in np.flatnonzero(sizes)] for name, cells in columns.items()}


def changes(found: Findings) -> tuple[Any, list[str]]:
    """By cluster: its rows of the last batch, and "new", "grew", "shrank" or "steady".

    Its share of that batch is set against its share of the earlier rows since it began, by Fisher's
    exact test with the control of Benjamini and Hochberg (1995). The rows of new clusters do not
    count, or all others would seem to shrink.
    """
    counts = np.zeros((len(sizes_of(found.labels)) + 1, found.batches.max() + 1), np.int64)
    np.add.at(counts, (found.labels, found.batches), 1)
    sizes, added = counts[:-1].sum(axis=1), counts[:-1, -1]
    words = np.where(added == sizes, "new", "steady").astype(object)
    if len(old := np.flatnonzero(added < sizes)) and added[old].any():
        since = (counts[old].cumsum(axis=1) > 0) @ counts[old].sum(axis=0)
        chance = hypergeom(since, sizes[old], added[old].sum())
        more, fewer = chance.sf(added[old] - 1), chance.cdf(added[old])
        is_real = false_discovery_control(np.minimum(2 * np.minimum(more, fewer), 1)) < FALSE_ALARMS
        words[old[is_real]] = np.where(more < fewer, "grew", "shrank")[is_real]
    return added, words.tolist()


def label_facts(found: Findings) -> LabelFacts | None:
    """The rate of one of two classes, the commonest of more, or the mean of a measure."""
    label, classes = found.held.label, found.held.classes()
    if label is None:
        return None
    members = indicators(found.labels.astype(np.intp), len(sizes_of(found.labels))).T
    column = found.held.column(label)
    is_measure = not isinstance(column, Categories) and (
        classes is None or len(classes.levels) > 50
    )
    with np.errstate(invalid="ignore"):
        if is_measure and isinstance(column, np.ndarray):
            means = (members @ np.nan_to_num(column)) / (members @ ~np.isnan(column))
            return LabelFacts(
                {f"{label}_mean": means}, f"mean {label}", [f"{m:.4g}" for m in means]
            )
        if classes is None:
            return None
        counts = (members @ indicators(classes.codes, len(classes.levels))).toarray()
        shares = counts / counts.sum(axis=1, keepdims=True)
    if len(present := np.flatnonzero(classes.counts())) == 2:
        says_yes = [at for at in present if classes.levels[at].lower() in _AFFIRMATIVE]
        at = says_yes[0] if says_yes else present[classes.counts()[present].argmin()]
        texts = ["" if np.isnan(share) else f"{share:.0%}" for share in shares[:, at]]
        return LabelFacts({f"{label}_rate": shares[:, at]}, f"{label} {classes.levels[at]}", texts)
    names = [classes.levels[row.argmax()] if row.any() else None for row in counts]
    most = shares.max(axis=1)
    texts = [f"{name} {share:.0%}" if name else "" for name, share in zip(names, most, strict=True)]
    return LabelFacts({f"commonest_{label}": names, f"{label}_share": most}, label, texts)


def findings_notes(found: Findings) -> list[tuple[str, str]]:
    """The one verdict on groups, a line for each of the first clusters, and a word on the map."""
    sizes, facts = sizes_of(found.labels), label_facts(found)
    numbers, notes = np.flatnonzero(sizes).tolist(), []
    details = [[counted(size, "row")] for size in sizes.tolist()]
    if found.batches.any():
        added, words = changes(found)
        numbers = [at for word in ("new", "grew", "shrank") for at in numbers if words[at] == word]
        n_rows = int(np.count_nonzero(found.batches == found.batches.max()))
        n_new = sum(words[at] == "new" for at in numbers)
        news = counted(n_new, "new cluster") if n_new else "no new cluster"
        notes.append(("update", f"{news} among {counted(n_rows, 'added row')}"))
        for at in numbers:
            details[at].append(words[at] + f" with {added[at]:,} added" * (words[at] != "new"))
    notes.append(("clusters", count_line(found.labels, found.verdict)))
    for at in numbers[:MOST_LISTED_CLUSTERS] if np.count_nonzero(sizes) > 1 else ():
        details[at] += [f"{facts.heading}: {facts.texts[at]}"] if facts and facts.texts[at] else []
        notes.append((f"cluster {at}", f"{found.names[at]} ({'; '.join(details[at])})"))
    if len(numbers) > MOST_LISTED_CLUSTERS:
        notes.append(
            ("others", f"{len(numbers) - MOST_LISTED_CLUSTERS:,}, in the table of clusters")
        )
    if (error := found.map.plan_.get("distance_error")) is not None:
        return [*notes, ("map", f"keeps the rows' distances, to about {error:.0%}")]
    kept = f"keeps {found.map.neighbor_recall_:.0%} of each row's nearest neighbours"
    return [*notes, ("map", f"{kept}; the sizes of its groups and gaps mean little")]
