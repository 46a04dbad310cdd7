"""Cells as numbers."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ...errors import TeleconnectError

_BLANKS = {"", "na", "n/a", "#n/a", "n.a.", "nan", "-nan", "null", "none", "missing", "nd", "m"}
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?", re.ASCII)
_THOUSANDS = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_GROUPING_SPACE = re.compile(r"(?<=\d)[ \u00a0\u202f'\u2019](?=\d{3}(?!\d))")
_NEGATIVE = re.compile(r"^\(([\d., ]+)\)$|^([\d., ]+)-$")


def _plain(text: str) -> str:
    """With plain digits, and accountants' (0.5) and 0.5- as -0.5."""
    text = unicodedata.normalize("NFKC", text).lower().replace("\u2212", "-").replace("\u2013", "-")
    return _GROUPING_SPACE.sub("", _NEGATIVE.sub(r"-\1\2", text))


def is_blank(text: str) -> bool:
    """Whether a cell says that it has no value: empty, a word such as NA, or dashes or stars."""
    return text.lower() in _BLANKS or not text.strip("-*.?\u2013\u2014")


def is_number(text: str) -> bool:
    """Whether a cell is shaped like a number, with either decimal mark. It may yet be faulty."""
    return len(text) < 60 and bool(_NUMBER.fullmatch(_plain(text)))


def parse_numbers(texts: Sequence[str], lines: Sequence[int], mark: str = ".") -> np.ndarray:
    """Numbers whose decimal mark is `mark`; NaN for blanks."""
    if mark == ".":
        try:
            return _finite(np.array(texts, dtype=np.float64))
        except ValueError:
            pass  # some cell needs a closer look
    known: dict[str, float] = {}
    for text, line in zip(texts, lines):
        if text not in known:
            known[text] = _number(text, line, mark)
    return np.array([known[text] for text in texts])


def numbers_or_nan(texts: Sequence[str]) -> np.ndarray:
    """A first look at a column, with either decimal mark, and NaN for what is no plain number."""
    with suppress(ValueError):
        return _finite(np.array(texts, dtype=np.float64))
    numbers = {}
    for text in set(texts):
        with suppress(ValueError):
            numbers[text] = float(text.replace(",", "."))
    return _finite(np.array([numbers.get(text, np.nan) for text in texts]))


def are_whole(values: np.ndarray) -> bool:
    """Whether no value has a fraction. NaN has none."""
    return not (np.nan_to_num(values) % 1).any()


def _finite(values: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(values), values, np.nan)


def _number(text: str, line: int, mark: str) -> float:
    if is_blank(text):
        return np.nan
    other = "," if mark == "." else "."
    whole, _, fraction = _plain(text).partition(mark)
    grouped = other not in whole or _THOUSANDS[other].fullmatch(whole)
    if not (is_number(text) and grouped) or mark in fraction or other in fraction:
        style = "a decimal point" if mark == "." else "a decimal comma, as the other cells have"
        raise TeleconnectError(
            f"'{text}' in line {line} is not a number with {style}. Correct it, or leave it empty."
        )
    value = float(whole.replace(other, "") + (f".{fraction}" if fraction else ""))
    return value if np.isfinite(value) else np.nan


def decimal_mark(columns: Sequence[tuple[Sequence[str], Sequence[int]]]) -> str:
    """The decimal mark of columns, each with its lines, from the cells that leave no doubt."""
    if not any("," in "".join(column) for column, _ in columns):
        for column, lines in columns:
            _refuse_thousands_points(column, lines)
        return "."
    votes, doubtful = {".": 0, ",": 0}, None
    for column, lines in columns:
        for text, line in zip(column, lines):
            marks = [mark for mark in text if mark in ".,"]
            if not marks or not is_number(text):
                continue
            if not _THOUSANDS[marks[-1]].fullmatch(_plain(text)):
                votes[marks[-1]] += 1
            elif len(marks) > 1:
                votes["." if marks[-1] == "," else ","] += 1
            else:
                doubtful = doubtful or (text, line)
    if doubtful and not any(votes.values()):
        raise _doubtful_mark(*doubtful)
    return "," if votes[","] > votes["."] else "."


def _refuse_thousands_points(cells: Sequence[str], lines: Sequence[int]) -> None:
    """Among whole numbers such as 630 and 985, 1.060 is more likely 1060 than 1.06."""
    pointed = []
    for row, cell in enumerate(cells):
        if "." in cell and not is_blank(cell):
            if not _THOUSANDS["."].fullmatch(cell):
                return
            pointed.append(row)
    whole = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 4 and int(cell)]
    if not pointed or not whole:
        return
    if np.median(whole) > 10 * np.median([abs(float(cells[row].split(".")[0])) for row in pointed]):
        raise _doubtful_mark(cells[pointed[0]], lines[pointed[0]])


def _doubtful_mark(text: str, line: int) -> TeleconnectError:
    return TeleconnectError(
        f"'{text}' in line {line} could have a decimal mark or a thousands separator. Save the "
        "numbers with a decimal point and no thousands separator."
    )
