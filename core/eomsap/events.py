"""The core item: an index as El Niño (+1), neutral (0) and La Niña (-1)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import TeleconnectError
from ..runtime.progress import SILENT, Progress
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
    return events
