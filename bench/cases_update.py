"""How much of a new group `update` finds, how often it invents one, and what its constants do."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

import lowdim
from cases import Settings, case
from lowdim._explore import new_groups
from lowdim._explore.pipeline import assign
from report import at_least, at_most, table, targets

VARIED = {
    "N_NEIGHBORS": (8, 25),
    "LEAST_DEVIATION": (1.5, 2.5),
    "MOST_CHANCE": (1e-3, 1e-9),
    "MOST_MIXING": (0.4, 0.8),
    "FEWEST_OLD": (0, 10),
}


@dataclass(frozen=True)
class Trial:
    #: "new" if the first `n_held` rows are of a class that was held back, "grown" or "quiet".
    kind: str
    found: lowdim.Exploration
    batch: Any
    n_held: int = 0


def data_sets(settings: Settings) -> Iterator[tuple[str, Any, Any, tuple[int, int, int]]]:
    """With the numbers of old, usual and held-back rows."""
    texts = pd.read_csv(settings.data / "short-texts.csv.gz").query("set == 'stackoverflow'")
    texts = texts.sample(settings.size(10_000, 2500), random_state=1)
    sizes = (1000, 200, 60) if settings.quick else (2500, 400, 60)
    X = lowdim.TextEncoder().fit_transform(texts["text"])
    yield "Stack Overflow titles", X, texts["label"].to_numpy(), sizes
    X, y = load_digits(return_X_y=True)
    yield "Digits", X, y, (1000, 300, 50)
    with np.load(settings.data / "cells.npz") as file:
        yield "Blood cells", file["X"].astype(np.float32), file["y"], (350, 100, 40)


def trials(X: Any, y: Any, sizes: tuple[int, int, int], most: int) -> Iterator[Trial]:
    (n_old, n_usual, n_held), generator = sizes, np.random.default_rng(7)
    for label in [label for label in np.unique(y) if np.sum(y == label) >= n_held][:most]:
        own, rest = (
            generator.permutation(np.flatnonzero(side)) for side in (y == label, y != label)
        )
        batch = np.r_[own[:n_held], rest[n_old : n_old + n_usual]]
        yield Trial("new", lowdim.explore(X[rest[:n_old]]), X[batch], n_held)
        old, others = np.split(generator.permutation(len(X)), [n_old])
        found = lowdim.explore(X[old])
        for _ in range(2):
            yield Trial("quiet", found, X[generator.permutation(others)[:n_usual]])
        more = [row for row in others[n_usual:] if y[row] == label][: 2 * n_held]
        yield Trial("grown", found, X[np.r_[more, others[:n_usual]].astype(int)])


def scores(some: list[Trial], are_new: list[Any]) -> list[float]:
    """The figures under `HEADINGS`."""
    pairs = list(zip(some, are_new, strict=True))
    held = [np.split(is_new, [t.n_held]) for t, is_new in pairs if t.kind == "new"]
    alarms = [
        [is_new.any() for t, is_new in pairs if t.kind == kind] for kind in ("quiet", "grown")
    ]
    shares = [[own.mean() for own, _ in held], [others.mean() for _, others in held], *alarms]
    return [float(np.mean(of)) for of in shares]


def in_new_clusters(trial: Trial) -> Any:
    clusters = trial.found.update(trial.batch).rows["cluster"].to_numpy()[-len(trial.batch) :]
    return clusters > trial.found.clusters["cluster"].max()


HEADINGS = [
    "Held-back rows found",
    "Other rows taken",
    "Quiet batches with one",
    "Grown ones with one",
]


@case("new-groups", "New groups")
def found_groups(settings: Settings) -> Iterator[str]:
    lines: list[list[Any]] = []
    for name, X, y, sizes in data_sets(settings):
        some = list(trials(X, y, sizes, settings.size(20, 2)))
        lines.append([name, *scores(some, list(map(in_new_clusters, some)))])
    yield (
        "Each class in turn is held back from `explore`, and then added among usual rows by "
        "`update`: 60 titles of a tag among 400 to 2,500 (Xu et al. 2017), 50 digits among 300 to "
        "1,000, and 40 cells among 100 to 350 (Zheng et al. 2017). A quiet batch has only usual "
        "rows, and a grown one also up to twice as many of a known class. The table has the mean "
        "shares in a new cluster."
    )
    yield table(["", *HEADINGS], lines)
    _, caught, others, alarms, _ = lines[0]
    yield targets(
        at_least("Held-back titles found", caught, 0.65),
        at_most("Other titles taken", others, 0.03),
        at_most("Quiet batches with a new cluster", alarms, 0.05),
    )


@case("new-groups-constants", "The constants of new groups")
def constants(settings: Settings) -> Iterator[str]:
    some = [
        t
        for _, X, y, sizes in data_sets(settings)
        for t in trials(X, y, sizes, settings.size(20, 1))
    ]
    inputs = [(t.found.pipeline, assign(t.found.pipeline, t.batch)) for t in some]

    def measured() -> list[float]:
        return scores(some, [new_groups.new_groups(*pair)[0] >= 0 for pair in inputs])

    lines = [["As they are", *measured()]]
    for name, values in VARIED.items():
        for value in values:
            with mock.patch.object(new_groups, name, value):
                lines.append([f"`{name}` = {value:g}", *measured()])
    yield "The trials of the three data sets above together, with one constant changed at a time."
    yield table(["", *HEADINGS], lines)
