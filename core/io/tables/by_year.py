"""Tables with a row for each year and a column for each month.

    Year  Jan  Feb  ...  Dec
    1982  1.2  0.3  ... -2.2

`month_columns` finds the columns where there is a header, and `bare_years` where there is none.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...errors import TeleconnectError, listing
from ...time.calendars import Date
from ...time.months import month_or_season, seasons_named
from .bare_years import columns_without_header
from .cells import Row
from .identities import window_of_labels
from .keys import is_key_title, rows_by_key
from .layout import TextSeries, column_label, has_digit, title_at, year_of
from .month_columns import YearColumns, columns_of_header, has_year, read_year
from .numbers import is_blank, is_number

_LONG_TABLE = 20_000  # rows; of a longer table, only the top is searched for month names
_TOP_ROWS = 200
_ROWS_UNDER_HEADER = 4  # are looked at to confirm it

_WORD = re.compile(r"\w+")
_COMMENT_OR_SUMMARY = re.compile(r"#|(total|sum|mean|average)$")


class _Block(NamedTuple):
    """One header and the years under it. A file may have several, each with a `title` above it."""

    title: str
    body: list[Row]
    columns: YearColumns


def read_by_year(rows: Sequence[Row], name: str) -> list[TextSeries]:
    """Read a monthly series from each such table in the rows; none if they have another layout.

    name: for the series. If there are several tables, the line above each one's header is added.
    """
    headers = _find_headers(rows)
    if not headers:
        return _read_without_header(rows, name)
    blocks = _blocks_under(headers, rows)
    if _are_one_table(blocks):
        body = []
        for block in blocks:
            body += block.body
        return _series_by_key(name, body, blocks[0].columns)

    series = []
    for block in blocks:
        block_name = f"{name}_{block.title}" if block.title and len(blocks) > 1 else name
        series += _series_by_key(block_name, block.body, block.columns)
    return series


def refuse_years_across(rows: Sequence[Row]) -> None:
    """Refuse a table that is the other way round.

    Month  1982  1983  1984
    Jan     1.2  -3.5   0.2
    """
    for place, row in enumerate(rows[:_TOP_ROWS]):
        if not _are_consecutive_years(row.cells[1:]):
            continue
        months = {month_or_season(below.cells[0]) for below in _rows_under(rows, place)}
        if len(months) == _ROWS_UNDER_HEADER and all(months):
            raise TeleconnectError(
                f"It has a column for each year (line {row.line}) and a row for each month. "
                "Transpose it, so that each year has a row."
            )


def is_complete_download(text: str) -> bool:
    """Return whether a downloaded index has come to its end.

    A file of NOAA PSL has its missing-value code after its years. Any other must end with a full
    year or a line break.
    """
    lines = [line.split() for line in text.splitlines() if line.strip()]
    if not lines:
        return False
    is_psl_file = len(lines[0]) == 2 and all(map(year_of, lines[0]))
    if is_psl_file:
        return any(len(cells) == 1 and cells[0].startswith("-9") for cells in lines)
    return len(lines[-1]) == 13 or text.endswith("\n")


def _rows_under(rows: Sequence[Row], place: int) -> Sequence[Row]:
    return rows[place + 1 : place + 1 + _ROWS_UNDER_HEADER]


def _are_consecutive_years(cells: Sequence[str]) -> bool:
    years = [year for year in map(year_of, cells) if year]
    steps = {later - earlier for earlier, later in zip(years, years[1:])}
    return len(years) == len(cells) and steps in ({1}, {-1})


def _find_headers(rows: Sequence[Row]) -> dict[int, YearColumns]:
    """Return the columns of each header, by its place among the rows."""
    searched = rows if len(rows) <= _LONG_TABLE else rows[:_TOP_ROWS]
    headers = {}
    for place, row in enumerate(searched):
        columns = columns_of_header(row, _rows_under(rows, place))
        if columns:
            headers[place] = columns
    return headers


def _blocks_under(headers: dict[int, YearColumns], rows: Sequence[Row]) -> list[_Block]:
    starts = list(headers)
    ends = [*starts[1:], len(rows)]
    blocks = []
    for start, end in zip(starts, ends):
        line_above = rows[start - 1].joined if start > 0 else ""
        title = "_".join(_WORD.findall(line_above))
        body = _year_rows(rows[start + 1 : end], headers[start])
        if body:
            blocks.append(_Block(title, body, headers[start]))
    return blocks


def _are_one_table(blocks: Sequence[_Block]) -> bool:
    """Return whether blocks only repeat a header: their columns agree, and no year comes twice."""
    if len(blocks) < 2:
        return False
    first = blocks[0].columns
    keys_and_years = []
    for block in blocks:
        if block.columns.year != first.year or block.columns.months != first.months:
            return False
        keys_and_years += [tuple(row.cells[: first.year + 1]) for row in block.body]
    return len(set(keys_and_years)) == len(keys_and_years)


def _read_without_header(rows: Sequence[Row], name: str) -> list[TextSeries]:
    columns = columns_without_header(rows)
    if not columns:
        return []
    start = next(
        place
        for place, row in enumerate(rows)
        if len(row.cells) > 2 and has_year(row, columns.year)
    )
    data_rows, missing_codes = _split_at_missing_code(rows[start:])
    body = _year_rows(data_rows, columns)
    if not body:
        raise TeleconnectError("It has no rows of a year and its values. Check the file.")
    for row in body:
        if len(row.cells) > len(columns.titles):
            raise TeleconnectError(f"Line {row.line} has more values than the others. Correct it.")
    if _has_coverage_rows(body):
        values = _monthly_series(name, body[0::2], columns, missing_codes)
        coverage = _monthly_series(name, body[1::2], columns, missing_codes)
        return [values, coverage]
    return _series_by_key(name, body, columns, missing_codes)


def _split_at_missing_code(rows: Sequence[Row]) -> tuple[Sequence[Row], list[str]]:
    """Return the rows above a number that stands alone, and that number, if there is one.

    NOAA PSL puts its missing-value code there, and free text after it.
    """
    for place, row in enumerate(rows):
        if len(row.cells) == 1 and is_number(row.cells[0]) and not read_year(row.cells[0]):
            return rows[:place], row.cells
    return rows, []


def _has_coverage_rows(body: Sequence[Row]) -> bool:
    """Return whether each year's row is followed by the percentage of the area that has data.

    CRU writes its temperatures so. Only the first row ends with an annual value:

        1982  0.05  0.01  ...  0.25  0.03
        1982    81    80  ...    82
    """
    if len(body) % 2:
        return False
    for values, coverage in zip(body[0::2], body[1::2]):
        same_year = values.cells[0] == coverage.cells[0]
        if not (same_year and len(values.cells) == 14 and len(coverage.cells) == 13):
            return False
    return True


def _year_rows(rows: Sequence[Row], columns: YearColumns) -> list[Row]:
    """Pick the rows of a year and its values from among notes and totals.

    A row of values with a faulty year is refused, unless it has a label such as 'Max' there.
    """
    body = []
    for row in rows:
        if _COMMENT_OR_SUMMARY.match(row.cells[0].lower()) and not has_year(row, columns.year):
            continue
        if row.spaced and row.cell(columns.year + 1) in ("*", "**"):
            row = _without_footnote_star(row, columns)
        values = [row.cell(column) for column in columns.months.values() if column < len(row.cells)]
        readable_count = sum(is_number(value) or is_blank(value) for value in values)
        is_sentence = row.spaced and 2 * readable_count < len(values)
        if columns.year_in(row) and not is_sentence:
            body.append(row)
            continue
        year_cell = row.cell(columns.year)
        is_label = year_cell != "" and not has_digit(year_cell)
        has_values = 2 * sum(map(is_number, values)) > len(columns.months)
        if has_values and not is_label:
            raise TeleconnectError(
                f"'{year_cell}' in line {row.line} is not a year of four digits. Correct it."
            )
    return body


def _without_footnote_star(row: Row, columns: YearColumns) -> Row:
    """Drop the star in '2005 * 1.2 0.3 ...' if the row has a cell too many.

    In a row of the usual width it is a missing January. In a short row it could be either.
    """
    width = len(columns.titles)
    if len(row.cells) < width and columns.year_in(row):
        raise TeleconnectError(
            f"The star in line {row.line} may mark the year or a missing month. Remove it, or "
            "put -9999 in its place."
        )
    if len(row.cells) <= width:
        return row
    star = columns.year + 1
    return row._replace(cells=row.cells[:star] + row.cells[star + 1 :])


def _series_by_key(
    name: str, body: Sequence[Row], columns: YearColumns, missing_codes: Sequence[str] = ()
) -> list[TextSeries]:
    """Return a series for each station in rows such as Lodwar 1982 3.1 ..., or else just one."""
    candidates = _key_candidates(body, columns)
    years = [columns.year_in(row) for row in body]
    lines = [row.line for row in body]
    groups = rows_by_key(candidates, columns.titles, years, lines)
    other_titles = _other_numeric_titles(body, columns, candidates if len(groups) > 1 else ())
    _refuse_untitled_months(other_titles, len(columns.months))
    left_out = dict.fromkeys(other_titles, "not a month")

    all_series = []
    for key, places in groups.items():
        key_rows = [body[place] for place in places]
        series = _monthly_series(key or name, key_rows, columns, missing_codes)
        all_series.append(replace(series, left_out=left_out))
    return all_series


def _key_candidates(body: Sequence[Row], columns: YearColumns) -> dict[int, list[str]]:
    """Return the columns of text, those titled as keys, and untitled ones before the year."""
    candidates = {}
    for column, title in enumerate(columns.titles):
        if column == columns.year or column in columns.months.values():
            continue
        cells = [row.cell(column) for row in body]
        is_text = not any(map(is_number, cells)) and not all(map(is_blank, cells))
        if is_text or is_key_title(title) or (column < columns.year and not title):
            candidates[column] = cells
    return candidates


def _other_numeric_titles(
    body: Sequence[Row], columns: YearColumns, key_columns: Collection[int]
) -> list[str]:
    """Return the titles of the columns of numbers beside the months, such as Annual."""
    used_columns = {columns.year, *columns.months.values(), *key_columns}
    width = max(len(row.cells) for row in body)
    titles = []
    for column in range(width):
        if column not in used_columns and any(is_number(row.cell(column)) for row in body):
            titles.append(column_label(columns.titles, column))
    return titles


def _refuse_untitled_months(other_titles: Sequence[str], month_count: int) -> None:
    """Refuse a table that lacks some months, and has enough unknown columns to be them."""
    unknown = [title for title in other_titles if not (is_key_title(title) or seasons_named(title))]
    if month_count < 12 <= month_count + len(unknown):
        quoted = listing(f"'{title}'" for title in unknown)
        raise TeleconnectError(
            f"Only {month_count} of its columns are titled as months, and {quoted} may be the "
            "others. Title the months Jan to Dec, and remove the columns that are not months."
        )


def _monthly_series(
    name: str, body: Sequence[Row], columns: YearColumns, missing_codes: Sequence[str]
) -> TextSeries:
    """String the years of one series together. Only the latest may stop short at a space."""
    years = [columns.year_in(row) for row in body]
    latest_year = max(years)
    last_month_column = max(columns.months.values())
    cells = []
    lines = []
    dates = []
    for row, year in zip(body, years):
        if row.spaced and len(row.cells) <= last_month_column and year != latest_year:
            raise TeleconnectError(
                f"Line {row.line} has fewer than {len(columns.months)} values, and spaces do not "
                "show which months are missing. Put -9999 in their places."
            )
        for month, column in columns.months.items():
            cells.append(row.cell(column))
            lines.append(row.line)
            dates.append(Date(year, month))
    labels = [title_at(columns.titles, column) for column in columns.months.values()]
    return TextSeries([name], [cells], lines, dates, missing_codes, window=window_of_labels(labels))
