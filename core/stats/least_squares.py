"""Ordinary least squares for many series at once, where each may lack different dates.

A series y is fitted as D b, with the least Σ (y - D b)² over the dates that it has. So b solves
the normal equations (DᵀD) b = Dᵀy. With zeros in the gaps of y, one product gives Dᵀy for all the
series, and only DᵀD differs between them.

Without gaps, make the design orthonormal and use `linalg.project_out`.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..runtime.linalg import product, safe_divide

COLLINEAR = 1e-10  # the least eigenvalue of DᵀD over the greatest, under which it is singular
_RIDGE = 1e-12  # keeps a series whose dates cannot tell the terms apart from stopping the run
_ROUNDING = 1e-10  # of a sum of squares
_RANK_TOLERANCE = 1e-7  # of the largest singular value; smaller ones count as zero


def centre(values: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column less its mean over the `valid` dates, with zero on the others; and the means.

    values: (dates, series). valid: flags, which broadcast against them.

    >>> centred, means = centre(np.array([[1.0], [9], [3]]), np.array([[True], [False], [True]]))
    >>> centred.ravel().tolist(), means.tolist()
    ([-1.0, 0.0, 1.0], [2.0])
    """
    if valid.all():
        means = values.mean(axis=0)
        return values - means, means
    filled = np.where(valid, values, 0.0)
    sums = filled.sum(axis=0)
    counts = valid.sum(axis=0)
    means = safe_divide(sums, counts, 0.0)
    centred = np.where(valid, filled - means, 0.0)
    return centred, means


def normal_matrices(design: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """DᵀD over the dates of each series, (series, terms, terms).

    design: D, (dates, terms).
    weights: (series, dates), 1.0 where the series has a value and 0.0 in its gaps.
    """
    terms = design.shape[1]
    matrices = np.empty((len(weights), terms, terms))
    for row, term in enumerate(design.T):
        # Element (i, j) is Σₜ wₜ Dₜᵢ Dₜⱼ, so one product gives row i for all the series.
        term_products = design * term[:, None]
        matrices[:, row] = product(weights, term_products)
    return matrices


def inverse_normal_matrices(design: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """(DᵀD)⁻¹ over the dates of each series, (series, terms, terms).

    It is NaN for a series that has no more dates than terms, or on whose dates the terms are
    collinear. Use this where the coefficients are reported, so that none is arbitrary.

    design: D, (dates, terms). valid: flags, (dates, series).
    """
    terms = design.shape[1]
    matrices = normal_matrices(design, valid.astype(np.float64).T)
    eigenvalues = np.linalg.eigvalsh(matrices)
    smallest = eigenvalues[:, 0]
    largest = eigenvalues[:, -1]
    has_enough_dates = valid.sum(axis=0) > terms
    solvable = has_enough_dates & (smallest > COLLINEAR * largest)
    matrices[~solvable] = np.eye(terms)  # a stand-in, as one singular matrix would stop them all
    inverses = np.linalg.inv(matrices)
    inverses[~solvable] = np.nan
    return inverses


class LeastSquaresFit(NamedTuple):
    """The `coefficients` b, (terms, series), and the `inverses` (DᵀD)⁻¹, (series, terms, terms)."""

    coefficients: np.ndarray
    inverses: np.ndarray


def fit_with_gaps(design: np.ndarray, values: np.ndarray, valid: np.ndarray) -> LeastSquaresFit:
    """Fit each series on its `valid` dates: b = (DᵀD + εI)⁻¹ Dᵀy, with ε = 10⁻¹².

    Unlike `inverse_normal_matrices` it gives every series a fit, and leaves it to the caller to
    drop those with too few dates. It suits a small design that is fitted many times, as in
    cross-validation, since it seeks no eigenvalues and forms every DᵀD in one product.

    design: D, (dates, terms). values: y, (dates, series), with zero in the gaps.
    valid: flags, (dates, series). A single column may stand for all the series.
    """
    dates, terms = design.shape
    # Element (i, j) of DᵀD is the sum of Dₜᵢ Dₜⱼ over a series' dates t. With each date's products
    # laid out in a row, the flags sum them for all the series at once.
    term_products = design[:, :, None] * design[:, None, :]
    term_products = term_products.reshape(dates, -1)
    matrices = product(valid.T.astype(float), term_products)
    matrices = matrices.reshape(-1, terms, terms)
    inverses = np.linalg.inv(matrices + _RIDGE * np.eye(terms))
    moments = product(design.T, values)  # Dᵀy
    # Each series' inverse times its own column of Dᵀy. The dots stand for the series.
    coefficients = np.einsum("...ij,j...->i...", inverses, moments)
    return LeastSquaresFit(coefficients, inverses)


def slopes_by_series(design: np.ndarray, values: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """The coefficients b, (terms, series), by a separate singular value decomposition for each.

    It is slow, but gives the shortest b where the terms are collinear, and so the right residuals.

    design: D, (dates, terms). values, valid: (dates, series).
    """
    slopes = np.empty((design.shape[1], values.shape[1]))
    for column, rows in enumerate(valid.T):
        y = values[rows, column]
        coefficients, *_ = np.linalg.lstsq(design[rows], y, rcond=_RANK_TOLERANCE)
        slopes[:, column] = coefficients
    return slopes


def dual_basis(design: np.ndarray) -> np.ndarray:
    """The transposed pseudo-inverse W of a design, (dates, terms), so that b = Wᵀy.

    Column j is also the residual e of term j on all the other terms, divided by Σ e².

    design: D, (dates, terms), with columns of about one length.
    """
    return np.linalg.pinv(design, _RANK_TOLERANCE).T


def partial_correlation(
    effects: np.ndarray, residual_squares: np.ndarray, total_squares: np.ndarray
) -> np.ndarray:
    """The correlation of each series with each term, given the others: u / sqrt(u² + Σ e²).

    It is 0 where the other terms explain everything, so that nothing is left to correlate with.

    effects: u = bⱼ / sqrt(Cⱼⱼ), (terms, series), with C = (DᵀD)⁻¹. Term j alone explains u².
    residual_squares, total_squares: Σ e² and Σ y² of the centred series, each (series,).
    """
    unexplained = effects**2 + residual_squares  # by the other terms
    has_remainder = unexplained > _ROUNDING * total_squares
    return safe_divide(effects * has_remainder, np.sqrt(unexplained), 0.0)
