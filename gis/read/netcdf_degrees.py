"""Reading the longitudes and latitudes of a NetCDF's cells, and of their corners."""

from __future__ import annotations

import numpy as np
from osgeo import gdal

from ...core.errors import TeleconnectError
from ...core.io.cf.lonlat import in_degrees, same_angles, several_grids
from ..gdal_calls import as_array
from ..geometry.thinned import Corners
from .netcdf_arrays import GdalVariable, scaling
from .netcdf_axes import Axes
from .netcdf_lonlat import CellCoordinates, Coordinate

_CORNERS = 4


def only_pair(coordinates: CellCoordinates, axes: Axes) -> tuple[Coordinate, Coordinate]:
    """Return the longitude and the latitude. If there are several that differ, refuse."""
    for first, *others in coordinates:
        if not all(same_angles(degrees(first, axes), degrees(other, axes)) for other in others):
            options = coordinates.longitudes + coordinates.latitudes
            variables = [option.variable for option in options]
            raise several_grids(axes.file, axes.variable.name, variables)
    return coordinates.longitudes[0], coordinates.latitudes[0]


def degrees(
    coordinate: Coordinate, axes: Axes, rows: range | None = None, columns: range | None = None
) -> np.ndarray:
    """Read a coordinate at some rows and columns, or by default at all.

    The result is (rows, columns), or one line of that, with NaN where it is missing. A coordinate
    that also has a time, as WRF's do, must be the same on the first and the last date.
    """
    shape = axes.variable.shape
    spans = {
        axes.y: rows if rows else range(shape[axes.y]),
        axes.x: columns if columns else range(shape[axes.x]),
    }
    at_first_date = [spans.get(axis, range(1)) for axis in coordinate.axes]
    at_last_date = [spans.get(axis, range(shape[axis])[-1:]) for axis in coordinate.axes]
    values = _read_map(coordinate, axes, at_first_date)
    has_dates = at_last_date != at_first_date
    if has_dates and not same_angles(values, _read_map(coordinate, axes, at_last_date)):
        raise TeleconnectError(
            f"The grid of '{axes.file}' moves from date to date, as a nest that follows a "
            "storm does, so a cell has no series. Use a fixed domain."
        )
    return values


def corners(longitude: Coordinate, latitude: Coordinate, axes: Axes) -> Corners | None:
    """Return a function that reads the cells' bounds, if they have four each."""
    by_name = {variable.name: variable for variable in axes.variables.values()}
    x_bounds = by_name.get(str(longitude.variable.attributes.get("bounds")))
    y_bounds = by_name.get(str(latitude.variable.attributes.get("bounds")))
    if x_bounds is None or y_bounds is None or longitude.axes != [axes.y, axes.x]:
        return None
    if not x_bounds.shape == y_bounds.shape == (*axes.map_shape, _CORNERS):
        return None

    def read(rows: range, columns: range) -> tuple[np.ndarray, np.ndarray]:
        spans = [rows, columns, range(_CORNERS)]
        return _read_degrees(x_bounds, spans), _read_degrees(y_bounds, spans)

    return read


def _read_map(coordinate: Coordinate, axes: Axes, spans: list[range]) -> np.ndarray:
    """Read a span of each of a coordinate's dimensions, and lay the result out as (y, x)."""
    map_axes = []
    shape = []
    for axis in (axes.y, axes.x):
        if axis in coordinate.axes:
            position = coordinate.axes.index(axis)
            map_axes.append(position)
            shape.append(len(spans[position]))
        else:
            shape.append(1)
    values = _read_degrees(coordinate.variable, spans)
    return np.moveaxis(values, map_axes, range(len(map_axes))).reshape(shape)


def _read_degrees(variable: GdalVariable, spans: list[range]) -> np.ndarray:
    array = variable.array
    counts = [len(span) for span in spans]
    data = array.Read(
        array_start_idx=[span.start for span in spans],
        count=counts,
        array_step=[span.step for span in spans],
        buffer_datatype=gdal.ExtendedDataType.Create(gdal.GDT_Float64),
    )
    stored = as_array(data, np.float64).reshape(counts)
    return in_degrees(stored, scaling(array), variable, array.GetNoDataValueAsDouble())
