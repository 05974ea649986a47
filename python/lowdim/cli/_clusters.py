"""The clusters of a command's rows, with their names."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import lowdim
from lowdim._frames.cells import Categories
from lowdim._frames.frames import Frame, frame_of
from lowdim._frames.names import match
from lowdim._groups.naming import name_levels
from lowdim._tables.numbers import read_categories, read_column, read_ids
from lowdim._tables.options import Options
from lowdim._tables.prepare import Prepared, naming_columns
from lowdim._tables.source import read_table
from lowdim._tables.values import numbers_of
from lowdim._wording import counted, listed
from lowdim.cli._methods import CLUSTER_PARAMETERS
from lowdim.cli._report import say

#: The flags that the clusterer shares with a map.
SHARED_PARAMETERS = ("n_neighbors", "metric", "random_state", "n_jobs")
#: Finer levels have groups of a few rows, which no name describes.
MOST_NAMED = 1000
#: Each named level has at least so many times the groups of the one above.
STEP = 2.5


@dataclass(frozen=True)
class Clusters:
    model: Any
    #: From coarse to fine, with names for levels. That at `main` holds the clusters.
    layers: list[Categories]
    main: int

    @property
    def names(self) -> list[str]:
        return self.layers[self.main].levels

    def columns(self) -> dict[str, NDArray[Any]]:
        probabilities = {"cluster_probability": self.model.probabilities_}
        return cluster_columns(self.model.labels_, self.names) | probabilities


def make_clusterer(parameters: dict[str, Any]) -> Any:
    known = (*CLUSTER_PARAMETERS, *SHARED_PARAMETERS)
    given: dict[str, Any] = {"random_state": 0} | {
        n: v for n, v in parameters.items() if n in known
    }
    if given.get("metric") == "geodesic":
        del given["metric"]
    return lowdim.NeighborClustering(**given)


def find_clusters(
    model: Any, X: Any, graph: Any, described: Frame | None, are_genes: bool = False
) -> Clusters:
    """Fit `model`, and name its clusters by the columns `described`."""
    start = time.perf_counter()
    labels = model.fit(X, neighbors=graph).labels_
    seconds, count = time.perf_counter() - start, int(labels.max()) + 1
    coarser, finer = (_spaced(labels, model.levels_[::way], way) for way in (-1, 1))
    coarser, finer = (coarser, finer) if described else ([], [])
    levels, main = [*coarser[::-1], labels, *finer], len(coarser)
    groups = [Categories(list(map(str, range(g.max() + 1))), g.astype(np.intp)) for g in levels]
    empty = Frame([], np.empty((len(labels), 0)))
    # The clusters' names also stand alone, in a table, so they are set against all other rows.
    names = [
        of_level
        for some, noun in ((groups[:main], "group"), (groups[main:], "cluster"))
        for of_level in name_levels(described or empty, some, are_genes=are_genes, noun=noun)
    ]
    layers = [Categories(of, g.codes, False) for of, g in zip(names, groups, strict=True)]
    outliers = f", and {counted(int((labels < 0).sum()), 'outlier')}" * bool((labels < 0).any())
    found = f"{count:,} in {seconds:.2f} s{outliers}: {listed([f'[{n}]' for n in names[main]], 4)}"
    say("clusters", found if count > 1 else f"one{outliers}, as no gap parts the rows")
    return Clusters(model, layers, main)


def _spaced(labels: NDArray[Any], levels: NDArray[Any], way: int) -> list[NDArray[Any]]:
    """The finer levels, or for a `way` of -1 the coarser, that differ enough to be named anew."""
    chosen = [labels]
    for level in levels:
        count, last = int(level.max()) + 1, int(chosen[-1].max()) + 1
        if (count / last) ** way >= (STEP if last > 1 else 2 * STEP) and 1 < count <= MOST_NAMED:
            chosen.append(level)
    return chosen[1:]


def cluster_columns(labels: NDArray[Any], names: Any) -> dict[str, NDArray[Any]]:
    return {"cluster": labels, "cluster_name": np.array([*names, "outliers"], object)[labels]}


def describing(data: Prepared, names: list[str] | None = None) -> Frame | None:
    table, columns = data.table, data.columns
    used = getattr(columns, "feature_names_in_", table.names[: table.matrix_width])
    is_coded = dict(zip(used, columns._n_levels > 0, strict=False))
    wanted = {*(naming_columns(data) if names is None else names)} - {columns.label}
    places = [at for at, name in enumerate(table.names) if name in wanted]
    if data.distances is None and places and max(places) < table.matrix_width:
        frame = Frame([table.names[at] for at in places], numbers_of(table, places))
    elif data.distances is None and places:
        named = [(table.names[at], at) for at in places]
        frame = frame_of(
            [
                (
                    name,
                    read_categories(table, at, with_gaps=True)
                    if name == columns.text or is_coded.get(name, True)
                    else numbers_of(table, [at])[:, 0],
                )
                for name, at in named
            ]
        )
    elif columns.label is not None:
        column = read_categories(table, at := table.names.index(columns.label))
        frame = frame_of([("", column if column.has_few_levels() else read_column(table, at))])
        frame = frame if frame.categories else Frame([columns.label], frame.numbers)
    else:
        return None
    return frame if data.kept.all() else frame[data.kept]


def rename(clusters: Clusters, path: Path) -> None:
    """By a table with a cluster's number and its name in each row."""
    table = read_table(path, Options())
    key = table.find("cluster") or 0
    found = (table.find("cluster_name"), table.find("name"), 1)
    if (named := next(at for at in found if at is not None)) >= len(table.names):
        raise ValueError(f"--cluster-names: {path} needs a cluster and its name in each row.")
    everything = np.ones(len(table), bool)
    keys, names = (read_ids(table, table.names[at], everything) for at in (key, named))
    given = {
        number: name for number, name in zip(keys, names, strict=True) if number not in ("", "-1")
    }
    numbers = [f"cluster {at}" for at in range(len(clusters.names))]
    wanted = [f"cluster {number}" for number in given]
    places = match(wanted, numbers, "The result", "cluster", f"--cluster-names {path}")
    for at, name in zip(
        range(len(given)) if places is None else places, given.values(), strict=True
    ):
        clusters.names[at] = name or clusters.names[at]
