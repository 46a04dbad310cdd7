"""What a NetCDF's grid mapping makes of its axes."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from ...core.errors import TeleconnectError
from ..geometry.crs import is_earthly, spatial_reference
from .netcdf_arrays import attributes
from .netcdf_axes import Axes

Reading = tuple[np.ndarray, np.ndarray, str]  # x and y, and the system that they are in
_METRES = {r"km|kilomet\w+": 1000.0, r"100 ?km": 1e5, r"m|met(er|re)s?": 1.0}
_RADIANS = {r"rad(ians?)?": 1.0, r"(micro|u|µ)rad(ians?)?": 1e-6, r"deg(rees?)?": np.pi / 180}
_OFFSETS = ("false_easting", "false_northing")
_HALF_WORLD_KM = 20_000


def grid_mapping(axes: Axes) -> dict[str, Any]:
    """The attributes of the variable's own. CF's long form is 'crs: x y'."""
    named = str(attributes(axes.array).get("grid_mapping", "")).split(":")[0].strip()
    found = (array for array in axes.arrays.values() if array.GetName() == named)
    return next(map(attributes, found), {})


def is_rotated(axes: Axes) -> bool:
    facts = axes.facts[axes.x]
    if facts.get("standard_name") == "grid_longitude" or axes.names[axes.x].lower() == "rlon":
        return True
    if facts.get("standard_name") == "longitude":  # remapped, with the mapping left behind
        return False
    told = str(facts.get("long_name", "")).lower()
    return "rotated" in told or "grid_north_pole_latitude" in grid_mapping(axes)


def rotated_pole(axes: Axes) -> tuple[float, float, float] | None:
    """The pole's longitude and latitude, and the grid's longitude of the true pole."""
    own = grid_mapping(axes)
    # Tools that select a variable often drop its link to the mapping.
    mappings = [own] if own else [attributes(array) for array in axes.arrays.values()]
    poles = {
        (
            float(facts["grid_north_pole_longitude"]),
            float(facts["grid_north_pole_latitude"]),
            float(facts.get("north_pole_grid_longitude", 0)),
        )
        for facts in mappings
        if "grid_north_pole_longitude" in facts and "grid_north_pole_latitude" in facts
    }
    return poles.pop() if len(poles) == 1 else None


def _factor(table: dict[str, float], units: str) -> float | None:
    return next((size for words, size in table.items() if re.fullmatch(words, units)), None)


def readings(axes: Axes, x: np.ndarray, y: np.ndarray, crs: str, assigned: bool) -> list[Reading]:
    """The axes in the units of `crs`. There are two readings where a false origin has no unit."""
    if not is_earthly(crs) or not (reference := spatial_reference(crs)).IsProjected():
        return [(x, y, crs)]
    units, unit = axes.facts[axes.x]["units"].strip().lower(), reference.GetLinearUnits()
    if "geostationary" in crs.lower() or "+proj=geos" in crs:
        # CF counts a scanning angle as a length once it is multiplied by the satellite's height.
        small = not units and max(np.abs(x).max(), np.abs(y).max()) < 0.2
        if radians := 1.0 if small else _factor(_RADIANS, units):
            height = float(re.findall(r"\+h=(\S+)", reference.ExportToProj4())[0])
            return [(x * radians * height / unit, y * radians * height / unit, crs)]
    metres = _factor(_METRES, units)
    if metres is None or (metres == 1 and assigned):
        return [(x, y, crs)]
    x, y, mapping = x * metres / unit, y * metres / unit, grid_mapping(axes)
    stated = [reference.GetProjParm(key) for key in _OFFSETS]
    # With a WKT in the file, the system has units of its own, and GDAL has not used the attributes.
    whole = any(key in mapping for key in ("crs_wkt", "spatial_ref"))
    if metres == 1 or assigned or whole or not any(stated):
        return [(x, y, crs)]
    for key, offset in zip(_OFFSETS, stated):
        reference.SetProjParm(key, offset * metres / unit)
    return [(x, y, reference.ExportToWkt()), (x, y, crs)]


def likeliest(options: list[Reading], name: str) -> Reading:
    """CF puts a false origin in the unit of the axes, but many files keep it in metres."""
    if len(options) == 1:
        return options[0]
    as_axes, as_metres = map(_km_from_origin, options)
    if as_axes > _HALF_WORLD_KM:
        return options[1]
    if as_axes > max(_HALF_WORLD_KM / 4, 10 * as_metres):
        raise TeleconnectError(
            f"The axes of '{name}' are in km, and its false easting and northing could be in km or "
            "in metres. Assign its CRS in QGIS."
        )
    return options[0]


def _km_from_origin(reading: Reading) -> float:
    x, y, crs = reading
    reference = spatial_reference(crs)
    east, north = (axis.mean() - reference.GetProjParm(key) for axis, key in zip((x, y), _OFFSETS))
    return float(np.hypot(east, north) * reference.GetLinearUnits() / 1000)
