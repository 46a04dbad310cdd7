"""A file's units as a reader writes them."""

from __future__ import annotations

import re

# CF gives a pure number the unit '1'. Ours may go on, as in '1 per decade' or '1 (mean per day)'.
_DIMENSIONLESS = re.compile(
    r"^\s*(?:1(?:\.0*)?|-+|none|unitless|dimensionless|no units?|n/?a)(?:\s*$| (?=per |\())", re.I
)
_DEGREES = re.compile(r"\bdeg(?:rees?)?[ _]?(C(?:elsius)?|F)\b")


def unit_words(units: str) -> str:
    """A file's units, for a reader. A pure number has none.

    >>> unit_words("degC per decade"), unit_words("degrees_Celsius"), unit_words("degrees_east")
    ('°C per decade', '°C', 'degrees_east')
    >>> unit_words("1"), unit_words("1 per decade"), unit_words("1/s"), unit_words("1e-3")
    ('', 'per decade', '1/s', '1e-3')
    """
    return _DEGREES.sub(lambda match: f"°{match[1][0]}", _DIMENSIONLESS.sub("", units))
