"""Summarising dates into months, seasons or years."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import TeleconnectError, require_choice
from ..runtime.linalg import safe_divide
from ..runtime.progress import SILENT, Progress
from ..timeline import Timeline
from .calendars import DAY, Date, month_length, second_number
from .intervals import Interval
from .months import parse_months, run_starts
from .steps import MONTHS_IN, Step

PERIODS = ("month", "season", "year")
STATISTICS = ("mean", "sum", "minimum", "maximum")
NEARLY_ONE = 1 - 1e-9  # shares that add up to 1 may fall this short of it by rounding
_FOUR_SEASONS = ((12, 1, 2), (3, 4, 5), (6, 7, 8), (9, 10, 11))


@dataclass(frozen=True, eq=False)
class Aggregation:
    """A plan for summarising the input rows of each period. `plan_aggregation` makes it.

    timeline: the periods.
    groups: for each period, its input rows and the share of each that lies inside it. A share is
        under 1 for a week or a composite that runs across the period's edge.
    statistic: one of `STATISTICS`.
    min_valid: the percent of a period's values that a cell must have.
    """

    timeline: Timeline
    groups: Sequence[tuple[np.ndarray, np.ndarray]]
    statistic: str
    min_valid: float

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Summarise each period's dates, from (dates, cells) to (periods, cells).

        A sum is Σ s x over the shares s, and a mean is that over Σ s. An extreme is among the dates
        that lie mostly inside. A period is NaN at a cell that has under `min_valid` percent of its
        values. A sum with any gap would be too small, so it is NaN too.
        """
        summaries = np.full((len(self.groups), values.shape[1]), np.nan)
        for period, (rows, shares) in enumerate(self.groups):
            if len(rows):
                summaries[period] = self._summarise(values[rows], shares)
        return summaries

    def _summarise(self, values: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Reduce one period's values, (rows, cells), to (cells,)."""
        weights = shares[:, None]
        if self.statistic == "mean" and not np.isnan(values).any():
            return (values * weights).sum(axis=0) / shares.sum()

        valid_weight = np.where(np.isnan(values), 0, weights).sum(axis=0)
        if self.statistic in ("minimum", "maximum"):
            mostly_inside = shares >= min(shares.max(), 0.5)
            extreme = np.fmin if self.statistic == "minimum" else np.fmax
            summary = extreme.reduce(values[mostly_inside])
        else:
            summary = np.nansum(values * weights, axis=0)
            if self.statistic == "mean":
                summary = safe_divide(summary, valid_weight)
        required_weight = _required_share(self.statistic, self.min_valid) * shares.sum()
        return np.where(valid_weight >= required_weight * NEARLY_ONE, summary, np.nan)


def _required_share(statistic: str, min_valid: float) -> float:
    return 1.0 if statistic == "sum" else min_valid / 100


def plan_aggregation(
    timeline: Timeline,
    period: str,
    months: str = "",
    statistic: str = "mean",
    min_valid: float = 80,
    progress: Progress = SILENT,
) -> Aggregation:
    """Group monthly or finer dates into one of the `PERIODS`.

    Incomplete periods are dropped. For a sum, those between complete ones stay, with no value.

    months: keeps only these; for a season or a year, they make up its one period.
    min_valid: the percent of its time that each month of a period needs; a sum needs it all.

    >>> winters = plan_aggregation(Timeline.starting("2000-01", "month", 24), "season", "DJF")
    >>> winters.timeline.words(0), winters.apply(np.arange(24.0)[:, None]).tolist()
    ('Dec 2000-Feb 2001', [[12.0]])
    """
    require_choice("period", period, PERIODS)
    require_choice("statistic", statistic, STATISTICS)
    timeline.require_dates("aggregating needs")
    if MONTHS_IN.get(timeline.step.name, 1) > 1:
        raise TeleconnectError(f"The step is already a {timeline.step}. Start from finer data.")
    step, months_by_period = periods_around(timeline, period, months)
    shares, coverage = shares_by_month(timeline)

    required_coverage = max(_required_share(statistic, min_valid), 1e-9) * NEARLY_ONE
    with_dates = []
    complete = set()
    for interval, its_months in months_by_period.items():
        coverages = [coverage.get(month, 0) for month in its_months]
        if any(coverages):
            with_dates.append(interval)
        if min(coverages) >= required_coverage:
            complete.add(interval)
    if period != "month":  # a season that is not over yet must not pass for one with a few gaps
        span = record_span(timeline)
        complete = {
            interval for interval in complete if lies_within(interval, span, timeline.calendar)
        }
    if not complete:
        raise TeleconnectError(
            f"No {period} is complete in the {timeline.describe()}. Use a longer period, or "
            "lower `min_valid`."
        )

    intervals = sorted(complete)
    if statistic == "sum":
        first = intervals[0]
        last = intervals[-1]
        intervals = [interval for interval in with_dates if first <= interval <= last]
    groups = []
    for interval in intervals:
        its_months = months_by_period[interval] if interval in complete else []
        groups.append(rows_in_months(shares, its_months))
    aggregated = timeline_of(intervals, step, timeline.calendar)

    dropped_count = len(with_dates) - len(intervals)
    empty_count = len(intervals) - len(complete)
    message = f"Aggregated to {aggregated.describe()}. Incomplete periods dropped: {dropped_count}."
    if empty_count:
        message += f" Left as nodata, for lack of a date: {empty_count}."
    progress.log(message)
    return Aggregation(aggregated, groups, statistic, min_valid)


def timeline_of(intervals: Sequence[Interval], step: Step, calendar: str) -> Timeline:
    """Make a timeline of months, seasons or years that states the months of each."""
    labels = [interval.label() for interval in intervals]
    return Timeline.of(labels, calendar, step, intervals)


def periods_around(
    timeline: Timeline, period: str, months: str
) -> tuple[Step, dict[Interval, list[Date]]]:
    """Give the `calendar_periods` from the year before a record to the year after it."""
    first_year = timeline.dates[0].year - 1
    last_year = timeline.dates[-1].year + 1
    return calendar_periods(period, months, first_year, last_year)


def calendar_periods(
    period: str, months: str, first_year: int, last_year: int
) -> tuple[Step, dict[Interval, list[Date]]]:
    """Return the periods' step, and in order each period that starts in those years.

    Each period is mapped to the first days of its months. `period` and `months` are as for
    `plan_aggregation`.
    """
    step, month_groups = _month_groups(period, months)
    periods = []
    for year in range(first_year, last_year + 1):
        for group in month_groups:
            # The months after New Year are those numbered below the first.
            periods.append([Date(year + 1 if month < group[0] else year, month) for month in group])
    return step, {Interval(dates[0], dates[-1].plus_months(1)): dates for dates in sorted(periods)}


def _month_groups(period: str, months: str) -> tuple[Step, Sequence[Sequence[int]]]:
    """Return the periods' step, and the months of each period of a year, in order of time."""
    chosen = parse_months(months) if months else list(range(1, 13))
    if period == "month":
        return Step("month"), [[month] for month in chosen]
    if period == "season" and not months:
        return Step("season"), _FOUR_SEASONS
    starts = run_starts(chosen)
    first = starts[0] if len(starts) == 1 else chosen[0]  # 1,2,12 is still one winter
    return Step("year"), [sorted(chosen, key=lambda month: (month - first) % 12)]


def shares_by_month(timeline: Timeline) -> tuple[dict[Date, dict[int, float]], dict[Date, float]]:
    """Divide the rows among the calendar months, each of which is known by its first day.

    It returns, for each month, the share of each row that lies in it, and then the share of the
    month that those rows cover. A scattered date counts as covering all of its month.
    """
    shares: dict[Date, dict[int, float]] = defaultdict(dict)
    coverage: dict[Date, float] = defaultdict(float)
    step = timeline.step
    calendar = timeline.calendar
    covers_month = step.name == "month" or timeline.is_scattered

    if covers_month or step.name in ("day", "seconds"):  # each row lies in one month
        row_seconds = step.stride_seconds
        for row, date in enumerate(timeline.dates):
            month = Date(date.year, date.month)
            shares[month][row] = 1
            if covers_month:
                coverage[month] += 1
            else:
                rows_in_month = month_length(date.year, date.month, calendar) * DAY // row_seconds
                coverage[month] += 1 / rows_in_month
        return shares, coverage

    for row, interval in enumerate(timeline.intervals):
        month_span = Interval.of_months(interval.start, 1)
        while month_span.start < interval.end:
            overlap_start = max(interval.start, month_span.start)
            overlap_end = min(interval.end, month_span.end)
            overlap = Interval(overlap_start, overlap_end).seconds(calendar)
            shares[month_span.start][row] = overlap / interval.seconds(calendar)
            coverage[month_span.start] += overlap / month_span.seconds(calendar)
            month_span = month_span.plus_months(1)
    return shares, coverage


def rows_in_months(
    shares: Mapping[Date, Mapping[int, float]], months: Sequence[Date]
) -> tuple[np.ndarray, np.ndarray]:
    """Gather the rows that reach into some months, and the share of each that lies in them.

    shares: from `shares_by_month`.
    """
    share_by_row: Counter[int] = Counter()
    for month in months:
        share_by_row.update(shares.get(month, {}))
    rows = np.array(list(share_by_row), int)
    return rows, np.array(list(share_by_row.values()), float)


def record_span(timeline: Timeline) -> tuple[float, float]:
    """Return the start and the end of the time that the record accounts for, in seconds.

    Steps that ignore the calendar need not start on a period's first day, so they reach back to
    just after the date that would have come before. Scattered dates reach their median gap beyond
    both ends.
    """
    calendar = timeline.calendar
    outer_intervals = timeline.take(np.unique([0, len(timeline) - 1])).intervals
    start = second_number(outer_intervals[0].start, calendar)
    end = second_number(outer_intervals[-1].end, calendar)
    if timeline.step.name in ("days", "seconds"):
        return start - outer_intervals[0].seconds(calendar) + 1, end
    if timeline.is_scattered and len(timeline) > 1:
        median_gap = float(np.median(np.diff(timeline.ticks))) * DAY
        return start - median_gap + 1, end - DAY + median_gap
    return start, end


def lies_within(period: Interval, span: tuple[float, float], calendar: str) -> bool:
    """Tell whether a period is inside a `record_span`."""
    start, end = span
    return (
        start <= second_number(period.start, calendar)
        and second_number(period.end, calendar) <= end
    )
