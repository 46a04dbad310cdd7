"""Text as rows of cells."""

from __future__ import annotations

import csv
import re
from typing import NamedTuple

from ...errors import TeleconnectError
from ...runtime.progress import SILENT, Progress
from .numbers import is_number

_RUN_TOGETHER = re.compile(r"(?:^|(?<=\s))[-+]?\d*\.?\d+(?:-\d*\.\d+)+(?=\s|$)")
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?")
_FOOTNOTED = re.compile(r"[*†‡]*([-+]?[\d.][\w.,:/-]*(?<=\d)) ?[*†‡#]*")
_MARKED_YEAR = re.compile(r"(\d{4}) ?(?:[pe¹²³]|\(\w\)|\[\w\])", re.IGNORECASE)
_ANY_MARK = re.compile(r"[*†‡#¹²³)\]]|\d{4} ?[peEP]\b")
_TOP = 1000  # lines, among which the header is
_QUOTED_OR_BARE = re.compile(r'"([^"]*)"(?!\S)|(\S+)')


class Row(NamedTuple):
    """The cells of one row, and its `line` in the file, from 1, for messages."""

    line: int
    cells: list[str]
    spaced: bool = False  # split at spaces, where an empty cell leaves no trace
    text: str = ""  # the line as it stands, where its gaps may show which words belong together

    def cell(self, column: int) -> str:
        """The text in a column, from 0; empty past the end of a short row."""
        return self.cells[column] if column < len(self.cells) else ""


def padded(cells: list[str], width: int) -> list[str]:
    """With empty cells added, up to `width`."""
    return cells if len(cells) == width else cells + [""] * (width - len(cells))


def split_rows(text: str, progress: Progress = SILENT) -> list[Row]:
    """Rows split at tabs, semicolons, bars or commas, whichever most rows have, else at spaces."""
    if "\0" in text:
        raise TeleconnectError("It is not UTF-8 text. Save it as 'CSV UTF-8' and try again.")
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    sample = [line for line in lines[:: len(lines) // 200 + 1] if re.search(r"\d", line)]
    sample = [line for line in sample if not line.startswith("#")] or sample
    marks = [mark for mark in ";\t|," if 2 * sum(mark in line for line in sample) > len(sample)]
    if not marks:
        return [
            Row(number, _split_spaces(line), True, line if number < _TOP else "")
            for number, line in enumerate(lines, 1)
        ]
    # A mark that sets no number apart stands only in the text, as in a column of remarks.
    marks = [mark for mark in marks if _parts_numbers(sample, mark)] or marks
    reader = csv.reader(lines, delimiter=marks[0], skipinitialspace=True)
    rows = []
    try:
        for cells in reader:
            if marks[0] == "\t" and len(cells) == 1:  # headers are often aligned with spaces
                rows.append(Row(reader.line_num, cells[0].split(), text=cells[0]))
            else:
                rows.append(Row(reader.line_num, [cell.strip() for cell in cells]))
            if not reader.line_num % 20_000:
                progress.check()
    except csv.Error as error:
        raise TeleconnectError(
            f"Line {reader.line_num} cannot be split into cells ({error}). Check its quotes."
        ) from error
    return rows


def _parts_numbers(lines: list[str], mark: str) -> bool:
    return any(is_number(cell.strip(' "')) for line in lines for cell in line.split(mark))


def _split_spaces(line: str) -> list[str]:
    # Fixed-width files leave no space before a wide negative number: -999.9-999.9
    line = _RUN_TOGETHER.sub(lambda run: run[0].replace("-", " -"), line)
    cells: list[str] = []
    for quoted, bare in _QUOTED_OR_BARE.findall(line):
        if cells and _CLOCK.fullmatch(bare):
            cells[-1] += f" {bare}"
        else:
            cells.append(quoted or bare)
    return cells


def _unmarked(cell: str) -> str:
    match = _FOOTNOTED.fullmatch(cell) or _MARKED_YEAR.fullmatch(cell)
    return match[1] if match else cell


def tidy(rows: list[Row]) -> list[Row]:
    """Without empty rows, empty columns at either side, and footnote marks as in 2005**."""
    for row in rows:
        if _ANY_MARK.search(" ".join(row.cells)):
            row.cells[:] = map(_unmarked, row.cells)
        while row.cells and not row.cells[-1]:
            row.cells.pop()
    rows = [row for row in rows if row.cells]
    margin = 0
    while rows and all(len(row.cells) == 1 or not row.cell(margin) for row in rows):
        if all(len(row.cells) == 1 for row in rows):
            break
        margin += 1
    if not margin:
        return rows
    return [row._replace(cells=row.cells[margin:] or row.cells) for row in rows]
