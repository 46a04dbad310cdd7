"""Preparing an index as a stack is prepared, so that like is correlated with like."""

from __future__ import annotations

import numpy as np

from ..errors import TeleconnectError
from ..prepare import FEWEST_DATES, Preparation
from ..runtime.linalg import column_squares, safe_divide
from ..stats.correlation import column_correlations
from ..stats.detrending import DeseasonDetrend
from ..stats.smooth_cycle import cycle_of
from ..stats.tails import f_upper_tail
from ..timeline import Timeline

# A series this close to having no cycle or trend did not get so by chance: they were removed.
_NO_CYCLE = 0.01  # of the variance that chance would give the cycle of white noise
_NO_TREND = 1e-5  # r with time; single precision leaves about 1e-7

# A cycle is marked if it leaves less than this share of the variance, and has a p below that.
_MARKED_VARIANCE_RATIO = 0.9
_MARKED_P = 0.001
_LINE_TERMS = 2  # a mean and a slope


def prepared_like(values: np.ndarray, timeline: Timeline, preparation: Preparation) -> np.ndarray:
    """Remove from series the seasonal cycle and the trend that `preparation` takes from a stack.

    Both are fitted to the series, on their dates. They are not standardized, so they keep their
    units.

    values: (dates of `timeline`, series), NaN where missing. A series of which nothing remains
        comes back all NaN.

    >>> years, rising = Timeline.starting("2001", "year", 4), np.array([[1.0], [1], [2], [4]])
    >>> prepared_like(rising, years, Preparation("zscore", detrend=True))[:, 0].round(2).tolist()
    [0.5, -0.5, -0.5, 0.5]
    """
    if preparation.method == "none" and not preparation.detrend:
        return values
    method = "none" if preparation.method == "none" else "anomalies"
    is_empty = np.isnan(values).all(axis=1)
    rows = np.flatnonzero(~is_empty)
    dates = timeline.take(rows)
    prepared = np.full(values.shape, np.nan)
    try:
        fit = Preparation(method, preparation.detrend, min_valid=0).fit(values[rows], dates)
    except TeleconnectError:  # too few dates to tell a cycle from the rest
        return prepared
    prepared[np.ix_(rows, fit.cells)] = fit.apply(values[rows], dates).values
    return prepared


def marked_cycles(values: np.ndarray, timeline: Timeline) -> np.ndarray:
    """Flag the series that plainly have a seasonal cycle.

    Two least-squares fits to a series' n values are compared. A straight line leaves the sum of
    squares S₀. A line and a cycle, with k terms in all, leave S₁. The cycle is marked if

    - it lowers the residual variance by a tenth, S₁ / (n - k) < 0.9 S₀ / (n - 2), and
    - F = ((S₀ - S₁) / (k - 2)) / (S₁ / (n - k)) has p < 0.001, for independent residuals.

    The two limits are ours.

    values: (dates of `timeline`, series), NaN where missing.

    >>> months = Timeline.starting("2001", "month", 120)
    >>> noise = np.random.default_rng(0).standard_normal(120)
    >>> marked_cycles(np.column_stack([noise, noise + np.arange(120) % 12]), months).tolist()
    [False, True]
    """
    valid = ~np.isnan(values)
    n = valid.sum(axis=0)
    remove_line = DeseasonDetrend(timeline, seasonal=False)
    remove_line_and_cycle = DeseasonDetrend(timeline)
    squares_about_line = column_squares(remove_line(values, valid))
    squares_about_cycle = column_squares(remove_line_and_cycle(values, valid))

    cycle_terms = remove_line_and_cycle.parameter_count - _LINE_TERMS
    degrees_of_freedom = n - remove_line_and_cycle.parameter_count
    variance_about_line = safe_divide(squares_about_line, n - _LINE_TERMS)
    variance_about_cycle = safe_divide(squares_about_cycle, degrees_of_freedom)
    explained_squares = squares_about_line - squares_about_cycle
    f = safe_divide(explained_squares, cycle_terms * variance_about_cycle, np.inf)
    p = f_upper_tail(f, cycle_terms, degrees_of_freedom)
    is_large = variance_about_cycle < _MARKED_VARIANCE_RATIO * variance_about_line
    return is_large & (p < _MARKED_P)


def evident_preparation(series: np.ndarray, timeline: Timeline) -> Preparation:
    """Infer what has been removed from a series: its cycle, its trend too, or nothing.

    A table does not say how its series were made. This lets an index be prepared like a component
    wherever the two meet, so that they have one correlation.

    The rule is ours. A series that has no correlation with time was detrended. A cycle of k terms
    holds (k - 1) / n of the variance of n values of white noise, so a series in which it holds
    less than a hundredth of that has lost its cycle.

    series: (dates of `timeline`,), NaN where missing.

    >>> months = Timeline.starting("2001", "month", 120)
    >>> noise = np.random.default_rng(0).standard_normal((120, 1))
    >>> anomalies = prepared_like(noise, months, Preparation("anomalies"))
    >>> [evident_preparation(series[:, 0], months).method for series in (noise, anomalies)]
    ['none', 'anomalies']
    """
    rows = np.flatnonzero(~np.isnan(series))
    values = series[rows]
    if len(values) < FEWEST_DATES or np.ptp(values) == 0:
        return Preparation("none")
    dates = timeline.take(rows)
    centred = values - values.mean()
    r_with_time = column_correlations(centred[:, None], dates.ticks[:, None]).item()
    if abs(r_with_time) < _NO_TREND:
        return Preparation("anomalies" if dates.dated else "none", detrend=True)

    cycle = cycle_of(dates, seasonal=dates.dated)
    anomalies = centred[:, None].copy()
    cycle.remove_means(anomalies, None)
    seasonal_part = centred - anomalies[:, 0]
    cycle_share = np.sum(seasonal_part**2) / np.sum(centred**2)
    negligible_share = _NO_CYCLE * (cycle.parameter_count - 1) / len(values)
    return Preparation("anomalies" if cycle_share < negligible_share else "none")
