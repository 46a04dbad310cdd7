"""The report of what was understood of a stack."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from matplotlib.colors import Colormap

from ..core.errors import listing
from ..core.methods.overview import Overview
from ..core.time.calendars import GREGORIAN
from ..core.timeline import Timeline
from ..core.units.words import unit_words
from ..results import colours
from . import figures, ramps
from .atlas import Atlas, map_figure
from .page import Page

_WIDTH = 7.6  # inches


def stack_report(
    page: Page,
    facts: Mapping[str, str],
    timeline: Timeline,
    overview: Overview,
    atlas: Atlas,
    cells: np.ndarray,
    units: str,
) -> None:
    """`facts` are the reader's, by topic. `cells` are those of the `atlas`."""
    empty = [timeline.labels[row] for row in np.flatnonzero(np.isnan(overview.series))]
    filled = int((overview.percent > 0).sum())
    unit = f" {unit_words(units)}".rstrip()
    understood = {
        "Format": "",
        "Variable": "not named in the file",
        "Level or member": "",
        "Unit": units or "not stated in the file",
        "Conversion": "none",
        **_dates(timeline),
        "Dates with no data": _counted(empty),
        "Taken as missing": "only NaN",
        "Cells with data": f"{filled:,} of {len(cells):,}",
        "Values": f"{overview.least:.6g} to {overview.most:.6g}{unit}" if filled else "none",
        **{topic: text for topic, text in facts.items() if text},
    }
    understood = {topic: text for topic, text in understood.items() if text}
    page.heading("What was understood")
    page.table({"": understood, "As read": understood.values()})
    if not filled:
        return
    means = overview.means[cells]
    caption = "The mean over all dates. It should follow the coasts, at sizes that make sense."
    _map(page, atlas, means, (np.nanmin(means), np.nanmax(means)), units, caption)
    percent = np.where(overview.percent > 0, overview.percent, np.nan)[cells]
    caption = "The share of the dates with data. Dark cells have gaps, and grey ones have no data."
    limits = (min(np.nanmin(percent) // 10 * 10, 90), 100)
    _map(page, atlas, percent, limits, "% of dates", caption, ramps.SEQUENTIAL.reversed())
    if len(timeline) > 1:
        _series(page, timeline, overview.series, units)
    else:
        page.paragraph(f"The mean over the area is {overview.series[0]:.6g}{unit}.")


def _series(page: Page, timeline: Timeline, series: np.ndarray, units: str) -> None:
    figure = figures.new_figure(_WIDTH, 2.4)
    axes = figures.add_axes(figure, 0.9, 0.4, _WIDTH - 1.7, 1.75)
    figures.draw_series(axes, timeline, series, colours.DROP)
    time, heights = figures.line_with_gaps(timeline, series)
    absent = np.isnan(np.pad(heights, 1, constant_values=np.nan))
    alone = absent[:-2] & absent[2:]  # a line cannot show these
    axes.plot(time[alone], heights[alone], ".", color=colours.DROP, markersize=3, clip_on=False)
    figures.set_time_axes(axes, timeline, units)
    axes.ticklabel_format(axis="y", useOffset=False)
    page.figure(
        figure,
        "The mean over the area. A jump or a spike suggests a change of unit, or a code taken for "
        "data.",
    )


def _dates(timeline: Timeline) -> dict[str, str]:
    if not timeline.dated:
        return {"Period": f"no dates; {len(timeline):,} bands in their order"}
    first, last = timeline.words(0), timeline.words(len(timeline) - 1)
    if len(timeline) == 1:
        return {"Period": f"one date, {first}"}
    usual = timeline.calendar in ("standard", GREGORIAN)
    calendar = "" if usual else f", in the {timeline.calendar.replace('_', '-')} calendar"
    return {
        "Period": f"{len(timeline):,} dates; the first is {first}, and the last {last}",
        "Step": f"{timeline.step}{calendar}",
        "Missing dates": _gaps(timeline),
    }


def _gaps(timeline: Timeline) -> str:
    if timeline.step.name == "irregular":
        return "not known, as the dates follow no step"
    absent = np.diff(timeline.ticks) // timeline.step.stride - 1
    places = [
        f"{absent[row]:,} after {timeline.words(row)}"
        for row in np.flatnonzero(absent > 0).tolist()
    ]
    if len(places) > 1:
        return f"{absent.sum():,} in all: {listing(places, 12)}"
    return places[0] if places else "none"


def _counted(labels: list[str]) -> str:
    return f"{len(labels):,}: {listing(labels, 12)}" if labels else "none"


def _map(
    page: Page,
    atlas: Atlas,
    values: np.ndarray,
    limits: tuple[float, float],
    label: str,
    caption: str,
    ramp: Colormap = ramps.AMOUNTS,
) -> None:
    page.figure(map_figure(atlas, values, label, limits, ramp, _WIDTH)[0], caption)
