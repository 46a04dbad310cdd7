"""Regressing every cell on several series at once: partial correlations and residuals."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...errors import TeleconnectError, listing
from ...runtime.blocks import Block, chunk_slices
from ...runtime.linalg import column_squares, product, safe_divide
from ...runtime.workspace import Workspace

_COLLINEAR = 1e-10


def regression_bytes(series: np.ndarray) -> int:
    """What a `Regression` on (dates, series) holds."""
    return 8 * (4 * series.size + 6 * series.shape[1] ** 2)


class Regression:
    """Least squares with an intercept, on the dates where the cell and all the series exist.

    Each cell y is fitted as b₀ + Σ bⱼ xⱼ + e, with the least Σ e².

    series: the xⱼ, (dates, k), in any units, NaN where missing. `names` are for messages.

    >>> x = np.array([[1.0, 1], [-1, 1], [1, -1], [-1, -1]])
    >>> cell = Block.of(np.arange(1), np.array([[8.0], [-2], [0], [-6]]))  # 4 x₁ + 3 x₂ + e
    >>> fit = Regression(x, ["a", "b"], Workspace())
    >>> fit.residuals(cell)[:, 0].round(6).tolist(), fit.partial_r(cell)[:, 0].round(3).tolist()
    ([1.0, -1.0, -1.0, 1.0], [0.97, 0.949])
    """

    def __init__(self, series: np.ndarray, names: Sequence[str], workspace: Workspace) -> None:
        self._rows = ~np.isnan(series).any(axis=1)
        values = series[self._rows]
        if len(values) < len(names) + 2:
            raise TeleconnectError(
                f"Too few dates: the stack and all {len(names)} series have {len(values)} in "
                f"common, and {len(names) + 2} are needed. Pick fewer series in `index_fields`."
            )
        what = f"a regression on {len(names):,} series of {len(values):,} dates"
        workspace.reserve(regression_bytes(values), what, "pick fewer series in `index_fields`")
        self._deviations = values.std(axis=0)
        scaled = safe_divide(values - values.mean(axis=0), self._deviations, 0.0)
        self._design = np.column_stack([np.ones(len(values)), scaled])
        normal = product(self._design.T, self._design)
        sizes, directions = np.linalg.eigh(normal)
        if sizes[0] < _COLLINEAR * sizes[-1]:
            tied = [name for name, part in zip(names, directions[1:, 0]) if abs(part) > 1e-3]
            raise TeleconnectError(
                f"These series are constant or follow from one another: {listing(tied)}. "
                "Leave one of them out with `index_fields`, or give each `lag` once."
            )
        self._inverse = np.linalg.inv(normal)

    def _fit(self, block: Block) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Coefficients, their variance factors, residuals (0 in gaps) and sums of squares."""
        _, values, _, total = block.centred()
        moments = product(self._design.T, values)
        coefficients = product(self._inverse, moments)
        factors = np.repeat(np.diag(self._inverse)[:, None], values.shape[1], axis=1)
        if block.gaps is not None:
            terms, gappy = self._design.shape[1], np.flatnonzero(block.gaps.any(axis=0))
            for columns in (gappy[run] for run in chunk_slices(len(gappy), terms**2, 2**20)):
                inverses = self._inverses(~block.gaps[:, columns])
                coefficients[:, columns] = np.einsum("cij,jc->ic", inverses, moments[:, columns])
                factors[:, columns] = np.einsum("cii->ic", inverses)
        residuals = values - product(self._design, coefficients)
        if block.gaps is not None:
            residuals[block.gaps] = 0
        return coefficients, factors, residuals, total

    def _inverses(self, valid: np.ndarray) -> np.ndarray:
        """The inverse normal matrix of each column's own dates; NaN where it has too few."""
        weights, terms = valid.astype(np.float64).T, self._design.shape[1]
        normals = np.empty((len(weights), terms, terms))
        for row, term in enumerate(self._design.T):
            normals[:, row] = product(weights, self._design * term[:, None])
        sizes = np.linalg.eigvalsh(normals)
        solvable = (sizes[:, 0] > _COLLINEAR * sizes[:, -1]) & (valid.sum(axis=0) > terms)
        normals[~solvable] = np.eye(terms)
        inverses = np.linalg.inv(normals)
        inverses[~solvable] = np.nan
        return inverses

    def maps(self, block: Block) -> dict[str, np.ndarray]:
        """The partial `r` and the `coefficients`, (series, cells); `r2`; and the `residuals`.

        A cell's correlation with a series, given the others, is u / sqrt(u² + Σ e²), where
        u = bⱼ / sqrt(Cⱼⱼ) and C is the inverse normal matrix.
        """
        coefficients, factors, residuals, total = self._fit(block.rows(self._rows))
        own, errors = coefficients[1:] / np.sqrt(factors[1:]), column_squares(residuals)
        unexplained = own**2 + errors
        # Where the other series explain everything, nothing is left to correlate with.
        r = safe_divide(own * (unexplained > 1e-10 * total), np.sqrt(unexplained), 0.0)
        return {
            "r": np.where(np.isnan(own) | (total == 0), np.nan, r),
            "coefficients": coefficients[1:] / self._deviations[:, None],
            "r2": np.clip(1 - safe_divide(errors, total), 0, 1)[None],
            "residuals": self._on_all_dates(residuals, block),
        }

    def partial_r(self, block: Block) -> np.ndarray:
        """Each cell's correlation with each series, given the other series: (series, cells)."""
        return self.maps(block)["r"]

    def residuals(self, block: Block) -> np.ndarray:
        """(dates, cells), NaN where the cell or a series is missing."""
        return self._on_all_dates(self._fit(block.rows(self._rows))[2], block)

    def _on_all_dates(self, residuals: np.ndarray, block: Block) -> np.ndarray:
        if self._rows.all() and block.gaps is None:
            return residuals
        out = np.full(block.values.shape, np.nan)
        out[self._rows] = residuals
        return out if block.gaps is None else np.where(block.gaps, np.nan, out)
