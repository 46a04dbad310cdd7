"""Which dates of new data the saved components apply to."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..errors import TeleconnectError, listing
from ..prepare import Preparer
from ..runtime.progress import Progress
from ..time.intervals import month_word
from ..timeline import DATES_REMEDY, Timeline

_MONTHLY_STAMP_DAYS = (1, 14, 15, 16, 17, 28, 29, 30, 31)  # on which monthly means are stamped
_SEASONAL_STEPS = ("season", "year")


class _Season(NamedTuple):
    """A season by its first month and its `length` in months, or by its label and a length of 0."""

    year: int
    month: int
    length: int


def at_saved_step(
    new: Timeline, preparer: Preparer, name: str, stamp: str, progress: Progress
) -> Timeline:
    """Label the `new` dates as the saved ones are labelled. Refuse another step or season.

    preparer: the saved preparation, which has the saved dates.
    name: what messages call the new data.
    stamp: which part of its interval a new date marks; see `time.stamps.STAMPS`.
    """
    saved = preparer.timeline
    if not saved.dated:
        same_bands = not new.dated and new.length == saved.length
        if preparer.settings.detrend and not same_bands:
            raise TeleconnectError(
                "The modes come from an undated stack less its trend, which can't be carried on to "
                f"'{name}'. Make them again with `first_date`, or without `detrend`."
            )
        return new
    if not new.dated:
        raise TeleconnectError(f"'{name}' has no dates, which the modes need. {DATES_REMEDY}")

    # A single date does not tell its step, and is read as a day or a moment.
    is_lone_day = len(new) == 1 and new.step.name in ("day", "seconds")
    step_unknown = is_lone_day and new.step != saved.step
    if saved.step.name in _SEASONAL_STEPS and (step_unknown or new.step.name in _SEASONAL_STEPS):
        return _as_saved_seasons(new, saved, name, step_unknown)
    if step_unknown:
        return _as_one_step(new, saved, name, stamp, progress)
    if saved.step.name == "irregular" and new.step.name in ("day", "days"):
        return Timeline.of(new.dates, new.calendar, saved.step)
    if new.step != saved.step:
        raise _other_step_error(new, saved, name)
    return new


def in_saved_months(new: Timeline, saved: Timeline, name: str) -> np.ndarray:
    """Flag the `new` dates in the calendar months that the `saved` ones have. Refuse if none is."""
    if not saved.dated:
        return np.ones(len(new), bool)
    saved_months = sorted({date.month for date in saved.dates})
    new_months = [date.month for date in new.dates]
    inside = np.isin(new_months, saved_months)
    if not inside.any():
        raise TeleconnectError(
            f"The modes are for {listing(map(month_word, saved_months))}, and '{name}' has "
            f"{new.describe()}. Give data of those months, or make modes for these."
        )
    return inside


def _as_one_step(
    new: Timeline, saved: Timeline, name: str, stamp: str, progress: Progress
) -> Timeline:
    """Take a single date to stand for one saved step, unless it looks like a day among months."""
    (date,) = new.dates
    if saved.step.name == "month":
        if date.day not in _MONTHLY_STAMP_DAYS:
            raise TeleconnectError(
                f"'{name}' is one map dated {date.iso()}, which looks like a day's, and the modes "
                "are monthly. Give the month's mean; if this is that, name the month in "
                "`first_date`."
            )
        if stamp == "end" and date.day == 1:
            date = date.plus_months(-1)
    timeline = Timeline.of([date], new.calendar, saved.step)
    progress.log(f"{name} has one date, which is taken to stand for {timeline.words(0)}.")
    return timeline


def _as_saved_seasons(new: Timeline, saved: Timeline, name: str, step_unknown: bool) -> Timeline:
    """Give each new season the label of the saved one with the same months, moved to its year."""
    by_intervals = bool(saved.stated_intervals and new.stated_intervals)
    if not by_intervals and not step_unknown and new.step != saved.step:
        raise _other_step_error(new, saved, name)
    saved_seasons = _seasons(saved, by_intervals)
    saved_rows = {(season.month, season.length): row for row, season in enumerate(saved_seasons)}

    dates = []
    intervals = []
    for new_row, season in enumerate(_seasons(new, by_intervals)):
        saved_row = saved_rows.get((season.month, season.length))
        if saved_row is None:
            raise TeleconnectError(
                f"The modes are for seasons such as {saved.words(0)}, and '{name}' has "
                f"{new.words(new_row)}. Make the same season by `aggregation`; or if it is the "
                "same, name it in `first_date`, as DJF 1983."
            )
        months_later = 12 * (season.year - saved_seasons[saved_row].year)
        dates.append(saved.dates[saved_row].plus_months(months_later))
        if saved.stated_intervals:
            intervals.append(saved.stated_intervals[saved_row].plus_months(months_later))
    timeline = Timeline.of(dates, new.calendar, saved.step)
    return replace(timeline, stated_intervals=tuple(intervals))


def _seasons(timeline: Timeline, by_intervals: bool) -> list[_Season]:
    """Describe each date's season, by the timeline's stated intervals or else by its labels."""
    if not by_intervals:
        return [_Season(date.year, date.month, 0) for date in timeline.dates]
    length = timeline.stated_intervals[0].months
    return [_Season(start.year, start.month, length) for start, _ in timeline.stated_intervals]


def _other_step_error(new: Timeline, saved: Timeline, name: str) -> TeleconnectError:
    message = (
        f"The modes come from {saved.describe()}, and '{name}' has {new.describe()}. Their time "
        "steps differ. Bring it to the modes' step by `aggregation`, or make modes at its own."
    )
    if saved.step.name == "year":
        message += " Modes that were made with `season` need the same `season` in `stacking`."
    return TeleconnectError(message)
