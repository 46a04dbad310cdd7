"""The dates that a regular record lacks altogether."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..timeline import Timeline
from .calendars import Date, plus_seconds, second_number
from .intervals import Interval
from .steps import MONTHS_IN, Step

# A time of year that no year has, and that is absent this many times, was left out on purpose.
_YEARS_ABSENT_ON_PURPOSE = 3
_MAX_STEPS_PER_DATE = 100  # dates that are sparser are merely scattered


def is_regular(timeline: Timeline) -> bool:
    """Tell whether the dates lie on a grid of equal steps, though some may be absent."""
    if not timeline.dated or timeline.step.name == "irregular":
        return False
    intervals = np.diff(timeline.ticks)
    steps, remainders = np.divmod(intervals, timeline.step.stride)
    if remainders.any():
        return False
    return steps.sum() <= _MAX_STEPS_PER_DATE * len(timeline)


def with_absent_dates(timeline: Timeline) -> Timeline:
    """Complete a timeline, so that it has every step from its first date to its last.

    Times of year that it never has, as in a record of summers, are not added. Undated or irregular
    dates are given back as they are.

    >>> gappy = Timeline.starting("2001-11", "month", 4).take(np.array([0, 3]))
    >>> with_absent_dates(gappy).labels
    ['2001-11-01', '2001-12-01', '2002-01-01', '2002-02-01']
    """
    if not is_regular(timeline):
        return timeline
    is_complete = (np.diff(timeline.ticks) == timeline.step.stride).all()
    if is_complete:
        return timeline
    entries = list(zip(timeline.ticks.tolist(), timeline.dates, timeline.intervals))
    for date, interval in _absent_steps(timeline):
        tick = timeline.step.tick(date, timeline.calendar)
        entries.append((tick, date, interval))
    ticks, dates, intervals = zip(*sorted(entries))
    stated = intervals if timeline.stated_intervals else ()
    completed = replace(timeline, ticks=np.array(ticks), dates=dates, stated_intervals=stated)
    return completed.take(~_left_out_on_purpose(completed, timeline))


def _absent_steps(timeline: Timeline) -> Iterator[tuple[Date, Interval]]:
    """Yield the date and the interval of each step in the gaps of a regular timeline."""
    step = timeline.step
    steps_to_next_date = np.diff(timeline.ticks) // step.stride
    absent_counts = steps_to_next_date - 1
    for row in np.flatnonzero(absent_counts > 0):
        date = timeline.dates[row]
        interval = timeline.intervals[row]
        for _ in range(absent_counts[row]):
            date, interval = _next_step(date, interval, step, timeline.calendar)
            yield date, interval


def _next_step(date: Date, interval: Interval, step: Step, calendar: str) -> tuple[Date, Interval]:
    """Move a date and its interval on by one step.

    The next date lies as far into its step as this one does, if that step is long enough.
    """
    if step.name in MONTHS_IN:
        months = MONTHS_IN[step.name]
        return date.plus_months(months), interval.plus_months(months)

    current = step.interval(date, calendar)
    following = step.interval(current.end, calendar)
    seconds_into_step = second_number(date, calendar) - second_number(current.start, calendar)
    seconds_into_step = min(seconds_into_step, following.seconds(calendar) - 1)
    next_date = step.label(plus_seconds(following.start, seconds_into_step, calendar))

    step_seconds = current.seconds(calendar)
    next_start = plus_seconds(interval.start, step_seconds, calendar)
    next_end = plus_seconds(interval.end, step_seconds, calendar)
    return next_date, Interval(next_start, next_end)


def _left_out_on_purpose(completed: Timeline, record: Timeline) -> np.ndarray:
    """Flag the dates of `completed` at times of year that the `record` lacks year after year."""
    recorded_keys = set(record.season_keys().tolist())
    keys = completed.season_keys().tolist()
    keys_and_years = {(key, date.year) for key, date in zip(keys, completed.dates)}
    year_counts = Counter(key for key, _ in keys_and_years)
    return np.array(
        [key not in recorded_keys and year_counts[key] >= _YEARS_ABSENT_ON_PURPOSE for key in keys]
    )
