"""Arrows that show the way in which variables rise across a map."""

import warnings
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.extmath import row_norms

from lowdim._frames.frames import read_frame
from lowdim._frames.rows import Checked, Data
from lowdim._wording import listed
from lowdim.plot._axes import write_literally

COLOR = "0.15"


def draw_arrows(ax: Axes, points: NDArray[Any], variables: Data, n_arrows: int) -> None:
    """Those that a plane over the map fits best. A length is the correlation with that plane."""
    frame = read_frame(variables, name="arrows")
    if len(frame) != len(points) or not frame.numeric:
        raise ValueError(
            f"arrows needs columns of numbers for each of {len(points)} rows, got "
            f"{len(frame.numeric)} for {len(frame)}."
        )
    if frame.categories:
        names = listed([repr(frame.names[at]) for at in frame.categories])
        warnings.warn(f"Only numbers have a direction, so {names} get no arrows.", stacklevel=3)
    centre = points.mean(axis=0, dtype=np.float64)
    arrows = _fitted_planes(points - centre, frame.numbers.astype(np.float64))
    lengths = row_norms(arrows)
    radius = np.quantile(row_norms(points - centre), 0.95)
    style = {"arrowstyle": "<|-", "color": COLOR, "linewidth": 1, "shrinkA": 0, "shrinkB": 0}
    for at in np.argsort(-lengths, kind="stable")[: min(n_arrows, np.count_nonzero(lengths))]:
        tip, way = centre + radius * arrows[at], arrows[at] / lengths[at]
        ax.annotate("", centre, tip, arrowprops=style)
        label = ax.annotate(
            ".",
            tip,
            3 * way,
            textcoords="offset points",
            ha="left" if way[0] > 0.3 else "right" if way[0] < -0.3 else "center",
            va="bottom" if way[1] > 0.3 else "top" if way[1] < -0.3 else "center",
            color=COLOR,
            fontsize="small",
        )
        write_literally(label, frame.names[frame.numeric[at]])
        ax.update_datalim([centre + 1.2 * radius * arrows[at]])
    ax.autoscale_view()


def _fitted_planes(points: NDArray[np.float64], values: Checked) -> NDArray[np.float64]:
    """Each column's slopes over the centred points, scaled to the root of its R²."""
    if sparse.issparse(values) and np.isnan(values.data).any():
        values = values.toarray()
    gaps: Any = []
    if sparse.issparse(values):
        spread = row_norms(values.T, squared=True) - np.ravel(values.sum(axis=0)) ** 2 / len(points)
    else:
        gaps = np.flatnonzero(np.isnan(values).any(axis=0))
        spread = row_norms((values - values[0] - (values - values[0]).mean(axis=0)).T, squared=True)
    products = np.asarray(values.T @ points)
    slopes = products @ np.linalg.pinv(points.T @ points)
    with np.errstate(invalid="ignore", divide="ignore"):
        correlations = np.sqrt((slopes * products).sum(axis=1) / spread)
        arrows = slopes * (correlations / row_norms(slopes))[:, None]
    for at in gaps:
        if (known := ~np.isnan(values[:, at])).sum() > 3:
            some = points[known]
            arrows[at] = _fitted_planes(some - some.mean(axis=0), values[known, at, None])[0]
    return np.nan_to_num(arrows, posinf=0, neginf=0)
