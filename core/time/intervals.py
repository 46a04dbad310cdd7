"""The stretch of time that a value stands for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .calendars import DAY, Date, date_of_second, plus_days, plus_seconds, second_number

MONTH_NAMES = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
SHORTEST_MONTH = 27 * DAY  # in seconds: a February whose bounds stop a day short


class Interval(NamedTuple):
    """The time from `start` up to, but not including, `end`.

    >>> winter = Interval.of_months(Date(1997, 12), 3)
    >>> winter.words("standard"), winter.label().iso()
    ('Dec 1997-Feb 1998', '1998-01-01')
    """

    start: Date
    end: Date

    @classmethod
    def of_months(cls, first: Date, count: int) -> Interval:
        """Make an interval of `count` whole months, from the month that holds `first`."""
        start = Date(first.year, first.month)
        return cls(start, start.plus_months(count))

    @classmethod
    def of_days(cls, first: Date, last: Date, calendar: str) -> Interval:
        """Make an interval that includes both days, as people write a period."""
        return cls(first, plus_days(last, 1, calendar))

    @property
    def months(self) -> int:
        """Its length in whole months, or 0 if it starts or ends inside a month."""
        if self.start.starts_month and self.end.starts_month:
            return self.end.month_count - self.start.month_count
        return 0

    def holds(self, date: Date) -> bool:
        """Tell whether a date lies in the interval."""
        return self.start <= date < self.end

    def plus_months(self, months: int) -> Interval:
        """Move both ends by whole months."""
        return Interval(self.start.plus_months(months), self.end.plus_months(months))

    def seconds(self, calendar: str) -> int:
        """Return its length in seconds."""
        return second_number(self.end, calendar) - second_number(self.start, calendar)

    def last_day(self, calendar: str) -> Date:
        """Return the day that holds its last second."""
        last_second = plus_seconds(self.end, -1, calendar)
        return last_second._replace(second=0)

    def middle(self) -> float:
        """Return its middle in months since the year 0.

        All months count as equally long, so that JJA lies exactly halfway between two winters.
        """
        return (fractional_months(self.start) + fractional_months(self.end)) / 2

    def middle_date(self, calendar: str) -> Date:
        """Return the date halfway between its ends, to the second."""
        start = second_number(self.start, calendar)
        end = second_number(self.end, calendar)
        return date_of_second((start + end) // 2, calendar)

    def label(self) -> Date:
        """Return the date that names a season or a year.

        That is its January if it runs across the new year or is twelve months long, and otherwise
        its middle month.
        """
        last_month = Date(self.end.year, self.end.month)
        if self.end.starts_month:
            last_month = last_month.plus_months(-1)
        if last_month.year != self.start.year or self.months == 12:
            return Date(last_month.year)
        middle_month = (self.start.month + last_month.month) // 2
        return Date(last_month.year, middle_month)

    def snapped(self, calendar: str) -> Interval:
        """Round it to whole months if it is within a day of them, as is 1 to 31 January."""
        if self.months or self.seconds(calendar) < SHORTEST_MONTH:
            return self
        # A month's last day and the next month's first both move into the next month.
        start = plus_days(self.start, 1, calendar)
        end = plus_days(self.end, 1, calendar)
        rounded = Interval(Date(start.year, start.month), Date(end.year, end.month))
        if start.day <= 2 and end.day <= 2 and rounded.months:
            return rounded
        return self

    def words(self, calendar: str) -> str:
        """Write it for a reader, as 'Sep-Nov 1997', '1-10 Jan 1998' or '3 Jan 1998 06:00'."""
        start = self.start
        last = self.last_day(calendar)
        start_words = self._date_words(start)
        if self.seconds(calendar) < DAY:
            clock = start.iso(with_time=True)[-8:-3]
            return " ".join([*start_words, clock])

        # The year, month and day that both ends share are written only at the end.
        for start_part, last_part in zip(start[:3], last[:3]):
            if start_part != last_part or not start_words:
                break
            start_words.pop()
        last_text = " ".join(self._date_words(last))
        if not start_words:
            return last_text
        return f"{' '.join(start_words)}-{last_text}"

    def _date_words(self, date: Date) -> list[str]:
        """List the day, month and year of one end. Whole months need no day."""
        month_and_year = [month_word(date.month), str(date.year)]
        if self.months:
            return month_and_year
        return [str(date.day), *month_and_year]


def fractional_months(date: Date) -> float:
    """Count the months since the year 0, with each day as a 31st of a month."""
    return date.month_count + (date.day - 1) / 31


def month_word(month: int) -> str:
    """Abbreviate a month's name, as 'Jan' for 1."""
    return MONTH_NAMES[month - 1][:3].title()


def bounds_contain_dates(
    intervals: Sequence[Interval], dates: Sequence[Date], calendar: str
) -> bool:
    """Tell whether each date lies in its interval, or within a day of it.

    Bounds go stale when a program changes the units or values of the times and not of the bounds.
    """
    for interval, date in zip(intervals, dates):
        earliest = second_number(interval.start, calendar) - DAY
        latest = second_number(interval.end, calendar) + DAY
        if not earliest <= second_number(date, calendar) <= latest:
            return False
    return True
