"""Time steps: how to recognise one from dates, count it, and find a date's place in the year."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .calendars import DAY, Date, day_number, day_of_year

MONTHS_IN = {"month": 1, "season": 3, "year": 12}
_PARTS_OF_MONTH = {"dekad": (10, 3), "pentad": (5, 6)}
COMPOSITE_DAYS = {"8-day": 8, "16-day": 16}  # MODIS composites, which restart every 1 January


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
        month = date.year * 12 + date.month - 1
        if self.name in MONTHS_IN:
            return month // MONTHS_IN[self.name]
        if self.name in _PARTS_OF_MONTH:
            days, parts = _PARTS_OF_MONTH[self.name]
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


def infer_step(dates: Sequence[Date], calendar: str) -> Step:
    """The step of sorted, distinct dates. Steps may be missing."""
    if len(dates) < 2:
        # The step is unknown. This one keeps the whole stamp, for when files are joined.
        return Step("seconds", 3600) if dates[0].second else Step("day")
    days = np.array([day_number(date, calendar) for date in dates])
    gaps = np.diff(days)
    if gaps.min() == 0:
        return Step("seconds", int(np.diff(days * DAY + [date.second for date in dates]).min()))
    month_gaps = np.diff([date.year * 12 + date.month for date in dates])
    if month_gaps.min() > 0 and np.median(gaps) >= 27:
        if month_gaps.min() >= 11 and len({date.year for date in dates}) == len(dates):
            return Step("year")
        return Step("season" if np.gcd.reduce(month_gaps) == 3 else "month")
    if gaps.min() == 1:
        return Step("day")
    if gaps.min() == 5 and len({day_of_year(date, "noleap") % 5 for date in dates}) == 1:
        return Step("5-day")
    for name, (length, parts) in _PARTS_OF_MONTH.items():
        ticks = {Step(name).tick(date, calendar) for date in dates}
        fixed_days = len({min(date.day, 28) for date in dates}) <= parts
        if len(ticks) == len(dates) and fixed_days and np.median(gaps) in (length, length + 1):
            return Step(name)
    in_year = np.array([day_of_year(date, calendar) for date in dates])
    if not (in_year % 8).any():
        return Step("16-day" if len(set(in_year % 16)) == 1 else "8-day")
    if not (gaps % gaps.min()).any() and gaps.min() < 180:
        return Step("days", int(gaps.min()))
    return Step("irregular")
