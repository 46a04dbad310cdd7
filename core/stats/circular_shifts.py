"""Turning a record round in time, which keeps its autocorrelation and breaks its links.

A record of only some months moves by whole years, so that each season stays in one piece. There
are two versions. `evenly_spread_shifts` moves rows, and suits a statistic that needs every row
filled. `CircularShifts` keeps missing dates of such a record as gaps, and can also reverse time,
which gives a short record twice as many shifts.
"""

from __future__ import annotations

import numpy as np

from ..time.steps import MONTHS_IN
from ..timeline import Timeline


def evenly_spread_shifts(timeline: Timeline, most: int) -> np.ndarray:
    """Up to `most` numbers of rows to shift by, spread evenly over the record, without 0.

    >>> months = Timeline.starting("2001", "month", 48)
    >>> summers = months.take(months.select(months="JJA"))
    >>> evenly_spread_shifts(summers, 99).tolist(), evenly_spread_shifts(months, 3).tolist()
    ([3, 6, 9], [12, 24, 36])
    """
    stride = _rows_per_shift(timeline)
    possible = len(timeline) // stride
    # The circle is cut into equal arcs. If they outnumber the possible shifts, some cuts coincide.
    arc_count = most + 1
    cuts = np.arange(arc_count) * possible // arc_count
    shifts = np.unique(cuts)[1:]  # the first is 0
    return stride * shifts


def _rows_per_shift(timeline: Timeline) -> int:
    """The dates of a year, if most years resume after a gap at one time of year; otherwise 1."""
    if not timeline.dated or timeline.step.name == "irregular":
        return 1
    per_year = len(timeline.seasons())
    year_count = len(timeline) / per_year
    follows_gap = ~timeline.neighbours()  # for each date but the first
    seasons_after_gaps = timeline.season_keys()[1:][follows_gap]
    _, resumptions = np.unique(seasons_after_gaps, return_counts=True)
    if resumptions.max(initial=0) > year_count / 2:
        return per_year
    return 1


class CircularShifts:
    """The record turned round a circle, forwards or backwards in time. Number 0 leaves it as it is.

    These moves form a group, which makes a test exact whatever the autocorrelation. So the short
    shifts stay in, although they keep part of a true link. `resamples` of them are drawn, or all if
    there are no more.

    stride: the places on the circle in one shift; over 1 if the record moves by whole years.
    turns: the shifts in one round of the circle.
    available: how many moves there are besides number 0.

    >>> months = Timeline.starting("2001", "month", 36)
    >>> shifts = CircularShifts(months.take(months.select(months="DJF")), 99, seed=0)
    >>> len(shifts), shifts.rows(slice(1, 2)).tolist()
    (6, [[3, 4, 5, 6, 7, 8, 0, 1, 2]])
    """

    def __init__(self, timeline: Timeline, resamples: int, seed: int) -> None:
        self._slots, self.stride = _slots_on_circle(timeline)
        slot_range = int(np.ptp(self._slots))
        self.turns = slot_range // self.stride + 1
        self.available = 2 * self.turns - 1

        circumference = self.turns * self.stride
        slots_on_circle = self._slots % circumference  # those before the first season are negative
        self._row_at_slot = np.full(circumference, -1)
        self._row_at_slot[slots_on_circle] = np.arange(len(timeline))

        # Moves under `turns` only shift the record. The others reverse it first.
        generator = np.random.default_rng(seed)
        draw_count = min(resamples, self.available)
        drawn = 1 + generator.choice(self.available, draw_count, replace=False)
        self._moves = np.append(0, np.sort(drawn))

    def __len__(self) -> int:
        return len(self._moves)

    def rows(self, span: slice) -> np.ndarray:
        """The row that each date takes in some shifts, (shifts, dates); -1 if it is missing."""
        moves = self._moves[span, None]
        is_reversed, turns = np.divmod(moves, self.turns)
        mirrored_slots = -1 - self._slots
        slots = np.where(is_reversed, mirrored_slots, self._slots)
        slots += turns * self.stride
        circumference = len(self._row_at_slot)
        return self._row_at_slot[slots % circumference]


def _slots_on_circle(timeline: Timeline) -> tuple[np.ndarray, int]:
    """Each date's place on the circle, and the places in one shift.

    In a record of only some months, a shift is a year, counted from the month that opens the
    season. In any other record, the places are the rows and a shift is one row.
    """
    months = np.array([date.month for date in timeline.dates])
    distinct_months = np.unique(months)
    months_per_step = MONTHS_IN.get(timeline.step.name, 1)
    covers_year = len(distinct_months) >= 12 // months_per_step
    if not timeline.dated or covers_year or np.ptp(timeline.axis()) < 1:
        return np.arange(len(timeline)), 1

    years = np.array([date.year for date in timeline.dates])
    place_in_year = _places_in_year(timeline, years, months)
    stride = int(place_in_year.max()) + 1

    # The season opens after the longest break, which may run across New Year.
    last_month_a_year_earlier = distinct_months[-1] - 12
    breaks = np.diff(distinct_months, prepend=last_month_a_year_earlier)
    opening_month = distinct_months[breaks.argmax()]
    opening_place = place_in_year[months == opening_month].min()

    elapsed_years = years - years[0]
    slots = elapsed_years * stride + place_in_year - opening_place
    return slots, stride


def _places_in_year(timeline: Timeline, years: np.ndarray, months: np.ndarray) -> np.ndarray:
    """For each date, the number from 0 of its time of year, among those that the record has."""
    keys = timeline.season_keys()
    if timeline.step.name == "irregular":
        # Several dates may share a month, and so a key. Their order in the month tells them apart.
        date_count = len(keys)
        month_numbers = 12 * years + months
        first_row_of_month = np.searchsorted(month_numbers, month_numbers)
        place_in_month = np.arange(date_count) - first_row_of_month
        keys = keys * date_count + place_in_month
    _, places = np.unique(keys, return_inverse=True)
    return places
