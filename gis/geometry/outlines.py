"""Vector outlines: coastlines for maps, land for the sample, and polygons from classes."""

from __future__ import annotations

import os
from functools import lru_cache

import numpy as np
from osgeo import gdal, ogr

from ...core.runtime.progress import Progress
from ...maps.graticule import Line, projected_grid_lines
from ..gdal_calls import guarded, reading
from .crs import is_earthly, is_geographic, meant_system, same_crs, transform, unit_km, wgs84
from .grid import Grid
from .shapes import Shapes, parts, rings


@lru_cache(maxsize=2)
def _coast(world_map: str, sides: int = 1) -> np.ndarray:
    """The edges that so many countries have, as (points, 2) with NaN between the lines."""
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
    coastal = (counts[which] == sides) & ~rim
    # A point stays if a coastal edge starts or ends there; a break follows every other edge.
    cuts = np.flatnonzero(~coastal) + 1
    points = np.insert(points, cuts, np.nan, axis=0)
    alone = np.isnan(np.roll(points[:, 0], 1)) & np.isnan(np.roll(points[:, 0], -1))
    return _single_breaks(np.where(alone[:, None], np.nan, points))


def _single_breaks(points: np.ndarray) -> np.ndarray:
    broken = np.isnan(points[:, 0])
    return points[~(broken & np.roll(broken, 1))]


def world_lines(world_map: str, sides: int) -> np.ndarray:
    """Coasts, with a country on one side, or borders, with two: in degrees, to about 3 km."""
    if not os.path.isfile(world_map):
        return np.empty((0, 2))
    points = _coast(world_map, sides)
    points = np.where(points[:, 1:] < -86, np.nan, points)  # Antarctica's cut to the pole
    moves = (np.diff(np.floor(points * 30), axis=0, prepend=np.nan) != 0).any(axis=1)
    return points[moves | np.isnan(np.roll(points[:, 0], -1))]


def coastlines(world_map: str, grid: Grid) -> np.ndarray:
    """In the grid's coordinates; empty if it has none, or QGIS's world map is not installed."""
    if not is_earthly(grid.crs) or not os.path.isfile(world_map):
        return np.empty((0, 2))
    points = _coast(world_map)
    if grid.geographic:
        return points
    return _single_breaks(_in_grid(points, wgs84(), grid))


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


def _in_grid(points: np.ndarray, crs: str, grid: Grid) -> np.ndarray:
    """Lines in the grid's coordinates, broken where they leap across its map."""
    moved = np.column_stack(transform(points[:, 0], points[:, 1], crs, grid.crs))
    if same_crs(crs, grid.crs):
        return moved
    far = 180 if grid.geographic else (grid.east - grid.west) / 4
    jumps = np.hypot(*np.diff(moved, axis=0).T) > far
    return np.insert(moved, np.flatnonzero(jumps) + 1, np.nan, axis=0)


def _degrees_in(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Places all over a projected grid. Longitudes pass 180 if that keeps them together."""
    x, y = np.meshgrid(
        np.linspace(grid.west, grid.east, 41), np.linspace(grid.south, grid.north, 41)
    )
    lon, lat = transform(x.ravel(), y.ravel(), grid.crs, wgs84())
    lon, lat = lon[~np.isnan(lon)], lat[~np.isnan(lon)]
    return min(lon, lon % 360, key=np.ptp) if len(lon) else lon, lat


def around(grid: Grid, cells: int) -> Grid:
    """About so many `cells` of longitude and latitude that hold a projected grid."""
    (west, east), (south, north) = (
        (own.min() - np.ptp(own) / 20, own.max() + np.ptp(own) / 20)
        if len(own) > 3
        else (-180, 180)
        for own in _degrees_in(grid)
    )
    west, east = (-180, 180) if east - west > 340 else (west, east)
    south, north = max(south, -90), min(north, 90)
    rows = max(round((cells * (north - south) / (east - west)) ** 0.5), 1)
    columns = cells // rows
    return Grid(
        west, north, (east - west) / columns, (north - south) / rows, rows, columns, wgs84()
    )


def graticule(grid: Grid) -> list[Line]:
    """The meridians and parallels over a projected grid, in its coordinates. Others have none."""
    if grid.geographic or not is_earthly(grid.crs):
        return []
    lon, lat = _degrees_in(grid)
    if len(lon) < 4:
        return []
    return projected_grid_lines(lon, lat, lambda points: _in_grid(points, wgs84(), grid))


def traced(shapes: Shapes, grid: Grid, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """In the grid's coordinates: lines and outlines with NaN between them, and points."""
    lines, spots = [np.empty((0, 2))], [np.empty((0, 2))]
    geometries = [ogr.CreateGeometryFromWkb(wkb) for wkb in shapes.geometries]
    corners = np.array([geometry.GetEnvelope() for geometry in geometries])
    crs = meant_system(shapes.crs, grid.crs, corners[:, :2], corners[:, 2:])
    # Short pieces, as a straight edge may bend on the map, or cross it with both ends outside.
    km = min(100, (grid.east - grid.west) * unit_km(grid.crs) / 50) if is_earthly(grid.crs) else 0
    piece = km / unit_km(crs) if km else (grid.east - grid.west) / 50
    for geometry in progress.still().each(geometries):
        for part in parts(geometry):
            if part.GetGeometryType() == ogr.wkbPoint:
                spots.append(np.array(part.GetPoints()))
                continue
            polygon = part.GetGeometryType() == ogr.wkbPolygon
            part.Segmentize(max(piece, (part.Boundary() if polygon else part).Length() / 2000))
            for line in rings(part) if polygon else [np.array(part.GetPoints())]:
                lines += [
                    _without_cuts(line) if is_geographic(crs) else line,
                    np.full((1, 2), np.nan),
                ]
    points = np.concatenate(spots)
    moved = np.column_stack(transform(points[:, 0], points[:, 1], crs, grid.crs))
    return _in_grid(np.concatenate(lines), crs, grid), moved


def _without_cuts(line: np.ndarray) -> np.ndarray:
    """Less the edges along 180° and the poles, where a world's polygons were cut to lie flat."""
    on_rim = (np.abs(np.abs(line[:, 0]) - 180) < 1e-3) | (np.abs(line[:, 1]) > 89.89)
    return np.insert(line, np.flatnonzero(on_rim[:-1] & on_rim[1:]) + 1, np.nan, axis=0)
