"""A stack in other units, and without some of its cells."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.runtime.progress import Progress
from ...core.runtime.workspace import Workspace
from .stack import Stack

_FEWEST_ALIKE = 24  # dates; on fewer, a true value may stand still


def background(stack: Stack, zeros: bool, workspace: Workspace, progress: Progress) -> np.ndarray:
    """Flags the cells that never change, as where land is 0. With `zeros`, 0 is a true value."""
    flags = np.zeros(stack.grid.size, bool)
    for cells, values in stack.blocks(workspace, None, progress):
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        long = np.isfinite(values).sum(axis=0) >= _FEWEST_ALIKE
        flags[cells] = (low == high) & np.where(low == 0, not zeros, long)
    return flags


def adapted(stack: Stack, dropped: np.ndarray, scale: float = 1, shift: float = 0) -> Stack:
    """Its values × `scale` + `shift`, and missing in the cells flagged in `dropped`."""
    if not dropped.any() and (scale, shift) == (1, 0):
        return stack
    return replace(stack, reader=_AdaptedBands(stack, dropped, scale, shift))


class _AdaptedBands:
    def __init__(self, stack: Stack, dropped: np.ndarray, scale: float, shift: float) -> None:
        grid, rows, columns = stack.placement
        self._reader, self._line = stack.reader, (scale, shift)
        self._dropped = dropped.reshape(grid.shape)[np.ix_(rows, columns)]
        self.chunk, self.dtype = stack.reader.chunk, stack.reader.dtype

    def read(self, bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        values = self._reader.read(bands, rows, columns) * self._line[0] + self._line[1]
        values[:, self._dropped[rows, columns]] = np.nan
        return values
