"""What each constant and step of NeighborClustering's choice gains."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import lowdim
from cases import Settings, case
from cluster_sets import CLOUDS, agreement, suites
from report import table
from variants import Change, on_variant


def constant(name: str, old: float, new: float) -> tuple[str, list[Change]]:
    return f"{name} = {new}", [("clustering/plan.hpp", f"{name} = {old};", f"{name} = {new};")]


VARIANTS: dict[str, list[Change]] = dict(
    [
        ("As it is", []),
        *(constant("kLeastDepth", 1.6, new) for new in (1.4, 1.8)),
        *(constant("kLeastPlaneDepth", 2.2, new) for new in (1.6, 2.5)),
        *(constant("kFurtherDepth", 0.8, new) for new in (0.6, 1)),
        *(constant("kGapShare", 0.25, new) for new in (0.15, 0.33)),
        constant("kListFactor", 1.5, 100),
        constant("kMutualPower", 3, 0),
        constant("kBulkShare", 0.8, 0.6),
        *(constant("kManyDimensions", 5, new) for new in (0, 1000)),
        ("Tails are clusters", [("clustering/groups.cpp", "Rise = 0.1;", "Rise = 1e9;")]),
    ]
)


def scores(folder: str, quick: bool) -> dict[str, float]:
    """The mean ARI of each suite, and the number of single clouds that are divided."""
    model = lowdim.NeighborClustering(random_state=0)
    found = {
        title: float(
            np.mean(
                [
                    agreement(X, labellings, model.set_params(metric=metric).fit_predict(X))["ARI"]
                    for X, labellings, metric in problems
                ]
            )
        )
        for title, problems in suites(Path(folder), quick).items()
    }
    rng = np.random.default_rng(7)
    sizes = [100, 200, 500, 1000] * (1 if quick else 6) + [5000, 20_000] * (not quick)
    clouds = [make(rng, size) for make in CLOUDS.values() for size in sizes]
    model.set_params(metric="euclidean")
    n_divided = sum(model.fit(X).n_clusters_ > 1 for X in clouds)
    return found | {f"Divided, of {len(clouds)} clouds": n_divided}


@case("clusters-choice", "Clusters: what each constant gains")
def choice(settings: Settings) -> Iterator[str]:
    found = {
        name: on_variant(changes, scores, str(settings.data), settings.quick)
        for name, changes in list(VARIANTS.items())[: settings.size(len(VARIANTS), 2)]
    }
    yield "The mean ARI with one constant of `clustering/plan.hpp` changed, or one step left out."
    yield table(["", *found["As it is"]], [[name, *each.values()] for name, each in found.items()])
