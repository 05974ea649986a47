"""The contenders of the ordination cases. Each makes its own input, in its own process."""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.isotonic import isotonic_regression
from sklearn.manifold import smacof

import lowdim
from measure import Job, Result

N_AXES = 3


def counts(n_sites: int, n_species: int = 200) -> NDArray[np.float64]:
    """Poisson counts of species with Gaussian responses to three gradients."""
    generator = np.random.default_rng(0)
    optima = generator.uniform(size=(n_species, 3)) * [3, 2, 1]
    peaks = generator.lognormal(1, 1, n_species)
    sites = generator.uniform(size=(n_sites, 3)) * [3, 2, 1]
    return generator.poisson(peaks * np.exp(-2 * cdist(sites, optima, "sqeuclidean"))).astype(float)


def stress(given: NDArray[Any], Y: NDArray[Any]) -> float:
    """Stress-1 with weak ties, measured in the same way for every contender."""
    distances = pdist(Y)
    distances = distances[np.lexsort((distances, given))]
    misses = distances - isotonic_regression(distances)
    return float(np.linalg.norm(misses) / np.linalg.norm(distances))


def run_r(code: str) -> NDArray[np.float64]:
    """The table of numbers that some R code, with vegan loaded, prints."""
    command = ["Rscript", "-e", f"suppressMessages(library(vegan)); {code}"]
    return np.loadtxt(subprocess.check_output(command, text=True).splitlines())


def vegan_data(name: str) -> NDArray[np.float64]:
    return run_r(f"data({name}); write.table({name}, row.names=FALSE, col.names=FALSE)")


def meta_mds(name: str) -> float:
    options = "autotransform=FALSE, try=200, trymax=200, trace=0"
    return float(run_r(f"data({name}); set.seed(0); cat(metaMDS({name}, {options})$stress)"))


def classical_start(X: NDArray[Any]) -> NDArray[Any]:
    return lowdim.PCoA(metric="braycurtis").fit_transform(X)


def mono_mds(n_items: int) -> Result:
    """One start of the engine of metaMDS, timed within R."""
    X = counts(n_items)
    given = pdist(X, "braycurtis")
    with tempfile.TemporaryDirectory() as folder:
        given.tofile(Path(folder, "d"))
        classical_start(X).T.tofile(Path(folder, "y"))
        output = run_r(
            f"d <- structure(readBin('{folder}/d', 'double', {len(given)}), Size={n_items}, "
            f"class='dist'); y <- matrix(readBin('{folder}/y', 'double', {2 * n_items}), ncol=2); "
            "t <- system.time(m <- monoMDS(d, y))[['elapsed']]; "
            "write.table(rbind(t, m$points), row.names=FALSE, col.names=FALSE)"
        )
    return Result(output[0, 0], quality={"Stress": stress(given, output[1:])})


def nonmetric(library: str, n_items: int, threads: int) -> Job:
    X = counts(n_items)
    given = pdist(X, "braycurtis")
    table, start = squareform(given), classical_start(X)

    def run() -> Any:
        if library == "lowdim":
            model = lowdim.NonMetricMDS(metric="precomputed", n_init=1, n_jobs=threads)
            return model.fit_transform(table)
        return smacof(table, metric=False, init=start, n_init=1)[0]

    return Job(run, lambda Y: {"Stress": stress(given, Y)})


def nonmetric_of_rows(n_items: int, threads: int) -> Job:
    X = counts(n_items)
    model = lowdim.NonMetricMDS(metric="braycurtis", n_init=1, n_jobs=threads)
    return Job(lambda: model.fit(X), lambda m: {"Stress": m.stress_, "Iterations": m.n_iter_})


def pcoa(solver: str, n_items: int, threads: int) -> Job:
    """scikit-bio's DistanceMatrix is made, and so checked, before the clock starts."""
    from skbio import DistanceMatrix
    from skbio.stats.ordination import pcoa as their_pcoa

    table = DistanceMatrix(squareform(pdist(counts(n_items), "braycurtis")))

    def run() -> tuple[Any, Any]:
        if solver == "lowdim":
            model = lowdim.PCoA(N_AXES, metric="precomputed", n_jobs=threads).fit(table)
            return model.embedding_, model.explained_variance_ratio_
        result = their_pcoa(table, method=solver, dimensions=N_AXES, seed=0)
        return result.samples.to_numpy(), result.proportion_explained.to_numpy()

    return Job(run, lambda result: {"axes": result[0], "shares": result[1]})


def pcoa_of_rows(n_items: int, n_landmarks: str | int | None, threads: int) -> Job:
    X = counts(n_items)
    model = lowdim.PCoA(N_AXES, metric="braycurtis", n_landmarks=n_landmarks, n_jobs=threads)
    return Job(
        lambda: model.fit(X),
        lambda m: {"axes": m.embedding_, "shares": m.explained_variance_ratio_},
    )
