"""What a table's layout yields, before its cells are read as numbers."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...indices.catalogue import ONE_MONTH, Window
from ...time.calendars import Date
from ...time.intervals import Interval


@dataclass(frozen=True)
class TextSeries:
    """Columns of cells that share their `lines` and `dates`. Undated ones have no dates.

    `year_form` is as in `Years`, and `heading` is the text above the titles. `centred` dates are
    written as in our own tables. `window` is that of rows or columns labelled as running seasons.
    `descriptions` has the text of the columns in which our own tables say what a series is.
    `left_out` has the titles of the columns that are not read, each with the reason.
    """

    names: Sequence[str]
    columns: Sequence[Sequence[str]]
    lines: Sequence[int]
    dates: Sequence[Date] = ()
    codes: Sequence[str] = field(default_factory=list)
    intervals: Sequence[Interval] = ()
    year_form: str = ""
    heading: str = ""
    centred: bool = False
    window: Window = ONE_MONTH
    descriptions: Mapping[str, str] = field(default_factory=dict)
    left_out: Mapping[str, str] = field(default_factory=dict)


def year_of(text: str) -> int | None:
    """A year of four digits, with or without a spreadsheet's .0; None for anything else."""
    match = re.fullmatch(r"(\d{4})([.,]0*)?", text, re.ASCII)
    return int(match[1]) if match else None


def column_label(titles: Sequence[str], column: int) -> str:
    """A column's title for messages, or its number if it has none."""
    title = titles[column] if column < len(titles) else ""
    return title or f"column {column + 1}"
