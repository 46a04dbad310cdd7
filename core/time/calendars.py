"""Day counts in the calendars of the CF conventions, and CF time coordinates.

Our names for the calendars are 'standard' (Julian before 15 October 1582, and Gregorian from then),
'proleptic_gregorian', 'julian', 'noleap', 'all_leap' and '360_day'.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ..errors import TeleconnectError, listing

MINUTE = 60  # seconds, as are the next two
HOUR = 3600
DAY = 86_400
GREGORIAN = "proleptic_gregorian"

_CALENDAR_SPELLINGS = {  # in letters and digits alone, and without a final 'day' or 'days'
    "standard": ("", "standard", "gregorian", "mixed", "utc", "tai"),
    GREGORIAN: ("prolepticgregorian", "proleptic", "iso8601", "iso"),
    "julian": ("julian",),
    "noleap": ("noleap", "nonleap", "noleapyear", "365", "365d"),
    "all_leap": ("allleap", "366", "366d"),
    "360_day": ("360", "360d", "thirtydaymonths", "uniform30"),
}
_FIXED_YEAR_LENGTHS = {"360_day": 360, "noleap": 365, "all_leap": 366}
_MEAN_YEAR_LENGTHS = {**_FIXED_YEAR_LENGTHS, "julian": 365.25, GREGORIAN: 365.2425}
_MONTH_LENGTHS = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_GREGORIAN_REFORM = (1582, 10, 15)  # the first Gregorian day of the 'standard' calendar
_DAY_BEFORE_MARCH_OF_YEAR_0 = 1_721_117  # its Julian day number, in the Julian calendar

_SECONDS_IN_UNIT = {
    **dict.fromkeys(("nanosecond", "ns"), 1e-9),
    **dict.fromkeys(("microsecond", "us"), 1e-6),
    **dict.fromkeys(("millisecond", "msec", "ms"), 1e-3),
    **dict.fromkeys(("second", "sec", "s"), 1.0),
    **dict.fromkeys(("minute", "min"), float(MINUTE)),
    **dict.fromkeys(("hour", "hr", "h"), float(HOUR)),
    **dict.fromkeys(("day", "d"), float(DAY)),
    "week": 7.0 * DAY,
    "common_year": 365.0 * DAY,
}
_MONTHS_IN_UNIT = {"month": 1, "mon": 1, "year": 12, "yr": 12}
_CF_TIME_UNITS = re.compile(
    r"""
    (?P<unit>[a-z_]+) [ ]+ since [ ]+
    (?P<year>-?\d{1,5}) (?: -(?P<month>\d\d?) (?: -(?P<day>\d\d?) )? )?
    (?:                                     # the time of day
        (?:t|[ ]+) (?P<hour>\d\d?)
        (?: :(?P<minute>\d\d?) (?: :(?P<second>\d\d?(?:\.\d*)?) )? )?
    )?
    [ ]*
    (?:                                     # the time zone, whose plus sign may be left out
        z | utc | gmt
        | (?P<zone_sign>[+-]|(?<=[ ])) (?P<zone_hours>\d\d?) :? (?P<zone_minutes>\d\d)?
    )?
    """,
    re.ASCII | re.VERBOSE,
)
_CDO_ABSOLUTE_TIME = "day as %y%m%d"  # how the units start, where 19820131.5 is noon of that day
_LAST_YEAR = 99_999
_MAX_SECONDS_FROM_ORIGIN = 4e12  # over 100,000 years


class Date(NamedTuple):
    """A date in any calendar, so 30 February is possible. `second` counts from midnight."""

    year: int
    month: int = 1
    day: int = 1
    second: int = 0

    def iso(self, with_time: bool = False) -> str:
        """Write the date as 1982-01-31, or with the time as 1982-01-31T06:00:00."""
        text = f"{self.year:04d}-{self.month:02d}-{self.day:02d}"
        if not with_time:
            return text
        minutes, seconds = divmod(self.second, MINUTE)
        hours, minutes = divmod(minutes, 60)
        return f"{text}T{hours:02d}:{minutes:02d}:{seconds:02d}"

    @property
    def month_count(self) -> int:
        """The number of whole months since the start of the year 0."""
        return self.year * 12 + self.month - 1

    @property
    def starts_month(self) -> bool:
        """Whether it is midnight at the start of a month."""
        return self.day == 1 and self.second == 0

    def plus_months(self, months: int) -> Date:
        """Move by whole months. The day and time stay, even if the new month has no such day."""
        year, months_into_year = divmod(self.month_count + months, 12)
        return self._replace(year=year, month=months_into_year + 1)


def calendar_named(name: str) -> str:
    """Return our name for a calendar, from any of its CF spellings. A blank means 'standard'.

    >>> calendar_named("365_day"), calendar_named("Gregorian")
    ('noleap', 'standard')
    """
    letters_and_digits = re.sub(r"[\W_]", "", name.lower())
    spelling = re.sub(r"days?$", "", letters_and_digits)
    for calendar, spellings in _CALENDAR_SPELLINGS.items():
        if spelling in spellings:
            return calendar
    raise TeleconnectError(f"The calendar '{name}' is not one of {listing(_CALENDAR_SPELLINGS)}.")


def month_length(year: int, month: int, calendar: str) -> int:
    """Count the days of a month.

    The 'standard' calendar has Julian leap years before 1582. Its October 1582 counts in full,
    though the reform left out ten of those days.
    """
    if calendar == "360_day":
        return 30
    if month == 2 and _is_leap_year(year, calendar):
        return 29
    return _MONTH_LENGTHS[month - 1]


def _is_leap_year(year: int, calendar: str) -> bool:
    if calendar in _FIXED_YEAR_LENGTHS:
        return calendar == "all_leap"
    if year % 4 != 0:
        return False
    if calendar == "julian" or (calendar == "standard" and year < _GREGORIAN_REFORM[0]):
        return True
    return year % 100 != 0 or year % 400 == 0


def date_exists(date: Date, calendar: str) -> bool:
    """Tell whether the calendar has this month and day. The time of day is not checked."""
    if not 1 <= date.month <= 12:
        return False
    return 1 <= date.day <= month_length(date.year, date.month, calendar)


@cache
def _days_before_month(month: int, calendar: str) -> int:
    """Count the days of the year before a month, in a calendar whose years are all alike."""
    return sum(month_length(1, earlier, calendar) for earlier in range(1, month))


def day_number(date: Date, calendar: str) -> int:
    """Count the days from a fixed origin. In the real calendars this is the Julian day number.

    >>> day_number(Date(2000, 1, 1), "standard")
    2451545
    """
    year, month, day = date[:3]
    if calendar in _FIXED_YEAR_LENGTHS:
        return year * _FIXED_YEAR_LENGTHS[calendar] + _days_before_month(month, calendar) + day

    # Years are counted from March here, which puts the leap day last.
    if month < 3:
        year -= 1
        month += 12
    # From March on, each five months have 153 days: 31, 30, 31, 30 and 31.
    days_before_month = (153 * (month - 3) + 2) // 5
    days_before_year = 365 * year + year // 4
    in_julian_calendar = _DAY_BEFORE_MARCH_OF_YEAR_0 + days_before_year + days_before_month + day
    if calendar == "julian" or (calendar == "standard" and date[:3] < _GREGORIAN_REFORM):
        return in_julian_calendar
    # The Gregorian calendar drops three leap days in 400 years. The two agree from 200 to 300.
    dropped_leap_days = year // 100 - year // 400 - 2
    return in_julian_calendar - dropped_leap_days


def date_of_day(number: int, calendar: str, second: int = 0) -> Date:
    """Find the date that has a `day_number`, and give it a time of day."""
    if calendar == "standard":
        reform_day = day_number(Date(*_GREGORIAN_REFORM), GREGORIAN)
        calendar = "julian" if number < reform_day else GREGORIAN

    # Start from a year that cannot be too early, and step back.
    days_since_year_0 = number - day_number(Date(0), calendar)
    year_length = _MEAN_YEAR_LENGTHS.get(calendar, _MEAN_YEAR_LENGTHS[GREGORIAN])
    year = int(days_since_year_0 // year_length) + 1
    while day_number(Date(year), calendar) > number:
        year -= 1

    day = number - day_number(Date(year), calendar) + 1
    month = 1
    days_in_month = month_length(year, month, calendar)
    while day > days_in_month:
        day -= days_in_month
        month += 1
        days_in_month = month_length(year, month, calendar)
    return Date(year, month, day, second)


def day_of_year(date: Date, calendar: str) -> int:
    """Count the days since 1 January, which is day 0."""
    return day_number(date, calendar) - day_number(Date(date.year), calendar)


def second_number(date: Date, calendar: str) -> int:
    """Count the seconds from the origin of `day_number`."""
    return day_number(date, calendar) * DAY + date.second


def date_of_second(seconds: int, calendar: str) -> Date:
    """Find the date that lies so many seconds after the origin of `day_number`."""
    return date_of_day(seconds // DAY, calendar, seconds % DAY)


def plus_days(date: Date, days: int, calendar: str) -> Date:
    """Move a date by whole days, keeping its time of day."""
    return date_of_day(day_number(date, calendar) + days, calendar, date.second)


def plus_seconds(date: Date, seconds: int, calendar: str) -> Date:
    """Move a date by a number of seconds."""
    return date_of_second(second_number(date, calendar) + seconds, calendar)


def is_time_unit(units: str) -> bool:
    """Tell whether a coordinate's units look like CF's 'days since ...' or CDO's absolute time."""
    units = units.lower()
    return " since " in units or units.startswith(_CDO_ABSOLUTE_TIME)


def decode_times(values: Sequence[float] | np.ndarray, units: str, calendar: str) -> list[Date]:
    """Turn a CF time coordinate into dates, to the second.

    Units of months and years count calendar months and years, and not fixed numbers of days.

    values: (dates,), in `units`.
    calendar: in any of its CF spellings.

    >>> [date.iso() for date in decode_times([0, 59], "days since 2000-01-01", "360_day")]
    ['2000-01-01', '2000-02-30']
    """
    calendar = calendar_named(calendar)
    numbers = np.asarray(values, dtype=np.float64)
    if not np.isfinite(numbers).all():
        raise TeleconnectError("The time coordinate has missing values.")
    if units.lower().startswith(_CDO_ABSOLUTE_TIME):
        dates = [_absolute_date(number) for number in numbers.tolist()]
    else:
        dates = _dates_since_origin(numbers, units, calendar)
    for date in dates:
        if not (0 <= date.year <= _LAST_YEAR and date_exists(date, calendar)):
            raise _out_of_range_error(units)
    return dates


def _out_of_range_error(units: str) -> TeleconnectError:
    return TeleconnectError(f"The times in '{units}' are not dates of the years 0 to 99999.")


def _absolute_date(number: float) -> Date:
    """Read a number of the form YYYYMMDD.f, where f is a fraction of the day."""
    year, month_and_day = divmod(int(number), 10_000)
    month, day = divmod(month_and_day, 100)
    return Date(year, month, day, int(number % 1 * DAY))


def _dates_since_origin(numbers: np.ndarray, units: str, calendar: str) -> list[Date]:
    """Decode numbers whose units are like 'days since 1900-01-01'."""
    match = _CF_TIME_UNITS.fullmatch(units.strip().lower())
    unit = match["unit"] if match else ""
    if unit not in _SECONDS_IN_UNIT:  # the s of 'ms' is no plural
        unit = unit.removesuffix("s")
    if not match or unit not in {*_SECONDS_IN_UNIT, *_MONTHS_IN_UNIT}:
        raise TeleconnectError(f"The time units '{units}' are not like 'days since 1900-01-01'.")

    origin = Date(int(match["year"]), int(match["month"] or 1), int(match["day"] or 1))
    if not date_exists(origin, calendar):
        raise TeleconnectError(f"The date in '{units}' is not in the {calendar} calendar.")
    unit_seconds = _SECONDS_IN_UNIT.get(unit, 30.0 * DAY)
    if np.abs(numbers).max(initial=0) > _MAX_SECONDS_FROM_ORIGIN / unit_seconds:
        raise _out_of_range_error(units)

    if unit in _MONTHS_IN_UNIT:
        # 0.5 is the middle of the first month; the margin forgives a twelfth stored as 0.083.
        months = np.floor(numbers * _MONTHS_IN_UNIT[unit] + 0.01).astype(np.int64)
        first_month = origin._replace(day=1)
        return [first_month.plus_months(count) for count in months.tolist()]

    if origin.year < 0 and calendar in ("standard", "julian"):  # these have no year 0
        origin = origin._replace(year=origin.year + 1)
    local_seconds = np.rint(numbers * unit_seconds + _origin_time_of_day(match)).astype(np.int64)
    seconds = _local_or_utc(local_seconds, _zone_offset(match))
    origin_day = day_number(origin, calendar)
    return [
        date_of_day(origin_day + count // DAY, calendar, count % DAY) for count in seconds.tolist()
    ]


def _origin_time_of_day(units: re.Match[str]) -> float:
    """Return the seconds from midnight to the origin in matched time units."""
    hours = int(units["hour"] or 0)
    minutes = int(units["minute"] or 0)
    seconds = float(units["second"] or 0)
    return hours * HOUR + minutes * MINUTE + seconds


def _zone_offset(units: re.Match[str]) -> int:
    """Return the seconds by which the zone in matched time units is ahead of UTC."""
    hours = int(units["zone_hours"] or 0)
    minutes = int(units["zone_minutes"] or 0)
    offset = hours * HOUR + minutes * MINUTE
    return -offset if units["zone_sign"] == "-" else offset


def _local_or_utc(local_seconds: np.ndarray, zone_offset: int) -> np.ndarray:
    """Choose the time zone in which to date the values.

    Hours are given in UTC. Days and months are those of the file's own zone, unless they start at
    midnight in UTC.
    """
    utc_seconds = local_seconds - zone_offset
    gaps = np.diff(np.unique(local_seconds))
    times_of_day = set(local_seconds % DAY)
    daily_or_coarser = len(times_of_day) <= 2 and gaps.min(initial=DAY) >= DAY
    at_utc_midnight = len(gaps) > 0 and not (utc_seconds % DAY).any()
    if daily_or_coarser and not at_utc_midnight:
        return local_seconds
    return utc_seconds
