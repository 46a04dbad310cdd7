"""Finding a grid's cells under the pixels of a map in another coordinate system."""

from __future__ import annotations

import numpy as np
from osgeo import gdal

from ..gdal_calls import guarded
from .grid import Grid


def warped_cells(grid: Grid, pixels: Grid) -> np.ndarray:
    """The cell of a grid under each pixel of a map in another system, or -1. It is flat."""
    with guarded("A layer cannot be drawn in this view", "Choose another view."):
        source = _raster_in_memory(grid, np.arange(grid.size, dtype=np.int32))
        target = _raster_in_memory(pixels, np.full(pixels.size, -1, np.int32))
        # GDAL guesses from the map's outline which cells it needs, and would miss some.
        whole_source = f"SOURCE_EXTRA={max(grid.shape)}"
        gdal.Warp(target, source, warpOptions=[whole_source, "SAMPLE_GRID=YES"])
        return np.frombuffer(target.ReadRaster(), np.int32)


def _raster_in_memory(grid: Grid, values: np.ndarray) -> gdal.Dataset:
    raster = gdal.GetDriverByName("MEM").Create("", grid.columns, grid.rows, 1, gdal.GDT_Int32)
    raster.SetGeoTransform(grid.geotransform)
    raster.SetProjection(grid.crs)
    raster.WriteRaster(0, 0, grid.columns, grid.rows, values.tobytes())
    return raster
