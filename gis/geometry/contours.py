"""Contour lines of a map, by GDAL's marching squares between the centres of its cells."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from osgeo import gdal, ogr

from ..gdal_calls import guarded
from .grid import Grid
from .outlines import lines_on_grid, memory_store

_MOST_CELLS_ACROSS = 800  # a finer grid is thinned, as no page shows more of a line
_NO_VALUE = -1e300
_BREAK = np.full((1, 2), np.nan)


def contour_lines(
    values: np.ndarray, grid: Grid, levels: Sequence[float], target: Grid
) -> dict[float, np.ndarray]:
    """Return the lines of each of the `levels` that a map has, in the `target`'s coordinates.

    values: one for each cell of the `grid`. Lines end at cells that are NaN.
    levels: rising, in equal steps.

    Each level's lines are (points, 2), with a row of NaN between them.
    """
    stride = math.ceil(max(grid.shape) / _MOST_CELLS_ACROSS)
    image = values.reshape(grid.shape)[::stride, ::stride].astype(float)
    x = grid.x[::stride]
    y = grid.y[::stride]
    if grid.wraps:  # the first column follows the last, so that lines cross the grid's edge
        image = np.column_stack([image, image[:, 0]])
        x = np.append(x, x[0] + grid.east - grid.west)

    lines_by_level: dict[float, list[np.ndarray]] = {}
    for level, line in _lines_in_pixels(image, levels):
        columns, rows = (line - 0.5).T  # from the cells' corners to their centres
        points = np.column_stack([_between(x, columns), _between(y, rows)])
        lines_by_level.setdefault(level, []).extend([points, _BREAK])
    return {
        level: lines_on_grid(np.concatenate(lines), grid.crs, target)
        for level, lines in sorted(lines_by_level.items())
    }


def _between(centres: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Return the coordinates at fractional positions. Those past the last centre stay on it."""
    return np.interp(positions, np.arange(len(centres)), centres)


def _lines_in_pixels(image: np.ndarray, levels: Sequence[float]) -> list[tuple[float, np.ndarray]]:
    """Return each line's level, and its columns and rows from the image's corner."""
    rows, columns = image.shape
    # GDAL nudges values that lie within 1e-6 of a level, so small values must be scaled up.
    step = levels[1] - levels[0] if len(levels) > 1 else abs(levels[0]) or 1
    in_steps = np.where(np.isfinite(image), (image - levels[0]) / step, _NO_VALUE)
    numbers = [float(number) for number in range(len(levels))]
    with guarded("The contours cannot be traced", "Choose another raster for `contours`."):
        raster = gdal.GetDriverByName("MEM").Create("", columns, rows, 1, gdal.GDT_Float64)
        raster.SetGeoTransform((0, 1, 0, 0, 0, 1))
        raster.WriteRaster(0, 0, columns, rows, in_steps.tobytes())
        store = memory_store()
        layer = store.CreateLayer("contours", geom_type=ogr.wkbLineString)
        layer.CreateField(ogr.FieldDefn("level", ogr.OFTReal))
        gdal.ContourGenerate(raster.GetRasterBand(1), 0, 0, numbers, 1, _NO_VALUE, layer, -1, 0)
        return [
            (levels[round(line.GetField(0))], np.array(line.GetGeometryRef().GetPoints())[:, :2])
            for line in layer
        ]
