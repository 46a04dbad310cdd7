"""The linking, pruning and generating loop, for many cells at once. A table is one cell."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...errors import TeleconnectError, require_choice
from ...runtime import limits
from ...runtime.progress import SILENT, Progress
from .levels import DateSets, count_dates

SEARCHES = ("paper", "exhaustive")
EVENTS = (1, -1)
Pattern = tuple[tuple[int, int], ...]  # (variable, level) by rising variable


class TooManyPatterns(TeleconnectError):
    """The search has passed `limits.CANDIDATES`."""


@dataclass(frozen=True)
class Thresholds:
    """The least `support` and `confidence`, in percent, and `lift` of a strong pattern.

    `search` is 'paper' or 'exhaustive'; see `mine`.
    """

    support: float = 5.0
    confidence: float = 75.0
    lift: float = 1.0
    search: str = "paper"

    def __post_init__(self) -> None:
        require_choice("search", self.search, SEARCHES)
        ranges = {"`support`": self.support, "`confidence`": self.confidence, "`lift`": self.lift}
        for name, value in ranges.items():
            if not 0 <= value <= 100:
                raise TeleconnectError(f"{name} is {value:g}. Give a value from 0 to 100.")


def at_least(top: np.ndarray, bottom: np.ndarray, threshold: float, scale: int = 1) -> np.ndarray:
    """Whether scale × top / bottom ≥ threshold, in whole numbers, so that rounding drops no tie.

    top, bottom: counts, of the same shape. threshold: exact to three decimals.

    >>> at_least(np.array([28, 29]), np.array([100, 100]), 29.0, scale=100).tolist()
    [False, True]
    """
    numerator, denominator = _as_fraction(threshold)
    return top * (scale * denominator) >= bottom * numerator


def fewest(dates: np.ndarray, percent: float) -> np.ndarray:
    """The least count that is `at_least` this percent of `dates`.

    >>> fewest(np.array([8, 9]), 75.0).tolist()
    [6, 7]
    """
    numerator, denominator = _as_fraction(percent)
    return -(-dates * numerator // (100 * denominator))


@lru_cache(maxsize=64)
def _as_fraction(value: float) -> tuple[int, int]:
    return Fraction(value).limit_denominator(1000).as_integer_ratio()


class Frequent(NamedTuple):
    """A pattern A, the cells where it meets the paper's equation 4, and its counts of dates there.

    With E the `event`, `both` is n(AE), `with_pattern` n(A), `with_event` n(E) and `total` N. Each
    is (cells,), and counts only dates on which the core item and all of A's variables exist.
    """

    event: int
    pattern: Pattern
    cells: np.ndarray
    both: np.ndarray
    with_pattern: np.ndarray
    with_event: np.ndarray
    total: np.ndarray

    def where(self, chosen: np.ndarray) -> Frequent:
        """The same pattern at some of its cells, by mask or by position."""
        return Frequent(self.event, self.pattern, *(counts[chosen] for counts in self[2:]))

    def lifted(self, lift: float) -> Frequent:
        """The pattern at the cells where its lift (equation 5) is at least this."""
        return self.where(
            at_least(self.both * self.total, self.with_event * self.with_pattern, lift)
        )

    def confident(self, confidence: float) -> np.ndarray:
        """A mask of the cells where its confidence (equation 3) is at least this percent."""
        return at_least(self.both, self.with_event, confidence, 100)

    def strong(self, thresholds: Thresholds) -> Frequent:
        """The pattern at the cells where both its confidence and its lift pass (section 2.5)."""
        return self.where(self.confident(thresholds.confidence)).lifted(thresholds.lift)

    def measures(self) -> np.ndarray:
        """How closely the pattern goes with the event: (3, cells), a row for each of

            support = 100 n(AE) / N, in percent (equation 2, of the pattern with its event);
            confidence = 100 n(AE) / n(E), in percent (equation 3);
            lift = n(AE) N / (n(E) n(A)), which is 1 if they are independent (equation 5).

        >>> counts = np.array([[3], [5], [4], [20]])  # n(AE), n(A), n(E) and N
        >>> Frequent(1, ((0, 1),), np.array([0]), *counts).measures()[:, 0].tolist()
        [15.0, 75.0, 3.0]
        """
        confidence = self.both / self.with_event
        lift = confidence * self.total / self.with_pattern
        return np.array([100 * self.both / self.total, 100 * confidence, lift])


def mine(
    variables: Sequence[DateSets],
    core: DateSets,
    thresholds: Thresholds,
    progress: Progress = SILENT,
) -> Iterator[Frequent]:
    """Find every frequent pattern, for both events, in order of size (the paper's section 2.4).

    A pattern A is one or more variables, each at the level +1 or -1. With n() a count among N
    dates, it is frequent at a cell for the event E if it occurs with E and meets equation 4:

        100 n(AE) / N ≥ `thresholds.support`  and  n(AE) / n(E) ≥ n(A) / N.

    The 'paper' search tests a pattern only where all its parts with one item fewer are frequent.
    A pattern can meet the second inequality when a part does not, so this skips some; 'exhaustive'
    prunes by support alone, and finds them all.

    variables: the date sets of each, (words, cells).
    core: those of the events, with one cell or as many as the variables.

    Sets of cells are Python integers used as bit sets, which makes the pruning cheap.

    A variable that rises with the event at cell 0, and mostly without it at cell 1:

    >>> rain = DateSets.of(np.array([[1.0, 0], [1, 1], [0, 1], [0, 1]]))
    >>> core = DateSets.of(np.array([[1.0], [1], [0], [0]]))
    >>> [(f.event, f.pattern, f.cells.tolist()) for f in mine([rain], core, Thresholds())]
    [(1, ((0, 1),), [0])]
    """
    counter = _Counter(variables, core)
    for event in EVENTS:
        candidates: dict[Pattern, int] = {
            ((variable, level),): (1 << counter.cells) - 1
            for variable in range(len(variables))
            for level in EVENTS
        }
        allowance = limits.CANDIDATES
        while candidates:
            allowance -= len(candidates)
            alive: dict[Pattern, int] = {}
            for pattern, cell_set in candidates.items():
                progress.check()
                found = counter.count(event, pattern, _members(cell_set, counter.cells))
                frequent = (
                    (found.both > 0)
                    & at_least(found.both, found.total, thresholds.support, 100)
                    & (found.both * found.total >= found.with_pattern * found.with_event)
                )
                if frequent.any():
                    yield found.where(frequent)
                extendable = frequent
                if thresholds.search == "exhaustive":
                    # With gaps, more items mean fewer dates, so support can rise again.
                    fewest = counter.fewest_dates[found.cells]
                    extendable = (found.both > 0) & at_least(
                        found.both, fewest, thresholds.support, 100
                    )
                if extendable.any():
                    alive[pattern] = _bit_set(found.cells[extendable], counter.cells)
            candidates = _link(alive, allowance, progress)


def _link(alive: dict[Pattern, int], allowance: int, progress: Progress) -> dict[Pattern, int]:
    """Patterns of one item more, at the cells where every subset with one item fewer is alive."""
    endings = defaultdict(list)
    for pattern in alive:
        endings[pattern[:-1]].append(pattern[-1])
    candidates: dict[Pattern, int] = {}
    for prefix, items in endings.items():
        for first, second in combinations(items, 2):
            pattern, cell_set = (*prefix, first, second), -1
            for dropped in range(len(pattern)):
                cell_set &= alive.get(pattern[:dropped] + pattern[dropped + 1 :], 0)
            if cell_set and first[0] != second[0]:
                candidates[pattern] = cell_set
            if len(candidates) > allowance:
                raise TooManyPatterns(
                    f"The search passes the limit of {limits.CANDIDATES:,} candidate patterns. "
                    "Raise `support`, or use fewer variables."
                )
        progress.check()
    return candidates


def _members(cell_set: int, size: int) -> np.ndarray:
    packed = np.frombuffer(cell_set.to_bytes((size + 7) // 8, "little"), np.uint8)
    return np.unpackbits(packed, bitorder="little").view(bool).nonzero()[0]


def _bit_set(cells: np.ndarray, size: int) -> int:
    flags = np.zeros(size, bool)
    flags[cells] = True
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


class _Counter:
    """Counts a pattern on the dates when the core item and all its variables exist."""

    def __init__(self, variables: Sequence[DateSets], core: DateSets) -> None:
        shape = variables[0].valid.shape
        self.cells, self._variables = shape[1], variables
        self._core = DateSets(*(np.broadcast_to(words, shape).copy() for words in core))
        self._events = {event: count_dates(self._core.at(event)) for event in EVENTS}
        self._total = count_dates(self._core.valid)
        everywhere, self._gappy = self._core.valid.copy(), set()
        for number, variable in enumerate(variables):
            lacking = (self._core.valid & ~variable.valid).any(axis=0)
            partial = lacking & variable.valid.any(axis=0)
            if partial.any():
                self._gappy.add(number)
                everywhere[:, partial] &= variable.valid[:, partial]
        self.fewest_dates = count_dates(everywhere)

    def count(self, event: int, pattern: Pattern, cells: np.ndarray) -> Frequent:
        def shared(*sets: np.ndarray) -> np.ndarray:
            whole = len(cells) == self.cells
            return reduce(np.bitwise_and, (s if whole else s.take(cells, axis=1) for s in sets))

        items = (self._variables[variable].at(level) for variable, level in pattern)
        dates, events = shared(self._core.valid, *items), shared(self._core.at(event))
        with_event, total = self._events[event][cells], self._total[cells]
        gappy = [self._variables[v].valid for v, _ in pattern if v in self._gappy]
        if gappy:
            valid = shared(self._core.valid, *gappy)
            with_event, total = count_dates(valid & events), count_dates(valid)
        counts = count_dates(dates & events), count_dates(dates), with_event, total
        return Frequent(event, pattern, cells, *counts)


def pattern_code(pattern: Pattern, names: Sequence[str]) -> str:
    """In the paper's notation, as in 'SST[+1] Rain[-1]'."""
    return " ".join(f"{names[variable]}[{level:+d}]" for variable, level in pattern)


def pattern_words(pattern: Pattern, names: Sequence[str]) -> str:
    """As a phrase, such as 'SST rises, Rain drops'."""
    return ", ".join(f"{names[v]} {'rises' if level > 0 else 'drops'}" for v, level in pattern)
