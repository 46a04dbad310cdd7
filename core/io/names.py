"""Names that users gave, made distinct and safe to write."""

from __future__ import annotations

from collections.abc import Iterable

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Repeats get _2, _3 and so on. Case is ignored, as it is in field and file names."""
    seen, result = {name.lower() for name in taken}, []
    for name in names:
        candidate, number = name, 1
        while candidate.lower() in seen:
            number += 1
            candidate = f"{name}_{number}"
        seen.add(candidate.lower())
        result.append(candidate)
    return result


def spreadsheet_text(text: str) -> str:
    """Text for a CSV cell, marked so that a spreadsheet will not run it as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def unmarked(text: str) -> str:
    """The inverse of `spreadsheet_text`."""
    return text[1:] if text.startswith("'") and text[1:].startswith(_FORMULA_STARTS) else text
