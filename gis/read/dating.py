"""A stack's dates: its file's, or else its layer's in QGIS, or else those that were typed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from ...core.errors import TeleconnectError
from ...core.runtime.progress import SILENT, Progress, SideNote
from ...core.time.intervals import Interval
from ...core.time.months import named_season
from ...core.time.stamps import REPEAT_REMEDY, Stamps
from ...core.timeline import Timeline
from .stack import RasterSource, Stack

_DEFAULT_STEPS = ("", "month")  # the user may not have chosen these at all


def file_or_layer_stamps(stack: Stack, source: RasterSource) -> Stamps | None:
    """Return the file's dates, or else those set in QGIS if there is one for each band.

    The file's dates win, since a layer's may be left over from another file.
    """
    if stack.stamps:
        return stack.stamps
    if len(source.dates) == len(stack.bands):
        return Stamps(source.dates)
    return None


def with_dates(stack: Stack, source: RasterSource) -> Stack:
    """Give a newly opened stack the timeline of its file or its layer, if either has dates."""
    stamps = file_or_layer_stamps(stack, source)
    if stamps is None:
        return stack
    labels = [f"band {band + 1} of '{source.name}'" for band in stack.bands]
    ordered = in_date_order(stack, stamps, labels, source.stamp)
    if len(source.dates) == len(stack.bands):
        file_months = {(date.year, date.month) for date in (*stamps.dates, *ordered.timeline.dates)}
        layer_months = {(date.year, date.month) for date in source.dates}
        if not layer_months <= file_months:
            stack.notes.warn(
                SideNote(
                    "The dates set for its bands in QGIS differ from the file's own, and are not "
                    "used."
                )
            )
    return ordered


def in_date_order(stack: Stack, stamps: Stamps, labels: Sequence[str], stamp: str) -> Stack:
    """Sort an undated stack by its stamps, and make its timeline of them.

    A date that repeats with the same values is taken once. With other values it is refused.

    stamps: a date for each image.
    labels: what messages call each image.
    stamp: where a date lies in the interval that it stands for.
    """
    date_of = stamps.dates.__getitem__
    rows = []
    for date, rows_of_date in groupby(sorted(range(len(labels)), key=date_of), date_of):
        first, *repeats = rows_of_date
        if not all(_same_values(stack, first, repeat) for repeat in repeats):
            raise TeleconnectError(
                f"The date {date.iso(date.second > 0)} occurs twice, with different values: in "
                f"{labels[first]} and in {labels[repeats[0]]}. {REPEAT_REMEDY}"
            )
        rows.append(first)
    repeat_count = len(labels) - len(rows)
    if repeat_count:
        stack.notes.facts["Repeated dates"] = f"{repeat_count:,} with the same values, taken once"
    try:
        timeline, _ = stamps.take(rows).timeline(labels, stamp, Progress(warn=stack.notes.warn))
    except TeleconnectError as error:
        raise TeleconnectError(f"'{stack.name}': {error}") from None
    return replace(stack, timeline=timeline, bands=stack.bands[rows], stamps=None)


def _same_values(stack: Stack, row: int, other_row: int) -> bool:
    """Compare two maps to within a step of packing, as files packed differently round so."""
    maps = stack.maps(np.array([row, other_row]))
    tolerance = 0.999 * stack.notes.packing_step
    return bool(np.allclose(maps[0], maps[1], rtol=0, atol=tolerance, equal_nan=True))


def apply_user_dates(
    stack: Stack, first_date: str, step: str, stamp: str, progress: Progress = SILENT
) -> Stack:
    """Apply the user's FIRST_DATE, STEP and STAMP to a stack, and pass its notes to the log.

    They date a stack that has no dates, and can name the months of yearly or seasonal dates that
    lack them. Otherwise the stack's dates win, with a warning if the user's differ.
    """
    stack.notes.relay(stack.name, progress)
    timeline = stack.timeline
    if not timeline.dated and stack.notes.axis:
        along_axis = stack.notes.axis.timeline(stack.name, first_date, step)
        if along_axis:
            axis_timeline, order = along_axis
            return replace(stack, timeline=axis_timeline, bands=stack.bands[order])
    _warn_about_step(stack, first_date, step, progress)
    if not first_date:
        return stack

    typed_step = timeline.step.name if timeline.has_unknown_months else step
    typed = Timeline.starting(first_date, typed_step, len(timeline))
    if typed.has_unknown_months and stamp == "start":
        typed, _ = Stamps(typed.dates, step=typed.step).timeline(typed.labels, stamp)
    if not timeline.dated:
        return replace(stack, timeline=typed)
    if timeline.has_unknown_months and typed.stated_intervals:
        first_interval = typed.stated_intervals[0]
        if first_interval.start <= timeline.dates[0] < first_interval.end:
            return replace(stack, timeline=_with_intervals_like(first_interval, timeline))

    season = named_season(first_date, typed.dates[0].year)
    agrees = season == timeline.intervals[0] if season else typed.dates[0] == timeline.dates[0]
    if not agrees:
        progress.warn(
            SideNote(
                f"{stack.name} has dates of its own ({timeline.describe()}), so FIRST_DATE is not "
                "applied to it."
            )
        )
    return stack


def _with_intervals_like(first_interval: Interval, timeline: Timeline) -> Timeline:
    """Give each date an interval that lies around it as `first_interval` does around the first."""
    first_month = timeline.dates[0].month_count
    intervals = [
        first_interval.plus_months(date.month_count - first_month) for date in timeline.dates
    ]
    return replace(timeline, stated_intervals=tuple(intervals))


def _warn_about_step(stack: Stack, first_date: str, step: str, progress: Progress) -> None:
    """Warn if STEP has no effect, or seems to have been left at its default by mistake."""
    timeline = stack.timeline
    if step in _DEFAULT_STEPS:
        if not timeline.dated and named_season(first_date, 0):
            progress.warn(
                f"FIRST_DATE names a season, but STEP is month, so the bands of {stack.name} are "
                "taken as months. For one season a year, set STEP to year."
            )
    elif not timeline.dated:
        if not first_date:
            progress.warn(
                SideNote(f"{stack.name} has no dates, and STEP is not applied without FIRST_DATE.")
            )
    else:
        step_in_days = step.replace("week", "7-day").replace("-day", " days")
        if str(timeline.step) not in (step, step_in_days):
            progress.warn(
                SideNote(
                    f"{stack.name} has dates of its own ({timeline.describe()}), so STEP is not "
                    "applied to it."
                )
            )
