"""How much of two series' covariance comes from a trend, or a seasonal cycle, that both have."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...stats.detrending import DeseasonDetrend
from ...stats.time_shapes import time_shape
from ...timeline import Timeline

CYCLE = "seasonal cycle"
_NOTABLE_PERCENT = 25  # of the covariance
_MOSTLY_PERCENT = 50  # of the covariance
_KINDS = {"line": "trend", "curve": "curve", "step": "step"}


class SharedChange(NamedTuple):
    """What two series have in common that is no link between them.

    kind: 'trend', 'curve', 'step' or `CYCLE`; empty if none has a part worth saying.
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
        """A sentence for the findings. It needs a `kind`."""
        cause = f"A {self.kind} in both stacks"
        if self.kind in ("curve", "step"):
            date = f" in {self.step_date}" if self.step_date else ""
            cause = f"A long-term change in both stacks, most like a {self.kind}{date},"
        return f"{cause} gives {self.percent:.0f}% of its covariance."


def shared_change(first: np.ndarray, second: np.ndarray, timeline: Timeline) -> SharedChange:
    """Split Σxy into the parts of the seasonal cycle, of the trend, and of the rest.

    The trend is what a test takes out: see `DeseasonDetrend.for_test`. It is named after the
    `time_shape` of x + y. A few values can lie on a curve by chance, so a short record's is not
    named. The split and its thresholds are our own.

    first, second: x and y, (dates,), with no mean, of one variance, and with Σxy above 0.

    >>> years, time = Timeline.starting("1981", "year", 40), np.arange(40) - 19.5
    >>> shared_change(time + np.sin(time**2), time + np.cos(time**3), years).words()
    'A trend in both stacks gives 100% of its covariance.'
    """
    both = np.column_stack([first, second])
    detrend = DeseasonDetrend.for_test(timeline, first[:, None])
    anomalies = detrend.without_cycle(both)
    total = _sum_of_products(both)
    without_cycle = _sum_of_products(anomalies)
    without_trend = _sum_of_products(detrend(both))
    cycle_percent = float(np.clip(100 * (total - without_cycle) / total, 0, 100))
    trend_percent = float(np.clip(100 * (without_cycle - without_trend) / total, 0, 100))
    if cycle_percent >= _MOSTLY_PERCENT:
        return SharedChange(CYCLE, cycle_percent, trend_percent, dominates=True)
    shape = time_shape(anomalies.sum(axis=1), timeline)
    if trend_percent < _NOTABLE_PERCENT or not (shape.is_trend or shape.has_slope):
        return SharedChange("", 0.0, trend_percent)
    dominates = shape.is_trend and trend_percent >= _MOSTLY_PERCENT
    return SharedChange(
        _KINDS[shape.shape], trend_percent, trend_percent, dominates, shape.step_date
    )


def _sum_of_products(pair: np.ndarray) -> np.floating:
    """Σxy for the two columns of (dates, 2)."""
    return pair.prod(axis=1).sum()
