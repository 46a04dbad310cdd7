"""The one family of errors. Their text is shown to users: it names the cause and the remedy."""

from __future__ import annotations

from collections.abc import Iterable


class TeleconnectError(Exception):
    """Something the user can put right."""


class Cancelled(TeleconnectError):
    """The user stopped the run."""


def listing(items: Iterable[object], most: int = 20) -> str:
    """Items for a message, cut short when there are many."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def require_choice(what: str, value: str, choices: Iterable[str]) -> None:
    options = list(choices)
    if value not in options:
        raise TeleconnectError(f"{what} is '{value}'. Choose one of: {listing(options)}.")
