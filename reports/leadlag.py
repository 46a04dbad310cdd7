"""The report of a search over seasons and leads."""

from __future__ import annotations

import numpy as np
from matplotlib.colors import Colormap, ListedColormap
from matplotlib.figure import Figure

from ..core.runtime.held import HeldMaps
from ..core.stats.leadlag import SEASONS, Overview
from . import colours
from .atlas import Atlas, map_sheet
from .figures import DIVERGING, SEQUENTIAL, SIZE, caption, colour_bar, panel, sheet
from .links import percent
from .page import Page
from .ramps import DRY_WET

_NAMES = [season.name for season in SEASONS]
_AHEAD = 3  # from this lag on, the index's months are over before the season starts
_MOST_NUMBERED = 13


def leadlag_report(
    page: Page, index: str, found: Overview, held: HeldMaps, best: np.ndarray, atlas: Atlas
) -> None:
    mean_r, area = (one.reshape(len(SEASONS), -1) for one in found[:2])
    page.heading("By season and lead")
    page.figure(
        _charts(mean_r, area, DRY_WET if atlas.meaning == "rain" else DIVERGING),
        "Left: the share of the area with a significant link. Right: the area's mean r, in which "
        f"opposite signs cancel. From a lag of {_AHEAD}, the index is known before the season "
        "starts.",
    )
    if not np.nanmax(area) > 0:
        page.findings([f"No season shows a link with {index} beyond chance, at any lead."])
        return
    season, lag = np.unravel_index(np.nanargmax(area), area.shape)
    page.findings(_findings(index, area, mean_r, int(season), int(lag)))
    band = int(season * area.shape[1] + lag)
    page.heading(f"{_NAMES[season]} at lag {lag}")
    figure, axes = map_sheet(atlas, held.band("r", band), "r")
    atlas.stipple(axes, held.band("p_value", band) <= found.level)
    page.figure(figure, "The season and lead with the widest link. Dots mark significant cells.")
    page.heading("Each cell's strongest link")
    page.paragraph(
        "A cell's best of all seasons and leads must pass a stricter test. Grey cells do not."
        if np.isfinite(best).any()
        else "A cell's best of all seasons and leads must pass a stricter test, and none does."
    )
    if np.isfinite(best).any():
        page.figure(map_sheet(atlas, best[0], "r")[0], "Its correlation.")
        figure = map_sheet(atlas, best[1], "", (0.5, 12.5), ListedColormap(colours.CYCLE))[0]
        figure.axes[1].set_yticks(range(1, 13))
        figure.axes[1].set_yticklabels(_NAMES)
        page.figure(figure, "Its season.")
        limits, steps = (-0.5, area.shape[1] - 0.5), SEQUENTIAL(np.linspace(0, 1, area.shape[1]))
        figure = map_sheet(atlas, best[2], "months", limits, ListedColormap(steps))[0]
        page.figure(figure, "Its lag. Neighbouring lags differ little for an index that is slow.")


def _findings(index: str, area: np.ndarray, mean_r: np.ndarray, season: int, lag: int) -> list[str]:
    most = area[season, lag]
    found = [
        f"The link with {index} is widest in {_NAMES[season]}, at lag {lag}: it is significant in "
        f"{percent(most)} of the area, and the mean r is {mean_r[season, lag]:.2f}."
    ]
    widest = np.nan_to_num(area).max(axis=1)
    for words, chosen in (
        ("It is at least half as wide in", (widest >= most / 2) & (np.arange(12) != season)),
        ("It does not show in", (widest == 0) & ~np.isnan(area).all(axis=1)),
    ):
        if chosen.any():
            found.append(f"{words} {', '.join(np.array(_NAMES)[chosen])}.")
    if area.shape[1] > _AHEAD:
        early = area[season, _AHEAD]
        known = SEASONS[season].earlier(_AHEAD).name
        found.append(
            f"The index of {known}, which is known as {_NAMES[season]} starts, "
            + (f"shows it in {percent(early)} of the area." if early > 0 else "does not show it.")
        )
    return found


def _charts(mean_r: np.ndarray, area: np.ndarray, signed: Colormap) -> Figure:
    lags = area.shape[1]
    height = float(np.clip(0.3 * lags, 0.9, 4.5))
    figure = sheet(10.6, height + 0.7)
    reach = max(float(np.nanmax(np.abs(mean_r))), 0.1)
    kinds: list[tuple[np.ndarray, Colormap, float, float, str, str]] = [
        (area, SEQUENTIAL, 0, max(np.nanmax(area), 10), "significant (% of the area)", ".0f"),
        (mean_r, signed, -reach, reach, "mean r", ".2f"),
    ]
    for left, (values, ramp, low, high, title, spec) in zip((0.55, 5.8), kinds):
        axes = panel(figure, left, 0.35, 4.1, height)
        axes.set_facecolor("#d9d9d9")
        edges = np.arange(13) - 0.5, np.arange(lags + 1) - 0.5
        mesh = axes.pcolormesh(*edges, values.T, cmap=ramp, vmin=low, vmax=high)
        for (season, lag), value in np.ndenumerate(values) if lags <= _MOST_NUMBERED else ():
            text = "" if np.isnan(value) else format(value, spec).replace("0.", ".")
            ink = "white" if abs(value) > 0.6 * high else colours.INK
            axes.text(season, lag, text, ha="center", va="center", fontsize=SIZE - 1.5, color=ink)
        axes.set_xticks(range(12))
        axes.set_xticklabels(_NAMES, fontsize=SIZE - 1.5)
        axes.set_yticks(range(0, lags, lags // _MOST_NUMBERED + 1))
        axes.set_ylabel("lag (months)", fontsize=SIZE, labelpad=2)
        caption(axes, title)
        colour_bar(panel(figure, left + 4.18, 0.35, 0.1, height), mesh, "")
    return figure
