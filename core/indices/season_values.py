"""A table's value for each month, season or year. A running mean is never averaged again."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..errors import TeleconnectError, listing
from ..runtime.progress import SILENT, Progress
from ..time.aggregation import calendar_periods, timeline_of
from ..time.intervals import Interval
from ..time.period_means import PeriodMeans, gap_counts, log_gaps, plan_means
from ..time.seasons import is_seasonal, season_of
from ..time.steps import Step
from ..timeline import Timeline
from .catalogue import Window
from .table import IndexTable


def row_offsets(months: int, window: Window) -> list[int]:
    """The rows of a running mean that stand for a season of so many `months`.

    Each is given by the first month that it averages, counted from the season's first. A season as
    long as the window is its one row. A longer one takes the fewest rows that cover it and hold no
    other month. A shorter one takes the row that is centred on it, or on a tie the earlier.

    >>> [row_offsets(months, Window(1, 1)) for months in (1, 2, 3, 4, 6)]
    [[-1], [-1], [0], [0, 1], [0, 3]]
    """
    spare = months - window.months
    if spare <= 0:
        return [spare // 2]
    count = math.ceil(months / window.months)
    return [spare * number // (count - 1) for number in range(count)]


def months_held(table: IndexTable, season: Interval) -> Interval:
    """All the months that go into a table's values for a `season`.

    They reach beyond it where a series is a running mean of more months than the season has.
    """
    spans = [season]
    for window in map(table.window, table.names):
        first = season.start.plus_months(row_offsets(season.months, window)[0])
        spans.append(Interval.of_months(first, window.months))
    return Interval(min(span.start for span in spans), max(span.end for span in spans))


def period_values(
    table: IndexTable,
    period: str,
    months: str = "",
    total: bool = False,
    progress: Progress = SILENT,
) -> IndexTable | None:
    """A table of monthly or finer dates, with a row for each of the `calendar_periods`.

    A plain series gives its mean or `total`, as in `PeriodMeans`, except in a period in which it
    starts or ends. A running mean gives the rows of `row_offsets`. None means that no period has a
    value.
    """
    dates = table.timeline
    step, members = calendar_periods(
        period, months, dates.dates[0].year - 1, dates.dates[-1].year + 1
    )
    timeline = timeline_of(list(members), step, dates.calendar)
    values = np.full((len(timeline), len(table.names)), np.nan)
    running = np.array([table.window(name).months > 1 for name in table.names])

    plan = None if running.all() else plan_means(dates, period, months)
    if plan:
        series = table.values[:, ~running]
        inside = _inside_records(plan, series)
        means = np.where(inside, replace(plan, total=total).apply(series), np.nan)
        values[np.ix_(timeline.rows_at(plan.timeline.ticks), ~running)] = means
        counts = gap_counts(plan.observed(series), inside)
        log_gaps(table.title, counts, "column", progress)

    for column in np.flatnonzero(running).tolist():
        window = table.window(table.names[column])
        values[:, column] = _running_rows(table, column, window, timeline.intervals)
        if total:
            values[:, column] *= [interval.months for interval in timeline.intervals]
    if np.isnan(values).all():
        return None

    periods = replace(table, timeline=timeline, values=values).trimmed()
    for column in np.flatnonzero(running).tolist():
        _log_rows(table, table.names[column], periods.timeline.intervals[0], progress)
    return periods


def averaged_table(
    table: IndexTable, period: str, months: str = "", progress: Progress = SILENT
) -> IndexTable:
    """The `period_values` of any table, with a refusal where it has none."""
    dates = table.timeline
    dates.require_dates("averaging needs")
    if is_seasonal(dates):
        raise TeleconnectError(f"The step is already a {dates.step}. Start from finer data.")
    periods = period_values(table, period, months, progress=progress)
    if periods is None:
        raise TeleconnectError(
            f"No {period} is complete in the {dates.describe()}. Use a longer record, or months "
            "that it has."
        )
    progress.log(
        f"Averaged to {periods.timeline.describe()}. Periods cut by its ends are left out."
    )
    return periods


def moving_seasons(table: IndexTable, seasons: Timeline, progress: Progress = SILENT) -> IndexTable:
    """A table of monthly or finer dates, made ready to be joined to one season a year.

    It gets a row for the season of that length which starts in each month, so that a `Join` finds
    the same months, and its lags count months. In any other case it stays as it is.
    """
    dates = table.timeline
    yearly = (
        seasons.step.name == "year"
        and seasons.stated_intervals
        and seasons.stated_intervals[0].months
    )
    if not yearly or not dates.dated or is_seasonal(dates):
        return table
    if dates.step.name == "month" and (dates.stated_intervals or len(set(dates.ticks % 12)) == 1):
        return table  # it is such a table already, or has one month of each year
    season = season_of(seasons)
    rows: dict[Interval, np.ndarray] = {}
    for earlier in range(12):
        logged = SILENT if earlier else progress
        part = period_values(table, "season", season.earlier(earlier).as_numbers, progress=logged)
        if part:
            rows.update(zip(part.timeline.intervals, part.values))
    if not rows:
        return table
    intervals = sorted(rows)
    starts = [interval.start for interval in intervals]
    timeline = Timeline.of(starts, dates.calendar, Step("month"), intervals)
    progress.log(
        f"'{table.title}' is taken over seasons like {season.name}. Its lags count months."
    )
    return replace(table, timeline=timeline, values=np.array([rows[one] for one in intervals]))


def _inside_records(plan: PeriodMeans, values: np.ndarray) -> np.ndarray:
    """(periods, series): flags the periods that lie between a series' first and last value."""
    valid = ~np.isnan(values)
    first = valid.argmax(axis=0)
    last = len(valid) - 1 - valid[::-1].argmax(axis=0)
    return np.array([(first <= one.rows.min()) & (one.rows.max() <= last) for one in plan.periods])


def _running_rows(
    table: IndexTable, column: int, window: Window, periods: tuple[Interval, ...]
) -> np.ndarray:
    firsts = np.array([period.start.month_count for period in periods])
    offsets = np.array(row_offsets(periods[0].months, window))
    rows = table.timeline.rows_at(firsts[:, None] + offsets + window.before)
    return np.where(rows >= 0, table.values[rows, column], np.nan).mean(axis=1)


def _log_rows(table: IndexTable, name: str, period: Interval, progress: Progress) -> None:
    window = table.window(name)
    calendar = table.timeline.calendar
    rows = [
        Interval.of_months(period.start.plus_months(offset), window.months).words(calendar)
        for offset in row_offsets(period.months, window)
    ]
    taken = "its row" if len(rows) == 1 else "the mean of its rows"
    progress.log(
        f"'{name}' is a running mean of {window.months} months, so {period.words(calendar)} is "
        f"{taken} for {listing(rows)}, and so on."
    )
