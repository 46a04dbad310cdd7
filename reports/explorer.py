"""The explorer's plots. Each fills a figure of any size, in the theme's colour of ink."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from ..core.indices.table import IndexTable
from ..core.methods.matching.match import Match
from ..core.methods.som.assignment import Assignment
from ..core.timeline import Timeline
from ..core.units.words import unit_words
from ..results import colours
from ..results.description import UNNAMED_PHASES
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
from .series_plots import draw_matched_index

_NEUTRAL_COLOUR = "#b0b0b0"
_TITLE_HEIGHT = 0.2  # inches
_FEWEST_YEARLY_DATES_FOR_LINE = 4  # a sparser series is drawn as bars


def cell_plot(
    timeline: Timeline,
    history: tuple[np.ndarray, np.ndarray],
    units: str,
    meaning: str,
    now: float,
    figure: Figure,
    ink: str,
) -> None:
    """Plot a stack's cell above its anomalies.

    history: the values and the anomalies, each (dates,).
    now: the time that the map shows, which is marked.
    """
    values, anomalies = history
    upper, lower = _stacked_axes(figure, 2)
    draw_series(upper, timeline, values, ink)
    label = unit_words(units)
    set_time_axes(upper, timeline, label if label else "value")
    draw_anomalies(lower, timeline, anomalies, meaning)
    set_time_axes(lower, timeline, "anomaly")
    for axes in (upper, lower):
        axes.axvline(now, color=colours.MISSING, linewidth=1.2)


def history_plot(
    history: History,
    meaning: str,
    figure: Figure,
    ink: str,
    phases: tuple[str, str] = UNNAMED_PHASES,
) -> None:
    """Plot a cell above its index, in the map's colours. With events, only they are coloured.

    phases: the names of the high and the low events.
    """
    rows = _stacked_axes(figure, 2 if history.index else 1, gap=_TITLE_HEIGHT)
    _draw_cell(rows[0], history, meaning, ink, phases)
    if history.index:
        axes = rows[1]
        set_time_axes(axes, history.cell.timeline)
        _draw_about_base(axes, history, history.index, 0.0, "", phases)
        _finish_row(axes, history.index.names[0], 0.0, ink)


def component_plot(
    component: IndexTable,
    match: Match | None,
    cell: History | None,
    meaning: str,
    figure: Figure,
    ink: str,
) -> None:
    """Plot a component with any matching index over it, and any cell above it."""
    if cell:
        cell_axes, axes = _stacked_axes(figure, 2, gap=_TITLE_HEIGHT)
        _draw_cell(cell_axes, cell, meaning, ink, UNNAMED_PHASES)
    else:
        (axes,) = _stacked_axes(figure, 1, top=0.25)

    timeline = component.timeline
    name = component.names[0]
    values = component.values[:, 0]
    if match:
        draw_anomalies(axes, timeline, standardized_series(values))
        set_time_axes(axes, timeline, f"{name}, standardised")
        draw_matched_index(axes, timeline, match, ink)
        add_legend(axes)
    else:
        draw_anomalies(axes, timeline, values)
        set_time_axes(axes, timeline, name)
    if cell:
        axes.set_xlim(cell_axes.get_xlim())


def lattice_plot(
    assignment: Assignment, doubtful: np.ndarray, chosen: np.ndarray, figure: Figure, ink: str
) -> None:
    """Draw a SOM's lattice with its `doubtful` clusters faded, and the `chosen` units outlined."""
    width, height = figure.get_size_inches()
    axes = add_axes(figure, left=0, bottom=0, width=width, height=height)
    fills = unit_colours(assignment, doubtful)
    percent = assignment.unit_percent
    hits = [(percent * 0.6, colours.INK)]  # smaller marks than a report has
    draw_lattice(axes, assignment, fills, hits, percent.max(), doubtful)
    axes.set_anchor("N")

    lattice = assignment.lattice
    outlines = lattice.positions[chosen, None] + corners(lattice)
    for colour, thickness in (("black", 3.2), (colours.PHASES[1], 1.8)):
        highlight = PolyCollection(
            outlines, facecolors="none", edgecolors=colour, linewidths=thickness, zorder=2.5
        )
        axes.add_collection(highlight)


def _stacked_axes(figure: Figure, count: int, top: float = 0.1, gap: float = 0) -> list[Axes]:
    """Rows of axes from the top down, which do not grow tall in a narrow figure.

    top, gap: the inches left free above the first row, and above each row for its title.
    """
    figure_width, figure_height = figure.get_size_inches()
    row_height = min((figure_height - top - 0.1) / count, 0.8 * figure_width)
    label_height = 0.3
    width = figure_width - 0.78
    height = row_height - label_height - gap
    rows = []
    for number in range(1, count + 1):
        bottom = figure_height - top - number * row_height + label_height
        rows.append(add_axes(figure, left=0.62, bottom=bottom, width=width, height=height))
    return rows


def _draw_cell(
    axes: Axes, history: History, meaning: str, ink: str, phases: tuple[str, str]
) -> None:
    """Draw a cell's series about its mean."""
    cell = history.cell
    mean = float(np.nanmean(cell.values[:, 0]))
    set_time_axes(axes, cell.timeline, history.units)
    _draw_about_base(axes, history, cell, mean, meaning, phases)
    _finish_row(axes, f"{cell.title}, {cell.names[0]}", mean, ink)


def _finish_row(axes: Axes, title: str, base: float, ink: str) -> None:
    axes.axhline(base, color=ink, linewidth=0.4)
    axes.set_title(figure_text(title, 60), fontsize=FONT_SIZE, color=ink, loc="left", pad=3)


def _draw_about_base(
    axes: Axes,
    history: History,
    table: IndexTable,
    base: float,
    meaning: str,
    phases: tuple[str, str],
) -> None:
    """Draw the cell or the index of a history from a `base` level, as suits its dates."""
    timeline = table.timeline
    values = table.values[:, 0]
    time = time_positions(timeline)
    has_events = len(history.events) > 0
    if has_events and history.index:
        index_rows = history.index.timeline.rows_at(timeline.ticks)
        signs = history.events[index_rows]
        high, low = colours.by_phase(phases, *anomaly_colours(""))
    else:
        signs = np.sign(values - base)
        high, low = anomaly_colours(meaning)
    fills = np.select([signs > 0, signs < 0], [high, low], default=_NEUTRAL_COLOUR)

    is_one_season = bool(single_season_rows(timeline))
    is_sparse = timeline.dated and len(values) < _FEWEST_YEARLY_DATES_FOR_LINE * np.ptp(time)
    if is_one_season and not has_events:
        draw_date_bars(axes, timeline, values, meaning, base)
        _widen(axes, 0.5)
    elif is_one_season or is_sparse or timeline.step.name == "year":
        bar_width = 0.8 * np.diff(time).min(initial=1)
        axes.bar(time, values - base, bar_width, base, color=fills, linewidth=0)
        _widen(axes, bar_width)
    elif has_events:
        line_width = np.clip(200 / len(time), 0.5, 3)
        axes.vlines(time, base, values, fills.tolist(), linewidth=line_width)
    else:
        x, y = line_with_gaps(timeline, values)
        axes.fill_between(x, np.maximum(y, base), base, color=high, linewidth=0.3)
        axes.fill_between(x, np.minimum(y, base), base, color=low, linewidth=0.3)


def _widen(axes: Axes, margin: float) -> None:
    """Make room at both ends of the time axis for the outer bars."""
    start, end = axes.get_xlim()
    axes.set_xlim(start - margin, end + margin)
