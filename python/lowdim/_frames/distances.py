"""The one reader of precomputed distances, for the estimators, metrics, plots and command line."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from lowdim import _core
from lowdim._frames.distance_forms import Square, as_square, bands, require_dense
from lowdim._frames.names import as_names, column_names, match
from lowdim._frames.rows import Checked, Data, as_rows, check_rows, is_distance_matrix, is_ready

#: Differences up to this share of a distance are rounding, as in the core's check.
ROUNDING = 1e-6
#: Triangles that differ by more than this share, in root mean square, are not one table. It is
#: about the error of a good map.
MOST_ASYMMETRY = 0.05
#: So many differences with one sign are no accident: the chance is 1 in 500.
ONE_SIDED = 10


@dataclass(frozen=True)
class DistanceTable(Square):
    """Symmetric and not negative, with a zero diagonal and NaN for unknown pairs."""

    #: True only if that is known already, which saves a pass.
    is_complete: bool = False

    def require_complete(self, method: str, way_out: str) -> None:
        """For a method that cannot do without a pair."""
        if not self.is_complete and np.isnan(self.values.min()):
            pair = divmod(int(np.isnan(self.values).argmax()), len(self.values))
            raise ValueError(
                f"{method} needs every distance, but that between {named(self.names, pair)} is "
                f"unknown (NaN); {way_out}."
            )

    def require_connected(self) -> None:
        """Groups with no known distance between them have no place relative to each other."""
        if not np.isnan(self.values[0]).any():
            return
        reached = np.arange(len(self.values)) == 0
        queue = [0]
        for item in queue:
            found = ~(reached | np.isnan(self.values[item]))
            reached |= found
            queue += np.flatnonzero(found).tolist()
        if not reached.all():
            raise ValueError(
                f"No chain of known distances joins {named(self.names, [0, reached.argmin()])}; "
                "map each group alone, or give a distance between them."
            )


def read_distances(X: Data, *, for_similarities: str = "", n_threads: int = 1) -> DistanceTable:
    """Read any form that `as_square` takes. A sound square array is not copied.

    `for_similarities` is the advice to give if the table seems to hold those.
    """
    if isinstance(X, DistanceTable):
        return X
    is_matrix = is_distance_matrix(X)
    if is_ready(cells := X.data if is_matrix else X) and len(cells) > 1:
        context = _core.Context(n_threads, None)
        is_clean = _core.is_clean_table(as_rows(cells), context)
        context.release_threads()
        if is_clean:
            return DistanceTable(cells, as_names(X.ids) if is_matrix else None, is_complete=True)
    square = as_square(X)
    values, names = square.values, square.names
    if len(values) < 2:
        raise ValueError("A table of distances needs at least 2 items, got 1 sample.")
    sample = values[:: max(1, len(values) // 16)]
    sample = sample[sample > 0]
    slack = ROUNDING * float(np.quantile(sample, 0.5, method="lower")) if len(sample) else 0.0
    _check_signs(values, names, slack, for_similarities)
    if not _is_symmetric(values):
        values = _symmetrized(values, names, slack)
        _warn_of_unplaced(values, names)
    return DistanceTable(values, names)


def distances_to(X: Data, names: Sequence[str] | None, allow_nan: bool) -> Checked:
    """Rows of distances to the items `names`, with the columns in that order."""
    require_dense(X)
    is_matrix = is_distance_matrix(X)
    labels = X.ids if is_matrix else column_names(X)
    values = check_rows(as_square(X).values if is_matrix else X, allow_nan=allow_nan)
    places = match(names, labels, "The table of distances")
    return values if places is None else np.ascontiguousarray(values[:, places])


def without_zero_triangle(values: Checked) -> Checked:
    """Many programs write one triangle, and fill the other with zeros."""
    lower = np.tri(len(values), k=-1, dtype=bool)
    filled = np.abs(values) > 0
    has_lower, has_upper = (filled & lower).any(), (filled & lower.T).any()
    empty = lower.T if has_lower else lower
    if has_lower == has_upper or not ((values == 0) & empty & filled.T).any():
        return values
    warnings.warn(
        f"The {'upper' if has_lower else 'lower'} triangle of the table holds only zeros, which "
        "are taken as empty.",
        stacklevel=4,
    )
    return np.where(empty, np.nan, values)


def named(names: Sequence[str] | None, items: Iterable[int | np.integer]) -> str:
    """Such as "'Ash' and 'Elm'", or for items without names "items 0 and 4"."""
    words = [str(item) if names is None else repr(names[int(item)]) for item in items]
    kind = "" if names is not None else "item " if len(words) == 1 else "items "
    if len(words) > 8:
        words[7:] = [f"{len(words) - 7:,} more"]
    return kind + " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _check_signs(values: Checked, names: list[str] | None, slack: float, advice: str) -> None:
    wrong = np.flatnonzero(values.diagonal() > slack)
    is_similar = len(wrong) and not (values[wrong[0]] > values[wrong[0], wrong[0]] + slack).any()
    advice = advice or "turn them into distances, as by sqrt(2 - 2 s)"
    similar = f"These look like similarities; {advice}."
    if np.fmin.reduce(values, axis=None) < -slack:
        pair = divmod(int((values < -slack).argmax()), len(values))
        raise ValueError(
            f"Negative values in data: the distance between {named(names, pair)} is "
            f"{values[pair]:g}. "
            + (similar if is_similar else "Leave an unknown pair empty (NaN).")
        )
    if len(wrong):
        order = "Check that rows and columns list the same items in the same order."
        raise ValueError(
            f"Distances must have a zero diagonal, but that from {named(names, wrong[:1])} to "
            f"itself is {values[wrong[0], wrong[0]]:g}. {similar if is_similar else order}"
        )


def _is_symmetric(values: Checked) -> bool:
    """Exactly so, and without NaN."""
    parts = bands(len(values))
    return all(np.array_equal(values[b, : b.stop], values[: b.stop, b].T) for b in parts)


def _symmetrized(values: Checked, names: list[str] | None, slack: float) -> Checked:
    """Each distance from whichever triangle has it, or the mean of both."""
    values, lower = without_zero_triangle(values), np.tri(len(values), k=-1, dtype=bool)
    result = np.empty(values.shape, values.dtype)
    unit = float(np.fmax.reduce(values, axis=None, initial=0)) or 1.0
    n_larger = n_smaller = n_both = 0
    gaps = sizes = worst = 0.0
    for band in bands(len(values)):
        own, other = values[band], values[:, band].T
        gap = np.where(lower[band], own - other, np.nan)
        differs = np.abs(gap) > slack + 10 * ROUNDING * np.minimum(own, other)
        n_both += int(np.count_nonzero(~np.isnan(gap)))
        n_larger += int(np.count_nonzero(differs & (gap > 0)))
        n_smaller += int(np.count_nonzero(differs & (gap < 0)))
        gaps += np.nansum((gap / unit) ** 2)
        sizes += np.sum((np.maximum(own, other)[~np.isnan(gap)] / unit) ** 2)
        if differs.any() and (largest := np.abs(gap[differs]).max()) > worst:
            row, column = np.argwhere(differs & (np.abs(gap) == largest))[0]
            worst, pair = largest, (int(column), int(row) + band.start)
        low, high = np.fmin(own, other), np.fmax(own, other)
        result[band] = low + (high - low) / 2
    np.fill_diagonal(result, 0)
    if not (n_differ := n_larger + n_smaller):
        return result

    example = (
        f"the distance between {named(names, pair)} is {values[pair]:g} one way and "
        f"{values[pair[::-1]]:g} the other"
    )
    is_one_sided = 0 in (n_larger, n_smaller) and n_differ >= max(ONE_SIDED, n_both / 2)
    if is_one_sided or gaps > MOST_ASYMMETRY**2 * sizes:
        raise ValueError(
            f"Distances must be symmetric, but {example} ({n_differ:,} of {n_both:,} pairs "
            "differ). Correct them or, if the two triangles hold different measures, empty one."
        )
    warnings.warn(
        f"The table is not quite symmetric: {example} ({n_differ:,} of {n_both:,} pairs differ). "
        "The means are used.",
        stacklevel=3,
    )
    return result


def _warn_of_unplaced(values: Checked, names: list[str] | None) -> None:
    """Bray-Curtis gives two empty samples NaN to each other, and 1 to all others."""

    def is_equidistant(item: np.intp) -> bool:
        known = np.delete(values[item], item)
        known = known[~np.isnan(known)]
        return len(known) > 1 and known.min() == known.max()

    items = [at for at in np.flatnonzero(np.isnan(values.min(axis=1))) if is_equidistant(at)]
    if np.isnan(values[np.ix_(items, items)]).any():
        warnings.warn(
            f"The distances among {named(names, items)} are unknown (NaN), and each is equally far "
            "from all other items, as empty samples are. Their places mean nothing; drop them.",
            stacklevel=3,
        )
