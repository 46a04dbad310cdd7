"""What the rule for undeclared codes needs to know of a variable, gathered window by window."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

END_VALUES = 20  # different values that are counted exactly at each end of the range
_SAMPLE_VALUES = 200_000
_THINNED_VALUES = 10_000
# Dates in a year of years, seasons, months, 16 days, half months, dekads, 8 days, weeks and so on.
_YEARS = (1, 4, 12, 23, 24, 36, 46, 365.25 / 7, 73, 360, 365, 365.25)
_GLANCED_CELLS = 60  # of each map; a copy of more would strain the memory budget on long records
_LONG_BLANK = 12  # maps in a row
_LEAST_CELLS = 4  # of a map that can be called blank


class Occurrence(NamedTuple):
    """How often a value occurs, and the positions of its first and last date."""

    times: int
    first: int
    last: int


class Tally(NamedTuple):
    """The little that a survey needs of one window, which another process can work out."""

    dates: np.ndarray
    columns: np.ndarray  # of the survey's sample
    sample: np.ndarray
    ends: dict[float, Occurrence]

    @classmethod
    def of(cls, values: np.ndarray, dates: np.ndarray, cells: np.ndarray, stride: int) -> Tally:
        """Of a window, (dates, cells), in a survey that samples every `stride`th cell."""
        sampled = cells % stride == 0
        ends = {
            value: Occurrence(len(rows), int(dates[rows].min()), int(dates[rows].max()))
            for value, rows in _outermost(values)
        }
        return cls(dates, cells[sampled] // stride, values[:, sampled], ends)


class Survey:
    """The outermost values of a variable, and the whole series of some evenly spread cells.

    Neither depends on how the variable is cut into windows, nor on their order.
    """

    def __init__(self, dates: int, cells: int) -> None:
        self.dates = dates
        self.ends: dict[float, Occurrence] = {}
        self.stride = (dates * cells // _SAMPLE_VALUES) | 1  # odd, so as not to follow a column
        self._sample = np.full((dates, -(-cells // self.stride)), np.nan)

    @classmethod
    def of(cls, values: np.ndarray) -> Survey:
        """Of a whole array, (dates, ...), with NaN where it is known to be missing."""
        table = values.reshape(len(values), -1)
        survey = cls(*table.shape)
        survey.add(table, np.arange(table.shape[0]), np.arange(table.shape[1]))
        return survey

    def add(self, values: np.ndarray, dates: np.ndarray, cells: np.ndarray) -> None:
        """Count a window, (dates, cells). `dates` and `cells` are its positions in the whole."""
        self.include(Tally.of(values, dates, cells, self.stride))

    def include(self, tally: Tally) -> None:
        """Count a window from its tally."""
        self._sample[np.ix_(tally.dates, tally.columns)] = tally.sample
        for value, here in tally.ends.items():
            before = self.ends.get(value, Occurrence(0, here.first, here.last))
            self.ends[value] = Occurrence(
                before.times + here.times,
                min(before.first, here.first),
                max(before.last, here.last),
            )
        for value in sorted(self.ends)[END_VALUES:-END_VALUES]:
            del self.ends[value]

    def forget(self, values: Sequence[float]) -> None:
        """Leave out some values that have turned out to be missing."""
        self._sample[np.isin(self._sample, values)] = np.nan
        self.ends = {value: seen for value, seen in self.ends.items() if value not in values}

    def distinct(self) -> np.ndarray:
        """The different values, rising: all of them at the ends, and a sample between."""
        return np.union1d(self._sample[np.isfinite(self._sample)], list(self.ends))

    def share_between(self, first: float, second: float) -> float:
        """Of the sample's values other than 0, from 0 to 1."""
        values = self._sample[np.isfinite(self._sample) & (self._sample != 0)]
        inside = (values >= min(first, second)) & (values <= max(first, second))
        return float(inside.sum() / max(len(values), 1))

    def is_regular(self, value: float, codes: Sequence[float]) -> bool:
        """Whether a value keeps to its places and times of year, as land and dry seasons do.

        That is so if, nine times in ten, it is in the same cells many years later, at the
        same time of year. A stretch of blank maps is like the next date and the next year, but not
        like that. Dates that hold one of the `codes` tell nothing.
        """
        present = self._sample == value
        known = ~np.isnan(self._sample) & ~np.isin(self._sample, codes)
        mapped = known.any(axis=1)
        blank = mapped & (present == known).all(axis=1)
        # Blank maps must recur by themselves, or the zeros of land would outvote them.
        if longest_run(blank[mapped]) >= _LONG_BLANK and not _recurs(blank, mapped):
            return False
        return _recurs(present, known)

    def blank_stretch(self) -> int:
        """The length of a run of maps that are 0 everywhere and that nature cannot explain, or 0.

        Dry spells come in all lengths, so there would be shorter runs too. A dry season comes back
        each year. Polar night sets in by degrees, so the maps beside it are nearly 0.
        """
        known = ~np.isnan(self._sample)
        mapped = known.sum(axis=1) >= _LEAST_CELLS
        sizes = np.nansum(np.abs(self._sample), axis=1) / np.maximum(known.sum(axis=1), 1)
        yearly = _recurs(mapped & (sizes == 0), mapped)
        sizes = sizes[mapped]
        blank = sizes == 0
        lengths = _run_lengths(blank)
        if yearly or blank.all() or not blank.any() or lengths.min() < _LONG_BLANK:
            return 0
        beside = np.append(blank[1:], False) | np.append(False, blank[:-1])
        sudden = sizes[beside].max() > np.median(sizes[~blank]) / 4
        return int(lengths.max()) if sudden else 0


def _recurs(present: np.ndarray, known: np.ndarray) -> bool:
    """Whether a pattern, (dates, ...), is the same some whole years later.

    Two lags must agree, of about a half and a third of the record, as one may do so by chance.
    """
    dates = len(present)
    return any(
        all(_agrees(present, known, round(year * max(dates / part // year, 1))) for part in (2, 3))
        for year in _YEARS
        if year <= 0.8 * dates
    )


def _agrees(present: np.ndarray, known: np.ndarray, lag: int) -> bool:
    """Whether Dice's index, 2 |A and B| / (|A| + |B|), of a pattern and its lag reaches 0.9."""
    earlier = (present[:-lag] & known[lag:]).sum()
    later = (known[:-lag] & present[lag:]).sum()
    both = (present[:-lag] & present[lag:]).sum()
    return bool(earlier >= 3 and 2 * both >= 0.9 * (earlier + later))


def _run_lengths(flags: np.ndarray) -> np.ndarray:
    lengths = np.diff(np.flatnonzero(~np.concatenate([[False], flags, [False]]))) - 1
    return lengths[lengths > 0]


def may_hold_blank_stretch(window: np.ndarray) -> bool:
    """A quick look at some maps, (dates, ...): whether they have blank ones, and no short run."""
    cells = window[0].size if window.size else 0
    if cells < _LEAST_CELLS:
        return False
    places = np.unravel_index(np.arange(0, cells, (cells // _GLANCED_CELLS) | 1), window.shape[1:])
    sample = np.moveaxis(window, 0, -1)[places].T
    zero = sample == 0
    blank = zero.any(axis=1) & (zero | np.isnan(sample)).all(axis=1)
    # A run at either end may go on in the next window.
    inner = _run_lengths(blank)[int(blank[0]) : -1 if blank[-1] else None]
    return bool(blank.any() and (inner >= _LONG_BLANK).all())


def longest_run(flags: np.ndarray) -> int:
    """The most true values in a row."""
    return int(_run_lengths(flags).max(initial=0))


def thinned(values: np.ndarray) -> np.ndarray:
    """An evenly spread part of an array of any size, without its NaN."""
    part = values.ravel("K")[:: (values.size // _THINNED_VALUES) | 1]
    return part[np.isfinite(part)]


def _outermost(values: np.ndarray) -> list[tuple[float, np.ndarray]]:
    """The lowest and the highest different values, each with the row of every occurrence."""
    sample = np.unique(thinned(values))
    outer = np.isfinite(values)
    if len(sample) > 2 * END_VALUES:  # which spares sorting all that lies between
        outer &= (values < sample[END_VALUES]) | (values > sample[-END_VALUES - 1])
    rows = np.nonzero(outer)[0]
    candidates = values[outer]
    distinct = np.unique(candidates)
    ends = np.union1d(distinct[:END_VALUES], distinct[-END_VALUES:])
    return [(float(value), rows[candidates == value]) for value in ends]
