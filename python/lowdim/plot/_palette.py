"""Colours for many classes, such that those which lie near each other differ most."""

import numpy as np
from matplotlib.colors import hsv_to_rgb
from numpy.typing import NDArray
from scipy.spatial import KDTree

#: More cannot be told apart, and each is one more trace for a page to draw.
MOST_COLORS = 128
N_NEIGHBORS = 8


def contrasting_palette(centres: NDArray[np.float64]) -> NDArray[np.float64]:
    """A colour for each class, given where it lies. None repeats until all have been used."""
    steps = np.arange(min(len(centres), MOST_COLORS))
    hues = (0.6 + steps / len(steps)) % 1
    saturation, value = np.array([[0.85, 0.85], [0.55, 0.95], [0.72, 0.68]])[steps % 3].T
    # Yellow, green and cyan are the lightest hues, and would fade into white paper.
    value = value * (1 - 0.2 * np.exp(-(((hues - 0.32) / 0.22) ** 4)))
    colors = hsv_to_rgb(np.c_[hues, saturation, value])
    gaps = np.linalg.norm((colors[:, None] - colors) * [1.0, 1.3, 0.8], axis=2)
    _, nearest = KDTree(centres).query(centres, min(len(centres), 1 + N_NEIGHBORS))
    rivals = [set(row) for row in nearest.tolist()]
    for own, row in enumerate(nearest):
        for other in row:
            rivals[other].add(own)
    chosen, uses = np.full(len(centres), -1), np.zeros(len(steps))
    for own, others in enumerate(rivals):
        taken = [chosen[other] for other in others if chosen[other] >= 0]
        chosen[own] = np.argmax(gaps[:, taken].min(axis=1, initial=2) - 0.3 * uses)
        uses[chosen[own]] += 10 if len(centres) <= MOST_COLORS else 1
    # The last classes had little choice, so each may trade colours with another.
    for own, others in enumerate(rivals if len(centres) <= MOST_COLORS else []):

        def least(at: int, color: int) -> float:
            return float(gaps[color, chosen[list(rivals[at] - {at})]].min())

        fits = [
            min(least(own, chosen[at]), least(at, chosen[own])) if at not in others else 0
            for at in range(len(centres))
        ]
        if fits[best := int(np.argmax(fits))] > min(
            least(own, chosen[own]), least(best, chosen[best])
        ):
            chosen[[own, best]] = chosen[[best, own]]
    return np.c_[colors[chosen], np.ones(len(centres))]
