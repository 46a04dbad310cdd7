"""The timeline of dates that come without bounds, whose intervals follow from their spacing."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..errors import TeleconnectError
from ..runtime.progress import Progress
from ..timeline import Timeline
from .bounded import timeline_from_bounds
from .calendars import DAY, Date, plus_seconds, second_number
from .intervals import Interval
from .steps import MONTHS_IN, Step, infer_step

_MEAN_MONTH_DAYS = 30.43
_MEAN_MONTH_TOLERANCE_DAYS = 0.02  # takes in a twelfth of both 365 and 365.25 days
_SEASON_START_MONTHS = {12, 3, 6, 9}


def timeline_without_bounds(
    dates: Sequence[Date],
    calendar: str,
    stamp: str,
    progress: Progress,
    *,
    lost_bounds: bool,
    centred: bool,
) -> Timeline:
    """Make a timeline from sorted, distinct dates alone.

    stamp: which part of its interval a date marks: 'start', 'end', 'middle', or 'auto' if unknown.
    lost_bounds: the file once had bounds, so its dates may lie at either end of them.
    centred: the dates are known to lie in the middle of their intervals.
    """
    dates = _snap_mean_months(dates, calendar)
    dates = _snap_half_months(dates)
    step = infer_step(dates, calendar)
    if lost_bounds and stamp == "auto" and len(dates) > 1:
        _check_lost_bounds(dates, step, progress)

    intervals = _implied_intervals(dates, step, calendar, stamp, centred)
    if len(dates) > 1:
        bounded = timeline_from_bounds(dates, intervals, calendar)
        if bounded is not None:
            return bounded
    return Timeline.of(dates, calendar, step)


def _snap_mean_months(dates: Sequence[Date], calendar: str) -> Sequence[Date]:
    """Move dates a twelfth of a year apart to the months' first days, about which they wander."""
    if len(dates) < 3 or any(4 < date.day < 27 for date in dates):
        return dates
    day_gaps = np.diff([second_number(date, calendar) for date in dates]) / DAY
    month_gaps = np.maximum(np.rint(day_gaps / _MEAN_MONTH_DAYS), 1)
    errors = np.abs(day_gaps / month_gaps - _MEAN_MONTH_DAYS)
    if (errors > _MEAN_MONTH_TOLERANCE_DAYS).any() or min(day_gaps) > 31:
        return dates
    return [_nearest_month_start(date) for date in dates]


def _nearest_month_start(date: Date) -> Date:
    month_start = Date(date.year, date.month)
    return month_start.plus_months(1) if date.day > 15 else month_start


def _snap_half_months(dates: Sequence[Date]) -> Sequence[Date]:
    """Where months have dates on the 1st and the 15th, move the 15th into the second half."""
    if {date.day for date in dates} != {1, 15}:
        return dates
    months = {date.month_count for date in dates}
    absent_halves = 2 * len(months) - len(dates)
    if absent_halves > 2:
        return dates
    return [date._replace(day=16) if date.day == 15 else date for date in dates]


def _check_lost_bounds(dates: Sequence[Date], step: Step, progress: Progress) -> None:
    """Refuse or warn of dates that all lie on the edge between two steps, and so may mean either.

    A record of months that starts in January, or of days that starts on the 1st, is taken to be
    stamped at its starts. One that looks a step late is refused. Any other gets a warning.
    """
    first = dates[0]
    last = dates[-1]
    if step.name in MONTHS_IN:
        on_edges = all(date.starts_month for date in dates)
        like_starts = step.name == "month" and first.month == 1
        like_ends = step.name != "month" or (first.month == 2 and last.month == 1)
    else:
        on_edges = step.name == "day" and not any(date.second for date in dates)
        like_starts = first.day == 1
        like_ends = first.day == 2
    if like_starts or not on_edges:
        return

    remedy = (
        f"Set `stamp` to 'end' if each date closes its {step.name}, or to 'start' if it opens it."
    )
    if like_ends:
        raise TeleconnectError(
            f"The dates run from {first.iso()} to {last.iso()}, and the file names time bounds "
            f"that it lacks. Models such as CESM stamp a mean at the start of the next. {remedy}"
        )
    progress.warn(
        f"It names time bounds that it lacks; each date is taken to open its {step.name}. {remedy}"
    )


def _implied_intervals(
    dates: Sequence[Date], step: Step, calendar: str, stamp: str, centred: bool
) -> list[Interval]:
    """Work out each date's interval. The list is empty where the step's own intervals will do."""
    if step.name in ("season", "year"):
        return _intervals_of_months(dates, MONTHS_IN[step.name], stamp)

    if step.name == "month" and len(dates) > 3:
        month_gaps = set(np.diff([date.month_count for date in dates]).tolist())
        if month_gaps in ({2}, {4}, {6}):
            return _intervals_of_spaced_months(dates, month_gaps.pop(), stamp, centred)

    if stamp == "end":
        return [_interval_closed_by(date, step, calendar) for date in dates]
    return []


def _intervals_of_spaced_months(
    dates: Sequence[Date], months_apart: int, stamp: str, centred: bool
) -> list[Interval]:
    """Read dates 2, 4 or 6 months apart, which may be long means or single months."""
    if stamp == "auto" and not centred:
        raise TeleconnectError(
            f"The dates are {months_apart} months apart, and may stand for that many months "
            "or for one. Set `stamp` to 'start' or 'end' for the longer means, or to "
            "'middle' for single months."
        )
    if stamp in ("start", "end"):
        return _intervals_of_months(dates, months_apart, stamp)
    return []


def _interval_closed_by(date: Date, step: Step, calendar: str) -> Interval:
    """Find the interval that a stamp closes, from its last day or from the start of the next."""
    holding = step.interval(date, calendar)
    at_start = holding.start == step.label(date)._replace(day=date.day)
    after_noon = step.name == "day" and date.second > DAY / 2
    if after_noon or not at_start:
        return holding
    in_previous_step = plus_seconds(holding.start, -step.stride_seconds, calendar)
    return step.interval(in_previous_step, calendar)


def _intervals_of_months(dates: Sequence[Date], length: int, stamp: str) -> list[Interval]:
    """Find the intervals of dates `length` months apart. The list is empty if they are unknown."""
    months = {date.month for date in dates}
    days = {date.day for date in dates}
    if stamp == "auto":
        on_last_days = min(days) >= 28
        if on_last_days and (length == 3 or months == {12}):
            stamp = "end"
        elif length == 3 and months <= _SEASON_START_MONTHS:
            stamp = "start"

    if stamp == "start":
        return [Interval.of_months(date, length) for date in dates]
    if stamp == "end":
        return [_months_closed_by(date, length) for date in dates]
    if length != 12:
        return []
    if stamp == "auto" and months == {7} and days == {2}:  # the very middle of the year
        return [Interval.of_months(Date(date.year), 12) for date in dates]
    # Of the dates in January, only the 1st could also open a whole year.
    if months == {1} and (days != {1} or stamp == "middle"):
        return [Interval.of_months(date, 1) for date in dates]
    return []


def _months_closed_by(date: Date, length: int) -> Interval:
    """Return the months that end with a date's month, or just before it if the date is the 1st."""
    month_after = date.plus_months(1) if date.day > 1 else date
    return Interval.of_months(month_after.plus_months(-length), length)
