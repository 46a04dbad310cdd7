"""G = X diag(w) Xᵀ, the dates × dates matrix behind SATA and EOF, scaled to a trace of 1."""

from __future__ import annotations

from functools import partial

import numpy as np

from ..runtime.linalg import eigen, half_gram, iterated_eigen, mirrored, product, project_out
from ..runtime.progress import SILENT, Progress
from ..runtime.stored import Stored
from ..runtime.workspace import Workspace
from ..series import Series

MOST_DATES_HELD = 2000  # past this, G is applied by a pass over the blocks and never formed
_DATE_BYTES = 2**14  # measured, for the resamples and the report of a long record
EXHAUSTED = 1e-6  # a share of the variance that float32 products cannot tell from nothing
FEWER_DATES = "use fewer dates, through `start`, `end`, `months` or `aggregation`"


def reserve_matrix(workspace: Workspace, dates: int, count: int, copies: int = 2) -> None:
    """Make room for `copies` of G, or else for the iteration towards `count` vectors."""
    columns = copies * dates if dates <= MOST_DATES_HELD else 0
    size = 8 * dates * (columns + 6 * count + 40)
    lasting = _DATE_BYTES * min(dates, 2 * MOST_DATES_HELD)
    what = f"{count} components of {dates:,} dates"
    workspace.reserve_temporary(size, what, FEWER_DATES, lasting)


def gram(series: Series, weights: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
    """X diag(`weights`) Xᵀ, (dates, dates), for the columns as stored.

    >>> gram(Series.from_array(np.array([[1.0], [0], [-1]])), np.array([2.0]))[0].tolist()
    [2.0, 0.0, -2.0]
    """
    # Equal weights need no scaled copy, unless the values' squares would leave float32's range.
    if weights.min() == weights.max() and 1e-20 < weights[0] < 1e20:
        return mirrored(series.sum(lambda block: half_gram(block.values, weights[0]), progress))
    roots = np.sqrt(weights).astype(np.float32)
    return mirrored(series.sum(lambda block: half_gram(block.values * roots[block.span]), progress))


def times(
    series: Series, weights: np.ndarray, vector: np.ndarray, progress: Progress
) -> np.ndarray:
    """X diag(`weights`) Xᵀ `vector`, by one pass over the blocks."""
    return series.sum(partial(_times, vector.astype(np.float32), weights), progress)


class Covariance:
    """The eigenvectors of a series' G."""

    def __init__(self, series: Series, progress: Progress = SILENT) -> None:
        self._series, self._progress = series, progress.still()
        held = series.date_count <= MOST_DATES_HELD
        self._matrix = gram(series, series.shares, progress) if held else None

    def _apply(self, vector: np.ndarray) -> np.ndarray:
        if self._matrix is not None:
            return product(vector, self._matrix)
        return times(self._series, self._series.shares, vector, self._progress)

    def leading(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The `count` largest eigenvalues, and their unit vectors (count, dates)."""
        if self._matrix is not None:
            return eigen(self._matrix, min(count, len(self._matrix)))
        return iterated_eigen(self._apply, self._series.date_count, count, 1e-7)

    def leading_without(self, basis: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
        """The leading vector of what is left when the orthonormal `basis`, (k, dates), is gone."""

        def apply(vector: np.ndarray) -> np.ndarray:
            progress.check()
            inside = project_out(basis, vector.ravel())
            # The shift moves no eigenvector, and keeps the iteration going where nothing is left.
            return project_out(basis, self._apply(inside)) + EXHAUSTED**2 * vector.ravel()

        tolerance = 1e-7 if self._matrix is None else 1e-10
        return iterated_eigen(apply, self._series.date_count, 1, tolerance)[1][0]


def _times(vector: np.ndarray, shares: np.ndarray, block: Stored) -> np.ndarray:
    weighted = product(vector, block.values) * shares[block.span]
    return product(weighted.astype(np.float32), block.values.T)
