"""Bringing the files, or the bands, of one series to one unit."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...core.errors import TeleconnectError
from ...core.units.conversions import conversion
from .stack import Notes
from .unit_jumps import Level

Line = tuple[float, float]  # a scale, and then a shift

UNCHANGED: Line = (1.0, 0.0)
_LEAST_KELVIN = 100  # no temperature on Earth is below it in K, nor above it in °C
_DIFFERENCE = re.compile(r"anom|(?<![a-z])(differen|change|deviation|range|error)", re.I)


class Part(NamedTuple):
    """A file or some bands. `first_map` is read only where its unit leaves a doubt."""

    label: str
    units: str
    description: str
    first_map: Callable[[], np.ndarray]


def to_one_unit(parts: Sequence[Part], notes: Notes) -> tuple[str, list[Line]]:
    """The first unit that is stated, and the line that brings each part to it."""
    reference = next((part for part in parts if part.units), parts[0])
    lines = [_line(part, reference) for part in parts]
    converted = [part for part, line in zip(parts, lines) if line != UNCHANGED]
    for units in dict.fromkeys(part.units for part in converted):
        first = next(part.label for part in converted if part.units == units)
        notes.warn(
            f"The values in {units}, as those of {first}, are converted to {reference.units}, the "
            f"unit of {reference.label}."
        )
    unstated = [part.label for part in parts if not part.units]
    if unstated and reference.units:
        notes.warn(
            f"Values with no unit, as in {unstated[0]}, are taken to be in {reference.units}."
        )
    return reference.units, lines


def _line(part: Part, reference: Part) -> Line:
    line = conversion(part.units, reference.units)
    if line is None:
        raise TeleconnectError(
            f"The unit of {part.label} is '{part.units}' and that of {reference.label} is "
            f"'{reference.units}'. No conversion between these is known, so they cannot be one "
            "series. Leave one out, or bring them to one unit, as with the raster calculator."
        )
    is_temperature = bool(reference.units) and conversion(reference.units, "K") is not None
    if is_temperature and not part.units:
        _require_same_scale(part, reference)
    if reference.units and not part.units and conversion(reference.units, "Pa") is not None:
        _require_same_pressure_unit(part, reference)
    scale, shift = line
    if shift and (_is_difference(part) or _is_difference(reference)):
        return scale, 0.0  # an anomaly of 1 K is one of 1 °C
    return line


def _level(part: Part) -> float:
    """The size of its typical value; NaN if its first map is empty."""
    values = part.first_map()
    values = values[np.isfinite(values) & (values != 0)]
    return float(np.median(values)) if len(values) else np.nan


def _is_difference(part: Part) -> bool:
    if conversion(part.units, "K") == UNCHANGED:
        return _level(part) < _LEAST_KELVIN
    return bool(_DIFFERENCE.search(part.description))


def _require_same_pressure_unit(part: Part, reference: Part) -> None:
    level = Level.of(part.first_map())
    reference_level = Level.of(reference.first_map())
    if not (level.is_narrow and reference_level.is_narrow):  # as anomalies are not
        return
    if not 1 / 8 < level.middle / reference_level.middle < 8:
        raise TeleconnectError(
            f"The values of {part.label} have no unit and lie near {level.middle:,.0f}, while "
            f"those of {reference.label} lie near {reference_level.middle:,.0f} {reference.units}. "
            "Bring them to one unit, as with the raster calculator."
        )


def _require_same_scale(part: Part, reference: Part) -> None:
    level = _level(part)
    reference_level = _level(reference)
    if abs(level - reference_level) > 1.5 * _LEAST_KELVIN:
        raise TeleconnectError(
            f"The values of {part.label} have no unit and lie near {level:.0f}, while those of "
            f"{reference.label} lie near {reference_level:.0f} {reference.units}. One seems to be "
            "in K and the other in °C. Bring them to one unit, as with the raster calculator."
        )
