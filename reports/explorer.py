"""The explorer's plots. Each fills a figure of any size, in the theme's colour of ink."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..core.indices.table import IndexTable
from ..core.methods.matching.match import Match
from ..core.methods.som.assignment import Assignment
from ..core.time.wording import lag_words
from ..core.timeline import Timeline
from ..core.units.numbers import number_words
from ..maps.time_axis import anomaly_colours, line_with_gaps, single_season_rows, time_positions
from ..results import colours
from ..results.description import UNNAMED_PHASES
from ..results.exploring import History
from ..results.live_maps import date_words
from .figures import (
    FONT_SIZE,
    add_axes,
    draw_anomalies,
    draw_date_bars,
    draw_series,
    figure_text,
    label_years,
    set_time_axes,
    size_in_inches,
    standardized_series,
)
from .lattice import corners, draw_lattice, unit_colours

_NEUTRAL_COLOUR = "#b0b0b0"
_TITLE_HEIGHT = 0.24  # inches
_LETTERS_PER_INCH = 15.5  # of a title
_FEWEST_YEARLY_DATES_FOR_LINE = 4  # a sparser series is drawn as bars
_FEWEST_LABELLED_YEARS = 3
_LABEL_PLACES = np.array([0.15, 0.5, 0.85])  # among the dates of a shorter period


class Trace(NamedTuple):
    """A series that a plot has drawn, so that the pointer can read it.

    time: where on the axes each date was drawn.
    values: in `units`. The axes may show them standardised or inverted.
    """

    axes: Axes
    timeline: Timeline
    time: np.ndarray
    values: np.ndarray
    name: str
    units: str

    @classmethod
    def of(cls, axes: Axes, table: IndexTable, units: str = "") -> Trace:
        """The trace of a table's first series."""
        time = time_positions(table.timeline)
        return cls(axes, table.timeline, time, table.values[:, 0], table.names[0], units)

    def row_near(self, time: float) -> int:
        """The row of the date that was drawn nearest to a place on the time axis."""
        return int(np.abs(self.time - time).argmin())


def hover_lines(traces: Sequence[Trace], time: float) -> list[str]:
    """The first trace's date that is nearest to a time, and then each trace's value."""
    first = traces[0]
    first_row = first.row_near(time)
    date = date_words(first.timeline, first_row)
    lines = [date]
    true_time = first.timeline.axis()[first_row]  # a season is drawn on its year's tick
    for trace in traces:
        true_times = trace.timeline.axis()
        row = int(np.abs(true_times - true_time).argmin())
        if _is_earlier_season(trace, first):
            row = max(int(np.searchsorted(true_times, true_time, "right")) - 1, 0)
        line = f"{trace.name}: {number_words(trace.values[row], units=trace.units)}"
        if date_words(trace.timeline, row) != date:
            line += f" in {date_words(trace.timeline, row)}"
        lines.append(line)
    return lines


def _is_earlier_season(trace: Trace, first: Trace) -> bool:
    """Whether both are yearly, so that a date of `first` goes with the latest one of `trace`."""
    return trace.timeline.step.name == first.timeline.step.name == "year"


def show_period(traces: Sequence[Trace], start: float, end: float) -> None:
    """Narrow every trace's time axis. A short period is labelled by dates, and not by years."""
    first = traces[0]
    rows = np.flatnonzero((first.time >= start) & (first.time <= end))
    is_short = first.timeline.dated and end - start < _FEWEST_LABELLED_YEARS and len(rows) > 0
    for trace in traces:
        if is_short:
            labelled_rows = np.unique(rows[(len(rows) * _LABEL_PLACES).astype(int)])
            trace.axes.set_xticks(first.time[labelled_rows])
            trace.axes.set_xticklabels([date_words(first.timeline, row) for row in labelled_rows])
        else:
            trace.axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        trace.axes.set_xlim(start, end)


def series_plot(
    series: IndexTable, units: str, is_anomaly: bool, meaning: str, figure: Figure, ink: str
) -> list[Trace]:
    """Plot a stack's series: anomalies in the colours of their map, and values as a line."""
    (axes,) = _stacked_axes(figure, 1, gap=_TITLE_HEIGHT)
    timeline = series.timeline
    set_time_axes(axes, timeline, _short_unit(units))
    if is_anomaly:
        history = History(series, units, None, np.empty(0, int))
        _draw_about_base(axes, history, series, 0.0, meaning, UNNAMED_PHASES)
        axes.axhline(0, color=ink, linewidth=0.4)
    else:
        draw_series(axes, timeline, series.values[:, 0], ink)
    _set_title(axes, f"{series.title}, {series.names[0]}", ink)
    return [Trace.of(axes, series, units)]


def history_plot(
    history: History,
    meaning: str,
    figure: Figure,
    ink: str,
    phases: tuple[str, str] = UNNAMED_PHASES,
) -> list[Trace]:
    """Plot a cell above its index, in the map's colours. With events, only they are coloured.

    phases: the names of the high and the low events.
    """
    rows = _stacked_axes(figure, 2 if history.index else 1, gap=_TITLE_HEIGHT)
    _draw_cell(rows[0], history, meaning, ink, phases)
    traces = [Trace.of(rows[0], history.cell, history.units)]
    if history.index:
        axes = rows[1]
        set_time_axes(axes, history.cell.timeline)
        _draw_about_base(axes, history, history.index, 0.0, "", phases)
        _finish_row(axes, history.index.names[0], 0.0, ink)
        traces.append(Trace.of(axes, history.index))
        if history.index.timeline.step.name == "year":  # its first season may precede the cell's
            start, end = axes.get_xlim()
            axes.set_xlim(min(start, traces[1].time[0] - 0.5), end)
            if end - start >= _FEWEST_LABELLED_YEARS:
                label_years(axes, history.index.timeline)
        _share_time_axis(rows)
    return traces


def component_plot(
    component: IndexTable,
    match: Match | None,
    cell: History | None,
    meaning: str,
    figure: Figure,
    ink: str,
) -> list[Trace]:
    """Plot a component with any index over it, and any cell above it."""
    rows = _stacked_axes(figure, 2 if cell else 1, gap=_TITLE_HEIGHT)
    axes = rows[-1]
    traces = [Trace.of(axes, component)]
    if cell:
        _draw_cell(rows[0], cell, meaning, ink, UNNAMED_PHASES)
        traces.append(Trace.of(rows[0], cell.cell, cell.units))

    timeline = component.timeline
    name = component.names[0]
    values = component.values[:, 0]
    if match:
        draw_anomalies(axes, timeline, standardized_series(values))
        set_time_axes(axes, timeline, "s.d.")
        draw_series(axes, timeline, standardized_series(match.aligned) * np.sign(match.r), ink)
        _set_title(axes, f"{name}; line: {_index_words(match)}", ink)
        traces.append(traces[0]._replace(values=match.aligned, name=match.timed_label))
    else:
        draw_anomalies(axes, timeline, values)
        set_time_axes(axes, timeline)
        _set_title(axes, name, ink)
    _share_time_axis(rows)
    return traces


def _index_words(match: Match) -> str:
    """An index that lies over a component. An exported plot has only this to tell of a doubt."""
    remarks = []
    if not match.significant or match.lag_in_doubt:
        remarks.append("may be chance")
    if match.r < 0:
        remarks.append("inverted")
    if match.lag:
        remarks.append(lag_words(match.lag, match.lagged_index.step))
    return f"{match.label} ({', '.join(remarks)})" if remarks else match.label


def _share_time_axis(rows: Sequence[Axes]) -> None:
    """Give all rows the same period, and label it under the last only."""
    limits = np.array([axes.get_xlim() for axes in rows])
    for axes in rows:
        axes.set_xlim(limits.min(), limits.max())
    for axes in rows[:-1]:
        axes.tick_params(labelbottom=False)
        axes.set_xlabel("")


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


def _stacked_axes(figure: Figure, count: int, gap: float) -> list[Axes]:
    """Rows of axes from the top down, which do not grow tall in a narrow figure.

    gap: the inches left free above each row for its title.
    """
    figure_width, figure_height = figure.get_size_inches()
    label_height = 0.33
    row_height = min((figure_height - label_height) / count, figure_width)
    width = figure_width - 0.78
    rows = []
    for number in range(1, count + 1):
        bottom = figure_height - number * row_height
        rows.append(add_axes(figure, 0.62, bottom, width, height=row_height - gap))
    return rows


def _draw_cell(
    axes: Axes, history: History, meaning: str, ink: str, phases: tuple[str, str]
) -> None:
    """Draw a cell's series about its mean."""
    cell = history.cell
    mean = float(np.nanmean(cell.values[:, 0]))
    set_time_axes(axes, cell.timeline, _short_unit(history.units))
    _draw_about_base(axes, history, cell, mean, meaning, phases)
    _finish_row(axes, f"{cell.title}, {cell.names[0]}", mean, ink)


def _short_unit(units: str) -> str:
    """A unit that fits beside a low row. The pointer's values have it in full."""
    unit, _, _ = units.partition("(")
    return unit.strip().replace("standard deviations", "s.d.")


def _finish_row(axes: Axes, title: str, base: float, ink: str) -> None:
    axes.axhline(base, color=ink, linewidth=0.4)
    _set_title(axes, title, ink)


def _set_title(axes: Axes, title: str, ink: str) -> None:
    """Write a title from the figure's left edge, and thin out the labels of a low row."""
    letters = int(axes.figure.get_size_inches()[0] * _LETTERS_PER_INCH)
    position = axes.get_position()
    left = (0.02 - position.x0) / position.width
    text = figure_text(title, letters)
    axes.set_title(text, fontsize=FONT_SIZE, color=ink, loc="left", pad=5, x=left)
    if size_in_inches(axes)[1] < 1:
        axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))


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
