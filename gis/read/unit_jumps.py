"""Telling from their values alone that files which state no unit cannot share one.

The maps must fall into a low and a high group with nothing between, in one of three ways that
weather does not. One group must also last for 12 dates on end, which no season of monthly data
does; finer data pass through the values between. The limits are judgements.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...core.errors import TeleconnectError
from ...core.io.survey import longest_run, thinned

_YEAR = 12  # dates
_ZERO_CELSIUS = 273.15
_KELVIN_JUMP = 150  # half of the way from °C to K
_NARROW_FACTOR = 8  # just under gravity, the least common factor: from height to geopotential
_WIDE_FACTOR = 100


class Level(NamedTuple):
    """The 2nd, 50th and 98th percentile of a map, without zeros, which many units share."""

    low: float
    middle: float
    high: float

    @classmethod
    def of(cls, values: np.ndarray) -> Level:
        """NaN for an empty map."""
        sample = np.sort(thinned(values))
        sample = sample[sample != 0]
        if not len(sample):
            return cls(np.nan, np.nan, np.nan)
        return cls(*(float(sample[int(share * len(sample))]) for share in (0.02, 0.5, 0.98)))

    @classmethod
    def over(cls, levels: np.ndarray) -> Level:
        """Of several maps together, from their levels, (maps, 3)."""
        return cls(levels[:, 0].min(), float(np.median(levels[:, 1])), levels[:, 2].max())

    @property
    def is_narrow(self) -> bool:
        """As pressure and kelvins are, and rain is not."""
        return 0 < self.high < 2 * self.low


class UnitWatch:
    """Looks at the maps that are read anyway, and surveys all only if two are far apart.

    labels: of the file of each date, in the order of time.
    unstated: whether that file lacks a unit.
    """

    def __init__(self, labels: Sequence[str], unstated: Sequence[bool]) -> None:
        self._labels = np.array(labels)
        self._unstated = np.array(unstated)
        self._lowest = self._highest = Level(np.nan, np.nan, np.nan)
        self._done = not any(unstated)

    def see(self, image: np.ndarray, map_of: Callable[[int], np.ndarray]) -> None:
        """Note a map, and refuse the files if their units differ. `map_of` reads a date's map."""
        if self._done or np.isnan((level := Level.of(image)).middle):
            return
        if not self._lowest.middle <= level.middle:
            self._lowest = level
        if not self._highest.middle >= level.middle:
            self._highest = level
        low = self._lowest.middle
        high = self._highest.middle
        apart = high - low > _KELVIN_JUMP or high > _NARROW_FACTOR * low > 0
        if (apart and self._highest.is_narrow) or high > _WIDE_FACTOR * low > 0:
            self._done = True
            self._judge(np.array([Level.of(map_of(date)) for date in range(len(self._labels))]))

    def _judge(self, levels: np.ndarray) -> None:
        known = ~np.isnan(levels[:, 1])
        levels = levels[known]
        labels = self._labels[known]
        unstated = self._unstated[known]
        least = levels[:, 1].min()
        most = levels[:, 1].max()
        # Halfway for a shift, and halfway on a logarithmic scale for a factor.
        for divide in ((least + most) / 2, np.sqrt(max(least, 0) * max(most, 0))):
            upper = levels[:, 1] > divide
            by_file = set(labels[upper]).isdisjoint(labels[~upper])
            in_doubt = unstated[upper].all() or unstated[~upper].all()
            if by_file and in_doubt and (cause := _cause(levels, upper)):
                low = np.flatnonzero(~upper)[0]
                high = np.flatnonzero(upper)[0]
                raise TeleconnectError(
                    f"The values of '{labels[low]}' lie near {levels[low, 1]:,.6g} and those of "
                    f"'{labels[high]}' near {levels[high, 1]:,.6g}, with no map between, and not "
                    f"every file states its unit. {cause} Bring the files to one unit, as with "
                    "the raster calculator, or state the unit in each."
                )


def _cause(levels: np.ndarray, upper: np.ndarray) -> str:
    """What sets the `upper` maps apart from the others; empty if it could be the weather."""
    runs = [longest_run(upper), longest_run(~upper)]
    if min(runs) == 0 or max(runs) < _YEAR:
        return ""
    low = Level.over(levels[~upper])
    high = Level.over(levels[upper])
    both_last = min(runs) >= _YEAR
    if low.is_narrow and high.is_narrow and high.middle > _NARROW_FACTOR * low.middle:
        scaled = True
    else:
        scaled = both_last and levels[upper, 1].min() > _WIDE_FACTOR * levels[~upper, 1].max() > 0
    if _is_kelvin_and_celsius(high, low, both_last):
        return "One seems to be in K and the other in °C."
    return "They seem to differ by a factor, as Pa and hPa do." if scaled else ""


def _is_kelvin_and_celsius(kelvin: Level, celsius: Level, both_last: bool) -> bool:
    on_earth = kelvin.low > 170 and kelvin.high < 345 and celsius.low > -100 and celsius.high < 70
    fits = celsius.low - 15 < kelvin.middle - _ZERO_CELSIUS < celsius.high + 15
    # One month of 290 mm among months of 15 mm has a wider spread, and the dry ones come near 0.
    no_wider = kelvin.high - kelvin.low < 2 * (celsius.high - celsius.low)
    like_rain = 0 < celsius.low < celsius.middle / 4
    return on_earth and fits and (both_last or (no_wider and not like_rain))
