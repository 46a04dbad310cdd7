"""G = X diag(w) X', the dates x dates matrix behind SATA and EOF, scaled to a trace of 1."""

from __future__ import annotations

import numpy as np

from ..runtime.linalg import GramSum, eigen, iterated_eigen, product, without
from ..runtime.progress import Progress
from ..runtime.workspace import REPORT_BYTES, Workspace
from ..series import Series

MOST_DATES_HELD = 2000  # past this, G is applied by a pass over the blocks and never formed
EXHAUSTED = 1e-6  # a share of the variance that float32 products cannot tell from nothing
FEWER_DATES = "use fewer dates, through START, END, MONTHS or 'Aggregate in time'"


def reserve_matrix(workspace: Workspace, dates: int, count: int) -> None:
    """Room for G and one working copy, or else for the iteration towards `count` vectors."""
    columns = 2 * dates if dates <= MOST_DATES_HELD else 0
    size = 8 * dates * (columns + 6 * count + 40) - REPORT_BYTES
    workspace.reserve(size, f"{count} components of {dates:,} dates", FEWER_DATES)


def gram(series: Series, weights: np.ndarray, progress: Progress) -> np.ndarray:
    total = GramSum(series.dates)
    roots = np.sqrt(weights).astype(np.float32)
    # Equal weights need no scaled copy, unless the values' squares would leave float32's range.
    equal = weights.min() == weights.max() and 1e-20 < weights[0] < 1e20
    for span, block in series.blocks(progress):
        if equal:
            total.add(block, weights[0])
        else:
            total.add(block * roots[span])
    return total.total()


class Covariance:
    def __init__(self, series: Series, progress: Progress) -> None:
        self._series, self._progress = series, progress.still()
        held = series.dates <= MOST_DATES_HELD
        self._matrix = gram(series, series.shares, progress) if held else None

    def _apply(self, vector: np.ndarray) -> np.ndarray:
        if self._matrix is not None:
            return product(vector, self._matrix)
        total, single = np.zeros(len(vector)), vector.astype(np.float32)
        for span, block in self._series.blocks(self._progress):
            weighted = product(single, block) * self._series.shares[span]
            total += product(weighted.astype(np.float32), block.T)
        return total

    def leading(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The largest eigenvalues, and their vectors (count, dates)."""
        if self._matrix is not None:
            return eigen(self._matrix, min(count, self._series.dates))
        return iterated_eigen(self._apply, self._series.dates, count, 1e-7)

    def leading_without(self, basis: np.ndarray) -> np.ndarray:
        """The leading vector of the series that is left when `basis` is regressed out."""
        if self._matrix is not None and self._series.dates < 100:
            return eigen(without(basis, without(basis, self._matrix).T), 1)[1][0]

        def apply(vector: np.ndarray) -> np.ndarray:
            self._progress.check()
            inside = without(basis, vector.reshape(-1, 1))[:, 0]
            return without(basis, self._apply(inside)[:, None])[:, 0]

        tolerance = 1e-7 if self._matrix is None else 1e-10
        return iterated_eigen(apply, self._series.dates, 1, tolerance)[1][0]
