"""Rasters, shapes and lines, redrawn in metres on the map of a frame.

QGIS reprojects as if the world ran from -180 to 180 exactly, and cuts nothing at a map's edge. So
it loses what lies east of 180, leaves a seam in global grids, and streaks shapes across the map.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsGeometry,
    QgsPointXY,
    QgsRectangle,
)

from ..algorithms.framework.layers import crs_text
from ..gis.geometry.crs import is_geographic
from ..gis.geometry.grid import Grid
from ..gis.geometry.warping import warped_cells
from ..maps.frames import Frame
from ..maps.projections import Coordinates, EqualEarth, Equirectangular, PolarStereographic
from .projected import frame_of_grid, shape_in_degrees

_RADIUS = 6371007.181  # m; the sphere with the area of WGS 84
_CURVED_PIXELS = 1800  # along the longer side of a picture
_FLAT_PIXELS = 4000  # across a picture, at most


@dataclass(frozen=True)
class Projection:
    """A frame as a coordinate system of QGIS, in metres.

    true_parallel: the latitude at which a flat frame is true to scale.
    code: the system's code, such as 'EPSG:8859', if it has one.
    name: the name to give a system that has no code.
    """

    frame: Frame
    true_parallel: float = 0
    code: str = ""
    name: str = ""

    @property
    def in_metres(self) -> EqualEarth | Equirectangular | PolarStereographic:
        """The frame's projection at the Earth's size. Equal Earth is on WGS 84, as EPSG's is."""
        frame = self.frame
        if frame.pole:
            return PolarStereographic(frame.pole, _RADIUS)
        if frame.curved:
            return EqualEarth(frame.central_meridian, "+datum=WGS84")
        return Equirectangular(frame.central_meridian, self.true_parallel, _RADIUS)

    @cached_property
    def crs(self) -> QgsCoordinateReferenceSystem:
        """The coordinate system that layers on this map have."""
        definition = f"PROJ:{self.in_metres.definition} +units=m +no_defs"
        crs = QgsCoordinateReferenceSystem(self.code if self.code else definition)
        if self.name:
            crs = crs.fromWkt(crs_text(crs).replace('"unknown"', f'"{self.name}"', 1))
        return crs

    def forward(self, lon: np.ndarray, lat: np.ndarray) -> Coordinates:
        """The x and y of places whose longitudes lie within the frame."""
        return self.in_metres.forward(lon, lat)

    def inverse(self, x: np.ndarray, y: np.ndarray) -> Coordinates:
        """The longitudes and latitudes of points. Beyond the frame, the longitude is NaN."""
        lon, lat = self.in_metres.inverse(x, y)
        return np.where(self.frame.contains(lon, lat), lon, np.nan), lat

    def rim(self) -> np.ndarray:
        """The frame's outline, (points, 2)."""
        return np.column_stack(self.forward(*self.frame.rim_in_degrees()))

    def extent(self) -> QgsRectangle:
        """The rectangle that holds the map."""
        rim = self.rim()
        return QgsRectangle(*rim.min(axis=0), *rim.max(axis=0))

    def lines(self, points: np.ndarray) -> np.ndarray:
        """Project lines, (points, 2) with NaN between them, and break them at the map's edge."""
        frame = self.frame
        lon = frame.wrap_longitudes(points[:, 0])
        lat = points[:, 1]
        lon_on_map = np.where(frame.contains(lon, lat), lon, np.nan)
        projected = np.column_stack(self.forward(lon_on_map, lat))
        if frame.pole:  # it has no cut
            return projected
        jumps = np.flatnonzero(np.abs(np.diff(lon)) > 180)
        return np.insert(projected, jumps + 1, np.nan, axis=0)

    def holds(self, box: QgsRectangle) -> bool:
        """Whether a box in degrees lies on the map, clear of its edge."""
        frame = self.frame
        if box.yMinimum() < frame.south or box.yMaximum() > frame.north:
            return False
        if frame.pole:
            return bool(box.xMinimum() >= -180 and box.xMaximum() <= 180)
        west = float(frame.wrap_longitudes(np.array(box.xMinimum())))
        return bool(frame.west < west and west + box.width() < frame.east)

    def shape(self, geometry: QgsGeometry, crs: str = "") -> QgsGeometry:
        """Project a geometry: cut at the map's edge, and joined where its longitudes had cut it.

        crs: the geometry's, if that is not in degrees.
        """
        if geometry.isEmpty():
            return QgsGeometry()
        geometry = QgsGeometry(geometry)
        geometry.convertToStraightSegment()
        if crs and not is_geographic(crs):
            geometry = shape_in_degrees(geometry, crs)
        box = geometry.boundingBox()
        if self.holds(box) and box.xMinimum() > -180 and box.xMaximum() < 180:
            return self._project_uncut(geometry)
        is_area = geometry.constGet() is not None and geometry.constGet().dimension() == 2
        clipped = self._clip_to_frame(geometry, is_area)
        parts = [] if clipped.isEmpty() else clipped.asGeometryCollection()
        # An area that only touches the edge leaves a line or a point there.
        parts = [part for part in parts if part.type() == geometry.type()]
        projected = QgsGeometry.collectGeometry([self._project_part(part) for part in parts])
        return projected.buffer(0, 1) if is_area and parts else projected

    def picture(self, grid: Grid, maps: np.ndarray) -> tuple[Grid, np.ndarray] | None:
        """Resample maps (bands, cells) of a grid to pixels of this projection.

        The result is the pixels' grid and their values, or None if the grid is off the map.
        """
        lookup = _cells_under_pixels(self, grid)
        if lookup is None:
            return None
        pixels, cells = lookup
        no_data = np.full((len(maps), 1), np.nan, maps.dtype)  # for the cell -1
        return pixels, np.hstack([maps, no_data]).take(cells, axis=1)

    def _clip_to_frame(self, geometry: QgsGeometry, is_area: bool) -> QgsGeometry:
        """The parts within the frame of a geometry and of its copies whole turns away."""
        frame = self.frame
        bounds = QgsRectangle(frame.west, frame.south, frame.east, frame.north)
        window = QgsGeometry.fromRect(bounds)
        copies = []
        for shift in (-720, -360, 0, 360, 720):
            copy = QgsGeometry(geometry)
            copy.translate(shift, 0)
            if copy.boundingBoxIntersects(window):
                copies.append(copy.snappedToGrid(1e-7, 1e-7).buffer(0, 1) if is_area else copy)
        combine = QgsGeometry.unaryUnion if is_area else QgsGeometry.collectGeometry
        return combine(copies).intersection(window)

    def _project_uncut(self, geometry: QgsGeometry) -> QgsGeometry:
        """QGIS is far quicker with a detailed shape, and is right if nothing is cut or joined."""
        if self.frame.curved:
            geometry = geometry.densifyByDistance(1)
        geometry.transform(self._from_degrees)
        return geometry

    @cached_property
    def _from_degrees(self) -> QgsCoordinateTransform:
        degrees = QgsCoordinateReferenceSystem("EPSG:4326")
        return QgsCoordinateTransform(degrees, self.crs, QgsCoordinateTransformContext())

    def _project_part(self, part: QgsGeometry) -> QgsGeometry:
        """Project a single point, line or polygon."""
        dimension = part.constGet().dimension()
        if dimension == 0:
            return QgsGeometry.fromPointXY(self._project_points([part.asPoint()])[0])
        if self.frame.curved:
            part = part.densifyByDistance(1)
        if dimension == 1:
            return QgsGeometry.fromPolylineXY(self._project_points(part.asPolyline()))
        return QgsGeometry.fromPolygonXY([self._project_points(ring) for ring in part.asPolygon()])

    def _project_points(self, points: list[QgsPointXY]) -> list[QgsPointXY]:
        lon, lat = np.array([(point.x(), point.y()) for point in points]).T
        # Rounding makes the two sides of an old cut meet exactly.
        x, y = np.round(self.forward(lon, lat), 1)
        return list(map(QgsPointXY, x.tolist(), y.tolist()))


@lru_cache(maxsize=3)
def _cells_under_pixels(projection: Projection, grid: Grid) -> tuple[Grid, np.ndarray] | None:
    """The pixels that hold a grid, and the cell under each, or -1. None if it is off the map."""
    bounds: Frame | None
    if grid.geographic:
        bounds = Frame("flat", grid.west, grid.east, grid.south, grid.north)
    else:
        bounds = frame_of_grid(grid)
    if bounds is None:
        return None
    overlap = _overlap(projection.frame, bounds)
    if overlap.south >= overlap.north or overlap.west >= overlap.east:
        return None
    if overlap.curved or not grid.geographic:
        pixels = _curved_pixels(projection, overlap)
    else:
        pixels = _flat_pixels(projection, overlap, grid)
    lon, lat = projection.inverse(pixels.x[None, :], pixels.y[:, None])
    if grid.geographic:
        with np.errstate(invalid="ignore"):
            cells = grid.cells_at(*grid.position(lon, lat))
    else:
        cells = np.where(np.isnan(lon), -1, warped_cells(grid, pixels).reshape(pixels.shape))
    return pixels, cells.astype(np.int32).ravel()


def _overlap(frame: Frame, bounds: Frame) -> Frame:
    """The part of a frame within some bounds, with all longitudes if its edge cuts those."""
    south = max(bounds.south, frame.south)
    north = min(bounds.north, frame.north)
    overlap = frame._replace(south=south, north=north)
    lon = frame.wrap_longitudes(np.linspace(bounds.west, bounds.east, 1441))
    lon = np.clip(lon, frame.west, frame.east)
    if np.ptp(lon) > 359:
        return overlap
    return overlap._replace(west=lon.min(), east=lon.max())


def _curved_pixels(projection: Projection, overlap: Frame) -> Grid:
    """Square pixels over part of a map, for cells whose edges are curved there."""
    lon = np.linspace(overlap.west, overlap.east, 361)
    lat = np.linspace(overlap.south, overlap.north, 61)
    if overlap.south < 0 < overlap.north:  # where a world map is widest
        lat = np.append(lat, 0)
    x, y = projection.forward(lon[None, :], lat[:, None])
    side = max(np.ptp(x), np.ptp(y)) / _CURVED_PIXELS
    return _pixels_over(projection, x, y, side, side)


def _flat_pixels(projection: Projection, overlap: Frame, grid: Grid) -> Grid:
    """Pixels that share the cells' edges, and split cells only as far as the map's edges do."""
    east = overlap.east
    grid_west = float(projection.frame.wrap_longitudes(np.array(grid.west)))
    most_across = max(int(_FLAT_PIXELS * grid.width / (east - overlap.west)), 2)
    columns_to_edges = (np.array([overlap.west, east]) - grid_west) / grid.width
    rows_to_edges = (grid.north - np.array([overlap.south, overlap.north])) / grid.height
    lon_step = grid.width / _pixels_per_cell(columns_to_edges, most_across)
    lat_step = grid.height / _pixels_per_cell(rows_to_edges, 2 if grid.rows > 200 else 8)
    west = grid_west + lon_step * round((overlap.west - grid_west) / lon_step)
    north = grid.north - lat_step * round((grid.north - overlap.north) / lat_step)
    x, y = projection.forward(np.array([west, east]), np.array([overlap.south, north]))
    width = np.ptp(x) * lon_step / (east - west)
    height = math.radians(_RADIUS) * lat_step
    return _pixels_over(projection, x, y, width, height)


def _pixels_per_cell(edges: np.ndarray, most: int) -> int:
    """The fewest with which some edges, given in cells, fall between pixels; or else the most."""
    for count in range(1, most):
        if np.allclose(edges * count, np.round(edges * count), rtol=0, atol=1e-3):
            return count
    return most


def _pixels_over(
    projection: Projection, x: np.ndarray, y: np.ndarray, width: float, height: float
) -> Grid:
    """The grid of pixels of a width and height, in metres, that holds some points."""
    rows = max(round(np.ptp(y) / height), 1)
    columns = max(round(np.ptp(x) / width), 1)
    return Grid(x.min(), y.max(), width, height, rows, columns, crs_text(projection.crs))
