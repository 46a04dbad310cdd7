"""The dimensions of a NetCDF variable: which are x, y and time, and which are left to choose."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from ...core.io.cf.axes import Dimension, horizontal_axes, time_dimension
from .netcdf_arrays import GdalVariable
from .netcdf_lonlat import cell_coordinates, unplaced

_NUMBERED = re.compile(r"dim\d+")
_NAMELESS = re.compile(r"(phony_dim_|dim)\d+")


class Axes(NamedTuple):
    """A variable of maps, and what its dimensions mean.

    file: the file's name, for messages.
    variables: all those of the file, by their names with their groups.
    x, y, time: positions among `dimensions`. `time` is None for a single map.
    others: the positions of the rest, such as levels, members and leads.
    """

    file: str
    variable: GdalVariable
    variables: Mapping[str, GdalVariable]
    dimensions: list[Dimension]
    x: int
    y: int
    time: int | None
    others: list[int]

    @classmethod
    def of(cls, variable: GdalVariable, variables: Mapping[str, GdalVariable], file: str) -> Axes:
        """Work out the axes of a variable. One that has no rows and columns is refused."""
        positions = range(len(variable.shape))
        dimensions = [_dimension(variable, axis, variables) for axis in positions]
        horizontal = horizontal_axes(dimensions)
        if horizontal is None:
            horizontal = _axes_of_cell_coordinates(variable, variables, file)
        rest = [axis for axis in positions if axis not in horizontal]
        along_time = time_dimension([dimensions[axis] for axis in rest], by_elimination=True)
        time = next((axis for axis in rest if dimensions[axis] is along_time), None)
        others = [axis for axis in rest if axis != time]
        return cls(file, variable, variables, dimensions, *horizontal, time, others)

    @property
    def date_count(self) -> int:
        """How many maps a series has."""
        return 1 if self.time is None else self.variable.shape[self.time]

    @property
    def map_shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return self.variable.shape[self.y], self.variable.shape[self.x]

    @property
    def x_dimension(self) -> Dimension:
        """The dimension along a row. Its attributes speak for both horizontal axes."""
        return self.dimensions[self.x]


def _dimension(
    variable: GdalVariable, axis: int, variables: Mapping[str, GdalVariable]
) -> Dimension:
    """Describe one dimension of a variable, with its coordinate if the file has one."""
    name = variable.dimensions[axis]
    size = variable.shape[axis]
    if _NAMELESS.fullmatch(name):
        coordinate = _coordinate_by_length(variable, axis, variables)
        if coordinate is not None:
            attributes = {"standard_name": coordinate.name, **coordinate.attributes}
            return Dimension(name, size, coordinate, attributes)
    # GDAL calls the first dimension of every array that names none dim0, so that links nothing.
    if _NUMBERED.fullmatch(name) and not variable.array.GetDimensions()[axis].GetIndexingVariable():
        return Dimension.of(name, size, [])
    path = variable.dimension_paths[axis]
    along = [other for other in variables.values() if other.dimension_paths == (path,)]
    return Dimension.of(name, size, along)


def _coordinate_by_length(
    variable: GdalVariable, axis: int, variables: Mapping[str, GdalVariable]
) -> GdalVariable | None:
    """Find a coordinate in plain HDF5, which links none. Only an unmistakable one is taken."""
    size = variable.shape[axis]
    options = [other for other in variables.values() if other.shape == (size,)]
    names = str(variable.attributes.get("DimensionNames", "")).split(",")
    if len(names) == len(variable.shape):
        options = [other for other in options if other.name == names[axis].strip()]
    elif variable.shape.count(size) > 1:
        return None
    return options[0] if len(options) == 1 else None


def _axes_of_cell_coordinates(
    variable: GdalVariable, variables: Mapping[str, GdalVariable], file: str
) -> tuple[int, int]:
    """Return x and y as the dimensions that the cells' longitudes and latitudes lie along."""
    coordinates = cell_coordinates(variable, variables)
    if coordinates is None:
        raise unplaced(variable, variables, file)
    longitude_axes = coordinates.longitudes[0].axes
    latitude_axes = coordinates.latitudes[0].axes
    if len(longitude_axes) == len(latitude_axes) == 1:
        return longitude_axes[0], latitude_axes[0]
    y, x = sorted(coordinates.map_axes)
    return x, y
