"""Taking grids and shapes of any coordinate system to the globe, across the date line and poles."""

from __future__ import annotations

import numpy as np
from qgis.core import QgsGeometry, QgsPointXY

from ..gis.geometry.crs import transform, unit_km, wgs84
from ..gis.geometry.grid import Grid
from ..maps.frames import Frame, frame_around
from ..maps.projections import Coordinates

_SAMPLED_SIDE = 72  # of a grid's inner cells, at most so many rows and columns are sampled
_CORNER = 0.5 - 1e-6  # of a cell, from its centre; just inside, so that it is on the cell's side
_BIN = 2.5  # degrees; places are counted in cells of this size, to find what kind of map they need
_LONGEST_EDGE_KM = 100  # a straight edge is followed in steps of this length


def sample_points(grid: Grid, flags: np.ndarray) -> Coordinates:
    """Points that span the flagged cells (rows, columns): the outermost, and some others."""
    rows = np.flatnonzero(flags.any(axis=1))
    columns = np.flatnonzero(flags.any(axis=0))
    sampled = np.zeros_like(flags)
    row_step, column_step = -(-np.array(grid.shape) // _SAMPLED_SIDE)
    sampled[::row_step, ::column_step] = True
    sampled[rows, flags[rows].argmax(axis=1)] = True
    sampled[rows, -1 - flags[rows, ::-1].argmax(axis=1)] = True
    sampled[flags[:, columns].argmax(axis=0), columns] = True
    sampled[-1 - flags[::-1, columns].argmax(axis=0), columns] = True
    x, y = grid.centres(np.flatnonzero(sampled & flags))
    x = np.add.outer(x, grid.width * _CORNER * np.array([-1, -1, 1, 1, 0]))
    y = np.add.outer(y, grid.height * _CORNER * np.array([-1, 1, -1, 1, 0]))
    return x.ravel(), y.ravel()


def frame_of_places(lon: np.ndarray, lat: np.ndarray) -> Frame:
    """The frame that a sheet would choose for some places. That of a region fits them exactly."""
    globe = Grid(-180, 90, _BIN, _BIN, round(180 / _BIN), round(360 / _BIN), wgs84())
    frame = frame_around(globe, globe.locate(lon, lat, wgs84()))
    if frame.east - frame.west >= 360:
        return frame
    lon = frame.wrap_longitudes(lon)
    return Frame("flat", lon.min(), lon.max(), lat.min(), lat.max())


def frame_of_grid(grid: Grid) -> Frame | None:
    """The frame that holds a projected grid, or None if all of that is off the globe."""
    x, y = sample_points(grid, np.ones(grid.shape, bool))
    lon, lat = transform(x, y, grid.crs, wgs84())
    is_on_globe = np.isfinite(lon)
    if not is_on_globe.any():
        return None
    lat = lat[is_on_globe]
    frame = frame_of_places(lon[is_on_globe], lat)
    return frame._replace(south=min(frame.south, lat.min()), north=max(frame.north, lat.max()))


def shape_in_degrees(geometry: QgsGeometry, crs: str) -> QgsGeometry:
    """A geometry of a projected system in degrees. It may run past 180°, and never jumps there."""
    dense = geometry.densifyByDistance(_LONGEST_EDGE_KM / unit_km(crs))
    parts: list[QgsGeometry] = []
    for part in dense.asGeometryCollection():
        dimension = part.constGet().dimension()
        if dimension == 0:
            parts += map(QgsGeometry.fromPointXY, _points(*_path([part.asPoint()], crs)))
        elif dimension == 1:
            parts.append(QgsGeometry.fromPolylineXY(_points(*_path(part.asPolyline(), crs))))
        else:
            parts.append(_polygon(part.asPolygon(), crs))
    parts = [part for part in parts if not part.isEmpty()]
    if parts and parts[0].constGet().dimension() == 2:
        return QgsGeometry.unaryUnion(parts)
    return QgsGeometry.collectGeometry(parts)


def _path(points: list[QgsPointXY], crs: str) -> Coordinates:
    """The places of those points that are on the globe, with longitudes that never jump."""
    x, y = np.array([(point.x(), point.y()) for point in points]).T
    lon, lat = transform(x, y, crs, wgs84())
    is_on_globe = np.isfinite(lon)
    lon = lon[is_on_globe]
    turns = np.cumsum(np.round(np.diff(lon, prepend=lon[:1]) / 360))
    return lon - 360 * turns, lat[is_on_globe]


def _points(lon: np.ndarray, lat: np.ndarray) -> list[QgsPointXY]:
    return list(map(QgsPointXY, lon.tolist(), lat.tolist()))


def _polygon(rings: list[list[QgsPointXY]], crs: str) -> QgsGeometry:
    area = _inside_of_ring(rings[0], crs)
    for ring in rings[1:]:
        hole = _inside_of_ring(ring, crs)
        if area.isEmpty() or hole.isEmpty():
            continue
        hole.translate(-720, 0)
        for _ in range(3):  # the hole's longitudes may be a turn apart from the area's
            hole.translate(360, 0)
            area = area.difference(hole)
    return area


def _inside_of_ring(ring: list[QgsPointXY], crs: str) -> QgsGeometry:
    """A ring that ends a turn away from where it began goes round a pole, and is closed there."""
    lon, lat = _path(ring, crs)
    if len(lon) < 3:
        return QgsGeometry()
    if abs(lon[-1] - lon[0]) > 180:
        pole = np.copysign(90, lat.mean())
        lon = np.append(lon, [lon[-1], lon[0]])
        lat = np.append(lat, [pole, pole])
    return QgsGeometry.fromPolygonXY([_points(lon, lat)]).makeValid().buffer(0, 1)
