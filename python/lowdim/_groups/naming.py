"""A short name for each group, from what sets it apart."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lowdim._frames.cells import Categories
from lowdim._frames.frames import Frame, read_frame
from lowdim._frames.names import is_anndata
from lowdim._frames.rows import Data
from lowdim._groups.effects import Measure, effect_sizes, is_prose, measures
from lowdim._groups.explain import read_groups
from lowdim._groups.words import FUNCTION_WORDS, WORD, are_forms, as_phrases
from lowdim._validation.parameters import check_integer

#: So many columns without a negative value are counts, as of genes, of which only more is telling.
FEWEST_COUNTS = 50
#: A term's score is an effect size, and below this the group looks like the others.
LEAST_SCORE = 0.2
N_CANDIDATES = 12
SAMPLED_TEXTS = 200


@dataclass(frozen=True)
class Term:
    score: float
    text: str
    #: The column that it speaks of, or none for a word.
    column: str | None


def name_groups(data: Data, groups: Data, *, n_terms: int = 3) -> Any:
    """Give each group a short name that no other has.

    A name is made of telling words, of marker genes, or of columns with their direction, as in
    "high alcohol, low hue". Like `explain`, it describes the group and is no test.

    Parameters
    ----------
    data : {DataFrame, Arrow table, dict of columns, AnnData, list of texts, array-like}
        What describes the rows. Columns of vectors count only if there are no others.
    groups : array-like of shape (n_rows,) or (n_levels, n_rows), or the name of a column
        A label for each row, as for `explain`; -1 is "outliers". Several levels must be nested,
        from coarse to fine, as ``NeighborClustering.levels_`` are. A group's name then says what
        parts it from the others within its parent.
    n_terms : int, default=3
        The most words or columns in a name, unless two names need more to differ.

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
    names = name_levels(levels[0][0], [level[2] for level in levels], n_terms, is_anndata(data))
    found = [dict(zip(level[1], of, strict=True)) for level, of in zip(levels, names, strict=True)]
    return found if is_nested else found[0]


def name_levels(
    frame: Frame,
    levels: list[Categories],
    n_terms: int = 3,
    are_genes: bool = False,
    noun: str = "group",
) -> list[list[str]]:
    """For each level, the name of each of its groups. One without terms is `noun` and its label."""
    parts = list(measures(frame, token_pattern=WORD, stop_words=sorted(FUNCTION_WORDS)))
    texts = [column for column in frame.categories.values() if is_prose(column)]
    names: list[list[str]] = []
    parents = np.zeros(len(frame), np.intp)
    for groups in levels:
        terms: list[list[Term]] = [[] for _ in groups.levels]
        order = np.argsort(groups.codes, kind="stable")
        members = np.split(order, np.searchsorted(groups.codes[order], range(len(terms))))[1:]
        parent_of = np.array([parents[rows[0]] for rows in members])
        if any((parents[rows] != parent_of[at]).any() for at, rows in enumerate(members)):
            raise ValueError("The levels of groups must be nested, from coarse to fine.")
        for part in parts:
            is_wide = part.kind == "number" and len(part.terms) >= FEWEST_COUNTS
            is_counts = are_genes or (is_wide and not _has_negatives(part.values))
            for group, scores in _scores(part, groups, parents, parent_of):
                terms[group] += _terms(part, scores, is_counts)
        # An only child is its parent, and has that name.
        kept = {
            group: names[-1][parent]
            for group, parent in enumerate(parent_of)
            if names and np.count_nonzero(parent_of == parent) == 1
        }
        kept |= {at: "outliers" for at, label in enumerate(groups.levels) if label == "-1"}
        kept |= {0: "all rows"} if len(members) == 1 and len(members[0]) > 0.9 * len(frame) else {}
        samples = [_some_texts(texts, rows) for rows in members]
        labels = [f"{'part' if names else noun} {label}" for label in groups.levels]
        names.append(_distinct_names(terms, samples, labels, kept, n_terms))
        parents = groups.codes
    return names


def _has_negatives(values: Any) -> bool:
    return bool(((values.data if sparse.issparse(values) else values) < 0).any())


def _effects(part: Measure, groups: Categories) -> Iterator[NDArray[np.float64]]:
    """Cohen's d, or for shares his h, by which a word that few of a group have counts little."""
    for d, inside, outside in effect_sizes(part, groups):
        if part.kind != "number":
            d = 2 * (np.arcsin(np.sqrt(inside.clip(0, 1))) - np.arcsin(np.sqrt(outside.clip(0, 1))))
        yield np.nan_to_num(d, posinf=100, neginf=-100)


def _scores(
    part: Measure, groups: Categories, parents: NDArray[np.intp], parent_of: NDArray[np.intp]
) -> Iterator[tuple[int, NDArray[np.float64]]]:
    """The effects among siblings, which count more where they also hold among all rows."""
    among_all = [effects.astype(np.float32) for effects in _effects(part, groups)]
    for parent in np.unique(parent_of):
        children, rows = np.flatnonzero(parent_of == parent), np.flatnonzero(parents == parent)
        if len(rows) == len(parents):
            yield from enumerate(among_all)
        elif len(children) > 1:
            known = None if part.known is None else part.known[rows]
            codes = np.where(
                groups.codes[rows] < 0, -1, np.searchsorted(children, groups.codes[rows])
            )
            found = _effects(
                replace(part, values=part.values[rows], known=known),
                Categories([""] * len(children), codes),
            )
            for child, own in zip(children, found, strict=True):
                wider = np.maximum(np.sign(own) * among_all[child], np.abs(own) / 4)
                yield int(child), np.sign(own) * np.sqrt(np.abs(own) * wider)


def _terms(part: Measure, scores: NDArray[np.float64], is_counts: bool) -> Iterator[Term]:
    has_direction = part.kind == "number" and not is_counts
    sizes = np.abs(scores) if has_direction else scores
    for at in np.argsort(-sizes, kind="stable")[:N_CANDIDATES]:
        text, column = part.terms[at], part.of or part.terms[at]
        if has_direction:
            text = f"{'high' if scores[at] > 0 else 'low'} {text}"
        elif part.kind == "level":
            spelt = {"true": part.of, "false": f"not {part.of}"}
            text = spelt.get(text.lower(), f"{part.of}: {text}" if part.of else text)
        if sizes[at] >= LEAST_SCORE:
            yield Term(float(sizes[at]), text, None if part.kind == "word" else column)


def _some_texts(columns: list[Categories], rows: NDArray[np.intp]) -> list[str]:
    some = rows[:: 1 + len(rows) // SAMPLED_TEXTS]
    return [c.levels[code][:2000] for c in columns for code in c.codes[some] if code >= 0]


def _distinct_names(
    terms: list[list[Term]],
    samples: list[list[str]],
    labels: list[str],
    kept: dict[int, str],
    n_terms: int,
) -> list[str]:
    """Groups that would share their terms get further ones, and in the end their labels."""
    ranked = [_ranked(candidates) for candidates in terms]
    counts = [sum(2.5 * t.score >= best[0].score for t in best[:n_terms]) for best in ranked]
    for _ in range(2):
        sets = [frozenset(t.text for t in r[:n]) for r, n in zip(ranked, counts, strict=True)]
        repeats = Counter(sets)
        counts = [count + (repeats[own] > 1) for count, own in zip(counts, sets, strict=True)]
    names = []
    for group, (best, count) in enumerate(zip(ranked, counts, strict=True)):
        phrases = as_phrases([term.text for term in best[:count]], samples[group])
        names.append(kept.get(group) or ", ".join(phrases) or labels[group])
    twins = Counter(names)
    return [f"{n} ({label})" if twins[n] > 1 else n for n, label in zip(names, labels, strict=True)]


def _ranked(candidates: list[Term]) -> list[Term]:
    """The best first, with one term for each column and one form of each word."""
    ranked: list[Term] = []
    for term in sorted(candidates, key=lambda term: -term.score):
        if not any(
            term.column == other.column and (term.column or are_forms(term.text, other.text))
            for other in ranked
        ):
            ranked.append(term)
    return ranked
