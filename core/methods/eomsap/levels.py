"""Values as the levels -1, 0 and +1, and levels as sets of dates packed into 64-bit words."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...errors import TeleconnectError
from ...prepare import Preparation, Preparer
from ...runtime.linalg import column_squares, safe_divide
from ...stats.detrending import ROUNDING, DeseasonDetrend
from ...stats.least_squares import centre
from ...stats.slow_change import slow_change
from ...timeline import Timeline
from .trends import NO_TREND, EventTrend

_BITS_IN = np.unpackbits(np.arange(2**16, dtype=np.uint16).view(np.uint8)).reshape(-1, 16)
_BITS_IN = _BITS_IN.sum(axis=1, dtype=np.uint8)


def bounds(values: np.ndarray, sigma: float) -> tuple[np.ndarray, np.ndarray]:
    """The limits of normal variation, μ - kσ and μ + kσ, for each column.

    μ and σ are the mean and standard deviation (dividing by n) of the values that exist.

    values: (dates, cells), NaN in gaps. Each limit is (cells,), in the same units.
    sigma: k, in standard deviations.

    >>> [limit.tolist() for limit in bounds(np.array([[1.0], [5], [np.nan]]), 1.5)]
    [[0.0], [6.0]]
    """
    if not sigma > 0:
        raise TeleconnectError(f"The threshold is {sigma:g} standard deviations. Give more than 0.")
    valid = ~np.isnan(values)
    centred, means = centre(values, valid)
    reach = sigma * np.sqrt(safe_divide(column_squares(centred), valid.sum(axis=0), 0.0))
    return means - reach, means + reach


def levels_between(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """+1 at or above `high`, -1 at or below `low`, else 0; NaN stays NaN."""
    slack = 1e-9 * (high - low)  # a value on the bound counts, however the bound was rounded
    levels = (values >= high - slack).astype(np.float32) - (values <= low + slack)
    levels[np.isnan(values)] = np.nan
    return levels


def quantize(values: np.ndarray, sigma: float = 1.0) -> np.ndarray:
    """Class each value as an abnormal rise, an abnormal drop or neither (the paper's equation 1).

    The level is +1 at or above μ + kσ, -1 at or below μ - kσ, and else 0, with μ and σ the mean
    and standard deviation of its column. The paper has k = 1 and prints the lower limit as
    -(μ + σ), which is the same only where μ = 0.

    values: (dates, cells), in any units, NaN in gaps. The levels have the same shape and gaps.
    sigma: k, in standard deviations.

    >>> quantize(np.array([[7.0], [10], [11], [9], [13]]))[:, 0].tolist()
    [-1.0, 0.0, 0.0, 0.0, 1.0]
    """
    return levels_between(values, *bounds(values, sigma))


class Steadying:
    """For the test against chance: takes out the trend, and the cycles of mean and deviation.

    Shifted events lose the trend and the seasons that the real ones share with a variable, which
    would otherwise pass for a link. The trend is a line. Where the events' own `trend` is notable
    it is a parabola, with their steps; otherwise those would take part of a true link from a short
    record. The cycles stay in a record of under three years.
    """

    def __init__(self, timeline: Timeline, trend: EventTrend = NO_TREND) -> None:
        cycles = timeline.dated and len(timeline) >= 3 * len(timeline.seasons())
        self._timeline = timeline
        self._detrend = DeseasonDetrend(timeline, cycles, curved=trend.notable, steps=trend.steps)
        self._standardise = Preparer(
            Preparation("zscore" if cycles else "none", False, 0), timeline
        )

    def levels(self, values: np.ndarray, sigma: float) -> np.ndarray:
        """The levels of what is left of `values`, (dates, cells). A cell with nothing has none."""
        levels = np.full(values.shape, np.nan, np.float32)
        if not values.size:
            return levels
        valid = ~np.isnan(values)
        departures = self._detrend(values, None if valid.all() else valid)
        varies = column_squares(departures) > ROUNDING * column_squares(np.nan_to_num(values))
        if varies.any():
            departures = np.where(valid, departures, np.nan)[:, varies]
            cells, scores, gaps, _ = self._standardise((np.flatnonzero(varies), departures)).block
            scores = scores if gaps is None else np.where(gaps, np.nan, scores)
            levels[:, cells] = quantize(scores, sigma)
        return levels

    def of_levels(self, levels: np.ndarray) -> np.ndarray:
        """The same for a variable that came as `levels`, whose values are lost.

        A level is dropped where its cell's trend is over halfway to it, and so is the usual one.
        """
        if not levels.size:
            return levels
        usual = slow_change(np.nan_to_num(levels), self._timeline)
        return np.where(levels * usual > 0.5, 0, levels)


def are_levels(values: np.ndarray) -> bool:
    """Whether every value that exists is -1, 0 or +1."""
    return bool(np.isin(values[~np.isnan(values)], (-1, 0, 1)).all())


def episodes(levels: np.ndarray, follows: np.ndarray) -> list[tuple[int, int, int]]:
    """Runs of one level other than 0, as (first row, last row, level).

    `follows` marks the rows that the next follows with no gap.
    """
    breaks = np.flatnonzero((levels[1:] != levels[:-1]) | ~follows) + 1
    runs = zip([0, *breaks.tolist()], [*breaks.tolist(), len(levels)])
    return [(first, end - 1, int(levels[first])) for first, end in runs if abs(levels[first]) == 1]


class DateSets(NamedTuple):
    """Each is (words, cells): the dates at +1, those at -1, and those that exist."""

    rise: np.ndarray
    drop: np.ndarray
    valid: np.ndarray

    @classmethod
    def of(cls, levels: np.ndarray) -> DateSets:
        """From `levels`, (dates, cells), with NaN in gaps. Each word holds 64 dates."""
        return cls(_pack(levels == 1), _pack(levels == -1), _pack(~np.isnan(levels)))

    def levels(self, dates: int) -> np.ndarray:
        """The inverse of `of`, for a record of so many `dates`.

        >>> DateSets.of(np.array([[1.0], [np.nan], [0], [-1]])).levels(4).ravel().tolist()
        [1.0, nan, 0.0, -1.0]
        """
        rise, drop, valid = (
            np.unpackbits(words.T.copy().view(np.uint8), axis=1)[:, :dates].T for words in self
        )
        return np.where(valid, rise.astype(np.float32) - drop, np.nan)

    def at(self, level: int) -> np.ndarray:
        """The dates at a `level` of +1 or -1. Level 0 is never an item."""
        return self.rise if level > 0 else self.drop

    def columns(self, span: slice) -> DateSets:
        """Those of a run of cells."""
        return DateSets(*(words[:, span] for words in self))

    def at_rows(self, rows: np.ndarray) -> DateSets:
        """(words, orders, cells), with the dates in each order of `rows`. Row -1 is a gap."""
        flags = np.unpackbits(np.array(self).transpose(0, 2, 1).copy().view(np.uint8), axis=2)
        flags = np.pad(flags, ((0, 0), (0, 0), (0, 1)))
        rows = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 64)), constant_values=-1)
        words = np.packbits(flags.take(rows, axis=2), axis=3).view(np.uint64)
        return DateSets(*words.transpose(0, 3, 2, 1).copy())


def _pack(flags: np.ndarray) -> np.ndarray:
    dates, cells = flags.shape
    padded = np.zeros((cells, dates + -dates % 64), bool)
    padded[:, :dates] = flags.T
    return np.ascontiguousarray(np.packbits(padded, axis=1).view(np.uint64).T)


def count_dates(words: np.ndarray) -> np.ndarray:
    """The number of dates in each cell's set."""
    if hasattr(np, "bitwise_count"):  # numpy 2
        return np.bitwise_count(words).sum(axis=0, dtype=np.int64)
    quarters = _BITS_IN[np.ascontiguousarray(words).view(np.uint16)].sum(axis=0, dtype=np.int64)
    return quarters.reshape(*words.shape[1:], 4).sum(axis=-1)
