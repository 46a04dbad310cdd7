"""Tables with a row for each year and a column for each month."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...errors import TeleconnectError, listing
from ...time.calendars import Date
from ...time.intervals import MONTH_NAMES
from ...time.months import month_number, month_or_season, seasons_named
from .bare_years import first_month
from .cells import Row
from .identities import window_of_labels
from .keys import is_key_title, rows_by_key
from .layout import TextSeries, column_label, year_of
from .numbers import is_blank, is_number
from .roles import role_of

_MOST_ROWS = 20_000  # of a longer table, only the top is searched for month names
_TOP = 200
_PROSE = {"the", "of", "and", "from", "for", "in", "to", "with"}


class _Columns(NamedTuple):
    year: int
    months: dict[int, int]  # the column of each month
    titles: Sequence[str] = ()


def read_by_year(rows: Sequence[Row], name: str) -> list[TextSeries]:
    """Each such table in the rows; none if they have another layout."""
    searched = rows if len(rows) <= _MOST_ROWS else rows[:_TOP]
    headers = [
        (at, found)
        for at, row in enumerate(searched)
        if (found := _header(row, rows[at + 1 : at + 5]))
    ]
    if not headers:
        return _headless(rows, name)
    tables = []
    for (at, columns), end in zip(headers, [at for at, _ in headers[1:]] + [len(rows)]):
        title = "_".join(re.findall(r"\w+", " ".join(rows[at - 1].cells))) if at else ""
        if body := _year_rows(rows[at + 1 : end], columns):
            tables.append((title, body, columns))
    years = [tuple(row.cells[: columns.year + 1]) for _, body, columns in tables for row in body]
    alike = all(columns[:2] == tables[0][2][:2] for _, _, columns in tables)
    if len(tables) > 1 and alike and len(set(years)) == len(years):  # its header is repeated
        tables = [("", [row for _, body, _ in tables for row in body], tables[0][2])]
    return [
        series
        for title, body, columns in tables
        for series in _keyed(
            f"{name}_{title}" if title and len(tables) > 1 else name, body, columns
        )
    ]


def refuse_years_across(rows: Sequence[Row]) -> None:
    """For a table that is the other way round."""
    for at, row in enumerate(rows[:_TOP]):
        years = [year_of(cell) or 0 for cell in row.cells[1:]]
        if len(years) > 1 and {b - a for a, b in zip(years, years[1:])} in ({1}, {-1}):
            months = [month_or_season(one.cells[0]) for one in rows[at + 1 : at + 5]]
            if all(years) and len(set(months)) == 4 and all(months):
                raise TeleconnectError(
                    f"It has a column for each year (line {row.line}) and a row for each month. "
                    "Transpose it, so that each year has a row."
                )


def _year(cell: str) -> int:
    """0 if it is none. A spreadsheet may have given it a thousands separator."""
    year = year_of(re.sub(r"^([12])[,.\s'](?=\d{3}$)", r"\1", cell)) or 0
    return year if year < 9000 else 0


def _month_columns(cells: Sequence[str]) -> dict[int, int]:
    """Three or more months by name, in any order; else a run of twelve numbers or seasons."""
    named = [(month_number(cell), at) for at, cell in enumerate(cells) if cell[:1].isalpha()]
    named = [(month, at) for month, at in named if month]
    if len(dict(named)) == len(named) > 2:
        return _with_misspelt(dict(named), cells)
    for start in range(min(len(cells) - 11, 3)):
        in_order = all(month_or_season(cells[start + n]) == n + 1 for n in range(12))
        goes_on = _at(cells, start + 12) == "13"  # so they number days, weeks or stations
        if in_order and not goes_on and not (start and _year(cells[start - 1])):
            return {n + 1: start + n for n in range(12)}
    for start in range(min(len(cells) - 11, 3)):
        if not start or month_or_season(cells[start]) < 2 or role_of(cells[start - 1]) != "year":
            continue
        months = [month_or_season(cell) for cell in cells[start : start + 12]]
        if months == [(months[0] + n - 1) % 12 + 1 for n in range(12)]:
            return {month: start + n for n, month in enumerate(months)}
    return {}


def _with_misspelt(months: dict[int, int], cells: Sequence[str]) -> dict[int, int]:
    """Mai between Apr and Jun is May, and Dez after Nov is December: neither may be dropped."""
    starts = {at - month + 1 for month, at in months.items()}
    start = min(starts)
    if len(starts) > 1 or len(months) < 6 or start < 0 or len(cells) < start + 12:
        return months
    others = {n: cells[start + n - 1].lower() for n in range(1, 13) if n not in months}
    inside = any(min(months) < n < max(months) for n in others)
    alike = all(cell[:1] == MONTH_NAMES[n - 1][0] for n, cell in others.items())
    fits = (inside or alike) and all(cell[:1].isalpha() for cell in others.values())
    return {n: start + n - 1 for n in range(1, 13)} if fits else months


def _is_run_of_years(cells: Sequence[str]) -> bool:
    years = list(map(_year, cells))
    return 2 * sum(abs(a - b) == 1 for a, b in zip(years, years[1:])) >= len(years)


def _counts_years(cells: Sequence[str]) -> bool:
    """An annual mean such as 1.982 looks like a year, but the next is not a step away."""
    years = [year for year in map(_year, cells) if year]
    plain = any(year_of(cell) for cell in cells)
    return bool(years) and (plain or any(abs(a - b) == 1 for a, b in zip(years, years[1:])))


def _at(titles: Sequence[str], column: int) -> str:
    return titles[column] if column < len(titles) else ""


def _header(row: Row, below: Sequence[Row]) -> _Columns | None:
    if row.spaced or len(row.cells) == 1:  # it may have a comment mark, or commas that rows lack
        words = re.split(r"[\s,;]+", " ".join(row.cells).strip("#%,; "))
        row = row._replace(cells=words, spaced=True) if len(words) > 11 else row
    if not (months := _month_columns(row.cells)):
        return None
    titles = row.cells
    year_first = not any(map(role_of, titles)) or _is_run_of_years([one.cell(0) for one in below])
    if row.spaced and min(months.values()) == 0 and year_first:
        titles = ["", *titles]  # the years have no title
        months = {month: at + 1 for month, at in months.items()}
    others = [at for at in range(max(months.values()) + 2) if at not in months.values()]
    years = [at for at in others if _counts_years([one.cell(at) for one in below])]
    if not years:
        return None
    # A station's number or height may have four digits too.
    titled = [
        at for at in years if role_of(_at(titles, at)) == "year" and at < min(months.values())
    ]
    years = titled + sorted(years, key=lambda at: is_key_title(_at(titles, at)))
    order = list(months)
    falls = sum(later < earlier for earlier, later in zip(order, order[1:]))
    if falls == 1 and order[-1] < order[0]:
        raise TeleconnectError(
            f"The months in line {row.line} run across the new year, as in a water year, so it "
            "is not clear which year each belongs to. Give each calendar year a row, and start the "
            "columns with January."
        )
    return _Columns(years[0], months, titles)


def _bare_columns(rows: Sequence[Row]) -> _Columns | None:
    """For rows of a year and twelve values, perhaps after a key, with no names above them."""
    announced = any(map(_announces_years, rows[:3], rows[1:4]))  # as NOAA PSL does
    for year in (0, 1):
        found = [row for row in rows if len(row.cells) > year + 12 and _year_at(row, year)]
        cells = [row.cell(year) for row in found]
        if not found or not (any(map(year_of, cells)) or _is_run_of_years(cells)):
            continue
        widths = Counter(len(row.cells) for row in found)
        width = max(widths, key=lambda width: (3 * widths[width] > len(found), width))
        full = [row for row in found if len(row.cells) == width]
        above = rows[: rows.index(found[0])]
        named = any(_names_columns(row, width) for row in above[-2:])
        once = 2 * len({tuple(row.cells[: year + 1]) for row in full}) > len(full)
        keyed = not year or len({row.cells[0] for row in full}) <= len(full) / 2
        data = sum(len(row.cells) > 1 and is_number(row.cell(year)) for row in rows)
        fits = announced or (not named and once and keyed and 4 * len(full) > data)
        if fits and (start := first_month(full, year)):
            return _Columns(year, {n + 1: start + n for n in range(12)}, [""] * width)
    return _Columns(0, {n: n for n in range(1, 13)}, [""] * 13) if announced else None


def _year_at(row: Row, column: int) -> bool:
    return bool(_year(row.cell(column))) and not row.cells[0].startswith("#")


def _names_columns(row: Row, width: int) -> bool:
    words = row.cells if len(row.cells) > 1 else row.cells[0].split()
    words = [word for word in (words[0].lstrip("#"), *words[1:]) if word]
    if len(words) < width - 1 or is_number(words[0]) or _PROSE & set(words):
        return False
    return bool(role_of(words[0])) or (len(words) <= width and not row.cells[0].startswith("#"))


def _announces_years(row: Row, following: Row) -> bool:
    two_years = len(row.cells) == 2 and all(map(year_of, row.cells))
    return two_years and len(following.cells) > 9 and year_of(following.cells[0]) is not None


def _headless(rows: Sequence[Row], name: str) -> list[TextSeries]:
    if not (columns := _bare_columns(rows)):
        return []
    first = next(
        at for at, row in enumerate(rows) if len(row.cells) > 2 and _year_at(row, columns.year)
    )
    body, codes = list(rows[first:]), []
    for at, row in enumerate(body):
        if len(row.cells) == 1 and is_number(row.cells[0]) and not _year(row.cells[0]):
            body, codes = body[:at], row.cells  # the missing code, and free text after it
            break
    if not (body := _year_rows(body, columns)):
        raise TeleconnectError("It has no rows of a year and its values. Check the file.")
    for row in body:
        if len(row.cells) > len(columns.titles):
            raise TeleconnectError(f"Line {row.line} has more values than the others. Correct it.")
    pairs = list(zip(body[::2], body[1::2]))
    # CRU follows each year's row with a shorter one: the percentage of the area that has data.
    if 2 * len(pairs) == len(body) and all(
        a.cells[0] == b.cells[0] and len(a.cells) == len(b.cells) + 1 == 14 for a, b in pairs
    ):
        return [_series(name, body[start::2], columns, codes) for start in (0, 1)]
    return _keyed(name, body, columns, codes)


def _keyed(
    name: str, body: Sequence[Row], columns: _Columns, codes: Sequence[str] = ()
) -> list[TextSeries]:
    keys = {}
    for at, title in enumerate(columns.titles):
        if at != columns.year and at not in columns.months.values():
            cells = [row.cell(at) for row in body]
            text = not any(map(is_number, cells)) and not all(map(is_blank, cells))
            if text or is_key_title(title) or (at < columns.year and not title):
                keys[at] = cells
    years = [_year(row.cell(columns.year)) for row in body]
    groups = rows_by_key(keys, columns.titles, years, [row.line for row in body])
    left_out = _other_numbers(body, columns, keys if len(groups) > 1 else {})
    return [
        replace(
            _series(key or name, [body[row] for row in rows], columns, codes), left_out=left_out
        )
        for key, rows in groups.items()
    ]


def _other_numbers(body: Sequence[Row], columns: _Columns, keys: Collection[int]) -> dict[str, str]:
    """The titles of the columns of numbers beside the months. None of them may be a month too."""
    places = columns.months.values()
    others = [
        at
        for at in range(max(len(row.cells) for row in body))
        if at != columns.year and at not in places and at not in keys
        if any(is_number(row.cell(at)) for row in body)
    ]
    titles = [column_label(columns.titles, at) for at in others]
    unknown = [title for title in titles if not (is_key_title(title) or seasons_named(title))]
    if len(places) < 12 <= len(places) + len(unknown):
        quoted = listing(f"'{title}'" for title in unknown)
        raise TeleconnectError(
            f"Only {len(places)} of its columns are titled as months, and {quoted} may be the "
            "others. Title the months Jan to Dec, and remove the columns that are not months."
        )
    return dict.fromkeys(titles, "not a month")


def _year_rows(rows: Sequence[Row], columns: _Columns) -> list[Row]:
    body = []
    for row in rows:
        if re.match(r"#|(total|sum|mean|average)$", row.cells[0].lower()) and not _year_at(
            row, columns.year
        ):
            continue
        if row.spaced and re.fullmatch(r"\*\*?", row.cell(columns.year + 1)):
            row = _without_star(row, columns)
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


def _without_star(row: Row, columns: _Columns) -> Row:
    """A star that stands apart after the year is a footnote mark if the row has a cell too many."""
    if len(row.cells) < len(columns.titles) and _year(row.cell(columns.year)):
        raise TeleconnectError(
            f"The star in line {row.line} may mark the year or a missing month. Remove it, or "
            "put -9999 in its place."
        )
    if len(row.cells) <= len(columns.titles):
        return row
    return row._replace(cells=row.cells[: columns.year + 1] + row.cells[columns.year + 2 :])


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
        window=window_of_labels(_at(columns.titles, at) for at in columns.months.values()),
    )


def is_whole(text: str) -> bool:
    """For downloads: a PSL file has its missing code after its years; others end a line."""
    lines = [line.split() for line in text.splitlines() if line.strip()]
    if lines and len(lines[0]) == 2 and all(map(year_of, lines[0])):
        return any(len(cells) == 1 and cells[0].startswith("-9") for cells in lines)
    return bool(lines) and (len(lines[-1]) == 13 or text.endswith("\n"))
