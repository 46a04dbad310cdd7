"""Splitting text into rows of cells."""

from __future__ import annotations

import csv
import re
from typing import NamedTuple

from ...errors import TeleconnectError
from ...runtime.progress import SILENT, Progress
from .layout import has_digit, sample_stride
from .numbers import is_number

_DELIMITERS = ";\t|,"  # in order of preference
_SAMPLED_LINES = 200
_HEADER_LINES = 1000  # the header lies above this line
_LINES_BETWEEN_CHECKS = 20_000  # for a cancelled run

# Fixed-width files leave no space before a wide negative number: -999.9-999.9
_NUMBERS_RUN_TOGETHER = re.compile(r"(?:^|(?<=\s))[-+]?\d*\.?\d+(?:-\d*\.\d+)+(?=\s|$)")
_QUOTED_OR_BARE = re.compile(r'"([^"]*)"(?!\S)|(\S+)')
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?")
# 2005** and †0.4
_FOOTNOTED_NUMBER = re.compile(r"[*†‡]*([-+]?[\d.][\w.,:/-]*(?<=\d)) ?[*†‡#]*")
# 2005p, 2005² and 2005 (a)
_FOOTNOTED_YEAR = re.compile(r"(\d{4}) ?(?:[pe¹²³]|\(\w\)|\[\w\])", re.IGNORECASE)
# A quick test of a row, which spares most rows the two above.
_ANY_FOOTNOTE_MARK = re.compile(r"[*†‡#¹²³)\]]|\d{4} ?[peEP]\b")


class Row(NamedTuple):
    """One row of a table.

    line: its line in the file, from 1, for messages.
    spaced: it was split at spaces, so an empty cell has left no trace.
    text: the line as it stands, where its gaps may show which words belong together.
    """

    line: int
    cells: list[str]
    spaced: bool = False
    text: str = ""

    def cell(self, column: int) -> str:
        """Return the text in a column, from 0. It is empty past the end of a short row."""
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def joined(self) -> str:
        """The cells as one text, with a space between them."""
        return " ".join(self.cells)

    @property
    def is_comment(self) -> bool:
        """Whether the row starts with #."""
        return self.cells[0].startswith("#")


def padded(cells: list[str], width: int) -> list[str]:
    """Add empty cells at the end, up to `width`."""
    if len(cells) == width:
        return cells
    return cells + [""] * (width - len(cells))


def split_rows(text: str, progress: Progress = SILENT) -> list[Row]:
    """Split text at the semicolons, tabs, bars or commas that most rows have, or else at spaces.

    >>> [split_rows(text)[0].cells for text in ("1982;0,5", "1982 -999.9-999.9")]
    [['1982', '0,5'], ['1982', '-999.9', '-999.9']]
    """
    if "\0" in text:
        raise TeleconnectError("It is not UTF-8 text. Save it as 'CSV UTF-8' and try again.")
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    delimiter = _find_delimiter(lines)
    if delimiter:
        return _delimited_rows(lines, delimiter, progress)
    rows = []
    for number, line in enumerate(lines, 1):
        header_text = line if number < _HEADER_LINES else ""
        rows.append(Row(number, _split_at_spaces(line), spaced=True, text=header_text))
    return rows


def tidy_rows(rows: list[Row]) -> list[Row]:
    """Remove empty rows, empty columns at either side, and footnote marks as in 2005**.

    The cells of `rows` are changed in place.
    """
    for row in rows:
        if _ANY_FOOTNOTE_MARK.search(row.joined):
            row.cells[:] = map(_without_footnote_mark, row.cells)
        while row.cells and not row.cells[-1]:
            row.cells.pop()
    rows = [row for row in rows if row.cells]
    margin = _empty_leading_columns(rows)
    if not margin:
        return rows
    return [row._replace(cells=row.cells[margin:]) if len(row.cells) > 1 else row for row in rows]


def _find_delimiter(lines: list[str]) -> str:
    """Return the delimiter that most lines of data have; empty if there is none."""
    stride = sample_stride(len(lines), _SAMPLED_LINES)
    sample = [line for line in lines[::stride] if has_digit(line)]
    uncommented = [line for line in sample if not line.startswith("#")]
    if uncommented:
        sample = uncommented

    candidates = []
    for delimiter in _DELIMITERS:
        line_count = sum(delimiter in line for line in sample)
        if 2 * line_count > len(sample):
            candidates.append(delimiter)
    # A delimiter that sets no number apart stands only in the text, as in a column of remarks.
    for delimiter in candidates:
        if _separates_numbers(sample, delimiter):
            return delimiter
    return candidates[0] if candidates else ""


def _separates_numbers(lines: list[str], delimiter: str) -> bool:
    cells = delimiter.join(lines).split(delimiter)
    return any(is_number(cell.strip(' "')) for cell in cells)


def _delimited_rows(lines: list[str], delimiter: str, progress: Progress) -> list[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = []
    try:
        for cells in reader:
            if delimiter == "\t" and len(cells) == 1:  # headers are often aligned with spaces
                rows.append(Row(reader.line_num, cells[0].split(), text=cells[0]))
            else:
                rows.append(Row(reader.line_num, [cell.strip() for cell in cells]))
            if reader.line_num % _LINES_BETWEEN_CHECKS == 0:
                progress.check()
    except csv.Error as error:
        raise TeleconnectError(
            f"Line {reader.line_num} cannot be split into cells ({error}). Check its quotes."
        ) from error
    return rows


def _split_at_spaces(line: str) -> list[str]:
    """Split a line at spaces, but keep quoted words together, and a time of day with its date."""
    line = _NUMBERS_RUN_TOGETHER.sub(lambda numbers: numbers[0].replace("-", " -"), line)
    cells: list[str] = []
    for quoted, bare in _QUOTED_OR_BARE.findall(line):
        if cells and _TIME_OF_DAY.fullmatch(bare):
            cells[-1] += f" {bare}"
        else:
            cells.append(quoted or bare)
    return cells


def _without_footnote_mark(cell: str) -> str:
    match = _FOOTNOTED_NUMBER.fullmatch(cell) or _FOOTNOTED_YEAR.fullmatch(cell)
    return match[1] if match else cell


def _empty_leading_columns(rows: list[Row]) -> int:
    """Count the empty columns before the table. A row of one cell is a note, and is ignored."""
    table_rows = [row for row in rows if len(row.cells) > 1]
    count = 0
    while table_rows and not any(row.cell(count) for row in table_rows):
        count += 1
    return count
