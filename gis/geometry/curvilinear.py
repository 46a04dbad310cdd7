"""Grids with a longitude and a latitude for each cell, as ocean and regional models have.

A point's cell is sought from the nearest centre on the sphere, so folds, poles and the date line
are nothing special. Land cells take part like any other, so no value spreads over them. Where a
cell has no neighbour, it ends half a step from its centre.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ...core.errors import TeleconnectError
from ...core.runtime.progress import Progress
from ...core.space.sphere import unit_vectors
from .crs import wgs84
from .grid import Grid
from .remapping import jumps, spacing, under
from .thinned import Corners, thinned_sides

_HALO = 8  # cells from the rim of the array within which a place may occur twice
_SAME = 0.05  # of a cell
_VAST = 270  # degrees of longitude; a wider grid is laid out as a global one
_SAMPLED = 200_000  # cells are plenty for a median


class CurvilinearCells:
    """`lon` and `lat` are (rows, columns) in degrees, and NaN or a fill where a cell has none."""

    def __init__(
        self,
        lon: np.ndarray,
        lat: np.ndarray,
        corners: Corners | None,
        name: str,
        progress: Progress,
    ) -> None:
        from scipy.spatial import cKDTree

        self.crs, self._shape = wgs84(), lon.shape
        points = _points(lon, lat)
        self._numbers = np.flatnonzero(~np.isnan(points[..., 0]))
        self._steps = np.empty((len(self._numbers), 2, 3), np.float32)
        self._ends = np.empty((len(self._numbers), 2, 2), bool)  # by axis, backward and forward
        for axis in progress.still().each((0, 1)):
            steps, ends = _steps(points.swapaxes(0, axis), name)
            self._steps[:, axis] = steps.swapaxes(0, axis).reshape(-1, 3)[self._numbers]
            self._ends[:, axis] = ends.swapaxes(0, axis).reshape(-1, 2)[self._numbers]
        sides = thinned_sides(points, corners) if corners else None
        self._thinned = sides is not None
        if sides is not None:
            self._steps, self._ends[:] = sides.reshape(-1, 2, 3)[self._numbers], True
        self._points = points = points.reshape(-1, 3)[self._numbers]
        self._lengths = np.linalg.norm(self._steps, axis=2)
        self._reach = self._lengths.sum(axis=1)
        self._farthest = float(self._reach.max())
        self._tree = progress.wait_for(
            lambda: cKDTree(points, balanced_tree=False, compact_nodes=False)
        )
        self._join_ends()
        self._chosen, self.twins = self._find_twins()

    def _in_steps(self, cells: np.ndarray, points: np.ndarray) -> np.ndarray:
        """(points, 2): how many rows and columns each point is from the centre of its cell."""
        steps = self._steps[cells].astype(float)
        along = np.einsum("nak,nk->na", steps, points - self._points[cells])
        squares, shear = (steps**2).sum(axis=2), (steps[:, 0] * steps[:, 1]).sum(axis=1)
        spanned = np.maximum(squares.prod(axis=1) - shear**2, 1e-60)
        return (along * squares[:, ::-1] - along[:, ::-1] * shear[:, None]) / spanned[:, None]

    def _join_ends(self) -> None:
        """The grid goes on where another of its parts lies a step away: round the globe, say."""
        cells, axes, sides = np.nonzero(self._ends)
        signs, each = 2 * sides - 1, np.arange(len(cells))
        beyond = self._points[cells] + signs[:, None] * self._steps[cells, axes]
        met = self._in_steps(cells, self._points[self._tree.query(beyond)[1]])
        ahead, aside = signs * met[each, axes], np.abs(met[each, 1 - axes])
        self._ends[cells, axes, sides] = ~((ahead > 0.25) & (ahead < 1.6) & (aside < 0.75))

    def _find_twins(self) -> tuple[np.ndarray, np.ndarray]:
        """For each cell the innermost at its place, since a halo may be left unwritten."""
        rows, columns = np.divmod(self._numbers, self._shape[1])
        inward = [
            np.minimum(at, count - 1 - at).clip(max=_HALO)
            for at, count in zip((rows, columns), self._shape)
        ]
        rim, depth = np.flatnonzero(np.minimum(*inward) < _HALO), inward[0] + inward[1]
        distances, near = self._tree.query(self._points[rim], 4)
        same = distances <= _SAME * self._lengths[rim].min(axis=1, keepdims=True)
        near = np.where(same, near, rim[:, None])
        best = near[np.arange(len(rim)), (depth[near] * len(depth) - near).argmax(axis=1)]
        chosen = self._numbers.copy()
        chosen[rim] = self._numbers[best]
        twins = np.column_stack([chosen[rim], self._numbers[rim], depth[rim] < depth[best]])
        return chosen, twins[best != rim]

    def locate(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        found, known = np.full(len(x), -1), np.flatnonzero(np.isfinite(x + y))
        points = unit_vectors(x[known], y[known])
        distances, cells = self._tree.query(points, distance_upper_bound=self._farthest)
        near = distances <= self._reach[cells.clip(max=len(self._numbers) - 1)]
        known, points, cells = known[near], points[near], cells[near]
        steps = self._in_steps(cells, points)
        inside = ~((steps[:, :, None] * (-1, 1) > 0.5) & self._ends[cells]).any(axis=(1, 2))
        # Among slanting cells, the nearest centre can be that of the cell next door.
        astray = np.flatnonzero((np.abs(steps) > 0.5).any(axis=1))
        others = self._beside(cells[astray], steps[astray])
        held = (np.abs(self._in_steps(others, points[astray])) <= 0.51).all(axis=1)
        cells[astray[held]], inside[astray[held]] = others[held], True
        found[known[inside]] = self._chosen[cells[inside]]
        return found

    def _beside(self, cells: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """The cells that many rows and columns away; any cell where there is none."""
        numbers = self._numbers[cells] + np.rint(steps.clip(-9, 9)) @ (self._shape[1], 1)
        return np.searchsorted(self._numbers, numbers.astype(int)).clip(max=len(self._numbers) - 1)

    def covered(self, progress: Progress) -> tuple[Grid, np.ndarray]:
        grid = self._generous_grid()
        sources = under(self, grid, progress)
        if self._thinned:  # a small cell between the grid's centres has no neighbour to stand in
            homes = grid.locate(*_degrees(self._points), self.crs)
            sources.flat[homes[homes >= 0]] = self._chosen[homes >= 0]
        return _trimmed(grid, sources)

    def _generous_grid(self) -> Grid:
        x, y, z = self._points.T
        lon, lat = _degrees(self._points)
        parallel = np.hypot(x, y).clip(1e-9)
        some = np.random.default_rng(0).permutation(len(x))[:_SAMPLED]
        east = np.column_stack([-y[some], x[some], 0 * z[some]]) / parallel[some, None]
        wide, tall = (
            np.linalg.norm(np.einsum("nak,nk->na", self._steps[some], direction), axis=1)
            for direction in (east, np.cross(self._points[some], east))
        )
        width, centre_x = spacing(lon[some], _angle(np.median(wide / parallel[some])))
        height, centre_y = spacing(lat[some], _angle(np.median(tall)))
        reach = np.degrees(self._reach) + height
        top = math.floor((min((lat + reach).max(), 90) - centre_y) / height + 1e-6)
        bottom = math.ceil((max((lat - reach).min(), -90) - centre_y) / height - 1e-6)
        lon = np.where(lon < _after_widest_gap(np.sort(lon), 360), lon + 360, lon)
        left = math.floor(((lon - reach / parallel).min() - centre_x) / width)
        right = math.ceil(((lon + reach / parallel).max() - centre_x) / width)
        if (columns := right - left + 1) * width > _VAST:
            left, columns = math.ceil((-180 - centre_x) / width - 1e-6), round(360 / width)
        west, north = centre_x + (left - 0.5) * width, centre_y + (top + 0.5) * height
        return Grid(west, north, width, height, top - bottom + 1, columns, self.crs)


def _degrees(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x, y, z = points.T
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arcsin(z.clip(-1, 1)))


def _angle(sine: float) -> float:
    """A step is the mean of two chords, so its length is the sine of its angle."""
    return max(math.degrees(math.asin(min(sine, 1))), 1e-7)


def _after_widest_gap(rising: np.ndarray, period: float) -> float:
    return float(rising[np.diff(rising, prepend=rising[-1] - period).argmax()])


def _trimmed(grid: Grid, sources: np.ndarray) -> tuple[Grid, np.ndarray]:
    """Without the empty rows and columns around. A region stays in one piece, unless it is vast."""
    rows, columns = (np.flatnonzero((sources >= 0).any(axis=axis)) for axis in (1, 0))
    if not len(rows):
        return grid, sources
    first = int(_after_widest_gap(columns, grid.columns) if grid.wraps else columns[0])
    count = int(((columns - first) % grid.columns).max()) + 1
    if grid.wraps and count * grid.width > _VAST:
        first, count = 0, grid.columns
    sources = np.roll(sources, -first, axis=1)[rows[0] : rows[-1] + 1, :count].copy()
    west, north = grid.west + first * grid.width, grid.north - int(rows[0]) * grid.height
    west -= 360 * math.floor((west + grid.width / 2 + 180) / 360 + 1e-9)
    return replace(grid, west=west, north=north, rows=len(sources), columns=count), sources


def _points(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Unit vectors, (rows, columns, 3); NaN for the cells that have no place."""
    possible = (np.abs(lat) <= 90.001) & (np.abs(lon) <= 720)
    points = unit_vectors(
        np.where(possible, lon, np.nan).ravel(), np.where(possible, lat, 0).ravel()
    )
    points = points.reshape(*lon.shape, 3)
    # NEMO leaves 0 or -1 in both where it skipped land. A cell may also truly lie there.
    values, counts = np.unique(lon[possible & (lon == lat)], return_counts=True)
    filled = (lon == lat) & np.isin(lon, values[counts > 1])
    at, stated = np.argwhere(filled), points[filled]
    points[filled | ~possible] = np.nan
    true = np.zeros(len(at), bool)
    for way in np.array([(0, 1), (0, -1), (1, 0), (-1, 0)]):
        one, two = (
            points[tuple((at + n * way).clip(0, np.subtract(lon.shape, 1)).T)] for n in (1, 2)
        )
        off = np.linalg.norm(2 * one - two - stated, axis=1)
        true |= off < 0.4 * np.linalg.norm(one - two, axis=1)
    points[tuple(at[true].T)] = stated[true]
    return points


def _steps(points: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's step along the first axis, and whether it lacks a neighbour before and after."""
    from scipy.ndimage import distance_transform_edt

    links = np.full((len(points) + 1, *points.shape[1:]), np.nan, np.float32)
    np.subtract(points[1:], points[:-1], out=links[1:-1], casting="same_kind")
    lengths = np.linalg.norm(links, axis=2)
    lengths[lengths < 1e-12] = np.nan
    broken = np.isnan(lengths) | jumps(lengths)
    links[broken] = 0
    ends = np.stack([broken[:-1], broken[1:]], axis=2)
    steps = links[:-1] + links[1:]
    steps[~ends.any(axis=2)] /= 2
    if (alone := ends.all(axis=2)).all():
        raise TeleconnectError(
            f"The longitudes and latitudes of '{name}' are missing, or form a single line, so its "
            "cells have no size. Use a file with at least two rows and columns of coordinates."
        )
    if alone.any():  # in a strait one cell wide, between cells with no coordinates
        nearest = distance_transform_edt(alone, return_distances=False, return_indices=True)
        steps[alone] = steps[nearest[0][alone], nearest[1][alone]]
    return steps, ends
