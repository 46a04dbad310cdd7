"""The units that one quantity commonly comes in, and the conversions between them."""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple


class _Unit(NamedTuple):
    """A unit in which the value x is x × scale + shift in the first unit of its quantity.

    spellings: as `_standard_spelling` writes them, with spaces between.
    """

    spellings: str
    scale: float = 1
    shift: float = 0


_STANDARD_GRAVITY = 9.80665  # m s-2, by which a geopotential becomes a height
_UNITS_BY_QUANTITY = {
    "temperature": (
        _Unit("k kelvin kelvins degk degkelvin"),
        _Unit("c degc celsius degcelsius centigrade degcentigrade", shift=273.15),
        _Unit("f degf fahrenheit degfahrenheit", scale=5 / 9, shift=459.67 * 5 / 9),
    ),
    "pressure": (
        _Unit("pa pascal pascals"),
        _Unit("hpa mb mbar millibar millibars", 100),
        _Unit("kpa", 1000),
    ),
    "rate of water": (
        _Unit("mmday-1 kgm-2day-1"),
        _Unit("mmh-1 kgm-2h-1", 24),
        _Unit("kgm-2s-1 mms-1", 86_400),
        _Unit("mday-1", 1000),
        _Unit("cmday-1", 10),
        _Unit("inday-1 inchday-1 inchesday-1", 25.4),
    ),
    "height": (
        _Unit("m gpm meter meters metre metres"),
        _Unit("cm", 0.01),
        _Unit("mm", 0.001),
        _Unit("m2s-2", 1 / _STANDARD_GRAVITY),
        _Unit("dam", 10),
    ),
    "depth of water": (
        _Unit("mm kgm-2"),
        _Unit("cm", 10),
        _Unit("m", 1000),
        _Unit("in inch inches", 25.4),
    ),
    "fraction": (
        _Unit("1 fraction (0-1) 0-1"),
        _Unit("% percent", 0.01),
    ),
    "pure number": (_Unit("1 - none unitless dimensionless"),),
    "speed": (
        _Unit("ms-1"),
        _Unit("cms-1", 0.01),
        _Unit("kmh-1", 1 / 3.6),
        _Unit("kt knot knots", 1852 / 3600),
    ),
}
_ABBREVIATIONS = {  # a pattern for whole words, and what takes their place
    "degrees?": "deg",
    "millimet(er|re)s?": "mm",
    "d|days": "day",
    "hr|hours?": "h",
    "sec|seconds?": "s",
    "mon|months": "month",
    "per": "/",
}
_IGNORED_MARKS = re.compile(r"[\s_*^.°]")
_DIVISOR = re.compile(r"/(?P<unit>[a-z]+)(?P<power>\d?)")


def _standard_spelling(units: str) -> str:
    """Write a unit in one way: in lower case, abbreviated, and with negative powers for division.

    >>> [_standard_spelling(units) for units in ("kg/m^2/s", "kg m**-2 s**-1", "mm per day")]
    ['kgm-2s-1', 'kgm-2s-1', 'mmday-1']
    """
    # The sign º often stands in for °, and normalising would make a letter o of it.
    text = unicodedata.normalize("NFKC", units.replace("º", ""))
    text = text.lower().replace("\N{MINUS SIGN}", "-")
    for words, abbreviation in _ABBREVIATIONS.items():
        text = re.sub(rf"(?<![a-z])({words})(?![a-z])", abbreviation, text)
    text = _IGNORED_MARKS.sub("", text)
    text = text.replace("degrees", "deg").replace("degree", "deg")  # as in 'degreesC'
    return _DIVISOR.sub(_as_negative_power, text)


def _as_negative_power(divisor: re.Match[str]) -> str:
    power = divisor["power"] or 1
    return f"{divisor['unit']}-{power}"


def unit_conversion(from_units: str, to_units: str) -> tuple[float, float] | None:
    """Find the scale and the shift with which x × scale + shift converts between two units.

    It is None if no conversion is known. Units that are not stated are taken to be the same.

    >>> unit_conversion("degC", "K"), unit_conversion("Pa", "hPa"), unit_conversion("K", "mm/day")
    ((1.0, 273.15), (0.01, 0.0), None)
    """
    from_spelling = _standard_spelling(from_units)
    to_spelling = _standard_spelling(to_units)
    if not from_spelling or not to_spelling or from_spelling == to_spelling:
        return 1.0, 0.0
    for units in _UNITS_BY_QUANTITY.values():
        by_spelling = {spelling: unit for unit in units for spelling in unit.spellings.split()}
        if from_spelling in by_spelling and to_spelling in by_spelling:
            source = by_spelling[from_spelling]
            target = by_spelling[to_spelling]
            scale = source.scale / target.scale
            shift = (source.shift - target.shift) / target.scale
            return scale, shift
    return None
