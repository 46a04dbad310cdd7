"""The units that one quantity commonly comes in."""

from __future__ import annotations

import re
import unicodedata

_FAMILIES: list[dict[str, tuple[float, float]]] = [  # spellings: to the first, x × scale + shift
    {"k kelvin kelvins degk degkelvin": (1, 0),
     "c degc celsius degcelsius centigrade degcentigrade": (1, 273.15),
     "f degf fahrenheit degfahrenheit": (5 / 9, 459.67 * 5 / 9)},
    {"pa pascal pascals": (1, 0), "hpa mb mbar millibar millibars": (100, 0), "kpa": (1000, 0)},
    {"mmday-1 kgm-2day-1": (1, 0), "mmh-1 kgm-2h-1": (24, 0), "kgm-2s-1 mms-1": (86_400, 0),
     "mday-1": (1000, 0), "cmday-1": (10, 0), "inday-1 inchday-1 inchesday-1": (25.4, 0)},
    {"m gpm meter meters metre metres": (1, 0), "cm": (0.01, 0), "mm": (0.001, 0),
     "m2s-2": (1 / 9.80665, 0), "dam": (10, 0)},
    {"mm kgm-2": (1, 0), "cm": (10, 0), "m": (1000, 0), "in inch inches": (25.4, 0)},  # of water
    {"1 fraction (0-1) 0-1": (1, 0), "% percent": (0.01, 0)},
    {"1 - none unitless dimensionless": (1, 0)},
    {"ms-1": (1, 0), "cms-1": (0.01, 0), "kmh-1": (1 / 3.6, 0), "kt knot knots": (1852 / 3600, 0)},
]  # fmt: skip
_SHORT_WORDS = {"degrees?": "deg", "millimet(er|re)s?": "mm", "d|days": "day", "hr|hours?": "h"}
_SHORT_WORDS |= {"sec|seconds?": "s", "mon|months": "month", "per": "/"}


def _spelling(units: str) -> str:
    """One way to write a unit.

    >>> _spelling("kg/m^2/s"), _spelling("kg m**-2 s**-1"), _spelling("millimetres per day")
    ('kgm-2s-1', 'kgm-2s-1', 'mmday-1')
    """
    text = unicodedata.normalize("NFKC", units.replace("º", "")).lower().replace("\u2212", "-")
    for words, short in _SHORT_WORDS.items():
        text = re.sub(rf"(?<![a-z])({words})(?![a-z])", short, text)
    text = re.sub(r"[\s_*^.°]", "", text).replace("degrees", "deg").replace("degree", "deg")
    return re.sub(r"/([a-z]+)(\d?)", lambda under: f"{under[1]}-{under[2] or 1}", text)


def conversion(given: str, wanted: str) -> tuple[float, float] | None:
    """The scale and then the shift that bring values from one to the other; None if unknown.

    Units that are not stated are taken to be the same.

    >>> conversion("degC", "K"), conversion("Pa", "hPa"), conversion("K", "mm/day")
    ((1.0, 273.15), (0.01, 0.0), None)
    """
    words = [_spelling(given), _spelling(wanted)]
    if not all(words) or words[0] == words[1]:
        return 1.0, 0.0
    for family in _FAMILIES:
        known = {word: line for spellings, line in family.items() for word in spellings.split()}
        if all(word in known for word in words):
            (scale, shift), (other_scale, other_shift) = (known[word] for word in words)
            return scale / other_scale, (shift - other_shift) / other_scale
    return None
