"""Values as the levels -1 (an abnormal drop), 0 and +1 (an abnormal rise)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...errors import TeleconnectError
from ...prepare import Preparation, Preparer
from ...runtime.linalg import column_squares, safe_divide
from ...stats.detrending import ROUNDING, DeseasonDetrend
from ...stats.least_squares import centre
from ...stats.slow_change import slow_change
from ...timeline import Timeline
from .trends import NO_TREND, EventTrend

_BOUND_ROUNDING = 1e-9  # of the distance between the bounds
_FEWEST_YEARS_FOR_CYCLE = 3


def quantize(values: np.ndarray, sigma: float = 1.0) -> np.ndarray:
    """Class each value as an abnormal rise, an abnormal drop or neither (the paper's equation 1).

    The level is +1 at or above μ + kσ, -1 at or below μ - kσ, and else 0, with μ and σ the mean
    and standard deviation of its column. The paper has k = 1 and prints the lower limit as
    -(μ + σ), which is the same only where μ = 0.

    values: (dates, cells), in any units, NaN in gaps. The levels have the same shape and gaps.
    sigma: k, in standard deviations.

    >>> quantize(np.array([[7.0], [10], [11], [9], [13]]))[:, 0].tolist()
    [-1.0, 0.0, 0.0, 0.0, 1.0]
    """
    low, high = normal_bounds(values, sigma)
    return levels_between(values, low, high)


def normal_bounds(values: np.ndarray, sigma: float) -> tuple[np.ndarray, np.ndarray]:
    """The limits of normal variation, μ - kσ and μ + kσ, for each column.

    μ and σ are the mean and standard deviation (dividing by n) of the values that exist.

    values: (dates, cells), NaN in gaps. Each limit is (cells,), in the same units.
    sigma: k, in standard deviations.

    >>> [limit.tolist() for limit in normal_bounds(np.array([[1.0], [5], [np.nan]]), 1.5)]
    [[0.0], [6.0]]
    """
    if not sigma > 0:
        raise TeleconnectError(f"The threshold is {sigma:g} standard deviations. Give more than 0.")
    valid = ~np.isnan(values)
    centred, means = centre(values, valid)
    variances = safe_divide(column_squares(centred), valid.sum(axis=0), 0.0)
    half_widths = sigma * np.sqrt(variances)
    return means - half_widths, means + half_widths


def levels_between(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The level +1 at or above `high`, -1 at or below `low`, and else 0. NaN stays NaN."""
    slack = _BOUND_ROUNDING * (high - low)  # a value on a bound counts, however that was rounded
    is_high = values >= high - slack
    is_low = values <= low + slack
    levels = is_high.astype(np.float32) - is_low
    levels[np.isnan(values)] = np.nan
    return levels


def are_levels(values: np.ndarray) -> bool:
    """Whether every value that exists is -1, 0 or +1."""
    existing = values[~np.isnan(values)]
    return bool(np.isin(existing, (-1, 0, 1)).all())


class Episode(NamedTuple):
    """An unbroken run of dates at one `level`, from row `first` to row `last` inclusive."""

    first: int
    last: int
    level: int


def episodes(levels: np.ndarray, follows: np.ndarray) -> list[Episode]:
    """The runs of dates at +1, and those at -1. A gap in the dates ends a run.

    levels: (dates,). follows: (dates - 1,), flags the rows that the next follows with no gap.
    """
    ends_run = (levels[1:] != levels[:-1]) | ~follows
    breaks = (np.flatnonzero(ends_run) + 1).tolist()
    starts = [0, *breaks]
    stops = [*breaks, len(levels)]
    runs = []
    for start, stop in zip(starts, stops):
        level = levels[start]
        if abs(level) == 1:
            runs.append(Episode(start, stop - 1, int(level)))
    return runs


class DetrendingQuantizer:
    """Makes the levels for the test against chance, which have no trend and no seasonal cycle.

    Shifted events lose the trend and the seasons that the real ones share with a variable, which
    would otherwise pass for a link. So the variable loses its trend (`DeseasonDetrend`), and is
    turned into z-scores, which have no cycle in their mean or their deviation.

    The trend is a line. Where the events' own `trend` is notable it is a parabola, with their
    steps; otherwise those would take part of a true link from a short record. The cycles stay in a
    record of under three years.
    """

    def __init__(self, timeline: Timeline, trend: EventTrend = NO_TREND) -> None:
        self._timeline = timeline
        removes_cycle = False
        if timeline.dated:
            dates_per_year = len(timeline.seasons())
            removes_cycle = len(timeline) >= _FEWEST_YEARS_FOR_CYCLE * dates_per_year
        self._detrend = DeseasonDetrend(
            timeline, seasonal=removes_cycle, curved=trend.notable, steps=trend.steps
        )
        method = "zscore" if removes_cycle else "none"
        self._standardise = Preparer(Preparation(method, detrend=False, min_valid=0), timeline)

    def levels(self, values: np.ndarray, sigma: float) -> np.ndarray:
        """The levels of `values`, (dates, cells). A cell that is all cycle and trend has none."""
        levels = np.full(values.shape, np.nan, np.float32)
        if not values.size:
            return levels
        valid = ~np.isnan(values)
        valid_if_gaps = None if valid.all() else valid
        residuals = self._detrend(values, valid_if_gaps)
        total_squares = column_squares(np.nan_to_num(values))
        varies = column_squares(residuals) > ROUNDING * total_squares
        if not varies.any():
            return levels

        residuals = np.where(valid, residuals, np.nan)[:, varies]
        block = self._standardise((np.flatnonzero(varies), residuals)).block
        scores = block.values
        if block.gaps is not None:
            scores = np.where(block.gaps, np.nan, scores)
        levels[:, block.cells] = quantize(scores, sigma)
        return levels

    def of_levels(self, levels: np.ndarray) -> np.ndarray:
        """The nearest that can be done for a variable that came as `levels`, without its values.

        A level becomes 0 where its cell's trend is over halfway to it, as it is then the usual one.
        """
        if not levels.size:
            return levels
        trend = slow_change(np.nan_to_num(levels), self._timeline)
        is_usual = levels * trend > 0.5
        return np.where(is_usual, 0, levels)
