"""Periods that are counted, not dated: winters as 1981/82, quarters, weeks and parts of months."""

from __future__ import annotations

import datetime
import re
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import TeleconnectError, listing
from .calendars import GREGORIAN, Date, plus_days
from .intervals import Interval
from .months import season_at_new_year, seasons_named
from .stamps import Stamps
from .steps import COMPOSITE_DAYS, PARTS_OF_MONTH

YEAR_PATTERN = r"(?<!\d)(?P<year>[12]\d{3})"
MONTH_PATTERN = r"(?P<month>0[1-9]|1[0-2])"

_STEP_WORDS = {
    "half-month": "half|hm|h",
    "dekad": "dekad|decad|dek|dk",
    "pentad": "pentad|pent|pen|pt|p",
    "week": "week|wk|w",
    "quarter": "quarter|qtr|q",
}
_WORD_FOR_ANY_STEP = "|".join(_STEP_WORDS.values())
_WORD_FOR_PART_OF_MONTH = "|".join(_STEP_WORDS[step] for step in PARTS_OF_MONTH)
_STEPS_IN_YEAR = {
    "quarter": 4,
    "16-day": 23,
    "half-month": 24,
    "dekad": 36,
    "8-day": 46,
    "week": 53,
    "pentad": 72,
    "5-day": 73,
    "day": 366,
}
_UNKNOWN_STEP = "unknown"
# The share of the possible numbers that must occur for the highest to be taken as the last.
_FULL_MONTHS_SHARE = 0.7
_FULL_YEAR_SHARE = 0.9

_PART_OF_MONTH = re.compile(  # 2001.01.2, 200101_dk2, 200101b
    rf"""
    {YEAR_PATTERN} [-._]? {MONTH_PATTERN} [-._]?
    (?P<word>{_WORD_FOR_PART_OF_MONTH}|d)? [-._]?       # d may be a day or a dekad
    (?P<number>0?[1-6]|[ab]) (?![\da-z])
    """,
    re.ASCII | re.VERBOSE,
)
_PART_OF_YEAR = re.compile(  # 2001q4, 2001-w05, 2001_36
    rf"""
    {YEAR_PATTERN} [-._ ]?
    (?P<word>{_WORD_FOR_ANY_STEP}|d)? [-._]?
    (?P<number>\d{{1,3}}) (?![-._]?\d)
    """,
    re.ASCII | re.VERBOSE,
)
_QUARTER_BEFORE_YEAR = re.compile(
    r"(?<![a-z\d])(?P<quarter>q[1-4])[-_ /]?(?P<year>[12]\d{3})(?!\d)"
)
_TWO_YEARS = re.compile(  # 1981/82, 1981-1982
    rf"{YEAR_PATTERN} [-_/\u2013] (?P<next_year>\d{{4}}|\d\d) (?![-._/]?\d)", re.ASCII | re.VERBOSE
)
_LETTERS_AS_NUMBERS = str.maketrans("ab", "12")


class _Numbering(NamedTuple):
    """The count in each of a list of names.

    named_step: the step that a word beside the first name's number stands for, or empty.
    """

    matches: list[re.Match[str]]
    numbers: list[int]
    named_step: str


def counted_stamps(names: Sequence[str], step: str = "") -> Stamps | None:
    """Read a counted period from every name. It is None unless all of them have one.

    step: says what bare numbers count.

    >>> counted_stamps(["DJF_1980-81", "DJF_1981-82"]).intervals[0].words("standard")
    'Dec 1980-Feb 1981'
    >>> counted_stamps(["2001Q4", "2002Q1"]).intervals[0].words("standard")
    'Oct-Dec 2001'
    """
    stamps = _winters(names)
    if stamps is not None:
        return stamps
    year_first = [_QUARTER_BEFORE_YEAR.sub(r"\g<year>\g<quarter>", name.lower()) for name in names]
    stamps = _parts_of_months(year_first, step)
    if stamps is not None:
        return stamps
    return _parts_of_years(year_first, step)


def second_year(text: str) -> int:
    """Read 1982 from 1981/82 or 1981-1982. It is 0 if the text has no two years in a row."""
    for match in _TWO_YEARS.finditer(text):
        next_year = int(match["year"]) + 1
        if str(next_year).endswith(match["next_year"]):
            return next_year
    return 0


def _winters(names: Sequence[str]) -> Stamps | None:
    """Read names that have two years in a row.

    Without a season they are dated by the January between the years, and their months are unknown.
    """
    years = [second_year(name) for name in names]
    if not all(years):
        return None
    seasons_by_name = [seasons_named(name) for name in names]
    if all(seasons_by_name):
        intervals = []
        for seasons, year in zip(seasons_by_name, years):
            first_month, length = seasons[0]
            intervals.append(season_at_new_year(first_month, length, year))
        return Stamps([interval.label() for interval in intervals], intervals=intervals)
    # Alone, 2001-02 is February.
    if len(names) > 1 and len(set(years)) == len(names):
        return Stamps([Date(year) for year in years])
    return None


def _numbering(pattern: re.Pattern[str], names: Sequence[str]) -> _Numbering | None:
    """Find the count in each name. It is None unless each has one, and no two are the same."""
    matches = []
    for name in names:
        match = pattern.search(name)
        if match is None:
            return None
        matches.append(match)
    if len({match[0] for match in matches}) < len(names):
        return None
    numbers = [int(match["number"].translate(_LETTERS_AS_NUMBERS)) for match in matches]
    return _Numbering(matches, numbers, _step_named(matches[0]["word"]))


def _step_named(word: str | None) -> str:
    for step, words in _STEP_WORDS.items():
        if word in words.split("|"):
            return step
    return ""


def _parts_of_months(names: Sequence[str], step: str) -> Stamps | None:
    """Read names that number the half months, dekads or pentads within each month."""
    numbering = _numbering(_PART_OF_MONTH, names)
    if numbering is None or step == "day":
        return None
    matches, numbers, part_step = numbering
    if len(set(numbers)) < 2 and not part_step:
        return None
    if not part_step and step in PARTS_OF_MONTH:
        part_step = step

    highest = max(numbers)
    months = [Date(int(match["year"]), int(match["month"])) for match in matches]
    month_count = len(set(months))
    steps_by_parts = {division.parts: name for name, division in PARTS_OF_MONTH.items()}
    fills_months = (
        highest in steps_by_parts
        and month_count > 2
        and len(names) > _FULL_MONTHS_SHARE * highest * month_count
    )
    like_day_of_month = matches[0]["number"].startswith("0") and not part_step  # 2001.01.02
    like_day_of_year = matches[0][0].isdecimal()  # 2001012
    if (like_day_of_month or like_day_of_year) and not fills_months:
        return None

    if not part_step:
        part_step = steps_by_parts.get(highest, "")
    if like_day_of_month or not part_step or highest > PARTS_OF_MONTH[part_step].parts:
        raise TeleconnectError(
            f"The names ({listing(names, 3)}) count up to {highest} in each month, which may "
            "be its first days or its parts. Set `step` to day, pentad, dekad or half-month."
        )
    return Stamps([_part_start(month, number, part_step) for month, number in zip(months, numbers)])


def _part_start(month: Date, number: int, step: str) -> Date:
    """Find the first day of a part of a month, which is numbered from 1 at the start of `month`."""
    days, parts = PARTS_OF_MONTH[step]
    months_later, part = divmod(number - 1, parts)
    return month.plus_months(months_later)._replace(day=part * days + 1)


def _parts_of_years(names: Sequence[str], step: str) -> Stamps | None:
    """Read names that number the quarters, weeks or other steps within each year."""
    numbering = _numbering(_PART_OF_YEAR, names)
    if numbering is None or min(numbering.numbers) < 1:
        return None
    counted_step = _step_counted_in_year(numbering, step)
    if not counted_step:
        return None

    matches, numbers, _ = numbering
    # Weeks are numbered in several ways. Only the spelling 2001-W05 shows that they are ISO's.
    known_as_iso_weeks = step == "week" or all("-w" in match[0] for match in matches)
    unknown_weeks = counted_step == "week" and not known_as_iso_weeks
    if unknown_weeks or max(numbers) > _STEPS_IN_YEAR.get(counted_step, 0):
        raise TeleconnectError(
            f"The names ({listing(names, 3)}) count up to {max(numbers)} in a year, and do not "
            "show on which days those steps start. Set `step` to what they count (week stands for "
            "ISO weeks, from Monday), or name each by its first day, as 2001-01-08."
        )
    years = [int(match["year"]) for match in matches]
    dates = [_step_start(year, number, counted_step) for year, number in zip(years, numbers)]
    quarters = []
    if counted_step == "quarter":
        quarters = [Interval.of_months(date, 3) for date in dates]
    return Stamps(dates, intervals=quarters)


def _step_counted_in_year(numbering: _Numbering, step: str) -> str:
    """Work out which step the numbers count, which may be `_UNKNOWN_STEP`.

    It is empty if they are months, days of the year, or no count at all.
    """
    matches, numbers, named_step = numbering
    highest = max(numbers)
    distinct = set(numbers)
    year_count = len({match["year"] for match in matches})
    if named_step == "half-month" and highest <= 2 and year_count > 1:
        return _UNKNOWN_STEP  # H1 and H2 are halves of years
    if named_step not in ("", "pentad"):  # a year may have 72 pentads or 73
        return named_step

    has_consecutive = any(number + 1 in distinct for number in distinct)
    if not has_consecutive or year_count == len(matches):
        return ""
    three_digits = all(len(match["number"]) == 3 for match in matches)
    are_days = three_digits and highest > _STEPS_IN_YEAR["5-day"]
    are_months = not three_digits and highest <= 12 and not named_step
    if are_days or are_months:
        return ""
    if step in _STEPS_IN_YEAR:
        return step

    fills_year = len(distinct) > _FULL_YEAR_SHARE * highest
    if three_digits:
        if fills_year and _stops_like_longer_step(highest, year_count):
            return _UNKNOWN_STEP
        return ""
    if highest == _STEPS_IN_YEAR["5-day"]:
        return "5-day"
    for part_step in PARTS_OF_MONTH:
        if fills_year and highest == _STEPS_IN_YEAR[part_step]:
            return part_step
    return _UNKNOWN_STEP


def _stops_like_longer_step(highest: int, year_count: int) -> bool:
    """Tell whether numbers that look like days stop at a year's worth of some longer step."""
    if highest in (52, 53):
        return True
    return year_count > 1 and highest in (12, *_STEPS_IN_YEAR.values())


def _step_start(year: int, number: int, step: str) -> Date:
    """Find the first day of a step, which is numbered from 1 within its year."""
    steps_before = number - 1
    if step in PARTS_OF_MONTH:
        return _part_start(Date(year), number, step)
    if step == "quarter":
        return Date(year, 3 * steps_before + 1)
    if step == "5-day":
        return plus_days(Date(year), 5 * steps_before, "noleap")
    if step == "week":
        monday = datetime.date.fromisocalendar(year, 1, 1)
        first_week = Date(monday.year, monday.month, monday.day)
        return plus_days(first_week, 7 * steps_before, GREGORIAN)
    step_days = COMPOSITE_DAYS.get(step, 1)
    return plus_days(Date(year), step_days * steps_before, GREGORIAN)
