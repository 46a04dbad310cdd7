"""Reading cells as numbers, with a decimal point or a decimal comma."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ...errors import TeleconnectError

_BLANKS = {"", "na", "n/a", "#n/a", "n.a.", "nan", "-nan", "null", "none", "missing", "nd", "m"}
_FILLER_CHARACTERS = "-*.?\u2013\u2014"
_TOO_LONG_FOR_A_NUMBER = 60  # characters
_OTHER_MARK = {".": ",", ",": "."}

_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?", re.ASCII)
# 1.234.567 and 1,234,567, by their separator.
_THOUSANDS = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
# The space or apostrophe in 1 234 and 1'234.
_GROUPING_SPACE = re.compile(r"(?<=\d)[ \u00a0\u202f'\u2019](?=\d{3}(?!\d))")
# (0.5) and 0.5-
_ACCOUNTING_NEGATIVE = re.compile(r"^\(([\d., ]+)\)$|^([\d., ]+)-$")


def is_blank(text: str) -> bool:
    """Return whether a cell says that it has no value.

    >>> [is_blank(cell) for cell in ("", "NA", "---", "**", "0")]
    [True, True, True, True, False]
    """
    return text.lower() in _BLANKS or not text.strip(_FILLER_CHARACTERS)


def is_number(text: str) -> bool:
    """Return whether a cell is shaped like a number, with either decimal mark.

    It may yet be faulty, as 1.2.3 is. `parse_numbers` reports that.
    """
    if len(text) >= _TOO_LONG_FOR_A_NUMBER:
        return False
    return bool(_NUMBER.fullmatch(_normalised(text)))


def are_whole(values: np.ndarray) -> bool:
    """Return whether no value has a fraction. NaN has none."""
    fractions = np.nan_to_num(values) % 1
    return not fractions.any()


def parse_numbers(texts: Sequence[str], lines: Sequence[int], mark: str = ".") -> np.ndarray:
    """Read cells whose decimal mark is `mark`. Blanks become NaN, and faulty cells are refused.

    >>> parse_numbers(["1.234,5", "(0,5)", "NA"], [1, 2, 3], ",").tolist()
    [1234.5, -0.5, nan]
    """
    if mark == ".":
        with suppress(ValueError):  # then some cell needs a closer look
            return _finite_or_nan(np.array(texts, dtype=np.float64))
    value_of: dict[str, float] = {}
    for text, line in zip(texts, lines):
        if text not in value_of:
            value_of[text] = _parse_number(text, line, mark)
    return np.array([value_of[text] for text in texts])


def numbers_or_nan(texts: Sequence[str]) -> np.ndarray:
    """Take a first look at a column: either decimal mark will do, and other text becomes NaN."""
    with suppress(ValueError):
        return _finite_or_nan(np.array(texts, dtype=np.float64))
    value_of = {}
    for text in set(texts):
        with suppress(ValueError):
            value_of[text] = float(text.replace(",", "."))
    values = np.array([value_of.get(text, np.nan) for text in texts])
    return _finite_or_nan(values)


def decimal_mark(columns: Sequence[tuple[Sequence[str], Sequence[int]]]) -> str:
    """Decide a table's decimal mark by a vote of the cells that leave no doubt.

    0,5 and 1.234.567 vote for the comma. 1,234 could be either, so a table with no other evidence
    is refused.

    columns: the cells of each column, and their lines.
    """
    has_comma = any("," in "".join(cells) for cells, _ in columns)
    if not has_comma:
        for cells, lines in columns:
            _refuse_thousands_points(cells, lines)
        return "."

    votes = {".": 0, ",": 0}
    first_doubtful = None
    for cells, lines in columns:
        for text, line in zip(cells, lines):
            marks = [character for character in text if character in ".,"]
            if not marks or not is_number(text):
                continue
            last_mark = marks[-1]
            if not _THOUSANDS[last_mark].fullmatch(_normalised(text)):
                votes[last_mark] += 1
            elif len(marks) > 1:
                votes[_OTHER_MARK[last_mark]] += 1
            elif first_doubtful is None:
                first_doubtful = (text, line)
    if first_doubtful and not any(votes.values()):
        raise _doubtful_mark_error(*first_doubtful)
    return "," if votes[","] > votes["."] else "."


def _normalised(text: str) -> str:
    """Return a cell with ASCII digits, a plain minus sign in front, and no grouping spaces."""
    text = unicodedata.normalize("NFKC", text).lower()
    text = text.replace("\u2212", "-").replace("\u2013", "-")
    text = _ACCOUNTING_NEGATIVE.sub(r"-\1\2", text)
    return _GROUPING_SPACE.sub("", text)


def _finite_or_nan(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, np.nan)


def _parse_number(text: str, line: int, mark: str) -> float:
    """Read one cell, in which the mark that is not the decimal `mark` may separate thousands."""
    if is_blank(text):
        return np.nan
    separator = _OTHER_MARK[mark]
    integer_part, _, fraction = _normalised(text).partition(mark)
    is_well_grouped = separator not in integer_part or _THOUSANDS[separator].fullmatch(integer_part)
    has_stray_mark = mark in fraction or separator in fraction
    if not is_number(text) or not is_well_grouped or has_stray_mark:
        style = "a decimal point" if mark == "." else "a decimal comma, as the other cells have"
        raise TeleconnectError(
            f"'{text}' in line {line} is not a number with {style}. Correct it, or leave it empty."
        )
    digits = integer_part.replace(separator, "")
    if fraction:
        digits += f".{fraction}"
    value = float(digits)
    return value if np.isfinite(value) else np.nan


def _refuse_thousands_points(cells: Sequence[str], lines: Sequence[int]) -> None:
    """Refuse a column such as 630, 985, 1.060, where 1060 is likelier than 1.06."""
    rows_with_point = []
    for row, cell in enumerate(cells):
        if "." in cell and not is_blank(cell):
            if not _THOUSANDS["."].fullmatch(cell):
                return
            rows_with_point.append(row)
    below_thousand = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 4]
    below_thousand = [number for number in below_thousand if number]
    if not rows_with_point or not below_thousand:
        return
    before_point = [abs(float(cells[row].split(".")[0])) for row in rows_with_point]
    if np.median(below_thousand) > 10 * np.median(before_point):
        row = rows_with_point[0]
        raise _doubtful_mark_error(cells[row], lines[row])


def _doubtful_mark_error(text: str, line: int) -> TeleconnectError:
    return TeleconnectError(
        f"'{text}' in line {line} could have a decimal mark or a thousands separator. Save the "
        "numbers with a decimal point and no thousands separator."
    )
