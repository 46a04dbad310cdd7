"""The units that one quantity commonly comes in."""

from __future__ import annotations

import re

_FAMILIES: list[dict[str, tuple[float, float]]] = [  # spellings: to the first, x × scale + shift
    {"k kelvin degk degreek degreesk degreeskelvin": (1, 0),
     "c degc degreec degreesc celsius degreecelsius degreescelsius": (1, 273.15),
     "degf degreef degreesf fahrenheit": (5 / 9, 459.67 * 5 / 9)},
    {"pa pascal pascals": (1, 0), "hpa mb mbar millibar millibars": (100, 0), "kpa": (1000, 0)},
    {"mm/day mm/d mmday-1 mmd-1": (1, 0), "mm/h mm/hr mmh-1 mmhr-1": (24, 0),
     "kgm-2s-1 kg/m2/s mm/s mms-1": (86_400, 0)},
    {"m gpm meter meters metre metres": (1, 0), "cm": (0.01, 0), "mm": (0.001, 0),
     "m2s-2 m2/s2": (1 / 9.80665, 0)},
]  # fmt: skip


def conversion(given: str, wanted: str) -> tuple[float, float] | None:
    """The scale and then the shift that bring values from one to the other; None if unknown.

    Units that are not stated are taken to be the same.

    >>> conversion("degC", "K"), conversion("Pa", "hPa"), conversion("K", "mm/day")
    ((1.0, 273.15), (0.01, 0.0), None)
    """
    words = [re.sub(r"[\s_*^.°]", "", text.lower()) for text in (given, wanted)]
    if not all(words) or words[0] == words[1]:
        return 1.0, 0.0
    for family in _FAMILIES:
        known = {word: line for spellings, line in family.items() for word in spellings.split()}
        if all(word in known for word in words):
            (scale, shift), (other_scale, other_shift) = (known[word] for word in words)
            return scale / other_scale, (shift - other_shift) / other_scale
    return None
