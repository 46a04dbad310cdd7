"""The sentences that lead the report of a SOM."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..core.errors import listing
from ..core.methods.som.assignment import Assignment
from ..core.methods.som.distant_links import RemoteLinks
from ..core.methods.som.maps import Part
from ..core.methods.som.stability import STABLE_PERCENT, Stability, unstable
from ..core.methods.som.trends import is_shared_trend
from ..core.stats.multiple_testing import LEVEL
from ..core.units.numbers import number_words

VERDICT_KEY = (
    "Stability is how much of a region stays together, and apart from the rest, when the map is "
    f"made again from resampled years. A region holds from {STABLE_PERCENT}%. Remote r is its "
    "pattern's strongest correlation with a distant place. How far that must be follows from how "
    "smooth the field is, and the findings give it. A region has a remote link if one so far off "
    "is more than chance and nearness explain, once trends are removed. "
    "An unstable region with a link is part of a real pattern, but its borders could lie elsewhere."
)
_MOST_NUMBERS = 30


def list_clusters(flags: np.ndarray) -> str:
    """The numbers of the flagged clusters, counted from 1, as a list for a sentence."""
    return listing(np.flatnonzero(flags) + 1, _MOST_NUMBERS)


def region_verdicts(
    stability: Stability, links: RemoteLinks, trend_percent: np.ndarray
) -> list[str]:
    """A few words for each cluster; none if nothing was measured."""
    doubtful = unstable(stability.percent)
    is_trend = is_shared_trend(trend_percent)
    verdicts = []
    for cluster, p in enumerate(links.p):
        words = []
        if is_trend[cluster]:
            words.append("mostly a shared trend")
        if not np.isnan(stability.percent[cluster]):
            words.append("unstable" if doubtful[cluster] else "holds")
        if not np.isnan(p):
            words.append("remote link" if p < LEVEL else "no remote link")
        verdicts.append(", ".join(words))
    return verdicts


def region_findings(
    assignment: Assignment,
    stability: Stability,
    links: RemoteLinks,
    parts: Sequence[Part],
    trend_percent: np.ndarray,
) -> list[str]:
    """Say which regions are stable, which have remote links, and which may be chance.

    Regions that are a shared trend come first, as they would pass for the firmest.
    """
    sentences = []
    is_trend = is_shared_trend(trend_percent)
    if is_trend.any():
        sentences.append(_trend_finding(is_trend, trend_percent, links))
    if not stability.measured:
        sentences.append(
            "The regions were not tested against chance, as there were no resamples or too few "
            "dates. A SOM divides even pure noise into regions, so any of them may be chance."
        )
        return sentences

    doubtful = unstable(stability.percent)
    stable = (assignment.hits > 0) & ~doubtful
    sentences.append(_stability_finding(assignment, stable))
    sentences.append(_remote_finding(links, stable & ~is_trend, parts))
    shifting = doubtful & links.linked
    if shifting.any():
        sentences.append(
            f"Linked, but with borders that shift: {list_clusters(shifting)}. Trust their "
            "patterns more than their outlines."
        )
    by_chance = doubtful & ~links.linked & ~is_trend
    if by_chance.any():
        sentences.append(
            f"May be chance, being unstable with no remote link: {list_clusters(by_chance)}."
        )
    return sentences


def joined_finding(parts: Sequence[Part]) -> str:
    """Say which stacks and lags the joined maps consist of."""
    labels = [part.label for part in parts]
    return (
        f"The regions come from {len(parts)} correlation maps of each base point, which count "
        f"equally: {listing(labels, 8)}."
    )


def _trend_finding(is_trend: np.ndarray, trend_percent: np.ndarray, links: RemoteLinks) -> str:
    text = (
        f"Regions whose pattern is mostly a shared trend: {list_clusters(is_trend)}. Their cells "
        "correlate with others because both rise or fall over the record, as under warming. That "
        f"makes up to {np.nanmax(trend_percent):.0f}% of a pattern, and is not a teleconnection."
    )
    also_linked = is_trend & links.linked
    if also_linked.any():
        text += f" With a remote link besides the trend: {list_clusters(also_linked)}."
    return text


def _stability_finding(assignment: Assignment, stable: np.ndarray) -> str:
    region_count = np.count_nonzero(assignment.hits)
    if not stable.any():
        return f"None of the {region_count} regions holds when the years are resampled."
    percent = assignment.frequency_percent[stable].sum()
    return (
        f"Regions that hold when the years are resampled: {list_clusters(stable)}. That is "
        f"{stable.sum()} of {region_count}, with {percent:.0f}% of the area."
    )


def _remote_finding(links: RemoteLinks, stable: np.ndarray, parts: Sequence[Part]) -> str:
    """Name the linked regions, and the clearest link: that of least p, of a stable one if any."""
    far = f"beyond {number_words(links.reach_km)} km"
    if np.isnan(links.r).all():
        return f"No cell is known to lie {far} from a region, so no remote link can be sought."
    if np.isnan(links.p).all():
        return "The record is too short to test remote links against chance."
    if not links.linked.any():
        return (
            f"No region has a link {far} that beats chance. The test is strict, so a weak link "
            "could be hidden in a record of this length."
        )
    candidates = links.linked & stable
    subject = "The clearest of those that hold"
    if not candidates.any():
        candidates = links.linked
        subject = "The clearest"
    clearest = min(
        np.flatnonzero(candidates).tolist(),
        key=lambda cluster: (links.p[cluster], -abs(links.r[cluster])),
    )
    return (
        f"Regions with a link {far} that beats chance: {list_clusters(links.linked)}. {subject} "
        f"is that of region {clearest + 1}, with {_describe_link(links, clearest, parts)}."
    )


def _describe_link(links: RemoteLinks, cluster: int, parts: Sequence[Part]) -> str:
    """The table has a region's strongest r, and the place is that of its surest, so name both."""
    longitude, latitude = links.link_lon_lat[cluster]
    north_or_south = "S" if latitude < 0 else "N"
    east_or_west = "W" if longitude < 0 else "E"
    place = f"{abs(latitude):.0f}°{north_or_south} {abs(longitude):.0f}°{east_or_west}"
    if len(parts) > 1:
        column = links.columns[cluster]
        label = next(part.label for part in parts if column < part.span.stop)
        place += f" in {label}"
    strongest = f"{links.r[cluster]:+.2f}"
    surest = f"{links.link_r[cluster]:+.2f}"
    if surest == strongest:
        return f"r = {strongest} at {place}"
    return f"a remote r of {strongest}. It is surest at another cell, {place}, where r = {surest}"
