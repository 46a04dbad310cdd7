"""Naming the line, curve or step that a series follows in time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..runtime.linalg import safe_divide
from ..timeline import Timeline
from .polynomials import polynomial_basis
from .step_change import SHORTEST_LEVEL, best_shared_step

TREND_SHARE = 0.5  # of a series' variance; one that time explains so well is called a trend
_SLOPE_R = 0.4  # |r| with time; the two halves of ENSO in ERA5 have 0.46 and 0.50
_FEWEST_DATES = 10  # a line explains half of fewer random values too often
# In a shorter record, one El Niño and one La Niña would pass for a curve or a step.
_FEWEST_DATES_TO_BEND = 20
_FEWEST_YEARS_TO_BEND = 10
_BETTER = 0.1  # of the variance; what a curve or a step must explain beyond a simpler shape


class TimeShape(NamedTuple):
    """How a series follows time.

    r: its correlation with time.
    shape: 'line', 'curve' (a parabola) or 'step', whichever describes it best.
    share: the part of its variance that this shape explains, from 0 to 1.
    step_date: for a step, the first date at the new level.
    is_trend: whether the shape explains `TREND_SHARE` or more, in a record long enough to tell.
    has_slope: whether a straight line is a marked part of it, if not the most.
    """

    r: float
    shape: str
    share: float
    step_date: str = ""
    is_trend: bool = False
    has_slope: bool = False

    def words(self) -> str:
        """A clause about the series, such as 'it rises with time (r = 0.97)'."""
        if self.shape == "line":
            direction = "rises" if self.r > 0 else "falls"
            return f"it {direction} with time (r = {self.r:.2f})"
        course = f"a step in {self.step_date}" if self.shape == "step" else "a curve in time"
        return f"{course} makes up {self.share:.0%} of it"


def time_shape(values: np.ndarray, timeline: Timeline) -> TimeShape:
    """Fit a line, a parabola and one step to a series, (dates,), by least squares, and choose one.

    They are tried in that order. A shape replaces the best so far if it explains a tenth more of
    the variance, or is the first to explain half. This rule is our own. It describes the series,
    and tests nothing: slow noise can follow time too.

    >>> years = Timeline.starting("1981", "year", 40)
    >>> time_shape(np.arange(40) // 30, years).words()
    'a step in Jan-Dec 2011 makes up 100% of it'
    """
    centred = values - values.mean()
    unit = safe_divide(centred, np.linalg.norm(centred), 0.0)
    basis = polynomial_basis(timeline, 2)
    coefficients = basis @ unit
    r = float(coefficients[1])
    best = TimeShape(r, "line", float(coefficients[1] ** 2))
    if _is_long_enough_to_bend(timeline):
        curve_share = float(np.sum(coefficients[1:] ** 2))
        if _is_clearly_better(curve_share, best.share):
            best = TimeShape(r, "curve", curve_share)
        row, step_share = best_shared_step(unit[:, None], basis[:1], SHORTEST_LEVEL)
        if _is_clearly_better(step_share, best.share):
            best = TimeShape(r, "step", step_share, timeline.words(row))
    is_trend = best.share >= TREND_SHARE and len(timeline) >= _FEWEST_DATES
    has_slope = abs(r) >= _SLOPE_R and (is_trend or len(timeline) >= _FEWEST_DATES_TO_BEND)
    return best._replace(is_trend=is_trend, has_slope=has_slope)


def _is_clearly_better(share: float, simpler_share: float) -> bool:
    return share > simpler_share + _BETTER or simpler_share < TREND_SHARE <= share


def _is_long_enough_to_bend(timeline: Timeline) -> bool:
    """Whether a curve or a step is tried. `slow_change` has another limit, and compares the two."""
    if len(timeline) < _FEWEST_DATES_TO_BEND:
        return False
    return not timeline.dated or np.ptp(timeline.axis()) >= _FEWEST_YEARS_TO_BEND
