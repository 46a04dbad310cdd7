"""Months that a table names in another language, or by initials or numbers, put into English."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from ...time.intervals import MONTH_NAMES
from ...time.months import month_number, month_or_season
from .cells import Row
from .numbers import is_blank, is_number
from .roles import role_of

_FEWEST_MONTHS = 3  # fewer words may be months in some language by chance
_TOP = 200  # rows, among which headers and columns of names are looked for
_INITIALS = "JFMAMJJASOND"
_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
# A word, or a number with its sign for 'month' as in Japanese, and any day or year around it.
_IN_DATE = re.compile(r"(\d{1,4}[-/. ]+)?(\D+?|\d\d?[^\W\da-zA-Z])([-/., ]*\d{4})?")


def _folded(word: str) -> str:
    letters = unicodedata.normalize("NFKD", word.upper().casefold())  # Turkish has a dotless i
    return "".join(letter for letter in letters if not unicodedata.combining(letter)).strip(". ")


class Languages:
    """The months' names in many languages. Core has no such list, so its caller brings one.

    languages: for each, pairs of a name and its month, from 1. A name's first three letters or
    more stand for it too, unless they begin another month of that language.

    >>> spanish = [("enero", 1), ("febrero", 2), ("marzo", 3), ("abril", 4)]
    >>> Languages([spanish]).months_among(["Año", "ENE", "Febr.", "Marzo"])
    {'ENE': 1, 'Febr.': 2, 'Marzo': 3}
    """

    def __init__(self, languages: Iterable[Iterable[tuple[str, int]]] = ()) -> None:
        self._meanings: dict[str, dict[int, int]] = defaultdict(dict)
        for language, names in enumerate(languages):
            months = defaultdict(set)
            whole_names = {_folded(name): month for name, month in names}
            for name, month in whole_names.items():
                for length in range(3, len(name)):
                    months[name[:length]].add(month)
            months.update({name: {month} for name, month in whole_names.items()})
            for word, candidates in months.items():
                if len(candidates) == 1 and (len(word) > 2 or not word.isascii()):
                    self._meanings[word][language] = min(candidates)

    def months_among(self, words: Iterable[str]) -> dict[str, int]:
        """The words that are months, in the language that has most of them.

        Empty if languages tie and disagree: listopad is October in Croatian, November in Polish.
        """
        readings: dict[int, dict[str, int]] = defaultdict(dict)
        for word in words:
            for language, month in self._meanings.get(_folded(word), {}).items():
                readings[language][word] = month
        most = max(map(len, readings.values()), default=0)
        best = [reading for reading in readings.values() if len(reading) == most]
        if most < _FEWEST_MONTHS or len(set(best[0].values())) < _FEWEST_MONTHS:
            return {}
        months: dict[str, int] = {}
        for reading in best:
            if any(months.setdefault(word, month) != month for word, month in reading.items()):
                return {}
        return months


def in_english(rows: list[Row], languages: Callable[[], Languages] = Languages) -> list[Row]:
    """The rows with English months in their headers and their columns of dates.

    `languages` is called only if the table has words that could be months.
    """
    rows = list(rows)
    headers: dict[tuple[str, ...], list[str]] = {}
    for row in rows[:_TOP]:
        english = _english_header(row.cells, languages)
        if english != row.cells:
            headers[tuple(row.cells)] = english
    if headers:  # a header may be repeated further down
        rows = [
            row._replace(cells=headers[key], text="")
            if (key := tuple(row.cells)) in headers
            else row
            for row in rows
        ]
    for column in _columns_of_words(rows):
        if english_cells := _english_column(rows, column, languages):
            for place, row in enumerate(rows):
                if cell := english_cells.get(row.cell(column)):
                    cells = [*row.cells[:column], cell, *row.cells[column + 1 :]]
                    rows[place] = row._replace(cells=cells)
    return rows


def _english_header(cells: Sequence[str], languages: Callable[[], Languages]) -> list[str]:
    if len(cells) < _FEWEST_MONTHS or any(map(is_number, cells)):
        return list(cells)
    for start in range(min(len(cells) - 11, 4)):
        if numbers := _twelve_marks(cells[start : start + 12], cells[start + 12 :]):
            names = [MONTH_NAMES[number - 1] for number in numbers]
            return [*cells[:start], *names, *cells[start + 12 :]]
    words = [cell for cell in cells if cell]
    english = sum(bool(month_or_season(word)) for word in words)
    if english >= 12:
        return list(cells)
    # Beside a column of dates or months, I to XII number something else, such as regions.
    has_dates = any(role_of(word) in ("date", "month") for word in words)
    numerals = {} if has_dates else _roman_months(words)
    months = numerals or languages().months_among(words)
    # Among many stations, a few may be called as months are in some language.
    if len(months) <= english or (len(months) < 12 and 2 * len(months) <= len(words)):
        return list(cells)
    return [MONTH_NAMES[months[cell] - 1] if cell in months else cell for cell in cells]


def _roman_months(words: Iterable[str]) -> dict[str, int]:
    """The months of the words I to XII, if all twelve are there and they do not go on to XIII."""
    folded = {word: _folded(word) for word in words}
    if "xiii" in folded.values() or not set(_NUMERALS) <= set(folded.values()):
        return {}
    return {word: _NUMERALS.index(text) + 1 for word, text in folded.items() if text in _NUMERALS}


def _twelve_marks(cells: Sequence[str], following: Sequence[str]) -> list[int]:
    """The months of titles such as J F M A..., from any month on, or M1 to M12."""
    if all(len(cell) == 1 for cell in cells):
        first = (2 * _INITIALS).find("".join(cells).upper())
        return [(first + n) % 12 + 1 for n in range(12)] if first >= 0 else []
    matches = [re.fullmatch(r"(\D+?)[ _]?(\d\d?)", cell) for cell in cells]
    numbers = [
        int(match[2])
        for match in matches
        if match and (match[1].lower() == "m" or role_of(match[1]) == "month")
    ]
    goes_on = any(cell.endswith("13") for cell in following[:1])
    return numbers if sorted(numbers) == list(range(1, 13)) and not goes_on else []


def _columns_of_words(rows: Sequence[Row]) -> list[int]:
    """The columns that have a word, alone or in a date, beside the numbers of the last rows."""
    columns = set()
    for row in rows[-_TOP // 10 :]:
        if any(map(is_number, row.cells)):
            for column, cell in enumerate(row.cells):
                if _IN_DATE.fullmatch(cell) and not (is_number(cell) or is_blank(cell)):
                    columns.add(column)
    return sorted(columns)


def _english_column(
    rows: Sequence[Row], column: int, languages: Callable[[], Languages]
) -> dict[str, str]:
    """The English for each cell of a column whose words are months; else nothing."""
    cells = {row.cell(column) for row in rows}
    matches = [match for cell in cells if (match := _IN_DATE.fullmatch(cell))]
    words = {match[2] for match in matches}
    english = sum(bool(month_number(word)) for word in words)
    if len(words) < _FEWEST_MONTHS or english >= 12:
        return {}
    # Numerals alone may number regions, unless their column is titled as months.
    in_dates = any(match[3] for match in matches)
    is_titled = any(role_of(word) == "month" for word in words)
    numerals = _roman_months(words) if in_dates or is_titled else {}
    months = numerals or languages().months_among(words)
    # The column's title and a few notes are words too.
    if len(months) <= english or 2 * len(months) <= len(words):
        return {}
    return {
        match[0]: f"{match[1] or ''}{MONTH_NAMES[months[match[2]] - 1]}{match[3] or ''}"
        for match in matches
        if match[2] in months
    }
