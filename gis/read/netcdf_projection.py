"""What a NetCDF's grid mapping makes of its axes."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ...core.errors import TeleconnectError
from ..geometry.crs import is_georeferenced, spatial_reference
from .netcdf_axes import Axes

# The size of each unit, by a pattern for its spellings.
_METRES = {r"km|kilomet\w+": 1000.0, r"100 ?km": 1e5, r"m|met(er|re)s?": 1.0}
_RADIANS = {r"rad(ians?)?": 1.0, r"(micro|u|µ)rad(ians?)?": 1e-6, r"deg(rees?)?": np.pi / 180}
_FALSE_ORIGIN = ("false_easting", "false_northing")
_HALF_WORLD_KM = 20_000
_LARGEST_SCAN_ANGLE = 0.2  # radians; axes without a unit that stay below it are angles


class Reading(NamedTuple):
    """One way to understand the axes: the cells' centres along each, in the units of `crs`."""

    x: np.ndarray
    y: np.ndarray
    crs: str


class RotatedPole(NamedTuple):
    """Where a rotated grid's north pole lies, and the grid's longitude of the true pole."""

    longitude: float
    latitude: float
    grid_longitude: float


def grid_mapping(axes: Axes) -> Mapping[str, Any]:
    """Return the attributes of the variable's grid mapping; none if it has no mapping."""
    attribute = str(axes.variable.attributes.get("grid_mapping", ""))
    name = attribute.split(":")[0].strip()  # CF's long form is 'crs: x y'
    for variable in axes.variables.values():
        if variable.name == name:
            return variable.attributes
    return {}


def is_rotated(axes: Axes) -> bool:
    """Whether the axes are longitudes and latitudes about a displaced pole."""
    x = axes.x_dimension
    standard_name = x.attributes.get("standard_name")
    if standard_name == "grid_longitude" or x.name.lower() == "rlon":
        return True
    if standard_name == "longitude":  # remapped, with the mapping left behind
        return False
    long_name = str(x.attributes.get("long_name", "")).lower()
    return "rotated" in long_name or "grid_north_pole_latitude" in grid_mapping(axes)


def rotated_pole(axes: Axes) -> RotatedPole | None:
    """Return the pole of the variable's mapping, or else the only one in the file."""
    mappings = [grid_mapping(axes)]
    if not mappings[0]:  # tools that select a variable often drop its link to the mapping
        mappings = [variable.attributes for variable in axes.variables.values()]
    poles = {
        RotatedPole(
            float(mapping["grid_north_pole_longitude"]),
            float(mapping["grid_north_pole_latitude"]),
            float(mapping.get("north_pole_grid_longitude", 0)),
        )
        for mapping in mappings
        if "grid_north_pole_longitude" in mapping and "grid_north_pole_latitude" in mapping
    }
    return poles.pop() if len(poles) == 1 else None


def readings(axes: Axes, as_written: Reading, crs_is_assigned: bool) -> list[Reading]:
    """Bring the axes to the units of their coordinate system.

    A false origin has no unit. So with axes in km there are two readings: the first has it in the
    unit of the axes, and the second in metres.

    crs_is_assigned: whether the system comes from the user, and not from the file.
    """
    x, y, crs = as_written
    if not is_georeferenced(crs):
        return [as_written]
    reference = spatial_reference(crs)
    if not reference.IsProjected():
        return [as_written]
    units = axes.x_dimension.units.strip().lower()
    crs_unit = reference.GetLinearUnits()  # in metres
    radians = _scan_angle_unit(as_written, units)
    if radians:
        # CF counts a scanning angle as a length once it is multiplied by the satellite's height.
        height = float(re.findall(r"\+h=(\S+)", reference.ExportToProj4())[0])
        return [Reading(x * radians * height / crs_unit, y * radians * height / crs_unit, crs)]
    metres = _unit_size(_METRES, units)
    if metres is None or (metres == 1 and crs_is_assigned):
        return [as_written]
    converted = Reading(x * metres / crs_unit, y * metres / crs_unit, crs)
    false_origin = [reference.GetProjParm(key) for key in _FALSE_ORIGIN]
    # With a WKT in the file, the system has units of its own, and GDAL has not used the attributes.
    has_wkt = bool({"crs_wkt", "spatial_ref"} & set(grid_mapping(axes)))
    if metres == 1 or crs_is_assigned or has_wkt or not any(false_origin):
        return [converted]
    for key, offset in zip(_FALSE_ORIGIN, false_origin):
        reference.SetProjParm(key, offset * metres / crs_unit)
    return [converted._replace(crs=reference.ExportToWkt()), converted]


def _scan_angle_unit(reading: Reading, units: str) -> float | None:
    """Return the axes' unit in radians, if they are a geostationary satellite's angles."""
    x, y, crs = reading
    if "geostationary" not in crs.lower() and "+proj=geos" not in crs:
        return None
    if not units and max(np.abs(x).max(), np.abs(y).max()) < _LARGEST_SCAN_ANGLE:
        return 1.0
    return _unit_size(_RADIANS, units)


def _unit_size(sizes: Mapping[str, float], units: str) -> float | None:
    for spellings, size in sizes.items():
        if re.fullmatch(spellings, units):
            return size
    return None


def likeliest(options: list[Reading], file: str) -> Reading:
    """Choose among `readings`, by how far each puts the grid from the projection's origin.

    CF has a false origin in the unit of the axes, but many files keep it in metres.
    """
    if len(options) == 1:
        return options[0]
    in_axis_units, in_metres = options
    distance = _km_from_origin(in_axis_units)
    if distance > _HALF_WORLD_KM:
        return in_metres
    if distance > max(_HALF_WORLD_KM / 4, 10 * _km_from_origin(in_metres)):
        raise TeleconnectError(
            f"The axes of '{file}' are in km, and its false easting and northing could be in km or "
            "in metres. Assign its CRS in QGIS."
        )
    return in_axis_units


def _km_from_origin(reading: Reading) -> float:
    reference = spatial_reference(reading.crs)
    east = reading.x.mean() - reference.GetProjParm("false_easting")
    north = reading.y.mean() - reference.GetProjParm("false_northing")
    return float(np.hypot(east, north) * reference.GetLinearUnits() / 1000)
