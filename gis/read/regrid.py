"""A stack on another grid."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ...core.errors import TeleconnectError, require_choice
from ...core.runtime.progress import Progress
from ..geometry.crs import is_georeferenced
from ..geometry.grid import Grid, Placement
from ..geometry.resampling import Resampler
from .remapped import RemappedBands
from .stack import Stack

RESAMPLINGS = ("auto", "average", "bilinear", "nearest", "cubic")
_VALUES_PER_READ = 16_000_000  # many files cost as much to read for one date as for many
_VALUES_PER_STEP = 1_000_000  # resampling them must not hold up a cancel
_KM_PER_DEGREE = 111.2
_SAMPLE_CELLS_A_SIDE = 20
_COARSER_RATIO = 1.02  # of cell areas, above which a grid counts as coarser


def typical_area(grid: Grid) -> float:
    """Return a cell's area in km², for telling which of two grids is coarser.

    A grid in degrees is measured at the equator, and a projected grid by the median over a coarse
    sample. For a grid that has no place on Earth, the area is in its own units.
    """
    if not is_georeferenced(grid.crs):
        return grid.width * grid.height
    if grid.geographic:
        return grid.width * grid.height * _KM_PER_DEGREE**2
    factor = max(grid.rows, grid.columns) // _SAMPLE_CELLS_A_SIDE + 1
    coarse = replace(
        grid,
        width=grid.width * factor,
        height=grid.height * factor,
        rows=math.ceil(grid.rows / factor),
        columns=math.ceil(grid.columns / factor),
    )
    return float(np.median(coarse.areas())) / factor**2


def regridded(stack: Stack, target: Grid, resampling: str, progress: Progress) -> Stack:
    """Return the stack on the target grid. Its maps are resampled only as they are read.

    resampling: one of `RESAMPLINGS`. "auto" averages when coarsening, and is bilinear otherwise.
    """
    require_choice("resampling", resampling, RESAMPLINGS)
    if stack.grid.matches(target):
        return stack
    if is_georeferenced(stack.grid.crs) != is_georeferenced(target.crs):
        raise TeleconnectError(
            f"'{stack.name}' or the other raster has no coordinate system. Assign one in QGIS."
        )
    if resampling == "auto":
        is_coarser = typical_area(target) > _COARSER_RATIO * typical_area(stack.grid)
        resampling = "average" if is_coarser else "bilinear"
    if resampling == "nearest" and isinstance(stack.reader, RemappedBands):
        # Straight from the file's own cells, some of which the grid between may have missed.
        remapped = stack.reader.onto(target, progress)
        _require_overlap(remapped.remapping.sources >= 0, stack, target)
        return replace(stack, placement=Placement.direct(target), reader=remapped)
    resampler = Resampler(stack.grid, target, resampling, progress)
    _require_overlap(resampler.reachable, stack, target)
    reader = _ResampledBands(stack, target, resampler, progress)
    bands = np.arange(len(stack.bands))
    return replace(stack, placement=Placement.direct(target), bands=bands, reader=reader)


def _require_overlap(is_covered: np.ndarray, stack: Stack, target: Grid) -> None:
    """Refuse a target grid none of whose cells gets a value from the stack."""
    if not is_covered.any():
        raise TeleconnectError(
            f"The grids do not overlap, or by less than a cell: '{stack.name}' has "
            f"{stack.grid.describe()}, and the other {target.describe()}. Use rasters of the same "
            "region, and check their coordinate systems."
        )


class _ResampledBands:
    """A `Bands` reader on the target grid, whose bands are the rows of the stack's timeline."""

    def __init__(
        self, stack: Stack, target: Grid, resampler: Resampler, progress: Progress
    ) -> None:
        self._stack = stack
        self._resampler = resampler
        self._progress = progress.still()
        self._maps_per_read = _VALUES_PER_READ // stack.grid.size + 1
        self._maps_per_step = _VALUES_PER_STEP // max(stack.grid.size, target.size) + 1
        self.chunk = (1, *target.shape)
        self.dtype = stack.reader.dtype

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        pieces: list[np.ndarray] = []
        for first_band in range(0, len(bands), self._maps_per_read):
            maps = self._stack.maps(bands[first_band : first_band + self._maps_per_read])
            for first_map in self._progress.each(range(0, len(maps), self._maps_per_step)):
                resampled = self._resampler(maps[first_map : first_map + self._maps_per_step])
                pieces.append(resampled[:, rows, columns].astype(self.dtype, order="C"))
        return np.concatenate(pieces)
