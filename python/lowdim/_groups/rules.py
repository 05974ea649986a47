"""Conditions on columns that hold for most of a group's rows, and for few rows of those like it.

A group's rule grows greedily, by the condition that most raises coverage × precision. Each other
group weighs the same whatever its size, so a condition that repeats an earlier one gains nothing,
and one that parts the group from its twin gains most.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lowdim._frames.cells import Categories, as_text
from lowdim._groups.effects import quantiles
from lowdim._groups.terms import Term, fits

#: The least share of a group's rows of which its whole name is true.
LEAST_COVERAGE = 0.65
#: A further condition must raise the rule's score by this factor.
LEAST_GAIN = 1.1
#: The shares of a group that a bound on a number may leave out.
TAILS = (0.02, 0.12)
GROUP_ROWS, SAMPLED_ROWS, RIVAL_ROWS, SAMPLED_CELLS = 400, 20_000, 1500, 20_000_000
#: Of more columns of numbers, a group is described by those in which it stands out most.
MOST_COLUMNS = 24
_SIDES = ("above", "below", "between")


@dataclass(frozen=True)
class _Level:
    term: Term
    #: What is said of the other rows, if they have several levels.
    opposite: Term | None
    rows: NDArray[np.bool_]
    known: NDArray[np.bool_]

    @property
    def charm(self) -> float:
        """A long term reads less well, and so does one about missing cells."""
        return 0.95 if len(self.term.text) > 25 or not self.known[self.rows.argmax()] else 1.0


class Rules:
    """Describes the `groups` of rows, numbered from 0, by a sample of each."""

    def __init__(
        self,
        names: list[str],
        numbers: Any,
        categories: Mapping[str, Categories],
        members: list[NDArray[np.intp]],
    ) -> None:
        budget = min(SAMPLED_ROWS, SAMPLED_CELLS // max(1, len(names)))
        size = int(np.clip(budget // len(members), 20, GROUP_ROWS))
        generator = np.random.default_rng(0)
        samples = [m if len(m) <= size else generator.choice(m, size, False) for m in members]
        rows, self._sizes = np.concatenate(samples), np.array(list(map(len, samples)))
        self._ends = np.r_[0, np.cumsum(self._sizes)]
        self._group_of = np.repeat(np.arange(len(members)), self._sizes)
        values = numbers[rows].toarray() if sparse.issparse(numbers) else numbers[rows]
        values = np.where(np.isfinite(values), values, np.nan).astype(np.float64)
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        is_measure = ((values > low) & (values < high)).any(axis=0)
        levels = [lv for name, c in categories.items() for lv in self._levels_of(name, c[rows])]
        for at in np.flatnonzero(~is_measure | np.isnan(values).any(axis=0)):
            codes = np.where(np.isnan(values[:, at]), -1, values[:, at] > low[at])
            two = [] if is_measure[at] else [as_text(low[at]), as_text(high[at])]
            levels += self._levels_of(names[at], Categories(two, codes))
        self._levels = _with_bare_forms(levels)
        self._flags = np.array([level.rows for level in levels], bool).reshape(-1, len(rows))
        self._known = np.array([level.known for level in levels], bool).reshape(-1, len(rows))
        self._names = [names[at] for at in np.flatnonzero(is_measure)]
        self._values = values = np.ascontiguousarray(values[:, is_measure].T)
        self._medians = np.array(
            [quantiles(values[:, self._own(g)], [0.5])[0] for g in self._groups()]
        )
        self._shares = (
            np.add.reduceat(self._flags, self._ends[:-1], 1, float).T / self._sizes[:, None]
        )
        quartiles = quantiles(values, [0.1, 0.5, 0.9])
        with np.errstate(all="ignore"):
            self._profiles = np.nan_to_num(
                (self._medians - quartiles[1]) / np.ptp(quartiles, axis=0)
            ).clip(-1, 1)

    def describe(self, group: int, rivals: NDArray[np.bool_], n_terms: int) -> list[Term]:
        """What parts `group` from its `rivals` above all, with Cohen's h of the whole rule."""
        own, weights = self._own(group), self._weights(group, rivals)
        others, weight = self._draw(weights)
        rows, n_own = np.r_[own.start : own.stop, others], own.stop - own.start
        keys, holds, charm = self._conditions(group, rows, rivals)
        sides = np.zeros((len(rows), 2), np.float32)
        sides[:n_own, 0], sides[n_own:, 1] = 1 / n_own, weight

        def scores(within: NDArray[Any]) -> NDArray[Any]:
            inside, outside = (holds @ (sides * within[:, None])).T
            found = charm * inside**2 / (inside + outside + 1e-9)
            return np.where(inside < LEAST_COVERAGE, 0, found.round(5))  # The first wins a tie.

        chosen: dict[int, Term] = {}
        within, score = np.ones(len(rows), np.float32), 1 / (1 + float(weight.sum()))
        alone = found = scores(within)
        while len(chosen) < n_terms and len(found):
            best = [
                at
                for at in np.argsort(-found, kind="stable")[:10]
                if found[at] > LEAST_GAIN * score
            ]
            terms = self._new_terms(group, keys, best, chosen)
            if not (added := _best_that_fits(terms, found, chosen, score)):
                break
            chosen[added[0]], within = added[1], within * holds[added[0]]
            score, found = found[added[0]] / charm[added[0]], scores(within)
        # Room that is left goes to what is as telling on its own, unless it says the same again.
        for at in np.argsort(-alone, kind="stable")[:10] if chosen else ():
            is_telling = len(chosen) < n_terms and alone[at] > max(0.5, 0.85 * alone.max())
            if is_telling and scores(within)[at] > 0.85 * score:
                for _, term in self._new_terms(group, keys, [at], chosen):
                    is_new = not any(
                        self._say_the_same(keys[at], keys[a], rows, holds[[at, a]]) for a in chosen
                    )
                    if is_new and fits([*chosen.values(), term]):
                        chosen[at], within = term, within * holds[at]
        shares = (within @ sides / [1, max(float(weight.sum()), 1e-9)]).clip(0, 1)
        effect = float(-2 * np.diff(np.arcsin(np.sqrt(shares)))[0])
        return [Term(term.text, term.column, term.bare, effect) for term in chosen.values()]

    def _groups(self) -> range:
        return range(len(self._sizes))

    def _own(self, group: int) -> slice:
        return slice(*self._ends[group : group + 2].tolist())

    def _levels_of(self, name: str, column: Categories) -> Iterator[_Level]:
        """Those that most rows of some group have. To be missing is one more."""
        counts = sparse.coo_array((np.ones(len(column)), (self._group_of, column.codes + 1)))
        counts.sum_duplicates()
        has_several = np.count_nonzero(column.counts()) > 2 if column.levels else False
        for code in np.unique(counts.col[2 * counts.data > self._sizes[counts.row]]) - 1:
            if code < 0:
                term, opposite = Term(f"{name} missing".strip(), name), None
            elif column.levels:
                level = " ".join(column.levels[code].split())
                spelt = {"true": name, "false": f"not {name}"} if name else {}
                term = Term(
                    spelt.get(level.lower(), f"{name}: {level}" if name else level), name, level
                )
                opposite = Term(f"{name} not {level}".strip(), name) if has_several else None
            else:
                continue
            yield _Level(term, opposite, column.codes == code, column.codes >= 0)

    def _weights(self, group: int, rivals: NDArray[np.bool_]) -> NDArray[np.float64]:
        """1 for each of the nearest rivals, less for the far ones, and little for all the rest."""
        gaps = sum(np.abs(of - of[group]).sum(axis=1) for of in (self._profiles, self._shares))
        order = np.flatnonzero(rivals)[np.argsort(np.asarray(gaps)[rivals], kind="stable")]
        weights = np.full(len(rivals), 0.3 / (np.count_nonzero(~rivals) or 1))
        weights[order] = np.minimum(1, 8 / np.arange(1, len(order) + 1))
        weights[group] = 0
        return weights

    def _draw(self, weights: NDArray[np.float64]) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """Rows that stand for the weighted groups, and the weight of each."""
        counts = np.minimum(
            self._sizes, np.round(RIVAL_ROWS * weights / (weights.sum() or 1))
        ).astype(int)
        counts[(weights > 0) & (counts == 0)] = 1
        places = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        return np.repeat(self._ends[:-1], counts) + places, np.repeat(
            weights / np.maximum(counts, 1), counts
        )

    def _conditions(
        self, group: int, rows: NDArray[np.intp], rivals: NDArray[np.bool_]
    ) -> tuple[list[tuple[Any, ...]], NDArray[np.float32], NDArray[np.float64]]:
        """Each one's key, the `rows` for which it holds, and how well it reads."""
        shares = self._shares[group]
        have = np.flatnonzero(shares >= LEAST_COVERAGE)
        lack = [a for a in np.flatnonzero(shares < 0.2) if self._levels[a].opposite]
        keys: list[tuple[Any, ...]] = [("is", at) for at in have] + [("not", at) for at in lack]
        holds = [self._flags[have][:, rows], (self._known[lack] > self._flags[lack])[:, rows]]
        charm = [self._levels[at].charm for at in have] + [0.85] * len(lack)
        standing = np.abs(self._profiles[rivals] - self._profiles[group]).sum(axis=0)
        columns = np.argsort(-standing, kind="stable")[:MOST_COLUMNS]
        values = self._values[columns][:, rows]
        own = values[:, : self._sizes[group]]
        for tail in TAILS:
            low, middle, high = quantiles(own, [tail, 0.5, 1 - tail])
            low, high = _rounded(low, middle), -_rounded(-high, -middle)
            above, below = values >= low[:, None], values <= high[:, None]
            holds += [above, below, above & below]
            keys += [(side, *of) for side in _SIDES for of in zip(columns, low, high, strict=True)]
            charm += [0.97] * (2 * len(columns)) + [0.9] * len(columns)
        return keys, np.concatenate(holds, dtype=np.float32), np.array(charm)

    def _new_terms(
        self, group: int, keys: list[tuple[Any, ...]], places: list[int], chosen: dict[int, Term]
    ) -> Iterator[tuple[int, Term]]:
        """Of those conditions whose column has none yet."""
        for at in places:
            kind, which, *bounds = keys[at]
            if bounds:
                term = self._number_term(group, kind, which, *bounds)
            else:
                level = self._levels[which]
                term = level.opposite if kind == "not" and level.opposite else level.term
            if all(term.column != other.column for other in chosen.values()):
                yield at, term

    def _number_term(self, group: int, side: str, at: int, low: float, high: float) -> Term:
        """Low, middle or high where that has one meaning among all groups, and else the range."""
        name, medians = self._names[at], np.delete(self._medians[:, at], group)
        if low == high:
            return Term(f"{name}: {low:.10g}", name)
        medians = np.sort(medians[~np.isnan(medians)]) if np.isfinite(medians).any() else np.r_[low]
        lower, higher, typical = medians[medians < low], medians[medians > high], np.median(medians)
        width = high - low
        if side != "below" and not len(higher) and low > typical:
            return Term(f"high {name}", name)
        if side != "above" and not len(lower) and high < typical:
            return Term(f"low {name}", name)
        if side == "between" and all(len(of) and np.ptp(of) < width for of in (lower, higher)):
            return Term(f"middle {name}", name)
        spans = (f"{low:.10g} or more", f"{high:.10g} or less", f"{low:.10g} to {high:.10g}")
        return Term(f"{name} {spans[_SIDES.index(side)]}", name)

    def _say_the_same(
        self, a: tuple[Any, ...], b: tuple[Any, ...], rows: NDArray[np.intp], holds: NDArray[Any]
    ) -> bool:
        """Two levels on the same rows, or two numbers that rise together even within the groups."""
        if len(a) == 2 or len(b) == 2:
            return len(a) == len(b) and bool(np.mean(holds[0] != holds[1]) < 0.03)
        columns = [a[1], b[1]]
        x, y = np.nan_to_num(
            self._values[columns][:, rows] - self._medians[self._group_of[rows]][:, columns].T
        )
        return bool((x @ y) ** 2 >= 0.7 * (x @ x) * (y @ y))


def _best_that_fits(
    terms: Iterator[tuple[int, Term]], scores: NDArray[Any], chosen: dict[int, Term], score: float
) -> tuple[int, Term] | None:
    """Or else the best, to be cut short, if a name cannot do without it."""
    best = None
    for at, term in terms:
        best = best or (at, term)
        if fits([*chosen.values(), term]) and scores[at] - score >= 0.5 * (scores[best[0]] - score):
            return at, term
    is_needed = best and (not chosen or (len(chosen) == 1 and scores[best[0]] > 1.5 * score))
    return best if is_needed else None


def _with_bare_forms(levels: list[_Level]) -> list[_Level]:
    """A level can stand without its column if it is a word that means the same rows everywhere."""
    meanings: dict[str | None, set[bytes]] = {}
    for level in levels:
        meanings.setdefault(level.term.bare, set()).add(level.rows.tobytes())

    def term(of: Term) -> Term:
        is_word = of.bare and sum(map(str.isalpha, of.bare)) >= 3
        is_answer = str(of.bare).lower() in ("yes", "true", "false", "none", "low", "high", "other")
        return (
            of
            if is_word and not is_answer and len(meanings[of.bare]) == 1
            else Term(of.text, of.column)
        )

    return [_Level(term(of.term), of.opposite, of.rows, of.known) for of in levels]


def _rounded(bounds: NDArray[Any], middles: NDArray[Any]) -> NDArray[np.float64]:
    """Down, to the first digit that is small beside the way to the middle."""
    with np.errstate(all="ignore"):
        steps = 10.0 ** np.floor(np.log10((middles - bounds) / 2))
        found = np.where(
            steps < 1,
            np.floor(bounds * np.round(1 / steps)) / np.round(1 / steps),
            np.floor(bounds / steps) * steps,
        )
    return np.where(np.isfinite(found), np.minimum(found, bounds), bounds) + 0.0
