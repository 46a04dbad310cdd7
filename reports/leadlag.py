"""The report of a search over seasons and leads."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, ListedColormap
from matplotlib.figure import Figure

from ..core.indices.table import IndexTable
from ..core.methods.leadlag import SEASONS, lead_words
from ..results import colours
from ..results.declared.links import STRONGEST_LINK
from .atlas import Atlas, map_figure
from .figures import FONT_SIZE, add_axes, add_caption, draw_colour_bar, new_figure
from .leadlag_findings import Outcome, leadlag_findings
from .page import FULL_WIDTH, Page
from .ramps import SEQUENTIAL, diverging_ramp

_SEASON_NAMES = [season.name for season in SEASONS]
_MOST_NUMBERED_LAGS = 13  # with more, a chart's cells have no numbers
_DARK_SHARE = 0.6  # of a chart's highest value; beyond it a cell is dark, and its text white


def leadlag_report(
    page: Page, index: IndexTable, outcome: Outcome, atlas: Atlas, caveats: Sequence[str] = ()
) -> None:
    """Add the findings, charts of all seasons and leads, and maps of the best link.

    caveats: these lead the findings, as they change what the maps mean.
    """
    name = index.subject
    page.findings([*caveats, *leadlag_findings(index, outcome, atlas.meaning)])
    page.heading("By season and lead")
    page.figure(
        _charts(outcome, diverging_ramp(atlas.meaning)),
        "Left: the share of the area with a significant link. Right: the area's mean r, in which "
        f"opposite signs cancel. From a lag of {outcome.known_from} months, {name} is known before "
        "the season starts.",
    )
    link = outcome.area_link
    if outcome.has_significant_area:
        band = outcome.widest_band()
        page.heading(_band_title(name, outcome, band))
        figure, axes = map_figure(atlas, outcome.maps.band("r", band), "r")
        atlas.stipple(axes, outcome.significant_cells(band))
        page.figure(figure, "The strongest of the widest links. Dots mark significant cells.")
        _add_strongest_links(page, outcome, atlas)
    elif link and link.significant:
        page.heading(_band_title(name, outcome, link.band))
        figure, _ = map_figure(atlas, outcome.maps.band("r", link.band), "r")
        page.figure(
            figure, "The season and lead in which the mean over the area has its strongest link."
        )


def _band_title(name: str, outcome: Outcome, band: int) -> str:
    season, lag = outcome.season_and_lag(band)
    return f"{SEASONS[season].words}, with {lead_words(name, lag)}"


def _add_strongest_links(page: Page, outcome: Outcome, atlas: Atlas) -> None:
    """Map the r, the season and the lag of each cell's strongest link."""
    page.heading("Each cell's strongest link")
    rule = "A cell's best of all seasons and leads must pass a stricter test"
    if not np.isfinite(outcome.best).any():
        page.paragraph(f"{rule}, and none does.")
        return
    page.paragraph(f"{rule}.")
    draw = partial(map_figure, atlas, no_result_words=STRONGEST_LINK.blank)
    r, seasons, lags = outcome.best

    figure, _ = draw(r, "r")
    page.figure(figure, "Its correlation.")

    figure, _ = draw(seasons, "", (0.5, 12.5), ListedColormap(colours.CYCLE))
    bar_axes = figure.axes[1]
    bar_axes.set_yticks(range(1, 13))
    bar_axes.set_yticklabels(_SEASON_NAMES)
    page.figure(figure, "Its season.")

    lag_colours = SEQUENTIAL(np.linspace(0, 1, outcome.lag_count))
    limits = (-0.5, outcome.lag_count - 0.5)
    figure, _ = draw(lags, "months", limits, ListedColormap(lag_colours))
    page.figure(figure, "Its lag. Neighbouring lags differ little for an index that is slow.")


def _charts(outcome: Outcome, signed_ramp: Colormap) -> Figure:
    """The significant share of the area, and beside it the mean r, by season and lag."""
    height = float(np.clip(0.3 * outcome.lag_count, 0.9, 4.5))
    figure = new_figure(FULL_WIDTH, height + 0.7)

    def add_chart(
        x: float,
        title: str,
        values: np.ndarray,
        ramp: Colormap,
        limits: tuple[float, float],
        spec: str,
    ) -> None:
        axes = add_axes(figure, left=x, bottom=0.35, width=4.1, height=height)
        mesh = _draw_chart(axes, values, ramp, limits)
        if outcome.lag_count <= _MOST_NUMBERED_LAGS:
            _write_numbers(axes, values, spec, dark_from=_DARK_SHARE * limits[1])
        add_caption(axes, title)
        bar_axes = add_axes(figure, left=x + 4.18, bottom=0.35, width=0.1, height=height)
        draw_colour_bar(bar_axes, mesh, "")

    percent = outcome.significant_percent
    most_percent = max(np.nanmax(percent), 10)
    add_chart(0.55, "significant (% of the area)", percent, SEQUENTIAL, (0, most_percent), ".0f")
    strongest_r = float(np.nanmax(np.abs(outcome.mean_r)))
    r_limit = max(strongest_r, 0.1)
    add_chart(5.8, "mean r", outcome.mean_r, signed_ramp, (-r_limit, r_limit), ".2f")
    return figure


def _draw_chart(
    axes: Axes, values: np.ndarray, ramp: Colormap, limits: tuple[float, float]
) -> ScalarMappable:
    """Colour a cell for each of the (seasons, lags), with the seasons across."""
    season_count, lag_count = values.shape
    season_edges = np.arange(season_count + 1) - 0.5
    lag_edges = np.arange(lag_count + 1) - 0.5
    low, high = limits
    axes.set_facecolor("#d9d9d9")
    mesh = axes.pcolormesh(season_edges, lag_edges, values.T, cmap=ramp, vmin=low, vmax=high)
    axes.set_xticks(range(season_count))
    axes.set_xticklabels(_SEASON_NAMES, fontsize=FONT_SIZE - 1.5)
    lags_per_tick = lag_count // _MOST_NUMBERED_LAGS + 1
    axes.set_yticks(range(0, lag_count, lags_per_tick))
    axes.set_ylabel("lag (months)", fontsize=FONT_SIZE, labelpad=2)
    return mesh


def _write_numbers(axes: Axes, values: np.ndarray, spec: str, dark_from: float) -> None:
    """Write each value in its cell, with no zero before the point so that it fits."""
    for (season, lag), value in np.ndenumerate(values):
        text = ""
        if not np.isnan(value):
            text = format(value, spec).replace("0.", ".")
        ink = "white" if abs(value) > dark_from else colours.INK
        axes.text(season, lag, text, ha="center", va="center", fontsize=FONT_SIZE - 1.5, color=ink)
