"""Maps from one grid to another, through GDAL's warper, with no seam at 0° or 180°."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from osgeo import gdal

from ..core.linalg import ratio
from ..core.progress import Progress
from .crs import same_crs, transform
from .gdal_calls import as_array, guarded
from .grid import Grid

_MOST_SAMPLES = 16_000_000
_SAMPLES_AT_ONCE = 500_000


def reprojects(source: Grid, target: Grid) -> bool:
    return not (source.geographic and target.geographic) and not same_crs(source.crs, target.crs)


def on_globe(source: Grid, target: Grid) -> np.ndarray:
    """A world projection's corners lie off the globe, where an inverse would repeat it."""
    if target.geographic or not reprojects(source, target):
        return np.ones(target.shape, bool)
    x, y = target.centres(np.arange(target.size))
    back = transform(*transform(x, y, target.crs, source.crs), source.crs, target.crs)
    return (np.hypot(back[0] - x, back[1] - y) < target.width / 2).reshape(target.shape)


class SampledAverage:
    """Averages across a change of projection, from point samples in each target cell.

    GDAL's own average is over a cell's bounding box, which at the date line spans the world.
    """

    def __init__(self, source: Grid, target: Grid, coarsening: float, progress: Progress) -> None:
        from scipy.sparse import csr_matrix, vstack

        parts = min(math.ceil(3 * coarsening), max(int(math.sqrt(_MOST_SAMPLES / target.size)), 1))
        numbers = np.arange(source.size, dtype=np.float64).reshape(1, *source.shape)
        step, strips = _SAMPLES_AT_ONCE // (target.columns * parts**2) + 1, []
        for top in progress.still().each(range(0, target.rows, step)):
            rows = min(step, target.rows - top)
            size = (target.width / parts, target.height / parts)
            fine = Grid(
                target.west,
                target.north - top * target.height,
                *size,
                rows * parts,
                target.columns * parts,
                target.crs,
            )
            found = warp(numbers, source, fine, "nearest")[0]
            down, across = np.nonzero(~np.isnan(found))
            places = (
                down // parts * target.columns + across // parts,
                found[down, across].astype(np.int64),
            )
            strips.append(
                csr_matrix((np.ones(len(down)), places), (rows * target.columns, source.size))
            )
        self._counts, self._shape = vstack(strips).tocsr(), target.shape

    def __call__(self, maps: np.ndarray) -> np.ndarray:
        values = maps.reshape(len(maps), -1).T
        means = ratio(self._counts @ np.nan_to_num(values), self._counts @ ~np.isnan(values))
        return means.T.reshape(len(maps), *self._shape)


def warp(maps: np.ndarray, source: Grid, target: Grid, method: str) -> np.ndarray:
    """The source is presented at the longitudes where the target will look for it."""
    if not source.geographic:
        return _warp(maps, source, target, method)
    west, east = (target.west, target.east) if target.geographic else (-180.0, 180.0)
    if source.wraps:
        margin = 3 + (math.ceil(target.width / source.width) if target.geographic else 0)
        first = math.floor((west - source.west) / source.width) - margin
        last = math.ceil((east - source.west) / source.width) + margin
        tiled = replace(source, west=source.west + first * source.width, columns=last - first)
        return _warp(maps.take(np.arange(first, last), axis=2, mode="wrap"), tiled, target, method)
    out = np.full((len(maps), *target.shape), np.nan, maps.dtype)
    for turn in (0, -360, 360):
        if source.west + turn < east and source.east + turn > west:
            warped = _warp(maps, replace(source, west=source.west + turn), target, method)
            out = np.where(np.isnan(out), warped, out)
    return out


def _warp(maps: np.ndarray, source: Grid, target: Grid, method: str) -> np.ndarray:
    kind = gdal.GDT_Float64 if maps.dtype == np.float64 else gdal.GDT_Float32
    options = ["INIT_DEST=NO_DATA", "UNIFIED_SRC_NODATA=NO", "SAMPLE_GRID=YES", "SOURCE_EXTRA=8"]
    if method != "average":
        options += ["XSCALE=1", "YSCALE=1"]  # interpolate, without smoothing
    with guarded("The stack cannot be regridded", "Check both coordinate systems."):
        given, made = (_in_memory(grid, len(maps), kind) for grid in (source, target))
        if reprojects(source, target):  # otherwise GDAL would wrap the longitudes itself
            given.SetProjection(source.crs)
            made.SetProjection(target.crs)
        given.WriteRaster(0, 0, source.columns, source.rows, maps.tobytes())
        resampling = method.replace("nearest", "near")
        gdal.Warp(made, given, resampleAlg=resampling, warpOptions=options, errorThreshold=0)
        return as_array(made.ReadRaster(), maps.dtype).reshape(len(maps), *target.shape)


def _in_memory(grid: Grid, bands: int, kind: int) -> gdal.Dataset:
    dataset = gdal.GetDriverByName("MEM").Create("", grid.columns, grid.rows, bands, kind)
    dataset.SetGeoTransform(grid.geotransform)
    for band in range(bands):
        dataset.GetRasterBand(band + 1).SetNoDataValue(float("nan"))
    return dataset
