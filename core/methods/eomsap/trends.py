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
_FEWEST_DATES = 3


class EventTrend(NamedTuple):
    """How the series behind the events changes over the record.

    percent: of its variance that is a trend, a curve or a step, by `trend_percent`.
    steps: the ticks at which it jumps abruptly to a new level, if that share is `notable`.
    """

    percent: float = 0.0
    steps: tuple[int, ...] = ()

    @classmethod
    def of(cls, values: np.ndarray, timeline: Timeline) -> EventTrend:
        """The trend of an index, or of a sample of cells that each have their own events.

        Several cells give the mean of their percents, and the steps of their mean series.

        values: (dates of `timeline`, series), with NaN in gaps.
        """
        valid = ~np.isnan(values)
        date_has_values = valid.any(axis=1)
        series_has_values = valid.any(axis=0)
        if date_has_values.sum() < _FEWEST_DATES:
            return cls()
        timeline = timeline.take(date_has_values)
        values = values[date_has_values][:, series_has_values]
        anomalies = np.nan_to_num(values - np.nanmean(values, axis=0))
        percent = float(trend_percent(anomalies, timeline).mean())
        if not cls(percent).notable:
            return cls(percent)
        mean_series = anomalies.mean(axis=1, keepdims=True)
        steps = DeseasonDetrend.for_test(timeline, mean_series).steps
        return cls(percent, steps)

    @property
    def notable(self) -> bool:
        """Whether high and low events are to a large degree just early and late dates."""
        return self.percent >= NOTABLE_PERCENT

    def words(self, name: str) -> str:
        """The warning for a `notable` trend in the series of this `name`."""
        return (
            f"{self.percent:.0f}% of the variance of {name} is a trend or a step over the period, "
            "so its high and low events partly stand for early and late years. Any variable that "
            "has a trend too will seem to follow them."
        )


NO_TREND = EventTrend()
