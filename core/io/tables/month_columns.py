"""Finding the year's and the months' columns in the header of a table with a row for each year.

    Year  Jan  Feb  ...  Dec  Annual
    1982  1.2  0.3  ... -2.2    -1.0

The months may also be numbers, or running seasons such as DJF.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...errors import TeleconnectError
from ...time.intervals import MONTH_NAMES
from ...time.months import month_number, month_or_season, wrap_month
from .cells import Row
from .date_titles import role_of
from .keys import is_key_title
from .layout import title_at, year_of

# The 1, of 1,982.
_THOUSANDS_OF_YEAR = re.compile(r"^([12])[,.\s'](?=\d{3}$)")
_TITLE_SEPARATORS = re.compile(r"[\s,;]+")
_YEAR_LIMIT = 9000  # numbers from here on, such as 9999, are not taken for years
_MOST_LEADING_COLUMNS = 2  # before months that are not named


class YearColumns(NamedTuple):
    """Where the years and the months are.

    year: the column of the years.
    months: the column of each month, by its number from 1, in the order of the columns.
    titles: the title of each column, which is empty in a table without a header.
    """

    year: int
    months: dict[int, int]
    titles: Sequence[str] = ()

    def year_in(self, row: Row) -> int:
        """Return a row's year, or 0 if it has none."""
        return read_year(row.cell(self.year))


def read_year(cell: str) -> int:
    """Read a year, to which a spreadsheet may have given a thousands separator. 0 means none.

    >>> [read_year(cell) for cell in ("1982", "1,982", "9999", "Mean")]
    [1982, 1982, 0, 0]
    """
    year = year_of(_THOUSANDS_OF_YEAR.sub(r"\1", cell))
    if year is None or year >= _YEAR_LIMIT:
        return 0
    return year


def has_year(row: Row, column: int) -> bool:
    """Return whether a row has a year in that column, and is not a comment."""
    return bool(read_year(row.cell(column))) and not row.is_comment


def is_run_of_years(cells: Sequence[str]) -> bool:
    """Return whether at least half of the cells are a year away from the cell before."""
    years = list(map(read_year, cells))
    return 2 * _count_steps_of_one(years) >= len(years)


def twelve_columns_from(january: int) -> dict[int, int]:
    """Return the column of each month, where they stand in order from the column `january`."""
    return {month: january + month - 1 for month in range(1, 13)}


def columns_of_header(row: Row, rows_below: Sequence[Row]) -> YearColumns | None:
    """Read a row as such a header. None means that it names no months, or has no years below."""
    row = _split_again(row)
    months = _find_months(row.cells)
    if not months:
        return None
    titles = row.cells
    if row.spaced and min(months.values()) == 0:
        first_cells = [below.cell(0) for below in rows_below]
        if not any(map(role_of, titles)) or is_run_of_years(first_cells):
            titles = ["", *titles]  # the years have no title
            months = {month: column + 1 for month, column in months.items()}
    year_column = _find_year_column(titles, months, rows_below)
    if year_column is None:
        return None
    _refuse_water_year(list(months), row.line)
    return YearColumns(year_column, months, titles)


def _count_steps_of_one(years: Sequence[int]) -> int:
    return sum(abs(later - earlier) == 1 for earlier, later in zip(years, years[1:]))


def _split_again(row: Row) -> Row:
    """Split a header such as '# Year, Jan, Feb', which has a mark or commas that the rows lack."""
    if not row.spaced and len(row.cells) != 1:
        return row
    words = _TITLE_SEPARATORS.split(row.joined.strip("#%,; "))
    if len(words) < 12:
        return row
    return row._replace(cells=words, spaced=True)


def _find_months(cells: Sequence[str]) -> dict[int, int]:
    """Find three or more months by name, in any order, or else a run of 12 numbers or seasons."""
    named_months = []
    for column, cell in enumerate(cells):
        month = month_number(cell) if cell[:1].isalpha() else 0
        if month:
            named_months.append((month, column))
    months = dict(named_months)
    if len(months) >= 3 and len(months) == len(named_months):
        return _with_misspelt_months(months, cells)

    last_start = min(len(cells) - 12, _MOST_LEADING_COLUMNS)
    for start in range(last_start + 1):
        if _is_run_from_january(cells, start):
            return twelve_columns_from(start)
    for start in range(1, last_start + 1):
        months = _run_from_later_month(cells, start)
        if months:
            return months
    return {}


def _is_run_from_january(cells: Sequence[str], start: int) -> bool:
    """Return whether the titles from `start` are 1 to 12, or DJF to NDJ."""
    for month, column in twelve_columns_from(start).items():
        if month_or_season(cells[column]) != month:
            return False
    if title_at(cells, start + 12) == "13":
        return False  # they number days, weeks or stations
    is_row_of_data = start > 0 and read_year(cells[start - 1]) != 0
    return not is_row_of_data


def _run_from_later_month(cells: Sequence[str], start: int) -> dict[int, int]:
    """Find the months of a header such as Year 10 11 12 1 ... 9; none in any other."""
    first_month = month_or_season(cells[start])
    if first_month < 2 or role_of(cells[start - 1]) != "year":
        return {}
    months = {}
    for offset in range(12):
        month = wrap_month(first_month + offset)
        if month_or_season(cells[start + offset]) != month:
            return {}
        months[month] = start + offset
    return months


def _with_misspelt_months(months: dict[int, int], cells: Sequence[str]) -> dict[int, int]:
    """Fill in the months that their place shows, so that none is dropped.

    Mai between Apr and Jun is May, and Dez after Nov is December.
    """
    january_columns = {column - month + 1 for month, column in months.items()}
    january = min(january_columns)
    has_room = january >= 0 and january + 12 <= len(cells)
    if len(january_columns) > 1 or len(months) < 6 or not has_room:
        return months
    all_months = twelve_columns_from(january)
    unread_titles = {
        month: cells[column].lower() for month, column in all_months.items() if month not in months
    }
    initials = {month: title[:1] for month, title in unread_titles.items()}
    if not all(map(str.isalpha, initials.values())):
        return months
    fills_a_gap = any(min(months) < month < max(months) for month in initials)
    initials_agree = all(letter == MONTH_NAMES[month - 1][0] for month, letter in initials.items())
    return all_months if fills_a_gap or initials_agree else months


def _find_year_column(
    titles: Sequence[str], months: dict[int, int], rows_below: Sequence[Row]
) -> int | None:
    """Choose among the columns that hold years: a station's number or height may look like one."""
    month_columns = months.values()
    candidates = []
    for column in range(max(month_columns) + 2):
        if column not in month_columns and _holds_years([row.cell(column) for row in rows_below]):
            candidates.append(column)
    if not candidates:
        return None
    for column in candidates:
        if column < min(month_columns) and role_of(title_at(titles, column)) == "year":
            return column
    return min(candidates, key=lambda column: is_key_title(title_at(titles, column)))


def _holds_years(cells: Sequence[str]) -> bool:
    """Return whether cells have years.

    An annual mean such as 1.982 looks like a year too, but the next one is not a year away.
    """
    years = [year for year in map(read_year, cells) if year]
    if not years:
        return False
    return any(map(year_of, cells)) or _count_steps_of_one(years) > 0


def _refuse_water_year(months: Sequence[int], line: int) -> None:
    """Refuse a header such as Year Oct Nov Dec Jan ... Sep."""
    steps_back = sum(later < earlier for earlier, later in zip(months, months[1:]))
    if steps_back == 1 and months[-1] < months[0]:
        raise TeleconnectError(
            f"The months in line {line} run across the new year, as in a water year, so it "
            "is not clear which year each belongs to. Give each calendar year a row, and start the "
            "columns with January."
        )
