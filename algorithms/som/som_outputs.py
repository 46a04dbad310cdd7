"""What the two SOM algorithms share in their outputs."""

from __future__ import annotations

from collections.abc import Sequence

from ...core.som.stability import Stability, unstable
from ...reports import colours, looks

SOM_FILES = "Teleconnect SOM (*.som *.npz)"


def cluster_names(count: int) -> list[str]:
    return [f"Cluster {number}" for number in range(1, count + 1)]


def judged_names(held: Stability) -> list[str]:
    """Of the clusters, with a warning on those that do not hold."""
    names, doubtful = cluster_names(len(held.percent)), unstable(held.percent).tolist()
    return [name + " (unstable)" * flag for name, flag in zip(names, doubtful)]


def stability_note(held: Stability) -> str:
    if not held.measured:
        return "The regions were not tested for stability, so any of them may be chance."
    if unstable(held.percent).any():
        return "An unstable region does not stay together when the years are resampled."
    return "Every region holds when the years are resampled."


def regions_style(count: int, names: Sequence[str] = ()) -> looks.Style:
    names = names or cluster_names(count)
    return looks.classes([(n + 1, colours.category(n), name) for n, name in enumerate(names)])
