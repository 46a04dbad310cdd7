"""Removing a series' memory before its correlation is tested. Differences count calendar steps."""

from __future__ import annotations

import numpy as np

from ..timeline import Timeline

CHOICES = ("auto", "none", "difference", "second difference", "trend preserving")
_STILL_PERSISTENT = 0.5  # above this autocorrelation, differencing lowers the variance
_MOST_SLOPE_POINTS = 1500


def autocorrelation(values: np.ndarray, timeline: Timeline) -> float:
    """The mean of x(t) x(t + 1) over the mean of x², held within ±0.999. No pair spans a gap.

    >>> round(autocorrelation(np.array([1.0, 1, -1, -1]), Timeline.undated(4)), 3)
    0.333
    """
    if np.isnan(values).all():
        return 0.0
    centred = values - np.nanmean(values)
    products, variance = centred * _previous(centred, timeline), np.nanmean(centred**2)
    if np.isnan(products).all() or not variance:
        return 0.0
    return float(np.clip(np.nanmean(products) / variance, -0.999, 0.999))


def _previous(values: np.ndarray, timeline: Timeline) -> np.ndarray:
    return np.concatenate([[np.nan], np.where(timeline.neighbours(), values[:-1], np.nan)])


def choose(first: np.ndarray, second: np.ndarray, timeline: Timeline) -> str:
    """Difference once, and twice if either series is still persistent after that."""
    left = [
        autocorrelation(prewhiten(one, timeline, "difference"), timeline) for one in (first, second)
    ]
    return "second difference" if max(left) > _STILL_PERSISTENT else "difference"


def prewhiten(values: np.ndarray, timeline: Timeline, method: str) -> np.ndarray:
    """Remove a series' memory, so that its dates are nearer to independent.

    'difference' gives y(t) - y(t - 1), and 'second difference' does that twice. 'trend preserving'
    gives (y(t) - c y(t - 1)) / (1 - c), with c the autocorrelation at one step of the series less
    its trend, and leaves y as it is if c is under 0.05.

    values: y, (dates of `timeline`,), NaN in gaps. The result has the same shape and units, and is
        NaN where an earlier value that it needs is missing.
    method: one of `CHOICES` other than 'auto', which `choose` settles.

    >>> prewhiten(np.array([1.0, 4, 9, 16]), Timeline.undated(4), "second difference").tolist()
    [nan, nan, 2.0, 2.0]
    """
    if method == "trend preserving":
        return _trend_preserving(values, timeline)
    for _ in range(("none", "difference", "second difference").index(method)):
        values = values - _previous(values, timeline)
    return values


def _trend_preserving(values: np.ndarray, timeline: Timeline) -> np.ndarray:
    """(y[t] - c y[t-1]) / (1 - c), with c from the detrended series (Wang and Swail 2001)."""
    time, previous = (timeline.ticks - timeline.ticks[0]).astype(float), _previous(values, timeline)
    persistence = autocorrelation(values, timeline)
    for _ in range(100):
        if persistence < 0.05:
            return values
        whitened = (values - persistence * previous) / (1 - persistence)
        before = persistence
        persistence = autocorrelation(values - _median_slope(time, whitened) * time, timeline)
        if abs(persistence - before) < 1e-4:
            break
    return (values - persistence * previous) / (1 - persistence)


def _median_slope(time: np.ndarray, values: np.ndarray) -> float:
    """Sen's slope, on evenly spread points where the series is long."""
    from scipy.stats import theilslopes

    rows = np.flatnonzero(~np.isnan(values))
    rows = rows[:: len(rows) // _MOST_SLOPE_POINTS + 1]
    if len(rows) < 2:
        return 0.0
    return float(theilslopes(values[rows], time[rows])[0])
