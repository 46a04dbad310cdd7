"""Straight lines in time: their slope by least squares or by Theil and Sen, and Kendall's tau."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..runtime.blocks import chunk_slices
from ..runtime.linalg import column_squares, product, safe_divide

_PAIRS_AT_ONCE = 2**18  # they stay in the processor's cache
_MOST_SEN_POINTS = 1500
_LEAST_YEAR_SQUARES = 0.25  # two different years give at least a half; less is rounding


def least_squares_slopes(values: np.ndarray) -> np.ndarray:
    """The change of each series from one row to the next: Σ t y / Σ t², with t centred.

    values: y, (evenly spaced dates, series), with NaN in gaps. A single value gives NaN.

    >>> least_squares_slopes(np.array([[1.0], [np.nan], [5], [7]])).round(6).tolist()
    [2.0]
    """
    valid = ~np.isnan(values)
    counts = valid.sum(axis=0)
    rows = np.arange(len(values))[:, None]
    time = rows * valid  # zero in the gaps, which so add nothing to any sum
    mean_time = safe_divide(time.sum(axis=0), counts, 0.0)
    time = (time - mean_time) * valid
    products = (time * np.where(valid, values, 0.0)).sum(axis=0)
    return safe_divide(products, column_squares(time))


class Lines(NamedTuple):
    """Least-squares lines, `means` + `slopes` (year - `centres`), one for each fold and cell.

    Each field is (folds, cells). Where no cell has a gap, those that depend only on the years
    have one column.

    counts: the training years that have a value. centres: their mean.
    year_squares: Σ (year - centre)² over them.
    """

    means: np.ndarray
    slopes: np.ndarray
    counts: np.ndarray
    centres: np.ndarray
    year_squares: np.ndarray

    def at(self, fold: int, years: np.ndarray) -> np.ndarray:
        """The values of one fold's lines in these years, (years, cells)."""
        return self.means[fold] + self.slopes[fold] * (years[:, None] - self.centres[fold])


def fit_lines(
    years: np.ndarray, values: np.ndarray, gaps: np.ndarray | None, training: np.ndarray
) -> Lines:
    """Each cell's least-squares line through the training years of each fold.

    The slope is that of `least_squares_slopes`. Here it comes from raw sums, so that a few matrix
    products serve all the folds of a cross-validation. A single year gives a slope of 0.

    values: (years, cells), and 0 in the `gaps`. training: (folds, years), flags.

    >>> years, values = np.arange(2001, 2005), np.array([[1.0], [3], [5], [0]])
    >>> lines = fit_lines(years, values, None, np.array([[True, True, True, False]]))
    >>> lines.at(0, years).round(6).ravel().tolist()
    [1.0, 3.0, 5.0, 7.0]
    """
    origin = years.mean()  # sums of squares about the year 0 would lose digits
    elapsed = years - origin
    flags = training.astype(float)
    valid = np.ones((len(years), 1)) if gaps is None else 1.0 - gaps

    # A product with the flags is a sum over each fold's training years. t is `elapsed`.
    counts = np.maximum(product(flags, valid), 1)  # n
    centres = product(flags * elapsed, valid) / counts  # t̄
    sums = product(flags, values)  # Σ y
    # Σ (t - t̄)² = Σ t² - n t̄², and Σ (t - t̄) y = Σ t y - t̄ Σ y.
    year_squares = product(flags * elapsed**2, valid) - counts * centres**2
    cross_products = product(flags * elapsed, values) - centres * sums

    has_slope = year_squares > _LEAST_YEAR_SQUARES
    slopes = cross_products / np.where(has_slope, year_squares, np.inf)
    means = sums / counts
    return Lines(means, slopes, counts, centres + origin, year_squares)


def theil_sen_slopes(values: np.ndarray) -> np.ndarray:
    """The Theil-Sen slope of each series: the median of (yⱼ - yᵢ) / (j - i) over all pairs of rows.

    The estimator is from Theil (1950) and Sen (1968).

    values: y, (evenly spaced dates, series), with NaN in gaps. A single value gives NaN.

    >>> theil_sen_slopes(np.array([[0.0, 1, 2, 9, 4]]).T).tolist()
    [1.0]
    """
    earlier, later = np.triu_indices(len(values), 1)  # the rows i and j of every pair with i < j
    intervals = later - earlier
    counts = (~np.isnan(values)).sum(axis=0)
    pair_counts = counts * (counts - 1) // 2
    medians = np.empty(values.shape[1])
    for span in chunk_slices(len(medians), len(earlier), _PAIRS_AT_ONCE):
        series = np.ascontiguousarray(values[:, span].T)
        slopes = (series.take(later, axis=1) - series.take(earlier, axis=1)) / intervals
        slopes.sort(axis=1)  # NaN goes last
        # The median is the mean of the two middle slopes, which are one if their number is odd.
        lower_middle = (pair_counts[span] - 1) // 2
        upper_middle = pair_counts[span] // 2
        middles = np.column_stack([lower_middle, upper_middle])
        middle_slopes = np.take_along_axis(slopes, middles, axis=1)
        medians[span] = middle_slopes.mean(axis=1)
    return medians


def thinned_theil_sen_slope(time: np.ndarray, values: np.ndarray) -> float:
    """The Theil-Sen slope of one series at any times, on up to 1,500 evenly spread points.

    It is for a daily record, whose pairs are too many for `theil_sen_slopes`.

    time, values: (dates,), with NaN in the gaps of the values. Under two values give 0.
    """
    from scipy.stats import theilslopes

    rows = np.flatnonzero(~np.isnan(values))
    stride = len(rows) // _MOST_SEN_POINTS + 1
    rows = rows[::stride]
    if len(rows) < 2:
        return 0.0
    slope, *_ = theilslopes(values[rows], time[rows])
    return float(slope)


def kendall_tau(values: np.ndarray, tolerance: np.ndarray | float) -> np.ndarray:
    """Kendall's tau of each series with time: (rising pairs - falling pairs) / all pairs.

    The measure is from Kendall (1938). There is no correction for ties, which neither rise nor
    fall.

    values: (dates, series), with NaN in gaps.
    tolerance: (series,), the difference up to which two values are tied.
    """
    score = np.zeros(values.shape[1])
    for lag in range(1, len(values)):
        changes = values[lag:] - values[:-lag]
        rising = (changes > tolerance).sum(axis=0)
        falling = (changes < -tolerance).sum(axis=0)
        score += rising - falling
    counts = (~np.isnan(values)).sum(axis=0)
    pair_counts = counts * (counts - 1) / 2
    return safe_divide(score, pair_counts)
