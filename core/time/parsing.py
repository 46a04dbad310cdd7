"""Dates as people type them, and as they stand in file and band names."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..errors import TeleconnectError
from .calendars import DAY, GREGORIAN, Date, date_of_day, day_number, exists
from .intervals import MONTH_NAMES, Interval

_INITIALS = "djfmamjjasondj"
_MONTH_WORDS = {
    **{_INITIALS[n : n + 3]: n + 1 for n in range(12)},  # a season stands for its middle month
    **{_INITIALS[n : n + 2]: n + 1 for n in range(12)},  # two months stand for the second
    **{MONTH_NAMES[n - 1][:3] + MONTH_NAMES[n][:3]: n + 1 for n in range(12)},
}
MONTH_WORD = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTH_NAMES) + "|sept"
_MONTH_RANGE = re.compile(
    rf"(?<![a-z])({MONTH_WORD})(?:[-_ \u2013]*|[-_ ]to[-_ ])({MONTH_WORD})(?![a-z])"
)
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
        r"(?P<m>\d\d?|[a-z]+(?:-[a-z]+)?)[-/., ]*(?<!\d)(?P<y>\d{4})",
        r"(?P<d>\d\d?)(?:st|nd|rd|th)?[-/. ]*(?P<m>[a-z]+)[-/., ]*(?P<y>\d{4})",
        r"(?P<m>[a-z]+)[-/. ]+(?P<d>\d\d?)(?:st|nd|rd|th)?[-/, ]+(?P<y>\d{4})",
        r"(?P<first>\d\d?)[-/.] ?(?P<second>\d\d?)[-/.] ?(?P<y>\d{4})",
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


def running_months(label: str) -> int:
    """How many months a label of `month_or_season` spans: 3 for DJF, 2 for DJ or DECJAN, else 1."""
    label = label.lower()
    if label not in _MONTH_WORDS:
        return 1
    return 3 if len(label) == 3 else 2


def _match(text: str) -> dict[str, str] | None:
    text = text.strip().lower()
    for spelling in _SPELLINGS:
        if len(text) < 50 and (match := spelling.fullmatch(text)):
            return {key: value for key, value in match.groupdict().items() if value}
    return None


def date_of(parts: dict[str, str], day_first: bool = True) -> Date | None:
    """The date that a spelling's named groups give; None if there is no such day."""
    if "first" in parts:
        order = ("first", "second") if day_first else ("second", "first")
        parts = {**parts, "d": parts[order[0]], "m": parts[order[1]]}
    year = int(parts["y"])
    if "doy" in parts:
        date = date_of_day(day_number(Date(year), GREGORIAN) + int(parts["doy"]) - 1, GREGORIAN)
        return date if date.year == year else None
    hour = int(parts.get("h", 0))
    if "half" in parts:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    second = hour * 3600 + int(parts.get("n", 0)) * 60 + int(parts.get("s", 0))
    month = month_or_season(parts.get("m", "1"))
    if not month and (season := named_season(parts.get("m", ""), year)):
        month = int(season.middle()) % 12 + 1
    date = Date(year, month, int(parts.get("d", 1)), second)
    possible = exists(date, "all_leap") or exists(date, "360_day")
    return date if possible and second < DAY else None


def looks_like_date(text: str) -> bool:
    """Whether the whole text is a date in some calendar, with the day or the month first."""
    return _is_date(_match(text) or {})


def _is_date(parts: dict[str, str]) -> bool:
    return bool(parts and (date_of(parts) or date_of(parts, day_first=False)))


def parse_bound(text: str, name: str) -> tuple[Date, Date]:
    """The first and the last moment of a typed year, month or day."""
    parts = _match(re.sub(r"^\s*(?=\d{3}(-|$))", "0", text)) or {}
    readings = {date_of(parts), date_of(parts, day_first=False)} if parts else set()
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
        if not _is_date(parts := _match(text) or {}):
            raise TeleconnectError(
                f"'{text}' in {place} is not a date that can be read. Write dates as 1982-01-31, "
                "with the year in four digits; in a spreadsheet, give the column a date format."
            )
        matches.append(parts)
    return one_reading(matches, texts, places)


def one_reading(
    matches: Sequence[dict[str, str]], texts: Sequence[str], places: Sequence[str]
) -> list[Date]:
    """The dates of `matches`, with the day before the month in all of them or in none."""
    orders = (True, False) if any("first" in parts for parts in matches) else (True,)
    both = [[date_of(parts, day_first) for parts in matches] for day_first in orders]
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


def parse_months(text: str, name: str = "months") -> list[int]:
    """Months from '12,1,2', 'Dec Jan Feb', '12-2' or 'DJF', in the order given."""
    initials = "jfmamjjasond" * 2
    months: list[int] = []
    for word in re.findall(r"[^,;\s]+", re.sub(r"\s*-\s*", "-", text.lower())):
        ends = [month_number(end) for end in word.split("-")]
        if len(ends) <= 2 and all(ends):
            first, count = ends[0], (ends[-1] - ends[0]) % 12 + 1
        elif 2 <= len(word) <= 12 and word in initials:
            first, count = initials.index(word) + 1, len(word)
        else:
            raise TeleconnectError(
                f"`{name}` has '{word}'. List months from 1 to 12, as in 12,1,2."
            )
        months += [(first + offset - 1) % 12 + 1 for offset in range(count)]
    if not months:
        raise TeleconnectError(f"`{name}` is '{text}'. List months from 1 to 12, as in 12,1,2.")
    return list(dict.fromkeys(months))


def seasons_named(text: str) -> list[tuple[int, int]]:
    """The first month and the length of each season in a text, by initials or as Oct-Dec.

    >>> seasons_named("NDJFM, or October to December, from Jason")
    [(11, 5), (10, 3)]
    """
    initials = "jfmamjjasond" * 2
    found = [
        (initials.index(word.lower()) + 1, len(word))
        for word in re.findall("[A-Za-z]+", text)
        if 3 <= len(word) <= 12 and word.lower() in initials and word not in ("Jason", "jason")
    ]
    for ends in _MONTH_RANGE.findall(text.lower()):
        first, last = map(month_number, ends)
        found.append((first, (last - first) % 12 + 1))
    return list(dict.fromkeys(found))


def season_in_year(first: int, months: int, year: int) -> Interval:
    """So many months from `first` on, with the middle one, or the later of two, in `year`."""
    return Interval.of_months(Date(year - (first + months // 2 > 12), first), months)


def year_of_season(season: Interval) -> int:
    """The year that names a season: that of its middle month, or of the later of two, as at NOAA.

    >>> [year_of_season(season_in_year(first, 3, 1997)) for first in (11, 12)]  # NDJ and DJF
    [1997, 1997]
    """
    return season.start.plus_months(season.months // 2).year


def season_at_new_year(first: int, months: int, year: int) -> Interval:
    """The one nearest to 1 January of `year`, as in a winter that is named by both its years."""
    return Interval.of_months(Date(year - (first + months / 2 > 7), first), months)


def named_season(text: str, year: int) -> Interval | None:
    """The months of the season that `text` names, with its middle month in `year`.

    >>> named_season("rain_DJF_1998", 1998).words("standard")
    'Dec 1997-Feb 1998'
    """
    found = seasons_named(text)
    return season_in_year(*found[0], year) if found else None


def whole_periods(texts: Sequence[str], dates: Sequence[Date]) -> list[Interval]:
    """The intervals of `dates` whose `texts` all name a season, or are all a year alone."""
    if all(re.fullmatch(r"\s*\d{3,5}(\.0*)?\s*", text) for text in texts):
        return [Interval.of_months(date, 12) for date in dates]
    seasons = [named_season(text, date.year) for text, date in zip(texts, dates)]
    return [season for season in seasons if season] if all(seasons) else []


def parse_lags(text: str, longest: int) -> list[int]:
    """Whole numbers of steps, with commas, semicolons or spaces between. No text means 0.

    >>> parse_lags("0, 3;-6", 12)
    [0, 3, -6]
    """
    words = re.findall(r"[^,;\s]+", text.replace("\N{MINUS SIGN}", "-")) or ["0"]
    if not all(re.fullmatch(r"[+-]?\d{1,9}(\.0*)?", word) for word in words):
        raise TeleconnectError(f"`lag` is '{text}'. Give whole numbers of steps, as 3 or 0,3,6.")
    lags = [int(float(word)) for word in words]
    if max(map(abs, lags)) > longest:
        raise TeleconnectError(f"`lag` is '{text}'. Give at most {longest:,} steps either way.")
    return lags
