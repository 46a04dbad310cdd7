"""The report of a search over seasons and leads."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.colors import Colormap, ListedColormap
from matplotlib.figure import Figure

from ..core.indices.season_values import months_covered
from ..core.indices.table import IndexTable
from ..core.methods.leadlag import SEASONS, AreaLink, Overview, lead_words
from ..core.runtime.stored_maps import StoredMaps
from ..core.time.seasons import Season
from ..results import colours
from .atlas import Atlas, map_figure
from .figures import FONT_SIZE, add_axes, add_caption, draw_colour_bar, new_figure
from .links import percent
from .page import Page
from .ramps import DIVERGING, DRY_WET, SEQUENTIAL

_NAMES = [season.name for season in SEASONS]
_MOST_NUMBERED = 13
_NEAR_TIE = 0.9  # of the widest link's area; a choice, as a few cells pass or fail by luck


class Outcome(NamedTuple):
    """What a `LeadLag` gave: its `held` maps, for cells of these `weights`, and what follows."""

    overview: Overview
    held: StoredMaps
    best: np.ndarray
    weights: np.ndarray
    known_from: int
    area_link: AreaLink | None


def leadlag_report(
    page: Page, index: IndexTable, outcome: Outcome, atlas: Atlas, caveats: Sequence[str] = ()
) -> None:
    """`caveats` lead the findings, as they change what the maps mean."""
    found, held, best = outcome[:3]
    name = index.names[0]
    mean_r, area = (one.reshape(len(SEASONS), -1) for one in found[:2])
    page.heading("By season and lead")
    page.figure(
        _charts(mean_r, area, DRY_WET if atlas.meaning == "rain" else DIVERGING),
        "Left: the share of the area with a significant link. Right: the area's mean r, in which "
        f"opposite signs cancel. From a lag of {outcome.known_from}, the index is known before the "
        "season starts.",
    )
    link = outcome.area_link
    leading = [*caveats]
    if link and (link.significant or not np.nanmax(area) > 0):
        leading.append(_area_link_words(index, link, area.shape[1]))
    if not np.nanmax(area) > 0:
        page.findings([*leading, _no_cells_words(outcome)])
        if link and link.significant:
            season, lag = divmod(link.band, area.shape[1])
            page.heading(f"{SEASONS[season].words}, with {lead_words(name, lag)}")
            page.figure(
                map_figure(atlas, held.band("r", link.band), "r")[0],
                "The season and lead in which the mean over the area has its strongest link.",
            )
        return
    tied = np.nan_to_num(area) >= _NEAR_TIE * np.nanmax(area)
    band = int(np.where(tied.ravel(), found.strength, -1).argmax())
    season, lag = divmod(band, area.shape[1])
    tied_seasons = tied.any(axis=1).sum()
    rank = "widest"
    if tied_seasons > 1:
        rank = f"about equally wide in {tied_seasons} seasons, and strongest"
    widest = (
        f"The link with {name} is {rank} in {SEASONS[season].words}, for {lead_words(name, lag)}: "
        f"it is significant in {percent(area[season, lag])} of the area, and the area's mean r is "
        f"{mean_r[season, lag]:.2f}."
    )
    effects = _effects(index.phases(name), outcome, band, atlas.meaning)
    others = _other_seasons(area, season)
    warning = _early_warning(index, area[season], SEASONS[season], outcome.known_from)
    page.findings([*leading, widest, effects, *others, *warning])
    page.heading(f"{SEASONS[season].words}, with {lead_words(name, lag)}")
    figure, axes = map_figure(atlas, held.band("r", band), "r")
    atlas.stipple(axes, held.band("p_value", band) <= found.level)
    page.figure(figure, "The strongest of the widest links. Dots mark significant cells.")
    page.heading("Each cell's strongest link")
    page.paragraph(
        "A cell's best of all seasons and leads must pass a stricter test. Grey cells do not."
        if np.isfinite(best).any()
        else "A cell's best of all seasons and leads must pass a stricter test, and none does."
    )
    if np.isfinite(best).any():
        page.figure(map_figure(atlas, best[0], "r")[0], "Its correlation.")
        figure = map_figure(atlas, best[1], "", (0.5, 12.5), ListedColormap(colours.CYCLE))[0]
        figure.axes[1].set_yticks(range(1, 13))
        figure.axes[1].set_yticklabels(_NAMES)
        page.figure(figure, "Its season.")
        limits, steps = (-0.5, area.shape[1] - 0.5), SEQUENTIAL(np.linspace(0, 1, area.shape[1]))
        figure = map_figure(atlas, best[2], "months", limits, ListedColormap(steps))[0]
        page.figure(figure, "Its lag. Neighbouring lags differ little for an index that is slow.")


def _area_link_words(index: IndexTable, link: AreaLink, lags: int) -> str:
    name = index.names[0]
    season, lag = divmod(link.band, lags)
    when = f"{SEASONS[season].words}, for {lead_words(name, lag)}"
    if np.isnan(link.p):
        return f"The mean over the area follows {name} most closely in {when} (r = {link.r:.2f})."
    p_words = "p < 0.0001" if link.p < 1e-4 else f"p = {link.p:.2g}"
    if link.significant:
        return (
            f"The mean over the area is linked with {name}, most strongly in {when} "
            f"(r = {link.r:.2f}, {p_words} after allowing for the search). It tends to be "
            f"{'higher' if link.r > 0 else 'lower'} in {index.phases(name)[0]} years."
        )
    return (
        f"The mean over the area follows {name} most closely in {when} (r = {link.r:.2f}). "
        f"After so wide a search, that may be chance ({p_words})."
    )


def _no_cells_words(outcome: Outcome) -> str:
    """For a search in which no season and lag has a significant area."""
    search = f"a search over {np.isfinite(outcome.overview.mean_r).sum()} seasons and lags"
    result = f"No single cell stays significant after {search}."
    if cells := int(np.isfinite(outcome.best[0]).sum()):
        result = (
            f"No season has a significant area after {search}, though the layer 'Strongest link' "
            f"has {cells:,} significant cell{'' if cells == 1 else 's'}."
        )
    return (
        f"{result} That is a strict test, and does not show that there is no link. To map a season "
        "that you have other reasons to expect, use 'Correlate with an index' with that SEASON."
    )


def _effects(phases: tuple[str, str], outcome: Outcome, band: int, meaning: str) -> str:
    """Which way the significant cells of a band go in the index's high phase."""
    r = outcome.held.band("r", band)
    passed = outcome.held.band("p_value", band) <= outcome.overview.level
    shares = 100 * outcome.weights / outcome.weights[~np.isnan(r)].sum()
    ways = ("warmer", "cooler") if meaning == "temperature" else ("higher", "lower")
    sides = [
        f"{way} in {percent(shares[passed & side].sum())}"
        for way, side in zip(ways, (r > 0, r < 0))
        if (passed & side).any()
    ]
    return (
        f"In {phases[0]} years, that season tends to be {' and '.join(sides)} of the area. In "
        f"{phases[1]} years it tends the other way."
    )


def _other_seasons(area: np.ndarray, season: int) -> list[str]:
    widest = np.nan_to_num(area).max(axis=1)
    strong = (widest >= widest[season] / 2) & (np.arange(len(SEASONS)) != season)
    absent = (widest == 0) & ~np.isnan(area).all(axis=1)
    findings = []
    if strong.any():
        findings.append(f"The link continues, over at least half that area, in {_listed(strong)}.")
    if absent.any():
        findings.append(f"It does not show in {_listed(absent, 'any')}.")
    return findings


def _listed(chosen: np.ndarray, every: str = "every") -> str:
    if chosen.sum() == len(SEASONS) - 1:
        return f"{every} other season"
    return ", ".join(season.words for season, flag in zip(SEASONS, chosen) if flag)


def _early_warning(index: IndexTable, area: np.ndarray, season: Season, lag: int) -> list[str]:
    """For the last value of the index that is complete before a `season` starts, at this `lag`."""
    if len(area) <= lag:
        return []
    months = months_covered(index, season.earlier(lag).near(index.timeline.dates[0]))
    known = f"The {Season(months.start.month, months.months).words} {index.names[0]}"
    if not area[lag] > 0:
        return [f"{known}, which is known before that season starts, gives no early warning."]
    return [f"{known} gives early warning for {percent(area[lag])} of the area."]


def _charts(mean_r: np.ndarray, area: np.ndarray, signed: Colormap) -> Figure:
    lags = area.shape[1]
    height = float(np.clip(0.3 * lags, 0.9, 4.5))
    figure = new_figure(10.6, height + 0.7)
    reach = max(float(np.nanmax(np.abs(mean_r))), 0.1)
    kinds: list[tuple[np.ndarray, Colormap, float, float, str, str]] = [
        (area, SEQUENTIAL, 0, max(np.nanmax(area), 10), "significant (% of the area)", ".0f"),
        (mean_r, signed, -reach, reach, "mean r", ".2f"),
    ]
    for left, (values, ramp, low, high, title, spec) in zip((0.55, 5.8), kinds):
        axes = add_axes(figure, left, 0.35, 4.1, height)
        axes.set_facecolor("#d9d9d9")
        edges = np.arange(13) - 0.5, np.arange(lags + 1) - 0.5
        mesh = axes.pcolormesh(*edges, values.T, cmap=ramp, vmin=low, vmax=high)
        for (season, lag), value in np.ndenumerate(values) if lags <= _MOST_NUMBERED else ():
            text = "" if np.isnan(value) else format(value, spec).replace("0.", ".")
            ink = "white" if abs(value) > 0.6 * high else colours.INK
            axes.text(
                season, lag, text, ha="center", va="center", fontsize=FONT_SIZE - 1.5, color=ink
            )
        axes.set_xticks(range(12))
        axes.set_xticklabels(_NAMES, fontsize=FONT_SIZE - 1.5)
        axes.set_yticks(range(0, lags, lags // _MOST_NUMBERED + 1))
        axes.set_ylabel("lag (months)", fontsize=FONT_SIZE, labelpad=2)
        add_caption(axes, title)
        draw_colour_bar(add_axes(figure, left + 4.18, 0.35, 0.1, height), mesh, "")
    return figure
