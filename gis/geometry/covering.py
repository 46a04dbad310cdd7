"""A grid of square cells that covers another grid, in any coordinate system."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...core.errors import TeleconnectError
from ...core.runtime.progress import Progress
from ...core.space.sphere import widest_gap
from .crs import (
    ground_areas,
    is_geographic,
    same_crs,
    spatial_reference,
    transform,
    unit_km,
    x_period,
)
from .grid import Grid

_WORLD_KM = 41_000  # no world map is wider or taller
_MOST_ENLARGEMENT = 4  # of areas: a polar stereographic map then ends near the equator
_ROUNDING = 1e-6

# The search for the bounds begins on a mesh over the whole grid, and closes in with small ones.
_MESH_COLUMNS = 181
_MESH_ROWS = 91
_FINE_MESH_SIDE = 17
_REFINEMENTS = 7

_X = 0
_Y = 1


class _Bounds(NamedTuple):
    west: float
    east: float
    south: float
    north: float


def covering_grid(source: Grid, cell_size: float, crs: str, progress: Progress) -> Grid:
    """Return a grid in `crs` that covers `source`, with its edges on multiples of `cell_size`.

    `cell_size` is in the units of `crs`. Round the globe in degrees, and at the poles, it is
    adjusted so that whole cells fit.
    """
    _check_request(cell_size, crs)
    west, east, south, north = _bounds_in(source, crs, progress)

    # The edges, counted in cells from the origin.
    left = math.floor(west / cell_size + _ROUNDING)
    right = math.ceil(east / cell_size - _ROUNDING)
    bottom = math.floor(south / cell_size + _ROUNDING)
    top = math.ceil(north / cell_size - _ROUNDING)
    if not is_geographic(crs) and east - west > 0.999 * x_period(crs) > 0:
        # Across a whole cylindrical map, rounding outward would put some centres there twice.
        left = round(west / cell_size)
        right = round(east / cell_size)

    west_edge = left * cell_size
    north_edge = top * cell_size
    width = height = cell_size
    columns = max(right - left, 1)
    rows = max(top - bottom, 1)
    if is_geographic(crs):
        circles_globe = columns * cell_size >= 360 - _ROUNDING
        if circles_globe:
            columns = round(360 / cell_size)
            west_edge = -180.0
            width = 360 / columns
        span = north - south
        is_global = circles_globe and span > 179
        centre_past_pole = max(top, -bottom) - 0.5 > 90 / cell_size
        if is_global or centre_past_pole:
            rows = max(round(span / cell_size), 1)
            north_edge = north
            height = span / rows
    return Grid(west_edge, north_edge, width, height, rows, columns, crs)


def _check_request(cell_size: float, crs: str) -> None:
    if not cell_size > 0:
        raise TeleconnectError("Give a REFERENCE raster, or a CELL_SIZE above 0.")
    if crs and spatial_reference(crs).IsGeocentric():
        raise TeleconnectError("That CRS is geocentric, so it has no map. Choose a projected one.")
    if is_geographic(crs) and cell_size > 90:
        raise TeleconnectError(
            f"CELL_SIZE is {cell_size:g}, but that CRS is in degrees. Correct it."
        )


def _bounds_in(source: Grid, crs: str, progress: Progress) -> _Bounds:
    """Return the bounds of a grid in `crs`, cut back if they would exceed a world map's."""
    box = _Bounds(source.west, source.east, source.south, source.north)
    if source.geographic:
        box = box._replace(south=max(box.south, -90), north=min(box.north, 90))
    if same_crs(source.crs, crs):
        return box

    mesh = _TransformedMesh(box, source.crs, crs)
    has_place = ~np.isnan(mesh.x)
    if not has_place.any():
        raise TeleconnectError("The stack has no place in that CRS. Choose another.")
    bounds = _Bounds(
        west=mesh.extreme(_X, sign=-1),
        east=mesh.extreme(_X, sign=1),
        south=mesh.extreme(_Y, sign=-1),
        north=mesh.extreme(_Y, sign=1),
    )
    if is_geographic(crs):
        return _bounds_in_degrees(bounds, mesh.x[has_place])
    longer_side = max(bounds.east - bounds.west, bounds.north - bounds.south)
    if longer_side * unit_km(crs) < _WORLD_KM:
        return bounds
    progress.warn(
        "This CRS stretches part of the stack without bound, and that part is left out. For the "
        "whole globe, choose a world map such as ESRI:54009."
    )
    return _cut_back(bounds, mesh.x, mesh.y, crs)


def _bounds_in_degrees(bounds: _Bounds, longitudes: np.ndarray) -> _Bounds:
    """Correct the bounds of a region that circles the globe or a pole, or crosses the date line."""
    west, east, south, north = bounds
    gap = widest_gap(np.sort(longitudes % 360))
    circles_globe = gap.width < 10
    holds_pole = max(north, -south) > 89.999
    if circles_globe or holds_pole:
        west = -180
        east = 180
    elif east - west > 359:  # it crosses the date line, so it begins after the widest gap
        west = gap.east
        east = gap.west
    return _Bounds(west, east, round(south, 3), round(north, 3))


def _cut_back(bounds: _Bounds, x: np.ndarray, y: np.ndarray, crs: str) -> _Bounds:
    """Limit the bounds on a map that has no end. `x` and `y` are points all over the region.

    A cylindrical map is cut to a square, which is at 85° for Mercator. Any other ends where it
    enlarges areas too much.
    """
    world_width = x_period(crs)
    if world_width:
        return bounds._replace(
            south=max(bounds.south, -world_width / 2),
            north=min(bounds.north, world_width / 2),
        )
    nominal_area = unit_km(crs) ** 2
    usable = ground_areas(x, y, crs) * _MOST_ENLARGEMENT >= nominal_area
    if not usable.any():
        raise TeleconnectError(
            "The stack lies too far from the centre of that CRS. Choose another."
        )
    x = x[usable]
    y = y[usable]
    return _Bounds(x.min(), x.max(), y.min(), y.max())


class _TransformedMesh:
    """A mesh of points over a box. `x` and `y` are their places in the target system, or NaN."""

    def __init__(self, box: _Bounds, source_crs: str, target_crs: str) -> None:
        self._box = box
        self._source_crs = source_crs
        self._target_crs = target_crs
        self._source_x, self._source_y = _mesh(box, _MESH_COLUMNS, _MESH_ROWS)
        self.x, self.y = transform(self._source_x, self._source_y, source_crs, target_crs)

    def extreme(self, axis: int, sign: int) -> float:
        """Return the box's greatest (`sign` 1) or least (-1) coordinate in the target system.

        A pole or the map's edge may lie between the points of the mesh. So ever finer meshes are
        laid around the best point so far.
        """
        box = self._box
        x = self._source_x
        y = self._source_y
        x_radius = (box.east - box.west) / (_MESH_COLUMNS - 1)
        y_radius = (box.north - box.south) / (_MESH_ROWS - 1)
        scores = sign * (self.x if axis == _X else self.y)
        for _ in range(_REFINEMENTS):
            best = np.nanargmax(scores)
            window = _Bounds(-x_radius, x_radius, -y_radius, y_radius)
            x_offsets, y_offsets = _mesh(window, _FINE_MESH_SIDE, _FINE_MESH_SIDE)
            x = np.clip(x[best] + x_offsets, box.west, box.east)
            y = np.clip(y[best] + y_offsets, box.south, box.north)
            transformed = transform(x, y, self._source_crs, self._target_crs)
            scores = sign * transformed[axis]
            x_radius /= 4
            y_radius /= 4
        return sign * float(np.nanmax(scores))


def _mesh(box: _Bounds, columns: int, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the x and y of evenly spread points over a box, its edges included."""
    x, y = np.meshgrid(
        np.linspace(box.west, box.east, columns),
        np.linspace(box.south, box.north, rows),
    )
    return x.ravel(), y.ravel()
