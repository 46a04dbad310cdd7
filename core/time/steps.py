"""Time steps: how to recognise one from dates, count it, and find a date's place in the year.

| A step's name | Its intervals |
|---|---|
| 'month', 'season', 'year' | 1, 3 and 12 months |
| 'half-month', 'dekad', 'pentad' | 2, 3 and 6 parts of a month; the last takes the rest |
| '5-day' | 73 in each year, from 1 January |
| '8-day', '16-day' | MODIS composites, which restart every 1 January |
| 'day' | calendar days |
| 'days', 'seconds' | `stride` days or seconds, from any start |
| 'irregular' | single days that follow no step |
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .calendars import (
    DAY,
    HOUR,
    Date,
    date_of_day,
    day_number,
    day_of_year,
    plus_days,
    plus_seconds,
)
from .intervals import Interval


class MonthParts(NamedTuple):
    """How a step divides a month: the `days` in each part but the last, and the number of parts."""

    days: int
    parts: int


MONTHS_IN = {"month": 1, "season": 3, "year": 12}
PARTS_OF_MONTH = {
    "half-month": MonthParts(days=15, parts=2),
    "dekad": MonthParts(days=10, parts=3),
    "pentad": MonthParts(days=5, parts=6),
}
COMPOSITE_DAYS = {"8-day": 8, "16-day": 16}
ON_CALENDAR = ("5-day", *PARTS_OF_MONTH, *COMPOSITE_DAYS)  # these start on the same days every year
LONG_STRIDES = range(32, 122)  # days; over a month, but with enough dates a year for a smooth cycle

_FIVE_DAY_STEPS_IN_YEAR = 73  # the one with 29 February has six days
_COMPOSITE_YEAR_DAYS = 368  # a year, rounded up to whole composites
_AQUA_OFFSET_DAYS = 8  # Aqua's 16-day composites lie between Terra's
_MIN_MONTHLY_GAP_DAYS = 27
_MAX_STRIDE_DAYS = 179
_MAX_MONTHLY_DRIFT_DAYS = 7


@dataclass(frozen=True)
class Step:
    """A time step. `tick` numbers the dates, and consecutive steps are `stride` ticks apart."""

    name: str
    stride: int = 1

    def __str__(self) -> str:
        if self.name == "days":
            return f"{self.stride} days"
        if self.name == "seconds":
            return f"{self.stride / HOUR:g} h"
        return self.name

    def tick(self, date: Date, calendar: str) -> int:
        """Return the date's place on a count that runs on through the years.

        It counts steps, except that it counts days for 'days' and 'irregular', and seconds for
        'seconds'.
        """
        if self.name in MONTHS_IN:
            return date.month_count // MONTHS_IN[self.name]
        if self.name in PARTS_OF_MONTH:
            days, parts = PARTS_OF_MONTH[self.name]
            part = min((date.day - 1) // days, parts - 1)
            return date.month_count * parts + part
        if self.name == "5-day":
            return date.year * _FIVE_DAY_STEPS_IN_YEAR + day_of_year(date, "noleap") // 5
        if self.name in COMPOSITE_DAYS:
            days = COMPOSITE_DAYS[self.name]
            steps_in_year = _COMPOSITE_YEAR_DAYS // days
            return date.year * steps_in_year + day_of_year(date, calendar) // days
        day = day_number(date, calendar)
        if self.name == "seconds":
            return day * DAY + date.second
        return day

    def season_key(self, date: Date, calendar: str) -> int:
        """Number the date's time of year. Dates with the same number share a climatology.

        The numbers rise through the year, but need not be consecutive.
        """
        if self.name == "year":
            return 0
        if self.name in ("day", "seconds"):
            day = date.day
            if date.month == 2 and calendar != "360_day":
                day = min(day, 28)  # the leap day goes with the day before it
            return (date.month * 31 + day) * DAY + date.second
        if self.name == "days":
            last_full_step = 365 // self.stride - 1
            return min(day_of_year(date, calendar) // self.stride, last_full_step)
        if self.name == "irregular":
            return date.month
        return self.tick(date, calendar) - self.tick(Date(date.year), calendar)

    def label(self, date: Date) -> Date:
        """Drop the part of a date that is finer than the step: its time, or its day as well."""
        if self.name in MONTHS_IN:
            return Date(date.year, date.month)
        if self.name == "seconds":
            return date
        return date._replace(second=0)

    def interval(self, date: Date, calendar: str) -> Interval:
        """Return the step that holds a date, or that starts with it if steps may start on any day.

        A season is centred on the date's month. For a year, that month is all that is certain.
        """
        if self.name == "season":
            return Interval.of_months(date.plus_months(-1), 3)
        if self.name in MONTHS_IN:
            return Interval.of_months(date, 1)
        if self.name in PARTS_OF_MONTH:
            return self._part_of_month(date, calendar)
        if self.name == "5-day":
            first_day = day_number(date, "noleap") - day_of_year(date, "noleap") % 5
            return Interval(date_of_day(first_day, "noleap"), date_of_day(first_day + 5, "noleap"))
        if self.name in COMPOSITE_DAYS:
            return self._composite(date, calendar)
        start = self.label(date)
        return Interval(start, plus_seconds(start, self.stride_seconds, calendar))

    @property
    def stride_seconds(self) -> int:
        """The stride in seconds, for a step whose ticks count days or seconds."""
        if self.name == "seconds":
            return self.stride
        return self.stride * DAY

    def _part_of_month(self, date: Date, calendar: str) -> Interval:
        days, parts = PARTS_OF_MONTH[self.name]
        part = self.tick(date, calendar) % parts
        start = Date(date.year, date.month, part * days + 1)
        if part == parts - 1:
            return Interval(start, Interval.of_months(date, 1).end)
        return Interval(start, start._replace(day=start.day + days))

    def _composite(self, date: Date, calendar: str) -> Interval:
        """Return the MODIS composite that holds a date. The year's last one is cut short."""
        days = COMPOSITE_DAYS[self.name]
        days_into_step = day_of_year(date, calendar) % days
        offset = _AQUA_OFFSET_DAYS if days_into_step == _AQUA_OFFSET_DAYS else 0
        start = plus_days(date._replace(second=0), offset - days_into_step, calendar)
        full_end = plus_days(start, days, calendar)
        restart = Date(date.year + 1, 1, 1 + offset)
        return Interval(start, min(full_end, restart))


def infer_step(dates: Sequence[Date], calendar: str) -> Step:
    """Recognise the step of sorted, distinct dates, among which some steps may be missing.

    >>> infer_step([Date(2001, 1, day) for day in (1, 11, 21)], "standard").name
    'dekad'
    """
    if len(dates) < 2:
        # The step is unknown. These keep the whole stamp, for when files are joined.
        return Step("seconds", HOUR) if dates[0].second else Step("day")

    days = np.array([day_number(date, calendar) for date in dates])
    day_gaps = np.diff(days)
    if day_gaps.min() == 0:
        seconds = days * DAY + [date.second for date in dates]
        return Step("seconds", int(np.diff(seconds).min()))
    if _drifts_through_months(dates, day_gaps):
        return Step("days", int(day_gaps.min()))

    month_gaps = np.diff([date.month_count for date in dates])
    if month_gaps.min() > 0 and np.median(day_gaps) >= _MIN_MONTHLY_GAP_DAYS:
        return _step_of_months(dates, month_gaps)
    return _step_of_days(dates, day_gaps, calendar)


def _step_of_months(dates: Sequence[Date], month_gaps: np.ndarray) -> Step:
    """Choose among year, season and month, for dates that are in different months."""
    years = {date.year for date in dates}
    if month_gaps.min() >= 11 and len(years) == len(dates):
        return Step("year")
    if np.gcd.reduce(month_gaps) == 3:
        return Step("season")
    return Step("month")


def _step_of_days(dates: Sequence[Date], day_gaps: np.ndarray, calendar: str) -> Step:
    """Choose among the steps from a day to under a month. Exact fits come before near ones."""
    shortest_gap = int(day_gaps.min())
    if shortest_gap == 1:
        return Step("day")
    if shortest_gap == 5:
        places_in_step = {day_of_year(date, "noleap") % 5 for date in dates}
        if len(places_in_step) == 1:
            return Step("5-day")
    for name in PARTS_OF_MONTH:
        if _fits_step(Step(name), dates, calendar, tolerance_days=0):
            return Step(name)

    days_of_year = np.array([day_of_year(date, calendar) for date in dates])
    if not (days_of_year % 8).any():
        from_one_satellite = len(set(days_of_year % 16)) == 1
        return Step("16-day" if from_one_satellite else "8-day")
    if not (day_gaps % shortest_gap).any() and shortest_gap <= _MAX_STRIDE_DAYS:
        return Step("days", shortest_gap)

    for name in ON_CALENDAR:
        if _fits_step(Step(name), dates, calendar, tolerance_days=1):
            return Step(name)
    return Step("irregular")


def _drifts_through_months(dates: Sequence[Date], day_gaps: np.ndarray) -> bool:
    """Tell whether the dates are a fixed number of days apart that is no whole number of months.

    A satellite's 35-day cycle has at most one date in a month, but is not monthly data.
    """
    stride = day_gaps.min()
    if stride not in LONG_STRIDES or (day_gaps % stride).any():
        return False
    days_of_month = np.array([date.day for date in dates])
    # The distance from the first date's day, the shorter way round a month of 30 days.
    drift = np.abs((days_of_month - days_of_month[0] + 15) % 30 - 15)
    return bool(len(dates) > 3 and drift.max() > _MAX_MONTHLY_DRIFT_DAYS)


def _fits_step(step: Step, dates: Sequence[Date], calendar: str, tolerance_days: int) -> bool:
    """Tell whether the dates keep one distance from the start, middle or end of their steps.

    No two dates may share a step, and most must be in consecutive steps.
    """
    tick_gaps = np.diff([step.tick(date, calendar) for date in dates])
    if tick_gaps.min() < 1 or np.median(tick_gaps) > 1:
        return False
    intervals = [step.interval(date, calendar) for date in dates]
    days = np.array([day_number(date, calendar) for date in dates])
    starts = np.array([day_number(interval.start, calendar) for interval in intervals])
    ends = np.array([day_number(interval.end, calendar) for interval in intervals])
    for fraction in (0, 0.5, 1):
        distances = days - starts - fraction * (ends - starts)
        if np.ptp(distances) <= tolerance_days:
            return True
    return False
