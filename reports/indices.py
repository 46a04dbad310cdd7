"""The report of a comparison of series with climate indices."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..core.errors import listing
from ..core.indices.table import IndexTable
from ..core.methods.matching.compare import best_match
from ..core.methods.matching.match import Match
from ..core.stats.multiple_testing import LEVEL
from ..core.time.wording import lag_words, steps_word
from ..core.timeline import Timeline
from ..core.units.numbers import decimal_words
from ..results import colours
from .figures import (
    FONT_SIZE,
    add_axes,
    add_legend,
    draw_colour_bar,
    draw_series,
    figure_text,
    new_figure,
    set_time_axes,
    standardized_series,
)
from .page import FULL_WIDTH, Page
from .ramps import DIVERGING
from .series_plots import MOST_PLOTS, draw_matched_index, note_plot_limit

_MOST_SENTENCES = 6
_MOST_CURVES = 6
_DARK_R = 0.6  # beyond this, a cell of the matrix is dark and its text is white
_LEAST_BAR_HEIGHT = 1.2  # inches


def comparison_report(page: Page, series: IndexTable, matches: Sequence[Match]) -> None:
    """Add the findings, the correlations of all pairs, and a plot of each series' best match.

    matches: of the first series with every index, then those of the second, and so on.
    """
    matches = [replace(match, series=series.label(match.series)) for match in matches]
    index_count = len(matches) // len(series.names)
    rows = [matches[first : first + index_count] for first in range(0, len(matches), index_count)]
    best_matches = [_best_of(row) for row in rows]
    page.findings(_findings(best_matches))

    page.heading("Correlations")
    note_plot_limit(page, len(rows))
    drawn_rows = rows[:MOST_PLOTS]
    page.figure(
        _matrix_figure([row[:MOST_PLOTS] for row in drawn_rows]),
        "The strongest correlation of each series with each index. In brackets is the number of "
        f"{steps_word(matches[0].lagged_index.step, 2)} by which the index comes first.",
    )
    match_table(page, matches)

    page.heading("Each series and its best match")
    for row, best in zip(page.progress.each(drawn_rows), best_matches):
        with page.set_apart(best.p_family >= LEVEL):
            page.heading(f"{best.series}: {best.words()}", 3)
            page.figure(
                _match_figure(series.timeline, row, best),
                "Left: both standardised, the index moved by its lag. Right: r at every lag.",
            )


def match_table(page: Page, matches: Sequence[Match]) -> None:
    """Add each series' significant links, as in the SATA paper's Table 2, and then every pair."""
    _add_significant_links(page, matches)
    _add_all_pairs(page, matches)


def _best_of(row: Sequence[Match]) -> Match:
    """The best of one series' matches, or the first if there is no best."""
    best = best_match(row, row[0].series)
    return row[0] if best is None else best


def _findings(best_matches: Sequence[Match]) -> list[str]:
    significant = [match for match in best_matches if match.significant]
    sentences = [f"{match.series} {match.claim()}" for match in significant[:_MOST_SENTENCES]]

    further = [f"{match.series} with {match.label}" for match in significant[_MOST_SENTENCES:]]
    if further:
        sentences.append(f"Also significant: {listing(further)}.")
    unlinked = [match.series for match in best_matches if match.p_family >= LEVEL]
    if unlinked:
        sentences.append(
            f"No index is linked with {listing(unlinked)} more than chance would give."
        )
    untested = [match.series for match in best_matches if np.isnan(match.p_family)]
    if untested:
        sentences.append(f"Not tested against chance: {listing(untested)}.")
    return sentences


def _add_significant_links(page: Page, matches: Sequence[Match]) -> None:
    significant = [match for match in matches if match.significant]
    significant.sort(key=lambda match: -abs(match.r))
    links_by_series: dict[str, list[str]] = {match.series: [] for match in matches}
    for match in significant:
        link = f"{match.timed_label} (r = {decimal_words(match.r)}{match.stars})"
        links_by_series[match.series].append(link)

    page.paragraph(
        "r is at the lag where it is strongest. The stars "
        f"follow the family p: * under {LEVEL}, ** under 0.01, *** under 0.001."
    )
    rows = links_by_series.values()
    page.table(
        {
            "Series": list(links_by_series),
            "Significant links": [";  ".join(links) if links else "–" for links in rows],
        },
        doubtful=[not links for links in rows],
    )


def _add_all_pairs(page: Page, matches: Sequence[Match]) -> None:
    page.paragraph(
        "The paper's p tests the prewhitened pair at that lag, and decides nothing. The adjusted p "
        "allows for memory and for the lags searched, and the family p for all the indices and "
        "series too."
    )
    page.table(
        {
            "Series": [match.series for match in matches],
            "Index": [match.label for match in matches],
            "Index comes": [
                lag_words(match.lag, match.lagged_index.step) or "at the same time"
                for match in matches
            ],
            "r": [match.r for match in matches],
            " ": [match.stars for match in matches],
            "Dates": [match.n for match in matches],
            "Family p": [match.p_family for match in matches],
            "Adjusted p": [match.p_adjusted for match in matches],
            "Paper's p": [match.p for match in matches],
            "Prewhitening": [match.prewhitening for match in matches],
        },
        formats={"r": ".2f", "Paper's p": ".2g", "Adjusted p": ".2g", "Family p": ".2g"},
        doubtful=[not match.significant for match in matches],
    )


def _matrix_figure(rows: Sequence[Sequence[Match]]) -> Figure:
    """The r and the lag of each pair, with the series down and the indices across."""
    series_names = [figure_text(row[0].series, 22) for row in rows]
    index_names = [figure_text(match.label, 22) for match in rows[0]]
    width = 0.78 * len(index_names)
    height = 0.42 * len(series_names)
    bar_height = max(height, _LEAST_BAR_HEIGHT)
    figure = new_figure(width + 3.0, bar_height + 1.35)
    axes = add_axes(
        figure, left=1.6, bottom=0.15 + (bar_height - height), width=width, height=height
    )

    r = []
    for row_number, row in enumerate(rows):
        r.append([match.r for match in row])
        for column_number, match in enumerate(row):
            _label_cell(axes, column_number, row_number, match)
    mesh = axes.pcolormesh(r, cmap=DIVERGING, vmin=-1, vmax=1, edgecolors="white", linewidth=1)
    axes.invert_yaxis()
    axes.xaxis.tick_top()
    axes.set_xticks(np.arange(len(index_names)) + 0.5)
    axes.set_xticklabels(index_names, rotation=40, ha="left")
    axes.set_yticks(np.arange(len(series_names)) + 0.5)
    axes.set_yticklabels(series_names)

    bar_axes = add_axes(figure, left=width + 1.75, bottom=0.15, width=0.1, height=bar_height)
    draw_colour_bar(bar_axes, mesh, "r")
    return figure


def _label_cell(axes: Axes, column: int, row: int, match: Match) -> None:
    axes.text(
        column + 0.5,
        row + 0.5,
        f"{decimal_words(match.r)}{match.stars}\n({match.lag:+d})",
        ha="center",
        va="center",
        fontsize=FONT_SIZE - 1,
        color="white" if abs(match.r) > _DARK_R else colours.INK,
    )


def _match_figure(timeline: Timeline, row: Sequence[Match], best: Match) -> Figure:
    """A series with its best index over it, and beside that its r with each index by lag."""
    figure = new_figure(FULL_WIDTH, 2.6)
    series_axes = add_axes(figure, left=0.55, bottom=0.4, width=5.4, height=1.9)
    draw_series(series_axes, timeline, standardized_series(best.values), colours.INK, best.series)
    draw_matched_index(series_axes, timeline, best, colours.RISE)
    set_time_axes(series_axes, timeline, "standard deviations")
    add_legend(series_axes)

    lag_axes = add_axes(figure, left=6.6, bottom=0.4, width=2.4, height=1.9)
    _draw_lag_curves(lag_axes, row, best)
    return figure


def _draw_lag_curves(axes: Axes, row: Sequence[Match], best: Match) -> None:
    """Draw r against the lag for the best index, and then for the strongest of the others."""
    lag_count = len(best.curve)
    lags = np.arange(lag_count) - lag_count // 2
    ranked = sorted(row, key=lambda match: (match is not best, -abs(match.r)))
    for rank, match in enumerate(ranked[:_MOST_CURVES]):
        colour = colours.RISE if rank == 0 else colours.category(rank - 1)
        axes.plot(lags, match.curve, color=colour, linewidth=1, label=figure_text(match.label, 18))
        axes.plot(match.lag, match.r, "o", color=colour, markersize=3.5)
    axes.axhline(0, color="#999999", linewidth=0.5)
    axes.set_xlabel(
        f"lag in {steps_word(best.lagged_index.step, 2)} (positive: the index leads)",
        fontsize=FONT_SIZE,
        labelpad=1,
    )
    axes.set_ylabel("r", fontsize=FONT_SIZE, labelpad=1)
    axes.legend(fontsize=FONT_SIZE, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
