"""Day counts in the calendars of the CF conventions, and CF time coordinates."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ..errors import TeleconnectError, listing

DAY = 86_400
GREGORIAN = "proleptic_gregorian"
_SPELLINGS = {  # in letters and digits alone, and without a final 'day' or 'days'
    "standard": ("", "standard", "gregorian", "mixed", "utc", "tai"),
    GREGORIAN: ("prolepticgregorian", "proleptic", "iso8601", "iso"),
    "julian": ("julian",),
    "noleap": ("noleap", "nonleap", "noleapyear", "365", "365d"),
    "all_leap": ("allleap", "366", "366d"),
    "360_day": ("360", "360d", "thirtydaymonths", "uniform30"),
}
_YEAR_LENGTHS = {"360_day": 360, "noleap": 365, "all_leap": 366}
_MONTH_LENGTHS = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_REFORM = (1582, 10, 15)
_UNIT_SECONDS = {
    **dict.fromkeys(("nanosecond", "ns"), 1e-9),
    **dict.fromkeys(("microsecond", "us"), 1e-6),
    **dict.fromkeys(("millisecond", "msec", "ms"), 1e-3),
    **dict.fromkeys(("second", "sec", "s"), 1.0),
    **dict.fromkeys(("minute", "min"), 60.0),
    **dict.fromkeys(("hour", "hr", "h"), 3600.0),
    **dict.fromkeys(("day", "d"), float(DAY)),
    "week": 7.0 * DAY,
    "common_year": 365.0 * DAY,
}
_UNIT_MONTHS = {"month": 1, "mon": 1, "year": 12, "yr": 12}
_UNITS = re.compile(
    r"(?P<unit>[a-z_]+) +since +(?P<y>-?\d{1,5})(?:-(?P<m>\d\d?)(?:-(?P<d>\d\d?))?)?"
    r"(?:(?:t| +)(?P<h>\d\d?)(?::(?P<n>\d\d?)(?::(?P<s>\d\d?(?:\.\d*)?))?)?)?"
    r" *(?:z|utc|gmt|(?P<sign>[+-]|(?<= ))(?P<zh>\d\d?):?(?P<zm>\d\d)?)?",
    re.ASCII,
)


class Date(NamedTuple):
    """A date in any calendar; 30 February is possible."""

    year: int
    month: int = 1
    day: int = 1
    second: int = 0

    def iso(self, with_time: bool = False) -> str:
        """As 1982-01-31, or 1982-01-31T06:00:00 with the time."""
        text = f"{self.year:04d}-{self.month:02d}-{self.day:02d}"
        minutes, seconds = divmod(self.second, 60)
        return f"{text}T{minutes // 60:02d}:{minutes % 60:02d}:{seconds:02d}" if with_time else text

    @property
    def month_count(self) -> int:
        """Whole months since the start of the year 0."""
        return self.year * 12 + self.month - 1

    def plus_months(self, months: int) -> Date:
        """The day and time are kept, even if the new month has no such day."""
        year, month = divmod(self.month_count + months, 12)
        return self._replace(year=year, month=month + 1)


def calendar_named(name: str) -> str:
    """One of ours, from any of its CF spellings; a blank name means 'standard'."""
    spelling = re.sub(r"days?$", "", re.sub(r"[\W_]", "", name.lower()))
    for calendar, spellings in _SPELLINGS.items():
        if spelling in spellings:
            return calendar
    raise TeleconnectError(f"The calendar '{name}' is not one of {listing(_SPELLINGS)}.")


def month_length(year: int, month: int, calendar: str) -> int:
    """In days. 'standard' has Julian leap years before 1582, and all of October 1582."""
    if calendar == "360_day":
        return 30
    if month != 2:
        return _MONTH_LENGTHS[month - 1]
    if calendar in _YEAR_LENGTHS:
        return 28 + (calendar == "all_leap")
    julian = calendar == "julian" or (calendar == "standard" and year < _REFORM[0])
    return 28 + (year % 4 == 0 and (julian or year % 100 != 0 or year % 400 == 0))


def exists(date: Date, calendar: str) -> bool:
    """Whether the calendar has this month and day. The time of day is not checked."""
    return 1 <= date.month <= 12 and 1 <= date.day <= month_length(date.year, date.month, calendar)


@cache
def _days_before(month: int, calendar: str) -> int:
    """For a calendar whose years are all alike."""
    return sum(month_length(1, earlier, calendar) for earlier in range(1, month))


def day_number(date: Date, calendar: str) -> int:
    """Days from a fixed origin; for real calendars it is the Julian day number."""
    year, month, day = date[:3]
    if calendar in _YEAR_LENGTHS:
        return year * _YEAR_LENGTHS[calendar] + _days_before(month, calendar) + day
    # Years are counted from March here, which puts the leap day last.
    year, month = (year - 1, month + 9) if month < 3 else (year, month - 3)
    julian = 365 * year + year // 4 + (153 * month + 2) // 5 + day + 1_721_117
    if calendar == "julian" or (calendar == "standard" and date[:3] < _REFORM):
        return julian
    return julian - year // 100 + year // 400 + 2


def date_of_day(number: int, calendar: str, second: int = 0) -> Date:
    """The inverse of `day_number`."""
    if calendar == "standard":
        calendar = "julian" if number < day_number(Date(*_REFORM), GREGORIAN) else GREGORIAN
    year_length = _YEAR_LENGTHS.get(calendar, 365.25 if calendar == "julian" else 365.2425)
    year = int((number - day_number(Date(0), calendar)) // year_length) + 1
    while day_number(Date(year), calendar) > number:
        year -= 1
    day, month = number - day_number(Date(year), calendar) + 1, 1
    while day > (length := month_length(year, month, calendar)):
        day, month = day - length, month + 1
    return Date(year, month, day, second)


def day_of_year(date: Date, calendar: str) -> int:
    """From 0."""
    return day_number(date, calendar) - day_number(Date(date.year), calendar)


def moment(date: Date, calendar: str) -> int:
    """Seconds from the origin of `day_number`."""
    return day_number(date, calendar) * DAY + date.second


def date_at(seconds: int, calendar: str) -> Date:
    """The inverse of `moment`."""
    return date_of_day(seconds // DAY, calendar, seconds % DAY)


def plus_days(date: Date, days: int, calendar: str) -> Date:
    """The same time of day, that many days later."""
    return date_of_day(day_number(date, calendar) + days, calendar, date.second)


def is_time_unit(units: str) -> bool:
    """Whether a coordinate's units look like CF's 'days since ...' or CDO's absolute time."""
    return " since " in units.lower() or units.lower().startswith("day as %y%m%d")


def decode_times(values: Sequence[float] | np.ndarray, units: str, calendar: str) -> list[Date]:
    """Dates from a CF time coordinate, to the second. Months and years are calendar ones.

    values: (dates,), in `units`.

    >>> [date.iso() for date in decode_times([0, 59], "days since 2000-01-01", "360_day")]
    ['2000-01-01', '2000-02-30']
    """
    calendar = calendar_named(calendar)
    numbers = np.asarray(values, dtype=np.float64)
    if not np.isfinite(numbers).all():
        raise TeleconnectError("The time coordinate has missing values.")
    if units.lower().startswith("day as %y%m%d"):  # CDO's absolute time axis
        dates = [
            Date(int(n) // 10_000, int(n) // 100 % 100, int(n) % 100, int(n % 1 * DAY))
            for n in numbers.tolist()
        ]
    else:
        dates = _dates_since(numbers, units, calendar)
    if not all(0 <= date.year <= 99_999 and exists(date, calendar) for date in dates):
        raise _out_of_range(units)
    return dates


def _out_of_range(units: str) -> TeleconnectError:
    return TeleconnectError(f"The times in '{units}' are not dates of the years 0 to 99999.")


def _dates_since(numbers: np.ndarray, units: str, calendar: str) -> list[Date]:
    match = _UNITS.fullmatch(units.strip().lower())
    unit = match["unit"] if match else ""
    unit = unit if unit in _UNIT_SECONDS else unit.removesuffix("s")
    if not match or unit not in {*_UNIT_SECONDS, *_UNIT_MONTHS}:
        raise TeleconnectError(f"The time units '{units}' are not like 'days since 1900-01-01'.")
    origin = Date(int(match["y"]), int(match["m"] or 1), int(match["d"] or 1))
    if not exists(origin, calendar):
        raise TeleconnectError(f"The date in '{units}' is not in the {calendar} calendar.")
    if np.abs(numbers).max(initial=0) > 4e12 / _UNIT_SECONDS.get(unit, 30.0 * DAY):
        raise _out_of_range(units)
    if unit in _UNIT_MONTHS:
        # 0.5 is the middle of the first month; the margin forgives a twelfth stored as 0.083.
        months = np.floor(numbers * _UNIT_MONTHS[unit] + 0.01).astype(np.int64)
        return [origin._replace(day=1).plus_months(count) for count in months.tolist()]
    if origin.year < 0 and calendar in ("standard", "julian"):  # these have no year 0
        origin = origin._replace(year=origin.year + 1)
    zone = int(match["zh"] or 0) * 3600 + int(match["zm"] or 0) * 60
    clock = int(match["h"] or 0) * 3600 + int(match["n"] or 0) * 60 + float(match["s"] or 0)
    seconds = np.rint(numbers * _UNIT_SECONDS[unit] + clock).astype(np.int64)
    utc, gaps = seconds + (zone if match["sign"] == "-" else -zone), np.diff(np.unique(seconds))
    # Days and months are those of the file's own zone, unless they start at midnight in UTC.
    whole_days = len(set(seconds % DAY)) <= 2 and gaps.min(initial=DAY) >= DAY
    if not whole_days or (len(gaps) and not (utc % DAY).any()):
        seconds = utc
    first = day_number(origin, calendar)
    return [date_of_day(first + count // DAY, calendar, count % DAY) for count in seconds.tolist()]
