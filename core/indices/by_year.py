"""Tables with a row for each year and a column for each month."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..dates.calendars import Date
from ..dates.parsing import month_number, month_or_season
from ..errors import TeleconnectError
from .cells import Row
from .layout import TextSeries, year_of
from .numbers import is_blank, is_number

_MOST_ROWS = 20_000  # no table of years is longer


class _Columns(NamedTuple):
    year: int
    months: dict[int, int]  # the column of each month


_PLAIN = _Columns(0, {month: month for month in range(1, 13)})


def read_by_year(rows: Sequence[Row], name: str) -> list[TextSeries]:
    """Each such table in the rows; none if they have another layout."""
    if len(rows) > _MOST_ROWS:
        return []
    headers = [
        (at, found) for at, row in enumerate(rows) if (found := _header(row, rows[at + 1 : at + 5]))
    ]
    if not headers:
        return [_headless(rows, name)] if _is_headless(rows) else []
    tables = []
    for (at, columns), end in zip(headers, [at for at, _ in headers[1:]] + [len(rows)]):
        title = "_".join(re.findall(r"\w+", " ".join(rows[at - 1].cells))) if at else ""
        if body := _year_rows(rows[at + 1 : end], columns):
            tables.append((title, body, columns))
    years = [row.cell(columns.year) for _, body, columns in tables for row in body]
    alike = all(columns == tables[0][2] for _, _, columns in tables)
    if len(tables) > 1 and alike and len(set(years)) == len(years):  # its header is repeated
        tables = [("", [row for _, body, _ in tables for row in body], tables[0][2])]
    return [
        _series(f"{name}_{title}" if title and len(tables) > 1 else name, body, columns)
        for title, body, columns in tables
    ]


def _year(cell: str) -> int:
    """0 if it is none. A spreadsheet may have given it a thousands separator."""
    year = year_of(re.sub(r"^([12])[,.\s'](?=\d{3}$)", r"\1", cell)) or 0
    return year if year < 9000 else 0


def _month_columns(cells: Sequence[str]) -> dict[int, int]:
    """Three or more months by name, in any order; else twelve numbers or seasons in a run."""
    named = [(month_number(cell), at) for at, cell in enumerate(cells) if cell[:1].isalpha()]
    named = [(month, at) for month, at in named if month]
    if len(dict(named)) == len(named) > 2:
        return dict(named)
    for start in range(min(len(cells) - 11, 3)):
        in_order = all(month_or_season(cells[start + n]) == n + 1 for n in range(12))
        if in_order and not (start and _year(cells[start - 1])):
            return {n + 1: start + n for n in range(12)}
    return {}


def _counts_years(cells: Sequence[str]) -> bool:
    """An annual mean such as 1.982 looks like a year, but the next is not a step away."""
    years = [year for year in map(_year, cells) if year]
    plain = any(year_of(cell) for cell in cells)
    return bool(years) and (plain or any(abs(a - b) == 1 for a, b in zip(years, years[1:])))


def _header(row: Row, below: Sequence[Row]) -> _Columns | None:
    if not (months := _month_columns(row.cells)):
        return None
    if row.spaced and len(months) == len(row.cells):  # the years have no title
        months = {month: at + 1 for month, at in months.items()}
    others = [at for at in range(max(months.values()) + 2) if at not in months.values()]
    years = [at for at in others if _counts_years([one.cell(at) for one in below])]
    if not years:
        return None
    order = list(months)
    if order != sorted(order) and all((b - a) % 12 == 1 for a, b in zip(order, order[1:])):
        raise TeleconnectError(
            f"The months in line {row.line} run across the new year, so it is not clear which "
            "year each belongs to. Start the columns with January."
        )
    return _Columns(years[0], months)


def _is_headless(rows: Sequence[Row]) -> bool:
    """NOAA PSL's layout: rows of a year and twelve values, with no names above them."""
    if any(map(_announces_years, rows[:3], rows[1:4])):
        return True
    full = [len(row.cells) == 13 and year_of(row.cells[0]) is not None for row in rows]
    if not any(full):
        return False
    years = [row.cells[0] for row, is_full in zip(rows, full) if is_full]
    above = rows[full.index(True) - 1].cells if not full[0] else []
    named = len(above) == 13 and not is_number(above[0])
    return not named and 2 * len(set(years)) > len(years) and 4 * sum(full) > len(rows)


def _announces_years(row: Row, following: Row) -> bool:
    two_years = len(row.cells) == 2 and all(map(year_of, row.cells))
    return two_years and len(following.cells) > 9 and year_of(following.cells[0]) is not None


def _headless(rows: Sequence[Row], name: str) -> TextSeries:
    first = next(
        at
        for at, row in enumerate(rows)
        if len(row.cells) > 2 and year_of(row.cells[0]) is not None
    )
    body, codes = list(rows[first:]), []
    for at, row in enumerate(body):
        if len(row.cells) == 1 and is_number(row.cells[0]) and not _year(row.cells[0]):
            body, codes = body[:at], row.cells  # the missing code, and free text after it
            break
    if not (body := _year_rows(body, _PLAIN)):
        raise TeleconnectError("It has no rows of a year and its values. Check the file.")
    for row in body:
        if len(row.cells) > 13:
            raise TeleconnectError(f"Line {row.line} has more than 12 values. Correct it.")
    return _series(name, body, _PLAIN, codes)


def _year_rows(rows: Sequence[Row], columns: _Columns) -> list[Row]:
    body = []
    for row in rows:
        values = [row.cells[at] for at in columns.months.values() if at < len(row.cells)]
        numbers, year = sum(is_number(v) or is_blank(v) for v in values), row.cell(columns.year)
        if _year(year) and (2 * numbers >= len(values) or not row.spaced):
            body.append(row)
        elif 2 * sum(map(is_number, values)) > len(columns.months) and not re.fullmatch(
            r"\D+", year
        ):
            raise TeleconnectError(
                f"'{year}' in line {row.line} is not a year of four digits. Correct it."
            )
    return body


def _series(
    name: str, body: Sequence[Row], columns: _Columns, codes: Sequence[str] = ()
) -> TextSeries:
    latest = max(_year(row.cell(columns.year)) for row in body)
    for row in body:
        short = len(row.cells) <= max(columns.months.values())
        if row.spaced and short and _year(row.cell(columns.year)) != latest:
            raise TeleconnectError(
                f"Line {row.line} has fewer than {len(columns.months)} values, and spaces do not "
                "show which months are missing. Put -9999 in their places."
            )
    places = [(row, month, at) for row in body for month, at in columns.months.items()]
    return TextSeries(
        [name],
        [[row.cell(at) for row, _, at in places]],
        [row.line for row, _, _ in places],
        [Date(_year(row.cell(columns.year)), month) for row, month, _ in places],
        codes,
    )


def is_whole(text: str) -> bool:
    """For downloads: a PSL file has its missing code after its years; others end a line."""
    lines = [line.split() for line in text.splitlines() if line.strip()]
    if lines and len(lines[0]) == 2 and all(map(year_of, lines[0])):
        return any(len(cells) == 1 and cells[0].startswith("-9") for cells in lines)
    return bool(lines) and (len(lines[-1]) == 13 or text.endswith("\n"))
