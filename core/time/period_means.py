"""The mean or the total of each month, season or year, from the values that exist in it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..runtime.linalg import product, safe_divide
from ..runtime.progress import Progress
from ..timeline import Timeline
from .aggregation import calendar_periods, lies_within, record_span, shares_by_month
from .calendars import Date
from .intervals import Interval
from .steps import Step

_WHOLE = 1 - 1e-9


class Period(NamedTuple):
    """The input `rows` of one period, and the share of each that lies inside it.

    `coverage` is the share of its time that those rows stand for: under 1 where dates are absent.
    """

    rows: np.ndarray
    shares: np.ndarray
    coverage: float = 1.0

    @property
    def steps(self) -> float:
        """How many input steps it would hold with no date absent."""
        return float(self.shares.sum()) / self.coverage


@dataclass(frozen=True, eq=False)
class PeriodMeans:
    """Makes one value for each date of `timeline`, from the input rows of its period.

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
        """From (input rows, series) with NaN in gaps, to (periods, series)."""
        means = np.empty((len(self.periods), values.shape[1]))
        for number, (rows, shares, coverage) in enumerate(self.periods):
            means[number] = (values[rows] * shares[:, None]).sum(axis=0) / shares.sum()
            if coverage < _WHOLE or self.scattered:
                means[number] = np.nan
        incomplete = ~np.isfinite(means)
        gappy = incomplete.any(axis=0)
        gappy[gappy] = np.isfinite(values[:, gappy]).any(axis=0)
        if gappy.any():
            estimates = self._from_anomalies(values[:, gappy])
            means[:, gappy] = np.where(incomplete[:, gappy], estimates, means[:, gappy])
        if self.total:
            means *= np.array([period.steps for period in self.periods])[:, None]
        return means

    def observed(self, values: np.ndarray) -> np.ndarray:
        """(periods, series): the share of each period's time that has a value."""
        valid = np.isfinite(values)
        if valid.all():
            coverage = np.round([[period.coverage] for period in self.periods], 9)
            return np.broadcast_to(coverage, (len(coverage), values.shape[1]))
        shares = [
            (valid[period.rows] * period.shares[:, None]).sum(axis=0) / period.steps
            for period in self.periods
        ]
        return np.round(shares, 9)

    def compact(self) -> tuple[np.ndarray, PeriodMeans]:
        """The input rows that it needs, and the same plan for an input of only those."""
        needed = np.unique(np.concatenate([period.rows for period in self.periods]))
        periods = [
            period._replace(rows=np.searchsorted(needed, period.rows)) for period in self.periods
        ]
        return needed, replace(self, periods=periods, times_of_year=self.times_of_year[needed])

    def _from_anomalies(self, values: np.ndarray) -> np.ndarray:
        valid = np.isfinite(values)
        values = np.where(valid, values, 0.0)
        times = np.unique(self.times_of_year, return_inverse=True)[1]
        order = np.argsort(times, kind="stable")
        firsts = np.flatnonzero(np.diff(times[order], prepend=-1))
        counts = np.add.reduceat(valid[order], firsts, dtype=np.int32)
        normals = safe_divide(np.add.reduceat(values[order], firsts, dtype=np.float64), counts, 0.0)
        period_normals = {
            month: safe_divide(product(weights, normals), product(weights, (counts > 0) * 1.0))
            for month, weights in self._weights(times).items()
        }

        never_negative = values.min(axis=0) >= 0
        means = np.empty((len(self.periods), values.shape[1]))
        for number, (period, date) in enumerate(zip(self.periods, self.timeline.dates)):
            weights = valid[period.rows] * period.shares[:, None]
            anomalies = values[period.rows] - normals[times[period.rows]]
            anomaly = safe_divide((weights * anomalies).sum(axis=0), weights.sum(axis=0))
            mean = period_normals[date.month] + anomaly
            least = (weights * values[period.rows]).sum(axis=0) / period.steps
            means[number] = np.where(never_negative, np.maximum(mean, least), mean)
        return means

    def _weights(self, times: np.ndarray) -> dict[int, np.ndarray]:
        """For each kind of period, by the month of its date: each time of year's share in it."""
        months = np.array([date.month for date in self.timeline.dates])
        weights = {}
        for month in np.unique(months).tolist():
            periods = list(compress(self.periods, months == month))
            members = times[np.concatenate([period.rows for period in periods])]
            shares = np.concatenate([period.shares for period in periods])
            sums = np.bincount(members, shares, times.max() + 1)
            weights[month] = safe_divide(sums, np.bincount(members, minlength=len(sums)), 0.0)
        return weights


def plan_means(timeline: Timeline, period: str, months: str = "") -> PeriodMeans | None:
    """The periods of `calendar_periods` that lie within a record of monthly or finer dates.

    A period may lack dates. It is left out if it has none, if the record starts or ends inside it,
    or if one of its months occurs in no year. None means that no period is left.

    >>> plan = plan_means(Timeline.starting("2000-01", "month", 36), "season", "DJF")
    >>> values = np.tile([10.0, 20, 0, 0, 0, 0, 0, 0, 0, 0, 0, 30], 3)[:, None]
    >>> values[11] = np.nan
    >>> plan.apply(values).ravel().tolist(), len(plan.cut_short)
    ([20.0, 20.0], 2)
    """
    first_year = timeline.dates[0].year - 1
    step, members = calendar_periods(period, months, first_year, timeline.dates[-1].year + 1)
    shares, covered = shares_by_month(timeline)
    occurring = {month.month for month in covered}
    record = record_span(timeline)
    periods: dict[Interval, Period] = {}
    cut_short = []
    for interval, dates in members.items():
        rows: Counter[int] = Counter()
        for month in dates:
            rows.update(shares.get(month, {}))
        if not rows or not occurring.issuperset(month.month for month in dates):
            continue
        if not lies_within(interval, record, timeline.calendar):
            cut_short.append(interval)
            continue
        coverage = sum(min(covered.get(month, 0), 1) for month in dates) / len(dates)
        weights = np.array(list(rows.values()), float)
        periods[interval] = Period(np.array(list(rows)), weights, coverage)
    if not periods:
        return None
    return PeriodMeans(
        timeline_of(list(periods), step, timeline.calendar),
        list(periods.values()),
        timeline.season_keys(),
        cut_short,
        scattered=timeline.step.name == "irregular" and not timeline.stated,
    )


def timeline_of(intervals: Sequence[Interval], step: Step, calendar: str) -> Timeline:
    """Periods as dates that state their months."""
    labels: list[Date] = [interval.label() for interval in intervals]
    return Timeline.of(labels, calendar, step, intervals)


def gap_counts(
    observed: np.ndarray, counted: np.ndarray | bool = True, axis: int | None = None
) -> np.ndarray:
    """How many seasons there are, and how many have gaps, under half their dates, and no date.

    observed: (seasons, series), from `PeriodMeans.observed`. Series with no data do not count, nor
        do the seasons that `counted` does not flag.
    axis: 0 counts for each series.
    """
    counted = np.broadcast_to(counted & observed.any(axis=0), observed.shape)
    some = observed > 0
    flags = [counted, some & (observed < 1), some & (observed < 0.5), ~some]
    return np.array([np.count_nonzero(counted & flag, axis=axis) for flag in flags])


def log_gaps(name: str, counts: np.ndarray, place: str, progress: Progress) -> None:
    """Tell the `gap_counts`, if there are gaps. `place` is what a series is called."""
    seasons, partial_seasons, thin, lost = counts.tolist()
    if partial_seasons or lost:
        progress.log(
            f"{name}: of the {seasons:,} seasons of all {place}s with data, {partial_seasons:,} "
            f"have gaps and were taken from the anomalies that exist ({thin:,} of them from under "
            f"half of their dates), and {lost:,} have no value at all."
        )
