"""A stack on another grid, through GDAL's warper, with no seam at 0° or 180°."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from osgeo import gdal

from ..core.errors import TeleconnectError, require_choice
from ..core.linalg import ratio
from .crs import is_earthly, is_geographic, same_crs, transform
from .gdal_calls import guarded
from .grid import Grid, Placement
from .stack import Stack

RESAMPLINGS = ("auto", "average", "bilinear", "nearest", "cubic")
_MOST_SUBCELLS = 4_000_000
_BATCH_VALUES = 2_000_000  # one warp must not hold up a cancel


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


def regridded(stack: Stack, target: Grid, resampling: str = "auto") -> Stack:
    """'auto' averages when coarsening and is bilinear otherwise. Nothing is warped until read."""
    require_choice("RESAMPLING", resampling, RESAMPLINGS)
    if stack.grid.matches(target):
        return stack
    if is_earthly(stack.grid.crs) != is_earthly(target.crs):
        raise TeleconnectError(
            f"'{stack.name}' or the other raster has no coordinate system. Assign one in QGIS."
        )
    reader = _WarpedBands(stack, target, resampling)
    if not reader.overlaps():
        raise TeleconnectError(
            f"The grids do not overlap: '{stack.name}' has {stack.grid.describe()}, and the other "
            f"{target.describe()}. Use rasters of the same region."
        )
    bands = np.arange(len(stack.bands))
    return replace(stack, placement=Placement.direct(target), bands=bands, reader=reader)


class _WarpedBands:
    dtype: type

    def __init__(self, stack: Stack, target: Grid, resampling: str) -> None:
        self._stack, self._target, self.dtype = stack, target, stack.reader.dtype
        self.chunk = (1, *target.shape)
        coarsening = math.sqrt(typical_area(target) / typical_area(stack.grid))
        if resampling == "auto":
            resampling = "average" if coarsening > 1.01 else "bilinear"
        self._method, self._parts = resampling, 1
        self._projecting = not (stack.grid.geographic and target.geographic) and not same_crs(
            stack.grid.crs, target.crs
        )
        if self._projecting and resampling == "average":
            # GDAL averages over a cell's bounding box, which at the date line spans the world.
            most = max(int(math.sqrt(_MOST_SUBCELLS / target.size)), 1)
            self._method, self._parts = "nearest", min(math.ceil(3 * coarsening), most)
        self._on_globe = self._round_trip() if self._projecting and not target.geographic else None

    def _round_trip(self) -> np.ndarray:
        """A world projection's corners lie off the globe, where an inverse would repeat it."""
        target, crs = self._target, self._stack.grid.crs
        x, y = target.centres(np.arange(target.size))
        back = transform(*transform(x, y, target.crs, crs), crs, target.crs)
        return (np.hypot(back[0] - x, back[1] - y) < target.width / 2).reshape(target.shape)

    def overlaps(self) -> bool:
        for one, other in ((self._stack.grid, self._target), (self._target, self._stack.grid)):
            cells = np.unique(np.linspace(0, one.size - 1, 20_011).astype(np.int64))
            if (other.locate(*one.centres(cells), one.crs) >= 0).any():
                return True
        return False

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        out: np.ndarray = np.empty((len(bands), *self._target.shape), self.dtype)
        step = _BATCH_VALUES // max(self._stack.grid.size, self._target.size * self._parts**2) + 1
        reach = max(step, self._stack.reader.chunk[0])  # a chunk of the file is unpacked only once
        for first in range(0, len(bands), reach):
            maps = self._stack.maps(bands[first : first + reach])
            for at in range(0, len(maps), step):
                batch = maps[at : at + step]
                out[first + at : first + at + len(batch)] = self._warp_turns(batch)
        if self._on_globe is not None:
            out[:, ~self._on_globe] = np.nan
        return out[:, rows, columns]

    def _warp_turns(self, maps: np.ndarray) -> np.ndarray:
        """Present the source at the longitudes where the target will look for it."""
        source, target = self._stack.grid, self._target
        if not source.geographic:
            return self._warp(maps, source)
        west, east = (target.west, target.east) if target.geographic else (-180.0, 180.0)
        if source.wraps:
            margin = 3 + (math.ceil(2 * target.width / source.width) if target.geographic else 0)
            first = math.floor((west - source.west) / source.width) - margin
            last = math.ceil((east - source.west) / source.width) + margin
            tiled = replace(source, west=source.west + first * source.width, columns=last - first)
            return self._warp(maps.take(np.arange(first, last), axis=2, mode="wrap"), tiled)
        out = np.full((len(maps), *target.shape), np.nan, maps.dtype)
        for turn in (0, -360, 360):
            if source.west + turn < east and source.east + turn > west:
                warped = self._warp(maps, replace(source, west=source.west + turn))
                out = np.where(np.isnan(out), warped, out)
        return out

    def _warp(self, maps: np.ndarray, source: Grid) -> np.ndarray:
        target, parts = self._target, self._parts
        fine = replace(
            target,
            width=target.width / parts,
            height=target.height / parts,
            rows=target.rows * parts,
            columns=target.columns * parts,
        )
        kind = gdal.GDT_Float64 if maps.dtype == np.float64 else gdal.GDT_Float32
        # Between longitude-latitude grids no CRS is given, or GDAL would wrap longitudes itself.
        with_crs = self._projecting
        with guarded(f"'{self._stack.name}' cannot be regridded", "Check both coordinate systems."):
            given, made = (_in_memory(grid, len(maps), kind, with_crs) for grid in (source, fine))
            given.WriteRaster(0, 0, source.columns, source.rows, maps.tobytes())
            options = [
                "INIT_DEST=NO_DATA",
                "UNIFIED_SRC_NODATA=NO",
                "SAMPLE_GRID=YES",
                "SOURCE_EXTRA=8",
            ]
            if self._method != "average":
                options += ["XSCALE=1", "YSCALE=1"]  # interpolate, without smoothing
            gdal.Warp(
                made,
                given,
                resampleAlg=self._method.replace("nearest", "near"),
                warpOptions=options,
                errorThreshold=0,
            )
            warped = np.frombuffer(made.ReadRaster(), maps.dtype)
        if parts == 1:
            return warped.reshape(len(maps), *target.shape)
        warped = warped.reshape(len(maps), target.rows, parts, target.columns, parts)
        return ratio(
            np.nansum(warped, axis=(2, 4), dtype=float), (~np.isnan(warped)).sum(axis=(2, 4))
        )


def _in_memory(grid: Grid, bands: int, kind: int, with_crs: bool) -> gdal.Dataset:
    dataset = gdal.GetDriverByName("MEM").Create("", grid.columns, grid.rows, bands, kind)
    dataset.SetGeoTransform(grid.geotransform)
    if with_crs:
        dataset.SetProjection(grid.crs)
    for band in range(bands):
        dataset.GetRasterBand(band + 1).SetNoDataValue(float("nan"))
    return dataset
