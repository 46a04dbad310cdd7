"""The report of saved components in other data."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from ..core.errors import listing
from ..core.saved_modes.latest import Latest
from ..core.saved_modes.projection import Projection
from ..core.saved_modes.saved import SavedModes
from ..core.timeline import Timeline
from ..maps.time_axis import time_positions
from ..results import colours
from .figures import add_axes, add_caption, draw_anomalies, draw_series, new_figure, set_time_axes
from .page import FULL_WIDTH, Page

_MOST_SENTENCES = 5
_OUTER_PERCENT = 5  # at each end of the saved record; a value there is called unusual
_CLIMATOLOGY_WORDS = {
    "stored": "the stored climatology",
    "own": "the new data's own means",
    "own, rescaled": "the new data's own means, with the saved variance in each cell",
}


class _Component(NamedTuple):
    """A saved component's title, whether it may be chance, and its latest value."""

    title: str
    doubtful: bool
    latest: Latest


def projection_report(
    page: Page,
    saved: SavedModes,
    projection: Projection,
    latest: Sequence[Latest],
    climatology: str,
) -> None:
    """Add the findings, a table of the latest values, and a plot of each component that has one.

    latest: one for each saved component.
    climatology: what the anomalies were taken from: 'stored', 'own' or 'own, rescaled'.
    """
    timeline = projection.table.timeline
    components = [
        _Component(title, doubtful, value) for (title, doubtful), value in zip(saved.labels, latest)
    ]
    page.findings(_findings(components, timeline, climatology))
    _add_latest_values(page, saved, latest)
    page.heading("Components")
    for number, component in enumerate(page.progress.each(components)):
        if component.latest.date:
            with page.set_apart(component.doubtful):
                page.heading(component.title, 3)
                figure = _record_figure(saved, projection, number)
                page.figure(figure, _describe_latest(component, timeline))


def _findings(components: Sequence[_Component], timeline: Timeline, climatology: str) -> list[str]:
    """Components that may be chance get a sentence only if no other has a value."""
    with_value = [component for component in components if component.latest.date]
    trusted = [component for component in with_value if not component.doubtful]
    candidates = trusted if trusted else with_value
    described = candidates[:_MOST_SENTENCES]
    sentences = [_describe_latest(component, timeline) for component in described]

    unusual = []
    lacking = []
    for component in components:
        latest = component.latest
        is_outer = abs(latest.percentile - 50) >= 50 - _OUTER_PERCENT
        if latest.date and is_outer and component not in described:
            unusual.append(latest.component)
        if latest.date != timeline.labels[-1]:
            lacking.append(latest.component)
    if unusual:
        sentences.append(
            f"Also in the outer {_OUTER_PERCENT}% of the saved record: {listing(unusual)}."
        )
    if lacking:
        last_date = timeline.words(len(timeline) - 1)
        sentences.append(f"No value for {last_date}: {listing(lacking)}.")
    sentences.append(f"Anomalies are taken from {_CLIMATOLOGY_WORDS[climatology]}.")
    return sentences


def _describe_latest(component: _Component, timeline: Timeline) -> str:
    latest = component.latest
    name = latest.component
    description = component.title.removeprefix(name)
    if description.startswith(": "):
        description = f" ({description[2:]})"
    date = timeline.words(timeline.labels.index(latest.date))
    return (
        f"{name}{description} stood at {latest.standardized:+.1f} standard deviations in {date}. "
        f"That is {latest.rank_words()}."
    )


def _add_latest_values(page: Page, saved: SavedModes, latest_values: Sequence[Latest]) -> None:
    page.heading("Latest values")
    page.table(
        {
            "Component": [title for title, _ in saved.labels],
            "Date": [latest.date for latest in latest_values],
            "Value": [latest.value for latest in latest_values],
            "Standard deviations": [latest.standardized for latest in latest_values],
            "Percentile": [latest.percentile for latest in latest_values],
            "Cover (%)": [latest.cover_percent for latest in latest_values],
        },
        formats={"Value": ".3g", "Standard deviations": "+.2f"},
        doubtful=[doubtful for _, doubtful in saved.labels],
    )
    page.paragraph(
        "Standard deviations and percentiles are those of the saved record: "
        f"{saved.record.timeline.describe()}. A component's sign is that of its loadings."
    )


def _record_figure(saved: SavedModes, projection: Projection, number: int) -> Figure:
    """A component's saved record, and beside it the new values on the same scale."""
    saved_values = saved.record.values[:, number]
    new_values = projection.table.values[:, number]
    new_timeline = projection.table.timeline
    last_row = np.flatnonzero(~np.isnan(new_values))[-1]
    last_time = time_positions(new_timeline)[last_row]
    last_value = new_values[last_row]
    figure = new_figure(FULL_WIDTH, 1.9)

    saved_axes = add_axes(figure, left=0.7, bottom=0.35, width=3.9, height=1.3)
    draw_series(saved_axes, saved.record.timeline, saved_values, "#777777")
    saved_axes.axhline(last_value, color=colours.INK, linewidth=0.7, linestyle="--")
    units = saved.units.replace("standard deviations", "sd")
    set_time_axes(saved_axes, saved.record.timeline, units)
    add_caption(saved_axes, "Saved record, with the latest value dashed")

    new_axes = add_axes(figure, left=5.2, bottom=0.35, width=5.1, height=1.3)
    draw_anomalies(new_axes, new_timeline, new_values)
    new_axes.plot(last_time, last_value, "o", color=colours.INK, markersize=4, clip_on=False)
    set_time_axes(new_axes, new_timeline)
    if len(new_timeline) == 1:
        new_axes.set_xlim(last_time - 0.5, last_time + 0.5)
    add_caption(new_axes, "New data")

    largest_saved = np.abs(saved_values).max()
    largest_new = np.nanmax(np.abs(new_values))
    limit = 1.08 * max(largest_saved, largest_new)
    for axes in (saved_axes, new_axes):
        axes.set_ylim(-limit, limit)
        axes.axhline(0, color="#bbbbbb", linewidth=0.5, zorder=0)
    return figure
