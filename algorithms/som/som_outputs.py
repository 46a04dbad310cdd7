"""What the two SOM algorithms share in their outputs."""

from __future__ import annotations

from ...reports import colours
from ..framework import styles

SOM_FILES = "Teleconnect SOM (*.som *.npz)"


def cluster_names(count: int) -> list[str]:
    return [f"Cluster {number}" for number in range(1, count + 1)]


def regions_style(count: int) -> styles.RasterStyle:
    names = cluster_names(count)
    return styles.classes([(n + 1, colours.category(n), name) for n, name in enumerate(names)])
