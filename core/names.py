"""Names that users gave, made distinct, comparable and safe to write."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Add _2, _3 and so on to each name that repeats an earlier one, or one already `taken`.

    Case is ignored, as it is in field and file names.

    >>> distinct(["oni", "ONI", "date"], taken=["date"])
    ['oni', 'ONI_2', 'date_2']
    """
    in_use = {name.lower() for name in taken}
    distinct_names = []
    for name in names:
        candidate = name
        number = 1
        while candidate.lower() in in_use:
            number += 1
            candidate = f"{name}_{number}"
        in_use.add(candidate.lower())
        distinct_names.append(candidate)
    return distinct_names


def without_accents(text: str) -> str:
    """Remove the accents from a text's letters.

    >>> without_accents("Niño")
    'Nino'
    """
    letters = unicodedata.normalize("NFKD", text)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def spreadsheet_text(text: str) -> str:
    """Put an apostrophe before text for a CSV cell that a spreadsheet would run as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def unmarked(text: str) -> str:
    """Remove the apostrophe that `spreadsheet_text` added, if there is one."""
    is_marked = text.startswith("'") and text[1:].startswith(_FORMULA_STARTS)
    return text[1:] if is_marked else text
