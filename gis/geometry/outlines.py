"""Vector outlines: coastlines for maps, land for the sample, and polygons from classes."""

from __future__ import annotations

import os
from functools import lru_cache

import numpy as np
from osgeo import gdal, ogr

from ..gdal_calls import guarded, reading
from .crs import is_earthly, transform, wgs84
from .grid import Grid
from .shapes import parts, rings


@lru_cache(maxsize=1)
def _coast(world_map: str) -> np.ndarray:
    """The edges that only one country has, as (points, 2) with NaN between the lines."""
    with reading(world_map):
        dataset = ogr.Open(world_map)
        outlines = [
            piece
            for country in dataset.GetLayerByName("countries")
            for part in parts(country.GetGeometryRef())
            for ring in rings(part)
            for piece in (ring, np.full((1, 2), np.nan))
        ]
    points = np.concatenate(outlines)
    middles = np.rint(np.nan_to_num(points[:-1] + points[1:]) * 1e5).astype(np.int64)
    _, which, counts = np.unique(middles @ (2**28, 1), return_inverse=True, return_counts=True)
    rim = (np.abs(middles[:, 0]) > 359.99e5) | (middles[:, 1] < -179e5)
    coastal = (counts[which] == 1) & ~rim
    # A point stays if a coastal edge starts or ends there; a break follows every other edge.
    cuts = np.flatnonzero(~coastal) + 1
    points = np.insert(points, cuts, np.nan, axis=0)
    alone = np.isnan(np.roll(points[:, 0], 1)) & np.isnan(np.roll(points[:, 0], -1))
    return _single_breaks(np.where(alone[:, None], np.nan, points))


def _single_breaks(points: np.ndarray) -> np.ndarray:
    broken = np.isnan(points[:, 0])
    return points[~(broken & np.roll(broken, 1))]


def coastlines(world_map: str, grid: Grid) -> np.ndarray:
    """In the grid's coordinates; empty if it has none, or QGIS's world map is not installed."""
    if not is_earthly(grid.crs) or not os.path.isfile(world_map):
        return np.empty((0, 2))
    points = _coast(world_map)
    if grid.geographic:
        return points
    moved = np.column_stack(transform(points[:, 0], points[:, 1], wgs84(), grid.crs))
    jumps = np.hypot(*np.diff(moved, axis=0).T) > (grid.east - grid.west) / 4
    return _single_breaks(np.insert(moved, np.flatnonzero(jumps) + 1, np.nan, axis=0))


def _image(grid: Grid, values: np.ndarray) -> gdal.Dataset:
    image = gdal.GetDriverByName("MEM").Create("", grid.columns, grid.rows, 1, gdal.GDT_Int32)
    image.SetGeoTransform(grid.geotransform)
    image.WriteRaster(0, 0, grid.columns, grid.rows, values.astype(np.int32).tobytes())
    return image


def land(world_map: str, grid: Grid) -> np.ndarray:
    """(rows, columns), true on land, for a longitude-latitude grid."""
    with guarded("QGIS's world map cannot be read", "Repair the QGIS installation."):
        image, dataset = (
            _image(grid, np.zeros(grid.shape)),
            gdal.OpenEx(world_map, gdal.OF_VERBOSE_ERROR | gdal.OF_VECTOR),
        )
        image.SetProjection(grid.crs)
        gdal.RasterizeLayer(image, [1], dataset.GetLayerByName("countries"), burn_values=[1])
        return np.frombuffer(image.ReadRaster(), np.int32).reshape(grid.shape) > 0


def class_polygons(grid: Grid, classes: np.ndarray, count: int) -> list[bytes]:
    """A multipolygon, as WKB, for each of the classes 1 to `count`. 0 is no class."""
    shapes = [ogr.Geometry(ogr.wkbMultiPolygon) for _ in range(count)]
    with guarded("The regions cannot be outlined", "Turn REGION_POLYGONS off."):
        image = _image(grid, classes)
        driver = ogr.GetDriverByName("MEM") or ogr.GetDriverByName("Memory")
        store = driver.CreateDataSource("")
        layer = store.CreateLayer("regions", geom_type=ogr.wkbPolygon)
        layer.CreateField(ogr.FieldDefn("class", ogr.OFTInteger))
        gdal.Polygonize(image.GetRasterBand(1), image.GetRasterBand(1), layer, 0)
        for feature in layer:
            shapes[feature.GetField(0) - 1].AddGeometry(feature.GetGeometryRef())
    wkbs = [bytes(shape.ExportToWkb(ogr.wkbNDR)) for shape in shapes]
    if grid.geographic and (grid.north > 90 or grid.south < -90):  # cells centred on a pole
        globe = ogr.CreateGeometryFromWkt("POLYGON((-999 -90,999 -90,999 90,-999 90,-999 -90))")
        clipped = (ogr.ForceToMultiPolygon(shape.Intersection(globe)) for shape in shapes)
        wkbs = [bytes(shape.ExportToWkb(ogr.wkbNDR)) for shape in clipped]
    return wkbs
