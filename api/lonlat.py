"""The longitudes and latitudes of an array's cells."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import xarray as xr

from ..core.io.cf.lonlat import (
    GEOGRAPHIC_SLACK,
    LATITUDE,
    LONGITUDE,
    Direction,
    best_coordinates,
    in_degrees,
    listed_coordinates,
    same_angles,
    several_grids,
    within_cells,
)
from .variables import XarrayVariable

# Names that suffice for a line or a single value, whatever its attributes.
_PLAIN_NAMES = {
    LONGITUDE: re.compile(r"(nav_|x|t|c)?lon(g|gitude)?", re.I),
    LATITUDE: re.compile(r"(nav_|x|t|c)?lat(itude)?", re.I),
}


def find_degrees(
    array: xr.DataArray, time: Hashable, variables: Mapping[Hashable, xr.Variable], name: str
) -> tuple[xr.Variable | None, xr.Variable | None]:
    """Return the longitudes and the latitudes, in degrees. Either is None if it is not known.

    As in the plugin, the axes count unless the cells have coordinates of their own that differ.
    Each result's attribute `bounds` names its bounds, if it has any in degrees.

    variables: the array's `companions`.
    """
    on_grid = _on_grid(array, time, variables)
    listed = listed_coordinates(XarrayVariable(array.name, array.variable).attributes)
    lines = [variable for variable in on_grid if len(variable.shape) <= 1]
    maps = [variable for variable in on_grid if len(variable.shape) > 1]
    lon = _line(lines, LONGITUDE, listed)
    lat = _line(lines, LATITUDE, listed)
    lon_maps = _fixed_maps(maps, LONGITUDE, listed, time)
    lat_maps = _fixed_maps(maps, LATITUDE, listed, time)
    if not (lon_maps and lat_maps):
        if lon is None:
            lon = next(iter(lon_maps.values()), None)
        if lat is None:
            lat = next(iter(lat_maps.values()), None)
        return lon, lat
    lon_fits = any(_agrees(lon, cells) for cells in lon_maps.values())
    lat_fits = any(_agrees(lat, cells) for cells in lat_maps.values())
    if lon_fits and lat_fits:
        return lon, lat
    for first, *others in (lon_maps.values(), lat_maps.values()):
        if not all(_same_map(first, other) for other in others):
            raise several_grids(name, str(array.name or name), [*lon_maps, *lat_maps])
    return next(iter(lon_maps.values())), next(iter(lat_maps.values()))


def _on_grid(
    array: xr.DataArray, time: Hashable, variables: Mapping[Hashable, xr.Variable]
) -> list[XarrayVariable]:
    """Describe the variables that lie on the array's maps. Whole maps may also have the time."""
    return [
        XarrayVariable(key, variable)
        for key, variable in variables.items()
        if variable.dtype.kind in "iuf"
        and set(variable.dims) <= set(array.dims)
        and (time not in variable.dims or variable.ndim == 3)
    ]


def _line(
    lines: Sequence[XarrayVariable], direction: Direction, listed: Sequence[str]
) -> xr.Variable | None:
    """Find the coordinate along one dimension, or the single value, by attributes or by name."""
    options = best_coordinates(lines, direction, listed)
    if not options:
        options = [line for line in lines if _PLAIN_NAMES[direction].fullmatch(line.name)]
    if not options:
        return None
    axes = [line for line in options if line.dimensions == (line.name,)]
    chosen = axes[0] if axes else options[0]
    return _degrees(chosen, chosen.variable)


def _fixed_maps(
    maps: Sequence[XarrayVariable], direction: Direction, listed: Sequence[str], time: Hashable
) -> dict[XarrayVariable, xr.Variable]:
    """Read the likeliest maps of a coordinate, but none that moves from date to date."""
    fixed = {}
    for option in best_coordinates(maps, direction, listed):
        if time not in option.variable.dims:
            fixed[option] = _degrees(option, option.variable)
            continue
        first = _degrees(option, option.variable.isel({time: 0}))
        last = _degrees(option, option.variable.isel({time: -1}))
        if _same_map(first, last):
            fixed[option] = first
    return fixed


def _degrees(coordinate: XarrayVariable, part: xr.Variable) -> xr.Variable:
    """Read a coordinate, or a part of it."""
    angles = in_degrees(part.values.astype(float), coordinate.scaling, coordinate)
    in_radians = coordinate.units.lower().startswith("rad")
    bounds = None if in_radians else coordinate.attributes.get("bounds")
    return xr.Variable(part.dims, angles, {"bounds": bounds})


def _same_map(first: xr.Variable, second: xr.Variable) -> bool:
    if set(first.dims) != set(second.dims):
        return False
    return same_angles(first.values, second.transpose(*first.dims).values)


def _agrees(axis: xr.Variable | None, cells: xr.Variable) -> bool:
    """Whether an axis puts every cell where its own coordinate does."""
    if axis is None or axis.ndim != 1:
        return False
    errors = ((cells - axis).values + 180) % 360 - 180
    return within_cells(errors[np.isfinite(errors)], axis.values, GEOGRAPHIC_SLACK)
