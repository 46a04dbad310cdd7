"""The cells that boxes, points and polygons select. A cell counts by its centre, edges included."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from osgeo import ogr

from ...core.errors import TeleconnectError
from ...core.runtime.progress import SILENT, Progress
from .crs import is_earthly, meant_system, transform, turn, unit_km
from .grid import Grid

_POINTS_ON_A_LINE = 5000


class Box(NamedTuple):
    """In degrees, `west` may be greater than `east`: the box then crosses the date line."""

    west: float
    east: float
    south: float
    north: float
    crs: str

    def cells(self, grid: Grid, progress: Progress = SILENT) -> np.ndarray:
        crs = meant_system(self.crs, grid.crs, np.array(self[:2]), np.array(self[2:4]))
        return _Selector(grid, crs, progress).in_box(self)


class Place(NamedTuple):
    x: float
    y: float
    crs: str

    def cell(self, grid: Grid) -> int:
        x, y = np.array([self.x]), np.array([self.y])
        return int(grid.locate(x, y, meant_system(self.crs, grid.crs, x, y))[0])


@dataclass(frozen=True)
class Shapes:
    """A vector layer's geometries as WKB, and its attributes as text."""

    name: str
    crs: str
    geometries: Sequence[bytes]
    fields: dict[str, list[str]]

    def __post_init__(self) -> None:
        if not self.geometries:
            raise TeleconnectError(
                f"'{self.name}' has no points or polygons. Choose another layer."
            )

    def cells(self, grid: Grid, progress: Progress, at_least_one: bool = False) -> list[np.ndarray]:
        """Each geometry's. With `at_least_one`, a polygon with no centre gets the cell it is in."""
        shapes = [ogr.CreateGeometryFromWkb(wkb) for wkb in self.geometries]
        corners = np.array([shape.GetEnvelope() for shape in shapes])
        crs = meant_system(self.crs, grid.crs, corners[:, :2], corners[:, 2:])
        selector = _Selector(grid, crs, progress)
        return [selector.under(shape, at_least_one) for shape in shapes]


def rings(geometry: ogr.Geometry) -> Iterator[np.ndarray]:
    """A polygon's rings, each (points, 2)."""
    return (np.array(ring.GetPoints()) for ring in geometry)


def parts(geometry: ogr.Geometry) -> Iterator[ogr.Geometry]:
    """Single flat points, lines and polygons."""
    geometry = geometry.GetLinearGeometry()
    geometry.FlattenTo2D()
    if geometry.GetGeometryType() in (ogr.wkbPoint, ogr.wkbLineString, ogr.wkbPolygon):
        yield from () if geometry.IsEmpty() else (geometry,)
    else:
        for index in range(geometry.GetGeometryCount()):
            yield from parts(geometry.GetGeometryRef(index))


class _Selector:
    """Tests a grid's centres in the shapes' own coordinates, so no outline is ever reprojected."""

    def __init__(self, grid: Grid, crs: str, progress: Progress) -> None:
        self._grid, self._crs, self._progress = grid, crs, progress
        moved = [transform(*grid.centres(run), grid.crs, crs) for run in grid.runs(progress)]
        x, y = (np.concatenate(axis) for axis in zip(*moved))
        self._order = np.argsort(y, kind="stable")[: int(np.isfinite(y).sum())]
        self._x, self._y, self._turn = x[self._order], y[self._order], turn(crs)
        self._slack = 1e-4 * min(grid.width, grid.height)
        if is_earthly(crs) and is_earthly(grid.crs):
            self._slack *= unit_km(grid.crs) / unit_km(crs)

    def _within(
        self, west: float, east: float, south: float, north: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Positions in the sorted centres, and their x moved by whole turns into the box."""
        slack = self._slack
        first, last = np.searchsorted(self._y, (south - slack, north + slack))
        x = self._x[first:last]
        x = (x - west + slack) % self._turn + west - slack if self._turn else x
        inside = np.flatnonzero((x >= west - slack) & (x <= east + slack))
        return first + inside, x[inside]

    def in_box(self, box: Box) -> np.ndarray:
        west, east = box.west, box.east
        if west > east:
            west, east = (west, east + self._turn) if self._turn else (east, west)
        return np.sort(self._order[self._within(west, east, *sorted(box[2:4]))[0]])

    def under(self, geometry: ogr.Geometry, at_least_one: bool) -> np.ndarray:
        found, spots = [np.empty(0, np.int64)], []
        for part in parts(geometry):
            self._progress.check()
            if part.GetGeometryType() == ogr.wkbPolygon:
                found.append(self._in_polygon(part))
                west, east, south, north = part.GetEnvelope()
                spots.append(((west + east) / 2, (south + north) / 2))
            else:
                if part.GetGeometryType() == ogr.wkbLineString:
                    part.Segmentize(part.Length() / _POINTS_ON_A_LINE or 1)
                found.append(self._cells_at(part.GetPoints()))
        cells = np.unique(np.concatenate(found))
        return (
            np.unique(self._cells_at(spots)) if at_least_one and spots and not len(cells) else cells
        )

    def _cells_at(self, points: Sequence[tuple[float, float]]) -> np.ndarray:
        x, y = np.array(points).T
        cells = self._grid.locate(x, y, self._crs)
        return cells[cells >= 0]

    def _in_polygon(self, polygon: ogr.Geometry) -> np.ndarray:
        places, x = self._within(*polygon.GetEnvelope())
        if not len(places):
            return places
        edges = np.vstack([np.hstack([ring[:-1], ring[1:]]) for ring in rings(polygon)])
        y, inside = self._y[places], np.zeros(len(places), bool)
        nudge = self._slack * 1.5  # a centre on an edge is inside after one of four nudges
        for north in (-nudge, nudge):
            self._progress.check()
            inside |= _crosses_oddly(edges, x[:, None] + (-1.3 * nudge, 1.3 * nudge), y + north)
        return self._order[places[inside]]


def _crosses_oddly(edges: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The even-odd rule for points sorted by y, each tried at several x."""
    odd = np.zeros(x.shape, bool)
    firsts, lasts = np.sort(np.searchsorted(y, edges[:, 1::2]), axis=1).T
    crossed = lasts > firsts
    for (x0, y0, x1, y1), first, last in zip(
        edges[crossed].tolist(), firsts[crossed], lasts[crossed]
    ):
        odd[first:last] ^= x[first:last] < (
            x0 + (y[first:last, None] - y0) * ((x1 - x0) / (y1 - y0))
        )
    return odd.any(axis=1)
