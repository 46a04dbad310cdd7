"""The seasonal cycle of each cell's mean and of its deviation."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..errors import TeleconnectError
from ..runtime.linalg import column_squares, product, safe_divide
from ..timeline import Timeline

_FULL = 0.75  # of the dates that every year would have; a base with fewer is uneven
_SEPARABLE = 0.25  # of a line's variance must be left, to tell it from the cycle; needs over a year


class Line(NamedTuple):
    """For each cell, level + slope × (tick - middle), on the ticks of a timeline."""

    level: np.ndarray
    slope: np.ndarray
    middle: np.ndarray


class Cycle:
    """A mean and a deviation for each time of year, from the dates of it that are in `base`.

    Tables of them are (times of year, cells), and `index` has each date's row in those. Values are
    (dates, cells), and zero wherever `valid`, if given, is false. With `seasonal` false, the whole
    year is one time. `freedom` is how many numbers it takes from a cell, and `times` how many
    rows a table has.

    The dates are `uneven` if years differ in their times of year, as with a step that does not
    restart each January, or with scattered dates. One time of year may then be seen only early in
    the record and another only late, and their plain means would hold the trend. So the means are
    taken again without the slow change, which stays in the anomalies.
    """

    def __init__(self, timeline: Timeline, base: np.ndarray, seasonal: bool = True) -> None:
        self._seasonal = seasonal
        self._keys, self.index = np.unique(self._keys_of(timeline), return_inverse=True)
        self.freedom = self.times = len(self._keys)
        order = np.argsort(self.index, kind="stable")
        seasons = np.split(order, np.flatnonzero(np.diff(self.index[order])) + 1)
        self._groups = [(as_slice(rows), as_slice(rows[base[rows]])) for rows in seasons]
        self.covered = all(base[rows].any() for rows in seasons)
        self._timeline = timeline
        self._base = base
        # A stray date in a month of its own does not make the other dates uneven.
        repeated = base & (np.bincount(self.index, base)[self.index] > 1)
        several = len(np.unique(self.index[repeated])) > 1
        self.uneven = several and is_uneven(timeline, repeated, self.index)

    def _keys_of(self, timeline: Timeline) -> np.ndarray:
        return timeline.season_keys() if self._seasonal else np.zeros(len(timeline), int)

    def at(self, table: np.ndarray, timeline: Timeline) -> np.ndarray:
        """A table's values on any dates of the same step, (dates, cells)."""
        keys = self._keys_of(timeline)
        if not np.isin(keys, self._keys).all():
            raise unknown_time_error()
        return table[np.searchsorted(self._keys, keys)]

    def remove_means(self, values: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        """Subtract them in place, and give their table. A time with no mean stops being `valid`."""
        normals = self._remove_plain_means(values, valid)
        if not self.uneven or not values.size:
            return normals
        slow_change = self._slow_change(values, valid)
        values += normals[self.index] - slow_change
        if valid is not None:
            values[~valid] = 0.0
        normals = self._remove_plain_means(values, valid)
        values += slow_change
        return normals

    def _slow_change(self, anomalies: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        """A line, as in `remove_line`, plus the running mean of what that leaves over about two
        years. It has a mean of zero over the base, and is zero in gaps."""
        time, _ = self._centred_time(valid)
        time_anomalies = time.copy()
        self._remove_plain_means(time_anomalies, None if valid is None else valid.copy())
        _, slope = _regression(anomalies, time_anomalies, time, valid, self._base)
        residuals = anomalies - time_anomalies * slope
        present = np.ones((len(time), 1)) if valid is None else valid.astype(np.float64)
        windows = self._yearly_windows
        yearly = safe_divide(product(windows, residuals), product(windows, present), 0.0)
        swings = product(windows.T, yearly) * present
        level = safe_divide(swings[self._base].sum(axis=0), present[self._base].sum(axis=0), 0.0)
        return time * slope + swings - level * present

    @cached_property
    def _yearly_windows(self) -> np.ndarray:
        """(years, dates): triangular weights that reach a year to each side, within the base."""
        years = self._timeline.axis()
        first = years[self._base][0]
        centres = np.arange(first, years[self._base][-1] + 1)
        return np.maximum(1 - np.abs(years - centres[:, None]), 0) * self._base

    def remove_line(
        self, anomalies: np.ndarray, valid: np.ndarray | None, normals: np.ndarray, rows: np.ndarray
    ) -> Line:
        """Subtract the least-squares line over the flagged `rows`, and correct the `normals`.

        Both arrays come from `remove_means`, and change in place. Under a trend, December's mean
        holds eleven months more of it than January's, so a plain line through the anomalies would
        leave a sawtooth. Regressing them on the anomalies of time gives the same as one fit of
        cycle and line together (the Frisch-Waugh theorem).
        """
        time, middle = self._centred_time(valid)
        time_anomalies = time.copy()
        time_normals = self.remove_means(time_anomalies, None if valid is None else valid.copy())
        level, slope = _regression(anomalies, time_anomalies, time, valid, rows)
        anomalies -= time_anomalies * slope + level
        if valid is not None:
            anomalies *= valid
        normals -= time_normals * slope
        return Line(level, slope, middle)

    def _centred_time(self, valid: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """The ticks less their mean over each cell's base, (dates, cells or 1); and that mean."""
        ticks = self._timeline.ticks.astype(np.float64)
        if valid is None:
            middle = ticks[self._base].mean(keepdims=True)
            return ticks[:, None] - middle, middle
        in_base = valid[self._base]
        middle = safe_divide(
            np.einsum("t,tc->c", ticks[self._base], in_base), in_base.sum(axis=0), 0.0
        )
        return (ticks[:, None] - middle) * valid, middle

    def _remove_plain_means(self, values: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        normals = np.empty((len(self._groups), values.shape[1]))
        for normal, (rows, base) in zip(normals, self._groups):
            if valid is None:
                normal[:] = values[base].mean(axis=0)
                values[rows] -= normal
            else:
                normal[:] = safe_divide(values[base].sum(axis=0), valid[base].sum(axis=0))
                valid[rows] &= ~np.isnan(normal)
                values[rows] = np.where(valid[rows], values[rows] - normal, 0.0)
        return normals

    def deviations(self, anomalies: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        """The table of standard deviations."""
        bases = [base for _, base in self._groups]
        return np.array(
            [spread(anomalies[b], None if valid is None else valid[b], centre=True) for b in bases]
        )


def spread(values: np.ndarray, valid: np.ndarray | None, centre: bool = False) -> np.ndarray:
    """Each column's root mean square; with `centre`, its standard deviation."""
    counts = valid_counts(values, valid)
    squares = safe_divide(column_squares(values), counts, 0.0)
    if centre:
        squares = np.maximum(squares - safe_divide(values.sum(axis=0), counts, 0.0) ** 2, 0.0)
    return np.sqrt(squares)


def is_uneven(timeline: Timeline, base: np.ndarray, index: np.ndarray) -> bool:
    """Whether the years of the `base` differ much in their times of year, which `index` numbers."""
    if timeline.step.name in ("days", "irregular"):
        return True
    times = timeline.axis()[base]
    years = min(np.ptp(times), len(np.unique(np.floor(times))))  # whole years may be absent
    return bool(base.sum() < _FULL * years * len(np.unique(index[base])))


def _regression(
    anomalies: np.ndarray,
    time_anomalies: np.ndarray,
    time: np.ndarray,
    valid: np.ndarray | None,
    rows: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's intercept and slope on the anomalies of time, over the flagged `rows`.

    The slope is 0 where the cycle has taken so much of `time` itself that the two are confounded.
    """
    if not rows.all():
        anomalies = anomalies[rows]
        time_anomalies = time_anomalies[rows]
        time = time[rows]
        valid = None if valid is None else valid[rows]
    counts = valid_counts(anomalies, valid)
    mean = safe_divide(anomalies.sum(axis=0), counts, 0.0)
    mean_time = safe_divide(time_anomalies.sum(axis=0), counts, 0.0)
    products = np.einsum("t...,t...->...", time_anomalies, anomalies)
    covariance = safe_divide(products, counts, 0.0) - mean * mean_time
    variance = spread(time_anomalies, valid, centre=True) ** 2
    separable = (counts > 1) & (variance > _SEPARABLE * spread(time, valid, centre=True) ** 2)
    slope = safe_divide(covariance, variance * separable, 0.0)
    return mean - slope * mean_time, slope


def valid_counts(values: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
    """How many dates each cell has; one number for all if there are no gaps."""
    return np.array(len(values)) if valid is None else valid.sum(axis=0)


def unknown_time_error() -> TeleconnectError:
    """For dates at a time of year that a fitted cycle has no value for."""
    return TeleconnectError(
        "Some of these dates fall at a time of year that the fit lacks. Fit on whole years, or "
        "leave those dates out."
    )


def as_slice(rows: np.ndarray) -> slice | np.ndarray:
    """Evenly spaced rows as a slice, which numpy works on in place."""
    gaps = set(np.diff(rows).tolist()) or {1}
    return slice(rows[0], rows[-1] + 1, gaps.pop()) if len(gaps) == 1 and len(rows) else rows
