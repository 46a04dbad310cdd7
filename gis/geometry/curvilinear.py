"""Grids with a longitude and a latitude for each cell, as ocean and regional models have.

A point's cell is sought from the nearest centre on the sphere, so folds, poles and the date line
are nothing special. Land cells take part like any other, so no value spreads over them. Where a
cell has no neighbour, it ends half a step from its centre.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ...core.runtime.progress import Progress
from ...core.space.sphere import unit_vectors
from .crs import wgs84
from .grid import Grid
from .mesh import centre_vectors, steps_along_first_axis
from .remapping import under
from .spacing import index_after_widest_gap, regular_spacing
from .thinned import Corners, thinned_sides

_HALO = 8  # cells from the rim of the array within which a place may occur twice
_SAME_PLACE = 0.05  # of a cell
_MOST_COPIES = 4  # of one place
_GLOBAL_WIDTH = 270  # degrees of longitude; a wider grid is laid out as a global one
_MEDIAN_SAMPLE = 200_000  # cells are plenty for a median
_ROUNDING = 1e-6  # of a cell
_HALF_STEP_WITH_SLACK = 0.51

# Where a centre must lie, in steps, to be the neighbour beyond an open end.
_LEAST_AHEAD = 0.25
_MOST_AHEAD = 1.6
_MOST_ASIDE = 0.75


class CurvilinearCells:
    """The `Cells` of a curvilinear grid. Each is a parallelogram around its centre.

    lon, lat: (rows, columns), in degrees, with NaN or a fill where a cell has no place.
    corners: reads the cells' bounds, if the file has them.
    name: the file's, for messages.

    Only the cells that have a place are stored. A cell's *index* is its position among those, and
    its *number* is its position in the file. Lengths are in radii of the Earth.
    """

    def __init__(
        self,
        lon: np.ndarray,
        lat: np.ndarray,
        corners: Corners | None,
        name: str,
        progress: Progress,
    ) -> None:
        from scipy.spatial import cKDTree

        self.crs = wgs84()
        self._rows, self._columns = lon.shape
        points = centre_vectors(lon, lat)
        has_place = ~np.isnan(points[..., 0])
        self._numbers = np.flatnonzero(has_place)
        self._count = len(self._numbers)
        self._steps, self._open_ends = self._measure_steps(points, name, progress)

        sides = thinned_sides(points, corners) if corners else None
        self._thinned = sides is not None
        if sides is not None:
            self._steps = sides.reshape(-1, 2, 3)[self._numbers]
            self._open_ends[:] = True

        points = points.reshape(-1, 3)[self._numbers]
        self._points = points
        self._step_lengths = np.linalg.norm(self._steps, axis=2)
        self._radii = self._step_lengths.sum(axis=1)  # no point of a cell is farther away
        self._largest_radius = float(self._radii.max())
        self._tree = progress.wait_for(
            lambda: cKDTree(points, balanced_tree=False, compact_nodes=False)
        )
        self._join_ends()
        self._preferred_numbers, self.twins = self._find_twins()

    def _measure_steps(
        self, points: np.ndarray, name: str, progress: Progress
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the cells' steps along both axes, (cells, 2, 3), and their open ends.

        The open ends, (cells, 2, 2), flag by axis where no neighbour lies backward and forward.
        """
        steps = np.empty((self._count, 2, 3), np.float32)
        open_ends = np.empty((self._count, 2, 2), bool)
        for axis in progress.still().each((0, 1)):
            axis_steps, axis_ends = steps_along_first_axis(points.swapaxes(0, axis), name)
            axis_steps = axis_steps.swapaxes(0, axis)
            axis_ends = axis_ends.swapaxes(0, axis)
            steps[:, axis] = axis_steps.reshape(-1, 3)[self._numbers]
            open_ends[:, axis] = axis_ends.reshape(-1, 2)[self._numbers]
        return steps, open_ends

    def _offsets(self, indices: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Return how many rows and columns each point is from the centre of its cell, (points, 2).

        With a and b the cell's steps, and d the vector from its centre to the point, these are the
        least-squares solution of d = i a + j b:

            i = ((a·d)(b·b) - (b·d)(a·b)) / ((a·a)(b·b) - (a·b)²),

        and likewise for j, with a and b exchanged.
        """
        steps = self._steps[indices].astype(float)
        a = steps[:, 0]
        b = steps[:, 1]
        d = points - self._points[indices]
        projections = np.einsum("nak,nk->na", steps, d)  # a·d and b·d, for each point n
        squares = (steps**2).sum(axis=2)  # a·a and b·b
        a_dot_b = (a * b).sum(axis=1)
        determinant = squares.prod(axis=1) - a_dot_b**2
        determinant = np.maximum(determinant, 1e-60)  # for a cell with no area

        other_squares = squares[:, ::-1]
        other_projections = projections[:, ::-1]
        numerators = projections * other_squares - other_projections * a_dot_b[:, None]
        return numerators / determinant[:, None]

    def _join_ends(self) -> None:
        """Close the open ends where another part of the grid lies a step on, as round the globe."""
        indices, axes, sides = np.nonzero(self._open_ends)
        signs = 2 * sides - 1  # -1 backward and +1 forward
        outward = signs[:, None] * self._steps[indices, axes]
        beyond = self._points[indices] + outward
        _, nearest = self._tree.query(beyond)
        offsets = self._offsets(indices, self._points[nearest])

        ends = np.arange(len(indices))
        ahead = signs * offsets[ends, axes]
        aside = np.abs(offsets[ends, 1 - axes])
        a_step_on = (ahead > _LEAST_AHEAD) & (ahead < _MOST_AHEAD)
        joined = a_step_on & (aside < _MOST_ASIDE)
        self._open_ends[indices, axes, sides] = ~joined

    def _find_twins(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the number of the cell to use in place of each, and the `twins` of `Cells`.

        Of the cells at one place the innermost is used, since a halo may be left unwritten. Of
        equally deep ones, it is the first.
        """
        rows, columns = np.divmod(self._numbers, self._columns)
        row_depth = _depth_in_halo(rows, self._rows)
        column_depth = _depth_in_halo(columns, self._columns)
        depth = row_depth + column_depth
        in_halo = (row_depth < _HALO) | (column_depth < _HALO)
        halo = np.flatnonzero(in_halo)

        distances, candidates = self._tree.query(self._points[halo], _MOST_COPIES)
        shorter_step = self._step_lengths[halo].min(axis=1, keepdims=True)
        same_place = distances <= _SAME_PLACE * shorter_step
        candidates = np.where(same_place, candidates, halo[:, None])
        # An index is under the count, so depth decides first, and then the lower index.
        priority = depth[candidates] * self._count - candidates
        winners = priority.argmax(axis=1)
        best = candidates[np.arange(len(halo)), winners]

        preferred = self._numbers.copy()
        preferred[halo] = self._numbers[best]
        nearer_rim = depth[halo] < depth[best]
        twins = np.column_stack([preferred[halo], self._numbers[halo], nearer_rim])
        return preferred, twins[best != halo]

    def locate(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return the number of the cell under each longitude `x` and latitude `y`, or -1."""
        queries = np.flatnonzero(np.isfinite(x + y))
        points = unit_vectors(x[queries], y[queries])
        distances, indices = self._tree.query(points, distance_upper_bound=self._largest_radius)
        # A point with no centre in reach gets an infinite distance, and an index past the end.
        indices = indices.clip(max=self._count - 1)
        near = distances <= self._radii[indices]
        queries = queries[near]
        points = points[near]
        indices = indices[near]

        offsets = self._offsets(indices, points)
        # As (points, axes, sides), like the open ends: over half a step backward, or forward.
        past_side = offsets[:, :, None] * (-1, 1) > 0.5
        past_open_end = past_side & self._open_ends[indices]
        inside = ~past_open_end.any(axis=(1, 2))

        # Among slanting cells, the nearest centre can be that of the cell next door.
        outside_cell = (np.abs(offsets) > 0.5).any(axis=1)
        strays = np.flatnonzero(outside_cell)
        neighbours = self._neighbours(indices[strays], offsets[strays])
        neighbour_offsets = self._offsets(neighbours, points[strays])
        in_neighbour = (np.abs(neighbour_offsets) <= _HALF_STEP_WITH_SLACK).all(axis=1)
        corrected = strays[in_neighbour]
        indices[corrected] = neighbours[in_neighbour]
        inside[corrected] = True

        numbers = np.full(len(x), -1)
        numbers[queries[inside]] = self._preferred_numbers[indices[inside]]
        return numbers

    def _neighbours(self, indices: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Return the index of the cell so many rows and columns away, or any if there is none."""
        whole_offsets = np.rint(offsets.clip(-9, 9))
        number_offsets = whole_offsets @ (self._columns, 1)  # rows × the row's length + columns
        numbers = self._numbers[indices] + number_offsets
        neighbours = np.searchsorted(self._numbers, numbers.astype(int))
        return neighbours.clip(max=self._count - 1)

    def covered(self, progress: Progress) -> tuple[Grid, np.ndarray]:
        """Return a grid in degrees at the median cell size, and the cell under each centre."""
        grid = self._enclosing_grid()
        sources = under(self, grid, progress)
        if self._thinned:  # a small cell between the grid's centres has no neighbour to stand in
            lon, lat = _lon_lat(self._points)
            targets = grid.locate(lon, lat, self.crs)
            on_grid = targets >= 0
            sources.flat[targets[on_grid]] = self._preferred_numbers[on_grid]
        return _trim_empty_margins(grid, sources)

    def _enclosing_grid(self) -> Grid:
        """Return a grid in degrees that holds every cell, with a margin."""
        lon, lat = _lon_lat(self._points)
        x, y, _ = self._points.T
        cos_lat = np.hypot(x, y).clip(1e-9)
        # `stratified_sample` would serve as well, but other cells could shift a large grid.
        random = np.random.default_rng(0)
        sample = random.permutation(self._count)[:_MEDIAN_SAMPLE]
        median_width, median_height = self._median_cell_size(sample, cos_lat[sample])
        width, origin_lon = regular_spacing(lon[sample], median_width)
        height, origin_lat = regular_spacing(lat[sample], median_height)
        margin = np.degrees(self._radii) + height

        north, rows = _spanning_rows(lat, margin, height, origin_lat)
        west, columns = _spanning_columns(lon, margin / cos_lat, width, origin_lon)
        return Grid(west, north, width, height, rows, columns, self.crs)

    def _median_cell_size(self, indices: np.ndarray, cos_lat: np.ndarray) -> tuple[float, float]:
        """Return the median extent of these cells in degrees of longitude, and of latitude."""
        points = self._points[indices]
        steps = self._steps[indices]
        x, y, z = points.T
        eastward = np.column_stack([-y, x, np.zeros_like(z)])
        eastward = eastward / cos_lat[:, None]
        northward = np.cross(points, eastward)
        widths = _extent_along(steps, eastward) / cos_lat
        heights = _extent_along(steps, northward)
        return (
            _step_in_degrees(np.median(widths)),
            _step_in_degrees(np.median(heights)),
        )


def _spanning_rows(
    lat: np.ndarray, margin: np.ndarray, height: float, origin: float
) -> tuple[float, int]:
    """Return the northern edge and the number of the rows that span `lat` ± `margin`.

    Their centres lie whole rows from `origin`, and none is past a pole. All is in degrees.
    """
    highest = min((lat + margin).max(), 90)
    lowest = max((lat - margin).min(), -90)
    top = math.floor((highest - origin) / height + _ROUNDING)
    bottom = math.ceil((lowest - origin) / height - _ROUNDING)
    north = origin + (top + 0.5) * height
    return north, top - bottom + 1


def _spanning_columns(
    lon: np.ndarray, margin: np.ndarray, width: float, origin: float
) -> tuple[float, int]:
    """Return the western edge and the number of the columns that span `lon` ± `margin`.

    Their centres lie whole columns from `origin`. If they span most of the globe, they circle it
    from -180. All is in degrees of longitude.
    """
    first_lon = _after_widest_gap(np.sort(lon), period=360)
    lon = np.where(lon < first_lon, lon + 360, lon)
    westmost = (lon - margin).min()
    eastmost = (lon + margin).max()
    left = math.floor((westmost - origin) / width)
    right = math.ceil((eastmost - origin) / width)
    columns = right - left + 1
    if columns * width > _GLOBAL_WIDTH:
        left = math.ceil((-180 - origin) / width - _ROUNDING)
        columns = round(360 / width)
    west = origin + (left - 0.5) * width
    return west, columns


def _depth_in_halo(positions: np.ndarray, count: int) -> np.ndarray:
    """Return how far each row or column is from the nearer end of its axis, up to `_HALO`."""
    from_end = count - 1 - positions
    return np.minimum(positions, from_end).clip(max=_HALO)


def _extent_along(steps: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Return the root of the sum of squares of each cell's two steps along its direction."""
    components = np.einsum("nak,nk->na", steps, directions)  # each step's dot product with it
    return np.linalg.norm(components, axis=1)


def _lon_lat(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the longitudes and latitudes of unit vectors, in degrees."""
    x, y, z = points.T
    lon = np.degrees(np.arctan2(y, x))
    lat = np.degrees(np.arcsin(z.clip(-1, 1)))
    return lon, lat


def _step_in_degrees(length: float) -> float:
    """Return the angle of a step. It is the mean of two chords, so its length is the sine."""
    radians = math.asin(min(length, 1))
    return max(math.degrees(radians), 1e-7)


def _after_widest_gap(ascending: np.ndarray, period: float) -> float:
    """Return the value that follows the widest gap between values on a circle."""
    index = index_after_widest_gap(ascending, period)
    return float(ascending[index])


def _trim_empty_margins(grid: Grid, sources: np.ndarray) -> tuple[Grid, np.ndarray]:
    """Drop the empty rows and columns around a grid, and around its `sources`.

    A region stays in one piece across the date line, unless it is wide enough to count as global.
    """
    occupied = sources >= 0
    rows = np.flatnonzero(occupied.any(axis=1))
    columns = np.flatnonzero(occupied.any(axis=0))
    if not len(rows):
        return grid, sources

    first_row = int(rows[0])
    first_column = int(columns[0])
    if grid.wraps:
        first_column = int(_after_widest_gap(columns, grid.columns))
    shifted_columns = (columns - first_column) % grid.columns
    column_count = int(shifted_columns.max()) + 1
    if grid.wraps and column_count * grid.width > _GLOBAL_WIDTH:
        first_column = 0
        column_count = grid.columns
    sources = np.roll(sources, -first_column, axis=1)
    sources = sources[first_row : rows[-1] + 1, :column_count].copy()

    west = grid.west + first_column * grid.width
    first_centre = west + grid.width / 2
    turns = math.floor((first_centre + 180) / 360 + 1e-9)
    trimmed = replace(
        grid,
        west=west - 360 * turns,
        north=grid.north - first_row * grid.height,
        rows=len(sources),
        columns=column_count,
    )
    return trimmed, sources
