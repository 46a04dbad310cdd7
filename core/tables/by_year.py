"""Tables with a row for each year and a column for each month."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..calendars import Date
from ..datetext import month_or_season
from ..errors import TeleconnectError
from .cells import Row
from .layout import TextSeries, year_of
from .numbers import is_blank, is_number


def read_by_year(rows: Sequence[Row], name: str) -> list[TextSeries]:
    """Each such table in the rows; none if they have another layout."""
    sample = rows[:: len(rows) // 200 + 1]
    if len(rows) > 20_000 or not any(len(row.cells) > 11 for row in rows):
        return []
    headers = [(at, start) for at, row in enumerate(rows) if (start := _january(row)) is not None]
    headers = [
        (at, start)
        for at, start in headers
        if any(_has_year(row, max(start, 1) - 1) for row in rows[at + 1 : at + 5])
    ]
    if not headers:
        return [_headless(rows, name)] if _is_headless(sample, rows) else []
    tables = []
    ends = [at for at, _ in headers[1:]] + [len(rows)]
    for (at, start), end in zip(headers, ends):
        body = _year_rows(rows[at + 1 : end], max(start, 1) - 1)
        title = "_".join(re.findall(r"\w+", " ".join(rows[at - 1].cells))) if at else ""
        if body:
            tables.append((title, body, max(start, 1)))
    years = [row.cell(start - 1) for _, body, start in tables for row in body]
    if len(tables) > 1 and len(set(years)) == len(years):  # one table, its header repeated
        tables = [("", [row for _, body, _ in tables for row in body], tables[0][2])]
    return [
        _series(f"{name}_{title}" if title and len(tables) > 1 else name, body, start)
        for title, body, start in tables
    ]


def _january(row: Row) -> int | None:
    """Where a header's twelve months begin."""
    for start in range(min(len(row.cells) - 11, 3)):
        in_order = all(month_or_season(row.cells[start + n]) == n + 1 for n in range(12))
        if in_order and not (start and year_of(row.cells[start - 1])):
            return start
    return None


def _is_headless(sample: Sequence[Row], rows: Sequence[Row]) -> bool:
    """NOAA PSL's layout: rows of a year and twelve values, with no names above them."""
    if any(map(_announces_years, rows[:3], rows[1:4])):
        return True
    full = [len(row.cells) == 13 and year_of(row.cells[0]) is not None for row in rows]
    if not any(full):
        return False
    years = [row.cells[0] for row, is_full in zip(rows, full) if is_full]
    above = rows[full.index(True) - 1].cells if not full[0] else []
    named = len(above) == 13 and not is_number(above[0])
    return not named and 2 * len(set(years)) > len(years) and 4 * sum(full) > len(sample)


def _announces_years(row: Row, following: Row) -> bool:
    two_years = len(row.cells) == 2 and _has_year(row, 0) and _has_year(row, 1)
    return two_years and len(following.cells) > 2 and following.cells[0] == row.cells[0]


def _headless(rows: Sequence[Row], name: str) -> TextSeries:
    first = next(at for at, row in enumerate(rows) if len(row.cells) > 2 and _has_year(row, 0))
    body, codes = list(rows[first:]), []
    for at, row in enumerate(body):
        if len(row.cells) == 1 and is_number(row.cells[0]) and not _has_year(row, 0):
            body, codes = body[:at], row.cells  # the missing code, and free text after it
            break
    body = _year_rows(body, 0)
    for row in body:
        if len(row.cells) > 13:
            raise TeleconnectError(f"Line {row.line} has more than 12 values. Correct it.")
    return _series(name, body, 1, codes)


def _has_year(row: Row, column: int) -> bool:
    return 0 < (year_of(row.cell(column)) or 0) < 9000


def _year_rows(rows: Sequence[Row], column: int) -> list[Row]:
    body = []
    for row in rows:
        values = row.cells[column + 1 :]
        numbers = sum(is_number(cell) or is_blank(cell) for cell in values)
        if _has_year(row, column) and 2 * numbers >= len(values):
            body.append(row)
        elif numbers > 6 and not re.fullmatch(r"\D+", row.cell(column)):
            raise TeleconnectError(
                f"'{row.cell(column)}' in line {row.line} is not a year of four digits. Correct it."
            )
    return body


def _series(name: str, body: Sequence[Row], start: int, codes: Sequence[str] = ()) -> TextSeries:
    latest = max(row.cell(start - 1) for row in body)
    for row in body:
        if row.spaced and len(row.cells) < start + 12 and row.cell(start - 1) != latest:
            raise TeleconnectError(
                f"Line {row.line} has fewer than 12 values, and spaces do not show which months "
                "are missing. Put -9999 in their places."
            )
    places = [(row, month) for row in body for month in range(12)]
    return TextSeries(
        [name],
        [[row.cell(start + month) for row, month in places]],
        [row.line for row, _ in places],
        [Date(year_of(row.cell(start - 1)) or 0, month + 1) for row, month in places],
        codes,
    )


def is_whole(text: str) -> bool:
    """For downloads: a PSL file has its missing code after its years; others end a line."""
    lines = [line.split() for line in text.splitlines() if line.strip()]
    if lines and len(lines[0]) == 2 and all(map(year_of, lines[0])):
        return any(len(cells) == 1 and cells[0].startswith("-9") for cells in lines)
    return bool(lines) and (len(lines[-1]) == 13 or text.endswith("\n"))
