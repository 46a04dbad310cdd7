"""A vector layer on a page of its own: the grid that holds it, and its polygons cut to a frame."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from osgeo import ogr

from ...core.errors import TeleconnectError
from ...maps.cutting import CURVED_PIECE, turns
from ...maps.frames import Frame
from ..gdal_calls import guarded
from .crs import is_geographic, is_georeferenced, transform, unit_km, wgs84
from .grid import Grid
from .shapes import Shapes, rings, simple_parts

_PADDING = 0.05  # of the layer's span, on each side
_LEAST_PADDING = 0.02  # degrees
_LONE_POINT_PADDING = 2.0
_ROUND_THE_GLOBE = 240  # degrees of longitude; a wider layer gets them all
_LEAST_ASPECT = 0.15
_CELLS_ACROSS = 36
_PIECE_KM = 100


def globe() -> Grid:
    """Return a grid of the whole Earth in degrees."""
    return Grid(-180, 90, 5, 5, 36, 72, wgs84())


def require_place_on_earth(shapes: Shapes) -> None:
    """Refuse a layer that has no coordinate system, unless its coordinates can be degrees."""
    if is_georeferenced(shapes.crs):
        return
    geometries, _ = shapes.parse(globe())
    envelopes = np.abs([geometry.GetEnvelope() for geometry in geometries])
    if envelopes[:, :2].max() > 360 or envelopes[:, 2:].max() > 90:
        raise TeleconnectError(
            f"'{shapes.name}' has no coordinate system. Assign it one with 'Assign projection'."
        )


def grid_around(points: np.ndarray, name: str) -> Grid:
    """Return a coarse grid in degrees that holds some points with a margin, across 180° if need be.

    points: (points, 2) in degrees. Rows of NaN are ignored.
    name: their layer's, for a message.
    """
    lon, lat = points[~np.isnan(points).any(axis=1)].T
    if not len(lon):
        raise TeleconnectError(f"'{name}' has no place on Earth. Check its coordinate system.")
    lon = np.unique(lon % 360)
    gaps = np.diff(lon, append=lon[0] + 360)
    west = (lon[(gaps.argmax() + 1) % len(lon)] + 180) % 360 - 180
    width = 360 - gaps.max()
    span = max(width, np.ptp(lat))
    padding = max(_PADDING * span, _LEAST_PADDING) if span > 1e-9 else _LONE_POINT_PADDING
    lon_padding = max(padding, (_LEAST_ASPECT * span - width) / 2)
    lat_padding = max(min(padding, 5), (_LEAST_ASPECT * span - np.ptp(lat)) / 2)
    west -= lon_padding
    width += 2 * lon_padding
    if width > _ROUND_THE_GLOBE:
        west = -180
        width = 360
    south = max(lat.min() - lat_padding, -90)
    north = min(lat.max() + lat_padding, 90)
    count = _CELLS_ACROSS
    return Grid(west, north, width / count, (north - south) / count, count, count, wgs84())


def framed_polygons(shapes: Shapes, frame: Frame) -> list[list[list[np.ndarray]]]:
    """Return each feature's polygons within a frame in degrees, as `Polygons` has them.

    Parts of a feature that meet where its longitudes begin anew are joined.
    """
    geometries, crs = shapes.parse(globe())
    corners = np.array([(frame.west, frame.south), (frame.east, frame.north)])
    bounds = _polygon([corners[[[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]], [0, 1]]])
    features = []
    with guarded(f"'{shapes.name}' cannot be drawn", "Repair it with 'Fix geometries'."):
        for geometry in geometries:
            pieces = ogr.Geometry(ogr.wkbMultiPolygon)
            for polygon in _polygons_of(geometry):
                for piece in _pieces_within(_in_degrees(polygon, crs), frame, bounds):
                    pieces.AddGeometry(piece)
            if pieces.GetGeometryCount() > 1:
                pieces = pieces.UnionCascaded()
            if frame.curved:
                pieces.Segmentize(CURVED_PIECE)
            features.append([_wound_rings(polygon) for polygon in _polygons_of(pieces)])
    return features


def inner_point(polygons: Sequence[Sequence[np.ndarray]]) -> tuple[float, float]:
    """Return a point well inside the largest of a feature's polygons, for its label."""
    largest = max(map(_polygon, polygons), key=lambda polygon: polygon.GetArea())
    depth = largest.GetArea() / largest.Boundary().Length()  # half the radius, if it is a disc
    core = largest.Buffer(-0.9 * depth)
    x, y = (largest if core.IsEmpty() else core).PointOnSurface().GetPoint_2D()
    return x, y


def _polygons_of(geometry: ogr.Geometry) -> list[ogr.Geometry]:
    return [part for part in simple_parts(geometry) if part.GetGeometryType() == ogr.wkbPolygon]


def _in_degrees(polygon: ogr.Geometry, crs: str) -> list[np.ndarray]:
    """Return a polygon's rings, with longitudes that do not leap at 180°."""
    if not is_geographic(crs):
        polygon.Segmentize(_PIECE_KM / unit_km(crs))
    outlines = []
    for ring in rings(polygon):
        points = np.column_stack(transform(ring[:, 0], ring[:, 1], crs, wgs84()))
        points = points[~np.isnan(points).any(axis=1)]
        if len(points) < 4:
            continue
        if not is_geographic(crs):
            points[:, 0] = np.degrees(np.unwrap(np.radians(points[:, 0])))
        if abs(points[-1, 0] - points[0, 0]) > 180:  # it circles a pole
            pole = math.copysign(90, points[:, 1].mean())
            points = np.vstack([points, (points[-1, 0], pole), (points[0, 0], pole)])
        outlines.append(np.vstack([points, points[0]]))
    return outlines


def _pieces_within(
    outlines: Sequence[np.ndarray], frame: Frame, bounds: ogr.Geometry
) -> list[ogr.Geometry]:
    if not outlines:
        return []
    lon = outlines[0][:, 0]
    pieces = []
    for turn in turns(frame, lon.min(), lon.max()):
        polygon = _polygon([np.add(ring, (turn, 0)) for ring in outlines])
        mended = polygon.Buffer(0)  # an outline that crosses itself cannot be cut
        pieces += _polygons_of(mended.Intersection(bounds))
    return pieces


def _polygon(outlines: Sequence[np.ndarray]) -> ogr.Geometry:
    """Build it from well-known binary, which is far quicker than point by point."""
    wkb = b"\x01" + np.array([ogr.wkbPolygon, len(outlines)], "<u4").tobytes()
    for ring in outlines:
        wkb += np.array(len(ring), "<u4").tobytes() + ring.astype("<f8").tobytes()
    return ogr.CreateGeometryFromWkb(wkb)


def _wound_rings(polygon: ogr.Geometry) -> list[np.ndarray]:
    """Return the outer ring anticlockwise, and the holes clockwise."""
    wound = []
    for number, ring in enumerate(rings(polygon)):
        x, y = ring.T
        is_anticlockwise = np.dot(x[:-1], y[1:]) > np.dot(x[1:], y[:-1])
        wound.append(ring if is_anticlockwise == (number == 0) else ring[::-1])
    return wound
