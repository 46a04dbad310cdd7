"""Where a NetCDF variable lies."""

from __future__ import annotations

import re

import numpy as np

from ...core.errors import TeleconnectError, listing
from ..geometry.crs import is_earthly, is_geographic, spatial_reference, transform, turn, wgs84
from ..geometry.grid import REMAP, assumed_crs
from .netcdf_arrays import attributes, is_numeric, numbers
from .netcdf_axes import Axes
from .netcdf_lonlat import (
    LATITUDE,
    LONGITUDE,
    Coordinate,
    candidates,
    corners,
    degrees,
    listed,
    only_pair,
)
from .netcdf_projection import Reading, is_rotated, likeliest, readings, rotated_pole
from .remapped import Placed, Placing
from .stack import Bands, Notes, RasterSource

_X = re.compile(
    r"degrees?_?e(ast)?|(grid_)?longitude|long?|projection_x_\w*coordinate|x|easting|rlon"
)
_Y = re.compile(
    r"degrees?_?n(orth)?|(grid_)?latitude|lat|projection_y_\w*coordinate|y|northing|rlat"
)
_PLAIN_NAMES = ("lon", "long", "longitude", "lat", "latitude")


def horizontal_axes(axes: Axes) -> tuple[int, int]:
    """The positions of x and y among the variable's dimensions."""
    x, y = _find(axes, _X), _find(axes, _Y)
    if x is not None and y is not None and x != y:
        return x, y
    lons, lats = candidates(axes)
    if not lons:
        raise _unplaced(axes)
    if len(lons[0].along) == len(lats[0].along) == 1:
        return lons[0].along[0], lats[0].along[0]
    y, x = sorted({*lons[0].along[-2:], *lats[0].along[-2:]})
    return x, y


def _find(axes: Axes, pattern: re.Pattern[str]) -> int | None:
    for axis, (name, facts) in enumerate(zip(axes.names, axes.facts)):
        words = (name, *(facts.get(key, "") for key in ("units", "standard_name", "axis")))
        if facts and any(pattern.fullmatch(str(word).lower()) for word in words):
            return axis
    return None


def _absent(axes: Axes) -> list[str]:
    """The longitudes and latitudes that the variable lists and the file lacks."""
    present = {array.GetName() for array in axes.arrays.values()}
    named = (name for name in listed(axes) if LONGITUDE.fullmatch(name) or LATITUDE.fullmatch(name))
    return [name for name in named if name not in present]


def _unplaced(axes: Axes) -> TeleconnectError:
    if absent := _absent(axes):
        return TeleconnectError(
            f"'{axes.name}' is placed by {listing(absent)}, which it lacks. Copy them into it from "
            "the original or from the model's grid file, for example with 'ncks -A'."
        )
    return TeleconnectError(
        f"'{axes.name}' has no rows and columns with a longitude and latitude: its dimensions are "
        f"{', '.join(axes.names)}, as on an unstructured mesh, at stations, or where the "
        f"coordinates are in another file. {REMAP}"
    )


def placed(axes: Axes, reader: Bands, source: RasterSource, notes: Notes) -> Placed:
    """Where the variable lies, and the reader that gives its values there.

    Its axes count unless its cells have longitudes and latitudes of their own that differ.
    """
    placing = Placing(reader, (axes.sizes[axes.y], axes.sizes[axes.x]), source, notes)
    lons, lats = candidates(axes)
    if lons and {*lons[0].along[-2:], *lats[0].along[-2:]} != {axes.x, axes.y}:
        lons = []
    own = [axes.coordinates[axis] for axis in (axes.x, axes.y)]
    options: list[Reading] = []
    if all(axis is not None and is_numeric(axis) for axis in own):
        x, y = map(numbers, own)
        if is_rotated(axes) and not lons:
            return _about_pole(axes, x, y, placing)
        options = readings(axes, x, y, source.crs or _own_crs(axes), bool(source.crs))
    if not lons:
        if not options:
            raise _unplaced(axes)
        return placing.on_axes(*_checked(axes, likeliest(options, axes.name), notes))
    rotated = is_rotated(axes)
    for reading in [] if rotated else options:
        if any(_fits(reading, lon, lat, axes) for lon in lons for lat in lats):
            return placing.on_axes(*reading)
    if options and is_earthly(options[0][2]) and not (rotated or is_geographic(options[0][2])):
        notes.warn(
            "Its projection does not agree with its longitudes and latitudes, which are used."
        )
    lon, lat = only_pair(lons, lats, axes)
    kind = "a rotated-pole" if rotated else "a curvilinear"
    return placing.on_points(degrees(lon, axes), degrees(lat, axes), kind, corners(lon, lat, axes))


def _own_crs(axes: Axes) -> str:
    own = axes.array.GetSpatialRef()
    crs = own.ExportToWkt() if own else ""
    if crs and axes.facts[axes.x].get("standard_name") == "longitude" and own.IsDerivedGeographic():
        crs = ""  # left behind by a remapping
    units = axes.facts[axes.x]["units"]
    in_degrees = units.startswith("degree") or "lon" in axes.names[axes.x].lower()
    if (in_degrees and not crs) or (is_geographic(crs) and not own.GetAuthorityCode(None)):
        return wgs84()
    return crs


def _about_pole(axes: Axes, x: np.ndarray, y: np.ndarray, placing: Placing) -> Placed:
    pole = rotated_pole(axes)
    crs = placing.source.crs or ("" if pole else _own_crs(axes))
    if is_earthly(crs) and spatial_reference(crs).IsDerivedGeographic():
        east, north = np.meshgrid(x, y)
        lon, lat = transform(east.ravel(), north.ravel(), crs, wgs84())
        return placing.on_points(lon.reshape(east.shape), lat.reshape(east.shape), "a rotated-pole")
    if not pole:
        raise TeleconnectError(
            f"'{axes.name}' is on a rotated grid, but has neither one pole nor true longitudes and "
            "latitudes. Use the original file, or assign its rotated CRS in QGIS."
        )
    return placing.about_pole(x - pole[2], y, *pole[:2])


def _checked(axes: Axes, reading: Reading, notes: Notes) -> Reading:
    """Axes that nothing else in the file confirms."""
    (x, y, crs), facts, absent = reading, axes.facts[axes.x], _absent(axes)
    as_hdf5 = "CLASS" in facts  # that driver does not read grid mappings
    if as_hdf5 and not crs and "grid_mapping" in attributes(axes.array):
        raise TeleconnectError(
            f"The projection of '{axes.name}' cannot be read. On Windows, move the file to a "
            "path with plain letters and no accents. Otherwise assign its CRS in QGIS."
        )
    counting = not facts["units"].startswith("degree") and all(
        axis[0] in (0, 1) and (np.diff(axis) == 1).all() for axis in (x, y)
    )
    hinted = any(
        array.GetDimensionCount() == 2 and "lat" in name.lower() and "b" not in name.lower()
        for name, array in axes.arrays.items()
    )
    if (hinted and not crs) or (absent and (not crs or (counting and is_geographic(crs)))):
        raise _unplaced(axes)
    if counting and is_geographic(crs):
        notes.warn("Its longitudes and latitudes have no unit, and may only count the cells.")
    if is_geographic(crs) and any(name.lower() not in _PLAIN_NAMES for name in absent):
        notes.warn(
            f"It lacks {listing(absent)}, so it is placed by its axes. On a tripolar ocean grid "
            "these are wrong in the Arctic."
        )
    if not crs and (crs := assumed_crs(x, y)):
        notes.warn("It has no coordinate system; its x and y are taken as WGS 84 degrees.")
    return x, y, crs


def _fits(reading: Reading, lon: Coordinate, lat: Coordinate, axes: Axes) -> bool:
    """Whether the axes put cells where their own coordinates do, on a sample up to the corners."""
    x, y, crs = reading
    if not is_earthly(crs):
        return False
    steps = [max((len(axis) - 1) // 16, 1) for axis in (y, x)]
    # From the far end, where a tripolar grid leaves its axes.
    rows, columns = (range((len(a) - 1) % n, len(a), n) for a, n in zip((y, x), steps))
    lons, lats = np.broadcast_arrays(*(degrees(one, axes, rows, columns) for one in (lon, lat)))
    known = (np.abs(lats) <= 90.001) & (np.abs(lons) <= 720) & (lons != lats)
    if not known.any():
        return False
    true = lons[known], lats[known]
    east, north = true if is_geographic(crs) else transform(*true, wgs84(), crs)
    stated = np.meshgrid(x[columns], y[rows])
    east, north = east - stated[0][known], north - stated[1][known]
    if width := turn(crs):
        east = (east + width / 2) % width - width / 2
    # A projection may differ by its datum, or by coordinates that are those of a corner.
    slack = 0.25 if is_geographic(crs) else 1.0
    return all(
        (np.abs(off) <= slack * np.median(np.abs(np.diff(axis)))).all()
        for off, axis in ((east, x), (north, y))
        if len(axis) > 1
    )
