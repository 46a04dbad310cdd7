"""A stack on another grid."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.errors import TeleconnectError, require_choice
from ...core.runtime.progress import Progress
from ..geometry.crs import is_earthly
from ..geometry.grid import Grid, Placement
from ..geometry.resampling import Resampler
from .remapped import RemappedBands
from .stack import Stack

RESAMPLINGS = ("auto", "average", "bilinear", "nearest", "cubic")
_READ_VALUES = 16_000_000  # many files cost as much to read for one date as for many
_VALUES_AT_ONCE = 1_000_000  # resampling them must not hold up a cancel


def typical_area(grid: Grid) -> float:
    """For telling which of two grids is coarser: a cell's km², for degrees at the equator."""
    if not is_earthly(grid.crs):
        return grid.width * grid.height
    if grid.geographic:
        return grid.width * grid.height * 111.2**2
    step = max(grid.rows, grid.columns) // 20 + 1
    rows, columns = -(-grid.rows // step), -(-grid.columns // step)
    thin = replace(
        grid, width=grid.width * step, height=grid.height * step, rows=rows, columns=columns
    )
    return float(np.median(thin.areas())) / step**2


def regridded(stack: Stack, target: Grid, resampling: str, progress: Progress) -> Stack:
    """'auto' averages when coarsening and is bilinear otherwise. Dates are read when asked for."""
    require_choice("resampling", resampling, RESAMPLINGS)
    if stack.grid.matches(target):
        return stack
    if is_earthly(stack.grid.crs) != is_earthly(target.crs):
        raise TeleconnectError(
            f"'{stack.name}' or the other raster has no coordinate system. Assign one in QGIS."
        )
    if resampling == "auto":
        coarser = typical_area(target) > 1.02 * typical_area(stack.grid)
        resampling = "average" if coarser else "bilinear"
    if resampling == "nearest" and isinstance(stack.reader, RemappedBands):
        # Straight from the file's own cells, some of which the grid between may have missed.
        direct = stack.reader.onto(target, progress)
        _require_overlap(direct.remapping.sources >= 0, stack, target)
        return replace(stack, placement=Placement.direct(target), reader=direct)
    resampler = Resampler(stack.grid, target, resampling, progress)
    _require_overlap(resampler.reach, stack, target)
    reader = _ResampledBands(stack, target, resampler, progress)
    bands = np.arange(len(stack.bands))
    return replace(stack, placement=Placement.direct(target), bands=bands, reader=reader)


def _require_overlap(reach: np.ndarray, stack: Stack, target: Grid) -> None:
    if not reach.any():
        raise TeleconnectError(
            f"The grids do not overlap, or by less than a cell: '{stack.name}' has "
            f"{stack.grid.describe()}, and the other {target.describe()}. Use rasters of the same "
            "region, and check their coordinate systems."
        )


class _ResampledBands:
    def __init__(
        self, stack: Stack, target: Grid, resampler: Resampler, progress: Progress
    ) -> None:
        self._stack, self._resampler, self._progress = stack, resampler, progress.still()
        self.chunk, self.dtype = (1, *target.shape), stack.reader.dtype
        self._step = _VALUES_AT_ONCE // max(stack.grid.size, target.size) + 1

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        parts: list[np.ndarray] = []
        reach = _READ_VALUES // self._stack.grid.size + 1
        for first in range(0, len(bands), reach):
            maps = self._stack.maps(bands[first : first + reach])
            for at in self._progress.each(range(0, len(maps), self._step)):
                made = self._resampler(maps[at : at + self._step])
                parts.append(made[:, rows, columns].astype(self.dtype, order="C"))
        return np.concatenate(parts)
