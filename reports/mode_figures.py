"""The figure of each component of a decomposition."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..core.decomposition.modes import Centres, LoadingMap, Modes
from ..core.methods.tmode import MapModes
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

_MOST_DOTS = 1500
_MOST_NUMBERS = 30
Panels = Sequence[tuple[LoadingMap, Atlas]]


class ComponentFigure:
    """One figure, refilled for each component: building axes is most of the cost of drawing.

    Each field has a row with its loadings, and with plain r too if those are `partial`. The series
    stands beside a single map, or below a pair.
    """

    def __init__(self, modes: Modes, panels: Panels, partial: bool) -> None:
        self._modes = modes
        sizes = [atlas.size(4.45 if partial else 5.2, 2.9) for _, atlas in panels]
        width, total = max(w for w, _ in sizes), sum(h + 0.55 for _, h in sizes)
        below = 1.45 * partial
        self._figure, top = new_figure(10.6, total + below + 0.1), total + below + 0.1
        self._maps = []
        for (one, atlas), (across, up) in zip(panels, sizes):
            top -= up + 0.55
            axes = add_axes(self._figure, 0.5, top + 0.3, across, up)
            self._maps.append(_Map(axes, modes, one, atlas, partial))
            if partial:
                axes = add_axes(self._figure, width + 1, top + 0.3, across, up)
                self._maps.append(_Map(axes, modes, one, atlas, partial, beside=True))
        height = min(total - 0.55, 2.9)
        bottom, right = total + below - 0.15 - height, 2 * width + 1.1 if partial else width + 0.6
        if isinstance(modes, MapModes):
            limit = float(np.percentile(np.abs(modes.loadings[0]), 99.5))
            self._maps[0].image.set_clim(-limit, limit)
        label = "sd" if isinstance(modes, MapModes) else "r"
        _colour_bars(self._figure, (right, bottom, height), self._maps, label)
        place = (0.7, 0.3, 9.2, 1.0) if partial else (width + 1.95, bottom, 8.55 - width, height)
        self._series = _series_axes(add_axes(self._figure, *place), modes)

    def of(self, number: int) -> Figure:
        for one in self._maps:
            one.show(number)
        _show_series(self._series, self._modes, number)
        return self._figure


class LagFigure:
    """The same for lagged copies: each field's plain r in the order of time, above the series."""

    def __init__(self, modes: Modes, panels: Panels) -> None:
        self._modes, each = modes, len(panels) // len(modes.maps_by_field)
        across = 2 if each in (2, 4) else min(each, 3)
        pitch = 9.4 / across
        fields = [panels[first : first + each] for first in range(0, len(panels), each)]
        rows = [own[first : first + across] for own in fields for first in range(0, each, across)]
        sizes = [row[0][1].size(pitch - 0.5, 2.2) for row in rows]
        top = sum(up + 0.55 for _, up in sizes) + 1.55
        self._figure, height, self._maps = new_figure(10.6, top), min(top - 2.05, 2.9), []
        bar = 9.6, top - 0.25 - height, height
        for row, (width, up) in zip(rows, sizes):
            top -= up + 0.55
            for place, (one, atlas) in enumerate(row):
                axes = add_axes(self._figure, 0.5 + place * pitch, top + 0.3, width, up)
                shown = one._replace(loadings=one.correlations)
                self._maps.append(_Map(axes, modes, shown, atlas, partial=False, key=False))
        _colour_bars(self._figure, bar, self._maps, "r")
        self._series = _series_axes(add_axes(self._figure, 0.7, 0.3, 9.2, 1.0), modes)

    def of(self, number: int) -> Figure:
        for one in self._maps:
            one.show(number)
        _show_series(self._series, self._modes, number)
        return self._figure


def _colour_bars(figure: Figure, place: Sequence[float], maps: Sequence[_Map], label: str) -> None:
    """Rain has colours of its own, so there may be two bars, which share the place."""
    images = list({one.atlas.meaning == "rain": one.image for one in maps}.values())
    left, bottom, height = place
    pitch = (height + 0.2) / len(images)
    for number, image in enumerate(reversed(images)):
        draw_colour_bar(
            add_axes(figure, left, bottom + number * pitch, 0.1, pitch - 0.2), image, label
        )


def _series_axes(axes: Axes, modes: Modes) -> Axes:
    set_time_axes(axes, modes.series.timeline, modes.units.replace("standard deviations", "sd"))
    add_caption(axes, "")
    return axes


def _show_series(axes: Axes, modes: Modes, number: int) -> None:
    values = modes.components[:, number]
    for artist in (*axes.lines, *axes.collections):
        artist.remove()
    draw_anomalies(axes, modes.series.timeline, values)
    axes.set_ylim(np.array([-1.08, 1.08]) * np.abs(values).max())
    axes.texts[0].set_text(modes.names[number])


def when(lag: int) -> str:
    """For a map that comes `lag` steps before its component."""
    steps = f"{abs(lag)} step{'s' * (abs(lag) > 1)}"
    return f"{steps} {'earlier' if lag > 0 else 'later'}" if lag else "the same date"


class _Map:
    """A field's loadings with the centres on them; or `beside` those, its plain r."""

    def __init__(
        self,
        axes: Axes,
        modes: Modes,
        one: LoadingMap,
        atlas: Atlas,
        partial: bool,
        beside: bool = False,
        key: bool = True,
    ) -> None:
        self.atlas, self._values = atlas, one.correlations if beside else one.loadings
        self.image = atlas.draw(axes, self._values[0])
        name = figure_text(one.series.field.name, 22) + (
            "" if one.lag is None else f", {when(one.lag)}"
        )
        add_caption(axes, "plain r" if beside else f"{name}, partial r" if partial else name)
        self._centres = [] if beside else [_own_centres(c, one) for c in modes.centres]
        self._dots = {
            phase: axes.plot(
                [], [], "o", color=colour, markeredgecolor="black", markeredgewidth=0.3,
                markersize=3, label="in phase" if phase > 0 else "opposite",
            )[0]
            for phase, colour in colours.PHASES.items()
        }  # fmt: skip
        if key and any((centres.phase < 0).any() for centres in self._centres):
            add_legend(axes)
        self._numbers = {
            number: axes.text(
                *atlas.cell_centres(centres.columns[np.abs(centres.r).argmax()]), str(number + 1),
                ha="center", va="center", fontsize=FONT_SIZE - 2, clip_on=True,
                bbox={"boxstyle": "circle,pad=0.12", "facecolor": "white", "linewidth": 0.3},
            )
            for number, centres in enumerate(self._centres[:_MOST_NUMBERS])
            if partial and len(centres.columns)
        }  # fmt: skip

    def show(self, number: int) -> None:
        self.atlas.redraw(self.image, self._values[number])
        for other, text in self._numbers.items():
            text.set_visible(other != number)
        for phase, marks in self._dots.items() if self._centres else ():
            columns, phases, _ = self._centres[number]
            chosen = columns[phases == phase]
            marks.set_data(*self.atlas.cell_centres(chosen[:: len(chosen) // _MOST_DOTS + 1]))
            marks.set_markersize(np.clip(14 / max(len(columns), 1) ** 0.4, 1.6, 6))


def _own_centres(centres: Centres, one: LoadingMap) -> Centres:
    """Those in one field, by its own columns."""
    columns = centres.columns - one.offset
    inside = (columns >= 0) & (columns < one.loadings.shape[1]) & (one.offset >= 0)
    return Centres(columns[inside], centres.phase[inside], centres.r[inside])
