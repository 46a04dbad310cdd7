"""The dates × dates matrix behind SATA, EOT and EOF: the Gram matrix G = X diag(w) Xᵀ."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from ..runtime.linalg import eigen, half_gram, iterated_eigen, mirrored, product, project_out
from ..runtime.progress import SILENT, Progress
from ..runtime.stored import Stored
from ..runtime.workspace import Workspace
from ..series import Series

MOST_DATES_HELD = 2000  # past this, G is applied by a pass over the blocks and never formed
EXHAUSTED = 1e-6  # a share of the variance that float32 products cannot tell from nothing
FEWER_DATES = "use fewer dates, through `start`, `end`, `months` or `aggregation`"
_DATE_BYTES = 2**14  # for each date; measured, for the resamples and the report of a long record
_TOLERANCE_BY_BLOCKS = 1e-7  # of the Lanczos iteration, when each step is a pass in float32
_TOLERANCE_BY_MATRIX = 1e-10


def reserve_matrix(workspace: Workspace, dates: int, count: int, copies: int = 2) -> None:
    """Make room for `copies` of G, if it is formed, and for the iteration to `count` vectors."""
    vector_count = 6 * count + 40
    if dates <= MOST_DATES_HELD:
        vector_count += copies * dates
    temporary_bytes = 8 * dates * vector_count
    lasting_bytes = _DATE_BYTES * min(dates, 2 * MOST_DATES_HELD)
    task = f"{count} components of {dates:,} dates"
    workspace.reserve_temporary(temporary_bytes, task, FEWER_DATES, lasting_bytes)


def gram(series: Series, weights: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
    """Form X diag(`weights`) Xᵀ, (dates, dates), where X has the series' columns as stored.

    >>> gram(Series.from_array(np.array([[1.0], [0], [-1]])), np.array([2.0]))[0].tolist()
    [2.0, 0.0, -2.0]
    """
    # Equal weights need no scaled copy, unless the values' squares would leave float32's range.
    if weights.min() == weights.max() and 1e-20 < weights[0] < 1e20:
        triangle = series.sum(lambda block: half_gram(block.values, weights[0]), progress)
    else:
        roots = np.sqrt(weights).astype(np.float32)
        triangle = series.sum(lambda block: half_gram(block.values * roots[block.span]), progress)
    return mirrored(triangle)


def gram_times(
    series: Series, weights: np.ndarray, vector: np.ndarray, progress: Progress
) -> np.ndarray:
    """X diag(`weights`) Xᵀ times a `vector`, (dates,), by one pass over the blocks."""
    times_block = partial(_block_gram_times, vector.astype(np.float32), weights)
    return series.sum(times_block, progress)


def _block_gram_times(vector: np.ndarray, weights: np.ndarray, block: Stored) -> np.ndarray:
    weighted_projections = product(vector, block.values) * weights[block.span]
    return product(weighted_projections.astype(np.float32), block.values.T)


def residual_gram_times(
    times_gram: Callable[[np.ndarray], np.ndarray], basis: np.ndarray, vector: np.ndarray
) -> np.ndarray:
    """P G P times a `vector`, where P removes an orthonormal `basis`, (k, dates).

    P G P is the Gram matrix of the residuals. A tiny multiple of the identity is added to it, which
    moves no eigenvector, and keeps an iteration going where no variance remains.

    times_gram: gives the product of G with a vector.
    """
    vector = vector.ravel()
    result = times_gram(project_out(basis, vector))
    return project_out(basis, result) + EXHAUSTED**2 * vector


class Covariance:
    """Finds the eigenvectors of a series' G, which is scaled to a trace of 1.

    So each eigenvalue is a share of the weighted variance.
    """

    def __init__(self, series: Series, progress: Progress = SILENT) -> None:
        self._series = series
        self._progress = progress.still()
        self._matrix: np.ndarray | None = None
        if series.date_count <= MOST_DATES_HELD:
            self._matrix = gram(series, series.shares, progress)

    def leading(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The `count` largest eigenvalues, and their unit vectors, (count, dates)."""
        date_count = self._series.date_count
        if self._matrix is None:
            return iterated_eigen(self._times, date_count, count, _TOLERANCE_BY_BLOCKS)
        return eigen(self._matrix, min(count, date_count))

    def leading_without(self, basis: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
        """The leading eigenvector once an orthonormal `basis`, (k, dates), is regressed out."""

        def operator(vector: np.ndarray) -> np.ndarray:
            progress.check()
            return residual_gram_times(self._times, basis, vector)

        tolerance = _TOLERANCE_BY_BLOCKS if self._matrix is None else _TOLERANCE_BY_MATRIX
        _, vectors = iterated_eigen(operator, self._series.date_count, 1, tolerance)
        return vectors[0]

    def _times(self, vector: np.ndarray) -> np.ndarray:
        if self._matrix is None:
            return gram_times(self._series, self._series.shares, vector, self._progress)
        return product(vector, self._matrix)
