"""The explorer's plots. Each fills a figure of any size, in the theme's colour of ink."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from ..core.indices.compare import Match
from ..core.som.organise import Assignment
from ..core.timeline import Timeline
from . import colours
from .figures import anomaly_line, legend, line, panel, standard, time_axes
from .lattice import corners, draw_lattice, unit_colours


def _rows(figure: Figure, count: int, top: float = 0.1) -> list[Axes]:
    width, height = figure.get_size_inches()
    each = min((height - top - 0.1) / count, 0.8 * width)
    return [
        panel(figure, 0.62, height - top - (n + 1) * each + 0.3, width - 0.78, each - 0.3)
        for n in range(count)
    ]


def cell_plot(
    timeline: Timeline,
    history: tuple[np.ndarray, np.ndarray],
    units: str,
    now: float,
    figure: Figure,
    ink: str,
) -> None:
    """`now` is the time shown on the map."""
    upper, lower = _rows(figure, 2)
    line(upper, timeline, history[0], ink)
    anomaly_line(lower, timeline, history[1])
    for axes, label in ((upper, units or "value"), (lower, "anomaly")):
        time_axes(axes, timeline, label)
        axes.axvline(now, color=colours.MISSING, linewidth=1.2)


def component_plot(
    timeline: Timeline, name: str, values: np.ndarray, match: Match | None, figure: Figure, ink: str
) -> None:
    (axes,) = _rows(figure, 1, top=0.25)
    anomaly_line(axes, timeline, standard(values) if match else values)
    time_axes(axes, timeline, f"{name}, standardised" if match else name)
    if match:
        label = match.index + (" (inverted)" if match.r < 0 else "")
        line(axes, timeline, standard(match.aligned) * np.sign(match.r), ink, label)
        legend(axes)


def lattice_plot(
    found: Assignment, doubtful: np.ndarray, chosen: np.ndarray, figure: Figure, ink: str
) -> None:
    width, height = figure.get_size_inches()
    axes, hits = panel(figure, 0, 0, width, height), found.unit_percent
    fills = unit_colours(found, doubtful)
    draw_lattice(axes, found, fills, [(hits * 0.6, colours.INK)], hits.max(), doubtful)
    axes.set_anchor("N")
    shapes = found.lattice.positions[chosen, None] + corners(found.lattice)
    for colour, thickness in (("black", 3.2), (colours.PHASES[1], 1.8)):
        axes.add_collection(
            PolyCollection(
                shapes, facecolors="none", edgecolors=colour, linewidths=thickness, zorder=2.5
            )
        )
