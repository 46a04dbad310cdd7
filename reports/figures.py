"""The look of the figures. Nothing here touches pyplot or matplotlib's global settings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ..core.timeline import Timeline
from ..core.units.numbers import number_words
from ..core.units.words import unit_words
from ..maps.colour_bars import step_outlines, step_ticks
from ..maps.time_axis import (
    anomaly_colours,
    line_with_gaps,
    single_season_rows,
    time_positions,
    with_zero_crossings,
    year_label,
)
from ..maps.typesetting import printable
from ..results import colours
from ..results.looks import Look
from .ramps import Stepped, on_white

FONT_SIZE = 8.5  # of the font, in points
_ENDING_LETTERS = 9  # as many as '1948–1986' has
_MOST_WINTER_TICKS = 5
_TICK_FIGURES = 7
_ZERO_TICK = 1e-9  # of an axis's length; a tick so near to zero is off it only by rounding


def escape_dollars(text: str) -> str:
    """Keep matplotlib from reading a $ as the start of a formula."""
    return text.replace("$", r"\$")


def figure_text(text: str, longest: int = 40, ending: bool = False) -> str:
    """Make users' text fit for a figure, where $ would start a formula and _ hide a legend entry.

    longest: the most letters. A longer text is cut, with an ellipsis.
    ending: whether a long text keeps its end too, for names that may differ only there.

    >>> figure_text("pressure 1948–1986", 14, ending=True)
    'pres…1948–1986'
    """
    text = printable(text)
    if len(text) > longest:
        tail = _ENDING_LETTERS if ending else 0
        text = text[: longest - 1 - tail] + "…" + text[len(text) - tail :]
    if text.startswith("_"):
        text = f" {text}"
    return escape_dollars(text)


def new_figure(width: float, height: float, dpi: float = 100) -> Figure:
    """An empty white figure, whose size is in inches."""
    return Figure(figsize=(width, height), dpi=dpi, facecolor="white")


def add_axes(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    """Add axes at a place in inches. Automatic layout would cost more than all the drawing."""
    page_width, page_height = figure.get_size_inches()
    axes = figure.add_axes(
        (left / page_width, bottom / page_height, width / page_width, height / page_height)
    )
    axes.tick_params(labelsize=FONT_SIZE, length=2.5, width=0.6, pad=2)
    for spine in axes.spines.values():
        spine.set_linewidth(0.6)
    return axes


def size_in_inches(axes: Axes) -> tuple[float, float]:
    """The width and height of axes."""
    width, height = axes.get_position().size * axes.figure.get_size_inches()
    return width, height


def add_caption(axes: Axes, text: str) -> None:
    """Write a heading above the axes, at the left."""
    axes.text(0, 1.02, text, transform=axes.transAxes, fontsize=FONT_SIZE + 0.5, va="bottom")


def add_tag(axes: Axes, place: Sequence[Any], text: str, size: float = FONT_SIZE) -> None:
    """Write a short text at an x and y of a map, on a pale box so that it shows on any colour."""
    box = {"boxstyle": "round,pad=0.15", "color": "white", "alpha": 0.8, "linewidth": 0}
    axes.text(*place, text, ha="center", va="center", fontsize=size, bbox=box)


def add_legend(axes: Axes, handles: Sequence[object] | None = None) -> None:
    """Add a legend above the axes, at the right."""
    axes.legend(
        handles=handles,
        fontsize=FONT_SIZE,
        frameon=False,
        ncol=3,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        borderaxespad=0,
        borderpad=0.1,
        handletextpad=0.4,
        columnspacing=1,
    )


def draw_step_bar(axes: Axes, look: Look, upright: bool, font_size: float = FONT_SIZE) -> None:
    """Fill axes with a colour bar of equal steps, with a point at each end that is open."""
    outlines = step_outlines(look)
    steps = len(outlines)
    width, height = size_in_inches(axes)
    if upright:
        outlines = outlines[..., ::-1]
        axes.set(xlim=(0, 1), ylim=(0, steps), frame_on=False)
        axes.xaxis.set_visible(False)
    else:
        axes.set(xlim=(0, steps), ylim=(0, 1), frame_on=False)
        axes.yaxis.set_visible(False)
    shades = [on_white(colour) for colour in look.colours]
    bar = PolyCollection(outlines, facecolors=shades, clip_on=False)
    bar.set(edgecolor=colours.INK, linewidth=0.35)
    axes.add_collection(bar, autolim=False)

    ticks = step_ticks(look, height if upright else width, font_size, upright)
    axis = axes.yaxis if upright else axes.xaxis
    side: Any = "right" if upright else "bottom"
    axis.set_ticks_position(side)
    axis.set_label_position(side)
    axis.set_ticks(list(ticks))
    axis.set_ticklabels(list(ticks.values()))
    axis.set_tick_params(labelsize=font_size, width=0.35)


def draw_colour_bar(axes: Axes, image: ScalarMappable, label: str) -> None:
    """Fill axes with an image's upright colour bar, stepped or smooth as its colours are."""
    label = unit_words(label)
    ramp = image.get_cmap()
    if isinstance(ramp, Stepped):
        draw_step_bar(axes, ramp.look, upright=True)
        axes.set_ylabel(label, fontsize=FONT_SIZE, labelpad=2)
        return
    bar = axes.figure.colorbar(image, cax=axes, orientation="vertical", ticks=MaxNLocator(4))
    bar.set_label(label, fontsize=FONT_SIZE, labelpad=2)
    write_ticks_for_readers(axes.yaxis)
    bar.outline.set_linewidth(0.6)
    bar.solids.set_rasterized(False)
    bar.solids.set_edgecolor("face")


def draw_date_bars(
    axes: Axes, timeline: Timeline, values: np.ndarray, meaning: str, base: float = 0
) -> None:
    """Draw a bar from `base` for each date of a record of one season.

    The season's mean was not analysed, so it is not drawn.
    """
    time = time_positions(timeline)
    above, below = anomaly_colours(meaning)
    half_width = np.diff(time).min() / 2
    outlines = []
    shades = []
    for middle, value in zip(time, values):
        if np.isnan(value):
            continue
        start = middle - half_width
        end = middle + half_width
        outlines.append([(start, base), (end, base), (end, value), (start, value)])
        shades.append(above if value > base else below)
    axes.add_collection(PolyCollection(outlines, facecolors=shades, linewidths=0))
    axes.autoscale_view()


def set_time_axes(axes: Axes, timeline: Timeline, label: str = "") -> None:
    """Set up axes for series: years along x, or three dates for a short record, and a y label."""
    time = time_positions(timeline)
    axes.set_xlim(time[0], time[-1] if len(time) > 1 else time[0] + 1)
    if timeline.dated and time[-1] - time[0] < 3:
        rows = np.unique(np.linspace(0, len(time) - 1, 3).astype(int))
        axes.set_xticks(time[rows])
        axes.set_xticklabels([timeline.labels[row] for row in rows])
    else:
        label_years(axes, timeline)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    write_ticks_for_readers(axes.yaxis)
    axes.set_ylabel(figure_text(unit_words(label)), fontsize=FONT_SIZE, labelpad=2)
    if not timeline.dated:
        axes.set_xlabel("band", fontsize=FONT_SIZE, labelpad=1)
    for side in ("top", "right"):
        axes.spines[side].set_visible(False)


def label_years(axes: Axes, timeline: Timeline) -> None:
    """Put round years along x. Those of a winter, as '1997/98', are wider and so fewer."""
    label = year_label(timeline)
    intervals = _MOST_WINTER_TICKS if "/" in label(2000) else "auto"
    axes.xaxis.set_major_locator(MaxNLocator(intervals, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda tick, _position: label(tick)))


def write_ticks_for_readers(axis: Axis) -> None:
    """Label an axis with plain numbers, and with no factor such as 1e-5 at its end."""

    def label(value: float, _position: int) -> str:
        low, high = axis.get_view_interval()
        is_zero = abs(value) < _ZERO_TICK * abs(high - low)
        return number_words(0 if is_zero else value, _TICK_FIGURES)

    axis.set_major_formatter(FuncFormatter(label))


def draw_series(
    axes: Axes, timeline: Timeline, values: np.ndarray, colour: str, label: str = ""
) -> None:
    """Draw a series as a line, which is thinner the more dates it has."""
    axes.plot(
        *line_with_gaps(timeline, values),
        color=colour,
        linewidth=_line_width(axes, len(values)),
        label=figure_text(label),
    )


def draw_anomalies(axes: Axes, timeline: Timeline, values: np.ndarray, meaning: str = "") -> None:
    """Draw a series filled in one colour above zero and another below; one season as bars."""
    if single_season_rows(timeline):
        draw_date_bars(axes, timeline, values, meaning)
        return
    x, y = with_zero_crossings(*line_with_gaps(timeline, values))
    above, below = anomaly_colours(meaning)
    axes.fill_between(x, np.maximum(y, 0), color=above, linewidth=0.2)
    axes.fill_between(x, np.minimum(y, 0), color=below, linewidth=0.2)
    line_width = _line_width(axes, len(values))
    if line_width > 0.5:  # a denser outline would hide the fill
        axes.plot(x, y, color=colours.INK, linewidth=line_width / 2)


def standardized_series(values: np.ndarray) -> np.ndarray:
    """A series less its mean and divided by its standard deviation, if it has any. NaN stays."""
    anomalies = values - np.nanmean(values)
    deviation = np.nanstd(values)
    return np.asarray(anomalies / deviation if deviation else anomalies)


def _line_width(axes: Axes, dates: int) -> float:
    """In points."""
    return float(np.clip(100 * size_in_inches(axes)[0] / dates, 0.3, 0.8))
