"""The line, curve or step that a series follows in time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..runtime.linalg import column_squares, project_out, safe_divide
from ..timeline import Timeline

TREND_SHARE = 0.5  # of a series' variance; one that time explains so well is called a trend
_SLOPE_R = 0.4  # |r| with time; the two halves of ENSO in ERA5 have 0.46 and 0.50
_FEWEST_DATES = 10  # a line explains half of fewer random values too often
# In a shorter record, one El Niño and one La Niña would pass for a curve or a step.
_FEWEST_DATES_TO_BEND = 20
_FEWEST_YEARS_TO_BEND = 10
_BETTER = 0.1  # of the variance; what a curve or a step must explain beyond a simpler shape
_SHORTEST_LEVEL = 0.1  # of the record; a briefer level at either end is an event, and not a step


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
            return f"it {'rises' if self.r > 0 else 'falls'} with time (r = {self.r:.2f})"
        course = f"a step in {self.step_date}" if self.shape == "step" else "a curve in time"
        return f"{course} makes up {self.share:.0%} of it"


def time_shape(values: np.ndarray, timeline: Timeline) -> TimeShape:
    """Fit a line, a parabola and one step to a series, (dates,), by least squares.

    This describes the series, and tests nothing: slow noise can follow time too.

    >>> years = Timeline.starting("1981", "year", 40)
    >>> time_shape(np.arange(40) // 30, years).words()
    'a step in Jan-Dec 2011 makes up 100% of it'
    """
    centred = values - values.mean()
    unit = safe_divide(centred, np.linalg.norm(centred), 0.0)
    basis = polynomial_basis(timeline, 2)
    along = basis @ unit
    best = TimeShape(float(along[1]), "line", float(along[1] ** 2))
    if _long_enough_to_bend(timeline):
        curve_share = float(np.sum(along[1:] ** 2))
        if curve_share > best.share + _BETTER or best.share < TREND_SHARE <= curve_share:
            best = TimeShape(best.r, "curve", curve_share)
        row, step_share = best_step(unit[:, None], basis[:1], _SHORTEST_LEVEL)
        if step_share > best.share + _BETTER or best.share < TREND_SHARE <= step_share:
            best = TimeShape(best.r, "step", step_share, timeline.words(row))
    is_trend = best.share >= TREND_SHARE and len(timeline) >= _FEWEST_DATES
    has_slope = abs(best.r) >= _SLOPE_R and (is_trend or len(timeline) >= _FEWEST_DATES_TO_BEND)
    return best._replace(is_trend=is_trend, has_slope=has_slope)


def _long_enough_to_bend(timeline: Timeline) -> bool:
    if len(timeline) < _FEWEST_DATES_TO_BEND:
        return False
    return not timeline.dated or np.ptp(timeline.axis()) >= _FEWEST_YEARS_TO_BEND


def polynomial_basis(timeline: Timeline, degree: int) -> np.ndarray:
    """(degree + 1, dates): the powers of time from 0, made orthonormal in turn."""
    time = timeline.axis() - timeline.axis().mean()
    powers = np.vander(time / np.abs(time).max(), degree + 1, increasing=True)
    q, r = np.linalg.qr(powers)
    return (q * np.where(np.diag(r) < 0, -1, 1)).T


def best_step(values: np.ndarray, basis: np.ndarray, shortest: float = 0) -> tuple[int, float]:
    """The row from which one step explains most of all the series, and the squares it explains.

    With s the step, 0 before row t and 1 from it, and y a series' residual from the `basis`, the
    step explains (Σ s y)² / |s - Qᵀ Q s|² of that series.

    values: (dates, series). basis: Q, (terms, dates), orthonormal, which includes the constant.
    shortest: the least share of the dates that each level must last.

    >>> best_step(np.array([[0.0, 0, 0, 2]]).T, np.full((1, 4), 0.5))
    (3, 3.0)
    """
    count = len(values)
    rows = np.arange(count)
    sums = np.cumsum(project_out(basis, values)[::-1], axis=0)[::-1]
    basis_sums = np.cumsum(basis[:, ::-1], axis=1)[:, ::-1]
    squared_lengths = count - rows - column_squares(basis_sums)
    allowed = (np.minimum(rows, count - rows) >= shortest * count) & (squared_lengths > 1e-6)
    explained = safe_divide(column_squares(sums.T), squared_lengths * allowed, 0.0)
    return int(explained.argmax()), float(explained.max())
