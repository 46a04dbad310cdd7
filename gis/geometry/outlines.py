"""Vector outlines: coastlines for maps, land for the sample, and polygons from classes.

Several lines are held in one array, (points, 2), with a row of NaN between them.
"""

from __future__ import annotations

import os
from functools import lru_cache

import numpy as np
from osgeo import gdal, ogr

from ...core.runtime.progress import Progress
from ...maps.graticule import Line, projected_grid_lines
from ..gdal_calls import guarded, reading
from .crs import is_geographic, is_georeferenced, same_crs, transform, unit_km, wgs84
from .grid import Grid
from .shapes import Shapes, rings, simple_parts

_LINE_BREAK = np.full((1, 2), np.nan)
_ANTARCTIC_CUT = -86  # south of this latitude, Antarctica's outline is only a cut to the pole
_STEPS_PER_DEGREE = 30  # about 3 km each
_SAMPLES_PER_SIDE = 41
_LEAST_SAMPLES = 4
_LONGEST_PIECE_KM = 100
_PIECES_ACROSS_MAP = 50
_MOST_PIECES = 2000
_BETWEEN_POLES = "POLYGON((-999 -90,999 -90,999 90,-999 90,-999 -90))"


@lru_cache(maxsize=2)
def _country_edges(world_map: str, country_count: int) -> np.ndarray:
    """Return the lines of the edges that so many countries have: 1 for coasts, 2 for borders."""
    points = _country_outlines(world_map)
    # An edge is known by the sum of its two ends, in units of 1e-5 degrees.
    sums = np.nan_to_num(points[:-1] + points[1:])
    sums = np.rint(sums * 1e5).astype(np.int64)
    keys = sums @ (2**28, 1)  # one integer for both, as a sum of latitudes is far under 2²⁸
    _, edge_ids, counts = np.unique(keys, return_inverse=True, return_counts=True)
    on_date_line = np.abs(sums[:, 0]) > 359.99e5  # both ends are at 180°, or both at -180°
    on_south_pole = sums[:, 1] < -179e5  # both ends are near -90°
    on_rim = on_date_line | on_south_pole
    selected = (counts[edge_ids] == country_count) & ~on_rim

    points = _break_edges(points, ~selected)
    is_break = np.isnan(points[:, 0])
    isolated = np.roll(is_break, 1) & np.roll(is_break, -1)
    points[isolated] = np.nan
    return _merge_breaks(points)


@lru_cache(maxsize=1)
def _country_outlines(world_map: str) -> np.ndarray:
    """Return every ring of every country in QGIS's world map, as lines in degrees."""
    lines = []
    with reading(world_map):
        dataset = ogr.Open(world_map)
        for country in dataset.GetLayerByName("countries"):
            for polygon in simple_parts(country.GetGeometryRef()):
                for ring in rings(polygon):
                    lines += [ring, _LINE_BREAK]
    return np.concatenate(lines)


def _break_edges(points: np.ndarray, unwanted: np.ndarray) -> np.ndarray:
    """Insert a break in each edge that is flagged in `unwanted`, (points - 1,)."""
    positions = np.flatnonzero(unwanted) + 1
    return np.insert(points, positions, np.nan, axis=0)


def _merge_breaks(points: np.ndarray) -> np.ndarray:
    """Drop each break that follows another."""
    is_break = np.isnan(points[:, 0])
    repeated = is_break & np.roll(is_break, 1)
    return points[~repeated]


def world_lines(world_map: str, sides: int) -> np.ndarray:
    """Return the world's coasts or borders in degrees, simplified to about 3 km.

    sides: on how many sides of a line a country lies, which is 1 for coasts and 2 for borders.
    """
    if not os.path.isfile(world_map):
        return np.empty((0, 2))
    points = _country_edges(world_map, sides)
    on_cut = points[:, 1:] < _ANTARCTIC_CUT
    points = np.where(on_cut, np.nan, points)
    squares = np.floor(points * _STEPS_PER_DEGREE)
    moves = np.diff(squares, axis=0, prepend=np.nan)
    enters_new_square = (moves != 0).any(axis=1)
    ends_line = np.isnan(np.roll(points[:, 0], -1))
    return points[enters_new_square | ends_line]


def coastlines(world_map: str, grid: Grid) -> np.ndarray:
    """Return the world's coasts in a grid's coordinates.

    There are none if the grid has no coordinate system, or QGIS's world map is not installed.
    """
    return _edges_on_grid(world_map, 1, grid)


def borders(world_map: str, grid: Grid) -> np.ndarray:
    """Return the borders between countries in a grid's coordinates, as `coastlines` does coasts."""
    return _edges_on_grid(world_map, 2, grid)


def _edges_on_grid(world_map: str, country_count: int, grid: Grid) -> np.ndarray:
    if not is_georeferenced(grid.crs) or not os.path.isfile(world_map):
        return np.empty((0, 2))
    points = _country_edges(world_map, country_count)
    if grid.geographic:
        return points
    return _merge_breaks(lines_on_grid(points, wgs84(), grid))


def _memory_raster(grid: Grid, values: np.ndarray) -> gdal.Dataset:
    """Return a GDAL raster in memory that holds `values` as integers."""
    driver = gdal.GetDriverByName("MEM")
    raster = driver.Create("", grid.columns, grid.rows, 1, gdal.GDT_Int32)
    raster.SetGeoTransform(grid.geotransform)
    data = values.astype(np.int32).tobytes()
    raster.WriteRaster(0, 0, grid.columns, grid.rows, data)
    return raster


def memory_store() -> ogr.DataSource:
    """Return an empty store of vector layers in memory. Its driver was renamed in GDAL 3.11."""
    driver = ogr.GetDriverByName("MEM")
    if not driver:
        driver = ogr.GetDriverByName("Memory")
    return driver.CreateDataSource("")


def land_mask(world_map: str, grid: Grid) -> np.ndarray:
    """Flag the land cells of a longitude-latitude grid, as (rows, columns)."""
    with guarded("QGIS's world map cannot be read", "Repair the QGIS installation."):
        raster = _memory_raster(grid, np.zeros(grid.shape))
        dataset = gdal.OpenEx(world_map, gdal.OF_VERBOSE_ERROR | gdal.OF_VECTOR)
        raster.SetProjection(grid.crs)
        countries = dataset.GetLayerByName("countries")
        gdal.RasterizeLayer(raster, [1], countries, burn_values=[1])
        burnt = np.frombuffer(raster.ReadRaster(), np.int32)
        return burnt.reshape(grid.shape) > 0


def class_polygons(grid: Grid, classes: np.ndarray, count: int) -> list[bytes]:
    """Return a multipolygon, as WKB, for each of the classes 1 to `count`. 0 is no class."""
    shapes = [ogr.Geometry(ogr.wkbMultiPolygon) for _ in range(count)]
    with guarded("The regions cannot be outlined", "Turn REGION_POLYGONS off."):
        raster = _memory_raster(grid, classes)
        store = memory_store()
        layer = store.CreateLayer("regions", geom_type=ogr.wkbPolygon)
        layer.CreateField(ogr.FieldDefn("class", ogr.OFTInteger))
        band = raster.GetRasterBand(1)
        gdal.Polygonize(band, band, layer, 0)  # as its own mask, the band leaves out class 0
        for feature in layer:
            shape = shapes[feature.GetField(0) - 1]
            shape.AddGeometry(feature.GetGeometryRef())
    passes_pole = grid.north > 90 or grid.south < -90  # as cells that are centred on a pole do
    if grid.geographic and passes_pole:
        globe = ogr.CreateGeometryFromWkt(_BETWEEN_POLES)
        shapes = [ogr.ForceToMultiPolygon(shape.Intersection(globe)) for shape in shapes]
    return [bytes(shape.ExportToWkb(ogr.wkbNDR)) for shape in shapes]


def _points_on_grid(points: np.ndarray, crs: str, grid: Grid) -> np.ndarray:
    """Transform points, (points, 2), from `crs` to a grid's coordinates."""
    x, y = points.T
    return np.column_stack(transform(x, y, crs, grid.crs))


def lines_on_grid(points: np.ndarray, crs: str, grid: Grid) -> np.ndarray:
    """Transform lines to a grid's coordinates, and break them where they leap across its map."""
    points = _points_on_grid(points, crs, grid)
    if same_crs(crs, grid.crs):
        return points
    longest_edge = 180 if grid.geographic else (grid.east - grid.west) / 4
    dx, dy = np.diff(points, axis=0).T
    leaps = np.hypot(dx, dy) > longest_edge
    return _break_edges(points, leaps)


def _sample_lon_lat(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Return places all over a projected grid. Longitudes pass 180 if that keeps them together."""
    x, y = np.meshgrid(
        np.linspace(grid.west, grid.east, _SAMPLES_PER_SIDE),
        np.linspace(grid.south, grid.north, _SAMPLES_PER_SIDE),
    )
    lon, lat = transform(x.ravel(), y.ravel(), grid.crs, wgs84())
    on_globe = ~np.isnan(lon)
    lon = lon[on_globe]
    lat = lat[on_globe]
    if len(lon) and np.ptp(lon % 360) < np.ptp(lon):
        lon = lon % 360
    return lon, lat


def enclosing_lon_lat_grid(grid: Grid, cells: int) -> Grid:
    """Return a longitude-latitude grid of about so many `cells` that holds a projected grid."""
    lon, lat = _sample_lon_lat(grid)
    west, east = _padded_range(lon)
    south, north = _padded_range(lat)
    if east - west > 340:
        west = -180
        east = 180
    south = max(south, -90)
    north = min(north, 90)

    lon_span = east - west
    lat_span = north - south
    rows_for_square_cells = (cells * lat_span / lon_span) ** 0.5
    rows = max(round(rows_for_square_cells), 1)
    columns = cells // rows
    return Grid(west, north, lon_span / columns, lat_span / rows, rows, columns, wgs84())


def _padded_range(degrees: np.ndarray) -> tuple[float, float]:
    """Return the range with 5% more at each end, or everything if there are too few values."""
    if len(degrees) < _LEAST_SAMPLES:
        return -180, 180
    padding = np.ptp(degrees) / 20
    return degrees.min() - padding, degrees.max() + padding


def graticule(grid: Grid) -> list[Line]:
    """Return the meridians and parallels over a projected grid, in its coordinates.

    Other grids have none.
    """
    if grid.geographic or not is_georeferenced(grid.crs):
        return []
    lon, lat = _sample_lon_lat(grid)
    if len(lon) < _LEAST_SAMPLES:
        return []
    return projected_grid_lines(lon, lat, lambda points: lines_on_grid(points, wgs84(), grid))


def trace_shapes(shapes: Shapes, grid: Grid, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """Return a layer's lines and outlines, and then its points, in a grid's coordinates."""
    geometries, crs = shapes.parse(grid)
    piece_length = _piece_length(grid, crs)
    lines = [np.empty((0, 2))]
    points = [np.empty((0, 2))]
    for geometry in progress.still().each(geometries):
        for part in simple_parts(geometry):
            if part.GetGeometryType() == ogr.wkbPoint:
                points.append(np.array(part.GetPoints()))
                continue
            for line in _densified_lines(part, piece_length):
                lines.append(without_cuts(line) if is_geographic(crs) else line)
                lines.append(_LINE_BREAK)
    return (
        lines_on_grid(np.concatenate(lines), crs, grid),
        _points_on_grid(np.concatenate(points), crs, grid),
    )


def _piece_length(grid: Grid, crs: str) -> float:
    """Return the length, in the units of `crs`, of the pieces that edges are cut into.

    A straight edge may bend on the map, or cross it with both ends outside.
    """
    map_width = grid.east - grid.west
    if not is_georeferenced(grid.crs):
        return map_width / _PIECES_ACROSS_MAP
    length_km = map_width * unit_km(grid.crs) / _PIECES_ACROSS_MAP
    return min(_LONGEST_PIECE_KM, length_km) / unit_km(crs)


def _densified_lines(part: ogr.Geometry, piece_length: float) -> list[np.ndarray]:
    """Return a line, or a polygon's rings, with the edges cut into short pieces."""
    is_polygon = part.GetGeometryType() == ogr.wkbPolygon
    outline = part.Boundary() if is_polygon else part
    part.Segmentize(max(piece_length, outline.Length() / _MOST_PIECES))
    if is_polygon:
        return list(rings(part))
    return [np.array(part.GetPoints())]


def without_cuts(line: np.ndarray) -> np.ndarray:
    """Drop the edges along 180° and the poles, where a world's polygons were cut to lie flat."""
    lon, lat = np.abs(line).T
    on_date_line = np.abs(lon - 180) < 1e-3
    on_pole = lat > 89.89
    on_rim = on_date_line | on_pole
    return _break_edges(line, on_rim[:-1] & on_rim[1:])
