"""A small copy of a raster whose neighbouring pixels are mostly alike, as a picture of cells is."""

from __future__ import annotations

from osgeo import gdal

from ..gdal_calls import guarded


def write_compressed_copy(source: str, target: str) -> None:
    """Copy a GeoTIFF that has data. The copy holds its statistics, so QGIS writes none."""
    with guarded("A map cannot be written", "Check the disk's space."):
        copy = gdal.Translate(target, source, creationOptions=["COMPRESS=DEFLATE"])
        for band in range(1, copy.RasterCount + 1):
            copy.GetRasterBand(band).ComputeStatistics(False)
        del copy  # closes it, while errors are still caught
