"""What each term of NeighborMap's schedule gains, on a core that can switch it off."""

import os
from collections.abc import Iterator

import numpy as np

import lowdim
from cases import Settings, case
from map_scores import scores
from real_data import labelled
from report import table
from variants import Change, on_variant

#: For each term: its text in neighbor_map/plan.cpp, and what stands there without it.
TERMS = {
    "early attraction": ("std::max(3.0, stage.late)", "stage.late"),
    "shorter easing for many rows": ("by_size(n_nodes, 0.35, 0.2)", "0.35"),
    "fading rate": ("stage.n_fading = 3 * n_steps / 10", "stage.n_fading = 0"),
    "larger start for many rows": ("0.06 * std::sqrt(n_nodes)", "0.0"),
    "letting go of far rows": ("0.2;", "1e9;"),
    "pull to the coarser map": ("by_size(n_nodes, 26, 21)", "0.0"),
    "rarer repulsion for many rows": ("by_size(n_nodes, 1, 3)", "1.0"),
    "rougher repulsion for many rows": ("by_size(n_nodes, stage.opening, 0.7)", "stage.opening"),
    "coarser graph for many rows": ("by_size(n_nodes, 4, 8)", "4.0"),
    "forming attraction": ("std::max(12.0, stage.late)", "stage.late"),
    "pull to the layout": ("0.4 * layout_weight", "0.0"),
    "bending to the layout": ("-2.4 * fewness", "0.0"),
    "more layout for few rows": ("4000 / static_cast<double>(n_nodes)", "0.0"),
    "weaker pull for a pressed map": ("1 - first.least_radius / radius", "1.0"),
}
SETS = [("digits", 1797), ("fashion", 1500), ("text", 3000), ("fashion", 30_000)]
SETS += [("sentences", 30_000)]


def _switch(name: str, text: str, without: str) -> Change:
    is_off = f'std::string(std::getenv("LOWDIM_WITHOUT")) == "{name}"'
    choice = f"({is_off} ? ({without.rstrip(';')}) : ({text.rstrip(';')}))"
    return "neighbor_map/plan.cpp", text, choice + ";" * text.endswith(";")


def scores_without(names: list[str], most_rows: int, n_seeds: int) -> list[list[dict[str, float]]]:
    """For each term and data set, the mean scores over the seeds."""
    found: list[list[dict[str, float]]] = [[] for _ in names]
    for data, n_rows in SETS:
        X, labels = labelled(data, min(n_rows, most_rows))
        graph = lowdim.NeighborGraph(X, random_state=0)
        for name, row in zip(names, found, strict=True):
            os.environ["LOWDIM_WITHOUT"] = name
            models = (lowdim.NeighborMap(random_state=seed) for seed in range(n_seeds))
            each = [scores(X, labels, m.fit_transform(X, neighbors=graph)) for m in models]
            row.append({key: float(np.mean([one[key] for one in each])) for key in each[0]})
    return found


@case("map-schedule", "NeighborMap: the terms of its schedule")
def schedule(settings: Settings) -> Iterator[str]:
    changes = [_switch(name, *texts) for name, texts in TERMS.items()]
    sizes = settings.size(30_000, 1000), settings.size(3, 1)
    whole, *others = on_variant(changes, scores_without, ["", *TERMS], *sizes)
    yield (
        "The change in each score without a term, in thousandths, on the one of five data sets "
        "where it is largest. Terms that save time show what they cost."
    )

    def largest(run: list[dict[str, float]], key: str) -> str:
        changed = (ours[key] - base[key] for ours, base in zip(run, whole, strict=True))
        return f"{1000 * max(changed, key=abs):+.0f}"

    yield table(
        ["Without", *whole[0]],
        [
            [name, *(largest(run, key) for key in whole[0])]
            for name, run in zip(TERMS, others, strict=True)
        ],
    )
