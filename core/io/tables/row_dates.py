"""Reading each row's date from the columns that tell it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import repeat

from ...errors import TeleconnectError, listing
from ...time.calendars import GREGORIAN, Date, date_of_day, day_number
from ...time.counts import counted_stamps, second_year
from ...time.months import month_number
from ...time.parsing import looks_like_date, parse_dates
from ...time.stamps import Stamps
from .date_titles import NUMBERED_PERIOD_TITLES
from .layout import line_labels, year_of

# The cells of the columns that tell the date, by the roles of `roles.find_roles`.
DateParts = Mapping[str, Sequence[str]]

# 6, 06:30 and 06:30:00
TIME_OF_DAY = re.compile(r"([01]?\d|2[0-3])(?::([0-5]\d)(?::00)?)?", re.ASCII)
# 1981/82 and winter 1981-1982
_TWO_YEARS = re.compile(r"([a-z-]+ )?\d{4}\W\d{2,4}( [a-z-]+)?")
# 2001q1, q1 2001 and 2001-w05
_QUARTER_OR_WEEK = re.compile(r"\d{4}([- ]?q[1-4]|-w\d\d)|q[1-4][- /]?\d{4}")
# 1982-032 and 1982032
_YEAR_AND_DAY = re.compile(r"\d{4}-?\d{3}")
_DAY_NUMBER = re.compile(r"\d{1,3}", re.ASCII)
_DECIMAL_YEAR = re.compile(r"\d{4}([.,]\d+)?", re.ASCII)
_ZERO_FRACTION = re.compile(r"^(\d+)[.,]0+$")

_PENTADS_IN_A_MONTH = 6


def without_zero_fraction(cell: str) -> str:
    """Remove the .0 that a spreadsheet may add to a whole number."""
    return _ZERO_FRACTION.sub(r"\1", cell)


def is_numbered_period(cell: str) -> bool:
    """Return whether a cell is a period such as 1981/82, 2001Q1 or 2001-W05."""
    text = cell.lower()
    if _TWO_YEARS.fullmatch(text):
        return bool(second_year(text))
    return bool(_QUARTER_OR_WEEK.fullmatch(text))


def numbered_period_stamps(parts: DateParts) -> Stamps | None:
    """Date rows that number winters, quarters, ISO weeks or parts of months; None for others.

        year  month  dekad  rain             season   snow
        1982  1      3      12.5     or      1981/82  140

    The rows are read by the rules for the names of files.
    """
    unit = next((role for role in NUMBERED_PERIOD_TITLES if role in parts), "")
    if unit == "week":
        raise TeleconnectError(
            "Its rows are numbered weeks, whose first days differ between providers. Add a date "
            "column with each week's first day, or write ISO weeks as 2001-W05."
        )
    if unit:
        labels = _period_labels(parts, unit)
    elif "date" in parts and all(map(is_numbered_period, parts["date"])):
        months = parts.get("month", repeat(""))
        labels = [f"{period} {month}" for period, month in zip(parts["date"], months)]
    else:
        return None

    distinct_labels = list(dict.fromkeys(labels))  # the stations of a long table share them
    stamps = None
    with suppress(TeleconnectError):  # its remedy is for files
        stamps = counted_stamps(distinct_labels)
    if stamps is not None:
        position_of = {label: position for position, label in enumerate(distinct_labels)}
        return stamps.take([position_of[label] for label in labels])
    if not unit and all(map(looks_like_date, labels)):
        return None
    raise TeleconnectError(
        f"The days that its rows stand for ({listing(distinct_labels, 3)}) are not clear. Add a "
        "date column with each row's first day."
    )


def read_dates(parts: DateParts, lines: Sequence[int]) -> list[Date]:
    """Return the date and time of each row. The list is empty if no column tells the date.

    >>> read_dates({"year": ["1982"], "day": ["32"]}, [1])[0].iso()
    '1982-02-01'
    """
    dates = _read_days(parts, line_labels(lines))
    times = filter(None, map(TIME_OF_DAY.fullmatch, parts.get("hour", ())))
    seconds = [3600 * int(time[1]) + 60 * int(time[2] or 0) for time in times]
    if not seconds:
        return dates
    return [date._replace(second=second) for date, second in zip(dates, seconds)]


def _period_labels(parts: DateParts, unit: str) -> list[str]:
    """Write each row's period as 1982_dekad36, or as 1982_12_dekad3 if it counts within months."""
    numbers = parts[unit]
    prefixes = list(map(without_zero_fraction, parts["year"]))
    if "month" in parts and unit != "quarter" and max(map(int, numbers)) <= _PENTADS_IN_A_MONTH:
        months = map(month_number, parts["month"])
        prefixes = [f"{year}_{month:02d}" for year, month in zip(prefixes, months)]
    return [f"{prefix}_{unit}{number}" for prefix, number in zip(prefixes, numbers)]


def _read_days(parts: DateParts, places: Sequence[str]) -> list[Date]:
    """Read the dates, without their times of day. `places` name the rows in messages."""
    if "date" in parts:
        # A column titled 'date' may hold only the years of the months beside it.
        if "month" not in parts or not all(map(year_of, parts["date"])):
            return _dates_of_one_column(parts["date"], places)
        return _dates_of_several_columns(parts.get("year", parts["date"]), parts, places)
    if "year" in parts:
        if "month" in parts:
            return _dates_of_several_columns(parts["year"], parts, places)
        if "day" in parts:
            return list(map(_date_of_day_of_year, parts["year"], parts["day"], places))
        return _dates_of_one_column(parts["year"], places)
    if "month" not in parts:
        return []
    if all(map(year_of, parts["month"])):
        return _dates_of_several_columns(parts["month"], parts, places)
    return _dates_of_one_column(parts["month"], places)


def _dates_of_one_column(cells: Sequence[str], places: Sequence[str]) -> list[Date]:
    """Read cells such as 1982-01-31, Jan 1982, 1982-032 or 1982.042."""
    if all(map(_YEAR_AND_DAY.fullmatch, cells)):
        return [
            _date_of_day_of_year(cell[:4], cell[-3:], place) for cell, place in zip(cells, places)
        ]
    months = _months_of_decimal_years(cells)
    if months:
        return months
    return parse_dates(list(map(without_zero_fraction, cells)), places)


def _dates_of_several_columns(
    years: Sequence[str], parts: DateParts, places: Sequence[str]
) -> list[Date]:
    """Read columns of years, months and perhaps days."""
    days = parts.get("day", repeat("1"))
    texts = []
    for year, month, day, place in zip(years, parts["month"], days, places):
        full_year = without_zero_fraction(year)
        if len(year) == 3:
            full_year = full_year.zfill(4)
        text = f"{full_year}-{without_zero_fraction(month)}-{without_zero_fraction(day)}"
        if len(year) < 3:
            raise TeleconnectError(
                f"'{text}' in {place} needs its year in four digits. Correct it."
            )
        texts.append(text)
    return parse_dates(texts, places)


def _date_of_day_of_year(year_cell: str, day_cell: str, place: str) -> Date:
    year = year_of(year_cell)
    day = without_zero_fraction(day_cell)
    if year and _DAY_NUMBER.fullmatch(day):
        new_year = day_number(Date(year), GREGORIAN)
        date = date_of_day(new_year + int(day) - 1, GREGORIAN)
        if date.year == year:
            return date
    raise TeleconnectError(
        f"Day '{day_cell}' of year '{year_cell}' in {place} does not exist. Count the days from 1 "
        "on 1 January, and give the year four digits."
    )


def _months_of_decimal_years(cells: Sequence[str]) -> list[Date]:
    """Read months that are written as 1982.042, 1982.125 or as 1982.01, 1982.02; else none.

    The first form is a fraction of the year, and is known by passing .12.
    """
    if not all(map(_DECIMAL_YEAR.fullmatch, cells)):
        return []
    years = [float(cell.replace(",", ".")) for cell in cells]
    fractions = [year % 1 for year in years]
    if max(fractions) > 0.121:
        # The tenth of a month allows for a start that was rounded down, as February's 1982.083.
        return [Date(0).plus_months(int(year * 12 + 0.1)) for year in years]
    if min(fractions) > 0.005:
        # They are read as numbers, since a spreadsheet drops the last 0 of 1982.10.
        return [Date(int(year), round(year % 1 * 100)) for year in years]
    return []
