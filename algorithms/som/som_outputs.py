"""What the two SOM algorithms share in their outputs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.errors import listing
from ...core.methods.som.distant_links import RemoteLinks
from ...core.methods.som.stability import Stability, unstable
from ...core.methods.som.trends import is_shared_trend
from ...results import colours
from ...results.declared.patterns import REGIONS_TEST, SOM_PATTERNS
from ...results.description import Description
from ..framework.assessment import NO_RESAMPLES, SHORT_RECORD
from ..framework.job import Job

SOM_FILES = "Teleconnect SOM (*.som *.npz)"
_MOST_LISTED = 30  # regions that are numbered in one warning


def cluster_names(count: int) -> list[str]:
    """Name the clusters as users see them, counted from 1."""
    return [f"Cluster {number}" for number in range(1, count + 1)]


def patterns_description(stability: Stability, trend_percent: np.ndarray) -> Description:
    """Describe the clusters' patterns. A caption warns if its cluster is a trend or is unstable."""
    captions = cluster_names(len(stability.percent))
    is_trend = is_shared_trend(trend_percent)
    is_unstable = unstable(stability.percent)
    for cluster in range(len(captions)):
        warnings = []
        if is_trend[cluster]:
            warnings.append("shared trend")
        if is_unstable[cluster]:
            warnings.append("unstable")
        if warnings:
            captions[cluster] += f" ({', '.join(warnings)})"
    note = _stability_note(stability)
    if is_trend.any():
        note += " A shared trend, such as warming, is not a teleconnection."
    return replace(SOM_PATTERNS, captions=captions, note=note)


def assess_som(
    job: Job, stability: Stability, links: RemoteLinks, trend_percent: np.ndarray, resamples: int
) -> None:
    """Declare the test of a SOM's regions, and warn of the unstable ones."""
    assessment = job.outputs.assessment
    if not stability.measured:
        assessment.omit_test(SHORT_RECORD if resamples else NO_RESAMPLES)
        return
    job.outputs.declare_test(REGIONS_TEST)
    is_unstable = unstable(stability.percent)
    by_chance = is_unstable & ~links.linked & ~is_shared_trend(trend_percent)
    if by_chance.any():
        assessment.caution(
            "These regions may be chance, as they are unstable and have no remote link: "
            f"{listing(np.flatnonzero(by_chance) + 1, _MOST_LISTED)}."
        )
    shifting = is_unstable & links.linked
    if shifting.any():
        assessment.caution(
            "Other years would give these regions other borders, so trust their patterns more "
            f"than their outlines: {listing(np.flatnonzero(shifting) + 1, _MOST_LISTED)}."
        )


def _stability_note(stability: Stability) -> str:
    if not stability.measured:
        return "The regions were not tested for stability, so any of them may be chance."
    if unstable(stability.percent).any():
        return "An unstable region does not stay together when the years are resampled."
    return "Every region holds when the years are resampled."


def category_legend(names: Sequence[str]) -> list[tuple[int, str, str]]:
    """Give each name a value, from 1, and a colour of its own."""
    return [(number + 1, colours.category(number), name) for number, name in enumerate(names)]
