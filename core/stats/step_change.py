"""Finding an abrupt and lasting change of level in a series that has autocorrelation."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..runtime.linalg import product, safe_divide

# The t that a step needs, from so many dates. Tuned on the calibration's synthetic noises. A step
# that is taken for real by mistake costs a test little, and one that is missed makes a false link,
# so the bar is low: 5 to 45% of records without a step pass it. In a short one it is higher.
_LEAST_T = {0: 5.0, 20: 3.5, 100: 4.0}
_FURTHER_T = 1.0  # added once a step has been found, so that a slow swing is not made a staircase
_DATES_PER_COEFFICIENT = 30
_MOST_COEFFICIENTS = 12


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
    slow swing, which the series' own past foretells, does not count as a step.

    residuals: (dates,), which have lost their mean and the `basis`.
    basis: (dates, terms), the trend.
    further: whether the `basis` already holds a step.

    >>> time = np.arange(60.0)
    >>> noise, line = np.sin(time**2), (time - time.mean())[:, None]
    >>> find_step(noise, line), find_step(noise + 4 * (time >= 20), line)
    (None, 20)
    """
    design = np.column_stack([np.ones(len(residuals)), basis])
    first = _best_step(residuals, design, np.ones(1))
    if first.t > 1e4:  # a step and nothing else leaves no errors to model
        return first.row
    step = _best_step(residuals, design, _whitening_filter(first.errors))
    least = _LEAST_T[max(dates for dates in _LEAST_T if dates <= len(residuals))]
    if further:
        least += _FURTHER_T
    return step.row if step.t >= least else None


def _best_step(series: np.ndarray, design: np.ndarray, weights: np.ndarray) -> _Step:
    """The step that fits best once the series, the design and the step are filtered by `weights`.

    With F the filter and s a step, (Fs)·z = s·(Fᵀz), so cumulative sums give all dates at once.
    """
    count = len(series)
    edge = max(count // 20, len(weights) + 2)  # a level needs some dates, or it is an outlier

    def filtered(values: np.ndarray) -> np.ndarray:
        return np.convolve(values, weights, "valid")

    def with_each_step(values: np.ndarray) -> np.ndarray:
        return np.cumsum(np.convolve(values[::-1], weights))[::-1]

    trend = np.linalg.qr(np.column_stack([filtered(column) for column in design.T]))[0]

    def detrended(values: np.ndarray) -> np.ndarray:
        return values - product(trend, product(trend.T, values[:, None]))[:, 0]

    target = detrended(filtered(series))
    response = np.convolve(np.ones(count), weights)[:count]
    squares = np.cumsum(response**2)[::-1] - sum(with_each_step(term) ** 2 for term in trend.T)
    sums = with_each_step(target)
    explained = safe_divide(sums**2, squares * (squares > 1e-6), 0.0)
    row = edge + int(explained[edge : count - edge + 1].argmax())
    step = detrended(filtered(1.0 * (np.arange(count) >= row)))
    errors = target - step * safe_divide(sums[row], squares[row], 0.0)
    variance = errors @ errors / (len(errors) - design.shape[1] - 1)
    return _Step(row, float(np.sqrt(safe_divide(explained[row], variance, np.inf))), errors)


def _whitening_filter(errors: np.ndarray) -> np.ndarray:
    """1, -φ₁, … -φₚ of an autoregression, by the Yule-Walker equations."""
    from scipy.linalg import solve_toeplitz

    order = int(np.clip(len(errors) // _DATES_PER_COEFFICIENT, 1, _MOST_COEFFICIENTS))
    sums = np.array([errors[lag:] @ errors[: len(errors) - lag] for lag in range(order + 1)])
    return np.append(1, -solve_toeplitz(sums[:-1], sums[1:]))
