"""Moving the events in time, which breaks their links and keeps their episodes."""

from __future__ import annotations

import numpy as np

from ...stats.multiple_testing import LEVEL  # noqa: F401
from ...time.steps import MONTHS_IN
from ...timeline import Timeline

FEWEST_SHIFTS = 20  # with fewer, no p is under LEVEL


class Shifts:
    """The record turned round a circle, forwards or backwards in time. Number 0 leaves it as it is.

    A record of some months only moves by whole years, so that each season stays in one piece.
    These moves form a group, which makes the test exact whatever the memory; so the short shifts
    stay in, although they keep part of a true link. `resamples` of them are drawn, or all if there
    are no more. `obstacle` says why they can give no p, and is empty if they can.

    >>> winters = Timeline.starting("2001", "month", 36)
    >>> shifts = Shifts(winters.take(winters.select(months="DJF")), 99, seed=0)
    >>> len(shifts), shifts.rows(slice(1, 2)).tolist()
    (6, [[3, 4, 5, 6, 7, 8, 0, 1, 2]])
    """

    def __init__(self, timeline: Timeline, resamples: int, seed: int) -> None:
        self._slots, self._stride = _slots(timeline)
        self._turns = int(self._slots.max() - self._slots.min()) // self._stride + 1
        self._row_at = np.full(self._turns * self._stride, -1)
        self._row_at[self._slots % len(self._row_at)] = np.arange(len(timeline))
        others = 2 * self._turns - 1
        drawn = np.random.default_rng(seed).choice(others, min(resamples, others), replace=False)
        self._moves = np.append(0, 1 + np.sort(drawn))
        self.obstacle = ""
        if others < FEWEST_SHIFTS:
            self.obstacle = (
                f"The record is too short to test against chance: that needs "
                f"{FEWEST_SHIFTS // 2 + 1} {'years' if self._stride > 1 else 'dates'}, and it has "
                f"{self._turns}."
            )
        elif resamples < FEWEST_SHIFTS:
            self.obstacle = (
                f"{resamples} resamples are too few to test against chance: that needs "
                f"{FEWEST_SHIFTS}."
            )

    def __len__(self) -> int:
        return len(self._moves)

    def rows(self, span: slice) -> np.ndarray:
        """(shifts, dates): the row whose event each date takes, or -1 if the record lacks it."""
        backwards, turns = np.divmod(self._moves[span, None], self._turns)
        slots = np.where(backwards, -1 - self._slots, self._slots) + turns * self._stride
        return self._row_at[slots % len(self._row_at)]


def _slots(timeline: Timeline) -> tuple[np.ndarray, int]:
    """Each date's place on the circle, and the places in one shift. A season starts a shift."""
    months = np.unique([date.month for date in timeline.dates])
    all_year = len(months) >= 12 // MONTHS_IN.get(timeline.step.name, 1)
    if not timeline.dated or all_year or np.ptp(timeline.axis()) < 1:
        return np.arange(len(timeline)), 1
    years, own = np.array(timeline.dates)[:, :2].T
    keys = timeline.season_keys()
    if timeline.step.name == "irregular":  # several dates share a month
        count = 12 * years + own
        keys = keys * len(keys) + np.arange(len(keys)) - np.searchsorted(count, count)
    places = np.unique(keys, return_inverse=True)[1]
    opening = months[np.diff(months, prepend=months[-1] - 12).argmax()]
    stride = int(places.max()) + 1
    return (years - years[0]) * stride + places - places[own == opening].min(), stride
