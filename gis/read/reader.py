"""The one way to open a raster."""

from __future__ import annotations

import os
import re
from contextlib import nullcontext, suppress

import numpy as np
from osgeo import gdal

from ...core.errors import TeleconnectError
from ...core.runtime.progress import SILENT, Progress
from ..gdal_calls import prints_diverted, reading
from ..geometry.grid import Grid
from .bands import open_bands
from .dating import with_dates
from .netcdf import is_netcdf4, open_netcdf
from .own_format import FORMAT_KEY
from .stack import RasterSource, Stack

_SUBLAYER = re.compile(
    r'(?:NETCDF|HDF5):(?:"(?P<quoted>.+)"|(?P<bare>.+)):(?P<variable>[^:"]+)', re.I
)


def split_uri(uri: str) -> tuple[str, str]:
    """A raster's file, and its variable if it is a NetCDF sublayer."""
    match = _SUBLAYER.fullmatch(uri)
    return (match["quoted"] or match["bare"], match["variable"].strip("/")) if match else (uri, "")


def _driver(path: str) -> str:
    """That of a raster; empty for anything else."""
    with reading(path):
        driver = gdal.IdentifyDriverEx(path, gdal.OF_RASTER) if os.path.isfile(path) else None
    return str(driver.ShortName) if driver else ""


def is_raster(path: str) -> bool:
    return bool(_driver(path))


def open_raster(source: RasterSource) -> Stack:
    """With the dates that the file has, or else those that QGIS has for it, if any."""
    return with_dates(open_undated(source), source)


def open_undated(source: RasterSource) -> Stack:
    """In the file's order, with its stamps."""
    path, variable = split_uri(source.uri)
    driver = _driver(path)
    # NetCDF-4 is HDF5 inside, and falls to that driver where the NetCDF library cannot open it.
    hdf5 = driver.startswith("HDF5") or source.uri.upper().startswith("HDF5:")
    if is_netcdf4(path) if hdf5 else variable or driver == "netCDF":
        stack = open_netcdf(source, path, source.variable or variable)
    else:
        with prints_diverted() if driver == "GRIB" else nullcontext():
            stack = open_bands(source)
    return stack


def own_metadata(uri: str) -> dict[str, str]:
    """The metadata of a raster that this plugin wrote; empty for any other."""
    if uri.lower().endswith((".tif", ".tiff")) and os.path.isfile(uri):
        with suppress(TeleconnectError), reading(uri):
            metadata = gdal.OpenEx(uri, gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR).GetMetadata()
            return dict(metadata) if FORMAT_KEY in metadata else {}
    return {}


def read_map(source: RasterSource, band: int = 1) -> tuple[Stack, np.ndarray]:
    """One band, counted from 1 in the file's order, as a value for each cell of its grid."""
    stack = open_raster(source)
    if not 1 <= band <= len(stack.bands):
        raise TeleconnectError(
            f"'{source.name}' has no band {band}. Choose one from 1 to {len(stack.bands)}."
        )
    return stack, stack.maps(np.argsort(stack.bands)[band - 1 : band]).ravel()


def sample_map(source: RasterSource, grid: Grid, progress: Progress = SILENT) -> np.ndarray:
    """A raster's first band at the centre of each cell of another grid; NaN outside it."""
    stack, values = read_map(source)
    if stack.grid.matches(grid):
        return values
    sampled = np.empty(grid.size, values.dtype)
    for run in grid.runs(progress):
        cells = stack.grid.locate(*grid.centres(run), grid.crs)
        sampled[run] = np.where(cells >= 0, values[cells], np.nan)
    return sampled
