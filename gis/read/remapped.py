"""A file's cells on a regular grid: as they are if they form one, and otherwise remapped."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...core.runtime import limits
from ...core.runtime.progress import Progress
from ..geometry.crs import wgs84
from ..geometry.curvilinear import CurvilinearCells
from ..geometry.grid import Grid, Placement, UnevenGrid, place
from ..geometry.irregular import TiltedCells, UnevenCells, unrotated
from ..geometry.remapping import Cells, Remapping, remapping, under
from ..geometry.thinned import Corners
from .stack import Bands, Notes, RasterSource

Placed = tuple[Placement, Bands]
_VALUES_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Placing:
    """A way to place `reader`, of (rows, columns) `shape`, for each kind of coordinates."""

    reader: Bands
    shape: tuple[int, int]
    source: RasterSource
    notes: Notes

    def on_axes(
        self, x: np.ndarray, y: np.ndarray, crs: str, cell: tuple[float, float] | None = None
    ) -> Placed:
        name = self.source.name
        try:
            return place(x, y, crs, name, cell), self.reader
        except UnevenGrid:
            return self._remapped("an uneven", lambda _: UnevenCells(x, y, crs, name), x, y, crs)

    def on_points(
        self,
        lon: np.ndarray,
        lat: np.ndarray,
        kind: str = "a curvilinear",
        corners: Corners | None = None,
    ) -> Placed:
        """`lon` and `lat` have a value for each cell, or broadcast to that."""
        lon, lat = np.broadcast_arrays(lon, lat)
        x, y, name = lon[0], lat[:, 0], self.source.name
        straight = np.abs(lon - x).max() < 1e-4 and np.abs(lat - y[:, None]).max() < 1e-4
        if straight and np.abs(y).max() <= 90.001 and len(np.unique(y)) == len(y):
            return self.on_axes(x, y, wgs84())
        cells = partial(CurvilinearCells, lon, lat, corners, name)
        return self._remapped(kind, cells, lon, lat, corners is None)

    def about_pole(self, x: np.ndarray, y: np.ndarray, pole_lon: float, pole_lat: float) -> Placed:
        return self.on_points(*unrotated(x, y, pole_lon, pole_lat), "a rotated-pole")

    def tilted(self, transform: Sequence[float], crs: str) -> Placed:
        cells = TiltedCells(transform, self.shape, crs, self.source.name)
        return self._remapped("a rotated", lambda _: cells, tuple(transform), self.shape, crs)

    def _remapped(self, kind: str, cells: Callable[[Progress], Cells], *identity: object) -> Placed:
        rows, columns = self.shape
        limits.enforce(rows * columns, limits.CELLS, "cells", "Use a smaller area or larger cells.")
        found = remapping(cells, identity, self.source.progress)
        grid, unit = found.grid, "°" if found.grid.geographic else ""
        self.notes.facts["Remapped"] = (
            f"from {kind} grid of {columns} x {rows} cells to {grid.columns} x {grid.rows} of "
            f"{grid.width:.4g}{unit} x {grid.height:.4g}{unit}, by the nearest cell"
        )
        if np.count_nonzero(found.sources >= 0) < 0.02 * grid.size:
            self.notes.warn(
                "Its cells lie far apart, or in a narrow strip, so its maps are sparse."
            )
        return Placement.direct(grid), RemappedBands(self.reader, columns, found, cells)


class RemappedBands:
    """Each cell has the value of the file's cell under its centre."""

    def __init__(
        self, reader: Bands, columns: int, found: Remapping, cells: Callable[[Progress], Cells]
    ) -> None:
        self._cells = cells  # made when wanted, as they are large
        self._reader, self._columns, self.remapping = reader, columns, found
        dates, grid = reader.chunk[0], found.grid
        # A file that stores many dates together is read in strips, and any other in whole maps.
        rows = grid.rows if dates == 1 else _VALUES_AT_ONCE // (dates * grid.columns) + 1
        self.chunk, self.dtype = (dates, min(rows, grid.rows), grid.columns), reader.dtype

    def onto(self, grid: Grid, progress: Progress) -> RemappedBands:
        found = Remapping(grid, under(self._cells(progress), grid, progress), self.remapping.twins)
        return RemappedBands(self._reader, self._columns, found, self._cells)

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        sources = self.remapping.sources[rows, columns]
        outside, wanted = np.flatnonzero(sources < 0), sources[sources >= 0]
        if not len(wanted):
            return np.full((len(bands), *sources.shape), np.nan, self.dtype)
        twins = self.remapping.twins[np.isin(self.remapping.twins[:, 0], wanted)]
        down, across = np.divmod(np.concatenate([wanted, twins[:, 1]]), self._columns)
        top, left = int(down.min()), int(across.min())
        window = slice(top, int(down.max()) + 1), slice(left, int(across.max()) + 1)
        width = window[1].stop - left
        places, first, second = (
            (cells // self._columns - top) * width + cells % self._columns - left
            for cells in (sources.ravel().astype(np.intp), twins[:, 0], twins[:, 1])
        )
        step = _VALUES_AT_ONCE // ((window[0].stop - top) * width) + 1
        step = max(step, min(self.chunk[0], 4 * step))
        out: np.ndarray = np.empty((len(bands), sources.size), self.dtype)
        for at in range(0, len(bands), step):
            run = bands[at : at + step]
            values = self._reader.read(run, *window).reshape(len(run), -1)
            _complete(values, first, second, twins[:, 2] > 0)
            values.take(places, axis=1, out=out[at : at + step], mode="clip")
            out[at : at + step, outside] = np.nan
        return out.reshape(len(bands), *sources.shape)


def _complete(values: np.ndarray, first: np.ndarray, second: np.ndarray, halo: np.ndarray) -> None:
    """Models may mask either copy of a cell. A 0 in a halo is one that was never written."""
    spare = values[:, second]
    usable = np.isnan(values[:, first]) & ~np.isnan(spare) & ~(halo & (spare == 0))
    dates, pairs = np.nonzero(usable)
    values[dates, first[pairs]] = spare[dates, pairs]
