"""What the two SOM algorithms share in their outputs."""

from __future__ import annotations

from ...reports import colours, looks

SOM_FILES = "Teleconnect SOM (*.som *.npz)"


def cluster_names(count: int) -> list[str]:
    return [f"Cluster {number}" for number in range(1, count + 1)]


def regions_style(count: int) -> looks.Style:
    names = cluster_names(count)
    return looks.classes([(n + 1, colours.category(n), name) for n, name in enumerate(names)])
