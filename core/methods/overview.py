"""What a stack holds, in the three views that expose a misread."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from ..runtime.blocks import RawBlock
from ..runtime.linalg import product, safe_divide


class Overview:
    """Each cell's mean and share of the dates, and each date's mean over the area.

    It fills as blocks pass through `watching`, so that a stack is read once for it and its copy.

    >>> overview = Overview(np.array([1.0, 3]), 2)
    >>> _ = list(overview.watching([(np.arange(2), np.array([[0, 4], [2, np.nan]]))]))
    >>> overview.means.tolist(), overview.percent.tolist(), overview.series.tolist()
    ([1.0, 4.0], [100.0, 50.0], [3.0, 2.0])
    """

    def __init__(self, weights: np.ndarray, dates: int) -> None:
        self._weights, self._sums = weights, np.zeros((2, dates))
        self.means, self.percent = np.full((2, len(weights)), np.nan)
        self.least = self.most = np.nan

    def watching(self, blocks: Iterable[RawBlock]) -> Iterator[RawBlock]:
        """The same blocks."""
        for cells, values in blocks:
            valid = ~np.isnan(values)
            filled, counts = np.where(valid, values, 0).astype(np.float64), valid.sum(axis=0)
            self.means[cells] = safe_divide(filled.sum(axis=0), counts)
            self.percent[cells] = 100 * counts / len(values)
            self._sums += [product(self._weights[cells], one.T) for one in (filled, valid * 1.0)]
            self.least = np.fmin(self.least, np.fmin.reduce(values, axis=None))
            self.most = np.fmax(self.most, np.fmax.reduce(values, axis=None))
            yield cells, values

    @property
    def series(self) -> np.ndarray:
        """(dates,): the weighted mean of the cells that have a value; NaN where none has."""
        return safe_divide(*self._sums)
