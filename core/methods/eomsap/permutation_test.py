"""Whether a pattern is more than chance: the search, repeated with the events shifted in time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, replace
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from ...errors import TeleconnectError
from ...runtime.linalg import safe_divide
from ...runtime.progress import SILENT, Progress
from ...runtime.workspace import Workspace
from .fields import Associations, Chance, PackedField, chunks
from .levels import DateSets, count_dates
from .miner import EVENTS, Frequent, Pattern, Thresholds, TooManyPatterns, fewest, mine
from .shifts import Shifts
from .table import Rule, column_sets

MOST_CELLS = 20_000
_WORDS_AT_ONCE, _WORDS_OF_SHIFTS = 2**17, 2**12
_LENIENCE = 2 / 3
Key = tuple[int, Pattern]  # the event, and the pattern


class Sample(NamedTuple):
    """The rising `cells` that are tested, each of which stands for `scale` cells of the grid."""

    cells: np.ndarray
    scale: float

    @classmethod
    def of(cls, keep: np.ndarray | None, size: int, seed: int) -> Sample:
        """The cells flagged in `keep`, or all `size`; at most `MOST_CELLS`, evenly spread."""
        count = size if keep is None else int(keep.sum())
        edges = np.linspace(0, count, min(count, MOST_CELLS) + 1).astype(int)
        chosen = np.random.default_rng(seed).integers(edges[:-1], edges[1:])
        return cls(chosen if keep is None else np.flatnonzero(keep)[chosen], count / len(chosen))


def judge_fields(
    found: Associations,
    variables: Sequence[PackedField],
    core: PackedField | np.ndarray,
    thresholds: Thresholds,
    shifts: Shifts,
    scale: float,
    workspace: Workspace,
    progress: Progress = SILENT,
) -> Associations:
    """`found`, with each pattern's strong cells set against those under the `shifts`.

    A cell counts (1 + d)², where d is its dates beyond those that the least confidence needs:
    chance makes cells that barely pass. With m the sum, and m₅₀ and m₉₀ its percentiles over the
    shifts, a pattern scores

        (√m - √m₅₀) / (√m₉₀ - √m₅₀ + ½),

    so that one of several variables, which chance seldom makes, needs fewer cells. See `family_p`.

    variables, core: as for `mine_fields`, on the cells of a `Sample` with this `scale`.
    """
    if shifts.obstacle or not found.patterns:
        return replace(found, tested=True, obstacle=shifts.obstacle)
    tallies: dict[Key, np.ndarray] = defaultdict(partial(np.zeros, (2, len(shifts))))
    parts = list(chunks(np.logical_or.reduce([variable.analysed for variable in variables]), core))
    for number, (cells, events) in enumerate(parts):
        sets, share = [one.sets(cells) for one in variables], progress.share(number, len(parts))
        for strong, numbers in _strong_when_shifted(sets, events, thresholds, shifts, share):
            spare = strong.both - fewest(strong.with_event, thresholds.confidence)
            counts, masses = tallies[strong.event, strong.pattern]
            counts += np.bincount(numbers, minlength=len(shifts))
            masses += np.bincount(numbers, (1.0 + spare) ** 2, len(shifts))
            workspace.require(24 * len(tallies) * len(shifts), "the test", "lower `resamples`")
    p = family_p({key: _score(masses) for key, (_, masses) in tallies.items()})
    patterns = []
    for one in found.patterns:
        own = scale * tallies[one.event, one.pattern][0]
        chance = Chance(p.get((one.event, one.pattern), 1.0), float(own[0]), float(own[1:].mean()))
        patterns.append(replace(one, chance=chance))
    return replace(found, patterns=patterns, tested=True)


def _score(masses: np.ndarray) -> np.ndarray:
    usual, high = np.sqrt(np.percentile(masses, [50, 90])).tolist()
    return (np.sqrt(masses) - usual) / (high - usual + 0.5)


def judge_rules(
    rules: Sequence[Rule],
    levels: np.ndarray,
    core: np.ndarray,
    thresholds: Thresholds,
    shifts: Shifts,
    progress: Progress = SILENT,
) -> np.ndarray:
    """The p of each of a table's `rules`, or NaN. `levels` and `core` are as for `mine_table`.

    A table has no cells to count, so a pattern scores the correlation of its dates with the
    event's, times √N. The search is at two thirds of the thresholds, so that a rule near them is
    not lost when `levels` differ a little from those that it was found in.
    """
    if shifts.obstacle or not rules:
        return np.full(len(rules), np.nan)
    support, confidence, lift = (_LENIENCE * least for least in astuple(thresholds)[:3])
    lenient = Thresholds(support, confidence, lift, thresholds.search)
    scores: dict[Key, np.ndarray] = defaultdict(partial(np.zeros, len(shifts), np.float32))
    sets, events = column_sets(levels), DateSets.of(core[:, None])
    for strong, numbers in _strong_when_shifted(sets, events, lenient, shifts, progress):
        both, pattern, event, total = np.array(strong[3:], float)
        spread = np.sqrt(pattern * (total - pattern) * event * (total - event) / total)
        scores[strong[:2]][numbers] = safe_divide(both * total - pattern * event, spread, 0.0)
    p = family_p(scores)
    return np.array([p.get(rule[:2], 1.0) for rule in rules])


def family_p(scores: Mapping[Key, np.ndarray]) -> dict[Key, float]:
    """Each pattern's p, allowing for all that the search could have found (step-down max-T).

    It is the share of the shifts, counting the real events, in which this pattern or any that
    ranks below it scores as much; and at least the p of those that rank above it.

    scores: (shifts,) for each pattern, with that of the real events first.

    >>> family_p({"a": np.array([9, 0, 5, 0]), "b": np.array([2, 3, 0, 0])})
    {'a': 0.25, 'b': 0.5}
    """
    rising = sorted(scores, key=lambda key: scores[key][0])
    shares, best = [], np.array(-np.inf)
    for key in rising:
        best = np.maximum(best, scores[key])
        shares.append(np.mean(best >= scores[key][0]))
    return dict(zip(rising[::-1], np.maximum.accumulate(shares[::-1]).tolist()))


def _strong_when_shifted(
    variables: Sequence[DateSets],
    core: DateSets,
    thresholds: Thresholds,
    shifts: Shifts,
    progress: Progress,
) -> Iterator[tuple[Frequent, np.ndarray]]:
    """Patterns where they are strong, with the number of the shift at each of those places."""
    words, cells = variables[0].valid.shape
    many = min(max(_WORDS_OF_SHIFTS // words, 1), len(shifts))
    width = max(_WORDS_AT_ONCE // (words * many), 1)
    firsts = range(0, len(shifts), many)
    for number, first in enumerate(firsts):
        rows = shifts.rows(slice(first, first + many))
        everywhere = core.at_rows(rows) if core.valid.shape[1] == 1 else None
        for start in progress.share(number, len(firsts)).each(range(0, cells, width)):
            span = slice(start, start + width)
            events = everywhere or core.columns(span).at_rows(rows)
            own = [one.columns(span) for one in variables]
            numbers, own, events = _hopeful(own, events, thresholds)
            if not len(numbers):
                continue
            try:
                for frequent in mine(own, events, thresholds, progress):
                    strong = frequent.strong(thresholds)
                    if len(strong.cells):
                        yield strong, first + numbers[strong.cells]
            except TooManyPatterns as error:
                raise TeleconnectError(
                    f"{error} That was in the test against chance; `resamples` = 0 leaves it out."
                ) from error


def _hopeful(
    variables: Sequence[DateSets], events: DateSets, thresholds: Thresholds
) -> tuple[np.ndarray, list[DateSets], DateSets]:
    """The few pairs of a shift and a cell at which a pattern could be strong, each as a cell.

    A pattern has no more of an event's dates than any of its items, and is counted on at least the
    dates that all variables have. So an item with too few of those is in none, and is emptied.

    variables: (words, cells). events: (words, shifts, cells or 1).
    """
    shared = reduce(
        np.bitwise_and, (np.where(v.valid.any(axis=0), v.valid, ~v.valid) for v in variables)
    )
    if (shared == shared[:, :1]).all():
        shared = shared[:, :1]
    total = count_dates(events.valid & shared[:, None])
    passes = np.zeros((len(variables), 2, events.valid.shape[1], variables[0].valid.shape[1]), bool)
    for event in map(events.at, EVENTS):
        dates = count_dates(event & shared[:, None])
        least = np.maximum(
            fewest(dates, thresholds.confidence), np.maximum(fewest(total, thresholds.support), 1)
        )
        for own, variable in zip(passes, variables):
            for side, item in zip(own, variable[:2]):
                side |= count_dates(event & item[:, None]) >= least
    numbers, cells = np.nonzero(passes.any(axis=(0, 1)))
    kept = [
        DateSets(one.rise[:, cells] * rises, one.drop[:, cells] * drops, one.valid[:, cells])
        for one, (rises, drops) in zip(variables, passes[:, :, numbers, cells])
    ]
    own = cells % events.valid.shape[2]
    return numbers, kept, DateSets(*(words[:, numbers, own] for words in events))
