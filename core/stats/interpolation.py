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
    # Each value is given its row and each gap 0, so the running maximum is the last row with a
    # value. Before a cell's first value it is row 0, which is then NaN.
    nearest_rows = np.where(np.isnan(values), 0, rows)
    nearest_rows = np.maximum.accumulate(nearest_rows)
    neighbours = np.take_along_axis(values, nearest_rows, axis=0).astype(np.float64)
    distances = np.abs(ticks[:, None] - ticks[nearest_rows])
    return _Neighbours(neighbours, distances)


def _both_sides(values: np.ndarray, ticks: np.ndarray) -> tuple[_Neighbours, _Neighbours]:
    """The nearest values before each date, and those after it."""
    before = _neighbours_before(values, ticks)
    # What comes after a date comes before it in the reversed record.
    backwards = _neighbours_before(values[::-1], ticks[::-1])
    after = _Neighbours(backwards.values[::-1], backwards.distances[::-1])
    return before, after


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

    Let r be the cell's correlation between successive dates, held from 0 to 0.999, and x and y the
    anomalies a steps before the gap and b steps after it. The expected value is

        (rᵃ (1 - r²ᵇ) x + rᵇ (1 - r²ᵃ) y) / (1 - r²ᵃ⁺²ᵇ).

    So it is nearly a straight line where anomalies last, as under a trend, and nearly zero where
    they do not, as in rain. A side with no value counts as infinitely far away.

    anomalies: (dates, cells), with NaN in gaps. steps: (dates,), the time counted in steps.
    """
    # This r is that of `lag_one_by_pairs`, except that a zero is a value here and a gap there. An
    # anomaly can be exactly zero, as in a month that is dry in every year.
    centred = np.nan_to_num(anomalies)
    paired = ~np.isnan(anomalies[1:] + anomalies[:-1])  # a sum is NaN if either date is a gap
    earlier = centred[:-1] * paired
    later = centred[1:] * paired
    r = uncentred_correlations(earlier, later)
    r = np.clip(r, 0, _MOST_AUTOCORRELATION)

    before, after = _both_sides(anomalies, steps)
    r_a = _correlation_with(before, r)
    r_b = _correlation_with(after, r)
    numerator = r_a * (1 - r_b**2) * np.nan_to_num(before.values)
    numerator += r_b * (1 - r_a**2) * np.nan_to_num(after.values)
    expected = safe_divide(numerator, 1 - (r_a * r_b) ** 2)
    return np.where(np.isnan(anomalies), expected, anomalies)


def _correlation_with(neighbours: _Neighbours, r: np.ndarray) -> np.ndarray:
    """Each date's correlation with its neighbour d steps away, rᵈ; 0 if it has no neighbour."""
    has_none = np.isnan(neighbours.values)
    return np.where(has_none, 0.0, r**neighbours.distances)
