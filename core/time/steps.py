"""Time steps: how to recognise one from dates, count it, and find a date's place in the year."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .calendars import DAY, Date, date_at, date_of_day, day_number, day_of_year, moment, plus_days
from .intervals import Interval

MONTHS_IN = {"month": 1, "season": 3, "year": 12}
PARTS_OF_MONTH = {"half-month": (15, 2), "dekad": (10, 3), "pentad": (5, 6)}  # days, count
COMPOSITE_DAYS = {"8-day": 8, "16-day": 16}  # MODIS composites, which restart every 1 January
ON_CALENDAR = ("5-day", *PARTS_OF_MONTH, *COMPOSITE_DAYS)  # these start on the same days every year
LONG_STRIDES = range(32, 122)  # days; over a month, but with enough dates a year for a smooth cycle


@dataclass(frozen=True)
class Step:
    """`tick` numbers the dates; consecutive steps are `stride` ticks apart."""

    name: str
    stride: int = 1

    def __str__(self) -> str:
        if self.name == "days":
            return f"{self.stride} days"
        return f"{self.stride / 3600:g} h" if self.name == "seconds" else self.name

    def tick(self, date: Date, calendar: str) -> int:
        """The date's place on a count that runs on through the years.

        It counts steps, but days for 'days' and 'irregular', and seconds for 'seconds'.
        """
        month = date.month_count
        if self.name in MONTHS_IN:
            return month // MONTHS_IN[self.name]
        if self.name in PARTS_OF_MONTH:
            days, parts = PARTS_OF_MONTH[self.name]
            return month * parts + min((date.day - 1) // days, parts - 1)
        if self.name == "5-day":  # 73 to a year; the one with 29 February has six days
            return date.year * 73 + day_of_year(date, "noleap") // 5
        if self.name in COMPOSITE_DAYS:
            days = COMPOSITE_DAYS[self.name]
            return date.year * (368 // days) + day_of_year(date, calendar) // days
        day = day_number(date, calendar)
        return day * DAY + date.second if self.name == "seconds" else day

    def season(self, date: Date, calendar: str) -> int:
        """Dates with the same number share a climatology. The numbers rise through the year."""
        if self.name == "year":
            return 0
        if self.name in ("day", "seconds"):
            day = min(date.day, 28) if date.month == 2 and calendar != "360_day" else date.day
            return (date.month * 31 + day) * DAY + date.second
        if self.name == "days":
            return min(day_of_year(date, calendar) // self.stride, 365 // self.stride - 1)
        if self.name == "irregular":
            return date.month
        return self.tick(date, calendar) - self.tick(Date(date.year), calendar)

    def label(self, date: Date) -> Date:
        """The date that stands for a whole step, wherever in the step the file stamps it."""
        if self.name in MONTHS_IN:
            return Date(date.year, date.month)
        return date if self.name == "seconds" else date._replace(second=0)

    def interval(self, date: Date, calendar: str) -> Interval:
        """The step that holds a date, or that starts with it if steps may start on any day.

        A season is centred on the date's month. For a year that month is all that is certain.
        """
        if self.name in MONTHS_IN:
            wide = self.name == "season"
            return Interval.of_months(date.plus_months(-wide), 1 + 2 * wide)
        if self.name in PARTS_OF_MONTH:
            days, parts = PARTS_OF_MONTH[self.name]
            part = self.tick(date, calendar) % parts
            start = Date(date.year, date.month, part * days + 1)
            rest = Interval.of_months(date, 1).end
            return Interval(
                start, start._replace(day=start.day + days) if part < parts - 1 else rest
            )
        if self.name == "5-day":
            first = day_number(date, "noleap") - day_of_year(date, "noleap") % 5
            return Interval(date_of_day(first, "noleap"), date_of_day(first + 5, "noleap"))
        if self.name in COMPOSITE_DAYS:
            days, place = COMPOSITE_DAYS[self.name], day_of_year(date, calendar)
            phase = 8 * (place % days == 8)  # Aqua's composites lie between Terra's
            start = plus_days(date._replace(second=0), phase - place % days, calendar)
            return Interval(
                start, min(plus_days(start, days, calendar), Date(date.year + 1, 1, 1 + phase))
            )
        seconds = self.stride if self.name == "seconds" else self.stride * DAY
        start = self.label(date)
        return Interval(start, date_at(moment(start, calendar) + seconds, calendar))


def infer_step(dates: Sequence[Date], calendar: str) -> Step:
    """The step of sorted, distinct dates. Steps may be missing."""
    if len(dates) < 2:
        # The step is unknown. This one keeps the whole stamp, for when files are joined.
        return Step("seconds", 3600) if dates[0].second else Step("day")
    days = np.array([day_number(date, calendar) for date in dates])
    gaps = np.diff(days)
    if gaps.min() == 0:
        return Step("seconds", int(np.diff(days * DAY + [date.second for date in dates]).min()))
    if _drifts_through_months(dates, gaps):
        return Step("days", int(gaps.min()))
    month_gaps = np.diff([date.month_count for date in dates])
    if month_gaps.min() > 0 and np.median(gaps) >= 27:
        if month_gaps.min() >= 11 and len({date.year for date in dates}) == len(dates):
            return Step("year")
        return Step("season" if np.gcd.reduce(month_gaps) == 3 else "month")
    if gaps.min() == 1:
        return Step("day")
    if gaps.min() == 5 and len({day_of_year(date, "noleap") % 5 for date in dates}) == 1:
        return Step("5-day")
    for name in PARTS_OF_MONTH:
        if _keeps_place(Step(name), dates, calendar, 0):
            return Step(name)
    in_year = np.array([day_of_year(date, calendar) for date in dates])
    if not (in_year % 8).any():
        return Step("16-day" if len(set(in_year % 16)) == 1 else "8-day")
    if not (gaps % gaps.min()).any() and gaps.min() < 180:
        return Step("days", int(gaps.min()))
    fitting = (Step(name) for name in ON_CALENDAR if _keeps_place(Step(name), dates, calendar, 1))
    return next(fitting, Step("irregular"))


def _drifts_through_months(dates: Sequence[Date], gaps: np.ndarray) -> bool:
    """Whether the dates are a fixed number of days apart that is no whole number of months.

    A satellite's 35-day cycle has at most one date in a month, but is not monthly data.
    """
    stride = gaps.min()
    if stride not in LONG_STRIDES or (gaps % stride).any():
        return False
    days_of_month = np.array([date.day for date in dates])
    drift = np.abs((days_of_month - days_of_month[0] + 15) % 30 - 15)
    return bool(len(dates) > 3 and drift.max() > 7)


def _keeps_place(step: Step, dates: Sequence[Date], calendar: str, slack: int) -> bool:
    """Whether the dates are all near the start, the middle or the end of consecutive steps."""
    gaps = np.diff([step.tick(date, calendar) for date in dates])
    if gaps.min() < 1 or np.median(gaps) > 1:
        return False
    day, start, end = np.array(
        [
            [day_number(one, calendar) for one in (date, *step.interval(date, calendar))]
            for date in dates
        ]
    ).T
    return any(np.ptp(day - start - share * (end - start)) <= slack for share in (0, 0.5, 1))
