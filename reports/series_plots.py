"""Plots of a table's series, one to a figure, as several reports have them."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..core.methods.matching.match import Match
from ..core.timeline import Timeline
from ..results import colours
from .figures import (
    add_axes,
    add_caption,
    draw_series,
    figure_text,
    new_figure,
    set_time_axes,
    standardized_series,
)
from .page import FULL_WIDTH, Page

MOST_PLOTS = 30


def note_plot_limit(page: Page, series_count: int) -> None:
    """Tell the reader if a table has more series than are drawn."""
    if series_count > MOST_PLOTS:
        page.paragraph(
            f"The first {MOST_PLOTS} of {series_count} series are drawn; the table has all."
        )


def series_figure(timeline: Timeline, name: str, values: np.ndarray, units: str) -> Figure:
    """A low figure across the page, with one series as a line."""
    figure = new_figure(FULL_WIDTH, 2.1)
    axes = add_axes(figure, left=0.85, bottom=0.38, width=9.5, height=1.45)
    draw_series(axes, timeline, values, colours.INK)
    set_time_axes(axes, timeline, units)
    add_caption(axes, figure_text(name))
    return figure


def draw_matched_index(axes: Axes, timeline: Timeline, match: Match, colour: str) -> None:
    """Draw an index to lie over its series: standardized, lagged, and inverted if r is negative."""
    label = match.label
    if match.r < 0:
        label += " (inverted)"
    values = standardized_series(match.aligned) * np.sign(match.r)
    draw_series(axes, timeline, values, colour, label)
