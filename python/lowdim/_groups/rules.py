"""Conditions that together hold for most of a group's rows, and for few rows of those like it.

A group's rule grows greedily, by the condition that most raises coverage × precision. Each other
group weighs the same whatever its size, so a condition that repeats an earlier one gains nothing,
and one that parts the group from its twin gains most.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lowdim._groups.conditions import CHARM, Sample
from lowdim._groups.terms import Room, Term

#: The least share of a group's rows of which its whole name is true, and the least factor by which
#: each condition raises the score. The second pair is for a group that would have no name.
DEMANDS = ((0.65, 1.15), (0.51, 1.02))
#: A condition that adds nothing is still said if it keeps this share of the score, also alone.
AS_TELLING = 0.85
NEAR_RIVALS, RIVAL_ROWS, N_TRIED = 8, 1000, 10


def rule_of(sample: Sample, group: int, rivals: NDArray[np.bool_], room: Room) -> list[Term]:
    """What parts `group` from its `rivals` above all. Each term's score is the rule's Cohen's h."""
    for coverage, gain in DEMANDS:
        rule = _Rule(sample, group, rivals, coverage)
        while len(rule.terms) < room.n_terms and (at := rule.best_addition(room, gain)) is not None:
            rule.add(at)
        if rule.terms:
            break
    for at in np.argsort(-rule.alone, kind="stable")[: N_TRIED * bool(rule.terms)]:
        if len(rule.terms) < room.n_terms and rule.is_worth_saying(at, room):
            rule.add(at)
    inside, outside = np.arcsin(np.sqrt(rule.shares().clip(0, 1)))
    return [replace(term, score=2 * float(inside - outside)) for term in rule.terms.values()]


class _Rule:
    def __init__(
        self, sample: Sample, group: int, rivals: NDArray[np.bool_], coverage: float
    ) -> None:
        self._sample, self._group, self._coverage = sample, group, coverage
        rows, self._sides = _weighted_rows(sample, group, rivals)
        self._conditions, self._holds = sample.conditions(group, rivals, rows)
        self._charm = np.array([CHARM[condition.kind] for condition in self._conditions])
        self._within = np.ones(len(rows), np.float32)
        self._score = 1 / float(self._sides.sum())
        #: The score of each condition alone, and with those of the rule.
        self.alone = self._joined = self._scores()
        #: By the place of their condition.
        self.terms: dict[int, Term] = {}

    def add(self, at: int) -> None:
        self.terms[at], self._within = self._term(at), self._within * self._holds[at]
        self._score, self._joined = self._joined[at] / self._charm[at], self._scores()

    def best_addition(self, room: Room, least_gain: float) -> int | None:
        """The best that fits. The first term may be cut instead, if it gains twice as much."""
        gains = self._joined / self._score
        best = np.argsort(-gains, kind="stable")[:N_TRIED]
        is_gain, first = gains[best] > least_gain * self._charm[best], None
        for at in filter(self._is_new, best[is_gain]):
            first = at if first is None else first
            is_as_good = self.terms or at == first or 2 * gains[at] - 1 >= gains[first]
            if is_as_good and self._fits(at, room):
                return int(at)
        return None if first is None or self.terms else int(first)

    def is_worth_saying(self, at: int, room: Room) -> bool:
        is_telling = self.alone[at] > max(0.5, AS_TELLING * self.alone.max())
        if not (is_telling and self._joined[at] > AS_TELLING * self._score and self._is_new(at)):
            return False
        own, said = self._conditions[at], (self._conditions[other] for other in self.terms)
        return self._fits(at, room) and not any(self._sample.say_the_same(own, c) for c in said)

    def shares(self) -> NDArray[Any]:
        """Of the group's rows and of the others, for which the rule holds."""
        return np.asarray(self._within @ self._sides / np.maximum(self._sides.sum(axis=0), 1e-9))

    def _scores(self) -> NDArray[np.float64]:
        inside, outside = (self._holds @ (self._sides * self._within[:, None])).T
        scores = self._charm * inside**2 / (inside + outside + 1e-9)
        return np.where(inside < self._coverage, 0, scores.round(4))  # The first wins a tie.

    def _term(self, at: int) -> Term:
        return self._sample.term(self._group, self._conditions[at])

    def _is_new(self, at: int) -> bool:
        column = self._sample.column(self._conditions[at])
        return column not in (term.column for term in self.terms.values())

    def _fits(self, at: int, room: Room) -> bool:
        return room.fits([*self.terms.values(), self._term(at)])


def _weighted_rows(
    sample: Sample, group: int, rivals: NDArray[np.bool_]
) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """Its rows and then some of the others, each with a weight inside and one outside.

    A near rival weighs as much as the group, a far one less, and all the rest together little.
    """
    order = np.flatnonzero(rivals)[np.argsort(sample.gaps(group)[rivals], kind="stable")]
    weights = np.full(len(rivals), 0.3 / (np.count_nonzero(~rivals) or 1))
    weights[order] = np.minimum(1, NEAR_RIVALS / np.arange(1, len(order) + 1))
    weights[group] = 0
    counts = np.minimum(sample.sizes, np.ceil(RIVAL_ROWS * weights / (weights.sum() or 1)))
    counts = counts.astype(np.intp)
    others = np.arange(counts.sum()) + np.repeat(sample.starts - np.cumsum(counts) + counts, counts)
    own = sample.starts[group] + np.arange(sample.sizes[group])
    sides = np.zeros((len(own) + len(others), 2), np.float32)
    sides[: len(own), 0] = 1 / len(own)
    sides[len(own) :, 1] = np.repeat(weights / np.maximum(counts, 1), counts)
    return np.r_[own, others], sides
