"""Joining series by the intervals that their dates stand for, never by position."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..errors import TeleconnectError
from ..runtime.progress import SILENT, Progress
from ..timeline import DATES_REMEDY, Timeline
from .calendars import DAY, Date, exists, moment
from .intervals import MONTH_NAMES, Interval
from .steps import MONTHS_IN


class Join:
    """Which row of `other` goes with each date of `own`, at any of the `lags`.

    Days, months and the like go with the same one. Seasons, years and weeks may start anywhere, so
    each goes with the one whose middle is nearest. On a tie `other`, the index, comes first, unless
    `own_leads`. A lag moves `other` that many of `own`'s steps earlier. `names` are for messages.

    One season a year may also meet `moving_seasons`, of which one starts in every month. Each then
    goes with the same months, and a lag counts months. `lag_step` names what a lag counts.

    >>> rain, oni = (Timeline.starting(first, "year", 3) for first in ("DJF 1998", "SON 1997"))
    >>> Join(rain, oni, ("rain", "ONI")).words()
    "'ONI' is paired with 'rain': Sep-Nov 1997 with Dec 1997-Feb 1998, and so on."
    """

    def __init__(
        self,
        own: Timeline,
        other: Timeline,
        names: tuple[str, str],
        lags: Sequence[int] = (0,),
        own_leads: bool = False,
    ) -> None:
        self._sides, self._names, self._own_leads = (own, other), names, own_leads
        self._both = f"'{names[0]}' has {own.describe()}; '{names[1]}' has {other.describe()}."
        self._kept = np.arange(len(other))
        self._period = 1  # months between the dates, where they are seasons or years
        self.lag_step = own.step
        self._wanted, self._offered = self._counts(own, other)
        usable = (
            lag
            for lag in sorted(lags, key=abs)
            if len(self._kept) and (self.rows([lag]) >= 0).any()
        )
        if (lag := next(usable, None)) is None:
            self.require_whole_steps(lags)
            raise TeleconnectError(
                f"{self._both} They have no date in common{' at this lag' if any(lags) else ''}. "
                "Use data that cover the same period, or check `first_date`, `start` and `end`."
            )
        self._lag = lag

    def require_whole_steps(self, lags: Sequence[int]) -> None:
        """Refuse a lag that falls between the seasons or years of `other`."""
        if odd := [lag for lag in lags if lag * self._unit % self._period]:
            (own, other), steps = self._sides, self._period // self._unit
            raise TeleconnectError(
                f"`lag` counts the {own.step}s of '{self._names[0]}', but '{self._names[1]}' has "
                f"one value a {other.step}, so a lag of {odd[0]} meets none. Give a multiple of "
                f"{steps}: {steps} is one {other.step} earlier."
            )

    def rows(self, lags: Sequence[int]) -> np.ndarray:
        """(lags, dates of `own`): the rows of `other`, or -1."""
        wanted = self._wanted - np.array(lags)[:, None] * self._unit
        at = np.minimum(np.searchsorted(self._offered, wanted), len(self._offered) - 1)
        return np.where(self._offered[at] == wanted, self._kept[at], -1)

    def words(self) -> str:
        """The first pair, at the smallest of the lags."""
        rows = self.rows([self._lag])[0]
        row = int(np.argmax(rows >= 0))
        pair = [
            (name, side.words(at))
            for name, side, at in zip(self._names, self._sides, (row, rows[row]))
        ]
        (leader, first), (follower, second) = pair if self._own_leads else pair[::-1]
        lag = f" at lag {self._lag}" if self._lag else ""
        if self._sides[0].step.name == "year":
            lag = lag_words(self._lag, self.lag_step.name)
        return f"'{leader}' is paired with '{follower}'{lag}: {first} with {second}, and so on."

    def _counts(self, own: Timeline, other: Timeline) -> tuple[np.ndarray, np.ndarray]:
        """Numbers for the dates of both that are equal within a pair. A step is `_unit` of them."""
        self._unit = MONTHS_IN.get(own.step.name, own.step.stride)
        if own.dated != other.dated or own.length != other.length:
            raise TeleconnectError(
                f"{self._both} Series are joined by date, or in order if both are undated and "
                f"equally long. A table needs a 'date' column. A stack needs dates: {DATES_REMEDY}"
            )
        if not own.dated:
            return own.ticks, other.ticks
        if own.step.name in MONTHS_IN and other.step.name in MONTHS_IN:
            return self._month_counts(own, other)
        # Scenes on scattered days each take that day's value.
        if own.step != other.step and (own.step.name, other.step.name) != ("irregular", "day"):
            raise self._steps_differ()
        self._kept = self._kept[[exists(date, own.calendar) for date in other.dates]]
        kept = other.take(self._kept)
        counted = Timeline.of(kept.dates, own.calendar, own.step, kept.stated)
        if own.step.name != "days" or not len(kept) or len(set(counted.ticks % self._unit)) > 1:
            return own.ticks, counted.ticks
        ahead = [
            (sum(moment(end, own.calendar) for end in one.intervals[0]) / 2 / DAY)
            for one in (own, counted)
        ]
        steps = self._nearest(ahead[1] - ahead[0], self._unit)
        return own.ticks, counted.ticks - counted.ticks[0] + own.ticks[0] + steps * self._unit

    def _nearest(self, ahead: float, period: int) -> int:
        """How many periods later a date of `other` that is so far ahead finds its partner."""
        turns = round(ahead / period, 6)
        return math.ceil(turns - 0.5) if self._own_leads else math.floor(turns + 0.5)

    def _month_counts(self, own: Timeline, other: Timeline) -> tuple[np.ndarray, np.ndarray]:
        period = max(MONTHS_IN[one.step.name] for one in (own, other))
        if period == 1:
            return own.ticks, other.ticks
        months = [np.array([date.month_count for date in one.dates]) for one in (own, other)]
        if _are_moving_seasons(other, own):
            self._unit = 1
            self.lag_step = other.step
            return np.array([season.start.month_count for season in own.stated]), other.ticks
        for one, counts in zip((own, other), months):  # months of which each year has one will do
            if MONTHS_IN[one.step.name] < period and len(set(counts % period)) > 1:
                raise self._steps_differ()
        starts = [counts - counts % period for counts in months]
        shifts = {
            self._nearest(theirs - ours, period)
            for ours in _phases(own, other, starts[0])
            for theirs in _phases(other, own, starts[1])
        }
        if len(shifts) > 1:
            doubted = own if len(_phases(own, other, starts[0])) > 1 else other
            raise _open_months(self._names[doubted is other], doubted.dates[0])
        self._period = period
        return starts[0], starts[1] + shifts.pop() * period

    def _steps_differ(self) -> TeleconnectError:
        return TeleconnectError(
            f"{self._both} Their time steps differ. Bring the finer one to the step of the other: "
            "a stack by `aggregation`, an index by `index_aggregation`. For one season a year, "
            "give its months in `season`."
        )


def lag_words(lag: int, step: str) -> str:
    """As ' at a lag of 3 months', or empty for none."""
    if not lag:
        return ""
    return f" at a lag of {lag} {step}" if abs(lag) == 1 else f" at a lag of {lag} {step}s"


def _are_moving_seasons(other: Timeline, own: Timeline) -> bool:
    """Whether `other` has, from every month on, a season as long as the one a year of `own`."""
    if (own.step.name, other.step.name) != ("year", "month") or not own.stated:
        return False
    months = own.stated[0].months
    return len(set(other.ticks % 12)) > 1 and all(
        span == Interval.of_months(date, months) for date, span in zip(other.dates, other.intervals)
    )


def _open_months(name: str, date: Date) -> TeleconnectError:
    other = "the winter around" if date.month == 1 else "a season near"
    return TeleconnectError(
        f"'{name}' has one value a year, dated 1 {MONTH_NAMES[date.month - 1].title()}. That may "
        f"stand for the whole year or for {other} that day, and the two are paired differently. "
        "Set `stamp` to 'start' for twelve months from that day, or to 'middle' for a season "
        "around it; or name the season in a stack's `first_date`, as in DJF 1983. For a table, "
        "state its months in `importing`."
    )


def _may_be_whole_years(one: Timeline) -> bool:
    return one.is_open and one.step.name == "year" and all(date.month == 1 for date in one.dates)


def _phases(one: Timeline, partner: Timeline, starts: np.ndarray) -> list[float]:
    """How far the middles lie after `starts`, in months, for each way of reading the dates."""
    phase = float(np.median([interval.middle() for interval in one.intervals] - starts))
    first = partner.intervals[0]
    with_january = first.start <= Date(first.last_day(partner.calendar).year)
    if _may_be_whole_years(one):
        return [phase] if with_january else [phase, 6.0]
    return [phase, phase + 5.5] if one.is_open and one.may_start else [phase]


def common_rows(
    timelines: Sequence[Timeline],
    names: Sequence[str],
    progress: Progress = SILENT,
    leader: int = 0,
) -> list[np.ndarray]:
    """The rows of each timeline at the dates that all of them have. The pairings are logged.

    On a tie the first comes first, except with the timeline at `leader`.
    """
    first = timelines[0]
    rows = [np.arange(len(first))]
    for place in range(1, len(timelines)):
        pair = names[0], names[place]
        join = Join(first.take(rows[0]), timelines[place], pair, own_leads=place != leader)
        progress.log(join.words())
        found = join.rows([0])[0]
        rows = [earlier[found >= 0] for earlier in (*rows, found)]
    return rows
