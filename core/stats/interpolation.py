"""Estimating the gaps of a series from its values before and after them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..runtime.linalg import safe_divide
from .correlation import uncentred_correlations

_MOST_AUTOCORRELATION = 0.999  # at 1 the weights are 0 / 0, and tend to those of a straight line


class _Neighbours(NamedTuple):
    """For each date and cell, the nearest value on one side, or NaN, and its distance."""

    values: np.ndarray
    distances: np.ndarray


def _neighbours_before(values: np.ndarray, ticks: np.ndarray) -> _Neighbours:
    """The nearest values at or before each date."""
    rows = np.arange(len(values))[:, None]
    nearest = np.maximum.accumulate(np.where(np.isnan(values), 0, rows))
    neighbours = np.take_along_axis(values, nearest, 0).astype(np.float64)
    return _Neighbours(neighbours, np.abs(ticks[:, None] - ticks[nearest]))


def _both_sides(values: np.ndarray, ticks: np.ndarray) -> tuple[_Neighbours, _Neighbours]:
    """The nearest values before each date, and those after it."""
    backwards = _neighbours_before(values[::-1], ticks[::-1])
    after = _Neighbours(backwards.values[::-1], backwards.distances[::-1])
    return _neighbours_before(values, ticks), after


def straight_lines(values: np.ndarray, ticks: np.ndarray) -> np.ndarray:
    """Fill each gap by linear interpolation in time. It stays NaN if either side has no value.

    values: (dates, cells), with NaN in gaps. ticks: (dates,), the time in any unit.

    >>> straight_lines(np.array([[0.0], [np.nan], [8]]), np.array([0, 1, 4])).ravel().tolist()
    [0.0, 2.0, 8.0]
    """
    before, after = _both_sides(values, ticks)
    share = safe_divide(before.distances, before.distances + after.distances, 0.0)
    return before.values + share * (after.values - before.values)


def fading_anomalies(anomalies: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Fill each gap with its expected value in a first-order autoregression.

    With r the cell's correlation between successive dates, and x and y the anomalies a steps
    before the gap and b steps after it, that is

        (rᵃ (1 - r²ᵇ) x + rᵇ (1 - r²ᵃ) y) / (1 - r²ᵃ⁺²ᵇ).

    So it is nearly a straight line where anomalies last, as under a trend, and nearly zero where
    they do not, as in rain. A side with no value counts as infinitely far away.

    anomalies: (dates, cells), with NaN in gaps. steps: (dates,), the time counted in steps.
    """
    centred = np.nan_to_num(anomalies)
    paired = ~np.isnan(anomalies[1:] + anomalies[:-1])
    earlier = centred[:-1] * paired
    later = centred[1:] * paired
    r = np.clip(uncentred_correlations(earlier, later), 0, _MOST_AUTOCORRELATION)
    before, after = _both_sides(anomalies, steps)
    fade_before = np.where(np.isnan(before.values), 0.0, r**before.distances)
    fade_after = np.where(np.isnan(after.values), 0.0, r**after.distances)
    total = fade_before * (1 - fade_after**2) * np.nan_to_num(before.values)
    total += fade_after * (1 - fade_before**2) * np.nan_to_num(after.values)
    expected = safe_divide(total, 1 - (fade_before * fade_after) ** 2)
    return np.where(np.isnan(anomalies), expected, anomalies)
