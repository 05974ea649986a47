"""NNDP(keep="neighbors") on rows that it has not seen, beside UMAP and NeighborMap."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

import lowdim
from cases import Settings, case
from cases_dask import WORKER_MB, local_cluster
from fashion import fashion_mnist
from measure import megabytes
from report import at_least, at_most, table, targets

NETWORK = 'NNDP(keep="neighbors")'
BLOCK_ROWS = 100_000


def held_out(model: Any, X: NDArray[Any], labels: NDArray[Any], n_fitted: int) -> dict[str, Any]:
    old, new = X[:n_fitted], X[n_fitted:]
    start = time.perf_counter()
    model.fit(old)
    fitted = time.perf_counter()
    model.transform(new[:200])  # UMAP compiles here.
    placing = time.perf_counter()
    places = model.transform(new)
    figures = {"Fit, s": fitted - start, "Place, s": time.perf_counter() - placing}
    on_map = KDTree(model.embedding_).query(places, 15)[1]
    in_data = lowdim.nearest_neighbors(old, 15, queries=new)[1]
    codes = np.unique(labels, return_inverse=True)[1]
    votes = [np.bincount(codes[rows[:10]]).argmax() for rows in on_map]
    near = np.mean([len({*a} & {*b}) for a, b in zip(on_map, in_data, strict=True)]) / 15
    size = None
    if hasattr(model, "save"):
        with tempfile.TemporaryDirectory() as folder:
            model.save(path := Path(folder, "model.npz"))
            size = path.stat().st_size / 1e6
    return figures | {
        "Accuracy": np.mean(votes == codes[n_fitted:]),
        "Near": near,
        "File, MB": size,
    }


@case("nndp-neighbors", "NNDP: a network that keeps neighbours")
def keeping_neighbors(settings: Settings) -> Iterator[str]:
    import umap

    images, kinds = fashion_mnist(settings.size(70_000, 7000))
    with np.load(settings.data / "banking.npz") as file:
        order = np.random.default_rng(0).permutation(len(file["y"]))
        questions, intents = file["X"][order].astype(np.float32), file["y"][order]
    images, cut = images.astype(np.float32), len(images) * 6 // 7
    umap.UMAP(n_jobs=settings.threads, n_epochs=11).fit(images[:4200])  # It compiles here.
    own: dict[str, Any] = {"random_state": 0, "n_jobs": settings.threads}
    runs = {
        f"{name}, {kind}": held_out(model, *data)
        for name, data in (
            ("Fashion-MNIST", (images, kinds, cut)),
            ("Banking77", (questions, intents, 10_000)),
        )
        for kind, model in (
            (NETWORK, lowdim.NNDP(keep="neighbors", **own)),
            ("NeighborMap", lowdim.NeighborMap(**own)),
            *[("UMAP", umap.UMAP(n_jobs=settings.threads))] * (name == "Fashion-MNIST"),
        )
    }
    yield (
        f"Each is fitted with its defaults on {cut:,} images or 10,000 questions, and places the "
        "others. Accuracy is how often a new row's 10 nearest fitted rows on the map vote for its "
        "label, and near the share of its 15 nearest fitted rows that stay so on the map."
    )
    ours, peer, texts = (
        runs[f"Fashion-MNIST, {NETWORK}"],
        runs["Fashion-MNIST, UMAP"],
        runs[f"Banking77, {NETWORK}"],
    )
    yield table(["", *ours], [[name, *figures.values()] for name, figures in runs.items()])
    yield targets(
        at_least("Accuracy, images", ours["Accuracy"], 0.79),
        at_least("Near, images", ours["Near"], 0.12),
        at_least("Accuracy, questions", texts["Accuracy"], 0.83),
        at_least("Near, questions", texts["Near"], 0.42),
        at_most("Fit over UMAP's", ours["Fit, s"] / peer["Fit, s"], 0.5),
        at_least("Speed of placing over UMAP's", peer["Place, s"] / ours["Place, s"], 20),
        at_most("File, MB", ours["File, MB"], 1),
    )


def _groups_block(number: int) -> NDArray[np.float32]:
    """Row i is of Gaussian group i % 20."""
    centres = np.random.default_rng(0).normal(0, 2, (20, 16)).astype(np.float32)
    noise = np.random.default_rng(number + 1).standard_normal((BLOCK_ROWS, 16), np.float32)
    return noise + np.tile(centres, (BLOCK_ROWS // 20, 1))


@case("nndp-neighbors-dask", "Dask: 50 million rows through a network that keeps neighbours")
def fifty_million(settings: Settings) -> Iterator[str]:
    import dask
    import dask.array as da

    blocks = map(dask.delayed(_groups_block), range(settings.size(500, 3)))
    X = da.vstack([da.from_delayed(block, (BLOCK_ROWS, 16), "f") for block in blocks])
    with local_cluster() as client:
        start = time.perf_counter()
        model: Any = lowdim.NNDP(keep="neighbors", random_state=0).fit(X)
        fitted = time.perf_counter()
        # Every block is placed, and its first 20 rows, one of each group, come back.
        firsts = (
            model.transform(X)
            .map_blocks(lambda Y: Y[:20].copy(), chunks=(20, 2), dtype=float)
            .compute()
        )
        seconds, peak = time.perf_counter() - fitted, max(client.run(megabytes, "VmHWM").values())
    nearest = KDTree(firsts).query(firsts, 2)[1][:, 1]
    accuracy = np.mean(nearest % 20 == np.arange(len(firsts)) % 20)
    yield (
        f"{len(X):,} × 16 rows in 20 Gaussian groups, {X.nbytes / 1e6:,.0f} MB, on two local "
        f"worker processes of one thread and {WORKER_MB} MB each. The fit is on a sample, and the "
        f"times include making the blocks. Accuracy is how often, among {len(firsts):,} placed "
        "rows, the nearest on the map is of the same group."
    )
    yield table(
        ["Fit, s", "Place every row, s", "Peak of a worker, MB", "Accuracy"],
        [[fitted - start, seconds, peak, accuracy]],
    )
