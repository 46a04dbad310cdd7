"""Numbers in words, as several reports write them."""

from __future__ import annotations

_SMALLEST_P = 1e-4


def percent_words(percent: float) -> str:
    """A whole percent, which never calls a small share nothing.

    >>> percent_words(0.2), percent_words(14.6)
    ('under 1%', '15%')
    """
    if 0 < percent < 1:
        return "under 1%"
    return f"{percent:.0f}%"


def p_words(p: float) -> str:
    """A p to two figures, or its bound if it is tiny.

    >>> p_words(0.0312), p_words(1e-7)
    ('p = 0.031', 'p < 0.0001')
    """
    if p < _SMALLEST_P:
        return "p < 0.0001"
    return f"p = {p:.2g}"


def plural(noun: str, count: int) -> str:
    """The noun, with an s if the count is over one."""
    return f"{noun}s" if count > 1 else noun
