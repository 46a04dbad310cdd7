"""Regular grids, and how a file's rows and columns lie on one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...core.errors import TeleconnectError
from ...core.runtime import limits
from ...core.runtime.blocks import chunk_slices
from ...core.runtime.progress import SILENT, Progress
from ...core.space.sphere import EARTH_RADIUS_KM, unit_vectors, widest_gap
from .crs import ground_areas, is_geographic, is_georeferenced, same_crs, transform, wgs84, x_period

_UNEVENNESS = 0.05  # of a cell; Gaussian latitudes stay well within it
_ON_EDGE = 1e-9  # of a cell
_SAME_EDGE = 0.01  # of a cell
_MOST_LONGITUDE = 1080
_MOST_LATITUDE = 270
HIGHEST_LATITUDE = 90.001  # of a cell's centre; it allows for rounding
REMAP_ADVICE = (
    "Get a version on a regular latitude-longitude grid (most archives offer one), or remap it "
    "first, for example with 'cdo remapbil,r360x180'."
)


class UnevenGrid(TeleconnectError):
    """The rows or columns are too uneven for a regular grid, so the values must be remapped."""


@dataclass(frozen=True)
class Grid:
    """A north-up grid of equal cells, which are numbered row by row from the north-west.

    west, north: the outer edges, in the units of `crs`.
    width, height: the size of one cell, in the same units.
    crs: the coordinate system as WKT, or empty if it is unknown.
    """

    west: float
    north: float
    width: float
    height: float
    rows: int
    columns: int
    crs: str

    def __post_init__(self) -> None:
        limits.enforce(self.size, limits.CELLS, "cells", "Use a smaller area or larger cells.")
        if not self.geographic:
            return
        longitude = max(abs(self.west), abs(self.east))
        latitude = max(abs(self.north), abs(self.south))
        if longitude > _MOST_LONGITUDE or latitude > _MOST_LATITUDE:
            raise TeleconnectError(
                f"A grid of {self.describe()} cannot be in degrees. Check its coordinate system."
            )

    @property
    def size(self) -> int:
        """The number of cells."""
        return self.rows * self.columns

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        return self.rows, self.columns

    @property
    def east(self) -> float:
        """The outer edge of the last column."""
        return self.west + self.columns * self.width

    @property
    def south(self) -> float:
        """The outer edge of the last row."""
        return self.north - self.rows * self.height

    @property
    def geotransform(self) -> tuple[float, ...]:
        """The six numbers by which GDAL places a raster."""
        return self.west, self.width, 0.0, self.north, 0.0, -self.height

    @property
    def geographic(self) -> bool:
        """Whether the coordinates are longitude and latitude in degrees."""
        return is_geographic(self.crs)

    @property
    def wraps(self) -> bool:
        """Whether the grid circles the globe, so that its last column adjoins its first."""
        mismatch = self.east - self.west - x_period(self.crs)
        return abs(mismatch) < _UNEVENNESS * self.width

    @cached_property
    def x(self) -> np.ndarray:
        """The centre of each column, from west to east."""
        positions = np.arange(self.columns) + 0.5
        return self.west + positions * self.width

    @cached_property
    def y(self) -> np.ndarray:
        """The centre of each row, from north to south."""
        positions = np.arange(self.rows) + 0.5
        return self.north - positions * self.height

    def describe(self) -> str:
        """Return the grid's size and extent in words, for a message."""
        return (
            f"{self.columns} x {self.rows} cells of {self.width:.6g} x {self.height:.6g}, x "
            f"{self.west:.6g} to {self.east:.6g}, y {self.south:.6g} to {self.north:.6g}"
        )

    def matches(self, other: Grid) -> bool:
        """Tell whether two grids have the same cells, to within a hundredth of a cell."""
        if self.shape != other.shape:
            return False
        shifts = np.subtract(
            (self.west, self.east, self.north, self.south),
            (other.west, other.east, other.north, other.south),
        )
        tolerance = _SAME_EDGE * min(self.width, self.height)
        same_edges = bool(np.abs(shifts).max() < tolerance)
        return same_edges and same_crs(self.crs, other.crs)

    def centres(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the x and y of the centres of `cells`."""
        rows, columns = np.divmod(cells, self.columns)
        return self.x[columns], self.y[rows]

    def transformed_centres(self, cells: np.ndarray, crs: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the centres of `cells` in another system, or NaN if they have no place there."""
        x, y = self.centres(cells)
        return transform(x, y, self.crs, crs)

    def places(self, cells: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
        """Return the centres of `cells` in space, (cells, 3), in km from the Earth's centre.

        They are NaN without a coordinate system.
        """
        points = np.full((len(cells), 3), np.nan)
        if not is_georeferenced(self.crs):
            return points
        chunks = chunk_slices(len(cells), 5)
        for chunk in progress.still().each(chunks):
            lon, lat = self.transformed_centres(cells[chunk], wgs84())
            points[chunk] = EARTH_RADIUS_KM * unit_vectors(lon, lat)
        return points

    def position(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return how many columns east and rows south of the north-west corner each point is.

        Places a whole turn of the globe apart are the same. So on a map that repeats, a point just
        west of the grid is counted as almost a turn to the east.
        """
        eastward = x - self.west
        period = x_period(self.crs)
        if period:
            slack = _ON_EDGE * self.width
            span = self.east - self.west
            outside = np.abs(eastward / span - 0.5) >= 0.5
            wrapped = (eastward + slack) % period - slack
            eastward = np.where(outside, wrapped, eastward)
        across = eastward / self.width
        if self.wraps:
            across = np.minimum(across, self.columns)
        down = (self.north - y) / self.height
        return across, down

    def locate(self, x: np.ndarray, y: np.ndarray, crs: str) -> np.ndarray:
        """Return the cell under each point, or -1. The points are in `crs`."""
        x = np.asarray(x, float)
        y = np.asarray(y, float)
        x, y = transform(x, y, crs, self.crs)
        across, down = self.position(x, y)
        return self.cells_at(across, down)

    def cells_at(self, across: np.ndarray, down: np.ndarray) -> np.ndarray:
        """Return the cell at each `position`, or -1."""
        row = containing_index(down, self.rows)
        column = containing_index(across, self.columns)
        return cell_numbers(row, column, self.columns)

    def on_globe(self, progress: Progress) -> np.ndarray:
        """Flag the cells whose centre is on the globe, and not in a world map's blank corners."""
        if self.geographic or not is_georeferenced(self.crs):
            return np.ones(self.size, bool)
        flags = []
        for chunk in self.cell_chunks(progress):
            lon, _ = self.transformed_centres(chunk, wgs84())
            flags.append(~np.isnan(lon))
        return np.concatenate(flags)

    def cell_chunks(self, progress: Progress, length: int = 50_000) -> Iterator[np.ndarray]:
        """Yield the numbers of all cells, in chunks that are too short to hold up a cancel."""
        for chunk in progress.still().each(chunk_slices(self.size, 1, length)):
            yield np.arange(chunk.start, chunk.stop)

    def areas(self, progress: Progress = SILENT) -> np.ndarray:
        """Return each cell's area on the sphere in km², or NaN without a coordinate system."""
        if not is_georeferenced(self.crs):
            return np.full(self.size, np.nan)
        if self.geographic:
            return self._geographic_areas()
        return self._projected_areas(progress)

    def _geographic_areas(self) -> np.ndarray:
        """Return R² Δλ (sin φ₁ - sin φ₂), where φ₁ and φ₂ are the edges of the cell's row."""
        edges = self.north - np.arange(self.rows + 1) * self.height
        edges = np.clip(edges, -90, 90)
        sines = np.sin(np.radians(edges))
        solid_angles = -np.diff(sines) * np.radians(self.width)
        return np.repeat(solid_angles * EARTH_RADIUS_KM**2, self.columns)

    def _projected_areas(self, progress: Progress) -> np.ndarray:
        """Return each cell's area on the map, times the map's scale of area at its centre."""
        scales = np.empty(self.size)
        for chunk in self.cell_chunks(progress):
            x, y = self.centres(chunk)
            scales[chunk] = ground_areas(x, y, self.crs)
        # Cells on the rim of a world projection cannot be measured, and take the others' median.
        measured = scales > 0
        median = np.median(scales[measured]) if measured.any() else np.nan
        scales[~measured] = median
        return scales * self.width * self.height


def containing_index(position: np.ndarray, count: int) -> np.ndarray:
    """Return which of `count` rows or columns holds each position, or -1.

    Both outer edges count as inside.

    >>> containing_index(np.array([-0.5, 0, 1.5, 3]), 3).tolist()
    [-1, 0, 1, 2]
    """
    inside = (position >= -_ON_EDGE) & (position <= count + _ON_EDGE)
    index = np.floor(position + _ON_EDGE).clip(0, count - 1)
    return np.where(inside, index, -1).astype(np.int64)


def cell_numbers(row: np.ndarray, column: np.ndarray, column_count: int) -> np.ndarray:
    """Return the number of the cell in each row and column, or -1 where either is -1."""
    inside = (column >= 0) & (row >= 0)
    return np.where(inside, row * column_count + column, -1)


class Placement(NamedTuple):
    """Where a file's rows and columns go on a grid.

    rows, columns: for each of the file's, that of the grid. A repeated column has -1.
    """

    grid: Grid
    rows: np.ndarray
    columns: np.ndarray

    @classmethod
    def direct(cls, grid: Grid) -> Placement:
        """Return the placement of a file whose rows and columns are already the grid's."""
        return cls(grid, np.arange(grid.rows), np.arange(grid.columns))


def place_on_grid(
    x: np.ndarray, y: np.ndarray, crs: str, name: str, cell: tuple[float, float] | None = None
) -> Placement:
    """Lay a file's cell centres out north-up and from west to east.

    A grid that circles the globe runs from -180. A regional one stays in one piece, and starts
    between -180 and 180. `UnevenGrid` is raised if the centres are not evenly spaced.

    x, y: the centres of the file's columns and rows, in its order.
    name: the file's, for messages.
    cell: the width and height of a cell, if the file states them.
    """
    width, height = _nominal_cell_size(x, y, cell)
    distinct = np.arange(len(x))
    if is_geographic(crs):
        _check_latitudes(y, height, name)
        x, distinct = _unwrap_longitudes(x, width)

    column_order = distinct[np.argsort(x[distinct])]
    row_order = np.argsort(-y)
    column_count = len(column_order)
    sorted_x = x[column_order]
    sorted_y = y[row_order]
    width = _even_step(sorted_x, width, "columns", name)
    height = _even_step(-sorted_y, height, "rows", name)
    circles_globe = abs(column_count * width - 360) < _UNEVENNESS * width
    if is_geographic(crs) and circles_globe:
        width = 360 / column_count

    west = float(sorted_x[0]) - width / 2
    north = float(sorted_y[0]) + height / 2
    grid = Grid(west, north, width, height, len(y), column_count, crs)
    grid_columns = np.full(len(x), -1)
    grid_columns[column_order] = np.arange(column_count)
    return Placement(grid, np.argsort(row_order), grid_columns)


def _nominal_cell_size(
    x: np.ndarray, y: np.ndarray, stated: tuple[float, float] | None
) -> tuple[float, float]:
    """Return the stated width and height, or else the median steps.

    A single row or column has no step. Its cells are taken to be square, and a lone cell 1 by 1.
    """
    if stated:
        width, height = stated
    else:
        width = _median_step(x)
        height = _median_step(y)
    if not width and not height:
        return 1.0, 1.0
    if not width:
        return height, height
    if not height:
        return width, width
    return width, height


def _median_step(centres: np.ndarray) -> float:
    if len(centres) < 2:
        return 0
    steps = np.abs(np.diff(centres))
    return float(np.median(steps))


def _check_latitudes(lat: np.ndarray, height: float, name: str) -> None:
    highest = np.abs(lat).max()
    if highest > 90 + height / 2:
        raise TeleconnectError(
            f"'{name}' has latitudes up to {highest:g}, so its coordinate system is "
            "wrong. Assign the right one to the layer in QGIS."
        )


def _unwrap_longitudes(lon: np.ndarray, width: float) -> tuple[np.ndarray, np.ndarray]:
    """Move longitudes by whole turns, so that they lie in one piece.

    Returns them, and the indices of the columns that do not repeat an earlier one.
    """
    slack = _UNEVENNESS * width
    span = np.ptp(lon)
    total_width = len(lon) * width
    in_one_piece = span < total_width - width / 2 and span + slack < 360
    is_regional = abs(total_width - 360) > slack
    if in_one_piece and is_regional:
        turns = np.floor((lon.min() + 180 + slack) / 360)
        return lon - 360 * turns, np.arange(len(lon))

    turns = np.floor((lon + 180 + slack) / 360)
    lon = lon - 360 * turns
    order = np.argsort(lon, kind="stable")
    ties = np.flatnonzero(np.diff(lon[order]) < slack)
    repeats = np.maximum(order[ties], order[ties + 1])
    distinct = np.setdiff1d(order, repeats)

    ascending = np.sort(lon[distinct])
    gap = widest_gap(ascending)
    gap_at_date_line = ascending[0] + 360 - ascending[-1]
    crosses_date_line = gap.width > gap_at_date_line + 2 * slack
    if crosses_date_line:
        lon = np.where(lon <= gap.west, lon + 360, lon)
    return lon, distinct


def _even_step(ascending: np.ndarray, default: float, axis_name: str, name: str) -> float:
    """Return the step between evenly spaced centres, or `default` if there is only one."""
    count = len(ascending)
    if count < 2:
        return default
    step = float(ascending[-1] - ascending[0]) / (count - 1)
    deviations = ascending - ascending[0] - step * np.arange(count)
    if not np.abs(deviations).max() < _UNEVENNESS * step:
        gaps = np.diff(ascending)
        raise UnevenGrid(
            f"'{name}' has an uneven grid: its {axis_name} are from {gaps.min():.4g} to "
            f"{gaps.max():.4g} apart, so it cannot be placed on a map. {REMAP_ADVICE}"
        )
    return step


def assumed_crs(x: np.ndarray, y: np.ndarray) -> str:
    """Return WGS 84 if the coordinates can be degrees, and else the unknown system."""
    if np.abs(y).max() <= HIGHEST_LATITUDE and np.abs(x).max() <= 360.001:
        return wgs84()
    return ""
