"""How much of two series' covariance comes from a trend, or a seasonal cycle, that both have."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...stats.detrending import DeseasonDetrend
from ...stats.time_shapes import time_shape
from ...timeline import Timeline

CYCLE = "seasonal cycle"
_WORTH_SAYING = 25  # percent of the covariance
_MOST = 50  # percent of the covariance
_KINDS = {"line": "trend", "curve": "curve", "step": "step"}


class SharedChange(NamedTuple):
    """kind: 'trend', 'curve', 'step' or `CYCLE`; empty if none has a part worth saying.

    percent: that part of the covariance.
    trend_percent: the part that trend, curve and steps have together, however small.
    dominates: whether the two series are mostly that.
    step_date: for a step, the first date at the new level.
    """

    kind: str
    percent: float
    trend_percent: float
    dominates: bool = False
    step_date: str = ""

    def words(self) -> str:
        """A sentence, for one that has a `kind`."""
        cause = f"A {self.kind} in both stacks"
        if self.kind in ("curve", "step"):
            date = f" in {self.step_date}" if self.step_date else ""
            cause = f"A long-term change in both stacks, most like a {self.kind}{date},"
        return f"{cause} gives {self.percent:.0f}% of its covariance."


def shared_change(first: np.ndarray, second: np.ndarray, timeline: Timeline) -> SharedChange:
    """Split Σxy into the parts of the seasonal cycle, of the trend, and of the rest.

    The trend is what a test takes out: see `DeseasonDetrend.for_test`. It is named after the
    shape of x + y in time. A few values can lie on a curve by chance, so a short record's is not
    named.

    first, second: x and y, (dates,), with no mean, of one variance, and with Σxy above 0.

    >>> years, time = Timeline.starting("1981", "year", 40), np.arange(40) - 19.5
    >>> shared_change(time + np.sin(time**2), time + np.cos(time**3), years).words()
    'A trend in both stacks gives 100% of its covariance.'
    """
    both = np.column_stack([first, second])
    departures = DeseasonDetrend.for_test(timeline, first[:, None])
    anomalies = both.astype(np.float64)
    departures.cycle.remove_means(anomalies, None)
    whole, without_cycle, rest = (
        values.prod(axis=1).sum() for values in (both, anomalies, departures(both))
    )
    cycle_percent = float(np.clip(100 * (whole - without_cycle) / whole, 0, 100))
    trend_percent = float(np.clip(100 * (without_cycle - rest) / whole, 0, 100))
    if cycle_percent >= _MOST:
        return SharedChange(CYCLE, cycle_percent, trend_percent, dominates=True)
    shape = time_shape(anomalies.sum(axis=1), timeline)
    if trend_percent < _WORTH_SAYING or not (shape.is_trend or shape.has_slope):
        return SharedChange("", 0.0, trend_percent)
    dominates = shape.is_trend and trend_percent >= _MOST
    return SharedChange(
        _KINDS[shape.shape], trend_percent, trend_percent, dominates, shape.step_date
    )
