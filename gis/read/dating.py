"""A stack's dates: its file's, or else its layer's in QGIS, or else those that were typed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from ...core.errors import TeleconnectError
from ...core.runtime.progress import SILENT, Progress
from ...core.time.parsing import named_season
from ...core.time.stamps import REPEAT_REMEDY, Stamps
from ...core.timeline import Timeline
from .stack import RasterSource, Stack


def own_or_given(stack: Stack, source: RasterSource) -> Stamps | None:
    """A file's own dates win: a layer's may be left over from another file."""
    return stack.stamps or (Stamps(source.dates) if len(source.dates) == len(stack.bands) else None)


def with_dates(stack: Stack, source: RasterSource) -> Stack:
    """For a stack as its reader gives it."""
    if (stamps := own_or_given(stack, source)) is None:
        return stack
    places = [f"band {band + 1} of '{source.name}'" for band in stack.bands]
    made = in_date_order(stack, stamps, places, source.stamp)
    months = {date[:2] for date in (*stamps.dates, *made.timeline.dates)}
    if len(source.dates) == len(places) and not months >= {date[:2] for date in source.dates}:
        stack.notes.warn(
            "The dates set for its bands in QGIS differ from the file's own, and are not used."
        )
    return made


def in_date_order(stack: Stack, stamps: Stamps, places: Sequence[str], stamp: str) -> Stack:
    """An undated stack with a stamp for each image. An exact repeat is dropped."""
    kept = []
    for _, same in groupby(
        sorted(range(len(places)), key=stamps.dates.__getitem__), stamps.dates.__getitem__
    ):
        first, *others = same
        if not all(_alike(stack, first, other) for other in others):
            date = stamps.dates[first]
            raise TeleconnectError(
                f"The date {date.iso(date.second > 0)} occurs twice, with different values: in "
                f"{places[first]} and in {places[others[0]]}. {REPEAT_REMEDY}"
            )
        kept.append(first)
    if repeats := len(places) - len(kept):
        stack.notes.facts["Repeated dates"] = f"{repeats:,} with the same values, taken once"
    try:
        timeline, _ = stamps.take(kept).timeline(places, stamp, Progress(warn=stack.notes.warn))
    except TeleconnectError as error:
        raise TeleconnectError(f"'{stack.name}': {error}") from None
    return replace(stack, timeline=timeline, bands=stack.bands[kept], stamps=None)


def _alike(stack: Stack, first: int, other: int) -> bool:
    maps = stack.maps(np.array([first, other]))
    slack = 0.999 * stack.notes.packing_step  # files that are packed differently round differently
    return bool(np.allclose(maps[0], maps[1], rtol=0, atol=slack, equal_nan=True))


def dated(
    stack: Stack, first_date: str, step: str, stamp: str, progress: Progress = SILENT
) -> Stack:
    """Give dates to a stack that has none, and pass on what was noticed about it."""
    stack.notes.relay(stack.name, progress)
    own = stack.timeline
    axis = None if own.dated else stack.notes.axis
    if axis and (spaced := axis.timeline(stack.name, first_date, step)):
        timeline, order = spaced
        return replace(stack, timeline=timeline, bands=stack.bands[order])
    _check_step(stack, first_date, step, progress)
    if not first_date:
        return stack
    typed = Timeline.starting(first_date, own.step.name if own.is_open else step, len(own))
    if typed.is_open and stamp == "start":
        typed = Stamps(typed.dates, step=typed.step).timeline(typed.labels, stamp)[0]
    if not own.dated:
        return replace(stack, timeline=typed)
    if own.is_open and typed.stated and typed.stated[0].start <= own.dates[0] < typed.stated[0].end:
        shifts = [date.month_count - own.dates[0].month_count for date in own.dates]
        intervals = [typed.stated[0].plus_months(shift) for shift in shifts]
        return replace(stack, timeline=replace(own, stated=tuple(intervals)))
    season = named_season(first_date, typed.dates[0].year)
    if season != own.intervals[0] if season else typed.dates[0] != own.dates[0]:
        progress.warn(
            f"{stack.name} has dates of its own ({own.describe()}), so FIRST_DATE is not applied "
            "to it."
        )
    return stack


def _check_step(stack: Stack, first_date: str, step: str, progress: Progress) -> None:
    """Say so if STEP has no effect. Its default, month, may not have been chosen at all."""
    own = stack.timeline
    if step in ("", "month"):
        if not own.dated and named_season(first_date, 0):
            progress.warn(
                f"FIRST_DATE names a season, but STEP is month, so the bands of {stack.name} are "
                "taken as months. For one season a year, set STEP to year."
            )
    elif not own.dated and not first_date:
        progress.warn(f"{stack.name} has no dates, and STEP is not applied without FIRST_DATE.")
    elif own.dated and str(own.step) not in (
        step,
        step.replace("week", "7-day").replace("-day", " days"),
    ):
        progress.warn(
            f"{stack.name} has dates of its own ({own.describe()}), so STEP is not applied to it."
        )
