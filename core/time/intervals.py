"""The stretch of time that a value stands for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .calendars import DAY, Date, date_at, moment, plus_days

MONTH_NAMES = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
SHORTEST_MONTH = 27 * DAY  # in bounds that stop a day short


class Interval(NamedTuple):
    """From `start` up to, but not including, `end`.

    >>> winter = Interval.of_months(Date(1997, 12), 3)
    >>> winter.words("standard"), winter.label().iso()
    ('Dec 1997-Feb 1998', '1998-01-01')
    """

    start: Date
    end: Date

    @classmethod
    def of_months(cls, first: Date, count: int) -> Interval:
        """Whole months, from the one that holds `first`."""
        start = Date(first.year, first.month)
        return cls(start, start.plus_months(count))

    @classmethod
    def of_days(cls, first: Date, last: Date, calendar: str) -> Interval:
        """With both days included, as people write a period."""
        return cls(first, plus_days(last, 1, calendar))

    @property
    def months(self) -> int:
        """How many whole months it is; 0 if it starts or ends inside one."""
        whole = self.start[2:] == self.end[2:] == (1, 0)
        return self.end.month_count - self.start.month_count if whole else 0

    def plus_months(self, months: int) -> Interval:
        """With both ends that many months later."""
        return Interval(self.start.plus_months(months), self.end.plus_months(months))

    def seconds(self, calendar: str) -> int:
        """Its length."""
        return moment(self.end, calendar) - moment(self.start, calendar)

    def last_day(self, calendar: str) -> Date:
        """The day of its last second."""
        return date_at(moment(self.end, calendar) - 1, calendar)._replace(second=0)

    def middle(self) -> float:
        """In months of equal length since the year 0, so that JJA lies halfway between winters."""
        return sum(end.month_count + (end.day - 1) / 31 for end in self) / 2

    def label(self) -> Date:
        """The date that names a season or a year: its January if it runs across the new year or is
        twelve months long, and otherwise its middle month."""
        last = Date(self.end.year, self.end.month).plus_months(-(self.end[2:] == (1, 0)))
        if last.year != self.start.year or self.months == 12:
            return Date(last.year)
        return Date(last.year, (self.start.month + last.month) // 2)

    def snapped(self, calendar: str) -> Interval:
        """As whole months, if it is within a day of them, as are bounds from 1 to 31 January."""
        if self.months or self.seconds(calendar) < SHORTEST_MONTH:
            return self
        ends = [plus_days(end, 1, calendar) for end in self]
        whole = Interval(*(Date(end.year, end.month) for end in ends))
        return whole if all(end.day <= 2 for end in ends) and whole.months else self

    def words(self, calendar: str) -> str:
        """As 'Sep-Nov 1997', '1-10 Jan 1998' or '3 Jan 1998 06:00'."""
        start, last = self.start, self.last_day(calendar)
        first, second = (
            [str(date.day)] * (not self.months) + [month_word(date.month), str(date.year)]
            for date in (start, last)
        )
        if self.seconds(calendar) < DAY:
            return f"{' '.join(first)} {start.iso(True)[-8:-3]}"
        shared = sum(start[:length] == last[:length] for length in (1, 2, 3))
        return "-".join(
            filter(None, [" ".join(first[: max(len(first) - shared, 0)]), " ".join(second)])
        )


def month_word(month: int) -> str:
    """'Jan' for 1."""
    return MONTH_NAMES[month - 1][:3].title()


def hold_their_dates(intervals: Sequence[Interval], dates: Sequence[Date], calendar: str) -> bool:
    """Bounds go stale when a program changes the time's units or values and not theirs."""
    return all(
        moment(start, calendar) - DAY <= moment(date, calendar) <= moment(end, calendar) + DAY
        for (start, end), date in zip(intervals, dates)
    )
