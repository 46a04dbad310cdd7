"""Changing the metadata of a GeoTIFF that has been written, but has not taken its place yet."""

from __future__ import annotations

import os
from collections.abc import Mapping

from osgeo import gdal

from ..gdal_calls import guarded


def annotate(path: str, items: Mapping[str, str]) -> None:
    """Set some items of a staged raster's metadata. Its values are not rewritten."""
    with guarded(f"'{os.path.basename(path)}' cannot be written", "Check the disk's space."):
        dataset = gdal.OpenEx(path, gdal.OF_RASTER | gdal.OF_UPDATE | gdal.OF_VERBOSE_ERROR)
        try:
            for key, text in items.items():
                dataset.SetMetadataItem(key, text)
            dataset.FlushCache()
        finally:
            del dataset
        # Not every GDAL reports a failure on closing, so the file is opened again.
        metadata = gdal.OpenEx(path, gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR).GetMetadata()
        if not items.keys() <= metadata.keys():
            raise RuntimeError("the file came out incomplete")
