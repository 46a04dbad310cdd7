"""The mean or the total of each month, season or year, from the values that exist in it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..runtime.linalg import product, safe_divide
from ..runtime.progress import Progress
from ..timeline import Timeline
from .aggregation import (
    NEARLY_ONE,
    lies_within,
    periods_around,
    record_span,
    rows_in_months,
    shares_by_month,
    timeline_of,
)
from .intervals import Interval

_SHARE_DECIMALS = 9  # rounding to these makes the share of a complete period exactly 1


class Period(NamedTuple):
    """The input `rows` of one period, and the share of each that lies inside it.

    `coverage` is the share of its time that those rows stand for: under 1 where dates are absent.
    """

    rows: np.ndarray
    shares: np.ndarray
    coverage: float = 1.0

    @property
    def steps(self) -> float:
        """The number of input steps that it would hold with no date absent."""
        return float(self.shares.sum()) / self.coverage


@dataclass(frozen=True, eq=False)
class PeriodMeans:
    """A plan that makes one value for each date of `timeline`, from the input rows of its period.

    A period that has all its values gets their mean, Σ s x / Σ s over the shares s. With gaps, that
    mean would follow the seasonal cycle of the dates that happen to be there. So it gets

        the period's normal + Σ s (x - m) / Σ s over the values that exist,

    where m is the series' mean at that time of year, and the normal is the mean of m through the
    period. This assumes that the missing dates were as unusual as the others. A series that is
    never negative, such as rain, gets at least what was observed.

    times_of_year: a number for each input row, the same in every year.
    cut_short: the periods that the record starts or ends in, which are left out.
    scattered: whether the dates follow no step, so that no period samples the cycle evenly.
    total: whether to give the mean times the period's number of steps.
    """

    timeline: Timeline
    periods: Sequence[Period]
    times_of_year: np.ndarray
    cut_short: Sequence[Interval] = ()
    scattered: bool = False
    total: bool = False

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Make the periods' values, (periods, series), from (input rows, series) with NaN gaps."""
        means = np.full((len(self.periods), values.shape[1]), np.nan)
        for number, (rows, shares, coverage) in enumerate(self.periods):
            if coverage >= NEARLY_ONE and not self.scattered:
                means[number] = (values[rows] * shares[:, None]).sum(axis=0) / shares.sum()

        incomplete = ~np.isfinite(means)
        has_gaps = incomplete.any(axis=0)
        # A series with no value at all, such as a cell of land in a sea's field, stays empty.
        has_gaps[has_gaps] = np.isfinite(values[:, has_gaps]).any(axis=0)
        if has_gaps.any():
            estimates = self._means_from_anomalies(values[:, has_gaps])
            means[:, has_gaps] = np.where(incomplete[:, has_gaps], estimates, means[:, has_gaps])
        if self.total:
            step_counts = np.array([period.steps for period in self.periods])
            means *= step_counts[:, None]
        return means

    def observed(self, values: np.ndarray) -> np.ndarray:
        """Find the share of each period's time that has a value, (periods, series)."""
        valid = np.isfinite(values)
        if valid.all():
            coverage = np.round([period.coverage for period in self.periods], _SHARE_DECIMALS)
            return np.broadcast_to(coverage[:, None], (len(coverage), values.shape[1]))
        shares = []
        for period in self.periods:
            valid_steps = (valid[period.rows] * period.shares[:, None]).sum(axis=0)
            shares.append(valid_steps / period.steps)
        return np.round(shares, _SHARE_DECIMALS)

    def compact(self) -> tuple[np.ndarray, PeriodMeans]:
        """Return the input rows that it needs, and the same plan for an input of just those."""
        used_rows = np.unique(np.concatenate([period.rows for period in self.periods]))
        periods = [
            period._replace(rows=np.searchsorted(used_rows, period.rows)) for period in self.periods
        ]
        plan = replace(self, periods=periods, times_of_year=self.times_of_year[used_rows])
        return used_rows, plan

    def _means_from_anomalies(self, values: np.ndarray) -> np.ndarray:
        """Estimate every period as its normal plus the mean of the anomalies that exist."""
        valid = np.isfinite(values)
        values = np.where(valid, values, 0.0)
        _, time_of_year = np.unique(self.times_of_year, return_inverse=True)
        climatology, counts = _climatology(values, valid, time_of_year)

        normal_by_month = {}
        for month, weights in self._climatology_weights(time_of_year).items():
            # Times of year at which a series never has a value take no part in its normal.
            weight_with_values = product(weights, (counts > 0).astype(np.float64))
            normal_by_month[month] = safe_divide(product(weights, climatology), weight_with_values)

        never_negative = values.min(axis=0) >= 0
        means = np.empty((len(self.periods), values.shape[1]))
        for number, (period, date) in enumerate(zip(self.periods, self.timeline.dates)):
            weights = valid[period.rows] * period.shares[:, None]
            anomalies = values[period.rows] - climatology[time_of_year[period.rows]]
            mean_anomaly = safe_divide((weights * anomalies).sum(axis=0), weights.sum(axis=0))
            mean = normal_by_month[date.month] + mean_anomaly
            mean_if_gaps_are_zero = (weights * values[period.rows]).sum(axis=0) / period.steps
            means[number] = np.where(never_negative, np.maximum(mean, mean_if_gaps_are_zero), mean)
        return means

    def _climatology_weights(self, time_of_year: np.ndarray) -> dict[int, np.ndarray]:
        """Find the mean share of each time of year in each kind of period, such as the winters.

        A kind of period is known by the month of its date. `time_of_year` numbers the input rows
        from 0.
        """
        time_count = time_of_year.max() + 1
        months = np.array([date.month for date in self.timeline.dates])
        weights = {}
        for month in np.unique(months).tolist():
            periods = list(compress(self.periods, months == month))
            rows = np.concatenate([period.rows for period in periods])
            shares = np.concatenate([period.shares for period in periods])
            share_sums = np.bincount(time_of_year[rows], shares, minlength=time_count)
            occurrences = np.bincount(time_of_year[rows], minlength=time_count)
            weights[month] = safe_divide(share_sums, occurrences, 0.0)
        return weights


def _climatology(
    values: np.ndarray, valid: np.ndarray, time_of_year: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the number of values at each time of year, both (times, series).

    values: (rows, series), with 0 where they are not `valid`. The mean of no values is 0 too.
    """
    order = np.argsort(time_of_year, kind="stable")
    group_starts = np.flatnonzero(np.diff(time_of_year[order], prepend=-1))
    counts = np.add.reduceat(valid[order], group_starts, dtype=np.int32)
    sums = np.add.reduceat(values[order], group_starts, dtype=np.float64)
    return safe_divide(sums, counts, 0.0), counts


def plan_means(timeline: Timeline, period: str, months: str = "") -> PeriodMeans | None:
    """Plan the means of the `calendar_periods` that lie within a record of monthly or finer dates.

    A period may lack dates. It is left out if it has none, if the record starts or ends inside it,
    or if one of its months occurs in no year. None means that no period is left.

    >>> plan = plan_means(Timeline.starting("2000-01", "month", 36), "season", "DJF")
    >>> values = np.tile([10.0, 20, 0, 0, 0, 0, 0, 0, 0, 0, 0, 30], 3)[:, None]
    >>> values[11] = np.nan
    >>> plan.apply(values).ravel().tolist(), len(plan.cut_short)
    ([20.0, 20.0], 2)
    """
    step, months_by_period = periods_around(timeline, period, months)
    shares, coverage = shares_by_month(timeline)
    recorded_months = {date.month for date in coverage}
    span = record_span(timeline)

    periods: dict[Interval, Period] = {}
    cut_short = []
    for interval, its_months in months_by_period.items():
        rows, row_shares = rows_in_months(shares, its_months)
        if not len(rows) or any(date.month not in recorded_months for date in its_months):
            continue
        if not lies_within(interval, span, timeline.calendar):
            cut_short.append(interval)
            continue
        coverages = [min(coverage.get(month, 0), 1) for month in its_months]
        periods[interval] = Period(rows, row_shares, sum(coverages) / len(coverages))
    if not periods:
        return None
    return PeriodMeans(
        timeline=timeline_of(list(periods), step, timeline.calendar),
        periods=list(periods.values()),
        times_of_year=timeline.season_keys(),
        cut_short=cut_short,
        scattered=timeline.is_scattered,
    )


def gap_counts(
    observed: np.ndarray, counted: np.ndarray | bool = True, axis: int | None = None
) -> np.ndarray:
    """Count all the seasons, those with gaps, those with under half their dates, and the empty.

    observed: (seasons, series), from `PeriodMeans.observed`. Series with no data do not count.
    counted: flags the seasons to count.
    axis: 0 gives the four counts for each series, (4, series), and not for all together.
    """
    counted = np.broadcast_to(counted & observed.any(axis=0), observed.shape)
    has_values = observed > 0
    has_gaps = has_values & (observed < 1)
    under_half = has_values & (observed < 0.5)
    kinds = [counted, has_gaps, under_half, ~has_values]
    return np.array([np.count_nonzero(counted & flags, axis=axis) for flags in kinds])


def log_gaps(name: str, counts: np.ndarray, place: str, progress: Progress) -> None:
    """Log the `gap_counts`, if there are gaps. `place` is what a series is called, as 'cell'."""
    seasons, with_gaps, under_half, empty = counts.tolist()
    if with_gaps or empty:
        progress.log(
            f"{name}: of the {seasons:,} seasons of all {place}s with data, {with_gaps:,} "
            f"have gaps and were taken from the anomalies that exist ({under_half:,} of them from "
            f"under half of their dates), and {empty:,} have no value at all."
        )
