"""A grid of square cells over another grid, in any coordinate system."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ...core.errors import TeleconnectError
from ...core.runtime.progress import Progress
from .crs import ground_areas, is_geographic, same_crs, spatial_reference, transform, turn, unit_km
from .grid import Grid

_WORLD_KM = 41_000  # no world map is wider or taller
_MOST_SWELLING = 4  # of areas: a polar stereographic map then ends near the equator
Bounds = tuple[float, float, float, float]  # west, east, south, north
Mapping = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def covering_grid(source: Grid, cell_size: float, crs: str, progress: Progress) -> Grid:
    """Its edges lie on multiples of the cell size."""
    if not cell_size > 0:
        raise TeleconnectError("Give a REFERENCE raster, or a CELL_SIZE above 0.")
    if crs and spatial_reference(crs).IsGeocentric():
        raise TeleconnectError("That CRS is geocentric, so it has no map. Choose a projected one.")
    if is_geographic(crs) and cell_size > 90:
        raise TeleconnectError(
            f"CELL_SIZE is {cell_size:g}, but that CRS is in degrees. Correct it."
        )
    west, east, south, north = source.west, source.east, source.south, source.north
    if source.geographic:
        south, north = max(south, -90), min(north, 90)
    if not same_crs(source.crs, crs):
        west, east, south, north = _bounds((west, east, south, north), source.crs, crs, progress)
    left, right = math.floor(west / cell_size + 1e-6), math.ceil(east / cell_size - 1e-6)
    low, high = math.floor(south / cell_size + 1e-6), math.ceil(north / cell_size - 1e-6)
    if not is_geographic(crs) and east - west > 0.999 * turn(crs) > 0:  # no centre is there twice
        left, right = round(west / cell_size), round(east / cell_size)
    west, width, columns = left * cell_size, cell_size, max(right - left, 1)
    top, height, rows = high * cell_size, cell_size, max(high - low, 1)
    if is_geographic(crs):
        circles = columns * cell_size >= 360 - 1e-6
        if circles:
            columns = round(360 / cell_size)
            west, width = -180.0, 360 / columns
        if (circles and north - south > 179) or max(high, -low) - 0.5 > 90 / cell_size:
            rows = max(round((north - south) / cell_size), 1)  # no centre lies past a pole
            top, height = north, (north - south) / rows
    return Grid(west, top, width, height, rows, columns, crs)


def _mesh(box: Bounds, columns: int, rows: int) -> tuple[np.ndarray, np.ndarray]:
    x, y = np.meshgrid(np.linspace(*box[:2], columns), np.linspace(*box[2:], rows))
    return x.ravel(), y.ravel()


def _bounds(box: Bounds, source: str, crs: str, progress: Progress) -> Bounds:
    def move(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return transform(x, y, source, crs)

    mesh = _mesh(box, 181, 91)
    x, y = move(*mesh)
    placed = ~np.isnan(x)
    if not placed.any():
        raise TeleconnectError("The stack has no place in that CRS. Choose another.")
    west, east, south, north = (
        sign * _farthest(move, box, mesh, sign * (x, y)[axis], axis, sign)
        for axis in (0, 1)
        for sign in (-1, 1)
    )
    width = turn(crs)
    if is_geographic(crs):
        rising = np.sort(x[placed] % 360)
        gaps = np.diff(rising, append=rising[0] + 360)
        if gaps.max() < 10 or max(north, -south) > 89.999:  # it circles the globe, or a pole
            west, east = -180, 180
        elif east - west > 359:  # it crosses the date line
            west, east = rising[(gaps.argmax() + 1) % len(rising)], rising[gaps.argmax()]
        return west, east, round(south, 3), round(north, 3)
    if max(east - west, north - south) * unit_km(crs) < _WORLD_KM:
        return west, east, south, north
    progress.warn(
        "This CRS stretches part of the stack without bound, and that part is left out. For the "
        "whole globe, choose a world map such as ESRI:54009."
    )
    if width:
        return west, east, max(south, -width / 2), min(north, width / 2)
    kept = ground_areas(x, y, crs) * _MOST_SWELLING >= unit_km(crs) ** 2
    if not kept.any():
        raise TeleconnectError(
            "The stack lies too far from the centre of that CRS. Choose another."
        )
    return x[kept].min(), x[kept].max(), y[kept].min(), y[kept].max()


def _farthest(
    move: Mapping,
    box: Bounds,
    mesh: tuple[np.ndarray, np.ndarray],
    reach: np.ndarray,
    axis: int,
    sign: int,
) -> float:
    """Closes in on the farthest point, as a pole or the map's edge may lie between the mesh's."""
    wide, tall = (box[1] - box[0]) / 180, (box[3] - box[2]) / 90
    for _ in range(7):
        x, y = (values[np.nanargmax(reach)] for values in mesh)
        near = _mesh((-wide, wide, -tall, tall), 17, 17)
        mesh = np.clip(x + near[0], *box[:2]), np.clip(y + near[1], *box[2:])
        reach, wide, tall = sign * move(*mesh)[axis], wide / 4, tall / 4
    return float(np.nanmax(reach))
