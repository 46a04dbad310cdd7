"""Dates for a stack whose file has none: from its layer in QGIS, or as typed."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.runtime.progress import SILENT, Progress
from ...core.timeline import Timeline, in_date_order
from .stack import RasterSource, Stack


def with_layer_dates(stack: Stack, source: RasterSource) -> Stack:
    """A file's own dates win: a layer's may be left over from another file."""
    if len(source.dates) != len(stack.bands):
        return stack
    if stack.timeline.dated:
        given = [source.dates[band][:2] for band in np.argsort(np.argsort(stack.bands))]
        if given == [date[:2] for date in stack.timeline.dates]:
            return stack
        stack.notes.warn(
            "The dates set for its bands in QGIS differ from the file's own, and are not used."
        )
        return stack
    places = [f"band {band + 1} of '{source.name}'" for band in range(len(source.dates))]
    timeline, order = in_date_order(source.dates, places)
    return replace(stack, timeline=timeline, bands=np.sort(stack.bands)[order])


def dated(stack: Stack, first_date: str, step: str, progress: Progress = SILENT) -> Stack:
    """Give dates to a stack that has none, and pass on what was noticed about it."""
    if facts := "; ".join(f"{topic.lower()}: {text}" for topic, text in stack.notes.facts.items()):
        progress.log(f"{stack.name}: {facts}.")
    for note in stack.notes.warnings:
        progress.warn(f"{stack.name}: {note}")
    if not first_date:
        return stack
    timeline = Timeline.starting(first_date, step, len(stack.bands))
    if not stack.timeline.dated:
        return replace(stack, timeline=timeline)
    if timeline.dates[0] != stack.timeline.dates[0]:
        progress.warn(
            f"{stack.name} has dates of its own ({stack.timeline.describe()}), so FIRST_DATE is "
            "not applied to it."
        )
    return stack
