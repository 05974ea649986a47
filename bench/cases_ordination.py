"""PCoA and non-metric MDS against R's vegan, scikit-learn and scikit-bio."""

import shutil
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import lowdim
import ordination_contenders as contenders
from cases import Settings, case
from measure import Result, measure
from report import cell, results, table

NO_R = "R is not installed"


@case("nonmetric-vegan", "Non-metric MDS: vegan's data")
def vegan(settings: Settings) -> Iterator[str]:
    if not shutil.which("Rscript"):
        yield f"{NO_R}."
        return
    rows = []
    for name in ("dune", "varespec", "BCI"):
        X = contenders.vegan_data(name)
        models = (lowdim.NonMetricMDS(metric="braycurtis", random_state=seed) for seed in range(10))
        worst = max(model.fit(X).stress_ for model in models)
        rows.append([name, len(X), cell(worst, 5), cell(contenders.meta_mds(name), 5)])
    yield "Stress-1 on Bray-Curtis dissimilarities of the untransformed counts."
    yield table(["", "Sites", "lowdim, worst of ten seeds", "metaMDS, best of 200 starts"], rows)


@case("nonmetric-peers", "Non-metric MDS: one start")
def one_start(settings: Settings) -> Iterator[str]:
    n_items = settings.size(2000, 200)
    runs = {
        library: measure(contenders.nonmetric, library, n_items, settings.threads)
        for library in ("lowdim", "scikit-learn")
    }
    has_r = shutil.which("Rscript")
    runs["vegan's monoMDS"] = contenders.mono_mds(n_items) if has_r else Result(failure=NO_R)
    yield (
        f"The Bray-Curtis table of {n_items:,} simulated sites, from classical scaling, which "
        "only lowdim's time includes. lowdim descends on levels of dissimilarity, and the peers on "
        "every rank; the stress of all three maps is measured exactly. vegan has one thread."
    )
    yield results(runs)


@case("nonmetric-growth", "Non-metric MDS: more items")
def growth(settings: Settings) -> Iterator[str]:
    rows = []
    for n_items in (settings.size(2000, 200), settings.size(10_000, 400)):
        run = measure(contenders.nonmetric_of_rows, n_items, settings.threads)
        rows.append([n_items, run.seconds, run.added_mb, run["Iterations"], run["Stress"]])
    yield "One start, from counts of 200 species."
    yield table(["Sites", "Seconds", "Added MB", "Iterations", "Stress"], rows)


def against(exact: Result, run: Result) -> Result:
    """With its largest errors as its quality."""
    if exact.failure or run.failure:
        return replace(run, quality={})
    signs = np.sign((run["axes"] * exact["axes"]).sum(axis=0))
    axes = np.abs(signs * run["axes"] - exact["axes"]).max() / np.abs(exact["axes"]).max()
    shares = np.abs(run["shares"] - exact["shares"]).max()
    return replace(run, quality={"Error of axes": f"{axes:.1e}", "Of shares": f"{shares:.1e}"})


@case("pcoa-table", "PCoA: a table of distances")
def of_table(settings: Settings) -> Iterator[str]:
    n_items = settings.size(5000, 300)
    solvers = {"lowdim": "lowdim", "scikit-bio, exact": "eigh", "scikit-bio, randomised": "fsvd"}
    runs = {n: measure(contenders.pcoa, s, n_items, settings.threads) for n, s in solvers.items()}
    yield (
        f"Three axes of the Bray-Curtis table of {n_items:,} simulated sites. Errors are the "
        "largest, against the exact solver; those of the axes are relative to the largest "
        "coordinate. Only lowdim's time includes checking the table."
    )
    yield results({name: against(runs["scikit-bio, exact"], run) for name, run in runs.items()})


@case("pcoa-rows", "PCoA: from counts")
def of_rows(settings: Settings) -> Iterator[str]:
    many, few = settings.size(50_000, 500), settings.size(10_000, 300)
    large = measure(contenders.pcoa_of_rows, many, "auto", settings.threads)
    exact, rough = (
        measure(contenders.pcoa_of_rows, few, n, settings.threads) for n in (None, 4000)
    )
    yield (
        "Three axes of counts of 200 species, by Bray-Curtis. The default at the larger size is "
        "4,000 landmarks. Their errors, as above, are measured at the smaller one."
    )
    yield results(
        {
            f"{few:,} sites, exact": against(exact, exact),
            f"{few:,} sites, landmarks": against(exact, rough),
            f"{many:,} sites, landmarks": replace(large, quality={}),
        }
    )
