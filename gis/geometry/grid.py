"""Regular grids. Cells are numbered row by row from the north-west."""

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
from ...core.space.sphere import EARTH_RADIUS_KM, unit_vectors
from .crs import ground_areas, is_earthly, is_geographic, same_crs, transform, turn, wgs84

_UNEVENNESS = 0.05  # of a cell; Gaussian latitudes stay well within it
_ON_EDGE = 1e-9  # of a cell
REMAP = (
    "Get a version on a regular latitude-longitude grid (most archives offer one), or remap it "
    "first, for example with 'cdo remapbil,r360x180'."
)


class UnevenGrid(TeleconnectError):
    """The rows or columns are too uneven for a regular grid, so the values must be remapped."""


@dataclass(frozen=True)
class Grid:
    west: float
    north: float
    width: float
    height: float
    rows: int
    columns: int
    crs: str

    def __post_init__(self) -> None:
        limits.enforce(self.size, limits.CELLS, "cells", "Use a smaller area or larger cells.")
        if (
            self.geographic
            and max(map(abs, (self.west, self.east, 4 * self.north, 4 * self.south))) > 1080
        ):
            raise TeleconnectError(
                f"A grid of {self.describe()} cannot be in degrees. Check its coordinate system."
            )

    @property
    def size(self) -> int:
        return self.rows * self.columns

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def east(self) -> float:
        return self.west + self.columns * self.width

    @property
    def south(self) -> float:
        return self.north - self.rows * self.height

    @property
    def geotransform(self) -> tuple[float, ...]:
        return self.west, self.width, 0.0, self.north, 0.0, -self.height

    @property
    def geographic(self) -> bool:
        return is_geographic(self.crs)

    @property
    def wraps(self) -> bool:
        """Whether its last column adjoins its first."""
        return abs(self.east - self.west - turn(self.crs)) < _UNEVENNESS * self.width

    @cached_property
    def x(self) -> np.ndarray:
        return self.west + (np.arange(self.columns) + 0.5) * self.width

    @cached_property
    def y(self) -> np.ndarray:
        return self.north - (np.arange(self.rows) + 0.5) * self.height

    def describe(self) -> str:
        return (
            f"{self.columns} x {self.rows} cells of {self.width:.6g} x {self.height:.6g}, x "
            f"{self.west:.6g} to {self.east:.6g}, y {self.south:.6g} to {self.north:.6g}"
        )

    def matches(self, other: Grid) -> bool:
        shifts = np.subtract(
            (self.west, self.east, self.north, self.south),
            (other.west, other.east, other.north, other.south),
        )
        close = np.abs(shifts).max() < 0.01 * min(self.width, self.height)
        return bool(self.shape == other.shape and close and same_crs(self.crs, other.crs))

    def centres(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows, columns = np.divmod(cells, self.columns)
        return self.x[columns], self.y[rows]

    def places(self, cells: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
        """(cells, 3): in km from the Earth's centre; NaN without a coordinate system."""
        places = np.full((len(cells), 3), np.nan)
        if is_earthly(self.crs):
            for run in progress.still().each(chunk_slices(len(cells), 5)):
                degrees = transform(*self.centres(cells[run]), self.crs, wgs84())
                places[run] = EARTH_RADIUS_KM * unit_vectors(*degrees)
        return places

    def position(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How many columns east of the western edge, and rows south of the northern one.

        Places a whole turn of the globe apart are the same.
        """
        east, slack = x - self.west, _ON_EDGE * self.width
        if width := turn(self.crs):
            beyond = np.abs(east / (self.east - self.west) - 0.5) >= 0.5
            east = np.where(beyond, (east + slack) % width - slack, east)
        across = east / self.width
        return np.minimum(across, self.columns) if self.wraps else across, (
            self.north - y
        ) / self.height

    def locate(self, x: np.ndarray, y: np.ndarray, crs: str) -> np.ndarray:
        """The cell under each point, or -1."""
        x, y = transform(np.asarray(x, float), np.asarray(y, float), crs, self.crs)
        return self.cells_at(*self.position(x, y))

    def cells_at(self, across: np.ndarray, down: np.ndarray) -> np.ndarray:
        """The cell at each `position`, or -1."""
        column, row = containing(across, self.columns), containing(down, self.rows)
        return np.where((column >= 0) & (row >= 0), row * self.columns + column, -1)

    def on_globe(self, progress: Progress) -> np.ndarray:
        """False for the cells whose centre lies in the blank corners of a world map."""
        if self.geographic or not is_earthly(self.crs):
            return np.ones(self.size, bool)
        places = (transform(*self.centres(run), self.crs, wgs84()) for run in self.runs(progress))
        return np.concatenate([~np.isnan(lon) for lon, _ in places])

    def runs(self, progress: Progress, length: int = 50_000) -> Iterator[np.ndarray]:
        """All cells, in runs that do not hold up a cancel."""
        for first in progress.still().each(range(0, self.size, length)):
            yield np.arange(first, min(first + length, self.size))

    def areas(self, progress: Progress = SILENT) -> np.ndarray:
        """Each cell's area in km² on the sphere; NaN without a coordinate system."""
        if not is_earthly(self.crs):
            return np.full(self.size, np.nan)
        if self.geographic:
            edges = np.clip(self.north - np.arange(self.rows + 1) * self.height, -90, 90)
            bands = -np.diff(np.sin(np.radians(edges))) * np.radians(self.width)
            return np.repeat(bands * EARTH_RADIUS_KM**2, self.columns)
        areas = np.concatenate(
            [ground_areas(*self.centres(run), self.crs) for run in self.runs(progress)]
        )
        # Cells on the rim of a world projection cannot be measured; their like can.
        usual = np.median(areas[areas > 0]) if (areas > 0).any() else np.nan
        return np.where(areas > 0, areas, usual) * self.width * self.height


def containing(position: np.ndarray, count: int) -> np.ndarray:
    """Which of `count` rows or columns holds each position, both outer edges included; or -1."""
    inside = (position >= -_ON_EDGE) & (position <= count + _ON_EDGE)
    return np.where(inside, np.floor(position + _ON_EDGE).clip(0, count - 1), -1).astype(np.int64)


class Placement(NamedTuple):
    """A grid, and the grid row and column of each of a file's own; -1 for a repeated column."""

    grid: Grid
    rows: np.ndarray
    columns: np.ndarray

    @classmethod
    def direct(cls, grid: Grid) -> Placement:
        return cls(grid, np.arange(grid.rows), np.arange(grid.columns))


def place(
    x: np.ndarray, y: np.ndarray, crs: str, name: str, cell: tuple[float, float] | None = None
) -> Placement:
    """Lay a file's cell centres out north-up and west to east.

    A grid that circles the globe runs from -180; a regional one stays in one piece, and starts
    between -180 and 180.
    """
    steps = cell or tuple(float(np.median(np.abs(np.diff(a)))) if len(a) > 1 else 0 for a in (x, y))
    width, height = steps[0] or steps[1] or 1.0, steps[1] or steps[0] or 1.0
    kept = np.arange(len(x))
    if is_geographic(crs):
        if np.abs(y).max() > 90 + height / 2:
            raise TeleconnectError(
                f"'{name}' has latitudes up to {np.abs(y).max():g}, so its coordinate system is "
                "wrong. Assign the right one to the layer in QGIS."
            )
        x, kept = _unwrapped(x, width)
    columns, rows = kept[np.argsort(x[kept])], np.argsort(-y)
    width = _even_step(x[columns], width, "columns", name)
    height = _even_step(-y[rows], height, "rows", name)
    if is_geographic(crs) and abs(len(columns) * width - 360) < _UNEVENNESS * width:
        width = 360 / len(columns)
    west, north = float(x[columns[0]]) - width / 2, float(y[rows[0]]) + height / 2
    grid_columns = np.full(len(x), -1)
    grid_columns[columns] = np.arange(len(columns))
    grid = Grid(west, north, width, height, len(rows), len(columns), crs)
    return Placement(grid, np.argsort(rows), grid_columns)


def _unwrapped(x: np.ndarray, width: float) -> tuple[np.ndarray, np.ndarray]:
    """Longitudes moved by whole turns to lie in one run, and the columns that are not repeats."""
    slack = _UNEVENNESS * width
    in_one_run = np.ptp(x) < len(x) * width - width / 2 and np.ptp(x) + slack < 360
    if in_one_run and abs(len(x) * width - 360) > slack:
        return x - 360 * np.floor((x.min() + 180 + slack) / 360), np.arange(len(x))
    turned = x - 360 * np.floor((x + 180 + slack) / 360)
    order = np.argsort(turned, kind="stable")
    repeats = np.flatnonzero(np.diff(turned[order]) < slack)
    kept = np.setdiff1d(order, np.maximum(order[repeats], order[repeats + 1]))
    rising = np.sort(turned[kept])
    gaps = np.diff(rising, append=rising[0] + 360)
    if gaps.max() > gaps[-1] + 2 * slack:  # the region crosses the date line
        turned = np.where(turned <= rising[gaps.argmax()], turned + 360, turned)
    return turned, kept


def _even_step(rising: np.ndarray, single: float, what: str, name: str) -> float:
    if len(rising) < 2:
        return single
    step = float(rising[-1] - rising[0]) / (len(rising) - 1)
    off = np.abs(rising - rising[0] - step * np.arange(len(rising))).max()
    if not off < _UNEVENNESS * step:
        gaps = np.diff(rising)
        raise UnevenGrid(
            f"'{name}' has an uneven grid: its {what} are from {gaps.min():.4g} to "
            f"{gaps.max():.4g} apart, so it cannot be placed on a map. {REMAP}"
        )
    return step


def assumed_crs(x: np.ndarray, y: np.ndarray) -> str:
    """WGS 84 if the coordinates can be degrees; else unknown."""
    return wgs84() if np.abs(y).max() <= 90.001 and np.abs(x).max() <= 360.001 else ""
