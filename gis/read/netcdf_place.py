"""Where a NetCDF variable lies."""

from __future__ import annotations

from itertools import product

import numpy as np

from ...core.errors import TeleconnectError, listing
from ...core.io.cf.lonlat import GEOGRAPHIC_SLACK, PROJECTED_SLACK, within_cells
from ..geometry.crs import (
    is_geographic,
    is_georeferenced,
    spatial_reference,
    transform,
    wgs84,
    x_period,
)
from ..geometry.mesh import are_possible_places
from .netcdf_axes import Axes
from .netcdf_degrees import corners, degrees, only_pair
from .netcdf_lonlat import Coordinate, absent_coordinates, cell_coordinates, unplaced
from .netcdf_projection import Reading, is_rotated, likeliest, readings, rotated_pole
from .remapped import Placed, Placing
from .stack import Bands, Notes, RasterSource

_PLAIN_NAMES = ("lon", "long", "longitude", "lat", "latitude")
_SAMPLED_LINES = 16  # about so many rows and columns are compared with their axes


def placed(axes: Axes, reader: Bands, source: RasterSource, notes: Notes) -> Placed:
    """Return where the variable lies, and the reader that gives its values there.

    Its axes count unless its cells have longitudes and latitudes of their own that differ.
    """
    placing = Placing(reader, axes.map_shape, source, notes)
    coordinates = cell_coordinates(axes.variable, axes.variables)
    if coordinates is None or coordinates.map_axes != {axes.x, axes.y}:
        return _by_axes_alone(axes, placing, source, notes)
    options = _readings(axes, source)
    rotated = is_rotated(axes)
    if options and not rotated:
        for reading, longitude, latitude in product(options, *coordinates):
            if _agrees(reading, longitude, latitude, axes):
                return placing.on_axes(*reading)
        if is_georeferenced(options[0].crs) and not is_geographic(options[0].crs):
            notes.warn(
                "Its projection does not agree with its longitudes and latitudes, which are used."
            )
    longitude, latitude = only_pair(coordinates, axes)
    return placing.on_points(
        degrees(longitude, axes),
        degrees(latitude, axes),
        "a rotated-pole" if rotated else "a curvilinear",
        corners(longitude, latitude, axes),
    )


def _axis_values(axes: Axes) -> tuple[np.ndarray, np.ndarray] | None:
    """Read the x and the y coordinate, if both exist and hold numbers."""
    x = axes.dimensions[axes.x].coordinate
    y = axes.dimensions[axes.y].coordinate
    if x is None or y is None or not (x.is_numeric and y.is_numeric):
        return None
    return x.numbers(), y.numbers()


def _readings(axes: Axes, source: RasterSource) -> list[Reading]:
    """Return the ways to understand the axes, in the user's coordinate system or the file's."""
    values = _axis_values(axes)
    if values is None:
        return []
    crs = source.crs if source.crs else _file_crs(axes)
    return readings(axes, Reading(*values, crs), crs_is_assigned=bool(source.crs))


def _by_axes_alone(axes: Axes, placing: Placing, source: RasterSource, notes: Notes) -> Placed:
    """Place a variable whose cells have no longitudes and latitudes of their own."""
    if is_rotated(axes):
        values = _axis_values(axes)
        if values is not None:
            return _about_pole(axes, *values, placing, source)
    options = _readings(axes, source)
    if not options:
        raise unplaced(axes.variable, axes.variables, axes.file)
    reading = likeliest(options, axes.file)
    _check_unconfirmed(axes, reading, notes)
    x, y, crs = reading
    if not crs:
        crs = placing.assume_crs(x, y)
    return placing.on_axes(x, y, crs)


def _file_crs(axes: Axes) -> str:
    """Return the file's coordinate system. Degrees on no named datum are taken as WGS 84."""
    x = axes.x_dimension
    reference = axes.variable.array.GetSpatialRef()
    crs = reference.ExportToWkt() if reference else ""
    if crs and x.attributes.get("standard_name") == "longitude" and reference.IsDerivedGeographic():
        crs = ""  # left behind by a remapping
    in_degrees = x.units.startswith("degree") or "lon" in x.name.lower()
    if in_degrees and not crs:
        return wgs84()
    if is_geographic(crs) and not reference.GetAuthorityCode(None):
        return wgs84()
    return crs


def _about_pole(
    axes: Axes, x: np.ndarray, y: np.ndarray, placing: Placing, source: RasterSource
) -> Placed:
    """Place a rotated grid: by the user's rotated system, by its pole, or by the file's system."""
    pole = rotated_pole(axes)
    crs = source.crs
    if not crs and pole is None:
        crs = _file_crs(axes)
    if is_georeferenced(crs) and spatial_reference(crs).IsDerivedGeographic():
        east, north = np.meshgrid(x, y)
        lon, lat = transform(east.ravel(), north.ravel(), crs, wgs84())
        return placing.on_points(lon.reshape(east.shape), lat.reshape(east.shape), "a rotated-pole")
    if pole is None:
        raise TeleconnectError(
            f"'{axes.file}' is on a rotated grid, but has neither one pole nor true longitudes and "
            "latitudes. Use the original file, or assign its rotated CRS in QGIS."
        )
    return placing.about_pole(x - pole.grid_longitude, y, pole.longitude, pole.latitude)


def _check_unconfirmed(axes: Axes, reading: Reading, notes: Notes) -> None:
    """Refuse, or warn of, doubtful axes that nothing else in the file confirms."""
    x, y, crs = reading
    opened_as_hdf5 = "CLASS" in axes.x_dimension.attributes  # that driver reads no grid mappings
    if opened_as_hdf5 and not crs and "grid_mapping" in axes.variable.attributes:
        raise TeleconnectError(
            f"The projection of '{axes.file}' cannot be read. On Windows, move the file to a "
            "path with plain letters and no accents. Otherwise assign its CRS in QGIS."
        )
    absent = absent_coordinates(axes.variable, axes.variables)
    has_unit = axes.x_dimension.units.startswith("degree")
    may_only_count = not has_unit and _counts_cells(x) and _counts_cells(y) and is_geographic(crs)
    if (not crs and (absent or _has_latitude_map(axes))) or (absent and may_only_count):
        raise unplaced(axes.variable, axes.variables, axes.file)
    if may_only_count:
        notes.warn("Its longitudes and latitudes have no unit, and may only count the cells.")
    if is_geographic(crs) and any(name.lower() not in _PLAIN_NAMES for name in absent):
        notes.warn(
            f"It lacks {listing(absent)}, so it is placed by its axes. On a tripolar ocean grid "
            "these are wrong in the Arctic."
        )


def _counts_cells(axis: np.ndarray) -> bool:
    return bool(axis[0] in (0, 1) and (np.diff(axis) == 1).all())


def _has_latitude_map(axes: Axes) -> bool:
    """Whether some map in the file is named like latitudes, and not like their bounds."""
    return any(
        len(variable.shape) == 2 and "lat" in name.lower() and "b" not in name.lower()
        for name, variable in axes.variables.items()
    )


def _agrees(reading: Reading, longitude: Coordinate, latitude: Coordinate, axes: Axes) -> bool:
    """Whether the axes put a sample of the cells where their own coordinates do."""
    x, y, crs = reading
    if not is_georeferenced(crs):
        return False
    rows = _sampled_lines(len(y))
    columns = _sampled_lines(len(x))
    lon, lat = np.broadcast_arrays(
        degrees(longitude, axes, rows, columns), degrees(latitude, axes, rows, columns)
    )
    valid = are_possible_places(lon, lat) & (lon != lat)
    if not valid.any():
        return False
    cell_x = lon[valid]
    cell_y = lat[valid]
    if not is_geographic(crs):
        cell_x, cell_y = transform(cell_x, cell_y, wgs84(), crs)
    axis_x, axis_y = np.meshgrid(x[columns], y[rows])
    x_error = cell_x - axis_x[valid]
    y_error = cell_y - axis_y[valid]
    full_turn = x_period(crs)
    if full_turn:
        x_error = (x_error + full_turn / 2) % full_turn - full_turn / 2
    slack = GEOGRAPHIC_SLACK if is_geographic(crs) else PROJECTED_SLACK
    return within_cells(x_error, x, slack) and within_cells(y_error, y, slack)


def _sampled_lines(count: int) -> range:
    """Space some lines evenly up to the very last, where a tripolar grid leaves its axes."""
    step = max((count - 1) // _SAMPLED_LINES, 1)
    return range((count - 1) % step, count, step)
