"""The report of SATA, EOT and EOF."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from ..core.decomposition.modes import LoadingMap, Modes
from ..core.indices.compare import Match, best_match
from . import colours
from .atlas import Atlas
from .figures import SIZE, anomaly_line, caption, colour_bar, legend, panel, plain, sheet, time_axes
from .indices import match_table
from .page import Page

_MOST_DOTS = 1500
_COLUMNS = {
    "component": ("Component", ""),
    "variance_percent": ("Variance (%)", ".2f"),
    "north_error_percent": ("North's error (±)", ".2f"),
    "area_km2": ("Area (km²)", ",.0f"),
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
    matches: Sequence[Match],
) -> None:
    page.heading("Summary")
    columns = {**_COLUMNS, **{key: (key, ".4g") for key in summary if key not in _COLUMNS}}
    table = {title: summary[key] for key, (title, _) in columns.items() if key in summary}
    best = {name: best_match(matches, name) for name in modes.names}
    if matches:
        table["Best match"] = [match.words() if match else "" for match in best.values()]
    page.table(table, dict(columns.values()))
    page.paragraph("The area is where the component explains half or more: loading² ≥ 0.5.")
    page.heading("Components")
    page.paragraph(
        f"Each map shows the {modes.loading} of every cell with the component; grey cells were not "
        f"analysed. {'Dots mark the cells that define it. ' if modes.centres else ''}"
    )
    drawing = _ComponentFigure(modes, panels)
    for number, name in enumerate(page.progress.each(modes.names)):
        match = best[name]
        page.heading(f"{name}: {match.words()}" if match and match.significant else name, 3)
        share = modes.variance_percent[number]
        page.figure(drawing.of(number), f"{name}, {share:.1f}% of the variance.")
    if matches:
        page.heading("Climate indices")
        match_table(page, matches)


class _ComponentFigure:
    """One figure, refilled for each component: building axes is most of the cost of drawing."""

    def __init__(self, modes: Modes, panels: Panels) -> None:
        self._modes, self._timeline, self._panels = modes, modes.series.timeline, panels
        sizes = [atlas.size(5.2, 2.9) for _, atlas in panels]
        width, total = max(w for w, _ in sizes), sum(h + 0.55 for _, h in sizes)
        self._figure, top = sheet(10.6, total + 0.1), total + 0.1
        self._maps = []
        for (one, atlas), (across, up) in zip(panels, sizes):
            top -= up + 0.55
            axes = panel(self._figure, 0.5, top + 0.3, across, up)
            image = atlas.draw(axes, one.loadings[0])
            dots = {
                phase: axes.plot(
                    [], [], "o", color=colour, markersize=3, markeredgecolor="black",
                    markeredgewidth=0.3, label="in phase" if phase > 0 else "opposite",
                )[0]
                for phase, colour in colours.PHASES.items()
            }  # fmt: skip
            caption(axes, plain(one.series.field.name))
            if any((centres.phase < 0).any() for centres in modes.centres):
                legend(axes)
            self._maps.append((image, dots))
        height = min(total - 0.55, 2.9)
        bottom = total - 0.15 - height
        colour_bar(panel(self._figure, width + 0.6, bottom, 0.1, height), image, modes.loading)
        self._series = panel(self._figure, width + 1.95, bottom, 8.55 - width, height)
        time_axes(self._series, self._timeline, modes.units)
        caption(self._series, "")

    def of(self, number: int) -> Figure:
        for (one, atlas), (image, dots) in zip(self._panels, self._maps):
            atlas.redraw(image, one.loadings[number])
            if self._modes.centres and one.offset >= 0:
                centres = self._modes.centres[number]
                own = centres.columns - one.offset
                for phase, marks in dots.items():
                    chosen = own[
                        (own >= 0) & (own < one.loadings.shape[1]) & (centres.phase == phase)
                    ]
                    marks.set_data(*atlas.places(chosen[:: len(chosen) // _MOST_DOTS + 1]))
                    marks.set_markersize(np.clip(14 / len(own) ** 0.4, 1.6, 6))
        axes, values = self._series, self._modes.components[:, number]
        for artist in (*axes.lines, *axes.collections):
            artist.remove()
        anomaly_line(axes, self._timeline, values)
        axes.set_ylim(np.array([-1.08, 1.08]) * np.abs(values).max())
        axes.texts[0].set_text(self._modes.names[number])
        return self._figure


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
