"""A file's cells on a regular grid: as they are if they form one, and otherwise remapped."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...core.runtime import limits
from ...core.runtime.progress import Progress, SideNote
from ..geometry.crs import wgs84
from ..geometry.curvilinear import CurvilinearCells
from ..geometry.grid import (
    HIGHEST_LATITUDE,
    Grid,
    Placement,
    UnevenGrid,
    assumed_crs,
    place_on_grid,
)
from ..geometry.irregular import TiltedCells, UnevenCells, unrotate_pole
from ..geometry.remapping import Cells, Remapping, cached_remapping, under
from ..geometry.thinned import Corners
from .stack import Bands, Notes, RasterSource

Placed = tuple[Placement, Bands]  # where a raster lies, and the reader of its values there
_VALUES_AT_ONCE = 1_000_000
_STRAIGHT_WITHIN = 1e-4  # degrees, by which a column may stray from its meridian, or a row likewise
_SPARSE_SHARE = 0.02  # of the regular grid's cells that get a value


@dataclass(frozen=True)
class Placing:
    """Places a file's cells on a regular grid, with a method for each kind of coordinates.

    reader: of the file's values.
    shape: the file's (rows, columns).
    """

    reader: Bands
    shape: tuple[int, int]
    source: RasterSource
    notes: Notes

    def assume_crs(self, x: np.ndarray, y: np.ndarray) -> str:
        """Return the `assumed_crs` of a file that states none, and warn if that is WGS 84."""
        crs = assumed_crs(x, y)
        if crs:
            self.notes.warn("It has no coordinate system; its x and y are taken as WGS 84 degrees.")
        return crs

    def on_axes(
        self, x: np.ndarray, y: np.ndarray, crs: str, cell: tuple[float, float] | None = None
    ) -> Placed:
        """Place cells by the x of each column and the y of each row, remapping them if uneven.

        cell: the width and height of a cell, if the file states them.
        """
        name = self.source.name
        try:
            return place_on_grid(x, y, crs, name, cell), self.reader
        except UnevenGrid:
            return self._remap("an uneven", lambda _: UnevenCells(x, y, crs, name), (x, y, crs))

    def on_points(
        self,
        lon: np.ndarray,
        lat: np.ndarray,
        kind: str = "a curvilinear",
        corners: Corners | None = None,
    ) -> Placed:
        """Place cells by a longitude and a latitude for each. These may turn out to be two axes.

        lon, lat: in degrees, (rows, columns), or arrays that broadcast to that.
        kind: what the log calls the grid, with its article.
        corners: those of the cells, if the file states them.
        """
        lon, lat = np.broadcast_arrays(lon, lat)
        if _are_axes(lon, lat):
            return self.on_axes(lon[0], lat[:, 0], wgs84())
        make_cells = partial(CurvilinearCells, lon, lat, corners, self.source.name)
        return self._remap(kind, make_cells, (lon, lat, corners is None))

    def about_pole(self, x: np.ndarray, y: np.ndarray, pole_lon: float, pole_lat: float) -> Placed:
        """Place cells by axes of rotated degrees, whose north pole lies at the given point."""
        lon, lat = unrotate_pole(x, y, pole_lon, pole_lat)
        return self.on_points(lon, lat, "a rotated-pole")

    def tilted(self, transform: Sequence[float], crs: str) -> Placed:
        """Place cells by a GDAL geotransform that has rotation terms."""
        cells = TiltedCells(transform, self.shape, crs, self.source.name)
        return self._remap("a rotated", lambda _: cells, (tuple(transform), self.shape, crs))

    def _remap(
        self, kind: str, make_cells: Callable[[Progress], Cells], cache_key: tuple[object, ...]
    ) -> Placed:
        """Remap to a regular grid of about the same cell size, and say so in the notes.

        cache_key: all that the cells depend on. Files with the same key share their remapping.
        """
        rows, columns = self.shape
        limits.enforce(rows * columns, limits.CELLS, "cells", "Use a smaller area or larger cells.")
        lookup = cached_remapping(make_cells, cache_key, self.source.progress)
        grid = lookup.grid
        unit = "°" if grid.geographic else ""
        self.notes.facts["Remapped"] = (
            f"from {kind} grid of {columns} x {rows} cells to {grid.columns} x {grid.rows} of "
            f"{grid.width:.4g}{unit} x {grid.height:.4g}{unit}, by the nearest cell"
        )
        if np.count_nonzero(lookup.sources >= 0) < _SPARSE_SHARE * grid.size:
            self.notes.warn(
                SideNote("Its cells lie far apart, or in a narrow strip, so its maps are sparse.")
            )
        return Placement.direct(grid), RemappedBands(self.reader, columns, lookup, make_cells)


def _are_axes(lon: np.ndarray, lat: np.ndarray) -> bool:
    """Tell whether every column follows a meridian, and every row a parallel of its own."""
    row_latitudes = lat[:, 0]
    return bool(
        np.abs(lon - lon[0]).max() < _STRAIGHT_WITHIN
        and np.abs(lat - row_latitudes[:, None]).max() < _STRAIGHT_WITHIN
        and np.abs(row_latitudes).max() <= HIGHEST_LATITUDE
        and len(np.unique(row_latitudes)) == len(row_latitudes)
    )


class RemappedBands:
    """A `Bands` reader on a regular grid. Each cell has the value of the file's under its centre.

    make_cells: builds the geometry of the file's cells, which is too large to keep.
    """

    def __init__(
        self,
        reader: Bands,
        file_columns: int,
        lookup: Remapping,
        make_cells: Callable[[Progress], Cells],
    ) -> None:
        self._reader = reader
        self._file_columns = file_columns
        self._make_cells = make_cells
        self.remapping = lookup
        self.dtype = reader.dtype
        # A file that stores many dates together is read in strips, and any other in whole maps.
        grid = lookup.grid
        dates = reader.chunk[0]
        rows = grid.rows if dates == 1 else _VALUES_AT_ONCE // (dates * grid.columns) + 1
        self.chunk = (dates, min(rows, grid.rows), grid.columns)

    def onto(self, grid: Grid, progress: Progress) -> RemappedBands:
        """Return a reader of the same file on another regular grid."""
        sources = under(self._make_cells(progress), grid, progress)
        lookup = Remapping(grid, sources, self.remapping.twins)
        return RemappedBands(self._reader, self._file_columns, lookup, self._make_cells)

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        """Read the rectangle of the file that holds the needed cells, and pick them out of it."""
        sources = self.remapping.sources[rows, columns]
        uncovered = np.flatnonzero(sources < 0)
        needed = sources[sources >= 0]
        if not len(needed):
            return np.full((len(bands), *sources.shape), np.nan, self.dtype)
        twins = self.remapping.twins[np.isin(self.remapping.twins[:, 0], needed)]
        originals, copies, copy_in_halo = twins.T

        window = _FileWindow(np.concatenate([needed, copies]), self._file_columns)
        source_positions = window.positions_of(sources.ravel().astype(np.intp))
        original_positions = window.positions_of(originals)
        copy_positions = window.positions_of(copies)
        # Up to four times as many bands are read at once, if the file stores them together.
        bands_that_fit = _VALUES_AT_ONCE // window.size + 1
        step = max(bands_that_fit, min(self.chunk[0], 4 * bands_that_fit))

        result: np.ndarray = np.empty((len(bands), sources.size), self.dtype)
        for start in range(0, len(bands), step):
            run = slice(start, start + step)
            values = self._reader.read(bands[run], window.rows, window.columns)
            values = values.reshape(len(bands[run]), -1)
            _fill_from_copies(values, original_positions, copy_positions, copy_in_halo > 0)
            # Uncovered cells have positions outside the window, which are clipped and then erased.
            values.take(source_positions, axis=1, out=result[run], mode="clip")
            result[run, uncovered] = np.nan
        return result.reshape(len(bands), *sources.shape)


class _FileWindow:
    """The smallest rectangle of a file that holds some of its cells, which count row by row."""

    def __init__(self, cells: np.ndarray, file_columns: int) -> None:
        rows, columns = np.divmod(cells, file_columns)
        self.rows = slice(int(rows.min()), int(rows.max()) + 1)
        self.columns = slice(int(columns.min()), int(columns.max()) + 1)
        self._file_columns = file_columns
        self._width = self.columns.stop - self.columns.start
        self.size = (self.rows.stop - self.rows.start) * self._width

    def positions_of(self, cells: np.ndarray) -> np.ndarray:
        """Turn the numbers of cells in the file into their numbers in this rectangle."""
        rows = cells // self._file_columns - self.rows.start
        columns = cells % self._file_columns - self.columns.start
        return rows * self._width + columns


def _fill_from_copies(
    values: np.ndarray, originals: np.ndarray, copies: np.ndarray, copy_in_halo: np.ndarray
) -> None:
    """Fill, in place, the gaps in cells that the file holds twice, from their copies.

    Models may mask either copy of a cell. A 0 in a halo is a value that was never written.

    values: (dates, cells).
    originals, copies, copy_in_halo: for each pair of cells, their columns, and a flag.
    """
    copy_values = values[:, copies]
    never_written = copy_in_halo & (copy_values == 0)
    can_fill = np.isnan(values[:, originals]) & ~np.isnan(copy_values) & ~never_written
    dates, pairs = np.nonzero(can_fill)
    values[dates, originals[pairs]] = copy_values[dates, pairs]
