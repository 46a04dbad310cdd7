"""Numbers as a reader writes them. Reports, sentences, logs, legends and pages all use these."""

from __future__ import annotations

import math
from decimal import Decimal

from .words import unit_words

_MINUS = "\N{MINUS SIGN}"
_LARGE_NUMBERS = ((1e12, "trillion"), (1e9, "billion"), (1e6, "million"))
_PLAIN_SIZES = (1e-6, 1e15)  # outside these, a power of ten is easier to read than the zeros
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SMALLEST_P = 0.001  # that is given in figures


def number_words(value: float, figures: int = 3, units: str = "") -> str:
    """Write a measured number to so many significant `figures`, with its unit if it has one.

    A count is exact, and is written as f"{count:,}" instead.

    >>> [number_words(value) for value in (2071.3, 197.0, -0.25, 0.0000231)]
    ['2,070', '197', '−0.25', '0.0000231']
    >>> number_words(87_900_285, 2, "km²"), number_words(26.04, units="%"), number_words(3e-9)
    ('88 million km²', '26%', '3 × 10⁻⁹')
    """
    if math.isnan(value):
        return "no value"
    sign = _MINUS if value < 0 else ""
    rounded_size = float(f"{abs(value):.{figures}g}")
    return sign + _size_words(rounded_size, figures) + unit_suffix(units)


def _size_words(size: float, figures: int) -> str:
    if math.isinf(size):
        return "infinity"
    smallest, largest = _PLAIN_SIZES
    if size and not smallest <= size < largest:
        mantissa, exponent = f"{size:.{figures - 1}e}".split("e")
        power = str(int(exponent)).translate(_SUPERSCRIPTS)
        return f"{_digits(float(mantissa), figures)} \N{MULTIPLICATION SIGN} 10{power}"
    for scale, word in _LARGE_NUMBERS:
        if size >= scale:
            return f"{_digits(size / scale, figures)} {word}"
    return _digits(size, figures)


def _digits(size: float, figures: int) -> str:
    """With commas between thousands, and with no exponent or zeros after the last decimal."""
    return f"{Decimal(f'{size:.{figures}g}'):,f}"


def unit_suffix(units: str) -> str:
    """Write a unit as it follows a number: after a space, unless it is the percent sign."""
    if units == "%":
        return units
    return f" {unit_words(units)}".rstrip()


def decimal_words(value: float, places: int = 2) -> str:
    """Write a correlation or a score, whose scale is known, to a fixed number of decimals.

    >>> decimal_words(-0.5), decimal_words(-0.001), decimal_words(0.919)
    ('−0.50', '0.00', '0.92')
    """
    if math.isnan(value):
        return "no value"
    rounded = round(float(value), places) + 0.0  # adding 0 turns -0 into 0
    return f"{rounded:,.{places}f}".replace("-", _MINUS)


def percent_words(percent: float) -> str:
    """Write a whole percent, which never calls a small share nothing, or a large one all.

    >>> percent_words(0.2), percent_words(14.6), percent_words(99.7), percent_words(100)
    ('under 1%', '15%', 'over 99%', '100%')
    """
    percent = round(float(percent), 6)  # sums of weights miss 0 and 100 by rounding errors
    if 0 < percent < 1:
        return "under 1%"
    if 99 < percent < 100:
        return "over 99%"
    return f"{decimal_words(percent, 0)}%"


def p_words(p: float) -> str:
    """Write a p to two figures, or its bound if it is tiny. It is empty for NaN.

    >>> p_words(0.0312), p_words(1e-7)
    ('p = 0.031', 'p < 0.001')
    """
    if math.isnan(p):
        return ""
    if p < _SMALLEST_P:
        return f"p < {_SMALLEST_P}"
    return f"p = {number_words(p, 2)}"
