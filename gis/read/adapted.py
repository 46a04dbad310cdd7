"""A stack in other units, and without some of its cells."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.runtime.progress import Progress
from ...core.runtime.workspace import Workspace
from .stack import Stack

_FEWEST_CONSTANT_DATES = 24  # on fewer, a true value may stand still


def constant_background(
    stack: Stack, zero_is_data: bool, workspace: Workspace, progress: Progress
) -> np.ndarray:
    """Flag the cells of the grid that hold a constant background, as where land is 0.

    A cell that is always 0 is background unless `zero_is_data`. Any other constant is background
    only if it lasts for at least 24 dates.
    """
    is_background = np.zeros(stack.grid.size, bool)
    for cells, values in stack.blocks(workspace, None, progress):
        lowest = np.fmin.reduce(values)
        highest = np.fmax.reduce(values)
        is_long = np.isfinite(values).sum(axis=0) >= _FEWEST_CONSTANT_DATES
        counts_if_constant = np.where(lowest == 0, not zero_is_data, is_long)
        is_background[cells] = (lowest == highest) & counts_if_constant
    return is_background


def adapted(stack: Stack, dropped: np.ndarray, scale: float = 1, shift: float = 0) -> Stack:
    """Return a stack of the values × `scale` + `shift`, missing in the cells flagged `dropped`."""
    if not dropped.any() and scale == 1 and shift == 0:
        return stack
    return replace(stack, reader=_AdaptedBands(stack, dropped, scale, shift))


class _AdaptedBands:
    """A `Bands` reader that scales and masks the values of a stack's reader."""

    def __init__(self, stack: Stack, dropped: np.ndarray, scale: float, shift: float) -> None:
        self._reader = stack.reader
        self._scale = scale
        self._shift = shift
        grid, rows, columns = stack.placement
        self._dropped = dropped.reshape(grid.shape)[np.ix_(rows, columns)]  # in the file's order
        self.chunk = stack.reader.chunk
        self.dtype = stack.reader.dtype

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        values = self._reader.read(bands, rows, columns) * self._scale + self._shift
        values[:, self._dropped[rows, columns]] = np.nan
        return values
