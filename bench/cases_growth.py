"""How time and memory grow, from a usual size to ten times that."""

from collections.abc import Callable, Iterator
from typing import Any

import lowdim
from cases import Settings, case
from measure import Job, measure
from report import cell, ratio, table

JUDGED_ROWS = 2000

#: Each call, and its usual number of rows.
CALLS: dict[str, tuple[Callable[[Any], Any], int]] = {
    "NNDP": (lowdim.NNDP(random_state=0).fit_transform, 100_000),
    "NNDP, geodesic": (lowdim.NNDP(metric="geodesic", random_state=0).fit_transform, 10_000),
    "AffineLLE": (lowdim.AffineLLE().fit_transform, 100_000),
    "AffineLLE, LTSA": (lowdim.AffineLLE(method="ltsa").fit_transform, 10_000),
    "LocallyLinearEmbedding": (lowdim.LocallyLinearEmbedding(n_neighbors=12).fit_transform, 10_000),
    "Isomap": (lowdim.Isomap().fit_transform, 10_000),
    "LaplacianEigenmaps": (lowdim.LaplacianEigenmaps().fit_transform, 10_000),
    "DiffusionMap": (lowdim.DiffusionMap().fit_transform, 10_000),
}


def embed_roll(name: str, n_rows: int) -> Job:
    X = lowdim.datasets.swiss_roll(n_rows, random_state=0)[0]

    def judge(Y: Any) -> dict[str, float]:
        return {"trust": lowdim.metrics.trustworthiness(X[:JUDGED_ROWS], Y[:JUDGED_ROWS])}

    return Job(lambda: CALLS[name][0](X), judge)


@case("growth", "Ten times the rows")
def growth(settings: Settings) -> Iterator[str]:
    rows = []
    for name, (_, usual) in CALLS.items():
        n_rows = settings.size(usual, 500)
        runs = small, large = [measure(embed_roll, name, n) for n in (n_rows, 10 * n_rows)]
        rows.append(
            [
                name,
                f"{n_rows:,} → {10 * n_rows:,}",
                " → ".join(cell(run.failure or run.seconds) for run in runs),
                ratio(large.seconds, small.seconds),
                " → ".join(cell(run.added_mb) for run in runs),
                " → ".join(cell(run["trust"]) for run in runs),
            ]
        )
    yield (
        f"`fit_transform` of a Swiss roll, with trustworthiness among {JUDGED_ROWS:,} of its rows. "
        "Memory is what the call adds to the process's peak."
    )
    yield table(["", "Rows", "Seconds", "Ratio", "MB", "Trustworthiness"], rows)
