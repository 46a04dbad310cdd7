"""Which dates of new data the saved components apply to."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..errors import TeleconnectError, listing
from ..prepare import Preparer
from ..runtime.progress import Progress
from ..time.intervals import month_word
from ..timeline import DATES_REMEDY, Timeline

_MONTHS_DAYS = (1, 14, 15, 16, 17, 28, 29, 30, 31)  # on which monthly means are stamped


def at_saved_step(
    new: Timeline, fitted: Preparer, name: str, stamp: str, progress: Progress
) -> Timeline:
    """The same dates, labelled as the saved ones are. Another step or season is refused."""
    own = fitted.timeline
    if not own.dated:
        if fitted.settings.detrend and (new.dated or new.length != own.length):
            raise TeleconnectError(
                "The modes come from an undated stack less its trend, which can't be carried on to "
                f"'{name}'. Make them again with `first_date`, or without `detrend`."
            )
        return new
    if not new.dated:
        raise TeleconnectError(f"'{name}' has no dates, which the modes need. {DATES_REMEDY}")
    bare = len(new) == 1 and new.step.name in ("day", "seconds") and new.step != own.step
    if own.step.name in ("season", "year") and (bare or new.step.name in ("season", "year")):
        return _as_seasons(new, own, name, bare)
    if bare:
        return _as_one_step(new, own, name, stamp, progress)
    scenes = own.step.name == "irregular" and new.step.name in ("day", "days")
    if new.step != own.step and not scenes:
        raise _other_step(new, own, name)
    return Timeline.of(new.dates, new.calendar, own.step) if scenes else new


def in_saved_months(new: Timeline, own: Timeline, name: str) -> np.ndarray:
    """Flags the dates that fall in the months that `own` has."""
    if not own.dated:
        return np.ones(len(new), bool)
    months = sorted({date.month for date in own.dates})
    inside = np.isin([date.month for date in new.dates], months)
    if not inside.any():
        raise TeleconnectError(
            f"The modes are for {listing(map(month_word, months))}, and '{name}' has "
            f"{new.describe()}. Give data of those months, or make modes for these."
        )
    return inside


def _as_one_step(
    new: Timeline, own: Timeline, name: str, stamp: str, progress: Progress
) -> Timeline:
    """A single date does not tell its step."""
    (date,) = new.dates
    if own.step.name == "month" and date.day not in _MONTHS_DAYS:
        raise TeleconnectError(
            f"'{name}' is one map dated {date.iso()}, which looks like a day's, and the modes are "
            "monthly. Give the month's mean; if this is that, name the month in `first_date`."
        )
    if own.step.name == "month" and stamp == "end" and date.day == 1:
        date = date.plus_months(-1)
    found = Timeline.of([date], new.calendar, own.step)
    progress.log(f"{name} has one date, which is taken to stand for {found.words(0)}.")
    return found


def _as_seasons(new: Timeline, own: Timeline, name: str, bare: bool) -> Timeline:
    """Each takes the label of the saved season with the same months."""
    by_months = bool(own.stated_intervals and new.stated_intervals)
    if not by_months and not bare and new.step != own.step:
        raise _other_step(new, own, name)

    def keys(one: Timeline) -> list[tuple[int, int, int]]:
        if by_months:
            return [
                (start.year, start.month, one.stated_intervals[0].months)
                for start, _ in one.stated_intervals
            ]
        return [(date.year, date.month, 0) for date in one.dates]

    saved = {(month, length): (row, year) for row, (year, month, length) in enumerate(keys(own))}
    dates, intervals = [], []
    for place, (year, month, length) in enumerate(keys(new)):
        if (month, length) not in saved:
            raise TeleconnectError(
                f"The modes are for seasons such as {own.words(0)}, and '{name}' has "
                f"{new.words(place)}. Make the same season by `aggregation`; or if it is the same, "
                "name it in `first_date`, as DJF 1983."
            )
        row, first = saved[month, length]
        dates.append(own.dates[row].plus_months(12 * (year - first)))
        intervals += [
            one.plus_months(12 * (year - first)) for one in own.stated_intervals[row : row + 1]
        ]
    return replace(Timeline.of(dates, new.calendar, own.step), stated_intervals=tuple(intervals))


def _other_step(new: Timeline, own: Timeline, name: str) -> TeleconnectError:
    by_season = " Modes that were made with `season` need the same `season` in `stacking`."
    return TeleconnectError(
        f"The modes come from {own.describe()}, and '{name}' has {new.describe()}. Their time "
        "steps differ. Bring it to the modes' step by `aggregation`, or make modes at its own."
        f"{by_season if own.step.name == 'year' else ''}"
    )
