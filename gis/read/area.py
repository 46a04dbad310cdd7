"""The cells of a grid that a region, a mask and a box choose, and their weights."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core.errors import TeleconnectError
from ...core.field import positive_weights
from ...core.runtime.progress import SILENT, Progress
from ...core.space.compass import Bounds, bounds_of
from ..geometry.crs import is_georeferenced, same_crs, transform, wgs84
from ..geometry.grid import Grid
from ..geometry.shapes import Box, Shapes
from .reader import sample_map
from .regions import Region
from .stack import RasterSource

AREA_LINE = "The area of"  # how the log's line starts; reports repeat it under their title
_GAP_IN_CELLS = 1.5  # centres that are farther apart than this are not neighbours
_WIDEST_SPACING = 45  # degrees of longitude between neighbours on a projected grid
_MOST_TRANSFORMED = 100_000  # cells of a projected grid that are moved to degrees, for its bounds


@dataclass(frozen=True)
class Area:
    """The cells that are in all of a mask, a box and a region, of which any may be absent.

    mask: polygons, or a raster whose cells count unless they are 0 or missing.
    prefix: of the parameters' names, in messages.
    """

    mask: RasterSource | Shapes | None = None
    extent: Box | None = None
    prefix: str = ""
    region: Region | None = None

    def flags(self, grid: Grid, name: str, progress: Progress = SILENT) -> np.ndarray:
        """Flag the cells of a grid whose centre is in the area, and log where on Earth they are.

        name: of the grid's stack, for messages.
        """
        inside = self._in_mask(grid, progress)
        if self.extent is not None:
            in_extent = np.zeros(grid.size, bool)
            in_extent[self.extent.cells(grid, progress)] = True
            inside &= in_extent
        if self.region is not None:
            inside &= self.region.flags(grid, name, progress)

        choices = self._describe_choices()
        if not inside.any():
            every_cell = np.ones(grid.size, bool)
            raise TeleconnectError(
                f"No cell centre of '{name}' ({compass_words(grid, every_cell)}) lies in "
                f"{choices}. Choose an area that overlaps the grid, and check its coordinate "
                "system."
            )
        chosen_by = f", in {choices}" if choices else ""
        progress.log(
            f"{AREA_LINE} '{name}': {compass_words(grid, inside)} (the centres of "
            f"{inside.sum():,} cells, with or without data){chosen_by}."
        )
        return inside

    def _in_mask(self, grid: Grid, progress: Progress) -> np.ndarray:
        if self.mask is None:
            return np.ones(grid.size, bool)
        if isinstance(self.mask, RasterSource):
            return np.asarray(np.nan_to_num(sample_map(self.mask, grid, progress)) != 0)
        inside = np.zeros(grid.size, bool)
        inside[np.concatenate(self.mask.cells(grid, progress))] = True
        return inside

    def _describe_choices(self) -> str:
        """Say what the user set, as 'the REGION (Kenya) and the MASK'."""
        choices = []
        if self.region is not None:
            choices.append(f"the {self.prefix}REGION ({self.region.words})")
        if self.mask is not None:
            choices.append(f"the {self.prefix}MASK")
        if self.extent is not None:
            choices.append(f"the {self.prefix}EXTENT")
        return " and ".join(choices)


def compass_words(grid: Grid, flags: np.ndarray) -> str:
    """Describe the bounds of the flagged cells' centres, as '120°E eastward to 80°W, 20°S to 20°N'.

    Cells that have no place on Earth are described by the grid's x and y.
    """
    flag_map = flags.reshape(grid.shape)
    x = grid.x[flag_map.any(axis=0)]
    y = grid.y[flag_map.any(axis=1)]
    bounds: Bounds | None
    if not is_georeferenced(grid.crs):
        bounds = None
    elif same_crs(grid.crs, wgs84()):
        bounds = bounds_of(x, y, _GAP_IN_CELLS * grid.width)
    else:
        bounds = _bounds_in_degrees(grid, np.flatnonzero(flags))
    if bounds is None:
        return f"x {x.min():.10g} to {x.max():.10g}, y {y.min():.10g} to {y.max():.10g}"
    return Bounds(*(round(edge, 2) for edge in bounds)).words()


def _bounds_in_degrees(grid: Grid, cells: np.ndarray) -> Bounds | None:
    """Return the bounds of an even sample of a projected grid's cells; None if off the globe."""
    # Unlike `stratified_sample`, this always has the first and the last cell, which lie on edges.
    sample_size = min(len(cells), _MOST_TRANSFORMED)
    sample = cells[np.linspace(0, len(cells) - 1, sample_size).astype(int)]
    longitudes, latitudes = transform(*grid.centres(sample), grid.crs, wgs84())
    on_globe = np.isfinite(longitudes + latitudes)
    if not on_globe.any():
        return None
    spacing = min(_GAP_IN_CELLS * 360 / grid.columns, _WIDEST_SPACING)
    return bounds_of(longitudes[on_globe], latitudes[on_globe], spacing)


def area_weights(grid: Grid, name: str, progress: Progress) -> np.ndarray:
    """Return a positive weight for each cell of the grid, in proportion to its area on Earth."""
    if not is_georeferenced(grid.crs):
        progress.warn(f"{name} has no coordinate system, so all its cells weigh the same.")
        return np.ones(grid.size)
    return positive_weights(np.nan_to_num(grid.areas(progress), nan=1))
