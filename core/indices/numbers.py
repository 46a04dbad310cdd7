"""Cells as numbers, and the codes that stand for missing values."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from ..errors import TeleconnectError
from ..formats.fills import HUGE, are_fills

_BLANKS = {"", "na", "n/a", "#n/a", "n.a.", "nan", "-nan", "null", "none", "missing", "nd", "m"}
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?", re.ASCII)
_THOUSANDS = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
_GROUPING_SPACE = re.compile(r"(?<=\d)[ \u00a0\u202f'\u2019](?=\d{3}(?!\d))")
_NEGATIVE = re.compile(r"^\(([\d., ]+)\)$|^([\d., ]+)-$")
_NINES = (99.9, 99.99, 99.999, 999, 999.9, 999.99, 999.999, 9999, 9999.9, 9999.99, 99999, 999999)
_CODES = (-99, -32767, -32768, *_NINES, *(-code for code in _NINES))
_SMALL_CODES = (-9.9, -9.99, -9.999, 9.99, 9.999, 99)  # near enough to data to need repeating
_FAR = 1e6  # a jump in size that no series makes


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
            values = np.array(texts, dtype=np.float64)
            return np.where(np.isfinite(values), values, np.nan)
        except ValueError:
            pass  # some cell needs a closer look
    known: dict[str, float] = {}
    for text, line in zip(texts, lines):
        if text not in known:
            known[text] = _number(text, line, mark)
    return np.array([known[text] for text in texts])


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
        raise TeleconnectError(
            f"'{doubtful[0]}' in line {doubtful[1]} could have a decimal mark or a thousands "
            "separator. Save the numbers with a decimal point and no thousands separator."
        )
    return "," if votes[","] > votes["."] else "."


def _huge_codes(values: np.ndarray) -> np.ndarray:
    """Customary fills, and up to three other huge sizes that stand far above all the rest."""
    found = are_fills(values)
    if np.abs(values).max(initial=0) > HUGE:
        sizes = np.unique(np.abs(values[~found & (values != 0) & ~np.isin(values, _CODES)]))[-4:]
        apart = sizes[1:][sizes[1:] > np.maximum(_FAR * sizes[:-1], HUGE)]
        found |= np.abs(values) >= apart.min(initial=np.inf)
    return found


def missing_codes(values: np.ndarray) -> list[float]:
    """The customary codes (-99.9, -9999 and so on) that cannot be data in this series.

    Such a value is data, as 999.9 hPa may be, only if it lies among the other values and is no
    more common than they are.
    """
    present = values[~np.isnan(values)]
    suspect = np.isin(present, _CODES + _SMALL_CODES) | _huge_codes(present)
    others = present[~suspect]
    if not suspect.any() or not len(others):
        return np.unique(present[suspect]).tolist()
    margin = 0.25 * np.ptp(others)
    low = max(others.min() - margin, 0) if others.min() >= 0 else others.min() - margin
    usual = max(int(np.unique(others, return_counts=True)[1].max()), 2)
    typical, codes = np.median(np.abs(others)), []
    for code, count in zip(*np.unique(present[suspect], return_counts=True)):
        outside = not low <= code <= others.max() + margin or abs(code) * _FAR**2 < typical
        if code in _SMALL_CODES:
            far = not typical / _FAR**2 < abs(code) <= 2.5 * np.abs(others).max()
            missing = outside and (count > 1 or far)
        else:
            missing = outside or count > 2 * usual
        if missing:
            codes.append(float(code))
    return codes
