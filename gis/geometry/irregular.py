"""Grids that are not regular but follow a rule: uneven axes, a tilt, or a rotated pole."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...core.errors import TeleconnectError
from ...core.runtime.progress import Progress
from .crs import is_geographic
from .grid import REMAP_ADVICE, Grid, cell_numbers, containing_index, place_on_grid
from .remapping import under
from .spacing import crosses_gap, gaps_before, index_after_widest_gap

_NO_TWINS = np.empty((0, 3), int)
_LEAST_FILL_VALUE = 1e10  # no true coordinate is as large
_SAME_LONGITUDE = 2e-4  # degrees
_CLOSING_RATIO = 1.5  # a widest gap under so many times the longer one beside it is just a step
_ROUNDING = 1e-6  # of a cell


class UnevenCells:
    """The `Cells` of rows and columns at any spacing. They meet half way, except across a gap."""

    twins = _NO_TWINS

    def __init__(self, x: np.ndarray, y: np.ndarray, crs: str, name: str) -> None:
        self.crs = crs
        self._name = name
        self._column_count = len(x)
        all_present = (np.abs([*x, *y]) < _LEAST_FILL_VALUE).all()
        if not all_present or _has_repeats(y):
            raise TeleconnectError(
                f"'{name}' has rows or columns with a missing or repeated coordinate, so it cannot "
                f"be placed on a map. {REMAP_ADVICE}"
            )
        self._x_axis = _UnevenAxis(x, period=360 if is_geographic(crs) else 0)
        self._y_axis = _UnevenAxis(y, period=0)
        if not is_geographic(crs) and _has_repeats(x):
            raise TeleconnectError(f"'{name}' has two columns at one place. {REMAP_ADVICE}")

    def locate(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return the cell under each point, or -1."""
        column = self._x_axis.locate(x)
        row = self._y_axis.locate(y)
        return cell_numbers(row, column, self._column_count)

    def covered(self, progress: Progress) -> tuple[Grid, np.ndarray]:
        """Return a regular grid at the median steps, and the cell under each of its centres."""
        y_limit = 90 if is_geographic(self.crs) else np.inf
        x = self._x_axis.even_centres(np.inf)
        y = self._y_axis.even_centres(y_limit)
        grid = place_on_grid(x, y, self.crs, self._name).grid
        return grid, under(self, grid, progress)


def _has_repeats(values: np.ndarray) -> bool:
    return len(np.unique(values)) < len(values)


class _UnevenAxis:
    """The extents of cells along one axis. `period` is 360 for longitudes, and else 0."""

    def __init__(self, centres: np.ndarray, period: float) -> None:
        self._period = period
        if period:
            centres = centres.round(4) % period
        centres, self._file_indices = np.unique(centres, return_index=True)
        closing_step = np.nan
        if period and len(centres) > 2:
            centres, closing_step = self._start_after_widest_gap(centres)

        count = len(centres)
        steps = np.diff(centres) if count > 1 else np.ones(1)
        self._median_step = float(np.median(steps))
        steps = np.where(crosses_gap(steps), np.nan, steps)
        inner_steps = steps[: count - 1]  # a single cell has none
        steps = np.r_[closing_step, inner_steps, closing_step]
        backward = steps[:-1]
        forward = steps[1:]
        step_before = self._fill_steps(backward, forward)
        step_after = self._fill_steps(forward, backward)
        self._lower_edges = centres - step_before / 2
        self._upper_edges = centres + step_after / 2

    def _start_after_widest_gap(self, centres: np.ndarray) -> tuple[np.ndarray, float]:
        """Drop repeated longitudes, and put the rest in one piece. The file's indices follow.

        Returns them, and the step from the last to the first if they circle the globe, or else NaN.
        """
        period = self._period
        distinct = gaps_before(centres, period) > _SAME_LONGITUDE
        centres = centres[distinct]
        gaps = gaps_before(centres, period)
        first = index_after_widest_gap(centres, period)
        wrapped_part = centres[:first] + period
        centres = np.concatenate([centres[first:], wrapped_part])
        self._file_indices = np.roll(self._file_indices[distinct], -first)

        gap_before = gaps[first - 1]
        gap_after = gaps[(first + 1) % len(gaps)]
        circles_globe = gaps[first] < _CLOSING_RATIO * max(gap_before, gap_after)
        if circles_globe:
            return centres, centres[0] + period - centres[-1]
        return centres, np.nan

    def _fill_steps(self, steps: np.ndarray, opposite: np.ndarray) -> np.ndarray:
        """Where a cell has no neighbour, take the step on its other side, or else the median."""
        steps = np.where(np.isnan(steps), opposite, steps)
        return np.nan_to_num(steps, nan=self._median_step)

    def locate(self, coordinates: np.ndarray) -> np.ndarray:
        """Return the file's row or column that holds each coordinate, or -1."""
        if self._period:
            start = self._lower_edges[0]
            coordinates = (coordinates - start) % self._period + start
        # The last cell that starts at or before each coordinate; -1 if none does.
        index = np.searchsorted(self._lower_edges, coordinates, "right") - 1
        slack = _ROUNDING * self._median_step
        upper_edges = self._upper_edges[index] + slack
        inside = (index >= 0) & (coordinates <= upper_edges)
        return np.where(inside, self._file_indices[index], -1)

    def even_centres(self, limit: float) -> np.ndarray:
        """Return centres at about the median step over the same stretch, but within ±`limit`."""
        low = max(self._lower_edges[0], -limit)
        high = min(self._upper_edges[-1], limit)
        span = high - low
        count = max(round(span / self._median_step), 1)
        positions = np.arange(count) + 0.5
        return low + positions * span / count


class TiltedCells:
    """The `Cells` of a geotransform with rotation terms. They keep their coordinate system.

    A geotransform gives (x, y) = origin + steps @ (column, row).
    """

    twins = _NO_TWINS

    def __init__(
        self, transform: Sequence[float], shape: tuple[int, int], crs: str, name: str
    ) -> None:
        self.crs = crs
        self._name = name
        self._rows, self._columns = shape
        affine = np.reshape(transform, (2, 3))
        self._origin = affine[:, :1]
        self._steps = affine[:, 1:]
        cell_area = abs(np.linalg.det(self._steps))
        if not cell_area > 0:
            raise TeleconnectError(f"The cells of '{name}' have no area. Georeference it in QGIS.")
        self._corner_x, self._corner_y = corners(transform, shape)

    def locate(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return the cell under each point, or -1."""
        if is_geographic(self.crs):
            west = self._corner_x.min()
            x = (x - west) % 360 + west
        offsets = np.array([x, y]) - self._origin
        across, down = np.linalg.inv(self._steps) @ offsets
        row = containing_index(down, self._rows)
        column = containing_index(across, self._columns)
        return cell_numbers(row, column, self._columns)

    def covered(self, progress: Progress) -> tuple[Grid, np.ndarray]:
        """Return a north-up grid around the corners, and the cell under each of its centres."""
        width, height = np.linalg.norm(self._steps, axis=1).tolist()
        x = _centres_spanning(self._corner_x, width)
        y = _centres_spanning(self._corner_y, height)
        if is_geographic(self.crs) and np.abs(y).min() <= 90:
            columns_per_turn = math.floor(360 / width + _ROUNDING)
            x = x[:columns_per_turn]
            y = y[np.abs(y) <= 90]
        grid = place_on_grid(x, y, self.crs, self._name, (width, height)).grid
        return grid, under(self, grid, progress)


def _centres_spanning(coordinates: np.ndarray, size: float) -> np.ndarray:
    """Return the centres of the fewest cells of `size` that span the coordinates."""
    count = math.ceil(np.ptp(coordinates) / size - _ROUNDING)
    positions = np.arange(count) + 0.5
    return coordinates.min() + positions * size


def corners(transform: Sequence[float], shape: tuple[int, int]) -> np.ndarray:
    """Return the x and the y of a raster's four corners, (2, 4), from its geotransform."""
    rows, columns = shape
    corner_positions = [
        [1, 1, 1, 1],
        [0, columns, 0, columns],
        [0, 0, rows, rows],
    ]
    return np.reshape(transform, (2, 3)) @ corner_positions


def unrotate_pole(
    x: np.ndarray, y: np.ndarray, pole_lon: float, pole_lat: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the true longitudes and latitudes, (rows, columns), of a rotated-pole grid.

    Each cell's unit vector is tilted about the axis through rotated longitude 90°, and then turned
    about the Earth's axis. All arguments and results are in degrees.

    x, y: the rotated longitudes of the columns, and the rotated latitudes of the rows.
    pole_lon, pole_lat: the true place of the grid's north pole.
    """
    lon = np.radians(x)
    lat = np.radians(y)[:, None]
    vector_x = np.cos(lat) * np.cos(lon)
    vector_y = np.cos(lat) * np.sin(lon)
    vector_z = np.sin(lat)

    tilt = math.radians(pole_lat)
    sin_pole = math.sin(tilt)
    cos_pole = math.cos(tilt)
    tilted_x = sin_pole * vector_x - cos_pole * vector_z
    tilted_z = cos_pole * vector_x + sin_pole * vector_z

    true_lon = np.degrees(np.arctan2(vector_y, tilted_x))
    true_lon = (true_lon + pole_lon) % 360 - 180
    true_lat = np.degrees(np.arcsin(tilted_z.clip(-1, 1)))
    return true_lon, true_lat
