"""The seasonal cycle of each cell's mean and of its standard deviation.

Throughout, values are (dates, cells). `valid` flags those that were observed, and the others must
be zero; it is None if all were. A *table* has a row for each time of year: (times of year, cells).
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple, Union

import numpy as np

from ..errors import TeleconnectError
from ..runtime.linalg import column_squares, product, safe_divide
from ..timeline import Timeline

# A base period is uneven if it has under this share of the dates that full years would have.
_EVEN_SHARE = 0.75
# To tell a line from the cycle, this share of its variance must remain once the cycle is removed.
# That takes more than a year of dates.
_SEPARABLE_SHARE = 0.25

Rows = Union[slice, np.ndarray]


class Line(NamedTuple):
    """For each cell, the line level + slope × (tick - middle), on the ticks of a timeline."""

    level: np.ndarray
    slope: np.ndarray
    middle: np.ndarray


class Cycle:
    """A mean and a deviation for each time of year, from its dates that are flagged in `base`.

    With `seasonal` false, the whole year is one time of year.

    index: each date's row in a table.
    times: the number of rows in a table.
    parameter_count: the degrees of freedom that removing the means takes from a cell.
    covered: whether the base has every time of year that the timeline has.
    uneven: whether years differ in their times of year, as with a step that does not restart each
        January, or with scattered dates. One time of year may then be seen only early in the
        record and another only late, and their plain means would hold the trend. So the means are
        taken again without the slow change, which stays in the anomalies.
    """

    def __init__(self, timeline: Timeline, base: np.ndarray, seasonal: bool = True) -> None:
        self._timeline = timeline
        self._base = base
        self._seasonal = seasonal
        keys = self._season_keys(timeline)
        self._keys, self.index = np.unique(keys, return_inverse=True)
        self.times = len(self._keys)
        self.parameter_count = self.times

        # Sorting the rows by time of year, and cutting where that changes, gives the rows of each.
        order = np.argsort(self.index, kind="stable")
        changes_after = np.diff(self.index[order])
        season_starts = np.flatnonzero(changes_after) + 1
        seasons = np.split(order, season_starts)
        self._season_rows = [as_slice(rows) for rows in seasons]
        self._base_rows = [as_slice(rows[base[rows]]) for rows in seasons]
        self.covered = all(base[rows].any() for rows in seasons)

        # A stray date in a month of its own does not make the other dates uneven.
        base_counts = np.bincount(self.index, weights=base)
        repeated = base & (base_counts[self.index] > 1)
        repeated_seasons = np.unique(self.index[repeated])
        several_repeat = len(repeated_seasons) > 1
        self.uneven = several_repeat and is_uneven(timeline, repeated, self.index)

    def _season_keys(self, timeline: Timeline) -> np.ndarray:
        if self._seasonal:
            return timeline.season_keys()
        return np.zeros(len(timeline), int)

    def at(self, table: np.ndarray, timeline: Timeline) -> np.ndarray:
        """Look a table up on any dates of the same step. The result is (dates, cells)."""
        keys = self._season_keys(timeline)
        if not np.isin(keys, self._keys).all():
            raise unknown_time_error()
        return table[np.searchsorted(self._keys, keys)]

    def remove_means(self, values: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        """Subtract the mean of each time of year in place, and return the table of those means.

        Where a cell has no value in the base for a time of year, the mean is NaN, and its values
        at that time of year stop being `valid`.
        """
        normals = self._remove_plain_means(values, valid)
        if not self.uneven or not values.size:
            return normals
        slow_change = self._slow_change(values, valid)
        # Put the first means back, and take them again from the values less their slow change.
        values += normals[self.index] - slow_change
        if valid is not None:
            values[~valid] = 0.0
        normals = self._remove_plain_means(values, valid)
        values += slow_change
        return normals

    def remove_line(
        self, anomalies: np.ndarray, valid: np.ndarray | None, normals: np.ndarray, rows: np.ndarray
    ) -> Line:
        """Subtract the least-squares line over the flagged `rows`, and correct the `normals`.

        Both arrays come from `remove_means`, and change in place. Under a trend, December's mean
        holds eleven months more of it than January's, so a plain line through the anomalies would
        leave a sawtooth. Regressing them on the anomalies of time gives the same as one fit of
        cycle and line together (the Frisch-Waugh theorem).

        `DeseasonDetrend` fits a cycle and a line too, but on all dates, and gives only residuals.
        This allows a base period, and gives the coefficients that prepare other dates alike.
        """
        time, middle = self._centred_time(valid)
        time_anomalies = time.copy()
        time_normals = self.remove_means(time_anomalies, _copy_of(valid))
        level, slope = _regress_on_time(anomalies, time_anomalies, time, valid, rows)
        anomalies -= time_anomalies * slope + level
        if valid is not None:
            anomalies *= valid
        normals -= time_normals * slope
        return Line(level, slope, middle)

    def deviations(self, anomalies: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        """The table of standard deviations over the base, with the divisor n."""
        table = [
            _standard_deviation(anomalies[rows], valid_rows(valid, rows))
            for rows in self._base_rows
        ]
        return np.array(table)

    def _remove_plain_means(self, values: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        """As `remove_means`, with no allowance for uneven dates."""
        normals = np.empty((self.times, values.shape[1]))
        for normal, rows, base_rows in zip(normals, self._season_rows, self._base_rows):
            if valid is None:
                normal[:] = values[base_rows].mean(axis=0)
                values[rows] -= normal
            else:
                sums = values[base_rows].sum(axis=0)
                counts = valid[base_rows].sum(axis=0)
                normal[:] = safe_divide(sums, counts)
                valid[rows] &= ~np.isnan(normal)
                values[rows] = np.where(valid[rows], values[rows] - normal, 0.0)
        return normals

    def _slow_change(self, anomalies: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        """A line, as in `remove_line`, plus a running mean of its residuals over about two years.

        The result has a mean of zero over the base, and is zero in gaps.
        """
        time, _ = self._centred_time(valid)
        time_anomalies = time.copy()
        self._remove_plain_means(time_anomalies, _copy_of(valid))
        _, slope = _regress_on_time(anomalies, time_anomalies, time, valid, self._base)
        residuals = anomalies - time_anomalies * slope

        observed = np.ones((len(time), 1)) if valid is None else valid.astype(np.float64)
        windows = self._yearly_windows
        # Each window's weighted sum, over the weight of the dates that the cell has in it.
        yearly_means = safe_divide(product(windows, residuals), product(windows, observed), 0.0)
        # The same triangles, transposed, interpolate linearly between those means.
        running_mean = product(windows.T, yearly_means) * observed

        base_sums = running_mean[self._base].sum(axis=0)
        base_counts = observed[self._base].sum(axis=0)
        base_mean = safe_divide(base_sums, base_counts, 0.0)
        return time * slope + running_mean - base_mean * observed

    @cached_property
    def _yearly_windows(self) -> np.ndarray:
        """(years, dates): triangular weights that reach a year to each side, within the base."""
        years = self._timeline.axis()
        base_years = years[self._base]
        centres = np.arange(base_years[0], base_years[-1] + 1)
        triangles = np.maximum(1 - np.abs(years - centres[:, None]), 0)
        return triangles * self._base

    def _centred_time(self, valid: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """The ticks less their mean over each cell's base, (dates, cells or 1); and that mean."""
        ticks = self._timeline.ticks.astype(np.float64)
        if valid is None:
            middle = ticks[self._base].mean(keepdims=True)
            return ticks[:, None] - middle, middle
        valid_in_base = valid[self._base]
        # The sum of the ticks at which each cell c is valid, with no (dates, cells) copy.
        tick_sums = np.einsum("t,tc->c", ticks[self._base], valid_in_base)
        middle = safe_divide(tick_sums, valid_in_base.sum(axis=0), 0.0)
        return (ticks[:, None] - middle) * valid, middle


def is_uneven(timeline: Timeline, base: np.ndarray, index: np.ndarray) -> bool:
    """Whether the years of the `base` differ much in their times of year, which `index` numbers."""
    if timeline.step.name in ("days", "irregular"):
        return True
    years = timeline.axis()[base]
    calendar_years = len(np.unique(np.floor(years)))
    year_count = min(np.ptp(years), calendar_years)  # whole years may be absent
    times_of_year = len(np.unique(index[base]))
    least_even_count = _EVEN_SHARE * year_count * times_of_year
    return bool(base.sum() < least_even_count)


def _regress_on_time(
    anomalies: np.ndarray,
    time_anomalies: np.ndarray,
    time: np.ndarray,
    valid: np.ndarray | None,
    rows: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's intercept and slope on the anomalies of time, over the flagged `rows`.

    With y the anomalies and τ those of time, the slope is cov(τ, y) / var(τ), and the intercept
    ȳ - slope τ̄. The slope is 0 where the cycle has taken so much of `time` itself that the two are
    confounded.
    """
    if not rows.all():
        anomalies = anomalies[rows]
        time_anomalies = time_anomalies[rows]
        time = time[rows]
        valid = valid_rows(valid, rows)
    counts = valid_counts(anomalies, valid)
    mean_anomaly = safe_divide(anomalies.sum(axis=0), counts, 0.0)
    mean_time = safe_divide(time_anomalies.sum(axis=0), counts, 0.0)
    # Σ τ y over the dates t. The dots let one column of τ serve all the cells.
    product_sums = np.einsum("t...,t...->...", time_anomalies, anomalies)
    mean_product = safe_divide(product_sums, counts, 0.0)
    covariance = mean_product - mean_anomaly * mean_time
    variance = _standard_deviation(time_anomalies, valid) ** 2
    full_variance = _standard_deviation(time, valid) ** 2
    separable = (counts > 1) & (variance > _SEPARABLE_SHARE * full_variance)
    slope = safe_divide(covariance, variance * separable, 0.0)
    intercept = mean_anomaly - slope * mean_time
    return intercept, slope


def root_mean_square(values: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
    """√(Σx² / n) over each cell's n observed values; 0 for a cell that has none."""
    counts = valid_counts(values, valid)
    mean_square = safe_divide(column_squares(values), counts, 0.0)
    return np.sqrt(mean_square)


def _standard_deviation(values: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
    """√(Σx² / n - x̄²) over each cell's n observed values; 0 for a cell that has none."""
    counts = valid_counts(values, valid)
    mean_square = safe_divide(column_squares(values), counts, 0.0)
    mean = safe_divide(values.sum(axis=0), counts, 0.0)
    variance = np.maximum(mean_square - mean**2, 0.0)  # rounding can make it negative
    return np.sqrt(variance)


def valid_counts(values: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
    """How many dates each cell has; one number for all if there are no gaps."""
    if valid is None:
        return np.array(len(values))
    return valid.sum(axis=0)


def valid_rows(valid: np.ndarray | None, rows: Rows) -> np.ndarray | None:
    """Cut the `valid` flags to some `rows`. None, which means all are valid, stays None."""
    return None if valid is None else valid[rows]


def _copy_of(valid: np.ndarray | None) -> np.ndarray | None:
    return None if valid is None else valid.copy()


def unknown_time_error() -> TeleconnectError:
    """The error for dates at a time of year that a fitted cycle has no value for."""
    return TeleconnectError(
        "Some of these dates fall at a time of year that the fit lacks. Fit on whole years, or "
        "leave those dates out."
    )


def as_slice(rows: np.ndarray) -> Rows:
    """Turn evenly spaced ascending `rows` into a slice, which numpy indexes without a copy.

    Any other rows are returned as they are.

    >>> as_slice(np.array([2, 14, 26])).indices(36)
    (2, 27, 12)
    """
    steps = set(np.diff(rows).tolist())
    if len(rows) == 0 or len(steps) > 1:
        return rows
    step = steps.pop() if steps else 1
    return slice(rows[0], rows[-1] + 1, step)
