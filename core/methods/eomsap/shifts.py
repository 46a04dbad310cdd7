"""Moving the events in time, which breaks their links and keeps their episodes."""

from __future__ import annotations

from ...stats.circular_shifts import CircularShifts
from ...stats.resampling import FEWEST_RESAMPLES
from ...timeline import Timeline


class EventShifts(CircularShifts):
    """The circular shifts of the events for the test against chance.

    `obstacle` says why they are too few to give a p under 0.05, and is empty if they are enough.
    """

    def __init__(self, timeline: Timeline, resamples: int, seed: int) -> None:
        super().__init__(timeline, resamples, seed)
        self.obstacle = ""
        if self.available < FEWEST_RESAMPLES:
            fewest_turns = FEWEST_RESAMPLES // 2 + 1  # each is taken forwards and backwards
            unit = "years" if self.stride > 1 else "dates"
            self.obstacle = (
                f"The record is too short to test against chance: that needs {fewest_turns} "
                f"{unit}, and it has {self.turns}."
            )
        elif resamples < FEWEST_RESAMPLES:
            self.obstacle = (
                f"{resamples} resamples are too few to test against chance: that needs "
                f"{FEWEST_RESAMPLES}."
            )
