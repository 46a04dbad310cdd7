"""Teleconnectivity (Wallace and Gutzler 1981): each cell's strongest negative correlation."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..runtime import limits
from ..runtime.blocks import chunk_slices
from ..runtime.linalg import column_products, column_squares, product, product_in, safe_divide
from ..runtime.progress import SILENT, Progress
from ..runtime.stored import Stored
from ..series import Series
from ..stats.slow_change import MOSTLY_PERCENT, slow_change

_TILE_WIDTH = 2500  # cells, so that a tile of correlations stays small however few the dates are
_SEARCH_VALUES = 2**19  # the most correlations at once, in the search for partners
_FIRST_PASS_SHARE = 0.95  # of the progress bar


class Teleconnectivity(NamedTuple):
    """Each column's most nearly opposite column. Every array is (columns,).

    lowest: its lowest correlation with any column.
    partner: the number of that column.
    from_trend: the part of that correlation that its `slow_change` gives.
    """

    lowest: np.ndarray
    partner: np.ndarray
    from_trend: np.ndarray

    @property
    def strength(self) -> np.ndarray:
        """The size of the lowest correlation, from 0 to 1; 0 where none is negative."""
        return np.clip(-self.lowest, 0, 1)

    @property
    def trend_percent(self) -> np.ndarray:
        """The share of `strength`, from 0 to 100, that is only two opposite trends."""
        share = safe_divide(-self.from_trend, self.strength, 0.0)
        return np.clip(100 * share, 0, 100)

    @property
    def is_shared_trend(self) -> np.ndarray:
        """Flags the columns that are opposite to their partner mostly by their trends."""
        return self.trend_percent >= MOSTLY_PERCENT


def check_cells(count: int) -> None:
    """Refuse a field with too many cells to correlate every pair."""
    limits.enforce(count, limits.TELECONNECTIVITY_CELLS, "cells", "Coarsen them by `regridding`.")


def teleconnectivity(series: Series, progress: Progress = SILENT) -> Teleconnectivity:
    """Find the cell that varies most nearly opposite to each cell.

    With rᵢⱼ the correlation of columns i and j, `lowest` is the least rᵢⱼ over all j, and
    `partner` is that j. With x the column, s its slow change and y its partner, `from_trend` is
    s·y / (|x| |y|).

    The matrix of correlations is worked out in tiles, and never held. Finding where a tile's minima
    lie costs as much as making it, so a first pass finds only each column's best tile, and a second
    finds its partner in that.

    series: (dates, cells), in any units. Its gaps have been filled.

    >>> a, b = np.array([1.0, -1, 1, -1]), np.array([1.0, 1, -1, -1])
    >>> result = teleconnectivity(Series.from_array(np.column_stack([a, -a, a + b])))
    >>> result.partner.tolist(), [round(size, 3) for size in result.strength.tolist()]
    ([1, 0, 1], [1.0, 1.0, 0.707])
    """
    count = len(series.cells)
    check_cells(count)
    lowest, best_tile = _lowest_correlations(series, progress)

    partner = np.zeros(count, np.int64)
    from_trend = np.zeros(count)
    for span, tile in _tiles(series):
        columns_to_match = np.flatnonzero(best_tile == span.start)
        chunks = chunk_slices(len(columns_to_match), max(tile.shape), _SEARCH_VALUES)
        for chunk in progress.still().each(chunks):
            columns = columns_to_match[chunk]
            values = _read_columns(series, columns)
            tile_columns = product(values.T, tile).argmin(axis=1)
            partner[columns] = span.start + tile_columns

            trends = slow_change(values, series.timeline)
            trend_products = column_products(trends, tile[:, tile_columns])
            lengths = np.sqrt(column_squares(values))
            from_trend[columns] = safe_divide(trend_products, lengths, 0.0)
    return Teleconnectivity(lowest, partner, from_trend)


def _lowest_correlations(series: Series, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """Find each column's lowest correlation, and the first column of the tile that gives it."""
    count = len(series.cells)
    lowest = np.full(count, np.inf, np.float32)
    best_tile = np.zeros(count, np.int64)
    buffer = np.empty(min(count, _TILE_WIDTH) ** 2, np.float32)

    def record(columns: slice, minima: np.ndarray, partners: slice) -> None:
        is_lower = minima < lowest[columns]
        best_tile[columns][is_lower] = partners.start
        np.minimum(lowest[columns], minima, out=lowest[columns])

    # The matrix is symmetric, so each tile meets only itself and those before it.
    for span, tile in _tiles(series):
        for earlier_span, earlier_tile in _tiles(series):
            pairs_done = span.start**2 + 2 * earlier_span.start * tile.shape[1]
            progress.at(_FIRST_PASS_SHARE * pairs_done / count**2)
            r = product_in(buffer, tile.T, earlier_tile)
            record(span, r.min(axis=1), earlier_span)
            if earlier_span == span:
                break
            record(earlier_span, r.min(axis=0), span)
    return lowest, best_tile


def _tiles(series: Series) -> Iterator[tuple[slice, np.ndarray]]:
    """Go through the series in runs of columns of unit length, each with its span."""
    tiles_of_block = partial(Stored.unit_chunks, width=_TILE_WIDTH)
    return chain.from_iterable(series.map(tiles_of_block))


def _read_columns(series: Series, columns: np.ndarray) -> np.ndarray:
    """Read some ascending columns as they are stored, float32 (dates, columns)."""
    parts = series.map(partial(_columns_in_block, columns))
    return np.hstack(list(parts))


def _columns_in_block(columns: np.ndarray, block: Stored) -> np.ndarray:
    _, values = block.select_columns(columns)
    return values.astype(np.float32)


def dipoles(
    result: Teleconnectivity, cells: np.ndarray, shape: tuple[int, int], wraps: bool, count: int
) -> list[tuple[int, int]]:
    """List the pairs of columns that are each other's partner and both peaks, strongest first.

    cells: each column's number in the flattened grid.
    shape: the grid's rows and columns.
    wraps: whether the grid goes round the globe, so that its first and last columns touch.
    count: the most pairs to list.
    """
    partner = result.partner
    columns = np.arange(len(cells))
    is_peak = _peaks(result.strength, cells, shape, wraps)
    both_peaks = is_peak & is_peak[partner]
    mutual = partner[partner] == columns
    first_of_pair = columns < partner
    poles = np.flatnonzero(mutual & first_of_pair & both_peaks)

    order = np.argsort(result.lowest[poles], kind="stable")
    strongest = poles[order][:count]
    return [(int(pole), int(partner[pole])) for pole in strongest]


def _peaks(
    strength: np.ndarray, cells: np.ndarray, shape: tuple[int, int], wraps: bool
) -> np.ndarray:
    """Flag the cells whose strength is above 0, and no lower than any of their eight neighbours."""
    from scipy.ndimage import maximum_filter

    strength_map = np.zeros(shape, np.float32)
    strength_map.flat[cells] = strength
    east_west_edges = "wrap" if wraps else "nearest"
    highest_nearby = maximum_filter(strength_map, size=3, mode=("nearest", east_west_edges))
    return (strength >= highest_nearby.flat[cells]) & (strength > 0)
