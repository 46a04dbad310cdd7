"""Words that several reports share."""

from __future__ import annotations


def plural(noun: str, count: int) -> str:
    """The noun, with an s if the count is over one."""
    return f"{noun}s" if count > 1 else noun
