"""The timeline of dates whose intervals are known, as from a file's time bounds."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..errors import TeleconnectError
from ..timeline import Timeline
from .calendars import Date
from .intervals import SHORTEST_MONTH, Interval, fractional_months
from .steps import MONTHS_IN, ON_CALENDAR, Step, infer_step

_MID_MONTH_DAYS = range(14, 18)


def timeline_from_bounds(
    dates: Sequence[Date], bounds: Sequence[Interval], calendar: str
) -> Timeline | None:
    """Make a timeline from sorted dates and the interval of each.

    It is None if there are no bounds, or if they do not move on, as a running total's do not.
    """
    intervals = [interval.snapped(calendar) for interval in bounds]
    if not intervals or not _move_forward(intervals):
        return None
    step = _step_of_intervals(intervals, calendar)
    labels = [_label(date, interval, step, calendar) for date, interval in zip(dates, intervals)]
    timeline = Timeline.of(labels, calendar, step, intervals)

    tick_gaps = np.diff(timeline.ticks)
    if (tick_gaps < step.stride).any() or (tick_gaps % step.stride).any():
        # The labels are not whole steps apart, so the starts stand in for them.
        starts = [interval.start for interval in intervals]
        return Timeline.of(starts, calendar, step, intervals)
    return timeline


def _move_forward(intervals: Sequence[Interval]) -> bool:
    """Tell whether each interval has a length, and starts and ends later than the one before."""
    for earlier, later in zip(intervals, intervals[1:]):
        if earlier.start >= later.start or earlier.end >= later.end:
            return False
    return all(interval.start < interval.end for interval in intervals)


def _step_of_intervals(intervals: Sequence[Interval], calendar: str) -> Step:
    if all(interval.months == 1 for interval in intervals):
        return Step("month")  # even where the same month is all that each year has
    if len(intervals) == 1 and intervals[0].seconds(calendar) >= SHORTEST_MONTH:
        return Step("year")
    return infer_step([interval.start for interval in intervals], calendar)


def _label(date: Date, interval: Interval, step: Step, calendar: str) -> Date:
    """Choose the date that names an interval: the file's, unless that lies in another step."""
    is_month_or_day = step.name in ("month", "day")
    if is_month_or_day or (step.name in ON_CALENDAR and date != interval.start):
        middle = interval.middle_date(calendar)
        if step.tick(date, calendar) == step.tick(middle, calendar):
            return date
        return middle if is_month_or_day else interval.start
    if interval.holds(date):
        return date
    if step.name in MONTHS_IN:
        return interval.label()
    return interval.start


def complete_cdo_bounds(
    dates: Sequence[Date], bounds: Sequence[Interval], calendar: str, stamp: str
) -> Sequence[Interval]:
    """Add the last month to bounds that CDO made from the dates of the months in a mean.

    CDO may bound a mean of June, July and August by 1 June and 1 August, which reads as two months.
    Bounds that look so are refused if `stamp` is 'auto', and take in the month of their upper end
    if it is 'start'. All others are returned as they are.
    """
    if not _look_like_input_dates(bounds, dates):
        return bounds
    completed = [
        Interval.of_months(start, end.month_count - start.month_count + 1) for start, end in bounds
    ]
    if stamp == "auto":
        raise TeleconnectError(
            f"Its first time bounds give {bounds[0].words(calendar)}, but look like the "
            "dates of the first and the last month in a mean, as CDO writes them. Set `stamp` "
            f"to 'start' for {completed[0].words(calendar)}, or to 'end' to keep them."
        )
    return completed if stamp == "start" else bounds


def _look_like_input_dates(bounds: Sequence[Interval], dates: Sequence[Date]) -> bool:
    """Tell whether bounds of several months lie mid-month, or seem to stop a month short."""
    if not all(2 <= end.month_count - start.month_count <= 11 for start, end in bounds):
        return False
    if all(start.day in _MID_MONTH_DAYS and end.day in _MID_MONTH_DAYS for start, end in bounds):
        return True
    if not all(interval.months for interval in bounds):
        return False

    months_between = {
        later.start.month_count - earlier.end.month_count
        for earlier, later in zip(bounds, bounds[1:])
    }
    if months_between == {1}:
        return True
    if min(months_between, default=1) <= 0:
        return False
    # A date in the middle of the true interval lies half a month after that of the short one.
    months_late = [
        fractional_months(date) - interval.middle() for date, interval in zip(dates, bounds)
    ]
    return all(0.4 < months < 0.6 for months in months_late)
