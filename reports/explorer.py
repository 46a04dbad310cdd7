"""The explorer's plots. Each fills a figure of any size, in the theme's colour of ink."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from ..core.indices.table import IndexTable
from ..core.methods.matching.compare import Match
from ..core.methods.som.organise import Assignment
from ..core.timeline import Timeline
from ..core.units.words import unit_words
from ..results import colours
from ..results.exploring import History
from .figures import (
    FONT_SIZE,
    add_axes,
    add_legend,
    anomaly_colours,
    draw_anomalies,
    draw_date_bars,
    draw_series,
    figure_text,
    line_with_gaps,
    set_time_axes,
    single_season_rows,
    standardized_series,
    time_positions,
)
from .lattice import corners, draw_lattice, unit_colours

_UNNAMED = ("high", "low")


def _rows(figure: Figure, count: int, top: float = 0.1, gap: float = 0) -> list[Axes]:
    width, height = figure.get_size_inches()
    each = min((height - top - 0.1) / count, 0.8 * width)
    return [
        add_axes(figure, 0.62, height - top - (n + 1) * each + 0.3, width - 0.78, each - 0.3 - gap)
        for n in range(count)
    ]


def cell_plot(
    timeline: Timeline,
    history: tuple[np.ndarray, np.ndarray],
    units: str,
    meaning: str,
    now: float,
    figure: Figure,
    ink: str,
) -> None:
    """`now` is the time shown on the map."""
    upper, lower = _rows(figure, 2)
    draw_series(upper, timeline, history[0], ink)
    draw_anomalies(lower, timeline, history[1], meaning)
    for axes, label in ((upper, unit_words(units) or "value"), (lower, "anomaly")):
        set_time_axes(axes, timeline, label)
        axes.axvline(now, color=colours.MISSING, linewidth=1.2)


def history_plot(
    history: History, meaning: str, figure: Figure, ink: str, phases: tuple[str, str] = _UNNAMED
) -> None:
    """The cell above its index, in the map's colours. With events, only they are coloured.

    `phases` names the high and the low events.
    """
    _draw_history(_rows(figure, 2 if history.index else 1, gap=0.2), history, meaning, ink, phases)


def _draw_history(
    rows: list[Axes], history: History, meaning: str, ink: str, phases: tuple[str, str] = _UNNAMED
) -> None:
    tables = [history.cell, *([history.index] if history.index else [])]
    for axes, table, kind in zip(rows, tables, (meaning, "")):
        dates, values, own = table.timeline, table.values[:, 0], table is history.cell
        high, low = anomaly_colours(kind)
        base, time = float(np.nanmean(values)) if own else 0.0, time_positions(dates)
        signs = np.sign(values - base)
        if len(history.events) and history.index:
            signs = history.events[history.index.timeline.rows_at(dates.ticks)]
            high, low = colours.by_phase(phases, *anomaly_colours(""))
        set_time_axes(axes, history.cell.timeline, history.units * own)
        fills = np.where(signs > 0, high, np.where(signs < 0, low, "#b0b0b0"))
        seasonal, sparse = (
            bool(single_season_rows(dates)),
            dates.dated and len(values) < 4 * np.ptp(time),
        )
        if seasonal and not len(history.events):
            draw_date_bars(axes, dates, values, kind, base)
            axes.set_xlim(np.add(axes.get_xlim(), (-0.5, 0.5)))
        elif seasonal or sparse or dates.step.name == "year":
            width = 0.8 * np.diff(time).min(initial=1)
            axes.bar(time, values - base, width, base, color=fills, linewidth=0)
            axes.set_xlim(np.add(axes.get_xlim(), (-width, width)))
        elif len(history.events):
            axes.vlines(
                time, base, values, fills.tolist(), linewidth=np.clip(200 / len(time), 0.5, 3)
            )
        else:
            points, heights = line_with_gaps(dates, values)
            for side, colour in ((np.maximum, high), (np.minimum, low)):
                axes.fill_between(points, side(heights, base), base, color=colour, linewidth=0.3)
        axes.axhline(base, color=ink, linewidth=0.4)
        name = f"{table.title}, {table.names[0]}" if own else table.names[0]
        axes.set_title(figure_text(name, 60), fontsize=FONT_SIZE, color=ink, loc="left", pad=3)


def component_plot(
    own: IndexTable,
    match: Match | None,
    cell: History | None,
    meaning: str,
    figure: Figure,
    ink: str,
) -> None:
    """A component with any index over it, and any cell above it."""
    timeline, name, values = own.timeline, own.names[0], own.values[:, 0]
    *upper, axes = _rows(figure, 2, gap=0.2) if cell else _rows(figure, 1, top=0.25)
    if cell:
        _draw_history(upper, cell, meaning, ink)
    draw_anomalies(axes, timeline, standardized_series(values) if match else values)
    set_time_axes(axes, timeline, f"{name}, standardised" if match else name)
    if match:
        label = match.index + (" (inverted)" if match.r < 0 else "")
        draw_series(
            axes, timeline, standardized_series(match.aligned) * np.sign(match.r), ink, label
        )
        add_legend(axes)
    if cell:
        axes.set_xlim(upper[0].get_xlim())


def lattice_plot(
    found: Assignment, doubtful: np.ndarray, chosen: np.ndarray, figure: Figure, ink: str
) -> None:
    width, height = figure.get_size_inches()
    axes, hits = add_axes(figure, 0, 0, width, height), found.unit_percent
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
