"""Lags and seasons in a reader's words."""

from __future__ import annotations

from ..errors import TeleconnectError
from .seasons import Season

_NAMED_STEPS = ("day", "pentad", "dekad", "half-month", "month", "season", "year")


def steps_word(step: str, count: int) -> str:
    """Name `count` time steps, as 'months'. A step with no common name is a 'time step'."""
    word = step if step in _NAMED_STEPS else "time step"
    return word if count == 1 else f"{word}s"


def lag_words(lag: int, step: str = "month") -> str:
    """Say when an index comes, if it leads by `lag` steps. It is empty at lag 0.

    >>> lag_words(2), lag_words(-1, "dekad"), lag_words(3, "days")
    ('2 months earlier', '1 dekad later', '3 time steps earlier')
    """
    if not lag:
        return ""
    return f"{abs(lag)} {steps_word(step, abs(lag))} {'earlier' if lag > 0 else 'later'}"


def season_or_none(months: str) -> Season | None:
    """Return the season that a text names, if it names months that follow one another."""
    if not months:
        return None
    try:
        return Season.of(months)
    except TeleconnectError:
        return None
