"""A short name for each group, from what sets it apart."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lowdim._frames.cells import Categories
from lowdim._frames.frames import Frame, read_frame
from lowdim._frames.names import is_anndata
from lowdim._frames.rows import Checked, Data
from lowdim._groups.conditions import Sample
from lowdim._groups.effects import Measure, is_text, word_measure
from lowdim._groups.explain import read_groups
from lowdim._groups.markers import Markers
from lowdim._groups.rules import rule_of
from lowdim._groups.terms import Room, Term
from lowdim._groups.words import function_words, plain
from lowdim._validation.parameters import check_integer

#: Fewer columns are measures that a reader knows by name, and not counts, as of genes.
FEWEST_COUNTS = 50
MOST_RATINGS = 11

#: The terms of each group of a family, which part it from the others of that.
Describer = Callable[[NDArray[np.intp]], list[list[Term]]]


def name_groups(data: Data, groups: Data, *, n_terms: int = 3) -> Any:
    """Give each group a short name that no other has.

    A name has at most 40 characters. It is made of telling words, of marker genes, or of conditions
    that together hold for most of the group's rows and part it from the groups most like it, as in
    "high alcohol, soil: clay" or "age 30 to 45". Like `explain`, it describes and is no test.

    Parameters
    ----------
    data : {DataFrame, Arrow table, dict of columns, AnnData, list of texts, array-like}
        What describes the rows. Columns of vectors count only if there are no others.
    groups : array-like of shape (n_rows,) or (n_levels, n_rows), or the name of a column
        A label for each row, as for `explain`; -1 is "outliers". Several levels must be nested,
        from coarse to fine, as ``NeighborClustering.levels_`` are. A group's name then says what
        parts it from the others within its parent.
    n_terms : int, default=3
        The most words or columns in a name, unless two names need more to differ. With more than
        three, names may be longer in proportion.

    Returns
    -------
    dict, or for several levels a list of them
        The name of each label.

    Examples
    --------
    >>> import lowdim
    >>> texts = ["my card is lost", "I lost a card", "the exchange rate", "your exchange rate"]
    >>> lowdim.name_groups(texts, [0, 0, 1, 1])
    {0: 'card, lost', 1: 'exchange rate'}
    """
    check_integer("n_terms", n_terms, 1)
    if isinstance(data, list | tuple | np.ndarray) and len(data) and isinstance(data[0], str):
        data = {"text": data}
    frame = read_frame(data, skip_vectors=True, name="data")
    is_nested = isinstance(groups, list | tuple | np.ndarray) and np.ndim(groups[:1]) == 2
    levels = [read_groups(data, frame, level) for level in (groups if is_nested else [groups])]
    groupings, dates = [level[2] for level in levels], _dates(data)
    names = name_levels(levels[0][0], groupings, n_terms, is_anndata(data), dates=dates)
    found = [dict(zip(level[1], of, strict=True)) for level, of in zip(levels, names, strict=True)]
    return found if is_nested else found[0]


def name_levels(
    frame: Frame,
    levels: list[Categories],
    n_terms: int = 3,
    are_genes: bool = False,
    noun: str = "group",
    dates: Collection[str] = (),
) -> list[list[str]]:
    """For each level, the name of each of its groups. One without terms is `noun` and its label.

    The columns of `dates` hold seconds since 1970.
    """
    if not levels:
        return []
    columns, room = _Columns(frame, are_genes, dates), Room(n_terms)
    names: list[list[str]] = []
    parents = np.zeros(len(frame), np.intp)
    for groups in levels:
        order = np.argsort(groups.codes, kind="stable")
        starts = np.searchsorted(groups.codes[order], range(len(groups.levels)))
        members = np.split(order, starts)[1:]
        parent_of = np.array([parents[rows[0]] for rows in members], np.intp)
        if any((parents[rows] != parent_of[at]).any() for at, rows in enumerate(members)):
            raise ValueError("The levels of groups must be nested, from coarse to fine.")
        families = [np.flatnonzero(parent_of == parent) for parent in np.unique(parent_of)]
        # An only child is its parent, and has that name.
        kept = {f[0]: names[-1][parent_of[f[0]]] for f in families if names and len(f) == 1}
        kept |= {at: "outliers" for at, label in enumerate(groups.levels) if label == "-1"}
        kept |= {0: "all rows"} if len(members) == 1 and len(members[0]) > 0.9 * len(frame) else {}
        terms: dict[int, list[Term]] = {}
        if len(kept) < len(members):
            terms = _distinct_terms(columns.describer(groups, members, room), families, kept, room)
        labels = [f"{'part' if names else noun} {label}" for label in groups.levels]
        found = [
            kept.get(at) or room.spelled(terms[at]) or label for at, label in enumerate(labels)
        ]
        repeats = Counter(found)
        for at, label in enumerate(labels):
            if repeats[found[at]] > 1:
                own = terms.get(at) or [Term(found[at])]
                found[at] = room.spelled(own, f" ({label})")
        names.append(found)
        parents = groups.codes
    return names


class _Columns:
    """Those of a frame, sorted into the ones that give markers and the ones that give rules."""

    def __init__(self, frame: Frame, are_genes: bool, dates: Collection[str]) -> None:
        self._dates = dates
        names = [f"column {name}" if name.isdecimal() else name for name in frame.names]
        self._names, self._numbers = [names[at] for at in frame.numeric], frame.numbers
        self._parts, self._texts, self._categories = [], [], {}
        if self._names and (are_genes or _are_counts(frame.numbers)):
            self._parts.append(Measure("number", "", self._names, frame.numbers))
            self._names, self._numbers = [], np.empty((len(frame), 0))
        for at, column in frame.categories.items():
            if not is_text(column):
                self._categories[names[at]] = column
                continue
            texts = Categories(list(map(plain, column.levels)), column.codes)
            if part := word_measure(frame.names[at], texts, function_words(texts.levels)):
                self._parts.append(part)
                self._texts.append(texts)

    def describer(
        self, groups: Categories, members: list[NDArray[np.intp]], room: Room
    ) -> Describer:
        """By a rule or by markers, whichever tells a group better."""
        markers = Markers(self._parts, self._texts, groups)
        rest = np.flatnonzero(groups.codes < 0)
        members = [*members, rest] if len(rest) else members
        sample = None
        if self._names or self._categories:
            sample = Sample(self._names, self._numbers, self._categories, members, self._dates)

        def describe(family: NDArray[np.intp]) -> list[list[Term]]:
            found = list(markers.describe(family, room)) if self._parts else [[] for _ in family]
            rivals = np.isin(np.arange(len(members)), family) | (len(family) == 1)
            for at, group in enumerate(family):
                terms = rule_of(sample, group, rivals, room) if sample else []
                if terms and (not found[at] or terms[0].score > found[at][0].score):
                    found[at] = terms
            return found

        return describe


def _dates(data: Data) -> list[str]:
    if not isinstance(frame := nw.from_native(data, pass_through=True), nw.DataFrame):
        return []
    return [str(name) for name, kind in frame.schema.items() if kind in (nw.Date, nw.Datetime)]


def _are_counts(numbers: Checked) -> bool:
    """Whether many columns are often zero and never less, so that only more of one is telling."""
    if numbers.shape[1] < FEWEST_COUNTS or sparse.issparse(numbers):
        return bool(numbers.shape[1] >= FEWEST_COUNTS)
    some = numbers[:: 1 + len(numbers) // 1000]
    is_scale = len(np.unique(some[:, :200])) <= MOST_RATINGS
    return bool((some == 0).mean() > 0.3 and not (is_scale or (some < 0).any()))


def _distinct_terms(
    describe: Describer, families: list[NDArray[np.intp]], kept: dict[int, str], room: Room
) -> dict[int, list[Term]]:
    """Groups that would share their terms get one more, which parts them from each other."""
    terms = {
        group: found
        for family in families
        if not {*family} <= {*kept}
        for group, found in zip(family, describe(family), strict=True)
        if group not in kept
    }
    for _ in range(2):
        alike = defaultdict(list)
        for group in sorted(terms):
            alike[frozenset(term.text for term in terms[group])].append(group)
        for twins in (np.array(groups) for groups in alike.values() if len(groups) > 1):
            for group, found in zip(twins, describe(twins), strict=True):
                terms[group] = _extended(terms[group], found, room)
    return terms


def _extended(terms: list[Term], found: list[Term], room: Room) -> list[Term]:
    """With the first new term, for which all but the first of the others make room."""
    said = {word for term in terms for word in (term.text, *term.text.split())}
    if (new := next((term for term in found if term.text not in said), None)) is None:
        return terms
    terms = [term for term in terms if new.column is None or term.column != new.column]
    while len(terms) > 1 and not room.fits([*terms, new]):
        terms.pop()
    return [*terms, new]
