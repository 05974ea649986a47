"""NeighborMap against UMAP, PaCMAP and openTSNE."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier

import lowdim
from cases import Settings, case
from map_scores import scores
from measure import Job, Result, measure
from real_data import FOLDER, labelled, large
from report import at_least, at_most, ratio, results, table, targets

PEERS = ["UMAP", "PaCMAP", "openTSNE"]
#: UMAP with `compatibility_layout=False`, which searches with rinnd.
FAST = "fast UMAP"
SAMPLING_SECONDS = 0.01
SMALL = ["digits", "cells", "text", "credit"]


def mapper(
    library: str, threads: int, seed: int = 0, metric: str = "euclidean"
) -> Callable[[Any], Any]:
    """With its defaults. UMAP gets no seed, since one would hold it to a single thread.

    Rows for the cosine have length 1, so the peers may use Euclidean distances, which are quicker.
    """
    if "UMAP" in library:
        import umap

        chosen = {"compatibility_layout": False} if library == FAST else {}
        return lambda X: umap.UMAP(n_jobs=threads, **chosen).fit_transform(X)
    if library == "PaCMAP":
        import pacmap

        return lambda X: pacmap.PaCMAP().fit_transform(X)
    if library == "openTSNE":
        import openTSNE

        def narrow(X: Any) -> Any:
            return PCA(50, random_state=0).fit_transform(X) if X.shape[1] > 500 else X

        return lambda X: np.array(openTSNE.TSNE(n_jobs=threads, random_state=seed).fit(narrow(X)))
    return lowdim.NeighborMap(metric=metric, random_state=seed, n_jobs=threads).fit_transform


def warm_up(library: str, threads: int, n_rows: int) -> None:
    # UMAP compiles another search from 4,096 rows up.
    if "MAP" in library:
        for count in (4200,) if "UMAP" in library and n_rows > 4096 else (300,):
            mapper(library, threads)(labelled("fashion", count)[0][:, 400:420].copy())


def mapping(library: str, names: list[str], n_rows: int, threads: int, n_seeds: int = 1) -> Job:
    """The time is that of one map of each data set. The scores are means over the sets, of their
    medians over the seeds. The first maps are kept for bench/map_pictures.py."""
    sets = [labelled(name, n_rows) for name in names]
    metric = "cosine" if names == ["sentences"] else "euclidean"
    warm_up(library, threads, n_rows)

    def judge(maps: list[Any]) -> dict[str, float]:
        medians = []
        FOLDER.mkdir(exist_ok=True)
        for name, (X, labels), Y in zip(names, sets, maps, strict=True):
            np.save(FOLDER / f"map-{name}-{library}.npy", Y)
            others = [mapper(library, threads, seed, metric)(X) for seed in range(1, n_seeds)]
            each = [scores(X, labels, np.asarray(map_, float)) for map_ in (Y, *others)]
            medians.append({key: np.median([found[key] for found in each]) for key in each[0]})
        return {key: float(np.mean([found[key] for found in medians])) for key in medians[0]}

    return Job(lambda: [mapper(library, threads, 0, metric)(X) for X, _ in sets], judge)


def race(
    settings: Settings, peers: Iterable[str], names: list[str], n_rows: int
) -> dict[str, Result]:
    ours = measure(mapping, "lowdim", names, n_rows, settings.threads, 3)
    return {"lowdim": ours} | {
        peer: measure(mapping, peer, names, n_rows, settings.threads) for peer in peers
    }


def speeds(runs: dict[str, Result], wanted: dict[str, float]) -> Iterator[list[str]]:
    for peer, target in wanted.items():
        yield at_least(
            f"Speed over {peer}", ratio(runs[peer].seconds, runs["lowdim"].seconds), target
        )


def qualities(run: Result, *wanted: float) -> Iterator[list[str]]:
    for (name, value), target in zip(run.quality.items(), wanted, strict=False):
        yield at_least(name, value, target)


@case("map-fashion", "NeighborMap: Fashion-MNIST")
def fashion(settings: Settings) -> Iterator[str]:
    n_rows = settings.size(70_000, 1000)
    runs = race(settings, [FAST], ["fashion"], n_rows)
    yield f"Fashion-MNIST, {n_rows:,} × 784 in float32."
    yield results(runs)
    yield targets(
        *speeds(runs, {FAST: 2.5}),
        at_most("Memory over the peer's", ratio(runs["lowdim"].peak_mb, runs[FAST].peak_mb), 1),
        *qualities(runs["lowdim"], 0.30, 0.44, 0.84, 0.17, 0.66),
        at_most("Torn", runs["lowdim"]["Torn"], 0.08),
    )


@case("map-peers", "NeighborMap: slower peers on Fashion-MNIST")
def slower_peers(settings: Settings) -> Iterator[str]:
    n_rows = settings.size(70_000, 1000)
    yield "The same images. openTSNE's time includes a PCA to 50 columns."
    yield results(
        {peer: measure(mapping, peer, ["fashion"], n_rows, settings.threads) for peer in PEERS}
    )


@case("map-sentences", "NeighborMap: sentence vectors")
def sentences(settings: Settings) -> Iterator[str]:
    runs = race(settings, [FAST], ["sentences"], settings.size(70_000, 1000))
    yield (
        "Debian's 60,000 package descriptions through all-MiniLM-L6-v2, which gives 384 columns, "
        "by the cosine. The labels are the sections that Debian's maintainers gave them."
    )
    yield results(runs)
    yield targets(*speeds(runs, {FAST: 1.5}), *qualities(runs["lowdim"], 0.40))


@case("map-small", "NeighborMap: digits, cells, texts and a credit table")
def small(settings: Settings) -> Iterator[str]:
    runs = race(settings, [FAST], SMALL[: settings.size(4, 1)], settings.size(5000, 300))
    yield (
        "The total time and the mean scores on four sets of 700 to 4,454 rows: scikit-learn's "
        "digits; 50 principal components of blood cells (10x Genomics; Zheng et al. 2017); "
        "sentence vectors of package descriptions, labelled with the sections that Debian's "
        "maintainers gave them; and `credit_data` of R's modeldata, standardised and one-hot."
    )
    yield results(runs)
    yield targets(
        *speeds(runs, {FAST: 2.5}),
        *qualities(runs["lowdim"], 0.46, 0.485, 0.825, 0.23, 0.45),
    )


@case("map-million", "NeighborMap: a million rows")
def million(settings: Settings) -> Iterator[str]:
    n_rows = settings.size(1_000_000, 5000)
    tenth, ours, peer = (
        measure(mapping, library, ["shifted"], count, settings.threads, timeout=1800)
        for library, count in (("lowdim", n_rows // 10), ("lowdim", n_rows), (FAST, n_rows))
    )
    yield (
        f"Fashion-MNIST shifted by a pixel or two, on principal components: {n_rows:,} × 50. By "
        "their defaults both use 15 neighbours here, and lowdim uses 30 for the tenth."
    )
    yield results({"lowdim": ours, FAST: peer, "lowdim, the first tenth": tenth})
    yield targets(
        *speeds({"lowdim": ours, FAST: peer}, {FAST: 2.5}),
        at_most("Time over that of a tenth", ratio(ours.seconds, tenth.seconds), 12),
        at_least("Accuracy", ours["Accuracy"], (tenth["Accuracy"] or 0) - 0.005),
    )


def sharing(n_rows: int, threads: int) -> Job:
    """Samples the process's CPU time, to find the moments at which only one thread works."""
    X = labelled("shifted", n_rows)[0]

    def run() -> NDArray[np.float64]:
        clocks = []
        with ThreadPoolExecutor(1) as pool:
            fit = pool.submit(lowdim.NeighborMap(random_state=0, n_jobs=threads).fit, X)
            while wait([fit], SAMPLING_SECONDS).not_done:
                clocks.append((time.perf_counter(), time.process_time()))
            fit.result()
        return np.diff(clocks, axis=0)

    def judge(steps: NDArray[np.float64]) -> dict[str, float]:
        wall, cpu = steps.T
        serial = np.clip((threads * wall - cpu) / max(threads - 1, 1), 0, wall)
        is_serial = serial > wall / 2
        stretches = np.bincount(np.cumsum(~is_serial), serial * is_serial)
        return {"All serial": serial.sum(), "Longest": stretches.max()}

    return Job(run, judge)


@case("map-serial", "NeighborMap: the serial share")
def serial(settings: Settings) -> Iterator[str]:
    n_rows = settings.size(1_000_000, 5000)
    alone, shared = (measure(sharing, n_rows, threads) for threads in (1, settings.threads))
    shares = [ratio(shared[name], alone.seconds) for name in ("All serial", "Longest")]
    yield (
        f"The {n_rows:,} shifted images. The serial time is that in which a thread idles, from the "
        f"CPU time of a fit on {settings.threads} threads, read every {1e3 * SAMPLING_SECONDS:g} "
        "ms. It is given as a share of the fit on one thread."
    )
    yield table(
        [
            "Seconds on one thread",
            f"On {settings.threads}",
            "Serial in all",
            "Longest serial stage",
        ],
        [[alone.seconds, shared.seconds, *(f"{share or 0:.1%}" for share in shares)]],
    )
    yield targets(at_most("The longest serial stage", shares[1], 0.05))


def growing(name: str, n_rows: int, threads: int) -> Job:
    X = large(name, n_rows)
    metric = "cosine" if name == "sentences" else "euclidean"
    model = lowdim.NeighborMap(metric=metric, random_state=0, n_jobs=threads)

    def judge(_: Any) -> dict[str, Any]:
        FOLDER.mkdir(exist_ok=True)
        np.save(FOLDER / f"map-{name}-{n_rows}.npy", model.embedding_.astype(np.float32))
        found = model.plan_.get("search_recall", 1)
        return {
            "Neighbours": model.n_neighbors_,
            "Recall of the search": found,
            "`neighbor_recall_`": model.neighbor_recall_,
        }

    return Job(lambda: model.fit(X), judge)


def growth(
    settings: Settings, name: str, n_rows: int, most: float, most_mb: float | None = None
) -> Iterator[str]:
    runs = {
        f"{count:,} rows": measure(growing, name, count, settings.threads, timeout=3600)
        for count in (n_rows // 10, n_rows)
    }
    tenth, whole = runs.values()
    yield results(runs)
    yield targets(
        at_most("Time over that of a tenth", ratio(whole.seconds, tenth.seconds), most),
        *([at_most("Peak MB", whole.peak_mb, most_mb)] if most_mb else []),
    )


@case("map-noise", "NeighborMap: plain noise")
def noise(settings: Settings) -> Iterator[str]:
    yield "40 columns of Gaussian noise, in which no search can rule out many pairs."
    yield from growth(settings, "noise", settings.size(200_000, 5000), 15)


@case("map-half", "NeighborMap: two million rows of float16")
def half(settings: Settings) -> Iterator[str]:
    yield (
        "The sentence vectors, repeated with noise, in a memory map. The peak memory includes the "
        "mapped file, which takes 768 bytes a row."
    )
    n_rows = settings.size(2_000_000, 5000)
    yield from growth(settings, "sentences", n_rows, 13, 3000 + 768e-6 * n_rows)


@case("map-ten-million", "NeighborMap: ten million rows")
def ten_million(settings: Settings) -> Iterator[str]:
    yield "The shifted images, repeated with noise, in a memory map of 200 bytes a row."
    n_rows = settings.size(10_000_000, 5000)
    run = measure(growing, "shifted", n_rows, settings.threads, timeout=3600)
    yield results({f"{n_rows:,} rows": run})
    yield targets(at_most("Peak MB", run.peak_mb, 12_000))


def placing(library: str, n_rows: int, threads: int) -> Job:
    X, labels = labelled("fashion", n_rows)
    cut = n_rows * 6 // 7
    if library == "UMAP":
        import umap

        model = umap.UMAP(n_jobs=threads).fit(X[:cut])
    else:
        model = lowdim.NeighborMap(random_state=0, n_jobs=threads).fit(X[:cut])
    model.transform(X[cut : cut + 200])

    def judge(Y: Any) -> dict[str, float]:
        times = []
        for row in X[cut : cut + 20]:
            start = time.perf_counter()
            model.transform(row[None])
            times.append(time.perf_counter() - start)
        vote = KNeighborsClassifier(10).fit(model.embedding_, labels[:cut])
        return {
            "ms for one row": 1e3 * float(np.median(times)),
            "Accuracy": vote.score(Y, labels[cut:]),
            "Accuracy of fitted rows": vote.score(None, labels[:cut]),
        }

    return Job(lambda: model.transform(X[cut:]), judge)


@case("map-transform", "NeighborMap: placing new rows")
def transform(settings: Settings) -> Iterator[str]:
    n_rows = settings.size(70_000, 2100)
    ours, peer = (measure(placing, name, n_rows, settings.threads) for name in ("lowdim", "UMAP"))
    yield f"`transform` of {n_rows // 7:,} images, on a map of {n_rows * 6 // 7:,} others."
    yield results({"lowdim": ours, "UMAP": peer})
    one_row = (replace(run, seconds=run["ms for one row"]) for run in (ours, peer))
    yield targets(
        *speeds({"lowdim": ours, "UMAP": peer}, {"UMAP": 5}),
        *speeds(
            dict(zip(("lowdim", "UMAP, one row"), one_row, strict=True)), {"UMAP, one row": 20}
        ),
    )
