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

KELVIN_JUMP = 150  # about half of the way from °C to K
NARROW_FACTOR = 8  # just under gravity, the least common factor: from height to geopotential
_WIDE_FACTOR = 100  # for values that vary widely, as rain does
_LASTING_DATES = 12
_ZERO_CELSIUS = 273.15
_KELVIN_ON_EARTH = (170, 345)
_CELSIUS_ON_EARTH = (-100, 70)
_WEATHER_MARGIN = 15  # degrees by which one group's median may lie outside the other's range


class Percentiles(NamedTuple):
    """The 2nd, 50th and 98th percentile of a map, without zeros, which many units share."""

    low: float
    median: float
    high: float

    @classmethod
    def of_map(cls, values: np.ndarray) -> Percentiles:
        """Estimate them from a sample of a map's values. They are NaN for an empty map."""
        sample = np.sort(thinned(values))
        sample = sample[sample != 0]
        if not len(sample):
            return cls(np.nan, np.nan, np.nan)
        return cls(*(float(sample[int(share * len(sample))]) for share in (0.02, 0.5, 0.98)))

    @classmethod
    def of_group(cls, percentiles: np.ndarray) -> Percentiles:
        """Combine those of several maps, (maps, 3): the lowest, the median and the highest."""
        lows, medians, highs = percentiles.T
        return cls(lows.min(), float(np.median(medians)), highs.max())

    @property
    def is_narrow(self) -> bool:
        """Whether the values are positive and within a factor of 2, as pressures and K are."""
        return 0 < self.high < 2 * self.low


class UnitJumpCheck:
    """Looks at the maps that are read anyway, and surveys all maps only if two are far apart.

    file_numbers: the file of each date, in the order of time.
    labels: for each date, that file's name, which files in several folders may share.
    lacks_unit: for each date, whether that file states no unit.
    """

    def __init__(
        self, file_numbers: Sequence[int], labels: Sequence[str], lacks_unit: Sequence[bool]
    ) -> None:
        self._file_numbers = np.array(file_numbers)
        self._labels = np.array(labels)
        self._lacks_unit = np.array(lacks_unit)
        self._lowest = Percentiles(np.nan, np.nan, np.nan)
        self._highest = Percentiles(np.nan, np.nan, np.nan)
        self._done = not any(lacks_unit)

    def observe(self, values: np.ndarray, read_map: Callable[[int], np.ndarray]) -> None:
        """Take note of a map, and refuse the files if their units turn out to differ.

        read_map: reads the map of a date, for the survey.
        """
        if self._done:
            return
        percentiles = Percentiles.of_map(values)
        if np.isnan(percentiles.median):
            return
        is_first = np.isnan(self._lowest.median)
        if is_first or percentiles.median < self._lowest.median:
            self._lowest = percentiles
        if is_first or percentiles.median > self._highest.median:
            self._highest = percentiles
        if self._extremes_are_far_apart():
            self._done = True
            survey = [Percentiles.of_map(read_map(date)) for date in range(len(self._labels))]
            self._refuse_two_units(np.array(survey))

    def _extremes_are_far_apart(self) -> bool:
        low = self._lowest.median
        high = self._highest.median
        if _exceeds_by_factor(high, low, _WIDE_FACTOR):
            return True
        far_if_narrow = high - low > KELVIN_JUMP or _exceeds_by_factor(high, low, NARROW_FACTOR)
        return far_if_narrow and self._highest.is_narrow

    def _refuse_two_units(self, percentiles: np.ndarray) -> None:
        """Split the maps into a low and a high group, and raise if units explain the split.

        percentiles: of every map, (dates, 3).
        """
        has_values = ~np.isnan(percentiles[:, 1])
        percentiles = percentiles[has_values]
        files = self._file_numbers[has_values]
        labels = self._labels[has_values]
        lacks_unit = self._lacks_unit[has_values]
        medians = percentiles[:, 1]
        # Halfway suits a shift, and halfway on a logarithmic scale suits a factor.
        halfway = (medians.min() + medians.max()) / 2
        geometric_halfway = np.sqrt(max(medians.min(), 0) * max(medians.max(), 0))
        for threshold in (halfway, geometric_halfway):
            is_high = medians > threshold
            no_file_is_split = set(files[is_high]).isdisjoint(files[~is_high])
            a_group_lacks_units = lacks_unit[is_high].all() or lacks_unit[~is_high].all()
            if not (no_file_is_split and a_group_lacks_units):
                continue
            cause = _likely_cause(percentiles, is_high)
            if cause:
                low = np.flatnonzero(~is_high)[0]
                high = np.flatnonzero(is_high)[0]
                raise TeleconnectError(
                    f"The values of '{labels[low]}' lie near {medians[low]:,.6g} and those of "
                    f"'{labels[high]}' near {medians[high]:,.6g}, with no map between, and not "
                    f"every file states its unit. {cause} Bring the files to one unit, as with "
                    "the raster calculator, or state the unit in each."
                )


def _exceeds_by_factor(high: float, low: float, factor: float) -> bool:
    """Tell whether `low` is positive, and `high` more than `factor` times as large."""
    return high > factor * low > 0


def _likely_cause(percentiles: np.ndarray, is_high: np.ndarray) -> str:
    """Say what sets the high maps apart from the others; nothing if it could be the weather."""
    longest_runs = [longest_run(is_high), longest_run(~is_high)]
    if min(longest_runs) == 0 or max(longest_runs) < _LASTING_DATES:
        return ""
    both_last = min(longest_runs) >= _LASTING_DATES
    low = Percentiles.of_group(percentiles[~is_high])
    high = Percentiles.of_group(percentiles[is_high])
    if _is_kelvin_and_celsius(high, low, both_last):
        return "One seems to be in K and the other in °C."

    both_narrow = low.is_narrow and high.is_narrow
    narrow_jump = both_narrow and high.median > NARROW_FACTOR * low.median
    medians = percentiles[:, 1]
    wide_gap = _exceeds_by_factor(medians[is_high].min(), medians[~is_high].max(), _WIDE_FACTOR)
    if narrow_jump or (both_last and wide_gap):
        return "They seem to differ by a factor, as Pa and hPa do."
    return ""


def _is_kelvin_and_celsius(kelvin: Percentiles, celsius: Percentiles, both_last: bool) -> bool:
    """Tell whether two groups of maps could be the same temperatures, in K and in °C."""
    if not (_lies_within(kelvin, *_KELVIN_ON_EARTH) and _lies_within(celsius, *_CELSIUS_ON_EARTH)):
        return False
    median_in_celsius = kelvin.median - _ZERO_CELSIUS
    if not celsius.low - _WEATHER_MARGIN < median_in_celsius < celsius.high + _WEATHER_MARGIN:
        return False
    if both_last:
        return True
    # One month of 290 mm among months of 15 mm has a wider spread, and the dry ones come near 0.
    no_wider = kelvin.high - kelvin.low < 2 * (celsius.high - celsius.low)
    like_rain = 0 < celsius.low < celsius.median / 4
    return no_wider and not like_rain


def _lies_within(percentiles: Percentiles, lowest: float, highest: float) -> bool:
    return percentiles.low > lowest and percentiles.high < highest
