"""All that is known of explored rows, and the changes that keep their map."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lowdim._estimators.clustering import NeighborClustering
from lowdim._estimators.kept_rows import kept_rows
from lowdim._estimators.neighbor_graph import NeighborGraph
from lowdim._estimators.neighbor_map import NeighborMap
from lowdim._explore.annotations import Annotations
from lowdim._explore.clusters import Labels, Namer, name_clusters, sizes_of, typical_rows
from lowdim._explore.held import Held
from lowdim._explore.pipeline import TablePipeline
from lowdim._features.columns import Columns
from lowdim._frames.cells import Categories, as_array
from lowdim._frames.names import in_order, row_index
from lowdim._frames.rows import Checked
from lowdim._groups.effects import is_prose
from lowdim._wording import counted, listed, option

if TYPE_CHECKING:
    from lowdim._explore.sheet import Sheet

#: Among fewer rows, a row's neighbours are a large part of the whole, which any method keeps.
FEWEST_FOR_NEIGHBORS = 100
MOST_TYPICAL = 200
#: What a `namer` is shown of a cluster.
N_TERMS, N_EXAMPLES, MOST_EXAMPLE_COLUMNS = 10, 10, 50


@dataclass(frozen=True)
class Findings:
    """Arrays have a row for each point of the map, unless they are by cluster."""

    columns: Columns
    #: The step between the columns and the vectors, if there is one.
    features: Any
    map: NeighborMap
    #: It holds the vectors of all rows. Its own labels are those of no merge and no update.
    clusterer: NeighborClustering
    sheet: "Sheet"
    #: The row of the sheet of each point.
    mapped: NDArray[np.intp]
    held: Held
    labels: Labels
    probabilities: NDArray[np.float64]
    #: By cluster: its name, and whether the user gave that.
    names: list[str]
    is_given: NDArray[np.bool_]
    #: The update that brought each row, from 0 for the first fit, and its novelty then.
    batches: NDArray[np.int32]
    novelty: NDArray[np.float64]
    #: What was measured of gaps between the clusters.
    verdict: str
    notes: list[tuple[str, str]]
    title: str | None = None
    #: Whether the vectors came from the caller, so that the encoder may not be theirs.
    is_unchecked: bool = False
    #: These are not saved.
    style: Mapping[str, Any] = field(default_factory=dict)
    namer: Namer | None = None
    graph: NeighborGraph | None = None

    @property
    def vectors(self) -> Checked:
        return kept_rows(self.clusterer)

    @property
    def settings(self) -> dict[str, Any]:
        """Those of a search of the vectors."""
        names = ("n_neighbors", "metric", "random_state", "n_jobs", "verbose")
        return {name: getattr(self.clusterer, name) for name in names}

    @cached_property
    def pipeline(self) -> TablePipeline:
        pipeline = TablePipeline._of(self.columns, self.features, self.map, self.clusterer)
        classes = self.held.classes()
        known = Annotations(None if classes is None else self.held.label)
        pipeline._annotations = known.keep(len(self.held), self.labels, self.names, classes)
        return pipeline

    @cached_property
    def typical(self) -> list[NDArray[np.intp]]:
        """By cluster, its most typical points first."""
        return typical_rows(self.vectors, self.labels, self.clusterer.metric, MOST_TYPICAL)

    @cached_property
    def texts(self) -> Categories | None:
        """The one column of text that names the clusters, if one does."""
        if len(naming := self.held.naming) != 1 or naming[0] == self.held.label:
            return None
        column = self.held.column(naming[0])
        if isinstance(column, Categories) and (self.columns.text or is_prose(column)):
            return column
        return None

    def number(self, cluster: object, keyword: str) -> int:
        """Of a cluster that is given by its number or its name."""
        known = np.flatnonzero(sizes_of(self.labels)).tolist()
        found = [
            at for at in known if cluster == (self.names[at] if isinstance(cluster, str) else at)
        ]
        if len(found) > 1:
            raise ValueError(f"{option(keyword)}: clusters {listed(found)} are all {cluster!r}.")
        if not found or isinstance(cluster, bool | np.bool_):
            shown = repr(cluster) if isinstance(cluster, str) else cluster
            raise ValueError(
                f"{option(keyword)}: there is no cluster {shown} among {listed(known)}."
            )
        return int(found[0])

    def chosen_rows(self, rows: Any, keyword: str = "rows") -> NDArray[np.intp]:
        """The sheet's rows, in order, of a cluster, a mask, positions or a part of the index."""
        if isinstance(rows, str | Integral):
            return self.mapped[self.labels == self.number(rows, keyword)]
        count = len(self.sheet)
        if hasattr(rows, "get_indexer"):  # A pandas Index.
            index = self.sheet.labels(np.arange(count))
            if len(absent := rows.difference(index)):
                raise ValueError(f"{option(keyword)}: there is no row {listed(list(absent))}.")
            return np.flatnonzero(rows.unique().get_indexer(index) >= 0)
        if row_index(rows) is not None and rows.dtype.kind == "b" and len(rows) == count:
            rows = in_order(rows.fillna(False), row_index(self.sheet.cells), "The mask", "the rows")
        given = (
            np.array(list(rows)) if isinstance(rows, set | range | list | tuple) else as_array(rows)
        )
        if given.dtype == bool and given.shape == (count,):
            return np.flatnonzero(given)
        if given.ndim != 1 or (given.size and given.dtype.kind not in "iu"):
            raise ValueError(
                f"{option(keyword)} must be a cluster, positions, or a mask of "
                f"{counted(count, 'row')}"
                f", got {given.dtype} of shape {given.shape}."
            )
        if given.size and not 0 <= given.min() <= given.max() < count:
            raise ValueError(f"{option(keyword)}: positions must lie from 0 to {count - 1:,}.")
        return np.unique(given).astype(np.intp)

    def renamed(self, names: Mapping[Any, str], keyword: str = "names") -> "Findings":
        if not hasattr(names, "items"):
            raise TypeError(f"{option(keyword)} must be a dict from clusters to their names.")
        all_names, is_given = list(self.names), self.is_given.copy()
        for cluster, name in names.items():
            if not isinstance(name, str) or not name.strip():
                raise ValueError(f"{option(keyword)}: a name must be text, got {name!r}.")
            at = self.number(cluster, keyword)
            all_names[at], is_given[at] = name, True
        return replace(self, names=all_names, is_given=is_given)

    def merged(self, clusters: Sequence[Any], name: str | None) -> "Findings":
        """Under the lowest of their numbers. The other numbers are not used again."""
        given = [clusters] if isinstance(clusters, str | Integral) else clusters
        numbers = sorted({self.number(cluster, "clusters") for cluster in given})
        if len(numbers) < 2:
            raise ValueError(f"{option('clusters')} must list two or more, got {clusters!r}.")
        labels = np.where(np.isin(self.labels, numbers), np.int32(numbers[0]), self.labels)
        found = replace(self, labels=labels, verdict="")
        own = [self.names[at] for at in numbers if self.is_given[at]] if name is None else [name]
        return found.renamed({numbers[0]: own[0]}, "name") if own else found.named(numbers[:1])

    def named(self, numbers: Sequence[int]) -> "Findings":
        """With new names for these clusters, which differ from those of the others."""
        sizes = sizes_of(self.labels)
        fresh = name_clusters(self.held, self.labels)
        if self.namer is not None:
            terms = name_clusters(self.held, self.labels, N_TERMS)
            for at in numbers:
                fresh[at] = self.namer(terms[at].split(", "), self._examples(at))
                if not isinstance(fresh[at], str) or not fresh[at].strip():
                    raise ValueError(f"{option('namer')} must give a name, got {fresh[at]!r}.")
        names = self.names + [""] * (len(sizes) - len(self.names))
        taken = {names[at] for at in np.flatnonzero(sizes) if at not in numbers}
        for at in numbers:
            names[at] = (
                f"{fresh[at].strip()} ({at})" if fresh[at].strip() in taken else fresh[at].strip()
            )
            taken.add(names[at])
        is_given = np.append(self.is_given, np.zeros(len(names) - len(self.is_given), bool))
        return replace(self, names=names, is_given=is_given)

    def _examples(self, cluster: int) -> list[Any]:
        """Its typical rows: as texts, or else as dicts."""
        points = self.typical[cluster][:N_EXAMPLES]
        if self.texts is not None:
            return list(self.texts[points].cells())
        some, names = self.held[points], self.held.naming[:MOST_EXAMPLE_COLUMNS]
        columns = [c.cells() if isinstance(c, Categories) else c for c in map(some.column, names)]
        cells = [column.tolist() for column in columns]
        return [{n: c[at] for n, c in zip(names, cells, strict=True)} for at in range(len(points))]
