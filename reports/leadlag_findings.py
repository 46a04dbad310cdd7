"""The outcome of a search over seasons and leads, and the sentences that lead its report."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..core.indices.season_values import months_covered
from ..core.indices.table import IndexTable
from ..core.methods.leadlag import SEASONS, AreaLink, Overview, lead_words
from ..core.runtime.stored_maps import StoredMaps
from ..core.time.seasons import Season
from ..core.units.numbers import decimal_words, p_words, percent_words
from .phrases import plural

_NEAR_TIE = 0.9  # of the widest link's area; a choice, as a few cells pass or fail by luck


class Outcome(NamedTuple):
    """What a `LeadLag` gave. Its bands run through the lags of one season, and then of the next.

    maps: each band's r and p, for cells of these `weights`.
    best: (3, cells), the r, the season and the lag of each cell's strongest link, if it passes.
    known_from: the least lag at which the index is known before the season starts.
    area_link: the strongest link of the mean over the area.
    """

    overview: Overview
    maps: StoredMaps
    best: np.ndarray
    weights: np.ndarray
    known_from: int
    area_link: AreaLink | None

    @property
    def mean_r(self) -> np.ndarray:
        """The area's mean r, (seasons, lags)."""
        return self.overview.mean_r.reshape(len(SEASONS), -1)

    @property
    def significant_percent(self) -> np.ndarray:
        """The significant share of the area, (seasons, lags)."""
        return self.overview.significant_percent.reshape(len(SEASONS), -1)

    @property
    def lag_count(self) -> int:
        """How many lags were searched in each season."""
        return self.mean_r.shape[1]

    @property
    def has_significant_area(self) -> bool:
        """Whether any season and lag has significant cells."""
        return bool(np.nanmax(self.significant_percent) > 0)

    def season_and_lag(self, band: int) -> tuple[int, int]:
        """A band's position among the `SEASONS`, and its lag in months."""
        return divmod(band, self.lag_count)

    def significant_cells(self, band: int) -> np.ndarray:
        """Flag the cells of a band that pass, allowing for the whole search."""
        return self.maps.band("p_value", band) <= self.overview.level

    def tied_for_widest(self) -> np.ndarray:
        """Flag the (seasons, lags) whose significant area is about as wide as the widest."""
        percent = self.significant_percent
        return np.nan_to_num(percent) >= _NEAR_TIE * np.nanmax(percent)

    def widest_band(self) -> int:
        """The strongest of the bands that are tied for the widest."""
        tied = self.tied_for_widest().ravel()
        strength = np.where(tied, self.overview.strength, -1)
        return int(strength.argmax())


def leadlag_findings(index: IndexTable, outcome: Outcome, meaning: str) -> list[str]:
    """The link of the area's mean, and then where, when and how early the cells have theirs.

    meaning: what the data are of, such as 'temperature', which chooses the words.
    """
    sentences = []
    link = outcome.area_link
    if link and (link.significant or not outcome.has_significant_area):
        sentences.append(_describe_area_link(index, outcome, link))
    if not outcome.has_significant_area:
        return [*sentences, _describe_no_area(outcome)]

    name = index.subject
    band = outcome.widest_band()
    season, _ = outcome.season_and_lag(band)
    sentences.append(_describe_widest(name, outcome, band))
    sentences.append(_describe_effects(index.phases(index.names[0]), outcome, band, meaning))
    sentences += _other_season_findings(outcome.significant_percent, season)
    if outcome.known_from < outcome.lag_count:
        sentences.append(_describe_early_warning(index, outcome, season))
    return sentences


def _band_words(name: str, outcome: Outcome, band: int) -> str:
    season, lag = outcome.season_and_lag(band)
    return f"{SEASONS[season].words}, for {lead_words(name, lag)}"


def _describe_area_link(index: IndexTable, outcome: Outcome, link: AreaLink) -> str:
    name = index.subject
    when = _band_words(name, outcome, link.band)
    r = decimal_words(link.r)
    closest = f"The mean over the area follows {name} most closely in {when} (r = {r})."
    if np.isnan(link.p):
        return closest
    if not link.significant:
        return f"{closest} After so wide a search, that may be chance ({p_words(link.p)})."
    direction = "higher" if link.r > 0 else "lower"
    high_phase = index.phases(index.names[0])[0]
    return (
        f"The mean over the area is linked with {name}, most strongly in {when} "
        f"(r = {r}, {p_words(link.p)} after allowing for the search). It tends to be "
        f"{direction} in {high_phase} years."
    )


def _describe_no_area(outcome: Outcome) -> str:
    """For a search in which no season and lag has a significant area."""
    band_count = np.isfinite(outcome.mean_r).sum()
    search = f"a search over {band_count} seasons and lags"
    cell_count = int(np.isfinite(outcome.best[0]).sum())
    if cell_count:
        result = (
            f"No season has a significant area after {search}, though the layer 'Strongest link' "
            f"has {cell_count:,} significant {plural('cell', cell_count)}."
        )
    else:
        result = f"No single cell stays significant after {search}."
    return (
        f"{result} That is a strict test, and does not show that there is no link. To map a season "
        "that you have other reasons to expect, use 'Correlate with an index' with that SEASON."
    )


def _describe_widest(name: str, outcome: Outcome, band: int) -> str:
    tied_seasons = outcome.tied_for_widest().any(axis=1).sum()
    rank = "widest"
    if tied_seasons > 1:
        rank = f"about equally wide in {tied_seasons} seasons, and strongest"
    when = _band_words(name, outcome, band)
    share = percent_words(outcome.overview.significant_percent[band])
    mean_r = outcome.overview.mean_r[band]
    return (
        f"The link with {name} is {rank} in {when}: it is significant in {share} of the area, and "
        f"the area's mean r is {decimal_words(mean_r)}."
    )


def _describe_effects(phases: tuple[str, str], outcome: Outcome, band: int, meaning: str) -> str:
    """Which way the significant cells of a band go in the index's high phase."""
    r = outcome.maps.band("r", band)
    significant = outcome.significant_cells(band)
    analysed_weight = outcome.weights[~np.isnan(r)].sum()
    cell_percent = 100 * outcome.weights / analysed_weight
    directions = ("warmer", "cooler") if meaning == "temperature" else ("higher", "lower")
    clauses = []
    for direction, has_sign in zip(directions, (r > 0, r < 0)):
        cells = significant & has_sign
        if cells.any():
            share = percent_words(cell_percent[cells].sum())
            clauses.append(f"{direction} in {share}")
    high_phase, low_phase = phases
    return (
        f"In {high_phase} years, that season tends to be {' and '.join(clauses)} of the area. In "
        f"{low_phase} years it tends the other way."
    )


def _other_season_findings(significant_percent: np.ndarray, best_season: int) -> list[str]:
    """The seasons in which the link goes on, and those in which it does not show at any lag."""
    widest = np.nan_to_num(significant_percent).max(axis=1)
    continuing = widest >= widest[best_season] / 2
    continuing[best_season] = False
    untested = np.isnan(significant_percent).all(axis=1)
    absent = (widest == 0) & ~untested
    sentences = []
    if continuing.any():
        seasons = _list_seasons(continuing, if_all="every other season")
        sentences.append(f"The link continues, over at least half that area, in {seasons}.")
    if absent.any():
        seasons = _list_seasons(absent, if_all="any other season")
        sentences.append(f"It does not show in {seasons}.")
    return sentences


def _list_seasons(flags: np.ndarray, if_all: str) -> str:
    """Name the flagged seasons, unless they are all but the best."""
    if flags.sum() == len(SEASONS) - 1:
        return if_all
    return ", ".join(season.words for season, flag in zip(SEASONS, flags) if flag)


def _describe_early_warning(index: IndexTable, outcome: Outcome, season: int) -> str:
    """What the last value of the index that is complete before a season starts tells of it."""
    lag = outcome.known_from
    earlier_season = SEASONS[season].earlier(lag)
    period = months_covered(index, earlier_season.near(index.timeline.dates[0]))
    index_season = Season(period.start.month, period.months)
    subject = f"The {index_season.words} {index.subject}"
    percent = outcome.significant_percent[season, lag]
    if percent > 0:
        return f"{subject} gives early warning for {percent_words(percent)} of the area."
    return f"{subject}, which is known before that season starts, gives no early warning."
