"""Grids that are not regular but follow a rule: uneven axes, a tilt, or a rotated pole."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...core.errors import TeleconnectError
from ...core.runtime.progress import Progress
from .crs import is_geographic
from .grid import REMAP, Grid, containing, place
from .remapping import jumps, under

_NO_TWINS = np.empty((0, 3), int)


class UnevenCells:
    """Rows and columns at any spacing. Cells meet half way, except across a gap."""

    twins = _NO_TWINS

    def __init__(self, x: np.ndarray, y: np.ndarray, crs: str, name: str) -> None:
        self.crs, self._name, self._columns = crs, name, len(x)
        if not (np.abs([*x, *y]) < 1e10).all() or len(np.unique(y)) < len(y):
            raise TeleconnectError(
                f"'{name}' has rows or columns with a missing or repeated coordinate, so it cannot "
                f"be placed on a map. {REMAP}"
            )
        self._x, self._y = _Axis(x, 360 if is_geographic(crs) else 0), _Axis(y, 0)
        if not is_geographic(crs) and len(np.unique(x)) < len(x):
            raise TeleconnectError(f"'{name}' has two columns at one place. {REMAP}")

    def locate(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        column, row = self._x.locate(x), self._y.locate(y)
        return np.where((column >= 0) & (row >= 0), row * self._columns + column, -1)

    def covered(self, progress: Progress) -> tuple[Grid, np.ndarray]:
        y = self._y.even(90 if is_geographic(self.crs) else np.inf)
        grid = place(self._x.even(np.inf), y, self.crs, self._name).grid
        return grid, under(self, grid, progress)


class _Axis:
    def __init__(self, centres: np.ndarray, turn: float) -> None:
        self._turn = turn
        rising, self._order = np.unique(
            centres.round(4) % turn if turn else centres, return_index=True
        )
        circles = False
        if turn and len(rising) > 2:
            distinct = np.diff(rising, prepend=rising[-1] - turn) > 2e-4
            rising, self._order = rising[distinct], self._order[distinct]
            gaps = np.diff(rising, prepend=rising[-1] - turn)
            first = int(gaps.argmax())
            circles = gaps[first] < 1.5 * max(gaps[first - 1], gaps[(first + 1) % len(gaps)])
            rising = np.concatenate([rising[first:], rising[:first] + turn])
            self._order = np.roll(self._order, -first)
        steps = np.diff(rising) if len(rising) > 1 else np.ones(1)
        self._step = float(np.median(steps))
        outer = rising[0] + turn - rising[-1] if circles else np.nan
        links = np.r_[outer, np.where(jumps(steps), np.nan, steps)[: len(rising) - 1], outer]
        before, after = (
            np.nan_to_num(np.where(np.isnan(own), other, own), nan=self._step)
            for own, other in ((links[:-1], links[1:]), (links[1:], links[:-1]))
        )
        self._low, self._high = rising - before / 2, rising + after / 2

    def locate(self, at: np.ndarray) -> np.ndarray:
        if self._turn:
            at = (at - self._low[0]) % self._turn + self._low[0]
        cell = np.searchsorted(self._low, at, "right") - 1
        inside = (cell >= 0) & (at <= self._high[cell] + 1e-6 * self._step)
        return np.where(inside, self._order[cell], -1)

    def even(self, limit: float) -> np.ndarray:
        """Centres over the same stretch, at the median step."""
        low, high = max(self._low[0], -limit), min(self._high[-1], limit)
        count = max(round((high - low) / self._step), 1)
        return low + (np.arange(count) + 0.5) * (high - low) / count


class TiltedCells:
    """Those of a geotransform with rotation terms. They keep their coordinate system."""

    twins = _NO_TWINS

    def __init__(
        self, transform: Sequence[float], shape: tuple[int, int], crs: str, name: str
    ) -> None:
        self.crs, self._name, self._shape = crs, name, shape
        self._origin, self._steps = np.hsplit(np.reshape(transform, (2, 3)), [1])
        if not abs(np.linalg.det(self._steps)) > 0:
            raise TeleconnectError(f"The cells of '{name}' have no area. Georeference it in QGIS.")
        self._corners = corners(transform, shape)

    def locate(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        if is_geographic(self.crs):
            x = (x - self._corners[0].min()) % 360 + self._corners[0].min()
        across, down = np.linalg.inv(self._steps) @ (np.array([x, y]) - self._origin)
        row, column = containing(down, self._shape[0]), containing(across, self._shape[1])
        return np.where((column >= 0) & (row >= 0), row * self._shape[1] + column, -1)

    def covered(self, progress: Progress) -> tuple[Grid, np.ndarray]:
        width, height = np.linalg.norm(self._steps, axis=1).tolist()
        x, y = (
            ends.min() + (np.arange(math.ceil(np.ptp(ends) / size - 1e-6)) + 0.5) * size
            for ends, size in zip(self._corners, (width, height))
        )
        if is_geographic(self.crs) and np.abs(y).min() <= 90:
            x, y = x[: math.floor(360 / width + 1e-6)], y[np.abs(y) <= 90]
        grid = place(x, y, self.crs, self._name, (width, height)).grid
        return grid, under(self, grid, progress)


def corners(transform: Sequence[float], shape: tuple[int, int]) -> np.ndarray:
    """The x and the y of a raster's four corners."""
    rows, columns = shape
    return np.reshape(transform, (2, 3)) @ [[1] * 4, [0, columns] * 2, [0, 0, rows, rows]]


def unrotated(
    x: np.ndarray, y: np.ndarray, pole_lon: float, pole_lat: float
) -> tuple[np.ndarray, np.ndarray]:
    """True longitudes and latitudes, (rows, columns), of axes about a north pole at that place."""
    lon, lat, tilt = np.radians(x), np.radians(y)[:, None], math.radians(pole_lat)
    ahead, east, up = np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)
    out = math.sin(tilt) * ahead - math.cos(tilt) * up
    north = math.cos(tilt) * ahead + math.sin(tilt) * up
    true_lon = (np.degrees(np.arctan2(east, out)) + pole_lon) % 360 - 180
    return true_lon, np.degrees(np.arcsin(north.clip(-1, 1)))
