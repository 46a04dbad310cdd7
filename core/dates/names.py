"""Dates as they stand in the names of files and bands."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..errors import TeleconnectError, listing
from .calendars import DAY, GREGORIAN, Date, date_of_day, day_number
from .intervals import MONTH_NAMES, Interval
from .parsing import date_of, looks_like_date, named_season, one_reading, parse_dates, whole_periods
from .stamps import Stamps
from .steps import PARTS_OF_MONTH

_YEAR = r"(?<!\d)(?P<y>[12]\d{3})"
_MONTH, _DAY = r"(?P<m>0[1-9]|1[0-2])", r"(?P<d>0[1-9]|[12]\d|3[01])"
_LOOSE_MONTH = r"(?P<m>0?[1-9]|1[0-2])"
_WORD = "(?P<m>" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTH_NAMES) + ")"
_IN_NAMES = [
    re.compile(pattern + r"(?!\d)", re.ASCII)
    for pattern in (
        rf"doy{_YEAR}(?P<doy>[0-3]\d\d)(?:\d{{6}})?",
        rf"{_YEAR}(?P<by>[-._]?){_MONTH}(?P=by){_DAY}[t_ .-]?(?P<h>[01]\d|2[0-3])"
        r"(?::?(?P<n>[0-5]\d)(?::?(?P<s>[0-5]\d))?)?",
        rf"{_YEAR}(?P<by>[-._]?){_MONTH}(?P=by){_DAY}",
        rf"{_YEAR}(?P<by>[-._]){_LOOSE_MONTH}(?P=by)(?P<d>0?[1-9]|[12]\d|3[01])",
        rf"{_YEAR}[-._]?(?P<doy>[0-3]\d\d)(?:[12]\d{{3}}[0-3]\d\d)?",
        r"(?<!\d)(?P<first>\d\d)[-._](?P<second>\d\d)[-._](?P<y>[12]\d{3})",
        rf"{_YEAR}[-._m]?{_MONTH}",
        rf"{_YEAR}[-._m]{_LOOSE_MONTH}",
        rf"{_YEAR}[-._ ]?{_WORD}(?![a-z])",
        rf"(?<![a-z])(?:(?<!\d){_DAY}[-._ ]?)?{_WORD}[-._ ]?{_YEAR}",
        rf"(?<!\d){_MONTH}[-._]{_YEAR}",
        r"(?<!\d)(?P<y>1[89]\d\d|2[01]\d\d)",
    )
]
_PART_WORDS = {
    "half-month": "half|hm|h",
    "dekad": "dekad|decad|dek|dk",
    "pentad": "pentad|pent|pen|pt|p",
}
_PART_WORD = f"(?P<word>{'|'.join(_PART_WORDS.values())}|d)?"
_PART_OF_MONTH = re.compile(
    rf"{_YEAR}[-._]?{_MONTH}[-._]?{_PART_WORD}[-._]?(?P<n>0?[1-6]|[ab])(?![\da-z])", re.ASCII
)
_PART_OF_YEAR = re.compile(rf"{_YEAR}[-._]?{_PART_WORD}[-._]?(?P<n>\d\d?)(?!\d|[-._]\d)", re.ASCII)


def stamps_in_names(names: Sequence[str], step: str = "") -> Stamps | None:
    """A date from every name, all by one spelling; None if the names are not dated.

    `step` settles whether names that end in 01, 02 and 03 count days or dekads.

    >>> names = [f"chirps.2001.{month}.{part}" for month in ("01", "02") for part in (1, 2, 3)]
    >>> [date.iso() for date in stamps_in_names(names).dates[:3]]
    ['2001-01-01', '2001-01-11', '2001-01-21']
    """
    lower = [name.lower() for name in names]
    if dates := _parts_of_months(lower, step) or _parts_of_years(lower):
        return Stamps(dates)
    if all(re.match(r"\d{4,5}-\d\d|\D", name) and looks_like_date(name) for name in names):
        dates = parse_dates(names, names)
        return Stamps(dates, intervals=whole_periods(names, dates))
    for spelling in _IN_NAMES:
        found = [list(spelling.finditer(name)) for name in lower]
        # Of several dates in a name, take the first that differs between the names.
        columns = [c for c in zip(*found) if len(names) == 1 or len({m[0] for m in c}) > 1]
        if columns and (dates := _dates(columns[0], names)):
            if spelling is _IN_NAMES[-1]:
                return _years(lower, dates)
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


def _numbered(
    pattern: re.Pattern[str], names: Sequence[str]
) -> tuple[list[re.Match[str]], list[int], str]:
    """The matches, if every name has one; their numbers; and the step that a word in them names."""
    found = [match for name in names if (match := pattern.search(name))]
    if len(found) < len(names) or len({match[0] for match in found}) < len(names):
        return [], [], ""
    word = found[0]["word"] or ""
    named = next((step for step, words in _PART_WORDS.items() if word in words.split("|")), "")
    return found, [int(match["n"].translate({97: "1", 98: "2"})) for match in found], named


def _part_start(month: Date, number: int, step: str) -> Date:
    days, count = PARTS_OF_MONTH[step]
    months, part = divmod(number - 1, count)
    return month.plus_months(months)._replace(day=part * days + 1)


def _parts_of_months(names: Sequence[str], step: str) -> list[Date]:
    found, numbers, named = _numbered(_PART_OF_MONTH, names)
    if len(set(numbers)) < 2 and not named:
        return []
    counted = [name for name, (_, count) in PARTS_OF_MONTH.items() if count == max(numbers)]
    kind = named or (step if step in PARTS_OF_MONTH else next(iter(counted), ""))
    months = [Date(int(match["y"]), int(match["m"])) for match in found]
    like_days = found[0]["n"].startswith("0") and not named and step not in PARTS_OF_MONTH
    like_day_of_year = found[0][0].isdecimal()
    full = counted and len(set(months)) > 2 and len(names) > 0.7 * max(numbers) * len(set(months))
    if step == "day" or ((like_days or like_day_of_year) and not full):
        return []
    if like_days or not kind or max(numbers) > PARTS_OF_MONTH[kind][1]:
        raise TeleconnectError(
            f"The names ({listing(names, 3)}) count up to {max(numbers)} in each month, which may "
            "be its first days or its parts. Set `step` to day, pentad, dekad or half-month."
        )
    return [_part_start(month, number, kind) for month, number in zip(months, numbers)]


def _parts_of_years(names: Sequence[str]) -> list[Date]:
    found, numbers, named = _numbered(_PART_OF_YEAR, names)
    steps = {12 * count: name for name, (_, count) in PARTS_OF_MONTH.items()}
    years, most = [Date(int(match["y"])) for match in found], max(numbers, default=0)
    if min(numbers, default=0) < 1:
        return []
    if most == 73:
        return [
            date_of_day(day_number(year, "noleap") + 5 * n - 5, "noleap")
            for year, n in zip(years, numbers)
        ]
    kind = steps.get(most, "") if len(set(numbers)) > 0.9 * most else ""
    kind = named if named in ("half-month", "dekad") else kind
    return [_part_start(year, number, kind) for year, number in zip(years, numbers)] if kind else []
