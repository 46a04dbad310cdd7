"""The test of a pattern: would events at other times make some pattern as convincing?

The paper makes no test, and noise meets its thresholds in a single season or at a low confidence.
This one is a permutation test by circular shifts with the step-down max-T rule, and its scores are
our own. docs/significance.md describes it, docs/significance-formulas.md has its formulas, and
docs/calibration.md its measured size and power.

1. The variables lose their trend and seasonal cycle, and are quantized again
   (`DetrendingQuantizer`).
2. The events are shifted round the record in B ways (`CircularShifts`), which keeps their episodes.
   The real events are shift number 0.
3. The whole search is repeated for each shift b. Every pattern k of either event that is strong in
   any of them gets a score T(k, b): see `with_p_values` for a grid, and `rule_p_values` for a
   table.
4. Rank the patterns by T(k, 0). With M(k, b) the largest T(j, b) of k and all j ranked below it,

       p(k) = (1 + the number of shifts b ≥ 1 with M(k, b) ≥ T(k, 0)) / (1 + B),

   raised to the p of any pattern that ranks above it (`step_down_max_t_p`). A pattern that is
   strong in none of these searches has a p of 1.

So p allows for every pattern that the search could have found. It is that of a pattern as a whole,
and not of any one cell.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from ...errors import TeleconnectError
from ...runtime.linalg import safe_divide
from ...runtime.progress import SILENT, Progress
from ...runtime.workspace import Workspace
from ...stats.multiple_testing import step_down_max_t_p
from ...stats.sampling import draw_from_runs
from .date_sets import DateSets, count_dates
from .fields import Associations, Chance, PackedField, analysed_in_any, event_chunks
from .miner import (
    EVENTS,
    ITEM_LEVELS,
    Frequent,
    Pattern,
    Thresholds,
    TooManyPatterns,
    least_count,
    mine,
)
from .shifts import EventShifts
from .table import Rule, column_sets

MOST_CELLS = 20_000
_WORDS_AT_ONCE = 2**17  # of a date set, over all the shifts and cells that are searched together
_WORDS_OF_SHIFTS = 2**12  # the same for one cell
_LENIENCE = 2 / 3  # of the thresholds, in the search of a table
_BYTES_PER_PATTERN_AND_SHIFT = 24  # a count of cells, a mass and a score
_Key = tuple[int, Pattern]  # the event, and the pattern


class Sample(NamedTuple):
    """The rising `cells` that are tested, each of which stands for `scale` cells of the grid."""

    cells: np.ndarray
    scale: float

    @classmethod
    def of(cls, keep: np.ndarray | None, size: int, seed: int) -> Sample:
        """The cells flagged in `keep`, or all `size` cells if it is None.

        If there are more than `MOST_CELLS`, one is drawn from each of that many equal runs.
        """
        count = size if keep is None else int(keep.sum())
        run_count = min(count, MOST_CELLS)
        # `stratified_sample` has a fixed seed, whereas this sample follows the user's. Its edges
        # would do as well, but can round differently, which would move p on large grids.
        edges = np.linspace(0, count, run_count + 1).astype(int)
        cells = draw_from_runs(edges, seed)
        if keep is not None:
            cells = np.flatnonzero(keep)[cells]
        return cls(cells, count / run_count)


def with_p_values(
    associations: Associations,
    variables: Sequence[PackedField],
    core: PackedField | np.ndarray,
    thresholds: Thresholds,
    shifts: EventShifts,
    scale: float,
    workspace: Workspace,
    progress: Progress = SILENT,
) -> Associations:
    """The `associations` of a grid, with the `chance` of each pattern filled in.

    Chance makes cells that barely pass. So a strong cell counts for more, the more of its dates d
    are beyond those that the least confidence c needs. A pattern's mass is the sum over its cells

        m = Σ (1 + d)²,    with d = n(AE) - ⌈c n(E) / 100⌉.

    With m₅₀ and m₉₀ the percentiles of m over the shifts, including number 0, its score is

        T = (√m - √m₅₀) / (√m₉₀ - √m₅₀ + ½).

    So a pattern of several variables, which chance seldom makes, needs fewer cells.

    variables, core: as for `mine_fields`, but after step 1, and on the cells of a `Sample`.
    scale: that of the sample, by which the counts of cells are multiplied.
    """
    if shifts.obstacle or not associations.patterns:
        return replace(associations, tested=True, obstacle=shifts.obstacle)
    cell_counts, masses = _tally_strong_cells(
        variables, core, thresholds, shifts, workspace, progress
    )
    scores = {key: _mass_scores(pattern_masses) for key, pattern_masses in masses.items()}
    p = step_down_max_t_p(scores)

    patterns = []
    for strong in associations.patterns:
        key = (strong.event, strong.pattern)
        grid_cells = scale * cell_counts.get(key, np.zeros(len(shifts)))
        real = float(grid_cells[0])
        shifted = float(grid_cells[1:].mean())
        chance = Chance(p.get(key, 1.0), real, shifted)
        patterns.append(replace(strong, chance=chance))
    return replace(associations, patterns=patterns, tested=True)


def _tally_strong_cells(
    variables: Sequence[PackedField],
    core: PackedField | np.ndarray,
    thresholds: Thresholds,
    shifts: EventShifts,
    workspace: Workspace,
    progress: Progress,
) -> tuple[dict[_Key, np.ndarray], dict[_Key, np.ndarray]]:
    """Each pattern's number of strong cells, and its mass m, in every shift: (1 + B,) each."""
    shift_count = len(shifts)
    cell_counts: dict[_Key, np.ndarray] = defaultdict(partial(np.zeros, shift_count))
    masses: dict[_Key, np.ndarray] = defaultdict(partial(np.zeros, shift_count))
    chunks = list(event_chunks(analysed_in_any(variables), core))
    for number, (cells, events) in enumerate(chunks):
        sets = [variable.sets(cells) for variable in variables]
        chunk_progress = progress.share(number, len(chunks))
        results = _search_all_shifts(sets, events, thresholds, shifts, chunk_progress)
        for strong, shift_numbers in results:
            d = strong.both - least_count(strong.with_event, thresholds.confidence)
            cell_masses = (1.0 + d) ** 2
            key = (strong.event, strong.pattern)
            cell_counts[key] += np.bincount(shift_numbers, minlength=shift_count)
            masses[key] += np.bincount(shift_numbers, cell_masses, minlength=shift_count)
            size = _BYTES_PER_PATTERN_AND_SHIFT * len(masses) * shift_count
            workspace.require(size, "the test", "lower `resamples`")
    return cell_counts, masses


def _mass_scores(masses: np.ndarray) -> np.ndarray:
    """T of `with_p_values` in each shift, from one pattern's m in each."""
    root_50, root_90 = np.sqrt(np.percentile(masses, [50, 90])).tolist()
    return (np.sqrt(masses) - root_50) / (root_90 - root_50 + 0.5)


def rule_p_values(
    rules: Sequence[Rule],
    levels: np.ndarray,
    core: np.ndarray,
    thresholds: Thresholds,
    shifts: EventShifts,
    progress: Progress = SILENT,
) -> np.ndarray:
    """The p of each of a table's `rules`; NaN if the `shifts` are too few.

    A table has no cells to count. So a pattern's score is √N times the correlation of its dates
    with the event's, and is 0 in a shift where it is not strong:

        T = (n(AE) N - n(A) n(E)) / sqrt(n(A) (N - n(A)) n(E) (N - n(E)) / N).

    The search is at two thirds of the thresholds, so that a rule near them is not lost when the
    `levels` differ a little from those that it was found in.

    levels, core: as for `mine_table`, but after step 1.
    """
    if shifts.obstacle or not rules:
        return np.full(len(rules), np.nan)
    lenient = replace(
        thresholds,
        support=_LENIENCE * thresholds.support,
        confidence=_LENIENCE * thresholds.confidence,
        lift=_LENIENCE * thresholds.lift,
    )
    variables = column_sets(levels)
    events = DateSets.of(core[:, None])
    scores: dict[_Key, np.ndarray] = defaultdict(partial(np.zeros, len(shifts), np.float32))
    for strong, shift_numbers in _search_all_shifts(variables, events, lenient, shifts, progress):
        pattern_scores = scores[strong.event, strong.pattern]
        pattern_scores[shift_numbers] = _correlation_scores(strong)
    p = step_down_max_t_p(scores)
    return np.array([p.get((rule.event, rule.pattern), 1.0) for rule in rules])


def _correlation_scores(strong: Frequent) -> np.ndarray:
    """T of `rule_p_values`, at each place where a pattern is strong."""
    n_ae = strong.both.astype(float)
    n_a = strong.with_pattern.astype(float)
    n_e = strong.with_event.astype(float)
    n = strong.total.astype(float)
    variance = n_a * (n - n_a) * n_e * (n - n_e) / n
    return safe_divide(n_ae * n - n_a * n_e, np.sqrt(variance), 0.0)


class _Pairs(NamedTuple):
    """Pairs of a shift and a cell, laid out so that `mine` takes each pair as a cell.

    shift_numbers: (pairs,). variables, events: their date sets, (words, pairs).
    """

    shift_numbers: np.ndarray
    variables: list[DateSets]
    events: DateSets


def _search_all_shifts(
    variables: Sequence[DateSets],
    core: DateSets,
    thresholds: Thresholds,
    shifts: EventShifts,
    progress: Progress,
) -> Iterator[tuple[Frequent, np.ndarray]]:
    """Step 3's search: patterns at the places where they are strong, and the shift of each place.

    A place is a cell under one shift. The same pattern may come several times, with other places.
    """
    for pairs in _pairs_to_search(variables, core, thresholds, shifts, progress):
        try:
            for frequent in mine(pairs.variables, pairs.events, thresholds, progress):
                strong = frequent.strong(thresholds)
                if len(strong.cells):
                    yield strong, pairs.shift_numbers[strong.cells]
        except TooManyPatterns as error:
            raise TeleconnectError(
                f"{error} That was in the test against chance; `resamples` = 0 leaves it out."
            ) from error


def _pairs_to_search(
    variables: Sequence[DateSets],
    core: DateSets,
    thresholds: Thresholds,
    shifts: EventShifts,
    progress: Progress,
) -> Iterator[_Pairs]:
    """All the `_promising_pairs`, from a batch of shifts and a run of cells at a time."""
    word_count, cell_count = variables[0].valid.shape
    shifts_at_once = min(max(_WORDS_OF_SHIFTS // word_count, 1), len(shifts))
    cells_at_once = max(_WORDS_AT_ONCE // (word_count * shifts_at_once), 1)
    cells_share_events = core.valid.shape[1] == 1
    first_shifts = range(0, len(shifts), shifts_at_once)
    first_cells = range(0, cell_count, cells_at_once)

    for batch, first_shift in enumerate(first_shifts):
        rows = shifts.rows(slice(first_shift, first_shift + shifts_at_once))
        if cells_share_events:
            events = core.reordered(rows)
        for first_cell in progress.share(batch, len(first_shifts)).each(first_cells):
            span = slice(first_cell, first_cell + cells_at_once)
            if not cells_share_events:
                events = core.columns(span).reordered(rows)
            sets = [variable.columns(span) for variable in variables]
            pairs = _promising_pairs(sets, events, first_shift, thresholds)
            if len(pairs.shift_numbers):
                yield pairs


def _promising_pairs(
    variables: Sequence[DateSets], events: DateSets, first_shift: int, thresholds: Thresholds
) -> _Pairs:
    """The few pairs of a shift and a cell at which some pattern could be strong.

    Leaving out the others saves time, and changes no result. So does emptying the items that can be
    in no strong pattern there.

    variables: (words, cells). events: (words, shifts, cells or 1), from shift `first_shift` on.
    """
    is_possible = _possible_items(variables, events, thresholds)
    shift_rows, cells = np.nonzero(is_possible.any(axis=(0, 1)))
    possible_by_pair = is_possible[:, :, shift_rows, cells]

    pair_variables = []
    for variable, (can_rise, can_drop) in zip(variables, possible_by_pair):
        rise = variable.rise[:, cells] * can_rise
        drop = variable.drop[:, cells] * can_drop
        pair_variables.append(DateSets(rise, drop, variable.valid[:, cells]))
    event_columns = cells % events.valid.shape[2]  # all 0 if the cells share their events
    pair_events = DateSets(*(words[:, shift_rows, event_columns] for words in events))
    return _Pairs(first_shift + shift_rows, pair_variables, pair_events)


def _possible_items(
    variables: Sequence[DateSets], events: DateSets, thresholds: Thresholds
) -> np.ndarray:
    """Flags the items that could be in a strong pattern, (variables, 2 levels, shifts, cells).

    A pattern has no more of an event's dates than any of its items has. And its N and n(E) are at
    least those on the `_common_dates`. So an item whose n(AE) is under the support or confidence of
    those is in no strong pattern.
    """
    shift_count = events.valid.shape[1]
    cell_count = variables[0].valid.shape[1]
    common_dates = _common_dates(variables)[:, None]
    least_total = count_dates(events.valid & common_dates)
    for_support = np.maximum(least_count(least_total, thresholds.support), 1)

    is_possible = np.zeros((len(variables), len(ITEM_LEVELS), shift_count, cell_count), bool)
    for event in EVENTS:
        event_dates = events.at(event)
        least_with_event = count_dates(event_dates & common_dates)
        for_confidence = least_count(least_with_event, thresholds.confidence)
        needed = np.maximum(for_confidence, for_support)
        for number, variable in enumerate(variables):
            for side, level in enumerate(ITEM_LEVELS):
                item_dates = variable.at(level)[:, None]
                is_possible[number, side] |= count_dates(event_dates & item_dates) >= needed
    return is_possible


def _common_dates(variables: Sequence[DateSets]) -> np.ndarray:
    """The dates of all the variables that have any data at a cell, (words, cells).

    If that is the same at every cell, it is given once, as (words, 1).
    """
    common = reduce(np.bitwise_and, map(_valid_or_every_date, variables))
    first_cell = common[:, :1]
    if (common == first_cell).all():
        return first_cell
    return common


def _valid_or_every_date(variable: DateSets) -> np.ndarray:
    """A variable's valid dates, but every date at a cell where it has none."""
    has_data = variable.valid.any(axis=0)
    return np.where(has_data, variable.valid, ~variable.valid)
