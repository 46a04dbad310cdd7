"""The report on the events of some indices."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.patches import Patch

from ..core.methods.eomsap.events import Events
from ..core.methods.eomsap.levels import episodes
from ..core.timeline import Timeline
from ..core.units.numbers import number_words
from ..maps.time_axis import time_positions
from ..results import colours
from .figures import add_legend, figure_text
from .page import Page
from .series_plots import MOST_PLOTS, note_plot_limit, series_figure

_PALE_RED = colours.DIVERGING[7]
_PALE_BLUE = colours.DIVERGING[3]


def events_report(
    page: Page,
    timeline: Timeline,
    classified: Sequence[Events],
    phases: Sequence[Mapping[int, str]],
) -> None:
    """Add a finding, a plot and a table of episodes for each series.

    phases: for each series, the names of its events +1 and -1.
    """
    drawn = list(zip(classified, phases))[:MOST_PLOTS]
    page.findings([_describe_counts(events, names) for events, names in drawn])
    note_plot_limit(page, len(classified))
    for events, names in page.progress.each(drawn):
        page.heading(events.name)
        events_figure(page, timeline, events, names)
        _add_episodes(page, timeline, events, names)


def events_figure(page: Page, timeline: Timeline, events: Events, names: Mapping[int, str]) -> None:
    """Add a plot of a series with its thresholds dashed, and its events shaded."""
    figure = series_figure(timeline, events.name, events.values, "")
    axes = figure.axes[0]
    phases = (names[1], names[-1])
    high, low = colours.by_phase(phases, _PALE_RED, _PALE_BLUE)
    handles = []
    for level, threshold, colour in ((1, events.high, high), (-1, events.low, low)):
        axes.broken_barh(
            _episode_spans(timeline, events, level),
            (0, 1),
            transform=axes.get_xaxis_transform(),
            color=colour,
            linewidth=0,
        )
        axes.axhline(threshold, color="#777777", linewidth=0.5, linestyle="--")
        handles.append(Patch(color=colour, label=figure_text(names[level])))
    axes.set_ylim(*_value_limits(events))
    add_legend(axes, handles)
    page.figure(
        figure,
        f"{names[1]}: {events.count(1)} dates at or above {number_words(events.high)}. "
        f"{names[-1]}: {events.count(-1)} dates at or below {number_words(events.low)}.",
    )


def _episode_spans(timeline: Timeline, events: Events, level: int) -> list[tuple[float, float]]:
    """The start and the length on the time axis of each episode of one level."""
    time = time_positions(timeline)
    step = np.diff(time).min() if len(time) > 1 else 1.0
    spans = []
    for first, last, episode_level in episodes(events.levels, timeline.neighbours()):
        if episode_level == level:
            start = time[first] - step / 2
            length = time[last] - time[first] + step
            spans.append((start, length))
    return spans


def _value_limits(events: Events) -> tuple[float, float]:
    """Limits that hold the values and the thresholds, with a margin even if all are equal."""
    lowest = np.nanmin([*events.values, events.low])
    highest = np.nanmax([*events.values, events.high])
    extent = highest - lowest
    if extent == 0:
        extent = abs(lowest) if lowest else 1
    margin = 0.05 * extent
    return lowest - margin, highest + margin


def _describe_counts(events: Events, names: Mapping[int, str]) -> str:
    return (
        f"{events.name} has {events.count(1):,} dates of {names[1]}, marked +1, and "
        f"{events.count(-1):,} of {names[-1]}, marked -1."
    )


def _add_episodes(page: Page, timeline: Timeline, events: Events, names: Mapping[int, str]) -> None:
    labels = timeline.labels
    columns: dict[str, list[object]] = {"Event": [], "From": [], "To": [], "Dates": [], "Peak": []}
    for first, last, level in episodes(events.levels, timeline.neighbours()):
        values = events.values[first : last + 1]
        peak = level * (level * values).max()  # the lowest value, for a level of -1
        columns["Event"].append(names[level])
        columns["From"].append(labels[first])
        columns["To"].append(labels[last])
        columns["Dates"].append(len(values))
        columns["Peak"].append(peak)
    page.table(columns, {"Peak": ".3g"})
