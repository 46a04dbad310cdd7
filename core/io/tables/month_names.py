"""Translating months that a table names in another language, or by initials or numerals.

    Año   Ene  Feb  Mar  Abr  ...              fecha       lluvia
    1982  1.2  0.3  0.7  0.1  ...      or      enero 1982  3.1

The other readers then need to know only the English names.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from ...names import without_accents
from ...time.intervals import MONTH_NAMES
from ...time.months import MONTH_INITIALS, month_number, month_or_season, wrap_month
from .cells import Row
from .date_titles import role_of
from .numbers import is_blank, is_number

_FEWEST_MONTHS = 3  # fewer words may be months in some language by chance
_SHORTEST_ABBREVIATION = 3  # letters
_HEADER_ROWS = 200  # from the top, in which headers are looked for
_DATA_ROWS = 20  # from the end, in which columns of names are looked for
_MOST_LEADING_COLUMNS = 3  # before initials or numbered months
_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")

# A word, or a number with its sign for 'month' as in Japanese, and any day or year around it.
_WORD_IN_DATE = re.compile(
    r"(?P<before>\d{1,4}[-/. ]+)?(?P<word>\D+?|\d\d?[^\W\da-zA-Z])(?P<year>[-/., ]*\d{4})?"
)
# M1 and month_01
_NUMBERED_TITLE = re.compile(r"(?P<word>\D+?)[ _]?(?P<number>\d\d?)")


class Languages:
    """The months' names in many languages. Core has no such list, so its caller brings one.

    languages: for each, pairs of a name and its month, from 1. A name's first three letters or
        more stand for it too, unless they begin another month of that language.

    >>> spanish = [("enero", 1), ("febrero", 2), ("marzo", 3), ("abril", 4)]
    >>> Languages([spanish]).months_among(["Año", "ENE", "Febr.", "Marzo"])
    {'ENE': 1, 'Febr.': 2, 'Marzo': 3}
    """

    def __init__(self, languages: Iterable[Iterable[tuple[str, int]]] = ()) -> None:
        # For each word, its month in each language that has it.
        self._meanings: dict[str, dict[int, int]] = defaultdict(dict)
        for language, names in enumerate(languages):
            for word, month in _unambiguous_words(names).items():
                self._meanings[word][language] = month

    def months_among(self, words: Iterable[str]) -> dict[str, int]:
        """Return the month of each word that is one, in the language that has most of them.

        There are none if languages tie and disagree: listopad is October in Croatian, and November
        in Polish.
        """
        readings: dict[int, dict[str, int]] = defaultdict(dict)
        for word in words:
            for language, month in self._meanings.get(_comparable(word), {}).items():
                readings[language][word] = month
        most_words = max(map(len, readings.values()), default=0)
        best_readings = [reading for reading in readings.values() if len(reading) == most_words]
        if most_words < _FEWEST_MONTHS or len(set(best_readings[0].values())) < _FEWEST_MONTHS:
            return {}
        months: dict[str, int] = {}
        for reading in best_readings:
            for word, month in reading.items():
                if months.get(word, month) != month:
                    return {}
                months[word] = month
        return months


def translate_months(rows: list[Row], languages: Callable[[], Languages] = Languages) -> list[Row]:
    """Return the rows with English months in their headers and their columns of dates.

    languages: is called only if the table has words that could be months.
    """
    rows = list(rows)
    english_headers = {}
    for row in rows[:_HEADER_ROWS]:
        english = _english_header(row.cells, languages)
        if english != row.cells:
            english_headers[tuple(row.cells)] = english
    if english_headers:  # a header may be repeated further down
        for place, row in enumerate(rows):
            if tuple(row.cells) in english_headers:
                rows[place] = row._replace(cells=english_headers[tuple(row.cells)], text="")

    for column in _columns_of_words(rows):
        translations = _column_translations(rows, column, languages)
        if not translations:
            continue
        for place, row in enumerate(rows):
            if row.cell(column) in translations:
                cells = list(row.cells)
                cells[column] = translations[cells[column]]
                rows[place] = row._replace(cells=cells)
    return rows


def _comparable(word: str) -> str:
    """Return a form of a word that ignores letter case, accents and a full stop."""
    folded = word.upper().casefold()  # Turkish has a dotless i
    return without_accents(folded).strip(". ")


def _unambiguous_words(names: Iterable[tuple[str, int]]) -> dict[str, int]:
    """Return the month of each name and abbreviation that has one meaning in its language."""
    full_names = {_comparable(name): month for name, month in names}
    months_of_word = defaultdict(set)
    for name, month in full_names.items():
        for length in range(_SHORTEST_ABBREVIATION, len(name)):
            months_of_word[name[:length]].add(month)
    for name, month in full_names.items():
        months_of_word[name] = {month}

    words = {}
    for word, months in months_of_word.items():
        is_distinctive = len(word) >= _SHORTEST_ABBREVIATION or not word.isascii()
        if len(months) == 1 and is_distinctive:
            words[word] = min(months)
    return words


def _english_header(cells: list[str], languages: Callable[[], Languages]) -> list[str]:
    """Translate a header of months. Any other row comes back as it is."""
    if len(cells) < _FEWEST_MONTHS or any(map(is_number, cells)):
        return cells
    last_start = min(len(cells) - 12, _MOST_LEADING_COLUMNS)
    for start in range(last_start + 1):
        end = start + 12
        numbers = _months_of_short_titles(cells[start:end], cells[end:])
        if numbers:
            names = [MONTH_NAMES[number - 1] for number in numbers]
            return [*cells[:start], *names, *cells[end:]]

    words = [cell for cell in cells if cell]
    english_count = sum(bool(month_or_season(word)) for word in words)
    if english_count >= 12:
        return cells
    # Beside a column of dates or months, I to XII number something else, such as regions.
    has_dates = any(role_of(word) in ("date", "month") for word in words)
    months = {} if has_dates else _roman_months(words)
    if not months:
        months = languages().months_among(words)
    # Among many stations, a few may be called as months are in some language.
    are_few = len(months) < 12 and 2 * len(months) <= len(words)
    if are_few or len(months) <= english_count:
        return cells
    return [MONTH_NAMES[months[cell] - 1] if cell in months else cell for cell in cells]


def _roman_months(words: Iterable[str]) -> dict[str, int]:
    """Return the months of the words I to XII, if all twelve are there and XIII is not."""
    forms = {word: _comparable(word) for word in words}
    present = set(forms.values())
    if "xiii" in present or not present.issuperset(_NUMERALS):
        return {}
    return {word: _NUMERALS.index(form) + 1 for word, form in forms.items() if form in _NUMERALS}


def _months_of_short_titles(titles: Sequence[str], later_titles: Sequence[str]) -> list[int]:
    """Return the months of twelve titles such as J F M A..., from any month on, or M1 to M12."""
    if all(len(title) == 1 for title in titles):
        first = MONTH_INITIALS.upper().find("".join(titles).upper())
        if first < 0:
            return []
        return [wrap_month(first + 1 + offset) for offset in range(12)]

    if later_titles and later_titles[0].endswith("13"):
        return []
    numbers = []
    for title in titles:
        match = _NUMBERED_TITLE.fullmatch(title)
        if match and (match["word"].lower() == "m" or role_of(match["word"]) == "month"):
            numbers.append(int(match["number"]))
    return numbers if sorted(numbers) == list(range(1, 13)) else []


def _columns_of_words(rows: Sequence[Row]) -> list[int]:
    """Return the columns that have a word, alone or in a date, beside the last rows' numbers."""
    columns = set()
    for row in rows[-_DATA_ROWS:]:
        if not any(map(is_number, row.cells)):
            continue
        for column, cell in enumerate(row.cells):
            if _WORD_IN_DATE.fullmatch(cell) and not (is_number(cell) or is_blank(cell)):
                columns.add(column)
    return sorted(columns)


def _column_translations(
    rows: Sequence[Row], column: int, languages: Callable[[], Languages]
) -> dict[str, str]:
    """Return the English for each cell of a column whose words are months; else nothing."""
    cells = {row.cell(column) for row in rows}
    matches = list(filter(None, map(_WORD_IN_DATE.fullmatch, cells)))
    words = {match["word"] for match in matches}
    english_count = sum(bool(month_number(word)) for word in words)
    if len(words) < _FEWEST_MONTHS or english_count >= 12:
        return {}

    # Numerals alone may number regions, unless their column is titled as months.
    has_years = any(match["year"] for match in matches)
    is_titled = any(role_of(word) == "month" for word in words)
    months = _roman_months(words) if has_years or is_titled else {}
    if not months:
        months = languages().months_among(words)
    # The column's title and a few notes are words too, so a majority is enough.
    if len(months) <= english_count or 2 * len(months) <= len(words):
        return {}

    translations = {}
    for match in matches:
        before, word, year = match.groups(default="")
        if word in months:
            translations[match[0]] = before + MONTH_NAMES[months[word] - 1] + year
    return translations
