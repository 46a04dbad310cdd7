"""The report of SATA, EOT and EOF."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ..core.decomposition.modes import LoadingMap, Modes
from ..core.decomposition.trend_findings import trend_findings
from ..core.decomposition.verdicts import ComponentVerdict, findings
from ..core.eof import overlapping
from ..core.errors import listing
from ..core.methods.matching.compare import Match
from ..core.methods.tmode import MapModes
from ..results import colours
from .figures import FONT_SIZE, add_axes, new_figure
from .indices import match_table
from .mode_figures import ComponentFigure, LagFigure, Panels, when
from .page import Page

_MOST_LAGS = 12
_KEY = (
    "Stability is how often a component recurs when the years are drawn anew. It is stable from "
    "90%, fairly stable from 50%, and else unstable. It has a distant link if its best cell "
    "correlates with a far place by more than chance and nearness explain, once trends are "
    "removed. A robust component is at least fairly stable and has such a link. Those in grey "
    "fail one of the two tests."
)
_COLUMNS = {
    "component": ("Component", ""),
    "variance_percent": ("Variance (%)", ".2f"),
    "north_error_percent": ("North's error (±)", ".2f"),
    "area_km2": ("Area (km²)", ",.0f"),
    "correlation_area_km2": ("By plain r", ",.0f"),
    "cells": ("Cells", ",.0f"),
    "dates": ("Dates", ",.0f"),
    "opposite_percent": ("Inverted (%)", ".0f"),
    "x": ("x", ".8g"),
    "y": ("y", ".8g"),
}


def shown_maps(modes: Modes) -> list[LoadingMap]:
    """Each field's, from the earliest to the latest. Of many lags, some evenly spread ones."""
    count = len(modes.lags) or 1
    places = np.linspace(0, count - 1, min(count, _MOST_LAGS)).round().astype(int)
    fields = (sorted(maps, key=lambda one: -(one.lag or 0)) for maps in modes.maps_by_field)
    return [maps[place] for maps in fields for place in places]


def modes_report(
    page: Page,
    modes: Modes,
    panels: Panels,
    summary: Mapping[str, Iterable[object]],
    verdicts: Sequence[ComponentVerdict],
    matches: Sequence[Match],
) -> None:
    trends = trend_findings(modes, verdicts)
    page.findings([*findings(verdicts), *trends, *_mixtures(modes), *_form_findings(modes)])
    partial = modes.loading != "correlation" and not isinstance(modes, MapModes)
    _verdict_table(page, verdicts)
    _size_table(page, modes, summary, partial, [verdict.doubtful for verdict in verdicts])
    page.heading("Components")
    page.paragraph(_how_to_read(modes, partial))
    drawing = LagFigure(modes, panels) if modes.lags else ComponentFigure(modes, panels, partial)
    for number, verdict in enumerate(page.progress.each(verdicts)):
        with page.set_apart(verdict.doubtful):
            page.heading(verdict.title, 3)
            page.figure(drawing.of(number), verdict.words() + _made_of(modes, number))
    if matches:
        page.heading("Climate indices")
        match_table(page, matches)


def _verdict_table(page: Page, verdicts: Sequence[ComponentVerdict]) -> None:
    page.heading("Verdicts")
    table: dict[str, Iterable[object]] = {"Component": [verdict.name for verdict in verdicts]}
    tested = not np.isnan([verdict.stability for verdict in verdicts]).all()
    if tested:
        table["Stability"] = [verdict.stability_summary() for verdict in verdicts]
        table["Distant link"] = [verdict.link_summary() for verdict in verdicts]
    table["r with time"] = [verdict.in_time.r for verdict in verdicts]
    if any(verdict.match for verdict in verdicts):
        table["Closest index"] = [v.match.words() if v.match else "" for v in verdicts]
    page.table(table, {"r with time": ".2f"}, [verdict.doubtful for verdict in verdicts])
    if tested:
        page.paragraph(_KEY)


def _size_table(
    page: Page,
    modes: Modes,
    summary: Mapping[str, Iterable[object]],
    partial: bool,
    doubtful: Sequence[bool],
) -> None:
    page.heading("Summary")
    hidden = {"stability_percent", "robust", "remote_p", "trend_r"}
    if not partial:
        hidden.add("correlation_area_km2")
    if isinstance(modes, MapModes):
        hidden |= {"area_km2", "north_error_percent"}
        note = "The variance is that of the standardised images."
    else:
        note = "The area is where the component explains half or more: loading² ≥ 0.5."
    if modes.lags:
        note += " It is the mean over the lags."
    columns = {**_COLUMNS, **{key: (key, ".4g") for key in summary if key not in _COLUMNS}}
    shown = summary.keys() - hidden
    table = {title: summary[key] for key, (title, _) in columns.items() if key in shown}
    page.table(table, dict(columns.values()), doubtful)
    page.paragraph(note)


def _mixtures(modes: Modes) -> list[str]:
    """A set of EOFs can recur as a whole, though its members cannot be told apart."""
    sets = [f"{run[0]} {'and' if len(run) == 2 else 'to'} {run[-1]}" for run in overlapping(modes)]
    told = (
        f"North's error bars overlap, so these may be mixtures of one another: {'; '.join(sets)}."
    )
    return [told] * bool(sets)


def _form_findings(modes: Modes) -> list[str]:
    if isinstance(modes, MapModes):
        dates, first = modes.series.timeline, modes.components[:, 0]
        return [
            f"In T-mode the components are maps. The image most like {modes.names[0]} is that of "
            f"{dates.words(int(first.argmax()))} (loading {first.max():+.2f}), and the least like "
            f"it that of {dates.words(int(first.argmin()))} ({first.min():+.2f})."
        ]
    if modes.response and modes.response.lag:
        name = modes.response.series.field.name
        return [f"The variance explained is that of {name}, {when(modes.response.lag)}."]
    if not modes.lags:
        return []
    return [
        f"Each component has a map at {len(modes.lags)} lags, from {when(max(modes.lags))} to "
        f"{when(min(modes.lags))}."
    ]


def _how_to_read(modes: Modes, partial: bool) -> str:
    dots = "Dots mark the cells that define it. " * bool(modes.centres)
    if isinstance(modes, MapModes):
        return (
            "Each map is a component, in standard deviations over the area; grey cells were not "
            f"analysed. Beside it is the {modes.loading} of each date's image with it."
        )
    if modes.lags:
        return (
            "Read the maps in order, as the frames of a film. Each shows the plain correlation of "
            f"the component with the field so many steps from its date. {dots}A feature that moves "
            "from map to map travels. An oscillation takes two components, a quarter of a cycle "
            "apart; but noise with memory gives such pairs too, so trust only robust ones."
        )
    return (
        f"Each map shows the {modes.loading} of every cell with the component; grey cells were not "
        f"analysed. {dots}"
        + "Partial r swells where the other components explain much, so plain r stands beside it. "
        * partial
        + "Numbers mark the other components' centres." * bool(partial and modes.centres)
    )


def _made_of(modes: Modes, number: int) -> str:
    """The dates that define a component of T-mode SATA, the closest first."""
    if not (isinstance(modes, MapModes) and modes.defining):
        return ""
    (rows, phase, r), words = modes.defining[number], modes.series.timeline.words
    dates = (words(rows[n]) + " (inverted)" * int(phase[n] < 0) for n in np.argsort(-abs(r)))
    return f" It is the mean of {listing(dates, 8)}."


def loss_curves(page: Page, losses: Sequence[Sequence[float]]) -> None:
    figure = new_figure(7.5, 3.2)
    axes = add_axes(figure, 0.7, 0.45, 5.7, 2.6)
    for number, curve in enumerate(losses):
        epochs = np.arange(1, len(curve) + 1)
        axes.plot(
            epochs, curve, color=colours.category(number), linewidth=1, label=f"SC{number + 1}"
        )
    axes.set_xlabel("epoch", fontsize=FONT_SIZE)
    axes.set_ylabel("mean squared error / variance", fontsize=FONT_SIZE)
    if len(losses) <= 14:
        axes.legend(fontsize=FONT_SIZE, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    page.heading("Training")
    page.figure(figure, "The autoencoder's loss for each component. A flat end means it settled.")
