"""What the rule for undeclared codes needs to know of a variable, gathered window by window.

A *window* is any part of the variable. A *blank* map is 0 in every cell that has a value.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

END_VALUES = 20  # different values that are counted exactly at each end of the range
_SAMPLE_VALUES = 200_000
_THINNED_VALUES = 10_000
# For steps of years, seasons, months, 16 days, half months, dekads, 8 days, weeks, 5 days and days.
_DATES_PER_YEAR = (1, 4, 12, 23, 24, 36, 46, 365.25 / 7, 73, 360, 365, 365.25)
_MAX_YEAR_SHARE = 0.8  # of the record; a longer year leaves too little overlap to compare
_MIN_DICE_INDEX = 0.9
_MIN_RECURRENCES = 3
_QUICK_LOOK_CELLS = 60  # of each map; a copy of more would strain the memory budget on long records
_LONG_BLANK_RUN = 12  # maps in a row
_SUDDEN_SHARE = 0.25  # of the usual magnitude; a map with more beside a blank one has not faded
_MIN_BLANK_CELLS = 4  # a map with fewer values cannot be called blank


class Occurrence(NamedTuple):
    """How often a value occurs, and the positions of its first and last date."""

    times: int
    first: int
    last: int

    def plus(self, other: Occurrence) -> Occurrence:
        """Combine it with the same value's occurrence in another window."""
        first = min(self.first, other.first)
        last = max(self.last, other.last)
        return Occurrence(self.times + other.times, first, last)


class WindowTally(NamedTuple):
    """The little that a survey needs of one window, which another process can work out.

    dates, columns: the window's rows and columns in the survey's sample.
    sample: its values there.
    ends: the occurrence of each of its lowest and highest different values.
    """

    dates: np.ndarray
    columns: np.ndarray
    sample: np.ndarray
    ends: dict[float, Occurrence]

    @classmethod
    def of(
        cls, values: np.ndarray, dates: np.ndarray, cells: np.ndarray, stride: int
    ) -> WindowTally:
        """Tally a window as in `Survey.add`, for a survey that samples every `stride`th cell."""
        ends = {}
        for value, rows in _outermost_values(values):
            first = int(dates[rows].min())
            last = int(dates[rows].max())
            ends[value] = Occurrence(len(rows), first, last)
        sampled = cells % stride == 0
        return cls(dates, cells[sampled] // stride, values[:, sampled], ends)


class Survey:
    """The outermost values of a variable, and the whole series of some evenly spread cells.

    Neither depends on how the variable is cut into windows, nor on their order.

    dates, cells: how many the variable has.

    `ends` has the occurrence of its lowest and its highest `END_VALUES` different values, and the
    sample takes every `stride`th cell.
    """

    def __init__(self, dates: int, cells: int) -> None:
        self.dates = dates
        self.ends: dict[float, Occurrence] = {}
        self.stride = odd_stride(dates * cells, _SAMPLE_VALUES)
        sampled_cells = len(range(0, cells, self.stride))
        self._sample = np.full((dates, sampled_cells), np.nan)

    @classmethod
    def of(cls, values: np.ndarray) -> Survey:
        """Survey a whole array, (dates, ...), that has NaN where it is known to be missing."""
        table = values.reshape(len(values), -1)
        dates, cells = table.shape
        survey = cls(dates, cells)
        survey.add(table, np.arange(dates), np.arange(cells))
        return survey

    def add(self, values: np.ndarray, dates: np.ndarray, cells: np.ndarray) -> None:
        """Count a window, (dates, cells). `dates` and `cells` are its positions in the variable."""
        self.include(WindowTally.of(values, dates, cells, self.stride))

    def include(self, tally: WindowTally) -> None:
        """Count a window from its tally."""
        self._sample[np.ix_(tally.dates, tally.columns)] = tally.sample
        for value, occurrence in tally.ends.items():
            earlier = self.ends.get(value)
            self.ends[value] = occurrence if earlier is None else earlier.plus(occurrence)
        for value in sorted(self.ends)[END_VALUES:-END_VALUES]:
            del self.ends[value]

    def distinct(self) -> np.ndarray:
        """The different values in ascending order: all those at the ends, and a sample between."""
        return np.union1d(self._sample[np.isfinite(self._sample)], list(self.ends))

    def share_between(self, first: float, second: float) -> float:
        """The share, from 0 to 1, of the sample's values other than 0 that lie between two limits.

        The limits are included, and may come in either order.
        """
        values = self._sample[np.isfinite(self._sample) & (self._sample != 0)]
        low = min(first, second)
        high = max(first, second)
        inside = (values >= low) & (values <= high)
        return float(inside.sum() / max(len(values), 1))

    def is_regular(self, value: float, codes: Sequence[float]) -> bool:
        """Whether a value keeps to its places and times of year, as land and dry seasons do.

        That is so if, nine times in ten, it is in the same cells many years later, at the
        same time of year. A stretch of blank maps is like the next date and the next year, but not
        like that. Dates that hold one of the `codes` tell nothing.
        """
        present = self._sample == value
        known = ~np.isnan(self._sample) & ~np.isin(self._sample, codes)
        has_map = known.any(axis=1)
        blank = has_map & (present == known).all(axis=1)
        # Blank maps must recur by themselves, or the zeros of land would outvote them.
        has_long_blank_run = longest_run(blank[has_map]) >= _LONG_BLANK_RUN
        if has_long_blank_run and not _recurs_yearly(blank, has_map):
            return False
        return _recurs_yearly(present, known)

    def blank_stretch(self) -> int:
        """The length of the longest run of blank maps, if nature cannot explain it; otherwise 0.

        Dry spells come in all lengths, so there would be shorter runs too. A dry season comes back
        each year. Polar night sets in by degrees, so the maps beside it are nearly 0.
        """
        cell_counts = (~np.isnan(self._sample)).sum(axis=1)
        has_map = cell_counts >= _MIN_BLANK_CELLS
        absolute_sums = np.nansum(np.abs(self._sample), axis=1)
        magnitudes = absolute_sums / np.maximum(cell_counts, 1)  # each map's mean absolute value
        if _recurs_yearly(has_map & (magnitudes == 0), has_map):
            return 0
        magnitudes = magnitudes[has_map]
        blank = magnitudes == 0
        lengths = _run_lengths(blank)
        if blank.all() or not blank.any() or lengths.min() < _LONG_BLANK_RUN:
            return 0
        before_blank = np.append(blank[1:], False)
        after_blank = np.append(False, blank[:-1])
        largest_beside_blank = magnitudes[before_blank | after_blank].max()
        usual_magnitude = np.median(magnitudes[~blank])
        is_sudden = largest_beside_blank > _SUDDEN_SHARE * usual_magnitude
        return int(lengths.max()) if is_sudden else 0


def _recurs_yearly(present: np.ndarray, known: np.ndarray) -> bool:
    """Whether a pattern of flags, (dates, ...), is the same some whole years later.

    The step is not known here, so every usual length of a year is tried. Two lags must agree, of
    about a half and a third of the record, as one may do so by chance.
    """
    dates = len(present)
    for dates_per_year in _DATES_PER_YEAR:
        if dates_per_year > _MAX_YEAR_SHARE * dates:
            continue
        lags_in_years = [max(dates / parts // dates_per_year, 1) for parts in (2, 3)]
        lags = [round(dates_per_year * years) for years in lags_in_years]
        if all(_agrees_at_lag(present, known, lag) for lag in lags):
            return True
    return False


def _agrees_at_lag(present: np.ndarray, known: np.ndarray, lag: int) -> bool:
    """Whether Dice's index, 2 |A and B| / (|A| + |B|), of a pattern and its lag reaches 0.9.

    Only pairs of values that are both `known` count.
    """
    earlier = (present[:-lag] & known[lag:]).sum()
    later = (known[:-lag] & present[lag:]).sum()
    both = (present[:-lag] & present[lag:]).sum()
    is_alike = 2 * both >= _MIN_DICE_INDEX * (earlier + later)
    return bool(earlier >= _MIN_RECURRENCES and is_alike)


def may_hold_blank_stretch(window: np.ndarray) -> bool:
    """A quick look at some maps, (dates, ...): whether they have blank ones, and no short run."""
    cell_count = window[0].size if window.size else 0
    if cell_count < _MIN_BLANK_CELLS:
        return False
    stride = odd_stride(cell_count, _QUICK_LOOK_CELLS)
    cells = np.arange(0, cell_count, stride)
    positions = np.unravel_index(cells, window.shape[1:])
    dates_last = np.moveaxis(window, 0, -1)  # a view; reshaping the window might copy it
    sample = dates_last[positions].T
    is_zero = sample == 0
    blank = is_zero.any(axis=1) & (is_zero | np.isnan(sample)).all(axis=1)
    # A run at either end may go on in the next window, so its length tells nothing.
    lengths = _run_lengths(blank)
    if blank[0]:
        lengths = lengths[1:]
    if blank[-1]:
        lengths = lengths[:-1]
    return bool(blank.any() and (lengths >= _LONG_BLANK_RUN).all())


def _run_lengths(flags: np.ndarray) -> np.ndarray:
    """The length of each run of true values, in order."""
    padded = np.concatenate([[False], flags, [False]])
    # Between two successive false values lies a run of true ones, which may be empty.
    false_positions = np.flatnonzero(~padded)
    lengths = np.diff(false_positions) - 1
    return lengths[lengths > 0]


def longest_run(flags: np.ndarray) -> int:
    """The greatest number of true values in a row."""
    return int(_run_lengths(flags).max(initial=0))


def odd_stride(count: int, sample_size: int) -> int:
    """A stride that takes roughly `sample_size` of `count` items.

    It is odd, so as not to follow one column of a grid.
    """
    return (count // sample_size) | 1  # setting the lowest bit adds 1 to an even number


def thinned(values: np.ndarray) -> np.ndarray:
    """An evenly spread sample of an array of any size, flattened, with only its finite values."""
    stride = odd_stride(values.size, _THINNED_VALUES)
    sample = values.ravel("K")[::stride]  # in the order of memory, which avoids a copy
    return sample[np.isfinite(sample)]


def _outermost_values(values: np.ndarray) -> list[tuple[float, np.ndarray]]:
    """The lowest and the highest different values, each with the row of every occurrence."""
    sample = np.unique(thinned(values))
    is_candidate = np.isfinite(values)
    if len(sample) > 2 * END_VALUES:  # which spares sorting all that lies between
        is_candidate &= (values < sample[END_VALUES]) | (values > sample[-END_VALUES - 1])
    rows = np.nonzero(is_candidate)[0]
    candidates = values[is_candidate]
    distinct = np.unique(candidates)
    ends = np.union1d(distinct[:END_VALUES], distinct[-END_VALUES:])
    return [(float(value), rows[candidates == value]) for value in ends]
