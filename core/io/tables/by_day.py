"""Tables with a row for each month and a column for each day, and others with numbered columns.

Year  Month  Day1  Day2  ...  Day31
1982  4      0.0   12.5  ...  -99
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ...errors import TeleconnectError
from ...time.calendars import GREGORIAN, Date, date_exists
from .date_titles import is_about_time, role_of
from .layout import TextSeries
from .numbers import is_blank

_DAY_COLUMNS = 31
# How many half months, dekads, weeks, pentads and days a year has, and hours a day.
_PART_COUNTS = (24, 36, 52, 53, 73, 365, 366)
# day1, d_01, 1st and 1
_NUMBERED_TITLE = re.compile(r"(?P<word>\D*?)[ _]?(?P<number>\d{1,3})(?:st|nd|rd|th)?")


def day_columns(
    titles: Sequence[str], columns: Sequence[Sequence[str]], dates: Sequence[Date]
) -> list[int]:
    """Return the places of the 31 columns that hold each month's days; none in any other table.

    31 stations may be numbered too, or have no titles. But they have real values where a column of
    days has a filler, as on 31 April.
    """
    word, places = _numbered_columns(titles)
    if len(titles) == _DAY_COLUMNS and not any(titles):
        places = list(range(_DAY_COLUMNS))
    if len(places) != _DAY_COLUMNS:
        return []
    has_several_months = len({date.month for date in dates}) > 1
    if not has_several_months or any(date.day != 1 for date in dates):
        return []

    cells_of_unreal_days = []
    for row, month in enumerate(dates):
        for day in (29, 30, 31):
            if not date_exists(month._replace(day=day), GREGORIAN):
                cells_of_unreal_days.append(columns[places[day - 1]][row])
    fillers = {cell for cell in cells_of_unreal_days if not is_blank(cell)}
    if role_of(word) == "day":
        are_days = len(fillers) <= 2
    else:
        are_days = len(cells_of_unreal_days) > 3 and len(fillers) <= 1
    return places if are_days else []


def refuse_numbered_columns(titles: Sequence[str]) -> None:
    """Refuse columns that number the parts of each row's period, and would pass for series.

    Year  Week1  Week2  ...  Week52      or      Year  1  2  ...  36
    """
    word, places = _numbered_columns(titles)
    if word:
        are_parts = len(places) >= 12 and is_about_time(word) and role_of(word) != "position"
    else:
        are_parts = len(places) in _PART_COUNTS
    if are_parts:
        raise TeleconnectError(
            f"The columns '{titles[places[0]]}' to '{titles[places[-1]]}' probably number the "
            "parts of each row's period, such as days or weeks. Give each value a row with its "
            "date. If they are separate series, title them as Station1, Station2 and so on."
        )


def as_daily_series(months: TextSeries, name: str) -> TextSeries:
    """Make one daily series from 31 monthly ones, which are the days of the month in order."""
    cells = []
    lines = []
    dates = []
    for row, month in enumerate(months.dates):
        for day, column in enumerate(months.columns, 1):
            date = month._replace(day=day)
            if date_exists(date, GREGORIAN):
                cells.append(column[row])
                lines.append(months.lines[row])
                dates.append(date)
    return replace(months, names=[name], columns=[cells], lines=lines, dates=dates, intervals=())


def _numbered_columns(titles: Sequence[str]) -> tuple[str, list[int]]:
    """Return the commonest word in titles such as Day1, Day2..., and the places of those titles.

    The places are in the order of the numbers. There are none unless those count from 0 or 1.
    """
    columns_by_word = defaultdict(list)
    for place, title in enumerate(titles):
        match = _NUMBERED_TITLE.fullmatch(title.lower())
        if match:
            columns_by_word[match["word"]].append((int(match["number"]), place))
    if not columns_by_word:
        return "", []
    word = max(columns_by_word, key=lambda word: len(columns_by_word[word]))
    numbers, places = zip(*sorted(columns_by_word[word]))
    are_consecutive = numbers == tuple(range(numbers[0], numbers[-1] + 1))
    if numbers[0] > 1 or not are_consecutive:
        return word, []
    return word, list(places)
