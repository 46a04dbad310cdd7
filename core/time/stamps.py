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

STAMPS = ("auto", "start", "end", "middle")
REPEAT_REMEDY = "If they are for different times, give each its full date; if not, remove one."


@dataclass(frozen=True)
class Stamps:
    """A date for each image or row, in the file's order, with whatever else the file says of them.

    intervals: one for each date, or none.
    step: given only by our own files, whose dates need no interpreting.
    lost_bounds: the file once had bounds, so its stamps may lie at either end of them.
    centred: a date lies amid its interval, as in the files that we write.
    cf_bounds: the intervals are CF bounds, which CDO may make of its first and last input's dates.

    >>> quarters = Stamps([Date(1997, 12), Date(1998, 3), Date(1998, 6)])
    >>> [quarters.timeline("abc", stamp)[0].words(0) for stamp in ("auto", "end")]
    ['Dec 1997-Feb 1998', 'Sep-Nov 1997']
    """

    dates: Sequence[Date]
    calendar: str = GREGORIAN
    intervals: Sequence[Interval] = ()
    step: Step | None = None
    lost_bounds: bool = False
    centred: bool = False
    cf_bounds: bool = False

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
            all(part.centred for part in parts),
            all(part.cf_bounds for part in parts),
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
                    f"and in {places[order[row + 1]]}. {REPEAT_REMEDY}"
                )
        own = own._with_last_months(stamp)
        made = own._as_written(stamp) or own._bounded() or own._unbounded(stamp, progress)
        in_doubt = made.is_open and made.step.name == "year" and stamp == "auto"
        if in_doubt and not self.centred and all(date.day == 1 for date in self.dates):
            made = replace(made, may_start=True)
        return made, np.array(order)

    def _with_last_months(self, stamp: str) -> Stamps:
        """With the month that an upper bound opens, where the bounds are dates of monthly means."""
        given = self.intervals
        if not (self.cf_bounds and given and _like_input_dates(given, self.dates)):
            return self
        whole = [
            Interval.of_months(start, end.month_count - start.month_count + 1)
            for start, end in given
        ]
        if stamp == "auto":
            raise TeleconnectError(
                f"Its first time bounds give {given[0].words(self.calendar)}, but look like the "
                "dates of the first and the last month in a mean, as CDO writes them. Set `stamp` "
                f"to 'start' for {whole[0].words(self.calendar)}, or to 'end' to keep them."
            )
        return replace(self, intervals=whole) if stamp == "start" else self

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
        dates, calendar = _on_mean_months(self.dates, self.calendar), self.calendar
        if {date.day for date in dates} == {1, 15} and len(dates) > 2 * len(
            {d[:2] for d in dates}
        ) - 3:
            dates = [date._replace(day=16) if date.day == 15 else date for date in dates]
        step = infer_step(dates, calendar)
        if self.lost_bounds and stamp == "auto" and len(dates) > 1:
            _doubt_ends(dates, step, progress)
        apart = {b.month_count - a.month_count for a, b in zip(dates, dates[1:])}
        if step.name in ("season", "year"):
            intervals = _long_intervals(dates, MONTHS_IN[step.name], stamp)
        elif step.name == "month" and len(dates) > 3 and apart in ({2}, {4}, {6}):
            if stamp == "auto" and not self.centred:
                raise TeleconnectError(
                    f"The dates are {min(apart)} months apart, and may stand for that many months "
                    "or for one. Set `stamp` to 'start' or 'end' for the longer means, or to "
                    "'middle' for single months."
                )
            ends = stamp in ("start", "end")
            intervals = _long_intervals(dates, min(apart), stamp) if ends else []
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


def _like_input_dates(bounds: Sequence[Interval], dates: Sequence[Date]) -> bool:
    """Whether bounds of several months lie mid-month, or seem to stop a month short."""
    if any(not 2 <= end.month_count - start.month_count <= 11 for start, end in bounds):
        return False
    if all(14 <= end.day <= 17 for one in bounds for end in one):
        return True
    if not all(one.months for one in bounds):
        return False
    gaps = {b.start.month_count - a.end.month_count for a, b in zip(bounds, bounds[1:])}
    late = [Interval(date, date).middle() - one.middle() for date, one in zip(dates, bounds)]
    return gaps == {1} or (min(gaps, default=1) > 0 and all(0.4 < months < 0.6 for months in late))


def _on_mean_months(dates: Sequence[Date], calendar: str) -> Sequence[Date]:
    """Dates a twelfth of a year apart wander about the months' first days: put them there."""
    if len(dates) < 3 or any(4 < date.day < 27 for date in dates):
        return dates
    gaps = np.diff([moment(date, calendar) for date in dates]) / DAY
    if (np.abs(gaps / np.maximum(np.rint(gaps / 30.43), 1) - 30.43) > 0.02).any() or min(gaps) > 31:
        return dates
    return [Date(date.year, date.month).plus_months(date.day > 15) for date in dates]


def _doubt_ends(dates: Sequence[Date], step: Step, progress: Progress) -> None:
    """For lost bounds, where every date lies on the edge between two steps."""
    name, first, last = step.name, dates[0], dates[-1]
    if name in MONTHS_IN:
        on_edges = all(date[2:] == (1, 0) for date in dates)
        opening = name == "month" and first.month == 1
        closing = name != "month" or (first.month, last.month) == (2, 1)
    else:
        on_edges = name == "day" and not any(date.second for date in dates)
        opening, closing = first.day == 1, first.day == 2
    if opening or not on_edges:
        return
    remedy = f"Set `stamp` to 'end' if each date closes its {name}, or to 'start' if it opens it."
    if closing:
        raise TeleconnectError(
            f"The dates run from {first.iso()} to {last.iso()}, and the file names time bounds "
            f"that it lacks. Models such as CESM stamp a mean at the start of the next. {remedy}"
        )
    progress.warn(
        f"It names time bounds that it lacks; each date is taken to open its {name}. {remedy}"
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
    if (
        stamp == "auto" and months == 12 and marked == {7} and days == {2}
    ):  # the very middle of the year
        return [Interval.of_months(Date(date.year), 12) for date in dates]
    # Only the first of January could also open a whole year.
    return (
        [Interval.of_months(date, 1) for date in dates]
        if months == 12 and marked == {1} and (days != {1} or stamp == "middle")
        else []
    )
