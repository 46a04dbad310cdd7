"""Abrupt and lasting changes of level, found by trying every date at once.

There are four searches, for four questions.

    fitted_steps       What does each series' best step look like? Ordinary least squares.
    best_shared_step   At which date do many series jump together, beyond a trend? The same.
    find_step          Has one series a step at all? It estimates the noise's autocorrelation.
    step_fits          How strong is a step in each year of many series? The noise is a known AR(1).
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..runtime.linalg import column_squares, product, project_out, safe_divide

SHORTEST_LEVEL = 0.1  # of the dates; a briefer level at either end is an event, and not a step
FEWEST_BESIDE_STEP = 3  # years before the year of a step, and after it, in `step_fits`

# The t that a step needs, from so many dates. Tuned on the calibration's synthetic noises. A step
# that is taken for real by mistake costs a test little, and one that is missed makes a false link,
# so the bar is low: 5 to 45% of records without a step pass it. In a short one it is higher.
_LEAST_T = {0: 5.0, 20: 3.5, 100: 4.0}
_FURTHER_T = 1.0  # added once a step has been found, so that a slow swing is not made a staircase
_EXACT_T = 1e4  # a step and nothing else, which leaves no errors to model
_DATES_PER_COEFFICIENT = 30  # of the autoregression
_MOST_COEFFICIENTS = 12
_LEAST_STEP_SQUARES = 1e-6  # a step that the trend leaves less of is part of the trend
_ROUNDING = 1e-14  # of a sum of squares; an exact step is taken to leave this much


def fitted_steps(centred: np.ndarray) -> np.ndarray:
    """Each series as two levels, split at the date that explains the most of its variance.

    With S the sum of the first k of n centred values, a step there explains S² n / (k (n - k)).
    Each level lasts at least `SHORTEST_LEVEL` of the dates, rounded down.

    centred: (dates, series), with no mean and no gaps. The result has that shape.
    """
    count = len(centred)
    margin = max(int(SHORTEST_LEVEL * count), 1)
    splits = np.arange(margin, count - margin + 1)
    sums = np.cumsum(centred, axis=0)[splits - 1]
    size_products = splits * (count - splits)
    best = (sums**2 / size_products[:, None]).argmax(axis=0)
    split = splits[best]
    sum_before = sums[best, np.arange(centred.shape[1])]
    is_before = np.arange(count)[:, None] < split
    return np.where(is_before, sum_before / split, -sum_before / (count - split))


def best_shared_step(
    values: np.ndarray, basis: np.ndarray, shortest: float = 0
) -> tuple[int, float]:
    """The row from which one step explains most of all the series, and the squares it explains.

    With s the step, 0 before row t and 1 from it, and y a series' residual from the `basis`, the
    step explains (Σ s y)² / |s - Qᵀ Q s|² of that series.

    values: (dates, series). basis: Q, (terms, dates), orthonormal, which includes the constant.
    shortest: the least share of the dates that each level must last.

    >>> best_shared_step(np.array([[0.0, 0, 0, 2]]).T, np.full((1, 4), 0.5))
    (3, 3.0)
    """
    count = len(values)
    rows = np.arange(count)
    sums = _sums_onwards(project_out(basis, values))
    basis_sums = np.cumsum(basis[:, ::-1], axis=1)[:, ::-1]
    step_squares = count - rows - column_squares(basis_sums)
    allowed = np.minimum(rows, count - rows) >= shortest * count
    allowed &= step_squares > _LEAST_STEP_SQUARES
    explained = safe_divide(column_squares(sums.T), step_squares * allowed, 0.0)
    return int(explained.argmax()), float(explained.max())


def _sums_onwards(values: np.ndarray) -> np.ndarray:
    """For each row, the sum from it to the last: the product with a step that starts there."""
    return np.cumsum(values[::-1], axis=0)[::-1]


class _Step(NamedTuple):
    """The first `row` of the new level, its t statistic, and what the fit leaves of the series."""

    row: int
    t: float
    errors: np.ndarray


def find_step(residuals: np.ndarray, basis: np.ndarray, further: bool = False) -> int | None:
    """The row at which a series jumps to a new level, or None if it does not.

    The model is x(t) = trend + b [t ≥ τ] + e(t), with autoregressive errors e. The date τ is first
    found by ordinary least squares, and the autoregression is fitted to what that leaves. Both
    sides are then filtered by it and fitted again (feasible generalised least squares), so that a
    slow swing, which the series' own past foretells, does not count as a step. The t that b needs
    is our own choice: 4, or 3.5 under 100 dates, or 5 under 20.

    residuals: (dates,), which have lost their mean and the `basis`.
    basis: (dates, terms), the trend.
    further: whether the `basis` already holds a step. Another needs a t that is larger by 1.

    >>> time = np.arange(60.0)
    >>> noise, line = np.sin(time**2), (time - time.mean())[:, None]
    >>> find_step(noise, line), find_step(noise + 4 * (time >= 20), line)
    (None, 20)
    """
    count = len(residuals)
    design = np.column_stack([np.ones(count), basis])
    ordinary = _best_filtered_step(residuals, design, np.ones(1))
    if ordinary.t > _EXACT_T:
        return ordinary.row
    generalised = _best_filtered_step(residuals, design, _whitening_filter(ordinary.errors))
    least_t = _LEAST_T[max(dates for dates in _LEAST_T if dates <= count)]
    if further:
        least_t += _FURTHER_T
    return generalised.row if generalised.t >= least_t else None


def _best_filtered_step(series: np.ndarray, design: np.ndarray, weights: np.ndarray) -> _Step:
    """The step that fits best once the series, the design and the step are filtered by `weights`.

    With F the filter and s a step, (Fs)·z = s·(Fᵀz), so cumulative sums give all dates at once.
    """
    count = len(series)
    margin = max(count // 20, len(weights) + 2)  # a level needs some dates, or it is an outlier

    def filtered(values: np.ndarray) -> np.ndarray:
        return np.convolve(values, weights, "valid")

    def product_with_each_step(values: np.ndarray) -> np.ndarray:
        return np.cumsum(np.convolve(values[::-1], weights))[::-1]

    filtered_design = np.column_stack([filtered(column) for column in design.T])
    trend, _ = np.linalg.qr(filtered_design)

    def detrended(values: np.ndarray) -> np.ndarray:
        coefficients = product(trend.T, values[:, None])
        return values - product(trend, coefficients)[:, 0]

    target = detrended(filtered(series))
    step_response = np.convolve(np.ones(count), weights)[:count]
    squares_in_trend = sum(product_with_each_step(term) ** 2 for term in trend.T)
    step_squares = np.cumsum(step_response**2)[::-1] - squares_in_trend
    products = product_with_each_step(target)
    is_distinct = step_squares > _LEAST_STEP_SQUARES
    explained = safe_divide(products**2, step_squares * is_distinct, 0.0)
    row = margin + int(explained[margin : count - margin + 1].argmax())

    step = detrended(filtered(1.0 * (np.arange(count) >= row)))
    height = safe_divide(products[row], step_squares[row], 0.0)
    errors = target - step * height
    degrees_of_freedom = len(errors) - design.shape[1] - 1
    variance = errors @ errors / degrees_of_freedom
    t = np.sqrt(safe_divide(explained[row], variance, np.inf))
    return _Step(row, float(t), errors)


def _whitening_filter(errors: np.ndarray) -> np.ndarray:
    """The weights 1, -φ₁, … -φₚ of an autoregression, fitted by the Yule-Walker equations."""
    from scipy.linalg import solve_toeplitz

    count = len(errors)
    order = int(np.clip(count // _DATES_PER_COEFFICIENT, 1, _MOST_COEFFICIENTS))
    sums = np.empty(order + 1)
    for lag in range(order + 1):
        sums[lag] = errors[lag:] @ errors[: count - lag]
    coefficients = solve_toeplitz(sums[:-1], sums[1:])
    return np.append(1, -coefficients)


class StepFits(NamedTuple):
    """For each year in which a step may fall, (years less 2 × `FEWEST_BESIDE_STEP`, series).

    t: Student's statistic of the rise, with n - 3 degrees of freedom.
    residual_squares: the sum of the squares of the whitened residuals.
    """

    t: np.ndarray
    residual_squares: np.ndarray


def step_fits(values: np.ndarray, autocorrelation: float) -> StepFits:
    """Fit a step in every year, by generalised least squares in AR(1) noise.

    The fit has one level before the step's year and one after it. That year has its own, as a step
    seldom falls on 1 January. With D those three terms, P the noise's inverse covariance and
    L Lᵀ = Dᵀ P D, the fit explains |z|² of yᵀ P y, where z = L⁻¹ Dᵀ P y. The last element of z,
    over the residuals' deviation, is the t of the rise.

    values: y, (successive years, series), each series of unit length.
    autocorrelation: that of the noise, between one year and the next.
    """
    precision, whiteners = _step_model(len(values), autocorrelation)
    weighted = product(precision, values)
    z = whiteners @ _step_sums(weighted)
    total = (values * weighted).sum(axis=0)
    residual_squares = np.maximum(total - (z**2).sum(axis=1), _ROUNDING)
    degrees_of_freedom = len(values) - 3
    t = z[:, -1] / np.sqrt(residual_squares / degrees_of_freedom)
    return StepFits(t, residual_squares)


def _step_sums(values: np.ndarray) -> np.ndarray:
    """Dᵀ values for each year of a step: the sums over all years, over it, and over those after."""
    years = np.arange(FEWEST_BESIDE_STEP, len(values) - FEWEST_BESIDE_STEP)
    onwards = _sums_onwards(values)
    totals = onwards[np.zeros_like(years)]
    return np.stack([totals, values[years], onwards[years + 1]], axis=1)


@lru_cache(maxsize=64)
def _step_model(count: int, autocorrelation: float) -> tuple[np.ndarray, np.ndarray]:
    """P, and L⁻¹ for each year of a step, as in `step_fits`, for a record of `count` years."""
    innovations = np.eye(count) - autocorrelation * np.eye(count, k=-1)
    innovations[0, 0] = np.sqrt(1 - autocorrelation**2)
    precision = product(innovations.T, innovations)
    designs = _step_sums(np.eye(count)).transpose(0, 2, 1)
    normal_matrices = _step_sums(precision) @ designs
    return precision, np.linalg.inv(np.linalg.cholesky(normal_matrices))
