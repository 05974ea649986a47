"""Both methods on a Dask array that is larger than its workers' memory."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

import lowdim
from cases import Settings, case
from measure import megabytes
from report import table

BLOCK_ROWS = 100_000
N_COLUMNS = 50
WORKER_MB = 600


def _block(number: int, n_blocks: int) -> NDArray[np.float32]:
    """A strip of a Swiss roll in 50 columns, so that the whole array is sorted along the roll."""
    along, height = np.random.default_rng(number).uniform(size=(2, BLOCK_ROWS))
    angle = np.pi * (1.5 + 3 * (number + along) / n_blocks)
    roll = np.c_[angle * np.cos(angle), 21 * height, angle * np.sin(angle)]
    return roll.astype(np.float32) @ _lift()


def _lift() -> NDArray[np.float32]:
    return np.linalg.qr(np.random.default_rng(0).normal(size=(N_COLUMNS, 3)))[0].T.astype("f")


def _r_squared(X: NDArray[Any], Y: NDArray[Any]) -> float:
    """The worse of arc length and height, each regressed on the map."""
    x, height, z = _lift() @ X.T
    angle = np.hypot(x, z)
    truth = np.c_[(angle * np.hypot(1, angle) + np.arcsinh(angle)) / 2, height]
    residuals = np.linalg.lstsq(np.c_[Y, np.ones(len(Y))], truth, rcond=None)[1]
    return float(1 - (residuals / len(Y) / truth.var(axis=0)).max())


@contextmanager
def local_cluster() -> Iterator[Any]:
    from distributed import Client, LocalCluster

    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit=WORKER_MB * 10**6,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    )
    with cluster, Client(cluster) as client:
        yield client


@case("dask", "Dask: more data than the workers can hold")
def larger_than_memory(settings: Settings) -> Iterator[str]:
    import dask
    import dask.array as da

    n_blocks = settings.size(80, 3)
    blocks = [dask.delayed(_block)(number, n_blocks) for number in range(n_blocks)]
    X = da.vstack([da.from_delayed(block, (BLOCK_ROWS, N_COLUMNS), "f") for block in blocks])
    judged = np.s_[:: len(X) // 4000]
    contenders: list[tuple[Any, str, Any]] = [
        (lowdim.NNDP(random_state=0), "ε", lowdim.metrics.distance_error),
        (lowdim.AffineLLE(random_state=0), "R²", _r_squared),
    ]
    rows = []
    with local_cluster() as client:
        sample = X[judged].map_blocks(np.copy).compute()
        for model, figure, judge in contenders:
            start = time.perf_counter()
            model.fit(X)
            fitted = time.perf_counter()
            Y = model.transform(X)[judged].map_blocks(np.copy).compute()  # Every block is placed.
            seconds = fitted - start, time.perf_counter() - fitted
            peak = max(client.run(megabytes, "VmHWM").values())
            quality = f"{figure} = {judge(sample, Y):.3f}"
            rows.append([type(model).__name__, *seconds, peak, quality])
    yield (
        f"A Swiss roll of {len(X):,} × {N_COLUMNS} in float32, {X.nbytes / 1e6:,.0f} MB, sorted "
        f"along the roll, on two local worker processes of one thread and {WORKER_MB} MB each. The "
        "times include making the blocks. Quality is measured on 4,000 rows."
    )
    yield table(["", "Fit, s", "Place every row, s", "Peak of a worker, MB", "Quality"], rows)
