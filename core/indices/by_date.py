"""Tables with a row for each date and a column for each series."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from ..dates.calendars import Date
from ..dates.parsing import looks_like_date, month_or_season, parse_dates
from ..errors import TeleconnectError
from ..formats.names import unmarked
from .cells import Row
from .layout import TextSeries, year_of
from .numbers import is_blank, is_number

_ROLES = {
    "date": "date dates time datetime timestamp validtime period yyyymm yyyymmdd yearmonth datum "
    "fecha",
    "year": "year years yr yyyy jahr año ano année annee anno",
    "month": "month months mon mo mm seas season monat mes mês mois mese",
    "day": "day dy dd tag dia día jour",
    "position": "fid ogcfid id objectid band row",
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split()}
_AFTER_NAME = re.compile(r"\s+missing\b.*|\(=.*", re.IGNORECASE)


def read_by_date(rows: Sequence[Row], name: str, dated: bool = True) -> TextSeries:
    """With `dated` false, date columns are recognised but not read."""
    kinds = _typical_kinds(rows)
    header, body = _header_and_body(rows, kinds)
    width = max(len(row.cells) for row in body)
    _check_widths(header, body, len(kinds))
    columns = [list(cells) for cells in zip(*(_padded(row.cells, width) for row in body))]
    titles = _titles(header, width, kinds)
    roles = _roles(titles, columns, kinds)
    lines = [row.line for row in body]
    numeric = [c for c in range(width) if c not in roles and _holds_numbers(columns[c])]
    if not numeric:
        raise TeleconnectError("It has no column of numbers. Give each series a column.")
    parts = {role: columns[column] for column, role in reversed(roles.items())}
    dates = _dates(parts, lines) if dated else []
    return TextSeries(_names(titles, numeric, name), [columns[c] for c in numeric], lines, dates)


def _padded(cells: list[str], width: int) -> list[str]:
    return cells if len(cells) == width else cells + [""] * (width - len(cells))


def _kind(cell: str) -> str:
    if re.fullmatch(r"\d{1,4}([-/.:])\w{1,9}\1\d{1,4}\b.*", cell, re.ASCII):
        return "date"  # by its shape, so that a faulty one is reported as a date
    if is_blank(cell) or is_number(cell):
        return "number"
    if looks_like_date(cell) or re.fullmatch(r"[A-Za-z]{3,9}[-/ ]\d\d", cell):
        return "date"
    return "month" if month_or_season(cell) else "text"


def _role(title: str) -> str:
    words = re.findall(r"[^\W\d_]+", re.split(r"[(\[]", title.lower())[0])
    return "" if re.search(r"\d$", title) else _ROLE_OF.get("".join(words), "")


def series_title(name: str) -> str:
    """A name for a column that will be read back as a series, and not as part of the date."""
    return f"{name} series" if _role(name) or name.lower() == "geom" else name


def _typical_kinds(rows: Sequence[Row]) -> tuple[str, ...]:
    sample = rows[:: len(rows) // 200 + 1]
    shapes = [tuple(map(_kind, row.cells)) for row in reversed(sample)]
    counts = Counter(shape for shape in shapes if {"number", "date"} & set(shape))
    if not counts:
        raise TeleconnectError("It has no rows of numbers. Check that this is the right file.")
    return counts.most_common(1)[0][0]


def _header_and_body(rows: Sequence[Row], kinds: Sequence[str]) -> tuple[Row | None, list[Row]]:
    key = kinds.index("date") if "date" in kinds else next(
        column for column, kind in enumerate(kinds) if kind != "text"
    )  # fmt: skip

    def is_data(row: Row) -> bool:
        cell = row.cell(key)
        return (cell.isdigit() and kinds[key] == "number") or (
            _kind(cell) == kinds[key] and bool(cell)
        )

    full = (at for at, row in enumerate(rows) if is_data(row) and len(row.cells) >= len(kinds))
    first = next(full, 0)
    named = [
        at
        for at, row in enumerate(rows[:first])
        if len(row.cells) >= min(len(kinds), 2)
        and any(map(_role, row.cells))
        and not any(_kind(cell) == "date" for cell in row.cells)
    ]
    while not named and first and is_data(rows[first - 1]) and len(rows[first - 1].cells) > 1:
        first -= 1
    at = named[-1] if named else first - 1
    header = rows[at] if at >= 0 and len(rows[at].cells) >= min(len(kinds), 2) else None
    last = next((n for n in range(len(rows) - 1, at, -1) if is_data(rows[n])), at)
    body = []
    for n in range(at + 1, len(rows)):
        row = rows[n]
        cell = row.cell(key)
        if is_data(row) or (not cell and kinds[key] == "number" and n <= last):
            body.append(row)
        elif row.cells[0].startswith("#") or (header and row.cells == header.cells):
            continue
        elif any(map(is_number, row.cells)) and (n < last or re.match(r"\d", cell)):
            wanted = "a number" if kinds[key] == "number" else "a date such as 1982-01-31"
            raise TeleconnectError(f"'{cell}' in line {row.line} is not {wanted}. Correct it.")
    if not body:
        raise TeleconnectError("It has no rows of numbers. Check that this is the right file.")
    return header, body


def _check_widths(header: Row | None, body: Sequence[Row], usual: int) -> None:
    most = max(usual, len(header.cells)) if header and not header.spaced else usual
    for row in body:
        shifted = row.spaced and len(row.cells) != usual and min(usual - 1, len(row.cells)) > 1
        extra = (header or row.spaced) and any(map(is_number, row.cells[most:]))
        if shifted or extra:
            raise TeleconnectError(
                f"Line {row.line} has {len(row.cells)} cells where others have {usual}. "
                "Give every row the same columns, with -9999 for a missing value "
                "and a decimal point in numbers."
            )
    if header and not header.spaced and len(header.cells) < usual and _role(header.cells[0]):
        raise TeleconnectError(
            f"The rows have {usual} cells but the header in line {header.line} names "
            f"{len(header.cells)}. Name every column; if commas separate them, use decimal points."
        )


def _titles(header: Row | None, width: int, kinds: Sequence[str]) -> list[str]:
    titles = list(header.cells) if header else []
    if titles and titles[0].startswith("#"):
        titles = [title for title in (titles[0].lstrip("# "), *titles[1:]) if title]
    if header and header.spaced and len(titles) == len(kinds) - 1:
        titles = ["", ""] + titles[1:] if _role(titles[0]) == "date" else ["", *titles]
    elif header and header.spaced and len(titles) != len(kinds):
        titles = []
    elif len(titles) == len(kinds) - 1:  # R leaves the column of row names without a title
        titles = ["", *titles]
    return _padded([unmarked(_AFTER_NAME.sub("", title)) for title in titles[:width]], width)


def _roles(
    titles: Sequence[str], columns: Sequence[Sequence[str]], kinds: Sequence[str]
) -> dict[int, str]:
    """The columns that tell the date, by their names or else by what they hold."""
    roles = {column: _role(title) for column, title in enumerate(titles) if _role(title)}
    for column, kind in enumerate(kinds[: len(columns)]):
        if kind == "date" or (kind == "month" and roles.get(column, "date") == "date"):
            roles[column] = kind
    if 0 not in roles and not titles[0] and len(columns) > 1 and _counts_rows(columns[0]):
        roles[0] = "position"
    free = [column for column in range(len(columns)) if column not in roles]
    if len(free) > 1 and not {"date", "year"} & set(roles.values()):
        stamps = [cell.replace(",", ".") for cell in columns[free[0]]]
        if all(re.fullmatch(r"(1[6-9]|2[0-2])\d\d(\d\d|\d{4}|\.\d+)?", cell) for cell in stamps):
            if all(len(cell) == 4 for cell in stamps):
                roles[free.pop(0)] = "year"
            elif sorted(stamps) in (stamps, stamps[::-1]):
                roles[free.pop(0)] = "date"
    for role, top in (("month", 12), ("day", 31)):
        known = [columns[column] for column in roles if roles[column] != "position"]
        if "year" in roles.values() and role not in roles.values() and len(free) > 1:
            repeats = len(set(zip(*known))) < len(columns[0])
            if repeats and all(
                c.isdecimal() and len(c) < 3 and int(c) <= top for c in columns[free[0]]
            ):
                roles[free.pop(0)] = role
    return roles


def _counts_rows(cells: Sequence[str]) -> bool:
    return any(all(cell == str(n) for n, cell in enumerate(cells, start)) for start in (0, 1))


def _holds_numbers(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells[:: len(cells) // 500 + 1] if not is_blank(cell)]
    filled = filled or [cell for cell in cells if not is_blank(cell)]
    return 4 * sum(map(is_number, filled)) > len(filled)  # the rest are then reported as faults


def _names(titles: Sequence[str], numeric: Sequence[int], name: str) -> list[str]:
    """A title that repeats, as ANOM does after each region, takes the title before it."""
    counts = Counter(titles)
    names = []
    for column in numeric:
        title = titles[column] or name
        if titles[column] and counts[title] > 1 and column - 1 in numeric:
            title = title if titles[column - 1] == title else f"{titles[column - 1]}_{title}"
        names.append(title)
    return names


def _dates(parts: dict[str, list[str]], lines: Sequence[int]) -> list[Date]:
    places = [f"line {line}" for line in lines]
    whole = parts.get("date") or (parts.get("year") if "month" not in parts else None)
    if whole is None and "year" not in parts:
        if "month" not in parts:
            return []
        whole = parts["month"]
    if whole is not None and not ("month" in parts and all(map(year_of, whole))):
        return _decimal_years(whole) or parse_dates([_bare(cell) for cell in whole], places)
    years = parts.get("year") or whole or []
    days = parts.get("day") or ["1"] * len(lines)
    texts = [
        f"{_bare(year).zfill(4) if len(year) == 3 else _bare(year)}-{_bare(month)}-{_bare(day)}"
        for year, month, day in zip(years, parts["month"], days)
    ]
    for text, year, place in zip(texts, years, places):
        if len(year) < 3:
            raise TeleconnectError(
                f"'{text}' in {place} needs its year in four digits. Correct it."
            )
    return parse_dates(texts, places)


def _bare(cell: str) -> str:
    """Without the .0 that a spreadsheet may add to a whole number."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell)


def _decimal_years(cells: Sequence[str]) -> list[Date]:
    """Months written as 1982.042, 1982.125; told from 1982.01, 1982.02 by passing .12."""
    if not all(re.fullmatch(r"\d{4}([.,]\d+)?", cell, re.ASCII) for cell in cells):
        return []
    years = [float(cell.replace(",", ".")) for cell in cells]
    if max(year % 1 for year in years) > 0.121:
        return [Date(0).plus_months(int(year * 12 + 0.1)) for year in years]
    if all(year % 1 > 0.005 for year in years):  # a spreadsheet drops the last 0 of 1982.10
        return [Date(int(year), round(year % 1 * 100)) for year in years]
    return []
