"""Dates as they stand in the names of files and bands."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .calendars import DAY, GREGORIAN, Date
from .counts import MONTH, YEAR, counted_stamps
from .intervals import Interval
from .parsing import (
    MONTH_WORD,
    date_of,
    looks_like_date,
    named_season,
    one_reading,
    parse_dates,
    whole_periods,
)
from .stamps import Stamps

_DAY = r"(?P<d>0[1-9]|[12]\d|3[01])"
_LOOSE_MONTH = r"(?P<m>0?[1-9]|1[0-2])"
_WORD = f"(?P<m>{MONTH_WORD})"
_IN_NAMES = [
    re.compile(pattern + r"(?!\d)", re.ASCII)
    for pattern in (
        rf"doy{YEAR}(?P<doy>[0-3]\d\d)(?:\d{{6}})?",
        rf"{YEAR}(?P<by>[-._]?){MONTH}(?P=by){_DAY}[t_ .-]?(?P<h>[01]\d|2[0-3])"
        r"(?::?(?P<n>[0-5]\d)(?::?(?P<s>[0-5]\d))?)?",
        rf"{YEAR}(?P<by>[-._]?){MONTH}(?P=by){_DAY}",
        rf"{YEAR}(?P<by>[-._]){_LOOSE_MONTH}(?P=by)(?P<d>0?[1-9]|[12]\d|3[01])",
        rf"{YEAR}[-._]?(?P<doy>[0-3]\d\d)(?:[12]\d{{3}}[0-3]\d\d)?",
        r"(?<!\d)(?P<first>\d\d)[-._](?P<second>\d\d)[-._](?P<y>[12]\d{3})",
        r"(?<!\d)(?P<first>[0-3]\d)(?P<second>[0-3]\d)(?P<y>(?:19|20)\d\d)",
        rf"(?<!\d){MONTH}(?P<y>(?:19|20)\d\d)",
        rf"{YEAR}[-._m]?{MONTH}",
        rf"{YEAR}[-._m]{_LOOSE_MONTH}",
        rf"{YEAR}[-._ ]?{_WORD}(?![a-z])",
        rf"(?<![a-z])(?:(?<!\d){_DAY}[-._ ]?)?{_WORD}[-._ ]?{YEAR}",
        rf"(?<!\d){MONTH}[-._]{YEAR}",
        r"(?<!\d)(?P<y>1[89]\d\d|2[01]\d\d)",
    )
]


def stamps_in_names(names: Sequence[str], step: str = "") -> Stamps | None:
    """A date from every name, all by one spelling; None if the names are not dated.

    `step` settles whether names that end in 01, 02 and 03 count days or dekads.

    >>> names = [f"chirps.2001.{month}.{part}" for month in ("01", "02") for part in (1, 2, 3)]
    >>> [date.iso() for date in stamps_in_names(names).dates[:3]]
    ['2001-01-01', '2001-01-11', '2001-01-21']
    """
    lower = [name.lower() for name in names]
    if counted := counted_stamps(names, step):
        return counted
    if all(re.match(r"\d{4,5}-\d\d|\D", name) and looks_like_date(name) for name in names):
        dates = parse_dates(names, names)
        return Stamps(dates, intervals=whole_periods(names, dates))
    seasons = all(named_season(name, 0) for name in names)
    for spelling in _IN_NAMES:
        if seasons and _WORD in spelling.pattern:  # Oct-Dec_2001 is not December
            continue
        found = [list(spelling.finditer(name)) for name in lower]
        # Of several dates in a name, take the first that differs between the names.
        columns = [c for c in zip(*found) if len(names) == 1 or len({m[0] for m in c}) > 1]
        if columns and (dates := _dates(columns[0], names)):
            if spelling is _IN_NAMES[-1]:
                return _years(names, dates)
            return Stamps(dates, intervals=_ranges(columns[:2], dates, names))
    return None


def without_date(name: str) -> str:
    """What is left of a name, such as the variable in '200101_pr'."""
    found = (spelling.search(name.lower()) for spelling in _IN_NAMES)
    match = next(filter(None, found), None)
    return f"{name[: match.start()]} {name[match.end() :]}" if match else name


def _dates(column: Sequence[re.Match[str]], names: Sequence[str]) -> list[Date]:
    matches = [{key: text for key, text in one.groupdict().items() if text} for one in column]
    readable = all(date_of(parts) or date_of(parts, day_first=False) for parts in matches)
    return one_reading(matches, names, names) if readable else []


def _years(names: Sequence[str], dates: Sequence[Date]) -> Stamps:
    """Each is the season that its name has, or else whole."""
    intervals = [
        named_season(name, date.year) or Interval.of_months(date, 12)
        for name, date in zip(names, dates)
    ]
    return Stamps([one.label() for one in intervals], intervals=intervals)


def _ranges(
    columns: Sequence[Sequence[re.Match[str]]], starts: Sequence[Date], names: Sequence[str]
) -> list[Interval]:
    """From names such as 19971201-19980228. A date of processing is no end: it would overlap."""
    if len(columns) < 2 or any(b.start() - a.end() > 4 for a, b in zip(*columns)):
        return []
    ends, by_day = _dates(columns[1], names), {"d", "doy", "first"} & set(columns[1][0].groupdict())
    intervals = [
        Interval.of_days(start, end, GREGORIAN) if by_day else Interval(start, end.plus_months(1))
        for start, end in zip(starts, ends)
        if not start.second + end.second
    ]
    rising = sorted(intervals)
    apart = all(a.last_day(GREGORIAN) <= b.start for a, b in zip(rising, rising[1:]))
    short = all(0 < one.seconds(GREGORIAN) <= 366 * DAY for one in intervals)
    return intervals if len(intervals) == len(starts) and apart and short else []
