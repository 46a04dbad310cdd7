"""Finding where on Earth the cells of a raster with bands lie."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np
from osgeo import gdal

from ...core.errors import TeleconnectError
from ..gdal_calls import as_array
from ..geometry.crs import is_geographic, spatial_reference, wgs84
from ..geometry.grid import REMAP_ADVICE
from ..geometry.irregular import corners
from .grib_grid import GribGrid, grib_grid
from .opening import open_dataset
from .remapped import Placed, Placing
from .stack import Bands, Notes, RasterSource

# The first zero of the Bessel function J₀. Divided by rows + 1/2, it gives how far the first
# Gaussian row is from the pole, in radians.
_BESSEL_ZERO = 2.404826
_FEWEST_GAUSSIAN_ROWS = 16
_ROUNDING = 0.01  # of a cell's size


def place_bands(dataset: gdal.Dataset, reader: Bands, source: RasterSource, notes: Notes) -> Placed:
    """Return the raster's place on a regular grid, and the reader that gives its values there.

    The place comes from GDAL's geotransform, mended where GDAL is known to get GRIB grids wrong.
    A raster that lacks a geotransform or a projection may have arrays of coordinates instead.
    """
    shape = (dataset.RasterYSize, dataset.RasterXSize)
    placing = Placing(reader, shape, source, notes)
    transform = dataset.GetGeoTransform(can_return_null=True)
    if not (transform and dataset.GetProjection()):
        geolocation = dataset.GetMetadata("GEOLOCATION")
        if geolocation:
            return placing.on_points(*_read_geolocation(geolocation, shape, source.name))
    if not transform:
        raise TeleconnectError(
            f"'{source.name}' has no georeferencing, or only control points. Georeference or warp "
            "it in QGIS. If it was converted from a NetCDF, use that file."
        )

    x, y = _centres(transform, shape)
    cell_width = abs(transform[1])
    cell_height = abs(transform[5])
    is_grib = dataset.GetDriver().ShortName == "GRIB"
    grib = grib_grid(dataset.GetDescription()) if is_grib else None
    if grib:
        x = _grib_longitudes(grib, x)
        y = np.linspace(grib.north, grib.south, len(y))
        if grib.turned_about_pole:
            raise TeleconnectError(
                f"The rotated grid of '{source.name}' is also turned about its pole, which "
                f"programs read in opposite ways. {REMAP_ADVICE}"
            )
        if grib.pole:
            return placing.about_pole(x, y, *grib.pole)
    elif _is_stretched_gaussian(y, cell_height):
        y = np.linspace(y[0], -y[0], len(y))

    crs = source.crs or dataset.GetProjection()
    if is_geographic(crs) and "GRIB" in crs:  # a model's sphere, which has no datum to shift from
        crs = wgs84()
    is_tilted = _is_tilted(transform, shape)
    if not crs:
        outer_x, outer_y = corners(transform, shape) if is_tilted else (x, y)
        crs = placing.assume_crs(outer_x, outer_y)
    if is_tilted:
        return placing.tilted(transform, crs)
    return placing.on_axes(x, y, crs, (cell_width, cell_height))


def _centres(transform: Sequence[float], shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Return x of each column and y of each row, along the lines through the raster's middle."""
    rows, columns = shape
    x_origin, x_per_column, x_per_row, y_origin, y_per_column, y_per_row = transform
    x = x_origin + (np.arange(columns) + 0.5) * x_per_column + rows / 2 * x_per_row
    y = y_origin + (np.arange(rows) + 0.5) * y_per_row + columns / 2 * y_per_column
    return x, y


def _is_tilted(transform: Sequence[float], shape: tuple[int, int]) -> bool:
    """Tell whether the rotation terms move any cell by more than rounding would."""
    rows, columns = shape
    _, x_per_column, x_per_row, _, y_per_column, y_per_row = transform
    x_drift = abs(x_per_row) * rows
    y_drift = abs(y_per_column) * columns
    return x_drift > _ROUNDING * abs(x_per_column) or y_drift > _ROUNDING * abs(y_per_row)


def _grib_longitudes(grib: GribGrid, gdal_x: np.ndarray) -> np.ndarray:
    """Return the longitudes that the file states, in the order in which GDAL gives the columns.

    GDAL turns a global grid to begin at the date line, and may round its first centre to it.
    """
    x = np.linspace(grib.west, grib.east, len(gdal_x))
    if len(x) < 2 or not x[1] > x[0]:
        return gdal_x
    step = x[1] - x[0]
    is_global = abs(len(x) * step - 360) <= step / 4
    cells_past_date_line = (gdal_x[0] + 180) / step
    if not (is_global and -_ROUNDING < cells_past_date_line < 1 - _ROUNDING):
        return x
    columns_turned = math.ceil((gdal_x[0] - x[0]) % 360 / step - _ROUNDING)
    return x + step * columns_turned


def _is_stretched_gaussian(y: np.ndarray, cell_height: float) -> bool:
    """Recognise a global Gaussian grid that GDAL converted from GRIB, and that keeps a wrong step.

    Its first row is at the Gaussian latitude, but its rows are a full 180° / rows apart.
    """
    first_gaussian_latitude = 90 - math.degrees(_BESSEL_ZERO / (len(y) + 0.5))
    spans_180_degrees = abs(len(y) * cell_height - 180) < 0.01
    starts_as_gaussian = abs(y[0] - first_gaussian_latitude) < 0.02 * cell_height
    return len(y) >= _FEWEST_GAUSSIAN_ROWS and spans_180_degrees and starts_as_gaussian


def _read_geolocation(
    geolocation: Mapping[str, str], shape: tuple[int, int], name: str
) -> tuple[np.ndarray, np.ndarray]:
    """Read the longitude and the latitude of each cell, which GDAL keeps in two other rasters."""
    x = _read_coordinate(geolocation, "X", shape, name)
    y = _read_coordinate(geolocation, "Y", shape, name)
    if geolocation.get("SWAP_XY", "").upper() in ("YES", "TRUE"):
        return y, x
    return x, y


def _read_coordinate(
    geolocation: Mapping[str, str], axis: str, shape: tuple[int, int], name: str
) -> np.ndarray:
    dataset = open_dataset(geolocation.get(f"{axis}_DATASET", ""), gdal.OF_RASTER)
    band = dataset.GetRasterBand(int(geolocation.get(f"{axis}_BAND", 1)))
    crs = geolocation.get("SRS")
    if (band.YSize, band.XSize) != shape or (crs and not spatial_reference(crs).IsGeographic()):
        raise TeleconnectError(
            f"'{name}' is curvilinear, but lacks a longitude and latitude for each cell. Warp "
            "it in QGIS. If it was converted from a NetCDF, use that file."
        )
    values = as_array(band.ReadRaster(buf_type=gdal.GDT_Float64), np.float64).reshape(shape)
    values = np.where(values == band.GetNoDataValue(), np.nan, values)
    scale = band.GetScale() or 1
    offset = band.GetOffset() or 0
    return values * scale + offset
