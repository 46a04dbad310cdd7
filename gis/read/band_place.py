"""Where a raster with bands lies."""

from __future__ import annotations

import numpy as np
from osgeo import gdal

from ...core.errors import TeleconnectError
from ..geometry.crs import is_geographic, wgs84
from ..geometry.grid import REMAP, Placement, assumed_crs, place
from .stack import Bands, Notes, RasterSource


def placed(
    dataset: gdal.Dataset, reader: Bands, source: RasterSource, notes: Notes
) -> tuple[Placement, Bands]:
    """Where the raster lies, and the reader that gives its values there."""
    transform = dataset.GetGeoTransform(can_return_null=True)
    if not transform or transform[2] or transform[4]:
        raise TeleconnectError(
            f"'{source.name}' is not on a regular north-up grid: it is rotated or curvilinear, or "
            f"has no georeferencing. Georeference or warp it in QGIS. Otherwise: {REMAP}"
        )
    x = transform[0] + (np.arange(dataset.RasterXSize) + 0.5) * transform[1]
    y = transform[3] + (np.arange(dataset.RasterYSize) + 0.5) * transform[5]
    crs = source.crs or dataset.GetProjection()
    if is_geographic(crs) and "GRIB" in crs:  # a model's sphere, which has no datum to shift from
        crs = wgs84()
    if not crs and (crs := assumed_crs(x, y)):
        notes.warn("It has no coordinate system; its x and y are taken as WGS 84 degrees.")
    return place(x, y, crs, source.name, (abs(transform[1]), abs(transform[5]))), reader
