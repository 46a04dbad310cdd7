"""The dates that a regular record lacks altogether."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from ..timeline import Timeline
from .calendars import Date, date_at, moment
from .intervals import Interval
from .steps import MONTHS_IN

_LEFT_OUT_ON_PURPOSE = 3  # years in which a time of year is absent, if no year has it
_MOST_STEPS = 100  # for each date; dates that are sparser are merely scattered


def is_regular(timeline: Timeline) -> bool:
    """Whether the dates lie on a grid of equal steps, though some may be absent."""
    if not timeline.dated or timeline.step.name == "irregular":
        return False
    steps, remainders = np.divmod(np.diff(timeline.ticks), timeline.step.stride)
    return not remainders.any() and steps.sum() <= _MOST_STEPS * len(timeline)


def with_absent_dates(timeline: Timeline) -> Timeline:
    """The timeline with every step from its first date to its last.

    Times of year that it never has, as in a record of summers, are not added. Undated or irregular
    dates are given back as they are.

    >>> gappy = Timeline.starting("2001-11", "month", 4).take(np.array([0, 3]))
    >>> with_absent_dates(gappy).labels
    ['2001-11-01', '2001-12-01', '2002-01-01', '2002-02-01']
    """
    if not is_regular(timeline) or (np.diff(timeline.ticks) == timeline.step.stride).all():
        return timeline
    step = timeline.step
    calendar = timeline.calendar
    entries = list(zip(timeline.ticks.tolist(), timeline.dates, timeline.intervals))
    for row in np.flatnonzero(np.diff(timeline.ticks) > step.stride):
        date = timeline.dates[row]
        interval = timeline.intervals[row]
        for _ in range(1, np.diff(timeline.ticks[row : row + 2])[0] // step.stride):
            if step.name in MONTHS_IN:
                date = date.plus_months(MONTHS_IN[step.name])
                interval = interval.plus_months(MONTHS_IN[step.name])
            else:
                date, interval = _next_short_step(timeline, date, interval)
            entries.append((step.tick(date, calendar), date, interval))
    ticks, dates, intervals = zip(*sorted(entries))
    stated = intervals if timeline.stated else ()
    completed = replace(timeline, ticks=np.array(ticks), dates=dates, stated=stated)
    keys = completed.season_keys()
    seen = set(timeline.season_keys().tolist())
    years_of_key = Counter(key for key, _ in set(zip(keys.tolist(), (date.year for date in dates))))
    wanted = [key in seen or years_of_key[key] < _LEFT_OUT_ON_PURPOSE for key in keys.tolist()]
    return completed.take(np.array(wanted))


def _next_short_step(timeline: Timeline, date: Date, interval: Interval) -> tuple[Date, Interval]:
    """The next date lies as far into its step as this one does, if the step is that long."""
    step = timeline.step
    calendar = timeline.calendar
    current = step.interval(date, calendar)
    following = step.interval(current.end, calendar)
    offset = moment(date, calendar) - moment(current.start, calendar)
    offset = min(offset, following.seconds(calendar) - 1)
    date = step.label(date_at(moment(following.start, calendar) + offset, calendar))
    shift = current.seconds(calendar)
    return date, Interval(*(date_at(moment(end, calendar) + shift, calendar) for end in interval))
