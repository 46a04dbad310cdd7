"""The cells of a grid that a region, a mask and a box choose, and their weights."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core.errors import TeleconnectError
from ...core.field import positive_weights
from ...core.runtime.progress import SILENT, Progress
from ...core.space.compass import Bounds, bounds_of
from ..geometry.crs import is_earthly, same_crs, transform, wgs84
from ..geometry.grid import Grid
from ..geometry.shapes import Box, Shapes
from .reader import sample_map
from .regions import Region
from .stack import RasterSource

AREA_LINE = "The area of"  # how the log's line starts; reports repeat it under their title
_WIDEST_SPACING = 45  # degrees of longitude between neighbours on a projected grid
_MOST_PLACED = 100_000  # cells of a projected grid that are moved to degrees, to state their bounds


@dataclass(frozen=True)
class Area:
    """The cells that are in all of a mask, a box and a region, of which any may be absent."""

    mask: RasterSource | Shapes | None = None
    extent: Box | None = None
    prefix: str = ""  # of the parameters' names, in messages
    region: Region | None = None

    def keep(self, grid: Grid, name: str, progress: Progress = SILENT) -> np.ndarray:
        """A flag for each cell of the grid. The log says where on Earth those cells are."""
        keep = np.ones(grid.size, bool)
        if isinstance(self.mask, RasterSource):
            keep = np.nan_to_num(sample_map(self.mask, grid, progress)) != 0
        elif self.mask is not None:
            keep = ~keep
            keep[np.concatenate(self.mask.cells(grid, progress))] = True
        if self.extent is not None:
            boxed = np.zeros(grid.size, bool)
            boxed[self.extent.cells(grid, progress)] = True
            keep &= boxed
        if self.region is not None:
            keep &= self.region.flags(grid, name, progress)
        if not keep.any():
            raise TeleconnectError(
                f"No cell centre of '{name}' ({compass_words(grid, ~keep)}) lies in "
                f"{self._choices()}. Choose an area that overlaps the grid, and check its "
                "coordinate system."
            )
        chosen_by = f", in {self._choices()}" if self._choices() else ""
        progress.log(
            f"{AREA_LINE} '{name}': {compass_words(grid, keep)} (the centres of "
            f"{keep.sum():,} cells, with or without data){chosen_by}."
        )
        return keep

    def _choices(self) -> str:
        """What the user set, as 'the REGION (Kenya) and the MASK'."""
        choices = []
        if self.region is not None:
            choices.append(f"the {self.prefix}REGION ({self.region.words})")
        if self.mask is not None:
            choices.append(f"the {self.prefix}MASK")
        if self.extent is not None:
            choices.append(f"the {self.prefix}EXTENT")
        return " and ".join(choices)


def compass_words(grid: Grid, keep: np.ndarray) -> str:
    """The bounds of the flagged cells' centres, as '120°E eastward to 80°W, 20°S to 20°N'."""
    image = keep.reshape(grid.shape)
    x = grid.x[image.any(axis=0)]
    y = grid.y[image.any(axis=1)]
    in_own_units = f"x {x.min():.10g} to {x.max():.10g}, y {y.min():.10g} to {y.max():.10g}"
    if not is_earthly(grid.crs):
        return in_own_units
    if same_crs(grid.crs, wgs84()):
        bounds = bounds_of(x, y, 1.5 * grid.width)
    else:
        cells = np.flatnonzero(keep)
        sample = cells[np.linspace(0, len(cells) - 1, min(len(cells), _MOST_PLACED)).astype(int)]
        longitudes, latitudes = transform(*grid.centres(sample), grid.crs, wgs84())
        on_globe = np.isfinite(longitudes + latitudes)
        if not on_globe.any():
            return in_own_units
        spacing = min(1.5 * 360 / grid.columns, _WIDEST_SPACING)
        bounds = bounds_of(longitudes[on_globe], latitudes[on_globe], spacing)
    return Bounds(*(round(edge, 2) for edge in bounds)).words()


def area_weights(grid: Grid, name: str, progress: Progress) -> np.ndarray:
    if not is_earthly(grid.crs):
        progress.warn(f"{name} has no coordinate system, so all its cells weigh the same.")
        return np.ones(grid.size)
    return positive_weights(np.nan_to_num(grid.areas(progress), nan=1))
