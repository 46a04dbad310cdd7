"""Months and seasons in text, and the year that a season belongs to."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..errors import TeleconnectError
from .calendars import Date
from .intervals import MONTH_NAMES, Interval

MONTH_INITIALS = "jfmamjjasond" * 2  # twice, so that a season may run across the new year
# A pattern for a month's name in lower case, in full or abbreviated.
MONTH_NAME_PATTERN = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTH_NAMES) + "|sept"

_MONTH_RANGE = re.compile(
    rf"""
    (?<![a-z]) ({MONTH_NAME_PATTERN})
    (?: [-_ \u2013]* | [-_ ]to[-_ ] )
    ({MONTH_NAME_PATTERN}) (?![a-z])
    """,
    re.VERBOSE,
)
_SMALL_WHOLE_NUMBER = re.compile(r"\d\d?(\.0+)?", re.ASCII)
LIST_ITEM = re.compile(r"[^,;\s]+")  # the text between commas, semicolons and spaces


def wrap_month(month: int) -> int:
    """Bring a month's number into 1 to 12, so that 13 is January and 0 is December."""
    return (month - 1) % 12 + 1


def _running_mean_labels() -> dict[str, int]:
    """Map the labels of running means to the month that each stands for.

    Three months (djf) stand for the middle one, and two (dj or decjan) for the second.
    """
    labels = {}
    for month in range(1, 13):
        previous, current, following = (
            MONTH_NAMES[wrap_month(month + offset) - 1] for offset in (-1, 0, 1)
        )
        labels[previous[0] + current[0] + following[0]] = month
        labels[previous[0] + current[0]] = month
        labels[previous[:3] + current[:3]] = month
    return labels


_RUNNING_MEAN_LABELS = _running_mean_labels()


def month_number(text: str) -> int:
    """Read a month, 1 to 12, from its number or three or more letters of its English name.

    Any other text gives 0.
    """
    text = text.strip().lower().rstrip(".")
    if _SMALL_WHOLE_NUMBER.fullmatch(text):
        number = int(float(text))
        return number if number <= 12 else 0
    if len(text) >= 3:
        for number, name in enumerate(MONTH_NAMES, start=1):
            if name.startswith(text):
                return number
    return 0


def month_or_season(text: str) -> int:
    """Read a month as `month_number` does, or a running mean: DJF and DECJAN stand for January."""
    month = month_number(text)
    if month:
        return month
    return _RUNNING_MEAN_LABELS.get(text.strip().lower(), 0)


def running_months(label: str) -> int:
    """Count the months in a label of `month_or_season`: 3 for DJF, 2 for DJ or DECJAN, else 1."""
    label = label.lower()
    if label not in _RUNNING_MEAN_LABELS:
        return 1
    return 3 if len(label) == 3 else 2


def parse_months(text: str, name: str = "months") -> list[int]:
    """Read a typed list of months, in the order given. `name` is the argument's, for messages.

    >>> [parse_months(text) for text in ("12,1,2", "Dec Jan Feb", "12-2", "DJF")]
    [[12, 1, 2], [12, 1, 2], [12, 1, 2], [12, 1, 2]]
    """
    with_tight_dashes = re.sub(r"\s*-\s*", "-", text.lower())
    months: list[int] = []
    for word in LIST_ITEM.findall(with_tight_dashes):
        ends = [month_number(end) for end in word.split("-")]
        if len(ends) <= 2 and all(ends):
            first, length = _season_between(ends[0], ends[-1])
        elif 2 <= len(word) <= 12 and word in MONTH_INITIALS:
            first, length = _season_of_initials(word)
        else:
            raise TeleconnectError(
                f"`{name}` has '{word}'. List months from 1 to 12, as in 12,1,2."
            )
        months += [wrap_month(first + offset) for offset in range(length)]
    if not months:
        raise TeleconnectError(f"`{name}` is '{text}'. List months from 1 to 12, as in 12,1,2.")
    return list(dict.fromkeys(months))


def _season_between(first: int, last: int) -> tuple[int, int]:
    """Return the first month and the length of the season that includes both months."""
    return first, (last - first) % 12 + 1


def _season_of_initials(initials: str) -> tuple[int, int]:
    """Return the first month and the length of a season such as 'djf'."""
    return MONTH_INITIALS.index(initials) + 1, len(initials)


def run_starts(months: Sequence[int]) -> list[int]:
    """List the months that start a run of consecutive ones. A full year has none.

    >>> run_starts([1, 2, 12]), run_starts([1, 7])
    ([12], [1, 7])
    """
    return [month for month in months if wrap_month(month - 1) not in months]


def seasons_named(text: str) -> list[tuple[int, int]]:
    """Find the first month and the length of each season in a text, by initials or as Oct-Dec.

    'Jason' and 'jason' are a name; 'JASON' is July to November.

    >>> seasons_named("NDJFM, or October to December, from Jason")
    [(11, 5), (10, 3)]
    """
    seasons = []
    for word in re.findall("[A-Za-z]+", text):
        if (
            3 <= len(word) <= 12
            and word.lower() in MONTH_INITIALS
            and word not in ("Jason", "jason")
        ):
            seasons.append(_season_of_initials(word.lower()))
    for first, last in _MONTH_RANGE.findall(text.lower()):
        seasons.append(_season_between(month_number(first), month_number(last)))
    return list(dict.fromkeys(seasons))


def season_in_year(first: int, months: int, year: int) -> Interval:
    """Place a season so that its middle month, or the later of two, is in `year`.

    first: its first month, 1 to 12.
    months: its length.
    """
    middle_month = first + months // 2
    start_year = year - 1 if middle_month > 12 else year
    return Interval.of_months(Date(start_year, first), months)


def year_of_season(season: Interval) -> int:
    """Return the year that names a season: that of its middle month, or of the later of two.

    This is NOAA's convention.

    >>> [year_of_season(season_in_year(first, 3, 1997)) for first in (11, 12)]  # NDJ and DJF
    [1997, 1997]
    """
    middle_month = season.start.plus_months(season.months // 2)
    return middle_month.year


def season_at_new_year(first: int, months: int, year: int) -> Interval:
    """Place a season nearest to 1 January of `year`, as for a winter named by both its years."""
    centred_after_june = first + months / 2 > 7
    start_year = year - 1 if centred_after_june else year
    return Interval.of_months(Date(start_year, first), months)


def named_season(text: str, year: int) -> Interval | None:
    """Place the first season that `text` names, if any, with its middle month in `year`.

    >>> named_season("rain_DJF_1998", 1998).words("standard")
    'Dec 1997-Feb 1998'
    """
    seasons = seasons_named(text)
    if not seasons:
        return None
    first, months = seasons[0]
    return season_in_year(first, months, year)
