"""The one family of errors. Their text is shown to users: it names the cause and the remedy.

An argument or a tool that a message refers to stands between backticks, as in "Lower `count`".
That reads as it is in Python, and another front end puts its own words in their place.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

_TERM = re.compile(r"`([a-z_.]+)`")


class TeleconnectError(Exception):
    """A problem that the user can put right.

    >>> error = TeleconnectError("There are too many components. Lower `count`.")
    >>> error.arguments
    ('count',)
    >>> replace_terms(str(error), lambda term: f"the setting '{term}'")
    "There are too many components. Lower the setting 'count'."
    """

    @property
    def arguments(self) -> tuple[str, ...]:
        """The arguments and tools that the message refers to, in order and each once."""
        terms = _TERM.findall(str(self))
        return tuple(dict.fromkeys(terms))


class Cancelled(TeleconnectError):
    """The user stopped the run."""


def replace_terms(message: str, words: Callable[[str], str | None]) -> str:
    """Replace each term between backticks with a front end's `words` for it, if it has any."""

    def replacement(match: re.Match[str]) -> str:
        wording = words(match[1])
        return wording if wording else match[0]

    return _TERM.sub(replacement, message)


def listing(items: Iterable[object], max_items: int = 20) -> str:
    """Join items with commas for a message, and only count those after the first `max_items`.

    >>> listing(range(5), max_items=3)
    '0, 1, 2 and 2 more'
    """
    texts = [str(item) for item in items]
    listed = ", ".join(texts[:max_items])
    if len(texts) > max_items:
        return f"{listed} and {len(texts) - max_items} more"
    return listed


def require_choice(argument: str, value: str, choices: Iterable[str]) -> None:
    """Refuse a `value` of the named `argument` that is not among its `choices`."""
    options = list(choices)
    if value not in options:
        raise TeleconnectError(f"`{argument}` is '{value}'. Choose one of: {listing(options)}.")


def require_kind(argument: str, value: object, kind: type, remedy: str) -> None:
    """Refuse a `value` from Python that is not of its `kind`. `remedy` follows 'Give'."""
    if not isinstance(value, kind):
        raise TeleconnectError(f"`{argument}` is of type {type(value).__name__}. Give {remedy}.")
