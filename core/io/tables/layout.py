"""What the reader of a layout returns, and the small rules on cells that all layouts share."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...indices.catalogue import ONE_MONTH, Window
from ...time.calendars import Date
from ...time.intervals import Interval

_YEAR = re.compile(r"(\d{4})([.,]0*)?", re.ASCII)
_OPENING_BRACKET = re.compile(r"[(\[]")
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class TextSeries:
    """Series that share their dates, with values that are still text.

    names, columns: the name and the cells of each series.
    lines: each value's line in the file, for messages.
    dates: each value's date. Empty for an undated table.
    missing_codes: the codes for missing values that the layout itself declares.
    intervals: the interval of each date, if the table tells them.
    year_form: how a yearly table writes its years, as `Years.form`.
    heading: the text above the titles.
    centred: the dates are written as in our own tables, where a season has its middle month.
    window: that of rows or columns which are labelled as running seasons.
    descriptions: by series, the text of the column in which our own tables say what it is.
    left_out: by title, the reason why a column is not read.
    """

    names: Sequence[str]
    columns: Sequence[Sequence[str]]
    lines: Sequence[int]
    dates: Sequence[Date] = ()
    missing_codes: Sequence[str] = field(default_factory=list)
    intervals: Sequence[Interval] = ()
    year_form: str = ""
    heading: str = ""
    centred: bool = False
    window: Window = ONE_MONTH
    descriptions: Mapping[str, str] = field(default_factory=dict)
    left_out: Mapping[str, str] = field(default_factory=dict)


def year_of(text: str) -> int | None:
    """Read a year of four digits, with or without a spreadsheet's .0.

    >>> year_of("1982"), year_of("1982.0"), year_of("1982.5")
    (1982, 1982, None)
    """
    match = _YEAR.fullmatch(text)
    return int(match[1]) if match else None


def has_digit(text: str) -> bool:
    """Return whether there is a digit anywhere in a text."""
    return bool(_DIGIT.search(text))


def title_at(titles: Sequence[str], column: int) -> str:
    """Return a column's title, which is empty if the titles end before that column."""
    return titles[column] if column < len(titles) else ""


def column_label(titles: Sequence[str], column: int) -> str:
    """Name a column for a message: by its title, or else by its number."""
    return title_at(titles, column) or f"column {column + 1}"


def bare_title(title: str) -> str:
    """Return a title in lower case, without the unit or remark in brackets after it.

    >>> bare_title("Time (UTC)")
    'time'
    """
    return _OPENING_BRACKET.split(title.lower())[0].strip()


def sample_stride(count: int, most: int) -> int:
    """Return the step that takes at most `most` of `count` rows, evenly spread."""
    return count // most + 1


def line_labels(lines: Sequence[int]) -> list[str]:
    """Name each line as a message does."""
    return [f"line {line}" for line in lines]
