"""The sentences that lead the two SOM reports."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..core.errors import listing
from ..core.som.chance import LEVEL
from ..core.som.comparison import Comparison
from ..core.som.groups import Groups
from ..core.som.maps import Part
from ..core.som.organise import Assignment
from ..core.som.remote import REMOTE_KM, RemoteLinks
from ..core.som.stability import STABLE_PERCENT, Stability, unstable

KEY = (
    "Stability is how much of a region stays together, and apart from the rest, when the map is "
    f"made again from resampled years. A region holds from {STABLE_PERCENT}%. Remote r is its "
    f"pattern's strongest correlation beyond {REMOTE_KM:,} km. It has a remote link if one so far "
    "off beats chance once trends are removed. "
    "An unstable region with a link is part of a real pattern, but its borders could lie elsewhere."
)
_FAR = f"beyond {REMOTE_KM:,} km"


def region_verdicts(held: Stability, links: RemoteLinks) -> list[str]:
    """A few words for each cluster; none if nothing was measured."""
    verdicts = []
    for percent, doubtful, p in zip(held.percent, unstable(held.percent), links.p):
        words = [] if np.isnan(percent) else ["unstable" if doubtful else "holds"]
        words += [] if np.isnan(p) else ["remote link" if p < LEVEL else "no remote link"]
        verdicts.append(", ".join(words))
    return verdicts


def region_findings(
    found: Assignment, held: Stability, links: RemoteLinks, parts: Sequence[Part]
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
    sentences = [first, _remote_finding(links, holding, parts)]
    if (doubtful & linked).any():
        sentences.append(
            f"Linked, but with borders that shift: {_numbers(doubtful & linked)}. Trust their "
            "patterns more than their outlines."
        )
    if (doubtful & ~linked).any():
        sentences.append(
            f"May be chance, being unstable with no remote link: {_numbers(doubtful & ~linked)}."
        )
    return sentences


def joined_finding(parts: Sequence[Part]) -> str:
    return (
        f"The regions come from {len(parts)} correlation maps of each base point, which count "
        f"equally: {listing((part.label for part in parts), 8)}."
    )


def _remote_finding(links: RemoteLinks, holding: np.ndarray, parts: Sequence[Part]) -> str:
    if np.isnan(links.r).all():
        return f"No cell is known to lie {_FAR} from a region, so no remote link can be sought."
    if np.isnan(links.p).all():
        return "The record is too short to test remote links against chance."
    if not links.linked.any():
        return (
            f"No region has a link {_FAR} that beats chance. The test is strict, so a weak link "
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
        f"Regions with a link {_FAR} that beats chance: {_numbers(links.linked)}. The clearest"
        f"{' of those that hold' * bool(firm.any())} is that of region {best + 1}, with {link}."
    )


def comparison_findings(reference: str, results: Sequence[Comparison]) -> list[str]:
    """A sentence for each dataset that differs, and one for each other outcome."""
    sentences, alike = [], []
    untested: dict[str, list[str]] = {}
    for result in results:
        if isinstance(test := result.chance, str):
            untested.setdefault(test, []).append(result.name)
        elif test.differs:
            regions = test.p < LEVEL
            where = f"region{'s' if regions.sum() > 1 else ''} {_numbers(regions)}"
            sentences.append(
                f"{result.name} differs from {reference} by more than chance (p = "
                f"{test.overall_p:.2g}), in {where}."
            )
        else:
            alike.append(f"{result.name} (p = {test.overall_p:.2g})")
    if alike:
        sentences.insert(
            0,
            f"No further from {reference} than chance, at that length of record: {listing(alike)}. "
            "The shorter a record, the larger the differences that it can hide.",
        )
    return sentences + [
        f"{listing(names)} can't be tested against chance: {why}. The differences below may be "
        "chance, and are larger for shorter records."
        for why, names in untested.items()
    ]


def group_findings(groups: Groups, results: Sequence[Comparison]) -> list[str]:
    """A sentence for each dataset whose groups were tested."""
    sentences = []
    for result in results:
        if not (result.test and (test := result.test.groups)):
            continue
        verdicts = {
            "Beyond chance": test.p < LEVEL,
            "Within chance": test.p >= LEVEL,
            "Not tested": np.isnan(test.p),
        }
        said = (
            f"{words}: {listing(name for name, flag in zip(groups.names, flags) if flag)}."
            for words, flags in verdicts.items()
            if flags.any()
        )
        sentences.append(f"How the named patterns differ in {result.name}. {' '.join(said)}")
    return sentences


def _numbers(clusters: np.ndarray) -> str:
    return listing(np.flatnonzero(clusters) + 1, 30)
