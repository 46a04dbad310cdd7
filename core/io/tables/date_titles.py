"""Titles that stand over a part of the date, in several languages."""

from __future__ import annotations

import re

from .layout import bare_title

# A 'position' is an id or a row number.
_TITLES_BY_ROLE = {
    "date": "date dates time datetime timestamp validtime period yyyymm yyyymmdd yearmonth datum "
    "fecha",
    "year": "year years yr yyyy jahr año ano años anos année annee anno jaar",
    "month": "month months mon mo mm seas season monat mes mês meses mois mese maand",
    "day": "day dy dd tag dia día dias días jour giorno dag",
    "position": "fid ogcfid id objectid band row",
}
_ROLE_OF_TITLE = {title: role for role, text in _TITLES_BY_ROLE.items() for title in text.split()}

# A series may have these titles too, as humidity has HR, so they count only where they are needed.
DAY_OF_YEAR_TITLE = re.compile(
    r"d\W?o\W?y|ddd|[jy]_?day|(jul(ian)?|year)[\W_]*(day)?|day.?of.?year"
)
HOUR_TITLE = re.compile(r"h|hh|hr|hour|time")
_OTHER_STEP_TITLE = re.compile(r"w(ee)?k|pentad|de[ck]ade?|half|quarter|qtr")
# By role, the titles of columns that number the parts of a year or a month.
NUMBERED_PERIOD_TITLES = {
    "week": re.compile("w(ee)?k"),
    "pentad": re.compile("pentad"),
    "dekad": re.compile("de[ck]ade?"),
    "quarter": re.compile("quarter|qtr|q"),
}

_LETTERS = re.compile(r"[^\W\d_]+")
_FINAL_DIGIT = re.compile(r"\d$")


def role_of(title: str) -> str:
    """Return 'date', 'year', 'month', 'day' or 'position' for such a title, and else ''.

    >>> [role_of(title) for title in ("Año", "valid_time", "Day1", "Rain")]
    ['year', 'date', '', '']
    """
    if _FINAL_DIGIT.search(title):
        return ""
    letters = "".join(_LETTERS.findall(bare_title(title)))
    return _ROLE_OF_TITLE.get(letters, "")


def is_about_time(title: str) -> bool:
    """Return whether a title has a role, or could have one, as DOY, HR and Week could."""
    if role_of(title):
        return True
    patterns = (DAY_OF_YEAR_TITLE, HOUR_TITLE, _OTHER_STEP_TITLE)
    return any(pattern.fullmatch(bare_title(title)) for pattern in patterns)
