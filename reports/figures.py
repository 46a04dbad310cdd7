"""The look of the figures. Nothing here touches pyplot or matplotlib's global settings."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..core.timeline import Timeline
from . import colours

SIZE = 8.5  # points
DIVERGING = LinearSegmentedColormap.from_list("diverging", colours.DIVERGING)
SEQUENTIAL = LinearSegmentedColormap.from_list("sequential", colours.SEQUENTIAL)


def plain(text: str, longest: int = 40) -> str:
    """Users' text for a figure, where $ would start a formula and _ would hide a legend entry."""
    text = " ".join(text.split())
    text = text if len(text) <= longest else text[: longest - 1] + "…"
    return (" " if text.startswith("_") else "") + text.replace("$", r"\$")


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


def caption(axes: Axes, text: str) -> None:
    axes.text(0, 1.02, text, transform=axes.transAxes, fontsize=SIZE + 0.5, va="bottom")


def colour_bar(axes: Axes, shown: ScalarMappable, label: str, upright: bool = True) -> None:
    bar = axes.figure.colorbar(
        shown, cax=axes, orientation="vertical" if upright else "horizontal", ticks=MaxNLocator(4)
    )
    bar.set_label(label, fontsize=SIZE, labelpad=2)
    bar.outline.set_linewidth(0.6)
    bar.solids.set_rasterized(False)
    bar.solids.set_edgecolor("face")


def time_axes(axes: Axes, timeline: Timeline, label: str = "") -> None:
    time = timeline.axis()
    axes.set_xlim(time[0], time[-1] if len(time) > 1 else time[0] + 1)
    if timeline.dated and time[-1] - time[0] < 3:
        rows = np.unique(np.linspace(0, len(time) - 1, 3).astype(int))
        axes.set_xticks(time[rows])
        axes.set_xticklabels([timeline.labels[row] for row in rows])
    else:
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        axes.ticklabel_format(axis="x", useOffset=False)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.set_ylabel(plain(label), fontsize=SIZE, labelpad=2)
    if not timeline.dated:
        axes.set_xlabel("band", fontsize=SIZE, labelpad=1)
    for side in ("top", "right"):
        axes.spines[side].set_visible(False)


def broken(timeline: Timeline, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points for a line that does not bridge missing dates, unless most dates stand alone."""
    cuts = np.flatnonzero(~timeline.neighbours()) + 1
    cuts = cuts if 2 * len(cuts) < len(values) else cuts[:0]
    return np.insert(timeline.axis(), cuts, np.nan), np.insert(values.astype(float), cuts, np.nan)


def _thickness(axes: Axes, points: int) -> float:
    inches = axes.get_position().width * axes.figure.get_figwidth()
    return float(np.clip(100 * inches / points, 0.3, 0.8))


def line(axes: Axes, timeline: Timeline, values: np.ndarray, colour: str, label: str = "") -> None:
    axes.plot(
        *broken(timeline, values),
        color=colour,
        linewidth=_thickness(axes, len(values)),
        label=plain(label),
    )


def anomaly_line(axes: Axes, timeline: Timeline, values: np.ndarray) -> None:
    """A line with red above zero and blue below."""
    time, heights = broken(timeline, values)
    crossing = np.flatnonzero(heights[:-1] * heights[1:] < 0)
    share = heights[crossing] / (heights[crossing] - heights[crossing + 1])
    time = np.insert(time, crossing + 1, time[crossing] + share * np.diff(time)[crossing])
    heights = np.insert(heights, crossing + 1, 0)
    for side, colour in ((np.maximum, colours.DIVERGING[8]), (np.minimum, colours.DIVERGING[2])):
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
