"""The cells that boxes, points and polygons select. A cell counts by its centre, edges included."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from osgeo import ogr

from ...core.errors import TeleconnectError
from ...core.runtime.progress import SILENT, Progress
from .crs import intended_crs, is_georeferenced, unit_km, x_period
from .grid import Grid

_POINTS_ON_A_LINE = 5000
_ON_EDGE = 1e-4  # of a cell
_SIMPLE_TYPES = (ogr.wkbPoint, ogr.wkbLineString, ogr.wkbPolygon)


class Box(NamedTuple):
    """A rectangle. In degrees, `west` may be greater than `east`: it then crosses the date line."""

    west: float
    east: float
    south: float
    north: float
    crs: str

    def cells(self, grid: Grid, progress: Progress = SILENT) -> np.ndarray:
        """Return the cells whose centres lie in the box, in ascending order."""
        x = np.array([self.west, self.east])
        y = np.array([self.south, self.north])
        crs = intended_crs(self.crs, grid.crs, x, y)
        return _CellSelector(grid, crs, progress).in_box(self)


class Place(NamedTuple):
    """A point in a coordinate system."""

    x: float
    y: float
    crs: str

    def cell(self, grid: Grid) -> int:
        """Return the cell under the point, or -1."""
        x = np.array([self.x])
        y = np.array([self.y])
        crs = intended_crs(self.crs, grid.crs, x, y)
        return int(grid.locate(x, y, crs)[0])


@dataclass(frozen=True)
class Shapes:
    """A vector layer's geometries as WKB, its attributes as text, and any style as QML."""

    name: str
    crs: str
    geometries: Sequence[bytes]
    fields: dict[str, list[str]]
    style: str = ""

    def __post_init__(self) -> None:
        if not self.geometries:
            raise TeleconnectError(
                f"'{self.name}' has no points or polygons. Choose another layer."
            )

    def parse(self, grid: Grid) -> tuple[list[ogr.Geometry], str]:
        """Return the geometries as OGR's objects, and the system that they are in on this grid."""
        geometries = [ogr.CreateGeometryFromWkb(wkb) for wkb in self.geometries]
        envelopes = np.array([geometry.GetEnvelope() for geometry in geometries])
        x = envelopes[:, :2]
        y = envelopes[:, 2:]
        return geometries, intended_crs(self.crs, grid.crs, x, y)

    def cells(self, grid: Grid, progress: Progress, at_least_one: bool = False) -> list[np.ndarray]:
        """Return the cells that each geometry selects.

        With `at_least_one`, a polygon that holds no centre gets the cell that it lies in.
        """
        geometries, crs = self.parse(grid)
        selector = _CellSelector(grid, crs, progress)
        return [selector.in_geometry(geometry, at_least_one) for geometry in geometries]


def rings(polygon: ogr.Geometry) -> Iterator[np.ndarray]:
    """Yield a polygon's rings, each (points, 2)."""
    for ring in polygon:
        yield np.array(ring.GetPoints())


def simple_parts(geometry: ogr.Geometry) -> Iterator[ogr.Geometry]:
    """Yield a geometry's single points, lines and polygons, without curves or heights."""
    geometry = geometry.GetLinearGeometry()
    geometry.FlattenTo2D()
    if geometry.GetGeometryType() not in _SIMPLE_TYPES:
        for index in range(geometry.GetGeometryCount()):
            yield from simple_parts(geometry.GetGeometryRef(index))
    elif not geometry.IsEmpty():
        yield geometry


class _CellSelector:
    """Tests a grid's centres in the shapes' coordinates, so that no outline is ever reprojected.

    The centres are sorted by y, so that those between two values of y are a slice.
    """

    def __init__(self, grid: Grid, crs: str, progress: Progress) -> None:
        self._grid = grid
        self._crs = crs
        self._progress = progress
        self._period = x_period(crs)

        x = np.empty(grid.size)
        y = np.empty(grid.size)
        for chunk in grid.cell_chunks(progress):
            x[chunk], y[chunk] = grid.transformed_centres(chunk, crs)
        placed_count = int(np.isfinite(y).sum())
        self._cells = np.argsort(y, kind="stable")[:placed_count]  # NaN goes last
        self._x = x[self._cells]
        self._y = y[self._cells]

        self._slack = _ON_EDGE * min(grid.width, grid.height)
        if is_georeferenced(crs) and is_georeferenced(grid.crs):
            self._slack *= unit_km(grid.crs) / unit_km(crs)

    def in_box(self, box: Box) -> np.ndarray:
        """Return the cells whose centres lie in a box."""
        west = box.west
        east = box.east
        if west > east and self._period:
            east += self._period
        elif west > east:
            west = box.east
            east = box.west
        south, north = sorted([box.south, box.north])
        indices, _ = self._centres_within(west, east, south, north)
        return np.sort(self._cells[indices])

    def in_geometry(self, geometry: ogr.Geometry, at_least_one: bool) -> np.ndarray:
        """Return the cells with centres in a geometry's polygons, or under its lines and points."""
        selections = [np.empty(0, np.int64)]
        polygon_middles = []
        for part in simple_parts(geometry):
            self._progress.check()
            kind = part.GetGeometryType()
            if kind == ogr.wkbPolygon:
                selections.append(self._in_polygon(part))
                polygon_middles.append(_middle(part))
                continue
            if kind == ogr.wkbLineString:
                step = part.Length() / _POINTS_ON_A_LINE
                part.Segmentize(step if step else 1)
            selections.append(self._under_points(part.GetPoints()))
        cells = np.unique(np.concatenate(selections))
        if at_least_one and polygon_middles and not len(cells):
            return np.unique(self._under_points(polygon_middles))
        return cells

    def _centres_within(
        self, west: float, east: float, south: float, north: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the indices of the centres in a box, and their x, moved by turns into it."""
        slack = self._slack
        start, stop = np.searchsorted(self._y, (south - slack, north + slack))
        x = self._x[start:stop]
        if self._period:
            x = (x - west + slack) % self._period + west - slack
        inside = np.flatnonzero((x >= west - slack) & (x <= east + slack))
        return start + inside, x[inside]

    def _under_points(self, points: Sequence[tuple[float, float]]) -> np.ndarray:
        x, y = np.array(points).T
        cells = self._grid.locate(x, y, self._crs)
        return cells[cells >= 0]

    def _in_polygon(self, polygon: ogr.Geometry) -> np.ndarray:
        """Return the cells whose centres lie in a polygon or on its edge.

        Each centre is nudged in four diagonal directions, so that one on an edge comes inside.
        """
        indices, x = self._centres_within(*polygon.GetEnvelope())
        if not len(indices):
            return indices
        y = self._y[indices]
        edges = _edges(polygon)
        y_nudge = self._slack * 1.5
        x_nudge = 1.3 * y_nudge
        nudged_x = x[:, None] + (-x_nudge, x_nudge)
        inside = np.zeros(len(indices), bool)
        for northward in (-y_nudge, y_nudge):
            self._progress.check()
            inside |= _inside_by_even_odd_rule(edges, nudged_x, y + northward)
        return self._cells[indices[inside]]


def _middle(geometry: ogr.Geometry) -> tuple[float, float]:
    """Return the middle of a geometry's bounding box."""
    west, east, south, north = geometry.GetEnvelope()
    return (west + east) / 2, (south + north) / 2


def _edges(polygon: ogr.Geometry) -> np.ndarray:
    """Return the edges of all of a polygon's rings, (edges, 4), each as x0, y0, x1, y1."""
    ring_edges = [np.hstack([ring[:-1], ring[1:]]) for ring in rings(polygon)]
    return np.vstack(ring_edges)


def _inside_by_even_odd_rule(edges: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Flag the points from which a ray to the east crosses an odd number of edges.

    y: (points,), in ascending order.
    x: (points, trials). A point is inside if it is so at any of its trials.
    """
    end_y = edges[:, 1::2]
    # For each edge, the slice of the points that are level with it.
    starts, stops = np.sort(np.searchsorted(y, end_y), axis=1).T
    relevant = stops > starts
    odd = np.zeros(x.shape, bool)
    for edge, start, stop in zip(edges[relevant].tolist(), starts[relevant], stops[relevant]):
        x0, y0, x1, y1 = edge
        slope = (x1 - x0) / (y1 - y0)
        crossing_x = x0 + (y[start:stop, None] - y0) * slope
        odd[start:stop] ^= x[start:stop] < crossing_x
    return odd.any(axis=1)
