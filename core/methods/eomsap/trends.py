"""Events that follow time, which make a pattern with any variable that has a trend too."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...stats.detrending import DeseasonDetrend
from ...stats.slow_change import trend_percent
from ...timeline import Timeline

# Of the variance. A rise of 2 standard deviations over the record has that much. Niño 3.4 has a
# median of 7% over 30 years, and the AMO 44%.
NOTABLE_PERCENT = 25


class EventTrend(NamedTuple):
    """How the series behind the events changes over the record.

    percent: of its variance that is a trend, a curve or a step.
    steps: the ticks at which it jumps abruptly to a new level, if that share is `notable`.
    """

    percent: float = 0.0
    steps: tuple[int, ...] = ()

    @classmethod
    def of(cls, values: np.ndarray, timeline: Timeline) -> EventTrend:
        """From `values`, (dates, series) with NaN in gaps: an index, or a sample of cells."""
        present = ~np.isnan(values).all(axis=1)
        if present.sum() < 3:
            return cls()
        timeline = timeline.take(present)
        values = values[present][:, ~np.isnan(values).all(axis=0)]
        anomalies = np.nan_to_num(values - np.nanmean(values, axis=0))
        trend = cls(float(trend_percent(anomalies, timeline).mean()))
        if not trend.notable:
            return trend
        mean_series = anomalies.mean(axis=1, keepdims=True)
        return trend._replace(steps=DeseasonDetrend.for_test(timeline, mean_series).steps)

    @property
    def notable(self) -> bool:
        """Whether high and low events are to a large degree just early and late dates."""
        return self.percent >= NOTABLE_PERCENT

    def words(self, name: str) -> str:
        """What a reader must know if it is `notable`."""
        return (
            f"{self.percent:.0f}% of the variance of {name} is a trend or a step over the period, "
            "so its high and low events partly stand for early and late years. Any variable that "
            "has a trend too will seem to follow them."
        )


NO_TREND = EventTrend()
