"""From the dates that a file has to a timeline: one rule for what a stamp stands for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import TeleconnectError, listing, require_choice
from ..runtime.progress import SILENT, Progress
from ..timeline import Timeline
from .calendars import DAY, GREGORIAN, Date, date_at, moment
from .intervals import SHORTEST_MONTH, Interval
from .steps import MONTHS_IN, ON_CALENDAR, Step, infer_step

STAMPS = ("auto", "start", "end")


@dataclass(frozen=True)
class Stamps:
    """A date for each image or row, in the file's order, with whatever else the file says of them.

    intervals: one for each date, or none.
    step: given only by our own files, whose dates need no interpreting.
    lost_bounds: the file once had bounds, so its stamps may lie at either end of them.

    >>> quarters = Stamps([Date(1997, 12), Date(1998, 3), Date(1998, 6)])
    >>> [quarters.timeline("abc", stamp)[0].words(0) for stamp in ("auto", "end")]
    ['Dec 1997-Feb 1998', 'Sep-Nov 1997']
    """

    dates: Sequence[Date]
    calendar: str = GREGORIAN
    intervals: Sequence[Interval] = ()
    step: Step | None = None
    lost_bounds: bool = False

    @classmethod
    def joined(cls, parts: Sequence[Stamps]) -> Stamps:
        """Those of several files, one after another."""
        calendars, steps = {part.calendar for part in parts}, {part.step for part in parts}
        if len(calendars) > 1 and calendars - {"standard", GREGORIAN}:
            raise TeleconnectError(
                f"The files have different calendars ({listing(sorted(calendars))}). Join only "
                "files of one model or product."
            )
        bounded = all(part.intervals for part in parts)
        return cls(
            [date for part in parts for date in part.dates],
            min(calendars),
            [one for part in parts for one in part.intervals] if bounded else (),
            steps.pop() if len(steps) == 1 and any(len(part.dates) > 1 for part in parts) else None,
            any(part.lost_bounds for part in parts),
        )

    def take(self, rows: Sequence[int]) -> Stamps:
        """Those at these positions."""
        intervals = [self.intervals[row] for row in rows] if self.intervals else ()
        return replace(self, dates=[self.dates[row] for row in rows], intervals=intervals)

    def timeline(
        self, places: Sequence[str], stamp: str = "auto", progress: Progress = SILENT
    ) -> tuple[Timeline, np.ndarray]:
        """The timeline, and the position of each of its dates. `places` name those in errors.

        `stamp` says which end of its interval a date marks, where the file leaves that open.
        """
        require_choice("stamp", stamp, STAMPS)
        order = sorted(range(len(self.dates)), key=self.dates.__getitem__)
        own = self.take(order)
        for row, (date, following) in enumerate(zip(own.dates, own.dates[1:])):
            if date == following:
                raise TeleconnectError(
                    f"The date {date.iso(date.second > 0)} occurs twice: in {places[order[row]]} "
                    f"and in {places[order[row + 1]]}. Keep one of them."
                )
        return own._as_written(stamp) or own._bounded() or own._unbounded(
            stamp, progress
        ), np.array(order)

    def _as_written(self, stamp: str) -> Timeline | None:
        if self.step is None:
            return None
        made = Timeline.of(self.dates, self.calendar, self.step, self.intervals)
        settled = not made.is_open or (stamp == "auto" and self.step.name == "year")
        return made if settled and np.diff(made.ticks).all() else None

    def _bounded(self) -> Timeline | None:
        """None if there are no intervals, or they do not move on, as a running total's do not."""
        calendar = self.calendar
        intervals = [one.snapped(calendar) for one in self.intervals]
        rising = all(a.start < b.start and a.end < b.end for a, b in zip(intervals, intervals[1:]))
        if not (intervals and rising and all(one.start < one.end for one in intervals)):
            return None
        step, labels = _step_of(intervals, calendar), []
        for date, one in zip(self.dates, intervals):
            middle = date_at(
                (moment(one.start, calendar) + moment(one.end, calendar)) // 2, calendar
            )
            if step.name in ("month", "day") or (step.name in ON_CALENDAR and date not in one[:1]):
                inside = step.tick(date, calendar) == step.tick(middle, calendar)
                labels.append(
                    date if inside else middle if step.name in ("month", "day") else one.start
                )
            elif one.start <= date < one.end:
                labels.append(date)
            else:
                labels.append(one.label() if step.name in MONTHS_IN else one.start)
        made = Timeline.of(labels, calendar, step, intervals)
        if (np.diff(made.ticks) < step.stride).any() or (np.diff(made.ticks) % step.stride).any():
            return Timeline.of([one.start for one in intervals], calendar, step, intervals)
        return made

    def _unbounded(self, stamp: str, progress: Progress) -> Timeline:
        dates, calendar = self.dates, self.calendar
        if {date.day for date in dates} == {1, 15} and len(dates) > 2 * len(
            {d[:2] for d in dates}
        ) - 3:
            dates = [date._replace(day=16) if date.day == 15 else date for date in dates]
        step = infer_step(dates, calendar)
        if self.lost_bounds and stamp == "auto" and step.name == "month":
            _doubt_months(dates, progress)
        if step.name in ("season", "year"):
            intervals = _long_intervals(dates, MONTHS_IN[step.name], stamp)
        elif stamp == "end":
            intervals = [_ending(date, step, calendar) for date in dates]
        else:
            intervals = []
        bounded = Stamps(dates, calendar, intervals)._bounded() if len(dates) > 1 else None
        return bounded or Timeline.of(dates, calendar, step)


def _step_of(intervals: Sequence[Interval], calendar: str) -> Step:
    if all(one.months == 1 for one in intervals):
        return Step("month")  # even where the same one is all that each year has
    if len(intervals) == 1 and intervals[0].seconds(calendar) >= SHORTEST_MONTH:
        return Step("year")
    return infer_step([one.start for one in intervals], calendar)


def _doubt_months(dates: Sequence[Date], progress: Progress) -> None:
    if any(date[2:] != (1, 0) for date in dates) or dates[0].month == 1:
        return
    remedy = "Set `stamp` to 'end' if each date closes its month, or to 'start' if it opens it."
    if (dates[0].month, dates[-1].month) == (2, 1):
        raise TeleconnectError(
            f"The dates run from {dates[0].iso()} to {dates[-1].iso()}, and the file names time "
            "bounds that it lacks. Models such as CESM stamp January's mean on 1 February. "
            f"{remedy}"
        )
    progress.warn(
        f"It names time bounds that it lacks; each date is taken to open its month. {remedy}"
    )


def _ending(date: Date, step: Step, calendar: str) -> Interval:
    """The interval that a stamp closes, from its last day or from the start of the next."""
    own = step.interval(date, calendar)
    if own.start != step.label(date)._replace(day=date.day) or (
        step.name == "day" and date.second > DAY / 2
    ):
        return own
    before = step.stride if step.name == "seconds" else step.stride * DAY
    return step.interval(date_at(moment(own.start, calendar) - before, calendar), calendar)


def _long_intervals(dates: Sequence[Date], months: int, stamp: str) -> list[Interval]:
    """Seasons and years; none where the stamps leave their months open."""
    marked, days = {date.month for date in dates}, {date.day for date in dates}
    if stamp == "auto" and min(days) >= 28 and (months == 3 or marked == {12}):
        stamp = "end"
    elif stamp == "auto" and months == 3 and marked <= {12, 3, 6, 9}:
        stamp = "start"
    if stamp == "start":
        return [Interval.of_months(date, months) for date in dates]
    if stamp == "end":
        return [
            Interval.of_months(date.plus_months((date.day > 1) - months), months) for date in dates
        ]
    if months == 12 and marked == {7} and days == {2}:  # the very middle of the year
        return [Interval.of_months(Date(date.year), 12) for date in dates]
    # Only the first of January could also open a whole year.
    return (
        [Interval.of_months(date, 1) for date in dates]
        if months == 12 and marked == {1} and days != {1}
        else []
    )
