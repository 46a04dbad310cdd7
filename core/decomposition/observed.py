"""Loadings and variance from the dates that were observed.

Filled values follow the modes and lack the noise, so they would make both look too high.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from ..runtime.blocks import Block, chunk_slices
from ..runtime.linalg import column_squares, product, safe_divide, unit_columns
from ..runtime.progress import SILENT, Progress
from ..runtime.stored import Stored
from ..series import Series
from ..stats.least_squares import normal_matrices, partial_correlation

_ROUNDING = 1e-10  # a share of a sum of squares that is only rounding error
_RIDGE = 1e-13  # lets a singular normal matrix be factorised


class Regressions(NamedTuple):
    """The regressions of some columns on k components.

    r: (k, columns), the plain correlations.
    partial_r: the same, given the other components; NaN where a column has too few cases.
    explained: (k, columns), the sum of squares that each component adds to those before it.
    total: (columns,), the sum of squares about the mean.
    """

    r: np.ndarray
    partial_r: np.ndarray
    explained: np.ndarray
    total: np.ndarray


class _Correction(NamedTuple):
    """The correlations of some `columns` of the series that have gaps, as in `Regressions`."""

    columns: np.ndarray
    r: np.ndarray
    partial_r: np.ndarray


class _BlockResult(NamedTuple):
    """A block's weighted sums of squares, `explained` (k,) and `total`, and its `corrections`."""

    explained: np.ndarray
    total: float
    corrections: list[_Correction]


def correct_for_gaps(
    series: Series,
    components: np.ndarray,
    r: np.ndarray,
    partial_r: np.ndarray | None = None,
    progress: Progress = SILENT,
) -> np.ndarray:
    """Regress each cell on the `components`, (dates, k), over the dates on which it was observed.

    For the cells with gaps, `r` and `partial_r`, each (k, columns), are corrected in place. The
    result is the percent of the variance that each component adds, (k,).

    >>> values = np.array([[1.0, 2], [0, np.nan], [-1, -2], [3, 6], [-3, -6]])
    >>> r = np.array([[1.0, 0]])
    >>> variance = correct_for_gaps(Series.from_array(values), values[:, :1], r)
    >>> r.round(6).tolist(), variance.round(4).tolist()
    ([[1.0, 1.0]], [100.0])
    """
    design = unit_columns(components)
    basis = np.linalg.qr(design)[0].T
    regress_block = partial(_regress_block, design, basis, series.shares, progress)
    explained = np.zeros(len(basis))
    total = 0.0
    uncorrected_count = 0
    for result in series.map(regress_block, progress.still()):
        explained += result.explained
        total += result.total
        for correction in result.corrections:
            r[:, correction.columns] = correction.r
            if partial_r is not None:
                valid = ~np.isnan(correction.partial_r[0])
                partial_r[:, correction.columns[valid]] = correction.partial_r[:, valid]
                uncorrected_count += int(np.count_nonzero(~valid))
    if uncorrected_count:
        progress.warn(
            f"{uncorrected_count:,} cells have too few observed dates for {len(basis)} components, "
            "so their loadings rest on filled values too. Lower `count`."
        )
    return 100 * explained / total


def _regress_block(
    design: np.ndarray, basis: np.ndarray, shares: np.ndarray, progress: Progress, block: Stored
) -> _BlockResult:
    """Project a block's complete columns on the `basis`, and regress each of the others."""
    shares = shares[block.span]
    gaps = block.gaps()
    is_complete = np.ones(len(shares), bool) if gaps is None else ~gaps.any(axis=0)
    projections = product(basis.astype(np.float32), block.values.compress(is_complete, axis=1))
    explained = (projections.astype(np.float64) ** 2 * shares[is_complete]).sum(axis=1)
    total = (block.squares * shares)[is_complete].sum()
    if gaps is None:
        return _BlockResult(explained, total, [])

    corrections = []
    incomplete = np.flatnonzero(~is_complete)
    values_per_column = max(len(design), len(basis) ** 2)
    for chunk in chunk_slices(len(incomplete), values_per_column):
        progress.check()
        columns = incomplete[chunk]
        values = block.values.take(columns, axis=1).astype(np.float64)
        fits = _regress_with_gaps(design, values, gaps.take(columns, axis=1))
        explained += (fits.explained * shares[columns]).sum(axis=1)
        total += (fits.total * shares[columns]).sum()
        corrections.append(_Correction(block.span.start + columns, fits.r, fits.partial_r))
    return _BlockResult(explained, total, corrections)


def _regress_with_gaps(design: np.ndarray, values: np.ndarray, gaps: np.ndarray) -> Regressions:
    """Regress `values`, (dates, columns), on the `design`, (dates, k), outside their `gaps`.

    The sums of squares are scaled up to the whole record, so that a cell's gaps do not lessen its
    weight.
    """
    centred = Block(np.empty(0), values, gaps).centred()
    observed = (~gaps).T.astype(np.float64)
    date_counts = observed.sum(axis=1)
    design_sums = product(observed, design)
    normals = centre_normals(normal_matrices(design, observed), design_sums, date_counts)
    moments = product(design.T, centred.values)
    fits = solve_regressions(normals, moments, centred.squares, date_counts)
    scale = len(design) / date_counts
    return fits._replace(explained=fits.explained * scale, total=fits.total * scale)


def centre_normals(normals: np.ndarray, sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Turn each column's Σ d dᵀ, (columns, k, k), into that about the mean of d, in place.

    sums: Σ d, (columns, k). counts: (columns,), the number or the total weight of the cases.
    """
    means = sums / counts[:, None]
    normals -= sums[:, :, None] * means[:, None]
    return normals


def solve_regressions(
    normals: np.ndarray, moments: np.ndarray, total: np.ndarray, case_counts: np.ndarray
) -> Regressions:
    """Regress some centred columns y on k centred components D, each over its own cases.

    With the Cholesky factors DᵀD = L Lᵀ, the squares of z = L⁻¹ Dᵀy are what each component adds
    to those before it, and b = L⁻ᵀ z has the coefficients. The kit's fits do not give z.

    normals: DᵀD, (columns, k, k). moments: Dᵀy, (k, columns).
    total, case_counts: yᵀy and the number of cases, each (columns,).
    """
    count = len(moments)
    component_squares = np.einsum("cii->ic", normals)
    varies = component_squares > _ROUNDING
    r = safe_divide(moments * varies, np.sqrt(np.abs(component_squares) * total), 0.0)

    inverse_factors = np.linalg.inv(np.linalg.cholesky(normals + _RIDGE * np.eye(count)))
    z = np.einsum("cij,jc->ic", inverse_factors, moments)
    coefficients = np.einsum("cij,ic->jc", inverse_factors, z)
    inverse_diagonal = np.einsum("cij,cij->jc", inverse_factors, inverse_factors)  # of (DᵀD)⁻¹
    effects = coefficients / np.sqrt(inverse_diagonal)
    residual_squares = np.maximum(total - column_squares(z), 0)
    partial_r = partial_correlation(effects, residual_squares, total)

    too_few_cases = case_counts < count + 2
    is_collinear = inverse_diagonal.max(axis=0) > 1 / _ROUNDING
    partial_r[:, too_few_cases | is_collinear] = np.nan
    return Regressions(r, partial_r, z**2, total)
