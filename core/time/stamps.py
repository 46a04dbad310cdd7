"""From the dates that a file has to a timeline: one rule for what a stamp stands for.

A stamp is the date that a file puts on a value. The value itself stands for an interval, which the
file may state (see `bounded`) or leave to be worked out (see `unbounded`).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import TeleconnectError, listing, require_choice
from ..runtime.progress import SILENT, Progress
from ..timeline import Timeline
from .bounded import complete_cdo_bounds, timeline_from_bounds
from .calendars import GREGORIAN, Date
from .intervals import Interval
from .steps import Step
from .unbounded import timeline_without_bounds

STAMPS = ("auto", "start", "end", "middle")
REPEAT_REMEDY = "If they are for different times, give each its full date; if not, remove one."


@dataclass(frozen=True)
class Stamps:
    """A date for each image or row, in the file's order, with whatever else the file says of them.

    intervals: one for each date, or none.
    step: given only by our own files, whose dates need no interpreting.
    lost_bounds: the file once had bounds, so its stamps may lie at either end of them.
    centred: each date lies in the middle of its interval, as in the files that we write.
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
        """Put the stamps of several files one after another.

        The intervals and the step carry over only if all the files have them. The standard and the
        proleptic Gregorian calendar may be mixed, and no others.
        """
        calendars = {part.calendar for part in parts}
        if len(calendars) > 1 and calendars - {"standard", GREGORIAN}:
            raise TeleconnectError(
                f"The files have different calendars ({listing(sorted(calendars))}). Join only "
                "files of one model or product."
            )
        intervals: Sequence[Interval] = ()
        if all(part.intervals for part in parts):
            intervals = [interval for part in parts for interval in part.intervals]

        # Files of one date each do not show their step.
        steps = {part.step for part in parts}
        step_is_known = len(steps) == 1 and any(len(part.dates) > 1 for part in parts)
        dates = [date for part in parts for date in part.dates]
        return cls(
            dates=distinct_labels(dates, intervals),
            calendar=min(calendars),
            intervals=intervals,
            step=steps.pop() if step_is_known else None,
            lost_bounds=any(part.lost_bounds for part in parts),
            centred=all(part.centred for part in parts),
            cf_bounds=all(part.cf_bounds for part in parts),
        )

    def take(self, rows: Sequence[int]) -> Stamps:
        """Select the stamps at these positions, in this order."""
        dates = [self.dates[row] for row in rows]
        intervals = [self.intervals[row] for row in rows] if self.intervals else ()
        return replace(self, dates=dates, intervals=intervals)

    def timeline(
        self, places: Sequence[str], stamp: str = "auto", progress: Progress = SILENT
    ) -> tuple[Timeline, np.ndarray]:
        """Make the timeline, and give the position in the file of each of its dates.

        places: where each stamp stands, such as its band or its row, for messages.
        stamp: which part of its interval a date marks, where the file does not say; see `STAMPS`.
        """
        require_choice("stamp", stamp, STAMPS)
        order = sorted(range(len(self.dates)), key=self.dates.__getitem__)
        in_order = self.take(order)
        _refuse_repeats(in_order.dates, order, places)
        timeline = in_order._interpret(stamp, progress)

        yearly_of_unknown_months = timeline.has_unknown_months and timeline.step.name == "year"
        position_unknown = stamp == "auto" and not self.centred
        on_first_days = all(date.day == 1 for date in self.dates)
        if yearly_of_unknown_months and position_unknown and on_first_days:
            timeline = replace(timeline, may_start=True)
        return timeline, np.array(order)

    def _interpret(self, stamp: str, progress: Progress) -> Timeline:
        """Date sorted stamps by their stated step, or else their bounds, or else their spacing."""
        intervals = self.intervals
        if self.cf_bounds and intervals:
            intervals = complete_cdo_bounds(self.dates, intervals, self.calendar, stamp)

        if self.step is not None:
            as_written = Timeline.of(self.dates, self.calendar, self.step, intervals)
            may_stay_unknown = stamp == "auto" and self.step.name == "year"
            months_settled = not as_written.has_unknown_months or may_stay_unknown
            if months_settled and np.diff(as_written.ticks).all():
                return as_written

        bounded = timeline_from_bounds(self.dates, intervals, self.calendar)
        if bounded is not None:
            return bounded
        return timeline_without_bounds(
            self.dates,
            self.calendar,
            stamp,
            progress,
            lost_bounds=self.lost_bounds,
            centred=self.centred,
        )


def distinct_labels(dates: Sequence[Date], intervals: Sequence[Interval]) -> Sequence[Date]:
    """Date seasons by their middle months, if their usual labels do not tell them apart.

    `Interval.label` names every season that runs across the new year by its January. That suits one
    season a year, but overlapping ones, such as November-January and December-February, would share
    a date. Any dates other than those of equally long seasons are returned as they are.

    intervals: one for each date, or none.

    >>> seasons = [Interval.of_months(Date(2000, month), 3) for month in (11, 12)]
    >>> [date.iso() for date in distinct_labels([Date(2001), Date(2001)], seasons)]
    ['2000-12-01', '2001-01-01']
    """
    lengths = {interval.months for interval in intervals}
    if len(intervals) != len(dates) or len(lengths) != 1 or 0 in lengths:
        return dates
    months_to_middle = (lengths.pop() - 1) // 2
    middles = [interval.start.plus_months(months_to_middle) for interval in intervals]
    for date, interval, middle in zip(dates, intervals, middles):
        if date not in (interval.label(), middle):
            return dates

    in_season_order = [date for _, date in sorted(set(zip(intervals, dates)))]
    dates_ascend = in_season_order == sorted(set(dates))
    one_date_each = len(in_season_order) == len(set(intervals))
    return dates if dates_ascend and one_date_each else middles


def _refuse_repeats(dates: Sequence[Date], order: Sequence[int], places: Sequence[str]) -> None:
    """Refuse sorted dates of which two are equal. `order` has each one's position in `places`."""
    for row, (date, following) in enumerate(zip(dates, dates[1:])):
        if date == following:
            text = date.iso(with_time=date.second > 0)
            raise TeleconnectError(
                f"The date {text} occurs twice: in {places[order[row]]} "
                f"and in {places[order[row + 1]]}. {REPEAT_REMEDY}"
            )
