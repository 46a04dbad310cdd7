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
from .loadings import RELIABLE_SHARE
from .modes import SPENT_SHARE

_VECTORS = 24  # the eigenvectors that bound the scores
_ITERATED_VECTORS = 12  # the same, where G is too large to form
_ITERATION_TOLERANCE = 1e-5
_MARGIN = 1e-4  # of the largest eigenvalue, for the rounding of the bounds in float32


class BasePointSearch:
    """Finds the cell of a `series` whose residual best explains the residuals of a `target`.

    A cell's score is zᵀGz, where z is its residual at unit length, and G = Y diag(w) Yᵀ for the
    target's residuals Y and weights w. With `by_correlation`, Y's columns have unit length too.

    The shortcut is ours. Given the m leading eigenpairs (λₗ, vₗ) of G, and with aₗ = vₗ·z,

        Σ λₗ aₗ²  ≤  score  ≤  Σ λₗ aₗ² + λₘ₊₁ (1 - Σ aₗ²).

    Only the cells whose upper bound reaches the best lower bound can win, so only those are scored.
    """

    def __init__(self, series: Series, target: Series, by_correlation: bool) -> None:
        self._series = series
        self._target = target
        self._by_correlation = by_correlation
        if by_correlation:
            self._weights = target.weights / target.weights.sum()
        else:
            self._weights = target.shares
        self._target_gram: np.ndarray | None = None

    def best(self, basis: np.ndarray, progress: Progress) -> tuple[int, float]:
        """The best column and its score, which is 0 if nothing remains to explain.

        basis: the components so far, (k, dates), orthonormal. They are regressed out of both sides.
        """
        date_count = self._series.date_count
        weigh = partial(_weighted_targets, basis, np.sqrt(self._weights), self._by_correlation)
        if date_count <= covariance.MOST_DATES_HELD:
            gram = self._gram(basis, weigh, progress.part(0, 0.7))
            eigenvalues, vectors = eigen(gram, min(_VECTORS + 1, date_count))
        else:
            gram = None
            eigenvalues, vectors = self._iterated_eigenpairs(basis, progress.still())
        if eigenvalues[0] < covariance.EXHAUSTED:
            return 0, 0.0

        contenders = self._contenders(basis, eigenvalues, vectors, progress.part(0.7, 0.9))
        if not len(contenders):
            return 0, 0.0

        progress = progress.part(0.9, 1)
        if gram is None:
            scores = self._scores_without_gram(basis, contenders, weigh, progress)
        else:
            score_block = partial(_scores_by_gram, basis, contenders, gram.astype(np.float32))
            scores = np.concatenate(list(self._series.map(score_block, progress)))
        return int(contenders[scores.argmax()]), float(scores.max())

    def _gram(
        self, basis: np.ndarray, weigh: partial[np.ndarray], progress: Progress
    ) -> np.ndarray:
        """G, (dates, dates). `weigh` is `_weighted_targets`, as a function of a block."""
        if self._by_correlation:
            gram = mirrored(self._target.sum(lambda block: half_gram(weigh(block)), progress))
        else:
            # The weights do not change, so one product serves every component.
            if self._target_gram is None:
                self._target_gram = covariance.gram(self._target, self._weights, progress)
            gram = self._target_gram
        return project_out(basis, project_out(basis, gram).T)

    def _iterated_eigenpairs(
        self, basis: np.ndarray, progress: Progress
    ) -> tuple[np.ndarray, np.ndarray]:
        """The leading eigenvalues and vectors of G, by passes over the target's blocks."""
        target = self._target
        weights = self._weights
        if self._by_correlation:
            squares = target.join(lambda block: column_squares(project_out(basis, block.values)))
            has_variance = squares > SPENT_SHARE * target.squares
            weights = safe_divide(np.where(has_variance, weights, 0), squares, 0.0)
        times_gram = partial(covariance.gram_times, target, weights, progress=progress)
        operator = partial(covariance.residual_gram_times, times_gram, basis)
        date_count = self._series.date_count
        count = min(_ITERATED_VECTORS + 1, date_count - 1)
        return iterated_eigen(operator, date_count, count, _ITERATION_TOLERANCE)

    def _contenders(
        self, basis: np.ndarray, eigenvalues: np.ndarray, vectors: np.ndarray, progress: Progress
    ) -> np.ndarray:
        """The columns whose upper bound reaches the best lower bound."""
        bounding_vectors = project_out(basis, vectors[:-1].T).T
        rows = np.vstack([basis, bounding_vectors]).astype(np.float32)
        lower, upper = self._series.join(partial(_score_bounds, rows, eigenvalues), progress)
        score_to_beat = lower.max() - _MARGIN * eigenvalues[0]
        return np.flatnonzero(upper >= score_to_beat)

    def _scores_without_gram(
        self, basis: np.ndarray, columns: np.ndarray, weigh: partial[np.ndarray], progress: Progress
    ) -> np.ndarray:
        """The scores of some `columns` as Σ wⱼ (z·yⱼ)², from their products with every target."""
        scores = []
        chunks = chunk_slices(len(columns), self._series.date_count, BLOCK_VALUES)
        for chunk in progress.each(chunks):
            blocks = self._series.map(partial(_unit_residuals, basis, columns[chunk]))
            residuals = np.hstack(list(blocks))
            score_block = partial(_scores_for_targets, weigh, residuals)
            scores.append(self._target.sum(score_block, progress.still()))
        return np.concatenate(scores)


def _weighted_targets(
    basis: np.ndarray, root_weights: np.ndarray, by_correlation: bool, block: Stored
) -> np.ndarray:
    """A block of Y diag(√w), in float32, which may still include its part along the `basis`.

    It is cheaper for the caller to remove that part from the products.
    """
    values = block.values
    factors = root_weights[block.span]
    if by_correlation:
        projections = product(basis.astype(np.float32), values)
        squares = block.squares - column_squares(projections)
        if (squares < RELIABLE_SHARE * block.squares).any():
            values = project_out(basis, values)
            squares = column_squares(values)
        has_variance = squares > SPENT_SHARE * block.squares
        factors = safe_divide(np.where(has_variance, factors, 0), np.sqrt(squares), 0.0)
    return values * factors.astype(np.float32)


def _score_bounds(rows: np.ndarray, eigenvalues: np.ndarray, block: Stored) -> np.ndarray:
    """The lower and the upper bound of each column's score, (2, columns).

    A column with only rounding error has an upper bound of -1, and so is never scored.

    rows: the basis, and then the vectors v₁ to vₘ. eigenvalues: λ₁ to λₘ₊₁.
    """
    basis_size = len(rows) - len(eigenvalues) + 1
    squared_projections = np.square(product(rows, block.values))
    # One product gives three sums: over the basis, over the vectors, and over those times λ.
    summing = np.zeros((3, len(rows)), np.float32)
    summing[0, :basis_size] = 1
    summing[1, basis_size:] = 1
    summing[2, basis_size:] = eigenvalues[:-1]
    on_basis, on_vectors, weighted_sum = product(summing, squared_projections)

    squares = block.squares - on_basis
    is_reliable = squares >= RELIABLE_SHARE * block.squares
    lower = safe_divide(np.where(is_reliable, weighted_sum, 0), squares, 0.0)
    share_beyond_vectors = 1 - safe_divide(on_vectors, squares, 0.0)
    upper = lower + eigenvalues[-1] * share_beyond_vectors
    upper = np.where(is_reliable, upper, eigenvalues[0])
    may_have_variance = squares > SPENT_SHARE / 2 * block.squares
    upper = np.where(may_have_variance, upper, -1)
    return np.array([lower, upper], np.float32)


def _unit_residuals(basis: np.ndarray, columns: np.ndarray, block: Stored) -> np.ndarray:
    """z for those `columns` that lie in the block, in float32; 0 where it is rounding error."""
    _, values = block.select_columns(columns)
    residuals = project_out(basis, values)
    squares = column_squares(residuals)
    has_variance = squares > SPENT_SHARE * column_squares(values)
    factors = safe_divide(has_variance, np.sqrt(squares), 0.0)
    return (residuals * factors).astype(np.float32)


def _scores_by_gram(
    basis: np.ndarray, columns: np.ndarray, gram: np.ndarray, block: Stored
) -> np.ndarray:
    """zᵀGz for those `columns` that lie in the block."""
    z = _unit_residuals(basis, columns, block)
    return np.einsum("ij,ij->j", z, product(gram, z), dtype=np.float64)


def _scores_for_targets(weigh: partial[np.ndarray], z: np.ndarray, block: Stored) -> np.ndarray:
    """Σ wⱼ (z·yⱼ)² over one block of the targets, for each column of `z`."""
    return column_squares(product(weigh(block).T, z))
