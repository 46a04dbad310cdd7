"""The report of a stack's filled gaps."""

from __future__ import annotations

import numpy as np

from ..core.gaps.learning import LearnedModes
from ..core.methods.filling import GapFilling
from ..core.units.words import unit_words
from ..results import colours
from .atlas import Atlas, map_figure
from .figures import FONT_SIZE, add_axes, add_legend, draw_series, new_figure, set_time_axes
from .page import Page
from .ramps import SEQUENTIAL

_WIDTH = 7.6  # inches


def gaps_report(page: Page, filling: GapFilling, atlas: Atlas, cells: np.ndarray) -> None:
    """Add the findings, the error of each method, and where and when values were filled.

    cells: those of the `atlas`.
    """
    page.findings(filling.findings())
    if not filling.gaps_before.any():
        return
    page.paragraph(
        "Filled values are estimates, and smoother than real ones. Take correlations and their "
        "tests from the stack with its gaps, not from the filled one."
    )
    if filling.errors:
        _add_error_table(page, filling)
    if filling.learned and len(filling.learned.errors) > 1:
        _add_error_curve(page, filling.learned)

    page.heading("Where and when")
    percent = filling.percent_filled[cells]
    limits = (0, max(percent.max(), 1))
    figure, _ = map_figure(atlas, percent, "% of dates", limits, SEQUENTIAL, _WIDTH)
    page.figure(figure, "The share of the dates that was filled.")
    _add_gaps_by_date(page, filling)


def _add_error_table(page: Page, filling: GapFilling) -> None:
    methods = [
        f"{method} (used)" if method == filling.method else method for method in filling.errors
    ]
    title = "R.m.s. error"
    units = unit_words(filling.field.source.units)
    if units:
        title += f" ({units})"
    page.heading("Error on hidden values")
    page.table({"Method": methods, title: filling.errors.values()}, {title: "#.3g"})


def _add_error_curve(page: Page, learned: LearnedModes) -> None:
    """Plot the error for each number of modes that was tried. Those are evenly spaced along x."""
    mode_counts = list(learned.errors)
    error_percent = [100 * error for error in learned.errors.values()]
    chosen = mode_counts.index(learned.count)

    figure = new_figure(_WIDTH, 2.3)
    axes = add_axes(figure, left=0.8, bottom=0.45, width=_WIDTH - 1.2, height=1.7)
    axes.plot(error_percent, color=colours.DROP, marker="o", markersize=3, linewidth=0.8)
    axes.plot(
        chosen, error_percent[chosen], color=colours.INK, marker="o", markersize=9, fillstyle="none"
    )
    axes.set_xticks(range(len(mode_counts)))
    axes.set_xticklabels(mode_counts)
    axes.set_ylim(0, 1.08 * max(error_percent))
    axes.set_xlabel("modes", fontsize=FONT_SIZE, labelpad=1)
    axes.set_ylabel("error (%)", fontsize=FONT_SIZE, labelpad=2)
    page.figure(
        figure,
        "The error on hidden values against that with no modes, with each cell in its own standard "
        "deviations. The ring marks the number used.",
    )


def _add_gaps_by_date(page: Page, filling: GapFilling) -> None:
    percent_before = 100 * filling.gaps_before / filling.cell_count
    percent_after = 100 * filling.gaps_after / filling.cell_count
    figure = new_figure(_WIDTH, 2.4)
    axes = add_axes(figure, left=0.8, bottom=0.4, width=_WIDTH - 1.2, height=1.7)
    draw_series(axes, filling.timeline, percent_before, colours.DROP, "missing before")
    draw_series(axes, filling.timeline, percent_after, colours.INK, "still missing")
    set_time_axes(axes, filling.timeline, "% of cells")
    add_legend(axes)
    page.figure(figure, "The gaps on each date. The more a date lacks, the less sure its values.")
