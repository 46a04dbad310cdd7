"""How a series correlates with its own past.

At a lag of one step there are three estimators, which differ in what they divide by.

    lag_one_autocorrelation   means of products and of squares, so gaps do not shrink it
    lag_one_by_sums           sums, the textbook form, which never exceeds 1 in size
    lag_one_by_pairs          the squares of the paired dates alone, as in Pearson's r

`interpolation.fading_anomalies` has a variant of the last, for anomalies that can be exactly zero.

At all lags there are two. `autocorrelation_by_row` counts lags in rows, as blocks of resampled
dates do, and `calendar_autocorrelation` counts them in time.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..runtime.linalg import column_products, column_squares, safe_divide
from ..timeline import Timeline

_LARGEST_LAG_ONE = 0.999  # so that 1 - r can be divided by


def previous_values(values: np.ndarray, timeline: Timeline) -> np.ndarray:
    """The value one step before each date of a series, (dates,); NaN where there is none."""
    previous = np.where(timeline.neighbours(), values[:-1], np.nan)
    return np.concatenate([[np.nan], previous])


def lag_one_autocorrelation(values: np.ndarray, timeline: Timeline) -> float:
    """The mean of x(t) x(t - 1) over the mean of x², for one series less its mean.

    No pair spans a gap. It is held within ±0.999, and is 0 with no pair or no variance.

    values: (dates,), with NaN in gaps.

    >>> round(lag_one_autocorrelation(np.array([1.0, 1, -1, -1]), Timeline.undated(4)), 3)
    0.333
    """
    if np.isnan(values).all():
        return 0.0
    centred = values - np.nanmean(values)
    products = centred * previous_values(centred, timeline)
    variance = np.nanmean(centred**2)
    if np.isnan(products).all() or not variance:
        return 0.0
    r = np.nanmean(products) / variance
    return float(np.clip(r, -_LARGEST_LAG_ONE, _LARGEST_LAG_ONE))


def lag_one_by_sums(centred: np.ndarray, follows: np.ndarray) -> np.ndarray:
    """Σ x(t) x(t - 1) / Σ x² for each series, (series,).

    centred: (dates, series), with zero in gaps.
    follows: (dates - 1,), flags the rows that the next one follows by one step.
    """
    earlier = centred[:-1]
    later = centred[1:]
    products = column_products(later[follows], earlier[follows])
    return safe_divide(products, column_squares(centred), 0.0)


def lag_one_by_pairs(centred: np.ndarray, follows: np.ndarray) -> np.ndarray:
    """Σ x(t) x(t - 1) / sqrt(Σ x(t)² Σ x(t - 1)²) for each series, over the pairs with no gap.

    The arguments are those of `lag_one_by_sums`. Every zero counts as a gap.
    """
    earlier = centred[:-1][follows]
    later = centred[1:][follows]
    # A value counts in its sum of squares only if the other one of its pair is not a gap.
    earlier_squares = column_squares(earlier * (later != 0))
    later_squares = column_squares(later * (earlier != 0))
    lengths = np.sqrt(earlier_squares * later_squares)
    products = column_products(earlier, later)
    return safe_divide(products, lengths, 0.0)


def lagged_sums(series: np.ndarray, lags: int) -> np.ndarray:
    """Σ x(t) x(t + k) along each row of (series, dates), for k from 0 to under `lags`, by FFT.

    >>> lagged_sums(np.array([[1.0, 2, 3]]), 2).round(6).tolist()
    [[14.0, 8.0]]
    """
    from scipy.fft import irfft, next_fast_len, rfft

    # The sums are the inverse transform of the power spectrum (the Wiener-Khinchin theorem). An
    # FFT takes a series to be circular, so it is padded with zeros until no lag wraps round.
    date_count = series.shape[1]
    padded_length = next_fast_len(date_count + lags, real=True)
    power = np.abs(rfft(series, padded_length)) ** 2
    sums = irfft(power, padded_length)
    return sums[:, :lags]


def autocorrelation_by_row(centred: np.ndarray) -> np.ndarray:
    """ρ(k), the mean of x(t) x(t + k) over the mean of x², for k from 0 to under n / 3 rows.

    centred: (n dates, series), with no mean. The result is (lags, series).

    >>> autocorrelation_by_row(np.array([[1.0, -1] * 3]).T).round(6).ravel().tolist()
    [1.0, -1.0]
    """
    count = len(centred)
    lags = np.arange(count // 3)
    sums = lagged_sums(centred.T, len(lags)).T
    squares = sums[0]  # lag 0
    squares = np.where(squares > 0, squares, 1)  # so that a series of zeros gets ρ = 0
    pair_counts = count - lags
    sums_to_means = count / pair_counts  # Σ x² has n terms, and the sum at lag k only n - k
    return sums / squares * sums_to_means[:, None]


def grid_positions(timeline: Timeline) -> np.ndarray:
    """The position of each date on an even grid of time, from 0.

    The spacing is the least gap between dates, but at least half the median gap. So dates at
    irregular times may share a position.
    """
    intervals = np.diff(timeline.ticks)
    spacing = 1
    if len(intervals):
        half_median = np.median(intervals) / 2
        spacing = max(intervals.min(), half_median)
    elapsed = timeline.ticks - timeline.ticks[0]
    return np.rint(elapsed / spacing).astype(np.int64)


def on_grid(values: np.ndarray, positions: np.ndarray, length: int) -> np.ndarray:
    """Series summed at their `grid_positions`, with zero elsewhere.

    values: (dates, series). The result is (series, `length`), ready for an FFT.
    """
    grid = np.zeros((values.shape[1], length), values.dtype)
    count = len(positions)
    one_date_at_each_position = positions[-1] + 1 == count and np.diff(positions).all()
    if one_date_at_each_position:
        grid[:, :count] = values.T
        return grid
    is_new_position = np.diff(positions, prepend=-1) != 0
    first_rows = np.flatnonzero(is_new_position)
    if len(first_rows) < count:
        # This sums the rows from each of `first_rows` up to the next, which share a position.
        values = np.add.reduceat(values, first_rows)
    grid[:, positions[first_rows]] = values.T
    return grid


class CalendarAutocorrelation(NamedTuple):
    """At each lag from 0: ρ, the weight from 0 to 1 that it deserves, and its pairs of dates."""

    rho: np.ndarray
    taper: np.ndarray
    pairs: np.ndarray


def calendar_autocorrelation(
    series: np.ndarray, valid: np.ndarray, positions: np.ndarray
) -> CalendarAutocorrelation:
    """ρ(k), the mean of x(t) x(t + k) over the mean of x², at lags of up to a third of the span.

    Lags count time, so successive winters are twelve months apart. Where a lag has no pair, ρ is
    interpolated. The taper is our own choice: a lag counts in full up to a sixth of the span, and
    then less and less, to nothing at a third.

    series: (dates,), with no mean, and zero where `valid` is false.
    positions: from `grid_positions`.
    """
    span = 1
    if valid.any():
        span += int(np.ptp(positions[valid]))
    lag_count = span // 3 + 1
    lags = np.arange(lag_count)

    # The lagged sums of the series are Σ x(t) x(t + k), and those of its flags count the pairs.
    series_and_flags = np.column_stack([series, valid])
    grid_length = int(positions[-1]) + 1
    grid = on_grid(series_and_flags, positions, grid_length)
    products, pairs = lagged_sums(grid, lag_count)

    has_pairs = pairs > 0.5  # the FFT leaves rounding errors in these counts
    has_pairs[0] = True
    pair_counts = np.maximum(pairs[has_pairs], 1)
    mean_products = products[has_pairs] / pair_counts
    covariance = np.interp(lags, lags[has_pairs], mean_products)
    variance = covariance[0]
    if variance == 0:
        variance = 1  # so that a series of zeros gets ρ = 0
    rho = covariance / variance
    taper = np.clip(2 - 6 * lags / span, 0, 1)  # 1 at span / 6, and 0 at span / 3
    return CalendarAutocorrelation(rho, taper, np.rint(pairs))


def power_spectrum(
    series: np.ndarray, valid: np.ndarray, positions: np.ndarray, length: int
) -> np.ndarray:
    """S(f) = 1 + 2 Σ w(k) ρ(k) cos(2π f k) over k ≥ 1, at the frequencies of a real FFT.

    ρ and the taper w are the `calendar_autocorrelation`, whose arguments these are. `length` is
    that of the FFT. White noise has 1 throughout.

    Two repairs are our own. Negative power is set to 0. And removing the mean and the trend hollows
    out the waves slower than a third of the span, so power is not let fall towards those.
    """
    rho, taper, _ = calendar_autocorrelation(series, valid, positions)
    # The real part of a transform is its sum of cosines. That starts at k = 0, where w ρ is 1.
    cosine_sums = np.fft.rfft(rho * taper, length).real
    power = np.maximum(2 * cosine_sums - 1, 0)

    # Wave j has a period of length / j, and ρ has lags of up to a third of the span.
    slow_wave_count = length // len(rho) + 1
    towards_slowest = power[:slow_wave_count][::-1]  # a view, so `power` changes with it
    np.maximum.accumulate(towards_slowest, out=towards_slowest)  # the running maximum
    return power
