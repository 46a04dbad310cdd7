"""Finding the longitudes and latitudes that a NetCDF gives for each cell, apart from its axes."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from ...core.errors import TeleconnectError, listing
from ...core.io.cf.lonlat import LATITUDE, LONGITUDE, best_coordinates, listed_coordinates
from ..geometry.grid import REMAP_ADVICE
from .netcdf_arrays import GdalVariable

_NAMELESS = re.compile(r"(phony_)?dim_?\d")
_MOST_DIMENSIONS = 3  # rows, columns, and in WRF's files the time


class Coordinate(NamedTuple):
    """Longitudes or latitudes, and the position of each of their dimensions among the data's."""

    variable: GdalVariable
    axes: list[int]


class CellCoordinates(NamedTuple):
    """The equally likely longitudes of a variable's cells, and the latitudes. Each has some."""

    longitudes: list[Coordinate]
    latitudes: list[Coordinate]

    @property
    def map_axes(self) -> set[int]:
        """The positions of the dimensions that the first pair spans, not counting a time."""
        return {*self.longitudes[0].axes[-2:], *self.latitudes[0].axes[-2:]}


def cell_coordinates(
    data: GdalVariable, variables: Mapping[str, GdalVariable]
) -> CellCoordinates | None:
    """Find the coordinates of the cells of `data`. None unless they span rows and columns."""
    axes_of = {variable: _axes_within(variable, data) for variable in variables.values()}
    on_grid = [variable for variable, axes in axes_of.items() if axes and variable.is_numeric]
    listed = listed_coordinates(data.attributes)
    longitudes = best_coordinates(on_grid, LONGITUDE, listed)
    latitudes = best_coordinates(on_grid, LATITUDE, listed)
    if not (longitudes and latitudes):
        return None
    coordinates = CellCoordinates(
        [Coordinate(variable, axes_of[variable]) for variable in longitudes],
        [Coordinate(variable, axes_of[variable]) for variable in latitudes],
    )
    return coordinates if len(coordinates.map_axes) == 2 else None


def _axes_within(variable: GdalVariable, data: GdalVariable) -> list[int]:
    """Return the positions of a variable's dimensions among those of `data`.

    There are none if it does not lie on that grid, or is itself one of the axes.
    """
    count = len(variable.dimensions)
    if not 0 < count <= _MOST_DIMENSIONS or variable.dimensions == (variable.name,):
        return []
    if set(variable.dimension_paths) <= set(data.dimension_paths):
        return [data.dimension_paths.index(path) for path in variable.dimension_paths]
    # Plain HDF5 and Zarr have no shared dimensions, so only the shape tells.
    is_nameless = all(map(_NAMELESS.match, variable.dimensions))
    if is_nameless and count == 2 and variable.shape == data.shape[-2:]:
        return [len(data.shape) - 2, len(data.shape) - 1]
    return []


def absent_coordinates(data: GdalVariable, variables: Mapping[str, GdalVariable]) -> list[str]:
    """Return the names of the longitudes and latitudes that `data` lists and the file lacks."""
    present = {variable.name for variable in variables.values()}
    return [
        name
        for name in listed_coordinates(data.attributes)
        if name not in present
        and (LONGITUDE.names.fullmatch(name) or LATITUDE.names.fullmatch(name))
    ]


def unplaced(
    data: GdalVariable, variables: Mapping[str, GdalVariable], file: str
) -> TeleconnectError:
    """Return the error for a variable whose cells cannot be put on a map."""
    absent = absent_coordinates(data, variables)
    if absent:
        return TeleconnectError(
            f"'{file}' is placed by {listing(absent)}, which it lacks. Copy them into it from "
            "the original or from the model's grid file, for example with 'ncks -A'."
        )
    return TeleconnectError(
        f"'{file}' has no rows and columns with a longitude and latitude: its dimensions are "
        f"{', '.join(data.dimensions)}, as on an unstructured mesh, at stations, or where the "
        f"coordinates are in another file. {REMAP_ADVICE}"
    )
