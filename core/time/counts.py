"""Periods that are counted, not dated: winters as 1981/82, quarters, weeks and parts of months."""

from __future__ import annotations

import datetime
import re
from collections.abc import Sequence

from ..errors import TeleconnectError, listing
from .calendars import GREGORIAN, Date, date_of_day, day_number, plus_days
from .intervals import Interval
from .parsing import season_at_new_year, seasons_named
from .stamps import Stamps
from .steps import COMPOSITE_DAYS, PARTS_OF_MONTH

YEAR, MONTH = r"(?<!\d)(?P<y>[12]\d{3})", r"(?P<m>0[1-9]|1[0-2])"
_PART_WORDS = {
    "half-month": "half|hm|h",
    "dekad": "dekad|decad|dek|dk",
    "pentad": "pentad|pent|pen|pt|p",
}
_WORDS = {**_PART_WORDS, "week": "week|wk|w", "quarter": "quarter|qtr|q"}
_IN_A_YEAR = {
    "quarter": 4, "16-day": 23, "half-month": 24, "dekad": 36, "8-day": 46,
    "week": 53, "pentad": 72, "5-day": 73, "day": 366,
}  # fmt: skip
_PART_OF_MONTH = re.compile(
    rf"{YEAR}[-._]?{MONTH}[-._]?(?P<word>{'|'.join(_PART_WORDS.values())}|d)?[-._]?"
    r"(?P<n>0?[1-6]|[ab])(?![\da-z])",
    re.ASCII,
)
_PART_OF_YEAR = re.compile(
    rf"{YEAR}[-._ ]?(?P<word>{'|'.join(_WORDS.values())}|d)?[-._]?(?P<n>\d{{1,3}})(?![-._]?\d)",
    re.ASCII,
)
_QUARTER_FIRST = re.compile(r"(?<![a-z\d])(q[1-4])[-_ /]?([12]\d{3})(?!\d)")
_TWO_YEARS = re.compile(rf"{YEAR}[-_/\u2013](?P<next>\d{{4}}|\d\d)(?![-._/]?\d)", re.ASCII)


def counted_stamps(names: Sequence[str], step: str = "") -> Stamps | None:
    """None unless every name has such a period. `step` says what bare numbers count.

    >>> counted_stamps(["DJF_1980-81", "DJF_1981-82"]).intervals[0].words("standard")
    'Dec 1980-Feb 1981'
    >>> counted_stamps(["2001Q4", "2002Q1"]).intervals[0].words("standard")
    'Oct-Dec 2001'
    """
    lower = [_QUARTER_FIRST.sub(r"\2\1", name.lower()) for name in names]
    return _winters(names) or _parts_of_months(lower, step) or _parts_of_years(lower, step)


def second_year(text: str) -> int:
    """1982 from 1981/82 or 1981-1982; 0 if the text has no two years in a row."""
    for match in _TWO_YEARS.finditer(text):
        if str(year := int(match["y"]) + 1).endswith(match["next"]):
            return year
    return 0


def _winters(names: Sequence[str]) -> Stamps | None:
    """Without a season they are dated by the January between the years, with their months open."""
    if not all(years := [second_year(name) for name in names]):
        return None
    seasons = [seasons_named(name) for name in names]
    if all(seasons):
        intervals = [season_at_new_year(*own[0], year) for own, year in zip(seasons, years)]
        return Stamps([one.label() for one in intervals], intervals=intervals)
    # Alone, 2001-02 is February.
    return Stamps(list(map(Date, years))) if len(set(years)) == len(names) > 1 else None


def _numbered(
    pattern: re.Pattern[str], names: Sequence[str]
) -> tuple[list[re.Match[str]], list[int], str]:
    """The matches, if every name has one; their numbers; and the step that a word in them names."""
    found = [match for name in names if (match := pattern.search(name))]
    if len(found) < len(names) or len({match[0] for match in found}) < len(names):
        return [], [], ""
    word = found[0]["word"] or ""
    named = next((step for step, words in _WORDS.items() if word in words.split("|")), "")
    return found, [int(match["n"].translate({97: "1", 98: "2"})) for match in found], named


def _part_start(month: Date, number: int, step: str) -> Date:
    days, count = PARTS_OF_MONTH[step]
    months, part = divmod(number - 1, count)
    return month.plus_months(months)._replace(day=part * days + 1)


def _parts_of_months(names: Sequence[str], step: str) -> Stamps | None:
    found, numbers, named = _numbered(_PART_OF_MONTH, names)
    if len(set(numbers)) < 2 and not named:
        return None
    counted = [name for name, (_, count) in PARTS_OF_MONTH.items() if count == max(numbers)]
    kind = named or (step if step in PARTS_OF_MONTH else next(iter(counted), ""))
    months = [Date(int(match["y"]), int(match["m"])) for match in found]
    like_days = found[0]["n"].startswith("0") and not named and step not in PARTS_OF_MONTH
    like_day_of_year = found[0][0].isdecimal()
    full = counted and len(set(months)) > 2 and len(names) > 0.7 * max(numbers) * len(set(months))
    if step == "day" or ((like_days or like_day_of_year) and not full):
        return None
    if like_days or not kind or max(numbers) > PARTS_OF_MONTH[kind][1]:
        raise TeleconnectError(
            f"The names ({listing(names, 3)}) count up to {max(numbers)} in each month, which may "
            "be its first days or its parts. Set `step` to day, pentad, dekad or half-month."
        )
    return Stamps([_part_start(month, number, kind) for month, number in zip(months, numbers)])


def _parts_of_years(names: Sequence[str], step: str) -> Stamps | None:
    found, numbers, named = _numbered(_PART_OF_YEAR, names)
    if min(numbers, default=0) < 1 or not (kind := _counted(found, numbers, named, step)):
        return None
    iso = kind != "week" or step == "week" or all("-w" in match[0] for match in found)
    if not iso or max(numbers) > _IN_A_YEAR.get(kind, 0):
        raise TeleconnectError(
            f"The names ({listing(names, 3)}) count up to {max(numbers)} in a year, and do not "
            "show on which days those steps start. Set `step` to what they count (week stands for "
            "ISO weeks, from Monday), or name each by its first day, as 2001-01-08."
        )
    years = [int(match["y"]) for match in found]
    dates = [_start(year, number, kind) for year, number in zip(years, numbers)]
    quarters = [Interval.of_months(date, 3) for date in dates if kind == "quarter"]
    return Stamps(dates, intervals=quarters)


def _counted(found: Sequence[re.Match[str]], numbers: Sequence[int], named: str, step: str) -> str:
    """The step that the numbers count, or 'unknown'; empty if they are months, days or no count."""
    most, kinds, years = max(numbers), set(numbers), {match["y"] for match in found}
    if named == "half-month" and most <= 2 and len(years) > 1:
        return "unknown"  # H1 and H2 are halves of years
    if named not in ("", "pentad"):
        return named
    like_days = all(len(match["n"]) == 3 for match in found)
    running = any(number + 1 in kinds for number in kinds) and len(years) < len(found)
    if not running or (most > 73 if like_days else most <= 12 and not named):
        return ""
    if step in _IN_A_YEAR:
        return step
    full = len(kinds) > 0.9 * most
    if like_days:  # unless they stop at a year's worth of some longer step
        worth = most in (52, *_IN_A_YEAR.values()) or (most == 12 and len(years) > 1)
        return "unknown" if full and worth and (len(years) > 1 or most in (52, 53)) else ""
    if most == 73:
        return "5-day"
    return next((one for one in PARTS_OF_MONTH if full and _IN_A_YEAR[one] == most), "unknown")


def _start(year: int, number: int, kind: str) -> Date:
    if kind in PARTS_OF_MONTH:
        return _part_start(Date(year), number, kind)
    if kind == "quarter":
        return Date(year, 3 * number - 2)
    if kind == "5-day":
        return date_of_day(day_number(Date(year), "noleap") + 5 * number - 5, "noleap")
    if kind == "week":
        monday = datetime.date.fromisocalendar(year, 1, 1)
        return plus_days(Date(monday.year, monday.month, monday.day), 7 * number - 7, GREGORIAN)
    return plus_days(Date(year), COMPOSITE_DAYS.get(kind, 1) * (number - 1), GREGORIAN)
