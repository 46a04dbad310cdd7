"""A series over time as the parts of a page: its heading, axes, fill and the line of its index."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..core.timeline import Timeline
from ..core.units.numbers import number_words
from ..results import colours
from ..results.looks import round_step
from . import time_axis
from .drawing_parts import Block, Box, Lines, Markers, Part, Polygons
from .graticule import multiples
from .page_keys import legend
from .sheet import NO_POINTS, Key, SeriesPlot
from .typesetting import Typesetter, line_height

_INDEX_LINE = Lines(NO_POINTS, "#000000", 0.6)
_NO_EVENT = "#bdbdbd"
_BREAK = (np.nan, np.nan)
_TICK = 0.03  # inches
_MOST_BARS = 75  # yearly values are bars up to so many, and then a line
_YEAR_STEPS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)


class _Axes(NamedTuple):
    """A box of the page, and the times and the values at its edges."""

    box: Box
    times: tuple[float, float]
    values: tuple[float, float]

    def points(self, times: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Where values lie on the page, (points, 2). A point with a NaN is all NaN."""
        x = np.interp(times, self.times, (self.box.left, self.box.right))
        y = np.interp(values, self.values, (self.box.bottom, self.box.top))
        points = np.column_stack([x, y])
        points[np.isnan(points).any(axis=1)] = np.nan
        return points


def plot_heading(plot: SeriesPlot, width: float, font: float, typesetter: Typesetter) -> Block:
    """What the series is, and the keys to its index or its events."""
    keys = [Key(None, plot.label), *(key for key, _ in plot.events)]
    if plot.index is not None:
        keys.append(Key(_INDEX_LINE, plot.index_label))
    elif plot.index_label:
        keys.append(Key(None, plot.index_label))
    return legend(keys, width, font, typesetter, centred=False)


def plot_axes(
    plot: SeriesPlot, width: float, height: float, font: float, typesetter: Typesetter
) -> Block:
    """The plot, of which `height` includes the dates. The numbers of its values lie left of 0."""
    times = time_axis.time_positions(plot.timeline)
    has_bars = _has_bars(plot)
    half_step = np.diff(times).min() / 2 if len(times) > 1 else 0.5
    box = Box(0, 0, width, height - line_height(font) - _TICK)
    axes = _Axes(box, (times[0] - half_step, times[-1] + half_step), _value_range(plot))

    parts = _bars(plot, axes, times, half_step) if has_bars else _fills(plot, axes)
    if plot.index is not None and time_axis.single_season_rows(plot.timeline):
        points = axes.points(times, plot.index)
        line = axes.points(*time_axis.line_with_gaps(plot.timeline, plot.index))
        parts.append(_INDEX_LINE._replace(points=line))
        parts.append(Markers(points[~np.isnan(points[:, 0])], "#000000", "#000000", size=0.6))
    elif plot.index is not None:
        line = axes.points(*time_axis.line_with_gaps(plot.timeline, plot.index))
        parts.append(_INDEX_LINE._replace(points=line))
    parts += _value_axis(axes, font, typesetter)
    parts += _date_axis(plot.timeline, times, axes, font, typesetter)
    return Block(parts, height)


def _has_bars(plot: SeriesPlot) -> bool:
    timeline = plot.timeline
    if time_axis.single_season_rows(timeline):
        return True
    return bool(plot.events) or (timeline.step.name == "year" and len(timeline) <= _MOST_BARS)


def _value_range(plot: SeriesPlot) -> tuple[float, float]:
    """It holds 0, the series and its index, with a little to spare."""
    values = np.append(plot.values, 0)
    if plot.index is not None:
        values = np.append(values, plot.index)
    low = float(np.nanmin(values))
    high = float(np.nanmax(values))
    margin = 0.04 * (high - low) or 1
    return low - margin, high + margin


def _fills(plot: SeriesPlot, axes: _Axes) -> list[Part]:
    """The area between the series and zero, in one colour above it and another below."""
    line = time_axis.line_with_gaps(plot.timeline, plot.values)
    times, values = time_axis.with_zero_crossings(*line)
    changes = np.flatnonzero(np.diff(~np.isnan(values), prepend=False, append=False))
    parts: list[Part] = []
    for side, colour in zip((np.maximum, np.minimum), time_axis.anomaly_colours(plot.meaning)):
        polygons = []
        for start, end in changes.reshape(-1, 2):
            run_times = times[start:end]
            ring_times = np.append(run_times, run_times[[-1, 0, 0]])
            heights = side(values[start:end], 0)
            ring_values = np.append(heights, [0, 0, heights[0]])
            polygons.append([axes.points(ring_times, ring_values)])
        parts.append(Polygons(polygons, colour, colour, width=0.2))
    return parts


def _bars(plot: SeriesPlot, axes: _Axes, times: np.ndarray, half_step: float) -> list[Part]:
    """A bar for each date, in the colour of its event, or without events in that of its sign."""
    above, below = time_axis.anomaly_colours(plot.meaning)
    shades = np.where(plot.values > 0, above, below)
    if plot.events:
        shades[:] = _NO_EVENT
    for key, rows in plot.events:
        if isinstance(key.sample, Polygons):
            shades[rows] = key.sample.fill
    sides = 0.85 * half_step * np.array([-1, 1, 1, -1, -1])
    parts: list[Part] = []
    for shade in dict.fromkeys(shades.tolist()):
        rows = np.flatnonzero((shades == shade) & ~np.isnan(plot.values))
        heights = plot.values[rows, None] * np.array([0, 0, 1, 1, 0])
        bars = [[axes.points(times[row] + sides, top)] for row, top in zip(rows, heights)]
        parts.append(Polygons(bars, shade))
    return parts


def _value_axis(axes: _Axes, font: float, typesetter: Typesetter) -> list[Part]:
    box = axes.box
    low, high = axes.values
    line = line_height(font)
    most_intervals = min(max(box.height / line / 1.2, 3), 6)
    values = multiples(round_step((high - low) / most_intervals), low, high)
    heights = axes.points(np.zeros(len(values)), values)[:, 1]
    ((_, zero),) = axes.points(np.zeros(1), np.zeros(1))
    strokes = [(box.left, box.top), (box.left, box.bottom), (box.right, box.bottom), _BREAK]
    numbers: list[Part] = []
    for value, y in zip(values, heights):
        strokes += [(box.left - _TICK, y), (box.left, y), _BREAK]
        text = number_words(value)
        size = min(font, font * 2.5 * line / typesetter.width(text, font))  # to fit the gutter
        numbers.append(typesetter.word(text, size, -_TICK, y - 0.36 * line, anchor=1))
    zero_line = Lines(np.array([(box.left, zero), (box.right, zero)]), colours.INK, 0.25)
    return [zero_line, Lines(np.array(strokes), colours.INK, 0.5), *numbers]


def _date_axis(
    timeline: Timeline, times: np.ndarray, axes: _Axes, font: float, typesetter: Typesetter
) -> list[Part]:
    """Round years, or for a short record three of its dates."""
    box = axes.box
    first, last = axes.times
    if timeline.dated and last - first < 3:
        rows = np.unique(np.linspace(0, len(times) - 1, 3).astype(int))
        ticks = times[rows]
        texts = [timeline.labels[row] for row in rows]
    else:
        label = time_axis.year_label(timeline)
        room = max(1.7 * typesetter.width("2000", font), 1.25 * typesetter.width(label(2000), font))
        least_step = (last - first) / box.width * room
        step = next((step for step in _YEAR_STEPS if step >= least_step), round_step(least_step))
        ticks = multiples(step, first, last)
        texts = [label(tick) if timeline.dated else f"band {tick:.0f}" for tick in ticks]
    strokes = []
    words: list[Part] = []
    free_from = -np.inf
    for (x, _), text in zip(axes.points(ticks, np.zeros(len(ticks))), texts):
        strokes += [(x, box.bottom), (x, box.bottom + _TICK), _BREAK]
        word = typesetter.word(text, font, x, box.bottom + 1.5 * _TICK)
        overhang = max(word.box.right - box.right - line_height(font), 0)
        word = word._replace(box=word.box._replace(left=word.box.left - overhang))
        if word.box.left > free_from:
            words.append(word)
            free_from = word.box.right
    return [Lines(np.array(strokes).reshape(-1, 2), colours.INK, 0.5), *words]
