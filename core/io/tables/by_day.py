"""Tables with a row for each month and a column for each day, and others with numbered columns."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ...errors import TeleconnectError
from ...time.calendars import GREGORIAN, Date, date_exists
from .layout import TextSeries
from .numbers import is_blank
from .roles import is_about_time, role_of

# How many half months, dekads, weeks, pentads and days a year has, and hours a day.
_PARTS = (24, 36, 52, 53, 73, 365, 366)


def _numbered(titles: Sequence[str]) -> tuple[str, list[int]]:
    """The commonest word among titles such as Day1, Day2..., and the places of those titles.

    The places are in the order of the numbers. There are none unless those count from 0 or 1.
    """
    columns = defaultdict(list)
    for place, title in enumerate(titles):
        if match := re.fullmatch(r"(\D*?)[ _]?(\d{1,3})(?:st|nd|rd|th)?", title.lower()):
            columns[match[1]].append((int(match[2]), place))
    if not columns:
        return "", []
    word = max(columns, key=lambda word: len(columns[word]))
    numbers, places = zip(*sorted(columns[word]))
    counts = numbers[0] <= 1 and numbers == tuple(range(numbers[0], numbers[-1] + 1))
    return word, list(places) if counts else []


def day_columns(
    titles: Sequence[str], columns: Sequence[Sequence[str]], dates: Sequence[Date]
) -> list[int]:
    """The places of the 31 columns that hold each month's days; none in any other table.

    31 stations may be numbered too, or have no titles. But they have values of their own where a
    column of days has a filler, as on 31 April.
    """
    word, places = _numbered(titles)
    if len(titles) == 31 and not any(titles):
        places = list(range(31))
    monthly = len({date.month for date in dates}) > 1 and all(date.day == 1 for date in dates)
    if len(places) != 31 or not monthly:
        return []
    no_such_day = [
        columns[places[day - 1]][row]
        for row, date in enumerate(dates)
        for day in (29, 30, 31)
        if not date_exists(date._replace(day=day), GREGORIAN)
    ]
    fillers = {cell for cell in no_such_day if not is_blank(cell)}
    if role_of(word) == "day":
        return places if len(fillers) <= 2 else []
    return places if len(no_such_day) > 3 and len(fillers) <= 1 else []


def refuse_parts_across(titles: Sequence[str]) -> None:
    """For columns that number the parts of each row's period, and would pass for series."""
    word, places = _numbered(titles)
    named = len(places) > 11 and is_about_time(word) and role_of(word) != "position"
    if named or (not word and len(places) in _PARTS):
        raise TeleconnectError(
            f"The columns '{titles[places[0]]}' to '{titles[places[-1]]}' probably number the "
            "parts of each row's period, such as days or weeks. Give each value a row with its "
            "date. If they are separate series, title them as Station1, Station2 and so on."
        )


def as_days(months: TextSeries, name: str) -> TextSeries:
    """One daily series from a series for each day of the month."""
    cells, lines, dates = [], [], []
    for row, month in enumerate(months.dates):
        for day, column in enumerate(months.columns, 1):
            date = month._replace(day=day)
            if date_exists(date, GREGORIAN):
                cells.append(column[row])
                lines.append(months.lines[row])
                dates.append(date)
    return replace(months, names=[name], columns=[cells], lines=lines, dates=dates, intervals=())
