"""The look of the figures. Nothing here touches pyplot or matplotlib's global settings."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..core.timeline import Timeline
from ..core.units.words import unit_words
from ..results import colours
from ..results.looks import Look, number
from .ramps import Stepped, on_white

SIZE = 8.5  # points
_FEWEST_SEASONS = 8  # from so many, half a year cannot be read off a time axis


def printable(text: str) -> str:
    """On one line, and without the control characters that no SVG may hold."""
    return "".join(filter(str.isprintable, " ".join(text.split())))


def literal(text: str) -> str:
    return text.replace("$", r"\$")


def plain(text: str, longest: int = 40, ending: bool = False) -> str:
    """Users' text for a figure, where $ would start a formula and _ would hide a legend entry.

    ending: whether a long one keeps its end too, where names may differ only there.

    >>> plain("pressure 1948–1986", 14, ending=True)
    'pres…1948–1986'
    """
    text, tail = printable(text), 9 * ending
    if len(text) > longest:
        text = text[: longest - 1 - tail] + "…" + text[len(text) - tail :]
    return (" " if text.startswith("_") else "") + literal(text)


def sheet(width: float, height: float, dpi: float = 100) -> Figure:
    return Figure(figsize=(width, height), dpi=dpi, facecolor="white")


def panel(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    """Axes placed in inches. Automatic layout would cost more than all the drawing."""
    across, up = figure.get_size_inches()
    axes = figure.add_axes((left / across, bottom / up, width / across, height / up))
    axes.tick_params(labelsize=SIZE, length=2.5, width=0.6, pad=2)
    for spine in axes.spines.values():
        spine.set_linewidth(0.6)
    return axes


def inches(axes: Axes) -> tuple[float, float]:
    width, height = axes.get_position().size * axes.figure.get_size_inches()
    return width, height


def caption(axes: Axes, text: str) -> None:
    axes.text(0, 1.02, text, transform=axes.transAxes, fontsize=SIZE + 0.5, va="bottom")


def tag(axes: Axes, place: Sequence[Any], text: str, size: float = SIZE) -> None:
    """A short text on a map, legible on any colour."""
    box = {"boxstyle": "round,pad=0.15", "color": "white", "alpha": 0.8, "linewidth": 0}
    axes.text(*place, text, ha="center", va="center", fontsize=size, bbox=box)


def step_bar(axes: Axes, look: Look, upright: bool, size: float = SIZE) -> None:
    """Steps of equal length, with a point at each end that is open."""
    count, pointed = len(look.colours), look.open and len(look.colours) > 2
    boxes = np.array([[(n, 0), (n + 1, 0), (n + 1, 1), (n, 1)] for n in range(count)], float)
    if pointed:
        boxes[0, (0, 3), 1] = boxes[-1, (1, 2), 1] = 0.5
    shades = [on_white(colour) for colour in look.colours]
    bar = PolyCollection(boxes[..., ::-1] if upright else boxes, facecolors=shades, clip_on=False)
    bar.set(edgecolor=colours.INK, linewidth=0.35)
    axes.add_collection(bar, autolim=False)
    labels = [number(value) for value in look.values]
    needed = size / 72 * (1.3 if upright else 0.64 * max(map(len, labels)) + 0.6)
    every = math.ceil(needed * count / inches(axes)[upright])
    every += every in (3, 7, 9)
    # From an edge that is a whole number of such strides from zero, so that all labels are round.
    stride = every * (look.values[1] - look.values[0]) or 1
    start = int(np.abs(np.sin(np.pi * np.array(look.values) / stride)).argmin())
    ticks = [n for n in range(pointed, count + 1 - pointed) if (n - start) % every == 0]
    along, across = (axes.yaxis, axes.xaxis) if upright else (axes.xaxis, axes.yaxis)
    axes.set(xlim=(0, 1 if upright else count), ylim=(0, count if upright else 1), frame_on=False)
    across.set_visible(False)
    along.set_ticks_position("right" if upright else "bottom")
    along.set_label_position("right" if upright else "bottom")
    along.set_ticks(ticks)
    along.set_ticklabels([labels[tick] for tick in ticks])
    along.set_tick_params(labelsize=size, width=0.35)


def colour_bar(axes: Axes, shown: ScalarMappable, label: str, upright: bool = True) -> None:
    label = unit_words(label)
    if isinstance(ramp := shown.get_cmap(), Stepped):
        step_bar(axes, ramp.look, upright)
        (axes.set_ylabel if upright else axes.set_xlabel)(label, fontsize=SIZE, labelpad=2)
        return
    bar = axes.figure.colorbar(
        shown, cax=axes, orientation="vertical" if upright else "horizontal", ticks=MaxNLocator(4)
    )
    bar.set_label(label, fontsize=SIZE, labelpad=2)
    bar.outline.set_linewidth(0.6)
    bar.solids.set_rasterized(False)
    bar.solids.set_edgecolor("face")


def lone_seasons(timeline: Timeline) -> list[np.ndarray]:
    """The rows of each year's season, in a long record of one season only; else none."""
    time = timeline.axis()
    runs = np.split(np.arange(len(time)), np.flatnonzero(~timeline.neighbours()) + 1)
    if not timeline.dated or not _FEWEST_SEASONS <= len(runs) <= len(time) / 2:
        return []
    apart = np.diff([time[run].mean() for run in runs])
    yearly = abs(np.median(apart) - 1) < 0.05 and apart.min() > 0.8
    return runs if yearly and max(np.ptp(time[run]) for run in runs) < 0.6 else []


def times(timeline: Timeline) -> np.ndarray:
    """Where to draw each date. A lone season spreads over most of its year, or it is a hairline."""
    time = timeline.axis()
    if not (runs := [time[rows] for rows in lone_seasons(timeline)]):
        return time
    stretch = 0.55 / max(map(np.ptp, runs))
    return np.concatenate([run.mean() + (run - run.mean()) * stretch for run in runs])


def sides(meaning: str) -> tuple[str, str]:
    """The colours of a series above and below its normal, from the ramp of its map."""
    palette = colours.DRY_WET if meaning == "rain" else colours.DIVERGING
    return palette[8], palette[2]


def date_bars(
    axes: Axes, timeline: Timeline, values: np.ndarray, meaning: str, base: float = 0
) -> None:
    """A bar for each date of the `lone_seasons`. Their mean was not analysed, so is not drawn."""
    time = times(timeline)
    high, low = sides(meaning)
    half = np.diff(time).min() / 2
    bars = [(x, y) for x, y in zip(time, values) if not np.isnan(y)]
    axes.add_collection(
        PolyCollection(
            [[(x - half, base), (x + half, base), (x + half, y), (x - half, y)] for x, y in bars],
            facecolors=[high if y > base else low for _, y in bars],
            linewidths=0,
        )
    )
    axes.autoscale_view()


def time_axes(axes: Axes, timeline: Timeline, label: str = "") -> None:
    time = times(timeline)
    axes.set_xlim(time[0], time[-1] if len(time) > 1 else time[0] + 1)
    if timeline.dated and time[-1] - time[0] < 3:
        rows = np.unique(np.linspace(0, len(time) - 1, 3).astype(int))
        axes.set_xticks(time[rows])
        axes.set_xticklabels([timeline.labels[row] for row in rows])
    else:
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        axes.ticklabel_format(axis="x", useOffset=False)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.set_ylabel(plain(unit_words(label)), fontsize=SIZE, labelpad=2)
    if not timeline.dated:
        axes.set_xlabel("band", fontsize=SIZE, labelpad=1)
    for side in ("top", "right"):
        axes.spines[side].set_visible(False)


def broken(timeline: Timeline, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points for a line that does not bridge missing dates, unless most dates stand alone."""
    cuts = np.flatnonzero(~timeline.neighbours()) + 1
    cuts = cuts if 2 * len(cuts) < len(values) else cuts[:0]
    return np.insert(times(timeline), cuts, np.nan), np.insert(values.astype(float), cuts, np.nan)


def _thickness(axes: Axes, points: int) -> float:
    return float(np.clip(100 * inches(axes)[0] / points, 0.3, 0.8))


def line(axes: Axes, timeline: Timeline, values: np.ndarray, colour: str, label: str = "") -> None:
    axes.plot(
        *broken(timeline, values),
        color=colour,
        linewidth=_thickness(axes, len(values)),
        label=plain(label),
    )


def anomaly_line(axes: Axes, timeline: Timeline, values: np.ndarray, meaning: str = "") -> None:
    """A line filled in the colours of its `sides`; for one season only, a bar for each date."""
    if lone_seasons(timeline):
        date_bars(axes, timeline, values, meaning)
        return
    time, heights = broken(timeline, values)
    crossing = np.flatnonzero(heights[:-1] * heights[1:] < 0)
    share = heights[crossing] / (heights[crossing] - heights[crossing + 1])
    time = np.insert(time, crossing + 1, time[crossing] + share * np.diff(time)[crossing])
    heights = np.insert(heights, crossing + 1, 0)
    for side, colour in zip((np.maximum, np.minimum), sides(meaning)):
        axes.fill_between(time, side(heights, 0), color=colour, linewidth=0.2)
    if (thickness := _thickness(axes, len(values))) > 0.5:  # a denser outline would hide the fill
        axes.plot(time, heights, color=colours.INK, linewidth=thickness / 2)


def legend(axes: Axes, handles: Sequence[object] | None = None, columns: int = 3) -> None:
    """Above the axes, at the right."""
    axes.legend(
        handles=handles,
        fontsize=SIZE,
        frameon=False,
        ncol=columns,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        borderaxespad=0,
        borderpad=0.1,
        handletextpad=0.4,
        columnspacing=1,
    )


def standard(values: np.ndarray) -> np.ndarray:
    return (values - np.nanmean(values)) / (np.nanstd(values) or 1)
