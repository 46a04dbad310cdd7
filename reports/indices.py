"""The reports on tables of series: comparisons with indices, profiles and events."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..core.errors import listing
from ..core.indices.table import IndexTable
from ..core.methods.eomsap.events import Events
from ..core.methods.eomsap.levels import episodes
from ..core.methods.matching.compare import Match, best_match
from ..core.stats.multiple_testing import LEVEL
from ..core.timeline import Timeline
from ..results import colours
from .figures import (
    FONT_SIZE,
    add_axes,
    add_caption,
    add_legend,
    draw_colour_bar,
    draw_series,
    figure_text,
    new_figure,
    set_time_axes,
    standardized_series,
    time_positions,
)
from .page import Page
from .ramps import DIVERGING

MOST_PLOTS = 30
_MOST_CURVES = 6


def _note_limit(page: Page, count: int) -> None:
    if count > MOST_PLOTS:
        page.paragraph(f"The first {MOST_PLOTS} of {count} series are drawn; the table has all.")


def match_table(page: Page, matches: Sequence[Match]) -> None:
    """The SATA paper's Table 2, and then every pair."""
    real = [match for match in matches if match.significant]
    real.sort(key=lambda match: -abs(match.r))
    names = list(dict.fromkeys(match.series for match in matches))
    own = {name: [match for match in real if match.series == name] for name in names}
    page.paragraph(
        "r is at the lag where it is strongest; at a positive lag the index comes first. The stars "
        "follow the family p: * under 0.05, ** under 0.01, *** under 0.001."
    )
    cells = [
        ";  ".join(f"{one.index} {one.r:.2f}{one.stars} (lag {one.lag:+d})" for one in row) or "–"
        for row in own.values()
    ]
    page.table({"Series": names, "Significant links": cells}, {}, [not v for v in own.values()])
    page.paragraph(
        "The paper's p tests the prewhitened pair at that lag, and decides nothing. The adjusted p "
        "allows for memory and for the lags searched, and the family p for all the indices and "
        "series too."
    )
    page.table(
        {
            "Series": [match.series for match in matches],
            "Index": [match.index for match in matches],
            "Lag": [match.lag for match in matches],
            "r": [match.r for match in matches],
            " ": [match.stars for match in matches],
            "Dates": [match.n for match in matches],
            "Family p": [match.p_family for match in matches],
            "Adjusted p": [match.p_adjusted for match in matches],
            "Paper's p": [match.p for match in matches],
            "Prewhitening": [match.prewhitening for match in matches],
        },
        {"r": ".2f", "Paper's p": ".2g", "Adjusted p": ".2g", "Family p": ".2g"},
        [not match.significant for match in matches],
    )


def _findings(best: Sequence[Match]) -> list[str]:
    real = [one for one in best if one.significant]
    found = [f"{one.series} {one.claim()}" for one in real[:_MOST_CURVES]]
    if rest := [f"{one.series} with {one.index}" for one in real[_MOST_CURVES:]]:
        found.append(f"Also significant: {listing(rest)}.")
    if chance := [one.series for one in best if one.p_family >= LEVEL]:
        found.append(f"No index is linked with {listing(chance)} more than chance would give.")
    if untested := [one.series for one in best if np.isnan(one.p_family)]:
        found.append(f"Not tested against chance: {listing(untested)}.")
    return found


def comparison_report(page: Page, series: IndexTable, matches: Sequence[Match]) -> None:
    width = len(matches) // len(series.names)
    rows = [matches[first : first + width] for first in range(0, len(matches), width)]
    bests = [best_match(row, row[0].series) or row[0] for row in rows]
    page.findings(_findings(bests))
    page.heading("Correlations")
    _note_limit(page, len(rows))
    page.figure(
        _matrix([row[:MOST_PLOTS] for row in rows[:MOST_PLOTS]]),
        "The strongest correlation of each series with each index, and its lag in brackets.",
    )
    match_table(page, matches)
    page.heading("Each series and its best match")
    for row, best in zip(page.progress.each(rows[:MOST_PLOTS]), bests):
        with page.set_apart(best.p_family >= LEVEL):
            page.heading(f"{best.series}: {best.words()}", 3)
            page.figure(
                _pair(series.timeline, row, best),
                "Left: both standardised, the index moved by its lag. Right: r at every lag.",
            )


def _matrix(rows: Sequence[Sequence[Match]]) -> Figure:
    width, height = 0.78 * len(rows[0]), 0.42 * len(rows)
    figure = new_figure(width + 3.0, max(height, 1.2) + 1.35)
    axes = add_axes(figure, 1.6, 0.15 + max(1.2 - height, 0), width, height)
    r = [[match.r for match in row] for row in rows]
    mesh = axes.pcolormesh(r, cmap=DIVERGING, vmin=-1, vmax=1, edgecolors="white", linewidth=1)
    for down, row in enumerate(rows):
        for across, match in enumerate(row):
            axes.text(
                across + 0.5, down + 0.5, f"{match.r:.2f}{match.stars}\n({match.lag:+d})",
                ha="center", va="center", fontsize=FONT_SIZE - 1,
                color="white" if abs(match.r) > 0.6 else colours.INK,
            )  # fmt: skip
    axes.invert_yaxis()
    axes.xaxis.tick_top()
    axes.set_xticks(np.arange(len(rows[0])) + 0.5)
    axes.set_xticklabels(
        [figure_text(match.index, 22) for match in rows[0]], rotation=40, ha="left"
    )
    axes.set_yticks(np.arange(len(rows)) + 0.5)
    axes.set_yticklabels([figure_text(row[0].series, 22) for row in rows])
    draw_colour_bar(add_axes(figure, width + 1.75, 0.15, 0.1, max(height, 1.2)), mesh, "r")
    return figure


def _pair(timeline: Timeline, row: Sequence[Match], best: Match) -> Figure:
    figure = new_figure(10.6, 2.6)
    left, right = add_axes(figure, 0.55, 0.4, 5.4, 1.9), add_axes(figure, 6.6, 0.4, 2.4, 1.9)
    draw_series(left, timeline, standardized_series(best.values), colours.INK, best.series)
    flipped = " (inverted)" if best.r < 0 else ""
    draw_series(
        left,
        timeline,
        standardized_series(best.aligned) * np.sign(best.r),
        colours.RISE,
        best.index + flipped,
    )
    set_time_axes(left, timeline, "standard deviations")
    add_legend(left)
    lags = np.arange(len(best.curve)) - len(best.curve) // 2
    strongest = sorted(row, key=lambda match: (match is not best, -abs(match.r)))[:_MOST_CURVES]
    for number, match in enumerate(strongest):
        colour = colours.category(number - 1) if number else colours.RISE
        right.plot(lags, match.curve, color=colour, linewidth=1, label=figure_text(match.index, 18))
        right.plot(match.lag, match.r, "o", color=colour, markersize=3.5)
    right.axhline(0, color="#999999", linewidth=0.5)
    right.set_xlabel(
        f"lag in {best.shifted.step}s (positive: the index leads)", fontsize=FONT_SIZE, labelpad=1
    )
    right.set_ylabel("r", fontsize=FONT_SIZE, labelpad=1)
    right.legend(fontsize=FONT_SIZE, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def _strip(timeline: Timeline, name: str, values: np.ndarray, units: str) -> Figure:
    figure = new_figure(10.6, 2.1)
    axes = add_axes(figure, 0.85, 0.38, 9.5, 1.45)
    draw_series(axes, timeline, values, colours.INK)
    set_time_axes(axes, timeline, units)
    add_caption(axes, figure_text(name))
    return figure


def _beyond_rounding(value: float, noise: float) -> float:
    return value if abs(value) > abs(noise) else 0.0


def profile_report(page: Page, table: IndexTable, cells: np.ndarray, units: str) -> None:
    page.heading("Sites")
    filled = [column[~np.isnan(column)] for column in table.values.T]
    measures: dict[str, Callable[[np.ndarray], float]] = {
        "Mean": lambda column: _beyond_rounding(column.mean(), 1e-6 * column.std()),
        "Standard deviation": lambda column: _beyond_rounding(column.std(), 1e-12 * column[0]),
        "Minimum": np.min,
        "Maximum": np.max,
    }
    columns = {
        title: [measure(column) if len(column) else np.nan for column in filled]
        for title, measure in measures.items()
    }
    counts: dict[str, Iterable[object]] = {
        "Cells": cells,
        "Dates": [len(column) for column in filled],
    }
    page.table({"Site": table.names, **counts, **columns}, dict.fromkeys(measures, ".5g"))
    _note_limit(page, len(filled))
    for name, values in zip(page.progress.each(table.names[:MOST_PLOTS]), table.values.T):
        if not np.isnan(values).all():
            page.figure(_strip(table.timeline, name, values, units), f"The series of {name}.")


def events_figure(page: Page, timeline: Timeline, events: Events, names: Mapping[int, str]) -> None:
    figure = _strip(timeline, events.name, events.values, "")
    axes, time = figure.axes[0], time_positions(timeline)
    half = np.diff(time).min() / 2 if len(time) > 1 else 0.5
    high, low = colours.by_phase((names[1], names[-1]), colours.DIVERGING[7], colours.DIVERGING[3])
    shades = {1: high, -1: low}
    runs = episodes(events.levels, timeline.neighbours())
    for level, bound in ((1, events.high), (-1, events.low)):
        spans = [
            (time[a] - half, time[b] - time[a] + 2 * half) for a, b, own in runs if own == level
        ]
        axes.broken_barh(
            spans, (0, 1), transform=axes.get_xaxis_transform(), color=shades[level], linewidth=0
        )
        axes.axhline(bound, color="#777777", linewidth=0.5, linestyle="--")
    reach = (np.nanmin([*events.values, events.low]), np.nanmax([*events.values, events.high]))
    margin = 0.05 * (np.ptp(reach) or abs(reach[0]) or 1)
    axes.set_ylim(reach[0] - margin, reach[1] + margin)
    add_legend(
        axes, [Patch(color=shades[level], label=figure_text(names[level])) for level in shades]
    )
    page.figure(
        figure,
        f"{names[1]}: {events.count(1)} dates at or above {events.high:.3g}. {names[-1]}: "
        f"{events.count(-1)} dates at or below {events.low:.3g}.",
    )
