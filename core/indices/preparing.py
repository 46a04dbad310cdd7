"""Preparing an index as a stack is prepared, so that like is correlated with like."""

from __future__ import annotations

import numpy as np

from ..errors import TeleconnectError
from ..prepare import FEWEST_DATES, Preparation
from ..runtime.linalg import column_squares, safe_divide
from ..stats.detrending import DeseasonDetrend
from ..stats.smooth_cycle import cycle_of
from ..timeline import Timeline

# A series this close to having no cycle or trend did not get so by chance: they were removed.
_NO_CYCLE = 0.01  # of the variance that chance would give the cycle of white noise
_NO_TREND = 1e-5  # r with time; single precision leaves about 1e-7


def prepared_like(values: np.ndarray, timeline: Timeline, preparation: Preparation) -> np.ndarray:
    """Series less what `preparation` takes from a stack, on their own dates and in their own units.

    values: (dates of `timeline`, series), NaN where missing. A series of which nothing is left
    comes back all NaN.

    >>> years, rising = Timeline.starting("2001", "year", 4), np.array([[1.0], [1], [2], [4]])
    >>> prepared_like(rising, years, Preparation("zscore", detrend=True))[:, 0].round(2).tolist()
    [0.5, -0.5, -0.5, 0.5]
    """
    if preparation.method == "none" and not preparation.detrend:
        return values
    method = "none" if preparation.method == "none" else "anomalies"
    rows, prepared = np.flatnonzero(~np.isnan(values).all(axis=1)), np.full(values.shape, np.nan)
    dates = timeline.take(rows)
    try:
        fit = Preparation(method, preparation.detrend, min_valid=0).fit(values[rows], dates)
    except TeleconnectError:  # too few dates to tell a cycle from the rest
        return prepared
    prepared[np.ix_(rows, fit.cells)] = fit.apply(values[rows], dates).values
    return prepared


def marked_cycles(values: np.ndarray, timeline: Timeline) -> np.ndarray:
    """Flags the series, (dates, series), of which the seasonal cycle is plainly part.

    It must hold a tenth of the variance more than chance would give it, and pass an F test at 0.1%.

    >>> months = Timeline.starting("2001", "month", 120)
    >>> noise = np.random.default_rng(0).standard_normal(120)
    >>> marked_cycles(np.column_stack([noise, noise + np.arange(120) % 12]), months).tolist()
    [False, True]
    """
    from scipy.special import fdtrc

    valid, departures = ~np.isnan(values), DeseasonDetrend(timeline)
    counts, terms = valid.sum(axis=0), departures.parameter_count - 2
    left = column_squares(departures(values, valid))
    whole = column_squares(DeseasonDetrend(timeline, seasonal=False)(values, valid))
    noise = safe_divide(left, counts - departures.parameter_count)
    chance = fdtrc(
        terms, counts - departures.parameter_count, safe_divide(whole - left, terms * noise, np.inf)
    )
    return (noise < 0.9 * safe_divide(whole, counts - 2)) & (chance < 0.001)


def evident_preparation(series: np.ndarray, timeline: Timeline) -> Preparation:
    """What has evidently been taken from a series, (dates,): its cycle, its trend too, or nothing.

    A table does not say how its series were made. This lets an index be prepared like a component
    wherever the two meet, so that they have one correlation.

    >>> months = Timeline.starting("2001", "month", 120)
    >>> noise = np.random.default_rng(0).standard_normal((120, 1))
    >>> anomalies = prepared_like(noise, months, Preparation("anomalies"))
    >>> [evident_preparation(series[:, 0], months).method for series in (noise, anomalies)]
    ['none', 'anomalies']
    """
    rows = np.flatnonzero(~np.isnan(series))
    if len(rows) < FEWEST_DATES or np.ptp(series[rows]) == 0:
        return Preparation("none")
    dates = timeline.take(rows)
    centred = series[rows] - series[rows].mean()
    if abs(np.corrcoef(centred, dates.ticks)[0, 1]) < _NO_TREND:
        return Preparation("anomalies" if dates.dated else "none", detrend=True)
    cycle = cycle_of(dates, seasonal=dates.dated)
    anomalies = centred[:, None].copy()
    cycle.remove_means(anomalies, None)
    share = np.sum((centred - anomalies[:, 0]) ** 2) / np.sum(centred**2)
    removed = share < _NO_CYCLE * (cycle.freedom - 1) / len(rows)
    return Preparation("anomalies" if removed else "none")
