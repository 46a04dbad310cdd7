"""The part of a series that is a trend, a curve or a step, to tell it from a teleconnection.

Any two places that both warm are correlated, though neither varies with the other. A method that
keeps the trend in its fit uses this to say which of its results are no more than that.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..runtime.linalg import column_squares, product, safe_divide
from ..timeline import Timeline

MOSTLY_PERCENT = 50  # from this share on, a result is called a shared trend
FEWEST_YEARS_TO_BEND = 20  # in fewer, one long El Niño or La Niña can pass for a curve or a step
_SHORTEST_SIDE = 0.1  # of the dates, before and after a step


def trend_basis(ticks: np.ndarray, degree: int, steps: Sequence[int] = ()) -> np.ndarray:
    """Orthonormal columns, (dates, terms), with a mean of zero, that span a trend.

    degree: 1 for a line, 2 for a parabola.
    steps: the ticks from which the series may have a new level.

    >>> np.abs(trend_basis(np.arange(3), 1)).round(3).ravel().tolist()
    [0.707, 0.0, 0.707]
    """
    time = (ticks - ticks.mean()) / (np.ptp(ticks) or 1)
    powers = np.vander(time, degree + 1, increasing=True)
    basis, _ = np.linalg.qr(np.column_stack([powers, *(ticks >= step for step in steps)]))
    return basis[:, 1:]


def slow_change(values: np.ndarray, timeline: Timeline) -> np.ndarray:
    """Each column's least-squares parabola or single step, whichever fits it better.

    A record of under `FEWEST_YEARS_TO_BEND` years gets a straight line. Either fit is a projection,
    so its sum of squares is the variance that it explains.

    values: (dates, series), with no gaps. The result has that shape, and a mean of zero.

    >>> jump = np.repeat([[0.0], [4.0]], [15, 5], axis=0)
    >>> slow_change(jump, Timeline.starting("2001", "year", 20))[[0, -1], 0].round(6).tolist()
    [-1.0, 3.0]
    """
    centred = values - values.mean(axis=0, dtype=np.float64)
    may_bend = _is_long_enough_to_bend(timeline)
    basis = trend_basis(timeline.ticks, 2 if may_bend else 1)
    curve = product(basis, product(basis.T, centred))
    if not may_bend:
        return curve
    step = _best_step(centred)
    return np.where(column_squares(step) > column_squares(curve), step, curve)


def trend_percent(values: np.ndarray, timeline: Timeline) -> np.ndarray:
    """(series,): the percent of each column's variance in its `slow_change`; 0 if it is constant.

    >>> trend_percent(np.arange(5.0)[:, None], Timeline.undated(5)).round().tolist()
    [100.0]
    """
    variance = column_squares(values - values.mean(axis=0))
    return 100 * safe_divide(column_squares(slow_change(values, timeline)), variance, 0.0)


def _is_long_enough_to_bend(timeline: Timeline) -> bool:
    """An undated record is taken as monthly, which errs towards the line."""
    if not timeline.dated:
        return len(timeline) >= 12 * FEWEST_YEARS_TO_BEND
    return timeline.dates[-1].year - timeline.dates[0].year + 1 >= FEWEST_YEARS_TO_BEND


def _best_step(centred: np.ndarray) -> np.ndarray:
    """The means before and after the date that explains the most of each column's variance.

    With S the sum of the first k of n centred values, a step there explains S² n / (k (n - k)).
    """
    count = len(centred)
    margin = max(int(_SHORTEST_SIDE * count), 1)
    splits = np.arange(margin, count - margin + 1)
    sums = np.cumsum(centred, axis=0)[splits - 1]
    best = (sums**2 / (splits * (count - splits))[:, None]).argmax(axis=0)
    split = splits[best]
    sum_before = sums[best, np.arange(centred.shape[1])]
    is_before = np.arange(count)[:, None] < split
    return np.where(is_before, sum_before / split, -sum_before / (count - split))
