"""Finding the columns of a table that tell the date.

Each gets a role: 'date', 'year', 'month', 'day', 'hour', 'week', 'pentad', 'dekad', 'quarter', or
'end' for the last date of a row's period. An id or a row number gets 'position'.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from ...time.months import month_number
from ...time.parsing import looks_like_date
from .bookkeeping import is_id
from .date_titles import (
    DAY_OF_YEAR_TITLE,
    HOUR_TITLE,
    NUMBERED_PERIOD_TITLES,
    is_about_time,
    role_of,
)
from .keys import is_key_title
from .layout import bare_title, has_digit, sample_stride
from .numbers import are_whole, is_blank, is_number, numbers_or_nan
from .row_dates import TIME_OF_DAY, without_zero_fraction

_SAMPLED_ROWS = 200
_FEWEST_ROWS = 8  # fewer numbers may be in order by chance
_LARGEST_VALUE = {"month": 12, "day": 31, "day of year": 366}
_SHORTEST_MONTH = 28  # days

# No title at all, or one such as 'to' or 'period end'.
_END_TITLE = re.compile(r"|.*(?<![a-z])(ende?|stop|to|until|bis|fin)(?![a-z]).*|end_?date")
# 1982, 198201, 19820131 and 1982.042, from 1600 to 2299.
_NUMERIC_DATE = re.compile(r"(1[6-9]|2[0-2])\d\d(\d{2,4}|\.\d+)?")
_FOUR_DIGITS = re.compile(r"\d{4}")
_PERIOD_NUMBER = re.compile(r"[1-9]\d?|0[1-9]")


def find_roles(
    titles: Sequence[str], columns: Sequence[Sequence[str]], kinds: Sequence[str]
) -> dict[int, str]:
    """Return the role of each column that has one, by its title or else by its cells.

    kinds: what each column typically holds, from `data_rows.typical_kinds`.

    >>> columns = [["1982", "1982"], ["1", "2"], ["0.4", "0.7"]]
    >>> find_roles(["", "", ""], columns, ["number"] * 3)
    {0: 'year', 1: 'month'}
    """
    claimed = _claimed_roles(titles, kinds[: len(columns)])
    search = _RoleSearch(titles, columns, kinds, _confirmed_roles(claimed, columns, kinds))
    search.add_positions()
    search.list_candidates()
    search.add_untitled_date()
    search.add_day_of_year()
    search.add_next_column_as("month")
    search.add_next_column_as("day")
    search.add_numbered_periods()
    search.add_hours()
    search.add_ends()
    return search.roles


class _RoleSearch:
    """The steps that find the roles which no title states. Each adds to `roles`.

    candidates: the columns that may yet be a part of the date, in the order in which to try them.
    """

    def __init__(
        self,
        titles: Sequence[str],
        columns: Sequence[Sequence[str]],
        kinds: Sequence[str],
        roles: dict[int, str],
    ) -> None:
        self.titles = titles
        self.columns = columns
        self.kinds = kinds
        self.roles = roles
        self.candidates: list[int] = []

    def add_positions(self) -> None:
        """Find ids such as fid_2, and the untitled row numbers that pandas and R write first."""
        for column, title in enumerate(self.titles):
            if column in self.roles:
                continue
            if is_id(title, numbers_or_nan(self.columns[column][:_SAMPLED_ROWS])):
                self.roles[column] = "position"
        first_is_unknown = 0 not in self.roles and not self.titles[0]
        if first_is_unknown and len(self.columns) > 1 and _are_row_numbers(self.columns[0]):
            self.roles[0] = "position"

    def list_candidates(self) -> None:
        """List the columns that have no role so far, and are neither keys nor text."""
        for column, title in enumerate(self.titles):
            is_text = _kind_at(self.kinds, column) == "text"
            if column not in self.roles and not is_key_title(title) and not is_text:
                self.candidates.append(column)

    def add_untitled_date(self) -> None:
        """Find a column of numbers such as 1982 or 198201, if no title has told the year."""
        if len(self.candidates) < 2 or self._has("date", "year"):
            return
        for place, column in enumerate(self.candidates):
            next_cells = self.columns[column + 1] if column + 1 in self.candidates else []
            role = _untitled_role(self.columns[column], next_cells, is_first=place == 0)
            if role:
                self.roles[column] = role
                # The month and the day follow the year, wherever that stands.
                self.candidates = self.candidates[place + 1 :] + self.candidates[:place]
                return

    def add_day_of_year(self) -> None:
        """Find the day in a table such as year,doy,temperature."""
        if not self._has("year") or self._has("month", "day", "date"):
            return
        columns = self._candidates_titled(DAY_OF_YEAR_TITLE)
        if columns:
            self._assign(columns[0], "day")

    def add_next_column_as(self, role: str) -> None:
        """Take the next candidate for the 'month' or the 'day', if it tells repeated dates apart.

        1982  1  0.4
        1982  2  0.7
        """
        if not self._has("year") or self._has(role, "day") or len(self.candidates) < 2:
            return
        column = self.candidates[0]
        cells = self.columns[column]
        if is_about_time(self.titles[column]):
            return
        if not all(cell.isdecimal() and len(cell) < 4 for cell in cells):
            return
        largest = max(map(int, cells))
        if role == "day" and not self._has("month"):
            # With no month, only a count that reaches the year's end is surely one of days.
            in_range = largest in (365, 366)
        else:
            in_range = largest <= _LARGEST_VALUE[role]
        if in_range and (self._dates_repeat() or self._is_day_of_monthly_rows(column)):
            self._assign(column, role)

    def add_numbered_periods(self) -> None:
        """Find the dekad in a table such as year,month,dekad,rain."""
        for role, pattern in NUMBERED_PERIOD_TITLES.items():
            for column in self._candidates_titled(pattern):
                are_numbers = all(map(_PERIOD_NUMBER.fullmatch, self.columns[column]))
                other_roles = set(self.roles.values()) - {"position", "month"}
                if are_numbers and other_roles == {"year"} and self._dates_repeat():
                    self._assign(column, role)

    def add_hours(self) -> None:
        """Find the hour in a table such as date,time,wind, if the days repeat without it."""
        for column, title in enumerate(self.titles):
            if not HOUR_TITLE.fullmatch(bare_title(title)):
                continue
            if not all(map(TIME_OF_DAY.fullmatch, self.columns[column])):
                continue
            earlier_role = self.roles.pop(column, "")
            if self._has("date", "day") and self._dates_repeat():
                self.roles[column] = "hour"
            elif earlier_role:
                self.roles[column] = earlier_role

    def add_ends(self) -> None:
        """Find the second date in rows such as 20080728 20080803 0.4."""
        for column in self.candidates:
            if column in self.roles or self.roles.get(column - 1) != "date":
                continue
            may_be_end = _END_TITLE.fullmatch(self.titles[column].lower())
            if may_be_end and all(map(_is_end, self.columns[column - 1], self.columns[column])):
                self.roles[column] = "end"

    def _has(self, *roles: str) -> bool:
        """Return whether any column has one of these roles."""
        return any(role in roles for role in self.roles.values())

    def _assign(self, column: int, role: str) -> None:
        self.roles[column] = role
        self.candidates.remove(column)

    def _candidates_titled(self, pattern: re.Pattern[str]) -> list[int]:
        titles = self.titles
        return [
            column for column in self.candidates if pattern.fullmatch(bare_title(titles[column]))
        ]

    def _dates_repeat(self) -> bool:
        """Return whether some rows agree in every part of the date that is known so far."""
        parts = [self.columns[column] for column, role in self.roles.items() if role != "position"]
        return len(set(zip(*parts))) < len(self.columns[0])

    def _is_day_of_monthly_rows(self, column: int) -> bool:
        """Return whether an untitled column after the month has a fixed day, or the last one."""
        if self.roles.get(column - 1) != "month" or self.titles[column]:
            return False
        cells = self.columns[column]
        return len(set(cells)) == 1 or min(map(int, cells)) >= _SHORTEST_MONTH


def _kind_at(kinds: Sequence[str], column: int) -> str:
    return kinds[column] if column < len(kinds) else ""


def _claimed_roles(titles: Sequence[str], kinds: Sequence[str]) -> dict[int, str]:
    """Return the roles that the titles claim, and those of columns of written dates or months."""
    roles = {column: role_of(title) for column, title in enumerate(titles) if role_of(title)}
    for column, kind in enumerate(kinds):
        holds_months = kind == "month" and roles.get(column, "date") == "date"
        if (kind == "date" or holds_months) and not is_key_title(titles[column]):
            roles[column] = kind
    return roles


def _confirmed_roles(
    roles: dict[int, str], columns: Sequence[Sequence[str]], kinds: Sequence[str]
) -> dict[int, str]:
    """Drop the roles that a column's cells contradict, as rain at a station called Day does.

        Year  Month  Day   Lodwar
        1982  1      61.5  3.1

    The main column of dates keeps its role whatever it holds, so that a fault in it is reported.
    """
    written_dates = [column for column in roles if _kind_at(kinds, column) == "date"]
    titled_years = [column for column in roles if roles[column] == "year"]
    titled_dates = [column for column in roles if roles[column] == "date"]
    main_column = next(iter(written_dates + titled_years + titled_dates), None)

    confirmed: dict[int, str] = {}
    # What a day may be depends on whether there is a month, so days are judged last.
    for column in sorted(roles, key=lambda column: roles[column] == "day"):
        role = roles[column]
        cells = columns[column]
        if role == "position":
            fits = are_whole(numbers_or_nan(cells))
        elif main_column is None or column == main_column or column in written_dates:
            fits = True
        elif role == "day" and not written_dates and "month" not in confirmed.values():
            years = columns[main_column]
            years_repeat = len(set(years)) < len(cells)
            fits = years_repeat and _column_fits("day of year", cells, years)
        else:
            fits = _column_fits(role, cells, columns[main_column])
        if fits:
            confirmed[column] = role
    return dict(sorted(confirmed.items()))


def _column_fits(role: str, cells: Sequence[str], dates: Sequence[str]) -> bool:
    """Return whether cells could be that part of the `dates` beside them.

    One cell, or a tenth of them, may fail. Those are faults, which are reported later.
    """
    stride = sample_stride(len(cells), _SAMPLED_ROWS)
    sample = zip(cells[::stride], dates[::stride])
    pairs = [(cell, date) for cell, date in sample if not is_blank(cell)]
    if not pairs:
        return False
    if role == "date" and all(TIME_OF_DAY.fullmatch(cell) for cell, _ in pairs):
        return True
    faults = sum(not _cell_fits(role, cell, date) for cell, date in pairs)
    return faults < len(pairs) and faults <= max(1, len(pairs) / 10)


def _cell_fits(role: str, cell: str, date: str) -> bool:
    if not is_number(cell):
        return role != "date" or has_digit(cell)
    if role in _LARGEST_VALUE:
        digits = without_zero_fraction(cell)
        return digits.isdecimal() and 1 <= int(digits) <= _LARGEST_VALUE[role]
    # A second year or date must lie within a year of the main one.
    main_year = _FOUR_DIGITS.search(date)
    year = cell[:4]
    if not main_year or not year.isdecimal():
        return False
    return abs(int(year) - int(main_year[0])) <= 1


def _untitled_role(cells: Sequence[str], next_cells: Sequence[str], is_first: bool) -> str:
    """Return 'year' or 'date' for numbers such as 1982, 198201, 19820131 or 1982.042, else ''.

    Dates usually come first. Further on, measurements of that size are likelier, so the numbers
    must also advance as dates do, or be one year with its months in `next_cells`.
    """
    stamps = list(dict.fromkeys(cell.replace(",", ".") for cell in cells))
    if not all(map(_NUMERIC_DATE.fullmatch, stamps)):
        return ""
    in_order = sorted(stamps) in (stamps, stamps[::-1])
    if not is_first:
        has_months = bool(next_cells) and all(map(month_number, set(next_cells)))
        has_evidence = len(cells) >= _FEWEST_ROWS and (len(stamps) > 1 or has_months)
        readable = all(looks_like_date(stamp) or "." in stamp for stamp in stamps)
        if not (in_order and has_evidence and readable and _years_mostly_consecutive(stamps)):
            return ""
    if all(len(stamp) == 4 for stamp in stamps):
        return "year"
    return "date" if in_order else ""


def _years_mostly_consecutive(stamps: Sequence[str]) -> bool:
    years = sorted({int(stamp[:4]) for stamp in stamps})
    consecutive = np.diff(years) == 1
    return bool(2 * consecutive.sum() >= len(consecutive))


def _is_end(start: str, end: str) -> bool:
    """Return whether `end`, such as 200808 or 20080803, is a date up to a year after `start`."""
    if len(start) != len(end) or len(end) not in (6, 8) or not (start + end).isdecimal():
        return False
    one_year = 10 ** (len(end) - 4)
    return 0 <= int(end) - int(start) <= one_year and looks_like_date(end)


def _are_row_numbers(cells: Sequence[str]) -> bool:
    for start in (0, 1):
        if all(cell == str(number) for number, cell in enumerate(cells, start)):
            return True
    return False
