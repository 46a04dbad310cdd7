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
    shifts = np.unique(np.arange(most + 1) * possible // (most + 1))
    return stride * shifts[1:]


def _rows_per_shift(timeline: Timeline) -> int:
    """The dates of a year, if most years resume after a gap at one time of year; otherwise 1."""
    if not timeline.dated or timeline.step.name == "irregular":
        return 1
    per_year = len(timeline.seasons())
    seasons_after_gaps = timeline.season_keys()[1:][~timeline.neighbours()]
    _, counts = np.unique(seasons_after_gaps, return_counts=True)
    if 2 * counts.max(initial=0) > len(timeline) / per_year:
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
        self.turns = int(np.ptp(self._slots)) // self.stride + 1
        self.available = 2 * self.turns - 1
        circumference = self.turns * self.stride
        self._row_at_slot = np.full(circumference, -1)
        self._row_at_slot[self._slots % circumference] = np.arange(len(timeline))
        generator = np.random.default_rng(seed)
        drawn = generator.choice(self.available, min(resamples, self.available), replace=False)
        self._moves = np.append(0, 1 + np.sort(drawn))

    def __len__(self) -> int:
        return len(self._moves)

    def rows(self, span: slice) -> np.ndarray:
        """The row that each date takes in some shifts, (shifts, dates); -1 if it is missing."""
        backwards, turns = np.divmod(self._moves[span, None], self.turns)
        slots = np.where(backwards, -1 - self._slots, self._slots) + turns * self.stride
        return self._row_at_slot[slots % len(self._row_at_slot)]


def _slots_on_circle(timeline: Timeline) -> tuple[np.ndarray, int]:
    """Each date's place on the circle, and the places in one shift. A season starts a shift."""
    distinct_months = np.unique([date.month for date in timeline.dates])
    covers_year = len(distinct_months) >= 12 // MONTHS_IN.get(timeline.step.name, 1)
    if not timeline.dated or covers_year or np.ptp(timeline.axis()) < 1:
        return np.arange(len(timeline)), 1
    years, months = np.array(timeline.dates)[:, :2].T
    keys = timeline.season_keys()
    if timeline.step.name == "irregular":  # several dates share a month
        month_numbers = 12 * years + months
        place_in_month = np.arange(len(keys)) - np.searchsorted(month_numbers, month_numbers)
        keys = keys * len(keys) + place_in_month
    _, place_in_year = np.unique(keys, return_inverse=True)
    breaks = np.diff(distinct_months, prepend=distinct_months[-1] - 12)
    opening_month = distinct_months[breaks.argmax()]
    opening_place = place_in_year[months == opening_month].min()
    stride = int(place_in_year.max()) + 1
    return (years - years[0]) * stride + place_in_year - opening_place, stride
