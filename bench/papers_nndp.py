"""The experiments of Garrido, Gómez and Roca (1999): the twisted band and the chained rings."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.manifold import MDS

from lowdim import NNDP, datasets
from lowdim.metrics import distance_error
from pictures import Panels
from report import table

N_SEEDS = 9
LEVELS = {0.1: "tab:blue", 0.5: "tab:orange", 0.9: "tab:green"}

METHODS = {
    "PCA": lambda seed: PCA(2),
    "NLPCA": lambda seed: NNDP(network="paper", alpha=1, random_state=seed),
    "NNDP": lambda seed: NNDP(network="paper", random_state=seed),
    "NNDP, default network": lambda seed: NNDP(random_state=seed),
    "Metric MDS": lambda seed: MDS(2, init="random", n_init=4, eps=1e-9, random_state=seed),
}


@dataclass(frozen=True)
class Example:
    X: NDArray[Any]
    #: The rows along each line that is drawn.
    lines: list[NDArray[Any]]
    published: dict[str, float]
    #: The side from which the set is drawn.
    azimuth: float


def _examples() -> dict[str, Example]:
    grid, ring = np.arange(85).reshape(17, 5), np.arange(42) % 41
    return {
        "Twisted band": Example(
            datasets.twisted_band(),
            [*grid, *grid.T],
            {"PCA": 0.2434, "NLPCA": 0.2451, "NNDP": 0.1722},
            azimuth=20,
        ),
        "Chained rings": Example(
            datasets.chained_rings(),
            [ring, ring + 41],
            {"PCA": 0.3024, "NLPCA": 0.2915, "NNDP": 0.1950},
            azimuth=-65,
        ),
    }


def _runs(method: str, X: NDArray[Any]) -> list[tuple[float, Any]]:
    """Each seed's error and model, by rising error."""
    models = [METHODS[method](seed) for seed in range(1 if method == "PCA" else N_SEEDS)]
    with warnings.catch_warnings():
        # An autoencoder of few points goes on improving its reconstruction for ever.
        warnings.simplefilter("ignore" if method == "NLPCA" else "default", ConvergenceWarning)
        runs = [(distance_error(X, model.fit_transform(X)), model) for model in models]
    return sorted(runs, key=lambda run: run[0])


def _draw_example(panels: Panels, title: str, example: Example, points: NDArray[Any]) -> None:
    colours = colormaps["viridis"](np.linspace(0, 0.9, len(points)))
    axes = panels.scatter(title, points, colours, size=14, azimuth=example.azimuth)
    for line in example.lines:
        axes.plot(*points[line].T, color="0.6", linewidth=0.6, zorder=0)
    if points.shape[1] == 2:
        axes.set_aspect("equal", "datalim")


def _draw_planes(panels: Panels, plane: str, model: NNDP) -> None:
    axes = panels.add(f"NNDP of the {plane} planes")
    ticks = np.linspace(0.1, 0.9, 33)
    for level, colour in LEVELS.items():
        points = np.full((33, 33, 3), level)
        points[..., ["XYZ".index(axis) for axis in plane]] = np.dstack(np.meshgrid(ticks, ticks))
        image = model.transform(points.reshape(-1, 3)).reshape(33, 33, 2)
        for lines in (image[::4], image.swapaxes(0, 1)[::4]):
            axes.plot(*lines.T, color=colour, linewidth=0.7)
    axes.set_aspect("equal", "datalim")


def results() -> dict[str, list[str]]:
    header, columns, verdicts, figures = [""], [], [], []
    for name, example in _examples().items():
        runs = {method: _runs(method, example.X) for method in METHODS}
        medians = {method: run[len(run) // 2] for method, run in runs.items()}
        header += [f"{name}: published", "Ours"]
        columns.append(
            [f"{example.published[m]:.4f}" if m in example.published else None for m in runs]
        )
        columns.append(
            [
                f"{medians[m][0]:.4f}"
                + (f" ({run[0][0]:.4f} to {run[-1][0]:.4f})" if run[1:] else "")
                for m, run in runs.items()
            ]
        )
        best = min(medians, key=lambda method: medians[method][0])
        below = sum(error < example.published["NNDP"] for error, _ in runs["NNDP"])
        inside = runs["NLPCA"][0][0] <= example.published["NLPCA"] <= runs["NLPCA"][-1][0]
        verdicts.append(
            f"- {name}: NNDP is below its published error for {below} of {N_SEEDS} seeds. "
            f"The lowest median is that of {best}. The published NLPCA error is "
            f"{'within' if inside else 'outside'} our range."
        )
        panels = Panels(2, 4)
        _draw_example(panels, name, example, example.X)
        for method in example.published:
            error, model = medians[method]
            _draw_example(panels, f"{method}, ε = {error:.4f}", example, model.transform(example.X))
        panels.add("")
        for plane in ("XY", "YZ", "ZX"):
            _draw_planes(panels, plane, medians["NNDP"][1])
        figures.append(panels.save(name.lower().replace(" ", "-"), f"{name} and its projections"))
    return {
        "n_seeds": [str(N_SEEDS)],
        "nndp_errors": [table(header, zip(METHODS, *columns, strict=True)), "\n".join(verdicts)],
        "nndp_figures": figures,
    }
