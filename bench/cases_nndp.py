"""NNDP against metric MDS, PCA, its NumPy reference and a twin in PyTorch."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import lowdim
import nndp_contenders as contenders
from cases import Settings, case
from measure import measure, quality
from report import at_least, at_most, cell, ratio, results, table, targets


@case("nndp-gradient", "NNDP: one loss and gradient")
def gradient(settings: Settings) -> Iterator[str]:
    n_rows = settings.size(5000, 500)
    ours = measure(contenders.loss_and_gradient, "nndp", n_rows)
    theirs = measure(contenders.loss_and_gradient, "reference", n_rows)
    yield f"The paper's network on all pairs of {n_rows:,} × 50, at α = 0.5, distances cached."
    yield results({"lowdim": ours, "NumPy reference": theirs})
    yield targets(at_least("Speed over the reference", ratio(theirs.seconds, ours.seconds), 30))


@case("nndp-digits", "NNDP: digits")
def digits(settings: Settings) -> Iterator[str]:
    n_rows = settings.size(1797, 300)
    ours, mds, pca = (
        measure(contenders.embed, m, "digits", n_rows) for m in ("nndp", "mds", "pca")
    )
    s_gd2 = measure(contenders.embed_by_s_gd2, "digits", n_rows)
    yield f"`fit_transform` of {n_rows:,} × 64. The time of s_gd2 includes its `pdist`."
    yield results({"lowdim": ours, "scikit-learn MDS": mds, "s_gd2.mds_direct": s_gd2, "PCA": pca})
    yield targets(
        at_most("ε over scikit-learn's", ratio(ours["ε"], mds["ε"]), 1.005),
        at_least("Speed over scikit-learn", ratio(mds.seconds, ours.seconds), 5),
        at_least("Speed over s_gd2", ratio(s_gd2.seconds, ours.seconds), 2),
    )


@case("nndp-fashion", "NNDP: Fashion-MNIST against MDS")
def fashion(settings: Settings) -> Iterator[str]:
    n_rows = settings.size(10_000, 500)
    ours, mds, pca = (
        measure(contenders.embed, m, "fashion", n_rows) for m in ("nndp", "mds", "pca")
    )
    yield f"`fit_transform` of the first {n_rows:,} images."
    yield results({"lowdim": ours, "scikit-learn MDS": mds, "PCA": pca})
    yield targets(
        at_most("ε over scikit-learn's", ratio(ours["ε"], mds["ε"]), 1.01),
        at_least("Speed over scikit-learn", ratio(mds.seconds, ours.seconds), 50),
        at_most("Memory over scikit-learn's", ratio(ours.peak_mb, mds.peak_mb), 0.1),
    )


@case("nndp-unseen", "NNDP: placing unseen images")
def unseen(settings: Settings) -> Iterator[str]:
    n_rows = settings.size(70_000, 2100)
    ours, pca = (measure(contenders.place_unseen, method, n_rows) for method in ("nndp", "pca"))
    twin = measure(contenders.place_unseen, "torch", n_rows, ours["Steps"], 512)
    yield (
        f"Map {n_rows * 6 // 7:,} Fashion-MNIST images and place {n_rows // 7:,} others. The "
        "PyTorch twin has the same encoder, batches and steps; lowdim also fits its decoder."
    )
    yield results({"lowdim": ours, "PyTorch twin": twin, "PCA": pca})
    yield targets(
        at_most("ε over PCA's", ratio(ours["ε, unseen"], pca["ε, unseen"]), 0.925),
        at_least("Speed over PyTorch", ratio(twin.seconds, ours.seconds), 4),
    )


@case("nndp-millions", "NNDP: millions of rows")
def millions(settings: Settings) -> Iterator[str]:
    sizes = settings.size(1_000_000, 20_000), settings.size(10_000_000, 200_000)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "clusters.npy"
        contenders.write_clusters(path, sizes[1])
        runs = {size: measure(contenders.embed_memory_map, path, size) for size in sizes}
    yield (
        "`fit_transform` of a float32 memory map of 50 columns, with ε on 5,000 rows. The peak "
        "includes the mapped file."
    )
    yield results({f"{size:,} rows": run for size, run in runs.items()})
    rows = [
        at_most("Time for ten times the rows", ratio(*(runs[s].seconds for s in sizes[::-1])), 10)
    ]
    for size, run in runs.items():
        beyond = None if run.added_mb is None else run.added_mb - run["Output MB"]
        rows.append(at_most(f"{size:,} rows: ε over PCA's", ratio(run["ε"], run["PCA's ε"]), 1))
        rows.append(at_most(f"{size:,} rows: MB beyond the output", beyond, 500))
    yield targets(*rows)


@case("nndp-large", "NNDP: ten times the usual size")
def large(settings: Settings) -> Iterator[str]:
    rows = []
    for title, kind, n_rows, n_cols, parameters in (
        ("Usual", "dense", 10_000, 1000, {}),
        ("More rows", "dense", 100_000, 1000, {}),
        ("More columns", "dense", 10_000, 10_000, {}),
        ("20 components", "dense", 10_000, 1000, {"n_components": 20}),
        ("Sparse", "sparse", 100_000, 100_000, {}),
        ("All pairs", "dense", 10_000, 50, {"solver": "lbfgs"}),
        ("Precomputed", "table", 2000, 50, {"metric": "precomputed"}),
        ("Geodesic", "roll", 100_000, 3, {"metric": "geodesic"}),
    ):
        n_rows = settings.size(n_rows, n_rows // 20)
        run = measure(contenders.embed_large, kind, n_rows, n_cols, parameters)
        rows.append([title, n_rows, n_cols, run.failure or run.seconds, run.added_mb, run["ε"]])
    yield (
        "`fit` on Gaussian columns of falling variance. The sparse rows have up to 50 entries, the "
        "precomputed distances are condensed, and the geodesic ones are on a Swiss roll."
    )
    yield table(["", "Rows", "Columns", "Seconds", "MB beyond the input", "ε"], rows)


@case("nndp-one-row", "NNDP: placing one row")
def one_row(settings: Settings) -> Iterator[str]:
    rows, verdicts = [], []
    for title, name in (("Digits", "digits"), ("Fashion-MNIST", "fashion")):
        ours, pca = (measure(contenders.place_one_row, method, name) for method in ("nndp", "pca"))
        times = [ratio(run.seconds, contenders.ONE_ROW_CALLS / 1e6) for run in (ours, pca)]
        rows.append([title, *times, ours["difference"]])
        verdicts.append(at_most(f"{title}: time over PCA's", ratio(ours.seconds, pca.seconds), 2))
    yield table(["", "lowdim, µs", "PCA, µs", "Difference from the row in a batch"], rows)
    yield targets(*verdicts)


@case("nndp-pairs", "NNDP: the pair kernel")
def pairs(settings: Settings) -> Iterator[str]:
    n_rows = settings.size(10_000, 1000)
    rates: dict[tuple[str, str], list[float]] = {}
    for level in lowdim.build_info()["simd_available"]:
        # A pass takes milliseconds, so one spell of other work on the host would decide the ratio.
        for threads in (1, 2) * 5:
            options = "--rows", n_rows, "--threads", threads, "--repeats", 5
            for line in settings.run_program("pairs", *options, simd=level):
                best = rates.setdefault((line["work"], level), [0, 0])
                best[threads - 1] = max(best[threads - 1], float(line["rate"]))
    rows = [[*key, one, two, two / one] for key, (one, two) in rates.items()]
    yield "Loss and gradient, in billions of pairs a second; the best of five alternating rounds."
    yield table(["", "SIMD", "1 thread", "2 threads", "Ratio"], rows)
    ratios = [
        two / one
        for (_, level), (one, two) in rates.items()
        if level == lowdim.build_info()["simd"]
    ]
    yield targets(at_least("From 1 thread to 2, at the best level", min(ratios, default=None), 1.7))


@case("nndp-decoder", "NNDP: rebuilding unseen rows")
def decoder(settings: Settings) -> Iterator[str]:
    rows, ratios = [], []
    for title, name, n_rows in (
        ("Digits", "digits", None),
        ("Fashion-MNIST", "fashion", settings.size(10_000, 1000)),
    ):
        for m in (2, 10):
            errors = [
                quality(contenders.rebuild(how, name, n_rows, m))["error"]
                for how in ("nndp", "pca")
            ]
            rows.append([title, m, *errors])
            ratios.append(at_most(f"{title}, {m}: error over PCA's", ratio(*errors), 1))
    yield "The error of `inverse_transform(transform(X))`, over that of the mean row."
    yield table(["", "Components", "lowdim", "PCA"], rows)
    yield targets(*ratios)


@case("nndp-defaults", "NNDP: the defaults on other data")
def defaults(settings: Settings) -> Iterator[str]:
    rows = []
    for name in list(contenders.OTHER_SETS)[: settings.size(len(contenders.OTHER_SETS), 2)]:
        ours, mds, pca = (quality(contenders.embed(m, name))["ε"] for m in ("nndp", "mds", "pca"))
        rows.append([name, *(cell(error, 4) for error in (ours, mds, pca, ours / mds))])
    yield "The distance error ε on sets of 150 to 1,000 rows."
    yield table(["", "lowdim", "scikit-learn MDS", "PCA", "lowdim over MDS"], rows)
