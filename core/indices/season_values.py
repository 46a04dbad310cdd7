"""A table's value for each month, season or year. A running mean is never averaged again."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..errors import TeleconnectError, listing
from ..runtime.progress import SILENT, Progress
from ..time.aggregation import periods_around, timeline_of
from ..time.intervals import Interval
from ..time.period_means import PeriodMeans, gap_counts, log_gaps, plan_means
from ..time.seasons import is_seasonal, season_of
from ..time.steps import Step
from ..timeline import Timeline
from .catalogue import Window
from .table import IndexTable


def row_offsets(months: int, window: Window) -> list[int]:
    """Choose the rows of a running mean that stand for a season of so many `months`.

    Each is given by the first month that it averages, counted from the season's first. A season as
    long as the window is its one row. A longer one takes the fewest rows that cover it and hold no
    other month. A shorter one takes the row that is centred on it, or on a tie the earlier.

    >>> [row_offsets(months, Window(1, 1)) for months in (1, 2, 3, 4, 6)]
    [[-1], [-1], [0], [0, 1], [0, 3]]
    """
    extra_months = months - window.months
    if extra_months <= 0:
        return [extra_months // 2]
    row_count = math.ceil(months / window.months)
    return [extra_months * row // (row_count - 1) for row in range(row_count)]


def months_covered(table: IndexTable, season: Interval) -> Interval:
    """Return all the months that go into a table's values for a `season`.

    They reach beyond it where a series is a running mean of more months than the season has.
    """
    start = season.start
    end = season.end
    for name in table.names:
        first_row = _row_intervals(season, table.window(name))[0]
        start = min(start, first_row.start)
        end = max(end, first_row.end)
    return Interval(start, end)


def period_values(
    table: IndexTable,
    period: str,
    months: str = "",
    total: bool = False,
    progress: Progress = SILENT,
) -> IndexTable | None:
    """Turn a table of monthly or finer dates into one with a row for each month, season or year.

    A plain series gives its mean or `total`, as in `PeriodMeans`, except in a period in which it
    starts or ends. A running mean gives the mean of the rows of `row_offsets`. None means that no
    period has a value.

    period, months: as in `calendar_periods`.
    """
    dates = table.timeline
    step, members = periods_around(dates, period, months)
    timeline = timeline_of(list(members), step, dates.calendar)
    values = np.full((len(timeline), len(table.names)), np.nan)
    is_plain = np.array([table.window(name).months == 1 for name in table.names])
    running_columns = np.flatnonzero(~is_plain).tolist()

    plan = plan_means(dates, period, months) if is_plain.any() else None
    if plan:
        plain_values = table.values[:, is_plain]
        within_record = _periods_within_record(plan, plain_values)
        means = replace(plan, total=total).apply(plain_values)
        rows = timeline.rows_at(plan.timeline.ticks)
        values[np.ix_(rows, is_plain)] = np.where(within_record, means, np.nan)
        counts = gap_counts(plan.observed(plain_values), within_record)
        log_gaps(table.title, counts, "column", progress)

    for column in running_columns:
        values[:, column] = _running_mean_by_period(table, column, timeline.intervals)
        if total:
            values[:, column] *= [interval.months for interval in timeline.intervals]
    if np.isnan(values).all():
        return None

    result = replace(table, timeline=timeline, values=values).trimmed()
    for column in running_columns:
        _log_rows_used(table, table.names[column], result.timeline.intervals[0], progress)
    return result


def averaged_table(
    table: IndexTable, period: str, months: str = "", progress: Progress = SILENT
) -> IndexTable:
    """Return the `period_values` of a table, and refuse one that has none or is not fine enough."""
    dates = table.timeline
    dates.require_dates("averaging needs")
    if is_seasonal(dates):
        raise TeleconnectError(f"The step is already a {dates.step}. Start from finer data.")
    averaged = period_values(table, period, months, progress=progress)
    if averaged is None:
        raise TeleconnectError(
            f"No {period} is complete in the {dates.describe()}. Use a longer record, or months "
            "that it has."
        )
    progress.log(
        f"Averaged to {averaged.timeline.describe()}. Periods cut by its ends are left out."
    )
    return averaged


def moving_seasons(table: IndexTable, seasons: Timeline, progress: Progress = SILENT) -> IndexTable:
    """Make a table of monthly or finer dates ready to be joined to one season a year.

    It gets a row for the season of that length which starts in each month, so that a `Join` finds
    the same months, and its lags count months. In any other case it stays as it is.
    """
    dates = table.timeline
    one_season_a_year = (
        seasons.step.name == "year"
        and seasons.stated_intervals
        and seasons.stated_intervals[0].months
    )
    if not one_season_a_year or not dates.dated or is_seasonal(dates):
        return table
    if dates.step.name == "month" and (dates.stated_intervals or len(set(dates.ticks % 12)) == 1):
        return table  # it is such a table already, or has one month of each year

    season = season_of(seasons)
    row_of_interval: dict[Interval, np.ndarray] = {}
    for months_earlier in range(12):
        months = season.earlier(months_earlier).as_numbers
        log = progress if months_earlier == 0 else SILENT
        yearly = period_values(table, "season", months, progress=log)
        if yearly:
            row_of_interval.update(zip(yearly.timeline.intervals, yearly.values))
    if not row_of_interval:
        return table

    intervals = sorted(row_of_interval)
    starts = [interval.start for interval in intervals]
    timeline = Timeline.of(starts, dates.calendar, Step("month"), intervals)
    values = np.array([row_of_interval[interval] for interval in intervals])
    progress.log(
        f"'{table.title}' is taken over seasons like {season.name}. Its lags count months."
    )
    return replace(table, timeline=timeline, values=values)


def _periods_within_record(plan: PeriodMeans, values: np.ndarray) -> np.ndarray:
    """Flag the periods that lie between each series' first and last value, (periods, series)."""
    valid = ~np.isnan(values)
    first_row = valid.argmax(axis=0)
    last_row = len(valid) - 1 - valid[::-1].argmax(axis=0)
    flags = []
    for period in plan.periods:
        flags.append((first_row <= period.rows.min()) & (period.rows.max() <= last_row))
    return np.array(flags)


def _running_mean_by_period(
    table: IndexTable, column: int, periods: tuple[Interval, ...]
) -> np.ndarray:
    """Average the rows of `row_offsets` for each period. It is NaN if any of them is missing."""
    window = table.window(table.names[column])
    first_months = np.array([period.start.month_count for period in periods])
    offsets = np.array(row_offsets(periods[0].months, window))
    row_months = first_months[:, None] + offsets + window.before
    rows = table.timeline.rows_at(row_months)
    values = np.where(rows >= 0, table.values[rows, column], np.nan)
    return values.mean(axis=1)


def _row_intervals(period: Interval, window: Window) -> list[Interval]:
    """Return the months that each of the rows of `row_offsets` averages."""
    starts = [period.start.plus_months(offset) for offset in row_offsets(period.months, window)]
    return [Interval.of_months(start, window.months) for start in starts]


def _log_rows_used(table: IndexTable, name: str, period: Interval, progress: Progress) -> None:
    window = table.window(name)
    calendar = table.timeline.calendar
    rows = [interval.words(calendar) for interval in _row_intervals(period, window)]
    source = "its row" if len(rows) == 1 else "the mean of its rows"
    progress.log(
        f"'{name}' is a running mean of {window.months} months, so {period.words(calendar)} is "
        f"{source} for {listing(rows)}, and so on."
    )
