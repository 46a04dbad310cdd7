"""Dates and lags as people type them, and as they stand in the columns of tables.

A text is first matched to a spelling, whose named groups give its *fields*: 'year', 'month', 'day',
'day_of_year', 'hour', 'minute', 'second' and 'am_pm'. Where the day and the month may come in
either order, as in 01/02/2024, they are the fields 'leading' and 'trailing'.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..errors import TeleconnectError
from .calendars import DAY, GREGORIAN, HOUR, MINUTE, Date, date_exists, plus_days
from .intervals import Interval
from .months import (
    LIST_ITEM,
    month_or_season,
    named_season,
)

_TIME_OF_DAY = r"""
    (?:
        [t ,]+ (?P<hour>\d\d?) : (?P<minute>\d\d) (?: :(?P<second>\d\d) (?:\.\d+)? )?
        [ ]? (?P<am_pm>[ap]m)?
        [ ]? (?: z | utc | [+-]\d\d (?::?\d\d)? )?      # a time zone, which is ignored
    )?
"""
_ORDINAL_DAY = r"(?P<day>\d\d?) (?:st|nd|rd|th)?"
_DATE_PATTERNS = (
    # 1982-01-31, 1982/1, 1982 jan
    r"""(?P<year>\d{4,5}) (?P<separator>[-/._ ]) (?P<month>\d\d?|[a-z]+)
        (?: (?P=separator) (?P<day>\d\d?) )?""",
    # 1982:01:31
    r"(?P<year>\d{4}) : (?P<month>\d\d?) : (?P<day>\d\d?) (?::0+)?",
    # 1982, 198201, 1982m01, 19820131
    r"(?P<year>\d{4}) (?: m? (?P<month>\d\d) (?P<day>\d\d)? )?",
    # 01/1982, jan 1982, djf 1982, oct-dec 1982
    r"(?P<month>\d\d?|[a-z]+(?:-[a-z]+)?) [-/., ]* (?<!\d) (?P<year>\d{4})",
    # 31 jan 1982, 31st january, 1982
    rf"{_ORDINAL_DAY} [-/. ]* (?P<month>[a-z]+) [-/., ]* (?P<year>\d{{4}})",
    # jan 31, 1982
    rf"(?P<month>[a-z]+) [-/. ]+ {_ORDINAL_DAY} [-/, ]+ (?P<year>\d{{4}})",
    # 31/01/1982, 01/31/1982
    r"(?P<leading>\d\d?) [-/.][ ]? (?P<trailing>\d\d?) [-/.][ ]? (?P<year>\d{4})",
)
_SPELLINGS = [
    re.compile(pattern + _TIME_OF_DAY, re.ASCII | re.VERBOSE) for pattern in _DATE_PATTERNS
]
_MAX_DATE_LENGTH = 49  # characters
_BEFORE_THREE_DIGIT_YEAR = re.compile(r"^\s*(?=\d{3}(-|$))")
_YEAR_ALONE = re.compile(r"\s*\d{3,5}(\.0*)?\s*")
_WHOLE_NUMBER = re.compile(r"[+-]?\d{1,9}(\.0*)?")


def matched_fields(match: re.Match[str]) -> dict[str, str]:
    """Collect the named groups of a match that took part in it."""
    return {name: text for name, text in match.groupdict().items() if text}


def _fields_of(text: str) -> dict[str, str]:
    """Split a text into fields by the first spelling that fits all of it. Empty if none does."""
    text = text.strip().lower()
    if len(text) > _MAX_DATE_LENGTH:
        return {}
    for spelling in _SPELLINGS:
        match = spelling.fullmatch(text)
        if match:
            return matched_fields(match)
    return {}


def _date_of(fields: dict[str, str], day_first: bool) -> Date | None:
    """Make a date of fields. It is None if no calendar has such a day.

    day_first: whether the day comes before the month, where the spelling does not show it.
    """
    year = int(fields["year"])
    if "day_of_year" in fields:
        date = plus_days(Date(year), int(fields["day_of_year"]) - 1, GREGORIAN)
        return date if date.year == year else None

    if "leading" not in fields:
        day_text = fields.get("day", "1")
        month_text = fields.get("month", "1")
    elif day_first:
        day_text = fields["leading"]
        month_text = fields["trailing"]
    else:
        day_text = fields["trailing"]
        month_text = fields["leading"]
    date = Date(year, _month_of(month_text, year), int(day_text), _second_of_day(fields))
    in_some_calendar = date_exists(date, "all_leap") or date_exists(date, "360_day")
    return date if in_some_calendar and date.second < DAY else None


def _month_of(text: str, year: int) -> int:
    """Read a month, or the middle month of a season. Any other text gives 0."""
    month = month_or_season(text)
    if month:
        return month
    season = named_season(text, year)
    if season is None:
        return 0
    return int(season.middle()) % 12 + 1


def _second_of_day(fields: dict[str, str]) -> int:
    hour = int(fields.get("hour", 0))
    if "am_pm" in fields:
        hour %= 12
        if fields["am_pm"] == "pm":
            hour += 12
    minute = int(fields.get("minute", 0))
    second = int(fields.get("second", 0))
    return hour * HOUR + minute * MINUTE + second


def is_date(fields: dict[str, str]) -> bool:
    """Tell whether fields make a date in some calendar, with the day or the month first."""
    if not fields:
        return False
    return bool(_date_of(fields, day_first=True) or _date_of(fields, day_first=False))


def looks_like_date(text: str) -> bool:
    """Tell whether the whole text is a date in some calendar, with the day or the month first."""
    return is_date(_fields_of(text))


def parse_bound(text: str, name: str) -> tuple[Date, Date]:
    """Return the first and the last moment of a typed year, month, day or time.

    The last is only for comparing with: it may be 24:00 on the 31st of any month. `name` is the
    argument's, for messages.

    >>> [date.iso() for date in parse_bound("1982", "start")]
    ['1982-01-01', '1982-12-31']
    """
    fields = _fields_of(_BEFORE_THREE_DIGIT_YEAR.sub("0", text))
    readings = set()
    if fields:
        readings = {_date_of(fields, day_first=True), _date_of(fields, day_first=False)}
    dates = [date for date in readings if date is not None]
    if len(dates) != 1:
        raise TeleconnectError(f"`{name}` is '{text}'. Write it as 1982, 1982-01 or 1982-01-31.")

    first = dates[0]
    if "hour" in fields:
        return first, first
    if "day" in fields or "leading" in fields:
        return first, first._replace(second=DAY)
    last_month = first.month if "month" in fields else 12
    return first, Date(first.year, last_month, 31, DAY)


def parse_dates(texts: Sequence[str], places: Sequence[str]) -> list[Date]:
    """Read a column of dates, in one way throughout. `places` say where each is, for messages."""
    column = []
    for text, place in zip(texts, places):
        fields = _fields_of(text)
        if not is_date(fields):
            raise TeleconnectError(
                f"'{text}' in {place} is not a date that can be read. Write dates as 1982-01-31, "
                "with the year in four digits; in a spreadsheet, give the column a date format."
            )
        column.append(fields)
    return consistent_dates(column, texts, places)


def consistent_dates(
    column: Sequence[dict[str, str]], texts: Sequence[str], places: Sequence[str]
) -> list[Date]:
    """Make dates with the day before the month in all of them or in none, or else refuse.

    column: the fields of each date, all of which pass `is_date`.
    texts, places: what each date was read from and where it stands, for messages.
    """
    day_first = [_date_of(fields, day_first=True) for fields in column]
    month_first = day_first
    if any("leading" in fields for fields in column):
        month_first = [_date_of(fields, day_first=False) for fields in column]

    readings: list[list[Date]] = []
    for reading in (day_first, month_first):
        dates = [date for date in reading if date is not None]
        if len(dates) == len(column) and dates not in readings:
            readings.append(dates)
    if len(readings) == 2:
        # Over several years, 01/02, 01/03... is every month, not twelve days of each January.
        readings = [dates for dates in readings if _are_monthly_over_years(dates)]
    if len(readings) == 1:
        return readings[0]

    row = next(row for row in range(len(column)) if day_first[row] != month_first[row])
    raise TeleconnectError(
        f"The dates do not show whether the day or the month comes first ('{texts[row]}' in "
        f"{places[row]}). Write them as 1982-01-31."
    )


def _are_monthly_over_years(dates: Sequence[Date]) -> bool:
    """Tell whether the dates are on one day of the month, and in more than one year."""
    days = {date.day for date in dates}
    years = {date.year for date in dates}
    return len(days) == 1 and len(years) > 1


def whole_periods(texts: Sequence[str], dates: Sequence[Date]) -> list[Interval]:
    """Find the intervals of `dates` whose `texts` all name a season, or are all a year alone.

    For any other texts the list is empty.
    """
    if all(_YEAR_ALONE.fullmatch(text) for text in texts):
        return [Interval.of_months(date, 12) for date in dates]
    seasons = []
    for text, date in zip(texts, dates):
        season = named_season(text, date.year)
        if season is None:
            return []
        seasons.append(season)
    return seasons


def parse_lags(text: str, longest: int) -> list[int]:
    """Read whole numbers of steps, with commas, semicolons or spaces between. No text means 0.

    longest: the most steps that a lag may have, either way.

    >>> parse_lags("0, 3;-6", 12)
    [0, 3, -6]
    """
    words = LIST_ITEM.findall(text.replace("\N{MINUS SIGN}", "-"))
    if not words:
        words = ["0"]
    if not all(_WHOLE_NUMBER.fullmatch(word) for word in words):
        raise TeleconnectError(f"`lag` is '{text}'. Give whole numbers of steps, as 3 or 0,3,6.")
    lags = [int(float(word)) for word in words]
    if max(abs(lag) for lag in lags) > longest:
        raise TeleconnectError(f"`lag` is '{text}'. Give at most {longest:,} steps either way.")
    return lags
