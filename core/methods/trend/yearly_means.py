"""One mean a year from anomalies at any step, where months may be missing."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...runtime.linalg import safe_divide
from ...timeline import Timeline

# A month has a slope of its own if its years spread at least this share as widely, by their sum
# of squares, as those of the cell's best month. With less, that slope would be mostly noise.
_LEAST_SPREAD = 0.25


class YearlyMeans(NamedTuple):
    """Two kinds of yearly mean, each (years, cells), with NaN in a year that has too few months.

    plain: the mean of the year's anomalies. Without a trend these are unbiased and each is as
        noisy as it looks, so they are the ones to test.
    adjusted: the same, corrected for the months that the year lacks, so that they give an unbiased
        slope. The two are equal if no month is missing.
    """

    plain: np.ndarray
    adjusted: np.ndarray


class YearlyAverager:
    """Averages the anomalies on a `timeline` by month, and then by year.

    A year counts if it has at least half as many months as the cell's years have on average.

    A missing month would bias a slope in two ways. Its mean is that of other years than the rest,
    and its trend may be unlike the rest, as when only the wet season changes. So the adjusted mean
    of year t is that of

        x(t, m) - a(m) - (b(m) - b) t

    over the months m that it has, where a(m) + b(m) t is the least-squares line of month m, and b
    the mean of the b(m). This adjustment is our own.

    years: every year from the first to the last. If the dates are of some months around New Year,
        such as December to February, those stay together, in the year of their January.
    year_count: how many of them count, for a cell with no gaps.
    is_fitted: flags the dates that lie in those years.

    >>> halves = Timeline.starting("2001-07", "month", 30)
    >>> line = np.arange(30.0)[:, None] / 12
    >>> np.diff(YearlyAverager(halves)(line).adjusted[:, 0]).round(6).tolist()
    [1.0, 1.0]
    """

    def __init__(self, timeline: Timeline) -> None:
        years = np.array([date.year for date in timeline.dates])
        months = np.array([date.month for date in timeline.dates])
        if timeline.step.name == "year":
            months[:] = 1
        counts_with_next_year = months >= _first_month_of_next_year(months)
        years[counts_with_next_year] += 1
        self.years = np.arange(years[0], years[-1] + 1)

        # Each date has a slot in a table of (years, the months that occur).
        distinct_months, month_columns = np.unique(months, return_inverse=True)
        month_count = len(distinct_months)
        self._table_shape = (len(self.years), month_count)
        self._slot_count = len(self.years) * month_count
        year_rows = years - years[0]
        slots = year_rows * month_count + month_columns
        is_new_slot = np.diff(slots, prepend=-1) != 0
        self._first_rows = np.flatnonzero(is_new_slot)
        self._slots = slots[self._first_rows]

        date_counts = np.bincount(slots, minlength=self._slot_count)
        date_counts = date_counts.reshape(self._table_shape)
        has_dates = date_counts > 0
        # A month weighs as its usual number of dates, so a whole year gives the mean of its dates.
        self._weights = date_counts.sum(axis=0) / has_dates.sum(axis=0)
        months_in_each_year = has_dates.sum(axis=1)
        is_counted = _counted_years(months_in_each_year)
        self.year_count = int(is_counted.sum())
        self.is_fitted = is_counted[year_rows]

    def __call__(self, anomalies: np.ndarray) -> YearlyMeans:
        """The yearly means of `anomalies`, (dates, cells) with NaN in gaps."""
        table = self._monthly_means(anomalies)
        valid = ~np.isnan(table)
        if valid.all():
            means = self._sum_of_months(table) / self._weights.sum()
            means -= means.mean(axis=0)
            return YearlyMeans(means, means)
        table = np.where(valid, table, 0.0)
        is_counted = _counted_years(valid.sum(axis=1))
        year_weights = self._sum_of_months(valid) * is_counted  # a weight of 0 gives NaN
        plain = safe_divide(self._sum_of_months(table), year_weights)
        table -= self._seasonal_part(table, valid)
        adjusted = safe_divide(self._sum_of_months(table), year_weights)
        return YearlyMeans(plain, adjusted)

    def _sum_of_months(self, table: np.ndarray) -> np.ndarray:
        """Σ w(m) x(t, m) over the months of (years t, months m, cells c), as (years, cells)."""
        return np.einsum("m,tmc->tc", self._weights, table)

    def _monthly_means(self, anomalies: np.ndarray) -> np.ndarray:
        """The table of (years, months, cells), with NaN where a month has no value."""
        if len(self._slots) < len(anomalies):  # some months have several dates
            valid = ~np.isnan(anomalies)
            # `reduceat` sums the rows from each first row up to the next: the dates of one month.
            sums = np.add.reduceat(np.where(valid, anomalies, 0.0), self._first_rows)
            counts = np.add.reduceat(valid, self._first_rows, dtype=int)
            anomalies = safe_divide(sums, counts)
        fills_table = len(anomalies) == self._slot_count
        is_in_order = (np.diff(self._slots) == 1).all()
        if fills_table and is_in_order:
            return anomalies.reshape(*self._table_shape, -1)
        table = np.full((self._slot_count, anomalies.shape[1]), np.nan)
        table[self._slots] = anomalies
        return table.reshape(*self._table_shape, -1)

    def _seasonal_part(self, table: np.ndarray, valid: np.ndarray) -> np.ndarray:
        """a(m) + (b(m) - b) t in the shape of the `table`. Both are 0 where it is not `valid`."""
        time = self.years - self.years.mean()
        counts = valid.sum(axis=0)
        intercepts, slopes = _monthly_lines(time, table, valid, counts)

        # b is the weighted mean of the b(m), over the months that the cell has.
        weights = self._weights[:, None] * (counts > 0)
        weighted_slopes = (weights * slopes).sum(axis=0)
        mean_slope = safe_divide(weighted_slopes, weights.sum(axis=0), 0.0)
        excess_slopes = slopes - mean_slope
        return (intercepts + excess_slopes * time[:, None, None]) * valid


def _monthly_lines(
    time: np.ndarray, table: np.ndarray, valid: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The intercept a(m) and slope b(m) of each month's least-squares line, (months, cells).

    A month with too few years takes the slope of all the months together. That pooled slope needs
    each month's sum of products, which `slopes.fit_lines` does not return.

    time: t, (years,). table: x, (years, months, cells), and 0 where it is not `valid`.
    counts: n, (months, cells), the years that are valid.
    """
    mean_times = safe_divide(_sum_of_years(time, valid), counts, 0.0)
    mean_values = safe_divide(table.sum(axis=0), counts, 0.0)
    # Σ (t - t̄)² = Σ t² - n t̄², and Σ (t - t̄) (x - x̄) = Σ t x - n t̄ x̄.
    time_squares = _sum_of_years(time**2, valid) - counts * mean_times**2
    products = _sum_of_years(time, table) - counts * mean_times * mean_values

    pooled_slope = safe_divide(products.sum(axis=0), time_squares.sum(axis=0), 0.0)
    enough_spread = _LEAST_SPREAD * time_squares.max(axis=0)
    has_slope = (counts > 1) & (time_squares >= enough_spread)
    slopes = safe_divide(products, time_squares)
    slopes = np.where(has_slope, slopes, pooled_slope)
    intercepts = mean_values - slopes * mean_times
    return intercepts, slopes


def _sum_of_years(factors: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Σ f(t) x(t, m) over the years of (years t, months m, cells c), as (months, cells)."""
    return np.einsum("t,tmc->mc", factors, table)


def _counted_years(month_counts: np.ndarray) -> np.ndarray:
    """Flags the years that count, from the number of months in each, (years, ...)."""
    years_with_data = (month_counts > 0).sum(axis=0)
    mean_count = safe_divide(month_counts.sum(axis=0), years_with_data, np.inf)
    return 2 * month_counts >= mean_count


def _first_month_of_next_year(months: np.ndarray) -> int:
    """The month after the longest break, if the `months` run across New Year; otherwise 13.

    >>> _first_month_of_next_year(np.array([1, 2, 12])), _first_month_of_next_year(np.arange(1, 13))
    (12, 13)
    """
    present = np.unique(months)
    crosses_new_year = present[0] == 1 and present[-1] == 12
    if not crosses_new_year or len(present) == 12:
        return 13
    longest_break = np.argmax(np.diff(present))
    return int(present[longest_break + 1])
