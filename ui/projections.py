"""Rasters, shapes and lines in degrees, redrawn on a frame's own map.

QGIS reprojects as if the world ran from -180 to 180 exactly, and cuts nothing at a map's edge. So
it loses what lies east of 180, leaves a seam in global grids, and streaks shapes across the map.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsPointXY, QgsRectangle

from ..algorithms.framework.layers import crs_text
from ..gis.geometry.grid import Grid
from ..maps.frames import Frame

RADIUS = 6371007.181  # m; the sphere with the area of WGS 84
_AUTHALIC = 0.12830  # degrees; the most by which that sphere's latitudes fall short of WGS 84's
_CURVED_PIXELS, _FLAT_PIXELS = 1800, 4000


@dataclass(frozen=True)
class Projection:
    """A `frame` in metres. A flat one is true to scale at the `parallel`."""

    frame: Frame
    parallel: float = 0
    code: str = ""
    name: str = ""

    @cached_property
    def crs(self) -> QgsCoordinateReferenceSystem:
        frame, middle = self.frame, f"+lon_0={180 - (180 - self.frame.middle) % 360:.10g}"
        if frame.pole:
            text = f"stere +lat_0={90 * frame.pole} +R={RADIUS}"
        elif frame.curved:
            text = f"eqearth {middle} +datum=WGS84"
        else:
            text = f"eqc {middle} +lat_ts={self.parallel:.10g} +R={RADIUS}"
        crs = QgsCoordinateReferenceSystem(self.code or f"PROJ:+proj={text} +units=m +no_defs")
        if self.name:
            crs = crs.fromWkt(crs_text(crs).replace('"unknown"', f'"{self.name}"', 1))
        return crs

    @property
    def _scales(self) -> tuple[float, float, float]:
        """Metres for a unit of the frame, across and up, and the frame's x at 0 m."""
        if self.frame.curved:
            return (RADIUS * (1 + abs(self.frame.pole)),) * 2 + (0,)
        degree = math.radians(RADIUS)
        return degree * math.cos(math.radians(self.parallel)), degree, self.frame.middle

    def _flattening(self, lat: np.ndarray) -> np.ndarray | float:
        return _AUTHALIC * np.sin(np.radians(2 * lat)) if self.frame.kind == "world" else 0.0

    def forward(self, lon: np.ndarray, lat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For longitudes that lie within the frame."""
        (x, y), (across, up, zero) = (
            self.frame.project(lon, lat - self._flattening(lat)),
            self._scales,
        )
        return (x - zero) * across, y * up

    def backward(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """NaN longitudes beyond the frame."""
        (across, up, zero), frame = self._scales, self.frame
        lon, lat = frame.unproject(x / across + zero, y / up)
        lat = lat + self._flattening(lat)
        inside = (lon >= frame.west) & (lon <= frame.east)
        return np.where(inside & (lat >= frame.south) & (lat <= frame.north), lon, np.nan), lat

    def rim(self) -> np.ndarray:
        """The frame's outline, (points, 2)."""
        (x, y), (across, up, zero) = self.frame.rim(), self._scales
        return np.column_stack([(x - zero) * across, y * up])

    def extent(self) -> QgsRectangle:
        return QgsRectangle(*self.rim().min(axis=0), *self.rim().max(axis=0))

    def lines(self, points: np.ndarray) -> np.ndarray:
        """(points, 2) in degrees with NaN between lines, broken where they leave the map."""
        frame = self.frame
        lon, lat = frame.inward(points[:, 0]), points[:, 1]
        inside = (lat >= frame.south) & (lat <= frame.north)
        inside &= (lon >= frame.west) & (lon <= frame.east)
        moved = np.column_stack(self.forward(np.where(inside, lon, np.nan), lat))
        jumps = np.flatnonzero((np.abs(np.diff(lon)) > 180) & (not frame.pole))
        return np.insert(moved, jumps + 1, np.nan, axis=0)

    def shape(self, geometry: QgsGeometry) -> QgsGeometry:
        """Cut at the map's edge, and joined where its own range of longitudes had cut it."""
        frame, copies = self.frame, []
        window = QgsGeometry.fromRect(
            QgsRectangle(frame.west, frame.south, frame.east, frame.north)
        )
        areal = geometry.constGet() is not None and geometry.constGet().dimension() == 2
        for turns in (-1, 0, 1):
            (moved := QgsGeometry(geometry)).translate(360 * turns, 0)
            if moved.boundingBoxIntersects(window):
                copies.append(moved.snappedToGrid(1e-7, 1e-7).buffer(0, 1) if areal else moved)
        cut = (QgsGeometry.unaryUnion if areal else QgsGeometry.collectGeometry)(copies)
        cut = cut.intersection(window)
        parts = [] if cut.isEmpty() else cut.asGeometryCollection()
        pieces = [part for part in parts if part.type() == geometry.type()]
        drawn = QgsGeometry.collectGeometry([self._moved(piece, areal) for piece in pieces])
        return drawn.buffer(0, 1) if areal and pieces else drawn

    def _moved(self, piece: QgsGeometry, areal: bool) -> QgsGeometry:
        def moved(points: list[QgsPointXY]) -> list[QgsPointXY]:
            # Rounding makes the two sides of an old cut meet exactly.
            x, y = np.round(self.forward(*np.array([(one.x(), one.y()) for one in points]).T), 1)
            return list(map(QgsPointXY, x.tolist(), y.tolist()))

        if not piece.constGet().dimension():
            return QgsGeometry.fromPointXY(moved([piece.asPoint()])[0])
        piece = piece.densifyByDistance(1) if self.frame.curved else piece
        if areal:
            return QgsGeometry.fromPolygonXY([moved(ring) for ring in piece.asPolygon()])
        return QgsGeometry.fromPolylineXY(moved(piece.asPolyline()))

    def picture(self, grid: Grid, maps: np.ndarray) -> tuple[Grid, np.ndarray] | None:
        """(bands, cells) on a grid in degrees, as pixels of this map; None if it is off the map."""
        if (found := _lookup(self, grid)) is None:
            return None
        padded = np.hstack([maps, np.full((len(maps), 1), np.nan, maps.dtype)])
        return found[0], padded.take(found[1], axis=1)


@lru_cache(maxsize=3)
def _lookup(projection: Projection, grid: Grid) -> tuple[Grid, np.ndarray] | None:
    """The pixels that hold a grid, and the cell under each, or -1."""
    frame = projection.frame
    south, north = max(grid.south, frame.south), min(grid.north, frame.north)
    lon = frame.inward(np.linspace(grid.west, grid.east, 1441))
    lon = np.clip(lon, frame.west, frame.east)
    west, east = (frame.west, frame.east) if np.ptp(lon) > 359 else (lon.min(), lon.max())
    if south >= north or west >= east:
        return None
    if frame.curved:
        x, y = projection.forward(*np.meshgrid(*np.linspace((west, south), (east, north), 361).T))
        width = height = max(np.ptp(x), np.ptp(y)) / _CURVED_PIXELS
    else:  # pixels share the cells' edges, and are narrow so that the map's edge can split a cell
        step = grid.width / max(2 * int(_FLAT_PIXELS * grid.width / (east - west) / 2), 1)
        first = float(frame.inward(np.array(grid.west)))
        west = first + step * round((west - first) / step)
        rise = grid.height / (2 if grid.rows > 200 else 8)
        north = grid.north - rise * round((grid.north - north) / rise)
        x, y = projection.forward(np.array([west, east]), np.array([south, north]))
        width, height = np.ptp(x) * step / (east - west), math.radians(RADIUS) * rise
    rows, columns = max(round(np.ptp(y) / height), 1), max(round(np.ptp(x) / width), 1)
    pixels = Grid(x.min(), y.max(), width, height, rows, columns, crs_text(projection.crs))
    lon, lat = projection.backward(pixels.x[None, :], pixels.y[:, None])
    with np.errstate(invalid="ignore"):
        cells = grid.cells_at(*grid.position(lon, lat))
    return pixels, cells.astype(np.int32).ravel()
