"""The columns that set each group of rows apart."""

from typing import Any, NamedTuple

import numpy as np

from lowdim._frames.cells import Categories, as_array, as_categories
from lowdim._frames.frames import Frame, read_frame
from lowdim._frames.names import in_order, is_anndata, row_index
from lowdim._frames.rows import Data
from lowdim._groups.effects import effect_sizes, measures
from lowdim._validation.parameters import check_choice, check_integer

#: Of a group and a column, level or word. So many take about a minute.
MOST_PAIRS = 10**9


class Difference(NamedTuple):
    """How a column differs between a group and the other rows."""

    column: str
    #: Cohen's d: the difference of the two means, over their pooled standard deviation.
    effect: float
    inside: float
    outside: float


class Explanation(dict[Any, list[Difference]]):
    """For each group its differences, the largest first. It prints as a table."""

    def to_frame(self) -> Any:
        """A pandas DataFrame, with a row for each group and column."""
        import pandas

        rows = [(group, *found) for group, differences in self.items() for found in differences]
        return pandas.DataFrame(rows, columns=["group", *Difference._fields])

    def __repr__(self) -> str:
        def line(text: object) -> str:
            return " ".join(str(text).split())

        width = max((len(line(d.column)) for found in self.values() for d in found), default=0)
        width = max(width, *(len(line(group)) - 2 for group in self), 0)
        lines = []
        for group, differences in self.items():
            lines.append(f"{line(group):<{width + 2}} {'effect':>8} {'inside':>10} {'outside':>10}")
            lines += [
                f"  {line(name):<{width}} {effect:>+8.2f} {inside:>10.4g} {outside:>10.4g}"
                for name, effect, inside, outside in differences
            ]
        return "\n".join(lines)


def explain(
    X: Data, groups: Data, *, n_columns: int | None = 10, direction: str = "both"
) -> Explanation:
    """Rank the columns that set each group apart from all other rows.

    The effect size is Cohen's d, which does not depend on a column's unit. About 0.5 is visible,
    and above 2 the group hardly overlaps the rest. It describes, and is no test: groups that were
    read off a map of `X` are bound to differ in `X`.

    Parameters
    ----------
    X : {DataFrame, Arrow table, dict of columns, AnnData, array-like, sparse matrix}
        A category counts as a column of 0 and 1 for each level, such as ``owns=flat``, and free
        text as one for each word, such as ``title: python``. Missing cells are left out, and so is
        a column of which a group knows fewer than three cells and fewer than half.
    groups : array-like of shape (n_rows,), or the name of a column
        A label for each row, such as its cluster or whether it was chosen. A row without one is
        outside every group. A name is that of a column of `X`, or of an AnnData's ``obs``. A
        Series is matched to `X` by its index.
    n_columns : int or None, default=10
        How many to list for each group. None is all that are not constant.
    direction : {"both", "higher", "lower"}, default="both"
        "higher" lists only what a group has more of, such as its marker genes.

    Returns
    -------
    dict
        For each label, named tuples of the ``column``, its ``effect``, and its means ``inside``
        and ``outside`` the group, by falling size of the effect. The effect is infinite if the
        column varies on neither side. The dict prints as a table, and has ``to_frame()``.

    Examples
    --------
    >>> import lowdim
    >>> from sklearn.datasets import load_iris
    >>> flowers, kind = load_iris(as_frame=True, return_X_y=True)
    >>> lowdim.explain(flowers, kind == 0, n_columns=2)[True][0].column
    'petal length (cm)'
    """
    check_integer("n_columns", n_columns, 1, also=[None])
    check_choice("direction", direction, ["both", "higher", "lower"])
    frame, labels, members = read_groups(X, read_frame(X), groups)
    if len(labels) + (members.codes < 0).any() < 2:
        raise ValueError("groups must have at least 2 values, so that a group has others to face.")
    if not (parts := list(measures(frame))):
        raise ValueError("X has no column to compare the groups by.")
    n_terms = sum(len(part.terms) for part in parts)
    if len(labels) * n_terms > MOST_PAIRS:
        widest = max(parts, key=lambda part: len(part.terms))
        raise ValueError(
            f"{len(labels):,} groups by {n_terms:,} columns, levels and words are over "
            f"{MOST_PAIRS:,} pairs; pass fewer groups, or leave out {widest.of or 'columns'!r}."
        )
    sign = {"higher": np.positive, "lower": np.negative, "both": np.abs}[direction]
    explanation = Explanation({label: [] for label in labels})
    for part in parts:
        for label, found in zip(labels, effect_sizes(part, members), strict=True):
            sizes = sign(found[0])
            best = np.flatnonzero(sizes >= 0 if direction == "both" else sizes > 0)
            if n_columns is not None and len(best) > n_columns:
                best = best[sizes[best] >= np.partition(sizes[best], -n_columns)[-n_columns]]
            best = best[np.argsort(-sizes[best], kind="stable")[:n_columns]]
            more = [Difference(part.name(at), *found[:, at].tolist()) for at in best.tolist()]
            ranked = sorted(explanation[label] + more, key=lambda found: -abs(found.effect))
            explanation[label] = ranked[:n_columns]
    return explanation


def read_groups(X: Data, frame: Frame, groups: Data) -> tuple[Frame, list[Any], Categories]:
    """The columns, the labels that occur as they were given, and each row's place among them."""
    if isinstance(groups, str):
        source = X.obs if is_anndata(X) else X
        if groups not in (source if is_anndata(X) else frame.names):
            raise ValueError(f"groups: there is no column {groups!r}.")
        frame, groups = frame if is_anndata(X) else frame.without(groups), source[groups]
    groups = in_order(groups, row_index(X), "groups")
    if not isinstance(groups, Categories) and np.ndim(groups) != 1:
        raise ValueError(f"groups needs one label a row, got shape {np.shape(groups)}.")
    if len(column := as_categories(groups)) != len(frame):
        raise ValueError(f"groups needs a label for each of {len(frame)} rows, got {len(column)}.")
    present, firsts, codes = np.unique(column.codes, return_index=True, return_inverse=True)
    cells = column.cells() if isinstance(groups, Categories) else as_array(groups)
    labels = cells[firsts[present >= 0]].astype(object).tolist()
    levels = [column.levels[at] for at in present if at >= 0]
    return frame, labels, Categories(levels, codes - (len(present) - len(labels)))
