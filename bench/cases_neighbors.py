"""Exact neighbours against scikit-learn, faiss and two k-d trees."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from cases import Settings, case
from measure import Result, measure
from neighbor_contenders import K, search
from report import at_least, ratio, results, targets


def race(settings: Settings, libraries: Iterable[str], *data: str | int) -> dict[str, Result]:
    return {name: measure(search, name, *data, settings.threads) for name in ("lowdim", *libraries)}


def verdict(runs: dict[str, Result], target: float) -> Iterator[str]:
    ours, *peers = (run.seconds or 0 for run in runs.values())
    yield results(runs)
    yield targets(at_least("Speed over the faster peer", ratio(min(peers) or None, ours), target))


@case("neighbors-fashion", "Neighbours: Fashion-MNIST")
def fashion(settings: Settings) -> Iterator[str]:
    n_rows = settings.size(70_000, 2000)
    runs = race(settings, ["faiss"], "fashion", n_rows, 784)
    tenth = measure(search, "scikit-learn", "fashion", n_rows, 784, settings.threads, 10)
    runs["scikit-learn, extrapolated"] = replace(tenth, seconds=ratio(tenth.seconds, 0.1))
    yield (
        f"The {K} neighbours of each of {n_rows:,} × 784 rows, index included. faiss gets float32, "
        "the others float64. scikit-learn's brute force takes minutes, so its figure is ten times "
        "its time for a tenth of the queries. Recall is against direct differences, on 50 rows."
    )
    yield from verdict(runs, 5)


@case("neighbors-noise", "Neighbours: nothing to prune")
def noise(settings: Settings) -> Iterator[str]:
    n_rows = settings.size(20_000, 1000)
    for n_cols in (16, 128, 784):
        yield f"Gaussian noise, {n_rows:,} × {n_cols}."
        yield from verdict(race(settings, ["scikit-learn", "faiss"], "noise", n_rows, n_cols), 1)


@case("neighbors-million", "Neighbours: a million rows of three columns")
def million(settings: Settings) -> Iterator[str]:
    n_rows = settings.size(1_000_000, 10_000)
    for title, name in (("A Swiss roll", "roll"), ("A filled cube", "cube")):
        yield f"{title}, {n_rows:,} × 3."
        yield from verdict(race(settings, ["cKDTree", "pykdtree"], name, n_rows, 3), 3)
