"""Each cell's correlations with some components, from its projections on their basis.

Throughout, Q is the components made orthonormal in turn, and the projections are QᵀX,
(k, columns), in float32. Filled values count as observed here; `observed` corrects for that.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from ..runtime.linalg import column_squares, product, project_out
from ..runtime.progress import Progress
from ..runtime.stored import Stored
from ..series import Series

# With less of its variance remaining, a cell's residual must be formed: to get its sum of squares
# by subtraction would lose too many digits.
RELIABLE_SHARE = 1e-2
_ROUNDING = 1e-10  # of a sum of squares


def explained_percent(series: Series, projections: np.ndarray) -> np.ndarray:
    """The percent of the weighted variance that lies along each row of the `projections`."""
    percents = []
    for row in projections:
        weighted_squares = series.shares * row.astype(float) ** 2
        percents.append(100 * weighted_squares.sum())
    return np.array(percents)


def plain_correlations(
    series: Series, projections: np.ndarray, coordinates: np.ndarray
) -> np.ndarray:
    """Each cell's correlation with each component, (k, columns).

    coordinates: (k, k). Column j is component j in the basis Q, at unit length.
    """
    cell_lengths = np.sqrt(series.squares).astype(np.float32)
    return _project_on(coordinates.T, projections) / cell_lengths


def partial_correlations(
    series: Series,
    basis: np.ndarray,
    projections: np.ndarray,
    coordinates: np.ndarray,
    progress: Progress,
) -> np.ndarray:
    """Each cell's correlation with each component given the others, b / sqrt(b² + SSE).

    SSE is the sum of squares that all the components leave of the cell, and b is its projection on
    the part of a component that the others lack. This is the formula of the kit's
    `partial_correlation`, but by rows and in place, since a whole grid's float64 copy may not fit.

    basis: Qᵀ, (k, dates). projections: they are overwritten.
    coordinates: as in `plain_correlations`.
    """
    residual_squares = series.squares - column_squares(projections)
    unreliable = np.flatnonzero(residual_squares < RELIABLE_SHARE * series.squares)
    if len(unreliable):
        blocks = series.map(partial(_fit_in_float64, basis, unreliable), progress.still())
        exact = np.hstack(list(blocks))
        projections[:, unreliable] = exact[:-1]
        residual_squares[unreliable] = exact[-1]

    # Row j of the inverse is orthogonal to every component but j.
    loadings = _project_on(np.linalg.inv(coordinates), projections)
    rounding = _ROUNDING * series.squares
    for row in loadings:
        unexplained = row.astype(np.float64) ** 2 + residual_squares
        effects = np.where(unexplained > rounding, row, 0)
        row[:] = effects / np.sqrt(unexplained + rounding / 1e3)  # never 0 / 0
    return loadings


def _project_on(directions: np.ndarray, projections: np.ndarray) -> np.ndarray:
    """The projections on other unit vectors, whose `directions` in the basis are the rows.

    If those are the basis itself, as for orthogonal components, the result is not a copy.
    """
    directions = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    if np.allclose(directions, np.eye(len(directions)), atol=1e-6):
        return projections
    return product(directions.astype(np.float32), projections)


def _fit_in_float64(basis: np.ndarray, columns: np.ndarray, block: Stored) -> np.ndarray:
    """The projections of those `columns` that lie in the block, and their SSE as a last row."""
    _, values = block.select_columns(columns)
    residual_squares = column_squares(project_out(basis, values))
    return np.vstack([product(basis, values), residual_squares])
