"""What the two SOM algorithms share in their outputs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.methods.som.stability import Stability, unstable
from ...core.methods.som.trends import is_shared_trend
from ...results import colours
from ...results.declared.patterns import SOM_PATTERNS
from ...results.description import Description

SOM_FILES = "Teleconnect SOM (*.som *.npz)"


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


def _stability_note(stability: Stability) -> str:
    if not stability.measured:
        return "The regions were not tested for stability, so any of them may be chance."
    if unstable(stability.percent).any():
        return "An unstable region does not stay together when the years are resampled."
    return "Every region holds when the years are resampled."


def category_legend(names: Sequence[str]) -> list[tuple[int, str, str]]:
    """Give each name a value, from 1, and a colour of its own."""
    return [(number + 1, colours.category(number), name) for number, name in enumerate(names)]
