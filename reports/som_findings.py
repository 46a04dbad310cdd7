"""The sentences that lead the report of a SOM."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..core.errors import listing
from ..core.methods.som.distant_links import RemoteLinks
from ..core.methods.som.maps import Part
from ..core.methods.som.organise import Assignment
from ..core.methods.som.stability import STABLE_PERCENT, Stability, unstable
from ..core.methods.som.trends import is_shared_trend
from ..core.stats.multiple_testing import LEVEL

KEY = (
    "Stability is how much of a region stays together, and apart from the rest, when the map is "
    f"made again from resampled years. A region holds from {STABLE_PERCENT}%. Remote r is its "
    "pattern's strongest correlation with a distant place. How far that must be follows from how "
    "smooth the field is, and the findings give it. A region has a remote link if one so far off "
    "is more than chance and nearness explain, once trends are removed. "
    "An unstable region with a link is part of a real pattern, but its borders could lie elsewhere."
)


def region_verdicts(held: Stability, links: RemoteLinks, trend_percent: np.ndarray) -> list[str]:
    """A few words for each cluster; none if nothing was measured."""
    verdicts = []
    flags = zip(unstable(held.percent), is_shared_trend(trend_percent))
    for percent, p, (doubtful, is_trend) in zip(held.percent, links.p, flags):
        words = ["mostly a shared trend"] if is_trend else []
        words += [] if np.isnan(percent) else ["unstable" if doubtful else "holds"]
        words += [] if np.isnan(p) else ["remote link" if p < LEVEL else "no remote link"]
        verdicts.append(", ".join(words))
    return verdicts


def region_findings(
    found: Assignment,
    held: Stability,
    links: RemoteLinks,
    parts: Sequence[Part],
    trend_percent: np.ndarray,
) -> list[str]:
    """Regions that are a shared trend come first, as they would pass for the firmest."""
    is_trend = is_shared_trend(trend_percent)
    sentences = _test_findings(found, held, links, parts, is_trend)
    if not is_trend.any():
        return sentences
    trend = (
        f"Regions whose pattern is mostly a shared trend: {_numbers(is_trend)}. Their cells "
        "correlate with others because both rise or fall over the record, as under warming. That "
        f"makes up to {np.nanmax(trend_percent):.0f}% of a pattern, and is not a teleconnection."
    )
    if (is_trend & links.linked).any():
        trend += f" With a remote link besides the trend: {_numbers(is_trend & links.linked)}."
    return [trend, *sentences]


def _test_findings(
    found: Assignment,
    held: Stability,
    links: RemoteLinks,
    parts: Sequence[Part],
    is_trend: np.ndarray,
) -> list[str]:
    hit, doubtful = found.hits > 0, unstable(held.percent)
    if not held.measured:
        return [
            "The regions were not tested against chance, as there were no resamples or too few "
            "dates. A SOM divides even pure noise into regions, so any of them may be chance."
        ]
    holding, linked = hit & ~doubtful, links.linked
    if holding.any():
        area = found.frequency_percent[holding].sum()
        first = f"Regions that hold when the years are resampled: {_numbers(holding)}. That is "
        first += f"{holding.sum()} of {hit.sum()}, with {area:.0f}% of the area."
    else:
        first = f"None of the {hit.sum()} regions holds when the years are resampled."
    sentences = [first, _remote_finding(links, holding & ~is_trend, parts)]
    if (doubtful & linked).any():
        sentences.append(
            f"Linked, but with borders that shift: {_numbers(doubtful & linked)}. Trust their "
            "patterns more than their outlines."
        )
    by_chance = doubtful & ~linked & ~is_trend
    if by_chance.any():
        sentences.append(
            f"May be chance, being unstable with no remote link: {_numbers(by_chance)}."
        )
    return sentences


def joined_finding(parts: Sequence[Part]) -> str:
    return (
        f"The regions come from {len(parts)} correlation maps of each base point, which count "
        f"equally: {listing((part.label for part in parts), 8)}."
    )


def _remote_finding(links: RemoteLinks, holding: np.ndarray, parts: Sequence[Part]) -> str:
    far = f"beyond {links.reach_km:,g} km"
    if np.isnan(links.r).all():
        return f"No cell is known to lie {far} from a region, so no remote link can be sought."
    if np.isnan(links.p).all():
        return "The record is too short to test remote links against chance."
    if not links.linked.any():
        return (
            f"No region has a link {far} that beats chance. The test is strict, so a weak link "
            "could be hidden in a record of this length."
        )
    firm = links.linked & holding
    among = np.flatnonzero(firm if firm.any() else links.linked)
    best = min(among, key=lambda cluster: (links.p[cluster], -abs(links.r[cluster])))
    lon, lat = links.degrees[best]
    place = f"{abs(lat):.0f}°{'NS'[int(lat < 0)]} {abs(lon):.0f}°{'EW'[int(lon < 0)]}"
    if len(parts) > 1:
        place += next(f" in {one.label}" for one in parts if links.columns[best] < one.span.stop)
    # The table has the strongest r, and the place is that of the surest.
    r, surest = (f"{own[best]:+.2f}" for own in (links.r, links.surest_r))
    link = f"r = {r} at {place}"
    if surest != r:
        link = f"a remote r of {r}. It is surest at another cell, {place}, where r = {surest}"
    return (
        f"Regions with a link {far} that beats chance: {_numbers(links.linked)}. The clearest"
        f"{' of those that hold' * bool(firm.any())} is that of region {best + 1}, with {link}."
    )


def _numbers(clusters: np.ndarray) -> str:
    return listing(np.flatnonzero(clusters) + 1, 30)
