"""The report of a stack's filled gaps."""

from __future__ import annotations

import numpy as np

from ..core.gaps.learning import Learned
from ..core.methods.filling import GapFilling
from ..core.units.words import unit_words
from ..results import colours
from . import figures, ramps
from .atlas import Atlas, map_figure
from .page import Page

_WIDTH = 7.6  # inches


def gaps_report(page: Page, filling: GapFilling, atlas: Atlas, cells: np.ndarray) -> None:
    """`cells` are those of the `atlas`."""
    page.findings(filling.findings())
    if not filling.missing.any():
        return
    page.paragraph(
        "Filled values are estimates, and smoother than real ones. Take correlations and their "
        "tests from the stack with its gaps, not from the filled one."
    )
    if filling.errors:
        page.heading("Error on hidden values")
        names = [f"{one} (used)" if one == filling.method else one for one in filling.errors]
        units = unit_words(filling.field.source.units)
        title = f"R.m.s. error ({units})" if units else "R.m.s. error"
        page.table({"Method": names, title: filling.errors.values()}, {title: "#.3g"})
    if filling.learned and len(filling.learned.errors) > 1:
        _error_curve(page, filling.learned)
    page.heading("Where and when")
    percent = filling.percent_filled[cells]
    limits = 0, max(percent.max(), 1)
    figure, _ = map_figure(atlas, percent, "% of dates", limits, ramps.SEQUENTIAL, _WIDTH)
    page.figure(figure, "The share of the dates that was filled.")
    _by_date(page, filling)


def _error_curve(page: Page, learned: Learned) -> None:
    figure = figures.new_figure(_WIDTH, 2.3)
    axes = figures.add_axes(figure, 0.8, 0.45, _WIDTH - 1.2, 1.7)
    counts, errors = list(learned.errors), [100 * one for one in learned.errors.values()]
    axes.plot(errors, color=colours.DROP, marker="o", markersize=3, linewidth=0.8)
    used = counts.index(learned.count)
    axes.plot(used, errors[used], color=colours.INK, marker="o", markersize=9, fillstyle="none")
    axes.set_xticks(range(len(counts)))
    axes.set_xticklabels(counts)
    axes.set_ylim(0, 1.08 * max(errors))
    axes.set_xlabel("modes", fontsize=figures.FONT_SIZE, labelpad=1)
    axes.set_ylabel("error (%)", fontsize=figures.FONT_SIZE, labelpad=2)
    page.figure(
        figure,
        "The error on hidden values against that with no modes, with each cell in its own standard "
        "deviations. The ring marks the number used.",
    )


def _by_date(page: Page, filling: GapFilling) -> None:
    figure = figures.new_figure(_WIDTH, 2.4)
    axes = figures.add_axes(figure, 0.8, 0.4, _WIDTH - 1.2, 1.7)
    for counts, colour, label in (
        (filling.missing, colours.DROP, "missing before"),
        (filling.left, colours.INK, "still missing"),
    ):
        figures.draw_series(
            axes, filling.timeline, 100 * counts / filling.cell_count, colour, label
        )
    figures.set_time_axes(axes, filling.timeline, "% of cells")
    figures.add_legend(axes)
    page.figure(figure, "The gaps on each date. The more a date lacks, the less sure its values.")
