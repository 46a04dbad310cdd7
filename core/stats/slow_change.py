"""The part of a series that is a trend, a curve or a step, to tell it from a teleconnection.

Any two places that both warm are correlated, though neither varies with the other. A method that
keeps the trend in its fit uses this to say which of its results are no more than that.

This gives the fitted values of many series, by the closest fit. `time_shapes` names the shape of
one series, and prefers the simpler. The rules of both are our own.

They also differ in the record that a curve or a step needs: 20 calendar years here, and there 20
dates that span 10 years. Both limits keep ENSO's swings from passing for slow change. In ten-year
windows of the ONI and the SOI, a curve or a step held half of the variance in up to 2% of the
monthly series and 20% of the series of Decembers; from 14 years on, in none. `time_shapes` judges
a few components, and can bear so rare a mistake in monthly values. This judges every cell or
region of a map, among which some would always be called a trend.
"""

from __future__ import annotations

import numpy as np

from ..runtime.linalg import column_squares, product, safe_divide
from ..timeline import Timeline
from .polynomials import trend_basis
from .step_change import fitted_steps

MOSTLY_PERCENT = 50  # from this share on, a result is called a shared trend
FEWEST_YEARS_TO_BEND = 20  # in fewer, one long El Niño or La Niña can pass for a curve or a step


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
    may_bend = _calendar_years(timeline) >= FEWEST_YEARS_TO_BEND
    basis = trend_basis(timeline.ticks, degree=2 if may_bend else 1)
    curve = product(basis, product(basis.T, centred))
    if not may_bend:
        return curve
    step = fitted_steps(centred)
    return np.where(column_squares(step) > column_squares(curve), step, curve)


def trend_percent(values: np.ndarray, timeline: Timeline) -> np.ndarray:
    """The percent of each column's variance in its `slow_change`, (series,); 0 if it is constant.

    >>> trend_percent(np.arange(5.0)[:, None], Timeline.undated(5)).round().tolist()
    [100.0]
    """
    total_squares = column_squares(values - values.mean(axis=0))
    slow_squares = column_squares(slow_change(values, timeline))
    return 100 * safe_divide(slow_squares, total_squares, 0.0)


def _calendar_years(timeline: Timeline) -> int:
    """The years from the first date's to the last's, both included.

    An undated record is taken as monthly, which errs towards the line.
    """
    if not timeline.dated:
        return len(timeline) // 12
    return timeline.dates[-1].year - timeline.dates[0].year + 1
