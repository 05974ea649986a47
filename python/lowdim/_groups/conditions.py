"""What can be said of a group's columns: a level, a missing cell, or a bound on a number."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lowdim._frames.cells import Categories, as_text
from lowdim._groups.effects import quantiles
from lowdim._groups.terms import Term

#: The shares of a group that a bound on a number may leave out.
TAILS = (0.02, 0.12, 0.3)
GROUP_ROWS, SAMPLED_ROWS, SAMPLED_CELLS = 400, 20_000, 20_000_000
#: Of more columns of numbers, a group is described by those in which it stands out most.
MOST_COLUMNS = 24
#: How well each kind of condition reads. Of two that part the rows alike, the better is taken.
CHARM = {"is": 1.0, "above": 0.97, "below": 0.97, "clumsy": 0.95, "between": 0.9, "not": 0.85}
#: Such a level says nothing without its column.
_ANSWER = re.compile(
    r"(?i)[\W\d_]*(very )?(\w{,2}|yes|true|false|none|other|unknown|low|medium|high|poor|bad|fair"
    r"|good|excellent|never|often|always|(dis)?agree)[\W\d_]*"
)


class Condition(NamedTuple):
    #: A key of `CHARM`.
    kind: str
    #: The place of a level or, if there are bounds, of a column of numbers.
    at: int
    bounds: tuple[float, float] | None = None


@dataclass(frozen=True)
class _Level:
    term: Term
    #: What is said of the other rows, if they have several levels.
    opposite: Term | None
    rows: NDArray[np.bool_]
    known: NDArray[np.bool_]


class Sample:
    """Some of the `members` of each group, one group after the other, with their columns."""

    def __init__(
        self,
        names: list[str],
        numbers: Any,
        categories: Mapping[str, Categories],
        members: list[NDArray[np.intp]],
        dates: Collection[str],
    ) -> None:
        budget = min(SAMPLED_ROWS, SAMPLED_CELLS // max(1, len(names)))
        size, draw = (
            np.clip(budget // len(members), 20, GROUP_ROWS),
            np.random.default_rng(0).choice,
        )
        samples = [rows if len(rows) <= size else draw(rows, size, False) for rows in members]
        rows, self.sizes = np.concatenate(samples), np.array(list(map(len, samples)))
        self.starts = np.cumsum(self.sizes) - self.sizes
        self._group_of = np.repeat(np.arange(len(members)), self.sizes)

        values = numbers[rows].toarray() if sparse.issparse(numbers) else numbers[rows]
        values = np.where(np.isfinite(values), values, np.nan).astype(np.float64).T
        low, high = (end.reduce(values, 1, keepdims=True) for end in (np.fmin, np.fmax))
        is_measure = np.asarray(((values > low) & (values < high)).any(axis=1))
        levels = [lv for name, c in categories.items() for lv in self._levels_of(name, c[rows])]
        for at in np.flatnonzero(~is_measure | np.isnan(values).any(axis=1)):
            codes = np.where(np.isnan(values[at]), -1, values[at] > low[at])
            two = [_spelt(end[at, 0], names[at] in dates) for end in (low, high)]
            levels += self._levels_of(names[at], Categories([] if is_measure[at] else two, codes))
        self._levels, self._dates = _with_bare_forms(levels), dates
        self._flags = np.array([level.rows for level in levels], bool).reshape(-1, len(rows))
        self._known = np.array([level.known for level in levels], bool).reshape(-1, len(rows))
        self._shares = (np.add.reduceat(self._flags, self.starts, 1, float) / self.sizes).T

        self._names = [names[at] for at in np.flatnonzero(is_measure)]
        self._values = np.ascontiguousarray(values[is_measure])
        self._ends = low[is_measure, 0], high[is_measure, 0]
        parts = np.split(self._values, self.starts[1:], axis=1)
        self._medians = np.vstack([quantiles(part, [0.5]) for part in parts])
        low, middle, high = quantiles(self._values, [0.1, 0.5, 0.9])
        with np.errstate(all="ignore"):
            self._profiles = np.nan_to_num((self._medians - middle) / (high - low)).clip(-1, 1)

    def gaps(self, group: int) -> NDArray[np.float64]:
        """How unlike `group` each group is."""
        numbers, levels = (np.abs(of - of[group]).sum(1) for of in (self._profiles, self._shares))
        return np.asarray(numbers + levels)

    def conditions(
        self, group: int, rivals: NDArray[np.bool_], rows: NDArray[np.intp]
    ) -> tuple[list[Condition], NDArray[np.float32]]:
        """Those that suit `group`, and for which `rows` they hold. Its own rows come first."""
        have = np.flatnonzero(self._shares[group] > 0.5).tolist()
        rare = np.flatnonzero(self._shares[group] < 0.2).tolist()
        lack = [at for at in rare if self._levels[at].opposite]
        found = [Condition("clumsy" if _is_clumsy(self._levels[a]) else "is", a) for a in have]
        found += [Condition("not", at) for at in lack]
        flags = self._flags.take(rows, axis=1)
        holds = [flags[have], self._known.take(rows, axis=1)[lack] > flags[lack]]
        standing = np.abs(self._profiles[rivals] - self._profiles[group]).sum(axis=0)
        columns = np.argsort(-standing, kind="stable")[:MOST_COLUMNS]
        values = self._values.take(rows, axis=1)[columns]
        for tail in TAILS:
            low, middle, high = quantiles(values[:, : self.sizes[group]], [tail, 0.5, 1 - tail])
            low, high = _rounded(low, middle, high), 0 - _rounded(-high, -middle, -low)
            above, below = values >= low[:, None], values <= high[:, None]
            holds += [above, below, above & below]
            ranges = list(zip(columns, zip(low, high, strict=True), strict=True))
            found += [Condition(k, *of) for k in ("above", "below", "between") for of in ranges]
        return found, np.concatenate(holds, dtype=np.float32)

    def column(self, condition: Condition) -> str | None:
        at = condition.at
        return self._names[at] if condition.bounds else self._levels[at].term.column

    def term(self, group: int, condition: Condition) -> Term:
        """A number is low, middle or high where that has one meaning, and else has its range."""
        kind, at, bounds = condition
        if bounds is None:
            level = self._levels[at]
            return level.opposite if kind == "not" and level.opposite else level.term
        name, (low, high) = self._names[at], bounds
        start, end = (_spelt(bound, is_date := name in self._dates) for bound in bounds)
        counts = 20 * self.sizes >= self.sizes[group]  # A few outliers set no scale.
        others = self._medians[counts & (np.arange(len(counts)) != group), at]
        others = others[~np.isnan(others)] if np.isfinite(others).any() else np.array([low])
        is_end = low == self._ends[kind == "above"][at]
        if low == high and (kind == "between" or is_end):
            text = f"{name}: {start}"
        elif kind != "below" and others.max() <= high and low > np.median(others):
            text = f"{'late' if is_date else 'high'} {name}"
        elif kind != "above" and others.min() >= low and high < np.median(others):
            text = f"{'early' if is_date else 'low'} {name}"
        elif kind == "between":
            sides = others[others <= low], others[others >= high]
            is_middle = all(len(of) and np.ptp(of) < high - low for of in sides)
            text = f"middle {name}" if is_middle and not is_date else f"{name} {start} to {end}"
        elif is_date:
            text = f"{name} from {start}" if kind == "above" else f"{name} until {end}"
        else:
            text = f"{name} {start} or more" if kind == "above" else f"{name} {end} or less"
        return Term(text, name)

    def say_the_same(self, a: Condition, b: Condition) -> bool:
        """Two values on the same rows, or two numbers that rise together even within the groups."""
        if a.bounds is None or b.bounds is None:
            x, y = self._rows_at(a), self._rows_at(b)
            return bool(x.any() and y.any() and not 0.03 < np.mean(x != y) < 0.97)
        columns = [a.at, b.at]
        x, y = np.nan_to_num(self._values[columns] - self._medians[:, columns][self._group_of].T)
        return bool((x @ y) ** 2 >= 0.7 * (x @ x) * (y @ y))

    def _rows_at(self, condition: Condition) -> NDArray[np.bool_]:
        """Those with its level or its one value. A range has none."""
        if condition.bounds is None:
            return np.asarray(self._flags[condition.at])
        low, high = condition.bounds
        return np.asarray((self._values[condition.at] == low) & (low == high))

    def _levels_of(self, name: str, column: Categories) -> Iterator[_Level]:
        """Those that most rows of some group have. To be missing is one more."""
        counts = sparse.coo_array((np.ones(len(column)), (self._group_of, column.codes + 1)))
        counts.sum_duplicates()
        has_several = np.count_nonzero(column.counts()) > 2
        for code in np.unique(counts.col[2 * counts.data > self.sizes[counts.row]]) - 1:
            rows, known = column.codes == code, column.codes >= 0
            if code < 0:
                yield _Level(Term(f"{name} missing".strip(), name), None, rows, known)
            elif column.levels:
                level = " ".join(column.levels[code].split())
                text = {"true": name, "false": f"not {name}"}.get(level.lower(), f"{name}: {level}")
                opposite = Term(f"{name} not {level}".strip(), name) if has_several else None
                yield _Level(Term(text if name else level, name, level), opposite, rows, known)


def _is_clumsy(level: _Level) -> bool:
    """Long, or about missing cells."""
    return len(level.term.text) > 25 or not level.known[level.rows.argmax()]


def _with_bare_forms(levels: list[_Level]) -> list[_Level]:
    """A level can stand without its column if it is a word that means the same rows everywhere."""
    meanings: dict[str | None, set[bytes]] = {}
    for level in levels:
        meanings.setdefault(level.term.bare, set()).add(level.rows.tobytes())

    def stands_alone(bare: str | None) -> bool:
        return bare is not None and not _ANSWER.fullmatch(bare) and len(meanings[bare]) == 1

    return [
        level
        if stands_alone(level.term.bare)
        else replace(level, term=replace(level.term, bare=None))
        for level in levels
    ]


def _rounded(
    bounds: NDArray[Any], middles: NDArray[Any], ends: NDArray[Any]
) -> NDArray[np.float64]:
    """Down, to the first digit that is small beside the way to the middle, or else the end."""
    with np.errstate(all="ignore"):
        digits = np.floor(np.log10((np.where(middles > bounds, middles, ends) - bounds) / 2))
        # Only whole powers of ten are exact.
        times, over = 10.0 ** np.maximum(-digits, 0), 10.0 ** np.maximum(digits, 0)
        found = np.floor(bounds * times / over) * over / times
    return np.where(np.isfinite(found), np.minimum(found, bounds), bounds)


def _spelt(value: float, is_date: bool) -> str:
    if is_date and np.isfinite(value):
        return str(np.datetime64(int(value // 86400), "D"))
    for letter, size in (("T", 1e12), ("B", 1e9), ("M", 1e6)):
        if abs(value) >= size and value % (size / 1000) == 0:
            return f"{value / size:g}{letter}"
    return as_text(float(f"{value:.7g}"))
