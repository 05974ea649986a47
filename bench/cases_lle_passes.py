"""What each pass of AffineLLE gains, on a core in which they can be switched off."""

import os
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import lowdim
from cases import Settings, case
from cases_manifolds import PEERS, fit
from manifolds import NAMES, NOISE_COLUMN_NAMES, TRAP_NAMES
from report import table
from variants import on_variant

GROUPS = {"Manifolds": NAMES, "Noise columns": NOISE_COLUMN_NAMES, "Traps": TRAP_NAMES}
#: The passes that an option switches off.
OPTIONS: dict[str, dict[str, Any]] = {
    "whitening": {"whiten": False},
    "centroids": {"n_landmarks": None},
    "path lengths": {"restore_lengths": False},
}
#: The others: a file, a condition in it, and the value that it has without the pass.
CONDITIONS = {
    "trial map": ("space/geometry.cpp", "!result.is_thin && options_.trial", False),
    "cut of noise axes": ("space/geometry.cpp", "plain.is_thin && !plain.is_barely_thin", True),
    "added neighbours": ("spectral/plan.cpp", "anchors.dimension > 1", False),
    "longer lists on curves": ("spectral/plan.cpp", "input.geometry.dimension >= 1.5", True),
    "dropping of jumps": ("lle/affine_lle.cpp", "!plan.pruning", True),
    "alignment": ("lle/plan.cpp", "options.method, is_aligned", False),
    "unfolding": ("lle/folds.cpp", "before < kSlightOverlap", True),
    "second solve": ("lle/affine_lle.cpp", "!request", True),
}


def _switch(name: str, file: str, text: str, value: bool) -> tuple[str, str, str]:
    """Of a list of arguments, the last is the condition."""
    before, comma, condition = text.rpartition(", ")
    switched = f'(std::getenv("without {name}") ? {str(value).lower()} : ({condition}))'
    return file, text, before + comma + switched


def scores(without: str, sizes: list[int], n_names: int) -> list[list[tuple[float, bool]]]:
    """For each group, each map's R² and whether it warned. A peer's name stands for that peer."""
    os.environ[f"without {without}"] = "1"
    make = PEERS.get(without, partial(lowdim.AffineLLE, **OPTIONS.get(without, {})))
    groups = [
        [fit(make, name, n, seed) for name in names[:n_names] for seed, n in enumerate(sizes)]
        for names in GROUPS.values()
    ]
    return [[(one.score, one.warned) for one in group] for group in groups]


@case("lle-passes", "What each pass of AffineLLE gains")
def passes(settings: Settings) -> Iterator[str]:
    sizes, n_names = [settings.size(1000, 200), settings.size(2000, 300)], settings.size(100, 1)
    changes = [_switch(name, *condition) for name, condition in CONDITIONS.items()]
    runs = {"AffineLLE": scores("", sizes, n_names)}
    for name in OPTIONS:
        runs[f"No {name}"] = scores(name, sizes, n_names)
    for name in list(CONDITIONS)[: settings.size(len(CONDITIONS), 0)]:
        runs[f"No {name}"] = on_variant(changes, scores, name, sizes, n_names)
    runs["scikit-learn's Isomap"] = scores("Isomap", sizes, n_names)

    whole = np.concatenate(runs["AffineLLE"])[:, 0]
    rows: list[list[Any]] = []
    for name, groups in runs.items():
        score, warned = np.concatenate(groups).T
        counts = (score < whole - 0.05, score > whole + 0.05, (score < 0.5) & (warned == 0))
        means = [f"{np.mean(group, axis=0)[0]:.2f}" for group in groups]
        rows.append([name, *means, *(int(each.sum()) for each in counts)])
    yield (
        f"Mean R² of {len(whole)} maps of `bench/manifolds.py`, at {sizes[0]:,} and {sizes[1]:,} "
        "rows. The traps are pleats, tight rolls, clumps and creases, many sampled too thinly for "
        "any method. Worse and better count the maps that differ from AffineLLE's by over 0.05. "
        "Silent ones score under 0.5 without a warning. `whiten=False` also keeps the axes of "
        "noise. Centroids pay only on more rows, as in "
        "[the papers' experiments](papers.md#the-method-as-published)."
    )
    yield table(["", *GROUPS, "Worse", "Better", "Silent"], rows)
