"""The core item: an index as high events (+1), neutral dates (0) and low events (-1)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...errors import TeleconnectError
from ...prepare import FEWEST_DATES, Preparation
from ...runtime.progress import SILENT, GraveWarning, Progress
from ...timeline import Timeline
from ...units.numbers import number_words
from .levels import are_levels, levels_between, normal_bounds

_FEWEST_YEARS_FOR_CYCLE = 2


@dataclass(frozen=True, eq=False)
class Events:
    """An index that is classed into events.

    values, levels: (dates,), the index and its level of +1, 0 or -1. Both are NaN in gaps.
    low, high: the values at or past which it is an event, in its own units.
    """

    name: str
    values: np.ndarray
    levels: np.ndarray
    low: float
    high: float

    def count(self, event: int) -> int:
        """The number of dates, not of episodes, at the level `event`."""
        return int((self.levels == event).sum())

    def require_events(self) -> None:
        """Refuse an index that is neutral throughout, as it leaves nothing to mine."""
        if not self.count(1) and not self.count(-1):
            raise TeleconnectError(
                f"'{self.name}' has no events in the period: it stays between "
                f"{number_words(self.low)} and {number_words(self.high)}. Lower `index_sigma`, or "
                "use a longer period."
            )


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
    if threshold is not None and threshold <= 0:
        raise TeleconnectError(
            f"`threshold` is {threshold:g}. Give more than 0, or leave it unset."
        )
    date_count = np.count_nonzero(~np.isnan(values))
    if not date_count:
        raise TeleconnectError(f"'{name}' has no values in the period. Choose another period.")
    if threshold is None and are_levels(values):
        progress.log(f"'{name}' holds only -1, 0 and +1, which are taken as its events.")
        threshold = 1.0

    column = values[:, None]
    if threshold is None:
        low, high = normal_bounds(column, sigma)
    else:
        high = np.array([threshold])
        low = -high
    levels = levels_between(column, low, high)[:, 0]
    events = Events(name, values, levels, float(low[0]), float(high[0]))

    high_count = events.count(1)
    low_count = events.count(-1)
    progress.log(
        f"{name}: {high_count} dates at or above {number_words(events.high)} and {low_count} at "
        f"or below {number_words(events.low)}, of {date_count}."
    )
    if date_count > 1 and date_count in (high_count, low_count):
        progress.warn(
            GraveWarning(f"Every date of '{name}' is the same event. Use an index of anomalies.")
        )
    return events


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
    valid = ~np.isnan(values)
    if are_levels(values) or valid.sum() < FEWEST_DATES or not np.ptp(values[valid]):
        return values
    dates = timeline.take(valid)
    column = values[valid, None]
    removes_cycle = _should_remove_cycle(name, column, dates, preparation, progress)

    removed_parts = []
    if removes_cycle:
        removed_parts.append("its seasonal cycle")
    if preparation.detrend:
        removed_parts.append("its trend")
    if not removed_parts:
        return values
    removed = " and ".join(removed_parts)

    residuals = _residuals(column, dates, removes_cycle, preparation.detrend)
    if not residuals.any():
        raise TeleconnectError(
            f"'{name}' is nothing but {removed}. Choose an index that has events."
        )
    progress.log(f"'{name}' is taken less {removed}.")
    prepared = values.astype(float)
    prepared[valid] = residuals
    return prepared


def _should_remove_cycle(
    name: str, column: np.ndarray, dates: Timeline, preparation: Preparation, progress: Progress
) -> bool:
    """Whether the index is to lose its cycle. It warns of a cycle that stays and may mislead."""
    if not dates.dated:
        return False
    can_show_cycle = len(dates) >= _FEWEST_YEARS_FOR_CYCLE * len(dates.seasons())
    if preparation.method != "none":
        if not can_show_cycle:
            progress.warn(f"'{name}' covers under two years, so it keeps any seasonal cycle.")
        return can_show_cycle
    if can_show_cycle and _is_mostly_cycle(column, dates):
        progress.warn(
            GraveWarning(
                f"'{name}' is mostly its seasonal cycle, so its events are mostly seasons. Remove "
                "the cycle with `preparation.method`, or use an index of anomalies."
            )
        )
    return False


def _is_mostly_cycle(column: np.ndarray, dates: Timeline) -> bool:
    """Whether the cycle has over half of the variance, beyond the share that fitting it takes."""
    anomalies = _residuals(column, dates, cycle=True, trend=False)
    share_left_of_noise = 1 - len(dates.seasons()) / len(column)
    return bool(anomalies.var() < 0.5 * share_left_of_noise * column.var())


def _residuals(column: np.ndarray, dates: Timeline, cycle: bool, trend: bool) -> np.ndarray:
    """A series, (dates, 1), less its `cycle`, its `trend` or both; zeros if nothing is left."""
    method = "anomalies" if cycle else "none"
    fit = Preparation(method, detrend=trend, min_valid=0).fit(column, dates)
    if not len(fit.cells):
        return np.zeros(len(column))
    return fit.apply(column, dates).values[:, 0]
