"""Whether rows are counts, embeddings or measures. The typical column decides, and never one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lowdim._frames.rows import Checked
from lowdim._tables.numbers import read_numbers
from lowdim._tables.options import Options
from lowdim._tables.table import Table

#: Fewer columns are measures that a reader knows by name, and not counts.
FEWEST_WIDE = 50
SHORTEST_EMBEDDING = 16
SAMPLED_ROWS = 2000


def kind_of_rows(
    table: Table, options: Options, chosen: list[int], cells: Any
) -> tuple[str, list[int]]:
    """The kind and its columns. `cells` is the AnnData that the table is from, or None.

    It is "counts", "normalised counts", "embedding", "measures", or for an array whose columns
    cannot share a unit "unlike measures".
    """
    in_matrix = [at for at in chosen if at < table.matrix_width]
    rows = slice(None, None, 1 + len(table) // SAMPLED_ROWS)
    if in_matrix:
        some = table.matrix[rows][:, in_matrix].astype(np.float64)
    else:
        chosen = [at for at in chosen if not read_numbers(table, at).are_words]
        some = np.transpose([read_numbers(table, at).values[rows] for at in chosen]).astype(float)
    if options.scale not in (None, "none") or not chosen:
        return "measures", chosen
    np.nan_to_num(some.data if sparse.issparse(some) else some, False, 0, 0, 0)
    is_free = options.metric in (None, "euclidean", "cosine")
    is_wide = is_free and some.shape[1] >= FEWEST_WIDE
    if is_free and _are_counts(some, cells is not None):
        return "counts", chosen
    if cells is not None:
        are_genes = options.use not in cells.obsm
        return "normalised counts" if is_wide and are_genes else "measures", chosen
    if sparse.issparse(some):
        return "embedding" if is_wide else "measures", chosen
    if all(table.names[at] in table.vectors for at in chosen) and len(chosen) >= SHORTEST_EMBEDDING:
        return "embedding", chosen
    with np.errstate(all="ignore"):
        parts = np.compress(_embedding_parts(some, is_free and bool(in_matrix)), chosen).tolist()
        is_unlike = bool(in_matrix) and _differ_in_units(some)
    return ("embedding", parts) if parts else ("unlike " * is_unlike + "measures", chosen)


def _are_counts(some: Checked, are_genes: bool) -> bool:
    """Whole numbers that are mostly far below the largest, as pixels and ratings are not."""
    values = some.data if sparse.issparse(some) else some
    if some.shape[1] < FEWEST_WIDE or values.min(initial=0) < 0 or (values % 1).any():
        return False
    tops = np.ravel(some.max(axis=0).toarray() if sparse.issparse(some) else some.max(axis=0))
    # A few columns, such as an age beside answers, may be larger than any other.
    top = np.sort(tops)[-4]
    is_skewed = top > 1 and np.count_nonzero(values > top / 2) < 0.05 * np.prod(some.shape)
    if sparse.issparse(some) or are_genes:
        return bool(is_skewed or are_genes)
    at_top = (some == tops)[:, tops > 0].sum(axis=0)
    return bool(is_skewed and np.median(at_top) < max(4, 0.04 * len(some)))


def _embedding_parts(some: NDArray[Any], is_one_array: bool) -> NDArray[np.bool_]:
    """The columns that together are an embedding, if any are.

    Its rows are equally long or, in a wide array, its columns alike and of both signs.
    """
    sizes = np.sqrt(np.mean(some**2, axis=0))
    is_alike = (sizes < 20 * np.median(sizes)) & ((some % 1).any(axis=0) | (sizes == 0))
    for parts in (sizes >= 0, is_alike):
        if parts.sum() >= max(SHORTEST_EMBEDDING, 0.8 * len(parts)) and _has_one_length(
            some[:, parts]
        ):
            return np.asarray(parts)
    spreads = some.std(axis=0)
    is_even = some.min() < 0 and spreads.max() < 5 * np.median(spreads)
    return np.full(len(sizes), is_one_array and len(sizes) >= FEWEST_WIDE and is_even)


def _differ_in_units(some: NDArray[Any]) -> bool:
    """Whether a column would drown the typical one. Principal components may, and are centred."""
    spreads = some.std(axis=0)
    if not (spreads > 0).any() or (np.abs(some.mean(axis=0)) <= 0.2 * spreads).all():
        return False
    typical = np.quantile(spreads[spreads > 0], 0.5, method="lower")
    return bool(
        np.count_nonzero(spreads > 3 * typical) < FEWEST_WIDE / 2 and spreads.max() > 10 * typical
    )


def _has_one_length(rows: NDArray[Any]) -> bool:
    """And not merely because some columns, or all, are large and nearly constant."""
    squares = rows**2
    lengths, sizes = np.sqrt(squares.sum(axis=1)), squares.mean(axis=0)
    shortest, longest = (
        np.quantile(lengths[lengths > 0], [0.005, 0.995]) if lengths.any() else (0, 0)
    )
    is_shared = np.median(sizes) > 0.05 * sizes.mean()
    varies = np.median(rows.var(axis=0)) > 0.03 * np.median(sizes)
    return bool(shortest > 0.98 * longest and is_shared and varies and (rows % 1).any())
