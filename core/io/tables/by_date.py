"""Tables with a row for each date and a column for each series.

date     soi  oni               station  year  month  rain
1982-01  1.2  0.0       or      Lodwar   1982  1      3.1
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from ...errors import TeleconnectError
from ...indices.catalogue import ONE_MONTH, Window
from ...time.calendars import Date
from ...time.intervals import Interval
from .bookkeeping import bookkeeping_columns
from .by_day import as_daily_series, day_columns, refuse_numbered_columns
from .cells import Row, padded
from .coordinates import refuse_numbers_as_titles
from .data_rows import header_and_body, refuse_uneven_rows, typical_kinds
from .date_titles import role_of
from .doubtful_dates import refuse_unread_dates, refuse_water_years, refuse_years_alone
from .identities import descriptions_in, window_of_labels
from .keys import is_key_title, rows_by_key
from .layout import TextSeries, column_label, sample_stride, year_of
from .numbers import is_blank, is_number, numbers_or_nan
from .periods import (
    INTERVAL_TITLES,
    has_our_date_column,
    implied_intervals,
    stated_intervals,
    year_form,
)
from .roles import find_roles
from .row_dates import DateParts, numbered_period_stamps, read_dates
from .titles import column_titles, series_names

_SAMPLED_CELLS = 500
_STARTS_AS_NUMBER = re.compile(r"[-+<>]?\.?\d")


@dataclass(frozen=True)
class _Table:
    """A table that has been cut into titled columns.

    rows_above: the header and the notes above the data.
    lines: each row's line in the file.
    roles, date_parts: the columns that tell the date, as roles by column and as cells by role.
    numeric: the other columns that hold numbers.
    centred: as in `TextSeries`.
    """

    rows_above: Sequence[Row]
    titles: Sequence[str]
    columns: Sequence[Sequence[str]]
    lines: Sequence[int]
    roles: Mapping[int, str]
    date_parts: DateParts
    numeric: Sequence[int]
    centred: bool

    def titles_of(self, columns: Sequence[int]) -> list[str]:
        return [self.titles[column] for column in columns]

    def cells_of(self, columns: Sequence[int]) -> list[Sequence[str]]:
        return [self.columns[column] for column in columns]

    def tells_date(self, column: int) -> bool:
        return self.roles.get(column, "position") != "position"


def read_by_date(rows: Sequence[Row], name: str, dated: bool = True) -> list[TextSeries]:
    """Read such a table. A long table gives a `TextSeries` for each key, and any other gives one.

    name: for a series whose column has no title.
    dated: if false, the columns that tell the date are only passed over.
    """
    table = _cut_into_columns(rows)
    dates: Sequence[Date] = []
    numbered_intervals = None
    if dated and table.numeric:
        dates, numbered_intervals = _read_row_dates(table)

    key_candidates = _key_candidates(table)
    groups = {}
    if dates and key_candidates:
        groups = rows_by_key(key_candidates, table.titles, dates, table.lines)
    is_long = len(groups) > 1
    if dates and not is_long and set(table.date_parts) - {"position"} == {"year"}:
        refuse_years_alone(dates)

    series_columns, left_out = _choose_series_columns(table, key_candidates, groups, dates)
    days = day_columns(table.titles_of(series_columns), table.cells_of(series_columns), dates)
    if days:
        columns_by_day = [series_columns[place] for place in days]
        left_out.update(dict.fromkeys(set(series_columns) - set(columns_by_day), "not a day"))
        series_columns = columns_by_day
    elif dates:
        refuse_numbered_columns(table.titles_of(series_columns))

    series = _text_series(table, series_columns, name, dates, left_out)
    series = _with_intervals(series, table, numbered_intervals)
    if is_long:
        by_key = {key: _rows_of_key(series, key, key_rows) for key, key_rows in groups.items()}
    else:
        by_key = {name: series}
    if days:
        return [as_daily_series(months, key) for key, months in by_key.items()]
    return list(by_key.values())


def series_title(name: str) -> str:
    """Return a title under which a series will be read back as one, not as a part of the date.

    >>> series_title("Day"), series_title("Lodwar")
    ('Day series', 'Lodwar')
    """
    if role_of(name) or name.lower() in ("geom", *INTERVAL_TITLES):
        return f"{name} series"
    return name


def _cut_into_columns(rows: Sequence[Row]) -> _Table:
    """Find the rows of data, and the title and the role of each of their columns."""
    kinds = typical_kinds(rows)
    header, body = header_and_body(rows, kinds)
    width = max(len(row.cells) for row in body)
    full_rows = (padded(row.cells, width) for row in body)
    columns = [list(cells) for cells in zip(*full_rows)]
    rows_above = rows[: rows.index(body[0])]
    refuse_numbers_as_titles(rows_above)

    # The roles that the cells alone suggest show how the titles line up with the columns.
    untitled_roles = find_roles([""] * width, columns, kinds)
    titles = column_titles(rows_above, body[0], kinds, untitled_roles)
    refuse_uneven_rows(header, titles, body, kinds)
    centred = has_our_date_column(titles, columns)  # before the titles of empty columns are dropped
    titles = padded(titles[:width], width)

    roles = find_roles(titles, columns, kinds)
    date_parts: dict[str, Sequence[str]] = {}
    for column, role in roles.items():
        date_parts.setdefault(role, columns[column])
    numeric = [
        column
        for column, cells in enumerate(columns)
        if column not in roles and _holds_numbers(cells)
    ]
    lines = [row.line for row in body]
    return _Table(rows_above, titles, columns, lines, roles, date_parts, numeric, centred)


def _sampled(cells: Sequence[str]) -> Sequence[str]:
    return cells[:: sample_stride(len(cells), _SAMPLED_CELLS)]


def _holds_numbers(cells: Sequence[str]) -> bool:
    """Return whether over a quarter of the filled cells are numbers. The rest are then faults."""
    filled = [cell for cell in _sampled(cells) if not is_blank(cell)]
    if not filled:
        filled = [cell for cell in cells if not is_blank(cell)]
    return 4 * sum(map(is_number, filled)) > len(filled)


def _read_row_dates(table: _Table) -> tuple[Sequence[Date], Sequence[Interval] | None]:
    """Return the rows' dates, and their intervals if the rows are numbered periods."""
    stamps = numbered_period_stamps(table.date_parts)
    dates = stamps.dates if stamps else read_dates(table.date_parts, table.lines)
    if not dates:
        suspects = {
            column_label(table.titles, column): cells
            for column, cells in enumerate(table.columns)
            if table.roles.get(column) != "position"
        }
        refuse_unread_dates(suspects)
    elif "month" in table.date_parts:
        refuse_water_years(dates, table.lines)
    return dates, stamps.intervals if stamps else None


def _key_candidates(table: _Table) -> dict[int, Sequence[str]]:
    """Return the columns that could tell series apart: text, ids, and those titled as keys."""
    candidates = {}
    for column, cells in enumerate(table.columns):
        if table.tells_date(column):
            continue
        if column not in table.numeric or is_key_title(table.titles[column]):
            candidates[column] = cells
    return candidates


def _choose_series_columns(
    table: _Table,
    key_candidates: Collection[int],
    groups: Mapping[str, Sequence[int]],
    dates: Sequence[Date],
) -> tuple[list[int], dict[int, str]]:
    """Return the columns of measurements, and the reason why each other with numbers is left out.

    groups: the rows of each key, from `rows_by_key`.
    """
    is_long = len(groups) > 1
    left_out = _unread_columns(table, key_candidates if is_long else ())
    if groups:  # the key is no series, and nor is a station's latitude or height
        constant = [
            column
            for column in table.numeric
            if column in key_candidates and _is_constant_by_key(table.columns[column], groups)
        ]
        if is_long or len(constant) < len(table.numeric):
            left_out.update(dict.fromkeys(constant, "a station's number or place"))

    remaining = [column for column in table.numeric if column not in left_out]
    values = [numbers_or_nan(cells) for cells in table.cells_of(remaining)]
    parts = table.date_parts
    date_numbers = [numbers_or_nan(parts[role]) for role in ("year", "month") if role in parts]
    bookkeeping = bookkeeping_columns(table.titles_of(remaining), values, dates, date_numbers)
    for place, reason in bookkeeping.items():
        left_out[remaining[place]] = reason

    series_columns = [column for column in remaining if column not in left_out]
    if not series_columns:
        raise TeleconnectError("It has no column of numbers. Give each series a column.")
    return series_columns, left_out


def _unread_columns(table: _Table, key_columns: Collection[int]) -> dict[int, str]:
    """Say why each column is left out that has numbers, but is not numeric, a key or the date."""
    reasons = {}
    for column, cells in enumerate(table.columns):
        if column in table.numeric or column in key_columns:
            continue
        if not any(map(_STARTS_AS_NUMBER.match, _sampled(cells))):
            continue
        role = table.roles.get(column)
        if role is None:
            reasons[column] = "text, or numbers mixed with text"
        elif role == "position":
            reasons[column] = "an id or a row counter"
        elif _is_redundant_date_part(cells, role, table.date_parts):
            reasons[column] = "a copy of the date"
    return reasons


def _is_redundant_date_part(cells: Sequence[str], role: str, parts: DateParts) -> bool:
    """Return whether numbers are a second column of their role, or stand beside full dates."""
    if role not in ("year", "month", "day", "date") or not any(map(is_number, _sampled(cells))):
        return False
    if cells is not parts[role]:
        return True
    return role != "date" and not all(map(year_of, parts.get("date", ())))


def _is_constant_by_key(cells: Sequence[str], groups: Mapping[str, Sequence[int]]) -> bool:
    for rows in groups.values():
        first_cell = cells[rows[0]]
        if any(cells[row] != first_cell for row in rows):
            return False
    return True


def _text_series(
    table: _Table,
    series_columns: Sequence[int],
    default_name: str,
    dates: Sequence[Date],
    left_out: Mapping[int, str],
) -> TextSeries:
    """Name the series, and gather what the table says about them."""
    names = [name or default_name for name in series_names(table.titles_of(series_columns))]
    heading_lines = [row.joined for row in table.rows_above if set(names).isdisjoint(row.cells)]
    reasons = {column_label(table.titles, column): left_out[column] for column in sorted(left_out)}
    return TextSeries(
        names,
        table.cells_of(series_columns),
        table.lines,
        dates,
        heading=" ".join(heading_lines),
        centred=table.centred,
        descriptions=descriptions_in(table.titles, table.columns),
        left_out=reasons,
    )


def _with_intervals(
    series: TextSeries, table: _Table, numbered_intervals: Sequence[Interval] | None
) -> TextSeries:
    """Add the time that each row stands for. Columns for its start and its end come first."""
    parts = table.date_parts
    if series.dates:
        stated = stated_intervals(table.titles, table.columns, parts, table.lines)
        if stated:
            return replace(series, intervals=stated)
    intervals = numbered_intervals
    if intervals is None:
        intervals = implied_intervals(parts, series.dates)
    form = year_form(parts, intervals) if series.dates else ""
    window = ONE_MONTH if intervals else _running_window(parts, series.dates)
    return replace(series, intervals=intervals, year_form=form, window=window)


def _running_window(parts: DateParts, dates: Sequence[Date]) -> Window:
    """Return the window of rows that are labelled DJF, JFM, FMA and so on.

    A column that only says which season each month lies in (DJF, DJF, MAM) has fewer labels than
    there are months, and makes no running means.
    """
    labels = parts.get("month", parts.get("date", ()))
    months = {date.month for date in dates}
    if len(set(labels)) < len(months):
        return ONE_MONTH
    return window_of_labels(labels)


def _rows_of_key(series: TextSeries, key: str, rows: Sequence[int]) -> TextSeries:
    """Take one key's rows from a long table, and name its series after the key."""
    names = [key]
    if len(series.names) > 1:
        names = [f"{key}_{name}" for name in series.names]
    columns = []
    for cells in series.columns:
        columns.append([cells[row] for row in rows])
    return replace(
        series,
        names=names,
        columns=columns,
        lines=[series.lines[row] for row in rows],
        dates=[series.dates[row] for row in rows],
        intervals=[series.intervals[row] for row in rows] if series.intervals else (),
    )
