"""What a stack holds, in the three views that expose a misread."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from ..runtime.blocks import RawBlock
from ..runtime.linalg import product, safe_divide


class Overview:
    """Each cell's mean and share of the dates, and each date's mean over the area.

    It fills as blocks pass through `watch`, so that a stack is read once for it and its copy.

    weights: the area of each cell of the grid, in any unit.
    dates: the number of dates.

    means: each cell's mean, (cells,).
    percent: the percent of the dates on which each cell has a value, (cells,).
    least, greatest: the extremes of all the values.

    Each of these is NaN until a block has given it a value.

    >>> overview = Overview(np.array([1.0, 3]), 2)
    >>> _ = list(overview.watch([(np.arange(2), np.array([[0, 4], [2, np.nan]]))]))
    >>> overview.means.tolist(), overview.percent.tolist(), overview.series.tolist()
    ([1.0, 4.0], [100.0, 50.0], [3.0, 2.0])
    """

    def __init__(self, weights: np.ndarray, dates: int) -> None:
        self._weights = weights
        self._weighted_sums = np.zeros(dates)
        self._valid_weights = np.zeros(dates)
        self.means = np.full(len(weights), np.nan)
        self.percent = np.full(len(weights), np.nan)
        self.least = np.nan
        self.greatest = np.nan

    def watch(self, blocks: Iterable[RawBlock]) -> Iterator[RawBlock]:
        """Yield the blocks unchanged, and add each to the overview as it passes."""
        for cells, values in blocks:
            self._add(cells, values)
            yield cells, values

    def _add(self, cells: np.ndarray, values: np.ndarray) -> None:
        valid = ~np.isnan(values)
        zero_filled = np.where(valid, values, 0).astype(np.float64)
        counts = valid.sum(axis=0)
        self.means[cells] = safe_divide(zero_filled.sum(axis=0), counts)
        self.percent[cells] = 100 * counts / len(values)

        weights = self._weights[cells]
        self._weighted_sums += product(weights, zero_filled.T)
        self._valid_weights += product(weights, valid.astype(np.float64).T)

        block_least = np.fmin.reduce(values, axis=None)
        block_greatest = np.fmax.reduce(values, axis=None)
        self.least = np.fmin(self.least, block_least)
        self.greatest = np.fmax(self.greatest, block_greatest)

    @property
    def series(self) -> np.ndarray:
        """Each date's weighted mean of the cells that have a value; NaN where none has."""
        return safe_divide(self._weighted_sums, self._valid_weights)
