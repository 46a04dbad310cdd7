"""Removing a series' autocorrelation before a test. Differences count steps of the calendar."""

from __future__ import annotations

import numpy as np

from ..timeline import Timeline
from .autocorrelation import lag_one_autocorrelation, previous_values
from .slopes import thinned_theil_sen_slope

CHOICES = ("auto", "none", "difference", "second difference", "trend preserving")
_DIFFERENCES = {"none": 0, "difference": 1, "second difference": 2}
_STILL_PERSISTENT = 0.5  # above this autocorrelation, differencing lowers the variance
_NEGLIGIBLE_AUTOCORRELATION = 0.05
_CONVERGED = 1e-4  # the change in the autocorrelation from one round to the next
_MOST_ROUNDS = 100


def choose_method(first: np.ndarray, second: np.ndarray, timeline: Timeline) -> str:
    """Settle 'auto': difference once, and twice if either series is still persistent after that."""
    remaining = []
    for series in (first, second):
        changes = prewhiten(series, timeline, "difference")
        remaining.append(lag_one_autocorrelation(changes, timeline))
    return "second difference" if max(remaining) > _STILL_PERSISTENT else "difference"


def prewhiten(values: np.ndarray, timeline: Timeline, method: str) -> np.ndarray:
    """Remove a series' autocorrelation, so that its dates are nearer to independent.

    'difference' gives y(t) - y(t - 1), and 'second difference' does that twice. 'trend preserving'
    gives (y(t) - c y(t - 1)) / (1 - c), with c the autocorrelation at one step of the series less
    its trend, and leaves y as it is if c is under 0.05 (Wang and Swail 2001).

    values: y, (dates of `timeline`,), NaN in gaps. The result has the same shape and units, and is
        NaN where an earlier value that it needs is missing.
    method: one of `CHOICES` other than 'auto', which `choose_method` settles.

    >>> prewhiten(np.array([1.0, 4, 9, 16]), Timeline.undated(4), "second difference").tolist()
    [nan, nan, 2.0, 2.0]
    """
    if method == "trend preserving":
        return _trend_preserving(values, timeline)
    for _ in range(_DIFFERENCES[method]):
        values = values - previous_values(values, timeline)
    return values


def _trend_preserving(values: np.ndarray, timeline: Timeline) -> np.ndarray:
    """Estimate the trend from the whitened series, and c from the detrended one, in turn."""
    time = (timeline.ticks - timeline.ticks[0]).astype(float)
    previous = previous_values(values, timeline)
    c = lag_one_autocorrelation(values, timeline)
    for _ in range(_MOST_ROUNDS):
        if c < _NEGLIGIBLE_AUTOCORRELATION:
            return values
        whitened = (values - c * previous) / (1 - c)
        slope = thinned_theil_sen_slope(time, whitened)
        last_c = c
        c = lag_one_autocorrelation(values - slope * time, timeline)
        if abs(c - last_c) < _CONVERGED:
            break
    return (values - c * previous) / (1 - c)
