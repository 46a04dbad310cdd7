"""The cells of a grid that a mask and a box choose, and their weights."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...core.errors import TeleconnectError
from ...core.field import positive_weights
from ...core.runtime.progress import SILENT, Progress
from ..geometry.crs import is_earthly
from ..geometry.grid import Grid
from ..geometry.shapes import Box, Shapes
from .reader import sample_map
from .stack import RasterSource


@dataclass(frozen=True)
class Area:
    mask: RasterSource | Shapes | None = None
    extent: Box | None = None
    prefix: str = ""  # of the two parameters' names, in messages

    def keep(self, grid: Grid, name: str, progress: Progress = SILENT) -> np.ndarray:
        """A flag for each cell of the grid."""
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
            west, east = self.extent[:2]
            if -180 < west < -90 and 90 < east < 180:
                # QGIS's own widget, as for a model input's default, swaps the ends of such a box.
                progress.warn(
                    f"{self.prefix}EXTENT runs east from {west:g} to {east:g}, through Greenwich. "
                    f"For the part across the date line, write {east:g},{west + 360:g}."
                )
        if not keep.any():
            given = [word for word, used in (("MASK", self.mask), ("EXTENT", self.extent)) if used]
            raise TeleconnectError(
                f"No cell centre of '{name}' ({grid.describe()}) lies in the "
                f"{' and '.join(self.prefix + word for word in given)}. Choose an area that "
                "overlaps the grid, and check its coordinate system."
            )
        return keep


def area_weights(grid: Grid, name: str, progress: Progress) -> np.ndarray:
    if not is_earthly(grid.crs):
        progress.warn(f"{name} has no coordinate system, so all its cells weigh the same.")
        return np.ones(grid.size)
    return positive_weights(np.nan_to_num(grid.areas(progress), nan=1))
