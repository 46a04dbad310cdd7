"""Joining series by the intervals that their dates stand for, never by position."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import TeleconnectError
from ..runtime.progress import SILENT, Progress
from ..timeline import DATES_REMEDY, Timeline
from .calendars import DAY, Date, date_exists, second_number
from .intervals import MONTH_NAMES, Interval
from .steps import MONTHS_IN, Step

_MIDDLE_OF_YEAR = 6.0  # months after its start
_FIRST_MONTH_TO_MIDDLE_OF_YEAR = 5.5  # months from the middle of the one to that of the other


class _Keys(NamedTuple):
    """Rising numbers for the dates of two timelines, which are equal within a pair at lag 0.

    other_rows: the row of the other timeline that each of its keys stands for.
    lag_step: the step that a lag counts.
    per_lag: by how much a lag of one step moves a key.
    period: the months between the dates where they are seasons or years, and otherwise 1.
    """

    base: np.ndarray
    other: np.ndarray
    other_rows: np.ndarray
    lag_step: Step
    per_lag: int
    period: int = 1


class Join:
    """Which row of the `other` timeline goes with each date of the `base` one, at any lag.

    Days, months and the like go with the same one. Seasons, years and weeks may start anywhere, so
    each goes with the one whose middle is nearest. On a tie the other, which is usually an index,
    comes first, unless the base is said to lead. A lag takes the other from that many of the base's
    steps earlier.

    One season a year may also meet moving seasons, of which one starts in every month. Each then
    goes with the same months, and a lag counts months. The attribute `lag_step` is what it counts.

    names: of the base and of the other, for messages.
    lags: the timelines are refused unless they share a date at one of these.

    >>> rain, oni = (Timeline.starting(first, "year", 3) for first in ("DJF 1998", "SON 1997"))
    >>> Join(rain, oni, ("rain", "ONI")).words()
    "'ONI' is paired with 'rain': Sep-Nov 1997 with Dec 1997-Feb 1998, and so on."
    """

    def __init__(
        self,
        base: Timeline,
        other: Timeline,
        names: tuple[str, str],
        lags: Sequence[int] = (0,),
        base_leads: bool = False,
    ) -> None:
        self._base = base
        self._other = other
        self._base_name = names[0]
        self._other_name = names[1]
        self._base_leads = base_leads
        self._keys = self._make_keys()
        self.lag_step = self._keys.lag_step
        self._smallest_lag = self._smallest_lag_with_pairs(lags)

    def require_whole_steps(self, lags: Sequence[int]) -> None:
        """Refuse a lag that falls between the seasons or years of the other timeline."""
        keys = self._keys
        for lag in lags:
            if lag * keys.per_lag % keys.period == 0:
                continue
            multiple = keys.period // keys.per_lag
            raise TeleconnectError(
                f"`lag` counts the {self._base.step}s of '{self._base_name}', but "
                f"'{self._other_name}' has one value a {self._other.step}, so a lag of {lag} meets "
                f"none. Give a multiple of {multiple}: {multiple} is one {self._other.step} "
                "earlier."
            )

    def rows(self, lags: Sequence[int]) -> np.ndarray:
        """Find the other timeline's row for each lag and base date, (lags, dates); -1 if none."""
        keys = self._keys
        lagged = keys.base - np.array(lags)[:, None] * keys.per_lag
        positions = np.minimum(np.searchsorted(keys.other, lagged), len(keys.other) - 1)
        return np.where(keys.other[positions] == lagged, keys.other_rows[positions], -1)

    def words(self) -> str:
        """State the first pair in a sentence, at the smallest of the lags that has one."""
        lag = self._smallest_lag
        other_rows = self.rows([lag])[0]
        base_row = int(np.argmax(other_rows >= 0))
        names = [self._other_name, self._base_name]
        dates = [self._other.words(other_rows[base_row]), self._base.words(base_row)]
        if self._base_leads:
            names.reverse()
            dates.reverse()
        at_lag = ""
        if self._base.step.name == "year":  # its lags may count years or months
            at_lag = at_lag_words(lag, self.lag_step.name)
        elif lag:
            at_lag = f" at lag {lag}"
        return (
            f"'{names[0]}' is paired with '{names[1]}'{at_lag}: {dates[0]} with {dates[1]}, "
            "and so on."
        )

    def _smallest_lag_with_pairs(self, lags: Sequence[int]) -> int:
        for lag in sorted(lags, key=abs):
            if len(self._keys.other_rows) and (self.rows([lag]) >= 0).any():
                return lag
        self.require_whole_steps(lags)
        at_lag = " at this lag" if any(lags) else ""
        raise self._error(
            f"They have no date in common{at_lag}. "
            "Use data that cover the same period, or check `first_date`, `start` and `end`."
        )

    def _make_keys(self) -> _Keys:
        base = self._base
        other = self._other
        if base.dated != other.dated or base.length != other.length:
            raise self._error(
                "Series are joined by date, or in order if both are undated and "
                f"equally long. A table needs a 'date' column. A stack needs dates: {DATES_REMEDY}"
            )
        ticks = _Keys(
            base=base.ticks,
            other=other.ticks,
            other_rows=np.arange(len(other)),
            lag_step=base.step,
            per_lag=MONTHS_IN.get(base.step.name, base.step.stride),
        )
        if not base.dated or base.step.name == other.step.name == "month":
            return ticks
        if _are_moving_seasons(other, base):
            first_months = np.array([season.start.month_count for season in base.stated_intervals])
            return ticks._replace(base=first_months, lag_step=other.step, per_lag=1)
        if base.step.name in MONTHS_IN and other.step.name in MONTHS_IN:
            return self._keys_of_seasons_or_years(ticks)
        return self._keys_of_short_steps(ticks)

    def _keys_of_short_steps(self, ticks: _Keys) -> _Keys:
        """Count the other's dates in the base's calendar, and leave out those that it lacks."""
        base = self._base
        other = self._other
        # Scenes on scattered days each take that day's value.
        scenes_with_days = base.step.name == "irregular" and other.step.name == "day"
        if base.step != other.step and not scenes_with_days:
            raise self._different_steps_error()
        other_rows = ticks.other_rows[[date_exists(date, base.calendar) for date in other.dates]]
        other = other.take(other_rows)
        other = Timeline.of(other.dates, base.calendar, base.step, other.stated_intervals)

        other_keys = other.ticks
        stride = ticks.per_lag
        if base.step.name == "days" and len(set(other.ticks % stride)) == 1:
            # Weeks and their like may start on different days in the two.
            days_ahead = _first_middle_day(other) - _first_middle_day(base)
            steps_ahead = self._round_to_periods(days_ahead, stride)
            other_keys = other.ticks - other.ticks[0] + base.ticks[0] + steps_ahead * stride
        return ticks._replace(other=other_keys, other_rows=other_rows)

    def _keys_of_seasons_or_years(self, ticks: _Keys) -> _Keys:
        """Count in months, to the start of the calendar quarter or year that holds each date.

        The other's keys then move by whole periods, so that the nearest middles are paired. Dates
        whose months are unknown are refused if the pairs depend on how they are read.
        """
        base = self._base
        other = self._other
        period = max(MONTHS_IN[base.step.name], MONTHS_IN[other.step.name])
        base_starts = self._period_starts(base, period)
        other_starts = self._period_starts(other, period)
        base_middles = _possible_middles(base, other, base_starts)
        other_middles = _possible_middles(other, base, other_starts)
        shifts = {
            self._round_to_periods(other_middle - base_middle, period)
            for base_middle in base_middles
            for other_middle in other_middles
        }
        if len(shifts) > 1:
            ambiguous = base if len(base_middles) > 1 else other
            name = self._other_name if ambiguous is other else self._base_name
            raise _unknown_months_error(name, ambiguous.dates[0])
        other_keys = other_starts + shifts.pop() * period
        return ticks._replace(base=base_starts, other=other_keys, period=period)

    def _period_starts(self, timeline: Timeline, period: int) -> np.ndarray:
        """Round each date's count of months down to a multiple of `period`."""
        months = np.array([date.month_count for date in timeline.dates])
        months_into_period = months % period
        # A finer step will do if it has one date in each period, as with the Julys of all years.
        if MONTHS_IN[timeline.step.name] < period and len(set(months_into_period)) > 1:
            raise self._different_steps_error()
        return months - months_into_period

    def _round_to_periods(self, ahead: float, period: int) -> int:
        """Round the time by which the other is `ahead` to whole periods. A tie suits the leader."""
        periods = round(ahead / period, 6)  # so that rounding errors do not break a tie
        if self._base_leads:
            return math.ceil(periods - 0.5)
        return math.floor(periods + 0.5)

    def _error(self, problem: str) -> TeleconnectError:
        """Make an error that describes both timelines before it states the problem."""
        return TeleconnectError(
            f"'{self._base_name}' has {self._base.describe()}; "
            f"'{self._other_name}' has {self._other.describe()}. {problem}"
        )

    def _different_steps_error(self) -> TeleconnectError:
        return self._error(
            "Their time steps differ. Bring the finer one to the step of the other: "
            "a stack by `aggregation`, an index by `index_aggregation`. For one season a year, "
            "give its months in `season`."
        )


def at_lag_words(lag: int, step: str) -> str:
    """Write a lag as ' at a lag of 3 months', to end a clause. A lag of 0 gives no text."""
    if not lag:
        return ""
    unit = step if abs(lag) == 1 else f"{step}s"
    return f" at a lag of {lag} {unit}"


def _first_middle_day(timeline: Timeline) -> float:
    """Return the middle of the first interval as a day number."""
    start, end = timeline.intervals[0]
    return (
        (second_number(start, timeline.calendar) + second_number(end, timeline.calendar)) / 2 / DAY
    )


def _are_moving_seasons(other: Timeline, base: Timeline) -> bool:
    """Tell whether each month of `other` starts a season as long as the yearly one of `base`."""
    if base.step.name != "year" or other.step.name != "month" or not base.stated_intervals:
        return False
    calendar_months = set(other.ticks % 12)
    if len(calendar_months) <= 1:
        return False
    length = base.stated_intervals[0].months
    return all(
        interval == Interval.of_months(date, length)
        for date, interval in zip(other.dates, other.intervals)
    )


def _unknown_months_error(name: str, date: Date) -> TeleconnectError:
    season = "the winter around" if date.month == 1 else "a season near"
    return TeleconnectError(
        f"'{name}' has one value a year, dated 1 {MONTH_NAMES[date.month - 1].title()}. That may "
        f"stand for the whole year or for {season} that day, and the two are paired differently. "
        "Set `stamp` to 'start' for twelve months from that day, or to 'middle' for a season "
        "around it; or name the season in a stack's `first_date`, as in DJF 1983. For a table, "
        "state its months in `importing`."
    )


def _possible_middles(timeline: Timeline, partner: Timeline, starts: np.ndarray) -> list[float]:
    """List how many months after `starts` the intervals' middles lie, for each way to read them.

    Yearly dates with unknown months may be seasons around the dates, or years that start at them.
    """
    middles = [interval.middle() for interval in timeline.intervals]
    as_dated = float(np.median(middles - starts))
    if not timeline.has_unknown_months:
        return [as_dated]

    if timeline.step.name == "year" and all(date.month == 1 for date in timeline.dates):
        # A partner that includes January goes with the same year on either reading.
        partner_interval = partner.intervals[0]
        new_year = Date(partner_interval.last_day(partner.calendar).year)
        if partner_interval.start <= new_year:
            return [as_dated]
        return [as_dated, _MIDDLE_OF_YEAR]
    if timeline.may_start:
        return [as_dated, as_dated + _FIRST_MONTH_TO_MIDDLE_OF_YEAR]
    return [as_dated]


def common_rows(
    timelines: Sequence[Timeline],
    names: Sequence[str],
    progress: Progress = SILENT,
    leader: int = 0,
) -> list[np.ndarray]:
    """Find the rows of each timeline at the dates that all of them have, and log the pairings.

    Each is joined to the first. On a tie the first comes first, except with the timeline whose
    position is `leader`.
    """
    rows_by_timeline = [np.arange(len(timelines[0]))]
    for position in range(1, len(timelines)):
        shared_so_far = timelines[0].take(rows_by_timeline[0])
        pair = (names[0], names[position])
        join = Join(shared_so_far, timelines[position], pair, base_leads=position != leader)
        progress.log(join.words())
        partner_rows = join.rows([0])[0]
        rows_by_timeline.append(partner_rows)
        rows_by_timeline = [rows[partner_rows >= 0] for rows in rows_by_timeline]
    return rows_by_timeline
