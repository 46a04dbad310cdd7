"""The figure of each component of a decomposition. Sizes and places are in inches."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from ..core.decomposition.modes import Centres, LoadingMap, Modes
from ..core.methods.tmode import MapModes
from ..core.time.wording import lag_words
from ..results import colours
from .atlas import Atlas
from .figures import (
    FONT_SIZE,
    add_axes,
    add_caption,
    add_legend,
    draw_anomalies,
    draw_colour_bar,
    figure_text,
    new_figure,
    set_time_axes,
)
from .page import FULL_WIDTH, SubjectOf

Panels = Sequence[tuple[LoadingMap, Atlas]]
_MOST_MARKS = 1500
_MOST_NUMBERS = 30
_ROW_MARGIN = 0.55  # for a map's caption and labels
_TALLEST = 2.9  # of a map or a colour bar
_SERIES_BELOW = (0.7, 0.3, 9.2, 1.0)  # the left, bottom, width and height of a series under maps


class ComponentFigure:
    """One figure, refilled for each component, since building axes is most of the cost of drawing.

    `loadings_figure` and `lags_figure` lay one out.
    """

    def __init__(self, modes: Modes, maps: Sequence[_Map], series_axes: Axes) -> None:
        self._modes = modes
        self._maps = maps
        self._series_axes = series_axes
        units = modes.units.replace("standard deviations", "sd")
        set_time_axes(series_axes, modes.series.timeline, units)
        add_caption(series_axes, "")

    def show(self, number: int) -> Figure:
        """Fill the figure with the maps and the series of a component, counted from 0."""
        for field_map in self._maps:
            field_map.show(number)
        axes = self._series_axes
        for artist in (*axes.lines, *axes.collections):
            artist.remove()
        values = self._modes.components[:, number]
        draw_anomalies(axes, self._modes.series.timeline, values)
        limit = 1.08 * float(np.abs(values).max())
        axes.set_ylim(-limit, limit)
        axes.texts[0].set_text(self._modes.names[number])
        return axes.figure


def loadings_figure(
    modes: Modes, panels: Panels, partial: bool, subject_of: SubjectOf
) -> ComponentFigure:
    """Lay out a row for each field with its loadings, and with plain r too if those are `partial`.

    The series stands beside a single map, or below a pair.
    """
    most_width = 4.45 if partial else 5.2
    sizes = [atlas.size(most_width, _TALLEST) for _, atlas in panels]
    column_width = max(width for width, _ in sizes)
    rows_height = sum(height + _ROW_MARGIN for _, height in sizes)
    series_height = 1.45 if partial else 0.0
    content_height = rows_height + series_height
    figure = new_figure(FULL_WIDTH, content_height + 0.1)

    label = "r"
    limit = 1.0
    if isinstance(modes, MapModes):
        label = "standard deviations"
        limit = colours.reach(modes.loadings[0])  # as on the canvas

    maps = []
    y = content_height + 0.1
    for (field, atlas), (width, height) in zip(panels, sizes):
        y -= height + _ROW_MARGIN
        title = _field_title(field, subject_of)
        if partial:
            title += ", partial r"
        axes = add_axes(figure, left=0.5, bottom=y + 0.3, width=width, height=height)
        loadings = _Map(axes, atlas, field.loadings, title, _centres_within(field, modes), limit)
        loadings.add_phase_legend()
        maps.append(loadings)
        if partial:
            loadings.number_centres()
            axes = add_axes(
                figure, left=column_width + 1, bottom=y + 0.3, width=width, height=height
            )
            maps.append(_Map(axes, atlas, field.correlations, "plain r"))

    bar_height = min(rows_height - _ROW_MARGIN, _TALLEST)
    bar_bottom = content_height - 0.15 - bar_height
    if partial:
        bar_left = 2 * column_width + 1.1
        series_place = _SERIES_BELOW
    else:
        bar_left = column_width + 0.6
        series_place = (column_width + 1.95, bar_bottom, 8.55 - column_width, bar_height)
    _add_colour_bars(figure, maps, label, bar_left, bar_bottom, bar_height)
    return ComponentFigure(modes, maps, add_axes(figure, *series_place))


def lags_figure(modes: Modes, panels: Panels, subject_of: SubjectOf) -> ComponentFigure:
    """Lay out each field's plain r at its lags, in the order of time, above the series."""
    lag_count = len(panels) // len(modes.maps_by_field)
    column_count = 2 if lag_count in (2, 4) else min(lag_count, 3)
    column_width = 9.4 / column_count
    rows = []
    for field_panels in _in_rows(panels, lag_count):
        rows += _in_rows(field_panels, column_count)
    sizes = []
    for row in rows:
        _, atlas = row[0]
        sizes.append(atlas.size(column_width - 0.5, 2.2))
    figure_height = sum(height + _ROW_MARGIN for _, height in sizes) + 1.55
    figure = new_figure(FULL_WIDTH, figure_height)

    maps = []
    y = figure_height
    for row, (width, height) in zip(rows, sizes):
        y -= height + _ROW_MARGIN
        for column, (field, atlas) in enumerate(row):
            x = 0.5 + column * column_width
            axes = add_axes(figure, left=x, bottom=y + 0.3, width=width, height=height)
            centres = _centres_within(field, modes)
            maps.append(
                _Map(axes, atlas, field.correlations, _field_title(field, subject_of), centres)
            )

    bar_height = min(figure_height - 2.05, _TALLEST)
    bar_bottom = figure_height - 0.25 - bar_height
    _add_colour_bars(figure, maps, "r", 9.6, bar_bottom, bar_height)
    return ComponentFigure(modes, maps, add_axes(figure, *_SERIES_BELOW))


def map_time_words(lag: int, step: str) -> str:
    """When a map is, if it comes `lag` steps before its component.

    >>> map_time_words(2, "month"), map_time_words(0, "month")
    ('2 months earlier', 'the same date')
    """
    return lag_words(lag, step) or "the same date"


def _in_rows(panels: Panels, row_length: int) -> list[Panels]:
    starts = range(0, len(panels), row_length)
    return [panels[start : start + row_length] for start in starts]


def _field_title(field: LoadingMap, subject_of: SubjectOf) -> str:
    name = figure_text(subject_of(field.series.field), 32)
    if field.lag is None:
        return name
    return f"{name}, {map_time_words(field.lag, field.series.timeline.step.name)}"


def _centres_within(field: LoadingMap, modes: Modes) -> list[Centres]:
    """Each component's centres that lie in one field, numbered by that field's columns."""
    is_decomposed = field.offset >= 0  # a response has no centres
    cell_count = field.loadings.shape[1]
    by_component = []
    for centres in modes.centres:
        columns = centres.columns - field.offset
        inside = (columns >= 0) & (columns < cell_count) & is_decomposed
        by_component.append(Centres(columns[inside], centres.phase[inside], centres.r[inside]))
    return by_component


def _add_colour_bars(
    figure: Figure, maps: Sequence[_Map], label: str, x: float, y: float, height: float
) -> None:
    """Rain has colours of its own, so there may be two bars, which share the height."""
    image_by_ramp = {}
    for field_map in maps:
        is_rain = field_map.atlas.meaning == "rain"
        image_by_ramp[is_rain] = field_map.image
    gap = 0.2
    pitch = (height + gap) / len(image_by_ramp)
    for number, image in enumerate(reversed(image_by_ramp.values())):
        axes = add_axes(figure, left=x, bottom=y + number * pitch, width=0.1, height=pitch - gap)
        draw_colour_bar(axes, image, label)


class _Map:
    """A field's map of one component at a time, with triangles on the cells that define it.

    values: (components, cells).
    centres: those of each component, if they are to be marked.
    limit: where the colours end, on either side of zero.
    """

    def __init__(
        self,
        axes: Axes,
        atlas: Atlas,
        values: np.ndarray,
        title: str,
        centres: Sequence[Centres] = (),
        limit: float = 1.0,
    ) -> None:
        self.atlas = atlas
        self.image = atlas.draw(axes, values[0], (-limit, limit))
        add_caption(axes, title)
        self._axes = axes
        self._values = values
        self._centres = centres
        self._marks = {phase: _empty_marks(axes, phase) for phase in colours.PHASES}
        self._numbers: dict[int, Text] = {}

    def add_phase_legend(self) -> None:
        """Explain the two kinds of triangle, if any centre is in the opposite phase."""
        if any((centres.phase < 0).any() for centres in self._centres):
            add_legend(self._axes)

    def number_centres(self) -> None:
        """Write each component's number on its strongest centre, to show on the others' maps."""
        for number, centres in enumerate(self._centres[:_MOST_NUMBERS]):
            if not len(centres.columns):
                continue
            strongest = centres.columns[np.abs(centres.r).argmax()]
            self._numbers[number] = self._axes.text(
                *self.atlas.cell_centres(strongest),
                str(number + 1),
                ha="center",
                va="center",
                fontsize=FONT_SIZE - 2,
                clip_on=True,
                bbox={"boxstyle": "circle,pad=0.12", "facecolor": "white", "linewidth": 0.3},
            )

    def show(self, number: int) -> None:
        """Redraw the map for a component, counted from 0."""
        self.atlas.redraw(self.image, self._values[number])
        for other, text in self._numbers.items():
            text.set_visible(other != number)
        if self._centres:
            self._move_marks(self._centres[number])

    def _move_marks(self, centres: Centres) -> None:
        """The more centres there are, the smaller their marks. Very many are thinned."""
        count = max(len(centres.columns), 1)
        size = np.clip(16 / count**0.4, 2.6, 7)
        for phase, marks in self._marks.items():
            columns = centres.columns[centres.phase == phase]
            stride = len(columns) // _MOST_MARKS + 1
            marks.set_data(*self.atlas.cell_centres(columns[::stride]))
            marks.set_markersize(size)


def _empty_marks(axes: Axes, phase: int) -> Line2D:
    (marks,) = axes.plot(
        [],
        [],
        colours.PHASE_MARKS[phase],
        color=colours.PHASES[phase],
        markeredgecolor="black",
        markeredgewidth=0.3,
        markersize=3,
        label=colours.PHASE_WORDS[phase],
    )
    return marks
