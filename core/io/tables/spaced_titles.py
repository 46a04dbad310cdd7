"""Titles in a line without delimiters, where it is not plain where each one ends.

    YR   MON  Nino 3   Nino 4   Rain (mm)
    1982   1    0.17     0.02        12.5

The line is split in several ways, and the first way that fits the columns is taken.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from .cells import Row
from .date_titles import is_about_time
from .keys import is_key_title

# The end of a header such as 'year, soi. Missing value is -99'.
MISSING_VALUE_REMARK = re.compile(r"[.,]?\s+missing\b.*", re.IGNORECASE)
# An address, or a line such as '# units: mm'.
NOTE = re.compile(r"::|://|^[#%\s]*[\w ]+(: | = )")

# A quoted title, or a word with any unit after it, as in Rain (mm).
_WORD_WITH_UNIT = re.compile(r'"([^"]*)"|(\S+(?: [(\[][^)\]]*[)\]])?)')
_WORD = re.compile(r"\S+")
_LIST_SEPARATOR = re.compile(r"[,;]")
_GAP_WITHOUT_SEPARATOR = re.compile(r"[^,;\s]\s{2,}[^,;\s]")
_WIDE_GAP = re.compile(r"\s{2,}|\t")
# Any gap but that after an abbreviation, as in Expl. Var.
_GAP_AFTER_FULL_WORD = re.compile(r"(?<![.\s])\s+")
_DATE_LIKE_TITLE = re.compile(r"\S*(date|time)\S*", re.IGNORECASE)
_ALIGNED_OR_QUOTED = re.compile(r'\S(\s{2,}|\t)\S|"')
_ORDINARY_WORD = re.compile(r"\b[A-Za-z][a-z]{3,}\b")


def needs_splitting(row: Row) -> bool:
    """Return whether a row's cells may not be its titles, because no delimiter parted them."""
    if row.spaced or row.text:
        return True
    return len(row.cells) == 1 and (" " in row.cells[0] or "," in row.cells[0])


def possible_splits(row: Row) -> Iterator[list[str]]:
    """Yield the ways in which a line may be a list of titles, the likeliest first."""
    text = MISSING_VALUE_REMARK.sub("", _line_text(row)).replace("\xa0", " ")
    text = text.strip().lstrip("#%").strip()
    if not text or NOTE.search(text):
        return
    if _LIST_SEPARATOR.search(text) and not _GAP_WITHOUT_SEPARATOR.search(text):
        yield [title.strip(' "') for title in _LIST_SEPARATOR.split(text.rstrip(",;"))]

    words = [quoted or bare for quoted, bare in _WORD_WITH_UNIT.findall(text)]
    yield words

    # Wide gaps part the titles, though those of the date are often closer.
    date_titles = _leading_date_titles(words)
    date_word_count = len(" ".join(date_titles).split())
    after_date = "".join(text.split(None, date_word_count)[date_word_count:])
    phrases = [*date_titles, *filter(None, _WIDE_GAP.split(after_date))]
    if len(phrases) > 1:
        yield phrases

    yield _GAP_AFTER_FULL_WORD.split(text)


def likeliest_split(row: Row) -> list[str]:
    """Return the first of `possible_splits`. A note has none, and gives no titles."""
    return next(possible_splits(row), [])


def count_date_columns(roles: Mapping[int, str]) -> int:
    """Count the columns up to and including the last one that has a role."""
    return max(roles, default=-1) + 1


def indent_of(row: Row) -> int:
    """Count the characters before a line's first word, with any comment mark."""
    text = _line_text(row)
    return len(text) - len(text.lstrip("#% \t"))


def end_of_date(data_row: Row, date_width: int) -> int:
    """Return where the first `date_width` columns of a line end, in characters."""
    word_ends = [word.end() for word in _WORD.finditer(_line_text(data_row))]
    date_ends = word_ends[:date_width]
    return date_ends[-1] if date_ends else 0


def spaced_titles(
    row: Row, data_row: Row, kinds: Sequence[str], roles: Mapping[int, str]
) -> list[str]:
    """Split a line into a title for each column. The arguments are as in `column_titles`.

    If no split fits, only the titles of the date are returned, or none.
    """
    date_width = count_date_columns(roles)
    has_row_numbers = roles.get(0) == "position"
    # Remarks at the end of each row often have no title.
    remark_columns = list(takewhile(lambda kind: kind == "text", reversed(kinds)))
    widths = (len(kinds), len(kinds) - len(remark_columns))
    starts_over_values = indent_of(row) >= end_of_date(data_row, date_width) > 0
    is_indented = _line_text(row).startswith((" ", "\t", '"'))

    for words in possible_splits(row):
        if has_row_numbers and len(words) + 1 in widths:
            return ["", *words]
        looks_like_header = starts_over_values or _opens_as_header(words, date_width)
        if date_width and not looks_like_header and (date_width > 1 or _is_prose(row)):
            continue
        if len(words) in widths and not starts_over_values:
            return words

        # The date may have fewer titles than columns, or none.
        date_title_count = len(_leading_date_titles(words))
        titles = [""] * date_width + words[date_title_count:]
        if date_title_count:
            is_aligned = not starts_over_values
        else:
            is_aligned = is_indented or starts_over_values
        if date_title_count <= date_width and len(titles) in widths and is_aligned:
            return titles
        if len(words) == len(kinds):
            return words

    date_titles = _leading_date_titles(likeliest_split(row))
    return date_titles if len(date_titles) > 1 and not has_row_numbers else []


def _line_text(row: Row) -> str:
    return row.text or row.joined


def _leading_date_titles(words: Sequence[str]) -> list[str]:
    return list(takewhile(is_about_time, words))


def _opens_as_header(words: Sequence[str], date_width: int) -> bool:
    """Return whether the first words are such as stand over a date or a key."""
    if is_key_title(words[0]) or _DATE_LIKE_TITLE.fullmatch(words[0]):
        return True
    return any(map(is_about_time, words[:date_width]))


def _is_prose(row: Row) -> bool:
    """Return whether a line is a comment, or ordinary words with single spaces between them."""
    if row.cells[0].startswith(("#", "%")):
        return True
    text = _line_text(row)
    return bool(_ORDINARY_WORD.search(text)) and not _ALIGNED_OR_QUOTED.search(text)
