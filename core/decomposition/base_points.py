"""EOT's search for the cell that best explains a field: exact, but without scoring every cell."""

from __future__ import annotations

from functools import partial

import numpy as np

from ..runtime.blocks import BLOCK_VALUES, chunk_slices
from ..runtime.linalg import (
    column_squares,
    eigen,
    half_gram,
    iterated_eigen,
    mirrored,
    product,
    project_out,
    safe_divide,
)
from ..runtime.progress import Progress
from ..runtime.stored import Stored
from ..series import Series
from . import covariance
from .modes import SPENT

_VECTORS, _ITERATED_VECTORS = 24, 12
_WELL_LEFT = 1e-2  # with less of its variance left, a cell's residual must be formed to be right
_MARGIN = 1e-4  # of the largest eigenvalue, for single precision


class BasePoints:
    """A cell's score is zᵀGz, with z its residual at unit length and G = Y diag(w) Yᵀ of the
    `target`'s residuals; with `unit`, those are at unit length too.

    Given the m leading eigenpairs of G, with aₗ = vₗ·z, the score lies between Σ λₗ aₗ² and that
    plus λₘ₊₁ (1 - Σ aₗ²). Only the cells whose upper bound reaches the best lower one are scored.
    """

    def __init__(self, series: Series, target: Series, unit: bool) -> None:
        self._series, self._target, self._unit = series, target, unit
        self._weights = target.weights / target.weights.sum() if unit else target.shares
        self._whole: np.ndarray | None = None

    def best(self, basis: np.ndarray, progress: Progress) -> tuple[int, float]:
        """Its column and score, once the orthonormal `basis`, (k, dates), is regressed out."""
        series, dates = self._series, self._series.date_count
        roots = np.sqrt(self._weights)
        explained = partial(_explained, basis, roots, self._unit)
        gram = None
        if dates <= covariance.MOST_DATES_HELD:
            gram = self._gram(basis, explained, progress.part(0, 0.7))
            values, vectors = eigen(gram, min(_VECTORS + 1, dates))
        else:
            apply = partial(self._times, basis, self._factors(basis), progress.still())
            values, vectors = iterated_eigen(
                apply, dates, min(_ITERATED_VECTORS + 1, dates - 1), 1e-5
            )
        if values[0] < covariance.EXHAUSTED:
            return 0, 0.0
        rows = np.vstack([basis, project_out(basis, vectors[:-1].T).T]).astype(np.float32)
        lower, upper = series.join(partial(_bounds, rows, values), progress.part(0.7, 0.9))
        hopeful = np.flatnonzero(upper >= lower.max() - _MARGIN * values[0])
        if not len(hopeful):
            return 0, 0.0
        if gram is None:
            scores = self._by_pairs(basis, hopeful, explained, progress.part(0.9, 1))
        else:
            scoring = partial(_by_gram, basis, hopeful, gram.astype(np.float32))
            scores = np.concatenate(list(series.map(scoring, progress.part(0.9, 1))))
        return int(hopeful[scores.argmax()]), float(scores.max())

    def _gram(
        self, basis: np.ndarray, explained: partial[np.ndarray], progress: Progress
    ) -> np.ndarray:
        if self._unit:
            whole = mirrored(self._target.sum(lambda y: half_gram(explained(y)), progress))
        else:  # the weights do not change, so one product serves every mode
            if self._whole is None:
                self._whole = covariance.gram(self._target, self._weights, progress)
            whole = self._whole
        return project_out(basis, project_out(basis, whole).T)

    def _factors(self, basis: np.ndarray) -> np.ndarray:
        if not self._unit:
            return self._weights
        left = self._target.join(lambda y: column_squares(project_out(basis, y.values)))
        return safe_divide(self._weights * (left > SPENT * self._target.squares), left, 0.0)

    def _times(
        self, basis: np.ndarray, factors: np.ndarray, progress: Progress, vector: np.ndarray
    ) -> np.ndarray:
        inside = project_out(basis, vector.ravel())
        image = project_out(basis, covariance.times(self._target, factors, inside, progress))
        return image + covariance.EXHAUSTED**2 * vector.ravel()

    def _by_pairs(
        self,
        basis: np.ndarray,
        columns: np.ndarray,
        explained: partial[np.ndarray],
        progress: Progress,
    ) -> np.ndarray:
        scores = []
        for run in progress.each(chunk_slices(len(columns), self._series.date_count, BLOCK_VALUES)):
            own = np.hstack(list(self._series.map(partial(_units, basis, columns[run]))))
            scores.append(self._target.sum(partial(_with_all, explained, own), progress.still()))
        return np.concatenate(scores)


def _explained(basis: np.ndarray, roots: np.ndarray, unit: bool, block: Stored) -> np.ndarray:
    """A block times the roots of its weights. Its part along `basis` may be left for the caller."""
    values, factors = block.values, roots[block.span]
    if unit:
        left = block.squares - column_squares(product(basis.astype(np.float32), values))
        if (left < _WELL_LEFT * block.squares).any():
            left = column_squares(values := project_out(basis, values))
        factors = safe_divide(factors * (left > SPENT * block.squares), np.sqrt(left), 0.0)
    return values * factors.astype(np.float32)


def _bounds(rows: np.ndarray, values: np.ndarray, block: Stored) -> np.ndarray:
    """(2, columns). `rows` are the basis, and then the vectors of all but the last of `values`."""
    along = np.square(product(rows, block.values))
    known = len(rows) - len(values) + 1
    sums = np.zeros((3, len(rows)), np.float32)
    sums[0, :known], sums[1, known:], sums[2, known:] = 1, 1, values[:-1]
    gone, held, lower = product(sums, along)
    left = block.squares - gone
    sure = left >= _WELL_LEFT * block.squares
    lower = safe_divide(lower * sure, left, 0.0)
    upper = np.where(sure, lower + values[-1] * (1 - safe_divide(held, left, 0.0)), values[0])
    return np.array([lower, np.where(left > SPENT / 2 * block.squares, upper, -1)], np.float32)


def _units(basis: np.ndarray, columns: np.ndarray, block: Stored) -> np.ndarray:
    """The residuals at unit length of the block's share of `columns`; 0 where they are spent."""
    values = block.select_columns(columns)[1]
    squares, residuals = column_squares(values), project_out(basis, values)
    left = column_squares(residuals)
    return (residuals * safe_divide(left > SPENT * squares, np.sqrt(left), 0.0)).astype(np.float32)


def _by_gram(basis: np.ndarray, columns: np.ndarray, gram: np.ndarray, block: Stored) -> np.ndarray:
    own = _units(basis, columns, block)
    return np.einsum("ij,ij->j", own, product(gram, own), dtype=np.float64)


def _with_all(explained: partial[np.ndarray], own: np.ndarray, block: Stored) -> np.ndarray:
    return column_squares(product(explained(block).T, own))
