"""Dates as they stand in the names of files and bands."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .calendars import DAY, GREGORIAN, Date
from .counts import MONTH_PATTERN, YEAR_PATTERN, counted_stamps
from .intervals import Interval
from .months import MONTH_NAME_PATTERN, named_season
from .parsing import (
    consistent_dates,
    is_date,
    looks_like_date,
    matched_fields,
    parse_dates,
    whole_periods,
)
from .stamps import Stamps

# The groups are named as the fields of `parsing` are.
_DAY = r"(?P<day>0[1-9]|[12]\d|3[01])"
_UNPADDED_DAY = r"(?P<day>0?[1-9]|[12]\d|3[01])"
_UNPADDED_MONTH = r"(?P<month>0?[1-9]|1[0-2])"
_MONTH_NAME = f"(?P<month>{MONTH_NAME_PATTERN})"
_DAY_OF_YEAR = r"(?P<day_of_year>[0-3]\d\d)"
_RECENT_YEAR = r"(?P<year>(?:19|20)\d\d)"
_FULL_DATE = rf"{YEAR_PATTERN} (?P<separator>[-._]?) {MONTH_PATTERN} (?P=separator) {_DAY}"
_TIME_OF_DAY = r"(?P<hour>[01]\d|2[0-3]) (?: :?(?P<minute>[0-5]\d) (?: :?(?P<second>[0-5]\d) )? )?"

# Each pattern's key is an example of it. They are tried in this order, on names in lower case.
_PATTERNS = {
    "doy1995015": rf"doy {YEAR_PATTERN} {_DAY_OF_YEAR} (?:\d{{6}})?",
    "19950115t0600": rf"{_FULL_DATE} [t_ .-]? {_TIME_OF_DAY}",
    "1995-01-15": _FULL_DATE,
    "1995-1-5": (
        rf"{YEAR_PATTERN} (?P<separator>[-._]) {_UNPADDED_MONTH} (?P=separator) {_UNPADDED_DAY}"
    ),
    "1995015": rf"{YEAR_PATTERN} [-._]? {_DAY_OF_YEAR} (?:[12]\d{{3}}[0-3]\d\d)?",
    "15-01-1995": r"(?<!\d) (?P<leading>\d\d) [-._] (?P<trailing>\d\d) [-._] (?P<year>[12]\d{3})",
    "15011995": rf"(?<!\d) (?P<leading>[0-3]\d) (?P<trailing>[0-3]\d) {_RECENT_YEAR}",
    "011995": rf"(?<!\d) {MONTH_PATTERN} {_RECENT_YEAR}",
    "199501": rf"{YEAR_PATTERN} [-._m]? {MONTH_PATTERN}",
    "1995.1": rf"{YEAR_PATTERN} [-._m] {_UNPADDED_MONTH}",
    "1995_jan": rf"{YEAR_PATTERN} [-._ ]? {_MONTH_NAME} (?![a-z])",
    "15_jan_1995": (
        rf"(?<![a-z]) (?: (?<!\d) {_DAY} [-._ ]? )? {_MONTH_NAME} [-._ ]? {YEAR_PATTERN}"
    ),
    "01-1995": rf"(?<!\d) {MONTH_PATTERN} [-._] {YEAR_PATTERN}",
    "1995": r"(?<!\d) (?P<year>1[89]\d\d|2[01]\d\d)",
}
_SPELLINGS = {
    example: re.compile(pattern + r"(?!\d)", re.ASCII | re.VERBOSE)
    for example, pattern in _PATTERNS.items()
}
_YEAR_ALONE = _SPELLINGS["1995"]
_STARTS_WITH_ISO_DATE_OR_WORD = re.compile(r"\d{4,5}-\d\d|\D")
_MAX_CHARACTERS_WITHIN_RANGE = 4  # between its two dates, as in '_to_'


def stamps_in_names(names: Sequence[str], step: str = "") -> Stamps | None:
    """Read a date from every name, all by one spelling. It is None if the names are not dated.

    step: settles whether names that end in 01, 02 and 03 count days or dekads.

    >>> names = [f"chirps.2001.{month}.{part}" for month in ("01", "02") for part in (1, 2, 3)]
    >>> [date.iso() for date in stamps_in_names(names).dates[:3]]
    ['2001-01-01', '2001-01-11', '2001-01-21']
    """
    counted = counted_stamps(names, step)
    if counted is not None:
        return counted
    if all(_STARTS_WITH_ISO_DATE_OR_WORD.match(name) and looks_like_date(name) for name in names):
        dates = parse_dates(names, names)
        return Stamps(dates, intervals=whole_periods(names, dates))

    all_name_seasons = all(named_season(name, 0) for name in names)
    for spelling in _SPELLINGS.values():
        if all_name_seasons and _MONTH_NAME in spelling.pattern:  # Oct-Dec_2001 is not December
            continue
        columns = _varying_matches(spelling, names)
        dates = _dates_of_matches(columns[0], names) if columns else []
        if not dates:
            continue
        if spelling is _YEAR_ALONE:
            return _yearly_stamps(names, dates)
        return Stamps(dates, intervals=_date_ranges(columns, dates, names))
    return None


def without_date(name: str) -> str:
    """Replace a name's date by a space, to leave such words as the variable in '200101_pr'."""
    for spelling in _SPELLINGS.values():
        match = spelling.search(name.lower())
        if match:
            return f"{name[: match.start()]} {name[match.end() :]}"
    return name


def _varying_matches(
    spelling: re.Pattern[str], names: Sequence[str]
) -> list[Sequence[re.Match[str]]]:
    """Match a spelling in columns: the first date of every name, then the second, and so on.

    A date that is the same in all the names does not date them, so its column is left out.
    """
    matches_by_name = [list(spelling.finditer(name.lower())) for name in names]
    columns: list[Sequence[re.Match[str]]] = []
    for column in zip(*matches_by_name):
        texts = {match[0] for match in column}
        if len(texts) > 1 or len(names) == 1:
            columns.append(column)
    return columns


def _dates_of_matches(matches: Sequence[re.Match[str]], names: Sequence[str]) -> list[Date]:
    """Make a date of each match. The list is empty if any of them is no date."""
    column = [matched_fields(match) for match in matches]
    if not all(is_date(fields) for fields in column):
        return []
    return consistent_dates(column, names, names)


def _yearly_stamps(names: Sequence[str], dates: Sequence[Date]) -> Stamps:
    """Stamp each year with the season that its name has, or else with all twelve months."""
    intervals = []
    for name, date in zip(names, dates):
        season = named_season(name, date.year)
        intervals.append(Interval.of_months(date, 12) if season is None else season)
    return Stamps([interval.label() for interval in intervals], intervals=intervals)


def _date_ranges(
    columns: Sequence[Sequence[re.Match[str]]], starts: Sequence[Date], names: Sequence[str]
) -> list[Interval]:
    """Read the intervals of names such as 19971201-19980228. For others the list is empty.

    A second date may also be that of processing. Then the intervals would overlap, or be too long.
    """
    if len(columns) < 2:
        return []
    start_matches, end_matches = columns[:2]
    for start_match, end_match in zip(start_matches, end_matches):
        if end_match.start() - start_match.end() > _MAX_CHARACTERS_WITHIN_RANGE:
            return []
    ends = _dates_of_matches(end_matches, names)
    if not ends or any(date.second for date in [*starts, *ends]):
        return []

    spelling_has_days = {"day", "day_of_year", "leading"} & set(end_matches[0].groupdict())
    if spelling_has_days:
        intervals = [Interval.of_days(start, end, GREGORIAN) for start, end in zip(starts, ends)]
    else:
        intervals = [Interval(start, end.plus_months(1)) for start, end in zip(starts, ends)]

    in_order = sorted(intervals)
    for earlier, later in zip(in_order, in_order[1:]):
        if earlier.last_day(GREGORIAN) > later.start:
            return []
    if all(0 < interval.seconds(GREGORIAN) <= 366 * DAY for interval in intervals):
        return intervals
    return []
