"""Dates as people type them, and as they stand in file and band names."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..errors import TeleconnectError
from .calendars import DAY, GREGORIAN, Date, date_of_day, day_number, exists

MONTH_NAMES = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_INITIALS = "djfmamjjasondj"
_MONTH_WORDS = {
    **{_INITIALS[n : n + 3]: n + 1 for n in range(12)},  # a season stands for its middle month
    **{_INITIALS[n : n + 2]: n + 1 for n in range(12)},  # two months stand for the second
    **{MONTH_NAMES[n - 1][:3] + MONTH_NAMES[n][:3]: n + 1 for n in range(12)},
}
_CLOCK = (
    r"(?:[t ,]+(?P<h>\d\d?):(?P<n>\d\d)(?::(?P<s>\d\d)(?:\.\d+)?)? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|[+-]\d\d(?::?\d\d)?)?)?"
)
_SPELLINGS = [
    re.compile(pattern + _CLOCK, re.ASCII)
    for pattern in (
        r"(?P<y>\d{4,5})(?P<by>[-/._ ])(?P<m>\d\d?|[a-z]+)(?:(?P=by)(?P<d>\d\d?))?",
        r"(?P<y>\d{4}):(?P<m>\d\d?):(?P<d>\d\d?)(?::0+)?",
        r"(?P<y>\d{4})(?:m?(?P<m>\d\d)(?P<d>\d\d)?)?",
        r"(?P<m>\d\d?|[a-z]+)[-/., ]*(?<!\d)(?P<y>\d{4})",
        r"(?P<d>\d\d?)(?:st|nd|rd|th)?[-/. ]*(?P<m>[a-z]+)[-/., ]*(?P<y>\d{4})",
        r"(?P<m>[a-z]+)[-/. ]+(?P<d>\d\d?)(?:st|nd|rd|th)?[-/, ]+(?P<y>\d{4})",
        r"(?P<first>\d\d?)[-/.] ?(?P<second>\d\d?)[-/.] ?(?P<y>\d{4})",
    )
]
_YEAR = r"(?<!\d)(?P<y>[12]\d{3})"
_MONTH, _DAY = r"(?P<m>0[1-9]|1[0-2])", r"(?P<d>0[1-9]|[12]\d|3[01])"
_LOOSE_MONTH = r"(?P<m>0?[1-9]|1[0-2])"
_WORD = "(?P<m>" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTH_NAMES) + ")"
_IN_NAMES = [
    re.compile(pattern + r"(?!\d)", re.ASCII)
    for pattern in (
        rf"{_YEAR}(?P<by>[-._]?){_MONTH}(?P=by){_DAY}[t_ .-]?(?P<h>[01]\d|2[0-3])"
        r"(?::?(?P<n>[0-5]\d)(?::?(?P<s>[0-5]\d))?)?",
        rf"{_YEAR}(?P<by>[-._]?){_MONTH}(?P=by){_DAY}",
        rf"{_YEAR}(?P<by>[-._]){_LOOSE_MONTH}(?P=by)(?P<d>0?[1-9]|[12]\d|3[01])",
        rf"{_YEAR}[-._]?(?P<doy>[0-3]\d\d)(?:[12]\d{{3}}[0-3]\d\d)?",
        r"(?<!\d)(?P<first>\d\d)[-._](?P<second>\d\d)[-._](?P<y>[12]\d{3})",
        rf"{_YEAR}[-._m]?{_MONTH}",
        rf"{_YEAR}[-._m]{_LOOSE_MONTH}",
        rf"{_YEAR}[-._ ]?{_WORD}(?![a-z])",
        rf"(?<![a-z])(?:(?<!\d){_DAY}[-._ ]?)?{_WORD}[-._ ]?{_YEAR}",
        rf"(?<!\d){_MONTH}[-._]{_YEAR}",
        r"(?<!\d)(?P<y>1[89]\d\d|2[01]\d\d)",
    )
]


def month_number(text: str) -> int:
    """1 to 12 from a number or an English name; 0 for anything else."""
    text = text.strip().lower().rstrip(".")
    if re.fullmatch(r"\d\d?(\.0+)?", text, re.ASCII):
        return int(float(text)) if float(text) <= 12 else 0
    named = [n + 1 for n, name in enumerate(MONTH_NAMES) if name.startswith(text)]
    return named[0] if named and len(text) >= 3 else 0


def month_or_season(text: str) -> int:
    """As `month_number`; also DJF and DECJAN, which both stand for January."""
    return month_number(text) or _MONTH_WORDS.get(text.strip().lower(), 0)


def _match(text: str) -> dict[str, str] | None:
    text = text.strip().lower()
    for spelling in _SPELLINGS:
        if len(text) < 50 and (match := spelling.fullmatch(text)):
            return {key: value for key, value in match.groupdict().items() if value}
    return None


def _date(parts: dict[str, str], day_first: bool = True) -> Date | None:
    if "first" in parts:
        day, month = ("first", "second") if day_first else ("second", "first")
        parts = {**parts, "d": parts[day], "m": parts[month]}
    year = int(parts["y"])
    if "doy" in parts:
        date = date_of_day(day_number(Date(year), GREGORIAN) + int(parts["doy"]) - 1, GREGORIAN)
        return date if date.year == year else None
    hour = int(parts.get("h", 0))
    if "half" in parts:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    second = hour * 3600 + int(parts.get("n", 0)) * 60 + int(parts.get("s", 0))
    date = Date(year, month_or_season(parts.get("m", "1")), int(parts.get("d", 1)), second)
    possible = exists(date, "all_leap") or exists(date, "360_day")
    return date if possible and second < DAY else None


def looks_like_date(text: str) -> bool:
    """Whether the whole text is a date in some calendar, with the day or the month first."""
    parts = _match(text)
    return bool(parts and (_date(parts) or _date(parts, day_first=False)))


def parse_bound(text: str, name: str) -> tuple[Date, Date]:
    """The first and the last moment of a typed year, month or day."""
    parts = _match(re.sub(r"^\s*(?=\d{3}(-|$))", "0", text)) or {}
    readings = {_date(parts), _date(parts, day_first=False)} if parts else set()
    dates = [date for date in readings if date]
    if len(dates) != 1:
        raise TeleconnectError(f"`{name}` is '{text}'. Write it as 1982, 1982-01 or 1982-01-31.")
    first = dates[0]
    if "h" in parts:
        return first, first
    if "d" in parts or "first" in parts:
        return first, first._replace(second=DAY)
    return first, Date(first.year, first.month if "m" in parts else 12, 31, DAY)


def parse_dates(texts: Sequence[str], places: Sequence[str]) -> list[Date]:
    """A column of dates, which is read in one way throughout. `places` name them in errors."""
    matches = []
    for text, place in zip(texts, places):
        if not looks_like_date(text):
            raise TeleconnectError(
                f"'{text}' in {place} is not a date that can be read. Write dates as 1982-01-31, "
                "with the year in four digits; in a spreadsheet, give the column a date format."
            )
        matches.append(_match(text) or {})
    return _one_reading(matches, texts, places)


def _one_reading(
    matches: Sequence[dict[str, str]], texts: Sequence[str], places: Sequence[str]
) -> list[Date]:
    orders = (True, False) if any("first" in parts for parts in matches) else (True,)
    both = [[_date(parts, day_first) for parts in matches] for day_first in orders]
    readings = [[date for date in dates if date] for dates in both if all(dates)]
    if len(readings) == 2 and readings[0] != readings[1]:
        # Over several years, 01/02, 01/03... is every month, not twelve days of each January.
        readings = [
            dates
            for dates in readings
            if len({date.day for date in dates}) == 1 and len({date.year for date in dates}) > 1
        ]
        readings = readings if len(readings) == 1 else []
    if not readings:
        row = next(row for row, pair in enumerate(zip(*both)) if pair[0] != pair[-1])
        raise TeleconnectError(
            f"The dates do not show whether the day or the month comes first ('{texts[row]}' in "
            f"{places[row]}). Write them as 1982-01-31."
        )
    return readings[0]


def dates_in_names(names: Sequence[str]) -> list[Date] | None:
    """A date from every name, all by one spelling; None if the names are not dated."""
    if all(re.match(r"\d{4,5}-\d\d|\D", name) and looks_like_date(name) for name in names):
        return parse_dates(names, names)
    for spelling in _IN_NAMES:
        found = [list(spelling.finditer(name.lower())) for name in names]
        if not all(found):
            continue
        # Of several dates in a name, take the first that differs between the names.
        columns = list(zip(*found))
        varied = [column for column in columns if len({match[0] for match in column}) > 1]
        if not varied and len(names) > 1:
            continue
        matches = [
            {key: value for key, value in match.groupdict().items() if value}
            for match in (varied or columns)[0]
        ]
        if all(_date(parts) or _date(parts, day_first=False) for parts in matches):
            return _one_reading(matches, names, names)
    return None
