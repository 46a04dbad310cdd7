"""The report of SATA, EOT and EOF."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ..core.decomposition.grades import FAIRLY_STABLE_PERCENT, STABLE_PERCENT
from ..core.decomposition.modes import LoadingMap, Modes
from ..core.eof import overlapping_groups
from ..core.errors import listing
from ..core.methods.matching.match import Match
from ..core.methods.tmode import MapModes
from ..core.units.numbers import decimal_words
from ..results import colours
from ..results.findings.component_trends import trend_findings
from ..results.findings.components import ComponentVerdict, component_findings
from .figures import FONT_SIZE, add_axes, new_figure
from .indices import match_table
from .mode_figures import Panels, lags_figure, loadings_figure, map_time_words
from .page import COORDINATES, Page

_MOST_LAGS = 12
_MOST_IN_LEGEND = 14
_VERDICT_KEY = (
    "Stability is how often a component recurs when the years are drawn anew. It is stable from "
    f"{STABLE_PERCENT}%, fairly stable from {FAIRLY_STABLE_PERCENT}%, and else unstable. It has a "
    "distant link if its best cell correlates with a far place by more than chance and nearness "
    "explain, once trends are removed. A robust component is at least fairly stable and has such a "
    "link. Those in grey fail one of the two tests."
)
# The title and the format of the summary's columns. Any other follows these, under its own name.
_COLUMNS = {
    "component": ("Component", ""),
    "variance_percent": ("Variance (%)", ".2f"),
    "north_error_percent": ("North's error (±)", ".2f"),
    "area_km2": ("Area (km²)", ".2g"),
    "correlation_area_km2": ("By plain r (km²)", ".2g"),
    "cells": ("Cells", ",.0f"),
    "dates": ("Dates", ",.0f"),
    "opposite_percent": ("Inverted (%)", ".0f"),
    "x": ("x", COORDINATES),
    "y": ("y", COORDINATES),
}
_IN_VERDICT_TABLE = ("stability_percent", "robust", "remote_p", "trend_r")


def maps_to_draw(modes: Modes) -> list[LoadingMap]:
    """The maps that a report draws: each field's, from the earliest to the latest.

    Of many lags, it takes some that are evenly spread.
    """
    lag_count = max(len(modes.lags), 1)
    spread = np.linspace(0, lag_count - 1, min(lag_count, _MOST_LAGS))
    positions = spread.round().astype(int)
    chosen = []
    for field_maps in modes.maps_by_field:
        in_time_order = sorted(field_maps, key=_steps_after_component)
        chosen += [in_time_order[position] for position in positions]
    return chosen


def _steps_after_component(field_map: LoadingMap) -> int:
    return 0 if field_map.lag is None else -field_map.lag


def modes_report(
    page: Page,
    modes: Modes,
    panels: Panels,
    summary: Mapping[str, Iterable[object]],
    verdicts: Sequence[ComponentVerdict],
    matches: Sequence[Match],
) -> None:
    """Add the findings, two tables of the components, a figure of each, and any indices' links.

    panels: the maps to draw, each with the atlas of its cells.
    summary: the columns of the summary table, which has a row for each component.
    """
    page.findings(
        [
            *component_findings(verdicts),
            *trend_findings(modes, verdicts),
            *_mixture_findings(modes),
            *_form_findings(page, modes),
        ]
    )
    partial = modes.loading != "correlation" and not isinstance(modes, MapModes)
    _add_verdicts(page, verdicts)
    _add_summary(page, modes, summary, partial, [verdict.doubtful for verdict in verdicts])
    _add_components(page, modes, panels, verdicts, partial)
    if matches:
        page.heading("Climate indices")
        match_table(page, matches)


def _mixture_findings(modes: Modes) -> list[str]:
    """A set of EOFs can recur as a whole, though its members cannot be told apart."""
    sets = []
    for names in overlapping_groups(modes):
        conjunction = "and" if len(names) == 2 else "to"
        sets.append(f"{names[0]} {conjunction} {names[-1]}")
    if not sets:
        return []
    return [
        f"North's error bars overlap, so these may be mixtures of one another: {'; '.join(sets)}."
    ]


def _form_findings(page: Page, modes: Modes) -> list[str]:
    """What a reader must know of an analysis in T-mode, with a lagged response, or with lags."""
    if isinstance(modes, MapModes):
        timeline = modes.series.timeline
        loadings = modes.components[:, 0]
        most_like = timeline.words(int(loadings.argmax()))
        least_like = timeline.words(int(loadings.argmin()))
        return [
            f"In T-mode the components are maps. The image most like {modes.names[0]} is that of "
            f"{most_like} (loading {decimal_words(loadings.max())}), and the least like "
            f"it that of {least_like} ({decimal_words(loadings.min())})."
        ]
    response = modes.response
    step = modes.series.timeline.step.name
    if response and response.lag:
        name = page.subject_of(response.series.field)
        return [f"The variance explained is that of {name}, {map_time_words(response.lag, step)}."]
    if modes.lags:
        earliest = map_time_words(max(modes.lags), step)
        latest = map_time_words(min(modes.lags), step)
        return [f"Each component has a map at {len(modes.lags)} lags, from {earliest} to {latest}."]
    return []


def _add_verdicts(page: Page, verdicts: Sequence[ComponentVerdict]) -> None:
    columns: dict[str, Iterable[object]] = {"Component": [verdict.name for verdict in verdicts]}
    tested = not np.isnan([verdict.stability for verdict in verdicts]).all()
    if tested:
        columns["Stability"] = [verdict.stability_summary() for verdict in verdicts]
        columns["Distant link"] = [verdict.link_summary() for verdict in verdicts]
    columns["r with time"] = [verdict.time_shape.r for verdict in verdicts]
    matches = [verdict.match for verdict in verdicts]
    if any(matches):
        columns["Closest index"] = [match.words() if match else "" for match in matches]

    page.heading("Verdicts")
    page.table(columns, {"r with time": ".2f"}, [verdict.doubtful for verdict in verdicts])
    if tested:
        page.paragraph(_VERDICT_KEY)


def _add_summary(
    page: Page,
    modes: Modes,
    summary: Mapping[str, Iterable[object]],
    partial: bool,
    doubtful: Sequence[bool],
) -> None:
    omitted = set(_IN_VERDICT_TABLE)
    if not partial:
        omitted.add("correlation_area_km2")
    if isinstance(modes, MapModes):
        omitted |= {"area_km2", "north_error_percent"}
        note = "The variance is that of the standardised images."
    else:
        note = "The area is where the component explains half or more: loading² ≥ 0.5."
    if modes.lags:
        note += " It is the mean over the lags."

    styles = dict(_COLUMNS)
    for key in summary:
        styles.setdefault(key, (key, ".4g"))
    columns = {}
    formats = {}
    for key, (title, spec) in styles.items():
        if key in summary and key not in omitted:
            columns[title] = summary[key]
            formats[title] = spec
    page.heading("Summary")
    page.table(columns, formats, doubtful)
    page.paragraph(note)


def _add_components(
    page: Page, modes: Modes, panels: Panels, verdicts: Sequence[ComponentVerdict], partial: bool
) -> None:
    page.heading("Components")
    page.paragraph(_how_to_read(modes, partial))
    if modes.lags:
        figure = lags_figure(modes, panels, page.subject_of)
    else:
        figure = loadings_figure(modes, panels, partial, page.subject_of)
    for number, verdict in enumerate(page.progress.each(verdicts)):
        text = verdict.words()
        if isinstance(modes, MapModes) and modes.defining_images:
            text += f" It is the mean of {_defining_dates(modes, number)}."
        with page.set_apart(verdict.doubtful):
            page.heading(verdict.title, 3)
            page.figure(figure.show(number), text)


def _how_to_read(modes: Modes, partial: bool) -> str:
    if isinstance(modes, MapModes):
        return (
            "Each map is a component, in standard deviations over the area. Pale grey cells "
            f"have no data. Beside it is the {modes.loading} of each date's image with it."
        )
    marks = "Triangles mark the cells that define it. " if modes.centres else ""
    if modes.lags:
        return (
            "Read the maps in order, as the frames of a film. Each shows the plain correlation of "
            f"the component with the field so long before or after it. {marks}A feature that moves "
            "from map to map travels. An oscillation takes two components, a quarter of a cycle "
            "apart; but noise with memory gives such pairs too, so trust only robust ones."
        )
    text = (
        f"Each map shows the {modes.loading} of every cell with the component. Pale grey cells "
        f"are outside the area, or have no data. {marks}"
    )
    if partial:
        text += (
            "Partial r swells where the other components explain much, so plain r stands beside "
            "it. "
        )
        if modes.centres:
            text += "Numbers mark the other components' centres."
    return text


def _defining_dates(modes: MapModes, number: int) -> str:
    """A list of the dates that define a component of T-mode SATA, the closest first."""
    rows, phases, r = modes.defining_images[number]
    dates = []
    for position in np.argsort(-abs(r)):
        date = modes.series.timeline.words(rows[position])
        if phases[position] < 0:
            date += " (inverted)"
        dates.append(date)
    return listing(dates, 8)


def add_loss_curves(page: Page, losses: Sequence[Sequence[float]]) -> None:
    """Add a plot of the autoencoder's training, from each component's loss in each epoch."""
    figure = new_figure(7.5, 3.2)
    axes = add_axes(figure, left=0.7, bottom=0.45, width=5.7, height=2.6)
    for number, curve in enumerate(losses):
        epochs = np.arange(1, len(curve) + 1)
        colour = colours.category(number)
        axes.plot(epochs, curve, color=colour, linewidth=1, label=f"SC{number + 1}")
    axes.set_xlabel("epoch", fontsize=FONT_SIZE)
    axes.set_ylabel("mean squared error / variance", fontsize=FONT_SIZE)
    if len(losses) <= _MOST_IN_LEGEND:
        axes.legend(fontsize=FONT_SIZE, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    page.heading("Training")
    page.figure(figure, "The autoencoder's loss for each component. A flat end means it settled.")
