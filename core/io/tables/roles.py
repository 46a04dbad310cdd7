"""Which columns of a table tell the date, and the dates that they tell."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import repeat

import numpy as np

from ...errors import TeleconnectError, listing
from ...time.calendars import GREGORIAN, Date, date_of_day, day_number
from ...time.counts import counted_stamps, second_year
from ...time.months import month_number
from ...time.parsing import looks_like_date, parse_dates
from ...time.stamps import Stamps
from .bookkeeping import is_id
from .keys import is_key_title
from .layout import year_of
from .numbers import are_whole, is_blank, is_number, numbers_or_nan

_ROLES = {
    "date": "date dates time datetime timestamp validtime period yyyymm yyyymmdd yearmonth datum "
    "fecha",
    "year": "year years yr yyyy jahr año ano años anos année annee anno jaar",
    "month": "month months mon mo mm seas season monat mes mês meses mois mese maand",
    "day": "day dy dd tag dia día dias días jour giorno dag",
    "position": "fid ogcfid id objectid band row",
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split()}
# These titles may also be a series', as HR is of humidity, so they count only where needed.
_DAY_OF_YEAR = re.compile(r"d\W?o\W?y|ddd|[jy]_?day|(jul(ian)?|year)[\W_]*(day)?|day.?of.?year")
_HOUR = re.compile(r"h|hh|hr|hour|time")
_OTHER_STEP = re.compile(r"w(ee)?k|pentad|de[ck]ade?|half|quarter|qtr")
_COUNTS = {"week": "w(ee)?k", "pentad": "pentad", "dekad": "de[ck]ade?", "quarter": "quarter|qtr|q"}
_LARGEST = {"month": 12, "day": 31, "day of year": 366}
_END = re.compile(r"|.*(?<![a-z])(ende?|stop|to|until|bis|fin)(?![a-z]).*|end_?date")


def _bare_title(title: str) -> str:
    return re.split(r"[(\[]", title.lower())[0].strip()


def role_of(title: str) -> str:
    """'date', 'year', 'month', 'day' or 'position'; empty for any other title."""
    words = re.findall(r"[^\W\d_]+", _bare_title(title))
    return "" if re.search(r"\d$", title) else _ROLE_OF.get("".join(words), "")


def is_about_time(title: str) -> bool:
    """Whether a title could stand over a part of the date."""
    patterns = (_DAY_OF_YEAR, _HOUR, _OTHER_STEP)
    return bool(role_of(title)) or any(one.fullmatch(_bare_title(title)) for one in patterns)


def find_roles(
    titles: Sequence[str], columns: Sequence[Sequence[str]], kinds: Sequence[str]
) -> dict[int, str]:
    """The columns that tell the date, by their names or else by what they hold."""
    roles = {column: role_of(title) for column, title in enumerate(titles) if role_of(title)}
    for column, kind in enumerate(kinds[: len(columns)]):
        dating = kind == "date" or (kind == "month" and roles.get(column, "date") == "date")
        if dating and not is_key_title(titles[column]):
            roles[column] = kind
    roles = _borne_out(roles, columns, kinds)
    for column, title in enumerate(titles):
        if column not in roles and is_id(title, numbers_or_nan(columns[column][:200])):
            roles[column] = "position"
    if 0 not in roles and not titles[0] and len(columns) > 1 and _counts_rows(columns[0]):
        roles[0] = "position"
    free = [
        column
        for column in range(len(columns))
        if column not in roles
        and not is_key_title(titles[column])
        and kinds[column : column + 1] != ("text",)
    ]
    if len(free) > 1 and not {"date", "year"} & set(roles.values()):
        for column in free:
            following = columns[column + 1] if column + 1 in free else []
            if role := _untitled_role(columns[column], following, is_first=column == free[0]):
                roles[column] = role
                # The month and the day follow the year, wherever that stands.
                free = [c for c in free if c > column] + [c for c in free if c < column]
                break
    _add_finer_roles(roles, free, titles, columns)
    for column in [c for c in free if roles.get(c - 1) == "date" and c not in roles]:
        if _END.fullmatch(titles[column].lower()) and _are_ends(*columns[column - 1 : column + 1]):
            roles[column] = "end"
    return roles


def _borne_out(
    roles: dict[int, str], columns: Sequence[Sequence[str]], kinds: Sequence[str]
) -> dict[int, str]:
    """The roles less those that a column's cells belie, as rain at a station called Day does.

    A table's only column of dates keeps its role whatever it holds, so that a fault is reported.
    """
    written = [column for column in roles if kinds[column : column + 1] == ("date",)]
    years = [column for column in roles if roles[column] == "year"]
    dates = [column for column in roles if roles[column] == "date"]
    anchor = next(iter(written + years + dates), None)
    borne_out: dict[int, str] = {}
    # What a day may be depends on whether there is a month, so days are judged last.
    for column in sorted(roles, key=lambda column: roles[column] == "day"):
        role = roles[column]
        cells = columns[column]
        if role == "position":
            fits = are_whole(numbers_or_nan(cells))
        elif anchor is None or column == anchor or column in written:
            fits = True
        elif role == "day" and not written and "month" not in borne_out.values():
            years_repeat = len(set(columns[anchor])) < len(cells)
            fits = years_repeat and _fits("day of year", cells, columns[anchor])
        else:
            fits = _fits(role, cells, columns[anchor])
        if fits:
            borne_out[column] = role
    return dict(sorted(borne_out.items()))


def _fits(role: str, cells: Sequence[str], dates: Sequence[str]) -> bool:
    """Whether most cells could be that part of the `dates` beside them. The rest are faults."""
    stride = len(cells) // 200 + 1
    pairs = [pair for pair in zip(cells[::stride], dates[::stride]) if not is_blank(pair[0])]
    if role == "date" and pairs and all(_clock(cell) for cell, _ in pairs):
        return True
    faults = sum(not _cell_fits(role, cell, date) for cell, date in pairs)
    return faults < len(pairs) and faults <= max(1, len(pairs) / 10)


def _cell_fits(role: str, cell: str, date: str) -> bool:
    if not is_number(cell):
        return role != "date" or bool(re.search(r"\d", cell))
    if role in _LARGEST:
        return _bare(cell).isdecimal() and 1 <= int(_bare(cell)) <= _LARGEST[role]
    year = re.search(r"\d{4}", date)
    return bool(year and cell[:4].isdecimal() and abs(int(cell[:4]) - int(year[0])) <= 1)


def _untitled_role(cells: Sequence[str], following: Sequence[str], is_first: bool) -> str:
    """'year' or 'date' for numbers such as 1982, 198201, 19820131 or 1982.042; else empty.

    Dates usually come first. Further on, measurements of that size are likelier, so the numbers
    must also go on in time as dates do, or be one year with months in the `following` column.
    """
    stamps = list(dict.fromkeys(cell.replace(",", ".") for cell in cells))
    if not all(re.fullmatch(r"(1[6-9]|2[0-2])\d\d(\d{2,4}|\.\d+)?", stamp) for stamp in stamps):
        return ""
    in_order = sorted(stamps) in (stamps, stamps[::-1])
    if not is_first:
        years = sorted({int(stamp[:4]) for stamp in stamps})
        consecutive = np.diff(years) == 1
        readable = all(looks_like_date(stamp) or "." in stamp for stamp in stamps)
        has_months = bool(following) and all(map(month_number, set(following)))
        enough = len(cells) >= 8 and (len(stamps) > 1 or has_months)
        if not (in_order and readable and enough and 2 * consecutive.sum() >= len(consecutive)):
            return ""
    if all(len(stamp) == 4 for stamp in stamps):
        return "year"
    return "date" if in_order else ""


def _are_ends(starts: Sequence[str], ends: Sequence[str]) -> bool:
    """Whether numbers such as 20080803 are each a date soon after the one before them."""
    return all(
        len(start) == len(end) in (6, 8)
        and (start + end).isdecimal()
        and 0 <= int(end) - int(start) <= 10 ** (len(end) - 4)
        and looks_like_date(end)
        for start, end in zip(starts, ends)
    )


def _add_finer_roles(
    roles: dict[int, str], free: list[int], titles: Sequence[str], columns: Sequence[Sequence[str]]
) -> None:
    """While dates repeat, the next column of small whole numbers may tell them apart."""

    def repeats() -> bool:
        known = [columns[column] for column in roles if roles[column] != "position"]
        return len(set(zip(*known))) < len(columns[0])

    def take(role: str, column: int) -> None:
        roles[column] = role
        free.remove(column)

    if "year" in roles.values() and not {"month", "day", "date"} & set(roles.values()):
        for column in [c for c in free if _DAY_OF_YEAR.fullmatch(_bare_title(titles[c]))][:1]:
            take("day", column)
    for role, top in (("month", 12), ("day", 31)):
        if "year" not in roles.values() or {role, "day"} & set(roles.values()) or len(free) < 2:
            continue
        cells = columns[free[0]]
        if is_about_time(titles[free[0]]) or not all(c.isdecimal() and len(c) < 4 for c in cells):
            continue
        most = max(map(int, cells))
        # With no month, only a count that reaches the year's end is surely one of days.
        fits = (
            most in (365, 366) if role == "day" and "month" not in roles.values() else most <= top
        )
        # Monthly rows may give a day too: always the same, or the month's last.
        stamps_month = roles.get(free[0] - 1) == "month" and not titles[free[0]]
        stamps_month = stamps_month and (len(set(cells)) == 1 or min(map(int, cells)) >= 28)
        if fits and (repeats() or stamps_month):
            take(role, free[0])
    for role, words in _COUNTS.items():
        for column in [c for c in free if re.fullmatch(words, _bare_title(titles[c]))]:
            counts = all(re.fullmatch(r"[1-9]\d?|0[1-9]", cell) for cell in columns[column])
            if counts and set(roles.values()) - {"position", "month"} == {"year"} and repeats():
                take(role, column)
    for column, title in enumerate(titles):
        if _HOUR.fullmatch(_bare_title(title)) and all(map(_clock, columns[column])):
            before = roles.pop(column, "")
            if {"date", "day"} & set(roles.values()) and repeats():
                roles[column] = "hour"
            elif before:
                roles[column] = before


def _clock(cell: str) -> re.Match[str] | None:
    return re.fullmatch(r"([01]?\d|2[0-3])(?::([0-5]\d)(?::00)?)?", cell, re.ASCII)


def _counts_rows(cells: Sequence[str]) -> bool:
    return any(all(cell == str(n) for n, cell in enumerate(cells, start)) for start in (0, 1))


def is_counted(cell: str) -> bool:
    """Whether it is a period such as 1981/82, 2001Q1 or 2001-W05."""
    text = cell.lower()
    if re.fullmatch(r"([a-z-]+ )?\d{4}\W\d{2,4}( [a-z-]+)?", text):
        return bool(second_year(text))
    return bool(re.fullmatch(r"\d{4}([- ]?q[1-4]|-w\d\d)|q[1-4][- /]?\d{4}", text))


def counted_dates(parts: dict[str, list[str]]) -> Stamps | None:
    """For rows that count winters, quarters, weeks or parts of months, as names of files may."""
    count = next((role for role in _COUNTS if role in parts), "")
    if count == "week":
        raise TeleconnectError(
            "Its rows are numbered weeks, whose first days differ between providers. Add a date "
            "column with each week's first day, or write ISO weeks as 2001-W05."
        )
    if count:
        years = list(map(_bare, parts["year"]))
        if "month" in parts and count != "quarter" and max(map(int, parts[count])) <= 6:
            years = [f"{y}_{month_number(m):02d}" for y, m in zip(years, parts["month"])]
        texts = [f"{year}_{count}{number}" for year, number in zip(years, parts[count])]
    elif "date" in parts and all(map(is_counted, parts["date"])):
        texts = [" ".join(cells) for cells in zip(parts["date"], parts.get("month", repeat("")))]
    else:
        return None
    rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    stamps = None
    with suppress(TeleconnectError):  # whose remedy is for files
        stamps = counted_stamps(list(rows))
    if stamps is None and (count or not all(map(looks_like_date, texts))):
        raise TeleconnectError(
            f"The days that its rows stand for ({listing(list(rows), 3)}) are not clear. Add a "
            "date column with each row's first day."
        )
    return stamps and stamps.take([rows[text] for text in texts])


def read_dates(parts: dict[str, list[str]], lines: Sequence[int]) -> list[Date]:
    """A date for each line, from the cells of each role; none if no column tells it."""
    dates = _days(parts, [f"line {line}" for line in lines])
    clocks = [match for match in map(_clock, parts.get("hour", ())) if match]
    seconds = [3600 * int(clock[1]) + 60 * int(clock[2] or 0) for clock in clocks]
    return [date._replace(second=second) for date, second in zip(dates, seconds)] or dates


def _days(parts: dict[str, list[str]], places: Sequence[str]) -> list[Date]:
    if {"year", "day"} <= set(parts) and not {"month", "date"} & set(parts):
        return list(map(_day_of_year, parts["year"], parts["day"], places))
    whole = parts.get("date") or (parts.get("year") if "month" not in parts else None)
    if whole is None and "year" not in parts:
        if "month" not in parts:
            return []
        whole = parts["month"]
    if whole is not None and not ("month" in parts and all(map(year_of, whole))):
        if all(re.fullmatch(r"\d{4}-?\d{3}", cell) for cell in whole):
            return [_day_of_year(cell[:4], cell[-3:], at) for cell, at in zip(whole, places)]
        return _decimal_years(whole) or parse_dates([_bare(cell) for cell in whole], places)
    years = parts.get("year") or whole or []
    days = parts.get("day") or ["1"] * len(places)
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


def _day_of_year(year: str, day: str, place: str) -> Date:
    number = year_of(year)
    if number and re.fullmatch(r"\d{1,3}", _bare(day), re.ASCII):
        date = date_of_day(day_number(Date(number), GREGORIAN) + int(_bare(day)) - 1, GREGORIAN)
        if date.year == number:
            return date
    raise TeleconnectError(
        f"Day '{day}' of year '{year}' in {place} does not exist. Count the days from 1 on "
        "1 January, and give the year four digits."
    )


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
