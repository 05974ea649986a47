"""AffineLLE and the other graph methods against their peers. The peers use 12 neighbours."""

import math
import os
from collections.abc import Iterator

import graph_contenders as contenders
from cases import Settings, case
from graph_contenders import map_images, unroll, unroll_beside_standard, unroll_samples
from measure import Result, measure
from report import at_least, at_most, ratio, results, table, targets

OURS = "lowdim.AffineLLE"
THEIRS = "sklearn.LocallyLinearEmbedding"
EVERY_ROW = {"n_landmarks": None}


def _peer(**parameters: object) -> dict[str, object]:
    """scikit-learn's neighbour search takes its threads from `n_jobs`."""
    return {"n_jobs": int(os.environ["OMP_NUM_THREADS"]), **parameters}


@case("lle-reference", "AffineLLE: against the NumPy reference")
def against_reference(settings: Settings) -> Iterator[str]:
    n_rows = settings.size(3000, 600)
    ours, theirs = (measure(unroll, name, {}, n_rows) for name in (OURS, "reference.AffineLLE"))
    yield f"A roll of {n_rows:,} rows, with the defaults."
    yield results({"lowdim": ours, "NumPy reference": theirs})
    yield targets(at_least("Speed over the reference", ratio(theirs.seconds, ours.seconds), 50))


@case("lle-standard", "AffineLLE: standard LLE against its peers")
def standard(settings: Settings) -> Iterator[str]:
    n_rows = settings.size(100_000, 3000)
    plain = {"method": "standard", "whiten": False, **EVERY_ROW}
    ours = measure(unroll, OURS, plain, n_rows)
    theirs = measure(unroll_beside_standard, THEIRS, _peer(random_state=0), n_rows)
    tapkee = measure(unroll_beside_standard, "tapkee", {}, n_rows, timeout=360)
    yield (
        f'A roll of {n_rows:,} rows, with `method="standard", whiten=False, n_landmarks=None`. '
        "The angle is the largest between a map's subspace and lowdim's, in radians."
    )
    yield results({"lowdim": ours, "scikit-learn": theirs, "tapkee": tapkee})
    yield targets(
        at_most("Angle to scikit-learn's map", theirs["Angle"], 1e-3),
        at_least("Speed over scikit-learn", ratio(theirs.seconds, ours.seconds), 80),
        at_most("Memory over scikit-learn's", ratio(ours.peak_mb, theirs.peak_mb), 0.5),
    )


@case("lle-large", "AffineLLE: millions of rows")
def large(settings: Settings) -> Iterator[str]:
    base = settings.size(100_000, 3000)
    small, big = (measure(unroll, OURS, EVERY_ROW, n_rows) for n_rows in (base, 10 * base))
    sampled, huge = (measure(unroll, OURS, {}, n_rows) for n_rows in (10 * base, 100 * base))
    single = measure(unroll, OURS, {"method": "standard", **EVERY_ROW}, base)
    yield (
        "Rolls, with the default method. The defaults solve on centroids at these sizes, and place "
        "the rows among them. The peak memory includes the input and the output. At the smallest "
        "size the patches are also aligned."
    )
    yield results(
        {
            f"{base:,}, every row, standard method": single,
            f"{base:,}, every row solved for": small,
            f"{10 * base:,}, every row solved for": big,
            f"{10 * base:,}, defaults": sampled,
            f"{100 * base:,}, defaults": huge,
        }
    )
    yield targets(
        at_least("Every row: R²", big["R²"], 0.99),
        at_most("Every row: time for 10 times the rows", ratio(big.seconds, small.seconds), 25),
        at_most("The same, over the standard method", ratio(big.seconds, single.seconds), 25),
        at_most("Every row: peak MB", big.peak_mb, 3500),
        at_least("Defaults: R²", huge["R²"], 0.98),
        at_most("Defaults: time for 10 times the rows", ratio(huge.seconds, sampled.seconds), 10),
        at_most("Defaults: peak MB", huge.peak_mb, 2000),
    )


@case("lle-images", "AffineLLE: images")
def images(settings: Settings) -> Iterator[str]:
    some, every = settings.size(10_000, 1000), settings.size(70_000, 2000)
    digits, fashion = (
        [
            measure(map_images, name, parameters, data, some)
            for name, parameters in ((OURS, {}), (THEIRS, _peer(random_state=0)))
        ]
        for data in ("digits", "fashion")
    )
    whole = measure(contenders.map_all_images, every)
    search = measure(contenders.search_images_by_scikit_learn, every)
    yield "The accuracy is that of 5 nearest neighbours on the 2-D map, by 5-fold cross-validation."
    yield results(
        {
            "Digits: lowdim": digits[0],
            "Digits: scikit-learn": digits[1],
            f"Fashion-MNIST, {some:,}: lowdim": fashion[0],
            f"Fashion-MNIST, {some:,}: scikit-learn": fashion[1],
            f"Fashion-MNIST, {every:,}: lowdim, every row, converged": whole,
        }
    )
    accuracies = (result["5-NN accuracy"] for result in digits)
    yield targets(
        at_least("Digits: accuracy over scikit-learn's", ratio(*accuracies), 1),
        at_most("All images: time over that search", ratio(whole.seconds, search.seconds), 0.5),
        at_most("All images: peak MB", whole.peak_mb, 2000),
    )


@case("lle-noise", "AffineLLE: noise")
def noisy(settings: Settings) -> Iterator[str]:
    n_rows = settings.size(100_000, 5000)
    least = {0.05: 0.97, 0.2: 0.95, 0.5: 0.8}
    fits = {noise: measure(unroll, OURS, {}, n_rows, noise) for noise in least}
    every_row = measure(unroll, OURS, EVERY_ROW, n_rows, 0.05)
    yield f"A roll of {n_rows:,} rows with Gaussian noise, with the defaults."
    rows = {f"Noise {noise}": fit for noise, fit in fits.items()}
    yield results(rows | {"Noise 0.05, `n_landmarks=None`": every_row})
    yield targets(*(at_least(f"R² at {noise}", fits[noise]["R²"], least[noise]) for noise in least))


@case("lle-samples", "AffineLLE: small and sheared samples")
def samples(settings: Settings) -> Iterator[str]:
    rows, verdicts = [], []
    for n_rows, k, shear, least in [
        (800, 8, 0, 0.93),
        (1000, 12, 0, 0.97),
        (2000, 12, 0, 0.95),
        (2000, 12, 10, 0.95),
    ][: settings.size(4, 1)]:
        what = f"{n_rows:,} rows, k = {k}" + (f", shear {shear}" if shear else "")
        ours, theirs = (
            measure(unroll_samples, name, {"n_neighbors": k, "random_state": 0}, n_rows, shear)
            for name in (OURS, THEIRS)
        )
        rows.append([what, ours["Median R²"], ours["Worst R²"], theirs["Median R²"]])
        verdicts.append(at_least(what, ours["Median R²"], least))
    yield "R² over ten samples of the roll, with the defaults."
    yield table(["", "lowdim, median", "lowdim, worst", "scikit-learn's LLE, median"], rows)
    yield targets(*verdicts)


@case("graph-alignment", "LTSA and modified LLE")
def alignment(settings: Settings) -> Iterator[str]:
    n_rows = settings.size(20_000, 1500)
    rows: dict[str, Result] = {}
    verdicts = []
    for method in ("ltsa", "modified"):
        ours = measure(unroll, OURS, {"method": method, **EVERY_ROW}, n_rows)
        theirs = measure(unroll, THEIRS, _peer(method=method, random_state=0), n_rows)
        rows |= {f"{method}: lowdim": ours, f"{method}: scikit-learn": theirs}
        speed = ratio(theirs.seconds, ours.seconds)
        verdicts.append(at_least(f"{method}: speed over scikit-learn", speed, 20))
    yield f"A roll of {n_rows:,} rows, with `n_landmarks=None`."
    yield results(rows)
    yield targets(*verdicts)


@case("graph-laplacian", "Laplacian eigenmaps")
def laplacian(settings: Settings) -> Iterator[str]:
    n_rows = settings.size(100_000, 3000)
    ours = measure(contenders.first_mode, "lowdim.LaplacianEigenmaps", {}, n_rows)
    peers = {
        f"`SpectralEmbedding`, {solver}": measure(
            contenders.first_mode,
            "sklearn.SpectralEmbedding",
            _peer(eigen_solver=solver, random_state=0),
            n_rows,
            timeout=45,
        )
        for solver in ("arpack", "amg", "lobpcg")
    }
    fastest = min((peer.seconds for peer in peers.values() if peer.seconds), default=None)
    yield (
        f"A roll of {n_rows:,} rows. Both axes of this method run along so long a sheet, so the "
        "quality is the rank correlation of the first with the arc length."
    )
    yield results({"lowdim": ours} | peers)
    yield targets(at_least("Speed over the fastest", ratio(fastest, ours.seconds), 6))


@case("graph-isomap", "Isomap")
def isomap(settings: Settings) -> Iterator[str]:
    n_rows = settings.size(10_000, 2500)
    ours, big = (measure(unroll, "lowdim.Isomap", {}, size) for size in (n_rows, 100 * n_rows))
    theirs = measure(unroll, "sklearn.Isomap", _peer(), n_rows)
    yield "Rolls. lowdim measures paths from 100 landmarks, and scikit-learn from every row."
    yield results(
        {
            f"{n_rows:,}: lowdim": ours,
            f"{n_rows:,}: scikit-learn": theirs,
            f"{100 * n_rows:,}: lowdim": big,
        }
    )
    yield targets(
        at_least("R²", ours["R²"], 0.99),
        at_least("Speed over scikit-learn", ratio(theirs.seconds, ours.seconds), 30),
        at_most(f"Peak MB at {100 * n_rows:,}", big.peak_mb, 4000),
    )


#: scikit-learn's counterpart of each method, and the settings of which the fastest counts.
REAL_PEERS: dict[str, tuple[str, list[dict[str, object]]]] = {
    "AffineLLE": (THEIRS, [{"eigen_solver": each} for each in ("arpack", "dense")]),
    "LaplacianEigenmaps": (
        "sklearn.SpectralEmbedding",
        [{"eigen_solver": each} for each in ("arpack", "amg", "lobpcg")],
    ),
    "DiffusionMap": ("", []),
    "Isomap": ("sklearn.Isomap", [{"eigen_solver": "arpack"}]),
}


@case("graph-real", "The graph methods on sentence vectors and images")
def real_rows(settings: Settings) -> Iterator[str]:
    few = settings.size(3000, 400)
    sizes = {"fashion": settings.size(70_000, 800), "sentences": 30_000}
    rows = []
    for data in list(sizes)[: settings.size(2, 1)]:
        for method, (peer, choices) in REAL_PEERS.items():
            runs = [
                measure(contenders.map_real_rows, f"lowdim.{method}", {}, data, n_rows)
                for n_rows in (sizes[data], few)
            ]
            theirs = [
                measure(contenders.map_real_rows, peer, _peer(**each), data, few, timeout=60)
                for each in choices
            ]
            runs.append(min(theirs, key=lambda run: run.seconds or math.inf, default=Result()))
            figures = [figure for run in runs for figure in (run.seconds, run["5-NN accuracy"])]
            rows.append([data, method, sizes[data], *figures])
    yield (
        f"Seconds with the defaults, and the 5-neighbour accuracy on the map. On {few:,} rows, "
        "scikit-learn has the fastest of its eigensolvers."
    )
    timed = ("Seconds", f"On {few:,} rows", "scikit-learn")
    yield table(["", "", "Rows", *(name for each in timed for name in (each, "Accuracy"))], rows)
