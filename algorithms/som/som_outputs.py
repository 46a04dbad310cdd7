"""What the two SOM algorithms share in their outputs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.methods.som.stability import Stability, unstable
from ...core.methods.som.trends import is_shared_trend
from ...results import colours, looks
from ...results.declared.patterns import SOM_PATTERNS
from ...results.description import Description

SOM_FILES = "Teleconnect SOM (*.som *.npz)"


def cluster_names(count: int) -> list[str]:
    return [f"Cluster {number}" for number in range(1, count + 1)]


def patterns_description(held: Stability, trend_percent: np.ndarray) -> Description:
    """The clusters' names, with a warning on those that are a trend or do not hold, and a note."""
    names = cluster_names(len(held.percent))
    is_trend = is_shared_trend(trend_percent)
    for cluster, is_unstable in enumerate(unstable(held.percent)):
        warnings = {"shared trend": is_trend[cluster], "unstable": is_unstable}
        if words := ", ".join(word for word, applies in warnings.items() if applies):
            names[cluster] += f" ({words})"
    note = _stability_note(held)
    if is_trend.any():
        note += " A shared trend, such as warming, is not a teleconnection."
    return replace(SOM_PATTERNS, captions=names, note=note)


def _stability_note(held: Stability) -> str:
    if not held.measured:
        return "The regions were not tested for stability, so any of them may be chance."
    if unstable(held.percent).any():
        return "An unstable region does not stay together when the years are resampled."
    return "Every region holds when the years are resampled."


def regions_style(count: int, names: Sequence[str] = ()) -> looks.Style:
    names = names or cluster_names(count)
    return looks.classes([(n + 1, colours.category(n), name) for n, name in enumerate(names)])
