"""Regressing every cell on several series at once: partial correlations and residuals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...errors import TeleconnectError, listing
from ...runtime.blocks import Block, chunk_slices
from ...runtime.linalg import column_squares, product, safe_divide
from ...runtime.workspace import Workspace
from ...stats.least_squares import COLLINEAR, inverse_normal_matrices, partial_correlation

_MATRIX_VALUES = 2**20  # of the cells' normal matrices, at a time
_LEAST_PART = 1e-3  # of a combination of series that is constant; with less, one is not named


def regression_bytes(series: np.ndarray) -> int:
    """The memory that a `Regression` on `series`, (dates, k), holds."""
    return 8 * (4 * series.size + 6 * series.shape[1] ** 2)


class _Fit(NamedTuple):
    """The regressions of a block's cells on the standardised series.

    coefficients: b, (1 + k, cells), with the intercept first.
    variance_factors: Cⱼⱼ, the diagonal of the inverse normal matrix, in that shape.
    residuals: (dates, cells), with 0 in gaps.
    total_squares: (cells,), each cell's sum of squares about its mean.
    """

    coefficients: np.ndarray
    variance_factors: np.ndarray
    residuals: np.ndarray
    total_squares: np.ndarray


class Regression:
    """Least squares with an intercept, on the dates where the cell and all the series exist.

    Each cell y is fitted as b₀ + Σ bⱼ xⱼ + e, with the least Σ e². A cell gets NaN if its own dates
    are too few, or cannot tell the series apart.

    series: the xⱼ, (dates, k), in any units, NaN where missing. `names` are for messages.

    >>> x = np.array([[1.0, 1], [-1, 1], [1, -1], [-1, -1]])
    >>> cell = Block.of(np.arange(1), np.array([[8.0], [-2], [0], [-6]]))  # 4 x₁ + 3 x₂ + e
    >>> fit = Regression(x, ["a", "b"], Workspace())
    >>> fit.residuals(cell)[:, 0].round(6).tolist(), fit.maps(cell)["r"][:, 0].round(3).tolist()
    ([1.0, -1.0, -1.0, 1.0], [0.97, 0.949])
    """

    def __init__(self, series: np.ndarray, names: Sequence[str], workspace: Workspace) -> None:
        self._complete_rows = ~np.isnan(series).any(axis=1)
        values = series[self._complete_rows]
        if len(values) < len(names) + 2:  # the slopes, the intercept and one degree of freedom
            raise TeleconnectError(
                f"Too few dates: the stack and all {len(names)} series have {len(values)} in "
                f"common, and {len(names) + 2} are needed. Pick fewer series in `index_fields`."
            )
        purpose = f"a regression on {len(names):,} series of {len(values):,} dates"
        workspace.reserve(regression_bytes(values), purpose, "pick fewer series in `index_fields`")
        self._deviations = values.std(axis=0)
        standardised = safe_divide(values - values.mean(axis=0), self._deviations, 0.0)
        self._design = np.column_stack([np.ones(len(values)), standardised])
        normal_matrix = product(self._design.T, self._design)
        _refuse_collinear(normal_matrix, names)
        self._inverse = np.linalg.inv(normal_matrix)

    def maps(self, block: Block) -> dict[str, np.ndarray]:
        """The named maps of a block.

        r: (k, cells), each cell's `partial_correlation` with each series, given the others.
        coefficients: (k, cells), the bⱼ, in the cell's units for each unit of the series.
        r2: (1, cells), the share of the cell's variance that all the series explain together.
        residuals: as from `residuals`.
        """
        fit = self._fit(block)
        slopes = fit.coefficients[1:]
        effects = slopes / np.sqrt(fit.variance_factors[1:])
        residual_squares = column_squares(fit.residuals)
        r = partial_correlation(effects, residual_squares, fit.total_squares)
        is_undefined = np.isnan(effects) | (fit.total_squares == 0)
        r2 = 1 - safe_divide(residual_squares, fit.total_squares)
        return {
            "r": np.where(is_undefined, np.nan, r),
            "coefficients": slopes / self._deviations[:, None],
            "r2": np.clip(r2, 0, 1)[None],
            "residuals": self._on_all_dates(fit.residuals, block),
        }

    def residuals(self, block: Block) -> np.ndarray:
        """The residuals e, (dates, cells), with NaN where the cell or any series is missing."""
        return self._on_all_dates(self._fit(block).residuals, block)

    def _fit(self, block: Block) -> _Fit:
        """Fit all the cells as if they had no gaps, and then those with gaps on their own dates."""
        centred = block.rows(self._complete_rows).centred()
        gaps = centred.gaps
        moments = product(self._design.T, centred.values)  # Dᵀy, with D the design
        coefficients = product(self._inverse, moments)  # b = (DᵀD)⁻¹ Dᵀy
        cell_count = moments.shape[1]
        diagonal = np.diag(self._inverse)
        factors = np.repeat(diagonal[:, None], cell_count, axis=1)
        if gaps is not None:
            with_gaps = np.flatnonzero(gaps.any(axis=0))
            for span in chunk_slices(len(with_gaps), self._inverse.size, _MATRIX_VALUES):
                columns = with_gaps[span]
                inverses = inverse_normal_matrices(self._design, ~gaps[:, columns])
                # For each cell c: its own inverse times its Dᵀy, and that inverse's diagonal.
                coefficients[:, columns] = np.einsum("cij,jc->ic", inverses, moments[:, columns])
                factors[:, columns] = np.einsum("cii->ic", inverses)
        residuals = centred.values - product(self._design, coefficients)
        if gaps is not None:
            residuals[gaps] = 0
        return _Fit(coefficients, factors, residuals, centred.squares)

    def _on_all_dates(self, residuals: np.ndarray, block: Block) -> np.ndarray:
        if self._complete_rows.all() and block.gaps is None:
            return residuals
        expanded = np.full(block.values.shape, np.nan)
        expanded[self._complete_rows] = residuals
        if block.gaps is not None:
            expanded[block.gaps] = np.nan
        return expanded


def _refuse_collinear(normal_matrix: np.ndarray, names: Sequence[str]) -> None:
    """Raise an error that names the series, if some are constant or follow from the others.

    The eigenvector of a vanishing eigenvalue says which series add up to a constant.
    """
    eigenvalues, eigenvectors = np.linalg.eigh(normal_matrix)
    if eigenvalues[0] < COLLINEAR * eigenvalues[-1]:
        parts = eigenvectors[1:, 0]
        collinear = [name for name, part in zip(names, parts) if abs(part) > _LEAST_PART]
        raise TeleconnectError(
            f"These series are constant or follow from one another: {listing(collinear)}. "
            "Leave one of them out with `index_fields`, or give each `lag` once."
        )
