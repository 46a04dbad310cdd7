"""Bringing the files, or the bands, of one series to one unit."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...core.errors import TeleconnectError
from ...core.runtime.progress import SideNote
from ...core.units.conversions import unit_conversion
from .stack import Notes
from .unit_jumps import KELVIN_JUMP, NARROW_FACTOR, Percentiles

_LEAST_KELVIN = 100  # no temperature on Earth is below it in K, nor above it in °C
_DIFFERENCE = re.compile(r"anom|(?<![a-z])(differen|change|deviation|range|error)", re.I)


class Conversion(NamedTuple):
    """A change of unit: the new value is the old × `scale` + `shift`."""

    scale: float
    shift: float

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Convert values in double precision. If nothing changes, they are returned as they are."""
        if self == _UNCHANGED:
            return values
        return values.astype(np.float64) * self.scale + self.shift


_UNCHANGED = Conversion(1.0, 0.0)


class SeriesPart(NamedTuple):
    """A file of a series, or some bands of a file, with a single unit.

    label: what messages call it.
    units: empty if it states none.
    description: the name of its variable, which may tell that it is an anomaly.
    first_map: reads its first map. It is called only where the unit leaves a doubt.
    """

    label: str
    units: str
    description: str
    first_map: Callable[[], np.ndarray]


def to_common_unit(parts: Sequence[SeriesPart], notes: Notes) -> tuple[str, list[Conversion]]:
    """Return the first unit that any part states, and each part's conversion to it.

    A part that states no unit is taken to be in that unit, unless its temperatures or pressures
    show otherwise. Conversions and that assumption are warned of, and other units are refused.
    """
    reference = next((part for part in parts if part.units), parts[0])
    conversions = [_conversion_to(reference, part) for part in parts]

    first_label_by_unit: dict[str, str] = {}
    for part, change in zip(parts, conversions):
        if change != _UNCHANGED:
            first_label_by_unit.setdefault(part.units, part.label)
    for units, label in first_label_by_unit.items():
        notes.warn(
            SideNote(
                f"The values in {units}, as those of {label}, are converted to {reference.units}, "
                f"the unit of {reference.label}."
            )
        )
    without_unit = [part.label for part in parts if not part.units]
    if without_unit and reference.units:
        notes.warn(
            f"Values with no unit, as in {without_unit[0]}, are taken to be in {reference.units}."
        )
    return reference.units, conversions


def _conversion_to(reference: SeriesPart, part: SeriesPart) -> Conversion:
    scale_and_shift = unit_conversion(part.units, reference.units)
    if scale_and_shift is None:
        raise TeleconnectError(
            f"The unit of {part.label} is '{part.units}' and that of {reference.label} is "
            f"'{reference.units}'. No conversion between these is known, so they cannot be one "
            "series. Leave one out, or bring them to one unit, as with the raster calculator."
        )
    if reference.units and not part.units:
        if unit_conversion(reference.units, "K") is not None:
            _require_same_temperature_scale(part, reference)
        if unit_conversion(reference.units, "Pa") is not None:
            _require_same_pressure_unit(part, reference)
    scale, shift = scale_and_shift
    if shift and (_is_difference(part) or _is_difference(reference)):
        return Conversion(scale, 0.0)  # an anomaly of 1 K is an anomaly of 1 °C
    return Conversion(scale, shift)


def _typical_value(part: SeriesPart) -> float:
    """Return the median of the first map, without zeros; NaN if that leaves nothing."""
    values = part.first_map()
    values = values[np.isfinite(values) & (values != 0)]
    return float(np.median(values)) if len(values) else np.nan


def _is_difference(part: SeriesPart) -> bool:
    """Tell whether temperatures are differences: in K by their size, and else by their name."""
    if unit_conversion(part.units, "K") == _UNCHANGED:
        return _typical_value(part) < _LEAST_KELVIN
    return bool(_DIFFERENCE.search(part.description))


def _require_same_pressure_unit(part: SeriesPart, reference: SeriesPart) -> None:
    """Refuse a part with no unit whose pressures are many times the reference's, or the reverse."""
    pressures = Percentiles.of_map(part.first_map())
    reference_pressures = Percentiles.of_map(reference.first_map())
    if not (pressures.is_narrow and reference_pressures.is_narrow):  # as anomalies are not
        return
    if not 1 / NARROW_FACTOR < pressures.median / reference_pressures.median < NARROW_FACTOR:
        raise TeleconnectError(
            f"The values of {part.label} have no unit and lie near {pressures.median:,.0f}, while "
            f"those of {reference.label} lie near {reference_pressures.median:,.0f} "
            f"{reference.units}. Bring them to one unit, as with the raster calculator."
        )


def _require_same_temperature_scale(part: SeriesPart, reference: SeriesPart) -> None:
    """Refuse a part with no unit whose values are as far from the reference's as K is from °C."""
    temperature = _typical_value(part)
    reference_temperature = _typical_value(reference)
    if abs(temperature - reference_temperature) > KELVIN_JUMP:
        raise TeleconnectError(
            f"The values of {part.label} have no unit and lie near {temperature:.0f}, while those "
            f"of {reference.label} lie near {reference_temperature:.0f} {reference.units}. One "
            "seems to be in K and the other in °C. Bring them to one unit, as with the raster "
            "calculator."
        )
