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
_MARGIN_PARTS = 20  # in `find_step`, a level lasts at least one of so many parts of the record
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
    splits = np.arange(margin, count - margin + 1)  # k
    sums = np.cumsum(centred, axis=0)[splits - 1]  # S, (splits, series)
    size_products = splits * (count - splits)
    # The factor n is the same for every split, and is left out.
    best = np.argmax(sums**2 / size_products[:, None], axis=0)

    count_before = splits[best]
    each_series = np.arange(centred.shape[1])
    sum_before = sums[best, each_series]
    level_before = sum_before / count_before
    level_after = -sum_before / (count - count_before)  # the whole series sums to 0
    is_before = np.arange(count)[:, None] < count_before
    return np.where(is_before, level_before, level_after)


def best_shared_step(
    values: np.ndarray, basis: np.ndarray, shortest: float = 0
) -> tuple[int, float]:
    """The row from which one step explains most of all the series, and the squares it explains.

    The arguments are those of `shared_step_squares`.

    >>> best_shared_step(np.array([[0.0, 0, 0, 2]]).T, np.full((1, 4), 0.5))
    (3, 3.0)
    """
    explained = shared_step_squares(values, basis, shortest)
    return int(explained.argmax()), float(explained.max())


def shared_step_squares(values: np.ndarray, basis: np.ndarray, shortest: float = 0) -> np.ndarray:
    """For each row, the squares that a step from it explains, summed over all the series.

    With s the step, 0 before row t and 1 from it, and y a series' residual from the `basis`, the
    step explains (Σ s y)² / |s - Qᵀ Q s|² of that series, by ordinary least squares.

    values: (dates, series). basis: Q, (terms, dates), orthonormal, which includes the constant.
    shortest: the least share of the dates that each level must last. Other rows get 0.
    """
    count = len(values)
    dates_before = np.arange(count)
    dates_after = count - dates_before  # which is also |s|²
    sums = _sums_onwards(project_out(basis, values))  # Σ s y, (steps, series)
    basis_sums = np.cumsum(basis[:, ::-1], axis=1)[:, ::-1]  # Q s, the same sums along its rows
    # Q is orthonormal, so |s - Qᵀ Q s|² = |s|² - |Q s|².
    step_squares = dates_after - column_squares(basis_sums)
    shorter_level = np.minimum(dates_before, dates_after)
    allowed = shorter_level >= shortest * count
    allowed &= step_squares > _LEAST_STEP_SQUARES
    return safe_divide(column_squares(sums.T), step_squares * allowed, 0.0)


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
    no_filter = np.ones(1)
    ordinary = _best_filtered_step(residuals, design, no_filter)
    if ordinary.t > _EXACT_T:
        return ordinary.row
    whitening = _whitening_filter(ordinary.errors)
    generalised = _best_filtered_step(residuals, design, whitening)
    length_class = max(dates for dates in _LEAST_T if dates <= count)
    least_t = _LEAST_T[length_class]
    if further:
        least_t += _FURTHER_T
    return generalised.row if generalised.t >= least_t else None


def _best_filtered_step(series: np.ndarray, design: np.ndarray, weights: np.ndarray) -> _Step:
    """The step that fits best once the series, the design and the step are filtered by `weights`.

    With F the filter and s a step, (Fs)·z = s·(Fᵀz), so cumulative sums give all dates at once.
    """
    count = len(series)
    # A level needs some dates, or it is an outlier.
    margin = max(count // _MARGIN_PARTS, len(weights) + 2)

    def filtered(values: np.ndarray) -> np.ndarray:
        return np.convolve(values, weights, "valid")

    def product_with_each_step(values: np.ndarray) -> np.ndarray:
        # Fᵀ is the filter run backwards in time. Summing in that direction too gives, for each
        # date, the sum from it to the last.
        backwards = np.convolve(values[::-1], weights)
        return np.cumsum(backwards)[::-1]

    filtered_design = np.column_stack([filtered(column) for column in design.T])
    trend, _ = np.linalg.qr(filtered_design)

    def detrended(values: np.ndarray) -> np.ndarray:
        coefficients = product(trend.T, values[:, None])
        return values - product(trend, coefficients)[:, 0]

    target = detrended(filtered(series))

    # For each date of a step, |Fs|² less its part in the trend. The filter's response to a step
    # is the same wherever that starts, but a later one leaves room for less of it.
    step_response = np.convolve(np.ones(count), weights)[:count]
    filtered_squares = np.cumsum(step_response**2)[::-1]
    squares_in_trend = sum(product_with_each_step(term) ** 2 for term in trend.T)
    step_squares = filtered_squares - squares_in_trend

    products = product_with_each_step(target)
    is_distinct = step_squares > _LEAST_STEP_SQUARES
    explained = safe_divide(products**2, step_squares * is_distinct, 0.0)
    within_margins = explained[margin : count - margin + 1]
    row = margin + int(within_margins.argmax())

    unit_step = np.where(np.arange(count) >= row, 1.0, 0.0)
    step = detrended(filtered(unit_step))
    height = safe_divide(products[row], step_squares[row], 0.0)
    errors = target - step * height
    degrees_of_freedom = len(errors) - design.shape[1] - 1
    variance = errors @ errors / degrees_of_freedom
    t_squared = safe_divide(explained[row], variance, np.inf)
    t = np.sqrt(t_squared)
    return _Step(row, float(t), errors)


def _whitening_filter(errors: np.ndarray) -> np.ndarray:
    """The weights 1, -φ₁, … -φₚ of an autoregression, fitted by the Yule-Walker equations."""
    from scipy.linalg import solve_toeplitz

    count = len(errors)
    order = int(np.clip(count // _DATES_PER_COEFFICIENT, 1, _MOST_COEFFICIENTS))
    sums = np.empty(order + 1)
    for lag in range(order + 1):
        sums[lag] = errors[lag:] @ errors[: count - lag]
    # With c these sums, the equations are Σⱼ φⱼ c(|k - j|) = c(k), for k from 1 to p.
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
    weighted = product(precision, values)  # P y
    z = whiteners @ _step_sums(weighted)  # (years of a step, 3 terms, series)
    total_squares = (values * weighted).sum(axis=0)  # yᵀ P y
    residual_squares = total_squares - (z**2).sum(axis=1)
    residual_squares = np.maximum(residual_squares, _ROUNDING)
    degrees_of_freedom = len(values) - 3
    t = z[:, -1] / np.sqrt(residual_squares / degrees_of_freedom)
    return StepFits(t, residual_squares)


def _step_sums(values: np.ndarray) -> np.ndarray:
    """Dᵀ values for each year of a step: the sums over all years, over it, and over those after."""
    years = np.arange(FEWEST_BESIDE_STEP, len(values) - FEWEST_BESIDE_STEP)
    onwards = _sums_onwards(values)
    totals = onwards[np.zeros_like(years)]  # the sum from row 0, once for each year
    return np.stack([totals, values[years], onwards[years + 1]], axis=1)


@lru_cache(maxsize=64)
def _step_model(count: int, autocorrelation: float) -> tuple[np.ndarray, np.ndarray]:
    """P, and L⁻¹ for each year of a step, as in `step_fits`, for a record of `count` years."""
    # This matrix turns the noise e into independent terms of equal variance: e(t) - ρ e(t - 1),
    # and sqrt(1 - ρ²) e(0) for the first year (the Prais-Winsten transformation).
    previous_year = np.eye(count, k=-1)
    innovations = np.eye(count) - autocorrelation * previous_year
    innovations[0, 0] = np.sqrt(1 - autocorrelation**2)
    precision = product(innovations.T, innovations)

    transposed_designs = _step_sums(np.eye(count))  # Dᵀ I
    designs = transposed_designs.transpose(0, 2, 1)
    normal_matrices = _step_sums(precision) @ designs  # Dᵀ P D
    factors = np.linalg.cholesky(normal_matrices)  # L
    return precision, np.linalg.inv(factors)
