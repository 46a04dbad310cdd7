"""Teleconnectivity (Wallace and Gutzler 1981): each cell's strongest negative correlation."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..runtime import limits
from ..runtime.linalg import product
from ..runtime.progress import SILENT, Progress
from ..series import Series


class Teleconnectivity(NamedTuple):
    """Per column: its lowest correlation with any column, and which column that is."""

    lowest: np.ndarray
    partner: np.ndarray

    @property
    def strength(self) -> np.ndarray:
        return np.clip(-self.lowest, 0, 1)


def check_cells(count: int) -> None:
    limits.enforce(count, limits.TELECONNECTIVITY_CELLS, "cells", "Coarsen them with 'Regrid'.")


def teleconnectivity(series: Series, progress: Progress = SILENT) -> Teleconnectivity:
    count = len(series.cells)
    check_cells(count)
    result = Teleconnectivity(np.full(count, np.inf, np.float32), np.zeros(count, np.int64))
    scale = (1 / np.sqrt(series.squares)).astype(np.float32)
    width = 2048  # a tile of correlations stays small however few the dates are
    tiles = [
        (slice(start, min(start + width, span.stop)), part, span.start)
        for span, part in zip(series.spans, series.parts)
        for start in range(span.start, span.stop, width)
    ]

    def unit(tile: int) -> np.ndarray:
        span, part, offset = tiles[tile]
        return part.values()[:, span.start - offset : span.stop - offset] * scale[span]

    for first, (span, _, _) in enumerate(tiles):
        own = unit(first)
        for second in range(first + 1):
            progress.at((first**2 + 2 * second) / (len(tiles) + 1) ** 2)
            r = product(own.T, unit(second))
            _keep_lowest(result, span, r, tiles[second][0].start)
            if second != first:
                _keep_lowest(result, tiles[second][0], r.T, span.start)
    return result


def _keep_lowest(result: Teleconnectivity, span: slice, r: np.ndarray, offset: int) -> None:
    lowest = r.min(axis=1)
    rows = np.flatnonzero(lowest < result.lowest[span])
    result.lowest[span][rows] = lowest[rows]
    result.partner[span][rows] = r[rows].argmin(axis=1) + offset


def dipoles(
    result: Teleconnectivity, cells: np.ndarray, shape: tuple[int, int], wraps: bool, count: int
) -> list[tuple[int, int]]:
    """The strongest pairs of columns that are each other's partner and peaks of the map."""
    from scipy.ndimage import maximum_filter

    grid = np.zeros(shape, np.float32)
    grid.flat[cells] = result.strength
    around = maximum_filter(grid, size=3, mode=("nearest", "wrap" if wraps else "nearest"))
    peak = (result.strength >= around.flat[cells]) & (result.strength > 0)
    columns = np.arange(len(cells))
    mutual = (result.partner[result.partner] == columns) & (columns < result.partner)
    ends = np.flatnonzero(mutual & peak & peak[result.partner])
    ends = ends[np.argsort(result.lowest[ends], kind="stable")][:count]
    return [(int(end), int(result.partner[end])) for end in ends]
