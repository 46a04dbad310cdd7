"""Preparing an index as a stack is prepared, so that like is correlated with like."""

from __future__ import annotations

import numpy as np

from ..errors import TeleconnectError
from ..prepare import Preparation
from ..runtime.linalg import column_squares, ratio
from ..stats.memory import Departures
from ..timeline import Timeline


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

    valid, departures = ~np.isnan(values), Departures(timeline)
    counts, terms = valid.sum(axis=0), departures.freedom - 2
    left = column_squares(departures(values, valid))
    whole = column_squares(Departures(timeline, seasonal=False)(values, valid))
    noise = ratio(left, counts - departures.freedom)
    chance = fdtrc(terms, counts - departures.freedom, ratio(whole - left, terms * noise, np.inf))
    return (noise < 0.9 * ratio(whole, counts - 2)) & (chance < 0.001)
