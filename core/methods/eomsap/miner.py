"""The paper's linking, pruning and generating loop, for many cells at once. A table is one cell.

An item is a variable at the level +1 or -1, and a pattern A is one or more items of different
variables. With E an event, and n() a count among the N dates, the paper's measures are

    support = 100 n(AE) / N, in percent (equation 2, of the pattern with its event);
    confidence = 100 n(AE) / n(E), in percent (equation 3);
    lift = n(AE) N / (n(E) n(A)), which is 1 if A and E are independent (equation 5).

`mine` finds where a pattern is frequent, by its support. `Frequent.strong` keeps the cells where
its confidence and lift pass too.
"""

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
from .date_sets import DateSets, count_dates

SEARCHES = ("paper", "exhaustive")
EVENTS = (1, -1)
ITEM_LEVELS = (1, -1)
Item = tuple[int, int]  # a variable's number, and its level
Pattern = tuple[Item, ...]  # by rising variable
_CellSet = int  # bit k is set for cell k, which makes the pruning cheap
_EVERY_CELL = -1  # has all its bits set
_LARGEST_DENOMINATOR = 1000  # so a threshold is exact to three decimals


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
        values = {"`support`": self.support, "`confidence`": self.confidence, "`lift`": self.lift}
        for name, value in values.items():
            if not 0 <= value <= 100:
                raise TeleconnectError(f"{name} is {value:g}. Give a value from 0 to 100.")


def _ratio_reaches(
    top: np.ndarray, bottom: np.ndarray, threshold: float, scale: int = 1
) -> np.ndarray:
    """Whether scale × top / bottom ≥ threshold, in whole numbers, so that rounding drops no tie.

    top, bottom: counts, of the same shape.

    >>> _ratio_reaches(np.array([28, 29]), np.array([100, 100]), 29.0, scale=100).tolist()
    [False, True]
    """
    numerator, denominator = _as_fraction(threshold)
    return top * (scale * denominator) >= bottom * numerator


def least_count(totals: np.ndarray, percent: float) -> np.ndarray:
    """The least whole number that is at least this `percent` of each of the `totals`.

    >>> least_count(np.array([8, 9]), 75.0).tolist()
    [6, 7]
    """
    numerator, denominator = _as_fraction(percent)
    return -(-totals * numerator // (100 * denominator))  # division that rounds up


@lru_cache(maxsize=64)
def _as_fraction(value: float) -> tuple[int, int]:
    return Fraction(value).limit_denominator(_LARGEST_DENOMINATOR).as_integer_ratio()


class Frequent(NamedTuple):
    """A pattern A, the cells where it is frequent for an `event` E, and its counts of dates there.

    `both` is n(AE), `with_pattern` n(A), `with_event` n(E) and `total` N. Each is (cells,), and
    counts only dates on which the core item and all of A's variables exist.
    """

    event: int
    pattern: Pattern
    cells: np.ndarray
    both: np.ndarray
    with_pattern: np.ndarray
    with_event: np.ndarray
    total: np.ndarray

    def where(self, selection: np.ndarray) -> Frequent:
        """The same pattern at some of its cells, by mask or by position."""
        event, pattern, *by_cell = self
        return Frequent(event, pattern, *(values[selection] for values in by_cell))

    def with_lift(self, lift: float) -> Frequent:
        """The pattern at the cells where its lift is at least this."""
        top = self.both * self.total
        bottom = self.with_event * self.with_pattern
        return self.where(_ratio_reaches(top, bottom, lift))

    def with_confidence(self, percent: float) -> Frequent:
        """The pattern at the cells where its confidence is at least this."""
        return self.where(_ratio_reaches(self.both, self.with_event, percent, scale=100))

    def strong(self, thresholds: Thresholds) -> Frequent:
        """The pattern at the cells where both its confidence and its lift pass (section 2.5)."""
        return self.with_confidence(thresholds.confidence).with_lift(thresholds.lift)

    def measures(self) -> np.ndarray:
        """Its support, confidence and lift, (3, cells), by the formulas at the top of this module.

        >>> counts = np.array([[3], [5], [4], [20]])  # n(AE), n(A), n(E) and N
        >>> Frequent(1, ((0, 1),), np.array([0]), *counts).measures()[:, 0].tolist()
        [15.0, 75.0, 3.0]
        """
        support = 100 * self.both / self.total
        share_of_events = self.both / self.with_event
        confidence = 100 * share_of_events
        lift = share_of_events * self.total / self.with_pattern
        return np.array([support, confidence, lift])


def mine(
    variables: Sequence[DateSets],
    core: DateSets,
    thresholds: Thresholds,
    progress: Progress = SILENT,
) -> Iterator[Frequent]:
    """Find every frequent pattern, for each event in turn, by rising size (section 2.4).

    A pattern A is frequent at a cell for the event E if it occurs with E and meets equation 4:

        100 n(AE) / N ≥ `thresholds.support`  and  n(AE) / n(E) ≥ n(A) / N.

    1. The first candidates are the single items, at every cell.
    2. Generate: count each candidate, and give it out with the cells where it is frequent.
    3. Link: two patterns that differ only in their last item make a candidate with both items.
    4. Prune: it is a candidate only at the cells where all its parts with one item fewer survive.
       Then go back to step 2, until there are no candidates.

    In the 'paper' search a pattern survives where it is frequent. But a pattern can meet the second
    inequality when a part does not, so this skips some. The 'exhaustive' search prunes by support
    alone, and finds them all.

    variables: the date sets of each, (words, cells).
    core: those of the events, with one cell or as many as the variables.

    A variable that rises with the event at cell 0, and mostly without it at cell 1:

    >>> rain = DateSets.of(np.array([[1.0, 0], [1, 1], [0, 1], [0, 1]]))
    >>> core = DateSets.of(np.array([[1.0], [1], [0], [0]]))
    >>> [(f.event, f.pattern, f.cells.tolist()) for f in mine([rain], core, Thresholds())]
    [(1, ((0, 1),), [0])]
    """
    counter = _Counter(variables, core)
    cell_count = counter.cell_count
    for event in EVENTS:
        candidates = _single_items(len(variables), cell_count)
        allowance = limits.CANDIDATES
        while candidates:
            allowance -= len(candidates)
            survivors: dict[Pattern, _CellSet] = {}
            for pattern, cell_set in candidates.items():
                progress.check()
                counts = counter.count(event, pattern, _cells_in(cell_set, cell_count))
                is_frequent = _meets_equation_4(counts, thresholds.support)
                if is_frequent.any():
                    yield counts.where(is_frequent)
                survives = is_frequent
                if thresholds.search == "exhaustive":
                    # With gaps, more items mean fewer dates, so support can rise again.
                    least_totals = counter.least_totals[counts.cells]
                    survives = _has_support(counts.both, least_totals, thresholds.support)
                if survives.any():
                    survivors[pattern] = _cell_set(counts.cells[survives], cell_count)
            candidates = _link_and_prune(survivors, allowance, progress)


def _single_items(variable_count: int, cell_count: int) -> dict[Pattern, _CellSet]:
    """Step 1: each variable at each level, as a candidate at every cell."""
    all_cells = (1 << cell_count) - 1
    candidates: dict[Pattern, _CellSet] = {}
    for variable in range(variable_count):
        for level in ITEM_LEVELS:
            item = (variable, level)
            candidates[(item,)] = all_cells
    return candidates


def _has_support(both: np.ndarray, total: np.ndarray, support: float) -> np.ndarray:
    """Flags where n(AE) > 0 and 100 n(AE) / N ≥ `support`."""
    return (both > 0) & _ratio_reaches(both, total, support, scale=100)


def _meets_equation_4(counts: Frequent, support: float) -> np.ndarray:
    """Flags the cells at which a counted candidate is frequent."""
    is_favoured_by_event = counts.both * counts.total >= counts.with_pattern * counts.with_event
    return _has_support(counts.both, counts.total, support) & is_favoured_by_event


def _link_and_prune(
    survivors: dict[Pattern, _CellSet], allowance: int, progress: Progress
) -> dict[Pattern, _CellSet]:
    """Steps 3 and 4: the candidates of one item more. It refuses more than the `allowance`."""
    last_items_by_prefix = defaultdict(list)
    for pattern in survivors:
        last_items_by_prefix[pattern[:-1]].append(pattern[-1])

    candidates: dict[Pattern, _CellSet] = {}
    for prefix, last_items in last_items_by_prefix.items():
        for first, second in combinations(last_items, 2):
            pattern = (*prefix, first, second)
            cell_set = _where_all_parts_survive(pattern, survivors)
            same_variable = first[0] == second[0]
            if cell_set and not same_variable:
                candidates[pattern] = cell_set
            if len(candidates) > allowance:
                raise TooManyPatterns(
                    f"The search passes the limit of {limits.CANDIDATES:,} candidate patterns. "
                    "Raise `support`, or use fewer variables."
                )
        progress.check()
    return candidates


def _where_all_parts_survive(pattern: Pattern, survivors: dict[Pattern, _CellSet]) -> _CellSet:
    cell_set = _EVERY_CELL
    for dropped in range(len(pattern)):
        part = pattern[:dropped] + pattern[dropped + 1 :]
        cell_set &= survivors.get(part, 0)
    return cell_set


def _cells_in(cell_set: _CellSet, cell_count: int) -> np.ndarray:
    """The rising numbers of the cells in a set."""
    byte_count = (cell_count + 7) // 8
    packed = np.frombuffer(cell_set.to_bytes(byte_count, "little"), np.uint8)
    flags = np.unpackbits(packed, bitorder="little").view(bool)
    return flags.nonzero()[0]


def _cell_set(cells: np.ndarray, cell_count: int) -> _CellSet:
    """The inverse of `_cells_in`."""
    flags = np.zeros(cell_count, bool)
    flags[cells] = True
    packed = np.packbits(flags, bitorder="little")
    return int.from_bytes(packed.tobytes(), "little")


class _Counter:
    """Counts a pattern on the dates when the core item and all the pattern's variables exist.

    least_totals: (cells,), the least N that any pattern can have. These are the dates on which the
        core item exists, and so does every variable that has any data at the cell.
    """

    def __init__(self, variables: Sequence[DateSets], core: DateSets) -> None:
        shape = variables[0].valid.shape
        self.cell_count = shape[1]
        self._variables = variables
        self._core = DateSets(*(np.broadcast_to(words, shape).copy() for words in core))
        # n(E) and N of every pattern whose variables have no gaps.
        self._event_counts = {event: count_dates(self._core.at(event)) for event in EVENTS}
        self._totals = count_dates(self._core.valid)

        self._variables_with_gaps = set()
        common_dates = self._core.valid.copy()
        for number, variable in enumerate(variables):
            lacks_dates = (self._core.valid & ~variable.valid).any(axis=0)
            has_gaps = lacks_dates & variable.valid.any(axis=0)
            if has_gaps.any():
                self._variables_with_gaps.add(number)
                common_dates[:, has_gaps] &= variable.valid[:, has_gaps]
        self.least_totals = count_dates(common_dates)

    def count(self, event: int, pattern: Pattern, cells: np.ndarray) -> Frequent:
        """The counts of a candidate at some `cells`, whether or not it is frequent there."""
        item_dates = []
        valid_dates = []
        for number, level in pattern:
            variable = self._variables[number]
            item_dates.append(variable.at(level))
            if number in self._variables_with_gaps:
                valid_dates.append(variable.valid)

        pattern_dates = self._intersection(cells, self._core.valid, *item_dates)
        event_dates = self._intersection(cells, self._core.at(event))
        if valid_dates:
            valid = self._intersection(cells, self._core.valid, *valid_dates)
            with_event = count_dates(valid & event_dates)
            total = count_dates(valid)
        else:
            with_event = self._event_counts[event][cells]
            total = self._totals[cells]
        both = count_dates(pattern_dates & event_dates)
        with_pattern = count_dates(pattern_dates)
        return Frequent(event, pattern, cells, both, with_pattern, with_event, total)

    def _intersection(self, cells: np.ndarray, *sets: np.ndarray) -> np.ndarray:
        """The dates that are in all of the `sets`, at some `cells`: (words, cells)."""
        if len(cells) == self.cell_count:
            return reduce(np.bitwise_and, sets)
        return reduce(np.bitwise_and, (words.take(cells, axis=1) for words in sets))


def pattern_code(pattern: Pattern, names: Sequence[str]) -> str:
    """A pattern in the paper's notation, as in 'SST[+1] Rain[-1]'."""
    return " ".join(f"{names[variable]}[{level:+d}]" for variable, level in pattern)


def pattern_words(pattern: Pattern, names: Sequence[str]) -> str:
    """A pattern as a phrase, such as 'SST rises, Rain drops'."""
    phrases = []
    for variable, level in pattern:
        verb = "rises" if level > 0 else "drops"
        phrases.append(f"{names[variable]} {verb}")
    return ", ".join(phrases)
