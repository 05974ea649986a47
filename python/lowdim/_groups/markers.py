"""The words or genes that a group has more of than the others."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lowdim._frames.cells import Categories
from lowdim._groups.effects import Measure, effect_sizes
from lowdim._groups.terms import Room, Term
from lowdim._groups.words import are_forms, as_phrases, count_words, whole

#: Below this effect size, a group looks like the others.
LEAST_SCORE = 0.2
#: A term that scores so many times less than the best is left out.
LEAD = 3.5
N_CANDIDATES = 16
SAMPLED_TEXTS = 200


class Markers:
    """Describes the `groups` by the `parts`, whose words are those of the `texts`."""

    def __init__(self, parts: list[Measure], texts: list[Categories], groups: Categories) -> None:
        self._parts, self._texts, self._groups = parts, texts, groups
        self._among_all = [[e.astype(np.float32) for e in _effects(p, groups)] for p in parts]

    def describe(self, family: NDArray[np.intp], room: Room) -> Iterator[list[Term]]:
        """For each group of the `family`, in rising order, what parts it from the rest of that."""
        rows = np.flatnonzero(np.isin(self._groups.codes, family))
        codes = np.searchsorted(family, self._groups.codes[rows])
        candidates: list[list[Term]] = [[] for _ in family]
        for part, among_all in zip(self._parts, self._among_all, strict=True):
            scores: Iterator[NDArray[np.floating]] = (among_all[group] for group in family)
            if len(family) < len(among_all):
                known = None if part.known is None else part.known[rows]
                some = replace(part, values=part.values[rows], known=known)
                among_kin = _effects(some, Categories([""] * len(family), codes))
                # What parts it from its kin counts more where it also holds among all rows.
                scores = map(_blended, among_kin, scores)
            for terms, of_group in zip(candidates, scores, strict=True):
                best = np.flatnonzero(of_group >= LEAST_SCORE)
                best = best[np.argsort(-of_group[best], kind="stable")[:N_CANDIDATES]]
                is_word = part.kind == "word"
                terms += [
                    Term(t := part.terms[a], None if is_word else t, None, of_group[a])
                    for a in best
                ]
        for at, terms in enumerate(candidates):
            own, others = (self._some_texts(rows[of]) for of in (codes == at, codes != at))
            yield _chosen(terms, own, others, room)

    def _some_texts(self, rows: NDArray[np.intp]) -> list[str]:
        some = rows[:: 1 + len(rows) // SAMPLED_TEXTS]
        return [c.levels[code][:2000] for c in self._texts for code in c.codes[some] if code >= 0]


def _effects(part: Measure, groups: Categories) -> Iterator[NDArray[np.float64]]:
    """Cohen's d, or for words his h, by which a word that few of a group have counts little."""
    for d, inside, outside in effect_sizes(part, groups):
        if part.kind == "word":
            d = 2 * (np.arcsin(np.sqrt(inside.clip(0, 1))) - np.arcsin(np.sqrt(outside.clip(0, 1))))
        yield np.nan_to_num(d, posinf=100, neginf=-100).clip(0)


def _blended(
    among_kin: NDArray[np.floating], among_all: NDArray[np.floating]
) -> NDArray[np.floating]:
    return np.sqrt(among_kin * np.maximum(among_all, among_kin / 4))


def _chosen(candidates: list[Term], texts: list[str], others: list[str], room: Room) -> list[Term]:
    """The best, with one form of each word, and joined to phrases.

    Until most of the `texts` have one of the words, a word counts for the texts that it adds.
    """
    if not (candidates := sorted(candidates, key=lambda term: -term.score)):
        return []
    top, lines = float(candidates[0].score), [text.lower() for text in texts]
    for stock, count in Counter(lines).most_common(1):
        if 2 * count > len(lines) and count_words(stock) <= 3 and candidates[0].text in stock:
            return [Term(stock.strip(" .!"), score=top)]  # Such as "no comment".
    terms: list[Term] = []
    while candidates and len(terms) < room.n_terms:
        if terms and 2 * len(lines) > len(texts):
            candidates.sort(key=lambda term: -term.score * sum(term.text in t for t in lines))
        elif LEAD * max(term.score for term in candidates) < top:
            break
        else:
            candidates.sort(key=lambda term: -term.score)
        if (term := candidates.pop(0)).column is None:
            term = replace(term, text=whole(term.text, texts, others))
        is_new = term.column or not any(are_forms(term.text, other.text) for other in terms)
        if is_new and (not terms or room.fits([*terms, term])):
            terms.append(term)
            lines = [line for line in lines if term.text not in line]
    return [Term(phrase, score=top) for phrase in as_phrases([t.text for t in terms], texts)]
