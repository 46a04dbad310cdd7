"""Where a NetCDF variable lies."""

from __future__ import annotations

import re

from ...core.errors import TeleconnectError
from ..geometry.crs import is_geographic, spatial_reference, wgs84
from ..geometry.grid import REMAP, Placement, assumed_crs, place
from .netcdf_arrays import attributes, numbers
from .netcdf_axes import Axes
from .stack import Bands, Notes, RasterSource

_X = re.compile(r"degrees?_?e(ast)?|longitude|lon|long|projection_x_coordinate|x|easting|rlon")
_Y = re.compile(r"degrees?_?n(orth)?|latitude|lat|projection_y_coordinate|y|northing|rlat")


def horizontal_axes(axes: Axes) -> tuple[int, int]:
    """The positions of x and y among the variable's dimensions."""
    return _find(axes, _X), _find(axes, _Y)


def _find(axes: Axes, pattern: re.Pattern[str]) -> int:
    for axis, (name, facts) in enumerate(zip(axes.names, axes.facts)):
        words = (name, *(facts.get(key, "") for key in ("units", "standard_name", "axis")))
        if facts and any(pattern.fullmatch(str(word).lower()) for word in words):
            return axis
    raise _curvilinear(axes)


def _curvilinear(axes: Axes) -> TeleconnectError:
    return TeleconnectError(
        f"'{axes.name}' is not on a regular grid: its dimensions ({', '.join(axes.names)}) "
        f"are not plain longitudes and latitudes, as on a curvilinear or rotated grid. {REMAP}"
    )


def placed(
    axes: Axes, reader: Bands, source: RasterSource, notes: Notes
) -> tuple[Placement, Bands]:
    """Where the variable lies, and the reader that gives its values there."""
    x, y = (numbers(axes.coordinates[axis]) for axis in (axes.x, axes.y))
    facts, assigned_crs = axes.facts[axes.x], source.crs
    if facts.get("standard_name") == "grid_longitude" or axes.names[axes.x] == "rlon":
        raise _curvilinear(axes)
    own = axes.array.GetSpatialRef()
    crs = own.ExportToWkt() if own else ""
    degrees = facts["units"].startswith("degree") or "lon" in axes.names[axes.x].lower()
    if (degrees and not crs) or (is_geographic(crs) and not own.GetAuthorityCode(None)):
        crs = wgs84()
    as_hdf5 = "CLASS" in facts  # that driver does not read grid mappings
    if as_hdf5 and not (crs or assigned_crs) and "grid_mapping" in attributes(axes.array):
        raise TeleconnectError(
            f"The projection of '{axes.name}' cannot be read. On Windows, move the file to a "
            "path with plain letters and no accents. Otherwise assign its CRS in QGIS."
        )
    if not crs and any(
        array.GetDimensionCount() == 2 and "lat" in name.lower() and "b" not in name.lower()
        for name, array in axes.arrays.items()
    ):
        raise _curvilinear(axes)
    if not (crs := assigned_crs or crs) and (crs := assumed_crs(x, y)):
        notes.warn("It has no coordinate system; its x and y are taken as WGS 84 degrees.")
    if crs and facts["units"].lower().startswith(("km", "kilomet")) and not is_geographic(crs):
        factor = 1000 / spatial_reference(crs).GetLinearUnits()
        x, y = x * factor, y * factor
    return place(x, y, crs, axes.name), reader
