"""The report of SATA, EOT and EOF."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..core.decomposition.modes import Centres, LoadingMap, Modes
from ..core.decomposition.verdicts import Verdict, findings
from ..core.indices.compare import Match
from . import colours
from .atlas import Atlas
from .figures import SIZE, anomaly_line, caption, colour_bar, legend, panel, plain, sheet, time_axes
from .indices import match_table
from .page import Page

_MOST_DOTS = 1500
_MOST_NUMBERS = 30
_COLUMNS = {
    "component": ("Component", ""),
    "variance_percent": ("Variance (%)", ".2f"),
    "north_error_percent": ("North's error (±)", ".2f"),
    "stability_percent": ("Recurs (%)", ".0f"),
    "area_km2": ("Area (km²)", ",.0f"),
    "correlation_area_km2": ("By plain r", ",.0f"),
    "cells": ("Cells", ",.0f"),
    "opposite_percent": ("Inverted (%)", ".0f"),
    "x": ("x", ".8g"),
    "y": ("y", ".8g"),
}


Panels = Sequence[tuple[LoadingMap, Atlas]]


def modes_report(
    page: Page,
    modes: Modes,
    panels: Panels,
    summary: Mapping[str, Iterable[object]],
    verdicts: Sequence[Verdict],
    matches: Sequence[Match],
) -> None:
    page.findings(findings(verdicts))
    page.heading("Summary")
    partial = modes.loading != "correlation"
    hidden = {"robust", "" if partial else "correlation_area_km2"}
    columns = {**_COLUMNS, **{key: (key, ".4g") for key in summary if key not in _COLUMNS}}
    table = {
        title: summary[key] for key, (title, _) in columns.items() if key in {*summary} - hidden
    }
    if matches:
        table["Best match"] = [one.match.words() if one.match else "" for one in verdicts]
    page.table(table, dict(columns.values()), [one.doubtful for one in verdicts])
    page.paragraph(
        "Components in grey recur in under half the resamples of the years, and may be chance. "
        * any(one.doubtful for one in verdicts)
        + "The area is where the component explains half or more: loading² ≥ 0.5."
    )
    page.heading("Components")
    page.paragraph(
        f"Each map shows the {modes.loading} of every cell with the component; grey cells were not "
        "analysed. "
        + "Dots mark the cells that define it. " * bool(modes.centres)
        + "Partial r swells where the other components explain much, so plain r stands beside it. "
        * partial
        + "Numbers mark the other components' centres." * bool(partial and modes.centres)
    )
    drawing = _ComponentFigure(modes, panels, partial)
    for number, verdict in enumerate(page.progress.each(verdicts)):
        with page.set_apart(verdict.doubtful):
            page.heading(verdict.title, 3)
            page.figure(drawing.of(number), verdict.words())
    if matches:
        page.heading("Climate indices")
        match_table(page, matches)


class _ComponentFigure:
    """One figure, refilled for each component: building axes is most of the cost of drawing.

    Each field has a row with its loadings, and with plain r too if those are `partial`. The series
    stands beside a single map, or below a pair.
    """

    def __init__(self, modes: Modes, panels: Panels, partial: bool) -> None:
        self._modes, self._timeline = modes, modes.series.timeline
        sizes = [atlas.size(4.45 if partial else 5.2, 2.9) for _, atlas in panels]
        width, total = max(w for w, _ in sizes), sum(h + 0.55 for _, h in sizes)
        below = 1.45 * partial
        self._figure, top = sheet(10.6, total + below + 0.1), total + below + 0.1
        self._maps = []
        for (one, atlas), (across, up) in zip(panels, sizes):
            top -= up + 0.55
            axes = panel(self._figure, 0.5, top + 0.3, across, up)
            self._maps.append(_Map(axes, modes, one, atlas, partial))
            if partial:
                axes = panel(self._figure, width + 1, top + 0.3, across, up)
                self._maps.append(_Map(axes, modes, one, atlas, partial, beside=True))
        height = min(total - 0.55, 2.9)
        bottom, right = total + below - 0.15 - height, 2 * width + 1.1 if partial else width + 0.6
        colour_bar(panel(self._figure, right, bottom, 0.1, height), self._maps[0].image, "r")
        place = (0.7, 0.3, 9.2, 1.0) if partial else (width + 1.95, bottom, 8.55 - width, height)
        self._series = panel(self._figure, *place)
        time_axes(self._series, self._timeline, modes.units.replace("standard deviations", "sd"))
        caption(self._series, "")

    def of(self, number: int) -> Figure:
        for one in self._maps:
            one.show(number)
        axes, values = self._series, self._modes.components[:, number]
        for artist in (*axes.lines, *axes.collections):
            artist.remove()
        anomaly_line(axes, self._timeline, values)
        axes.set_ylim(np.array([-1.08, 1.08]) * np.abs(values).max())
        axes.texts[0].set_text(self._modes.names[number])
        return self._figure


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
    ) -> None:
        self._atlas, self._values = atlas, one.correlations if beside else one.loadings
        self.image = atlas.draw(axes, self._values[0])
        name = plain(one.series.field.name, 22)
        caption(axes, "plain r" if beside else f"{name}, partial r" if partial else name)
        self._centres = [] if beside else [_own_centres(c, one) for c in modes.centres]
        self._dots = {
            phase: axes.plot(
                [], [], "o", color=colour, markeredgecolor="black", markeredgewidth=0.3,
                markersize=3, label="in phase" if phase > 0 else "opposite",
            )[0]
            for phase, colour in colours.PHASES.items()
        }  # fmt: skip
        if any((centres.phase < 0).any() for centres in self._centres):
            legend(axes)
        self._numbers = {
            number: axes.text(
                *atlas.places(centres.columns[np.abs(centres.r).argmax()]), str(number + 1),
                ha="center", va="center", fontsize=SIZE - 2, clip_on=True,
                bbox={"boxstyle": "circle,pad=0.12", "facecolor": "white", "linewidth": 0.3},
            )
            for number, centres in enumerate(self._centres[:_MOST_NUMBERS])
            if partial and len(centres.columns)
        }  # fmt: skip

    def show(self, number: int) -> None:
        self._atlas.redraw(self.image, self._values[number])
        for other, text in self._numbers.items():
            text.set_visible(other != number)
        for phase, marks in self._dots.items() if self._centres else ():
            columns, phases, _ = self._centres[number]
            chosen = columns[phases == phase]
            marks.set_data(*self._atlas.places(chosen[:: len(chosen) // _MOST_DOTS + 1]))
            marks.set_markersize(np.clip(14 / max(len(columns), 1) ** 0.4, 1.6, 6))


def _own_centres(centres: Centres, one: LoadingMap) -> Centres:
    """Those in one field, by its own columns."""
    columns = centres.columns - one.offset
    inside = (columns >= 0) & (columns < one.loadings.shape[1]) & (one.offset >= 0)
    return Centres(columns[inside], centres.phase[inside], centres.r[inside])


def loss_curves(page: Page, losses: Sequence[Sequence[float]]) -> None:
    figure = sheet(7.5, 3.2)
    axes = panel(figure, 0.7, 0.45, 5.7, 2.6)
    for number, curve in enumerate(losses):
        epochs = np.arange(1, len(curve) + 1)
        axes.plot(
            epochs, curve, color=colours.category(number), linewidth=1, label=f"SC{number + 1}"
        )
    axes.set_xlabel("epoch", fontsize=SIZE)
    axes.set_ylabel("mean squared error / variance", fontsize=SIZE)
    if len(losses) <= 14:
        axes.legend(fontsize=SIZE, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    page.heading("Training")
    page.figure(figure, "The autoencoder's loss for each component. A flat end means it settled.")
