"""Teleconnectivity (Wallace and Gutzler 1981): each cell's strongest negative correlation."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..runtime import limits
from ..runtime.blocks import chunk_slices
from ..runtime.linalg import column_squares, product, product_in, safe_divide
from ..runtime.progress import SILENT, Progress
from ..runtime.stored import Stored
from ..series import Series
from ..stats.slow_change import MOSTLY_PERCENT, slow_change

_TILE = 2500  # cells


class Teleconnectivity(NamedTuple):
    """Per column: its lowest correlation with any column, and which column that is.

    `from_trend` is the part of that correlation that the column's `slow_change` gives.
    """

    lowest: np.ndarray
    partner: np.ndarray
    from_trend: np.ndarray

    @property
    def trend_percent(self) -> np.ndarray:
        """The share of `strength`, from 0 to 100, that is only two opposite trends."""
        return np.clip(100 * safe_divide(-self.from_trend, self.strength, 0.0), 0, 100)

    @property
    def is_shared_trend(self) -> np.ndarray:
        """Flags the columns that are opposite to their partner mostly by their trends."""
        return self.trend_percent >= MOSTLY_PERCENT

    @property
    def strength(self) -> np.ndarray:
        """The size of the lowest correlation, from 0 to 1; 0 where none is negative."""
        return np.clip(-self.lowest, 0, 1)


def check_cells(count: int) -> None:
    """Refuse a field with too many cells to correlate every pair."""
    limits.enforce(count, limits.TELECONNECTIVITY_CELLS, "cells", "Coarsen them by `regridding`.")


def teleconnectivity(series: Series, progress: Progress = SILENT) -> Teleconnectivity:
    """Find the cell that varies most nearly opposite to each cell.

    With rᵢⱼ the correlation of columns i and j, `lowest` is the least rᵢⱼ over all j, and
    `partner` is that j. The matrix is worked out in tiles and never held.

    series: (dates, cells), in any units. Its gaps have been filled.

    >>> a, b = np.array([1.0, -1, 1, -1]), np.array([1.0, 1, -1, -1])
    >>> found = teleconnectivity(Series.from_array(np.column_stack([a, -a, a + b])))
    >>> found.partner.tolist(), [round(one, 3) for one in found.strength.tolist()]
    ([1, 0, 1], [1.0, 1.0, 0.707])
    """
    count = len(series.cells)
    check_cells(count)
    result = Teleconnectivity(
        np.full(count, np.inf, np.float32), np.zeros(count, np.int64), np.zeros(count)
    )
    # Finding where a tile's minima lie costs as much as making it, so that waits for the winners.
    homes, room = np.zeros(count, np.int64), np.empty(min(count, _TILE) ** 2, np.float32)
    for span, own in _tiles(series):
        for earlier, other in _tiles(series):
            progress.at(0.95 * (span.start**2 + 2 * earlier.start * own.shape[1]) / count**2)
            r = product_in(room, own.T, other)
            for cells, axis, home in ((earlier, 0, span), (span, 1, earlier))[earlier == span :]:
                lowest = r.min(axis=axis)
                homes[cells][lowest < result.lowest[cells]] = home.start
                np.minimum(result.lowest[cells], lowest, out=result.lowest[cells])
            if earlier == span:
                break
    for span, own in _tiles(series):
        columns = np.flatnonzero(homes == span.start)
        for run in progress.still().each(chunk_slices(len(columns), max(own.shape), 2**19)):
            seekers = np.hstack(list(series.map(partial(_shapes, columns[run]))))
            partners = product(seekers.T, own).argmin(axis=1)
            result.partner[columns[run]] = partners + span.start
            trends = slow_change(seekers, series.timeline)
            products = np.einsum("ij,ij->j", trends, own[:, partners])
            result.from_trend[columns[run]] = safe_divide(
                products, np.sqrt(column_squares(seekers)), 0.0
            )
    return result


def _tiles(series: Series) -> Iterator[tuple[slice, np.ndarray]]:
    """A tile of correlations stays small however few the dates are."""
    return chain.from_iterable(series.map(partial(Stored.unit_chunks, width=_TILE)))


def _shapes(columns: np.ndarray, block: Stored) -> np.ndarray:
    return block.select_columns(columns)[1].astype(np.float32)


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
