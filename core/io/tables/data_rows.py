"""Telling the rows of data from the header and the notes, in a table with a row for each date.

    Monthly rain at Lodwar      a note
    date      rain              the header
    1982-01   3.1               data
    Source: KMD                 a note

Rows of data are those that look like the commonest row.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from ...errors import TeleconnectError
from ...time.months import month_or_season
from ...time.parsing import looks_like_date
from .cells import Row
from .date_titles import role_of
from .layout import has_digit, sample_stride
from .numbers import is_blank, is_number
from .row_dates import is_numbered_period
from .titles import is_header

_SAMPLED_ROWS = 200
_NO_NUMBERS = "It has no rows of numbers. Check that this is the right file."

# 1982-01-31, 31.Jan.1982 and the like, with anything after them.
_THREE_PART_DATE = re.compile(r"\d{1,4}([-/.:])\w{1,9}\1\d{1,4}\b.*", re.ASCII)
# 1982-032
_YEAR_AND_DAY = re.compile(r"[12]\d{3}-[0-3]\d\d", re.ASCII)
# Jan-82
_MONTH_AND_SHORT_YEAR = re.compile(r"[A-Za-z]{3,9}[-/ ]\d\d")


def typical_kinds(rows: Sequence[Row]) -> tuple[str, ...]:
    """Return what each cell of the commonest row holds: 'date', 'number', 'month' or 'text'.

    Only rows with a number or a date count. On a tie, the one nearest to the end wins.
    """
    sample = rows[:: sample_stride(len(rows), _SAMPLED_ROWS)]
    counts: Counter[tuple[str, ...]] = Counter()
    for row in reversed(sample):
        kinds = tuple(map(_kind_of, row.cells))
        if "number" in kinds or "date" in kinds:
            counts[kinds] += 1
    if not counts:
        raise TeleconnectError(_NO_NUMBERS)
    return counts.most_common(1)[0][0]


def header_and_body(rows: Sequence[Row], kinds: Sequence[str]) -> tuple[Row | None, list[Row]]:
    """Return the header, if there is one, and the rows of data. `kinds` are `typical_kinds`."""
    pattern = _DataPattern(kinds)
    start = _start_of_body(rows, pattern)
    header = None
    if start > 0 and len(rows[start - 1].cells) >= min(len(kinds), 2):
        header = rows[start - 1]
    body = _body_rows(rows[start:], header, pattern)
    if not body:
        raise TeleconnectError(_NO_NUMBERS)
    if header and any(map(role_of, header.cells)):
        # A row of units may have only dashes, which pass for missing values.
        rows_with_digits = [row for row in body if has_digit(row.joined)]
        if rows_with_digits:
            body = rows_with_digits
    return header, body


def refuse_uneven_rows(
    header: Row | None, titles: Sequence[str], body: Sequence[Row], kinds: Sequence[str]
) -> None:
    """Refuse rows whose values may have slipped into other columns.

    year  month  soi  oni                date,soi
    1982  2      0.1             or      1982-01,0,4
    """
    usual_width = len(kinds)
    widest = usual_width
    if header and not header.spaced:
        widest = max(usual_width, len(header.cells))
    for row in body:
        has_extra_numbers = (header or row.spaced) and any(map(is_number, row.cells[widest:]))
        if has_extra_numbers or _may_be_shifted(row, kinds):
            raise TeleconnectError(
                f"Line {row.line} has {len(row.cells)} cells where others have {usual_width}. "
                "Give every row the same columns, with -9999 for a missing value "
                "and a decimal point in numbers."
            )
    if not header or header.spaced:
        return
    if len(titles) < usual_width and any(map(role_of, header.cells)):
        raise TeleconnectError(
            f"The rows have {usual_width} cells but the header in line {header.line} names "
            f"{len(header.cells)}. Name every column; if commas separate them, use decimal points."
        )


class _DataPattern:
    """What a row of data looks like.

    It is judged by its cell in one `column`: the first of dates, or else the first that is not
    text. `kind` is what that column holds.
    """

    def __init__(self, kinds: Sequence[str]) -> None:
        if "date" in kinds:
            self.column = kinds.index("date")
        else:
            self.column = next(column for column, kind in enumerate(kinds) if kind != "text")
        self.kind = kinds[self.column]
        self.width = len(kinds)
        self._text_cell_count = kinds.count("text")

    def matches(self, row: Row) -> bool:
        """Return whether a row is one of data."""
        cell = row.cell(self.column)
        if not cell or (self.column > 0 and row.is_comment):
            return False
        if is_blank(cell):
            text_cell_count = list(map(_kind_of, row.cells)).count("text")
            if text_cell_count > self._text_cell_count:
                return False  # a note that begins with 'Missing'
        if self.kind == "number" and cell.isdigit():
            return True
        return _kind_of(cell) == self.kind


def _kind_of(cell: str) -> str:
    # Dates are known by their shape, so that a faulty one is reported as a date.
    if _THREE_PART_DATE.fullmatch(cell) or _YEAR_AND_DAY.fullmatch(cell):
        return "date"
    if is_blank(cell) or is_number(cell):
        return "number"
    if looks_like_date(cell) or is_numbered_period(cell) or _MONTH_AND_SHORT_YEAR.fullmatch(cell):
        return "date"
    return "month" if month_or_season(cell) else "text"


def _start_of_body(rows: Sequence[Row], pattern: _DataPattern) -> int:
    """Return the place just after the last header above the data, or else that of the data."""
    start = 0
    for place, row in enumerate(rows):
        if pattern.matches(row) and len(row.cells) >= pattern.width:
            start = place
            break
    for place in reversed(range(start)):
        row = rows[place]
        if is_header(row, pattern.width) and "date" not in map(_kind_of, row.cells):
            return place + 1
    # The first rows are short if some series start later than others.
    while start > 0 and pattern.matches(rows[start - 1]) and len(rows[start - 1].cells) > 1:
        start -= 1
    return start


def _body_rows(rows: Sequence[Row], header: Row | None, pattern: _DataPattern) -> list[Row]:
    """Pick the data from the rows under the header. A row with a faulty date is refused."""
    places_from_end = reversed(range(len(rows)))
    last = next((place for place in places_from_end if pattern.matches(rows[place])), -1)
    body = []
    for place, row in enumerate(rows):
        cell = row.cell(pattern.column)
        lacks_a_value = not cell and pattern.kind == "number" and place <= last
        if lacks_a_value or pattern.matches(row):
            body.append(row)
            continue
        if row.is_comment or (header and row.cells == header.cells):
            continue
        is_footer = place >= last and not has_digit(cell[:1])
        if not is_footer and any(map(is_number, row.cells)):
            expected = "a number" if pattern.kind == "number" else "a date such as 1982-01-31"
            raise TeleconnectError(f"'{cell}' in line {row.line} is not {expected}. Correct it.")
    return body


def _may_be_shifted(row: Row, kinds: Sequence[str]) -> bool:
    """Return whether a row that was split at spaces has lost or gained a cell.

    That does no harm if it has only one cell, if the table has only two columns, or if the extra
    cells are a remark in words.
    """
    usual_width = len(kinds)
    width = len(row.cells)
    if not row.spaced or width == usual_width or width <= 1 or usual_width <= 2:
        return False
    ends_in_words = width > usual_width and all(map(str.isalpha, row.cells[usual_width:]))
    has_remark = ends_in_words and kinds[-1] == "number" and not is_blank(row.cells[-1])
    return not has_remark
