"""A file's units as a reader writes them."""

from __future__ import annotations

import re

# CF gives a pure number the unit '1'. Ours may go on, as in '1 per decade' or '1 (mean per day)'.
_DIMENSIONLESS = re.compile(
    r"""
    ^\s* (?: 1(?:\.0*)? | -+ | none | unitless | dimensionless | no[ ]units? | n/?a )
    (?: \s*$ | [ ] (?= per[ ] | \( ) )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_DEGREES_OF_TEMPERATURE = re.compile(r"\bdeg(?:rees?)?[ _]?(?P<scale>C(?:elsius)?|F)\b")


def unit_words(units: str) -> str:
    """Write a file's units for a reader: with the sign for degrees, and none for a pure number.

    >>> unit_words("degC per decade"), unit_words("degrees_Celsius"), unit_words("degrees_east")
    ('°C per decade', '°C', 'degrees_east')
    >>> unit_words("1"), unit_words("1 per decade"), unit_words("1/s"), unit_words("1e-3")
    ('', 'per decade', '1/s', '1e-3')
    """
    units = _DIMENSIONLESS.sub("", units)
    return _DEGREES_OF_TEMPERATURE.sub(lambda match: f"°{match['scale'][0]}", units)
