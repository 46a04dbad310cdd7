"""The core item: an index as high events (+1), neutral dates (0) and low events (-1)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...errors import TeleconnectError
from ...prepare import FEWEST_DATES, Preparation
from ...runtime.progress import SILENT, Progress
from ...timeline import Timeline
from .levels import are_levels, bounds, levels_between


@dataclass(frozen=True, eq=False)
class Events:
    """An index, its levels, and the bounds at or past which it is an event."""

    name: str
    values: np.ndarray
    levels: np.ndarray
    low: float
    high: float

    def count(self, event: int) -> int:
        """The number of dates, not of episodes, at the level `event`."""
        return int((self.levels == event).sum())

    def require_some(self) -> None:
        """Refuse an index that is neutral throughout, as it leaves nothing to mine."""
        if not self.count(1) and not self.count(-1):
            raise TeleconnectError(
                f"'{self.name}' has no events in the period: it stays between {self.low:.3g} and "
                f"{self.high:.3g}. Lower `index_sigma`, or use a longer period."
            )


def prepared_index(
    name: str,
    values: np.ndarray,
    timeline: Timeline,
    preparation: Preparation,
    progress: Progress = SILENT,
) -> np.ndarray:
    """An index, (dates,), less what the `preparation` takes from a stack, and in its own units.

    Levels stay as they are. So does the seasonal cycle of an index that is undated, or too short to
    show one. It warns where a cycle that stays would make most of the events.

    >>> seasons = Timeline.starting("2001-01", "season", 8)
    >>> prepared_index("T", np.array([1.0, 5, 9, 5, 3, 5, 7, 5]), seasons, Preparation()).tolist()
    [-1.0, 0.0, 1.0, 0.0, 1.0, 0.0, -1.0, 0.0]
    """
    present = ~np.isnan(values)
    if are_levels(values) or present.sum() < FEWEST_DATES or not np.ptp(values[present]):
        return values
    dates, own = timeline.take(present), values[present, None]
    wanted = preparation.method != "none"
    repeats = dates.dated and len(dates) >= 2 * len(dates.seasons())

    def less(cycle: bool, trend: bool) -> np.ndarray:
        fit = Preparation("anomalies" if cycle else "none", trend, 0).fit(own, dates)
        return fit.apply(own, dates).values[:, 0] if len(fit.cells) else np.zeros(len(own))

    if wanted and dates.dated and not repeats:
        progress.warn(f"'{name}' covers under two years, so it keeps any seasonal cycle.")
    if not wanted and repeats and _mostly_cycle(own, less(True, False), len(dates.seasons())):
        progress.warn(
            f"'{name}' is mostly its seasonal cycle, so its events are mostly seasons. Remove the "
            "cycle with `preparation.method`, or use an index of anomalies."
        )
    cycle, trend = wanted and repeats, preparation.detrend
    if not cycle and not trend:
        return values
    lost = " and ".join(["its seasonal cycle"] * cycle + ["its trend"] * trend)
    prepared = values.astype(float)
    prepared[present] = less(cycle, trend)
    if not prepared[present].any():
        raise TeleconnectError(f"'{name}' is nothing but {lost}. Choose an index that has events.")
    progress.log(f"'{name}' is taken less {lost}.")
    return prepared


def _mostly_cycle(values: np.ndarray, anomalies: np.ndarray, seasons: int) -> bool:
    """Whether the cycle has over half of the variance, beyond the share that fitting it takes."""
    return bool(anomalies.var() < 0.5 * (1 - seasons / len(values)) * values.var())


def classify(
    name: str,
    values: np.ndarray,
    sigma: float = 1.0,
    threshold: float | None = None,
    progress: Progress = SILENT,
) -> Events:
    """Class each date of an index as an event of either sign, or neutral (section 2.3).

    The level is +1 at or above μ + kσ and -1 at or below μ - kσ, with μ and σ the index's mean and
    standard deviation. An index of only -1, 0 and +1 is taken as levels already.

    values: (dates,), NaN in gaps.
    sigma: k, in standard deviations.
    threshold: in the index's units. If it is given, the limits are ±threshold instead.

    >>> classify("ONI", np.array([-1.2, -0.1, 0.5, 0.4]), threshold=0.5).levels.tolist()
    [-1.0, 0.0, 1.0, 0.0]
    """
    present = values[~np.isnan(values)]
    if threshold is not None and threshold <= 0:
        raise TeleconnectError(
            f"`threshold` is {threshold:g}. Give more than 0, or leave it unset."
        )
    if not len(present):
        raise TeleconnectError(f"'{name}' has no values in the period. Choose another period.")
    if threshold is None and are_levels(present):
        progress.log(f"'{name}' holds only -1, 0 and +1, which are taken as its events.")
        threshold = 1.0
    if threshold is None:
        low, high = bounds(values[:, None], sigma)
    else:
        low, high = np.array([[-threshold], [threshold]])
    levels = levels_between(values[:, None], low, high)[:, 0]
    events = Events(name, values, levels, float(low[0]), float(high[0]))
    progress.log(
        f"{name}: {events.count(1)} dates at or above {events.high:.3g} and {events.count(-1)} at "
        f"or below {events.low:.3g}, of {len(present)}."
    )
    if len(present) > 1 and len(present) in (events.count(1), events.count(-1)):
        progress.warn(f"Every date of '{name}' is the same event. Use an index of anomalies.")
    return events
