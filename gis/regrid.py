"""A stack on another grid, and choosing that grid."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.errors import TeleconnectError, require_choice
from ..core.progress import Progress
from .crs import is_earthly, is_geographic, same_crs, transform
from .grid import Grid, Placement
from .stack import Stack
from .warping import SampledAverage, on_globe, reprojects, warp

RESAMPLINGS = ("auto", "average", "bilinear", "nearest", "cubic")
_READ_VALUES = 16_000_000  # many files cost as much to read for one date as for many
_WARP_VALUES = 2_000_000  # one warp must not hold up a cancel


def typical_area(grid: Grid) -> float:
    """For telling which of two grids is coarser: km² at the grid's middle latitude or so."""
    if not is_earthly(grid.crs):
        return grid.width * grid.height
    if grid.geographic:
        return grid.width * grid.height * 111.2**2
    step = max(grid.rows, grid.columns) // 20 + 1
    rows, columns = -(-grid.rows // step), -(-grid.columns // step)
    thin = replace(
        grid, width=grid.width * step, height=grid.height * step, rows=rows, columns=columns
    )
    return float(np.median(thin.areas())) / step**2


def covering_grid(source: Grid, cell_size: float, crs: str) -> Grid:
    """Square cells over the source, with edges on multiples of their size."""
    if not cell_size > 0:
        raise TeleconnectError("Give a REFERENCE raster, or a CELL_SIZE above 0.")
    west, east, south, north = source.west, source.east, source.south, source.north
    if source.geographic:
        south, north = max(south, -90), min(north, 90)
    if source.wraps:
        west, east = -180, 180
    if not same_crs(source.crs, crs):
        mesh = np.meshgrid(np.linspace(west, east, 361), np.linspace(south, north, 181))
        x, y = transform(mesh[0].ravel(), mesh[1].ravel(), source.crs, crs)
        if np.isnan(x).all():
            raise TeleconnectError("The stack has no place in that CRS. Choose another.")
        if (
            is_geographic(crs)
            and np.nanmax(x % 360) - np.nanmin(x % 360) < np.nanmax(x) - np.nanmin(x) - 1
        ):
            x = x % 360
        west, east, south, north = np.nanmin(x), np.nanmax(x), np.nanmin(y), np.nanmax(y)
    if is_geographic(crs) and cell_size > 90:
        raise TeleconnectError(
            f"CELL_SIZE is {cell_size:g}, but that CRS is in degrees. Correct it."
        )
    left, right = math.floor(west / cell_size + 1e-6), math.ceil(east / cell_size - 1e-6)
    low, high = math.floor(south / cell_size + 1e-6), math.ceil(north / cell_size - 1e-6)
    if is_geographic(crs) and (right - left) * cell_size >= 360 - 1e-6:
        columns = round(360 / cell_size)
        rows = max(round((north - south) / cell_size), 1) if north - south > 179 else high - low
        top, height = (90.0, 180 / rows) if north - south > 179 else (high * cell_size, cell_size)
        return Grid(-180.0, top, 360 / columns, height, rows, columns, crs)
    return Grid(
        left * cell_size, high * cell_size, cell_size, cell_size, high - low, right - left, crs
    )


def regridded(stack: Stack, target: Grid, resampling: str, progress: Progress) -> Stack:
    """'auto' averages when coarsening and is bilinear otherwise. Nothing is warped until read."""
    require_choice("RESAMPLING", resampling, RESAMPLINGS)
    if stack.grid.matches(target):
        return stack
    if is_earthly(stack.grid.crs) != is_earthly(target.crs):
        raise TeleconnectError(
            f"'{stack.name}' or the other raster has no coordinate system. Assign one in QGIS."
        )
    if not (_touches(stack.grid, target) or _touches(target, stack.grid)):
        raise TeleconnectError(
            f"The grids do not overlap: '{stack.name}' has {stack.grid.describe()}, and the other "
            f"{target.describe()}. Use rasters of the same region."
        )
    reader, bands = _WarpedBands(stack, target, resampling, progress), np.arange(len(stack.bands))
    return replace(stack, placement=Placement.direct(target), bands=bands, reader=reader)


def _touches(one: Grid, other: Grid) -> bool:
    cells = np.unique(np.linspace(0, one.size - 1, 20_011).astype(np.int64))
    return bool((other.locate(*one.centres(cells), one.crs) >= 0).any())


class _WarpedBands:
    def __init__(self, stack: Stack, target: Grid, resampling: str, progress: Progress) -> None:
        self._stack, self._target, self._progress = stack, target, progress
        self.chunk, self.dtype = (1, *target.shape), stack.reader.dtype
        coarsening = math.sqrt(typical_area(target) / typical_area(stack.grid))
        if resampling == "auto":
            resampling = "average" if coarsening > 1.01 else "bilinear"
        self._on_globe = on_globe(stack.grid, target)
        self._warp: Callable[[np.ndarray], np.ndarray]
        if resampling == "average" and reprojects(stack.grid, target):
            self._warp = SampledAverage(stack.grid, target, coarsening, progress)
        else:
            self._warp = partial(warp, source=stack.grid, target=target, method=resampling)

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        warped, size = [], self._stack.grid.size
        step, reach = _WARP_VALUES // max(size, self._target.size) + 1, _READ_VALUES // size + 1
        for first in range(0, len(bands), reach):
            maps = self._stack.maps(bands[first : first + reach])
            for at in self._progress.still().each(range(0, len(maps), step)):
                warped.append(np.where(self._on_globe, self._warp(maps[at : at + step]), np.nan))
        return np.concatenate(warped)[:, rows, columns].astype(self.dtype, copy=False)
