"""The report of what was understood of a stack."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..core.errors import listing
from ..core.methods.overview import Overview
from ..core.time.calendars import GREGORIAN
from ..core.timeline import Timeline
from ..core.units.numbers import number_words
from ..maps.time_axis import line_with_gaps
from ..results import colours
from .atlas import Atlas, map_figure
from .figures import add_axes, draw_series, new_figure, set_time_axes
from .page import Page
from .ramps import AMOUNTS, SEQUENTIAL

_WIDTH = 7.6  # inches
_MOST_DATES_LISTED = 12


def stack_report(
    page: Page,
    facts: Mapping[str, str],
    timeline: Timeline,
    overview: Overview,
    atlas: Atlas,
    cells: np.ndarray,
    units: str,
) -> None:
    """Add a table of how a stack was read, and figures in which a wrong reading would show.

    facts: what the reader says, by topic. They take the place of the table's own words.
    cells: those of the `atlas`.
    """
    topics = _default_facts(timeline, overview, len(cells), units)
    for topic, text in facts.items():
        if text:
            topics[topic] = text
    rows = {topic: text for topic, text in topics.items() if text}
    page.heading("What was understood")
    page.table({"": rows.keys(), "As read": rows.values()})

    if not (overview.percent > 0).any():
        return
    _add_mean_map(page, atlas, overview.means[cells], units)
    _add_coverage_map(page, atlas, overview.percent[cells])
    if len(timeline) > 1:
        _add_series(page, timeline, overview.series, units)
    else:
        page.paragraph(f"The mean over the area is {_with_unit(overview.series[0], units)}.")


def _default_facts(
    timeline: Timeline, overview: Overview, cell_count: int, units: str
) -> dict[str, str]:
    """The table's topics in order. An empty one keeps a place for what the reader may say."""
    cells_with_data = np.count_nonzero(overview.percent > 0)
    value_range = "none"
    if cells_with_data:
        value_range = f"{number_words(overview.least, 6)} to {_with_unit(overview.greatest, units)}"
    return {
        "Format": "",
        "Variable": "not named in the file",
        "Level or member": "",
        "Unit": units if units else "not stated in the file",
        "Conversion": "none",
        **_date_facts(timeline),
        "Dates with no data": _describe_empty_dates(timeline, overview.series),
        "Taken as missing": "only NaN",
        "Cells with data": f"{cells_with_data:,} of {cell_count:,}",
        "Values": value_range,
    }


def _with_unit(value: float, units: str) -> str:
    return number_words(value, 6, units)


def _date_facts(timeline: Timeline) -> dict[str, str]:
    count = len(timeline)
    if not timeline.dated:
        return {"Period": f"no dates; {count:,} bands in their order"}
    first = timeline.words(0)
    if count == 1:
        return {"Period": f"one date, {first}"}
    last = timeline.words(count - 1)
    step = f"{timeline.step}"
    if timeline.calendar not in ("standard", GREGORIAN):
        calendar = timeline.calendar.replace("_", "-")
        step += f", in the {calendar} calendar"
    return {
        "Period": f"{count:,} dates; the first is {first}, and the last {last}",
        "Step": step,
        "Missing dates": _describe_missing_dates(timeline),
    }


def _describe_missing_dates(timeline: Timeline) -> str:
    """The dates that the step leads one to expect, but for which the stack has no band."""
    if timeline.step.name == "irregular":
        return "not known, as the dates follow no step"
    missing_after = np.diff(timeline.ticks) // timeline.step.stride - 1
    rows = np.flatnonzero(missing_after > 0).tolist()
    gaps = [f"{missing_after[row]:,} after {timeline.words(row)}" for row in rows]
    if not gaps:
        return "none"
    if len(gaps) == 1:
        return gaps[0]
    return f"{missing_after.sum():,} in all: {listing(gaps, _MOST_DATES_LISTED)}"


def _describe_empty_dates(timeline: Timeline, area_means: np.ndarray) -> str:
    """The dates that have a band with no value in any cell."""
    rows = np.flatnonzero(np.isnan(area_means))
    labels = [timeline.labels[row] for row in rows]
    if not labels:
        return "none"
    return f"{len(labels):,}: {listing(labels, _MOST_DATES_LISTED)}"


def _add_mean_map(page: Page, atlas: Atlas, means: np.ndarray, units: str) -> None:
    limits = (np.nanmin(means), np.nanmax(means))
    figure, _ = map_figure(atlas, means, units, limits, AMOUNTS, _WIDTH)
    page.figure(
        figure, "The mean over all dates. It should follow the coasts, at sizes that make sense."
    )


def _add_coverage_map(page: Page, atlas: Atlas, percent: np.ndarray) -> None:
    percent = np.where(percent > 0, percent, np.nan)
    round_minimum = np.nanmin(percent) // 10 * 10
    limits = (min(round_minimum, 90), 100)
    figure, _ = map_figure(atlas, percent, "% of dates", limits, SEQUENTIAL.reversed(), _WIDTH)
    page.figure(
        figure,
        "The share of the dates with data. Dark cells have gaps, and grey ones have no data.",
    )


def _add_series(page: Page, timeline: Timeline, series: np.ndarray, units: str) -> None:
    figure = new_figure(_WIDTH, 2.4)
    axes = add_axes(figure, left=0.9, bottom=0.4, width=_WIDTH - 1.7, height=1.75)
    draw_series(axes, timeline, series, colours.DROP)

    # A line cannot show a value with a gap on both sides, so that gets a dot.
    x, y = line_with_gaps(timeline, series)
    is_gap = np.pad(np.isnan(y), 1, constant_values=True)
    alone = is_gap[:-2] & is_gap[2:]
    axes.plot(x[alone], y[alone], ".", color=colours.DROP, markersize=3, clip_on=False)

    set_time_axes(axes, timeline, units)
    page.figure(
        figure,
        "The mean over the area. A jump or a spike suggests a change of unit, or a code taken for "
        "data.",
    )
